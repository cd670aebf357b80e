//! The matrices as JSON, or the table that says where in a texture they are.

use std::path::Path;

use serde::Serialize;
use sinew_core::diagnostic::{Error, Result};

use super::bake::{BakedClip, SkinnedMesh};

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    meshes: Vec<Mesh<'a>>,
}

#[derive(Serialize)]
pub(super) struct Mesh<'a> {
    name: &'a str,
    bones: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    texture: Option<String>,
    clips: Vec<Clip>,
}

#[derive(Serialize)]
struct Clip {
    name: String,
    frame_rate: f64,
    frames: usize,
    #[serde(flatten)]
    data: Data,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Data {
    FirstRow(usize),
    Matrices(Vec<Vec<[f32; 16]>>),
}

impl<'a> Mesh<'a> {
    fn new(skinned: &'a SkinnedMesh, baked_clips: &[BakedClip], mut data: impl FnMut(&BakedClip) -> Data) -> Self {
        let clip = |baked: &BakedClip| Clip {
            name: baked.name.clone(),
            frame_rate: baked.frame_rate,
            frames: baked.frames.len(),
            data: data(baked),
        };
        Self {
            name: &skinned.name,
            bones: &skinned.bones,
            texture: None,
            clips: baked_clips.iter().map(clip).collect(),
        }
    }

    pub(super) fn in_texture(skinned: &'a SkinnedMesh, baked_clips: &[BakedClip], texture: &Path) -> Self {
        let mut rows = 0;
        let first_row = |baked: &BakedClip| {
            rows += baked.frames.len();
            Data::FirstRow(rows - baked.frames.len())
        };
        let texture = texture.file_name().map(|name| name.to_string_lossy().into_owned());
        Self { texture, ..Self::new(skinned, baked_clips, first_row) }
    }
}

pub(super) fn with_matrices(skinned_meshes: &[SkinnedMesh]) -> Result<Vec<u8>> {
    let matrices = |baked: &BakedClip| {
        Data::Matrices(baked.frames.iter().map(|frame| frame.iter().map(glam::Mat4::to_cols_array).collect()).collect())
    };
    let meshes =
        skinned_meshes.iter().map(|skinned| Ok(Mesh::new(skinned, &skinned.baked_clips(|rate| rate)?, matrices)));
    document(meshes.collect::<Result<_>>()?)
}

pub(super) fn document(meshes: Vec<Mesh>) -> Result<Vec<u8>> {
    let text = serde_json::to_string(&Document { format: "sinew-clusters", version: 1, meshes });
    Ok((text.map_err(|cause| Error::new("cannot-write", format!("cannot write JSON: {cause}")))? + "\n").into())
}
