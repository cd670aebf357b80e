//! Finds out how the retargeter moves the target, by having it retarget a clip that moves one joint at a time.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use sinew_core::diagnostic::Result;
use sinew_core::model::{Clip, NodeId, Pose, Scene, Transform};
use sinew_rig::matching::End;
use sinew_rig::matching::skeleton::Skeleton;

use crate::motion::tracks;
use crate::retarget::{RetargetOptions, retarget_with_map};

/// How far each joint is turned, in radians.
pub(super) const ANGLE: f64 = 0.4;
const RATE: f64 = 30.0;

/// A rig at one moment: per node, its rotation away from the base pose and its place, in the source's world.
pub(super) struct Snapshot {
    pub(super) turns: Vec<DQuat>,
    pub(super) places: Vec<DVec3>,
}

impl Snapshot {
    pub(super) fn of(scene: &Scene, pose: &Pose, base_to_world: &[DAffine3], into_source: DQuat) -> Self {
        let node_to_world = scene.node_to_world(pose);
        let turns = node_to_world.iter().zip(base_to_world).map(|(now, base)| {
            let turn = Transform::from_daffine(DAffine3::from_mat3(now.matrix3 * base.matrix3.inverse())).rotation;
            into_source * turn.as_dquat().normalize() * into_source.inverse()
        });
        Self { turns: turns.collect(), places: node_to_world.iter().map(|now| into_source * now.translation).collect() }
    }
}

/// The target, when one joint of the source alone turns about each of the world's axes, and when it alone shifts.
pub(super) struct Response {
    pub(super) turned: [Snapshot; 3],
    pub(super) shifted: Snapshot,
}

pub(super) struct Probe {
    /// The source's reference pose, and what the target makes of it.
    pub(super) bases: [Pose; 2],
    /// The target in its base pose.
    pub(super) unmoved: Snapshot,
    /// Per joint of the source.
    pub(super) responses: Vec<Response>,
    /// How far a joint shifts along every axis.
    pub(super) shift: f64,
    /// From the source's world to the target's.
    pub(super) facing: DQuat,
}

impl Probe {
    /// The source's `joints` are its first nodes.
    pub(super) fn run(source: &Scene, joints: usize, target: &Scene, options: &RetargetOptions) -> Result<Self> {
        let skeleton = Skeleton::of(source);
        let top = skeleton.bones().next().unwrap_or_default();
        let shift = 0.05 * skeleton.bones().map(|bone| skeleton.distance(top, bone)).fold(1e-3, f64::max);
        let clip = probing_clip(&skeleton, joints, shift);
        let times = clip.frame_times();
        let map = options.given_map()?.map(|map| map.clone().resting_in(End::Source, &source.clips));
        let probing = source.clone().with_clips(vec![clip]);
        let probed = retarget_with_map(&probing, target, map.as_ref(), options)?.value.clips;

        let poses: Vec<_> = times.iter().map(|&seconds| target.pose_at(&probed[0], seconds)).collect();
        let base_to_world = target.node_to_world(&poses[0]);
        let about_x = poses[1..]
            .iter()
            .step_by(4)
            .flat_map(|pose| Snapshot::of(target, pose, &base_to_world, DQuat::IDENTITY).turns);
        let axis = about_x.map(rotation_vector).max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or(DVec3::X);
        let facing = DQuat::from_rotation_y((-axis.z).atan2(axis.x));
        let snapshot = |pose: &Pose| Snapshot::of(target, pose, &base_to_world, facing.inverse());
        let responses = poses[1..]
            .as_chunks()
            .0
            .iter()
            .map(|[x, y, z, shifted]| Response { turned: [x, y, z].map(snapshot), shifted: snapshot(shifted) });
        let (responses, unmoved) = (responses.collect(), snapshot(&poses[0]));
        Ok(Self { bases: [skeleton.reference.clone(), poses[0].clone()], unmoved, responses, shift, facing })
    }

    pub(super) fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.responses.iter().flat_map(|response| response.turned.iter().chain([&response.shifted]))
    }
}

impl Response {
    /// From the source joint's rotation vector to that of a node of the target.
    pub(super) fn gearing(&self, node: NodeId) -> DMat3 {
        let [x, y, z] = self.turned.each_ref().map(|snapshot| rotation_vector(snapshot.turns[node]) / ANGLE);
        DMat3::from_cols(x, y, z)
    }
}

pub(super) fn rotation_vector(turn: DQuat) -> DVec3 {
    (turn * turn.w.signum()).to_scaled_axis()
}

/// The reference pose, and then four frames per joint, in which every other node keeps its world matrix.
fn probing_clip(skeleton: &Skeleton, joints: usize, shift: f64) -> Clip {
    let mut clip = Clip::new("probe", RATE, 0.0, (4 * joints) as f64 / RATE);
    let times = clip.frame_times();
    let to_world = |node: NodeId, frame: usize| {
        let base = skeleton.reference_to_world[node];
        match frame.checked_sub(1 + 4 * node) {
            Some(axis @ 0..3) => {
                DAffine3 { matrix3: DMat3::from_axis_angle(DVec3::AXES[axis], ANGLE) * base.matrix3, ..base }
            }
            Some(3) => DAffine3 { translation: base.translation + shift, ..base },
            _ => base,
        }
    };
    for node in 0..joints {
        let parent = skeleton.scene.nodes[node].parent;
        let node_to_parent =
            |frame| parent.map_or(DAffine3::IDENTITY, |up| to_world(up, frame).inverse()) * to_world(node, frame);
        tracks::set_samples(skeleton.scene, &mut clip, node, &times, (0..times.len()).map(node_to_parent));
    }
    clip
}
