//! Finds the two frames of a clip that are most alike in pose and velocity, with real motion between them.

use std::ops::Range;

use glam::DVec3;
use sinew_core::model::{NodeId, Role};
use sinew_core::parallel::Parallel;

use crate::kinematics::body::Body;
use crate::kinematics::frame::{Frame, path_of};
use crate::kinematics::timeline::Timeline;

/// In seconds: from a sprinter's stride to a long idle.
const CYCLE_TIMES: Range<f64> = 0.4..10.0;
/// In seconds. A difference in velocity counts as the distance that it makes in this long.
const VELOCITY_TIME: f64 = 0.1;
/// In hip heights. Ends that differ by less are as good as equal, so that the livelier cycle wins over standing still.
const GOOD_SEAM: f64 = 0.02;
/// The cost grows by this fraction for each second, so that one cycle wins over two that are as good.
const LENGTH_COST: f64 = 0.02;
/// In seconds. A shorter cycle must be better in proportion, since any brief stretch ends much as it starts.
const BRIEF_CYCLE: f64 = 0.8;
/// The most joints that are compared.
const MAX_JOINTS: usize = 32;

pub(super) struct Cycle {
    pub(super) first: usize,
    pub(super) last: usize,
    /// The root mean square of how far the joints differ at the two, in hip heights.
    pub(super) seam: f64,
}

/// It is the whole clip if that ends as it starts, or is too short to hold a cycle.
pub(super) fn best_cycle(body: &Body, (hips, height): (NodeId, f64), frames: &[Frame], timeline: &Timeline) -> Cycle {
    let last = timeline.len() - 1;
    if last == 0 {
        return Cycle { first: 0, last, seam: 0.0 };
    }
    let joints = compared_joints(body, hips);
    let velocities: Vec<_> = joints.iter().map(|&joint| timeline.velocities(&path_of(frames, joint))).collect();
    // Headings are left in, so that the cycle goes straight.
    let features = frames.iter().enumerate().map(|(index, frame)| {
        let poses = joints.iter().map(|&joint| frame.positions[joint] - frame.positions[hips].with_y(0.0));
        poses
            .chain(velocities.iter().map(|own| own[index.min(last - 1)] * VELOCITY_TIME))
            .map(|it| it / height)
            .collect()
    });
    let features: Vec<Vec<DVec3>> = features.collect();
    let distance = |a: usize, b: usize, count: usize| {
        (features[a][..count].iter().zip(&features[b]).map(|(a, b)| a.distance_squared(*b)).sum::<f64>()
            / joints.len() as f64)
            .sqrt()
    };
    let cycle = |first: usize, last: usize| Cycle { first, last, seam: distance(first, last, joints.len()) };
    let (knots, [shortest, longest]) =
        (timeline.knots().frames, [CYCLE_TIMES.start, CYCLE_TIMES.end].map(|it| (it * timeline.rate) as usize));
    if cycle(0, last).seam < GOOD_SEAM || last <= shortest {
        return cycle(0, last);
    }

    // From knot to knot, since a capture's jitter would pass for motion.
    let mut travelled = vec![0.0; frames.len()];
    for pair in knots.windows(2) {
        let step = distance(pair[0], pair[1], joints.len()) / (pair[1] - pair[0]) as f64;
        (pair[0]..pair[1]).for_each(|frame| travelled[frame + 1] = travelled[frame] + step);
    }
    let cost = |[a, b]: [usize; 2]| {
        let seconds = timeline.times[b] - timeline.times[a];
        let speed = ((travelled[b] - travelled[a]) / seconds).max(f64::EPSILON);
        (distance(a, b, 2 * joints.len()) + GOOD_SEAM) / (speed * seconds.min(BRIEF_CYCLE))
            * (1.0 + LENGTH_COST * seconds)
    };
    let cheapest = |pairs: &mut dyn Iterator<Item = [usize; 2]>| {
        let possible = pairs.filter(|&[a, b]| b <= last && b >= a + shortest);
        possible.map(|pair| (cost(pair), pair)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pair)| pair)
    };
    let from_each = knots
        .iter()
        .enumerate()
        .par_flat_map(|(at, &a)| cheapest(&mut knots[at..].iter().take_while(|&&b| b <= a + longest).map(|&b| [a, b])));
    let [a, b] = cheapest(&mut from_each.into_iter()).unwrap_or([0, last]);
    let near = |frame: usize| frame.saturating_sub(knots[1])..=frame + knots[1];
    let [a, b] = cheapest(&mut near(a).flat_map(|a| near(b).map(move |b| [a, b]))).unwrap_or([a, b]);
    cycle(a, b)
}

/// A humanoid's main joints, or else bones from all over the body.
fn compared_joints(body: &Body, hips: NodeId) -> Vec<NodeId> {
    let main = body
        .humanoid
        .roles()
        .filter(|(role, _)| !matches!(role, Role::Finger(..) | Role::Root | Role::Eye(_) | Role::Jaw));
    let joints: Vec<_> = if body.humanoid.missing().is_empty() {
        main.map(|(_, joint)| joint).collect()
    } else {
        body.subtree(hips).into_iter().filter(|&node| node == hips || body.skeleton.is_bone(node)).collect()
    };
    joints.iter().copied().step_by(joints.len().div_ceil(MAX_JOINTS)).collect()
}
