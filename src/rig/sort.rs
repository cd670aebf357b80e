//! Sorting for code that is not hot. Each call of the standard sorts compiles its own copy of them; these calls share one.

/// A stable sort by a key, in the order of [`f64::total_cmp`]. Each key is computed once.
pub fn sort_by_number<T>(items: &mut [T], key: impl FnMut(&T) -> f64) {
    for (index, other) in sorting_swaps(items.iter().map(key).collect()).into_iter().enumerate() {
        items.swap(index, other);
    }
}

/// For each index in turn, the one to swap it with.
fn sorting_swaps(keys: Vec<f64>) -> Vec<usize> {
    let mut swaps: Vec<_> = (0..keys.len()).collect();
    swaps.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
    for index in 0..swaps.len() {
        // An earlier swap may have moved the wanted item, so follow it.
        while swaps[index] < index {
            swaps[index] = swaps[swaps[index]];
        }
    }
    swaps
}
