//! `sinew.toml`: what its keys are, and the jobs that they describe.

mod layer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use layer::{FileOrTable, Layer};
use serde::Deserialize;
use toml::Spanned;

use crate::compress::PackOptions;
use crate::diagnostic::{Error, Result};
use crate::edit::EditOptions;
use crate::files::{FileNames, TomlText};
use crate::import::ImportOptions;
use crate::retarget::RetargetOptions;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    output: Option<String>,
    #[serde(default)]
    import: Layer<ImportOptions>,
    #[serde(default)]
    retarget: Layer<RetargetOptions>,
    #[serde(default)]
    pack: Layer<PackOptions>,
    #[serde(default)]
    characters: BTreeMap<String, Character>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Character {
    body: FileOrTable<ModelEntry>,
    #[serde(default)]
    outfits: Vec<FileOrTable<ModelEntry>>,
    #[serde(default)]
    clips: Vec<FileOrTable<ClipEntry>>,
    formats: Option<Vec<Format>>,
    #[serde(default)]
    import: Layer<ImportOptions>,
    #[serde(default)]
    retarget: Layer<RetargetOptions>,
    #[serde(default)]
    edit: EditOptions,
    #[serde(default)]
    pack: Layer<PackOptions>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelEntry {
    file: Option<Spanned<String>>,
    #[serde(default)]
    import: Layer<ImportOptions>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClipEntry {
    file: Option<Spanned<String>>,
    #[serde(default)]
    import: Layer<ImportOptions>,
    #[serde(default)]
    edit: EditOptions,
    #[serde(default)]
    retarget: Layer<RetargetOptions>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Glb,
    Gltf,
    Vrm,
    Fbx,
    Packed,
}

/// One character, with every default filled in and every path resolved.
pub(super) struct CharacterJob {
    pub(super) name: String,
    pub(super) body: Input,
    pub(super) outfits: Vec<Input>,
    pub(super) clips: Vec<ClipJob>,
    pub(super) edit: EditOptions,
    pub(super) exports: Vec<PathBuf>,
    /// The folder for the native files, if they are wanted.
    pub(super) packed: Option<(PathBuf, PackOptions)>,
}

pub(super) struct Input {
    pub(super) path: PathBuf,
    pub(super) options: ImportOptions,
}

pub(super) struct ClipJob {
    pub(super) input: Input,
    pub(super) edit: EditOptions,
    pub(super) retarget: RetargetOptions,
}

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
    let jobs = manifest.characters.iter().map(|(name, character)| {
        let stem = Path::new(&names.claim(name, "out")).with_extension("");
        character.job(name, &folder.join(stem), &manifest, &text)
    });
    jobs.collect()
}

impl Character {
    /// `stem` is the path of its outputs, without their extensions.
    fn job(&self, name: &str, stem: &Path, manifest: &Manifest, text: &TomlText) -> Result<CharacterJob> {
        let input = |file: Result<&Spanned<String>>, own: &Layer<ImportOptions>| -> Result<Input> {
            let mut options = Layer::merge([&manifest.import, &self.import, own]);
            options.texture_dirs.iter_mut().for_each(|folder| *folder = text.resolve(&folder.to_string_lossy()));
            Ok(Input { path: text.existing_file(file?)?, options })
        };
        let model = |entry: &FileOrTable<ModelEntry>| input(entry.file(&entry.table.file, text), &entry.table.import);
        let clips = self.clips.iter().map(|entry| {
            Ok(ClipJob {
                input: input(entry.file(&entry.table.file, text), &entry.table.import)?,
                edit: entry.table.edit.clone(),
                retarget: Layer::merge([&manifest.retarget, &self.retarget, &entry.table.retarget]),
            })
        });
        let formats = self.formats.as_deref().unwrap_or(&[Format::Glb, Format::Packed]);
        let exports = [(Format::Glb, "glb"), (Format::Gltf, "gltf"), (Format::Vrm, "vrm"), (Format::Fbx, "fbx")];
        let exports = exports.into_iter().filter(|(format, _)| formats.contains(format));
        Ok(CharacterJob {
            name: name.to_owned(),
            body: model(&self.body)?,
            outfits: self.outfits.iter().map(model).collect::<Result<_>>()?,
            clips: clips.collect::<Result<_>>()?,
            edit: self.edit.clone(),
            exports: exports.map(|(_, extension)| stem.with_added_extension(extension)).collect(),
            packed: formats
                .contains(&Format::Packed)
                .then(|| (stem.to_owned(), Layer::merge([&manifest.pack, &self.pack]))),
        })
    }
}
