//! Solves sparse, symmetric, positive definite systems whose unknowns lie on a surface.

use glam::{DVec3, Vec3};

use super::bvh::halves;
use crate::sort::sort_indices;

/// The least fraction of its diagonal entry that a pivot keeps: a little above the rounding of an `f64`.
const MIN_PIVOT: f64 = 1e-14;
/// A set of unknowns this small fills in little, whatever its order.
const UNSPLIT_UNKNOWNS: usize = 16;

/// A sparse row, as (column, value). Entries of one column add up.
pub(super) type Row = Vec<(u32, f64)>;

/// The factors `L D Lᵀ` of a matrix, with its unknowns reordered to keep `L` sparse.
pub(super) struct Cholesky {
    /// The unknown that is eliminated at each step.
    order: Vec<u32>,
    /// The columns of `L`, below its unit diagonal.
    columns: Vec<Row>,
    diagonal: Vec<f64>,
}

impl Cholesky {
    /// `positions` says where each unknown lies.
    pub(super) fn new(rows: &[Row], positions: &[Vec3]) -> Self {
        let count = rows.len();
        let mut order = Vec::with_capacity(count);
        dissect(&mut positions.iter().copied().zip(0..).collect::<Vec<_>>(), rows, &mut vec![false; count], &mut order);
        let mut step_of = vec![0; count];
        order.iter().enumerate().for_each(|(step, &unknown)| step_of[unknown as usize] = step);

        let (mut columns, mut diagonal) = (vec![Row::new(); count], Vec::<f64>::with_capacity(count));
        let (mut dense, mut seen_at, mut pattern) = (vec![0.0; count], vec![usize::MAX; count], Vec::new());
        for (step, &unknown) in order.iter().enumerate() {
            for &(other, value) in rows[unknown as usize].iter().filter(|entry| step_of[entry.0 as usize] <= step) {
                let mut column = step_of[other as usize];
                dense[column] += value;
                // A column's first entry is its parent in the elimination tree, and this row fills in all the way up.
                while column < step && seen_at[column] != step {
                    seen_at[column] = step;
                    pattern.push(column);
                    column = columns[column].first().map_or(step, |entry| entry.0 as usize);
                }
            }
            sort_indices(&mut pattern);
            let own = std::mem::take(&mut dense[step]);
            let mut pivot = own;
            for column in pattern.drain(..) {
                let value = std::mem::take(&mut dense[column]);
                columns[column].iter().for_each(|&(row, entry)| dense[row as usize] -= entry * value);
                pivot -= value * value / diagonal[column];
                columns[column].push((step as u32, value / diagonal[column]));
            }
            // Rounding can use up the pivot of a nearly singular system.
            diagonal.push(pivot.max(own * MIN_PIVOT).max(f64::MIN_POSITIVE));
        }
        Self { order, columns, diagonal }
    }

    /// Solves for three right-hand sides at once.
    pub(super) fn solve(&self, mut values: Vec<DVec3>) -> Vec<DVec3> {
        let mut work: Vec<_> = self.order.iter().map(|&unknown| values[unknown as usize]).collect();
        for (step, column) in self.columns.iter().enumerate() {
            let value = work[step];
            column.iter().for_each(|&(row, entry)| work[row as usize] -= value * entry);
        }
        for (step, column) in self.columns.iter().enumerate().rev() {
            let later: DVec3 = column.iter().map(|&(row, entry)| work[row as usize] * entry).sum();
            work[step] = work[step] / self.diagonal[step] - later;
            values[self.order[step] as usize] = work[step];
        }
        values
    }
}

/// Nested dissection: orders each half, and then the unknowns that join the two.
fn dissect(items: &mut [(Vec3, u32)], rows: &[Row], is_beyond: &mut [bool], order: &mut Vec<u32>) {
    if items.len() <= UNSPLIT_UNKNOWNS {
        return order.extend(items.iter().map(|item| item.1));
    }
    let [near, far] = halves(items);
    far.iter().for_each(|item| is_beyond[item.1 as usize] = true);
    let (separator, mut inner): (Vec<_>, Vec<_>) =
        near.iter().partition(|item| rows[item.1 as usize].iter().any(|entry| is_beyond[entry.0 as usize]));
    far.iter().for_each(|item| is_beyond[item.1 as usize] = false);
    dissect(&mut inner, rows, is_beyond, order);
    dissect(far, rows, is_beyond, order);
    order.extend(separator.iter().map(|item: &(Vec3, u32)| item.1));
}
