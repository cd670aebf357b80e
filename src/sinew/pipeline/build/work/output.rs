//! A job's files, and its part of the build's report.

use std::fmt::Display;

use sinew_core::diagnostic::{listed, printable};
use sinew_core::files::OutputFile;
use sinew_dress::fitting::{DressedOutfit, FitReport};
use sinew_pack::PackReport;
use sinew_rig::edit::EditReport;

use crate::pipeline::character::ClipSourceReport;
use crate::pipeline::json::{Report, Style};

#[derive(Default)]
pub(in crate::pipeline::build) struct JobOutput {
    /// Their bytes are of no use after a survey.
    pub outputs: Vec<OutputFile>,
    /// The names of the clips that it had, before the character's `edit` picked and renamed them.
    pub clips: Vec<String>,
    pub misses_a_limit: bool,
    /// Lines that say what was done.
    pub summary: Vec<String>,
    /// Lines that say what is wrong or doubtful, which every build repeats.
    pub remarks: Vec<String>,
    pub details: Details,
}

impl JobOutput {
    pub(super) fn new(outputs: Vec<OutputFile>, clips: Vec<String>) -> Self {
        Self { outputs, clips, ..Self::default() }
    }

    pub(super) fn report_outfits(&mut self, outfits: Vec<DressedOutfit>) {
        for outfit in &outfits {
            self.summary.push(outfit.rebound.summary());
            self.summary.extend(outfit.steps().map(|step| format!("  {}", printable(&step))));
        }
        self.detail("outfits", &outfits);
    }

    pub(super) fn report_sources(&mut self, sources: &[ClipSourceReport]) {
        for ClipSourceReport { file, names, motion } in sources {
            let bones = motion.retargeted.as_ref().map_or(motion.translation_modes.len(), |report| report.bones.len());
            self.summary.push(printable(&format!("{file}: {bones} bones matched, for {}", listed(names))));
            let flagged =
                motion.retargeted.iter().flat_map(|report| &report.clips).filter(|clip| !clip.flags.is_empty());
            self.remarks.extend(flagged.flat_map(|clip| lines(clip)));
            self.misses_a_limit |= !motion.passed();
        }
        self.detail("clips", &sources.iter().collect::<Vec<_>>());
    }

    pub(super) fn report_edits(&mut self, edits: &EditReport) {
        self.summary.extend(lines(edits));
        self.detail("edits", edits);
    }

    pub(super) fn report_fit(&mut self, fit: Option<&FitReport>) {
        fit.into_iter().for_each(|fit| self.report_with_limits("fit", fit, fit.missed.is_empty()));
    }

    pub(super) fn report_packed(&mut self, report: &PackReport) {
        self.summary.extend(lines(report));
        self.detail("packed", report);
    }

    pub(super) fn report_with_limits(&mut self, key: &str, report: &(impl Report + Display), passed: bool) {
        if passed { &mut self.summary } else { &mut self.remarks }.extend(lines(report));
        self.misses_a_limit |= !passed;
        self.detail(key, report);
    }

    fn detail(&mut self, key: &str, report: &dyn Report) {
        let json = report.to_json(Style::Stored).unwrap_or_else(|_| "null".to_owned());
        self.details.0.push(format!("\"{key}\":{json}"));
    }
}

/// The reports of a job's steps, each as a JSON key and value.
#[derive(Default)]
pub(in crate::pipeline::build) struct Details(Vec<String>);

impl Details {
    pub(in crate::pipeline::build) fn to_json(&self) -> String {
        format!("{{{}}}", self.0.join(","))
    }
}

fn lines(report: &dyn Display) -> Vec<String> {
    report.to_string().lines().map(str::to_owned).collect()
}
