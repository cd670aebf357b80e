//! Feeds libFuzzer's inputs to the reader that `SINEW_FUZZ` names. `tools/fuzz/run` builds and starts it.

#![no_main]

#[path = "../../../tests/support/playback.rs"]
mod playback;
#[path = "../../../tests/hostile/targets.rs"]
mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("SINEW_FUZZ").expect("`SINEW_FUZZ` names a target"));

fuzz_target!(
    // One thread keeps an input's coverage the same from run to run.
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |bytes: &[u8]| -> Corpus {
        let (folder, start) = (std::env::temp_dir(), bytes.trim_ascii_start());
        match TARGET.as_str() {
            "fbx-binary" if bytes.starts_with(b"Kaydara") => targets::model(&folder, "in.fbx", bytes),
            "fbx-ascii" if start.starts_with(b";") || start.starts_with(b"FBX") => targets::model(&folder, "in.fbx", bytes),
            "gltf" if bytes.starts_with(b"glTF") || start.starts_with(b"{") => targets::model(&folder, "in.glb", bytes),
            "bvh" if start.starts_with(b"HIERARCHY") => targets::model(&folder, "in.bvh", bytes),
            "packed" => targets::packed(&folder, bytes),
            "typed" => targets::typed(&folder, bytes),
            _ => return Corpus::Reject,
        };
        Corpus::Keep
    }
);
