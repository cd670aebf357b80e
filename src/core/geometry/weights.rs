//! What can be wrong with one vertex's skin weights as a file has them.

/// Weights that were rounded to bytes or to two decimals miss 1 by less than this.
const SUM_TOLERANCE: f32 = 0.02;
/// A weight that is negative by less than this is a rounded zero.
const ROUNDING: f32 = 1e-4;

pub fn is_invalid(weight: f32) -> bool {
    weight < -ROUNDING || !weight.is_finite()
}

/// A vertex with no weights at all has another fault.
pub fn is_unnormalised(sum: f32) -> bool {
    sum > 0.0 && (sum - 1.0).abs() > SUM_TOLERANCE
}
