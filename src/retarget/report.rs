//! What was matched, what was lost, and how well each clip came out.

use std::collections::BTreeSet;
use std::fmt;

use glam::DVec3;
use serde::Serialize;

use super::bipeds::Bipeds;

use super::body::Body;
use super::frame::{Frame, angle_between};
use super::plan::Turn;
use super::retargeter::Retargeter;
use super::timeline::Timeline;
use crate::diagnostic::{Diagnostic, listed, printable};
use crate::matching::{JointMap, MatchRule};
use crate::model::{Clip, NodeId, Property, Track};

/// Slide is measured while the source's ankle is slower than this, in leg lengths a second.
const STILL_SPEED: f64 = 0.15;

/// What [`retarget`](super::retarget) did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RetargetReport {
    /// Whether the rigs were matched as humanoids, rather than as creatures of one family.
    pub humanoid: bool,
    /// What travel was multiplied by.
    pub scale: f64,
    /// In the source's order.
    pub bones: Vec<MatchedBone>,
    /// In the source's order.
    pub clips: Vec<ClipQuality>,
}

/// A bone of the source and its counterpart.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchedBone {
    /// Its name in the source.
    pub source: String,
    /// Its name in the target.
    pub target: String,
    /// The kind of evidence.
    pub rule: MatchRule,
    /// The evidence, in words.
    pub reason: String,
}

/// Measurements of one retargeted clip. Creatures have only a name and a duration.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ClipQuality {
    /// The clip's name.
    pub name: String,
    /// In seconds.
    pub duration: f64,
    /// The mean angle between the two rigs' upper arms and forearms, in degrees.
    pub arm_error: Option<f64>,
    /// The same for thighs and shins.
    pub leg_error: Option<f64>,
    /// How much faster than the source's a planted ankle moves, in leg lengths a second. `None` if no foot plants.
    pub added_slide: Option<f64>,
    /// How far a foot gets below the floor at worst, in metres.
    pub floor_penetration: Option<f64>,
}

impl RetargetReport {
    pub(super) fn of(Retargeter { source, target, map, kinship, .. }: &Retargeter) -> Self {
        let bones = map.matches.iter().map(|pair| MatchedBone {
            source: source.skeleton.label(pair.from),
            target: target.skeleton.label(pair.to),
            rule: pair.rule,
            reason: pair.reason.clone(),
        });
        Self { humanoid: kinship.figures.is_some(), scale: kinship.scale, bones: bones.collect(), clips: Vec::new() }
    }
}

impl fmt::Display for RetargetReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.humanoid { "humanoids" } else { "creatures" };
        writeln!(out, "matched {} bones of two {kind}; travel is scaled by {:.4}", self.bones.len(), self.scale)?;
        let width = |name: fn(&MatchedBone) -> &str| self.bones.iter().map(|bone| name(bone).chars().count()).max();
        let [left, right] = [width(|bone| &bone.source), width(|bone| &bone.target)].map(|w| w.unwrap_or(0).min(40));
        for bone in &self.bones {
            let [source, target, reason] = [&bone.source, &bone.target, &bone.reason].map(|text| printable(text));
            writeln!(out, "  {source:left$} -> {target:right$}  {:15}  {reason}", bone.rule)?;
        }
        self.clips.iter().try_for_each(|clip| writeln!(out, "{clip}"))
    }
}

impl fmt::Display for ClipQuality {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "clip `{}`: {:.2} s", printable(&self.name), self.duration)?;
        if let (Some(arms), Some(legs), Some(depth)) = (self.arm_error, self.leg_error, self.floor_penetration) {
            write!(out, ", arms {arms:.1}° and legs {legs:.1}° off, feet at most {:.1} mm in the floor", depth * 1e3)?;
        }
        self.added_slide.map_or(Ok(()), |slide| write!(out, ", {:.3} leg lengths/s of added slide", slide.max(0.0)))
    }
}

impl ClipQuality {
    pub(super) fn new(clip: &Clip) -> Self {
        Self { name: clip.name.clone(), duration: clip.duration, ..Self::default() }
    }

    /// `frames` are the source's, then the target's.
    pub(super) fn measure(&mut self, bipeds: &Bipeds, frames: [&[Frame]; 2], timeline: &Timeline) {
        let (figures, feet, floor) = (bipeds.figures, bipeds.outlines[1].feet.each_ref(), bipeds.outlines[1].floor);
        let error = |[from, to]: [[[NodeId; 3]; 2]; 2]| {
            let bone =
                |frame: &Frame, limb: [NodeId; 3], link: usize| frame.places[limb[link + 1]] - frame.places[limb[link]];
            mean(frames[0].iter().zip(frames[1]).flat_map(|(a, b)| {
                [(0, 0), (0, 1), (1, 0), (1, 1)]
                    .map(|(side, link)| angle_between(bone(a, from[side], link), bone(b, to[side], link)).to_degrees())
            }))
        };
        self.arm_error = error(figures.map(|figure| figure.arms));
        self.leg_error = error(figures.map(|figure| figure.legs));

        let speeds = |rig: usize, side: usize| {
            let path: Vec<DVec3> = frames[rig].iter().map(|frame| frame.places[figures[rig].legs[side][2]]).collect();
            timeline.velocities(&path).into_iter().map(move |velocity| velocity.length() / figures[rig].leg_length)
        };
        let steps = (0..2).flat_map(|side| speeds(0, side).zip(speeds(1, side)));
        self.added_slide = mean(steps.filter(|&(from, _)| from < STILL_SPEED).map(|(from, to)| to - from));

        let sunk =
            |frame: &Frame| feet.map(|foot| floor + foot.depth(foot.pose_in(frame)) - frame.places[foot.ankle].y);
        self.floor_penetration = Some(frames[1].iter().flat_map(sunk).fold(0.0, f64::max));
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// Warnings for what had to be guessed about the rigs, or could not be.
pub(super) fn doubts(Retargeter { source, target, map, kinship, .. }: &Retargeter) -> Vec<Diagnostic> {
    let doubts = map.ambiguous.iter().filter(|doubt| source.skeleton.is_bone(doubt.from)).map(|doubt| {
        let candidates = listed(doubt.candidates.iter().map(|&joint| target.skeleton.name(joint)));
        let name = source.skeleton.name(doubt.from);
        Diagnostic::new(
            "ambiguous-bone",
            format!("`{name}` is left out, since its name does not single out one of {candidates}"),
        )
        .help("give the bones distinct names")
    });
    let posed = kinship.figures.filter(|_| !kinship.is_congruent).into_iter().flatten().zip(["source", "target"]);
    let posed = posed.filter(|(figure, _)| figure.is_posed).map(|(_, which)| {
        Diagnostic::new("posed-rest", format!("the {which} rests in mid-action, so its neutral stance is estimated"))
            .help("if the back, head or feet look off, export it with its skin, or with a T-pose as its rest pose")
    });
    let unaligned = kinship.figures.is_none().then(|| unaligned_rest(source, target, map)).flatten();
    doubts.chain(posed).chain(unaligned).collect()
}

/// Creatures are not aligned, so whatever sets their rest poses apart stays in every frame.
fn unaligned_rest(source: &Body, target: &Body, map: &JointMap) -> Option<Diagnostic> {
    let (mut sum, mut length) = (0.0, 0.0);
    for pair in &map.matches {
        let Some(parent) = source.skeleton.parent[pair.from] else { continue };
        let Some(other) = map.target_of(parent) else { continue };
        let bone = source.offset(parent, pair.from);
        sum += bone.length() * angle_between(bone, target.offset(other, pair.to)).to_degrees();
        length += bone.length();
    }
    (sum > 15.0 * length).then(|| {
        let message = format!("the two rest poses differ by {:.0}° a bone, and the clips will too", sum / length);
        Diagnostic::new("rest-poses-differ", message).help("bind both creatures in the same pose")
    })
}

/// Warnings for the source's animation that reaches nothing in the target.
pub(super) fn dropped_motion(Retargeter { source, plan, .. }: &Retargeter) -> Vec<Diagnostic> {
    let skeleton = &source.skeleton;
    let mut is_used = vec![false; source.places.len()];
    for drive in &plan.drives {
        match drive.turn {
            Turn::Rest => {}
            Turn::Copy(lead) => is_used[lead.joint] = true,
            Turn::Blend(first, second, _) => (is_used[first.joint], is_used[second.joint]) = (true, true),
        }
    }
    skeleton.scene.mark_ancestors(&mut is_used);
    let moving = skeleton.scene.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| moves(track));
    let moving: BTreeSet<_> =
        moving.filter(|track| skeleton.is_bone(track.node)).map(|t| (t.node, t.property)).collect();
    let unused: BTreeSet<_> = moving.iter().map(|&(node, _)| node).filter(|&node| !is_used[node]).collect();
    let scaled = moving.iter().filter(|&&(node, property)| is_used[node] && property == Property::Scale);
    let warning = |code, bones: Vec<NodeId>, message: &str| {
        let names = listed(bones.iter().map(|&bone| skeleton.label(bone)));
        (!bones.is_empty()).then(|| Diagnostic::new(code, format!("{message}: {names}")))
    };
    let warnings = [
        warning(
            "bone-not-retargeted",
            unused.into_iter().collect(),
            "these bones move, but drive nothing in the target",
        ),
        warning(
            "scale-not-retargeted",
            scaled.map(|pair| pair.0).collect(),
            "the animated scale of these bones is dropped",
        ),
    ];
    warnings.into_iter().flatten().collect()
}

fn moves(track: &Track) -> bool {
    let differs =
        |key: usize, sign: f32| track.key(key).iter().zip(track.key(0)).any(|(a, b)| (a - sign * b).abs() > 5e-3);
    (1..track.times.len()).any(|key| differs(key, 1.0) && (track.property != Property::Rotation || differs(key, -1.0)))
}
