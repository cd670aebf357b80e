//! Chooses how coarsely a scene can be stored, so that no vertex strays further than an error in any pose.
//!
//! Weights, positions and keys each get a share of the error, and the shares add up to it.

mod keys;
mod order;
pub(super) mod precision;
mod reach;
mod rest;
pub(super) mod streams;
mod vertices;

use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;

use self::precision::Precision;
use crate::export::ExportOptions;

/// In metres: under a pixel on a character that fills a 4K screen.
const DEFAULT_ERROR: f64 = 0.0005;

/// Reorders the vertices and thins the keys. Numbers are left to be rounded as they are written.
pub(super) fn prepare(scene: &mut Scene, options: &ExportOptions, warnings: &mut Vec<Diagnostic>) -> Result<Precision> {
    let error = options.error.map_or(DEFAULT_ERROR, |error| error.metres());
    if error <= 0.0 {
        return Err(Error::new("invalid-option", "the error must be more than 0").help("give a length such as `0.5mm`"));
    }
    let times = scene.clips.iter().map(|clip| keys::checked_times(scene, clip)).collect::<Result<Vec<_>>>()?;
    warnings.extend(order::drop_unused_attributes(scene));
    order::weld_and_sort(scene);
    let reach = reach::Reach::of(scene);
    let error = error - rest::round(scene, &reach, error);
    let (meshes, spent) = vertices::precisions(scene, &times, error);
    scene.meshes.iter_mut().zip(&meshes).for_each(|(mesh, precision)| vertices::clear_idle_joints(mesh, precision));
    let left: Vec<_> = spent.iter().map(|spent| error - spent).collect();
    let thinned = scene.clips.iter().zip(&times).par_map(|(clip, at)| keys::thin(scene, clip, at, &reach, &left));
    let (clips, tracks) = thinned.into_iter().unzip();
    scene.clips = clips;
    Ok(Precision { meshes, tracks })
}
