//! The nearest of many points, in any number of dimensions.

/// A k-d tree. The middle entry of each run splits the rest of it.
pub struct PointTree<const N: usize>(Vec<Entry<N>>);

struct Entry<const N: usize> {
    point: [f64; N],
    index: usize,
    axis: usize,
}

impl<const N: usize> PointTree<N> {
    pub fn new(points: &[[f64; N]]) -> Self {
        let mut entries: Vec<_> =
            points.iter().zip(0..).map(|(&point, index)| Entry { point, index, axis: 0 }).collect();
        // Repeats would all have to be visited.
        entries.sort_by_key(|entry| entry.point.map(f64::to_bits));
        entries.dedup_by_key(|entry| entry.point);
        split(&mut entries);
        Self(entries)
    }

    /// The index of the nearest point, unless there are none.
    pub fn nearest(&self, to: [f64; N]) -> Option<usize> {
        let mut best = (f64::INFINITY, self.0.first()?.index);
        search(&self.0, &to, [0.0; N], &mut best);
        Some(best.1)
    }
}

fn split<const N: usize>(entries: &mut [Entry<N>]) {
    if entries.len() < 2 {
        return;
    }
    let extents: [f64; N] = std::array::from_fn(|axis| {
        let values = || entries.iter().map(|entry| entry.point[axis]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    });
    let axis = (0..N).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or_default();
    let (low, middle, high) =
        entries.select_nth_unstable_by(entries.len() / 2, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    middle.axis = axis;
    split(low);
    split(high);
}

/// `squared_gaps` is how far, along each axis, the entries are known to be.
fn search<const N: usize>(entries: &[Entry<N>], to: &[f64; N], mut squared_gaps: [f64; N], best: &mut (f64, usize)) {
    let (low, rest) = entries.split_at(entries.len() / 2);
    let Some((Entry { point, index, axis }, high)) = rest.split_first() else { return };
    let squared: f64 = point.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum();
    if squared < best.0 {
        *best = (squared, *index);
    }
    let across = to[*axis] - point[*axis];
    let (near, far) = if across < 0.0 { (low, high) } else { (high, low) };
    search(near, to, squared_gaps, best);
    squared_gaps[*axis] = across * across;
    if squared_gaps.iter().sum::<f64>() < best.0 {
        search(far, to, squared_gaps, best);
    }
}
