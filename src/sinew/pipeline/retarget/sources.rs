//! Finds, reads and names the clips to retarget.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sinew_anim::gather::name_takes_after_file;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use sinew_core::files;
use sinew_core::model::Scene;
use sinew_io::import::{self, ImportOptions};
use sinew_rig::matching::{BoneMap, WhichRig};

use super::BatchOptions;

const CLIP_EXTENSIONS: [&str; 5] = ["fbx", "glb", "gltf", "bvh", "vrma"];

/// One file's clips.
pub(super) struct Source {
    pub(super) scene: Scene,
    /// With the file's rest clip set aside, since that need not be picked and may be renamed.
    pub(super) map: Option<BoneMap>,
}

/// Reads each path that is a file, and the files in each that is a folder.
pub(super) fn read(paths: &[PathBuf], reading: &ImportOptions, map: Option<&BoneMap>) -> Result<Warned<Vec<Source>>> {
    let listed = paths.iter().map(|path| if path.is_dir() { files_in(path) } else { Ok(vec![path.clone()]) });
    let listed = listed.collect::<Result<Vec<_>>>()?.concat();
    let Warned { value: scenes, mut warnings } = import::read_models(&listed, reading)?;
    let (is_batch, mut sources) = (scenes.len() > 1 || listed != paths, Vec::new());
    for mut scene in scenes {
        let map = map.map(|map| map.clone().with_rest_clip_from(WhichRig::Source, &scene.clips));
        match scene.require_clips() {
            Err(error) if scene.sources.iter().take(1).all(|file| paths.contains(file)) => return Err(error),
            Err(error) => warnings.push(error.diagnostic().clone().without_help()),
            Ok(()) if is_batch => name_takes_after_file(&mut scene),
            Ok(()) => {}
        }
        sources.push(Source { scene, map });
    }
    Ok(Warned { value: sources, warnings })
}

/// The sources that have some of the wanted clips, with only those, under their new names.
pub(super) fn choose(mut sources: Vec<Source>, options: &BatchOptions) -> Result<Warned<Vec<Source>>> {
    let mut warnings = Vec::new();
    pick(&mut sources, &options.clips)?;
    sources.retain(|source| !source.scene.clips.is_empty());
    if sources.is_empty() {
        return Err(Error::new("no-clips", "none of the files has a clip").help("name files with animation"));
    }
    // Several sources have this done already.
    if let [Source { scene, .. }] = &mut sources[..]
        && options.names_files_after(&scene.clips)
    {
        name_takes_after_file(scene);
    }
    rename(&mut sources, options, &mut warnings)?;
    Ok(Warned { value: sources, warnings })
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

fn pick(sources: &mut [Source], names: &[String]) -> Result<()> {
    if let [Source { scene, .. }] = sources {
        return scene.keep_clips(names);
    }
    let all = || sources.iter().flat_map(|source| &source.scene.clips).map(|clip| clip.name.as_str());
    if let Some(name) = names.iter().find(|&name| all().all(|known| known != name)) {
        return Err(Error::new("unknown-clip", format!("no file has a clip `{name}`")).help(did_you_mean(name, all())));
    }
    for Source { scene, .. } in sources {
        scene.clips.retain(|clip| names.is_empty() || names.contains(&clip.name));
    }
    Ok(())
}

/// Clips that one file gives the same name are numbered. Any other two of one name are an error.
fn rename(sources: &mut [Source], options: &BatchOptions, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let mut taken = BTreeMap::new();
    for Source { scene, .. } in sources {
        let file = scene.sources.first().cloned().unwrap_or_default();
        let clips = std::mem::take(&mut scene.clips);
        // File names that differ only in case are one on Windows and macOS.
        let key = if options.names_files_after(&clips) { str::to_lowercase } else { str::to_owned };
        let renamed = scene.add_clips(clips, key);
        warnings.extend(renamed.into_iter().map(|warning| warning.in_file(&file)));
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
