//! Joints that a simple rig lacks, added to its skeleton so that it can be treated as a whole humanoid.

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};

use crate::matching::humanoid::{ARM, LEG, SidedRole, TrunkChain};
use crate::matching::{MatchRule, Rig};

/// In trunk heights: how long a limb's bone is taken to be if neither skin nor a marker shows its end.
const TYPICAL_BONE_LENGTH: f64 = 0.7;
/// In lengths of the bone before. A bone that ends nearer than this to its start gives no direction.
const MIN_BONE_LENGTH: f64 = 0.2;
/// In trunk heights: how far above the shoulders a missing head would start.
const TYPICAL_NECK_LENGTH: f64 = 0.25;

impl Rig<'_> {
    /// Gives a rig with hips and the start of four limbs whichever elbows, hands, knees, feet and head it lacks.
    pub fn add_stand_ins(&mut self) -> Option<()> {
        let (arms, thighs) = (self.humanoid.both(Role::UpperArm)?, self.humanoid.both(Role::UpperLeg)?);
        let hips = self.humanoid.get(Role::Hips)?;
        let shoulders = self.skeleton.midpoint(arms);
        let trunk = shoulders.distance(self.skeleton.midpoint(thighs));
        for side in Side::BOTH {
            self.complete_limb(ARM.map(|role: SidedRole| role(side)), trunk, false);
            self.complete_limb(LEG.map(|role: SidedRole| role(side)), trunk, true);
        }
        if self.humanoid.get(Role::Head).is_none() {
            let chains = [TrunkChain::Neck, TrunkChain::Spine].map(|chain| self.humanoid.chain(chain).last().copied());
            let top = chains[0].or(chains[1]).unwrap_or(hips);
            let height = shoulders.y.max(self.skeleton.position(top).y) + TYPICAL_NECK_LENGTH * trunk;
            self.stand_in(Role::Head, top, shoulders.with_y(height));
        }
        Some(())
    }

    fn complete_limb(&mut self, roles @ [_, middle, end]: [Role; 3], trunk: f64, is_leg: bool) -> Option<()> {
        let [upper, lower, extremity] = roles.map(|role| self.humanoid.get(role));
        let (upper, last) = (upper?, lower.or(upper)?);
        let (start, bend) = (self.skeleton.position(upper), self.skeleton.position(last));
        let mut tip = extremity.map(|joint| self.skeleton.position(joint));
        if tip.is_none() {
            let before = if last == upper { TYPICAL_BONE_LENGTH * trunk } else { start.distance(bend) };
            let found = self.limb_end(last, is_leg).filter(|end| end.distance(bend) > MIN_BONE_LENGTH * before);
            tip = Some(found.unwrap_or(bend + (bend - start).normalize_or(DVec3::NEG_Y) * before));
        }
        let tip = tip?;
        let lower = lower.unwrap_or_else(|| self.stand_in(middle, upper, start.midpoint(tip)));
        let extremity = extremity.unwrap_or_else(|| self.stand_in(end, lower, tip));
        // Fingers that hang on a forearm turn with the wrist that stands in for theirs.
        let is_at_end = |&child: &NodeId| child == extremity || self.skeleton.coincide(child, extremity);
        let moved: Vec<_> = self.skeleton.children[last].iter().copied().filter(is_at_end).collect();
        for child in moved {
            self.skeleton.reattach(child, if child == extremity { lower } else { extremity });
        }
        Some(())
    }

    /// Where fingers start, or else where the bone's marker or its skin ends. A leg ends on the floor under that.
    fn limb_end(&self, bone: NodeId, is_leg: bool) -> Option<DVec3> {
        let skeleton = &self.skeleton;
        let digits: Vec<_> = skeleton.children[bone].iter().filter(|&&child| skeleton.moves_skin(child)).collect();
        if !is_leg && digits.len() > 1 {
            return Some(digits.iter().map(|&&digit| skeleton.position(digit)).sum::<DVec3>() / digits.len() as f64);
        }
        let skin =
            skeleton.subtree(bone).into_iter().filter_map(|joint| skeleton.patches[joint]).reduce(|a, b| a.union(b));
        let end = skeleton.marker(bone).or(skin.map(|skin| skin.far_end(skeleton.position(bone))))?;
        Some(skin.filter(|_| is_leg).map_or(end, |skin| end.with_y(skin.min.y)))
    }

    fn stand_in(&mut self, role: Role, parent: NodeId, position: DVec3) -> NodeId {
        let joint = self.skeleton.add_stand_in(parent, position);
        self.humanoid.assign(role, joint, MatchRule::RoleFromShape);
        joint
    }
}
