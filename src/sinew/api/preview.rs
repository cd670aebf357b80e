//! Ways to look at a character: contact sheets and GIFs, which are drawn on the CPU, and a web page.

pub use sinew_preview::{FrameSize, PreviewOptions, PreviewReport, View};
