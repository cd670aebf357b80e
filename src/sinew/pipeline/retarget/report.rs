//! The report of `sinew retarget`.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::printable;

use crate::pipeline::MotionReport;

/// What [`retarget`](super::retarget) did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchReport {
    /// Target by target, each source.
    pub pairs: Vec<BatchPair>,
}

/// One source's clips on one target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BatchPair {
    /// The path of the file with the clips.
    pub source: String,
    /// The path of the character.
    pub target: String,
    /// What became of the clips.
    #[serde(flatten)]
    pub report: MotionReport,
}

impl BatchReport {
    /// Whether every clip keeps the limits on its quality.
    pub fn passed(&self) -> bool {
        self.pairs.iter().all(|pair| pair.report.passed())
    }
}

impl fmt::Display for BatchReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [pair] = &self.pairs[..] {
            return pair.report.fmt(out);
        }
        // The tables of bones are too long for several pairs, so they are left to JSON.
        for BatchPair { source, target, report } in &self.pairs {
            let onto = if source == target { String::new() } else { format!(" onto {target}") };
            writeln!(out, "{}{}", printable(source), printable(&onto))?;
            report.retargeted.iter().flat_map(|it| &it.clips).try_for_each(|clip| writeln!(out, "  {clip}"))?;
            report.travel.iter().try_for_each(|travel| writeln!(out, "  {travel}"))?;
        }
        Ok(())
    }
}
