//! The test poses, in which garments are checked against the body.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Clip, NodeId, Pose, Role, Scene, Side, Transform};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::parents_first;

use super::body_surface::BodySurface;
use super::sliders::named_morphs;

/// The most frames of the body's own clips that are tested, over all of them, which bounds the time that hiding takes.
const MAX_CLIP_FRAMES: usize = 16;
/// A bone that a key scales below this fraction of its rest is on its way to vanishing, and not being squashed.
const MIN_SCALE: f32 = 0.5;
/// How far each bone of a creature that is no humanoid is rotated. It is small, since it adds up along a chain.
const CREATURE_BEND_DEGREES: f64 = 20.0;
/// The fraction of an arm's swing that the shoulder takes, since it rises with the arm in real motion.
const SHOULDER_SWING: f64 = 0.2;
/// The fraction that the upper arm takes. The two overshoot the stance a little.
const UPPER_ARM_SWING: f64 = 0.85;

/// A humanoid's pose. Angles are in degrees, and pairs are for the left and the right.
struct Stance {
    /// Where each upper arm points: outwards, up and forwards.
    arms: [[f64; 3]; 2],
    elbows: [f64; 2],
    /// Flexion and abduction.
    hips: [[f64; 2]; 2],
    knees: [f64; 2],
    /// Of the whole spine: forward bend, twist and side bend.
    spine: [f64; 3],
    /// As for the spine.
    head: [f64; 3],
    /// The bend of the wrists and ankles.
    extremities: f64,
    /// The curl of each finger joint.
    grip: f64,
}

const DOWN: [f64; 3] = [0.25, -1.0, 0.0];
const UP: [f64; 3] = [0.5, 1.0, 0.2];
const AHEAD: [f64; 3] = [0.0, 0.0, 1.0];
const BEHIND: [f64; 3] = [0.5, -0.6, -0.7];
const OUT: [f64; 3] = [1.0, -0.3, 0.2];

/// Each is also tested mirrored.
#[rustfmt::skip]
const STANCES: [Stance; 6] = [
    Stance { arms: [DOWN, DOWN], elbows: [10., 90.], hips: [[30., 0.], [-20., 0.]], knees: [10., 45.], spine: [5., 15., 0.], head: [0., 60., 0.], extremities: 20., grip: 30. },
    Stance { arms: [AHEAD, BEHIND], elbows: [100., 60.], hips: [[80., 5.], [-35., 5.]], knees: [100., 20.], spine: [15., -40., 0.], head: [-20., 0., 25.], extremities: -30., grip: 70. },
    Stance { arms: [UP, UP], elbows: [0., 110.], hips: [[0., 40.], [-10., 10.]], knees: [0., 120.], spine: [-30., 0., 0.], head: [-40., 0., 0.], extremities: 45., grip: 0. },
    Stance { arms: [AHEAD, DOWN], elbows: [30., 135.], hips: [[130., 10.], [105., 25.]], knees: [145., 100.], spine: [70., 0., 0.], head: [45., 0., 0.], extremities: -20., grip: 60. },
    Stance { arms: [UP, OUT], elbows: [50., 20.], hips: [[45., 35.], [0., -10.]], knees: [60., 0.], spine: [0., 0., 35.], head: [15., -40., -25.], extremities: 0., grip: 15. },
    Stance { arms: [BEHIND, OUT], elbows: [0., 125.], hips: [[70., -5.], [20., 20.]], knees: [0., 70.], spine: [35., 35., -15.], head: [25., 30., 0.], extremities: 35., grip: 45. },
];

/// The poses in which what is hidden must stay covered: bent joints, and frames of the body's clips.
pub(super) fn motion_poses(scene: &Scene, body: &BodySurface) -> Vec<Pose> {
    let mut poses = bent_poses(scene, body);
    let samples: Vec<_> =
        scene.clips.iter().flat_map(|clip| frames(clip, MAX_CLIP_FRAMES).map(move |at| (clip, at))).collect();
    poses.extend(clip_poses(scene, body, subsampled(samples, MAX_CLIP_FRAMES)));
    poses
}

/// And each morph target of some nodes, at its full weight.
pub(super) fn shape_poses(scene: &Scene, body: &BodySurface, nodes: &[NodeId]) -> Vec<Pose> {
    named_morphs(scene, nodes, |_| true).iter().map(|shape| shape.at_full_weight(body.bind_pose(scene))).collect()
}

/// Some frames, without the keys that shrink the body to make it vanish. Skin with no area has no side to be seen from.
pub(super) fn clip_poses<'a>(
    scene: &Scene,
    body: &BodySurface,
    frames: impl Iterator<Item = (&'a Clip, f64)>,
) -> Vec<Pose> {
    let mut moves_skin = vec![false; scene.nodes.len()];
    body.mesh.influences(scene).iter().flatten().for_each(|&(node, _)| moves_skin[node] = true);
    scene.mark_ancestors(&mut moves_skin);
    let whole = |(clip, seconds)| {
        let mut pose = scene.pose_at(clip, seconds);
        for ((posed, node), _) in pose.node_to_parent.iter_mut().zip(&scene.nodes).zip(&moves_skin).filter(|it| *it.1) {
            if posed.scale.abs().cmplt(node.rest.scale.abs() * MIN_SCALE).any() {
                posed.scale = node.rest.scale;
            }
        }
        pose
    };
    frames.map(whole).collect()
}

/// The times of at most `max_count` frames, spread evenly through a clip.
pub(super) fn frames(clip: &Clip, max_count: usize) -> impl Iterator<Item = f64> + use<> {
    let between_frames =
        |_| (0..max_count).map(|pick| clip.start + clip.duration * pick as f64 / max_count as f64).collect();
    subsampled(clip.bounded_frame_times(1).unwrap_or_else(between_frames), max_count)
}

fn subsampled<T: Copy>(items: Vec<T>, max_count: usize) -> impl Iterator<Item = T> {
    let count = items.len().min(max_count);
    (0..count).map(move |pick| items[(2 * pick + 1) * items.len() / (2 * count)])
}

/// Poses that take each large joint through its range.
pub(super) fn bent_poses(scene: &Scene, body: &BodySurface) -> Vec<Pose> {
    let (mut rig, bind_pose) = (Rig::of(scene), body.bind_pose(scene));
    if let Some(hips) = rig.humanoid.get(Role::Hips) {
        rig.attach_followers(hips, &vec![false; scene.nodes.len()]);
    }
    let node_to_world = scene.node_to_world(&bind_pose);
    let start = || PoseBuilder { rig: &rig, node_to_world: &node_to_world, pose: bind_pose.clone() };
    match start().body_axes() {
        Some(axes) => {
            let both_ways = STANCES.iter().flat_map(|stance| [(stance, false), (stance, true)]);
            both_ways.map(|(stance, mirrored)| start().pose_as(stance, mirrored, axes)).collect()
        }
        None => DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|axis| start().curl(axis)).collect(),
    }
}

struct PoseBuilder<'a> {
    rig: &'a Rig<'a>,
    /// In the bind pose, in which all axes are given.
    node_to_world: &'a [DAffine3],
    pose: Pose,
}

impl PoseBuilder<'_> {
    fn position(&self, role: Role) -> Option<DVec3> {
        Some(self.node_to_world[self.rig.humanoid.get(role)?].translation)
    }

    fn direction(&self, from: Role, to: Role) -> Option<DVec3> {
        (self.position(to)? - self.position(from)?).try_normalize()
    }

    /// The body's left, up and forward.
    fn body_axes(&self) -> Option<[DVec3; 3]> {
        let across = |role: fn(Side) -> Role| self.direction(role(Side::Right), role(Side::Left));
        let left = across(Role::UpperArm).or_else(|| across(Role::UpperLeg))?;
        let up = self.direction(Role::Hips, Role::Head)?.reject_from(left).try_normalize()?;
        Some([left, up, left.cross(up)])
    }

    fn rotate_node(&mut self, node: NodeId, degrees: DVec3) {
        let in_joint = (self.node_to_world[node].matrix3.inverse() * degrees).normalize_or_zero();
        let delta = DQuat::from_scaled_axis(in_joint * degrees.length().to_radians()).as_quat();
        let rotation = &mut self.pose.node_to_parent[node].rotation;
        *rotation = (*rotation * delta).normalize();
    }

    /// Divides a rotation vector, in degrees, evenly among those of the roles that the rig has.
    fn rotate(&mut self, roles: &[Role], degrees: DVec3) {
        let nodes: Vec<_> = roles.iter().filter_map(|&role| self.rig.humanoid.get(role)).collect();
        nodes.iter().for_each(|&node| self.rotate_node(node, degrees / nodes.len() as f64));
    }

    fn curl(mut self, axis: DVec3) -> Pose {
        self.rig.skeleton.bones().for_each(|bone| self.rotate_node(bone, axis * CREATURE_BEND_DEGREES));
        self.finish()
    }

    /// Carries along the bones that the file does not hang where they belong, such as a foot on the root.
    fn finish(mut self) -> Pose {
        let (scene, carriers) = (self.rig.skeleton.scene, self.rig.skeleton.carriers());
        let in_world = |matrices: &[DAffine3], node: Option<NodeId>| node.map_or(DAffine3::IDENTITY, |it| matrices[it]);
        let mut posed = self.node_to_world.to_vec();
        for node in parents_first(&carriers) {
            let motion = in_world(&posed, carriers[node]) * in_world(self.node_to_world, carriers[node]).inverse();
            let parent_to_world = motion * in_world(self.node_to_world, scene.nodes[node].parent);
            posed[node] = parent_to_world * self.pose.node_to_parent[node].to_daffine();
        }
        for (id, node) in scene.nodes.iter().enumerate().filter(|&(id, node)| carriers[id] != node.parent) {
            self.pose.node_to_parent[id] = Transform::from_daffine(in_world(&posed, node.parent).inverse() * posed[id]);
        }
        self.pose
    }

    fn pose_as(mut self, stance: &Stance, mirrored: bool, [left, up, forward]: [DVec3; 3]) -> Pose {
        let handedness = if mirrored { -1.0 } else { 1.0 };
        let lean = |[ahead, twist, aside]: [f64; 3]| left * ahead + (up * twist + forward * aside) * handedness;
        self.rotate(&[Role::Spine, Role::Chest, Role::UpperChest], lean(stance.spine));
        self.rotate(&[Role::Neck, Role::Head], lean(stance.head));
        for (side, out) in [(Side::Left, left), (Side::Right, -left)] {
            let slot = usize::from((side == Side::Right) != mirrored);
            let [ahead, aside] = stance.hips[slot];
            self.rotate(&[Role::UpperLeg(side)], out.cross(up) * aside - left * ahead);
            self.rotate(&[Role::LowerLeg(side)], left * stance.knees[slot]);
            self.rotate(&[Role::Foot(side)], left * stance.extremities);
            self.rotate(&[Role::Toes(side)], left * stance.extremities.min(0.0));

            let Some(arm) = self.direction(Role::UpperArm(side), Role::LowerArm(side)) else { continue };
            let [x, y, z] = stance.arms[slot];
            let swing = DQuat::from_rotation_arc(arm, (out * x + up * y + forward * z).normalize()).to_scaled_axis();
            self.rotate(&[Role::Shoulder(side)], swing.map(f64::to_degrees) * SHOULDER_SWING);
            self.rotate(&[Role::UpperArm(side)], swing.map(f64::to_degrees) * UPPER_ARM_SWING);
            self.rotate(&[Role::LowerArm(side)], arm.cross(forward).normalize_or_zero() * stance.elbows[slot]);
            let towards_palm = up.cross(out);
            self.rotate(&[Role::Hand(side)], (towards_palm + arm) * stance.extremities);
            for finger in Role::all().filter(|role| matches!(role, Role::Finger(own, ..) if *own == side)) {
                self.rotate(&[finger], towards_palm * stance.grip);
            }
        }
        self.finish()
    }
}
