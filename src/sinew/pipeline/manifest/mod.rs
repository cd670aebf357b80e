//! `sinew.toml`: from its keys to a plan, with every default filled in, every name checked and every pattern matched.

mod character;
mod finder;
mod help;
mod interaction;
mod keys;
mod layer;
mod options;
mod pattern;
mod plan;
#[cfg(feature = "schema")]
mod schema;
mod shorthand;
mod slot;
mod springs;
mod wardrobe;

use std::path::{Path, PathBuf};

use character::Scope;
use finder::Finder;
pub(super) use help::in_keys;
use keys::Manifest;
pub(super) use pattern::{Pattern, Search};
pub(super) use plan::{
    Character, ClipFile, Input, Interaction, Look, MaterialOverride, Plan, Wearable, WearableSource,
};
#[cfg(feature = "schema")]
pub use schema::manifest_schema;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::{FileNames, TomlText};

pub(super) const FILE_NAME: &str = "sinew.toml";
pub(super) const DEFAULT_OUTPUT: &str = "out";

/// Reads a manifest, or the `sinew.toml` in a folder. `output` replaces its own output folder.
pub(super) fn read(path: &Path, output: Option<&Path>) -> Result<Plan> {
    read_plan(path, output, false)
}

/// [`read`] for a sandbox that holds the inputs of only one job. Characters that make no sense there are left out.
pub(super) fn read_partly(path: &Path, output: Option<&Path>) -> Result<Plan> {
    read_plan(path, output, true)
}

fn read_plan(path: &Path, output: Option<&Path>, is_partial: bool) -> Result<Plan> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    if !path.exists() {
        let help = "name a manifest, or run `sinew init` in a folder of assets to write one";
        return Err(Error::new("unreadable-file", "the manifest does not exist").help(help).in_file(&path));
    }
    let text = TomlText::read(&path)?;
    let manifest: Manifest = text.parse()?;
    options::check(&manifest, &text).map_err(|error| in_keys(error.diagnostic().clone()))?;
    if manifest.characters.is_empty() && manifest.interactions.is_empty() {
        return Err(Error::new("empty-manifest", "the manifest names no character")
            .help("add a table such as `[characters.hero]`, with a `body`")
            .in_file(&path));
    }
    let own_output = text.resolve(manifest.output.as_deref().unwrap_or(DEFAULT_OUTPUT));
    let output = output.map_or_else(|| own_output.clone(), Path::to_owned);
    let finder = Finder::new(&text, [&own_output, &output], is_partial);

    let characters = manifest
        .characters
        .iter()
        .map(|(key, character)| Scope { finder: &finder, manifest: &manifest, character }.characters(key));
    let characters = joined(characters, is_partial)?;
    let interactions = manifest.interactions.iter().map(|entry| interaction::interactions(&finder, &manifest, entry));
    let interactions = joined(interactions, is_partial)?;
    let (files, searched, warnings) = finder.finish();
    Ok(Plan { folder: text.resolve(""), text, output, characters, interactions, files, searched, warnings })
}

fn joined<T>(lists: impl Iterator<Item = Result<Vec<T>>>, is_partial: bool) -> Result<Vec<T>> {
    let lists = lists.filter(|list| list.is_ok() || !is_partial).collect::<Result<Vec<_>>>()?;
    Ok(lists.into_iter().flatten().collect())
}

/// The file stem for a name. It never depends on other names, since a job in a sandbox may not know them, so two
/// names with the same stem are a conflict.
fn stem_for(name: &str) -> PathBuf {
    PathBuf::from(FileNames::default().claim(name, "out")).with_extension("")
}
