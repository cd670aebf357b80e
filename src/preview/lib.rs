//! Ways to look at a character: contact sheets and GIFs, which are drawn on the CPU, and a web page.
//!
//! `sinew::pipeline::preview` makes them from files.

mod framing;
mod group;
mod input;
mod material;
mod model;
mod options;
mod page;
mod plan;
mod render;

use std::fmt;
use std::path::Path;

pub use input::{InputLook, InputModel, InputPart};
pub use options::{FrameSize, PreviewOptions, View};
use plan::Plan;
use serde::Serialize;
use sinew_core::diagnostic::{Error, Result, Warned, listed, printable};
use sinew_core::files;

/// What a preview shows.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PreviewReport {
    /// The clips, in order; none for the rest pose.
    pub clips: Vec<String>,
    /// How many frames were drawn, counted over all the clips; 0 for a page.
    pub frames: usize,
    /// The width and height of an image, in pixels.
    pub size: Option<[u32; 2]>,
}

impl fmt::Display for PreviewReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = if self.clips.is_empty() { "the rest pose".to_owned() } else { printable(&listed(&self.clips)) };
        let plural = if self.frames == 1 { "" } else { "s" };
        match self.size {
            Some([width, height]) => writeln!(out, "{} frame{plural} of {shown}, {width} x {height}", self.frames),
            None => writeln!(out, "a page of {shown}"),
        }
    }
}

/// The kinds of preview.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Sheet,
    Gif,
    Page,
}

impl Medium {
    pub fn of(output: &Path) -> Result<Self> {
        match &*files::extension_of(output) {
            "png" => Ok(Self::Sheet),
            "gif" => Ok(Self::Gif),
            "html" | "htm" => Ok(Self::Page),
            _ => {
                Err(Error::new("unknown-output-format", "the output's name does not say what kind of preview to make")
                    .help("end it in `.png` for a contact sheet, `.gif` for an animation or `.html` for a page")
                    .in_file(output))
            }
        }
    }
}

/// Returns the bytes of the file. `results` share one floor, and so do `sources`, of which there may be none.
#[doc(hidden)]
pub fn make(
    results: Vec<InputModel>,
    sources: Vec<InputModel>,
    medium: Medium,
    options: &PreviewOptions,
) -> Result<Warned<(Vec<u8>, PreviewReport)>> {
    let mut warnings = options.check(medium)?;
    let plan = Plan::new(results, sources, medium, options, &mut warnings)?;
    let (bytes, mut report) = match medium {
        Medium::Sheet => render::sheet(&plan, &mut warnings)?,
        Medium::Gif => render::gif(&plan, &mut warnings)?,
        Medium::Page => (page::page(&plan), PreviewReport::default()),
    };
    report.clips = plan.playbacks.iter().filter_map(|playback| playback.name.clone()).collect();
    Ok(Warned { value: (bytes, report), warnings })
}
