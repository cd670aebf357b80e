//! The runtime as a game uses it, on the character of `samples/game`.

mod feet;
mod gaits;
#[allow(dead_code)]
#[path = "../../formats/examples/third_person.rs"]
mod third_person;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sinew::pipeline::{self, BuildOptions};
use sinew_formats::locomotion::Gait;
use sinew_formats::{OwnedClip, Rig, Travel};

/// The packed character. It is built once, into a folder that cargo keeps for tests.
fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let (mut options, output) =
            (BuildOptions::default(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep());
        options.output = Some(output.clone());
        let _ = pipeline::build(&support::sample("game/sinew.toml"), &options, |_| {}).unwrap();
        output.join("hero")
    });
    &FOLDER
}

fn rig() -> Rig {
    Rig::parse(&std::fs::read(folder().join("hero.rig")).unwrap()).unwrap()
}

fn clip(rig: &Rig, name: &str) -> OwnedClip {
    OwnedClip::parse(std::fs::read(folder().join(name).with_extension("clip")).unwrap(), rig).unwrap()
}

fn gait(rig: &Rig, clip: &OwnedClip) -> Gait {
    Gait::new(rig, clip.get(), rig.joint_with_role("hips").unwrap(), Travel::Ground)
}
