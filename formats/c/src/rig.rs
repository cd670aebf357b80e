use std::ffi::{c_char, c_void};

use sinew_formats::Rig;

use crate::boundary::{self, fills, guarded, item, makes, non_null};
use crate::values::{SinewText, SinewTransform, index_or_none};

/// A skeleton.
pub struct SinewRig(pub(crate) Rig);

/// One element of a hierarchy. Its parent is an earlier joint, or SINEW_NONE.
#[repr(C)]
pub struct SinewJoint {
    name: SinewText,
    parent: u32,
    rest: SinewTransform,
}

impl From<&sinew_formats::rig::Joint> for SinewJoint {
    fn from(joint: &sinew_formats::rig::Joint) -> Self {
        Self { name: joint.name.as_str().into(), parent: index_or_none(joint.parent), rest: joint.rest.into() }
    }
}

/// Loads a .rig file. The bytes are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_rig_load(bytes: *const c_void, length: usize) -> Option<Box<SinewRig>> {
    // SAFETY: the caller passes that many bytes.
    makes(|| Ok(SinewRig(Rig::parse(unsafe { boundary::slice(bytes.cast(), length) }?)?)))
}

/// What was made from it stays usable.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_rig_free(rig: Option<Box<SinewRig>>) {
    drop(rig);
}

/// The number of its joints.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_rig_joint_count(rig: Option<&SinewRig>) -> usize {
    guarded(|| Ok(non_null(rig)?.0.joints().len()))
}

/// Describes one joint.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_rig_joint(rig: Option<&SinewRig>, joint: usize, out: Option<&mut SinewJoint>) -> bool {
    fills(out, || Ok(item(non_null(rig)?.0.joints(), joint, "joint")?.into()))
}

/// Finds the first joint of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_rig_find_joint(
    rig: Option<&SinewRig>,
    name: *const c_char,
    joint: Option<&mut usize>,
) -> bool {
    fills(joint, || {
        // SAFETY: the caller passes a C string.
        let name = unsafe { boundary::name(name) }?;
        Ok(non_null(rig)?.0.joint_named(name).ok_or_else(|| format!("there is no joint named `{name}`"))?)
    })
}

/// Finds the joint that has a humanoid role, by its VRM 1.0 name: hips, head, leftFoot and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_rig_find_role(
    rig: Option<&SinewRig>,
    role: *const c_char,
    joint: Option<&mut usize>,
) -> bool {
    // SAFETY: the caller passes a C string.
    let role = || unsafe { boundary::name(role) };
    fills(joint, || {
        role().and_then(|role| {
            Ok(non_null(rig)?.0.joint_with_role(role).ok_or_else(|| format!("no joint has the role `{role}`"))?)
        })
    })
}

/// Finds the socket of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_rig_find_socket(
    rig: Option<&SinewRig>,
    name: *const c_char,
    socket: Option<&mut usize>,
) -> bool {
    fills(socket, || {
        // SAFETY: the caller passes a C string.
        let name = unsafe { boundary::name(name) }?;
        let found = non_null(rig)?.0.sockets().iter().position(|socket| socket.name == name);
        Ok(found.ok_or_else(|| format!("there is no socket named `{name}`"))?)
    })
}
