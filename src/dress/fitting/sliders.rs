//! Gives a garment the body's shape sliders.

use glam::{DQuat, Vec3};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{KeyPart, Morph, MorphClass, MorphDeltas, NodeId, Pose, Primitive, Property, Scene};

use super::binding::{RigidIslands, SurfaceBinding};
use super::body_surface::{BodySurface, MAX_CLOTH_DISTANCE};
use super::welded_mesh::{SkinningMatrices, WeldedMesh};

/// A delta under this fraction of the body's size is rounding, and is left out to keep the target sparse.
const MIN_DELTA: f32 = 1e-5;
/// A mesh gets a slider only if it moves by this fraction of the body's size somewhere. Less would not show.
const MIN_SLIDER_EFFECT: f32 = 2e-4;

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
    let (node_to_world, mut added) = (scene.node_to_world(&pose), Vec::new());
    for slider in sliders {
        let shaped = body.mesh.points(scene, &slider.at_full_weight(scene, body.neutral_pose(scene)));
        let mut displacements =
            binding.transfer(&shaped.iter().zip(&skin.points).map(|(to, from)| to - from).collect::<Vec<_>>());
        rigid_islands.keep_rigid(&mut displacements);
        let effect = SliderEffect {
            rotations: garment.rotations(&cloth.points, &displacements),
            displacements,
            body_size: body.size,
        };
        for &part in parts {
            let skinning = SkinningMatrices::new(scene, part, &node_to_world);
            let (mut targets, mut is_moved) = (Vec::new(), false);
            garment.edit(scene, part, |primitive, points| {
                is_moved |= points.iter().any(|&point| effect.exceeds(point, MIN_SLIDER_EFFECT));
                targets.push(effect.as_target(primitive, points, &skinning));
            });
            if is_moved && add_target(scene, part, &slider, targets) {
                added.push(slider.name.clone());
            }
        }
    }
    added.dedup();
    added
}

/// What one slider does to each point of a garment, in world space.
struct SliderEffect {
    displacements: Vec<Vec3>,
    rotations: Vec<DQuat>,
    body_size: f32,
}

impl SliderEffect {
    fn exceeds(&self, point: u32, fraction: f32) -> bool {
        self.displacements[point as usize].length() > fraction * self.body_size
    }

    fn as_target(&self, primitive: &Primitive, points: &[u32], skinning: &SkinningMatrices) -> MorphDeltas {
        let mut deltas = MorphDeltas::default();
        for (vertex, &point) in points.iter().enumerate().filter(|(_, point)| self.exceeds(**point, MIN_DELTA)) {
            let (displacement, rotation) = skinning.to_mesh_space(
                primitive,
                vertex,
                self.displacements[point as usize],
                self.rotations[point as usize],
            );
            deltas.vertices.push(vertex as u32);
            deltas.positions.push(displacement);
            deltas.normals.extend(primitive.normals.get(vertex).map(|normal| rotation.as_mat3() * *normal - normal));
        }
        deltas
    }
}

/// Returns false if the part has a target of that name already, which it keeps.
fn add_target(scene: &mut Scene, part: NodeId, slider: &NamedMorph, targets: Vec<MorphDeltas>) -> bool {
    let node = &mut scene.nodes[part];
    let mesh = node.mesh.map(|mesh| &mut scene.meshes[mesh]);
    let Some(mesh) = mesh.filter(|mesh| !mesh.morphs.iter().any(|morph| slider.matches(morph))) else { return false };
    mesh.morphs.push(Morph::new(&slider.name, slider.weight));
    mesh.primitives.iter_mut().zip(targets).for_each(|(primitive, deltas)| primitive.morph_deltas.push(deltas));
    if !node.morph_weights.is_empty() {
        node.morph_weights.push(slider.weight);
    }
    let tracks = scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
    for track in tracks.filter(|track| (track.node, track.property) == (part, Property::MorphWeights)) {
        let widened = track.rows().flat_map(|(part, weights)| {
            weights.iter().copied().chain([if part == KeyPart::Value { slider.weight } else { 0.0 }])
        });
        track.values = widened.collect();
    }
    true
}
