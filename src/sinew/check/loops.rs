//! Loops that do not end where they start.

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Property, Track, fits_pattern};

use super::CheckOptions;
use super::clips::{ABRUPT, Played};

/// A clip with one of these words in its name is a loop.
const LOOP_WORDS: [&str; 4] = ["loop", "looping", "looped", "cycle"];
/// So is one that is called just this, perhaps with a number or a letter.
const LOOP_NAMES: [&str; 8] = ["idle", "walk", "walking", "run", "running", "jog", "jogging", "sprint"];
/// The share of the skeleton's size by which a joint may end away from where it starts.
const SLIDE_SEAM: f64 = 0.02;
/// How far a scale or a morph weight may end from where it starts.
const FACTOR_SEAM: f64 = 0.05;
/// A body that rises or falls by over this share of its size is climbing.
const CLIMB: f64 = 0.25;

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
pub(super) fn seam(played: &Played, name: &str, options: &CheckOptions) -> Option<Diagnostic> {
    let is_declared = options.loops.iter().any(|pattern| fits_pattern(pattern, name));
    if !(is_declared || options.loops.is_empty() && is_named_like_a_loop(name)) {
        return None;
    }
    let seam = Seam::new(played, is_declared);
    let message = seam.turn(options.max_seam).or_else(|| seam.other_jump())? + " as the loop restarts";
    let help = "make the last frame repeat the first; if this is no loop, name those that are with `--loop`";
    Some(Diagnostic::new("loop-seam", message).help(help))
}

struct Seam<'a> {
    played: &'a Played<'a>,
    is_declared: bool,
    last: usize,
    /// The world matrices on the first frame and the last.
    ends: [Vec<DAffine3>; 2],
    /// Per node, whether most of the skeleton hangs on it and nothing above it turns.
    carries_body: Vec<bool>,
    /// Per node, whether something above it turns or slides.
    is_carried: Vec<bool>,
    size: f64,
}

impl<'a> Seam<'a> {
    fn new(played: &'a Played<'a>, is_declared: bool) -> Self {
        let (Played { scene, clip, times, .. }, last) = (played, played.times.len() - 1);
        let ends = [0, last].map(|frame| scene.node_to_world(&scene.pose_at(clip, times[frame])));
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
        let mut held = vec![0; scene.nodes.len()];
        bones.iter().flat_map(|&bone| scene.lineage(bone)).for_each(|node| held[node] += 1);
        let is_turned = below_changing(&[Property::Rotation]);
        let carries_body = held.iter().zip(is_turned).map(|(held, is_turned)| !is_turned && 2 * held > bones.len());
        let [low, high] = bounds(bones.iter().map(|&bone| ends[0][bone].translation.as_vec3()));
        let (carries_body, is_carried) =
            (carries_body.collect(), below_changing(&[Property::Rotation, Property::Translation]));
        Self { played, is_declared, last, ends, carries_body, is_carried, size: (high - low).max_element().into() }
    }

    /// A clip that is only guessed to be a loop may stop a frame short of repeating its first, as many do for engines
    /// that wrap round. `between` measures from one frame to another.
    fn pops(&self, jump: f64, limit: f64, between: impl Fn(usize, usize) -> f64) -> bool {
        let pace = || between(0, self.last.min(1)).max(between(self.last.saturating_sub(1), self.last));
        jump > limit && (self.is_declared || jump > ABRUPT * pace())
    }

    /// The joints that carry the body are free to turn about the vertical.
    fn turn(&self, limit: f64) -> Option<String> {
        let jumps = self.played.turns.iter().filter_map(|track| {
            let between = |from, to| self.played.degrees(track, from, to);
            let degrees = if self.carries_body[track.node] {
                let [from, to] = self.ends.each_ref().map(|end| end[track.node].matrix3.row(1).try_normalize());
                from?.angle_between(to?).to_degrees()
            } else {
                between(0, self.last)
            };
            self.pops(degrees, limit, between).then_some((degrees, track.node))
        });
        let (degrees, node) = jumps.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!("`{}` jumps by {degrees:.1} degrees", self.played.scene.node_label(node)))
    }

    fn other_jump(&self) -> Option<String> {
        self.played.clip.tracks.iter().find_map(|track| {
            let name = || self.played.scene.node_label(track.node);
            let what = match track.property {
                Property::Rotation => return None,
                Property::Translation => {
                    return self.slide(track).map(|metres| format!("`{}` jumps by {:.1} cm", name(), metres * 100.0));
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
            self.pops(jump, FACTOR_SEAM, between)
                .then(|| format!("{what} of `{}` jumps by {:.0}%", name(), jump * 100.0))
        })
    }

    /// The joints that nothing carries are free to travel over the ground, and to climb.
    fn slide(&self, track: &Track) -> Option<f64> {
        let parent = self.played.scene.nodes[track.node].parent;
        let unit = parent.map_or(1.0, |parent| mean_scale(self.ends[0][parent]));
        let at = |frame| Vec3::from_slice(&self.value(track, frame));
        let between = |from, to| f64::from(at(from).distance(at(to))) * unit;
        let is_carried = self.is_carried[track.node];
        let rise = (self.ends[1][track.node].translation.y - self.ends[0][track.node].translation.y).abs();
        let jump = if is_carried { between(0, self.last) } else { rise };
        let is_judged = self.size > 0.0 && (is_carried || rise < CLIMB * self.size);
        let up = parent.map_or(DVec3::Y, |parent| self.ends[0][parent].matrix3.row(1));
        let pace = |from, to| if is_carried { between(from, to) } else { up.dot((at(to) - at(from)).into()).abs() };
        (is_judged && self.pops(jump, SLIDE_SEAM * self.size, pace)).then_some(jump)
    }

    fn value(&self, track: &Track, frame: usize) -> Vec<f32> {
        track.value_at(self.played.times[frame])
    }
}
