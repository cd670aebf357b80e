//! Adding a bone that moves no vertex.

use glam::DAffine3;
use sinew_core::model::{Node, NodeId, NodeKind, Scene, Transform};
use sinew_rig::matching::skeleton::Skeleton;

/// Appends a bone, and lists it in the main skin, since nothing else tells a glTF reader that it is one.
///
/// It is bound where the reference pose has it relative to `neighbour`.
pub(crate) fn append(
    scene: &mut Scene,
    name: &str,
    parent: Option<NodeId>,
    rest: Transform,
    neighbour: NodeId,
) -> NodeId {
    let bone = scene.nodes.len();
    scene.nodes.push(Node::new(name, parent, rest).with_kind(NodeKind::Bone));
    let node_to_world = Skeleton::of(scene).reference_to_world;
    if let Some(skin) = scene.main_skin() {
        let skin = &mut scene.skins[skin];
        let slots = 0..skin.joints.len();
        let slot = slots.min_by_key(|&slot| (skin.joints[slot] != neighbour, skin.joints[slot])).unwrap_or_default();
        let mesh_to_bone = node_to_world[bone].inverse() * node_to_world[skin.joints[slot]] * skin.mesh_to_joint(slot);
        skin.push(bone, if mesh_to_bone.is_finite() { mesh_to_bone } else { DAffine3::IDENTITY });
    }
    bone
}
