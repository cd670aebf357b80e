//! Rigs and their poses in world space, as every pass that moves a limb needs them.

pub(crate) mod body;
pub(crate) mod foot_contacts;
pub(crate) mod frame;
pub(crate) mod limb;
pub(crate) mod per_node;
pub(crate) mod rebake;
pub(crate) mod reference_pose;
pub(crate) mod slide;
pub(crate) mod timeline;
pub(crate) mod tracks;
