use std::num::NonZeroUsize;
use std::str::FromStr;

use serde::Deserialize;
use sinew_core::Length;

/// Which edits to make. By default there are none.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct EditOptions {
    /// Leave out every clip
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["clips", "rename", "trim", "resample", "reduce_keys"]))]
    pub drop_clips: bool,
    /// Keep only this clip (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "clip", value_name = "NAME"))]
    pub clips: Vec<String>,
    /// Rename a clip (may be repeated); with only one clip, NEW alone will do
    #[cfg_attr(feature = "cli", arg(long, value_name = "OLD=NEW"))]
    pub rename: Vec<Rename>,
    /// Keep this part of each clip, in seconds or frames from its start: 0.5..2, 10f..40f, 1f..
    #[cfg_attr(feature = "cli", arg(long, value_name = "FROM..TO"))]
    pub trim: Option<TimeRange>,
    /// Replace the keys by this many a second
    #[cfg_attr(feature = "cli", arg(long, value_name = "FPS"))]
    pub resample: Option<f64>,
    /// Keep each vertex's N strongest influences, and report how far that moves it
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_influences: Option<NonZeroUsize>,
    /// Remove the joints that move no vertex and hold nothing
    #[cfg_attr(feature = "cli", arg(long))]
    pub remove_unused_joints: bool,
    /// Drop keys for as long as no joint or vertex moves by more than this, such as 0.5mm
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub reduce_keys: Option<Length>,
    /// Leave out every mesh, material and texture
    #[cfg_attr(feature = "cli", arg(long))]
    pub drop_meshes: bool,
    /// Turn node names such as mixamorig:Hips into Hips
    #[cfg_attr(feature = "cli", arg(long))]
    pub strip_namespaces: bool,
}

impl EditOptions {
    /// Only the edits that pick and rename clips.
    #[doc(hidden)]
    pub fn naming(&self) -> Self {
        Self { drop_clips: self.drop_clips, clips: self.clips.clone(), rename: self.rename.clone(), ..Self::default() }
    }

    /// Whether nodes may be removed, so that the others get new numbers.
    #[doc(hidden)]
    pub fn renumbers_nodes(&self) -> bool {
        self.remove_unused_joints || self.drop_meshes
    }

    /// The same edits restricted to the clips in `names`, without the entries that name other clips.
    #[doc(hidden)]
    pub fn among(&self, names: &[String]) -> Self {
        let mut own = self.clone();
        own.clips.retain(|name| names.contains(name));
        own.drop_clips |= own.clips.is_empty() && !self.clips.is_empty();
        let is_kept = |name: &&String| !own.drop_clips && (own.clips.is_empty() || own.clips.contains(name));
        let kept: Vec<_> = names.iter().filter(is_kept).collect();
        own.rename.retain(|rename| rename.old.as_ref().map_or(kept.len() == 1, |old| kept.contains(&old)));
        own
    }
}

/// A clip's new name, written `OLD=NEW`, or `NEW` for the only clip.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct Rename {
    pub(super) old: Option<String>,
    pub(super) new: String,
}

impl FromStr for Rename {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.rsplit_once('=').map_or((None, text), |(old, new)| (Some(old), new)) {
            (_, "") => Err(format!("`{text}` gives no new name: write `OLD=NEW`")),
            (old, new) => Ok(Self { old: old.map(str::to_owned), new: new.to_owned() }),
        }
    }
}

impl TryFrom<String> for Rename {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Part of a clip, written `FROM..TO`. Each end is seconds, or frames with an `f`, from the clip's start, or is left out.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
#[cfg_attr(feature = "schema", schemars(into = "String"))]
pub struct TimeRange {
    from: Option<Moment>,
    to: Option<Moment>,
}

/// A time from a clip's start, written in seconds as `0.5`, or in frames as `10f`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    count: f64,
    is_in_frames: bool,
}

impl Moment {
    #[doc(hidden)]
    pub fn seconds(self, frame_rate: f64) -> f64 {
        if self.is_in_frames { self.count / frame_rate } else { self.count }
    }
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let frames = text.trim().strip_suffix('f');
        let count = frames.unwrap_or(text.trim().trim_end_matches('s')).trim().parse().ok();
        let count = count.filter(|count: &f64| count.is_finite() && *count >= 0.0);
        let wrong = || format!("`{text}` is not a time: write seconds as `0.5`, or frames as `10f`");
        Ok(Self { count: count.ok_or_else(wrong)?, is_in_frames: frames.is_some() })
    }
}

impl TimeRange {
    /// Both ends in seconds from the start of a clip.
    #[doc(hidden)]
    pub fn seconds(self, frame_rate: f64, duration: f64) -> (f64, f64) {
        let seconds = |moment: Moment| moment.seconds(frame_rate);
        (self.from.map_or(0.0, seconds), self.to.map_or(duration, seconds))
    }
}

impl FromStr for TimeRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("`{text}` is not a time range: write seconds as `0.5..2`, or frames as `10f..40f`");
        let moment = |end: &str| (!end.trim().is_empty()).then(|| end.parse().map_err(|_| wrong())).transpose();
        let (from, to) = text.split_once("..").ok_or_else(wrong)?;
        Ok(Self { from: moment(from)?, to: moment(to)? })
    }
}

impl TryFrom<String> for TimeRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
