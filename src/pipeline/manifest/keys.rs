//! The keys of `sinew.toml`, as users write them.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::layer::{FileOrTable, Layer};
use crate::Length;
use crate::compress::PackOptions;
use crate::edit::EditOptions;
use crate::fitting::{FitCheckOptions, FitOptions};
use crate::import::ImportOptions;
use crate::motion::MotionOptions;
use crate::retarget::RetargetOptions;
use crate::shape::ShapeOptions;
use crate::wardrobe::Color;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Manifest {
    pub output: Option<String>,
    pub import: Layer<ImportOptions>,
    pub fit: Layer<FitOptions>,
    pub fit_check: Layer<FitCheckOptions>,
    pub retarget: Layer<RetargetOptions>,
    pub motion: Layer<MotionOptions>,
    pub pack: Layer<PackOptions>,
    pub characters: BTreeMap<String, Character>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Character {
    pub body: FileOrTable<BodyEntry>,
    #[serde(default)]
    pub outfits: Vec<FileOrTable<PartEntry>>,
    #[serde(default)]
    pub clips: Vec<FileOrTable<ClipEntry>>,
    /// Parts by slot and name.
    #[serde(default)]
    pub slots: BTreeMap<String, BTreeMap<String, FileOrTable<PartEntry>>>,
    #[serde(default)]
    pub looks: BTreeMap<String, Choices>,
    pub skin_tone: Option<Color>,
    #[serde(default)]
    pub skin_materials: Vec<String>,
    #[serde(default)]
    pub shape: ShapeOptions,
    #[serde(default)]
    pub merge: bool,
    #[serde(default)]
    pub atlas: bool,
    pub atlas_size: Option<u32>,
    pub formats: Option<Vec<Format>>,
    #[serde(default)]
    pub import: Layer<ImportOptions>,
    #[serde(default)]
    pub fit: Layer<FitOptions>,
    #[serde(default)]
    pub fit_check: Layer<FitCheckOptions>,
    #[serde(default)]
    pub retarget: Layer<RetargetOptions>,
    #[serde(default)]
    pub motion: Layer<MotionOptions>,
    #[serde(default)]
    pub edit: EditOptions,
    #[serde(default)]
    pub pack: Layer<PackOptions>,
}

/// For each slot, `part` or `part:variant`.
pub(super) type Choices = BTreeMap<String, Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct BodyEntry {
    pub file: Option<Spanned<String>>,
    pub meshes: Vec<String>,
    pub import: Layer<ImportOptions>,
}

/// An outfit, a part or a part's variant.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct PartEntry {
    pub file: Option<Spanned<String>>,
    pub meshes: Vec<String>,
    pub import: Layer<ImportOptions>,
    pub fit: Layer<FitOptions>,
    pub bone: Option<String>,
    pub offset: Option<[Length; 3]>,
    pub turn: Option<[f64; 3]>,
    /// These three are by the name or number of a material.
    pub materials: BTreeMap<String, MaterialEntry>,
    pub textures: BTreeMap<String, Spanned<String>>,
    pub colors: BTreeMap<String, Color>,
    pub also_fills: Vec<Spanned<String>>,
    pub variants: BTreeMap<Spanned<String>, PartEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MaterialEntry {
    pub file: Spanned<String>,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ClipEntry {
    pub file: Option<Spanned<String>>,
    pub import: Layer<ImportOptions>,
    pub edit: EditOptions,
    pub retarget: Layer<RetargetOptions>,
    pub motion: Layer<MotionOptions>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    Glb,
    Gltf,
    Vrm,
    Fbx,
    Packed,
}

impl Format {
    /// `None` for the native files, which go in a folder.
    pub(super) fn extension(self) -> Option<&'static str> {
        ["glb", "gltf", "vrm", "fbx"].get(self as usize).copied()
    }
}
