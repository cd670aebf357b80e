//! Warnings of what a format cannot hold.

use sinew_core::diagnostic::{Diagnostic, listed};

#[derive(Default)]
pub(super) struct Losses(pub(super) Vec<Diagnostic>);

impl Losses {
    /// One warning for all the things named, unless there are none.
    pub(super) fn note(&mut self, code: &'static str, what: &str, names: impl Iterator<Item = impl AsRef<str>>) {
        let names: Vec<_> = names.collect();
        if !names.is_empty() {
            let warning = Diagnostic::new(code, format!("{what}: {}", listed(names)));
            self.0.push(warning.help("write `.glb` or `.gltf` if that matters"));
        }
    }
}

/// The names of the items that pass a test.
macro_rules! named {
    ($items:expr, $test:expr) => {
        $items.iter().filter($test).map(|item| item.name.as_str())
    };
}
pub(super) use named;
