//! A reference pose that stands, for a rig whose own lies along another axis or is no body at all.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::geometry::numbers::quantile;
use sinew_core::geometry::two_bone::basis;
use sinew_core::model::{NodeId, Pose, Role, Side, Transform, up_to_y};

use crate::matching::humanoid::{ARM, Humanoid, LEG, TrunkChain};
use crate::matching::skeleton::Skeleton;

/// Frames taken from the first clips, which is plenty for a mean.
const SAMPLES: usize = 96;
/// The cosine of 60°. In a body, the trunk continues the line of the legs more closely than this.
const STANDING_COSINE: f64 = 0.5;
/// The cosine of about 30°. In a neutral stance it does so this closely, and the shoulders are as square to the hips.
const NEUTRAL_COSINE: f64 = 0.87;
/// As a fraction of the frames. A capture with this many that stand is of a human, and not of a dog.
const MIN_STANDING_FRAMES: f64 = 0.1;
/// The cosine of 25°. A body that lies this close to an axis was made with that axis up.
const ALONG_AXIS_COSINE: f64 = 0.9;
/// In leg lengths. Ankles that were bound this far below the ground were not meant to stand on it.
const MIN_SINKING: f64 = 0.1;
/// In leg lengths: the heights of ankles that stand on the ground.
const GROUNDED_HEIGHTS: std::ops::Range<f64> = 0.0..0.45;
/// In radians, as a mean. A limb that bends less throughout the clips does not show its hinge axis.
const MIN_MEAN_BEND: f64 = 0.05;
/// As a fraction of the frames: those in which a foot is lowest, which show how it lies flat.
const FLAT_FOOT_FRAMES: f64 = 0.3;

/// Shape shows only a body that stands along Y, so this tries the reference pose and a frame with other axes up.
pub(super) fn find_in_other_poses(skeleton: &mut Skeleton, given: &[(Role, NodeId)]) -> Option<Humanoid> {
    let (scene, own) = (skeleton.scene, skeleton.reference.clone());
    // A modelled creature would pass for a humanoid if it were stood on its tail.
    let clip = scene.clips.first().filter(|_| scene.source_space.is_capture)?;
    let frame = scene.pose_at(clip, clip.start + clip.duration / 2.0);
    for (pose, up) in [(&frame, DVec3::Y), (&own, DVec3::Z), (&frame, DVec3::Z)] {
        skeleton.set_reference_pose(rotated(skeleton, pose.clone(), &scene_tops(skeleton), up_to_y(up)));
        let humanoid = super::best_hierarchy(skeleton, given, false);
        if humanoid.has_limb_roots() && !humanoid.has_animal_posture(skeleton) {
            skeleton.set_reference_pose(own.clone());
            return Some(humanoid);
        }
    }
    skeleton.set_reference_pose(own);
    super::best_hierarchy(skeleton, given, false);
    None
}

pub(super) fn settle(skeleton: &mut Skeleton, humanoid: &Humanoid) -> Option<()> {
    let [legs, trunk] = humanoid.up_directions(|joint| skeleton.position(joint))?;
    let across = |role| {
        humanoid
            .both(role)
            .map(|[left, right]| (skeleton.position(left) - skeleton.position(right)).normalize_or_zero())
    };
    let straightness = legs.dot(trunk).min(across(Role::UpperArm)?.dot(across(Role::UpperLeg)?));
    // A model may rest in a frame of some action, but a capture's offsets are either a stance or nothing.
    let least = if skeleton.scene.source_space.is_capture { NEUTRAL_COSINE } else { STANDING_COSINE };
    if straightness < least
        && !skeleton.has_skin()
        && let Some(pose) = from_motion(skeleton, humanoid)
    {
        skeleton.set_reference_pose(pose);
        return Some(());
    }
    (legs.dot(trunk) >= STANDING_COSINE).then_some(())?;
    let rest_to_world = skeleton.scene.node_to_world(&skeleton.scene.rest_pose());
    let at_rest = |joint: NodeId| rest_to_world[joint].translation;
    let rests_upright =
        humanoid.up_directions(at_rest).is_some_and(|[legs, trunk]| (legs + trunk).y > 2.0 * STANDING_COSINE);
    let up = (legs + trunk).normalize_or(DVec3::Y);
    let axis = nearest_axis(up);
    if axis != DVec3::Y && up.dot(axis) > ALONG_AXIS_COSINE {
        // If the file's default pose stands, it is only the bind pose that is in other axes.
        let tops = if rests_upright { skeleton.bound_tops.clone() } else { scene_tops(skeleton) };
        skeleton.set_reference_pose(rotated(skeleton, skeleton.reference.clone(), &tops, up_to_y(axis)));
        skeleton.stood_up_from = Some(axis).filter(|_| !rests_upright);
    }

    // A character that was bound facing one way and then turned to face +Z, as is usual, is meant to face +Z.
    let [left, right] = humanoid.both(Role::UpperLeg)?;
    let bound_left = nearest_axis((skeleton.position(left) - skeleton.position(right)).with_y(0.0));
    let rests_facing_z = (at_rest(left) - at_rest(right)).normalize_or_zero().x > ALONG_AXIS_COSINE;
    if rests_upright && rests_facing_z && bound_left != DVec3::X && !skeleton.bound_tops.is_empty() {
        let rotation = DQuat::from_rotation_y(bound_left.z.atan2(bound_left.x));
        skeleton.set_reference_pose(rotated(skeleton, skeleton.reference.clone(), &skeleton.bound_tops, rotation));
    }

    // One that was bound around the origin and then put on the ground is meant to stand there.
    let feet = humanoid.both(Role::Foot).or(humanoid.both(Role::LowerLeg))?;
    let [bound, resting] = [feet.map(|foot| skeleton.position(foot)), feet.map(at_rest)].map(|[a, b]| a.y.min(b.y));
    let leg = skeleton.distance(left, feet[0]);
    if rests_upright && skeleton.has_skin() && bound < -MIN_SINKING * leg && GROUNDED_HEIGHTS.contains(&(resting / leg))
    {
        let rise = DAffine3::from_translation(DVec3::Y * -skeleton.floor);
        skeleton.set_reference_pose(moved(skeleton, skeleton.reference.clone(), &skeleton.bound_tops, rise));
    }
    Some(())
}

fn nearest_axis(direction: DVec3) -> DVec3 {
    let index = direction.abs().max_position();
    DVec3::AXES[index] * direction[index].signum()
}

fn scene_tops(skeleton: &Skeleton) -> Vec<NodeId> {
    (0..skeleton.scene.nodes.len()).filter(|&node| skeleton.scene.nodes[node].parent.is_none()).collect()
}

/// With some nodes, none of which is below another, rotated about the world's origin.
fn rotated(skeleton: &Skeleton, pose: Pose, tops: &[NodeId], rotation: DQuat) -> Pose {
    moved(skeleton, pose, tops, DAffine3::from_quat(rotation))
}

/// The same for any rigid motion in world space.
fn moved(skeleton: &Skeleton, mut pose: Pose, tops: &[NodeId], motion: DAffine3) -> Pose {
    let node_to_world = skeleton.scene.node_to_world(&pose);
    for &top in tops {
        let parent_to_world =
            skeleton.scene.nodes[top].parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent]);
        let in_parent = Transform::from_daffine(parent_to_world.inverse() * motion * parent_to_world);
        let local = &mut pose.node_to_parent[top];
        local.translation = in_parent.translation + in_parent.rotation * local.translation;
        local.rotation = (in_parent.rotation * local.rotation).normalize();
    }
    pose
}

/// One frame in world space.
struct Sample {
    positions: Vec<DVec3>,
    rotations: Vec<DQuat>,
    /// The body's own axes, from its hips and shoulders.
    left: DVec3,
    up: DVec3,
}

/// A T-pose that faces +Z. Each bone's direction is known from its child, and the clips show its roll: the axis that
/// an elbow or a knee bends about, and the side that a bone of the trunk keeps to the left.
fn from_motion(skeleton: &Skeleton, humanoid: &Humanoid) -> Option<Pose> {
    let (scene, samples) = (skeleton.scene, standing_samples(skeleton, humanoid)?);
    // The mean, in a joint's own axes, of a direction in the world.
    let mean = |joint: NodeId, direction: &dyn Fn(&Sample) -> DVec3| {
        samples.iter().map(|it| it.rotations[joint].inverse() * direction(it)).sum::<DVec3>() / samples.len() as f64
    };
    let towards =
        |joint: NodeId, next: NodeId| mean(joint, &|it| it.positions[next] - it.positions[joint]).try_normalize();
    let mut wanted = vec![None; scene.nodes.len()];

    let (hips, chains) =
        (humanoid.get(Role::Hips)?, [TrunkChain::Spine, TrunkChain::Neck].map(|it| humanoid.chain(it)));
    let trunk = [&[hips], chains[0], chains[1], humanoid.get(Role::Head).as_slice()].concat();
    for (index, &joint) in trunk.iter().enumerate() {
        let next =
            trunk.get(index + 1).or(skeleton.children[joint].first().filter(|_| skeleton.children[joint].len() == 1));
        let usual = mean(joint, &|it| it.up);
        let up =
            next.and_then(|&next| towards(joint, next)).filter(|up| up.dot(usual) > STANDING_COSINE).unwrap_or(usual);
        wanted[joint] = Some(aligning([up, mean(joint, &|it| it.left)], [DVec3::Y, DVec3::X]));
    }
    for (side, outwards) in Side::BOTH.into_iter().zip([DVec3::X, DVec3::NEG_X]) {
        for (roles, direction, hinge) in [(ARM, outwards, outwards.cross(DVec3::Z)), (LEG, DVec3::NEG_Y, DVec3::X)] {
            let joints @ [top, middle, end] = humanoid.limb(roles, side)?;
            let bend = |it: &Sample| {
                let [a, b, c] = joints.map(|joint| it.positions[joint]);
                (b - a).normalize_or_zero().cross((c - b).normalize_or_zero())
            };
            for (joint, next) in [(top, middle), (middle, end)] {
                let measured = Some(mean(joint, &bend)).filter(|axis| axis.length() > MIN_MEAN_BEND);
                // A limb that hangs straight bends about the body's own sideways axis.
                let own =
                    measured.unwrap_or_else(|| mean(joint, &|it| it.left * if hinge.x == 0.0 { -1.0 } else { 1.0 }));
                wanted[joint] = Some(aligning([towards(joint, next)?, own], [direction, hinge]));
            }
        }
        if let Some((clavicle, arm)) = humanoid.get(Role::Shoulder(side)).zip(humanoid.get(Role::UpperArm(side))) {
            wanted[clavicle] =
                towards(clavicle, arm).map(|own| aligning([own, mean(clavicle, &|it| it.up)], [outwards, DVec3::Y]));
        }
        for foot in [Role::Foot(side), Role::Toes(side)].into_iter().filter_map(|role| humanoid.get(role)) {
            wanted[foot] = Some(flat_foot(&samples, foot, humanoid.limb(LEG, side)?[2]));
        }
    }

    // Offsets are the clip's, since position channels replace those of the rest pose.
    let clip = scene.clips.first()?;
    let (mut pose, moved) = (scene.rest_pose(), scene.pose_at(clip, clip.start + clip.duration / 2.0));
    let mut to_world = Vec::<DQuat>::new();
    for (id, local) in pose.node_to_parent.iter_mut().enumerate() {
        let above = scene.nodes[id].parent.map_or(DQuat::IDENTITY, |parent| to_world[parent]);
        to_world.push(wanted[id].unwrap_or(above * local.rotation.as_dquat()));
        local.rotation = (above.inverse() * to_world[id]).normalize().as_quat();
        if skeleton.is_ancestor(hips, id) {
            local.translation = moved.node_to_parent[id].translation;
        }
    }
    Some(pose)
}

/// The frames in which the trunk continues the legs. `None` if there are too few for a human.
fn standing_samples(skeleton: &Skeleton, humanoid: &Humanoid) -> Option<Vec<Sample>> {
    let (scene, arms, thighs) = (skeleton.scene, humanoid.both(Role::UpperArm)?, humanoid.both(Role::UpperLeg)?);
    let samples = super::sample_clips(scene, SAMPLES).filter_map(|node_to_world| {
        let positions: Vec<_> = node_to_world.iter().map(|matrix| matrix.translation).collect();
        let rotations =
            node_to_world.iter().map(|&matrix| Transform::from_daffine(matrix).rotation.as_dquat()).collect();
        let [legs, up] = humanoid.up_directions(|joint| positions[joint])?;
        let across = |[left, right]: [NodeId; 2]| (positions[left] - positions[right]).normalize_or_zero();
        let left = (across(arms) + across(thighs)).normalize_or_zero();
        (legs.dot(up) > STANDING_COSINE).then_some(Sample { positions, rotations, left, up })
    });
    Some(samples.collect::<Vec<_>>()).filter(|samples| samples.len() as f64 > MIN_STANDING_FRAMES * SAMPLES as f64)
}

/// The rotation of a foot or its toes that lays it as it lies while its ankle is lowest.
fn flat_foot(samples: &[Sample], foot: NodeId, ankle: NodeId) -> DQuat {
    let up = nearest_axis(samples.iter().map(|it| it.up).sum());
    let height = |it: &Sample| it.positions[ankle].dot(up);
    let low = quantile(samples.iter().map(height), FLAT_FOOT_FRAMES).unwrap_or(f64::MAX);
    let mean = |direction: &dyn Fn(&Sample) -> DVec3| -> DVec3 {
        samples.iter().filter(|it| height(it) <= low).map(|it| it.rotations[foot].inverse() * direction(it)).sum()
    };
    aligning([mean(&|_| up), mean(&|it| it.left)], [DVec3::Y, DVec3::X])
}

/// The rotation that takes the first of `from` to the first of `to`, and the second as near as it can to the second.
fn aligning(from: [DVec3; 2], to: [DVec3; 2]) -> DQuat {
    (basis(to[0], to[1]) * basis(from[0], from[1]).inverse()).normalize()
}
