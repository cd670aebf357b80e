//! Ways to look at a character: contact sheets and GIFs, which are drawn on the CPU, and a web page.
//!
//! `sinew::pipeline::preview` makes them from files.

mod actor;
mod blocking;
mod finish;
mod options;
mod page;
mod picture;
mod show;
mod stage;
mod subject;

use std::fmt;
use std::path::Path;

pub use options::{FrameSize, PreviewOptions, View};
use serde::Serialize;
use show::Show;
use sinew_core::diagnostic::{Error, Result, Warned, listed, printable};
use sinew_core::files;
pub use subject::{Look, Part, Subject};

/// What a preview shows.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PreviewReport {
    /// The clips, in order; none for the rest pose.
    pub clips: Vec<String>,
    /// How many moments were drawn, counted over all the clips; 0 for a page.
    pub frames: usize,
    /// The width and height of a picture, in pixels.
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
    results: Vec<Subject>,
    sources: Vec<Subject>,
    medium: Medium,
    options: &PreviewOptions,
) -> Result<Warned<(Vec<u8>, PreviewReport)>> {
    let mut warnings = options.check(medium)?;
    let show = Show::new(results, sources, medium, options, &mut warnings)?;
    let (bytes, mut report) = match medium {
        Medium::Sheet => picture::sheet(&show, &mut warnings)?,
        Medium::Gif => picture::gif(&show, &mut warnings)?,
        Medium::Page => (page::page(&show), PreviewReport::default()),
    };
    report.clips = show.acts.iter().filter_map(|act| act.name.clone()).collect();
    Ok(Warned { value: (bytes, report), warnings })
}
