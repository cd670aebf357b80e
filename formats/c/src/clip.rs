use std::ffi::{c_char, c_void};

use sinew_formats::clip::Event;
use sinew_formats::{Clip, Rig, RootMotion, Travel};

use crate::boundary::{self, Result, fills, guarded, item, makes, non_null, succeeds};
use crate::pose::{ForRig, SinewPose};
use crate::rig::SinewRig;
use crate::values::{SinewText, SinewTransform};

/// One animation. Times are seconds since its first frame. Beyond its ends it repeats if it loops, and otherwise holds.
pub struct SinewClip(pub(crate) ForRig<Clip<'static>>);

/// The travel of one joint over one clip.
pub struct SinewRootMotion(ForRig<RootMotion>);

/// What a clip is.
#[repr(C)]
pub struct SinewClipInfo {
    name: SinewText,
    duration: f64,
    loops: bool,
}

/// A named moment in a clip.
#[repr(C)]
pub struct SinewEvent {
    name: SinewText,
    seconds: f64,
}

/// Which part of a joint's motion moves the character.
#[repr(C)]
pub enum SinewTravel {
    /// Its path over the ground.
    Ground,
    /// That, and its yaw.
    GroundAndTurn,
    /// All of its movement and rotation.
    Whole,
}

/// Loads a .clip file. The bytes are read in place, and must stay unchanged until the clip is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_clip_load(
    bytes: *const c_void,
    length: usize,
    rig: Option<&SinewRig>,
) -> Option<Box<SinewClip>> {
    makes(|| {
        // SAFETY: the caller passes that many bytes, and keeps them for as long as the clip.
        let (bytes, rig) = (unsafe { boundary::slice(bytes.cast(), length) }?, non_null(rig)?);
        Ok(SinewClip(ForRig::new(rig, Clip::parse(bytes, &rig.0)?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_clip_free(clip: Option<Box<SinewClip>>) {
    drop(clip);
}

/// Describes it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_clip_info(clip: Option<&SinewClip>, out: Option<&mut SinewClipInfo>) -> bool {
    fills(out, || {
        let clip = &non_null(clip)?.0.value;
        Ok(SinewClipInfo { name: clip.name().into(), duration: clip.duration(), loops: clip.loops() })
    })
}

/// Overrules what it was packed with.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_clip_set_loops(clip: Option<&mut SinewClip>, loops: bool) -> bool {
    succeeds(|| non_null(clip).map(|clip| clip.0.value.set_loops(loops)))
}

/// Overwrites all of a pose with the clip's state at a time.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_clip_sample(clip: Option<&SinewClip>, seconds: f64, pose: Option<&mut SinewPose>) -> bool {
    succeeds(|| {
        let ForRig { rig, value: clip } = &non_null(clip)?.0;
        clip.sample(seconds, non_null(pose)?.on_mut(*rig)?);
        Ok(())
    })
}

/// One joint's local transform at a time, without the work of a whole pose.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_clip_sample_joint(
    clip: Option<&SinewClip>,
    seconds: f64,
    joint: usize,
    out: Option<&mut SinewTransform>,
) -> bool {
    fills(out, || {
        let clip = &non_null(clip)?.0.value;
        match clip.joint_count() {
            count if joint < count => Ok(clip.sample_joint(seconds, joint).into()),
            count => Err(format!("there is no joint {joint}: there are {count}").into()),
        }
    })
}

/// # Safety
/// `out` is null, or has room for `capacity` events.
unsafe fn write_events<'e>(
    events: impl Iterator<Item = &'e Event<'e>>,
    out: *mut SinewEvent,
    capacity: usize,
) -> Result<usize> {
    let (out, mut written) = (non_null(std::ptr::NonNull::new(out))?, 0);
    for event in events.take(capacity) {
        // SAFETY: it is within the capacity.
        unsafe { out.add(written).write(SinewEvent { name: event.name.into(), seconds: event.seconds }) };
        written += 1;
    }
    Ok(written)
}

/// Writes up to `capacity` of the events from `from` up to but not including `to`, and returns how many it wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_clip_events(
    clip: Option<&SinewClip>,
    from: f64,
    to: f64,
    events: *mut SinewEvent,
    capacity: usize,
) -> usize {
    // SAFETY: the caller has room for `capacity` events.
    guarded(|| unsafe { write_events(non_null(clip)?.0.value.events_between(from, to), events, capacity) })
}

/// The same for a clock that may run backwards. It then meets the events from `to` up to `from`, last first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_clip_events_crossed(
    clip: Option<&SinewClip>,
    from: f64,
    to: f64,
    events: *mut SinewEvent,
    capacity: usize,
) -> usize {
    // SAFETY: the caller has room for `capacity` events.
    guarded(|| unsafe { write_events(non_null(clip)?.0.value.events_crossed(from, to), events, capacity) })
}

/// The value of a named curve at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_clip_curve(
    clip: Option<&SinewClip>,
    name: *const c_char,
    seconds: f64,
    value: Option<&mut f32>,
) -> bool {
    fills(value, || {
        // SAFETY: the caller passes a C string.
        let (name, clip) = (unsafe { boundary::name(name) }?, &non_null(clip)?.0.value);
        let curve = clip.curves().iter().find(|curve| curve.name() == name);
        Ok(curve.ok_or_else(|| format!("there is no curve named `{name}`"))?.sample(clip.time_at(seconds)))
    })
}

/// Measures a clip at one joint. `travel` is a SinewTravel.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_root_motion_new(
    rig: Option<&SinewRig>,
    clip: Option<&SinewClip>,
    joint: usize,
    travel: u32,
) -> Option<Box<SinewRootMotion>> {
    makes(|| measured(rig, clip, (joint, travel), RootMotion::new).map(SinewRootMotion))
}

/// Checks the arguments of a call that measures a clip at one joint.
pub(crate) fn measured<T>(
    rig: Option<&SinewRig>,
    clip: Option<&SinewClip>,
    (joint, travel): (usize, u32),
    measure: fn(&Rig, &Clip, usize, Travel) -> T,
) -> Result<ForRig<T>> {
    const TRAVELS: [(SinewTravel, Travel); 3] = [
        (SinewTravel::Ground, Travel::Ground),
        (SinewTravel::GroundAndTurn, Travel::GroundAndTurn),
        (SinewTravel::Whole, Travel::Whole),
    ];
    let (rig, travel) = (non_null(rig)?, item(&TRAVELS, travel as usize, "kind of travel")?.1);
    item(rig.0.joints(), joint, "joint")?;
    Ok(ForRig::new(rig, measure(&rig.0, non_null(clip)?.0.on(rig.0.id())?, joint, travel)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_root_motion_free(motion: Option<Box<SinewRootMotion>>) {
    drop(motion);
}

/// How the character moves between two times of the clip that was measured, in its own space at `from`.
/// The pose is left as the clip has it at `to`, but in place.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_root_motion_advance(
    motion: Option<&SinewRootMotion>,
    clip: Option<&SinewClip>,
    from: f64,
    to: f64,
    pose: Option<&mut SinewPose>,
    moved: Option<&mut SinewTransform>,
) -> bool {
    fills(moved, || {
        let ForRig { rig, value: motion } = &non_null(motion)?.0;
        Ok(motion.advance(non_null(clip)?.0.on(*rig)?, from, to, non_null(pose)?.on_mut(*rig)?).into())
    })
}
