//! A humanoid's limbs on every frame of a clip.

use glam::{DAffine3, DVec3};
use sinew::Scene;
use sinew::matching::find_roles;
use sinew::model::{Clip, NodeId, Role, Side};

use crate::Result;

/// The left arm, the right arm, the left leg and the right leg, each from its top to its end.
type Limbs<T> = [[T; 3]; 4];

pub struct Body {
    pub scene: Scene,
    limbs: Limbs<NodeId>,
    head: NodeId,
}

pub struct Played(Vec<Limbs<DVec3>>);

fn length([top, middle, end]: [DVec3; 3]) -> f64 {
    top.distance(middle) + middle.distance(end)
}

/// The frames in a thirtieth of a second, which is long enough to hide a capture's jitter.
fn span_of(times: &[f64]) -> usize {
    times.partition_point(|&time| time < times[0] + 0.03).max(1)
}

impl Body {
    pub fn of(scene: Scene) -> Result<Self> {
        let roles = find_roles(&scene);
        let arms = Side::BOTH.map(|side| [Role::UpperArm(side), Role::LowerArm(side), Role::Hand(side)]);
        let legs = Side::BOTH.map(|side| [Role::UpperLeg(side), Role::LowerLeg(side), Role::Foot(side)]);
        let limbs = [arms[0], arms[1], legs[0], legs[1]];
        if let Some(role) = limbs.as_flattened().iter().chain([&Role::Head]).find(|role| !roles.contains_key(role)) {
            return Err(format!("{} has no {role}", scene.sources[0].display()).into());
        }
        Ok(Self { limbs: limbs.map(|limb| limb.map(|role| roles[&role])), head: roles[&Role::Head], scene })
    }

    /// From its lowest vertex to its highest, at rest.
    pub fn height(&self) -> f64 {
        let pose = self.scene.rest_pose();
        let node_to_world = self.scene.node_to_world(&pose);
        let vertices =
            self.scene.mesh_instances().flat_map(|(node, ..)| self.scene.posed_vertices(node, &pose, &node_to_world));
        let (low, high) =
            vertices.fold((f64::MAX, f64::MIN), |(low, high), vertex| (low.min(vertex.y), high.max(vertex.y)));
        high - low
    }

    /// From the ankle to the head joint, which a bare skeleton has too.
    pub fn size(&self) -> f64 {
        let node_to_world = self.scene.node_to_world(&self.scene.rest_pose());
        let [_, _, left, right] = self.limbs.map(|limb| limb.map(|joint| node_to_world[joint].translation));
        length(left).midpoint(length(right)) + left[0].midpoint(right[0]).distance(node_to_world[self.head].translation)
    }

    /// Plays a clip of a scene that has this body's nodes, from the one numbered `first` on.
    pub fn play(&self, scene: &Scene, clip: &Clip, first: NodeId, times: &[f64]) -> Played {
        let limbs = self.limbs.map(|limb| limb.map(|joint| first + joint));
        let frames = times.iter().map(|&seconds| {
            let node_to_world = scene.node_to_world(&scene.pose_at(clip, seconds));
            limbs.map(|limb| limb.map(|joint| node_to_world[joint].translation))
        });
        Played(frames.collect())
    }
}

impl Played {
    pub fn moved(self, by: DAffine3) -> Self {
        Self(self.0.iter().map(|limbs| limbs.map(|limb| limb.map(|joint| by.transform_point3(joint)))).collect())
    }

    pub fn wrist(&self, frame: usize, side: usize) -> DVec3 {
        self.0[frame][side][2]
    }

    pub fn arm_length(&self) -> f64 {
        length(self.0[0][0])
    }

    /// From the right thigh to the left, on the first frame.
    pub fn left(&self) -> DVec3 {
        self.0[0][2][0] - self.0[0][3][0]
    }

    /// How much faster than the source's the ankles move while those stand still, in leg lengths a second.
    pub fn added_slide(&self, source: &Self, times: &[f64]) -> f64 {
        let span = span_of(times);
        let speed = |played: &Self, leg: usize, frame: usize| {
            let [before, after] = [frame, frame + span].map(|frame| played.0[frame][leg]);
            before[2].distance(after[2]) / length(before) / (times[frame + span] - times[frame])
        };
        let steps = (0..times.len() - span).flat_map(|frame| [(2, frame), (3, frame)]);
        let still: Vec<_> = steps.filter(|&(leg, frame)| speed(source, leg, frame) < 0.15).collect();
        still.iter().map(|&(leg, frame)| speed(self, leg, frame) - speed(source, leg, frame)).sum::<f64>()
            / still.len() as f64
    }

    /// The sharpest change in the speed of an elbow, a wrist, a knee or an ankle over a thirtieth of a second, in metres.
    pub fn jolt(&self, times: &[f64]) -> f64 {
        let span = span_of(times);
        let steps = self.0.windows(2 * span + 1).map(|frames| [0, span, 2 * span].map(|at| frames[at].as_flattened()));
        let jolts = steps.flat_map(|[before, now, after]| {
            (0..now.len()).map(|it| (before[it] + after[it] - 2.0 * now[it]).length())
        });
        jolts.fold(0.0, f64::max)
    }

    /// The largest change in the length of a limb, as a fraction of it.
    pub fn stretch(&self) -> f64 {
        let changes = self.0.iter().flat_map(|limbs| limbs.iter().zip(&self.0[0]));
        changes.map(|(now, at_first)| (length(*now) / length(*at_first) - 1.0).abs()).fold(0.0, f64::max)
    }
}
