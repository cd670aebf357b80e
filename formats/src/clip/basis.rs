//! The basis vectors over a block's frames: a transform like the DCT, made for smooth motion.

use std::array::from_fn;
use std::sync::OnceLock;

use super::encoding::BLOCK_FRAMES;

/// Every real eigenvalue is below 16, so this sorts the frames beyond a short block's end last.
const UNUSED_FRAME_EIGENVALUE: f64 = 100.0;
/// Jacobi's method converges quadratically, so this many sweeps are more than double precision can use.
const JACOBI_SWEEPS: usize = 10;
/// Relative to the diagonal. An entry this small is below double precision, and counts as zero.
const NEGLIGIBLE_OFF_DIAGONAL: f64 = 1e-17;

/// An orthonormal basis, indexed by frame and then by coefficient, with zeros beyond the block's length.
pub type Basis = [[f32; BLOCK_FRAMES]; BLOCK_FRAMES];

/// The basis of a block of 1 to [`BLOCK_FRAMES`] frames: a constant, a ramp, and then ever less smooth vectors.
#[inline]
pub fn basis(frames: usize) -> &'static Basis {
    static BASES: [OnceLock<Basis>; BLOCK_FRAMES] = [const { OnceLock::new() }; BLOCK_FRAMES];
    BASES[frames - 1].get_or_init(|| compute(frames))
}

fn compute(frames: usize) -> Basis {
    let mut roughness = [[0.0; BLOCK_FRAMES]; BLOCK_FRAMES];
    for first in 0..frames.saturating_sub(2) {
        let second_difference = [(first, 1.0), (first + 1, -2.0), (first + 2, 1.0)];
        for (row, a) in second_difference {
            second_difference.iter().for_each(|&(column, b)| roughness[row][column] += a * b);
        }
    }
    (frames..BLOCK_FRAMES).for_each(|frame| roughness[frame][frame] = UNUSED_FRAME_EIGENVALUE);
    let mut vectors = principal_axes(roughness);
    // The constant and the ramp share the eigenvalue 0, so they are picked and not computed.
    vectors[0] = [1.0; BLOCK_FRAMES];
    vectors[1] = from_fn(|frame| frames as f64 - 1.0 - 2.0 * frame as f64);
    let factors = vectors.map(|vector| vector[0].signum() / vector[..frames].iter().map(|x| x * x).sum::<f64>().sqrt());
    from_fn(|frame| from_fn(|k| if frame.max(k) < frames { (vectors[k][frame] * factors[k]) as f32 } else { 0.0 }))
}

/// The unit eigenvectors of a symmetric matrix, by increasing eigenvalue. Every machine computes the same bits.
pub fn principal_axes<const N: usize>(mut matrix: [[f64; N]; N]) -> [[f64; N]; N] {
    let mut axes: [[f64; N]; N] = from_fn(|row| from_fn(|column| f64::from(row == column)));
    for (p, q) in (0..JACOBI_SWEEPS).flat_map(|_| (0..N).flat_map(|p| (p + 1..N).map(move |q| (p, q)))) {
        if matrix[p][q].abs() <= NEGLIGIBLE_OFF_DIAGONAL * (matrix[p][p].abs() + matrix[q][q].abs()) {
            continue;
        }
        let cotangent = (matrix[q][q] - matrix[p][p]) / (2.0 * matrix[p][q]);
        let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let givens = |a: f64, b: f64| (cosine * (a - tangent * b), cosine * (tangent * a + b));
        for row in &mut matrix {
            (row[p], row[q]) = givens(row[p], row[q]);
        }
        for column in 0..N {
            (matrix[p][column], matrix[q][column]) = givens(matrix[p][column], matrix[q][column]);
            (axes[p][column], axes[q][column]) = givens(axes[p][column], axes[q][column]);
        }
    }
    let mut order: [usize; N] = from_fn(|axis| axis);
    order.sort_unstable_by(|&a, &b| matrix[a][a].total_cmp(&matrix[b][b]).then(a.cmp(&b)));
    order.map(|axis| axes[axis])
}
