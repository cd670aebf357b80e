use sinew_formats::rig::RigId;
use sinew_formats::{Mask, Pose};

use crate::boundary::{self, Result, fills, guarded, item, makes, non_null, succeeds};
use crate::rig::SinewRig;
use crate::values::{SinewTransform, axes_of};

/// Every joint's local transform, and every morph weight, at one moment.
pub struct SinewPose(pub(crate) ForRig<Pose>);

/// How much of a layer reaches each joint.
pub struct SinewMask(ForRig<Mask>);

/// Lets a mix-up of rigs be an error, where Rust's callers get a panic or a wrong pose.
pub(crate) struct ForRig<T> {
    pub(crate) rig: RigId,
    pub(crate) value: T,
}

impl<T> ForRig<T> {
    pub(crate) fn new(rig: &SinewRig, value: T) -> Self {
        Self { rig: rig.0.id(), value }
    }

    pub(crate) fn on(&self, rig: RigId) -> Result<&T> {
        if self.rig == rig { Ok(&self.value) } else { Err("the arguments were made for different rigs".into()) }
    }

    pub(crate) fn on_mut(&mut self, rig: RigId) -> Result<&mut T> {
        self.on(rig)?;
        Ok(&mut self.value)
    }
}

impl SinewPose {
    pub(crate) fn on(&self, rig: RigId) -> Result<&Pose> {
        self.0.on(rig)
    }

    pub(crate) fn on_mut(&mut self, rig: RigId) -> Result<&mut Pose> {
        self.0.on_mut(rig)
    }
}

/// The rig's rest pose.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_new(rig: Option<&SinewRig>) -> Option<Box<SinewPose>> {
    makes(|| non_null(rig).map(|rig| SinewPose(ForRig::new(rig, Pose::new(&rig.0)))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_free(pose: Option<Box<SinewPose>>) {
    drop(pose);
}

/// Reads one joint's local transform.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_get(pose: Option<&SinewPose>, joint: usize, out: Option<&mut SinewTransform>) -> bool {
    fills(out, || Ok((*item(non_null(pose)?.0.value.joint_to_parent(), joint, "joint")?).into()))
}

/// Changes it, between sampling and skinning.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_set(pose: Option<&mut SinewPose>, joint: usize, to: Option<&SinewTransform>) -> bool {
    succeeds(|| {
        let joints = non_null(pose)?.0.value.joint_to_parent_mut();
        item(joints, joint, "joint")?;
        joints[joint] = (*non_null(to)?).into();
        Ok(())
    })
}

/// Writes every joint's local transform. `axes` is a SinewAxes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_pose_get_all(
    pose: Option<&SinewPose>,
    axes: u32,
    out: *mut SinewTransform,
    capacity: usize,
) -> bool {
    succeeds(|| {
        let (joints, axes) = (non_null(pose)?.0.value.joint_to_parent(), axes_of(axes)?);
        // SAFETY: the caller has room for `capacity` transforms.
        unsafe { boundary::write_all(joints.iter().map(|&it| axes.transform(it).into()), out, capacity, "transforms") }
    })
}

/// Changes them all. `count` is the rig's number of joints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_pose_set_all(
    pose: Option<&mut SinewPose>,
    to: *const SinewTransform,
    count: usize,
) -> bool {
    succeeds(|| {
        // SAFETY: the caller passes that many transforms.
        let (to, joints) = (unsafe { boundary::slice(to, count) }?, non_null(pose)?.0.value.joint_to_parent_mut());
        if count != joints.len() {
            return Err(format!("there are {count} transforms for {} joints", joints.len()).into());
        }
        joints.iter_mut().zip(to).for_each(|(joint, &to)| *joint = to.into());
        Ok(())
    })
}

/// Makes a pose equal to another.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_copy(pose: Option<&mut SinewPose>, from: Option<&SinewPose>) -> bool {
    succeeds(|| {
        let ForRig { rig, value } = &mut non_null(pose)?.0;
        non_null(from)?.on(*rig).map(|from| value.copy_from(from))
    })
}

/// Makes a pose the weighted mean of `count` others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_pose_blend_all(
    pose: Option<&mut SinewPose>,
    others: *const *const SinewPose,
    weights: *const f32,
    count: usize,
) -> bool {
    succeeds(|| {
        // SAFETY: the caller passes that many of each.
        let (others, weights) = unsafe { (boundary::handles(others, count)?, boundary::slice(weights, count)?) };
        let ForRig { rig, value } = &mut non_null(pose)?.0;
        others.iter().try_for_each(|other| other.on(*rig).map(drop))?;
        value.blend_all(others.iter().map(|other| &other.0.value).zip(weights.iter().copied()));
        Ok(())
    })
}

/// A blend of rotations in the model's space, so that a masked layer points where it does alone. The mask may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_blend_in_model_space(
    pose: Option<&mut SinewPose>,
    rig: Option<&SinewRig>,
    other: Option<&SinewPose>,
    weight: f32,
    mask: Option<&SinewMask>,
) -> bool {
    succeeds(|| {
        let rig = &non_null(rig)?.0;
        let (other, mask) = (non_null(other)?.on(rig.id())?, mask.map(|mask| mask.0.on(rig.id())).transpose()?);
        non_null(pose)?.on_mut(rig.id()).map(|pose| pose.blend_in_model_space(rig, other, weight, mask))
    })
}

/// The weight of each of the rig's morph slots, to read or change. They last as long as the pose.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_morph_weights(pose: Option<&mut SinewPose>, count: Option<&mut usize>) -> *mut f32 {
    guarded(|| {
        let weights = non_null(pose)?.0.value.morph_weights_mut();
        *non_null(count)? = weights.len();
        Ok(weights.as_mut_ptr())
    })
}

/// Moves a pose towards another: not at all at weight 0, and all the way at 1. The mask may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_blend(
    pose: Option<&mut SinewPose>,
    other: Option<&SinewPose>,
    weight: f32,
    mask: Option<&SinewMask>,
) -> bool {
    succeeds(|| {
        let ForRig { rig, value } = &mut non_null(pose)?.0;
        value.blend(non_null(other)?.on(*rig)?, weight, mask.map(|mask| mask.0.on(*rig)).transpose()?);
        Ok(())
    })
}

/// Adds a layer's difference from its reference, which is usually its clip's first frame. The mask may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_pose_add(
    pose: Option<&mut SinewPose>,
    layer: Option<&SinewPose>,
    reference: Option<&SinewPose>,
    weight: f32,
    mask: Option<&SinewMask>,
) -> bool {
    succeeds(|| {
        let ForRig { rig, value } = &mut non_null(pose)?.0;
        let mask = mask.map(|mask| mask.0.on(*rig)).transpose()?;
        value.add(non_null(layer)?.on(*rig)?, non_null(reference)?.on(*rig)?, weight, mask);
        Ok(())
    })
}

/// The same weight for every joint and morph slot.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_mask_new(rig: Option<&SinewRig>, weight: f32) -> Option<Box<SinewMask>> {
    makes(|| non_null(rig).map(|rig| SinewMask(ForRig::new(rig, Mask::new(&rig.0, weight)))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_mask_free(mask: Option<Box<SinewMask>>) {
    drop(mask);
}

/// Sets the weight of a joint and of all its descendants.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_mask_set_branch(
    mask: Option<&mut SinewMask>,
    rig: Option<&SinewRig>,
    joint: usize,
    weight: f32,
) -> bool {
    succeeds(|| {
        let rig = &non_null(rig)?.0;
        item(rig.joints(), joint, "joint")?;
        non_null(mask)?.0.on_mut(rig.id())?.set_branch(rig, joint, weight);
        Ok(())
    })
}
