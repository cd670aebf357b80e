//! The poses in which clothes are tried on.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Clip, NodeId, Pose, Role, Scene, Side};
use sinew_rig::matching::Rig;

use super::sliders::sliders_of;
use super::wearer::Wearer;

/// At most so many frames of the body's own clips are tried.
const CLIP_FRAMES: usize = 16;
/// How far each bone of a creature that is no humanoid is turned.
const CREATURE_BEND_DEGREES: f64 = 20.0;

/// A humanoid's pose. Angles are in degrees, and pairs are for the left and the right.
struct Stance {
    /// Where each upper arm points: outwards, up and forwards.
    arms: [[f64; 3]; 2],
    elbows: [f64; 2],
    /// Forwards, and outwards.
    hips: [[f64; 2]; 2],
    knees: [f64; 2],
    /// Of the whole spine: forwards, round and sideways.
    spine: [f64; 3],
    /// As for the spine.
    head: [f64; 3],
    /// Of the wrists and ankles.
    ends: f64,
    /// Of each finger joint.
    grip: f64,
}

const DOWN: [f64; 3] = [0.25, -1.0, 0.0];
const UP: [f64; 3] = [0.5, 1.0, 0.2];
const AHEAD: [f64; 3] = [0.0, 0.0, 1.0];
const BEHIND: [f64; 3] = [0.5, -0.6, -0.7];
const OUT: [f64; 3] = [1.0, -0.3, 0.2];

/// Each is also tried mirrored.
#[rustfmt::skip]
const STANCES: [Stance; 6] = [
    Stance { arms: [DOWN, DOWN], elbows: [10., 90.], hips: [[30., 0.], [-20., 0.]], knees: [10., 45.], spine: [5., 15., 0.], head: [0., 60., 0.], ends: 20., grip: 30. },
    Stance { arms: [AHEAD, BEHIND], elbows: [100., 60.], hips: [[80., 5.], [-35., 5.]], knees: [100., 20.], spine: [15., -40., 0.], head: [-20., 0., 25.], ends: -30., grip: 70. },
    Stance { arms: [UP, UP], elbows: [0., 110.], hips: [[0., 40.], [-10., 10.]], knees: [0., 120.], spine: [-30., 0., 0.], head: [-40., 0., 0.], ends: 45., grip: 0. },
    Stance { arms: [AHEAD, DOWN], elbows: [30., 135.], hips: [[130., 10.], [105., 25.]], knees: [145., 100.], spine: [70., 0., 0.], head: [45., 0., 0.], ends: -20., grip: 60. },
    Stance { arms: [UP, OUT], elbows: [50., 20.], hips: [[45., 35.], [0., -10.]], knees: [60., 0.], spine: [0., 0., 35.], head: [15., -40., -25.], ends: 0., grip: 15. },
    Stance { arms: [BEHIND, OUT], elbows: [0., 125.], hips: [[70., -5.], [20., 20.]], knees: [0., 70.], spine: [35., 35., -15.], head: [25., 30., 0.], ends: 35., grip: 45. },
];

/// Everything that clothes have to stay on through: bent joints, the body's clips and each morph target.
pub(super) fn trial_poses(scene: &Scene, wearer: &Wearer, parts: &[NodeId]) -> Vec<Pose> {
    let mut poses = bent_poses(scene, wearer);
    let moments: Vec<_> =
        scene.clips.iter().flat_map(|clip| frames(clip, CLIP_FRAMES).map(move |at| (clip, at))).collect();
    poses.extend(thinned(moments, CLIP_FRAMES).map(|(clip, seconds)| scene.pose_at(clip, seconds)));
    let nodes = [&wearer.surface.nodes, parts].concat();
    poses.extend(sliders_of(scene, &nodes, |_| true).iter().map(|shape| shape.fully_on(scene, wearer.standing(scene))));
    poses
}

/// The times of at most `most` frames, spread evenly through a clip.
pub(super) fn frames(clip: &Clip, most: usize) -> impl Iterator<Item = f64> + use<> {
    let between_frames = |_| (0..most).map(|pick| clip.start + clip.duration * pick as f64 / most as f64).collect();
    thinned(clip.bounded_frame_times(1).unwrap_or_else(between_frames), most)
}

fn thinned<T: Copy>(items: Vec<T>, most: usize) -> impl Iterator<Item = T> {
    let count = items.len().min(most);
    (0..count).map(move |pick| items[(2 * pick + 1) * items.len() / (2 * count)])
}

/// Poses that take each large joint through its range.
pub(super) fn bent_poses(scene: &Scene, wearer: &Wearer) -> Vec<Pose> {
    let (rig, standing) = (Rig::of(scene), wearer.standing(scene));
    let node_to_world = scene.node_to_world(&standing);
    let start = || Poser { rig: &rig, node_to_world: &node_to_world, pose: standing.clone() };
    match start().body_axes() {
        Some(axes) => {
            let both_ways = STANCES.iter().flat_map(|stance| [(stance, false), (stance, true)]);
            both_ways.map(|(stance, mirrored)| start().take(stance, mirrored, axes)).collect()
        }
        None => DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|axis| start().curl(axis)).collect(),
    }
}

struct Poser<'a> {
    rig: &'a Rig<'a>,
    /// In the bind pose, in which all axes are given.
    node_to_world: &'a [DAffine3],
    pose: Pose,
}

impl Poser<'_> {
    fn place(&self, role: Role) -> Option<DVec3> {
        Some(self.node_to_world[self.rig.humanoid.get(role)?].translation)
    }

    fn direction(&self, from: Role, to: Role) -> Option<DVec3> {
        (self.place(to)? - self.place(from)?).try_normalize()
    }

    /// The body's left, up and forward.
    fn body_axes(&self) -> Option<[DVec3; 3]> {
        let across = |role: fn(Side) -> Role| self.direction(role(Side::Right), role(Side::Left));
        let left = across(Role::UpperArm).or_else(|| across(Role::UpperLeg))?;
        let up = self.direction(Role::Hips, Role::Head)?.reject_from(left).try_normalize()?;
        Some([left, up, left.cross(up)])
    }

    fn turn_node(&mut self, node: NodeId, degrees: DVec3) {
        let in_joint = (self.node_to_world[node].matrix3.inverse() * degrees).normalize_or_zero();
        let turn = DQuat::from_scaled_axis(in_joint * degrees.length().to_radians()).as_quat();
        let rotation = &mut self.pose.node_to_parent[node].rotation;
        *rotation = (*rotation * turn).normalize();
    }

    /// Shares a turn, whose length is its angle, among those of the roles that the rig has.
    fn turn(&mut self, roles: &[Role], degrees: DVec3) {
        let nodes: Vec<_> = roles.iter().filter_map(|&role| self.rig.humanoid.get(role)).collect();
        nodes.iter().for_each(|&node| self.turn_node(node, degrees / nodes.len() as f64));
    }

    fn curl(mut self, axis: DVec3) -> Pose {
        self.rig.skeleton.bones().for_each(|bone| self.turn_node(bone, axis * CREATURE_BEND_DEGREES));
        self.pose
    }

    fn take(mut self, stance: &Stance, mirrored: bool, [left, up, forward]: [DVec3; 3]) -> Pose {
        let hand = if mirrored { -1.0 } else { 1.0 };
        let lean = |[ahead, round, aside]: [f64; 3]| left * ahead + (up * round + forward * aside) * hand;
        self.turn(&[Role::Spine, Role::Chest, Role::UpperChest], lean(stance.spine));
        self.turn(&[Role::Neck, Role::Head], lean(stance.head));
        for (side, out) in [(Side::Left, left), (Side::Right, -left)] {
            let slot = usize::from((side == Side::Right) != mirrored);
            let [ahead, aside] = stance.hips[slot];
            self.turn(&[Role::UpperLeg(side)], out.cross(up) * aside - left * ahead);
            self.turn(&[Role::LowerLeg(side)], left * stance.knees[slot]);
            self.turn(&[Role::Foot(side)], left * stance.ends);
            self.turn(&[Role::Toes(side)], left * stance.ends.min(0.0));

            let Some(arm) = self.direction(Role::UpperArm(side), Role::LowerArm(side)) else { continue };
            let [x, y, z] = stance.arms[slot];
            let swing = DQuat::from_rotation_arc(arm, (out * x + up * y + forward * z).normalize()).to_scaled_axis();
            self.turn(&[Role::Shoulder(side)], swing.map(f64::to_degrees) * 0.2);
            self.turn(&[Role::UpperArm(side)], swing.map(f64::to_degrees) * 0.85);
            self.turn(&[Role::LowerArm(side)], arm.cross(forward).normalize_or_zero() * stance.elbows[slot]);
            let towards_palm = up.cross(out);
            self.turn(&[Role::Hand(side)], (towards_palm + arm) * stance.ends);
            for finger in Role::all().filter(|role| matches!(role, Role::Finger(own, ..) if *own == side)) {
                self.turn(&[finger], towards_palm * stance.grip);
            }
        }
        self.pose
    }
}
