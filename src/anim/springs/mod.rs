//! Bakes the motion of spring bones into clips, for engines that simulate none.

mod cycle;

use cycle::Cycle;
use glam::{Affine3A, DAffine3, DQuat, Quat};
use sinew_core::diagnostic::{Diagnostic, Result, Warned, listed};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::springs::Spring;
use sinew_core::model::{Clip, NodeId, Pose, Property, Scene, Track, Transform};
use sinew_core::parallel::Parallel;
use sinew_core::sort::sorted_set;
use sinew_formats::springs::{STEP_RATE, Simulation, Springs};

use crate::kinematics::tracks::keep_in_one_hemisphere;

/// In seconds: how long the body takes from its rest pose to a clip's first, which starts no leg outside a skirt.
const EASE_IN: f64 = 1.0;
/// In seconds: how long it then holds that pose for the springs to settle, unless the clip loops.
const SETTLING: f64 = 2.0;
/// In seconds. A loop is played over until its ends meet, but for no longer than this.
const MAX_WARM_UP: f64 = 12.0;
/// A short loop gets no more laps than this, and a long one no fewer than the other.
const MAX_LAPS: f64 = 60.0;
const MIN_LAPS: f64 = 2.0;
/// In radians: ends of a loop that are this near have met.
const CLOSED_ANGLE: f32 = 2e-3;
/// In radians, about 10°. Spreading a wider gap between the ends over a loop may put cloth through the body.
const MAX_SPREAD_ANGLE: f32 = 0.17;

/// Gives every clip a rotation track for each joint that swings, and removes the springs.
pub fn bake(scene: &mut Scene) -> Result<Vec<Diagnostic>> {
    if !scene.springs.swing() {
        return Ok(Vec::new());
    }
    let all: Vec<_> = scene.springs.springs.iter().collect();
    let mut warnings = Vec::from_iter(scene.unsimulated_spring_data(&all));
    if scene.clips.is_empty() {
        let names = listed(all.iter().map(|spring| scene.spring_label(spring)));
        let warning = Diagnostic::new(
            "dropped-springs",
            format!("there is no clip to bake springs into, so nothing swings {names}"),
        );
        warnings.push(warning.help("bake them once the character has its clips"));
    }
    let joints = Vec::from_iter(sorted_set(all.iter().flat_map(|spring| Spring::swinging(spring))));
    let baker = Baker { scene, springs: scene.runtime_springs(&all, &|node| node), joints };
    let baked = Warned::gather(scene.clips.iter().par_map(|clip| baker.tracks(clip)))?.drain_into(&mut warnings);
    for (clip, tracks) in scene.clips.iter_mut().zip(baked) {
        clip.tracks.retain(|old| tracks.iter().all(|new| (new.node, new.property) != (old.node, old.property)));
        clip.tracks.extend(tracks);
    }
    scene.springs = Default::default();
    Ok(warnings)
}

struct Baker<'a> {
    scene: &'a Scene,
    springs: Springs,
    /// The nodes that swing.
    joints: Vec<NodeId>,
}

/// For each frame and each joint that swings, its local rotation in the clip and its swing from there.
type Lap = Vec<Vec<[Quat; 2]>>;

impl Baker<'_> {
    fn tracks(&self, clip: &Clip) -> Result<Warned<Vec<Track>>> {
        // The simulation takes its steps however few frames there are.
        clip.blank_at_rate(STEP_RATE.into()).bounded_frame_times(self.joints.len())?;
        let times = clip.bounded_frame_times(self.joints.len())?;
        let mut player = Player::new(self, clip);
        player.ease_into(&self.scene.pose_at(clip, clip.start));
        let (lap, gap) = match Cycle::of(self.scene, clip, &times) {
            Some(cycle) => player.closed_lap(&times, &cycle),
            None => {
                (0..steps_in(SETTLING)).for_each(|_| player.advance(f64::from(STEP_RATE).recip()));
                (player.lap(&times), 0.0)
            }
        };
        let key_times: std::sync::Arc<[f32]> = times.iter().map(|&time| time as f32).collect();
        let tracks = self.joints.iter().enumerate().map(|(index, &node)| {
            let keys = lap[..times.len()].iter().map(|frame| (frame[index][0] * frame[index][1]).normalize());
            let mut values: Vec<_> = keys.flat_map(|key| key.to_array()).collect();
            keep_in_one_hemisphere(&mut values);
            Track::linear(node, Property::Rotation, key_times.clone(), values)
        });
        let warning = (gap > MAX_SPREAD_ANGLE).then(|| {
            let degrees = gap.to_degrees();
            let message =
                format!("the springs swing differently on every lap, and are bent by {degrees:.0}° to close the loop");
            Diagnostic::new("springs-not-periodic", message)
                .at(format!("clip `{}`", clip.name))
                .help("give them more drag")
        });
        Ok(Warned { value: tracks.collect(), warnings: warning.into_iter().collect() })
    }
}

/// One clip, played with springs.
struct Player<'a> {
    baker: &'a Baker<'a>,
    clip: &'a Clip,
    simulation: Simulation,
    pose: Pose,
    /// The travel of the laps so far.
    scene_to_world: DAffine3,
    /// With the springs' swing.
    node_to_model: Vec<Affine3A>,
}

impl<'a> Player<'a> {
    fn new(baker: &'a Baker, clip: &'a Clip) -> Self {
        let parents: Vec<_> = baker.scene.nodes.iter().map(|node| node.parent).collect();
        let (simulation, pose) = (Simulation::new(&baker.springs, &parents), baker.scene.rest_pose());
        Self { baker, clip, simulation, pose, scene_to_world: DAffine3::IDENTITY, node_to_model: Vec::new() }
    }

    fn advance(&mut self, seconds: f64) {
        self.advance_displaced(seconds, DAffine3::IDENTITY);
    }

    fn advance_displaced(&mut self, seconds: f64, displacement: DAffine3) {
        let animated = self.baker.scene.node_to_world(&self.pose);
        // The simulation is finest near the model's origin, which a clip may travel far from.
        let origin = (displacement * animated[self.baker.joints[0]]).translation;
        let scene_to_model = DAffine3::from_translation(-origin) * displacement;
        self.node_to_model = animated.into_iter().map(|matrix| (scene_to_model * matrix).as_affine3a()).collect();
        let model_to_world = self.scene_to_world * DAffine3::from_translation(origin);
        self.simulation.advance(seconds as f32, model_to_world.as_affine3a(), &mut self.node_to_model);
    }

    /// Only rotations ease in, since a clip may start far from where the body rests.
    fn ease_into(&mut self, first: &Pose) {
        self.pose.clone_from(first);
        for step in 0..=steps_in(EASE_IN) {
            let weight = smoothstep(step as f64 / steps_in(EASE_IN) as f64) as f32;
            for ((own, first), node) in
                self.pose.node_to_parent.iter_mut().zip(&first.node_to_parent).zip(&self.baker.scene.nodes)
            {
                own.rotation = node.rest.rotation.slerp(first.rotation, weight);
            }
            self.advance(f64::from(STEP_RATE).recip());
        }
    }

    fn lap(&mut self, times: &[f64]) -> Lap {
        let befores = std::iter::once(&times[0]).chain(times);
        let frames = befores.zip(times).map(|(&before, &time)| {
            let steps = steps_in(time - before);
            for step in 1..=steps {
                self.pose.apply(self.clip, before + (time - before) * step as f64 / steps as f64);
                self.advance((time - before) / steps as f64);
            }
            self.frame()
        });
        frames.collect()
    }

    fn frame(&self) -> Vec<[Quat; 2]> {
        let rotations = self.baker.joints.iter().map(|&node| {
            let (local, parent) = (self.pose.node_to_parent[node], self.baker.scene.nodes[node].parent);
            let parent_to_model = parent.map_or(Affine3A::IDENTITY, |parent| self.node_to_model[parent]);
            let node_to_parent = parent_to_model.as_daffine3().inverse() * self.node_to_model[node].as_daffine3();
            let unscaled = node_to_parent * DAffine3::from_scale(local.scale.as_dvec3().recip());
            // Under a scale of zero, any rotation will do.
            let swung = if unscaled.is_finite() { Transform::from_daffine(unscaled).rotation } else { local.rotation };
            [local.rotation, local.rotation.inverse() * swung]
        });
        rotations.collect()
    }

    /// The lap whose ends come nearest, with what is left of the gap spread over it, and that gap in radians.
    fn closed_lap(&mut self, times: &[f64], cycle: &Cycle) -> (Lap, f32) {
        let laps = (MAX_WARM_UP / self.clip.duration).clamp(MIN_LAPS, MAX_LAPS) as usize;
        let (mut best, mut least_gap) = (Lap::new(), f32::INFINITY);
        for number in 0..laps {
            let mut lap = self.lap(times);
            if let Some(seconds) = cycle.closing_frame {
                self.pose.apply(self.clip, times[0]);
                self.advance_displaced(seconds, cycle.travel);
                lap.push(self.frame());
            }
            self.scene_to_world *= cycle.travel;
            let ends = lap[0].iter().zip(&lap[lap.len() - 1]);
            let gap = ends.map(|(first, last)| first[1].angle_between(last[1])).fold(0.0, f32::max);
            // The first lap starts from stillness.
            if number > 0 && (gap < least_gap || best.is_empty()) {
                (best, least_gap) = (lap, gap);
            }
            if least_gap < CLOSED_ANGLE {
                break;
            }
        }
        let (last, ends) = (best.len() - 1, [best[0].clone(), best[best.len() - 1].clone()]);
        for (number, frame) in best.iter_mut().enumerate() {
            for ((own, start), end) in frame.iter_mut().zip(&ends[0]).zip(&ends[1]) {
                let closing = (start[1] * end[1].inverse()).as_dquat();
                own[1] = DQuat::IDENTITY.slerp(closing, smoothstep(number as f64 / last as f64)).as_quat() * own[1];
            }
        }
        (best, least_gap)
    }
}

/// At least one, so that no time passing still takes in a new pose.
fn steps_in(seconds: f64) -> usize {
    ((seconds * f64::from(STEP_RATE)).round() as usize).max(1)
}
