//! Finds, for each joint, the turn that takes the target's reference pose to the source's.
//!
//! Limbs and fingers are aligned by where they point, since that is pose. The trunk and the
//! clavicles are not, since their joints' places are anatomy: aligning them would hunch or shrug.

use glam::{DMat3, DQuat, DVec3};
use sinew_core::geometry::two_bone::swing;
use sinew_core::model::{Finger, NodeId, Role, Side};
use sinew_rig::matching::humanoid::Trunk;

use super::body::{Body, Figure};
use super::frame::{angle_between, yaw_between};

/// How one humanoid stands in its reference pose.
pub(super) struct Stance<'a> {
    body: &'a Body<'a>,
    figure: Figure,
    left: DVec3,
    /// Per node of the trunk, its turn away from standing straight.
    pub(super) lean: Vec<DQuat>,
}

impl<'a> Stance<'a> {
    pub(super) fn of(body: &'a Body, figure: Figure) -> Self {
        let lean = vec![DQuat::IDENTITY; body.places.len()];
        let mut stance = Self { body, figure, left: body.facing * figure.left, lean };
        if figure.is_posed {
            stance.measure_lean();
        }
        stance
    }

    fn measure_lean(&mut self) {
        let (body, figure) = (self.body, self.figure);
        let across = |[left, right]: [NodeId; 2]| body.offset(right, left).normalize_or(self.left);
        let (hip_line, shoulder_line) = (across(figure.thighs()), across(figure.upper_arms()));
        let trunk = body.midpoint(figure.upper_arms()) - body.midpoint(figure.thighs());
        // Some of the trunk's slope is how it is built.
        let slope = angle_between(DVec3::Y, trunk);
        let up =
            DQuat::IDENTITY.slerp(swing(DVec3::Y, trunk), (slope / 20f64.to_radians()).powi(2).min(1.0)) * DVec3::Y;

        // Most rigs give each central bone an axis that points sideways, and the hips show whether this one does.
        let sideways = |joint: NodeId, near: DVec3| {
            let axes = DVec3::AXES.map(|axis| body.axes[joint] * axis).map(|axis| axis * axis.dot(near).signum());
            axes.into_iter().max_by(|a, b| a.dot(near).total_cmp(&b.dot(near))).unwrap_or(near)
        };
        let axes_tell = angle_between(sideways(figure.hips, hip_line), hip_line) < 5f64.to_radians();
        let spine = body.humanoid.chain(Trunk::Spine);
        let joints = [&[figure.hips], spine, body.humanoid.chain(Trunk::Neck), &[figure.head]].concat();
        for (link, joint) in joints.into_iter().enumerate() {
            let line = hip_line.lerp(shoulder_line, (link as f64 / spine.len().max(1) as f64).min(1.0));
            let line = if axes_tell && link > 0 { sideways(joint, line) } else { line };
            self.lean[joint] = frame(line, up) * frame(self.left, DVec3::Y).inverse();
        }
    }

    pub(super) fn chest(&self) -> NodeId {
        self.body.humanoid.chain(Trunk::Spine).last().copied().unwrap_or(self.figure.hips)
    }

    pub(super) fn forward(&self) -> DVec3 {
        self.left.cross(DVec3::Y)
    }

    /// The axis about which an elbow or knee bends: measured if the joint is bent, otherwise as bodies are built.
    fn hinge(&self, [top, middle, end]: [NodeId; 3], folds_towards: DVec3) -> DVec3 {
        let (upper, lower) = (self.body.offset(top, middle), self.body.offset(middle, end));
        let usual = upper.cross(folds_towards).try_normalize().unwrap_or(-self.left);
        let is_bent = angle_between(upper, lower) > 15f64.to_radians();
        let is_credible = self.figure.is_posed || angle_between(upper.cross(lower), usual) < 45f64.to_radians();
        upper.cross(lower).try_normalize().filter(|_| is_bent && is_credible).unwrap_or(usual)
    }

    pub(super) fn elbow_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.figure.arms[side as usize], self.lean[self.chest()] * self.forward())
    }

    pub(super) fn knee_hinge(&self, side: Side) -> DVec3 {
        self.hinge(self.figure.legs[side as usize], self.lean[self.figure.hips] * -self.forward())
    }

    fn limb_frames(&self, [top, middle, end]: [NodeId; 3], hinge: DVec3) -> [DQuat; 2] {
        [frame(self.body.offset(top, middle), hinge), frame(self.body.offset(middle, end), hinge)]
    }

    fn finger(&self, side: Side, finger: Finger) -> Vec<NodeId> {
        (0..3).map_while(|segment| self.body.humanoid.get(Role::Finger(side, finger, segment))).collect()
    }

    /// Along the palm, then across the knuckles towards the thumb's side.
    fn palm_frame(&self, side: Side, fingers: &[Finger]) -> Option<DQuat> {
        let hand = self.figure.arms[side as usize][2];
        let knuckle = |&finger: &Finger| Some(self.body.offset(hand, *self.finger(side, finger).first()?));
        let knuckles: Vec<_> = fingers.iter().filter_map(knuckle).collect();
        let [first, .., last] = knuckles[..] else { return None };
        Some(frame(knuckles.iter().sum(), first - last))
    }

    /// The same for a hand that just continues its forearm.
    fn relaxed_palm_frame(&self, side: Side) -> DQuat {
        let [_, elbow, hand] = self.figure.arms[side as usize];
        let forearm = self.body.offset(elbow, hand);
        frame(forearm, self.elbow_hinge(side).cross(forearm))
    }

    /// Where the foot points when `flat` has laid it on the floor.
    pub(super) fn foot_heading(&self, side: Side, flat: DQuat) -> Option<DVec3> {
        let toes = self.body.humanoid.get(Role::Toes(side))?;
        let heading = (flat * self.body.offset(self.figure.legs[side as usize][2], toes)).with_y(0.0);
        (heading.length() > 0.02 * self.figure.leg_length).then_some(heading)
    }
}

/// The rotation that takes X along one direction, and Y as near as it can to another.
fn frame(along: DVec3, towards: DVec3) -> DQuat {
    let x = along.normalize_or(DVec3::X);
    let y = towards.reject_from_normalized(x).normalize_or(x.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize()
}

/// A joint of the source, its counterpart, and the turn that poses the second like the first.
pub(super) type Alignment = (NodeId, NodeId, DQuat);

/// One side's clavicle, arm, hand, fingers, thigh and shin.
pub(super) fn limbs(source: &Stance, target: &Stance, side: Side) -> Vec<Alignment> {
    let mut aligned = Vec::new();
    let [from, to] = [source, target].map(|stance| stance.body.humanoid.get(Role::Shoulder(side)));
    aligned.extend(from.zip(to).map(|(from, to)| (from, to, clavicle(source, target, side))));

    let arms = [source, target].map(|stance| (stance.figure.arms[side as usize], stance.elbow_hinge(side)));
    let legs = [source, target].map(|stance| (stance.figure.legs[side as usize], stance.knee_hinge(side)));
    let figures = [source.figure, target.figure];
    let shared =
        [figures.iter().all(Figure::has_arms).then_some(arms), figures.iter().all(Figure::has_legs).then_some(legs)];
    for [(from, from_hinge), (to, to_hinge)] in shared.into_iter().flatten() {
        let (wanted, now) = (source.limb_frames(from, from_hinge), target.limb_frames(to, to_hinge));
        aligned.extend((0..2).map(|bone| (from[bone], to[bone], wanted[bone] * now[bone].inverse())));
    }

    let hand = hand(source, target, side);
    let [from, to] = [source, target].map(|stance| stance.body.humanoid.get(Role::Hand(side)));
    aligned.extend(from.zip(to).map(|(from, to)| (from, to, hand)));
    for finger in Finger::ALL {
        let (from, to) = (source.finger(side, finger), target.finger(side, finger));
        // A capture's lone finger bone stands for the whole hand, and would move one finger out of line.
        let segments = if from.len() > 1 { from.len().min(to.len()) } else { 0 };
        let mut turn = hand;
        for link in 0..segments {
            if let (Some(wanted), Some(now)) = (pointing(source.body, &from, link), pointing(target.body, &to, link)) {
                turn = swing(turn * now, wanted) * turn;
            }
            aligned.push((from[link], to[link], turn));
        }
    }
    aligned
}

/// A shoulder drops a little with its arm. A neutral pose is built for the whole range, but a frame of some
/// action has that drop in it already.
fn clavicle(source: &Stance, target: &Stance, side: Side) -> DQuat {
    const SHARE_OF_ARM: f64 = 0.1;
    let [wanted, now] = [source, target].map(|stance| {
        let [shoulder, elbow, _] = stance.figure.arms[side as usize];
        let arm = (stance.lean[stance.chest()].inverse() * stance.body.offset(shoulder, elbow)).normalize_or_zero();
        let raised = arm.y.clamp(-1.0, 1.0).asin() * if side == Side::Left { 1.0 } else { -1.0 };
        let share = if source.figure.is_posed || target.figure.is_posed { SHARE_OF_ARM } else { 0.0 };
        stance.lean[stance.chest()] * DQuat::from_axis_angle(stance.forward(), share * raised)
    });
    wanted * now.inverse()
}

/// To the next joint of a finger, or from its last to a tip.
fn pointing(body: &Body, finger: &[NodeId], link: usize) -> Option<DVec3> {
    let next = finger.get(link + 1).or(body.skeleton.children[finger[link]].first())?;
    Some(body.offset(finger[link], *next))
}

fn hand(source: &Stance, target: &Stance, side: Side) -> DQuat {
    let is_shared = |&finger: &Finger| [source, target].iter().all(|stance| !stance.finger(side, finger).is_empty());
    let shared: Vec<_> = Finger::ALL[1..].iter().copied().filter(is_shared).collect();
    let [wanted, now] = [source, target].map(|stance| {
        let own = || {
            stance.palm_frame(side, &Finger::ALL[1..]).filter(|_| stance.figure.is_posed || !stance.figure.has_arms())
        };
        stance.palm_frame(side, &shared).or_else(own).unwrap_or_else(|| stance.relaxed_palm_frame(side))
    });
    wanted * now.inverse()
}

/// Feet are matched flat to flat, since the slope from ankle to toes is anatomy. `flat` lays the source's on the floor.
pub(super) fn foot(source: &Stance, target: &Stance, side: Side, flat: DQuat) -> DQuat {
    let headings = source.foot_heading(side, flat).zip(target.foot_heading(side, DQuat::IDENTITY));
    flat.inverse() * headings.map_or(DQuat::IDENTITY, |(wanted, now)| yaw_between(now, wanted))
}
