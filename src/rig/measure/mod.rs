//! The error metric: how far one pose is from another, as a distance.
//!
//! Each joint carries a few points (virtual vertices). The error is the farthest that any of them lands from where the
//! source puts it, with the whole hierarchy composed.

pub mod footsteps;
pub mod worst_case;

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::model::{Mesh, NodeId, Primitive, Scene, Transform};

/// As a fraction of its largest scale. A joint whose median scale is less is hidden for most of the clip.
const HIDDEN_SCALE_FRACTION: f32 = 1e-3;
/// A smaller scale counts as zero, and is not divided by.
const MIN_SCALE: f32 = 1e-12;

/// An axis-aligned bounding box, as its minimum and maximum corners.
pub type Bounds = [Vec3; 2];

#[inline]
pub fn union(bounds: Option<Bounds>, [low, high]: Bounds) -> Option<Bounds> {
    Some(bounds.map_or([low, high], |bounds| [bounds[0].min(low), bounds[1].max(high)]))
}

/// The points, in a joint's own space, that lie `shell` metres along each axis when it has its usual scale.
///
/// `scales` holds the world length of each of its axes on each frame.
pub fn shell_points(shell: f64, scales: &mut [f32]) -> [Vec3; 3] {
    let largest = scales.iter().copied().fold(0.0, f32::max);
    let (lower, &mut upper, _) = scales.select_nth_unstable_by(scales.len() / 2, f32::total_cmp);
    let lower = lower.iter().copied().fold(0.0, f32::max);
    let median = if scales.len().is_multiple_of(2) { lower.midpoint(upper) } else { upper };
    // A joint that is hidden by scaling for most of a clip is judged at its full size.
    let typical = if median > HIDDEN_SCALE_FRACTION * largest { median } else { largest };
    Vec3::AXES.map(|axis| axis * shell as f32 / if typical > MIN_SCALE { typical } else { 1.0 })
}

#[inline]
pub fn corners([low, high]: Bounds) -> [Vec3; 8] {
    std::array::from_fn(|n| Vec3::select(glam::BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), high, low))
}

/// For each joint of a node's skin, or for the node itself if it has none, the bounding box in that joint's space
/// of the vertices that it moves, with any one morph target applied.
///
/// A skinned vertex is a weighted mean of points in these boxes, so it is displaced no farther than their corners do.
pub fn joint_space_bounds(scene: &Scene, node: NodeId, mesh: &Mesh) -> Vec<Option<Bounds>> {
    let skin = scene.nodes[node].skin.map(|skin| &scene.skins[skin]);
    let mut bounds = vec![None; skin.map_or(1, |skin| skin.joints.len())];
    for primitive in &mesh.primitives {
        for (vertex, position) in possible_positions(primitive) {
            let Some(skin) = skin else {
                bounds[0] = union(bounds[0], [position; 2]);
                continue;
            };
            for joint in primitive.influences.of(vertex).iter().map(|influence| influence.joint as usize) {
                bounds[joint] = union(bounds[joint], [skin.mesh_to_joint[joint].transform_point3(position); 2]);
            }
        }
    }
    bounds
}

fn possible_positions(primitive: &Primitive) -> impl Iterator<Item = (usize, Vec3)> {
    let deltas = primitive.morph_deltas.iter().flat_map(|deltas| deltas.vertices.iter().zip(&deltas.positions));
    let morphed = deltas.map(|(&vertex, &delta)| (vertex as usize, primitive.positions[vertex as usize] + delta));
    primitive.positions.iter().copied().enumerate().chain(morphed)
}

/// The farthest apart that two matrices put any of some points.
#[inline]
pub fn farthest_apart([a, b]: [DAffine3; 2], points: &[Vec3]) -> f64 {
    let (linear, translation) = (b.matrix3 - a.matrix3, b.translation - a.translation);
    let squares = points.iter().map(|&point| (linear * DVec3::from(point) + translation).length_squared());
    squares.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0).sqrt()
}

/// The largest error found so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorstError {
    /// Times the strictness of its joint.
    pub metres: f64,
    /// A joint or, counting on from the joints, a morph slot.
    pub index: usize,
    pub frame: usize,
}

impl WorstError {
    #[inline]
    pub fn or_worse(self, other: Self) -> Self {
        // Written so that an error which is not a number counts as the worst.
        if other.metres <= self.metres || self.metres.is_nan() { self } else { other }
    }
}

/// Compares poses of one hierarchy.
pub struct PoseComparer<'a> {
    parents: &'a [Option<usize>],
    points: &'a [Vec<Vec3>],
    strictness: &'a [f32],
    joint_to_world: Vec<[DAffine3; 2]>,
}

impl<'a> PoseComparer<'a> {
    /// `points` holds those of each joint, in its own space, and `strictness` how many times its errors count.
    pub fn new(parents: &'a [Option<usize>], points: &'a [Vec<Vec3>], strictness: &'a [f32]) -> Self {
        Self { parents, points, strictness, joint_to_world: Vec::new() }
    }

    pub fn compare(&mut self, frame: usize, wanted: impl Fn(usize) -> Transform, found: &[Transform]) -> WorstError {
        self.joint_to_world.clear();
        let mut worst = WorstError::default();
        for (joint, parent) in self.parents.iter().enumerate() {
            let mut both = [wanted(joint).to_daffine(), found[joint].to_daffine()];
            if let Some(parent) = *parent {
                both = [0, 1].map(|side| self.joint_to_world[parent][side] * both[side]);
            }
            self.joint_to_world.push(both);
            let metres = farthest_apart(both, &self.points[joint]);
            worst =
                worst.or_worse(WorstError { metres: metres * f64::from(self.strictness[joint]), index: joint, frame });
        }
        worst
    }
}
