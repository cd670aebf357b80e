//! Blends looping clips by one or two parameters, with their feet in step.

use glam::Vec2;

use super::Gait;
use crate::error::{Result, require};
use crate::simd::finite_or_zero;
use crate::{Clip, Pose, Rig, Transform};

/// In metres a second. A clip that steps on the spot counts as this fast, so that it has a say in the cadence.
const MIN_COUNTED_SPEED: f32 = 0.01;
/// With less weight than this on clips that take steps, the feet are those of the clips that stand.
const MIN_STEPPING_WEIGHT: f32 = 0.02;

/// Looping clips at positions on a line or a plane, such as their speeds or their velocities. Any number of characters
/// can share it.
///
/// Clips that take steps land each foot together, and play at the rate that gives the weighted mean of their speeds.
/// One that stands keeps its own time.
#[derive(Clone, Debug)]
pub struct BlendSpace {
    clips: Vec<(Vec2, Gait)>,
}

/// Where one character is in a [`BlendSpace`].
#[derive(Clone, Debug)]
pub struct Playhead {
    /// Since a landing of the left foot.
    steps: f64,
    seconds: f64,
    weights: Box<[f32]>,
    spans: Box<[[f64; 2]]>,
    sampled: Pose,
}

/// What one frame of a [`BlendSpace`] does to a character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stride {
    /// The blended root motion: multiply the character's world matrix by it, on the right.
    pub moved: Transform,
    /// Whether the left and the right foot are down, for [`Feet`](crate::posing::Feet).
    pub planted: [bool; 2],
    /// The clip with the most weight, whose events are the ones to fire.
    pub leader: usize,
}

impl Playhead {
    /// At a landing of the left foot.
    pub fn new(rig: &Rig, space: &BlendSpace) -> Self {
        let (weights, spans) = (vec![0.0; space.clips.len()].into(), vec![[0.0; 2]; space.clips.len()].into());
        Self { steps: 0.0, seconds: 0.0, weights, spans, sampled: Pose::new(rig) }
    }

    /// Of each clip in the last frame. They sum to 1.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// Each clip's clock before and after the last frame, for [`Clip::events_crossed`] and its curves.
    pub fn spans(&self) -> &[[f64; 2]] {
        &self.spans
    }

    /// Moves to some steps after a landing of the left foot: 1 is a landing of the right.
    pub fn set_steps(&mut self, steps: f64) {
        self.steps = if steps.is_finite() { steps } else { 0.0 };
    }
}

impl BlendSpace {
    /// For one parameter, leave each position's y at 0. Fails unless there is a clip, each loops, and each has a position
    /// of its own.
    pub fn new(clips: impl IntoIterator<Item = (Vec2, Gait)>) -> Result<Self> {
        let clips: Vec<_> = clips.into_iter().collect();
        require(!clips.is_empty(), "a blend space has no clips")?;
        require(clips.iter().all(|(_, gait)| gait.loops()), "a clip of a blend space does not loop")?;
        let is_apart = |at: usize| clips[..at].iter().all(|other| other.0.distance_squared(clips[at].0).is_normal());
        let are_placed = (0..clips.len()).all(|at| clips[at].0.is_finite() && is_apart(at));
        require(are_placed, "two clips of a blend space have one position, or one that is not finite")?;
        Ok(Self { clips })
    }

    /// Each clip's position and gait, in the order given.
    pub fn clips(&self) -> &[(Vec2, Gait)] {
        &self.clips
    }

    /// Plays `seconds` at a position, backwards if that is negative, and overwrites `pose` with the blend, in place.
    /// `clips` gives the clip that each gait was measured on.
    ///
    /// # Panics
    /// If the playhead was made for a smaller space, or it or the pose for a rig of another size.
    pub fn advance<'c>(
        &self,
        playhead: &mut Playhead,
        position: Vec2,
        seconds: f32,
        clips: impl Fn(usize) -> &'c Clip<'c>,
        pose: &mut Pose,
    ) -> Stride {
        let (seconds, weights) = (f64::from(finite_or_zero(seconds)), &mut playhead.weights[..self.clips.len()]);
        self.weigh(position.map(finite_or_zero), weights);
        let before = (playhead.steps, playhead.seconds);
        playhead.steps += seconds * self.cadence(weights);
        playhead.seconds += seconds;

        let (mut moved, mut total) = (Transform::IDENTITY, 0.0);
        // For the clips that stand and those that step: all their votes, and those for each foot being down.
        let (mut votes, mut stepping) = ([(0.0, [0.0; 2]); 2], 0.0);
        for (index, ((_, gait), &weight)) in self.clips.iter().zip(&*weights).enumerate() {
            let clock = |(steps, seconds)| gait.clock_after(steps).unwrap_or(seconds);
            let [from, to] = [before, (playhead.steps, playhead.seconds)].map(clock);
            playhead.spans[index] = [from, to];
            if weight == 0.0 {
                continue;
            }
            if total == 0.0 {
                moved = gait.advance(clips(index), from, to, pose);
            } else {
                let (own, share) =
                    (gait.advance(clips(index), from, to, &mut playhead.sampled), weight / (total + weight));
                pose.blend(&playhead.sampled, share, None);
                moved.translation = moved.translation.lerp(own.translation, share);
                moved.rotation = moved.rotation.lerp(own.rotation, share);
            }
            total += weight;
            // A faster clip carries a foot off sooner, so it has more say.
            let (steps, vote) = (gait.step_seconds().is_some(), weight * gait.speed().max(MIN_COUNTED_SPEED));
            let (all, down) = &mut votes[usize::from(steps)];
            (*all, stepping) = (*all + vote, stepping + weight * f32::from(steps));
            down.iter_mut().zip(gait.planted(to)).for_each(|(down, is_down)| *down += vote * f32::from(is_down));
        }
        let (all, down) = votes[usize::from(stepping >= MIN_STEPPING_WEIGHT)];
        let leader = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
        Stride { moved, planted: down.map(|down| 2.0 * down >= all), leader }
    }

    /// Gradient band interpolation (Johansen, "Automated Semi-Procedural Animation for Character Locomotion", 2009): a
    /// clip's weight falls from 1 at its own position to 0 at each other's. On a line, that is linear interpolation.
    fn weigh(&self, position: Vec2, weights: &mut [f32]) {
        for (weight, (own, _)) in weights.iter_mut().zip(&self.clips) {
            let towards = self.clips.iter().filter(|other| other.0 != *own).map(|(other, _)| {
                let span = (other - own).as_dvec2();
                (position.as_dvec2() - own.as_dvec2()).dot(span) / span.length_squared()
            });
            *weight = (1.0 - towards.fold(0.0, f64::max)).max(0.0) as f32;
        }
        // The nearest clip has at least a half, unless the position is so far off that rounding decides.
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight = finite_or_zero(*weight / total));
        weights[0] += f32::from(total == 0.0);
    }

    /// In steps a second: the blended speed over the blended length of a step.
    fn cadence(&self, weights: &[f32]) -> f64 {
        let (mut speed, mut step) = (0.0, 0.0);
        for ((_, gait), weight) in self.clips.iter().zip(weights) {
            let own = f64::from(weight * gait.speed().max(MIN_COUNTED_SPEED));
            gait.step_seconds().into_iter().for_each(|seconds| (speed, step) = (speed + own, step + own * seconds));
        }
        if step > 0.0 { speed / step } else { 0.0 }
    }
}
