//! Lists that hold each item once.

/// The index of the first item that is the `same` as `item`, which is added if there is none.
pub fn find_or_push<T>(items: &mut Vec<T>, item: T, same: impl Fn(&T, &T) -> bool) -> usize {
    items.iter().position(|other| same(other, &item)).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
