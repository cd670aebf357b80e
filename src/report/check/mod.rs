//! Finds what breaks characters in engines.

mod anatomy;
mod clips;
mod loops;
mod materials;
mod options;
mod skeleton;
mod skins;

use std::fmt;

pub use options::CheckOptions;
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Result, printable};
use sinew_core::model::Scene;
use sinew_core::sort::sort_by_number;

/// The code of every finding that can be allowed. An importer's warning with one of these is a finding too.
#[doc(hidden)]
pub const CODES: [&str; 32] = [
    "unweighted-vertices",
    "unweighted-mesh",
    "bad-weights",
    "unnormalised-weights",
    "too-many-influences",
    "too-many-joints",
    "extra-skin",
    "bad-bind-matrix",
    "bind-pose-mismatch",
    "several-roots",
    "duplicate-name",
    "non-uniform-scale",
    "negative-scale",
    "implausible-size",
    "several-characters",
    "not-upright",
    "sides-crossed",
    "limbs-unlike",
    "not-a-body",
    "bone-moves-no-skin",
    "skin-left-out",
    "skin-tears",
    "loop-seam",
    "pose-jump",
    "missing-texture",
    "unreadable-texture",
    "missing-uv-set",
    "not-finite",
    "repeated-id",
    "take-span",
    "partial-frame",
    "wrong-frame-count",
];

/// The faults of one scene.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// Whether there are no `findings`.
    pub passed: bool,
    /// The faults that count.
    pub findings: Vec<Diagnostic>,
    /// Those that the options accept.
    pub allowed: Vec<Diagnostic>,
    /// Warnings about checks that this build of sinew cannot make, as it lacks a cargo feature.
    #[serde(skip)]
    pub skipped: Vec<Diagnostic>,
}

impl Findings {
    /// `repaired` are the faults that importing found, which the scene no longer shows.
    #[doc(hidden)]
    pub fn of(scene: &Scene, repaired: Vec<Diagnostic>, options: &CheckOptions) -> Self {
        let faults = repaired.into_iter().chain(faults(scene, options));
        let (allowed, findings): (_, Vec<_>) =
            faults.partition(|fault| options.allow.iter().any(|code| code == fault.code));
        Self {
            passed: findings.is_empty(),
            findings,
            allowed,
            skipped: materials::skipped(scene).into_iter().collect(),
        }
    }

    /// For a file that cannot be read.
    #[doc(hidden)]
    pub fn of_error(error: &sinew_core::Error) -> Self {
        Self { passed: false, findings: vec![error.diagnostic().clone()], allowed: Vec::new(), skipped: Vec::new() }
    }

    #[doc(hidden)]
    pub fn in_file(self, file: &std::path::Path) -> Self {
        let in_file = |faults: Vec<Diagnostic>| faults.into_iter().map(|fault| fault.in_file(file)).collect();
        let [findings, allowed, skipped] = [self.findings, self.allowed, self.skipped].map(in_file);
        Self { passed: self.passed, findings, allowed, skipped }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", if self.passed { "passes" } else { "fails" })?;
        if !self.allowed.is_empty() {
            write!(out, " ({} allowed)", self.allowed.len())?;
        }
        writeln!(out)?;
        for alike in self.findings.chunk_by(|a, b| (a.code, &a.help) == (b.code, &b.help)) {
            for Diagnostic { code, message, place, .. } in alike {
                let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
                writeln!(out, "  {code}: {}", printable(&(place + message)))?;
            }
            alike[0].help.iter().try_for_each(|help| writeln!(out, "    help: {}", printable(help)))?;
        }
        Ok(())
    }
}

/// Checks a scene as it is. `sinew::pipeline::check` also reports the faults that importing repairs.
pub fn check(scene: &Scene, options: &CheckOptions) -> Result<Findings> {
    options.validate()?;
    scene.validate()?;
    Ok(Findings::of(scene, Vec::new(), options))
}

fn faults(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let mut faults = skins::faults(scene, options);
    faults.extend(skeleton::faults(scene, options));
    faults.extend(anatomy::faults(scene));
    faults.extend(clips::faults(scene, options));
    faults.extend(materials::faults(scene));
    sort_by_number(&mut faults, |fault| CODES.iter().position(|&code| code == fault.code).map_or(-1.0, |it| it as f64));
    faults
}
