//! Variants of a part: another colour, texture or material.

use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::model::{Image, NodeId, Scene};

use super::shader_inputs::rename;
use super::{Color, recolor};

/// One change to one material.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum MaterialOverride<'a> {
    /// Sets the base colour, which multiplies the base texture if there is one. A toon shader's shade follows.
    Color(Color),
    /// Replaces the base texture.
    Texture(Image),
    /// Replaces the whole material by one of another scene, given by its index there.
    Material(&'a Scene, usize),
}

/// Adds a copy of each of some mesh nodes, to be given a variant's materials, and returns the copies.
#[doc(hidden)]
pub fn duplicate(scene: &mut Scene, nodes: &[NodeId]) -> Vec<NodeId> {
    let first = scene.nodes.len();
    for &node in nodes {
        let copy = scene.nodes.len();
        scene.nodes.push(scene.nodes[node].clone());
        scene.avatar.iter_mut().for_each(|avatar| avatar.bind_copy_of_mesh(node, copy));
        for clip in &mut scene.clips {
            let mut tracks: Vec<_> = clip.tracks.iter().filter(|track| track.node == node).cloned().collect();
            tracks.iter_mut().for_each(|track| track.node = copy);
            clip.tracks.extend(tracks);
        }
    }
    (first..scene.nodes.len()).collect()
}

/// Changes a material of some mesh nodes, and of those only.
///
/// `material` is a name, or a number counted from 0 through the materials that those nodes use.
#[doc(hidden)]
pub fn override_material(scene: &mut Scene, nodes: &[NodeId], material: &str, change: &MaterialOverride) -> Result<()> {
    let used = materials_of(scene, nodes);
    let by_number = || used.get(material.parse::<usize>().ok()?);
    let old =
        *used.iter().find(|&&index| scene.materials[index].name == material).or_else(by_number).ok_or_else(|| {
            Error::new("unknown-material", format!("the part has no material `{material}`"))
                .about(material)
                .help(did_you_mean(material, used.iter().map(|&index| scene.materials[index].name.as_str())))
        })?;
    let new = scene.materials.len();
    scene.materials.push(scene.materials[old].clone());
    renumber(scene, nodes, |material| if material == old { new } else { material });
    scene.drive_copy_of_material(old, new);
    match change {
        MaterialOverride::Color(color) => {
            recolor::set_color(scene, new, color.linear());
            // A colour that was asked for by name outranks the character's skin tone.
            scene.materials[new].is_skin = false;
        }
        MaterialOverride::Texture(image) => {
            recolor::set_texture(&mut scene.materials[new], scene.images.len());
            scene.images.push(image.clone());
        }
        MaterialOverride::Material(other, index) => {
            let mut adopted = scene.adopt_material(*index, other);
            // It keeps the old name, so that further overrides can find it.
            rename(&mut adopted, scene.materials[old].name.clone());
            scene.materials[new] = adopted;
        }
    }
    Ok(())
}

/// Puts the materials of the nodes `from` on the nodes `onto`: by name if all the names match, or else in order.
#[doc(hidden)]
pub fn copy_materials(scene: &mut Scene, from: &[NodeId], onto: &[NodeId]) -> Result<()> {
    let (wanted, own) = (materials_of(scene, from), materials_of(scene, onto));
    let same_name =
        |&own: &usize| wanted.iter().copied().find(|&other| scene.materials[other].name == scene.materials[own].name);
    let by_name: Option<Vec<_>> = own.iter().map(same_name).collect();
    let replacements = by_name.or_else(|| (wanted.len() == own.len()).then(|| wanted.clone())).ok_or_else(|| {
        let message = format!(
            "the other mesh has {} materials, the part has {}, and their names differ",
            own.len(),
            wanted.len()
        );
        Error::new("materials-differ", message).help("give both the same materials, or make it a part of its own")
    })?;
    renumber(scene, onto, |material| {
        own.iter().position(|&own| own == material).map_or(material, |slot| replacements[slot])
    });
    Ok(())
}

/// In order of first use.
fn materials_of(scene: &Scene, nodes: &[NodeId]) -> Vec<usize> {
    let mut used = Vec::new();
    let meshes = nodes.iter().filter_map(|&node| scene.nodes[node].mesh);
    for material in meshes.flat_map(|mesh| &scene.meshes[mesh].primitives).filter_map(|primitive| primitive.material) {
        used.extend((!used.contains(&material)).then_some(material));
    }
    used
}

fn renumber(scene: &mut Scene, nodes: &[NodeId], new_material: impl Fn(usize) -> usize) {
    for &node in nodes {
        for primitive in scene.own_mesh(node).into_iter().flat_map(|mesh| &mut mesh.primitives) {
            primitive.material = primitive.material.map(&new_material);
        }
    }
}
