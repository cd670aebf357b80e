//! One table of `characters`, with what it inherits.

use std::path::{Path, PathBuf};

use sinew_anim::motion::{MotionOptions, RootMotion};
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::files::TomlText;
use sinew_dress::wardrobe::{MergeOptions, MeshFilter};
use sinew_io::export::ExportOptions;
use sinew_io::import::ImportOptions;
use toml::Spanned;

use super::finder::{Finder, as_path};
use super::keys::{BodyEntry, CharacterEntry, ClipEntry, Format, Manifest};
use super::layer::Layer;
use super::{Character, ClipFile, Input, Look, stem_for};

/// One character's entry, with the manifest that it inherits from.
pub(super) struct Scope<'a> {
    pub(super) finder: &'a Finder<'a>,
    pub(super) manifest: &'a Manifest,
    pub(super) character: &'a CharacterEntry,
}

impl<'a> Scope<'a> {
    /// One for each body.
    pub(super) fn characters(&self, key: &Spanned<String>) -> Result<Vec<Character>> {
        let body = self.get(|entry| &entry.body).ok_or_else(|| {
            let error =
                Error::new("malformed-toml", "missing key `body`").help("add it to this table or to `[defaults]`");
            self.finder.text.point_at(key.span(), error)
        })?;
        let is_declared = |name: &str| self.manifest.characters.contains_key(name);
        let written = body.file(&body.table.file, self.finder.text)?;
        let bodies = self.finder.named(key.get_ref(), written, &body.table.exclude, is_declared)?;
        bodies.into_iter().map(|(name, file)| self.character(name, file, &body.table)).collect()
    }

    fn character(&self, name: String, file: PathBuf, body: &BodyEntry) -> Result<Character> {
        let Self { finder: &Finder { text, .. }, manifest, character } = *self;
        let formats = self.get(|entry| &entry.formats).map_or(Format::DEFAULT, Vec::as_slice);
        let exports = |stem: &Path| {
            formats.iter().filter_map(|format| Some(stem.with_added_extension(format.extension()?))).collect()
        };
        let (stem, wearables) = (stem_for(&name), self.wearables()?);
        let mut looks = vec![Look { name: None, parts: Vec::new(), exports: exports(&stem) }];
        for (look, choices) in self.get(|entry| &entry.looks).into_iter().flatten() {
            let (parts, stem) = (self.chosen_parts(choices, &wearables)?, stem_for(&format!("{name}.{look}")));
            looks.push(Look { name: Some(look.clone()), parts, exports: exports(&stem) });
        }
        let is_on = |key| self.get(key) == Some(&true);
        let mut merge = MergeOptions::default();
        merge.merge = is_on(|entry| &entry.merge);
        merge.atlas = is_on(|entry| &entry.atlas);
        merge.atlas_size = self.get(|entry| &entry.atlas_size).copied();
        let pack = Layer::merge(text, &[&manifest.pack, &manifest.defaults.pack, &character.pack])?;
        Ok(Character {
            name,
            body: Input {
                meshes: MeshFilter { nodes: body.meshes.clone(), materials: body.with_materials.clone() },
                ..self.input(file, &[&body.import])?
            },
            wearables,
            looks,
            skin_tone: self.get(|entry| &entry.skin_tone).copied(),
            skin_materials: self.list(|entry| &entry.skin_materials).to_vec(),
            clips: self.clips()?,
            has_clip_files: !self.list(|entry| &entry.clips).is_empty(),
            added_bones: self.added_bones()?,
            shape: self.get(|entry| &entry.shape).cloned().unwrap_or_default(),
            edit: self.get(|entry| &entry.edit).cloned().unwrap_or_default(),
            merge,
            fit_check: Layer::merge(text, &[&manifest.fit_check, &manifest.defaults.fit_check, &character.fit_check])?,
            export: self.export()?,
            splits: self
                .list(|entry| &entry.split)
                .iter()
                .map(|it| (stem.join(it.format().extension()), it.format()))
                .collect(),
            packed: formats.contains(&Format::Packed).then_some((stem, pack)),
        })
    }

    fn export(&self) -> Result<ExportOptions> {
        let Self { finder, manifest, character } = *self;
        Layer::merge(finder.text, &[&manifest.export, &manifest.defaults.export, &character.export])
    }

    fn clips(&self) -> Result<Vec<ClipFile>> {
        let Self { finder, manifest, character } = *self;
        let (entries, mut clips) = (self.list(|entry| &entry.clips), Vec::new());
        for (entry, files) in entries.iter().zip(finder.list(entries, |it| (&it.file, &it.exclude))?) {
            let entry = &entry.table;
            let layers = [&manifest.retarget, &manifest.defaults.retarget, &character.retarget, &entry.retarget];
            let mut retarget = Layer::merge(finder.text, &layers)?;
            finder.option_files(&mut retarget.map)?;
            let shared = ClipFile {
                input: self.input(PathBuf::new(), &[&entry.import])?,
                name: entry.name.as_ref().map(|name| self.name_template(name)).transpose()?,
                edit: entry.edit.clone(),
                retarget,
                motion: self.motion(entry)?,
            };
            let each = |path| ClipFile { input: Input { path, ..shared.input.clone() }, ..shared.clone() };
            clips.extend(files.into_iter().map(each));
        }
        Ok(clips)
    }

    fn name_template(&self, template: &Spanned<String>) -> Result<String> {
        const PLACEHOLDERS: [&str; 3] = ["clip", "file", "folder"];
        let mut words = template.get_ref().split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let error = match words.find(|word| !PLACEHOLDERS.contains(word)) {
            Some(wrong) => Error::new("malformed-toml", format!("`{{{wrong}}}` stands for nothing"))
                .help(did_you_mean(wrong, PLACEHOLDERS)),
            None if template.get_ref().is_empty() => {
                Error::new("malformed-toml", "the name is empty").help("write one, or leave the key out")
            }
            None => return Ok(template.get_ref().clone()),
        };
        Err(self.finder.text.point_at(template.span(), error))
    }

    fn motion(&self, entry: &ClipEntry) -> Result<MotionOptions> {
        let Self { finder, manifest, character } = *self;
        Layer::merge(finder.text, &[&manifest.motion, &manifest.defaults.motion, &character.motion, &entry.motion])
    }

    /// Taken from the entries and not from their files, so that it is the same whichever files are at hand.
    fn added_bones(&self) -> Result<MotionOptions> {
        let mut all = MotionOptions::default();
        for entry in self.list(|entry| &entry.clips) {
            let motion = self.motion(&entry.table)?;
            if motion.root_motion == RootMotion::Extract {
                all.root_motion = RootMotion::Extract;
            }
            for bone in motion.virtual_bones {
                all.virtual_bones.extend((!all.virtual_bones.contains(&bone)).then_some(bone));
            }
        }
        Ok(all)
    }

    /// `own` are the entry's layers, from the outermost.
    pub(super) fn input(&self, path: PathBuf, own: &[&Layer<ImportOptions>]) -> Result<Input> {
        let Self { finder, manifest, character } = *self;
        let layers = [&[&manifest.import, &manifest.defaults.import, &character.import], own].concat();
        let mut options = import_options(finder.text, &layers)?;
        options.parts.polygons |= self.export()?.like_source;
        Ok(Input { path, options, meshes: MeshFilter::default() })
    }

    /// The character's own value for a key, or else the default one.
    pub(super) fn get<T>(&self, key: fn(&CharacterEntry) -> &Option<T>) -> Option<&'a T> {
        key(self.character).as_ref().or(key(&self.manifest.defaults).as_ref())
    }

    pub(super) fn list<T>(&self, key: fn(&CharacterEntry) -> &Option<Vec<T>>) -> &'a [T] {
        self.get(key).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn import_options(text: &TomlText, layers: &[&Layer<ImportOptions>]) -> Result<ImportOptions> {
    let mut options = Layer::merge(text, layers)?;
    options.texture_dirs.iter_mut().for_each(|folder| *folder = as_path(&folder.to_string_lossy()));
    Ok(options)
}
