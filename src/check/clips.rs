//! Motion that pops.

use glam::Quat;
use rayon::prelude::*;

use super::CheckOptions;
use crate::diagnostic::Diagnostic;
use crate::model::{Clip, Interpolation, Property, Scene, Track, fits_pattern};

/// A clip with one of these words in its name is a loop.
const LOOP_WORDS: [&str; 4] = ["loop", "looping", "looped", "cycle"];
/// So is one that is called just this, perhaps with a number or a letter.
const LOOP_NAMES: [&str; 8] = ["idle", "walk", "walking", "run", "running", "jog", "jogging", "sprint"];
/// A change is a pop if it is this many times those on the frames beside it.
const ABRUPT: f64 = 3.0;
/// The share of the skeleton's height by which a loop may end higher or lower than it starts.
const HEIGHT_SEAM: f64 = 0.02;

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
        let is_declared = options.loops.iter().any(|pattern| fits_pattern(pattern, &name));
        let loops = is_declared || (options.loops.is_empty() && is_named_like_a_loop(&name));
        let seam = loops.then(|| played.seam(options, is_declared).or_else(|| played.height_seam())).flatten();
        seam.into_iter().chain(played.jump(options)).map(|fault| fault.at(format!("clip `{name}`"))).collect()
    };
    scene.clips.par_iter().zip(scene.clip_labels()).flat_map_iter(of_clip).collect()
}

fn is_named_like_a_loop(name: &str) -> bool {
    // Blender writes `ARMATURE|ACTION`.
    let (mut spaced, mut was_lower) = (String::new(), false);
    for letter in name.rsplit('|').next().unwrap_or(name).chars() {
        spaced.extend((was_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        was_lower = letter.is_lowercase();
    }
    let words: Vec<_> = spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() > 1).collect();
    words.iter().any(|word| LOOP_WORDS.contains(word)) || matches!(words[..], [word] if LOOP_NAMES.contains(&word))
}

struct Played<'a> {
    scene: &'a Scene,
    clip: &'a Clip,
    times: Vec<f64>,
    /// The rotation tracks of the skeleton.
    turns: Vec<&'a Track>,
}

impl Played<'_> {
    fn rotation(&self, track: &Track, frame: usize) -> glam::DQuat {
        let mut value = [0.0; 4];
        track.sample(self.times[frame.min(self.times.len() - 1)], &mut value);
        Quat::from_array(value).as_dquat().normalize()
    }

    fn degrees(&self, track: &Track, from: usize, to: usize) -> f64 {
        self.rotation(track, from).angle_between(self.rotation(track, to)).to_degrees()
    }

    /// The joints that carry the body are free to turn about the vertical. A clip that is only guessed to be a loop may
    /// also stop a frame short of repeating its first, as many do for engines that wrap round.
    fn seam(&self, options: &CheckOptions, is_declared: bool) -> Option<Diagnostic> {
        let last = self.times.len() - 1;
        let mut is_turned = vec![false; self.scene.nodes.len()];
        for track in &self.turns {
            is_turned[track.node] = (1..track.times.len()).any(|key| track.key(key) != track.key(0));
        }
        let ends = [0, last].map(|frame| self.scene.node_to_world(&self.scene.pose_at(self.clip, self.times[frame])));
        let jumps = self.turns.iter().filter_map(|track| {
            let degrees = if self.scene.ancestors(track.node).any(|up| is_turned[up]) {
                self.degrees(track, 0, last)
            } else {
                let [from, to] = ends.each_ref().map(|end| end[track.node].matrix3.row(1).try_normalize());
                from?.angle_between(to?).to_degrees()
            };
            let pace = self.degrees(track, 0, 1).max(self.degrees(track, last.saturating_sub(1), last));
            (degrees > options.max_seam && (is_declared || degrees > ABRUPT * pace)).then_some((degrees, track.node))
        });
        let (degrees, node) = jumps.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(seam(format!("`{}` jumps by {degrees:.1} degrees as the loop restarts", self.scene.node_label(node))))
    }

    /// A loop may travel over the ground, but not up or down, unless it is a climb.
    fn height_seam(&self) -> Option<Diagnostic> {
        let is_bone = self.scene.bone_mask();
        let heights = |frame: usize| -> Vec<f64> {
            let node_to_world = self.scene.node_to_world(&self.scene.pose_at(self.clip, self.times[frame]));
            node_to_world
                .iter()
                .zip(&is_bone)
                .filter(|&(_, &is_bone)| is_bone)
                .map(|(it, _)| it.translation.y)
                .collect()
        };
        let last = self.times.len() - 1;
        let frames = [0, last.min(1), last.saturating_sub(1), last].map(heights);
        let height = frames[0].iter().copied().reduce(f64::max)? - frames[0].iter().copied().reduce(f64::min)?;
        let [first, second, before_last, last] = frames.map(|all| all.iter().sum::<f64>() / all.len() as f64);
        let (jump, pace) = ((last - first).abs(), (second - first).abs().max((last - before_last).abs()));
        // A climb goes on at its own pace, whereas a pop is a drift that the last frames do not explain.
        let is_climb = pace * self.times.len() as f64 > 0.5 * jump && jump > 0.25 * height;
        (height > 0.0 && jump > (HEIGHT_SEAM * height).max(ABRUPT * pace) && !is_climb)
            .then(|| seam(format!("the body jumps by {:.1} cm in height as the loop restarts", jump * 100.0)))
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

fn seam(message: String) -> Diagnostic {
    Diagnostic::new("loop-seam", message)
        .help("make the last frame repeat the first; if this is no loop, name those that are with `--loop`")
}
