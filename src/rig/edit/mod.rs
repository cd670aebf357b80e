//! The optional edits of `sinew convert`: choosing and cutting clips, and slimming skeletons and skins.

mod clips;
mod influences;
mod joints;
mod options;
mod reduce;

use std::fmt;

#[doc(hidden)]
pub use clips::keep_between;
pub use options::{EditOptions, Moment, Rename, TimeRange};
use serde::Serialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Result, Warned, listed, printable};
use sinew_core::model::Scene;

/// What [`edit`] cost. A field is `None` unless its option was given.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct EditReport {
    /// From `max_influences`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub influences: Option<InfluenceLoss>,
    /// From `reduce_keys`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<KeyLoss>,
    /// From `remove_unused_joints`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_joints: Option<Vec<String>>,
}

/// What limiting the influences did to the vertices.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct InfluenceLoss {
    /// How many vertices lost an influence.
    pub vertices: usize,
    /// The largest weight that was dropped.
    pub largest_weight: f32,
    /// The farthest that a vertex moved, over the scene's clips, or over test poses if it has none.
    pub worst_error_metres: f64,
    /// The mesh node that has that vertex.
    pub worst_mesh: Option<String>,
}

/// What key reduction did to the clips.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct KeyLoss {
    /// The keys of all clips before.
    pub before: usize,
    /// The keys of all clips after.
    pub after: usize,
}

/// Applies the edits that `options` ask for, in the order of its fields.
pub fn edit(scene: &mut Scene, options: &EditOptions) -> Result<Warned<EditReport>> {
    let mut warnings = Vec::new();
    clips::edit(scene, options, &mut warnings).map_err(|error| error.in_source_of(scene))?;
    let influences = options.max_influences.map(|max| influences::limit(scene, max.get()));
    // Before the meshes go, since their weights say which joints are used.
    let removed_joints = options.remove_unused_joints.then(|| joints::remove_unused(scene));
    let keys = options.reduce_keys.map(|tolerance| reduce::reduce_keys(scene, tolerance)).transpose()?;
    if options.drop_meshes {
        joints::drop_meshes(scene);
    }
    if options.strip_namespaces {
        warnings.extend(joints::strip_namespaces(scene));
    }
    Ok(Warned { value: EditReport { influences, keys, removed_joints }, warnings }.in_source_of(scene))
}

impl fmt::Display for EditReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(InfluenceLoss { vertices, largest_weight, worst_error_metres, worst_mesh }) = &self.influences {
            write!(out, "{vertices} vertices lost influences")?;
            if let Some(mesh) = worst_mesh {
                let error = Length::from_metres(*worst_error_metres);
                write!(
                    out,
                    ", of weight up to {largest_weight:.3}; they move by up to {error} (`{}`)",
                    printable(mesh)
                )?;
            }
            writeln!(out)?;
        }
        if let Some(joints) = &self.removed_joints {
            writeln!(out, "removed {} unused joints: {}", joints.len(), printable(&listed(joints)))?;
        }
        self.keys.iter().try_for_each(|KeyLoss { before, after }| writeln!(out, "kept {after} of {before} keys"))
    }
}
