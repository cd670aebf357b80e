use std::ffi::c_void;

use sinew_formats::Rig;
use sinew_formats::glam::Vec3;
use sinew_formats::posing::{Aim, Feet, Ground, Limb, Reach, Side};

use crate::boundary::{self, Result, item, makes, non_null, succeeds};
use crate::matrices::{SinewMatrices, poser_for};
use crate::pose::{ForRig, SinewPose};
use crate::rig::SinewRig;
use crate::values::SinewMatrix;

/// An arm or a leg: three joints, of which the middle one is a hinge.
pub struct SinewLimb(ForRig<Limb>);

/// A chain of joints that aims its last one.
pub struct SinewAim(ForRig<Aim>);

/// Keeps one character's feet on uneven ground, and on their spots while they are planted.
pub struct SinewFeet(ForRig<Feet>);

/// One of a humanoid's limbs.
#[repr(C)]
pub enum SinewLimbKind {
    LeftArm,
    RightArm,
    LeftLeg,
    RightLeg,
}

/// A goal for a limb, in the model's space.
#[repr(C)]
pub struct SinewReach {
    target: [f32; 3],
    /// The direction for the knee or the elbow, or zeros to keep the one that it has.
    pole: [f32; 3],
    /// The last fraction of its length over which the limb eases into being straight. Try 0.05.
    softening: f32,
    /// From 0, which changes nothing, to 1.
    weight: f32,
    /// Whether the hand or the foot keeps its rotation in the model.
    keeps_end_rotation: bool,
}

/// The ground under a point, in the world.
#[repr(C)]
pub struct SinewGround {
    height: f32,
    normal: [f32; 3],
}

/// Finds the ground above or below a point of the world (three floats), and says whether there is any.
pub type SinewGroundQuery =
    Option<unsafe extern "C" fn(user: *mut c_void, at: *const f32, ground: *mut SinewGround) -> bool>;

fn found<T>(rig: Option<&SinewRig>, find: impl FnOnce(&Rig) -> Option<T>, otherwise: &str) -> Result<ForRig<T>> {
    let rig = non_null(rig)?;
    Ok(ForRig::new(rig, find(&rig.0).ok_or(otherwise)?))
}

/// # Safety
/// `numbers` is null, or points to three.
unsafe fn vector(numbers: *const f32) -> Result<Vec3> {
    // SAFETY: the caller vouches for it.
    unsafe { boundary::slice(numbers, 3) }.map(Vec3::from_slice)
}

/// A limb of any rig. `bend` (three floats) is the way that the middle joint goes from straight, in the model at rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_limb_new(
    rig: Option<&SinewRig>,
    upper: usize,
    middle: usize,
    end: usize,
    bend: *const f32,
) -> Option<Box<SinewLimb>> {
    makes(|| {
        // SAFETY: the caller passes three floats.
        let bend = unsafe { vector(bend) }?;
        found(rig, |rig| Limb::new(rig, [upper, middle, end], bend), "the joints are not one below another")
            .map(SinewLimb)
    })
}

/// A humanoid's limb, by its roles. `kind` is a SinewLimbKind.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_limb_find(rig: Option<&SinewRig>, kind: u32) -> Option<Box<SinewLimb>> {
    use SinewLimbKind::*;
    let find = |rig: &Rig, kind: &SinewLimbKind| match kind {
        LeftArm => Limb::arm(rig, Side::Left),
        RightArm => Limb::arm(rig, Side::Right),
        LeftLeg => Limb::leg(rig, Side::Left),
        RightLeg => Limb::leg(rig, Side::Right),
    };
    makes(|| {
        let kind = item(&[LeftArm, RightArm, LeftLeg, RightLeg], kind as usize, "kind of limb")?;
        found(rig, |rig| find(rig, kind), "the rig has no such limb").map(SinewLimb)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_limb_free(limb: Option<Box<SinewLimb>>) {
    drop(limb);
}

/// Two-bone IK. Like the calls below, it changes both a pose and the matrices that were composed from it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_limb_reach(
    limb: Option<&SinewLimb>,
    pose: Option<&mut SinewPose>,
    matrices: Option<&mut SinewMatrices>,
    goal: Option<&SinewReach>,
) -> bool {
    succeeds(|| {
        let (limb, goal) = (&non_null(limb)?.0, non_null(goal)?);
        let mut reach = Reach::to(goal.target.into());
        (reach.pole, reach.softening) = (Some(goal.pole.into()), goal.softening);
        (reach.weight, reach.keeps_end_rotation) = (goal.weight, goal.keeps_end_rotation);
        limb.value.reach(&mut poser_for(limb, pose, matrices)?, &reach);
        Ok(())
    })
}

/// `count` joints from the top, each with its share of the rotation. `forward` (three floats) is the direction that is
/// to point at the target, in the model at rest. The limits are in radians from the pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_aim_new(
    rig: Option<&SinewRig>,
    joints: *const usize,
    shares: *const f32,
    count: usize,
    forward: *const f32,
    max_yaw: f32,
    max_pitch: f32,
) -> Option<Box<SinewAim>> {
    makes(|| {
        // SAFETY: the caller passes that many of each, and three floats.
        let (joints, shares, forward) =
            unsafe { (boundary::slice(joints, count)?, boundary::slice(shares, count)?, vector(forward)?) };
        let chain: Vec<_> = joints.iter().copied().zip(shares.iter().copied()).collect();
        let aim = |rig: &Rig| Some(Aim::new(rig, &chain, forward)?.with_limits(max_yaw, max_pitch));
        found(rig, aim, "the joints are not one below another, or a share or the direction is 0").map(SinewAim)
    })
}

/// A humanoid's head, with its neck and spine.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_aim_look(rig: Option<&SinewRig>) -> Option<Box<SinewAim>> {
    makes(|| found(rig, Aim::look, "the rig has no head").map(SinewAim))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_aim_free(aim: Option<Box<SinewAim>>) {
    drop(aim);
}

/// Aims at a point in the model's space (three floats), by a weight from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_aim_at(
    aim: Option<&SinewAim>,
    pose: Option<&mut SinewPose>,
    matrices: Option<&mut SinewMatrices>,
    target: *const f32,
    weight: f32,
) -> bool {
    succeeds(|| {
        // SAFETY: the caller passes three floats.
        let (target, aim) = (unsafe { vector(target) }?, &non_null(aim)?.0);
        poser_for(aim, pose, matrices).map(|mut poser| aim.value.at(&mut poser, target, weight))
    })
}

/// For a humanoid.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_feet_new(rig: Option<&SinewRig>) -> Option<Box<SinewFeet>> {
    makes(|| found(rig, Feet::new, "the rig has no pair of humanoid legs").map(SinewFeet))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_feet_free(feet: Option<Box<SinewFeet>>) {
    drop(feet);
}

/// Forgets where the feet were, after a teleport or a cut.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_feet_reset(feet: Option<&mut SinewFeet>) -> bool {
    succeeds(|| non_null(feet).map(|feet| feet.0.value.reset()))
}

/// Corrects a frame that lasted `seconds`. `planted` has two entries, for the left foot and the right. `query` is called
/// with `user` once for each foot; if it is null, the ground is level with the character's origin.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_feet_update(
    feet: Option<&mut SinewFeet>,
    pose: Option<&mut SinewPose>,
    matrices: Option<&mut SinewMatrices>,
    model_to_world: Option<&SinewMatrix>,
    planted: *const bool,
    seconds: f32,
    query: SinewGroundQuery,
    user: *mut c_void,
) -> bool {
    let ground_at = |at: Vec3| {
        let mut ground = SinewGround { height: f32::NAN, normal: Vec3::Y.into() };
        // SAFETY: the caller passes a function of this type, and both pointers last through the call.
        let is_found = unsafe { query?(user, at.to_array().as_ptr(), &raw mut ground) };
        is_found.then_some(Ground { height: ground.height, normal: ground.normal.into() })
    };
    succeeds(|| {
        // SAFETY: the caller passes two.
        let (planted, feet) = (unsafe { boundary::slice(planted, 2) }?, &mut non_null(feet)?.0);
        let mut poser = poser_for(feet, pose, matrices)?;
        feet.value.update(&mut poser, non_null(model_to_world)?.into(), [planted[0], planted[1]], seconds, ground_at);
        Ok(())
    })
}
