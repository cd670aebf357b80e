use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use sinew_core::Length;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, did_you_mean};
use sinew_core::help;
use sinew_rig::edit::{Moment, TimeRange};

use super::Medium;

/// What to show, and how. A page takes those that it has controls for as its first state.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct PreviewOptions {
    /// Show this clip, where * stands for any text (may be repeated) [default: the first]. A page has all, and opens with this
    #[cfg_attr(feature = "cli", arg(long = "clip", value_name = "NAME"))]
    pub clips: Vec<String>,
    /// Show the rest pose
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["clips", "at", "trim"]))]
    pub rest: bool,
    /// Draw this many evenly spaced frames of each clip [default: 6; in a GIF, 25 a second]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub frames: Option<NonZeroUsize>,
    /// Draw these times of a sheet's clips, in seconds or frames from the start: 0,0.4,20f
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", value_delimiter = ',', conflicts_with_all = ["frames", "trim"]))]
    pub at: Vec<Moment>,
    /// Draw only this part of each clip: 0.5..2, 10f..40f
    #[cfg_attr(feature = "cli", arg(long, value_name = "FROM..TO"))]
    pub trim: Option<TimeRange>,
    /// Look from these sides: three-quarter, front, back, left, right, top, or degrees as AZIMUTH:ELEVATION
    #[cfg_attr(
        feature = "cli",
        arg(long = "view", value_name = "VIEW", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub views: Vec<View>,
    /// Follow this joint in close-up: its name, its role (leftFoot) or ABOVE/NAME (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "JOINT"))]
    pub follow: Vec<String>,
    /// The height of what a close-up shows, such as 40cm [default: a third of the character]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", requires = "follow"))]
    pub span: Option<Length>,
    /// Show this file beside the result, playing the same clip (may be repeated, like the inputs)
    #[cfg_attr(feature = "cli", arg(long = "source", value_name = "FILE"))]
    pub sources: Vec<PathBuf>,
    /// Draw the skeleton over the meshes
    #[cfg_attr(feature = "cli", arg(long))]
    pub skeleton: bool,
    /// Colour the meshes by this joint's weights
    #[cfg_attr(feature = "cli", arg(long, value_name = "JOINT"))]
    pub weights: Option<String>,
    /// Hide this mesh, where * stands for any text (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "MESH"))]
    pub hide: Vec<String>,
    /// The character of a manifest [default: the first by name]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub character: Option<String>,
    /// The look of a manifest's character [default: the first by name]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub look: Option<String>,
    /// The size of each frame in pixels, as HEIGHT or WIDTHxHEIGHT [default: 400, and as wide as it needs]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PIXELS"))]
    pub size: Option<FrameSize>,
    /// Write no text on the image
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_labels: bool,
}

/// In degrees: just high enough to see where feet meet the floor.
const LEVEL_ELEVATION: f64 = 6.0;
/// In metres. Outside this, the camera's `f32` arithmetic would underflow or overflow.
const USABLE_SPANS: Range<f64> = 1e-9..1e9;

impl PreviewOptions {
    /// Refuses what makes no sense, and warns of what has no effect on this kind of preview.
    pub(super) fn check(&self, medium: Medium) -> Result<Vec<Diagnostic>> {
        if self.span.is_some_and(|span| !USABLE_SPANS.contains(&span.metres())) {
            return Err(Error::new("bad-span", "a close-up cannot have that span").help("give a length such as `40cm`"));
        }
        let (is_sheet, is_image) = (medium == Medium::Sheet, medium != Medium::Page);
        let options = [
            (Setting::AT, !self.at.is_empty(), is_sheet),
            (Setting::FRAMES, self.frames.is_some(), is_image),
            (Setting::TRIM, self.trim.is_some(), is_image),
            (Setting::SIZE, self.size.is_some(), is_image),
            (Setting::NO_LABELS, self.no_labels, is_image),
        ];
        let kind = if is_image { "a GIF" } else { "a page" };
        let unused = options.into_iter().filter(|&(_, is_given, applies)| is_given && !applies);
        Ok(unused
            .map(|(setting, ..)| {
                Diagnostic::new("unused-option", format!("`{}` has no effect on {kind}", setting.flag()))
                    .help(help!["leave out ", setting])
            })
            .collect())
    }
}

/// Where a character is seen from: a name such as `front`, or degrees written `AZIMUTH` or `AZIMUTH:ELEVATION`.
///
/// `AZIMUTH` goes from the character's front towards its left side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub(super) azimuth: f64,
    pub(super) elevation: f64,
}

impl View {
    /// The default, which shows both the stride and the face.
    pub(super) const THREE_QUARTER: Self = Self { azimuth: 35.0, elevation: 12.0 };
    const NAMED: [(&str, Self); 6] = [
        ("three-quarter", Self::THREE_QUARTER),
        ("front", Self::level(0.0)),
        ("left", Self::level(90.0)),
        ("back", Self::level(180.0)),
        ("right", Self::level(-90.0)),
        ("top", Self { azimuth: 0.0, elevation: 90.0 }),
    ];

    const fn level(azimuth: f64) -> Self {
        Self { azimuth, elevation: LEVEL_ELEVATION }
    }

    /// The views of a turnaround sheet, for something that stands still.
    pub(super) fn turnaround() -> Vec<Self> {
        Self::NAMED[..4].iter().map(|(_, view)| *view).collect()
    }

    pub(super) fn label(self) -> String {
        let named = Self::NAMED.iter().find(|(_, view)| *view == self);
        named.map_or_else(|| format!("{}:{}", self.azimuth, self.elevation), |(name, _)| (*name).to_owned())
    }
}

impl FromStr for View {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let degrees = |text: &str, limit: f64| text.trim().parse().ok().filter(|angle: &f64| angle.abs() <= limit);
        let named = Self::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())).map(|(_, view)| *view);
        let by_angle = || match text.split_once(':') {
            Some((azimuth, elevation)) => {
                Some(Self { azimuth: degrees(azimuth, 360.0)?, elevation: degrees(elevation, 90.0)? })
            }
            None => degrees(text, 360.0).map(Self::level),
        };
        named.or_else(by_angle).ok_or_else(|| {
            let names = did_you_mean(text, Self::NAMED.map(|(name, _)| name));
            format!("`{text}` is not a view: {names}, or degrees of azimuth and elevation, as in `45:20`")
        })
    }
}

/// The pixels of one frame, written `HEIGHT` or `WIDTHxHEIGHT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameSize {
    pub(super) width: Option<u32>,
    pub(super) height: u32,
}

impl Default for FrameSize {
    fn default() -> Self {
        Self { width: None, height: 400 }
    }
}

impl FromStr for FrameSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pixels = |side: &str| {
            let count = side.trim().parse().ok().filter(|count| (32..=4096).contains(count));
            count.ok_or_else(|| format!("`{text}` is not a size: write `400` or `300x400`, each from 32 to 4096"))
        };
        match text.split_once(['x', 'X']) {
            Some((width, height)) => Ok(Self { width: Some(pixels(width)?), height: pixels(height)? }),
            None => Ok(Self { width: None, height: pixels(text)? }),
        }
    }
}
