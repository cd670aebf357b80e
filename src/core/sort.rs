//! Sorts that are compiled once. Each call of the standard ones, and each `collect` into a tree, brings its own copy.

use std::collections::BTreeSet;

pub fn sort_f64(numbers: &mut [f64]) {
    numbers.sort_by(f64::total_cmp);
}

pub fn sort_f32(numbers: &mut [f32]) {
    numbers.sort_by(f32::total_cmp);
}

pub fn sort_indices(indices: &mut [usize]) {
    indices.sort_unstable();
}

/// Collects by inserting.
pub fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeSet<T> {
    let mut set = BTreeSet::new();
    set.extend(items);
    set
}

/// For code that is not hot: a stable sort by a key, in the order of [`f64::total_cmp`]. Each key is computed once.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_order_of_a_stable_sort() {
        // Every list of up to six keys from -1, 0 and 1.
        for (length, seed) in (0..=6).flat_map(|length| (0..3_i32.pow(length)).map(move |seed| (length, seed))) {
            let mut found: Vec<_> = (0..length).map(|index| (seed / 3_i32.pow(index) % 3 - 1, index)).collect();
            let mut expected = found.clone();
            expected.sort();
            sort_by_number(&mut found, |&(key, _)| key.into());
            assert_eq!(found, expected);
        }
    }
}
