use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, listed, path_as_text, printable};
use sinew_core::model::{NodeId, Scene};

use crate::rebind::OutfitReport;

/// What [`dress`](super::dress) did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DressReport {
    /// The nodes of the body's own meshes.
    #[serde(skip)]
    pub body: Vec<NodeId>,
    /// In the order given.
    pub outfits: Vec<DressedOutfit>,
    /// How many of the body's triangles `sinew::pipeline::rebind` went on to remove.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_triangles: Option<usize>,
    /// What it then measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fit: Option<FitReport>,
}

/// What became of one outfit. A step that was not asked for has no figure.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DressedOutfit {
    /// Its bones and meshes, with the [nodes](OutfitReport::nodes) that it added.
    #[serde(flatten)]
    pub rebound: OutfitReport,
    /// How much of it took its weights straight from the skin. The rest were inpainted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights_matched_percent: Option<f64>,
    /// The farthest that a vertex was refitted by the surfaces, after it was scaled with the bones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refitted_metres: Option<f64>,
    /// The farthest that a vertex was pushed out or taken in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed_metres: Option<f64>,
    /// Its place among the outfits that are stacked. Lower is farther in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<i32>,
    /// The farthest that a vertex was pressed under the layers over it, or swelled over those under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stacked_metres: Option<f64>,
    /// How many of its own triangles the layers over it hide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden_triangles: Option<usize>,
    /// The percentage of its edges, by length, that were over twice or under half as long as modelled before stacking.
    #[serde(skip)]
    pub(super) stretched_percent: f64,
    /// The sliders that it took from the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sliders_added: Option<Vec<String>>,
    /// How many of the body's triangles it hides by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covered_triangles: Option<usize>,
}

/// What [`check_fit`](super::check_fit) found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    /// The bones that carry weight in an outfit, and that the body lacks.
    pub unmatched_bones: Vec<UnmatchedBone>,
    /// One per clip.
    pub motions: Vec<MotionFit>,
    /// One per outfit.
    pub outfits: Vec<OutfitFit>,
    /// Before any was hidden.
    pub body_triangles: usize,
    /// Of the body.
    pub hidden_triangles: usize,
    /// Of the finished look.
    pub triangles: usize,
    /// One per primitive of the finished look.
    pub draw_calls: usize,
    /// Empty if the look passes.
    pub missed: Vec<MissedLimit>,
}

/// How one outfit sits in the bind pose.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutfitFit {
    /// The name of its first mesh.
    pub name: String,
    /// How far it reaches below the floor.
    pub below_floor_metres: f64,
    /// How far from the body its nearest tenth is. It is 0 for a rigid prop, which may be held anywhere.
    pub gap_metres: f64,
    /// The percentage of its edges, by length, that are over twice or under half as long as its scale would make them.
    pub stretched_percent: f64,
    /// The farthest that any one step moved it: refitting by the surfaces, pushing out or stacking.
    pub moved_metres: f64,
}

/// A weighted bone that only an outfit has.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnmatchedBone {
    /// The outfit.
    #[serde(serialize_with = "path_as_text")]
    pub file: Option<PathBuf>,
    /// Its name there.
    pub name: String,
    /// Its percentage of all that outfit's weights.
    pub weight_percent: f64,
    /// The bone that took its weights; `None` if it was grafted on.
    pub folded_into: Option<String>,
}

/// How a look holds up through one clip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MotionFit {
    /// `None` for the built-in poses.
    pub clip: Option<String>,
    /// How many poses were measured.
    pub poses: usize,
    /// The mean percentage of the clothed skin that shows through the cloth.
    pub poke_through_percent: f64,
    /// The same as an area.
    pub poke_through_square_metres: f64,
    /// Where it is deepest.
    pub worst: Option<WorstPoke>,
    /// The percentage of the character's pixels in which hidden skin leaves the background or a back face in view.
    pub holes_percent: f64,
    /// The bone whose skin accounts for most of them.
    pub most_holes_at: Option<String>,
    /// The mean percentage of an outfit that another comes through, for the worst two.
    pub cloth_through_percent: f64,
    /// The [names](OutfitFit::name) of the one that comes through, and of the other.
    pub cloth_through: Option<[String; 2]>,
}

/// The point where skin is farthest outside the cloth.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorstPoke {
    /// How far.
    pub depth_metres: f64,
    /// The bone that moves that skin most.
    pub bone: String,
    /// When, in a clip.
    pub seconds: Option<f64>,
}

/// A limit that a look does not meet.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MissedLimit {
    /// The option that set it, such as `max-holes`.
    pub option: &'static str,
    /// The most that was allowed, in metres if it is a length.
    pub limit: f64,
    /// What was measured.
    pub found: f64,
}

impl DressReport {
    /// The mesh nodes of all the outfits. Fails on a scene that has plainly been renumbered since.
    #[doc(hidden)]
    pub fn parts_in(&self, scene: &Scene) -> Result<Vec<NodeId>> {
        let parts: Vec<_> = self.outfits.iter().flat_map(|outfit| &outfit.rebound.nodes).copied().collect();
        if self.body.iter().chain(&parts).all(|&node| scene.nodes.get(node).is_some_and(|it| it.mesh.is_some())) {
            return Ok(parts);
        }
        Err(Error::new("invalid-option", "the scene lacks some of the meshes that were dressed")
            .help("give the scene as `dress` left it, before any merging"))
    }
}

impl fmt::Display for DressReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outfit in &self.outfits {
            outfit.rebound.fmt(out)?;
            outfit.steps().try_for_each(|step| writeln!(out, "  {}", printable(&step)))?;
        }
        self.removed_triangles
            .iter()
            .try_for_each(|count| writeln!(out, "removed {count} covered triangles of the body"))?;
        self.fit.iter().try_for_each(|fit| fit.fmt(out))
    }
}

impl DressedOutfit {
    /// A line for each step of fitting that was taken.
    #[doc(hidden)]
    pub fn steps(&self) -> impl Iterator<Item = String> {
        let steps = [
            self.weights_matched_percent
                .map(|percent| format!("weights transferred: {percent:.0}% from the skin, the rest filled in")),
            self.refitted_metres.map(|metres| format!("refitted by up to {}", Length::rounded(metres))),
            self.pushed_metres.map(|metres| format!("moved by up to {} to clear the skin", Length::rounded(metres))),
            self.stacked_metres.map(|metres| format!("moved by up to {} among the layers", Length::rounded(metres))),
            self.hidden_triangles.map(|count| format!("has {count} triangles hidden by the layers over it")),
            self.sliders_added.as_ref().map(|names| format!("sliders taken from the body: {}", listed(names))),
            self.covered_triangles.map(|count| format!("covers {count} triangles of the body")),
        ];
        steps.into_iter().flatten()
    }
}

impl fmt::Display for FitReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { body_triangles, hidden_triangles, triangles, draw_calls, .. } = self;
        writeln!(
            out,
            "fit: {draw_calls} draw calls, {triangles} triangles; {hidden_triangles} of the body's {body_triangles} are hidden"
        )?;
        let lines =
            self.unmatched_bones.iter().map(UnmatchedBone::line).chain(self.outfits.iter().map(OutfitFit::line));
        let lines = lines.chain(self.motions.iter().map(MotionFit::line));
        let missed = self.missed.iter().map(|MissedLimit { option, limit, found }| {
            format!("FAILED: `{option}` allows {limit}, and the look has {}", (found * 1e4).ceil() / 1e4)
        });
        lines.chain(missed).try_for_each(|line| writeln!(out, "  {}", printable(&line)))
    }
}

impl OutfitFit {
    fn line(&self) -> String {
        let [below, gap, moved] = [self.below_floor_metres, self.gap_metres, self.moved_metres].map(Length::rounded);
        let Self { name, stretched_percent: stretched, .. } = self;
        format!(
            "`{name}`: {below} below the floor, {gap} from the body, {stretched:.1}% stretched, moved by up to {moved}"
        )
    }
}

impl UnmatchedBone {
    fn line(&self) -> String {
        let file = self.file.as_ref().map_or("its outfit".into(), |file| file.to_string_lossy());
        let fate = self.folded_into.as_ref().map_or("grafted".to_owned(), |host| format!("folded into `{host}`"));
        format!("unmatched bone `{}`: {:.2}% of the weight of {file}, {fate}", self.name, self.weight_percent)
    }
}

impl MotionFit {
    fn line(&self) -> String {
        let name = self.clip.as_ref().map_or("built-in poses".to_owned(), |clip| format!("`{clip}`"));
        let holes_at = self.most_holes_at.as_ref().map_or(String::new(), |bone| format!(" (most at `{bone}`)"));
        let worst = self.worst.as_ref().map_or(String::new(), |WorstPoke { depth_metres, bone, seconds }| {
            let when = seconds.map_or(String::new(), |seconds| format!(", {seconds:.2} s"));
            format!(" (up to {} at `{bone}`{when})", Length::rounded(*depth_metres))
        });
        let through = self.cloth_through.as_ref().map_or(String::new(), |[inner, outer]| {
            format!("; `{inner}` comes through {:.2}% of `{outer}`", self.cloth_through_percent)
        });
        format!(
            "{name}: {:.2}% of the clothed skin pokes through{worst}; {:.3}% holes{holes_at}{through}",
            self.poke_through_percent, self.holes_percent
        )
    }
}
