//! Keeps names distinct by numbering the repeats: `walk`, `walk_2`, `walk_3`.

use rustc_hash::{FxHashMap, FxHashSet};

/// Hands out names that differ from all that it gave before.
#[derive(Default)]
pub struct Numbering {
    /// Each name given, with the last number that was tried after it, so that many repeats stay quick.
    taken: FxHashMap<String, usize>,
}

impl Numbering {
    /// One that has given out some names already, each as its key.
    pub fn after(keys: impl IntoIterator<Item = String>) -> Self {
        Self { taken: keys.into_iter().map(|key| (key, 1)).collect() }
    }

    /// Two names are the same if `key` makes them so.
    pub fn claim(&mut self, stem: &str, key: impl Fn(&str) -> String) -> String {
        let (mut name, mut number) = (stem.to_owned(), self.taken.get(&key(stem)).copied().unwrap_or(1));
        while self.taken.contains_key(&key(&name)) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        self.taken.extend([(key(&name), 1), (key(stem), number)]);
        name
    }
}

/// The names, with a number after each that repeats an earlier one.
pub fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut numbering = Numbering::default();
    names.into_iter().map(|name| numbering.claim(&name, str::to_owned)).collect()
}

/// `wanted`, or its first numbered form that is not `taken`.
pub(crate) fn unused<'a>(wanted: &str, taken: impl Iterator<Item = &'a str>) -> String {
    let endings: FxHashSet<_> = taken.filter_map(|name| name.strip_prefix(wanted)).collect();
    let mut candidates = std::iter::once(String::new()).chain((2..).map(|number| format!("_{number}")));
    format!("{wanted}{}", candidates.find(|ending| !endings.contains(&**ending)).unwrap_or_default())
}
