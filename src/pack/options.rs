use std::ops::RangeInclusive;
use std::str::FromStr;

use glam::{Quat, Vec3};
use serde::Deserialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_core::model::{Clip, fits_pattern};
use sinew_rig::edit::TimeRange;

/// A tenth of a millimetre, which cannot be seen on a character of human size.
const DEFAULT_ERROR: Length = Length::from_metres(1e-4);
/// In metres. The errors and shells that are accepted: wide enough for any unit, and safe to square in `f32`.
const VALID_LENGTHS: RangeInclusive<f64> = 1e-9..=1e6;
/// The last of so many levels has 1/256 of the triangles.
const MAX_LODS: u8 = 8;
/// About the distance from a finger's bones to its skin.
pub(super) const DEFAULT_SHELL: Length = Length::from_metres(0.03);

/// What to pack, and how closely. Wherever a clip is named, `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct PackOptions {
    /// Pack only this clip; * stands for any text (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "clip", value_name = "NAME"))]
    pub clips: Vec<String>,
    /// The farthest that a measured point may land from where the source puts it, on any frame
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", default_value_t = Self::default().error, allow_hyphen_values = true))]
    pub error: Length,
    /// Measure only at this distance from each joint [default: at 3cm, and at every vertex]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", allow_hyphen_values = true))]
    pub shell: Option<Length>,
    /// Another error for a joint and all below it (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "joint-error", value_name = "JOINT=LENGTH"))]
    pub joint_errors: Vec<JointLength>,
    /// Another shell for a joint and all below it, such as the length of a sword (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "joint-shell", value_name = "JOINT=LENGTH"))]
    pub joint_shells: Vec<JointLength>,
    /// Keep the bound when this clip is masked or layered too, in a larger file (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "CLIP"))]
    pub layered: Vec<String>,
    /// Make this clip loop (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "loop", value_name = "CLIP"))]
    pub loops: Vec<String>,
    /// Add an event, in seconds or frames from the clip's start: Attack=hit@12f (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "event", value_name = "CLIP=NAME@TIME"))]
    pub events: Vec<ClipEvent>,
    /// Add events where this clip's feet land and lift (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "CLIP"))]
    pub footsteps: Vec<String>,
    /// Name an attachment point: grip=hand_r, or with an offset and degrees, grip=hand_r@0m,8cm,2cm,0,0,90 (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "socket", value_name = "NAME=NODE"))]
    pub sockets: Vec<Socket>,
    /// Also store the keys that curve a track between two keyed frames
    #[cfg_attr(feature = "cli", arg(long))]
    pub subframes: bool,
    /// The most influences per vertex: 4 or 8
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().influences))]
    pub influences: u8,
    /// Add up to this many levels of detail to each skin, each with half the triangles of the last
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 0))]
    pub lods: u8,
    /// Compress the skins' vertices, and round normals and tangents to a third of a degree
    #[cfg_attr(feature = "cli", arg(long))]
    pub compress_skins: bool,
    /// Also pack the clips at finer and coarser bounds, and draw size-against-error.svg
    #[cfg_attr(feature = "cli", arg(long))]
    pub plot: bool,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self {
            clips: Vec::new(),
            error: DEFAULT_ERROR,
            shell: None,
            joint_errors: Vec::new(),
            joint_shells: Vec::new(),
            layered: Vec::new(),
            loops: Vec::new(),
            events: Vec::new(),
            footsteps: Vec::new(),
            sockets: Vec::new(),
            subframes: false,
            influences: 8,
            lods: 0,
            compress_skins: false,
            plot: false,
        }
    }
}

impl PackOptions {
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        let invalid = |key: &str, demand: &str, help: &str| {
            Err(Error::new("invalid-option", format!("`{key}` must be {demand}")).about(key).help(help))
        };
        for (name, whole, joints, example) in
            [("error", Some(self.error), &self.joint_errors, "0.1mm"), ("shell", self.shell, &self.joint_shells, "3cm")]
        {
            let mut lengths = whole.into_iter().chain(joints.iter().map(|it| it.length));
            if lengths.any(|length| !VALID_LENGTHS.contains(&length.metres())) {
                let help = format!("`{example}` suits a character of human size");
                return invalid(name, "between 0.001um and 1000000m", &help);
            }
        }
        if ![4, 8].contains(&self.influences) {
            return invalid("influences", "4 or 8", "a mesh that needs only four takes four either way");
        }
        if self.lods > MAX_LODS {
            return invalid("lods", &format!("at most {MAX_LODS}"), "3 suits most characters");
        }
        crate::skin::check_lods(self.lods)
    }

    /// Fails on a name that matches no clip. A wildcard may match none, so that characters can share their options,
    /// except in `clips`.
    #[doc(hidden)]
    pub fn check_clip_names(&self, names: &[&str]) -> Result<()> {
        let marked = [&self.layered, &self.loops, &self.footsteps].into_iter().flatten();
        let marked = marked.chain(self.events.iter().map(|event| &event.clip)).filter(|name| !name.contains('*'));
        match self.clips.iter().chain(marked).find(|wanted| !names.iter().any(|name| fits_pattern(wanted, name))) {
            Some(unknown) => Err(Error::new("unknown-clip", format!("there is no clip named `{unknown}`"))
                .about(unknown)
                .help(did_you_mean(unknown, names.iter().copied()))),
            None => Ok(()),
        }
    }
}

pub(super) fn any_matches(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| fits_pattern(pattern, name))
}

/// A length for one branch of a rig, written `JOINT=LENGTH`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct JointLength {
    pub(super) joint: String,
    pub(super) length: Length,
}

impl FromStr for JointLength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a joint and a length: write `hand_r=0.05mm`");
        let (joint, length) = text.rsplit_once('=').ok_or_else(wrong)?;
        Ok(Self { joint: joint.to_owned(), length: length.parse()? })
    }
}

/// An event to add to a clip, written `CLIP=NAME@TIME`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct ClipEvent {
    pub(super) clip: String,
    pub(super) name: String,
    /// From the event to the end.
    onwards: TimeRange,
}

impl ClipEvent {
    /// Since the clip's start.
    pub(super) fn seconds_in(&self, clip: &Clip) -> f64 {
        self.onwards.seconds(clip.frame_rate, clip.duration).0
    }
}

impl FromStr for ClipEvent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.rsplit_once('@').filter(|(_, time)| !time.trim().is_empty()).and_then(|(names, time)| {
            let (clip, name) = names.rsplit_once('=').filter(|(_, name)| !name.is_empty())?;
            Some(Self { clip: clip.to_owned(), name: name.to_owned(), onwards: format!("{time} ..").parse().ok()? })
        });
        parsed
            .ok_or_else(|| format!("`{text}` is not an event: write `Attack=hit@0.4` in seconds, or `Attack=hit@12f`"))
    }
}

/// A named attachment point on a node, written `NAME=NODE`, or `NODE` to keep the node's name.
///
/// `@X,Y,Z` adds an offset along the node's axes, and three more numbers add degrees about them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct Socket {
    pub(super) name: String,
    pub(super) node: String,
    /// In metres, whatever the node's scale.
    pub(super) offset: Vec3,
    pub(super) rotation: Quat,
}

impl FromStr for Socket {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a socket: write `grip=hand_r`, or `grip=hand_r@0m,8cm,2cm,0,0,90`");
        let (names, offset) = text.rsplit_once('@').filter(|(_, it)| it.contains(',')).unwrap_or((text, "0m,0m,0m"));
        let (name, node) = names.split_once('=').unwrap_or((names, names));
        let numbers = offset.split(',').enumerate().map(|(index, word)| match index {
            0..3 => word.parse().map(|length: Length| length.metres() as f32),
            _ => word.trim().parse().map_err(|_| wrong()),
        });
        let mut numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        if ![3, 6].contains(&numbers.len()) || name.is_empty() || !numbers.iter().all(|number| number.is_finite()) {
            return Err(wrong());
        }
        numbers.resize(6, 0.0);
        let rotation = from_xyz_degrees([3, 4, 5].map(|index| numbers[index].into())).as_quat();
        Ok(Self { name: name.to_owned(), node: node.to_owned(), offset: Vec3::from_slice(&numbers), rotation })
    }
}

macro_rules! read_from_text {
    ($($option:ty),*) => {$(
        impl TryFrom<String> for $option {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    )*};
}
read_from_text!(JointLength, ClipEvent, Socket);
