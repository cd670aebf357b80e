//! Capsules that stand in for a body's mesh.

use std::collections::BTreeMap;

use glam::{DAffine3, Mat3, Vec3};
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Role, Scene};
use sinew_formats::springs::Shape;
use sinew_rig::matching::Rig;

use super::skin::BoundSkin;

/// In body heights: about how far apart the skin is sampled, so that large triangles count as much as small ones.
const SAMPLE_SPACING: f32 = 0.01;
/// The most rows of samples on one triangle.
const MAX_ROWS: f32 = 24.0;
/// A bone with less than this fraction of the skin gets no capsule.
const MIN_AREA_FRACTION: f32 = 0.004;
/// The fraction of its skin that a capsule holds. The rest is bumps, which a spring's own radius clears.
const HELD_FRACTION: f64 = 0.8;
/// The fraction of the skin at either end of a capsule that may stick out.
const STRAY_FRACTION: f64 = 0.01;
/// In radii. A longer axis is cut in two, since limbs taper.
const MAX_LENGTH: f32 = 2.0;
/// Rounds of power iteration. If the axis is still unclear then, the shape is round and any will do.
const AXIS_ROUNDS: usize = 24;

/// In the bind pose's world.
#[derive(Clone, Copy)]
pub(super) struct Capsule {
    pub(super) bone: NodeId,
    pub(super) ends: [Vec3; 2],
    pub(super) radius: f32,
}

impl Capsule {
    pub(super) fn shape(&self) -> Shape {
        Shape::Capsule { ends: self.ends, radius: self.radius, inside: false }
    }

    /// From the nearest point of its axis.
    pub(super) fn offset_to(&self, point: Vec3) -> Vec3 {
        let along = self.ends[1] - self.ends[0];
        let fraction = (point - self.ends[0]).dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
        point - self.ends[0].lerp(self.ends[1], fraction.clamp(0.0, 1.0))
    }

    /// Negative inside.
    pub(super) fn clearance(&self, point: Vec3) -> f32 {
        self.offset_to(point).length() - self.radius
    }
}

/// A body as springs meet it.
pub struct BodyCapsules {
    pub(super) capsules: Vec<Capsule>,
    /// In metres: the longest side of its bounding box.
    pub(super) height: f32,
    /// Per node: the role of the nearest bone at or above it that has one.
    pub(super) regions: Vec<Option<Role>>,
    /// Per node, in the bind pose.
    pub(super) node_to_world: Vec<DAffine3>,
}

impl BodyCapsules {
    /// Fits one or two capsules to the skin of each large bone. `body` has the body's own mesh nodes.
    pub fn fit(scene: &Scene, body: &[NodeId]) -> Self {
        let node_to_world = scene.bind_pose_to_world();
        let skin = BoundSkin::of(scene, body, &node_to_world);
        let bones = scene.bone_mask().into_iter().zip(&node_to_world).filter(|(is_bone, _)| *is_bone);
        let points = skin.positions.iter().copied().chain(bones.map(|(_, it)| it.translation.as_vec3()));
        let height = (points.clone().fold(Vec3::MIN, Vec3::max) - points.fold(Vec3::MAX, Vec3::min)).max_element();

        let Rig { skeleton, humanoid } = Rig::of(scene);
        let mut roles = vec![None; scene.nodes.len()];
        for (role, bone) in humanoid.roles().filter(|&(role, bone)| is_large(role) && !skeleton.is_stand_in(bone)) {
            roles[bone] = Some(role);
        }
        // Twist bones, fingers and the face join the bone that carries them.
        let carriers = skeleton.carriers();
        let holder = |node: NodeId| {
            let mut lineage = std::iter::successors(Some(node), |&it| carriers[it]);
            lineage.find(|&it| roles.get(it).is_some_and(Option::is_some))
        };
        let holders: Vec<_> = (0..scene.nodes.len()).map(holder).collect();
        let samples = samples_by_bone(&skin, SAMPLE_SPACING * height, &|node| holders[node].unwrap_or(node));

        let area_of = |samples: &[Sample]| samples.iter().map(|sample| sample.area).sum::<f32>();
        let least = MIN_AREA_FRACTION * samples.values().map(|own| area_of(own)).sum::<f32>();
        // A hand's skin is often a sword's.
        let is_wanted =
            |bone: NodeId| !matches!(roles[bone], Some(Role::Hand(_))) && node_to_world[bone].inverse().is_finite();
        let large = samples.iter().filter(|&(&bone, own)| is_wanted(bone) && area_of(own) > least);
        let capsules = large.flat_map(|(&bone, own)| capsules_around(bone, own)).collect();
        let regions = holders.iter().map(|holder| roles[(*holder)?]).collect();
        Self { capsules, height: height.max(f32::EPSILON), regions, node_to_world }
    }
}

fn is_large(role: Role) -> bool {
    !matches!(role, Role::Root | Role::Finger(..) | Role::Toes(_) | Role::Eye(_) | Role::Jaw | Role::Shoulder(_))
}

#[derive(Clone, Copy)]
struct Sample {
    position: Vec3,
    area: f32,
}

fn samples_by_bone(skin: &BoundSkin, spacing: f32, holder: &dyn Fn(NodeId) -> NodeId) -> BTreeMap<NodeId, Vec<Sample>> {
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for &triangle in &skin.triangles {
        let [a, b, c] = triangle.map(|corner| skin.positions[corner]);
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let rows = (longest / spacing).ceil().clamp(1.0, MAX_ROWS) as u16;
        let area = skin.area(triangle) / f32::from(rows * (rows + 1) / 2).max(1.0);
        for (row, column) in (0..rows).flat_map(|row| (0..rows - row).map(move |column| (row, column))) {
            let [u, v] = [row, column].map(|it| (f32::from(it) + 1.0 / 3.0) / f32::from(rows));
            let barycentrics = Vec3::new(1.0 - u - v, u, v);
            let Some(&(bone, _)) = skin.weights[triangle[barycentrics.max_position()]].first() else { continue };
            samples
                .entry(holder(bone))
                .or_default()
                .push(Sample { position: Mat3::from_cols(a, b, c) * barycentrics, area });
        }
    }
    samples
}

/// Along the samples' principal axis: a limb's length, or the width of a slice of the trunk.
fn capsules_around(bone: NodeId, samples: &[Sample]) -> Vec<Capsule> {
    let center = centroid(samples);
    let covariance = samples.iter().fold(Mat3::ZERO, |sum, sample| {
        let offset = sample.position - center;
        sum + Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z) * sample.area
    });
    let start = Vec3::new(0.6, 0.7, 0.4).normalize();
    let axis = (0..AXIS_ROUNDS).fold(start, |axis, _| (covariance * axis).normalize_or(axis));
    let Some(whole) = capsule_along(bone, samples, axis, [true; 2]) else { return Vec::new() };
    if whole.ends[0].distance(whole.ends[1]) <= MAX_LENGTH * whole.radius {
        return vec![whole];
    }
    let middle = whole.ends[0].midpoint(whole.ends[1]);
    let (low, high): (Vec<_>, Vec<_>) = samples.iter().partition(|it| (it.position - middle).dot(axis) < 0.0);
    [(low, [true, false]), (high, [false, true])]
        .iter()
        .filter_map(|(half, tips)| capsule_along(bone, half, axis, *tips))
        .collect()
}

/// An end that is a tip is drawn in by half a radius. Any further would leave a notch at a bent knee.
fn capsule_along(bone: NodeId, samples: &[Sample], axis: Vec3, are_tips: [bool; 2]) -> Option<Capsule> {
    let center = centroid(samples);
    let measure = |of: &dyn Fn(Vec3) -> f32, fraction| {
        quantile(samples.iter().map(|it| of(it.position - center).into()), fraction).map(|it| it as f32)
    };
    let radius = measure(&|offset| offset.reject_from_normalized(axis).length(), HELD_FRACTION)?;
    let [low, high] = [STRAY_FRACTION, 1.0 - STRAY_FRACTION].map(|at| measure(&|offset| offset.dot(axis), at));
    let (low, high) = (low?, high?);
    let is_slender = high - low > 2.0 * MAX_LENGTH * radius || are_tips != [true; 2];
    let insets = are_tips.map(|is_tip| f32::from(is_tip) * radius * if is_slender { 0.5 } else { 1.0 });
    let middle = low.midpoint(high);
    let ends = [(low + insets[0]).min(middle), (high - insets[1]).max(middle)].map(|at| center + axis * at);
    (radius.is_normal() && ends.iter().all(|end| end.is_finite())).then_some(Capsule { bone, ends, radius })
}

fn centroid(samples: &[Sample]) -> Vec3 {
    samples.iter().map(|it| it.position * it.area).sum::<Vec3>() / samples.iter().map(|it| it.area).sum::<f32>()
}
