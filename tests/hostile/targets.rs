//! What must hold for any bytes at all. The mutation tests and `tools/fuzz` both run these.

use std::path::{Path, PathBuf};

use sinew::import::{self, ImportOptions};
use sinew::matching::BoneMap;
use sinew::{Result, Scene, Warned, export, pipeline};
use sinew_formats::{FileKind, Rig};

use super::playback::{forge, play};

/// The rigs that packed files are read against: those of the frozen files, which between them have every section.
pub const RIGS: [&[u8]; 4] = [
    include_bytes!("../frozen/version-1/character/rig.rig"),
    include_bytes!("../frozen/version-1/layers/post.rig"),
    include_bytes!("../frozen/version-1/shape/body.rig"),
    include_bytes!("../frozen/version-1/bonemap/target.rig"),
];

/// A model is refused by name, or can be written. Returns whether it was read.
pub fn model(folder: &Path, name: &str, bytes: &[u8]) -> bool {
    let path = write(folder, name, bytes);
    check_outcome(import::read(&path, &within_low_limits()), &path)
}

/// These make a missing check show as soon as a runaway starts.
fn within_low_limits() -> ImportOptions {
    let mut options = ImportOptions::default();
    let limits = [("inflated-megabytes", 20), ("vertices", 200_000), ("keys", 500_000), ("frames", 20_000)];
    limits.into_iter().for_each(|(name, most)| options.limits.set(name, most).unwrap());
    options
}

/// The same for a packed file with its checksum made right, which must also play.
pub fn packed(folder: &Path, bytes: &[u8]) -> bool {
    let Some(kind) = FileKind::of(bytes).filter(|_| bytes.len() >= 16) else { return false };
    let (name, bytes) = (format!("forged.{}", kind.extension()), forge(bytes.to_vec()));
    let Some(rig) = RIGS.iter().find(|rig| play(&name, &bytes, &Rig::parse(rig).unwrap()).is_ok()) else {
        return false;
    };
    let paths = [write(folder, &name, &bytes), write(folder, "whole.rig", rig)];
    match kind {
        FileKind::Rig => check_outcome(import::unpack(&paths[..1], &Default::default()), &paths[0]),
        FileKind::Skin | FileKind::Clip => check_outcome(import::unpack(&paths, &Default::default()), &paths[0]),
        _ => true,
    }
}

/// Text that users type is read or refused by name, as a manifest, an interaction and a bone map. Returns whether it
/// was any of them. Text with a slash is passed over, since its paths and patterns could lead out of the folder.
pub fn typed(folder: &Path, bytes: &[u8]) -> bool {
    if bytes.iter().any(|byte| b"/\\".contains(byte)) {
        return false;
    }
    let path = write(folder, "typed.toml", bytes);
    let outcomes = [
        pipeline::list_jobs(&path, &Default::default(), |_| {}).map(drop),
        pipeline::pair(&path, &folder.join("out.glb"), &Default::default(), &Default::default()).map(drop),
        BoneMap::parse(bytes, &path).map(drop),
    ];
    for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
        assert!(error.diagnostic().file.is_some(), "{error}");
    }
    outcomes.iter().any(Result::is_ok)
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    std::fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

fn check_outcome(read: Result<Warned<Scene>>, input: &Path) -> bool {
    match &read {
        Ok(scene) => drop(export::write(&scene.value, input.with_file_name("out.glb")).unwrap()),
        Err(error) => assert!(error.diagnostic().file.is_some() && error.diagnostic().help.is_some(), "{error}"),
    }
    read.is_ok()
}
