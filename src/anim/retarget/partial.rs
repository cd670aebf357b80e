//! Humanoids that have no arms or no legs by design, such as avatars with floating hands.

use glam::DVec3;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::humanoid::{ARM, LEG, TrunkChain};

use super::source_to_target::SourceToTarget;
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::foot_contacts::FLOOR_QUANTILE;
use crate::kinematics::frame::Frame;

/// A human's leg over the distance from hips to head, roughly. It gives a rig with no legs a unit for tolerances.
const LEG_TO_TORSO_RATIO: f64 = 1.5;
/// A branch with fewer bones cannot be an arm or a leg.
const MIN_LIMB_BONES: usize = 3;

impl Biped {
    /// The hips stand in for missing legs, and the hands or the chest for missing arms.
    ///
    /// `None` if a limb is only partly there, or if the rig has bones that could be the missing ones.
    pub(super) fn partial(rig @ Rig { skeleton, humanoid }: &Rig) -> Option<Self> {
        let (hips, head) = (humanoid.get(Role::Hips)?, humanoid.get(Role::Head)?);
        let chest = *humanoid.chain(TrunkChain::Spine).last()?;
        let hand = |side| humanoid.get(Role::Hand(side)).unwrap_or(chest);
        let arms = Side::BOTH.map(|side| humanoid.limb(ARM, side).unwrap_or([hand(side); 3]));
        let legs = Side::BOTH.map(|side| humanoid.limb(LEG, side).unwrap_or([hips; 3]));
        let count = |roles: &[fn(Side) -> Role]| {
            roles.iter().flat_map(|role| Side::BOTH.map(role)).filter(|&role| humanoid.get(role).is_some()).count()
        };
        let is_symmetric =
            matches!((count(&ARM[..2]), count(&ARM[2..])), (0, 0 | 2) | (4, 2)) && matches!(count(&LEG), 0 | 6);
        let across = [arms, legs].map(|[left, right]| skeleton.position(left[0]) - skeleton.position(right[0]));
        let left = (across[0] + across[1]).with_y(0.0).normalize_or(DVec3::X);
        let biped = Self {
            hips,
            head,
            arms,
            legs,
            leg_length: LEG_TO_TORSO_RATIO * skeleton.distance(hips, head),
            left,
            is_posed: false,
        };
        (is_symmetric && !has_unknown_limbs(rig, hips)).then_some(biped)
    }

    pub(super) fn has_arms(&self) -> bool {
        self.arms[0][0] != self.arms[0][1]
    }

    pub(super) fn has_legs(&self) -> bool {
        self.legs[0][0] != self.legs[0][1]
    }
}

/// Whether two long branches with no roles leave one joint of the torso.
fn has_unknown_limbs(Rig { skeleton, humanoid }: &Rig, hips: NodeId) -> bool {
    let is_unknown = |&&top: &&NodeId| {
        let bones = skeleton.subtree(top);
        bones.len() >= MIN_LIMB_BONES && humanoid.roles().all(|(_, joint)| !bones.contains(&joint))
    };
    let mut torso = humanoid.chain(TrunkChain::Spine).iter().chain([&hips]);
    torso.any(|&joint| skeleton.children[joint].iter().filter(is_unknown).count() >= 2)
}

/// The target's hips move from their rest height as the source's move from their standing height.
pub(super) fn source_to_target(
    [source, target]: [&Body; 2],
    [from, to]: [Biped; 2],
    scale: f64,
    source_frames: &[Frame],
) -> SourceToTarget {
    let ankles = from.legs.map(|leg| leg[2]);
    let lower_ankle = |[left, right]: [DVec3; 2]| left.y.min(right.y);
    let floor =
        quantile(source_frames.iter().map(|frame| lower_ankle(ankles.map(|it| frame.positions[it]))), FLOOR_QUANTILE)
            .filter(|_| from.has_legs());
    let height = source.positions[from.hips].y
        + floor.map_or(0.0, |floor| floor - lower_ankle(ankles.map(|it| source.positions[it])));
    SourceToTarget::new(DVec3::Y * height, DVec3::Y * target.positions[to.hips].y, scale)
}

/// If the target has hands and no arms: per side, the source's hand and the target's, and the ratio of the torsos.
pub(super) fn floating_hands([source, target]: [&Body; 2], [from, to]: [Biped; 2]) -> Option<([[NodeId; 2]; 2], f64)> {
    let hands = |body: &Body| body.humanoid.both(Role::Hand);
    let (source_hands, target_hands) = hands(source).zip(hands(target)).filter(|_| !to.has_arms())?;
    let scale = target.offset(to.hips, to.head).length() / source.offset(from.hips, from.head).length();
    Some(([0, 1].map(|side| [source_hands[side], target_hands[side]]), scale))
}

/// Puts hands that have no arms where the source's are, relative to the head.
pub(super) fn position_floating_hands(
    [source, target]: [&Body; 2],
    [from, to]: [Biped; 2],
    source_frames: &[Frame],
    frames: &mut [Frame],
) {
    let Some((hands, scale)) = floating_hands([source, target], [from, to]) else { return };
    for [source_hand, hand] in hands {
        let subtree = target.subtree(hand);
        for (source_frame, frame) in source_frames.iter().zip(frames.iter_mut()) {
            let goal = frame.positions[to.head]
                + scale * (source_frame.positions[source_hand] - source_frame.positions[from.head]);
            frame.translate(&subtree, goal - frame.positions[hand]);
        }
    }
}
