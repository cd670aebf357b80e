//! The rotations that take a humanoid from its reference pose to a T-pose.

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::{Error, Result, listed};
use sinew_core::geometry::two_bone::{basis, swing};
use sinew_core::model::{Finger, NodeId, Role, Scene, Side, Transform};
use sinew_rig::matching::Rig;

use crate::kinematics::body::{Biped, Body, GROUNDED_ANKLE_HEIGHTS};
use crate::kinematics::reference_pose::ReferencePose;

/// In leg lengths: how high an ankle is above the floor, for a rig that does not show it.
const USUAL_ANKLE_HEIGHT: f64 = 0.09;

pub(super) struct Bone {
    pub(super) role: Role,
    pub(super) joint: NodeId,
    /// An index into the bones.
    pub(super) parent: Option<usize>,
    /// In world space, from the reference pose to the T-pose.
    pub(super) straightening: DQuat,
    /// From its parent, in the T-pose.
    pub(super) offset: DVec3,
}

pub(super) struct TPose {
    pub(super) biped: Biped,
    /// Parents first, from the hips.
    pub(super) bones: Vec<Bone>,
}

/// A role, and the joint that has it.
type Held = (Role, NodeId);

impl TPose {
    /// The scene must face +Z.
    pub(super) fn of(scene: &Scene) -> Result<(Body<'_>, Self)> {
        let rig = Rig::of(scene);
        let missing: Vec<_> =
            Role::all().filter(|&role| is_required(role) && rig.humanoid.get(role).is_none()).collect();
        let biped = Biped::of(&rig).filter(|_| missing.is_empty()).ok_or_else(|| not_humanoid("lacks", &missing))?;
        let body = Body::new(rig, DQuat::IDENTITY);
        let (pose, mut bones) = (ReferencePose::of(&body, biped), Vec::<Bone>::new());
        for (role, joint) in Role::all().skip(1).filter_map(|role| Some((role, body.humanoid.get(role)?))) {
            let mut above = std::iter::successors(parent_of(role), |&it| parent_of(it));
            let parent = above.find_map(|it| bones.iter().position(|bone| bone.role == it));
            let inherited = parent.map_or(DQuat::IDENTITY, |it| bones[it].straightening);
            let offset = parent.map_or(DVec3::ZERO, |it| inherited * body.offset(bones[it].joint, joint));
            bones.push(Bone {
                role,
                joint,
                parent,
                straightening: straightening(&pose, role, joint, inherited),
                offset,
            });
        }
        Ok((body, Self { biped, bones }))
    }

    /// With straight legs that stand on the floor.
    pub(super) fn hips_position(&self, body: &Body) -> DVec3 {
        let biped = &self.biped;
        let ankle = body.midpoint(biped.legs.map(|leg| leg[2])).y / biped.leg_length;
        let is_grounded = GROUNDED_ANKLE_HEIGHTS.contains(&ankle) && !biped.is_posed;
        let ankle_height = biped.leg_length * if is_grounded { ankle } else { USUAL_ANKLE_HEIGHT };
        let is_leg = |bone: &&Bone| matches!(bone.role, Role::UpperLeg(_) | Role::LowerLeg(_) | Role::Foot(_));
        let drop = self.bones.iter().filter(is_leg).map(|bone| bone.offset.y).sum::<f64>() / 2.0;
        body.positions[biped.hips].with_y(ankle_height - drop)
    }

    /// The roles whose joints hang below their parents' in the file, and the names of the others.
    pub(super) fn roles_in_hierarchy(&self, body: &Body) -> Result<(Vec<Held>, Vec<String>)> {
        let (scene, mut kept, mut astray) = (body.skeleton.scene, Vec::new(), Vec::new());
        for bone in &self.bones {
            let mut above = std::iter::successors(bone.parent, |&it| self.bones[it].parent).map(|it| &self.bones[it]);
            let parent = above.find(|it| !astray.contains(&it.role));
            let is_real = !body.skeleton.is_stand_in(bone.joint);
            if is_real && parent.is_none_or(|parent| scene.ancestors(bone.joint).any(|it| it == parent.joint)) {
                kept.push((bone.role, bone.joint));
            } else {
                astray.push(bone.role);
            }
        }
        match Vec::from_iter(astray.iter().copied().filter(|&role| is_required(role))) {
            needed if needed.is_empty() => Ok((kept, astray.iter().map(Role::to_string).collect())),
            needed => Err(not_humanoid("has no bone of its own, below the one before it, for", &needed)),
        }
    }

    /// Each node's transform in the T-pose.
    pub(super) fn local_transforms(&self, body: &Body) -> Vec<Transform> {
        let mut in_world = Vec::<DQuat>::new();
        let locals = body.skeleton.reference.node_to_parent.iter().enumerate().map(|(node, &local)| {
            let inherited = body.parent(node).map_or(DQuat::IDENTITY, |parent| in_world[parent]);
            let own = self.bones.iter().find(|bone| bone.joint == node).map(|bone| bone.straightening);
            in_world.push(own.unwrap_or(inherited));
            let (Some(own), axes) = (own, body.parent_axes(node)) else { return local };
            let rotation = axes.inverse() * inherited.inverse() * own * axes * local.rotation.as_dquat();
            Transform { rotation: rotation.normalize().as_quat(), ..local }
        });
        let (mut locals, hips): (Vec<_>, _) = (locals.collect(), body.skeleton.real(self.biped.hips));
        let rise = self.hips_position(body) - body.positions[self.biped.hips];
        locals[hips].translation += body.parent_to_world(hips).inverse().transform_vector3(rise).as_vec3();
        locals
    }
}

fn straightening(pose: &ReferencePose, role: Role, joint: NodeId, inherited: DQuat) -> DQuat {
    let outwards = |side: Side| if side == Side::Left { DVec3::X } else { DVec3::NEG_X };
    let towards = |next: Role| pose.body.humanoid.get(next).and_then(|it| pose.body.offset(joint, it).try_normalize());
    let limb = |next: Role, hinge: DVec3, along: DVec3, folds_towards: DVec3| {
        towards(next).map_or(inherited, |bone| basis(along, along.cross(folds_towards)) * basis(bone, hinge).inverse())
    };
    match role {
        Role::Hips | Role::Spine | Role::Chest | Role::UpperChest | Role::Neck | Role::Head => {
            pose.lean[joint].inverse()
        }
        Role::UpperArm(side) => limb(Role::LowerArm(side), pose.elbow_hinge(side), outwards(side), DVec3::Z),
        Role::LowerArm(side) => limb(Role::Hand(side), pose.elbow_hinge(side), outwards(side), DVec3::Z),
        Role::UpperLeg(side) => limb(Role::LowerLeg(side), pose.knee_hinge(side), DVec3::NEG_Y, DVec3::NEG_Z),
        Role::LowerLeg(side) => limb(Role::Foot(side), pose.knee_hinge(side), DVec3::NEG_Y, DVec3::NEG_Z),
        // A neutral pose has its soles on the floor already.
        Role::Foot(_) if !pose.biped.is_posed => DQuat::IDENTITY,
        Role::Finger(side, finger, segment) if finger != Finger::Thumb => {
            towards(Role::Finger(side, finger, segment + 1))
                .map_or(inherited, |bone| swing(inherited * bone, outwards(side)) * inherited)
        }
        _ => inherited,
    }
}

fn parent_of(role: Role) -> Option<Role> {
    Some(match role {
        Role::Spine | Role::UpperLeg(_) => Role::Hips,
        Role::Chest => Role::Spine,
        Role::UpperChest => Role::Chest,
        Role::Neck | Role::Shoulder(_) => Role::UpperChest,
        Role::Head => Role::Neck,
        Role::Jaw | Role::Eye(_) => Role::Head,
        Role::UpperArm(side) => Role::Shoulder(side),
        Role::LowerArm(side) => Role::UpperArm(side),
        Role::Hand(side) => Role::LowerArm(side),
        Role::LowerLeg(side) => Role::UpperLeg(side),
        Role::Foot(side) => Role::LowerLeg(side),
        Role::Toes(side) => Role::Foot(side),
        Role::Finger(side, _, 0) => Role::Hand(side),
        Role::Finger(side, finger, segment) => Role::Finger(side, finger, segment - 1),
        _ => return None,
    })
}

fn is_required(role: Role) -> bool {
    use Role::*;
    matches!(role, Hips | Spine | Head | UpperArm(_) | LowerArm(_) | Hand(_) | UpperLeg(_) | LowerLeg(_) | Foot(_))
}

fn not_humanoid(fault: &str, roles: &[Role]) -> Error {
    let roles = listed(roles.iter().map(Role::to_string));
    Error::new("not-a-vrm", format!("VRM needs a whole humanoid, and this rig {fault} {roles}"))
        .help("`sinew skeleton` shows the roles that were found; a `.glb` file can hold any rig")
}
