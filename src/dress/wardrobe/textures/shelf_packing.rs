//! Shelf packing of rectangles into a square.

use glam::UVec2;
use sinew_core::sort::sort_by_number;

/// The corner of each rectangle, in rows from the tallest down; `None` if they do not fit.
pub(super) fn pack(sizes: &[UVec2], side: u32) -> Option<Vec<UVec2>> {
    let mut tallest_first: Vec<_> = (0..sizes.len()).collect();
    sort_by_number(&mut tallest_first, |&index| -f64::from(sizes[index].y));
    let (mut corners, mut next_row) = (vec![UVec2::ZERO; sizes.len()], 0u32);
    // Where each row's free space begins.
    let mut rows: Vec<UVec2> = Vec::new();
    for index in tallest_first {
        let size = sizes[index];
        let row = rows.iter().position(|row| size.x <= side - row.x).unwrap_or_else(|| {
            rows.push(UVec2::new(0, next_row));
            next_row = next_row.saturating_add(size.y);
            rows.len() - 1
        });
        if size.x > side || next_row > side {
            return None;
        }
        corners[index] = rows[row];
        rows[row].x += size.x;
    }
    Some(corners)
}
