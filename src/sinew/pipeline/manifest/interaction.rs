//! One table of `interactions`.

use sinew_core::diagnostic::Result;

use super::character::import_options;
use super::finder::Finder;
use super::keys::{Format, InteractionEntry, Manifest};
use super::layer::Layer;
use super::shorthand::FileOrTable;
use super::{Interaction, stem_for};

/// One for each file and format.
pub(super) fn interactions(
    finder: &Finder,
    manifest: &Manifest,
    (key, entry): (&String, &FileOrTable<InteractionEntry>),
) -> Result<Vec<Interaction>> {
    let InteractionEntry { file, exclude, formats, import, pair } = &entry.table;
    let is_declared = |name: &str| manifest.interactions.contains_key(name);
    let error = pair.error.or(Some(Layer::merge(finder.text, &[&manifest.pack])?.error));
    let mut all = Vec::new();
    for (name, file) in finder.named(key, entry.file(file, finder.text)?, exclude, is_declared)? {
        let stem = stem_for(&name);
        for format in formats.as_deref().unwrap_or(Format::DEFAULT) {
            let mut options = pair.clone();
            let output = if let Some(extension) = format.extension() {
                options.error = None;
                stem.with_added_extension(extension)
            } else {
                (options.seed, options.role, options.error) = (None, None, error);
                // A folder's name must not seem to have an extension.
                stem.to_string_lossy().replace('.', "_").into()
            };
            let name = format!("{name}:{}", format.extension().unwrap_or("packed"));
            let import = import_options(finder.text, &[&manifest.import, import])?;
            all.push(Interaction { name, file: file.clone(), output, import, options });
        }
    }
    Ok(all)
}
