//! Bones that mark where something stands.

use glam::DAffine3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Clip, NodeId, Scene, Transform};
use sinew_formats::pair::Placement;
use sinew_rig::matching::find_roles;

use crate::kinematics::tracks;
use crate::motion::bones;

/// The cosine of the angle from the vertical, about 41°, within which a z axis is the up axis and gives no facing.
const UPRIGHT_AXIS: f64 = 0.75;

/// A node's position, and the yaw of its z axis. One whose z axis is upright, as a Z-up tool leaves it, faces along its
/// −y.
pub(super) fn placement_of(node_to_world: DAffine3) -> Placement {
    let (y, z) = (node_to_world.matrix3.y_axis, node_to_world.matrix3.z_axis.normalize_or_zero());
    let forward = if z.y.abs() > UPRIGHT_AXIS { -z.y * y } else { z };
    Placement { position: node_to_world.translation, yaw: forward.x.atan2(forward.z) }
}

/// The node of that name, or else the one with that humanoid role.
pub fn find(scene: &Scene, name: &str) -> Result<NodeId> {
    scene
        .require_node(name)
        .or_else(|missing| name.parse().ok().and_then(|role| find_roles(scene).get(&role).copied()).ok_or(missing))
}

/// A node's placement in its clip's space, at a time.
pub fn read(scene: &Scene, clip: &Clip, node: NodeId, seconds: f64) -> Placement {
    placement_of(scene.node_to_world(&scene.pose_at(clip, seconds))[node])
}

/// Adds a bone under the top of the skeleton that, in each of the scene's clips, is where `bone_to_clip` puts it for
/// that clip's number and a time.
pub fn add(scene: &mut Scene, name: &str, bone_to_clip: impl Fn(usize, f64) -> Placement) -> Result<()> {
    if scene.node_named(name).is_some() {
        return Err(Error::new("duplicate-bone", format!("the primary has a `{name}` already"))
            .help("to line up by it, write `reference-bone`; otherwise choose another name"));
    }
    let parent = scene.bone_mask().iter().position(|&is_bone| is_bone);
    let bone_to_parent = |scene: &Scene, clip: usize, seconds: f64| {
        let node_to_clip = scene.node_to_world(&scene.pose_at(&scene.clips[clip], seconds));
        parent.map_or(DAffine3::IDENTITY, |parent| node_to_clip[parent].inverse())
            * bone_to_clip(clip, seconds).to_daffine()
    };
    let rest = Some(bone_to_parent(scene, 0, 0.0)).filter(DAffine3::is_finite);
    let bone = bones::append(
        scene,
        name,
        parent,
        rest.map_or(Transform::IDENTITY, Transform::from_daffine),
        parent.unwrap_or(0),
    );
    for index in 0..scene.clips.len() {
        let (mut clip, times) = (scene.clips[index].clone(), scene.clips[index].frame_times());
        tracks::set_samples(
            scene,
            &mut clip,
            bone,
            &times,
            times.iter().map(|&time| bone_to_parent(scene, index, time)),
        );
        scene.clips[index] = clip;
    }
    Ok(())
}
