use std::fmt;

use serde::Serialize;
use sinew_core::Length;
use sinew_core::diagnostic::printable;

/// What was packed. Lengths are metres.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PackReport {
    /// The error that was asked for.
    pub error_bound: f64,
    /// How many the rig has.
    pub joints: usize,
    /// `None` when the files were packed for a rig that existed already.
    pub rig: Option<FileReport>,
    /// One per mesh.
    pub skins: Vec<SkinReport>,
    /// The textures that the skins share.
    pub textures: Vec<FileReport>,
    /// One per clip.
    pub clips: Vec<ClipReport>,
    /// From the finest bound to the coarsest, if a plot was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plot: Vec<PlotPoint>,
}

/// What all the clips would take at one error bound.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PlotPoint {
    /// The bound.
    pub error_bound: f64,
    /// Their size together.
    pub bytes: usize,
    /// Whether every clip keeps it.
    pub within_bound: bool,
}

/// One packed file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Its name, without a folder.
    pub file: String,
    /// Its size.
    pub bytes: usize,
}

/// One packed mesh.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SkinReport {
    /// Where it went.
    #[serde(flatten)]
    pub file: FileReport,
    /// Over all its primitives.
    pub vertices: usize,
    /// Over all its primitives.
    pub triangles: usize,
    /// The same for each level of detail.
    pub lod_triangles: Vec<usize>,
    /// The farthest that quantisation moved a vertex, at the mesh's size in the rest pose.
    pub error: f64,
}

/// One packed clip.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ClipReport {
    /// Where it went.
    #[serde(flatten)]
    pub file: FileReport,
    /// The clip's own name.
    pub name: String,
    /// How many are stored.
    pub frames: usize,
    /// How many events it has.
    pub events: usize,
    /// Its size uncompressed: on each frame, 40 bytes for a joint and 4 for a morph weight.
    pub raw_bytes: u64,
    /// The worst error on any frame, as the runtime's sampler decodes the file. Where joints have bounds of their
    /// own, it is the one that comes nearest to its bound.
    pub error: f64,
    /// The joint or morph target that has it.
    pub worst_joint: String,
    /// The frame that has it, from 0.
    pub worst_frame: usize,
    /// False only where single precision cannot hold the bound.
    pub within_bound: bool,
}

impl fmt::Display for FileReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {} bytes", printable(&self.file), self.bytes)
    }
}

impl fmt::Display for PackReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rig) = &self.rig {
            writeln!(out, "{rig}, {} joints", self.joints)?;
        }
        for SkinReport { file, vertices, triangles, lod_triangles, error } in &self.skins {
            write!(out, "{file}, {vertices} vertices, {triangles}")?;
            lod_triangles.iter().try_for_each(|triangles| write!(out, "/{triangles}"))?;
            writeln!(out, " triangles, error {}", Length::from_metres(*error))?;
        }
        self.textures.iter().try_for_each(|texture| writeln!(out, "{texture}"))?;
        for clip in &self.clips {
            let error = Length::from_metres(clip.error);
            write!(out, "{} from {}, {} frames, error {error}", clip.file, clip.raw_bytes, clip.frames)?;
            if clip.error > 0.0 {
                write!(out, " at `{}` on frame {}", printable(&clip.worst_joint), clip.worst_frame)?;
            }
            if clip.events > 0 {
                write!(out, ", {} events", clip.events)?;
            }
            writeln!(out, "{}", remark(clip.within_bound))?;
        }
        for &PlotPoint { error_bound, bytes, within_bound } in &self.plot {
            writeln!(out, "at {}: {bytes} bytes of clips{}", Length::from_metres(error_bound), remark(within_bound))?;
        }
        Ok(())
    }
}

fn remark(within_bound: bool) -> &'static str {
    if within_bound { "" } else { " (over the bound)" }
}
