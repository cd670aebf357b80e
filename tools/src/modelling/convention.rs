//! The ways in which programs name a rig's joints and orient their axes.

use glam::{DMat3, DQuat, DVec3};

use super::rig::Joint;

#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    /// `upperarm_l`, with x along the bone and a root on the ground.
    Unreal,
    /// `mixamorig:LeftArm`, with y along the bone and the hips at the top.
    Mixamo,
    /// `UpperArm.L`, with every joint on the world's axes and a root on the ground.
    Plain,
}

/// Each joint's Unreal, Mixamo and plain name, without its side.
const NAMES: [(&str, &str, &str); 17] = [
    ("root", "Root", "Root"),
    ("pelvis", "Hips", "Hips"),
    ("spine_01", "Spine", "Spine"),
    ("spine_02", "Spine1", "Chest"),
    ("spine_03", "Spine2", "UpperChest"),
    ("neck_01", "Neck", "Neck"),
    ("head", "Head", "Head"),
    ("head_end", "HeadTop_End", "Head_end"),
    ("clavicle", "Shoulder", "Shoulder"),
    ("upperarm", "Arm", "UpperArm"),
    ("lowerarm", "ForeArm", "LowerArm"),
    ("hand", "Hand", "Hand"),
    ("thigh", "UpLeg", "UpperLeg"),
    ("calf", "Leg", "LowerLeg"),
    ("foot", "Foot", "Foot"),
    ("ball", "ToeBase", "Toes"),
    ("ball_end", "Toe_End", "Toes_end"),
];

impl Convention {
    pub fn has_root(self) -> bool {
        self != Self::Mixamo
    }

    pub fn name(self, joint: &Joint) -> String {
        let (stem, side, suffix) = match joint.name.rsplit_once('_') {
            Some((stem, "l")) => (stem, "Left", ".L"),
            Some((stem, "r")) => (stem, "Right", ".R"),
            _ => (&*joint.name, "", ""),
        };
        let (mixamo, plain) = NAMES.iter().find(|names| names.0 == stem).map_or_else(
            || {
                // `index_01` is `HandIndex1` and `Index1`.
                let finger = stem[..1].to_uppercase() + &stem[1..].replace("_0", "");
                (format!("Hand{finger}"), finger)
            },
            |&(_, mixamo, plain)| (mixamo.to_owned(), plain.to_owned()),
        );
        match self {
            Self::Unreal => joint.name.clone(),
            Self::Mixamo => format!("mixamorig:{side}{mixamo}"),
            Self::Plain => format!("{plain}{suffix}"),
        }
    }

    /// The joint's rotation in the world, at rest.
    pub fn orientation(self, joint: &Joint) -> DQuat {
        if self == Self::Plain || joint.parent.is_none() {
            return DQuat::IDENTITY;
        }
        let along = (joint.tip - joint.position).normalize();
        let front = if along.z.abs() > 0.85 { DVec3::Y } else { DVec3::Z }.reject_from(along).normalize();
        DQuat::from_mat3(&match self {
            Self::Unreal => DMat3::from_cols(along, front, along.cross(front)),
            _ => DMat3::from_cols(along.cross(front), along, front),
        })
    }
}
