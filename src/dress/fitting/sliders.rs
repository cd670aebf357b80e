//! Gives a garment the body's shape sliders.

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Morph, MorphClass, NodeId, Pose, Scene};

use super::binding::{RigidIslands, SurfaceBinding};
use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE};
use super::morph_target::Deformation;
use super::welded_mesh::WeldedMesh;

/// The morph targets of one name, on however many meshes.
pub(super) struct NamedMorph {
    name: String,
    weight: f32,
    /// Each node that has one, with its slot there.
    pub(super) slots: Vec<(NodeId, usize)>,
}

impl NamedMorph {
    pub(super) fn at_full_weight(&self, mut pose: Pose) -> Pose {
        self.slots.iter().for_each(|&(node, slot)| pose.morph_weights[node][slot] = 1.0);
        pose
    }
}

/// The morph targets of some nodes, once for each [`Morph::key`], since parts of one character spell a name in
/// different ways: `maleBody`, `male body`.
pub(super) fn named_morphs(scene: &Scene, nodes: &[NodeId], counts: impl Fn(&Morph) -> bool) -> Vec<NamedMorph> {
    let mut slots_of_key = FxHashMap::<_, Vec<_>>::default();
    for (node, mesh, _) in scene.mesh_instances() {
        for (slot, morph) in mesh.morphs.iter().enumerate() {
            slots_of_key.entry(morph.key()).or_default().push((node, slot));
        }
    }
    let (mut named, at_rest) = (Vec::new(), scene.rest_pose());
    for (node, mesh, _) in
        scene.mesh_instances().filter(|(node, mesh, _)| !mesh.morphs.is_empty() && nodes.contains(node))
    {
        for (morph, &weight) in mesh.morphs.iter().zip(&at_rest.morph_weights[node]).filter(|it| counts(it.0)) {
            let slots = slots_of_key.remove(&morph.key());
            named.extend(slots.map(|slots| NamedMorph { name: morph.name.clone(), weight, slots }));
        }
    }
    named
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
        let shaped = body.mesh.points(scene, &slider.at_full_weight(pose.clone()));
        let mut displacements =
            binding.transfer(&shaped.iter().zip(&skin.points).map(|(to, from)| to - from).collect::<Vec<_>>());
        rigid_islands.keep_rigid(&mut displacements);
        let deformation = Deformation::new(&garment, &cloth.points, displacements, body.size);
        for &part in parts {
            let has_own = slider.slots.iter().any(|&(node, _)| node == part);
            if let Some(target) = (!has_own).then(|| deformation.target(scene, &pose, part)).filter(|it| it.is_moved) {
                target.add_to(scene, part, Morph::new(&slider.name, slider.weight));
                added.push(slider.name.clone());
            }
        }
    }
    added.dedup();
    added
}
