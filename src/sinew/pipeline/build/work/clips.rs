//! Brings files of clips onto a character's skeleton, and packs them.

use std::path::PathBuf;
use std::sync::Arc;

use sinew_anim::gather::name_takes_after_file;
use sinew_anim::motion::MotionOptions;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_core::model::{Clip, Scene};
use sinew_core::parallel::Parallel;
use sinew_formats::{FileKind, Rig};
use sinew_pack::{PackOptions, apart};
use sinew_rig::edit;
use sinew_rig::matching::{BoneMap, End};

use super::assemble::{Assembled, Finishing};
use super::look::take_off_others;
use super::reader::Reader;
use super::summary::Made;
use super::{ClipsStep, Context, DressStep, RigStep};
use crate::maps;
use crate::pipeline::MotionReport;
use crate::pipeline::manifest::{ClipFile, Look};
use crate::pipeline::retarget::{Animated, ClipSource, transfer};

/// The clips of one file, retargeted. Their `motion` options are still to be applied.
#[derive(Clone)]
pub(super) struct Brought {
    pub(super) file: PathBuf,
    pub(super) clips: Vec<Clip>,
    pub(super) motion: MotionOptions,
    pub(super) report: MotionReport,
}

/// All of a character's files of clips.
#[derive(Debug)]
pub(super) struct AllClips {
    pub(super) bare: Arc<DressStep>,
    pub(super) files: Vec<ClipFile>,
}

pub(super) fn bring_all(
    files: &[ClipFile],
    body: &Scene,
    reader: &Reader,
    is_survey: bool,
) -> Result<Warned<Vec<Brought>>> {
    Warned::gather(files.iter().par_map(|file| bring(file, body, reader, is_survey)))
}

/// Retargets onto the dressed body, so that it is the soles of its shoes that meet the floor.
///
/// A survey gives the clips their names and lengths, and no keys.
fn bring(file: &ClipFile, body: &Scene, reader: &Reader, is_survey: bool) -> Result<Warned<Brought>> {
    let mut retarget = file.retarget.clone();
    retarget.map.iter_mut().for_each(|path| *path = reader.file(path));
    let map = if is_survey { None } else { maps::load_for_retargeting(&retarget)?.bone_map };
    let Warned { value: (source, map), mut warnings } = read(file, map, reader)?;
    let (Animated { clips, report }, motion) = if is_survey {
        let clips = source.clips.iter().map(|clip| Clip::new(&clip.name, clip.frame_rate, clip.start, clip.duration));
        (Animated { clips: clips.collect(), report: MotionReport::default() }, MotionOptions::default())
    } else {
        let source = ClipSource { scene: &source, map: map.as_ref(), retarget: &retarget, motion: &file.motion };
        (transfer(&source, body)?.drain_into(&mut warnings), file.motion.clone())
    };
    Ok(Warned { value: Brought { file: reader.folder.join(&file.input.path), clips, motion, report }, warnings })
}

/// The edited scene, and the map with its rest clip set aside.
fn read(file: &ClipFile, map: Option<BoneMap>, reader: &Reader) -> Result<Warned<(Scene, Option<BoneMap>)>> {
    let mut input = file.input.clone();
    input.options.parts.textures = false;
    let Warned { value: mut source, mut warnings } = reader.import(&input)?;
    source.require_clips()?;
    // A clip that is set aside would miss the new numbers, so then the rest clip must be among those that are kept.
    let map = if file.edit.renumbers_nodes() { map } else { map.map(|map| map.resting_in(End::Source, &source.clips)) };
    edit::edit(&mut source, &file.edit)?.drain_into(&mut warnings);
    if file.edit.rename.is_empty() {
        name_takes_after_file(&mut source);
    }
    if let Some(template) = &file.name {
        let folder = input.path.parent().and_then(|folder| folder.file_name()).unwrap_or_default().to_string_lossy();
        let fill = |text: &str| text.replace("{folder}", &folder).replace("{file}", &files::stem_of(&input.path));
        let around: Vec<_> = template.split("{clip}").map(fill).collect();
        source.clips.iter_mut().for_each(|clip| clip.name = around.join(&clip.name));
    }
    Ok(Warned { value: (source, map), warnings })
}

/// What a character's rig depends on.
#[derive(Debug)]
pub(super) struct Rigging {
    pub(super) bare: Arc<DressStep>,
    pub(super) finishing: Finishing,
}

impl Rigging {
    pub(super) fn rig(&self, body: &Scene) -> Result<Rig> {
        let mut scene = self.finishing.own_clips_alone(body, true)?.value.scene;
        self.take_off_parts(&mut scene);
        apart::rig(&scene)
    }

    fn take_off_parts(&self, scene: &mut Scene) {
        take_off_others(scene, &self.bare.spec.pieces, &Look { name: None, parts: Vec::new(), exports: Vec::new() });
    }
}

/// Packs clips for a rig that another job writes.
#[derive(Debug)]
pub(super) struct ClipJob {
    pub(super) rigging: Arc<RigStep>,
    pub(super) subject: Subject,
    pub(super) folder: PathBuf,
    pub(super) options: PackOptions,
}

#[derive(Debug)]
pub(super) enum Subject {
    /// The clips of one file.
    File(Box<ClipFile>),
    /// Nothing but the plot of them all.
    Plot(Arc<ClipsStep>),
}

impl ClipJob {
    /// What dressing has to say is left to the job that packs the skins.
    pub(super) fn run(&self, context: &Context, reader: &Reader) -> Result<Warned<Made>> {
        let (Rigging { bare, finishing }, mut warnings) = (&self.rigging.spec, Vec::new());
        let body = &context.dressed(bare, reader)?.value.scene;
        let rig = context.rig(&self.rigging, reader)?;
        let all = match &self.subject {
            Subject::Plot(clips) => context.clips(clips, reader)?.value.clone(),
            Subject::File(_) => Vec::new(),
        };
        context.pool.install(move || {
            let assembled = match &self.subject {
                Subject::File(file) => {
                    finishing.one_file(body, bring(file, body, reader, context.is_survey)?.drain_into(&mut warnings))?
                }
                Subject::Plot(_) => finishing.all_clips(body, all)?,
            };
            let Assembled { mut scene, sources, edits, offered, .. } = assembled.drain_into(&mut warnings);
            self.rigging.spec.take_off_parts(&mut scene);
            let mut made = Made::new(Vec::new(), offered);
            let files: Vec<_> = if context.is_survey {
                apart::clip_files(&scene, &self.options).into_iter().map(|name| (name, Vec::new())).collect()
            } else {
                let packed = apart::clips(&scene, rig, &self.options)?.drain_into(&mut warnings);
                if !self.options.plot {
                    made.sources(&sources);
                    made.edits(&edits);
                }
                made.packed(&packed.report);
                packed.files.into_iter().map(|file| (file.name, file.bytes)).collect()
            };
            let is_wanted = |name: &String| name.ends_with(FileKind::Clip.extension()) != self.options.plot;
            let folder = context.output.join(&self.folder);
            let wanted = files.into_iter().filter(|(name, _)| is_wanted(name));
            made.outputs = wanted.map(|(name, bytes)| OutputFile { path: folder.join(name), bytes }).collect();
            Ok(Warned { value: made, warnings })
        })
    }
}
