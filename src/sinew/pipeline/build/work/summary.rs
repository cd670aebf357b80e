//! What a job made, and what it has to say.

use std::fmt::Display;

use serde::Serialize;
use serde_json::{Map, Value};
use sinew_core::diagnostic::{listed, printable};
use sinew_core::files::OutputFile;
use sinew_dress::fitting::{DressedOutfit, FitReport};
use sinew_pack::PackReport;
use sinew_rig::edit::EditReport;

use super::assemble::ClipSourceReport;

#[derive(Default)]
pub(in crate::pipeline::build) struct Made {
    /// Their bytes are of no use after a survey.
    pub outputs: Vec<OutputFile>,
    /// The names of the clips that it had, before the character's `edit` picked and renamed them.
    pub clips: Vec<String>,
    pub misses_a_limit: bool,
    /// Lines that say what was done.
    pub summary: Vec<String>,
    /// Lines that say what is wrong or doubtful, which every build repeats.
    pub remarks: Vec<String>,
    pub details: Map<String, Value>,
}

impl Made {
    pub(super) fn new(outputs: Vec<OutputFile>, clips: Vec<String>) -> Self {
        Self { outputs, clips, ..Self::default() }
    }

    pub(super) fn outfits<'a>(&mut self, outfits: impl IntoIterator<Item = &'a DressedOutfit>) {
        let outfits: Vec<_> = outfits.into_iter().collect();
        for outfit in &outfits {
            self.summary.push(outfit.rebound.summary());
            self.summary.extend(outfit.steps().map(|step| format!("  {}", printable(&step))));
        }
        self.detail("outfits", &outfits);
    }

    pub(super) fn sources(&mut self, sources: &[ClipSourceReport]) {
        for ClipSourceReport { file, names, motion } in sources {
            let bones = motion.retargeted.as_ref().map_or(motion.translation_modes.len(), |report| report.bones.len());
            self.summary.push(printable(&format!("{file}: {bones} bones matched, for {}", listed(names))));
            let flagged =
                motion.retargeted.iter().flat_map(|report| &report.clips).filter(|clip| !clip.flags.is_empty());
            self.remarks.extend(flagged.flat_map(lines));
            self.misses_a_limit |= !motion.passed();
        }
        self.detail("clips", &sources);
    }

    pub(super) fn edits(&mut self, edits: &EditReport) {
        self.summary.extend(lines(edits));
        self.detail("edits", edits);
    }

    pub(super) fn fit(&mut self, fit: Option<&FitReport>) {
        fit.into_iter().for_each(|fit| self.judged("fit", fit, fit.missed.is_empty()));
    }

    pub(super) fn packed(&mut self, report: &PackReport) {
        self.summary.extend(lines(report));
        self.detail("packed", report);
    }

    pub(super) fn judged(&mut self, key: &str, report: &(impl Serialize + Display), passed: bool) {
        if passed { &mut self.summary } else { &mut self.remarks }.extend(lines(report));
        self.misses_a_limit |= !passed;
        self.detail(key, report);
    }

    fn detail(&mut self, key: &str, report: &impl Serialize) {
        self.details.insert(key.to_owned(), serde_json::to_value(report).unwrap_or_default());
    }
}

fn lines(report: &impl Display) -> Vec<String> {
    report.to_string().lines().map(str::to_owned).collect()
}
