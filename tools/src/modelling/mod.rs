//! Builds rigs, meshes and motion from numbers. Characters stand on y = 0 and face +z, with +x on their left.

pub mod assembly;
pub mod convention;
pub mod motion;
pub mod rig;
mod subdivision;
pub mod surface;
pub mod weights;

/// Eases from 0 at `from` to 1 at `to`, which may be the smaller.
pub fn ramp(from: f64, to: f64, at: f64) -> f64 {
    let part = ((at - from) / (to - from)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}

/// 1 at `centre`, easing to 0 at `radius` from it.
pub fn bump(centre: f64, radius: f64, at: f64) -> f64 {
    ramp(radius, 0.0, (at - centre).abs())
}
