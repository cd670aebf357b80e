//! Loops that do not end where they start.

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::diagnostic::{Diagnostic, Setting};
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::help;
use sinew_core::model::{Property, Track, fits_pattern};

use super::CheckOptions;
use super::clips::{POP_RATIO, SampledClip};

/// A clip with one of these words in its name is a loop.
const LOOP_WORDS: [&str; 4] = ["loop", "looping", "looped", "cycle"];
/// So is one that is called just this, perhaps with a number or a letter.
const LOOP_NAMES: [&str; 8] = ["idle", "walk", "walking", "run", "running", "jog", "jogging", "sprint"];
/// How far a joint may end from where it starts, as a fraction of the skeleton's size so that it suits any creature.
const MAX_TRANSLATION_SEAM: f64 = 0.02;
/// How far a scale or a morph weight may end from where it starts, as a fraction of its value or of 1 if that is more.
const MAX_FACTOR_SEAM: f64 = 0.05;
/// A body that rises or falls by over this fraction of its size is climbing, which is root motion and no seam.
const MIN_CLIMB: f64 = 0.25;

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

/// The worst pop, if the clip is a loop.
pub(super) fn seam(sampled: &SampledClip, name: &str, options: &CheckOptions) -> Option<Diagnostic> {
    let is_declared = options.loops.iter().any(|pattern| fits_pattern(pattern, name));
    if !(is_declared || options.loops.is_empty() && is_named_like_a_loop(name)) {
        return None;
    }
    let seam = Seam::new(sampled, is_declared);
    let message = seam.rotation_jump(options.max_seam).or_else(|| seam.other_jump())? + " as the loop restarts";
    let help = help![
        "make the last frame repeat the first; if this is no loop, name those that are with ",
        Setting::CHECK_LOOP
    ];
    Some(Diagnostic::new("loop-seam", message).help(help))
}

struct Seam<'a> {
    sampled: &'a SampledClip<'a>,
    is_declared: bool,
    last: usize,
    /// The world matrices on the first frame and the last.
    node_to_world_at_ends: [Vec<DAffine3>; 2],
    /// Per node, whether most of the skeleton hangs on it and nothing above it rotates.
    carries_body: Vec<bool>,
    /// Per node, whether something above it rotates or translates.
    has_moving_ancestor: Vec<bool>,
    size: f64,
}

impl<'a> Seam<'a> {
    fn new(sampled: &'a SampledClip<'a>, is_declared: bool) -> Self {
        let (SampledClip { scene, clip, times, .. }, last) = (sampled, sampled.times.len() - 1);
        let node_to_world_at_ends = [0, last].map(|frame| scene.node_to_world(&scene.pose_at(clip, times[frame])));
        let below_changing = |properties: &[Property]| {
            let mut changes = vec![false; scene.nodes.len()];
            for track in clip.tracks.iter().filter(|track| properties.contains(&track.property)) {
                changes[track.node] |= (1..track.times.len()).any(|key| track.key(key) != track.key(0));
            }
            let mut is_below = Vec::<bool>::new();
            scene
                .nodes
                .iter()
                .for_each(|node| is_below.push(node.parent.is_some_and(|up| changes[up] || is_below[up])));
            is_below
        };
        let bones: Vec<_> =
            scene.bone_mask().into_iter().zip(0..).filter_map(|(is_bone, id)| is_bone.then_some(id)).collect();
        let mut bones_below = vec![0; scene.nodes.len()];
        bones.iter().flat_map(|&bone| scene.lineage(bone)).for_each(|node| bones_below[node] += 1);
        let has_rotating_ancestor = below_changing(&[Property::Rotation]);
        let carries_body = bones_below
            .iter()
            .zip(has_rotating_ancestor)
            .map(|(bones_below, has_rotating_ancestor)| !has_rotating_ancestor && 2 * bones_below > bones.len());
        let [low, high] = bounds(bones.iter().map(|&bone| node_to_world_at_ends[0][bone].translation.as_vec3()));
        let (carries_body, has_moving_ancestor) =
            (carries_body.collect(), below_changing(&[Property::Rotation, Property::Translation]));
        Self {
            sampled,
            is_declared,
            last,
            node_to_world_at_ends,
            carries_body,
            has_moving_ancestor,
            size: (high - low).max_element().into(),
        }
    }

    /// A clip that is only guessed to be a loop may stop a frame short of repeating its first, as many do for engines
    /// that wrap round. `between` measures from one frame to another.
    fn pops(&self, jump: f64, limit: f64, between: impl Fn(usize, usize) -> f64) -> bool {
        let speed = || between(0, self.last.min(1)).max(between(self.last.saturating_sub(1), self.last));
        jump > limit && (self.is_declared || jump > POP_RATIO * speed())
    }

    /// The worst jump in rotation. The joints that carry the body may end on another heading.
    fn rotation_jump(&self, limit: f64) -> Option<String> {
        let jumps = self.sampled.rotation_tracks.iter().filter_map(|track| {
            let between = |from, to| self.sampled.degrees(track, from, to);
            let degrees = if self.carries_body[track.node] {
                let [from, to] =
                    self.node_to_world_at_ends.each_ref().map(|end| end[track.node].matrix3.row(1).try_normalize());
                from?.angle_between(to?).to_degrees()
            } else {
                between(0, self.last)
            };
            self.pops(degrees, limit, between).then_some((degrees, track.node))
        });
        let (degrees, node) = jumps.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!("`{}` jumps by {degrees:.1} degrees", self.sampled.scene.node_label(node)))
    }

    fn other_jump(&self) -> Option<String> {
        self.sampled.clip.tracks.iter().find_map(|track| {
            let name = || self.sampled.scene.node_label(track.node);
            let what = match track.property {
                Property::Rotation => return None,
                Property::Translation => {
                    return self
                        .translation_jump(track)
                        .map(|metres| format!("`{}` jumps by {:.1} cm", name(), metres * 100.0));
                }
                Property::Scale => "the scale",
                Property::MorphWeights => "a morph weight",
                other => sinew_core::model::unhandled(other),
            };
            let between = |from, to| {
                let gaps = self
                    .value(track, from)
                    .into_iter()
                    .zip(self.value(track, to))
                    .map(|(a, b)| f64::from((a - b).abs() / a.abs().max(b.abs()).max(1.0)));
                gaps.fold(0.0, f64::max)
            };
            let jump = between(0, self.last);
            self.pops(jump, MAX_FACTOR_SEAM, between)
                .then(|| format!("{what} of `{}` jumps by {:.0}%", name(), jump * 100.0))
        })
    }

    /// A jump in position, in metres. A joint with no moving ancestor may travel over the ground, and climb.
    fn translation_jump(&self, track: &Track) -> Option<f64> {
        let parent = self.sampled.scene.nodes[track.node].parent;
        let unit = parent.map_or(1.0, |parent| mean_scale(self.node_to_world_at_ends[0][parent]));
        let at = |frame| Vec3::from_slice(&self.value(track, frame));
        let between = |from, to| f64::from(at(from).distance(at(to))) * unit;
        let has_moving_ancestor = self.has_moving_ancestor[track.node];
        let rise = (self.node_to_world_at_ends[1][track.node].translation.y
            - self.node_to_world_at_ends[0][track.node].translation.y)
            .abs();
        let jump = if has_moving_ancestor { between(0, self.last) } else { rise };
        let is_judged = self.size > 0.0 && (has_moving_ancestor || rise < MIN_CLIMB * self.size);
        let up = parent.map_or(DVec3::Y, |parent| self.node_to_world_at_ends[0][parent].matrix3.row(1));
        let speed =
            |from, to| if has_moving_ancestor { between(from, to) } else { up.dot((at(to) - at(from)).into()).abs() };
        (is_judged && self.pops(jump, MAX_TRANSLATION_SEAM * self.size, speed)).then_some(jump)
    }

    fn value(&self, track: &Track, frame: usize) -> Vec<f32> {
        track.value_at(self.sampled.times[frame])
    }
}
