//! Picks a part out of a file that holds more.

use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::model::{NodeId, Scene, fits_pattern};

/// Which of a file's meshes to keep. `None` keeps them all.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct MeshFilter {
    /// The names of mesh nodes.
    pub nodes: Option<Vec<String>>,
    /// Patterns for the materials whose faces stay.
    pub materials: Option<Vec<String>>,
}

impl MeshFilter {
    /// Removes the other meshes and faces. The skeleton stays.
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        self.nodes.iter().try_for_each(|names| keep_nodes(scene, names))?;
        self.materials.iter().try_for_each(|patterns| keep_materials(scene, patterns))
    }
}

fn mesh_nodes(scene: &Scene) -> Vec<NodeId> {
    scene.mesh_instances().map(|(node, ..)| node).collect()
}

fn keep_nodes(scene: &mut Scene, names: &[String]) -> Result<()> {
    let mut nodes = mesh_nodes(scene);
    let choices = nodes.iter().map(|&node| scene.nodes[node].name.as_str());
    if let Some(unknown) = names.iter().find(|name| choices.clone().all(|choice| choice != *name)) {
        return Err(Error::new("unknown-mesh", format!("there is no mesh `{unknown}`"))
            .about(unknown)
            .help(did_you_mean(unknown, choices))
            .in_source_of(scene));
    }
    // A file of alternatives hides all but one of each, and one that is asked for is meant to be seen.
    nodes.iter().for_each(|&node| scene.nodes[node].is_hidden = false);
    nodes.retain(|&node| !names.contains(&scene.nodes[node].name));
    scene.remove_meshes(&nodes);
    Ok(())
}

fn keep_materials(scene: &mut Scene, patterns: &[String]) -> Result<()> {
    let primitives = scene.mesh_instances().flat_map(|(_, mesh, _)| &mesh.primitives);
    let mut used: Vec<_> = primitives.filter_map(|it| Some(scene.materials[it.material?].name.as_str())).collect();
    used.dedup();
    if let Some(unknown) = patterns.iter().find(|pattern| !used.iter().any(|name| fits_pattern(pattern, name))) {
        return Err(Error::new("unknown-material", format!("no material is called `{unknown}`"))
            .about(unknown)
            .help(did_you_mean(unknown, used))
            .in_source_of(scene));
    }
    let is_picked: Vec<_> =
        scene.materials.iter().map(|it| patterns.iter().any(|pattern| fits_pattern(pattern, &it.name))).collect();
    for mesh in &mut scene.meshes {
        mesh.primitives.retain(|primitive| primitive.material.is_some_and(|material| is_picked[material]));
        // Primitives may share one buffer of vertices, of which each uses a part.
        mesh.primitives.iter_mut().for_each(|primitive| primitive.drop_unused_vertices());
    }
    let emptied = scene.mesh_instances().filter(|(_, mesh, _)| mesh.primitives.is_empty());
    scene.remove_meshes(&Vec::from_iter(emptied.map(|(node, ..)| node)));
    Ok(())
}
