//! Finding things by name, and keeping names distinct.

use sinew_formats::names::find_morph;

use super::{Clip, KeyPart, NodeId, Scene, Track};
use crate::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use crate::numbering::{Numbering, unused};

impl Scene {
    /// The index of the first clip of that name, or an error that suggests one.
    pub fn clip_named(&self, name: &str) -> Result<usize> {
        self.clips.iter().position(|clip| clip.name == name).ok_or_else(|| {
            Error::new("unknown-clip", format!("there is no clip `{name}`"))
                .about(name)
                .help(did_you_mean(name, self.clips.iter().map(|clip| clip.name.as_str())))
                .in_source_of(self)
        })
    }

    /// The first node of that name, or an error that suggests a bone.
    #[doc(hidden)]
    pub fn require_node(&self, name: &str) -> Result<NodeId> {
        self.node_named(name).ok_or_else(|| {
            let bones = self.nodes.iter().zip(self.bone_mask()).filter(|(_, is_bone)| *is_bone);
            Error::new("unknown-bone", format!("there is no bone `{name}`"))
                .about(name)
                .help(did_you_mean(name, bones.map(|(node, _)| node.name.as_str())))
        })
    }

    #[doc(hidden)]
    pub fn require_clips(&self) -> Result<()> {
        if !self.clips.is_empty() {
            return Ok(());
        }
        Err(Error::new("no-clips", "the file has no clips")
            .help("name a file that was exported with its animation")
            .in_source_of(self))
    }

    /// Keeps the named clips, in the order named. With no names, keeps them all.
    pub fn keep_clips(&mut self, names: &[String]) -> Result<()> {
        if !names.is_empty() {
            let wanted = names.iter().map(|name| self.clip_named(name)).collect::<Result<Vec<_>>>()?;
            let mut clips: Vec<_> = self.clips.drain(..).map(Some).collect();
            self.clips = wanted.into_iter().filter_map(|clip| clips[clip].take()).collect();
        }
        Ok(())
    }

    /// Adds clips, each under a numbered name if its own is taken, and then says so. Two names are the same if `key`
    /// makes them so.
    #[doc(hidden)]
    pub fn add_clips(&mut self, clips: Vec<Clip>, key: fn(&str) -> String) -> Vec<Diagnostic> {
        let mut numbering = Numbering::after(self.clips.iter().map(|clip| key(&clip.name)));
        let mut warnings = Vec::new();
        for clip in clips {
            let name = numbering.claim(&clip.name, key);
            if name != clip.name {
                let message = format!("there is a clip `{}` already, so this one is called `{name}`", clip.name);
                warnings.push(Diagnostic::new("clip-renamed", message));
            }
            self.clips.push(Clip { name, ..clip });
        }
        warnings
    }

    #[doc(hidden)]
    pub fn unused_node_name(&self, wanted: &str) -> String {
        unused(wanted, self.nodes.iter().map(|node| node.name.as_str()))
    }

    /// One of this scene's morph tracks, rewritten for the targets of the same names on a node of another scene.
    /// `None` if the two meshes share no name.
    #[doc(hidden)]
    pub fn morph_track_for(&self, track: &Track, other: &Scene, node: NodeId) -> Option<Track> {
        let (ours, theirs) =
            (&self.meshes[self.nodes[track.node].mesh?].morphs, &other.meshes[other.nodes[node].mesh?].morphs);
        let names = ours.iter().map(|own| own.name.as_str());
        let slot_of = |(slot, morph): (usize, &super::Morph)| {
            // Asking the same slot first also pairs targets that have no names.
            let same_slot = ours.get(slot).is_some_and(|own| own.name == morph.name).then_some(slot);
            same_slot.or_else(|| find_morph(&morph.name, names.clone()))
        };
        let slots: Vec<_> = theirs.iter().enumerate().map(slot_of).collect();
        let at_rest = &other.rest_weights(&other.nodes[node]);
        let values = track.rows().flat_map(|(part, weights)| {
            let unshared = move |at_rest: &f32| if part == KeyPart::Value { *at_rest } else { 0.0 };
            slots.iter().zip(at_rest).map(move |(slot, at_rest)| slot.map_or(unshared(at_rest), |slot| weights[slot]))
        });
        slots.iter().any(Option::is_some).then(|| Track { node, values: values.collect(), ..track.clone() })
    }
}

/// Whether a name fits a pattern in which `*` stands for any text.
#[doc(hidden)]
pub fn fits_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, later)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = later.rsplit_once('*').unwrap_or(("", later));
    let between = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1))).is_some()
}

impl Error {
    /// Names the file that a scene was read from, if it was.
    #[doc(hidden)]
    pub fn in_source_of(self, scene: &Scene) -> Self {
        scene.sources.iter().take(1).fold(self, |error, file| error.in_file(file))
    }
}

impl<T> Warned<T> {
    /// Names the file that a scene was read from, if it was.
    #[doc(hidden)]
    pub fn in_source_of(self, scene: &Scene) -> Self {
        scene.sources.iter().take(1).fold(self, |warned, file| warned.in_file(file))
    }
}
