//! What a comparison found.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Setting, printable};
use sinew_core::sort::sort_by_number;

pub(super) const CODES: [&str; 13] = [
    "joint-added",
    "joint-removed",
    "joint-reparented",
    "mesh-added",
    "mesh-removed",
    "faces-changed",
    "morph-added",
    "morph-removed",
    "morph-renamed",
    "clip-added",
    "clip-removed",
    "clip-renamed",
    "clip-length-changed",
];

/// After this many changes with one code, the text has only a count.
const SHOWN_PER_CODE: usize = 12;

/// What has changed from one scene to another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Whether every change is allowed and every gap is within the tolerance.
    pub same: bool,
    /// The tolerance that was applied.
    pub tolerance_metres: f64,
    /// What was added, removed or rearranged.
    pub changes: Vec<Change>,
    /// The largest gap of each kind that the two scenes have something to measure for.
    pub gaps: Vec<Gap>,
}

/// Something that was added, removed or rearranged.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// A stable name for the kind of change, such as `joint-added`.
    pub code: &'static str,
    /// Of the joint, mesh or clip.
    pub name: String,
    /// The same, in words.
    pub message: String,
    /// Whether the options accept it.
    pub allowed: bool,
}

impl Change {
    pub(super) fn new(code: &'static str, name: &str, message: String) -> Self {
        Self { code, name: name.to_owned(), message, allowed: false }
    }

    /// Something that only one side has. `codes` are those for its removal and its addition.
    pub(super) fn one_sided(codes: [&'static str; 2], side: usize, kind: &str, name: &str) -> Self {
        Self::new(codes[side], name, format!("{kind} `{name}` is {}", ["removed", "added"][side]))
    }
}

/// What a [`Gap`] was measured on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GapKind {
    /// Joints, at rest.
    RestPose,
    /// Joints, on the frames of clips.
    AnimatedPose,
    /// Vertices, at rest.
    RestVertices,
    /// Vertices, on the frames of clips.
    AnimatedVertices,
    /// How vertices move when each joint is shifted by 10 cm in a direction of its own.
    Weights,
    /// How vertices move when one morph target is fully on.
    Morphs,
}

/// The farthest apart that the two scenes put one point, with where and when.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What was measured.
    pub kind: GapKind,
    /// The distance.
    pub metres: f64,
    /// Of the joint or mesh.
    pub name: String,
    /// The vertex's world position at rest in the first scene, which does not depend on any numbering.
    pub vertex: Option<[f32; 3]>,
    /// The morph target.
    pub morph: Option<String>,
    /// The clip.
    pub clip: Option<String>,
    /// Counted from 0 at the clip's start.
    pub frame: Option<usize>,
    /// From the clip's start.
    pub seconds: Option<f64>,
}

impl Gap {
    pub(super) fn new(kind: GapKind, metres: f64, name: String) -> Self {
        // A pose that overflows counts as the largest distance.
        let metres = if metres.is_finite() { metres } else { f64::from(f32::MAX) };
        Self { kind, metres, name, vertex: None, morph: None, clip: None, frame: None, seconds: None }
    }
}

/// The largest gap of each kind, and of equal ones the first.
#[derive(Default)]
pub(super) struct LargestGaps(BTreeMap<GapKind, Gap>);

impl LargestGaps {
    pub(super) fn extend(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        for gap in gaps {
            if self.0.get(&gap.kind).is_none_or(|known| gap.metres > known.metres) {
                self.0.insert(gap.kind, gap);
            }
        }
    }

    pub(super) fn into_gaps(self) -> Vec<Gap> {
        self.0.into_values().collect()
    }
}

impl Difference {
    pub(super) fn new(mut changes: Vec<Change>, worst: LargestGaps, tolerance_metres: f64, allow: &[String]) -> Self {
        sort_by_number(&mut changes, |change| {
            CODES.iter().position(|&code| code == change.code).map_or(-1.0, |it| it as f64)
        });
        changes.iter_mut().for_each(|change| change.allowed = allow.iter().any(|code| code == change.code));
        let gaps = worst.into_gaps();
        let same = changes.iter().all(|change| change.allowed) && gaps.iter().all(|gap| gap.metres <= tolerance_metres);
        Self { same, tolerance_metres, changes, gaps }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            GapKind::RestPose => "rest pose",
            GapKind::AnimatedPose => "animated pose",
            GapKind::RestVertices => "rest vertices",
            GapKind::AnimatedVertices => "animated vertices",
            GapKind::Weights => "weights",
            GapKind::Morphs => "morphs",
        };
        let length = Length::from_metres(self.metres).to_string();
        write!(out, "{kind}: {length}")?;
        if length == "0mm" {
            return Ok(());
        }
        match self.vertex {
            Some([x, y, z]) => write!(out, " in `{}` at ({x:.3}, {y:.3}, {z:.3})", printable(&self.name))?,
            None => write!(out, " at `{}`", printable(&self.name))?,
        }
        if let Some(morph) = &self.morph {
            write!(out, ", morph `{}`", printable(morph))?;
        }
        if let (Some(clip), Some(frame), Some(seconds)) = (&self.clip, self.frame, self.seconds) {
            write!(out, ", clip `{}`, frame {frame} ({seconds:.3} s)", printable(clip))?;
        }
        Ok(())
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.same { "same" } else { "different" };
        writeln!(out, "{verdict}, at a tolerance of {}", Length::from_metres(self.tolerance_metres))?;
        let mark = |is_accepted: bool| if is_accepted { ' ' } else { '!' };
        for alike in self.changes.chunk_by(|a, b| a.code == b.code) {
            for Change { code, message, allowed, .. } in alike.iter().take(SHOWN_PER_CODE) {
                writeln!(out, "{} {code}: {}", mark(*allowed), printable(message))?;
            }
            if let Some(Change { code, allowed, .. }) = alike.get(SHOWN_PER_CODE) {
                let more = alike.len() - SHOWN_PER_CODE;
                writeln!(out, "{} {code}: {more} more; `--{}` lists them all", mark(*allowed), Setting::JSON.flag())?;
            }
        }
        self.gaps.iter().try_for_each(|gap| writeln!(out, "{} {gap}", mark(gap.metres <= self.tolerance_metres)))
    }
}
