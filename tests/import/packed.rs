use std::path::PathBuf;

use sinew::import::{self, ImportOptions, MemoryFiles};
use support::Scratch;
use support::document::codes_of;

#[test]
fn packed_files_unpack_from_memory_as_they_do_from_disk() {
    let (scratch, mut options) = (Scratch::with_samples(), ImportOptions::default());
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "--trim", "0f..3f", "-o", "hero.glb"]);
    scratch.succeeds(&["pack", "hero.glb", "-o", "out"]);
    let all: Vec<PathBuf> = scratch.list("out").iter().map(|name| scratch.path("out").join(name)).collect();
    let packed: Vec<_> = all.iter().filter(|path| path.extension().unwrap() != "png").cloned().collect();
    let in_memory = |paths: &[PathBuf]| {
        let mut files = MemoryFiles::default();
        paths.iter().for_each(|path| files.insert(path, std::fs::read(path).unwrap()));
        files
    };
    let (files, without_textures) = (in_memory(&all), in_memory(&packed));
    let from_disk = import::unpack(&packed, &options).unwrap().value;
    assert!(!from_disk.images.is_empty() && !from_disk.clips.is_empty());
    std::fs::remove_dir_all(scratch.path("out")).unwrap();

    assert_eq!(import::unpack_with(&packed, &files, &options).unwrap().value, from_disk);
    assert!(codes_of(&import::unpack_with(&packed, &without_textures, &options).unwrap()).contains(&"missing-texture"));
    assert_eq!(import::unpack_with(&[], &files, &options).unwrap_err().diagnostic().code, "missing-rig");
    options.limits.set("file-megabytes", 0).unwrap();
    assert_eq!(import::unpack_with(&packed, &files, &options).unwrap_err().diagnostic().code, "over-limit");
}
