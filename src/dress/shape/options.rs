use std::collections::BTreeMap;

use serde::Deserialize;
use sinew_core::Length;

/// A character's sliders and their values. Every morph target that no clip drives is a slider without being declared.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ShapeOptions {
    /// By name.
    pub sliders: BTreeMap<String, SliderOptions>,
    /// Sets of slider values, by name.
    pub presets: BTreeMap<String, BTreeMap<String, f32>>,
    /// The preset to start from.
    pub preset: Option<String>,
    /// Slider values, which override the preset's.
    pub values: BTreeMap<String, f32>,
    /// The sliders that the game can still move. The others are baked in.
    pub live: Vec<String>,
}

/// What one slider does.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct SliderOptions {
    /// The morph target that it drives.
    pub morph: Option<String>,
    /// The morph target that values below 0 drive instead.
    pub negative_morph: Option<String>,
    /// What it does to bones at a value of 1, by their names.
    pub bones: BTreeMap<String, BoneChange>,
    /// The least and greatest value. By default −1 to 1, or 0 to 1 if all that it has is `morph`.
    pub range: Option<[f32; 2]>,
}

/// What a slider does to one bone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BoneChange {
    /// Along the model's axes in the rest pose: x to the side, y up, z to the front or back.
    pub offset: [Length; 3],
    /// A rotation, in degrees about the bone's x, y and z, in that order.
    pub turn: [f64; 3],
    /// Along the bone's axes. The bones below it keep their size.
    pub scale: Option<[f32; 3]>,
    /// Of the bone together with everything below it.
    pub branch_scale: Option<f32>,
}
