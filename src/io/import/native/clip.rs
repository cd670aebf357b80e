//! Decompresses a `.clip` file into tracks.

use std::sync::Arc;

use sinew_core::diagnostic::{Diagnostic, Result, Setting};
use sinew_core::help;
use sinew_core::model::{Clip, Curve, Event, Interpolation, NodeId, Property, Scene, Track};
use sinew_formats::clip::{Motion, Target};
use sinew_formats::{Pose, Rig};

use super::{PackedFile, UnpackedSkin, Unpacker};
use crate::import::limits::{Budget, LimitKind};

/// Decodes the clips of one rig. The tracks that it gives are numbered by joint, but for those of morph weights.
struct Decoder<'a> {
    rig: &'a Rig,
    /// Each node whose morph targets the rig can drive, with the slot of each target.
    morphed: &'a [(NodeId, Vec<Option<usize>>)],
    scene: &'a Scene,
    budget: &'a Budget,
}

impl Unpacker<'_> {
    pub(super) fn add_clip(&mut self, input: &PackedFile) -> Result<()> {
        let packed = sinew_formats::Clip::parse(input.contents, self.rig)?;
        if packed.loops() {
            let lost = Diagnostic::new("dropped-loop", "the mark that makes the clip repeat is left out");
            self.warnings.push(lost.help(help!["give ", Setting::LOOP, " if you pack it again"]).in_file(input.path));
        }
        let timeline = packed.timeline();
        let mut clip = Clip::new(packed.name(), timeline.frame_rate(), timeline.start(), timeline.duration());
        let clip_time = |seconds: f64| (timeline.start() + seconds) as f32;
        clip.events = packed.events().iter().map(|it| Event::new(it.name.to_owned(), clip_time(it.seconds))).collect();
        for curve in packed.curves() {
            let mut keys: Vec<_> = curve.keys().map(|(time, value)| (clip_time(time.into()).max(0.0), value)).collect();
            keys.dedup_by_key(|&mut (time, _)| time);
            let (times, values) = keys.into_iter().unzip();
            clip.curves.push(Curve::new(curve.name().to_owned(), times, values));
        }

        let decoder = Decoder { rig: self.rig, morphed: &self.morphed, scene: &self.scene, budget: self.budget };
        let (mut wanted, lost) = decoder.wanted_tracks(&packed.targets());
        // A clip that holds the rest pose still needs a track to carry its length.
        if wanted.is_empty() && !self.rig.joints().is_empty() {
            wanted.push((0, Property::Translation, Motion::Constant));
        }
        if lost {
            let message = "the clip drives morph targets of a mesh that was not given, and those weights are left out";
            self.warnings
                .push(Diagnostic::new("missing-skin", message).help("name its `.skin` file too").in_file(input.path));
        }
        clip.tracks = decoder.decode(&packed, &wanted)?;
        self.add_checked(clip)
    }

    /// Adds the motion that a skin holds to the clips of the same names, or as new ones.
    pub(super) fn add_own_clips(&mut self, skin: &UnpackedSkin) -> Result<()> {
        let Some((rig, clips)) = skin.packed.own_clips() else { return Ok(()) };
        let morphed = [(skin.node, Vec::from_iter((0..rig.morph_slots().len()).map(Some)))];
        for packed in clips {
            let decoder = Decoder { rig, morphed: &morphed, scene: &self.scene, budget: self.budget };
            let (mut wanted, _) = decoder.wanted_tracks(&packed.targets());
            wanted
                .retain(|&(joint, property, _)| property == Property::MorphWeights || joint >= self.rig.joints().len());
            let mut tracks = decoder.decode(packed, &wanted)?;
            tracks
                .iter_mut()
                .filter(|it| it.property != Property::MorphWeights)
                .for_each(|it| it.node = skin.joints[it.node]);

            let (timeline, namesake) =
                (packed.timeline(), self.scene.clips.iter().position(|it| it.name == packed.name()));
            let new = || Clip::new(packed.name(), timeline.frame_rate(), timeline.start(), timeline.duration());
            let mut clip = namesake.map_or_else(new, |index| self.scene.clips.remove(index));
            clip.tracks.retain(|old| !tracks.iter().any(|it| (it.node, it.property) == (old.node, old.property)));
            clip.tracks.append(&mut tracks);
            if !clip.tracks.is_empty() {
                self.add_checked(clip)?;
                namesake.into_iter().for_each(|index| self.scene.clips[index..].rotate_right(1));
            }
        }
        Ok(())
    }

    /// It is checked on its own, so that an error names its file.
    fn add_checked(&mut self, clip: Clip) -> Result<()> {
        let earlier = std::mem::replace(&mut self.scene.clips, vec![clip]);
        let checked = Scene::validate(&self.scene);
        self.scene.clips.splice(..0, earlier);
        checked
    }
}

impl Decoder<'_> {
    /// The tracks that stand for a clip's targets, and whether some morph weight has no mesh to go to.
    fn wanted_tracks(&self, targets: &[(Target, Motion)]) -> (Vec<(NodeId, Property, Motion)>, bool) {
        let (mut wanted, mut slot_motions) = (Vec::new(), vec![None; self.rig.morph_slots().len()]);
        for &(target, motion) in targets {
            match target {
                Target::Rotation { joint } => wanted.push((joint, Property::Rotation, motion)),
                Target::Translation { joint } => wanted.push((joint, Property::Translation, motion)),
                Target::Scale { joint } => wanted.push((joint, Property::Scale, motion)),
                Target::MorphWeight { slot } => slot_motions[slot] = Some(motion),
            }
        }
        let mut unused_slots = slot_motions.clone();
        for (node, slots) in self.morphed {
            slots.iter().flatten().for_each(|&slot| unused_slots[slot] = None);
            let motion = slots.iter().flatten().filter_map(|&slot| slot_motions[slot]).max();
            wanted.extend(motion.map(|motion| (*node, Property::MorphWeights, motion)));
        }
        (wanted, unused_slots.iter().any(Option::is_some))
    }

    fn decode(&self, packed: &sinew_formats::Clip, wanted: &[(NodeId, Property, Motion)]) -> Result<Vec<Track>> {
        let timeline = packed.timeline();
        let last = timeline.frame_count() - 1;
        let moving = wanted.iter().filter(|&&(_, _, motion)| motion != Motion::Constant).count();
        let morph_targets: usize = self.morphed.iter().map(|(_, slots)| slots.len()).sum();
        // A small file can stand for very many keys.
        self.budget.check(LimitKind::Frames, last as u64)?;
        self.budget.spend_on_keys(if moving > 0 { last } else { 1 }, 4 * moving + morph_targets)?;
        let key_time = |&frame: &usize| (timeline.start() + timeline.seconds_of(frame)) as f32;
        let mut frames: Vec<_> = if moving > 0 { (0..=last).collect() } else { vec![0, last] };
        frames.dedup_by_key(|frame| key_time(frame));
        let times: Arc<[f32]> = frames.iter().map(key_time).collect();
        let ends: Arc<[f32]> = times.iter().copied().step_by((times.len() - 1).max(1)).collect();

        let track_for = |&(node, property, motion): &(NodeId, Property, Motion)| {
            let times = if motion == Motion::Constant { &ends } else { &times };
            let interpolation = if motion == Motion::Stepped { Interpolation::Step } else { Interpolation::Linear };
            Track::linear(node, property, Arc::clone(times), Vec::new()).with_interpolation(interpolation)
        };
        let mut tracks: Vec<_> = wanted.iter().map(track_for).collect();
        let mut pose = Pose::new(self.rig);
        for (key, &frame) in frames.iter().enumerate() {
            packed.sample(timeline.seconds_of(frame), &mut pose);
            tracks.iter_mut().filter(|track| key < track.times.len()).for_each(|track| self.push_key(track, &pose));
        }
        Ok(tracks)
    }

    fn push_key(&self, track: &mut Track, pose: &Pose) {
        let transform = || &pose.joint_to_parent()[track.node];
        match track.property {
            Property::Translation => track.values.extend(transform().translation.to_array()),
            Property::Rotation => track.values.extend(transform().rotation.to_array()),
            Property::Scale => track.values.extend(transform().scale.to_array()),
            Property::MorphWeights => {
                let slots = self.morphed.iter().filter(|(node, _)| *node == track.node).flat_map(|(_, slots)| slots);
                let morphs =
                    self.scene.nodes[track.node].mesh.into_iter().flat_map(|mesh| &self.scene.meshes[mesh].morphs);
                let weights =
                    slots.zip(morphs).map(|(slot, morph)| slot.map_or(morph.weight, |slot| pose.morph_weights()[slot]));
                track.values.extend(weights);
            }
            other => sinew_core::model::unhandled(other),
        }
    }
}
