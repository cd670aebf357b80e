//! What VRM adds to glTF: the humanoid table and the facing.

use glam::Vec3;
use sinew_core::model::{Finger, Json, NodeKind, Role, Scene};

use super::schema::Document;

/// `scene` still has the file's node order.
pub(super) fn read(document: &Document, scene: &mut Scene) {
    let table = |name: &str| Some(&document.extensions.get(name)?["humanoid"]["humanBones"]);
    let entries: Vec<(Option<Role>, &Json)> = if let Some(bones) = table("VRMC_vrm").or(table("VRMC_vrm_animation")) {
        scene.declared_forward = Some(Vec3::Z);
        bones.as_object().into_iter().flatten().map(|(role, bone)| (role.parse().ok(), bone)).collect()
    } else if let Some(bones) = table("VRM") {
        scene.declared_forward = Some(Vec3::NEG_Z);
        bones
            .as_array()
            .into_iter()
            .flatten()
            .map(|bone| (bone["bone"].as_str().and_then(role_in_vrm0), bone))
            .collect()
    } else {
        return;
    };
    for (role, bone) in entries {
        if let (Some(role), Some(node)) = (role, bone["node"].as_u64().and_then(|id| scene.nodes.get_mut(id as usize)))
        {
            (node.role, node.kind) = (Some(role), NodeKind::Bone);
        }
    }
}

/// VRM 0.x names a thumb's segments as it does a finger's, so its `Proximal` is the first one.
fn role_in_vrm0(name: &str) -> Option<Role> {
    match name.replace("Thumb", "Index").parse().ok()? {
        Role::Finger(side, _, segment) if name.contains("Thumb") => Some(Role::Finger(side, Finger::Thumb, segment)),
        role => Some(role),
    }
}
