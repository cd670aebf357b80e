//! Motion that pops.

use glam::Quat;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{Clip, Interpolation, Property, Scene, Track};
use sinew_core::parallel::Parallel;

use super::{CheckOptions, loops};

/// A change is a pop if it is this many times those on the frames beside it.
pub(super) const ABRUPT: f64 = 3.0;

pub(super) fn faults(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let mut is_joint = scene.bone_mask();
    scene.mark_ancestors(&mut is_joint);
    let of_clip = |(clip, name): (&Clip, String)| {
        let times = match clip.bounded_frame_times(scene.nodes.len()) {
            Ok(times) => times,
            Err(error) => return vec![error.diagnostic().clone()],
        };
        let turns = clip.tracks.iter().filter(|track| track.property == Property::Rotation && is_joint[track.node]);
        let played = Played { scene, clip, times, turns: turns.collect() };
        let seam = loops::seam(&played, &name, options);
        seam.into_iter().chain(played.jump(options)).map(|fault| fault.at(format!("clip `{name}`"))).collect()
    };
    scene.clips.iter().zip(scene.clip_labels()).par_flat_map(of_clip)
}

pub(super) struct Played<'a> {
    pub(super) scene: &'a Scene,
    pub(super) clip: &'a Clip,
    pub(super) times: Vec<f64>,
    /// The rotation tracks of the skeleton.
    pub(super) turns: Vec<&'a Track>,
}

impl Played<'_> {
    fn rotation(&self, track: &Track, frame: usize) -> glam::DQuat {
        let mut value = [0.0; 4];
        track.sample(self.times[frame.min(self.times.len() - 1)], &mut value);
        Quat::from_array(value).as_dquat().normalize()
    }

    pub(super) fn degrees(&self, track: &Track, from: usize, to: usize) -> f64 {
        self.rotation(track, from).angle_between(self.rotation(track, to)).to_degrees()
    }

    /// A flipped joint, or a calibration pose that was left in. Stepped keys are meant to jump.
    fn jump(&self, options: &CheckOptions) -> Option<Diagnostic> {
        let smooth =
            self.turns.iter().filter(|track| track.interpolation != Interpolation::Step && track.times.len() > 1);
        let jumps = smooth.flat_map(|track| {
            let steps: Vec<_> = (1..self.times.len()).map(|frame| self.degrees(track, frame - 1, frame)).collect();
            (0..steps.len()).filter_map(move |step| {
                let beside = [step.checked_sub(1), Some(step + 1)].into_iter().filter_map(|other| steps.get(other?));
                let pace = beside.copied().reduce(f64::min)?;
                (steps[step] > options.max_jump.max(ABRUPT * pace)).then_some((steps[step], track.node, step))
            })
        });
        let (degrees, node, frame) = jumps.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let name = self.scene.node_label(node);
        let message = format!("`{name}` turns by {degrees:.0} degrees from frame {frame} to {}", frame + 1);
        let help = "mend the flip where the clip was made, or cut a calibration frame with `sinew convert --trim 1f..`";
        Some(Diagnostic::new("pose-jump", message).help(help))
    }
}
