//! Makes a clip loop: finds its best cycle, cuts that out, and closes the seam in pose and velocity.

use glam::{DAffine3, DQuat, DVec3, Vec3};
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::model::{Clip, Interpolation, NodeId, Property, Role, Scene, Track};
use sinew_rig::edit::keep_between;
use sinew_rig::matching::Rig;

use super::cycle_search::{Cycle, best_cycle};
use super::root::RootRig;
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::foot_contacts::FootContacts;
use crate::kinematics::frame::{Frame, path_of};
use crate::kinematics::rebake::rebake;
use crate::kinematics::reference_pose::ReferencePose;
use crate::kinematics::timeline::Timeline;
use crate::kinematics::tracks::{keep_in_one_hemisphere, normalise};
use crate::solver::planting::Legs;

/// In hip heights. A cycle that travels less is meant to stay in place.
const MIN_TRAVEL: f64 = 0.1;
/// In seconds either side of the seam: how far the change of velocity is spread.
const VELOCITY_BLEND: f64 = 0.2;
/// In hip heights. Ends that differ by more are two poses, and blending them changes the motion visibly.
const MAX_GOOD_SEAM: f64 = 0.15;

pub(super) struct LoopMaker<'a> {
    body: Body<'a>,
    biped: Option<Biped>,
    hips: NodeId,
    height: f64,
}

impl<'a> LoopMaker<'a> {
    pub(super) fn of(scene: &'a Scene) -> Result<Self> {
        let (RootRig { hips, height, .. }, mut rig) = (RootRig::of(scene)?, Rig::of(scene));
        if let Some(hips) = rig.humanoid.get(Role::Hips) {
            rig.attach_followers(hips, &vec![false; rig.skeleton.parent.len()]);
        }
        Ok(Self {
            biped: Biped::of(&rig).filter(|it| it.leg_length > 0.0),
            body: Body::new(rig, DQuat::IDENTITY),
            hips,
            height,
        })
    }

    pub(super) fn apply(&self, clip: &Clip) -> Result<Warned<Clip>> {
        let timeline = Timeline::of(clip, self.body.positions.len())?;
        let frames = self.body.sample(clip, &timeline.times, &[]);
        let Cycle { first, last, seam } = best_cycle(&self.body, (self.hips, self.height), &frames, &timeline);
        let (from, to, frames) = (timeline.times[first], timeline.times[last], &frames[first..=last]);
        let mut warnings = Vec::new();
        if frames.len() < timeline.len() {
            let message = format!(
                "the loop is cut from {:.3} s to {:.3} s of {:.3} s",
                from - clip.start,
                to - clip.start,
                clip.duration
            );
            warnings.push(Diagnostic::new("loop-cut", message).help("to choose another part, trim the clip first"));
        }
        if seam > MAX_GOOD_SEAM {
            let message =
                format!("no pose comes round again, so ends that differ by {seam:.2} hip heights are blended");
            warnings.push(Diagnostic::new("poor-loop", message).help("look at it, or use a take with a whole cycle"));
        }
        let mut cycle = clip.clone();
        keep_between(&mut cycle, from, to);
        let times = timeline.times[first..=last].iter().map(|time| time - from).collect();
        let timeline = Timeline { times, rate: timeline.rate, is_loop: frames.len() > 2 };
        if timeline.is_loop {
            self.close(&mut cycle, frames, &timeline);
            match self.biped {
                Some(biped) => cycle = self.replant(biped, &cycle, frames, &timeline),
                None => warnings.push(Diagnostic::new(
                    "feet-not-replanted",
                    "it is not a whole humanoid, so any feet slide by the seam's gap",
                )),
            }
        }
        Ok(Warned {
            value: cycle,
            warnings: warnings.into_iter().map(|it| it.at(format!("clip `{}`", clip.name))).collect(),
        })
    }

    /// Makes every track end as it starts, but for the travel over the ground.
    fn close(&self, clip: &mut Clip, frames: &[Frame], timeline: &Timeline) {
        let travel = (frames[frames.len() - 1].positions[self.hips] - frames[0].positions[self.hips]).with_y(0.0);
        let travel = if travel.length() < MIN_TRAVEL * self.height { DVec3::ZERO } else { travel };
        let scene = self.body.skeleton.scene;
        let node_to_world = scene.node_to_world(&scene.pose_at(clip, 0.0));
        clip.frame_rate = timeline.rate;
        for track in
            clip.tracks.iter_mut().filter(|track| track.interpolation != Interpolation::Step && track.moves(0.0))
        {
            let mut values: Vec<_> = timeline.times.iter().flat_map(|&time| track.value_at(time)).collect();
            let (width, is_rotation) = (track.width(), track.property == Property::Rotation);
            if is_rotation {
                keep_in_one_hemisphere(&mut values);
            }
            let (mut end, last) = (values[..width].to_vec(), &values[values.len() - width..]);
            // After a whole turn, the same rotation is the opposite quaternion.
            let sign =
                if is_rotation && end.iter().zip(last).map(|(a, b)| a * b).sum::<f32>() < 0.0 { -1.0 } else { 1.0 };
            end.iter_mut().for_each(|part| *part *= sign);
            if track.property == Property::Translation {
                let parent_to_world =
                    scene.nodes[track.node].parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent]);
                let own =
                    parent_to_world.transform_vector3((Vec3::from_slice(last) - Vec3::from_slice(&end)).as_dvec3());
                if own.dot(travel) > travel.length_squared() / 2.0 {
                    (Vec3::from_slice(&end) + parent_to_world.inverse().transform_vector3(travel).as_vec3())
                        .write_to_slice(&mut end);
                }
            }
            for (part, end) in end.into_iter().enumerate() {
                let mut curve: Vec<_> = values.iter().skip(part).step_by(width).map(|&it| f64::from(it)).collect();
                close_curve(&mut curve, (end.into(), sign.into()), timeline);
                values.iter_mut().skip(part).step_by(width).zip(curve).for_each(|(value, new)| *value = new as f32);
            }
            if is_rotation {
                normalise(&mut values);
            }
            *track = Track::linear(
                track.node,
                track.property,
                timeline.times.iter().map(|&time| time as f32).collect(),
                values,
            );
        }
    }

    /// What closing did to a foot is held while it is planted, so that it changes only in the air.
    fn replant(&self, biped: Biped, closed: &Clip, before: &[Frame], timeline: &Timeline) -> Clip {
        let mut frames = self.body.sample(closed, &timeline.times, &[]);
        let paths = biped.legs.map(|leg| path_of(before, leg[2]));
        let (contacts, count) = (FootContacts::detect(&paths, biped.leg_length, false, timeline), timeline.len());
        let goals = [0, 1].map(|side| {
            let offsets: Vec<_> = frames
                .iter()
                .zip(&paths[side])
                .map(|(frame, was)| frame.positions[biped.legs[side][2]] - was)
                .collect();
            let held = match &contacts[side].runs[..] {
                // A foot that never steps has to creep back to where it started.
                [only] if only.len() == count => {
                    (0..count).map(|at| offsets[0].lerp(offsets[count - 1], at as f64 / (count - 1) as f64)).collect()
                }
                runs => timeline.hold_runs_with(&offsets, runs, |run| match run {
                    _ if run.start == 0 => offsets[0],
                    _ if run.end == count => offsets[count - 1],
                    _ => offsets[run.start.midpoint(run.end)].with_y(0.0),
                }),
            };
            paths[side].iter().zip(held).map(|(ankle, offset)| (ankle + offset, DQuat::IDENTITY)).collect()
        });
        Legs::of(&ReferencePose::of(&self.body, biped)).plant(&goals, timeline, &mut frames);
        rebake(&self.body, closed, (&frames, DAffine3::IDENTITY), timeline)
    }
}

/// Spreads the gap between a curve's last value and `end` over all of it, and then smooths the corner at the seam with a
/// Hermite curve on either side. `sign` is -1 where the next lap is this one negated.
fn close_curve(curve: &mut [f64], (end, sign): (f64, f64), timeline: &Timeline) {
    let last = curve.len() - 1;
    let half_gap = (end - curve[last]) / 2.0;
    for (at, value) in curve.iter_mut().enumerate() {
        let fraction = at as f64 / last as f64;
        *value += half_gap * (fraction - sign * (1.0 - fraction));
    }
    let span = timeline.frames_in(VELOCITY_BLEND).min(last / 2);
    if span < 2 {
        return;
    }
    // The seam is to accelerate as the frames beside it do.
    let step = |at: usize| curve[at + 1] - curve[at];
    let usual = (sign * (step(1) - step(0))).midpoint(step(last - 1) - step(last - 2));
    let corner = sign * step(0) - step(last - 1) - usual;
    let hermite = |at: usize| at as f64 * (1.0 - at as f64 / span as f64).powi(2);
    for at in 1..span {
        let change = corner / 2.0 * hermite(at) / hermite(1);
        curve[at] -= sign * change;
        curve[last - at] -= change;
    }
}
