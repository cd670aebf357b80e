//! `sinew.toml`: from its keys to a plan, with every default filled in, every name checked and every pattern matched.

mod character;
mod finder;
mod keys;
mod layer;
mod pattern;
mod plan;
mod schema;
mod wardrobe;

use std::path::{Path, PathBuf};

use character::Scope;
use finder::Finder;
use keys::Manifest;
pub(super) use pattern::{Pattern, Search};
pub(super) use plan::{Character, ClipFile, Input, Look, Piece, PieceSource, Plan, Repaint};
pub use schema::manifest_schema;

use crate::diagnostic::{Error, Result};
use crate::files::{FileNames, TomlText};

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
    if manifest.characters.is_empty() {
        return Err(Error::new("empty-manifest", "the manifest names no character")
            .help("add a table such as `[characters.hero]`, with a `body`")
            .in_file(&path));
    }
    let own_output = text.resolve(manifest.output.as_deref().unwrap_or(DEFAULT_OUTPUT));
    let output = output.map_or_else(|| own_output.clone(), Path::to_owned);
    let finder = Finder::new(&text, [&own_output, &output], is_partial);

    let (mut characters, mut names) = (Vec::new(), FileNames::default());
    let mut stem_for = |name: &str| PathBuf::from(names.claim(name, "out")).with_extension("");
    for (key, character) in &manifest.characters {
        match (Scope { finder: &finder, manifest: &manifest, character }).characters(key, &mut stem_for) {
            Ok(more) => characters.extend(more),
            Err(_) if is_partial => {}
            Err(error) => return Err(error),
        }
    }
    let (files, searched) = finder.finish();
    Ok(Plan { folder: text.resolve(""), text, output, characters, files, searched })
}
