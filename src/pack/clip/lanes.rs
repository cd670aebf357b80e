//! Arithmetic on all the frames of a block at once, in plain loops that the compiler vectorises.

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use glam::{Affine3A, Vec3};
use sinew_formats::clip::encoding::BLOCK_FRAMES;

/// A number on each frame of a block, or for each of its coefficients.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Lanes(pub(super) [f32; BLOCK_FRAMES]);

impl Lanes {
    #[inline(always)]
    pub(super) fn splat(number: f32) -> Self {
        Self([number; BLOCK_FRAMES])
    }

    #[inline(always)]
    pub(super) fn zip(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..BLOCK_FRAMES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub(super) fn map(self, change: impl Fn(f32) -> f32) -> Self {
        self.zip(self, |number, _| change(number))
    }

    #[inline(always)]
    pub(super) fn sum(self) -> f32 {
        let fours: [f32; 4] = from_fn(|n| (self.0[n] + self.0[n + 4]) + (self.0[n + 8] + self.0[n + 12]));
        (fours[0] + fours[2]) + (fours[1] + fours[3])
    }

    /// The sum of `rows`, each times one of these numbers.
    #[inline(always)]
    pub(super) fn linear_combination(&self, rows: &[Self; BLOCK_FRAMES]) -> Self {
        let mut sum = Self::default();
        for (&row, &weight) in rows.iter().zip(&self.0) {
            sum = sum + row * weight;
        }
        sum
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul);

impl Mul<f32> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self::splat(factor)
    }
}

/// An affine matrix, or a change in one, on each frame. It is indexed by column and then by row.
#[derive(Clone, Copy, Default)]
pub(super) struct AffineLanes(pub(super) [[Lanes; 3]; 4]);

impl AffineLanes {
    pub(super) fn from_frames(matrix_on: impl Fn(usize) -> Affine3A) -> Self {
        let mut matrix = Self::default();
        for lane in 0..BLOCK_FRAMES {
            for (lanes, number) in matrix.0.as_flattened_mut().iter_mut().zip(matrix_on(lane).to_cols_array()) {
                lanes.0[lane] = number;
            }
        }
        matrix
    }

    #[inline(always)]
    fn from_entries(entry: impl Fn(usize, usize) -> Lanes) -> Self {
        let mut matrix = Self::default();
        for column in 0..4 {
            for row in 0..3 {
                matrix.0[column][row] = entry(column, row);
            }
        }
        matrix
    }

    /// This matrix's linear part, applied to each column of another.
    pub(super) fn mul_linear(&self, other: &Self) -> Self {
        let ([x, y, z, _], other) = (&self.0, &other.0);
        Self::from_entries(|c, row| x[row] * other[c][0] + y[row] * other[c][1] + z[row] * other[c][2])
    }

    /// The product with a whole affine matrix.
    pub(super) fn mul_affine(&self, other: &Self) -> Self {
        let mut product = self.mul_linear(other);
        product.0[3] = from_fn(|row| product.0[3][row] + self.0[3][row]);
        product
    }

    pub(super) fn add_scaled(&mut self, other: &Self, factor: Lanes) {
        for (entry, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *entry = *entry + other * factor;
        }
    }

    pub(super) fn dot(&self, other: &Self) -> Lanes {
        self.0.as_flattened().iter().zip(other.0.as_flattened()).fold(Lanes::default(), |sum, (&a, &b)| sum + a * b)
    }

    #[inline(always)]
    pub(super) fn transform_point(&self, point: Vec3) -> [Lanes; 3] {
        let [x, y, z, translation] = &self.0;
        let row = |row: usize| x[row] * point.x + y[row] * point.y + z[row] * point.z + translation[row];
        [row(0), row(1), row(2)]
    }
}

/// The weighted second moments of a cloud of points `(x, y, z, 1)`, on each frame.
///
/// They give the sum of the squares of the displacements that a change in a matrix causes at those points.
#[derive(Clone, Copy, Default)]
pub(super) struct PointMoments([[Lanes; 4]; 4]);

impl PointMoments {
    /// Points that weigh 1 together.
    pub(super) fn of(points: &[Vec3]) -> Self {
        let moment = |i: usize, j: usize| points.iter().map(|p| p.extend(1.0)[i] * p.extend(1.0)[j]).sum::<f32>();
        Self(from_fn(|i| from_fn(|j| Lanes::splat(moment(i, j) / points.len() as f32))))
    }

    pub(super) fn mean_moments(&self) -> [[f64; 3]; 3] {
        from_fn(|i| from_fn(|j| self.0[i][j].sum().into()))
    }

    /// The same points with their weights multiplied by `factor`, and a point of `origin_weight` added at the origin.
    pub(super) fn reweighted(&self, factor: f32, origin_weight: f32) -> Self {
        let mut moments = *self;
        moments.0.as_flattened_mut().iter_mut().for_each(|moment| *moment = *moment * factor);
        moments.0[3][3] = moments.0[3][3] + Lanes::splat(origin_weight);
        moments
    }

    pub(super) fn add_transformed(&mut self, other: &Self, other_to_own: &AffineLanes) {
        let half = other.weighted(other_to_own).0;
        for (i, &first_moment) in half[3].iter().enumerate() {
            for j in 0..3 {
                self.0[i][j] = (0..4).fold(self.0[i][j], |sum, k| sum + half[k][i] * other_to_own.0[k][j]);
            }
            self.0[i][3] = self.0[i][3] + first_moment;
            self.0[3][i] = self.0[i][3];
        }
        self.0[3][3] = self.0[3][3] + other.0[3][3];
    }

    /// `change` times the moments. Its [`dot`](AffineLanes::dot) with another change sums, over the points, the dot
    /// products of the two displacements.
    pub(super) fn weighted(&self, change: &AffineLanes) -> AffineLanes {
        let ([x, y, z, translation], m) = (&change.0, &self.0);
        AffineLanes::from_entries(|c, row| {
            x[row] * m[c][0] + y[row] * m[c][1] + z[row] * m[c][2] + translation[row] * m[c][3]
        })
    }
}
