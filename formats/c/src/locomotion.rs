use sinew_formats::locomotion::{BlendSpace, Crossfade, Gait, Inertializer, Playhead};

use crate::boundary::{self, fills, item, makes, non_null, succeeds};
use crate::clip::{SinewClip, measured};
use crate::pose::{ForRig, SinewPose};
use crate::rig::SinewRig;
use crate::values::SinewTransform;

/// How one clip moves a character, and when its feet are down.
pub struct SinewGait(ForRig<Gait>);

/// Looping clips at positions on a line or a plane, which are played with their feet in step.
pub struct SinewBlendSpace(ForRig<BlendSpace>);

/// Where one character is in a blend space.
pub struct SinewPlayhead(ForRig<Playhead>);

/// Hides a cut between two motions of one character, without playing the old one on.
pub struct SinewInertializer(ForRig<Inertializer>);

/// A gait at one time.
#[repr(C)]
pub struct SinewGaitState {
    /// Its mean, in metres a second in the character's own space.
    velocity: [f32; 3],
    /// Whether the left and the right foot are down.
    planted: [bool; 2],
}

/// What one frame of a blend space does to a character.
#[repr(C)]
pub struct SinewStride {
    /// The blended root motion, in the character's own space before the frame.
    moved: SinewTransform,
    /// Whether the left and the right foot are down.
    planted: [bool; 2],
    /// The clip with the most weight.
    leader: usize,
}

/// One clip of a blend space in the last frame.
#[repr(C)]
pub struct SinewPlayedClip {
    weight: f32,
    /// Its clock before and after.
    from: f64,
    to: f64,
}

/// Measures a clip at one joint. `travel` is a SinewTravel.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_gait_new(
    rig: Option<&SinewRig>,
    clip: Option<&SinewClip>,
    joint: usize,
    travel: u32,
) -> Option<Box<SinewGait>> {
    makes(|| measured(rig, clip, (joint, travel), Gait::new).map(SinewGait))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_gait_free(gait: Option<Box<SinewGait>>) {
    drop(gait);
}

/// Describes it at a time of its clip.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_gait_state(gait: Option<&SinewGait>, seconds: f64, out: Option<&mut SinewGaitState>) -> bool {
    let state = |gait: &Gait| SinewGaitState { velocity: gait.velocity().into(), planted: gait.planted(seconds) };
    fills(out, || Ok(state(&non_null(gait)?.0.value)))
}

/// `positions` has two numbers for each gait, of which the second is 0 on a line. The gaits are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_blend_space_new(
    gaits: *const *const SinewGait,
    positions: *const f32,
    count: usize,
) -> Option<Box<SinewBlendSpace>> {
    makes(|| {
        // SAFETY: the caller passes that many gaits, and twice as many numbers.
        let (gaits, positions) =
            unsafe { (boundary::handles(gaits, count)?, boundary::slice(positions.cast::<[f32; 2]>(), count)?) };
        let rig = item(gaits, 0, "gait")?.0.rig;
        let clips = gaits.iter().zip(positions).map(|(gait, &at)| Ok((at.into(), gait.0.on(rig)?.clone())));
        Ok(SinewBlendSpace(ForRig { rig, value: BlendSpace::new(clips.collect::<boundary::Result<Vec<_>>>()?)? }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_blend_space_free(space: Option<Box<SinewBlendSpace>>) {
    drop(space);
}

/// Plays `seconds` at a position, and overwrites a pose with the blend, in place. `clips` are those of the gaits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_blend_space_advance(
    space: Option<&SinewBlendSpace>,
    playhead: Option<&mut SinewPlayhead>,
    x: f32,
    y: f32,
    seconds: f32,
    clips: *const *const SinewClip,
    pose: Option<&mut SinewPose>,
    out: Option<&mut SinewStride>,
) -> bool {
    fills(out, || {
        let ForRig { rig, value: space } = &non_null(space)?.0;
        // SAFETY: the caller passes a clip for each gait.
        let (clips, playhead) =
            (unsafe { boundary::handles(clips, space.clips().len()) }?, non_null(playhead)?.0.on_mut(*rig)?);
        clips.iter().try_for_each(|clip| clip.0.on(*rig).map(drop))?;
        if playhead.weights().len() != clips.len() {
            return Err("the playhead was made for another blend space".into());
        }
        let pose = non_null(pose)?.on_mut(*rig)?;
        let stride = space.advance(playhead, [x, y].into(), seconds, |clip| &clips[clip].0.value, pose);
        Ok(SinewStride { moved: stride.moved.into(), planted: stride.planted, leader: stride.leader })
    })
}

/// At a landing of the left foot.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playhead_new(
    rig: Option<&SinewRig>,
    space: Option<&SinewBlendSpace>,
) -> Option<Box<SinewPlayhead>> {
    makes(|| {
        let rig = non_null(rig)?;
        Ok(SinewPlayhead(ForRig::new(rig, Playhead::new(&rig.0, non_null(space)?.0.on(rig.0.id())?))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_playhead_free(playhead: Option<Box<SinewPlayhead>>) {
    drop(playhead);
}

/// Moves to some steps after a landing of the left foot: 1 is a landing of the right.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playhead_set_steps(playhead: Option<&mut SinewPlayhead>, steps: f64) -> bool {
    succeeds(|| non_null(playhead).map(|playhead| playhead.0.value.set_steps(steps)))
}

/// Describes one of its clips, for that clip's events and curves.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playhead_clip(
    playhead: Option<&SinewPlayhead>,
    clip: usize,
    out: Option<&mut SinewPlayedClip>,
) -> bool {
    fills(out, || {
        let playhead = &non_null(playhead)?.0.value;
        let [from, to] = *item(playhead.spans(), clip, "clip")?;
        Ok(SinewPlayedClip { weight: playhead.weights()[clip], from, to })
    })
}

/// The weight of the new motion, from 0 to 1, some seconds into a crossfade.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_crossfade_weight(elapsed: f32, duration: f32) -> f32 {
    Crossfade::new(duration).advance(elapsed)
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_inertializer_new(rig: Option<&SinewRig>) -> Option<Box<SinewInertializer>> {
    makes(|| non_null(rig).map(|rig| SinewInertializer(ForRig::new(rig, Inertializer::new(&rig.0)))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_inertializer_free(inertializer: Option<Box<SinewInertializer>>) {
    drop(inertializer);
}

/// Says that the next pose is of another motion, and how long to take over the change.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_inertializer_start(inertializer: Option<&mut SinewInertializer>, seconds: f32) -> bool {
    succeeds(|| non_null(inertializer).map(|it| it.0.value.start(seconds)))
}

/// Takes the pose of each frame, which lasted `seconds`, and corrects it during a transition.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_inertializer_apply(
    inertializer: Option<&mut SinewInertializer>,
    pose: Option<&mut SinewPose>,
    seconds: f32,
) -> bool {
    succeeds(|| {
        let ForRig { rig, value } = &mut non_null(inertializer)?.0;
        non_null(pose)?.on_mut(*rig).map(|pose| value.apply(pose, seconds))
    })
}
