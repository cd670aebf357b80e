//! Writes a scene, reads it with ufbx, and compares the two.

use sinew_core::Scene;
use sinew_io::export;
use support::Scratch;

use super::read_back;
pub use super::read_back::{in_metres, nodes, vector};

pub struct Written {
    pub fbx: ufbx::SceneRoot,
    pub warning_codes: Vec<&'static str>,
}

pub fn write(scene: &Scene) -> Written {
    let scratch = Scratch::new();
    let warnings = export::write(scene, scratch.path("out.fbx")).unwrap().warnings;
    let fbx = read_back::load(&scratch.read("out.fbx")).unwrap();
    Written { fbx, warning_codes: warnings.iter().map(|warning| warning.code).collect() }
}

pub fn largest_error(scene: &Scene, fbx: &ufbx::Scene) -> f64 {
    read_back::largest_error(scene, fbx).unwrap()
}

pub fn error_at(scene: &Scene, fbx: &ufbx::Scene, index: usize, time: f64) -> f64 {
    read_back::error_at(scene, fbx, index, time).unwrap()
}
