//! Writes binary FBX 7.4.

#[cfg(feature = "textures")]
mod baked_maps;
mod binary;
mod control_points;
mod deformers;
mod dialect;
mod document;
mod faces;
mod geometry;
mod keys;
mod losses;
mod materials;
mod meshes;
mod nodes;
mod record;
mod reshape;
mod takes;

use std::borrow::Cow;
use std::path::Path;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::{Clip, Property, Scene};
use sinew_core::parallel::Parallel;

use self::dialect::Dialect;
use self::document::Document;
use super::ExportOptions;

/// In frames a second: closer rates differ only by rounding.
const FRAME_RATE_TOLERANCE: f64 = 1e-6;

pub(super) fn encode(scene: &Scene, path: &Path, options: &ExportOptions) -> Result<Warned<Vec<OutputFile>>> {
    let (mut scene, mut warnings) = (Cow::Borrowed(scene), Vec::new());
    let dialect = Dialect::of(&scene, options, &mut warnings);
    reshape::apply(&mut scene, &dialect, &mut warnings);
    #[cfg(feature = "textures")]
    baked_maps::apply(&mut scene, &dialect);
    let separator = options.engine.and_then(|engine| engine.clip_separator());
    let is_one_take = scene.clips.len() == 1 && (scene.meshes.is_empty() || options.is_one_clip);
    let Some(separator) = separator.filter(|_| !is_one_take && !scene.clips.is_empty()) else {
        warnings.extend(losses::warnings(&scene, true));
        return Ok(Warned { value: vec![file(&scene, dialect, path)?], warnings });
    };

    warnings.extend(losses::warnings(&scene, false));
    let (mut names, stem) = (FileNames::default(), files::stem_of(path));
    let paths = takes::names(&scene)
        .into_iter()
        .map(|clip| path.with_file_name(format!("{stem}{separator}{}", names.claim(&clip, "fbx"))));
    let (paths, clips): (Vec<_>, _) = (paths.collect(), std::mem::take(&mut scene.to_mut().clips));

    // Morph tracks cannot be written without their meshes, and the other clips share one skeleton without them.
    let mut skeleton =
        scene.clone().into_owned().with_clips(clips.iter().filter(|it| !has_morphs(it)).cloned().collect());
    skeleton.remove_meshes(&Vec::from_iter(scene.mesh_instances().map(|(node, ..)| node)));
    let mut renumbered = std::mem::take(&mut skeleton.clips).into_iter();
    let with_base =
        |clip: Clip| if has_morphs(&clip) { Some((&*scene, clip)) } else { Some((&skeleton, renumbered.next()?)) };
    let clips: Vec<_> = clips.into_iter().filter_map(with_base).collect();
    let of_clip = |((base, clip), path): ((&Scene, Clip), std::path::PathBuf)| {
        file(&base.clone().with_clips(vec![clip]), dialect, &path)
    };
    let files = [file(&scene, dialect, path)].into_iter().chain(clips.into_iter().zip(paths).par_map(of_clip));
    Ok(Warned { value: files.collect::<Result<_>>()?, warnings })
}

fn has_morphs(clip: &Clip) -> bool {
    clip.tracks.iter().any(|track| track.property == Property::MorphWeights)
}

fn file(scene: &Scene, dialect: Dialect, path: &Path) -> Result<OutputFile> {
    let mut document = Document::new(dialect);
    let models = nodes::add(&mut document, scene);
    let channels = meshes::add(&mut document, scene, &models);
    let timeline = takes::add(&mut document, scene, &models, &channels)?;
    let bytes = binary::to_bytes(&document.into_records(timeline, scene.copyright.as_deref()))?;
    Ok(OutputFile { path: path.to_owned(), bytes })
}
