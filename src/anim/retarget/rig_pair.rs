//! Decides whether two rigs can share clips, and how alike they are.

use glam::{DQuat, DVec3};
use sinew_core::diagnostic::{Error, Result, Setting, listed};
use sinew_core::model::{NodeId, Role, Scene};
use sinew_core::{files, help};
use sinew_rig::matching::skeleton::Skeleton;
use sinew_rig::matching::vocabulary::BodyPart;
use sinew_rig::matching::{Correspondence, JointMap, Rig};

use crate::kinematics::body::{Biped, FACING_SNAP_DEGREES, snap_to_right_angle};
use crate::kinematics::frame::yaw_between;

/// In leg lengths. Bones of one skeleton differ by no more than this after the rounding of two exports.
const BONE_LENGTH_TOLERANCE: f64 = 5e-4;
/// In leg lengths. A humanoid whose thighs are lower than this above its ankles is lying down.
const MIN_UPRIGHT_HEIGHT: f64 = 0.5;
/// As a fraction of a creature's size. Hips that are lower stand on no legs, so their height gives no scale.
const MIN_HIP_HEIGHT: f64 = 0.05;

/// How two rigs relate. Pairs are the source's, then the target's.
pub(super) struct RigPair {
    /// For two whole humanoids.
    pub(super) bipeds: Option<[Biped; 2]>,
    /// For two humanoids of which at least one has no arms or no legs.
    pub(super) partial: Option<[Biped; 2]>,
    /// The joints that carry the body.
    pub(super) hips: [NodeId; 2],
    /// Rotates the source to face as the target does.
    pub(super) facing: DQuat,
    /// The target's size over the source's.
    pub(super) scale: f64,
    /// Whether the target is the source's skeleton at some size, so that it can repeat the motion exactly.
    pub(super) same_skeleton: bool,
}

impl RigPair {
    pub(super) fn between(Correspondence { source, target, map, are_compatible, .. }: &Correspondence) -> Result<Self> {
        let rig_pair = match (Biped::of(source), Biped::of(target)) {
            (Some(from), Some(to)) => Some(Self::of_humanoids(source, target, map, [from, to])),
            (from, to) => match (from.or_else(|| Biped::partial(source)), to.or_else(|| Biped::partial(target))) {
                (Some(from), Some(to)) => Some(Self::of_partial(&source.skeleton, &target.skeleton, [from, to])),
                _ => are_compatible.then(|| Self::of_creatures(&source.skeleton, &target.skeleton, map)).flatten(),
            },
        };
        let rig_pair = rig_pair.ok_or_else(|| mismatch(source, target, map))?;
        if !(rig_pair.scale.is_finite() && rig_pair.scale > 0.0) {
            return Err(Error::new("flat-skeleton", "the bones of one of the rigs have no length")
                .help("export it again with its rest pose, and with no scale of zero above the skeleton"));
        }
        if rig_pair.bipeds.is_some_and(|[_, biped]| !is_upright(&target.skeleton, &biped)) {
            return Err(Error::new("target-not-upright", "the target does not stand in its bind or rest pose")
                .help("export it standing in a T-pose or an A-pose, with the right up axis"));
        }
        Ok(rig_pair)
    }

    fn of_humanoids(source: &Rig, target: &Rig, map: &JointMap, [from, to]: [Biped; 2]) -> Self {
        let scale = to.leg_length / from.leg_length;
        let (a, b) = (&source.skeleton, &target.skeleton);
        let mut source_of = vec![None; b.parent.len()];
        map.matches.iter().for_each(|pair| source_of[pair.to] = Some(pair.from));
        let is_same_bone = |bone: NodeId| {
            let ends = || Some((source_of[bone]?, b.parent[bone]?, source_of[b.parent[bone]?]?));
            ends().is_some_and(|(counterpart, parent, counterpart_parent)| {
                let gap = scale * a.distance(counterpart, counterpart_parent) - b.distance(bone, parent);
                a.parent[counterpart] == Some(counterpart_parent) && gap.abs() < BONE_LENGTH_TOLERANCE * to.leg_length
            })
        };
        let has_role = |bone: NodeId| target.humanoid.roles().any(|(_, joint)| joint == bone);
        let is_extra_leaf = |bone: NodeId| source_of[bone].is_none() && b.children[bone].is_empty() && !has_role(bone);
        let mut body = b.bones().filter(|&bone| b.is_ancestor(to.hips, bone) && !is_extra_leaf(bone));
        Self {
            bipeds: Some([from, to]),
            partial: None,
            hips: [from.hips, to.hips],
            facing: yaw_between(from.left, to.left),
            scale,
            same_skeleton: body.all(is_same_bone),
        }
    }

    fn of_partial(source: &Skeleton, target: &Skeleton, [from, to]: [Biped; 2]) -> Self {
        Self {
            bipeds: None,
            partial: Some([from, to]),
            hips: [from.hips, to.hips],
            facing: yaw_between(from.left, to.left),
            scale: target.distance(to.hips, to.head) / source.distance(from.hips, from.head),
            same_skeleton: false,
        }
    }

    fn of_creatures(source: &Skeleton, target: &Skeleton, map: &JointMap) -> Option<Self> {
        let pairs: Vec<_> = map.matches.iter().map(|pair| (pair.from, pair.to)).collect();
        let is_body = |joint: NodeId| source.is_bone(joint) && source.names[joint].part != Some(BodyPart::Root);
        let first =
            source.joints.iter().filter(|&&joint| is_body(joint)).find_map(|&it| Some((it, map.target_of(it)?)));
        let (from_hips, to_hips) = first.or(pairs.first().copied())?;
        let offsets = pairs.iter().map(|&(from, to)| {
            (source.position(from) - source.position(from_hips), target.position(to) - target.position(to_hips))
        });
        let (sine, cosine) =
            offsets.clone().fold((0.0, 0.0), |(s, c), (a, b)| (s + a.cross(b).y, c + a.with_y(0.0).dot(b)));
        Some(Self {
            bipeds: None,
            partial: None,
            hips: [from_hips, to_hips],
            facing: DQuat::from_rotation_y(snap_to_right_angle(f64::atan2(sine, cosine), FACING_SNAP_DEGREES)),
            scale: creature_scale(&offsets.collect::<Vec<_>>()),
            same_skeleton: false,
        })
    }
}

fn is_upright(skeleton: &Skeleton, biped: &Biped) -> bool {
    let lower_ankle = biped.legs.iter().map(|leg| skeleton.position(leg[2]).y).fold(f64::INFINITY, f64::min);
    skeleton.midpoint(biped.thighs()).y - lower_ankle > MIN_UPRIGHT_HEIGHT * biped.leg_length
}

/// The ratio of the hip heights, which stride follows. For a snake or a fish, that of overall size.
fn creature_scale(offsets_from_hips: &[(DVec3, DVec3)]) -> f64 {
    let largest = |measure: fn(DVec3) -> f64| {
        offsets_from_hips.iter().fold([0.0; 2], |[from, to], &(a, b)| [measure(a).max(from), measure(b).max(to)])
    };
    let (height, size) = (largest(|offset| -offset.y), largest(DVec3::length));
    let [from, to] =
        if height[0] > MIN_HIP_HEIGHT * size[0] && height[1] > MIN_HIP_HEIGHT * size[1] { height } else { size };
    if from == to { 1.0 } else { to / from }
}

fn mismatch(source: &Rig, target: &Rig, map: &JointMap) -> Error {
    let describe = |which: &str, rig: &Rig| {
        let missing = rig.humanoid.missing();
        match rig.skeleton.bones().count() {
            0 => format!("the {which} has no bones"),
            _ if missing.is_empty() => format!("the {which} is a humanoid"),
            _ if rig.humanoid.is_animal() => {
                format!("the {which} is not a humanoid")
            }
            _ => format!("the {which} has no bone for {}", listed(missing.iter().map(Role::to_string))),
        }
    };
    let skeleton = &source.skeleton;
    let unmatched = skeleton.bones().filter(|&bone| map.target_of(bone).is_none()).map(|bone| skeleton.label(bone));
    let message = format!(
        "the rigs cannot be matched: {}, and {}; source bones with no counterpart: {}",
        describe("source", source),
        describe("target", target),
        listed(unmatched),
    );
    let mut advice = map_advice([source, target].map(|rig| rig.skeleton.scene), "name the missing bones or chains");
    if source.humanoid.is_animal() != target.humanoid.is_animal() {
        advice.insert_str(
            0,
            "shape shows a humanoid only if it stands, so convert one that lies down with its up axis given; or ",
        );
    }
    Error::new("rigs-do-not-match", message).help(help![advice, Setting::RETARGET_MAP.set_to("map.toml")])
}

/// How to make a bone map for the source and the target, up to the option that takes it.
pub(super) fn map_advice([source, target]: [&Scene; 2], change: &str) -> String {
    let [from, to] = [(source, "SOURCE"), (target, "TARGET")].map(|(scene, unknown)| {
        scene.sources.first().map_or(unknown.to_owned(), |path| files::shell_word(&files::slashed(path)))
    });
    format!("run `sinew map {from} {to} -o map.toml`, {change} in that file, and pass it with ")
}
