//! Scales an outfit along and across each region of the body, for a refit.

use std::ops::RangeInclusive;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use sinew_core::model::NodeId;

use super::alignment::{JointPair, MIN_TRUNK_POSE_ANGLE};
use super::regions::{RegionKind, Regions};

/// How much longer a limb may be made. Beyond this the two rigs mean different things by its joints.
const LIMB_STRETCH: RangeInclusive<f64> = 0.2..=5.0;
/// The same for a finger's bone, whose joints riggers place freely.
const FINGER_STRETCH: RangeInclusive<f64> = 0.5..=2.0;
/// In radians, about 40°. A foot whose bones differ by less stands flat on both rigs, whose ankles differ in height.
const MAX_FLAT_FOOT_ANGLE: f64 = 0.7;

/// How an outfit is to take on the proportions of the body.
pub(crate) struct Proportions {
    pub(crate) regions: std::sync::Arc<Regions>,
    /// Per region: the change of its girth, which follows that of its length. It is in the body's space.
    pub(crate) girths: Vec<DAffine3>,
    /// Per node of the body: where the body that the outfit was made for has it, at the scale that `girths` start from.
    pub(crate) old_joints: Vec<Option<DVec3>>,
}

/// An offset in the outfit and the same one on the body.
type Offsets = (DVec3, DVec3);

impl Proportions {
    /// The scale of the outfit as a whole. It is a ratio of total lengths, so that the many small bones do not decide.
    pub(super) fn scale(&self, pairs: &[JointPair]) -> Option<f64> {
        let bones = pairs.iter().flat_map(|parent| parent.children.iter().map(move |&child| (parent, &pairs[child])));
        let counts = |(parent, child): &(&JointPair, &JointPair)| {
            self.regions.of_bone(parent.target).is_some() && !self.regions.is_finger(child.target)
        };
        let lengths = bones.filter(counts).filter_map(|(parent, child)| {
            let wanted = match self.old_joints.is_empty() {
                true => parent.in_body.distance(child.in_body),
                false => self.old_joints[parent.target]?.distance(self.old_joints[child.target]?),
            };
            Some((wanted, parent.in_outfit.distance(child.in_outfit)))
        });
        let (wanted, own) = lengths.fold((0.0, 0.0), |sum, bone| (sum.0 + bone.0, sum.1 + bone.1));
        Some(wanted / own).filter(|scale| scale.is_normal())
    }

    /// Turns each pair's similarity into its `outfit_to_body`. `whole` is the outfit's own rotation and scale.
    ///
    /// With `is_rigid`, what a hand holds keeps its shape.
    pub(super) fn apply(&self, pairs: &[JointPair], whole: DMat3, is_rigid: bool, per_pair: &mut [DAffine3]) {
        for (index, region) in self.regions.all.iter().enumerate() {
            let members = (0..pairs.len()).filter(|&pair| self.regions.of_bone(pairs[pair].target) == Some(index));
            let (fingers, core): (Vec<_>, Vec<_>) = members.partition(|&it| self.regions.is_finger(pairs[it].target));
            if is_rigid && region.kind == RegionKind::Hand {
                continue;
            }
            if let Some(&top) = core.first() {
                let lengthened = match region.kind {
                    RegionKind::Trunk => self.trunk(index, pairs, &core, whole),
                    RegionKind::Head => pinned(whole, &pairs[top]),
                    RegionKind::Foot => pinned(standing(per_pair[top].matrix3, whole), &pairs[top]),
                    RegionKind::Limb | RegionKind::Hand => self.limb(index, pairs, top, per_pair[top].matrix3),
                };
                core.iter().for_each(|&pair| per_pair[pair] = self.girths[index] * lengthened);
            }
            let girth = self.girths[index].matrix3.determinant().abs();
            let girth = if region.ends.is_empty() { girth.cbrt() } else { girth.sqrt() };
            for pair in fingers {
                let (joint, linear) = (&pairs[pair], per_pair[pair].matrix3 * girth);
                let bone = mean_offsets(joint.children.iter().map(|&child| &pairs[child]), joint, linear);
                let range = FINGER_STRETCH.start() / girth.max(1.0)..=FINGER_STRETCH.end() / girth.min(1.0);
                per_pair[pair] = pinned(bone.map_or(DMat3::IDENTITY, |bone| stretch(bone, range)) * linear, joint);
            }
        }
    }

    /// One map for the whole spine, from between the hips to between the shoulders.
    fn trunk(&self, region: usize, pairs: &[JointPair], spine: &[usize], whole: DMat3) -> DAffine3 {
        let region = &self.regions.all[region];
        let landmark = |nodes: &[NodeId], otherwise: usize| {
            let found: Vec<_> = pairs.iter().filter(|pair| nodes.contains(&pair.target)).collect();
            let found = if found.len() == nodes.len() && !found.is_empty() { found } else { vec![&pairs[otherwise]] };
            let sum =
                found.iter().fold((DVec3::ZERO, DVec3::ZERO), |sum, it| (sum.0 + it.in_outfit, sum.1 + it.in_body));
            (sum.0 / found.len() as f64, sum.1 / found.len() as f64)
        };
        let (low, high) = (landmark(&region.starts, spine[0]), landmark(&region.ends, spine[spine.len() - 1]));
        let (from, to) = (whole * (high.0 - low.0), high.1 - low.1);
        let lean = from.try_normalize().zip(to.try_normalize()).map(|(from, to)| DQuat::from_rotation_arc(from, to));
        let lean = lean.filter(|it| it.angle_between(DQuat::IDENTITY) > MIN_TRUNK_POSE_ANGLE).unwrap_or_default();
        let linear = stretch((lean * from, to), LIMB_STRETCH) * DMat3::from_quat(lean) * whole;
        DAffine3::from_mat3_translation(linear, low.1 - linear * low.0)
    }

    fn limb(&self, region: usize, pairs: &[JointPair], top: usize, linear: DMat3) -> DAffine3 {
        let (ends, joint) = (&self.regions.all[region].ends, &pairs[top]);
        let own = mean_offsets(pairs.iter().filter(|pair| ends.contains(&pair.target)), joint, linear);
        // An outfit's skeleton may stop short of the limb's end, which the old body still knows.
        let of_old_body = || {
            let end = *ends.first()?;
            let length = self.old_joints.get(end).copied()??.distance(self.old_joints[joint.target]?);
            let to = self.regions.positions[end] - joint.in_body;
            Some((to.try_normalize()? * length, to))
        };
        pinned(own.or_else(of_old_body).map_or(DMat3::IDENTITY, |bone| stretch(bone, LIMB_STRETCH)) * linear, joint)
    }
}

fn mean_offsets<'a>(ends: impl Iterator<Item = &'a JointPair>, start: &JointPair, linear: DMat3) -> Option<Offsets> {
    let offsets = ends.map(|end| (linear * (end.in_outfit - start.in_outfit), end.in_body - start.in_body));
    // Only the ratio of the two is used, so their sums will do.
    offsets.reduce(|a, b| (a.0 + b.0, a.1 + b.1))
}

/// The map that takes one offset to the other, as far as `limits` allow, and leaves the plane across the first alone.
fn stretch((from, to): Offsets, limits: RangeInclusive<f64>) -> DMat3 {
    let (Some(along), ratio) = (from.try_normalize(), to.length() / from.length()) else { return DMat3::IDENTITY };
    // A bone that points elsewhere would shear the cloth flat.
    let towards = to.try_normalize().filter(|it| it.angle_between(along) < 2.0 * MIN_TRUNK_POSE_ANGLE).unwrap_or(along);
    let change = towards * ratio.clamp(*limits.start(), *limits.end()) - along;
    DMat3::IDENTITY + DMat3::from_cols(change * along.x, change * along.y, change * along.z)
}

/// Keeps a foot's heading and drops its tilt, so that the sole stays level.
fn standing(posed: DMat3, whole: DMat3) -> DMat3 {
    let up = (posed * whole.inverse() * DVec3::Y).normalize_or(DVec3::Y);
    if up.angle_between(DVec3::Y) < MAX_FLAT_FOOT_ANGLE {
        DMat3::from_quat(DQuat::from_rotation_arc(up, DVec3::Y)) * posed
    } else {
        posed
    }
}

fn pinned(linear: DMat3, joint: &JointPair) -> DAffine3 {
    DAffine3::from_mat3_translation(linear, joint.in_body - linear * joint.in_outfit)
}
