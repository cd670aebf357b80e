//! Two ways from one motion to another.

use glam::{Quat, Vec3};

use crate::simd::finite_or_zero;
use crate::{Pose, Rig};

/// As a fraction of a transition: the time in which the old motion slows to 1/e. Any longer, and knees swing through.
const COASTING_FRACTION: f32 = 0.25;

/// The weight of a new motion as it fades in, for [`Pose::blend`]. It eases in and out. The default has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Crossfade {
    elapsed: f32,
    duration: f32,
}

impl Crossfade {
    /// One that takes this long.
    pub fn new(seconds: f32) -> Self {
        Self { elapsed: 0.0, duration: finite_or_zero(seconds).max(0.0) }
    }

    /// Lets time pass, and returns the weight then, from 0 to 1.
    pub fn advance(&mut self, seconds: f32) -> f32 {
        self.elapsed = (self.elapsed + finite_or_zero(seconds)).clamp(0.0, self.duration);
        if self.has_ended() { 1.0 } else { smoothstep(self.elapsed / self.duration) }
    }

    /// Whether the old motion can be dropped.
    pub fn has_ended(&self) -> bool {
        self.elapsed >= self.duration
    }
}

fn smoothstep(fraction: f32) -> f32 {
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// Inertialisation: hides a cut between two motions, without playing the old one on.
///
/// Each joint coasts on from where it was, at the velocity that it had, and fades into the new motion. So neither its
/// position nor its velocity jumps, even if the cut comes during another transition.
#[derive(Clone, Debug)]
pub struct Inertializer {
    /// The last pose that it gave, and the one before, with the seconds between them.
    history: [Pose; 2],
    frames_seen: u8,
    last_seconds: f32,
    coasting: Pose,
    /// For each joint, in its parent's space: linear, then angular.
    velocities: Box<[[Vec3; 2]]>,
    fade: Crossfade,
}

impl Inertializer {
    /// For one character.
    pub fn new(rig: &Rig) -> Self {
        let (pose, velocities) = (Pose::new(rig), vec![[Vec3::ZERO; 2]; rig.joints().len()].into());
        let history = [pose.clone(), pose.clone()];
        Self { history, frames_seen: 0, last_seconds: 0.0, coasting: pose, velocities, fade: Crossfade::default() }
    }

    /// Says that the next pose is of another motion, and how long to take over the change.
    pub fn start(&mut self, seconds: f32) {
        let [last, before] = &self.history;
        let rate = if self.frames_seen > 1 { finite_or_zero(self.last_seconds.recip()) } else { 0.0 };
        for ((velocity, to), from) in self.velocities.iter_mut().zip(&last.joint_to_parent).zip(&before.joint_to_parent)
        {
            let turn = to.rotation * from.rotation.conjugate();
            let turn = (turn * 1_f32.copysign(turn.w)).to_scaled_axis();
            *velocity = [to.translation - from.translation, turn].map(|step| (step * rate).map(finite_or_zero));
        }
        self.coasting.copy_from(last);
        self.fade = Crossfade::new(if self.frames_seen > 0 { seconds } else { 0.0 });
    }

    /// Takes the pose of each frame, which lasted `seconds`, and corrects it during a transition.
    ///
    /// # Panics
    /// If the pose is for a rig of another size.
    pub fn apply(&mut self, pose: &mut Pose, seconds: f32) {
        let seconds = finite_or_zero(seconds).abs();
        if !self.fade.has_ended() {
            let time_constant = COASTING_FRACTION * self.fade.duration;
            let kept = finite_or_zero((-seconds / time_constant).exp());
            for (joint, velocity) in self.coasting.joint_to_parent.iter_mut().zip(&mut self.velocities) {
                let [step, turn] = velocity.map(|it| it * time_constant * (1.0 - kept));
                joint.translation += step;
                joint.rotation = (Quat::from_scaled_axis(turn) * joint.rotation).normalize();
                *velocity = velocity.map(|it| it * kept);
            }
            pose.blend(&self.coasting, 1.0 - self.fade.advance(seconds), None);
        }
        // A paused frame keeps the velocities of the last that moved.
        if seconds > 0.0 || self.frames_seen == 0 {
            self.history.swap(0, 1);
            (self.frames_seen, self.last_seconds) = ((self.frames_seen + 1).min(2), seconds);
        }
        self.history[0].copy_from(pose);
    }
}
