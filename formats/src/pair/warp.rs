//! Motion warping: bends root motion so that it arrives at a target.

use std::ops::Range;

use glam::DVec3;

use super::placement::{Placement, RootPath, rotated_by_yaw};
use crate::error::{Result, require};

/// A window is measured in this many equal spans of time.
const SPANS: usize = 64;
/// In metres. A root that travels less in a window is corrected partly by the clock, so that it does not lurch.
const MIN_TRAVEL: f64 = 0.25;
/// With less of the correction left than this, it is all made at once, to avoid dividing by nearly zero.
const MIN_REMAINING: f64 = 1e-9;

/// Which parts of the root's placement a warp corrects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarpParts {
    /// Its position over the ground.
    pub ground: bool,
    /// Its height.
    pub height: bool,
    /// Its facing.
    pub facing: bool,
}

impl Default for WarpParts {
    /// All of them.
    fn default() -> Self {
        Self { ground: true, height: true, facing: true }
    }
}

/// A span of time in which a root is steered to a target. It holds no state, so any number of characters can share it.
///
/// ```
/// use sinew_formats::glam::DVec3;
/// use sinew_formats::pair::{Placement, RootPath, Warp};
///
/// // A clip that walks 2 m in 2 s, bent to end at a ledge that is further off and to the left.
/// let path = RootPath::new(2.0, vec![Placement::IDENTITY, Placement { position: 2.0 * DVec3::Z, yaw: 0.0 }])?;
/// let warp = Warp::new(&path, 0.5..2.0, Default::default())?;
/// let ledge = Placement { position: DVec3::new(0.7, 0.0, 2.4), yaw: 0.5 };
/// let mut root = Placement::IDENTITY;
/// for frame in 0..60 {
///     root = warp.advance(&path, root, f64::from(frame) / 30.0, f64::from(frame + 1) / 30.0, ledge);
/// }
/// assert!(root.position.distance(ledge.position) < 1e-9 && root.turn_to(ledge).abs() < 1e-9);
/// # Ok::<(), sinew_formats::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Warp {
    window: Range<f64>,
    parts: WarpParts,
    /// The fraction of the correction that is made by the start of each span, and 1. It follows the ground covered,
    /// so that a character is not dragged while it stands.
    progress: [f64; SPANS + 1],
}

impl Warp {
    /// Measures a window of a path, in seconds. Fails if it is empty or reaches outside the path.
    pub fn new(path: &RootPath, window: Range<f64>, parts: WarpParts) -> Result<Self> {
        let is_inside = 0.0 <= window.start && window.start < window.end && window.end <= path.duration();
        require(is_inside, "a window is empty or reaches outside its clip")?;
        let mut warp = Self { window, parts, progress: [0.0; SPANS + 1] };
        for span in 0..SPANS {
            let [from, to] = [span, span + 1].map(|knot| path.root_to_clip(warp.time_of(knot)).position);
            warp.progress[span + 1] = warp.progress[span] + from.distance(to);
        }
        let length = warp.progress[SPANS];
        let idle = (MIN_TRAVEL - length).max(0.0);
        for (knot, covered) in warp.progress.iter_mut().enumerate() {
            let time = knot as f64 / SPANS as f64;
            // The correction that is made by the clock follows a smoothstep.
            *covered = (*covered + idle * time * time * (3.0 - 2.0 * time)) / (length + idle);
        }
        Ok(warp)
    }

    /// In seconds.
    pub fn window(&self) -> Range<f64> {
        self.window.clone()
    }

    /// What it corrects.
    pub fn parts(&self) -> WarpParts {
        self.parts
    }

    /// Where a root that is at `root_to_world` at the time `from` is at the time `to`. `path` is the one that was
    /// measured. Outside the window, and backwards, the root moves as the path has it.
    ///
    /// Each call makes its fraction of the correction that is left. So the root arrives however the time is cut into
    /// steps, when the target moves, and when the game has pushed the character aside.
    pub fn advance(
        &self,
        path: &RootPath,
        root_to_world: Placement,
        from: f64,
        to: f64,
        target: Placement,
    ) -> Placement {
        if !(from < to && from < self.window.end && to > self.window.start) {
            return root_to_world * path.travel(from, to);
        }
        let (first, last) = (from.max(self.window.start), to.min(self.window.end));
        self.steer(path, root_to_world * path.travel(from, first), first, last, target) * path.travel(last, to)
    }

    /// [`advance`](Self::advance), for two times in the window.
    fn steer(&self, path: &RootPath, root: Placement, from: f64, to: f64, target: Placement) -> Placement {
        let (done, end) = (self.progress_at(from), self.window.end);
        let fraction =
            |time: f64| if done < 1.0 - MIN_REMAINING { (self.progress_at(time) - done) / (1.0 - done) } else { 1.0 };
        let yaw_error = if self.parts.facing { (root * path.travel(from, end)).turn_to(target) } else { 0.0 };
        let heading = root.yaw - path.root_to_clip(from).yaw;
        let steered = |first: f64, last: f64| {
            let knots = (1..SPANS).map(|knot| self.time_of(knot)).filter(|&time| first < time && time < last);
            let (mut sum, mut before) = (DVec3::ZERO, (path.root_to_clip(first).position, fraction(first)));
            for time in knots.chain([last]) {
                let after = (path.root_to_clip(time).position, fraction(time));
                sum += rotated_by_yaw(after.0 - before.0, heading + yaw_error * before.1.midpoint(after.1));
                before = after;
            }
            sum
        };
        let position = root.position + steered(from, to);
        let WarpParts { ground, height, .. } = self.parts;
        let position_error =
            (target.position - position - steered(to, end)) * DVec3::from([ground, height, ground].map(f64::from));
        let yaw = (root * path.travel(from, to)).yaw + yaw_error * fraction(to);
        Placement { position: position + position_error * fraction(to), yaw }
    }

    fn time_of(&self, knot: usize) -> f64 {
        self.window.start + (self.window.end - self.window.start) * (knot as f64 / SPANS as f64)
    }

    fn progress_at(&self, seconds: f64) -> f64 {
        let along = (seconds - self.window.start) / (self.window.end - self.window.start) * SPANS as f64;
        let span = (along as usize).min(SPANS - 1);
        self.progress[span] + (self.progress[span + 1] - self.progress[span]) * (along - span as f64)
    }
}
