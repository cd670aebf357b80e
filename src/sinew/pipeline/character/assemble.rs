//! From a dressed body and retargeted clips to the edited and shaped character.

use serde::Serialize;
use sinew_anim::motion::MotionOptions;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Clip, Scene};
use sinew_dress::shape::{ShapeOptions, Sliders};
use sinew_rig::edit::{self, EditOptions, EditReport};

use super::owners::{NodeOwners, NodeTracker};
use crate::pipeline::clips::{
    AddedClips, MotionReport, RepeatedName, RetargetedClips, STILL_FRAME_RATE, add_to_target,
};
use crate::pipeline::manifest::Character;

/// Applies the options for a character as a whole. The skeleton comes out the same whichever clips it is given.
#[derive(Clone, Debug)]
pub(in crate::pipeline) struct Assembler {
    added_bones: MotionOptions,
    edit: EditOptions,
    shape: ShapeOptions,
    /// For each wearable, whether it is a part of a slot.
    is_part: Vec<bool>,
}

pub(in crate::pipeline) struct Assembled {
    /// Wearing everything at once.
    pub(in crate::pipeline) scene: Scene,
    pub(in crate::pipeline) owners: NodeOwners,
    pub(in crate::pipeline) sliders: Sliders,
    pub(in crate::pipeline) edits: EditReport,
    pub(in crate::pipeline) sources: Vec<ClipSourceReport>,
    /// The names of the clips before the edits picked and renamed them.
    pub(in crate::pipeline) names_before_edits: Vec<String>,
    /// The names in `scene` of those that were retargeted.
    pub(in crate::pipeline) retargeted_clips: Vec<String>,
}

/// How the clips of one file were retargeted.
#[derive(Serialize)]
pub(in crate::pipeline) struct ClipSourceReport {
    pub(in crate::pipeline) file: String,
    /// What its clips are called on the character.
    pub(in crate::pipeline) names: Vec<String>,
    #[serde(flatten)]
    pub(in crate::pipeline) motion: MotionReport,
}

/// Which of a character's clips a job has.
#[derive(Clone, Copy, PartialEq)]
enum ClipScope {
    All,
    /// Only the body's own.
    Own,
    /// Only those of one file.
    Retargeted,
}

impl Assembler {
    pub(in crate::pipeline) fn of(character: &Character) -> Self {
        let Character { added_bones, edit, shape, wearables, .. } = character;
        let is_part = wearables.iter().map(|wearable| wearable.is_part()).collect();
        Self { added_bones: added_bones.clone(), edit: edit.clone(), shape: shape.clone(), is_part }
    }

    pub(in crate::pipeline) fn all_clips(
        &self,
        dressed: Scene,
        owners: &NodeOwners,
        clips: Vec<RetargetedClips>,
    ) -> Result<Warned<Assembled>> {
        self.assemble(dressed, owners, clips, ClipScope::All)
    }

    /// `has_others` says whether the edits may name clips that other jobs have.
    pub(in crate::pipeline) fn own_clips(
        &self,
        dressed: Scene,
        owners: &NodeOwners,
        has_others: bool,
    ) -> Result<Warned<Assembled>> {
        self.assemble(dressed, owners, Vec::new(), if has_others { ClipScope::Own } else { ClipScope::All })
    }

    pub(in crate::pipeline) fn one_file(
        &self,
        dressed: Scene,
        owners: &NodeOwners,
        clips: RetargetedClips,
    ) -> Result<Warned<Assembled>> {
        self.assemble(dressed, owners, vec![clips], ClipScope::Retargeted)
    }

    /// Such a clip goes with the character's clip of that name, and is packed into the parts' skins.
    pub(in crate::pipeline) fn moves_only_parts(&self, clip: &Clip, owners: &NodeOwners) -> bool {
        let is_on_part = |node| owners.of(node).is_some_and(|owner| self.is_part[owner]);
        !clip.tracks.is_empty() && clip.tracks.iter().all(|track| is_on_part(track.node))
    }

    fn assemble(
        &self,
        mut scene: Scene,
        owners: &NodeOwners,
        clips: Vec<RetargetedClips>,
        scope: ClipScope,
    ) -> Result<Warned<Assembled>> {
        // The body's own clips are named first, because the job that packs them sees no others.
        let own = std::mem::take(&mut scene.clips);
        let mut warnings = scene.add_clips(own, str::to_lowercase);
        let tracker = NodeTracker::start(&mut scene);
        let of_parts = scene.clips.iter_mut().filter(|clip| self.moves_only_parts(clip, owners));
        of_parts.for_each(|clip| clip.name.insert(0, SET_ASIDE));
        let added = add_to_target(&mut scene, clips, &self.added_bones, RepeatedName::Numbered)?;
        let sources =
            added.drain_into(&mut warnings).into_iter().map(|AddedClips { file, clips, report }| ClipSourceReport {
                file: file.to_string_lossy().into_owned(),
                names: scene.clips[clips].iter().map(|clip| clip.name.clone()).collect(),
                motion: report,
            });
        let sources: Vec<_> = sources.collect();
        let new_names: Vec<_> = sources.iter().flat_map(|source| source.names.clone()).collect();
        // The new clips go before the body's own, since viewers play the first.
        scene.clips.rotate_right(new_names.len());
        join_set_aside(&mut scene.clips);
        if scope == ClipScope::Retargeted {
            scene.clips.truncate(new_names.len());
        }
        let names_before_edits: Vec<_> = scene.clips.iter().map(|clip| clip.name.clone()).collect();
        let options = if scope == ClipScope::All { self.edit.clone() } else { self.edit.among(&names_before_edits) };
        let edits = edit::edit(&mut scene, &options)?.drain_into(&mut warnings);
        let retargeted_clips = names_after(&new_names, &self.edit.among(&new_names))?;
        let sliders = Sliders::new(&scene, &self.shape)?;
        sliders.bake(&mut scene);
        let owners = owners.reordered(&tracker.finish(&mut scene));
        let value = Assembled { scene, owners, sliders, edits, sources, names_before_edits, retargeted_clips };
        Ok(Warned { value, warnings })
    }
}

/// Starts the name of a part's clip while others are added, so that they can take that name. No file's clip has it.
const SET_ASIDE: char = '\0';

/// Gives the tracks of each clip that was set aside to its namesake, or else its name back.
fn join_set_aside(clips: &mut Vec<Clip>) {
    for mut own in Vec::from_iter(clips.extract_if(.., |clip| clip.name.starts_with(SET_ASIDE))) {
        own.name.remove(0);
        match clips.iter_mut().find(|clip| clip.name == own.name) {
            Some(namesake) => {
                namesake
                    .tracks
                    .retain(|old| !own.tracks.iter().any(|it| (it.node, it.property) == (old.node, old.property)));
                namesake.tracks.append(&mut own.tracks);
            }
            None => clips.push(own),
        }
    }
}

/// What some edits leave of these clips' names. Fails on a name in the edits that is not among them.
pub(in crate::pipeline) fn names_after(names: &[String], options: &EditOptions) -> Result<Vec<String>> {
    let mut scene = Scene::default();
    scene.clips.extend(names.iter().map(|name| Clip::new(name, STILL_FRAME_RATE, 0.0, 0.0)));
    let _ = edit::edit(&mut scene, &options.naming())?;
    Ok(scene.clips.into_iter().map(|clip| clip.name).collect())
}
