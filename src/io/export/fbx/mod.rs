//! Writes binary FBX 7.4: centimetres, Y up.

mod control_points;
mod deformers;
mod document;
mod geometry;
mod keys;
mod losses;
mod materials;
mod meshes;
mod nodes;
mod record;
mod takes;

use std::path::Path;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::Scene;

use self::document::Document;

const CENTIMETRES_PER_METRE: f64 = 100.0;

/// In frames a second: closer rates differ only by rounding.
const FRAME_RATE_TOLERANCE: f64 = 1e-6;

pub(super) fn encode(scene: &Scene, path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    let mut document = Document::default();
    let models = nodes::add(&mut document, scene);
    let channels = meshes::add(&mut document, scene, &models);
    let timeline = takes::add(&mut document, scene, &models, &channels)?;
    let bytes = record::to_bytes(&document.into_records(timeline, scene.copyright.as_deref()))?;
    Ok(Warned { value: vec![OutputFile { path: path.to_owned(), bytes }], warnings: losses::warnings(scene) })
}
