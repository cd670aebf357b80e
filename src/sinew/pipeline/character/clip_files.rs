//! Reads a character's files of clips, and retargets them.

use sinew_anim::gather::name_takes_after_file;
use sinew_anim::motion::MotionOptions;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files;
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;
use sinew_rig::edit;
use sinew_rig::matching::{BoneMap, WhichRig};

use super::Reader;
use crate::maps;
use crate::pipeline::clips::{ClipSource, MotionReport, RetargetedClips};
use crate::pipeline::manifest::ClipFile;

pub(in crate::pipeline) fn retarget_files(
    files: &[ClipFile],
    body: &Scene,
    reader: &Reader,
    names_only: bool,
) -> Result<Warned<Vec<RetargetedClips>>> {
    Warned::gather(files.iter().par_map(|file| retarget_file(file, body, reader, names_only)))
}

/// `body` wears its outfits, so that it is the soles of its shoes that meet the floor.
///
/// With `names_only`, the clips get their names and lengths, and no keys.
pub(in crate::pipeline) fn retarget_file(
    file: &ClipFile,
    body: &Scene,
    reader: &Reader,
    names_only: bool,
) -> Result<Warned<RetargetedClips>> {
    let mut retarget = file.retarget.clone();
    retarget.map.iter_mut().for_each(|path| *path = reader.file(path));
    let map = if names_only { None } else { maps::load_for_retargeting(&retarget)?.bone_map };
    let Warned { value: (source, map), mut warnings } = read(file, map, reader)?;
    let value = if names_only {
        let clips = source.clips.iter().map(|clip| clip.blank_at_rate(clip.frame_rate));
        RetargetedClips {
            file: reader.folder.join(&file.input.path),
            clips: clips.collect(),
            motion: MotionOptions::default(),
            report: MotionReport::default(),
        }
    } else {
        let source = ClipSource { scene: &source, map: map.as_ref(), retarget: &retarget, motion: &file.motion };
        source.retarget_onto(body)?.drain_into(&mut warnings)
    };
    Ok(Warned { value, warnings })
}

/// The edited scene, and the map with its rest clip set aside.
fn read(file: &ClipFile, map: Option<BoneMap>, reader: &Reader) -> Result<Warned<(Scene, Option<BoneMap>)>> {
    let mut input = file.input.clone();
    input.options.parts.textures = false;
    let Warned { value: mut source, mut warnings } = reader.import(&input)?;
    source.require_clips()?;
    // A clip that is set aside would miss the new numbers, so then the rest clip must be among those that are kept.
    let map = if file.edit.renumbers_nodes() {
        map
    } else {
        map.map(|map| map.with_rest_clip_from(WhichRig::Source, &source.clips))
    };
    edit::edit(&mut source, &file.edit)?.drain_into(&mut warnings);
    if file.edit.rename.is_empty() {
        name_takes_after_file(&mut source);
    }
    if let Some(template) = &file.name {
        let folder = input.path.parent().and_then(|folder| folder.file_name()).unwrap_or_default().to_string_lossy();
        let fill = |text: &str| text.replace("{folder}", &folder).replace("{file}", &files::stem_of(&input.path));
        let around: Vec<_> = template.split("{clip}").map(fill).collect();
        source.clips.iter_mut().for_each(|clip| clip.name = around.join(&clip.name));
    }
    Ok(Warned { value: (source, map), warnings })
}
