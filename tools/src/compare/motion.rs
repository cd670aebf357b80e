//! Poses on frames and halfway between them, judged by points that each node carries with it.

use glam::{DAffine3, DVec3};
use sinew::Scene;
use sinew::model::{Clip, NodeId};

use super::{affine, vector};
use crate::Result;

/// Longer takes are compared at this many frames, evenly spread.
const MAX_FRAMES: usize = 300;
/// A time this close to a step could be on either side of it.
const BESIDE_A_STEP: f64 = 1e-3;

/// The worst errors on and between frames, as parts of the size of the space that the scene moves in.
pub fn errors(ours: &Scene, theirs: &ufbx::Scene, pairs: &[(NodeId, usize)]) -> Result<[f64; 2]> {
    let mut bounds = Bounds::at_rest(theirs);
    let probes = Probe::all(ours, theirs, pairs, bounds.size() / 4.0);
    let mut worst = [0.0f64; 2];
    for clip in &ours.clips {
        let mut stacks = theirs.anim_stacks.iter().filter(|stack| *stack.element.name == *clip.name);
        let (Some(stack), None) = (stacks.next(), stacks.next()) else { continue };
        if stack.time_end <= stack.time_begin {
            continue;
        }
        for (seconds, is_between) in moments(clip, stack) {
            let posed = ufbx::evaluate_scene(theirs, &stack.anim, stack.time_begin + seconds, Default::default());
            let posed = posed.map_err(|error| format!("{error:?}"))?;
            let node_to_world = ours.node_to_world(&ours.pose_at(clip, seconds));
            for probe in &probes {
                let expected = affine(&posed.nodes[probe.theirs].node_to_world).transform_point3(probe.in_theirs);
                let error = expected.distance(node_to_world[probe.ours].transform_point3(probe.in_ours));
                worst[usize::from(is_between)] = worst[usize::from(is_between)].max(error);
                bounds.add(expected);
            }
        }
    }
    Ok(worst.map(|error| error / bounds.size()))
}

/// Frames that are not on a step, and the half frames at which no moving curve is keyed on every frame.
fn moments(clip: &Clip, stack: &ufbx::AnimStack) -> Vec<(f64, bool)> {
    let values = stack.layers.iter().flat_map(|layer| layer.anim_values.iter());
    let curves: Vec<_> = values.flat_map(|value| value.curves.iter().flatten()).collect();
    let frame = 1.0 / clip.frame_rate;
    let is_comparable = |&(seconds, is_between): &(f64, bool)| {
        let time = stack.time_begin + seconds;
        curves.iter().all(|curve| {
            let [before, on, after] = [-1e-6, 0.0, 1e-6].map(|shift| curve.evaluate(time + shift, 0.0));
            let steps =
                (after - on).abs().max((on - before).abs()) > BESIDE_A_STEP * (curve.max_value - curve.min_value);
            let next = curve.keyframes.partition_point(|key| key.time <= time);
            let pair = curve.keyframes.get(next.wrapping_sub(1)).zip(curve.keyframes.get(next));
            let is_dense = pair.is_some_and(|(a, b)| b.time - a.time <= 1.01 * frame && a.value != b.value);
            !(steps && curve.max_value > curve.min_value || is_between && is_dense)
        })
    };
    let frames = (clip.duration * clip.frame_rate) as usize;
    let chosen = (0..frames).step_by(frames.div_ceil(MAX_FRAMES).max(1)).map(|number| number as f64 * frame);
    chosen.flat_map(|seconds| [(seconds, false), (seconds + frame / 2.0, true)]).filter(is_comparable).collect()
}

/// One point of the rest pose, in the space of the same node on each side.
struct Probe {
    ours: NodeId,
    theirs: usize,
    in_ours: DVec3,
    in_theirs: DVec3,
}

impl Probe {
    fn all(ours: &Scene, theirs: &ufbx::Scene, pairs: &[(NodeId, usize)], reach: f64) -> Vec<Self> {
        let at_rest = ours.node_to_world(&ours.rest_pose());
        let of_node = |&(node, index): &(NodeId, usize)| {
            let spaces = [at_rest[node], affine(&theirs.nodes[index].node_to_world)];
            [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|offset| {
                let local = |space: DAffine3| space.inverse().transform_vector3(offset * reach);
                Self { ours: node, theirs: index, in_ours: local(spaces[0]), in_theirs: local(spaces[1]) }
            })
        };
        pairs.iter().flat_map(of_node).filter(|probe| probe.in_theirs.is_finite()).collect()
    }
}

struct Bounds(DVec3, DVec3);

impl Bounds {
    fn at_rest(scene: &ufbx::Scene) -> Self {
        let mut bounds = Self(DVec3::ZERO, DVec3::ZERO);
        for node in &scene.nodes {
            let vertices = node.mesh.iter().flat_map(|mesh| mesh.vertices.iter().copied().map(vector));
            let to_world = affine(&node.geometry_to_world);
            vertices.chain([DVec3::ZERO]).for_each(|point| bounds.add(to_world.transform_point3(point)));
        }
        bounds
    }

    fn add(&mut self, point: DVec3) {
        *self = Self(self.0.min(point), self.1.max(point));
    }

    fn size(&self) -> f64 {
        (self.1 - self.0).max_element().max(1e-3)
    }
}
