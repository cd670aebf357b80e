//! The matrices as JSON, or the table that says where in a texture they are.

use std::path::Path;

use serde::Serialize;
use sinew_core::diagnostic::{Error, Result};

use super::bake::{Subject, Take};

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
    fn new(subject: &'a Subject, takes: &[Take], mut data: impl FnMut(&Take) -> Data) -> Self {
        let clip = |take: &Take| Clip {
            name: take.name.clone(),
            frame_rate: take.frame_rate,
            frames: take.frames.len(),
            data: data(take),
        };
        Self { name: &subject.name, bones: &subject.bones, texture: None, clips: takes.iter().map(clip).collect() }
    }

    pub(super) fn in_texture(subject: &'a Subject, takes: &[Take], texture: &Path) -> Self {
        let mut rows = 0;
        let first_row = |take: &Take| {
            rows += take.frames.len();
            Data::FirstRow(rows - take.frames.len())
        };
        let texture = texture.file_name().map(|name| name.to_string_lossy().into_owned());
        Self { texture, ..Self::new(subject, takes, first_row) }
    }
}

pub(super) fn with_matrices(subjects: &[Subject]) -> Result<Vec<u8>> {
    let matrices = |take: &Take| {
        Data::Matrices(take.frames.iter().map(|frame| frame.iter().map(glam::Mat4::to_cols_array).collect()).collect())
    };
    let meshes = subjects.iter().map(|subject| Ok(Mesh::new(subject, &subject.takes(|rate| rate)?, matrices)));
    document(meshes.collect::<Result<_>>()?)
}

pub(super) fn document(meshes: Vec<Mesh>) -> Result<Vec<u8>> {
    let text = serde_json::to_string(&Document { format: "sinew-clusters", version: 1, meshes });
    Ok((text.map_err(|cause| Error::new("cannot-write", format!("cannot write JSON: {cause}")))? + "\n").into())
}
