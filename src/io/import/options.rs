//! How to read a file.

use std::path::PathBuf;

use glam::DVec3;
use serde::Deserialize;

use super::Limits;

/// How to read a file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ImportOptions {
    /// Multiply every length by N, for a file whose unit is wrong or unstated
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", allow_negative_numbers = true))]
    pub scale: Option<f64>,
    /// The axis that points up in the file, if that is wrong or unstated [default: the format's; a capture's is found from its motion]
    #[cfg_attr(feature = "cli", arg(long, value_name = "AXIS", ignore_case = true, allow_hyphen_values = true))]
    pub up: Option<Axis>,
    /// The character to use in a file that holds several: the name of its armature, top bone or mesh (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "armature", value_name = "NAME"))]
    pub armatures: Vec<String>,
    /// Keep a uniform scale above a skeleton (Blender writes 100) instead of folding it into the bones of an FBX file
    #[cfg_attr(feature = "cli", arg(long))]
    pub keep_root_scale: bool,
    /// The encoding of the names in an FBX or BVH file, such as shift_jis, gbk or windows-1252 [default: utf-8]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub encoding: Option<String>,
    /// Also look for textures and glTF buffers in this folder (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "texture-dir", value_name = "DIR"))]
    pub texture_dirs: Vec<PathBuf>,
    /// Changes to the limits on the size of what is read, such as vertices=50000000
    #[cfg_attr(feature = "cli", command(flatten))]
    pub limits: Limits,
    /// The parts of the file that the caller will use.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub parts: Parts,
}

impl ImportOptions {
    #[doc(hidden)]
    pub fn within(limits: &Limits) -> Self {
        Self { limits: limits.clone(), ..Self::default() }
    }
}

/// A direction along one of a file's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), value(rename_all = "lower"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Axis {
    X,
    Y,
    Z,
    #[cfg_attr(feature = "cli", value(name = "-x"))]
    #[serde(rename = "-x")]
    NegativeX,
    #[cfg_attr(feature = "cli", value(name = "-y"))]
    #[serde(rename = "-y")]
    NegativeY,
    #[cfg_attr(feature = "cli", value(name = "-z"))]
    #[serde(rename = "-z")]
    NegativeZ,
}

impl Axis {
    pub(super) fn direction(self) -> DVec3 {
        [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z][self as usize]
    }
}

/// The parts of a file that a caller needs. An importer may leave out the others, to save time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// The images that materials use.
    pub textures: bool,
    /// The animations.
    pub clips: bool,
    /// The quads and UV set names of an FBX file, which only an FBX output that keeps them needs. Off by default.
    pub polygons: bool,
}

impl Default for Parts {
    fn default() -> Self {
        Self { textures: true, clips: true, polygons: false }
    }
}
