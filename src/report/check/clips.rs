//! Motion that pops.

use glam::Quat;
use sinew_core::diagnostic::{Diagnostic, Setting};
use sinew_core::help;
use sinew_core::model::{Clip, Interpolation, Property, Scene, Track};
use sinew_core::parallel::Parallel;

use super::{CheckOptions, loops};

/// A change is a pop if it is this many times that on a frame beside it, so a fast but steady motion is not one.
pub(super) const POP_RATIO: f64 = 3.0;

pub(super) fn faults(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let mut is_joint = scene.bone_mask();
    scene.mark_ancestors(&mut is_joint);
    let of_clip = |(clip, name): (&Clip, String)| {
        let times = match clip.bounded_frame_times(scene.nodes.len()) {
            Ok(times) => times,
            Err(error) => return vec![error.diagnostic().clone()],
        };
        let rotation_tracks =
            clip.tracks.iter().filter(|track| track.property == Property::Rotation && is_joint[track.node]);
        let sampled = SampledClip { scene, clip, times, rotation_tracks: rotation_tracks.collect() };
        let seam = loops::seam(&sampled, &name, options);
        seam.into_iter().chain(sampled.jump(options)).map(|fault| fault.at(format!("clip `{name}`"))).collect()
    };
    scene.clips.iter().zip(scene.clip_labels()).par_flat_map(of_clip)
}

pub(super) struct SampledClip<'a> {
    pub(super) scene: &'a Scene,
    pub(super) clip: &'a Clip,
    pub(super) times: Vec<f64>,
    /// The rotation tracks of the skeleton.
    pub(super) rotation_tracks: Vec<&'a Track>,
}

impl SampledClip<'_> {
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
        let smooth = self
            .rotation_tracks
            .iter()
            .filter(|track| track.interpolation != Interpolation::Step && track.times.len() > 1);
        let jumps = smooth.flat_map(|track| {
            let steps: Vec<_> = (1..self.times.len()).map(|frame| self.degrees(track, frame - 1, frame)).collect();
            (0..steps.len()).filter_map(move |step| {
                let beside = [step.checked_sub(1), Some(step + 1)].into_iter().filter_map(|other| steps.get(other?));
                let speed = beside.copied().reduce(f64::min)?;
                (steps[step] > options.max_jump.max(POP_RATIO * speed)).then_some((steps[step], track.node, step))
            })
        });
        let (degrees, node, frame) = jumps.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let name = self.scene.node_label(node);
        let message = format!("`{name}` rotates by {degrees:.0} degrees from frame {frame} to {}", frame + 1);
        let help = help![
            "mend the flip where the clip was made, or run `sinew convert` with ",
            Setting::TRIM.set_to("1f.."),
            " to cut a calibration frame"
        ];
        Some(Diagnostic::new("pose-jump", message).help(help))
    }
}
