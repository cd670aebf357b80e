//! Reads the files that an interaction names, and finds its clips, bones and times in them.

use std::ops::Range;
use std::path::PathBuf;

use sinew_anim::pair::{ExplicitContact, RoleInput, reference};
use sinew_anim::retarget::stand_up;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean, listed};
use sinew_core::model::{Clip, NodeId, Scene, Side};
use sinew_core::parallel::Parallel;
use sinew_io::import::{self, ImportOptions, Resolver};
use sinew_rig::edit::{self, EditOptions, TimeRange};
use sinew_rig::matching::anatomy::armatures::require_armatures;
use sinew_rig::matching::{BoneMap, WhichRig};
use toml::Spanned;

use super::file::{InteractionFile, SCALES, SetEntry};
use super::keys::{Name, RoleKeys, placement};
use crate::pipeline::clips::STILL_FRAME_RATE;

/// Seconds by which a window may overrun its clip, since users write its end to the nearest thousandth.
const END_TOLERANCE: f64 = 1e-3;

/// A file, what its lengths are multiplied by, and which of its characters is meant.
type Input = (PathBuf, Option<f64>, Option<String>);

/// Every file, read once, with its clips set apart.
pub(super) struct ModelLibrary<'a> {
    spec: &'a InteractionFile,
    inputs: Vec<Input>,
    scenes: Vec<(Scene, Vec<Clip>)>,
}

impl<'a> ModelLibrary<'a> {
    pub(super) fn read(
        spec: &'a InteractionFile,
        resolver: &dyn Resolver,
        reading: &ImportOptions,
    ) -> Result<Warned<Self>> {
        let mut inputs = Vec::new();
        for keys in spec.sets.iter().flat_map(|set| &set.tracks) {
            for input in [character_of(spec, keys)?, file_of(spec, keys)?].into_iter().flatten() {
                if !inputs.contains(&input) {
                    inputs.push(input);
                }
            }
        }
        let scenes = inputs.iter().par_map(|(path, scale, armature)| {
            let mut options = reading.clone();
            options.scale = scale.or(reading.scale);
            options.armatures = armature.clone().map_or(options.armatures, |name| vec![name]);
            let mut scene = import::read_with(path, resolver, &options)?;
            require_armatures(armature.as_slice(), [&scene.value]).map_err(|error| error.in_file(path))?;
            scene.warnings.extend(stand_up(&mut scene.value));
            Ok(scene.map(|mut scene| {
                let clips = std::mem::take(&mut scene.clips);
                (scene, clips)
            }))
        });
        Ok(Warned::gather(scenes)?.map(|scenes| Self { spec, inputs, scenes }))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.scenes.iter().flat_map(|(scene, _)| scene.sources.clone())
    }

    /// What plays a role: its character, or else the file of its first clip.
    pub(super) fn body(&self, role: usize) -> Result<&Scene> {
        Ok(&self.body_and_clips(role)?.0)
    }

    fn body_and_clips(&self, role: usize) -> Result<&(Scene, Vec<Clip>)> {
        let keys = &self.spec.sets[0].tracks[role];
        Ok(self.find(character_of(self.spec, keys)?.or(file_of(self.spec, keys)?)))
    }

    fn find(&self, input: Option<Input>) -> &(Scene, Vec<Clip>) {
        &self.scenes[self.inputs.iter().position(|other| Some(other) == input.as_ref()).unwrap_or_default()]
    }

    pub(super) fn role_inputs(&self, set: &SetEntry, warnings: &mut Vec<Diagnostic>) -> Result<Vec<RoleInput<'_>>> {
        let inputs = set.tracks.iter().enumerate().map(|(role, keys)| self.role_input(role, keys));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        for (role, keys) in set.tracks.iter().enumerate() {
            if let Some(bone) = &keys.reference_bone {
                let RoleInput { source, clip_to_scene, .. } = &inputs[self.spec.primary];
                // The bone is in the primary's clip, and the role may be a prop that has none.
                let longer = source.clips[0].duration.max(inputs[role].source.clips[0].duration);
                let time = self.spec.number(&keys.reference_time, "reference-time", 0.0..=longer)?.unwrap_or(0.0);
                let root_target = reference::read(source, &source.clips[0], bone_in(self.spec, source, bone)?, time);
                inputs[role].root_target = Some((*clip_to_scene * root_target, time));
            }
            for contact in keys.contacts.iter().flatten() {
                let other = self.spec.role_named(&contact.role)?;
                if other == role {
                    let help = "name the role that it touches";
                    return Err(self.spec.error(
                        contact.role.span(),
                        "unheld-contact",
                        "this is the hand's own role",
                        help,
                    ));
                }
                let node = bone_in(self.spec, &inputs[other].source, &contact.bone)?;
                let seconds = window_in(self.spec, &inputs[role].source.clips[0], &contact.during)?;
                inputs[role].explicit_contacts.push(ExplicitContact {
                    side: Side::BOTH[contact.hand as usize],
                    role: other,
                    node,
                    seconds,
                });
            }
        }
        warnings.extend(unequal_lengths(&inputs).map(|warning| warning.at(format!("set `{}`", set.name))));
        Ok(inputs)
    }

    fn role_input(&self, role: usize, keys: &RoleKeys) -> Result<RoleInput<'_>> {
        let (spec, (body, body_clips)) = (self.spec, self.body_and_clips(role)?);
        let (own, clips) = self.find(file_of(spec, keys)?);
        let is_prop = keys.prop.as_ref().map_or_else(|| !body.bone_mask().contains(&true), |prop| *prop.get_ref());
        let names = || clips.iter().map(|clip| clip.name.as_str());
        let file_span = keys.file.as_ref().map(Spanned::span).unwrap_or_default();
        let clip = match (&keys.clip, &clips[..]) {
            (Some(name), _) => clips.iter().find(|clip| clip.name == *name.get_ref()).cloned().ok_or_else(|| {
                let message = format!("there is no clip `{}`", name.get_ref());
                spec.error(name.span(), "unknown-clip", message, did_you_mean(name.get_ref(), names()))
            })?,
            (None, [clip]) => clip.clone(),
            (None, []) if is_prop => Clip::new("", STILL_FRAME_RATE, 0.0, 0.0),
            (None, []) => {
                let help = "name a file that was exported with its animation, or write `prop = true`";
                return Err(spec.error(file_span, "no-clips", "this file has no clips", help));
            }
            (None, _) => {
                let help = format!("name one with `clip`: {}", listed(names()));
                return Err(spec.error(file_span, "unknown-clip", "this file has several clips", help));
            }
        };
        let starts_late = clip.start > 0.0;
        let mut source = own.clone().with_clips(vec![clip]);
        if starts_late {
            // Trimming to the whole clip moves it to start at 0, as every role's timeline must.
            let mut trim_all = EditOptions::default();
            trim_all.trim = "..".parse().ok();
            let _ = edit::edit(&mut source, &trim_all)?;
        }
        let map = keys.map.as_ref().map(|name| BoneMap::read(spec.text.existing_file(name)?)).transpose()?;
        Ok(RoleInput {
            name: spec.roles[role].0.get_ref(),
            source,
            body,
            is_own_body: std::ptr::eq(own, body),
            is_prop,
            map: map.map(|map| {
                map.with_rest_clip_from(WhichRig::Source, clips).with_rest_clip_from(WhichRig::Target, body_clips)
            }),
            clip_to_scene: placement(&keys.mesh_to_scene).unwrap_or_default(),
            root_target: None,
            explicit_contacts: Vec::new(),
        })
    }
}

fn input(
    spec: &InteractionFile,
    file: &Option<Name>,
    scale: &Option<Spanned<f64>>,
    key: &str,
    armature: &Option<Name>,
) -> Result<Option<Input>> {
    let scale = spec.number(scale, key, SCALES)?;
    file.as_ref()
        .map(|file| Ok((spec.text.existing_file(file)?, scale, armature.clone().map(Spanned::into_inner))))
        .transpose()
}

fn character_of(spec: &InteractionFile, keys: &RoleKeys) -> Result<Option<Input>> {
    input(spec, &keys.character, &keys.character_scale, "character-scale", &keys.character_armature)
}

fn file_of(spec: &InteractionFile, keys: &RoleKeys) -> Result<Option<Input>> {
    input(spec, &keys.file, &keys.scale, "scale", &keys.armature)
}

pub(super) fn bone_in(spec: &InteractionFile, scene: &Scene, name: &Name) -> Result<NodeId> {
    reference::find(scene, name.get_ref()).map_err(|error| spec.text.point_at(name.span(), error))
}

/// In seconds, within the clip.
pub(super) fn window_in(spec: &InteractionFile, clip: &Clip, during: &Spanned<TimeRange>) -> Result<Range<f64>> {
    let (from, to) = during.get_ref().seconds(clip.frame_rate, clip.duration);
    let cause = if to > clip.duration + END_TOLERANCE || from >= clip.duration {
        "reaches outside its clip"
    } else if from >= to {
        "is empty"
    } else {
        return Ok(from..to.min(clip.duration));
    };
    let error = Error::new("bad-window", format!("the window from {from:.3} s to {to:.3} s {cause}"));
    let help = format!("the clip lasts {:.3} s; a window that leaves out its end runs to there", clip.duration);
    Err(spec.text.point_at(during.span(), error.help(help)))
}

fn unequal_lengths(inputs: &[RoleInput]) -> Option<Diagnostic> {
    let clips = inputs
        .iter()
        .map(|role_input| (role_input.name, &role_input.source.clips[0]))
        .filter(|(_, clip)| !clip.tracks.is_empty());
    let by_length = |a: &(&str, &Clip), b: &(&str, &Clip)| a.1.duration.total_cmp(&b.1.duration);
    let ((short, shortest), (long, longest)) = (clips.clone().min_by(by_length)?, clips.max_by(by_length)?);
    let message = format!(
        "the clip of `{short}` lasts {:.3} s and that of `{long}` {:.3} s",
        shortest.duration, longest.duration
    );
    // Less than half a frame is rounding.
    (longest.duration - shortest.duration > 0.5 / longest.frame_rate).then(|| {
        Diagnostic::new("unequal-clips", message).help("the shorter holds its last pose, and its role leaves first")
    })
}
