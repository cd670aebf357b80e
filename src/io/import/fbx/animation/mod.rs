//! Reads takes as curves in layers, and bakes those to keys.

mod channel;
mod clips;
mod curve;
mod keys;
mod reduce;
mod sample;
mod take;
mod tangents;

pub(super) use self::channel::Channel;
pub(super) use self::clips::bake;
pub(super) use self::curve::Curve;
pub(super) use self::sample::Drivers;
pub(super) use self::take::{Take, read_takes};

pub(super) const TRANSLATION: &str = "Lcl Translation";
pub(super) const ROTATION: &str = "Lcl Rotation";
pub(super) const SCALING: &str = "Lcl Scaling";
