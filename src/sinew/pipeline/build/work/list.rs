//! Splits a plan into jobs, and names them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sinew_core::diagnostic::printable;
use sinew_core::files::slashed;
use sinew_pack::PackOptions;

use super::clips::{ClipJob, ClipTask, ClipsSpec};
use super::look::LookJob;
use super::packed::PackJob;
use super::rig::{RigSpec, RiggedBody};
use super::shared::StepCache;
use super::split::SplitJob;
use super::{ClipsStep, Job, Work};
use crate::pipeline::character::{Assembler, DressSpec, DressedBody};
use crate::pipeline::clips::RetargetedClips;
use crate::pipeline::manifest::{Character, Plan};
use crate::pipeline::pair::interaction_inputs;

/// An atlas has up to five textures of four bytes a pixel, and each is encoded from a copy.
const BYTES_PER_ATLAS_PIXEL: u64 = 40;

/// Character by character, so that what the jobs of one share is not kept for long.
pub(in crate::pipeline::build) fn jobs_of(plan: &Plan) -> Vec<Job> {
    let mut planner = JobPlanner::default();
    for (index, character) in plan.characters.iter().enumerate() {
        let clips = (!character.clips.is_empty()).then(|| {
            let body = planner.bodies.share(DressSpec::geometry_only(character));
            planner.clips.share(ClipsSpec { body, files: character.clips.clone() })
        });
        planner.add_looks(character, clips.as_ref());
        planner.add_splits(character, clips.as_ref());
        if let Some((folder, options)) = &character.packed {
            planner.add_skins(index, character, folder, options);
            clips.iter().for_each(|clips| planner.add_clips(index, character, clips, folder, options));
        }
    }
    for interaction in &plan.interactions {
        // A mistake in the file is for the job to report.
        let named = interaction_inputs(&plan.folder.join(&interaction.file)).unwrap_or_default();
        let models = named.iter().map(|file| file.strip_prefix(&plan.folder).unwrap_or(file).to_owned()).collect();
        planner.add(format!("pair:{}", interaction.name), models, Work::Pair(Box::new(interaction.clone())));
    }
    planner.jobs
}

#[derive(Default)]
struct JobPlanner {
    jobs: Vec<Job>,
    names: FxHashSet<String>,
    bodies: StepCache<DressSpec, DressedBody>,
    clips: StepCache<ClipsSpec, Vec<RetargetedClips>>,
    rigs: StepCache<RigSpec, RiggedBody>,
}

impl JobPlanner {
    fn add_looks(&mut self, character: &Character, clips: Option<&Arc<ClipsStep>>) {
        for look in &character.looks {
            // With slots to fill, the body in its outfits alone is not meant to be seen.
            let is_checked = character.fit_check.is_wanted() && (look.name.is_some() || character.looks.len() == 1);
            if look.exports.is_empty() && !is_checked {
                continue;
            }
            let spec = DressSpec::showing(character, &|index| look.wears(&character.wearables, index));
            let models = models_of(&spec).chain(clip_files(character)).collect();
            let work = Work::Look(Box::new(LookJob {
                body: self.bodies.share(spec),
                clips: clips.cloned(),
                assembler: Assembler::of(character),
                look: look.clone(),
                merge: character.merge.clone(),
                export: character.export.clone(),
                fit_check: is_checked.then(|| character.fit_check.clone()),
            }));
            let own_name = look.name.as_ref().map_or(String::new(), |name| format!(":{name}"));
            self.add(format!("look:{}{own_name}", character.name), models, work).extra_bytes = atlas_bytes(character);
        }
    }

    fn add_splits(&mut self, character: &Character, clips: Option<&Arc<ClipsStep>>) {
        for (folder, format) in &character.splits {
            let spec = DressSpec::showing(character, &|_| true);
            let models = models_of(&spec).chain(clip_files(character)).collect();
            let work = Work::Split(Box::new(SplitJob {
                name: character.name.clone(),
                body: self.bodies.share(spec),
                clips: clips.cloned(),
                assembler: Assembler::of(character),
                folder: folder.clone(),
                format: *format,
                export: character.export.clone(),
            }));
            self.add(format!("split:{}:{}", character.name, format.extension()), models, work);
        }
    }

    fn add_skins(&mut self, index: usize, character: &Character, folder: &Path, options: &PackOptions) {
        let (spec, has_clip_files) = (DressSpec::showing(character, &|_| true), character.has_clip_files);
        let models = models_of(&spec).collect();
        // With files of clips, the plot is a job of its own.
        let mut options = options.clone();
        options.plot &= !has_clip_files;
        let work = Work::Pack(Box::new(PackJob {
            name: character.name.clone(),
            body: self.bodies.share(spec),
            assembler: Assembler::of(character),
            looks: character.looks.clone(),
            merge: character.merge.clone(),
            has_clip_files,
            folder: folder.to_owned(),
            options,
        }));
        let job = self.add(format!("pack:{}", character.name), models, work);
        (job.extra_bytes, job.packs_clips_of) = (atlas_bytes(character), has_clip_files.then_some(index));
    }

    fn add_clips(
        &mut self,
        index: usize,
        character: &Character,
        all: &Arc<ClipsStep>,
        folder: &Path,
        options: &PackOptions,
    ) {
        let rig = self.rigs.share(RigSpec { body: all.spec.body.clone(), assembler: Assembler::of(character) });
        let body = || models_of(&all.spec.body.spec);
        let work = |task, plot| {
            let mut options = options.clone();
            (options.plot, options.lods) = (plot, 0);
            Work::Clip(Box::new(ClipJob { rig: rig.clone(), task, folder: folder.to_owned(), options }))
        };
        for file in &character.clips {
            let path = &file.input.path;
            let name = format!("clip:{}:{}", character.name, slashed(path));
            let models = body().chain([path.clone()]).collect();
            self.add(name, models, work(ClipTask::File(Box::new(file.clone())), false)).packs_clips_of = Some(index);
        }
        if options.plot {
            let models = body().chain(clip_files(character)).collect();
            self.add(format!("plot:{}", character.name), models, work(ClipTask::Plot(all.clone()), true));
        }
    }

    /// A name that is taken, as when one file is listed twice, gets `:2`, `:3` and so on.
    fn add(&mut self, name: String, models: Vec<PathBuf>, work: Work) -> &mut Job {
        let (wanted, mut number) = (printable(&name), 1);
        let mut name = wanted.clone();
        while !self.names.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}:{number}");
        }
        self.jobs.push_mut(Job { name, models, extra_bytes: 0, packs_clips_of: None, work })
    }
}

fn models_of(spec: &DressSpec) -> impl Iterator<Item = PathBuf> {
    spec.models().map(|input| input.path.clone())
}

fn clip_files(character: &Character) -> impl Iterator<Item = PathBuf> {
    character.clips.iter().map(|file| file.input.path.clone())
}

fn atlas_bytes(character: &Character) -> u64 {
    let side = u64::from(character.merge.atlas_side());
    if character.merge.atlas { side * side * BYTES_PER_ATLAS_PIXEL } else { 0 }
}
