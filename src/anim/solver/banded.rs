//! The normal equations of a whole clip, in which each knot is coupled to the two on either side.

/// A symmetric positive definite band matrix with its right-hand side, solved by Cholesky factorisation.
pub(super) struct BandedSystem {
    knots: usize,
    /// Variables per knot.
    width: usize,
    /// A loop's knots are taken from both ends in turn, which keeps its seam inside a band of twice the width.
    is_folded: bool,
    /// Entries per row, the last of which is on the diagonal.
    band: usize,
    lower: Vec<f64>,
    right: Vec<f64>,
}

impl BandedSystem {
    pub(super) fn new(knots: usize, width: usize, is_loop: bool) -> Self {
        let band = if is_loop { 4 } else { 2 } * width + 1;
        Self {
            knots,
            width,
            is_folded: is_loop,
            band,
            lower: vec![0.0; knots * width * band],
            right: vec![0.0; knots * width],
        }
    }

    pub(super) fn clear(&mut self) {
        self.lower.fill(0.0);
        self.right.fill(0.0);
    }

    fn first_row(&self, knot: usize) -> usize {
        let from_end = self.knots - 1 - knot;
        self.width * if self.is_folded { (2 * knot).min(2 * from_end + 1) } else { knot }
    }

    fn entry(&mut self, row: usize, column: usize) -> &mut f64 {
        &mut self.lower[(row + 1) * self.band - 1 - (row - column)]
    }

    /// `hessian` is square, and only its lower triangle is read.
    pub(super) fn add_block(&mut self, knot: usize, hessian: &[f64], gradient: &[f64]) {
        let first = self.first_row(knot);
        for (row, entries) in hessian.chunks_exact(self.width).enumerate() {
            self.right[first + row] += gradient[row];
            (0..=row).for_each(|column| *self.entry(first + row, first + column) += entries[column]);
        }
    }

    /// Adds the square of a weighted sum of one variable over some knots, whose present value is `error`.
    pub(super) fn add_stencil(
        &mut self,
        variable: usize,
        knots: &[usize; 3],
        factors: &[f64],
        weight: f64,
        error: f64,
    ) {
        let rows = knots.map(|knot| self.first_row(knot) + variable);
        for (&row, factor) in rows.iter().zip(factors) {
            self.right[row] += weight * factor * error;
            for (&column, other) in rows.iter().zip(factors).filter(|&(&column, _)| column <= row) {
                *self.entry(row, column) += weight * factor * other;
            }
        }
    }

    /// Leaves the factor in place of the matrix, with reciprocals on its diagonal, and the solution for [`Self::step`].
    pub(super) fn solve(&mut self) {
        let (band, count) = (self.band, self.right.len());
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        for row in 0..count {
            let (above, rest) = self.lower.split_at_mut(row * band);
            let reach = row.min(band - 1);
            let own = &mut rest[band - 1 - reach..band];
            for at in 0..reach {
                let other = &above[(row - reach + at + 1) * band - 1 - at..][..=at];
                own[at] = (own[at] - dot(&own[..at], other)) * other[at];
            }
            own[reach] = (own[reach] - dot(&own[..reach], &own[..reach])).max(f64::MIN_POSITIVE).sqrt().recip();
            self.right[row] = (self.right[row] - dot(&own[..reach], &self.right[row - reach..row])) * own[reach];
        }
        for row in (0..count).rev() {
            let reach = row.min(band - 1);
            let own = &self.lower[(row + 1) * band - 1 - reach..][..=reach];
            self.right[row] *= own[reach];
            let value = self.right[row];
            self.right[row - reach..row].iter_mut().zip(own).for_each(|(earlier, factor)| *earlier -= factor * value);
        }
    }

    pub(super) fn step(&self, knot: usize) -> &[f64] {
        &self.right[self.first_row(knot)..][..self.width]
    }
}
