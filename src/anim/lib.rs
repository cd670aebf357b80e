//! The passes over clips: moving them to another rig, changing their motion, and keeping paired characters together.

#[doc(hidden)]
pub mod gather;
mod kinematics;
mod morph_index;
pub mod motion;
pub mod pair;
#[doc(hidden)]
pub mod posture;
pub mod retarget;
mod solver;
#[doc(hidden)]
pub mod springs;
mod surface;
