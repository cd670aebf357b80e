//! The keys of `sinew.toml`, as users write them. Their comments are the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use serde::Deserialize;
use sinew_anim::motion::MotionOptions;
use sinew_anim::pair::PairOptions;
use sinew_anim::retarget::RetargetOptions;
use sinew_core::Length;
use sinew_dress::fitting::{FitCheckOptions, FitOptions};
use sinew_dress::shape::ShapeOptions;
use sinew_dress::wardrobe::Color;
use sinew_io::export::{self, ExportOptions};
use sinew_io::import::ImportOptions;
use sinew_pack::PackOptions;
use sinew_rig::edit::EditOptions;
use toml::Spanned;

use super::layer::Layer;
use super::shorthand::FileOrTable;
use super::slot::Slot;
use super::springs::SpringEntries;

/// What `sinew build` makes. Paths start from the folder that the manifest is in.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(feature = "schema", schemars(title = "sinew.toml"))]
pub(super) struct Manifest {
    /// The folder to write into; `out` by default.
    pub output: Option<String>,
    pub import: Layer<ImportOptions>,
    pub fit: Layer<FitOptions>,
    pub fit_check: Layer<FitCheckOptions>,
    pub retarget: Layer<RetargetOptions>,
    pub motion: Layer<MotionOptions>,
    pub pack: Layer<PackOptions>,
    pub export: Layer<ExportOptions>,
    /// The keys that every character has unless it sets them itself.
    pub defaults: CharacterEntry,
    /// By name. A name with a `*` makes a character of each file that its `body` matches.
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, CharacterEntry>"))]
    pub characters: BTreeMap<Spanned<String>, CharacterEntry>,
    /// By name. A name with a `*` makes one of each file that its pattern matches.
    pub interactions: BTreeMap<String, FileOrTable<InteractionEntry>>,
}

/// Characters that act together.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct InteractionEntry {
    /// The interaction file that `sinew pair` takes, or a pattern if the name has a `*`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub file: Option<Spanned<String>>,
    /// Patterns for the files that `file` is not to match.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// What to write; `glb` and `packed` by default.
    pub formats: Option<Vec<Format>>,
    pub import: Layer<ImportOptions>,
    pub pair: PairOptions,
}

/// A body, what it wears and how it moves.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct CharacterEntry {
    /// The rigged model whose skeleton everything else goes onto.
    pub body: Option<FileOrTable<BodyEntry>>,
    /// The parts that are always worn.
    pub outfits: Option<Vec<FileOrTable<PartEntry>>>,
    /// The files whose clips are retargeted onto it.
    pub clips: Option<Vec<FileOrTable<ClipEntry>>>,
    /// Parts by slot and name. A name with a `*` makes a part of each file that its pattern matches.
    pub slots: Option<BTreeMap<String, Slot>>,
    /// By name: for each slot, `part` or `part:variant`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<BTreeMap<String, BTreeMap<String, String>>>"))]
    pub looks: Option<BTreeMap<String, Choices>>,
    /// The colour of every skin material.
    pub skin_tone: Option<Color>,
    /// The materials that are skin, besides those with the word in their names. `*` stands for any text.
    pub skin_materials: Option<Vec<String>>,
    pub shape: Option<ShapeOptions>,
    /// Join each look's meshes into one.
    pub merge: Option<bool>,
    /// Merge, and bake the materials into one set of textures.
    pub atlas: Option<bool>,
    /// The most pixels along an atlas's side; 2048 by default.
    #[cfg_attr(feature = "schema", schemars(range(min = 16, max = 16384)))]
    pub atlas_size: Option<u32>,
    /// What to write; `glb` and `packed` by default.
    pub formats: Option<Vec<Format>>,
    /// Formats in which to write the body, each part and each clip as files of their own, on one skeleton.
    pub split: Option<Vec<SplitFormat>>,
    pub import: Layer<ImportOptions>,
    pub fit: Layer<FitOptions>,
    pub fit_check: Layer<FitCheckOptions>,
    pub retarget: Layer<RetargetOptions>,
    pub motion: Layer<MotionOptions>,
    /// Edits to the result.
    pub edit: Option<EditOptions>,
    pub pack: Layer<PackOptions>,
    pub export: Layer<ExportOptions>,
}

/// For each slot, `part` or `part:variant`.
pub(super) type Choices = BTreeMap<String, Spanned<String>>;

// Each kind of entry spells out `file` and `exclude`: a flattened struct would lose their lines, and accept unknown keys.

/// A body's file, and how to read it.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct BodyEntry {
    /// A path, or a pattern if the character's name has a `*`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub file: Option<Spanned<String>>,
    /// Patterns for the files that `file` is not to match.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// The mesh nodes to take; all by default. An empty list takes the skeleton alone.
    pub meshes: Option<Vec<String>>,
    /// Takes only the faces that have these materials. `*` stands for any text.
    #[serde(rename = "with-materials")]
    pub with_materials: Option<Vec<String>>,
    pub import: Layer<ImportOptions>,
}

/// An outfit, a part or a part's variant.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct PartEntry {
    /// A path, or a pattern such as `hats/*.glb`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub file: Option<Spanned<String>>,
    /// Patterns for the files that `file` is not to match.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// The mesh nodes to take; all by default.
    pub meshes: Option<Vec<String>>,
    /// Takes only the faces that have these materials. `*` stands for any text.
    pub with_materials: Option<Vec<String>>,
    /// It is kept outside the parts of lower layers, and hides what it covers of them. This implies a push-out.
    pub layer: Option<i32>,
    pub import: Layer<ImportOptions>,
    pub fit: Layer<FitOptions>,
    /// Makes its own bones swing: `true` for all its chains, a pattern for some bones, a table, or a list of those.
    #[cfg_attr(feature = "schema", schemars(with = "Option<SpringEntries>"))]
    pub springs: Option<Spanned<SpringEntries>>,
    /// Makes it a rigid prop on this bone.
    pub bone: Option<String>,
    /// Moves a prop or an unskinned garment before it goes on.
    pub offset: Option<[Length; 3]>,
    /// Rotates it first, by degrees about x, y and z.
    #[serde(rename = "turn")]
    pub rotation: Option<[f64; 3]>,
    /// Replaces materials, given by name or number, by those of other files.
    pub materials: BTreeMap<String, MaterialEntry>,
    /// Replaces the base textures of materials, given by name or number.
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, String>"))]
    pub textures: BTreeMap<String, Spanned<String>>,
    /// Sets the base colours of materials, given by name or number.
    pub colors: BTreeMap<String, Color>,
    /// The other slots that it takes up.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub also_fills: Vec<Spanned<String>>,
    /// By name. Each starts as the part and overrides it.
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, PartEntry>"))]
    pub variants: BTreeMap<Spanned<String>, PartEntry>,
}

/// A material of another file.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct MaterialEntry {
    /// The model that has it.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub file: Spanned<String>,
    /// Its name there.
    pub name: String,
}

/// Files of clips, and what to do to them.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct ClipEntry {
    /// A path, or a pattern such as `moves/**/*.fbx`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub file: Option<Spanned<String>>,
    /// Patterns for the files that `file` is not to match.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub exclude: Vec<Spanned<String>>,
    /// What to call each clip, where `{clip}`, `{file}` and `{folder}` stand for its own name, its file's and that one's folder's.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub name: Option<Spanned<String>>,
    pub import: Layer<ImportOptions>,
    /// Edits to the file, before it is retargeted.
    pub edit: EditOptions,
    pub retarget: Layer<RetargetOptions>,
    pub motion: Layer<MotionOptions>,
}

/// A file's extension, or `packed` for a folder of the runtime's files.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Glb,
    Gltf,
    Vrm,
    Fbx,
    Bvh,
    SkeletonAnim,
    Ktx2,
    Vrma,
    Packed,
}

impl Format {
    pub(super) const DEFAULT: &[Self] = &[Self::Glb, Self::Packed];

    /// `None` for the native files, which go in a folder.
    pub(super) fn extension(self) -> Option<&'static str> {
        ["glb", "gltf", "vrm", "fbx", "bvh", "skeleton_anim", "ktx2", "vrma"].get(self as usize).copied()
    }
}

/// A format that other engines read skeletons, skins and clips from.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(super) enum SplitFormat {
    Glb,
    Fbx,
}

impl SplitFormat {
    pub(super) fn format(self) -> export::Format {
        match self {
            Self::Glb => export::Format::Glb,
            Self::Fbx => export::Format::Fbx,
        }
    }
}
