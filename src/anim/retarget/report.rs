//! What was matched, what was lost, and how well each clip came out.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Setting, listed, printable};
use sinew_core::help;
use sinew_core::model::{Clip, Node, NodeId, NodeKind, Property};
use sinew_core::sort::sorted_set;
use sinew_rig::matching::anatomy::up_axis::name_of;
use sinew_rig::matching::{JointMap, MatchRule, Rig};
use sinew_rig::verdict::Fault;

use super::quality::ClipQuality;
use super::retargeter::Retargeter;
use super::scale_keys;
use crate::kinematics::body::Body;
use crate::kinematics::frame::angle_between;

/// The mean angle between two creatures' bones, weighted by length, beyond which it is pose rather than anatomy.
const MAX_REST_DIFFERENCE_DEGREES: f64 = 15.0;
/// In characters, so that one long name does not widen every row.
const MAX_COLUMN_WIDTH: usize = 40;
/// In a key's components: 5 mm, or about 0.6°. A bone that drives nothing and moves less has only a capture's noise to
/// lose, and does not count towards `max-unmapped`.
const UNMAPPED_TOLERANCE: f32 = 5e-3;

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
    /// The verdict: what is wrong with the rigs as bodies, or with the skin in the clips. Empty if nothing is.
    pub faults: Vec<Fault>,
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

impl RetargetReport {
    /// Whether every clip keeps every limit that the options set.
    pub fn passed(&self) -> bool {
        self.clips.iter().all(ClipQuality::passed)
    }

    pub(super) fn of(Retargeter { source, target, map, rig_pair, .. }: &Retargeter) -> Self {
        let bones = map.matches.iter().map(|pair| MatchedBone {
            source: source.skeleton.label(pair.from),
            target: target.skeleton.label(pair.to),
            rule: pair.rule,
            reason: pair.reason.clone(),
        });
        Self {
            humanoid: rig_pair.bipeds.or(rig_pair.partial).is_some(),
            scale: rig_pair.scale,
            bones: bones.collect(),
            clips: Vec::new(),
            faults: Vec::new(),
        }
    }
}

impl fmt::Display for RetargetReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.humanoid { "humanoids" } else { "creatures" };
        writeln!(out, "matched {} bones of two {kind}; travel is scaled by {:.4}", self.bones.len(), self.scale)?;
        let width = |name: fn(&MatchedBone) -> &str| self.bones.iter().map(|bone| name(bone).chars().count()).max();
        let [left, right] =
            [width(|bone| &bone.source), width(|bone| &bone.target)].map(|w| w.unwrap_or(0).min(MAX_COLUMN_WIDTH));
        for bone in &self.bones {
            let [source, target, reason] = [&bone.source, &bone.target, &bone.reason].map(|text| printable(text));
            writeln!(out, "  {source:left$} -> {target:right$}  {:15}  {reason}", bone.rule)?;
        }
        self.clips.iter().try_for_each(|clip| writeln!(out, "{clip}"))?;
        writeln!(out, "verdict: {}", if self.faults.is_empty() { "no fault found" } else { "faulty" })?;
        self.faults.iter().try_for_each(|fault| writeln!(out, "  {fault}"))
    }
}

/// Warnings for how one rig was read, before it has any stand-ins.
pub(super) fn reading_warnings(Rig { skeleton, humanoid }: &Rig, which: &str) -> Vec<Diagnostic> {
    let lacks: Vec<_> = humanoid.missing().into_iter().filter(|_| humanoid.has_limb_roots()).collect();
    let simple = (!lacks.is_empty()).then(|| {
        let message = format!(
            "the {which} has no {}, so its other bones do what they can",
            listed(lacks.iter().map(ToString::to_string))
        );
        Diagnostic::new("simple-rig", message).help("if it does have those bones, name them in a file from `sinew map`")
    });
    let mirrored = skeleton.are_sides_swapped().then(|| {
        let message = format!("the {which}'s left bones lie on its right, so sides are matched by where they lie");
        Diagnostic::new("sides-swapped", message).help("it is mirrored, or was named as seen from the front")
    });
    let stood_up = skeleton.stood_up_from.filter(|_| which == "target").map(|axis| {
        Diagnostic::new(
            "target-stood-up",
            format!("the target rests with {} up, and the new clips stand it on Y", name_of(axis)),
        )
        .help(help![
            "to stand its rest pose up too, first convert it with ",
            Setting::UP.set_to(name_of(axis).to_lowercase())
        ])
    });
    simple.into_iter().chain(mirrored).chain(stood_up).map(|warning| in_file_of(skeleton.scene, warning)).collect()
}

/// Callers put a warning that names no file in the source's, which is wrong for one about the target.
fn in_file_of(scene: &sinew_core::Scene, warning: Diagnostic) -> Diagnostic {
    scene.sources.iter().take(1).fold(warning, |warning, file| warning.in_file(file))
}

/// Warnings for what had to be guessed about the rigs, or could not be.
pub(super) fn rig_warnings(Retargeter { source, target, map, rig_pair, options, .. }: &Retargeter) -> Vec<Diagnostic> {
    let ambiguous = map.ambiguous.iter().filter(|ambiguity| source.skeleton.is_bone(ambiguity.from)).map(|ambiguity| {
        let candidates = listed(ambiguity.candidates.iter().map(|&joint| target.skeleton.name(joint)));
        let name = source.skeleton.name(ambiguity.from);
        Diagnostic::new(
            "ambiguous-bone",
            format!("`{name}` is left out, since its name does not single out one of {candidates}"),
        )
        .help("give the bones distinct names, or choose one in a file from `sinew map`")
    });
    let sides = [("source", source), ("target", target)];
    let posed = rig_pair.bipeds.filter(|_| !rig_pair.same_skeleton).into_iter().flatten().zip(sides);
    let posed = posed.filter(|(biped, _)| biped.is_posed).map(|(_, (which, body))| {
        let warning = Diagnostic::new(
            "posed-rest",
            format!("the {which} rests in mid-action, so its neutral stance is estimated"),
        )
        .help("if the back, head or feet look off, export it with its skin, or with a T-pose as its rest pose");
        in_file_of(body.skeleton.scene, warning)
    });
    let unaligned =
        rig_pair.bipeds.or(rig_pair.partial).is_none().then(|| unaligned_rest(source, target, map)).flatten();
    let partial = sides.into_iter().filter(|_| rig_pair.partial.is_some());
    let partial = partial.filter(|(_, body)| !body.humanoid.missing().is_empty()).map(|(which, body)| {
        let missing = listed(body.humanoid.missing().iter().map(ToString::to_string));
        let warning = Diagnostic::new(
            "partial-humanoid",
            format!("the {which} has no {missing}, so feet and floor are left alone"),
        )
        .help("if it does have those bones, name them in a file from `sinew map`");
        in_file_of(body.skeleton.scene, warning)
    });
    let contacts = (options.keep_contacts && rig_pair.bipeds.is_none()).then(|| {
        Diagnostic::new(
            "contacts-not-kept",
            "contacts are kept only between two whole humanoids, so the limbs are left alone",
        )
    });
    let without_ik = options.keys_that_lack_ik().map(|key| {
        Diagnostic::new("unused-option", format!("`{key}` moves the feet by IK, which `no-ik` turns off")).about(key)
    });
    ambiguous.chain(posed).chain(unaligned).chain(partial).chain(contacts).chain(without_ik).collect()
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
    (sum > MAX_REST_DIFFERENCE_DEGREES * length).then(|| {
        let message = format!("the two rest poses differ by {:.0}° a bone, and the clips will too", sum / length);
        Diagnostic::new("rest-poses-differ", message)
            .help("bind both creatures in the same pose, or correct a rest pose in a file from `sinew map`")
    })
}

/// Warnings for the source's animation that reaches nothing in the target.
pub(super) fn dropped_motion(retargeter @ Retargeter { source, plan, .. }: &Retargeter) -> Vec<Diagnostic> {
    let skeleton = &source.skeleton;
    let is_used = plan.used_nodes(source);
    let moving =
        skeleton.scene.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.moves(UNMAPPED_TOLERANCE));
    let (moving, others): (BTreeSet<_>, BTreeSet<_>) =
        moving.map(|track| (track.node, track.property)).partition(|&(node, _)| skeleton.is_bone(node));
    // A helper is a part of its bone's motion, and a skinned mesh follows its joints alone.
    let is_prop = |node: &Node| node.kind != NodeKind::Helper && node.skin.is_none();
    let props = others.into_iter().filter(|&(_, property)| property != Property::MorphWeights).map(|(node, _)| node);
    let props = sorted_set(props.filter(|&node| !is_used[node] && is_prop(&skeleton.scene.nodes[node])));
    let unused = sorted_set(moving.iter().map(|&(node, _)| node).filter(|&node| !is_used[node]));
    let scaled = skeleton.scene.clips.iter().flat_map(|clip| {
        let kept = scale_keys::tracks(retargeter, clip);
        let scales =
            clip.tracks.iter().filter(|track| track.property == Property::Scale && track.moves(UNMAPPED_TOLERANCE));
        scales.map(|track| track.node).filter(move |node| kept.iter().all(|(from, _)| from != node))
    });
    let scaled = sorted_set(scaled.filter(|&node| is_used[node] && skeleton.is_bone(node)));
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
            "node-not-retargeted",
            props.into_iter().collect(),
            "these props, cameras or other nodes move, but drive nothing in the target",
        ),
        warning("scale-not-retargeted", scaled.into_iter().collect(), "the animated scale of these bones is dropped"),
    ];
    warnings.into_iter().flatten().collect()
}

/// The source's bones that move in a clip, but drive nothing.
pub(super) fn unmapped(Retargeter { source, plan, .. }: &Retargeter, clip: &Clip) -> Vec<String> {
    let is_used = plan.used_nodes(source);
    let lost = clip.tracks.iter().filter(|track| source.skeleton.is_bone(track.node) && !is_used[track.node]);
    let bones = sorted_set(lost.filter(|track| track.moves(UNMAPPED_TOLERANCE)).map(|track| track.node));
    bones.into_iter().map(|bone| source.skeleton.label(bone)).collect()
}
