use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use sinew_core::Length;
use sinew_core::diagnostic::{listed, path_as_text, printable};
use sinew_core::model::NodeId;
use sinew_rig::matching::MatchRule;

/// What [`rebind`](super::rebind) did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RebindReport {
    /// In the order given.
    pub outfits: Vec<OutfitReport>,
}

/// What became of one outfit's bones and meshes.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct OutfitReport {
    /// The file that it was read from.
    #[serde(serialize_with = "path_as_text")]
    pub file: Option<PathBuf>,
    /// The bones that the body has too.
    pub matched: Vec<BoneMatch>,
    /// The bones that were added to the body.
    pub grafted: Vec<Graft>,
    /// The bones whose weights went to an ancestor.
    pub folded: Vec<Fold>,
    /// The bones that the body lacks and that move nothing.
    pub dropped: Vec<String>,
    /// Its meshes.
    pub parts: Vec<PartFit>,
    /// The nodes of its meshes in the dressed scene, in the order that the outfit has them.
    #[serde(skip)]
    pub nodes: Vec<NodeId>,
    /// The body's nodes that it shares, with where it has them once it is scaled as a whole.
    #[serde(skip)]
    pub(crate) scaled_joints: Vec<(NodeId, glam::DVec3)>,
}

/// An outfit bone and the body bone that replaces it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoneMatch {
    /// Its name in the outfit.
    pub outfit: String,
    /// Its name in the body.
    pub body: String,
    /// The rule that paired them.
    pub rule: MatchRule,
    /// The evidence, in words.
    pub reason: String,
}

/// An outfit bone that was added to the body's skeleton.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Graft {
    /// Its name in the outfit.
    pub outfit: String,
    /// Its name now, which differs only if that one was taken.
    pub name: String,
    /// The bone that it is parented to.
    pub parent: String,
    /// How many vertices it moves.
    pub vertices: usize,
    /// Its percentage of all the outfit's weights.
    pub weight_percent: f64,
}

/// An outfit bone that the body lacks, and whose weights another bone took.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fold {
    /// Its name in the outfit.
    pub outfit: String,
    /// The body's bone that took them.
    pub into: String,
    /// How many vertices it moved.
    pub vertices: usize,
    /// Its percentage of all the outfit's weights.
    pub weight_percent: f64,
}

/// How one mesh was transformed into the body's space.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PartFit {
    /// The name of its node.
    pub name: String,
    /// What its lengths were multiplied by.
    pub scale: f64,
    /// How far it was rotated as a whole.
    pub turn_degrees: f64,
    /// Whether it was mirrored too.
    pub mirrored: bool,
    /// The bones that were rotated by over a degree to reach the body's bind pose.
    pub reposed: Vec<String>,
    /// The joint that scaling and rotation left farthest from the body's.
    pub worst_joint: Option<String>,
    /// How far that joint was then moved.
    pub worst_gap_metres: f64,
}

impl fmt::Display for RebindReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outfits.iter().try_for_each(|outfit| outfit.fmt(out))
    }
}

impl fmt::Display for OutfitReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary())?;
        self.lines().try_for_each(|line| writeln!(out, "  {}", printable(&line)))
    }
}

impl OutfitReport {
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        let file = self.file.as_ref().map_or("outfit".into(), |file| file.to_string_lossy());
        let (matched, grafted, dropped) = (self.matched.len(), self.grafted.len(), self.dropped.len());
        let folded = if self.folded.is_empty() { String::new() } else { format!(", {} folded", self.folded.len()) };
        format!("{}: {matched} bones matched, {grafted} grafted{folded}, {dropped} dropped", printable(&file))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let (same, renamed): (Vec<_>, Vec<_>) = self.matched.iter().partition(|bone| bone.outfit == bone.body);
        let same = (!same.is_empty()).then(|| format!("same name: {}", listed(same.iter().map(|bone| &bone.body))));
        let renamed = renamed.into_iter().map(|bone| format!("`{}` -> `{}`: {}", bone.outfit, bone.body, bone.reason));
        let grafted = self.grafted.iter().map(|Graft { outfit, name, parent, vertices, .. }| {
            let renamed = if outfit == name { String::new() } else { format!(" as `{name}`") };
            format!("`{outfit}` grafted under `{parent}`{renamed}: the body lacks it, and it moves {vertices} vertices")
        });
        let folded = self.folded.iter().map(|Fold { outfit, into, vertices, .. }| {
            format!("`{outfit}` folded into `{into}`: the body lacks it, and it moved {vertices} vertices")
        });
        let dropped =
            (!self.dropped.is_empty()).then(|| format!("dropped, as they move nothing: {}", listed(&self.dropped)));
        same.into_iter()
            .chain(renamed)
            .chain(grafted)
            .chain(folded)
            .chain(dropped)
            .chain(self.parts.iter().map(PartFit::line))
    }
}

/// A scale within this relative error of a unit's is put down to that unit.
const UNIT_TOLERANCE: f64 = 0.01;
/// The text leaves out changes that are only rounding. This is the last digit that it prints of a scale.
const MIN_SHOWN_SCALE_CHANGE: f64 = 1e-4;
/// The same for the rotation.
const MIN_SHOWN_DEGREES: f64 = 0.1;
/// The same for the distance that a joint was moved.
const MIN_SHOWN_GAP_METRES: f64 = 5e-4;

impl PartFit {
    fn line(&self) -> String {
        const UNITS: [(f64, &str); 4] =
            [(0.01, "centimetres"), (0.001, "millimetres"), (0.0254, "inches"), (0.3048, "feet")];
        let unit = UNITS.iter().find(|(metres, _)| (self.scale / metres - 1.0).abs() < UNIT_TOLERANCE);
        let unit = unit.map_or(String::new(), |(_, name)| format!(" (from {name})"));
        let changes = [
            ((self.scale - 1.0).abs() > MIN_SHOWN_SCALE_CHANGE).then(|| format!("scaled by {:.4}{unit}", self.scale)),
            self.mirrored.then(|| "mirrored".to_owned()),
            (self.turn_degrees > MIN_SHOWN_DEGREES).then(|| format!("rotated by {:.0}°", self.turn_degrees)),
            (!self.reposed.is_empty()).then(|| format!("reposed at {}", listed(&self.reposed))),
            self.worst_joint
                .as_ref()
                .filter(|_| self.worst_gap_metres > MIN_SHOWN_GAP_METRES)
                .map(|joint| format!("joints moved by up to {} (`{joint}`)", Length::rounded(self.worst_gap_metres))),
        ];
        let changes: Vec<_> = changes.into_iter().flatten().collect();
        format!(
            "mesh `{}`: {}",
            self.name,
            if changes.is_empty() { "fits as it is".to_owned() } else { changes.join("; ") }
        )
    }
}
