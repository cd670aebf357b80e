//! From a dressed body and retargeted clips to the edited and shaped character.

use serde::Serialize;
use sinew_anim::motion::{self, MotionOptions};
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::model::{Clip, Scene};
use sinew_dress::shape::{ShapeOptions, Sliders};
use sinew_rig::edit::{self, EditOptions, EditReport};

use super::clips::Brought;
use crate::pipeline::MotionReport;
use crate::pipeline::manifest::Character;

/// The options that apply to a character as a whole. Its skeleton comes out the same whichever clips it has.
#[derive(Clone, Debug)]
pub(super) struct Finishing {
    added_bones: MotionOptions,
    edit: EditOptions,
    shape: ShapeOptions,
}

pub(super) struct Assembled {
    /// With every piece on.
    pub(super) scene: Scene,
    pub(super) sliders: Sliders,
    pub(super) edits: EditReport,
    pub(super) sources: Vec<ClipSourceReport>,
    /// The names of the clips before the edits picked and renamed them.
    pub(super) offered: Vec<String>,
    /// The names in `scene` of those that were retargeted.
    pub(super) new_clips: Vec<String>,
}

/// How the clips of one file were retargeted.
#[derive(Serialize)]
pub(super) struct ClipSourceReport {
    pub(super) file: String,
    /// What its clips are called on the character.
    pub(super) names: Vec<String>,
    #[serde(flatten)]
    pub(super) motion: MotionReport,
}

/// Which of a character's clips a job has.
#[derive(Clone, Copy, PartialEq)]
enum Share {
    All,
    Own,
    Brought,
}

impl Finishing {
    pub(super) fn of(character: &Character) -> Self {
        let Character { added_bones, edit, shape, .. } = character;
        Self { added_bones: added_bones.clone(), edit: edit.clone(), shape: shape.clone() }
    }

    pub(super) fn all_clips(&self, dressed: &Scene, brought: Vec<Brought>) -> Result<Warned<Assembled>> {
        self.assemble(dressed, brought, Share::All)
    }

    pub(super) fn own_clips_alone(&self, dressed: &Scene, has_others: bool) -> Result<Warned<Assembled>> {
        self.assemble(dressed, Vec::new(), if has_others { Share::Own } else { Share::All })
    }

    pub(super) fn one_file(&self, dressed: &Scene, brought: Brought) -> Result<Warned<Assembled>> {
        self.assemble(dressed, vec![brought], Share::Brought)
    }

    fn assemble(&self, dressed: &Scene, brought: Vec<Brought>, share: Share) -> Result<Warned<Assembled>> {
        let (mut scene, mut warnings) = (dressed.clone(), Vec::new());
        let sources = self.add_clips(&mut scene, brought, &mut warnings)?;
        let brought: Vec<_> = sources.iter().flat_map(|source| source.names.clone()).collect();
        // The new clips go before the body's own, since viewers play the first.
        scene.clips.rotate_right(brought.len());
        if share == Share::Brought {
            scene.clips.truncate(brought.len());
        }
        let offered: Vec<_> = scene.clips.iter().map(|clip| clip.name.clone()).collect();
        let options = if share == Share::All { self.edit.clone() } else { self.edit.among(&offered) };
        let edits = edit::edit(&mut scene, &options)?.drain_into(&mut warnings);
        let new_clips = names_after(&brought, &self.edit.among(&brought))?;
        let sliders = Sliders::new(&scene, &self.shape)?;
        sliders.bake(&mut scene);
        Ok(Warned { value: Assembled { scene, sliders, edits, sources, offered, new_clips }, warnings })
    }

    /// The body's own clips keep their names, because the job that packs them sees no others.
    fn add_clips(
        &self,
        scene: &mut Scene,
        mut brought: Vec<Brought>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<ClipSourceReport>> {
        warnings.extend(std::mem::take(&mut scene.clips).into_iter().filter_map(|clip| scene.add_clip(clip)));
        let mut groups = vec![(0..0, &self.added_bones)];
        for Brought { file, clips, motion, .. } in &mut brought {
            let first = scene.clips.len();
            warnings.extend(clips.drain(..).filter_map(|clip| Some(scene.add_clip(clip)?.in_file(file))));
            groups.push((first..scene.clips.len(), &*motion));
        }
        let travels = motion::apply_to_groups(scene, &groups).map_err(|error| error.in_source_of(scene))?;
        let travels = travels.in_source_of(scene).drain_into(warnings);
        let ranges: Vec<_> = groups.into_iter().map(|(clips, _)| clips).collect();
        let reports = brought.into_iter().zip(ranges.into_iter().zip(travels).skip(1));
        let reports = reports.map(|(Brought { file, report, .. }, (clips, travel))| ClipSourceReport {
            file: file.to_string_lossy().into_owned(),
            names: scene.clips[clips].iter().map(|clip| clip.name.clone()).collect(),
            motion: MotionReport { travel, ..report },
        });
        Ok(reports.collect())
    }
}

/// What some edits leave of these clips' names. Fails on a name in the edits that is not among them.
pub(in crate::pipeline::build) fn names_after(names: &[String], options: &EditOptions) -> Result<Vec<String>> {
    let mut scene = Scene::default().with_clips(names.iter().map(|name| Clip::new(name, 30.0, 0.0, 0.0)).collect());
    let _ = edit::edit(&mut scene, &options.naming())?;
    Ok(scene.clips.into_iter().map(|clip| clip.name).collect())
}
