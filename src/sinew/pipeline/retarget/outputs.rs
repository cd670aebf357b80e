//! Where `retarget`'s files go.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::{Clip, Property, Scene};
use sinew_core::parallel::Parallel;
use sinew_io::export::{Engine, ExportOptions};
use sinew_rig::edit::{self, EditOptions};

use super::BatchOptions;
use crate::export;
use crate::pipeline::clips::put_first;

/// The files of one target.
pub(super) enum Destination {
    Whole(PathBuf),
    /// One per new clip.
    Split(Vec<PathBuf>),
}

/// A destination for each target, with no file named twice, even on a system that ignores case.
pub(super) fn plan(
    output: &Path,
    targets: &[&Path],
    clips: &[&str],
    options: &BatchOptions,
) -> Result<Vec<Destination>> {
    if !files::names_folder(output) {
        if targets.len() > 1 || options.split || options.format.is_some() {
            return Err(Error::new(
                "output-is-file",
                "several targets, `--split` and `--format` need an output folder",
            )
            .help("give `-o` a name with no extension, or end it in a slash")
            .in_file(output));
        }
        return Ok(vec![Destination::Whole(output.to_owned())]);
    }
    let extension = options.format.as_deref().unwrap_or(if options.export.engine.is_some() { "fbx" } else { "glb" });
    let stems = targets.iter().map(|target| (files::stem_of(target), target.display().to_string()));
    let names = distinct_files(stems, extension)?;
    if !options.split {
        return Ok(names.iter().map(|name| Destination::Whole(output.join(name))).collect());
    }
    let files = distinct_files(clips.iter().map(|&clip| (clip.to_owned(), format!("the clip `{clip}`"))), extension)?;
    let split = |name: &String| {
        let folder = if targets.len() > 1 { output.join(files::stem_of(Path::new(name))) } else { output.to_owned() };
        let separator = options.export.engine.and_then(Engine::clip_separator).filter(|_| targets[0] != Path::new(""));
        let model = separator.map_or(String::new(), |it| format!("{}{it}", files::stem_of(Path::new(name))));
        Destination::Split(files.iter().map(|file| folder.join(format!("{model}{file}"))).collect())
    };
    Ok(names.iter().map(split).collect())
}

/// Each item is a name, and what to call its owner in an error.
fn distinct_files(items: impl Iterator<Item = (String, String)>, extension: &str) -> Result<Vec<String>> {
    let mut taken = BTreeMap::new();
    let files = items.map(|(name, owner)| {
        let file = FileNames::default().claim(&name, extension);
        match taken.insert(file.to_lowercase(), owner.clone()) {
            None => Ok(file),
            Some(earlier) => {
                Err(Error::new("name-collision", format!("{earlier} and {owner} would both go to `{file}`"))
                    .help("rename one of them, or write them in separate runs"))
            }
        }
    });
    files.collect()
}

impl Destination {
    /// Splits off the files of the first few clips.
    pub(super) fn take_first(&mut self, clips: usize) -> Self {
        match self {
            Self::Whole(path) => Self::Whole(path.clone()),
            Self::Split(paths) => Self::Split(paths.drain(..clips).collect()),
        }
    }

    pub(super) fn encode(
        &self,
        mut scene: Scene,
        clips: Vec<Clip>,
        export: &ExportOptions,
    ) -> Result<Warned<Vec<OutputFile>>> {
        match self {
            Self::Whole(path) => {
                let replaced = put_first(&mut scene, clips);
                let mut files = export::to_bytes(&scene, path, export)?;
                files.warnings.extend(replaced);
                Ok(files)
            }
            Self::Split(paths) => {
                let has_morph_tracks =
                    clips.iter().flat_map(|clip| &clip.tracks).any(|it| it.property == Property::MorphWeights);
                // Morph tracks cannot be written without their meshes.
                let mut options = EditOptions::default();
                options.drop_meshes = !has_morph_tracks;
                scene.clips = clips;
                let mut warnings = edit::edit(&mut scene, &options)?.warnings;
                let clips = std::mem::take(&mut scene.clips);
                let mut of_clip = export.clone();
                of_clip.is_one_clip = true;
                let encode = |(clip, path): (Clip, &PathBuf)| {
                    export::to_bytes(&scene.clone().with_clips(vec![clip]), path, &of_clip)
                };
                let files = Warned::gather(clips.into_iter().zip(paths).par_map(encode))?.drain_into(&mut warnings);
                Ok(Warned { value: files.into_iter().flatten().collect(), warnings })
            }
        }
    }
}
