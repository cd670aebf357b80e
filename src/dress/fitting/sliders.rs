//! Gives a garment the body's shape sliders.

use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Morph, MorphClass, NodeId, Pose, Scene};

use super::binding::{RigidIslands, SurfaceBinding};
use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE};
use super::morph_target::Deformation;
use super::welded_mesh::WeldedMesh;

/// The morph targets of one name, on however many meshes.
pub(super) struct NamedMorph {
    name: String,
    /// Its [`Morph::key`], since parts of one character spell a name in different ways: `maleBody`, `male body`.
    key: String,
    weight: f32,
}

impl NamedMorph {
    fn matches(&self, morph: &Morph) -> bool {
        morph.key() == self.key
    }

    pub(super) fn at_full_weight(&self, scene: &Scene, mut pose: Pose) -> Pose {
        for (node, mesh, _) in scene.mesh_instances() {
            let weights = pose.morph_weights[node].iter_mut().zip(&mesh.morphs);
            weights.filter(|(_, morph)| self.matches(morph)).for_each(|(weight, _)| *weight = 1.0);
        }
        pose
    }
}

/// The morph targets of some nodes, once for each name.
pub(super) fn named_morphs(scene: &Scene, nodes: &[NodeId], counts: impl Fn(&Morph) -> bool) -> Vec<NamedMorph> {
    let (mut sliders, at_rest) = (Vec::<NamedMorph>::new(), scene.rest_pose());
    for (node, mesh, _) in scene.mesh_instances().filter(|(node, ..)| nodes.contains(node)) {
        for (morph, &weight) in mesh.morphs.iter().zip(&at_rest.morph_weights[node]) {
            if counts(morph) && !sliders.iter().any(|slider| slider.matches(morph)) {
                sliders.push(NamedMorph { name: morph.name.clone(), key: morph.key(), weight });
            }
        }
    }
    sliders
}

/// Only its name ties a garment's target to the body's, so one with none is not followed.
pub(super) fn warn_of_nameless(body: &Scene) -> Option<Diagnostic> {
    let mut morphs = body.mesh_instances().flat_map(|(_, mesh, _)| &mesh.morphs);
    morphs.any(|morph| morph.class == MorphClass::Slider && morph.key().is_empty()).then(|| {
        Diagnostic::new("unnamed-slider", "the body has morph targets with no name, which the outfits do not get")
            .help("export the body with their names")
    })
}

/// Adds each slider to the parts that it moves and that lack it, and returns the names of those added.
pub(super) fn transfer(scene: &mut Scene, body: &BodySurface, parts: &[NodeId]) -> Vec<String> {
    let is_followed = |morph: &Morph| morph.class == MorphClass::Slider && !morph.key().is_empty();
    let sliders = named_morphs(scene, &body.mesh.nodes, is_followed);
    if sliders.is_empty() {
        return Vec::new();
    }
    let pose = body.neutral_pose(scene);
    let garment = WeldedMesh::new(scene, parts, &pose);
    let (skin, cloth) = (body.mesh.shell(scene, &pose), garment.shell(scene, &pose));
    let (binding, rigid_islands) =
        (SurfaceBinding::new(&skin, &cloth, body.size), RigidIslands::of(&cloth.points, &cloth.triangles, body.size));
    if !binding.comes_within(MAX_CLOTH_DISTANCE * body.size) {
        return Vec::new();
    }
    let mut added = Vec::new();
    for slider in sliders {
        let shaped = body.mesh.points(scene, &slider.at_full_weight(scene, body.neutral_pose(scene)));
        let mut displacements =
            binding.transfer(&shaped.iter().zip(&skin.points).map(|(to, from)| to - from).collect::<Vec<_>>());
        rigid_islands.keep_rigid(&mut displacements);
        let deformation = Deformation::new(&garment, &cloth.points, displacements, body.size);
        for &part in parts {
            let has_own = scene.nodes[part]
                .mesh
                .is_some_and(|mesh| scene.meshes[mesh].morphs.iter().any(|it| slider.matches(it)));
            if let Some(target) = (!has_own).then(|| deformation.target(scene, &pose, part)).filter(|it| it.is_moved) {
                target.add_to(scene, part, Morph::new(&slider.name, slider.weight));
                added.push(slider.name.clone());
            }
        }
    }
    added.dedup();
    added
}
