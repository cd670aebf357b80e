//! Rotations that best take one set of vectors to another.

use glam::{DMat3, DQuat, DVec3};

use crate::sort::sort_f64;

/// An off-diagonal entry below this fraction of the matrix's sum is lost in an `f64`'s rounding.
const NEGLIGIBLE: f64 = 1e-18;
/// Jacobi's method converges quadratically, so this only bounds the loop.
const MAX_SWEEPS: usize = 64;

/// The rotation that brings each first vector closest to its second, in the least-squares sense.
///
/// This is Horn's method, so the result is never a mirror. When the vectors lie on one line, the
/// rotation about it is arbitrary: ask [`spread`] first.
pub fn fit_rotation(pairs: impl IntoIterator<Item = (DVec3, DVec3)>) -> DQuat {
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = sum_of_outer_products(pairs);
    let (values, vectors) = symmetric_eigen([
        [xx - yy - zz, xy + yx, zx + xz, yz - zy],
        [xy + yx, yy - xx - zz, yz + zy, zx - xz],
        [zx + xz, yz + zy, zz - xx - yy, xy - yx],
        [yz - zy, zx - xz, xy - yx, xx + yy + zz],
    ]);
    // Of equal maxima this takes the last, which is the identity when there is nothing to fit.
    let best = (0..4).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(3);
    DQuat::from_array(vectors[best]).normalize()
}

/// How far vectors are from lying on one line: 0 if they do, 1 if they fan out evenly in a plane or more.
pub fn spread(vectors: impl IntoIterator<Item = DVec3>) -> f64 {
    let (mut values, _) = symmetric_eigen(sum_of_outer_products(vectors.into_iter().map(|vector| (vector, vector))));
    sort_f64(&mut values);
    if values[2] > 0.0 { (values[1].max(0.0) / values[2]).sqrt() } else { 0.0 }
}

/// Entry `[i][j]` sums component `i` of each first vector times component `j` of its second.
fn sum_of_outer_products(pairs: impl IntoIterator<Item = (DVec3, DVec3)>) -> [[f64; 3]; 3] {
    let products = pairs.into_iter().map(|(from, to)| DMat3::from_cols(to * from.x, to * from.y, to * from.z));
    products.fold(DMat3::ZERO, |sum, product| sum + product).to_cols_array_2d()
}

/// The eigenvalues of a symmetric matrix, and a unit eigenvector for each, by Jacobi's rotations.
pub(crate) fn symmetric_eigen<const N: usize>(mut matrix: [[f64; N]; N]) -> ([f64; N], [[f64; N]; N]) {
    let mut vectors: [[f64; N]; N] = std::array::from_fn(|i| std::array::from_fn(|j| f64::from(i == j)));
    let negligible = NEGLIGIBLE * matrix.as_flattened().iter().map(|entry| entry.abs()).sum::<f64>();
    for _sweep in 0..MAX_SWEEPS {
        let mut settled = true;
        for (p, q) in (0..N).flat_map(|p| (p + 1..N).map(move |q| (p, q))) {
            if matrix[p][q].abs() > negligible {
                settled = false;
                let (sin, cos) = (0.5 * (2.0 * matrix[p][q] / (matrix[p][p] - matrix[q][q])).atan()).sin_cos();
                let rotate = |a: f64, b: f64| (cos * a + sin * b, cos * b - sin * a);
                for k in 0..N {
                    (matrix[p][k], matrix[q][k]) = rotate(matrix[p][k], matrix[q][k]);
                    (vectors[p][k], vectors[q][k]) = rotate(vectors[p][k], vectors[q][k]);
                }
                for row in &mut matrix {
                    (row[p], row[q]) = rotate(row[p], row[q]);
                }
                (matrix[p][q], matrix[q][p]) = (0.0, 0.0);
            }
        }
        if settled {
            break;
        }
    }
    (std::array::from_fn(|i| matrix[i][i]), vectors)
}
