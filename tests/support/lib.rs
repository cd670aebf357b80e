//! What sinew's tests share: scratch folders, the samples, and characters made from geometry.

pub mod allocations;
pub mod document;
pub mod fbx;
pub mod flags;
#[cfg(feature = "anim")]
pub mod flesh;
pub mod interactions;
#[cfg(feature = "anim")]
pub mod motions;
#[cfg(feature = "pack")]
pub mod packing;
pub mod playback;
#[cfg(feature = "anim")]
pub mod riggings;
#[cfg(feature = "anim")]
pub mod rigs;
#[cfg(feature = "anim")]
pub mod skirts;
#[cfg(feature = "dress")]
pub mod suit;
#[cfg(feature = "dress")]
pub mod tubes;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use sinew_core::Scene;
use sinew_core::glam::DVec3;
use sinew_core::model::Pose;
use sinew_io::export;
use sinew_io::import::{self, ImportOptions};

/// A file in the repository's `samples` folder.
pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples").join(name)
}

/// A folder that is deleted when the test ends, and in which the command runs.
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of the samples in it.
    pub fn with_samples() -> Self {
        let scratch = Self::new();
        for entry in sample("").read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            scratch.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn export(&self, name: &str, scene: &Scene) -> PathBuf {
        let _ = export::write(scene, self.path(name)).unwrap();
        self.path(name)
    }

    pub fn import(&self, name: &str) -> Scene {
        import::read(self.path(name), &ImportOptions::default()).unwrap().value
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(
            std::env::var_os("CARGO_BIN_EXE_sinew").expect("cargo builds the command for the tests in `tests/`"),
        );
        command.args(args).current_dir(self.0.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// Runs a command that must succeed, and returns its standard output.
    pub fn succeeds(&self, args: &[&str]) -> String {
        let output = self.run(args);
        assert!(output.status.success(), "{args:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must succeed, and returns its JSON report.
    pub fn json(&self, args: &[&str]) -> serde_json::Value {
        serde_json::from_str(&self.succeeds(&[args, &["--json"]].concat())).unwrap()
    }

    /// Runs a command that must exit with 1 and leave nothing behind, and returns its standard error.
    pub fn fails(&self, args: &[&str]) -> String {
        let before = self.list("");
        let output = self.run(args);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{args:?}: {message}");
        assert_eq!(self.list(""), before, "{args:?} left files behind");
        message
    }

    /// Runs a build that must exit with 1, though some of its jobs may succeed, and returns its standard error.
    pub fn build_fails(&self) -> String {
        let output = self.run(&["build"]);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        message
    }
}

/// One of the repository's samples, imported.
pub fn sample_scene(name: &str) -> Scene {
    import::read(sample(name), &ImportOptions::default()).unwrap().value
}

/// The world positions of the vertices of the node of that name, in a pose.
pub fn vertices_of(scene: &Scene, name: &str, pose: &Pose) -> Vec<DVec3> {
    scene.posed_vertices(scene.node_named(name).unwrap(), pose, &scene.node_to_world(pose))
}

/// The world position of the node of that name, in a pose.
pub fn position_of(scene: &Scene, name: &str, pose: &Pose) -> DVec3 {
    scene.node_to_world(pose)[scene.node_named(name).unwrap()].translation
}

/// The largest distance between corresponding points.
pub fn largest_gap(a: &[DVec3], b: &[DVec3]) -> f64 {
    assert_eq!(a.len(), b.len());
    assert!(!a.is_empty() && a.iter().chain(b).all(|point| point.is_finite()));
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(found.distance(expected.into()) < 1e-5, "found {found}, expected {expected:?}");
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "`{part}` is not in: {text}"));
}

/// The codes of the warnings in a JSON report.
pub fn warning_codes(report: &serde_json::Value) -> Vec<&str> {
    report["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

/// A text in the ways that editors save it, each with Windows line ends: plain, with a byte-order mark, and as
/// UTF-16 in both byte orders.
pub fn as_saved(text: &str) -> [Vec<u8>; 4] {
    let text = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    let utf16 = |bytes_of: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes_of).collect();
    [text.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

/// Property tests run the same few cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 16,
        ..Default::default()
    }
}
