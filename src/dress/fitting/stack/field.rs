//! A smooth amount over the skin, which every layer of cloth above one spot reads alike.
//!
//! It is kept on a sparse grid, so that it is as fine on a coarse body as on a dense one, and reaches across the gaps
//! between a garment's islands.

use std::collections::BinaryHeap;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

/// As a fraction of the body's size, 2 cm on a person. Cloth should not bend more sharply than that.
const CELL: f32 = 0.01;

pub(super) struct SkinField {
    cell: f32,
    amounts: FxHashMap<IVec3, f32>,
}

impl SkinField {
    /// The least field that has each amount at its position, and falls by at most `fall` over the body's size.
    pub(super) fn over(sources: &[(Vec3, f32)], fall: f32, body_size: f32) -> Self {
        let mut field = Self { cell: CELL * body_size, amounts: FxHashMap::default() };
        for &(at, amount) in sources.iter().filter(|source| source.1 > 0.0) {
            field.corners(at).for_each(|(corner, _)| _ = field.raise(corner, amount));
        }
        let steps =
            (0..27).map(|step| IVec3::new(step % 3, step / 3 % 3, step / 9) - 1).filter(|it| *it != IVec3::ZERO);
        let steps: Vec<_> = steps.map(|step| (step, step.as_vec3().length() * fall * CELL)).collect();
        // Positive floats sort as their bits do.
        let mut highest_first: BinaryHeap<_> =
            field.amounts.iter().map(|(at, it)| (it.to_bits(), at.to_array())).collect();
        while let Some((bits, at)) = highest_first.pop() {
            let (at, amount) = (IVec3::from_array(at), f32::from_bits(bits));
            if field.amounts[&at] > amount {
                continue;
            }
            for &(step, drop) in steps.iter().filter(|step| amount > step.1) {
                if field.raise(at.wrapping_add(step), amount - drop) {
                    highest_first.push(((amount - drop).to_bits(), at.wrapping_add(step).to_array()));
                }
            }
        }
        field
    }

    pub(super) fn at(&self, position: Vec3) -> f32 {
        self.corners(position).filter_map(|(corner, weight)| Some(self.amounts.get(&corner)? * weight)).sum()
    }

    fn raise(&mut self, corner: IVec3, amount: f32) -> bool {
        let entry = self.amounts.entry(corner).or_default();
        std::mem::replace(entry, entry.max(amount)) < amount
    }

    /// The corners of the cell around a position, with their trilinear weights.
    fn corners(&self, position: Vec3) -> impl Iterator<Item = (IVec3, f32)> + use<> {
        let in_cells = position / self.cell;
        let (low, fraction) = (in_cells.floor().as_ivec3(), in_cells - in_cells.floor());
        (0..8).map(move |corner| {
            let step = IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
            (low.wrapping_add(step), (1.0 - step.as_vec3() - fraction).abs().element_product())
        })
    }
}
