//! Humanoids that have no arms or no legs by design, such as avatars with floating hands.

use glam::DVec3;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::humanoid::{ARM, LEG, Trunk};

use super::body::{Body, Figure};
use super::frame::Frame;
use super::staging::Staging;

impl Figure {
    /// The hips stand in for missing legs, and the hands or the chest for missing arms.
    ///
    /// `None` if a limb is only partly there, or if the rig has bones that could be the missing ones.
    pub(super) fn partial(rig @ Rig { skeleton, humanoid }: &Rig) -> Option<Self> {
        let (hips, head) = (humanoid.get(Role::Hips)?, humanoid.get(Role::Head)?);
        let chest = *humanoid.chain(Trunk::Spine).last()?;
        let hand = |side| humanoid.get(Role::Hand(side)).unwrap_or(chest);
        let arms = Side::BOTH.map(|side| humanoid.limb(ARM, side).unwrap_or([hand(side); 3]));
        let legs = Side::BOTH.map(|side| humanoid.limb(LEG, side).unwrap_or([hips; 3]));
        let count = |roles: &[fn(Side) -> Role]| {
            roles.iter().flat_map(|role| Side::BOTH.map(role)).filter(|&role| humanoid.get(role).is_some()).count()
        };
        let is_even =
            matches!((count(&ARM[..2]), count(&ARM[2..])), (0, 0 | 2) | (4, 2)) && matches!(count(&LEG), 0 | 6);
        let across = [arms, legs].map(|[left, right]| skeleton.position(left[0]) - skeleton.position(right[0]));
        let left = (across[0] + across[1]).with_y(0.0).normalize_or(DVec3::X);
        let figure =
            Self { hips, head, arms, legs, leg_length: 1.5 * skeleton.distance(hips, head), left, is_posed: false };
        (is_even && !has_unknown_limbs(rig, hips)).then_some(figure)
    }

    pub(super) fn has_arms(&self) -> bool {
        self.arms[0][0] != self.arms[0][1]
    }

    pub(super) fn has_legs(&self) -> bool {
        self.legs[0][0] != self.legs[0][1]
    }
}

/// Whether two long branches with no roles leave one joint of the trunk.
fn has_unknown_limbs(Rig { skeleton, humanoid }: &Rig, hips: NodeId) -> bool {
    let is_unknown = |&&top: &&NodeId| {
        let bones = skeleton.subtree(top);
        bones.len() >= 3 && humanoid.roles().all(|(_, joint)| !bones.contains(&joint))
    };
    let mut trunk = humanoid.chain(Trunk::Spine).iter().chain([&hips]);
    trunk.any(|&joint| skeleton.children[joint].iter().filter(is_unknown).count() >= 2)
}

/// The hips go from where they rest as the source's go from their standing height.
pub(super) fn staging([source, target]: [&Body; 2], [from, to]: [Figure; 2], scale: f64, motion: &[Frame]) -> Staging {
    let lower_ankle = |places: &[DVec3]| places[from.legs[0][2]].y.min(places[from.legs[1][2]].y);
    let floor = quantile(motion.iter().map(|frame| lower_ankle(&frame.places)), 0.05).filter(|_| from.has_legs());
    let height = source.places[from.hips].y + floor.map_or(0.0, |floor| floor - lower_ankle(&source.places));
    Staging::new(DVec3::Y * height, DVec3::Y * target.places[to.hips].y, scale)
}

/// Puts hands that have no arms where the source's are, seen from the head.
pub(super) fn float_hands(
    [source, target]: [&Body; 2],
    [from, to]: [Figure; 2],
    motion: &[Frame],
    frames: &mut [Frame],
) {
    let hands = |body: &Body| body.humanoid.both(Role::Hand);
    let Some((leading, led)) = hands(source).zip(hands(target)).filter(|_| !to.has_arms()) else { return };
    let scale = target.offset(to.hips, to.head).length() / source.offset(from.hips, from.head).length();
    for (leader, hand) in leading.into_iter().zip(led) {
        let subtree = target.subtree(hand);
        for (lead, frame) in motion.iter().zip(frames.iter_mut()) {
            let goal = frame.places[to.head] + scale * (lead.places[leader] - lead.places[from.head]);
            frame.shift(&subtree, goal - frame.places[hand]);
        }
    }
}
