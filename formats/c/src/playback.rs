use std::sync::Arc;

use sinew_formats::pair::{Playback, RoleState, Signal};

use crate::boundary::{Result, fills, guarded, item, makes, non_null, succeeds};
use crate::interaction::{SinewInteraction, actors_of};
use crate::warp::{SinewPlacement, finite, placement};

/// One performance of an interaction at a time, with all its roles on one clock.
pub struct SinewPlayback {
    playback: Playback,
    signals: Vec<SinewSignal>,
}

/// What has happened to a role.
#[repr(C)]
pub enum SinewSignalKind {
    /// It has started its clip: apply its hints.
    Joined,
    /// It has reached the end of its clip: restore what they replaced.
    Left,
    /// It has left before that.
    Interrupted,
}

/// `kind` is a SinewSignalKind.
#[repr(C)]
pub struct SinewSignal {
    kind: u32,
    role: usize,
}

/// Sample the role's clip at `seconds`, draw that pose at `clip_to_world`, and put the actor at `actor_to_world`.
#[repr(C)]
pub struct SinewRoleState {
    is_playing: bool,
    seconds: f64,
    actor_to_world: SinewPlacement,
    clip_to_world: SinewPlacement,
}

/// Runs a call that signals, and keeps its signals for the caller to read.
fn signalling(playback: Option<&mut SinewPlayback>, call: impl FnOnce(&mut Playback) -> Result<&[Signal]>) -> bool {
    succeeds(|| {
        let SinewPlayback { playback, signals } = non_null(playback)?;
        signals.clear();
        signals.extend(call(playback)?.iter().filter_map(|signal| {
            let (kind, role) = match *signal {
                Signal::Joined(role) => (SinewSignalKind::Joined, role),
                Signal::Left(role) => (SinewSignalKind::Left, role),
                Signal::Interrupted(role) => (SinewSignalKind::Interrupted, role),
                _ => return None,
            };
            Some(SinewSignal { kind: kind as u32, role })
        }));
        Ok(())
    })
}

fn role_of(playback: &Playback, role: usize) -> Result<usize> {
    item(playback.interaction().roles(), role, "role").map(|_| role)
}

/// A playback in which nobody plays yet.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_new(interaction: Option<&SinewInteraction>) -> Option<Box<SinewPlayback>> {
    makes(|| {
        let interaction = Arc::clone(&non_null(interaction)?.0);
        Ok(SinewPlayback {
            signals: Vec::with_capacity(2 * interaction.roles().len()),
            playback: Playback::new(interaction),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_free(playback: Option<Box<SinewPlayback>>) {
    drop(playback);
}

/// Starts a set at time 0, with an actor for each role where it stands now. Whoever still plays is interrupted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_playback_start(
    playback: Option<&mut SinewPlayback>,
    set: usize,
    actors: *const SinewPlacement,
    actor_count: usize,
) -> bool {
    signalling(playback, |playback| {
        item(playback.interaction().sets(), set, "set")?;
        // SAFETY: the caller passes that many actors.
        let actors = unsafe { actors_of(playback.interaction(), actors, actor_count) }?;
        Ok(playback.start(set, actors))
    })
}

/// Moves the clock on by so many seconds, and every role with it.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_advance(playback: Option<&mut SinewPlayback>, seconds: f64) -> bool {
    signalling(playback, |playback| Ok(playback.advance(finite(seconds)?)))
}

/// Interrupts one role. The others go on.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_leave(playback: Option<&mut SinewPlayback>, role: usize) -> bool {
    signalling(playback, |playback| role_of(playback, role).map(|role| playback.leave(role)))
}

/// Interrupts every role.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_stop(playback: Option<&mut SinewPlayback>) -> bool {
    signalling(playback, |playback| Ok(playback.stop()))
}

/// The signals of the last call to start, advance, leave or stop. They last until the next of those.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_signals(
    playback: Option<&SinewPlayback>,
    count: Option<&mut usize>,
) -> *const SinewSignal {
    guarded(|| {
        let signals = &non_null(playback)?.signals;
        *non_null(count)? = signals.len();
        Ok(signals.as_ptr())
    })
}

/// Where a role is now. After it has left, this stays as it was then.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_role(
    playback: Option<&SinewPlayback>,
    role: usize,
    out: Option<&mut SinewRoleState>,
) -> bool {
    fills(out, || {
        let playback = &non_null(playback)?.playback;
        let RoleState { is_playing, seconds, actor_to_world, clip_to_world, .. } =
            playback.role(role_of(playback, role)?);
        Ok(SinewRoleState {
            is_playing,
            seconds,
            actor_to_world: actor_to_world.into(),
            clip_to_world: clip_to_world.into(),
        })
    })
}

/// Says where an actor really is, after a collision. An open window makes up the difference.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_set_actor(
    playback: Option<&mut SinewPlayback>,
    role: usize,
    actor_to_world: Option<&SinewPlacement>,
) -> bool {
    succeeds(|| {
        let playback = &mut non_null(playback)?.playback;
        playback.set_actor(role_of(playback, role)?, placement(actor_to_world)?);
        Ok(())
    })
}

/// Moves a warp point from where starting found it. Call it every frame for a target that moves.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_playback_set_warp_point(
    playback: Option<&mut SinewPlayback>,
    point: usize,
    point_to_world: Option<&SinewPlacement>,
) -> bool {
    succeeds(|| {
        let playback = &mut non_null(playback)?.playback;
        item(playback.interaction().warp_points(), point, "warp point")?;
        playback.set_warp_point(point, placement(point_to_world)?);
        Ok(())
    })
}
