//! Cuts a plan into jobs, and names them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sinew_core::diagnostic::printable;
use sinew_core::files::slashed;
use sinew_formats::Rig;
use sinew_pack::PackOptions;

use super::assemble::Finishing;
use super::clips::{AllClips, Brought, ClipJob, Rigging, Subject};
use super::dress::{Dressed, Dressing};
use super::look::LookJob;
use super::packed::PackJob;
use super::shared::Steps;
use super::{ClipsStep, Job, Work};
use crate::pipeline::amended;
use crate::pipeline::manifest::{Character, Plan};
use crate::pipeline::pair::interaction_inputs;

/// An atlas has up to five pictures of four bytes a pixel, and each is encoded from a copy.
const BYTES_PER_ATLAS_PIXEL: u64 = 40;

/// Character by character, so that what the jobs of one share is not kept for long.
pub(in crate::pipeline::build) fn jobs_of(plan: &Plan) -> Vec<Job> {
    let mut list = List::default();
    for (index, character) in plan.characters.iter().enumerate() {
        let clips = (!character.clips.is_empty()).then(|| {
            let bare = list.dressings.share(Dressing::bare(character));
            list.clips.share(AllClips { bare, files: character.clips.clone() })
        });
        list.add_looks(character, clips.as_ref());
        if let Some((folder, options)) = &character.packed {
            list.add_skins(index, character, folder, options);
            clips.iter().for_each(|clips| list.add_clips(index, character, clips, folder, options));
        }
    }
    for interaction in &plan.interactions {
        // A mistake in the file is for the job to report.
        let named = interaction_inputs(&plan.folder.join(&interaction.file)).unwrap_or_default();
        let models = named.iter().map(|file| file.strip_prefix(&plan.folder).unwrap_or(file).to_owned()).collect();
        list.add(format!("pair:{}", interaction.name), models, Work::Pair(Box::new(interaction.clone())));
    }
    list.jobs
}

#[derive(Default)]
struct List {
    jobs: Vec<Job>,
    names: FxHashSet<String>,
    dressings: Steps<Dressing, Dressed>,
    clips: Steps<AllClips, Vec<Brought>>,
    rigs: Steps<Rigging, Rig>,
}

impl List {
    fn add_looks(&mut self, character: &Character, clips: Option<&Arc<ClipsStep>>) {
        for look in &character.looks {
            // With slots to fill, the body in its outfits alone is not meant to be seen.
            let is_checked = character.fit_check.is_wanted() && (look.name.is_some() || character.looks.len() == 1);
            if look.exports.is_empty() && !is_checked {
                continue;
            }
            let dressing = Dressing::showing(character, |piece| look.wears(&character.pieces, piece));
            let models = models_of(&dressing).chain(clip_files(character)).collect();
            let work = Work::Look(Box::new(LookJob {
                dressing: self.dressings.share(dressing),
                clips: clips.cloned(),
                finishing: Finishing::of(character),
                look: look.clone(),
                merge: character.merge.clone(),
                fit_check: is_checked.then(|| character.fit_check.clone()),
            }));
            let own_name = look.name.as_ref().map_or(String::new(), |name| format!(":{name}"));
            self.add(format!("look:{}{own_name}", character.name), models, work).extra_bytes = atlas_bytes(character);
        }
    }

    fn add_skins(&mut self, index: usize, character: &Character, folder: &Path, options: &PackOptions) {
        let (dressing, has_clip_files) = (Dressing::showing(character, |_| true), character.has_clip_files);
        let models = models_of(&dressing).collect();
        let work = Work::Pack(Box::new(PackJob {
            name: character.name.clone(),
            dressing: self.dressings.share(dressing),
            finishing: Finishing::of(character),
            looks: character.looks.clone(),
            merge: character.merge.clone(),
            has_clip_files,
            folder: folder.to_owned(),
            options: amended(options.clone(), |it| it.plot = options.plot && !has_clip_files),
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
        let rigging = self.rigs.share(Rigging { bare: all.spec.bare.clone(), finishing: Finishing::of(character) });
        let body = || models_of(&all.spec.bare.spec);
        let work = |subject, plot| {
            let options = amended(options.clone(), |it| {
                it.plot = plot;
                it.lods = 0;
            });
            Work::Clip(Box::new(ClipJob { rigging: rigging.clone(), subject, folder: folder.to_owned(), options }))
        };
        for file in &character.clips {
            let path = &file.input.path;
            let name = format!("clip:{}:{}", character.name, slashed(path));
            let models = body().chain([path.clone()]).collect();
            self.add(name, models, work(Subject::File(Box::new(file.clone())), false)).packs_clips_of = Some(index);
        }
        if options.plot {
            let models = body().chain(clip_files(character)).collect();
            self.add(format!("plot:{}", character.name), models, work(Subject::Plot(all.clone()), true));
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

fn models_of(dressing: &Dressing) -> impl Iterator<Item = PathBuf> {
    dressing.models().map(|input| input.path.clone())
}

fn clip_files(character: &Character) -> impl Iterator<Item = PathBuf> {
    character.clips.iter().map(|file| file.input.path.clone())
}

fn atlas_bytes(character: &Character) -> u64 {
    let side = u64::from(character.merge.atlas_size.unwrap_or(2048).min(16384));
    if character.merge.atlas { side * side * BYTES_PER_ATLAS_PIXEL } else { 0 }
}
