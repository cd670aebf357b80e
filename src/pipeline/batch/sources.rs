//! Finds, reads and names a batch's clips.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::BatchOptions;
use crate::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use crate::files;
use crate::gather::name_takes_after_file;
use crate::import::{self, ImportOptions};
use crate::model::Scene;

const CLIP_EXTENSIONS: [&str; 5] = ["fbx", "glb", "gltf", "bvh", "vrma"];

/// The scenes of some files, and of the files in some folders.
pub(super) fn read(paths: &[PathBuf], reading: &ImportOptions) -> Result<Warned<Vec<Scene>>> {
    let listed = paths.iter().map(|path| if path.is_dir() { files_in(path) } else { Ok(vec![path.clone()]) });
    let listed = listed.collect::<Result<Vec<_>>>()?.concat();
    let Warned { value: mut scenes, mut warnings } = import::read_models(&listed, reading)?;
    let is_batch = scenes.len() > 1 || listed != paths;
    for scene in &mut scenes {
        match scene.require_clips() {
            Err(error) if scene.sources.iter().take(1).all(|file| paths.contains(file)) => return Err(error),
            Err(error) => warnings.push(Diagnostic { help: None, ..error.diagnostic().clone() }),
            Ok(()) if is_batch => name_takes_after_file(scene),
            Ok(()) => {}
        }
    }
    Ok(Warned { value: scenes, warnings })
}

/// The scenes that have some of the wanted clips, with only those, under their new names.
pub(super) fn choose(mut scenes: Vec<Scene>, options: &BatchOptions) -> Result<Warned<Vec<Scene>>> {
    let mut warnings = Vec::new();
    pick(&mut scenes, &options.clips)?;
    scenes.retain(|scene| !scene.clips.is_empty());
    if scenes.is_empty() {
        return Err(Error::new("no-clips", "none of the files has a clip").help("name files with animation"));
    }
    rename(&mut scenes, options, &mut warnings)?;
    Ok(Warned { value: scenes, warnings })
}

/// Sorted, and without the folders inside it.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|cause| {
        Error::new("unreadable-file", format!("cannot list the folder: {cause}"))
            .help("check its permissions")
            .in_file(folder)
    })?;
    let is_hidden = |path: &Path| files::stem_of(path).starts_with('.');
    paths.retain(|path| CLIP_EXTENSIONS.contains(&&*files::extension_of(path)) && !is_hidden(path) && !path.is_dir());
    paths.sort();
    if paths.is_empty() {
        return Err(Error::new("no-clips", "the folder has no FBX, glTF or BVH files")
            .help("name the folder that holds them; those inside it are not searched")
            .in_file(folder));
    }
    Ok(paths)
}

fn pick(scenes: &mut [Scene], names: &[String]) -> Result<()> {
    if let [scene] = scenes {
        return scene.keep_clips(names);
    }
    let all = || scenes.iter().flat_map(|scene| &scene.clips).map(|clip| clip.name.as_str());
    if let Some(name) = names.iter().find(|&name| all().all(|known| known != name)) {
        return Err(Error::new("unknown-clip", format!("no file has a clip `{name}`")).help(did_you_mean(name, all())));
    }
    scenes.iter_mut().for_each(|scene| scene.clips.retain(|clip| names.is_empty() || names.contains(&clip.name)));
    Ok(())
}

/// Clips that one file gives the same name are numbered. Any other two of one name are an error.
fn rename(scenes: &mut [Scene], options: &BatchOptions, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let mut taken = BTreeMap::new();
    for scene in scenes {
        let file = scene.sources.first().cloned().unwrap_or_default();
        let clips = std::mem::take(&mut scene.clips);
        warnings.extend(clips.into_iter().filter_map(|clip| Some(scene.add_clip(clip)?.in_file(&file))));
        for clip in &mut scene.clips {
            let origin = format!("`{}` of {}", clip.name, file.display());
            clip.name = options.name_for(&clip.name, &files::stem_of(&file));
            if let Some(earlier) = taken.insert(clip.name.clone(), origin.clone()) {
                return Err(Error::new(
                    "name-collision",
                    format!("{earlier} and {origin} would both be `{}`", clip.name),
                )
                .help("tell them apart with `--prefix {file}_` or `--replace`, or pick one with `--clip`"));
            }
        }
    }
    Ok(())
}
