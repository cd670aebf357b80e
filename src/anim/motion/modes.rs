//! Clips on another body of the same hierarchy, with the runtime's own arithmetic.

use std::collections::BTreeSet;

use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned, listed};
use sinew_core::help;
use sinew_core::model::{Clip, NodeId, Property, Role, Scene};
use sinew_core::parallel::Parallel;
use sinew_core::sort::sorted_set;
use sinew_formats::Rig;
use sinew_formats::retarget::SharedSkeleton;
use sinew_formats::rig::{Joint, JointKind};
use sinew_rig::fits;
use sinew_rig::matching::{self, Purpose};

use super::options::{ModeRule, Rule};
use crate::kinematics::tracks::{self, Converter, MotionThreshold};
use crate::morph_index::unmatched_morphs;

/// The mean angle between two rigs' local offsets, weighted by length, beyond which it is bone axes rather than
/// proportions.
const MAX_AXIS_DIFFERENCE_DEGREES: f32 = 20.0;

/// What [`share_clips`] makes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SharedClips {
    /// One per clip of the source, with its name and keys, for the target's nodes.
    pub clips: Vec<Clip>,
    /// For each node that both have, in the target's order.
    pub modes: Vec<BoneMode>,
}

/// The translation mode that a bone had.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoneMode {
    /// Its name in the target.
    pub bone: String,
    /// As on the command line.
    pub mode: &'static str,
}

/// The source's clips for the target's nodes: rotations are copied, and translations follow the rules.
///
/// Fails unless the source [fits](sinew_rig::fits) the target.
pub fn share_clips(source: &Scene, target: &Scene, rules: &[ModeRule]) -> Result<Warned<SharedClips>> {
    let mut shared = shared_skeleton(source, target)?;
    for ModeRule(rule) in rules {
        match rule {
            Rule::Auto => {}
            Rule::All(mode) => (0..target.nodes.len()).for_each(|node| shared.set_mode(node, *mode)),
            Rule::Bone(name, mode) => shared.set_mode(target.require_node(name)?, *mode),
            Rule::Branch(name, mode) => shared.set_branch_mode(target.require_node(name)?, *mode),
        }
    }
    let pairs: Vec<_> = (0..target.nodes.len()).filter_map(|to| Some((shared.link(to)?.0, to))).collect();
    let clips = source.clips.iter().par_map(|clip| {
        let converter = Converter::new(source, clip, target);
        let moved = pairs.iter().flat_map(|&(from, to)| converter.convert(from, to, |key| shared.convert(to, key)));
        let morphs = clip.tracks.iter().filter(|track| track.property == Property::MorphWeights);
        let morphed = target.mesh_instances().filter_map(|(node, ..)| {
            let same_name_first =
                morphs.clone().filter(|track| source.nodes[track.node].name == target.nodes[node].name);
            same_name_first.chain(morphs.clone()).find_map(|track| source.morph_track_for(track, target, node))
        });
        tracks::with_tracks(clip, moved.chain(morphed).collect())
    });
    let modes = (0..target.nodes.len())
        .filter_map(|node| Some(BoneMode { bone: target.nodes[node].name.clone(), mode: shared.link(node)?.1.name() }));
    let warnings =
        [differing_axes(source, target, &pairs), dropped_bones(source, &pairs), dropped_morphs(source, target)];
    let value = SharedClips { clips, modes: modes.collect() };
    Ok(Warned { value, warnings: warnings.into_iter().flatten().collect() })
}

fn shared_skeleton(source: &Scene, target: &Scene) -> Result<SharedSkeleton> {
    let refusal =
        |reason: String| {
            Error::new("not-a-shared-skeleton", format!("translation modes need one hierarchy, but {reason}"))
                .help(help!["leave out ", Setting::TRANSLATION_MODE, " to retarget between different rigs"])
        };
    let (fit, bones) = fits::fit_with_pairs(target, source);
    if let Some(misfit) = fit.misfits.first() {
        return Err(refusal(misfit.reason.clone()));
    }
    // The groups and helpers above the bones may be animated too.
    let mut is_above_bones = vec![false; source.nodes.len()];
    bones.iter().for_each(|&(from, _)| is_above_bones[from] = true);
    source.mark_ancestors(&mut is_above_bones);
    let mut pairs = bones.clone();
    for pair in matching::match_joints(source, target, Purpose::SameSkeleton).matches {
        let is_alike = |&(from, to): &(NodeId, NodeId)| {
            source.lineage(from).any(|up| up == pair.from) == target.lineage(to).any(|up| up == pair.to)
        };
        let is_on_bone = |&(from, to): &(NodeId, NodeId)| {
            (source.nodes[pair.from].parent, target.nodes[pair.to].parent) == (Some(from), Some(to))
        };
        let is_new = !bones.contains(&(pair.from, pair.to)) && target.nodes[pair.to].skin.is_none();
        if is_new && (is_above_bones[pair.from] || pairs.iter().any(is_on_bone)) && pairs.iter().all(is_alike) {
            pairs.push((pair.from, pair.to));
        }
    }
    SharedSkeleton::with_pairs(&rig_of(source)?, &rig_of(target)?, &pairs).map_err(|cause| refusal(cause.to_string()))
}

/// A rig with a joint for every node, so that both have the same numbers.
fn rig_of(scene: &Scene) -> Result<Rig> {
    let hips = matching::find_roles(scene).get(&Role::Hips).copied();
    let joints = scene.nodes.iter().zip(scene.bone_mask()).enumerate().map(|(id, (node, is_bone))| {
        let mut joint = Joint::default();
        (joint.name, joint.parent, joint.rest) = (node.name.clone(), node.parent, node.rest);
        joint.kind = if is_bone { JointKind::Bone } else { JointKind::Plain };
        joint.role = if hips == Some(id) { Role::Hips.to_string() } else { String::new() };
        joint
    });
    Ok(Rig::new(joints.collect(), Vec::new(), String::new())?)
}

/// Copied rotations mean the same only if each bone's local offset points the same way in both rigs.
fn differing_axes(source: &Scene, target: &Scene, pairs: &[(NodeId, NodeId)]) -> Option<Diagnostic> {
    let is_bone = target.bone_mask();
    let (mut sum, mut length) = (0.0, 0.0);
    for &(from, to) in pairs.iter().filter(|&&(_, to)| target.nodes[to].parent.is_some_and(|up| is_bone[up])) {
        let (from, to) = (source.nodes[from].rest.translation, target.nodes[to].rest.translation);
        sum += to.length() * from.cross(to).length().atan2(from.dot(to)).to_degrees();
        length += to.length();
    }
    (sum > MAX_AXIS_DIFFERENCE_DEGREES * length).then(|| {
        let message =
            format!("the rigs' bone axes differ by {:.0}° a bone, so copied rotations will look wrong", sum / length);
        Diagnostic::new("bone-axes-differ", message).help(help![
            "leave out ",
            Setting::TRANSLATION_MODE,
            ", and the axes are converted"
        ])
    })
}

fn dropped_bones(source: &Scene, pairs: &[(NodeId, NodeId)]) -> Option<Diagnostic> {
    let all = source.clips.iter().flat_map(|clip| &clip.tracks);
    let threshold = MotionThreshold::of(source);
    let moving = all.filter(|track| track.property != Property::MorphWeights && threshold.is_exceeded_by(track));
    let mut lost = sorted_set(moving.map(|track| track.node));
    pairs.iter().for_each(|(from, _)| _ = lost.remove(from));
    let names = listed(lost.iter().map(|&node| &source.nodes[node].name));
    (!lost.is_empty())
        .then(|| Diagnostic::new("bone-not-retargeted", format!("nothing in the target takes the motion of {names}")))
}

fn dropped_morphs(source: &Scene, target: &Scene) -> Option<Diagnostic> {
    let mut lost = BTreeSet::new();
    for track in source.clips.iter().flat_map(|clip| &clip.tracks).filter(|it| it.property == Property::MorphWeights) {
        lost.extend(unmatched_morphs(source, track, &target.meshes));
    }
    let message = format!("the target has no morph targets named {}, so their animation is dropped", listed(&lost));
    (!lost.is_empty()).then(|| Diagnostic::new("morph-not-retargeted", message))
}
