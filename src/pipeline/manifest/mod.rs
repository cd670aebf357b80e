//! `sinew.toml`: from its keys to jobs, with every default filled in, every name checked and every path resolved.

mod jobs;
mod keys;
mod layer;
mod wardrobe;

use std::path::{Path, PathBuf};

pub(super) use jobs::{CharacterJob, ClipJob, Input, LookJob, PaintJob, Piece, PieceSource};
use keys::{Character, Format, Manifest};
use layer::Layer;
use toml::Spanned;

use crate::diagnostic::{Error, Result};
use crate::files::{FileNames, TomlText};
use crate::import::ImportOptions;
use crate::wardrobe::MergeOptions;

/// `output` replaces the manifest's own output folder.
pub(super) fn read(path: &Path, output: Option<&Path>) -> Result<Vec<CharacterJob>> {
    let text = TomlText::read(path)?;
    let manifest: Manifest = text.parse()?;
    if manifest.characters.is_empty() {
        return Err(Error::new("empty-manifest", "the manifest names no character")
            .help("add a table such as `[characters.hero]`, with a `body`")
            .in_file(path));
    }
    let folder = output.map_or_else(|| text.resolve(manifest.output.as_deref().unwrap_or("out")), Path::to_owned);
    let mut names = FileNames::default();
    let mut stem_for = |name: &str| folder.join(names.claim(name, "out")).with_extension("");
    let scopes =
        manifest.characters.iter().map(|(name, character)| Scope { text: &text, manifest: &manifest, name, character });
    scopes.map(|scope| scope.job(&mut stem_for)).collect()
}

/// One character, with what it inherits from.
struct Scope<'a> {
    text: &'a TomlText,
    manifest: &'a Manifest,
    name: &'a str,
    character: &'a Character,
}

impl Scope<'_> {
    /// `stem_for` turns a name into the path of some outputs, without their extensions.
    fn job(&self, stem_for: &mut impl FnMut(&str) -> PathBuf) -> Result<CharacterJob> {
        let Self { text, manifest, name, character } = *self;
        let formats = character.formats.as_deref().unwrap_or(&[Format::Glb, Format::Packed]);
        let exports = |stem: &Path| {
            formats.iter().filter_map(|format| Some(stem.with_added_extension(format.extension()?))).collect()
        };
        let (stem, pieces) = (stem_for(name), self.pieces()?);

        let mut looks = vec![LookJob { name: None, parts: Vec::new(), exports: exports(&stem) }];
        for (look, choices) in &character.looks {
            let exports = exports(&stem_for(&format!("{name}.{look}")));
            looks.push(LookJob { name: Some(look.clone()), parts: self.chosen_parts(choices, &pieces)?, exports });
        }
        let clips = character.clips.iter().map(|entry| {
            let mut retarget = Layer::merge([&manifest.retarget, &character.retarget, &entry.table.retarget]);
            self.resolve(&mut retarget.map);
            Ok(ClipJob {
                input: self.input(entry.file(&entry.table.file, text)?, &entry.table.import)?,
                edit: entry.table.edit.clone(),
                retarget,
                motion: Layer::merge([&manifest.motion, &character.motion, &entry.table.motion]),
            })
        });
        let body = &character.body;
        Ok(CharacterJob {
            name: name.to_owned(),
            body: Input {
                meshes: body.table.meshes.clone(),
                ..self.input(body.file(&body.table.file, text)?, &body.table.import)?
            },
            pieces,
            looks,
            skin_tone: character.skin_tone,
            skin_materials: character.skin_materials.clone(),
            clips: clips.collect::<Result<_>>()?,
            shape: character.shape.clone(),
            edit: character.edit.clone(),
            merge: MergeOptions { merge: character.merge, atlas: character.atlas, atlas_size: character.atlas_size },
            fit_check: Layer::merge([&manifest.fit_check, &character.fit_check]),
            packed: formats.contains(&Format::Packed).then(|| (stem, Layer::merge([&manifest.pack, &character.pack]))),
        })
    }

    fn input(&self, file: &Spanned<String>, own: &Layer<ImportOptions>) -> Result<Input> {
        let mut options = Layer::merge([&self.manifest.import, &self.character.import, own]);
        self.resolve(&mut options.texture_dirs);
        Ok(Input { path: self.text.existing_file(file)?, options, meshes: Vec::new() })
    }

    /// Paths inside options start from the manifest's folder, like all its others.
    fn resolve<'p>(&self, paths: impl IntoIterator<Item = &'p mut PathBuf>) {
        paths.into_iter().for_each(|path| *path = self.text.resolve(&path.to_string_lossy()));
    }
}
