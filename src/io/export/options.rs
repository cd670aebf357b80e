use std::path::Path;

use sinew_core::diagnostic::{Error, Result};
use sinew_core::files;

/// How to write a scene.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The format, whatever the output's extension. By default the extension decides.
    pub format: Option<Format>,
    /// Put the buffer and images of a `.gltf` file inside it, as base64 data URIs, and not in files beside it.
    ///
    /// GLB, VRM and FBX always hold their own.
    pub embed: bool,
}

/// A format that sinew writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Binary glTF.
    Glb,
    /// glTF as JSON.
    Gltf,
    /// A VRM avatar. The scene must come from one.
    Vrm,
    /// A VRM animation. The scene must come from one.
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

    pub(super) fn named_by(path: &Path) -> Result<Self> {
        Self::from_extension(&files::extension_of(path)).ok_or_else(|| {
            Error::new("unknown-output-format", "the output's extension names no format that sinew writes").help(
                "end the name in `.glb`, `.gltf`, `.vrm`, `.fbx` or `.bvh`, or for baked matrices in \
                 `.skeleton_anim`, `.json` or `.ktx2`; `sinew pack` writes `.rig`, `.skin` and `.clip` files",
            )
        })
    }
}
