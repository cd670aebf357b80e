use sinew_formats::pair::{Placement, RootPath, Warp, WarpParts};

use crate::boundary::{self, Result, makes, non_null, succeeds};

/// A position in metres, and a yaw about the vertical in radians. At 0 it faces +Z, and at 90 degrees +X.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SinewPlacement {
    position: [f64; 3],
    yaw: f64,
}

impl From<Placement> for SinewPlacement {
    fn from(Placement { position, yaw }: Placement) -> Self {
        Self { position: position.into(), yaw }
    }
}

pub(crate) fn placement(pointer: Option<&SinewPlacement>) -> Result<Placement> {
    let SinewPlacement { position, yaw } = *non_null(pointer)?;
    if position.iter().all(|number| number.is_finite()) && yaw.is_finite() {
        Ok(Placement { position: position.into(), yaw })
    } else {
        Err("a placement is not finite".into())
    }
}

/// # Safety
/// As for [`boundary::slice`].
pub(crate) unsafe fn placements<'a>(first: *const SinewPlacement, count: usize) -> Result<&'a [Placement]> {
    const { assert!(size_of::<Placement>() == size_of::<SinewPlacement>() && align_of::<Placement>() == align_of::<f64>()) };
    // SAFETY: the caller vouches for the values. Both types are `repr(C)`, and hold four doubles in the same order.
    let (theirs, ours) = unsafe { (boundary::slice(first, count)?, boundary::slice(first.cast(), count)?) };
    theirs.iter().try_for_each(|one| placement(Some(one)).map(drop)).map(|()| ours)
}

pub(crate) fn finite(seconds: f64) -> Result<f64> {
    if seconds.is_finite() { Ok(seconds) } else { Err("a time is not finite".into()) }
}

/// A root's path, and a window in which it is steered to a target. Any number of characters can share one.
pub struct SinewWarp {
    path: RootPath,
    warp: Warp,
}

/// A span of a clip in seconds, and which parts of the root's placement to correct in it.
#[repr(C)]
pub struct SinewWindow {
    from: f64,
    to: f64,
    ground: bool,
    height: bool,
    facing: bool,
}

/// A warp for a clip on its own, such as a vault. `keys` are the root's placements, evenly spaced from 0 to `duration`
/// seconds, and are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_warp_new(
    keys: *const SinewPlacement,
    count: usize,
    duration: f64,
    window: Option<&SinewWindow>,
) -> Option<Box<SinewWarp>> {
    makes(|| {
        // SAFETY: the caller passes that many keys.
        let path = RootPath::new(duration, unsafe { placements(keys, count) }?.to_vec())?;
        let (window, mut parts) = (non_null(window)?, WarpParts::default());
        (parts.ground, parts.height, parts.facing) = (window.ground, window.height, window.facing);
        Ok(SinewWarp { warp: Warp::new(&path, window.from..window.to, parts)?, path })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_warp_free(warp: Option<Box<SinewWarp>>) {
    drop(warp);
}

/// Moves a root from where it is at one time to where it is at the next, so that it is at the target as the window
/// ends. The target may differ from call to call.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_warp_advance(
    warp: Option<&SinewWarp>,
    from: f64,
    to: f64,
    target: Option<&SinewPlacement>,
    root_to_world: Option<&mut SinewPlacement>,
) -> bool {
    succeeds(|| {
        let (SinewWarp { path, warp }, root) = (non_null(warp)?, non_null(root_to_world)?);
        *root = warp.advance(path, placement(Some(root))?, finite(from)?, finite(to)?, placement(target)?).into();
        Ok(())
    })
}
