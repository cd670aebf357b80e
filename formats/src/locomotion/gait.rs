//! A clip's speed and footfalls.

use glam::{Affine3A, Vec3};

use crate::posing::{Limb, Side};
use crate::{Clip, Pose, Rig, RootMotion, Transform, Travel};

/// The events that `sinew pack --footsteps` adds, for each side: up, then down.
const FOOT_EVENTS: [[&str; 2]; 2] = [["left-foot-up", "left-foot-down"], ["right-foot-up", "right-foot-down"]];
/// In samples a second, and the most samples: how finely the feet are followed.
const SAMPLING: (f64, usize) = (60.0, 2048);
/// In leg lengths above its lowest. An ankle this low is on a sole that lies flat.
const FLAT_HEIGHT: f32 = 0.02;
/// In leg lengths a second. A clip that is slower than this stands still.
const MIN_SPEED: f32 = 0.05;
/// In leg lengths. A foot that stays this near its first position is planted all through.
const STILL_RADIUS: f32 = 0.05;

/// How one clip moves a character, and when its feet are down.
#[derive(Clone, Debug)]
pub struct Gait {
    motion: RootMotion,
    velocity: Vec3,
    /// Whether it is played on the spot, with the ground running under it.
    is_in_place: bool,
    duration: f64,
    loops: bool,
    /// For each foot, when it lands or lifts, and whether it is down from then on.
    contacts: [Vec<(f64, bool)>; 2],
    /// For a foot that has none of those.
    is_still: [bool; 2],
    /// When the left foot lands, then the right, and so on through one loop. Empty if the clip takes no steps.
    footfalls: Vec<f64>,
}

impl Gait {
    /// Measures a clip. `joint` and `travel` are those of [`RootMotion::new`].
    ///
    /// # Panics
    /// If there is no such joint.
    pub fn new(rig: &Rig, clip: &Clip, joint: usize, travel: Travel) -> Self {
        let (motion, duration) = (RootMotion::new(rig, clip, joint, travel), clip.duration());
        let count = ((duration * SAMPLING.0) as usize).clamp(1, SAMPLING.1);
        let (step, time) =
            ((duration / count as f64) as f32, |sample: usize| duration * (sample as f64 / count as f64));
        // Summed in the character's own space, so that a clip which turns keeps its speed.
        let moves = (0..count).map(|sample| motion.between(clip, time(sample), time(sample + 1)).translation);
        let mut velocity = Some(moves.sum::<Vec3>() / duration as f32).filter(|it| it.is_finite()).unwrap_or_default();

        let (mut is_in_place, mut is_still) = (false, [false; 2]);
        let mut is_moving = velocity.length() > MIN_SPEED;
        if let [Some(left), Some(right)] = Side::BOTH.map(|side| Limb::leg(rig, side)) {
            let (paths, leg) = (ankle_paths(rig, clip, [&left, &right], (0..=count).map(time)), left.length());
            is_still = paths.each_ref().map(|path| path.iter().all(|at| at.distance(path[0]) <= STILL_RADIUS * leg));
            let ground = ground_velocity(&paths, leg, step);
            is_in_place = velocity.length() <= MIN_SPEED * leg && ground.length() > MIN_SPEED * leg;
            velocity = if is_in_place { -ground } else { velocity };
            is_moving = velocity.length() > MIN_SPEED * leg;
        }
        let contacts = FOOT_EVENTS.map(|names| {
            let own = clip.events().iter().filter(|event| names.contains(&event.name));
            Vec::from_iter(own.map(|event| (event.seconds, event.name == names[1])))
        });
        let footfalls = footfalls(&contacts, duration, is_moving);
        Self { motion, velocity, is_in_place, duration, loops: clip.loops(), contacts, is_still, footfalls }
    }

    /// In metres a second in the character's own space, on average. For a clip that is played on the spot, it is the
    /// velocity at which its feet would not slide.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// In metres a second.
    pub fn speed(&self) -> f32 {
        self.velocity.length()
    }

    /// Whether the left and the right foot are down, by the events of `sinew pack --footsteps`. A foot that has no
    /// events is down only if it never moves.
    pub fn planted(&self, clock: f64) -> [bool; 2] {
        let seconds = if self.loops && self.duration > 0.0 { clock.rem_euclid(self.duration) } else { clock };
        [0, 1].map(|side| {
            let own = &self.contacts[side];
            let last = own[..own.partition_point(|contact| contact.0 <= seconds)].last();
            last.map(|last| last.1).or(own.first().map(|first| !first.1)).unwrap_or(self.is_still[side])
        })
    }

    /// [`RootMotion::advance`], which also moves a character whose clip is played on the spot.
    pub fn advance(&self, clip: &Clip, from: f64, to: f64, pose: &mut Pose) -> Transform {
        let mut moved = self.motion.advance(clip, from, to, pose);
        let seconds = if self.loops { to - from } else { clip.time_at(to) - clip.time_at(from) };
        if self.is_in_place {
            moved.translation += self.velocity * crate::simd::finite_or_zero(seconds as f32);
        }
        moved
    }

    pub(super) fn loops(&self) -> bool {
        self.loops
    }

    /// How long a step takes, on average, if it takes any.
    pub(super) fn step_seconds(&self) -> Option<f64> {
        (!self.footfalls.is_empty()).then(|| self.duration / self.footfalls.len() as f64)
    }

    /// The clip's clock after some steps from a landing of the left foot, if it takes any.
    pub(super) fn clock_after(&self, steps: f64) -> Option<f64> {
        let (first, count) = (*self.footfalls.first()?, self.footfalls.len() as f64);
        let (laps, within) = (steps.div_euclid(count), steps.rem_euclid(count));
        let at = |step: usize| self.footfalls.get(step).copied().unwrap_or(first + self.duration);
        let (from, to) = (at(within as usize), at(within as usize + 1));
        Some(laps * self.duration + from + (to - from) * within.fract())
    }
}

fn ankle_paths(rig: &Rig, clip: &Clip, legs: [&Limb; 2], times: impl Iterator<Item = f64>) -> [Vec<Vec3>; 2] {
    let (mut pose, mut joint_to_model) = (Pose::new(rig), vec![Affine3A::IDENTITY; rig.joints().len()]);
    let mut paths = [Vec::new(), Vec::new()];
    for seconds in times {
        clip.sample(seconds, &mut pose);
        rig.local_to_model(&pose, &mut joint_to_model);
        paths
            .iter_mut()
            .zip(legs)
            .for_each(|(path, leg)| path.push(joint_to_model[leg.joints()[2]].translation.into()));
    }
    paths
}

/// The median velocity of the ankles while they are low.
fn ground_velocity(paths: &[Vec<Vec3>; 2], leg: f32, step_seconds: f32) -> Vec3 {
    let mut velocities = Vec::new();
    for path in paths {
        let flat = path.iter().fold(f32::MAX, |lowest, at| lowest.min(at.y)) + FLAT_HEIGHT * leg;
        let low = path.windows(2).filter(|two| two[0].y.max(two[1].y) <= flat);
        velocities.extend(low.map(|two| (two[1] - two[0]) / step_seconds).filter(|it| it.is_finite()));
    }
    let mut median = |axis: usize| {
        velocities.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        velocities.get(velocities.len() / 2).map_or(0.0, |it| it[axis])
    };
    Vec3::new(median(0), 0.0, median(2))
}

/// Where the right foot does not land between two landings of the left, it counts as landing halfway.
fn footfalls([left, right]: &[Vec<(f64, bool)>; 2], duration: f64, is_moving: bool) -> Vec<f64> {
    let landings = |own: &[(f64, bool)]| Vec::from_iter(own.iter().filter(|it| it.1).map(|it| it.0));
    let (mut left, right) = (landings(left), landings(right));
    // A landing on both the first frame and the last is one.
    left.iter_mut().for_each(|seconds| *seconds = seconds.rem_euclid(duration));
    left.sort_by(f64::total_cmp);
    left.dedup();
    left.extend((left.is_empty() && is_moving).then_some(0.0));
    let strides = left.iter().enumerate().filter(|_| duration > 0.0).flat_map(|(at, &from)| {
        let to = left.get(at + 1).copied().unwrap_or(left[0] + duration);
        let mut others = right.iter().copied().chain(right.iter().map(|seconds| seconds + duration));
        [from, others.find(|&seconds| from < seconds && seconds < to).unwrap_or(from.midpoint(to))]
    });
    strides.collect()
}
