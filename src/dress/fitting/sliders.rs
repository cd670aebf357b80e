//! Gives a garment the body's shape sliders.

use glam::{DQuat, Vec3};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{KeyPart, Morph, MorphClass, MorphDeltas, NodeId, Pose, Primitive, Property, Scene};

use super::binding::{Binding, Trinkets};
use super::surface::{Surface, VertexSpaces};
use super::wearer::{REACH, Wearer};

// As shares of the body's size.
/// A vertex that moves less than this stays put.
const STILL: f32 = 1e-5;
/// A mesh does not get a slider that moves none of it further than this.
const UNTOUCHED: f32 = 2e-4;

/// The morph targets of one name, on however many meshes.
pub(super) struct Slider {
    name: String,
    /// Parts of one character spell a name in different ways: `maleBody`, `male body`.
    key: String,
    weight: f32,
}

impl Slider {
    fn is(&self, morph: &Morph) -> bool {
        morph.key() == self.key
    }

    pub(super) fn fully_on(&self, scene: &Scene, mut pose: Pose) -> Pose {
        for (node, mesh, _) in scene.mesh_instances() {
            let weights = pose.morph_weights[node].iter_mut().zip(&mesh.morphs);
            weights.filter(|(_, morph)| self.is(morph)).for_each(|(weight, _)| *weight = 1.0);
        }
        pose
    }
}

/// The morph targets of some nodes, once for each name.
pub(super) fn sliders_of(scene: &Scene, nodes: &[NodeId], counts: impl Fn(&Morph) -> bool) -> Vec<Slider> {
    let (mut sliders, at_rest) = (Vec::<Slider>::new(), scene.rest_pose());
    for (node, mesh, _) in scene.mesh_instances().filter(|(node, ..)| nodes.contains(node)) {
        for (morph, &weight) in mesh.morphs.iter().zip(&at_rest.morph_weights[node]) {
            if counts(morph) && !sliders.iter().any(|slider| slider.is(morph)) {
                sliders.push(Slider { name: morph.name.clone(), key: morph.key(), weight });
            }
        }
    }
    sliders
}

/// Only its name ties a garment's target to the body's, so one with none is not followed.
pub(super) fn nameless(body: &Scene) -> Option<Diagnostic> {
    let mut morphs = body.mesh_instances().flat_map(|(_, mesh, _)| &mesh.morphs);
    morphs.any(|morph| morph.class == MorphClass::Slider && morph.key().is_empty()).then(|| {
        Diagnostic::new("unnamed-slider", "the body has morph targets with no name, which the outfits do not get")
            .help("export the body with their names")
    })
}

/// Adds each slider to the parts that it moves and that lack it, and returns the names of those added.
pub(super) fn follow(scene: &mut Scene, wearer: &Wearer, parts: &[NodeId]) -> Vec<String> {
    let is_followed = |morph: &Morph| morph.class == MorphClass::Slider && !morph.key().is_empty();
    let sliders = sliders_of(scene, &wearer.surface.nodes, is_followed);
    if sliders.is_empty() {
        return Vec::new();
    }
    let pose = wearer.unshaped(scene);
    let garment = Surface::new(scene, parts, &pose);
    let (skin, cloth) = (wearer.surface.shell(scene, &pose), garment.shell(scene, &pose));
    let (binding, trinkets) = (Binding::new(&skin, &cloth, wearer.size), Trinkets::of(&cloth, wearer.size));
    if !binding.comes_within(REACH * wearer.size) {
        return Vec::new();
    }
    let (node_to_world, mut added) = (scene.node_to_world(&pose), Vec::new());
    for slider in sliders {
        let shaped = wearer.surface.points(scene, &slider.fully_on(scene, wearer.unshaped(scene)));
        let mut moves = binding.carry(&shaped.iter().zip(&skin.points).map(|(to, from)| to - from).collect::<Vec<_>>());
        trinkets.keep_rigid(&mut moves);
        let change = Change { turns: garment.turns(&cloth.points, &moves), moves, body_size: wearer.size };
        for &part in parts {
            let spaces = VertexSpaces::new(scene, part, &node_to_world);
            let (mut targets, mut is_moved) = (Vec::new(), false);
            garment.edit(scene, part, |primitive, points| {
                is_moved |= points.iter().any(|&point| change.exceeds(point, UNTOUCHED));
                targets.push(change.as_target(primitive, points, &spaces));
            });
            if is_moved && add_target(scene, part, &slider, targets) {
                added.push(slider.name.clone());
            }
        }
    }
    added.dedup();
    added
}

/// What one slider does to each point of a garment, in the world.
struct Change {
    moves: Vec<Vec3>,
    turns: Vec<DQuat>,
    body_size: f32,
}

impl Change {
    fn exceeds(&self, point: u32, share: f32) -> bool {
        self.moves[point as usize].length() > share * self.body_size
    }

    fn as_target(&self, primitive: &Primitive, points: &[u32], spaces: &VertexSpaces) -> MorphDeltas {
        let mut deltas = MorphDeltas::default();
        for (vertex, &point) in points.iter().enumerate().filter(|(_, point)| self.exceeds(**point, STILL)) {
            let (shift, turn) =
                spaces.in_mesh(primitive, vertex, self.moves[point as usize], self.turns[point as usize]);
            deltas.vertices.push(vertex as u32);
            deltas.positions.push(shift);
            deltas.normals.extend(primitive.normals.get(vertex).map(|normal| turn.as_mat3() * *normal - normal));
        }
        deltas
    }
}

/// Returns false if the part has a target of that name, which its artist's stays.
fn add_target(scene: &mut Scene, part: NodeId, slider: &Slider, targets: Vec<MorphDeltas>) -> bool {
    let node = &mut scene.nodes[part];
    let mesh = node.mesh.map(|mesh| &mut scene.meshes[mesh]);
    let Some(mesh) = mesh.filter(|mesh| !mesh.morphs.iter().any(|morph| slider.is(morph))) else { return false };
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
