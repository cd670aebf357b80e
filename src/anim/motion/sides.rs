//! Which node is the mirror image of which.

use glam::DVec3;
use rustc_hash::FxHashMap;
use sinew_core::model::{NodeId, Scene};
use sinew_rig::matching::Rig;
use sinew_rig::matching::humanoid::{ARM, LEG};

use crate::kinematics::body::FACING_SNAP_DEGREES;

/// As a fraction of a node's offset from its parent: how far a modelled rig may be from exact symmetry.
const MIRROR_TOLERANCE: f64 = 0.1;
/// In metres. It lets nodes that lie on their parents match despite rounding.
const POSITION_EPSILON: f64 = 1e-6;

const SIDE_WORDS: [[&str; 2]; 8] = [
    ["Left", "Right"],
    ["left", "right"],
    ["LEFT", "RIGHT"],
    ["L", "R"],
    ["l", "r"],
    ["Lf", "Rt"],
    ["lf", "rt"],
    ["左", "右"],
];

/// The name with every word for a side swapped for its opposite.
pub(super) fn other_side(name: &str) -> String {
    let letters: Vec<_> = name.char_indices().collect();
    let is_break = |at: usize| {
        let (before, letter) = (letters[at - 1].1, letters[at].1);
        let starts_word = before.is_lowercase() || letters.get(at + 1).is_some_and(|(_, next)| next.is_lowercase());
        !before.is_ascii_alphabetic() || !letter.is_ascii_alphabetic() || letter.is_uppercase() && starts_word
    };
    let ends = (1..letters.len()).filter(|&at| is_break(at)).map(|at| letters[at].0).chain([name.len()]);
    let words = ends.scan(0, |start, end| Some(&name[std::mem::replace(start, end)..end]));
    let opposite =
        |word| SIDE_WORDS.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&side| side == word)?]));
    words.map(|word| opposite(word).unwrap_or(word)).collect()
}

/// A rig's two halves.
pub(super) struct Sides {
    /// Per node, its opposite: itself on the centre line, and `None` for a node that only one side has.
    pub(super) opposites: Vec<Option<NodeId>>,
    /// The normal of the plane of symmetry.
    pub(super) normal: DVec3,
}

impl Sides {
    /// Opposites have opposite parents. They are found by their names, their roles, or else their positions.
    pub(super) fn of(rig: &Rig) -> Self {
        let (skeleton, scene) = (&rig.skeleton, rig.skeleton.scene);
        let known = known_pairs(rig);
        let across = known.iter().map(|&[a, b]| (skeleton.position(a) - skeleton.position(b)).with_y(0.0));
        let sum = across.fold(DVec3::ZERO, |sum, across| sum + across * across.dot(sum).signum());
        let normal = snapped(sum.normalize_or(DVec3::X));

        let (children, mut opposites) = (scene.children(), vec![None; scene.nodes.len()]);
        let parent_of = |node: NodeId| scene.nodes[node].parent;
        let offset = |node| skeleton.position(node) - parent_of(node).map_or(DVec3::ZERO, |up| skeleton.position(up));
        let mut known_opposite = vec![None; opposites.len()];
        known.iter().for_each(|&[a, b]| (known_opposite[a], known_opposite[b]) = (Some(b), Some(a)));
        for node in 0..opposites.len() {
            let Some(above) = parent_of(node).map_or(Some(None), |up| opposites[up].map(Some)) else { continue };
            if opposites[node].is_some() {
                continue;
            }
            let is_central = above == parent_of(node);
            let gap = |other: &NodeId| offset(node).reflect(normal).distance(offset(*other));
            let is_free = |other: NodeId| opposites[other].is_none() && known_opposite[other].is_none();
            let by_position = || {
                let others = above.iter().flat_map(|&up| &children[up]).copied();
                let alike = others.filter(|&other| is_free(other) && is_same_kind(scene, node, other));
                let nearest = alike.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
                let is_off_centre = gap(&node) > MIRROR_TOLERANCE * offset(node).length();
                (gap(&nearest) <= MIRROR_TOLERANCE * offset(node).length() + POSITION_EPSILON
                    && (is_off_centre || !is_central))
                    .then_some(nearest)
            };
            let known = known_opposite[node].filter(|&other| parent_of(other) == above && opposites[other].is_none());
            if let Some(opposite) = known.or_else(by_position).or(is_central.then_some(node)) {
                (opposites[node], opposites[opposite]) = (Some(opposite), Some(node));
            }
        }
        Self { opposites, normal }
    }
}

/// A sword in one hand is not the opposite of a shield in the other.
fn is_same_kind(scene: &Scene, a: NodeId, b: NodeId) -> bool {
    scene.nodes[a].kind == scene.nodes[b].kind && scene.nodes[a].mesh.is_none() && scene.nodes[b].mesh.is_none()
}

fn known_pairs(Rig { skeleton, humanoid }: &Rig) -> Vec<[NodeId; 2]> {
    let nodes = &skeleton.scene.nodes;
    let mut pairs: Vec<_> = ARM.into_iter().chain(LEG).filter_map(|role| humanoid.both(role)).collect();
    let mut unpaired = FxHashMap::<_, NodeId>::default();
    let by_role = pairs.concat();
    for (id, node) in nodes.iter().enumerate().filter(|(id, node)| node.skin.is_none() && !by_role.contains(id)) {
        let (other, has_mesh) = (other_side(&node.name), node.mesh.is_some());
        if other != node.name {
            match unpaired.remove(&(other, has_mesh)) {
                Some(opposite) => pairs.push([opposite, id]),
                None => _ = unpaired.entry((node.name.clone(), has_mesh)).or_insert(id),
            }
        }
    }
    pairs
}

/// An actor never stands quite square, but a capture is meant to face along an axis.
fn snapped(normal: DVec3) -> DVec3 {
    let axis =
        [DVec3::X, DVec3::Z].into_iter().find(|axis| axis.dot(normal).abs() > FACING_SNAP_DEGREES.to_radians().cos());
    axis.unwrap_or(normal)
}
