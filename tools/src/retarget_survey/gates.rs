//! Judges a retargeted clip by playing it and its source at 30 frames a second.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use sinew::Scene;
use sinew::matching::find_roles;
use sinew::model::{Clip, NodeId, Pose, Role, Side};

const RATE: f64 = 30.0;
/// In seconds. Some captures open with a calibration frame.
const LEAD_IN: f64 = 0.1;
/// In leg lengths a second.
const PLANTED: f64 = 0.15;

/// In radians.
const YAW_SNAP: f64 = 0.2;
/// As a fraction of the height.
const OFF_FLOOR: f64 = 0.015;

/// A whole humanoid.
pub struct Subject {
    pub scene: Scene,
    /// The arms and then the legs, each from its top.
    limbs: [[NodeId; 3]; 4],
    head: NodeId,
}

/// The joints of the limbs in one frame.
type Limbs = [[DVec3; 3]; 4];

impl Subject {
    pub fn of(scene: Scene) -> Option<Self> {
        let roles = find_roles(&scene);
        let limb = |parts: [fn(Side) -> Role; 3], side| {
            let [top, middle, end] = parts.map(|part| roles.get(&part(side)).copied());
            Some([top?, middle?, end?])
        };
        let [a, b] = Side::BOTH.map(|side| limb([Role::UpperArm, Role::LowerArm, Role::Hand], side));
        let [c, d] = Side::BOTH.map(|side| limb([Role::UpperLeg, Role::LowerLeg, Role::Foot], side));
        Some(Self { limbs: [a?, b?, c?, d?], head: *roles.get(&Role::Head)?, scene })
    }

    /// Whether it is a character, rather than one garment on a whole skeleton.
    pub fn has_whole_skin(&self) -> bool {
        let counts = self.scene.weighted_vertex_counts();
        [self.head, self.limbs[0][1], self.limbs[2][2]].iter().all(|&joint| counts[joint] > 0)
    }

    fn limbs_at(&self, clip: &Clip, seconds: f64) -> Limbs {
        let node_to_world = self.scene.node_to_world(&self.scene.pose_at(clip, seconds));
        self.limbs.map(|limb| limb.map(|joint| node_to_world[joint].translation))
    }

    /// The median height of the lowest vertex above the floor at some times, and the character's own height.
    fn off_floor(&self, clip: &Clip, times: &[f64], has_props: bool) -> Option<(f64, f64)> {
        let [floor, top] = Some(self.extent(&self.scene.rest_pose(), true)).filter(|[floor, _]| floor.is_finite())?;
        let soles = times.iter().map(|&time| self.extent(&self.scene.pose_at(clip, time), has_props)[0]);
        Some((median(soles.collect())? - floor, top - floor))
    }

    /// The heights of the lowest and the highest vertex.
    fn extent(&self, pose: &Pose, has_props: bool) -> [f64; 2] {
        let node_to_world = self.scene.node_to_world(pose);
        let meshes = self.scene.mesh_instances().filter(|(.., skin)| has_props || skin.is_some());
        let vertices = meshes.flat_map(|(node, ..)| self.scene.posed_vertices(node, pose, &node_to_world));
        vertices.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], vertex| [low.min(vertex.y), high.max(vertex.y)])
    }
}

/// Each figure's name, its value if the clip has one, and its gate.
pub struct Figures([(&'static str, Option<f64>, f64); 6]);

impl Figures {
    pub fn measure((source, clip): (&Subject, &Clip), (target, moved): (&Subject, &Clip)) -> Self {
        let times: Vec<_> =
            (0..).map(|frame| LEAD_IN + f64::from(frame) / RATE).take_while(|&time| time < clip.end()).collect();
        let play = |subject: &Subject, clip| times.iter().map(|&time| subject.limbs_at(clip, time)).collect::<Vec<_>>();
        let (from, to) = (play(source, clip), play(target, moved));

        let directions = |frames: &[Limbs], limbs: std::ops::Range<usize>| -> Vec<DVec3> {
            limbs
                .flat_map(|limb| [0, 1].map(|link| bones(frames, limb, link)))
                .flatten()
                .map(DVec3::normalize)
                .collect()
        };
        let pairs = directions(&from, 0..4).into_iter().zip(directions(&to, 0..4));
        let (sine, cosine) = pairs.fold((0.0, 0.0), |(s, c), (a, b)| (s + a.cross(b).y, c + a.with_y(0.0).dot(b)));
        // Legs that lean differently skew the fit, so one that is nearly a right angle is taken to be that.
        let (fitted, snapped) = (f64::atan2(sine, cosine), (f64::atan2(sine, cosine) / FRAC_PI_2).round() * FRAC_PI_2);
        let yaw = DQuat::from_rotation_y(if (fitted - snapped).abs() < YAW_SNAP { snapped } else { fitted });
        let [arms, legs] = [0..2, 2..4].map(|limbs| {
            let pairs = directions(&from, limbs.clone()).into_iter().zip(directions(&to, limbs));
            mean(pairs.map(|(a, b)| (yaw * a).angle_between(b).to_degrees()))
        });
        let stretch = (0..8).filter_map(|bone| {
            let lengths = || bones(&to, bone / 2, bone % 2).map(DVec3::length);
            Some((lengths().reduce(f64::max)? - lengths().reduce(f64::min)?) / mean(lengths())?)
        });

        let (slow, fast) = (ankle_speeds(&from), ankle_speeds(&to));
        let steps = slow.as_flattened().iter().zip(fast.as_flattened());
        let slide = mean(steps.filter(|&(&speed, _)| speed < PLANTED).map(|(from, to)| to - from));
        let planted = times.iter().zip(&slow).filter(|(_, [left, right])| left.min(*right) < PLANTED);
        let planted: Vec<_> = planted.step_by(3).take(12).map(|(&time, _)| time).collect();
        // A clip that swims, or lies in the floor, on its own rig may be as far off it on another, at that one's size.
        // A sword or a cape may hide how far its feet are, so its skin counts both with its props and without.
        let allowed = [true, false].map(|has_props| {
            let own =
                source.off_floor(clip, &planted, has_props).filter(|(gap, height)| gap.abs() > OFF_FLOOR * height);
            own.map_or(0.0, |(gap, _)| gap * leg_length(&to) / leg_length(&from))
        });
        let [least, most] = [f64::min, f64::max].map(|pick| allowed.into_iter().fold(0.0, pick));
        let floor =
            target.off_floor(moved, &planted, true).map(|(gap, height)| (gap - gap.clamp(least, most)) / height);
        Self([
            ("duration", Some((moved.end() - clip.end()).abs()), 1e-3),
            ("arms", arms, 3.0),
            ("legs", legs, 20.0),
            ("stretch", stretch.reduce(f64::max), 0.01),
            ("slide", slide.map(|slide| slide.max(0.0)), 0.01),
            ("floor", floor, OFF_FLOOR),
        ])
    }

    pub fn misses(&self) -> Vec<String> {
        let missed = self.0.iter().filter_map(|&(name, value, gate)| {
            value.filter(|value| value.is_nan() || value.abs() > gate).map(|value| format!("{name} {value:.3}"))
        });
        missed.collect()
    }
}

fn bones(frames: &[Limbs], limb: usize, link: usize) -> impl Iterator<Item = DVec3> + '_ {
    frames.iter().map(move |frame| frame[limb][link + 1] - frame[limb][link])
}

fn leg_length(frames: &[Limbs]) -> f64 {
    (0..2).filter_map(|link| mean(bones(frames, 2, link).map(DVec3::length))).sum()
}

/// Per step, both ankles', in leg lengths a second.
fn ankle_speeds(frames: &[Limbs]) -> Vec<[f64; 2]> {
    let leg = leg_length(frames);
    frames.windows(2).map(|step| [2, 3].map(|limb| step[0][limb][2].distance(step[1][limb][2]) * RATE / leg)).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<_> = values.collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
