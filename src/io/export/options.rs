use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::{files, help};

/// How to write a scene.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ExportOptions {
    /// The format, whatever the output's extension. By default the extension decides.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub format: Option<Format>,
    /// Put the buffer and images of a `.gltf` file inside it, as base64 data URIs, and not in files beside it.
    ///
    /// GLB, VRM and FBX always hold their own.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub embed: bool,
    /// Write FBX with the units, axes and files that this program expects
    #[cfg_attr(feature = "cli", arg(long, value_enum, value_name = "NAME"))]
    pub engine: Option<Engine>,
    /// Write FBX with the source's units, axes, kinds of bone, quads and UV set names, to import over the original
    #[cfg_attr(feature = "cli", arg(long))]
    pub like_source: bool,
    /// Turn the character to face along this axis, where y is up
    #[cfg_attr(feature = "cli", arg(long, value_enum, value_name = "AXIS", allow_hyphen_values = true))]
    pub face: Option<Facing>,
    /// Write glTF with quantised vertices, fewer keys and EXT_meshopt_compression
    #[cfg_attr(feature = "cli", arg(long))]
    pub compress: bool,
    /// The farthest that compression may move a vertex, in any pose [default: 0.5mm]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub error: Option<Length>,
    /// Shrink each texture until neither side is longer than this
    #[cfg_attr(feature = "cli", arg(long, value_name = "PIXELS"))]
    pub max_texture_size: Option<NonZeroU32>,
    /// Encode textures anew in this format
    #[cfg_attr(feature = "cli", arg(long, value_enum, value_name = "FORMAT"))]
    pub texture_format: Option<TextureFormat>,
    /// A licence term for a new .vrm, such as authors=Ada or commercialUsage=corporation (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "vrm-meta", value_name = "KEY=VALUE"))]
    pub vrm_meta: Vec<String>,
    /// Simulate the spring bones into every clip, for a format that holds none
    #[cfg_attr(feature = "cli", arg(long))]
    pub bake_springs: bool,
    /// Whether the scene is one clip's file already, whose meshes are there for their morph targets.
    #[doc(hidden)]
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub is_one_clip: bool,
}

impl ExportOptions {
    pub(super) fn changes_textures(&self) -> bool {
        self.max_texture_size.is_some() || self.texture_format.is_some()
    }

    /// The options that apply to one of several formats that are written together.
    #[doc(hidden)]
    pub fn only_for(&self, format: Format) -> Self {
        let mut own = self.clone();
        if format != Format::Fbx {
            (own.engine, own.like_source) = (None, false);
        }
        if !format.is_gltf() {
            (own.compress, own.error) = (false, None);
            own.texture_format.take_if(|it| *it == TextureFormat::Webp);
        }
        if !format.is_gltf() && format != Format::Fbx {
            (own.max_texture_size, own.texture_format) = (None, None);
        }
        if matches!(format, Format::Vrm | Format::Vrma) {
            (own.face, own.bake_springs) = (None, false);
        }
        if format != Format::Vrm {
            own.vrm_meta.clear();
        }
        own
    }

    /// Refuses what would otherwise be ignored.
    #[doc(hidden)]
    pub fn check_for(&self, format: Format) -> Result<()> {
        let own = self.only_for(format);
        let ignored = [
            (own.engine != self.engine, Setting::ENGINE),
            (own.like_source != self.like_source, Setting::LIKE_SOURCE),
            (own.compress != self.compress, Setting::COMPRESS),
            (own.texture_format != self.texture_format, Setting::TEXTURE_FORMAT),
            (own.max_texture_size != self.max_texture_size, Setting::MAX_TEXTURE_SIZE),
            (own.face != self.face, Setting::FACE),
            (own.bake_springs != self.bake_springs, Setting::BAKE_SPRINGS),
            (own.vrm_meta != self.vrm_meta, Setting::VRM_META),
        ];
        if let Some((_, setting)) = ignored.into_iter().find(|(is_ignored, _)| *is_ignored) {
            let error =
                Error::new("invalid-option", format!("an option does not apply to a `.{}` file", format.extension()));
            return Err(error.help(help!["leave out ", setting, ", or write another format"]));
        }
        if self.error.is_some() && !self.compress {
            let error = Error::new("invalid-option", "an error is given, but nothing is to be compressed");
            return Err(error.help(help!["add ", Setting::COMPRESS]));
        }
        let lacking = [
            (self.compress && !cfg!(feature = "meshopt"), "meshopt"),
            (self.changes_textures() && !cfg!(feature = "textures"), "textures"),
        ];
        lacking.into_iter().find(|(is_lacking, _)| *is_lacking).map_or(Ok(()), |(_, feature)| {
            Err(Error::new("missing-feature", "this build of sinew cannot make files smaller in that way")
                .help(format!("build it with the `{feature}` feature")))
        })
    }
}

/// A program that FBX is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// Centimetres, Z up, one root bone, and MODEL_CLIP.fbx for each clip
    Unreal,
    /// Metres, Y up, and MODEL@CLIP.fbx for each clip
    Unity,
    /// Metres, Y up, and one file
    Godot,
    /// Metres, Z up, and one file
    Blender,
}

impl Engine {
    /// What stands between the model's name and the clip's, if each clip gets a file.
    #[doc(hidden)]
    pub fn clip_separator(self) -> Option<char> {
        match self {
            Self::Unreal => Some('_'),
            Self::Unity => Some('@'),
            Self::Godot | Self::Blender => None,
        }
    }
}

/// A direction over the ground, in axes where Y is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Facing {
    Z,
    X,
    #[cfg_attr(feature = "cli", value(name = "-z"))]
    #[serde(rename = "-z")]
    NegativeZ,
    #[cfg_attr(feature = "cli", value(name = "-x"))]
    #[serde(rename = "-x")]
    NegativeX,
}

impl Facing {
    /// In radians from +Z, to the left.
    #[doc(hidden)]
    pub fn yaw(self) -> f64 {
        f64::from(self as u8) * std::f64::consts::FRAC_PI_2
    }
}

/// An encoding for textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TextureFormat {
    /// Normal maps and textures whose alpha is used stay as they are
    Jpeg,
    /// Lossless, and for glTF only
    Webp,
}

/// A format that sinew writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF.
    Glb,
    /// glTF as JSON.
    Gltf,
    /// A VRM avatar. The scene must come from one, or be a humanoid whose licence terms are given.
    Vrm,
    /// A VRM animation, of any humanoid.
    Vrma,
    /// Binary FBX 7.4.
    Fbx,
    /// BVH, with a file for each clip.
    Bvh,
    /// Baked cluster matrices as `.skeleton_anim` files, with a `.mesh` and a `.weight` file for each mesh.
    SkeletonAnim,
    /// Only the `.mesh` and `.weight` files.
    MeshAndWeight,
    /// Baked cluster matrices as JSON.
    BakedJson,
    /// Baked cluster matrices as a KTX 2 texture for each mesh, with a JSON table of their rows.
    BakedKtx2,
}

impl Format {
    /// The format that an extension names, in any letter case and without its dot.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Some(match &*extension.to_lowercase() {
            "glb" => Self::Glb,
            "gltf" => Self::Gltf,
            "vrm" => Self::Vrm,
            "vrma" => Self::Vrma,
            "fbx" => Self::Fbx,
            "bvh" => Self::Bvh,
            "skeleton_anim" => Self::SkeletonAnim,
            "mesh" | "weight" => Self::MeshAndWeight,
            "json" => Self::BakedJson,
            "ktx2" => Self::BakedKtx2,
            _ => return None,
        })
    }

    /// The usual extension of its main file, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Glb => "glb",
            Self::Gltf => "gltf",
            Self::Vrm => "vrm",
            Self::Vrma => "vrma",
            Self::Fbx => "fbx",
            Self::Bvh => "bvh",
            Self::SkeletonAnim => "skeleton_anim",
            Self::MeshAndWeight => "mesh",
            Self::BakedJson => "json",
            Self::BakedKtx2 => "ktx2",
        }
    }

    fn is_gltf(self) -> bool {
        matches!(self, Self::Glb | Self::Gltf | Self::Vrm | Self::Vrma)
    }

    #[doc(hidden)]
    pub fn named_by(path: &Path) -> Result<Self> {
        Self::from_extension(&files::extension_of(path)).ok_or_else(|| {
            Error::new("unknown-output-format", "the output's extension names no format that sinew writes").help(
                "end the name in `.glb`, `.gltf`, `.vrm`, `.vrma`, `.fbx` or `.bvh`, or for baked matrices in \
                 `.skeleton_anim`, `.json` or `.ktx2`; `sinew pack` writes `.rig`, `.skin` and `.clip` files",
            )
        })
    }
}
