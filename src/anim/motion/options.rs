use std::str::FromStr;

use serde::Deserialize;
use sinew_core::diagnostic::did_you_mean;
use sinew_formats::retarget::TranslationMode;

/// What to do to clips besides retargeting them. By default, nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MotionOptions {
    /// Where travel and turning go
    #[cfg_attr(feature = "cli", arg(long, value_enum, value_name = "HOW", default_value_t))]
    pub root_motion: RootMotion,
    /// Remove a capture's jitter, and keep its impacts sharp
    #[cfg_attr(feature = "cli", arg(long))]
    pub denoise: bool,
    /// Cut each clip to its best cycle, and close the seam in pose and velocity
    #[cfg_attr(feature = "cli", arg(long))]
    pub make_loop: bool,
    /// Swap left and right
    #[cfg_attr(feature = "cli", arg(long))]
    pub mirror: bool,
    /// Add a bone under PARENT that follows FOLLOWED in every clip (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "virtual-bone", value_name = "NAME=PARENT,FOLLOWED"))]
    pub virtual_bones: Vec<VirtualBone>,
    /// On a shared hierarchy, copy rotations and choose translations: auto, MODE, BONE=MODE, or BONE..=MODE for a
    /// whole branch (may be repeated). Modes: animation, skeleton, animation-scaled, animation-relative, orient-and-scale
    #[cfg_attr(feature = "cli", arg(long = "translation-mode", value_name = "RULE"))]
    pub translation_modes: Vec<ModeRule>,
}

/// Where a clip's travel and turning go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RootMotion {
    /// Wherever they are
    #[default]
    Keep,
    /// To a root bone on the ground, which is added if there is none
    Extract,
    /// To the hips, leaving the root at rest
    Bake,
    /// Nowhere: the clip plays in place
    InPlace,
}

/// A bone under one joint that follows another, written `NAME=PARENT,FOLLOWED`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct VirtualBone {
    pub(super) name: String,
    pub(super) parent: String,
    pub(super) followed: String,
}

impl FromStr for VirtualBone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').and_then(|(name, joints)| Some((name, joints.split_once(',')?)));
        match parts.map(|(name, (parent, followed))| [name, parent, followed].map(|part| part.trim().to_owned())) {
            Some([name, parent, followed]) if !(name.is_empty() || parent.is_empty() || followed.is_empty()) => {
                Ok(Self { name, parent, followed })
            }
            _ => Err(format!("`{text}` is not a virtual bone: write `NAME=PARENT,FOLLOWED`")),
        }
    }
}

impl TryFrom<String> for VirtualBone {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// The translation mode of some bones, written `auto`, `MODE`, `BONE=MODE` or `BONE..=MODE`. Later rules win.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct ModeRule(pub(super) Rule);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rule {
    /// Asks for the modes, and changes none.
    Auto,
    All(TranslationMode),
    Bone(String, TranslationMode),
    Branch(String, TranslationMode),
}

impl FromStr for ModeRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mode = |name: &str| {
            TranslationMode::ALL.into_iter().find(|mode| mode.name() == name.trim()).ok_or_else(|| {
                let help = did_you_mean(name, TranslationMode::ALL.map(TranslationMode::name));
                format!("`{name}` is not a translation mode; {help}")
            })
        };
        Ok(Self(match text.rsplit_once('=') {
            None if text == "auto" => Rule::Auto,
            None => Rule::All(mode(text)?),
            Some((bone, name)) => match bone.trim().strip_suffix("..") {
                Some(top) => Rule::Branch(top.to_owned(), mode(name)?),
                None => Rule::Bone(bone.trim().to_owned(), mode(name)?),
            },
        }))
    }
}

impl TryFrom<String> for ModeRule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
