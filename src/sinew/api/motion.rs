//! What can be done to clips besides matching one rig to another: translation modes on a shared
//! hierarchy, mirroring, root motion and virtual bones.
//!
//! ```no_run
//! use sinew::motion::{self, MotionOptions, RootMotion};
//! let mut walk = sinew::import::read("walk.fbx", &Default::default())?.value;
//! let mut options = MotionOptions::default();
//! (options.mirror, options.root_motion) = (true, RootMotion::InPlace);
//! println!("it walked at {} m/s", motion::apply(&mut walk, &options)?.value[0].speed);
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_anim::motion::{
    Agreement, BoneMapReport, BoneMode, ModeRule, MotionOptions, RootMotion, SharedClips, Travel, VirtualBone, apply,
    share_clips,
};
