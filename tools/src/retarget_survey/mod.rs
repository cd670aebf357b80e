//! Retargets a corpus's clips onto each of its humanoids, and judges the results apart from sinew's own report.

mod gates;

use std::path::{Path, PathBuf};

use gates::{Figures, Subject};
use sinew::Scene;
use sinew::import::{self, ImportOptions};
use sinew::retarget::{RetargetOptions, retarget};

use crate::Result;

/// Folders of clips, and how many to take from each file. They are spread evenly over its list.
const SOURCES: [(&str, usize); 5] =
    [("cmu-bvh", 1), ("cmu-fbx", 1), ("ozz", usize::MAX), ("quaternius-ual", 10), ("kaykit-gltf", 10)];
/// How the folders of characters begin.
const TARGETS: [&str; 6] = ["quaternius-", "kaykit-", "mesh2motion", "godot", "rocketbox", "vrm"];
/// The fraction of the pairs that must meet the gates: of the usual clips, and of all.
const LEAST_PASSING: [f64; 2] = [0.98, 0.95];
/// The fraction of the good pairs in which the verdict must find no fault.
const LEAST_FAULTLESS: f64 = 0.98;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds cmu-bvh, cmu-fbx, ozz, quaternius-*, kaykit-*, mesh2motion, godot, rocketbox and vrm
    corpus: PathBuf,
    /// Take every clip of the libraries
    #[arg(long)]
    all_clips: bool,
}

#[derive(Default)]
struct Tally {
    pairs: usize,
    missed: usize,
    missed_unflagged: usize,
    passed_flagged: usize,
    passed_faulted: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let folders = files_under(&args.corpus, 0)?;
    let is_target = |folder: &&PathBuf| TARGETS.iter().any(|start| name_of(folder).starts_with(start));
    let mut targets = Vec::new();
    for folder in folders.iter().filter(is_target) {
        targets.extend(humanoids_in(folder)?.into_iter().filter(|(_, subject)| subject.has_whole_skin()));
    }
    let mut tally = Tally::default();
    for (folder, most) in SOURCES {
        for (name, mut source) in humanoids_in(&args.corpus.join(folder))? {
            keep_some_clips(&mut source.scene, if args.all_clips { usize::MAX } else { most });
            for (target_name, target) in &targets {
                tally.add(&format!("{name} onto {target_name}"), &source, target)?;
            }
        }
    }
    let Tally { pairs, missed, missed_unflagged, passed_flagged, passed_faulted } = tally;
    let passing = (pairs - missed) as f64 / pairs.max(1) as f64;
    println!(
        "{} of {pairs} pairs on {} characters meet the gates: {:.1}%",
        pairs - missed,
        targets.len(),
        100.0 * passing
    );
    println!("the report flags {} of the other {missed}, and {passed_flagged} that pass", missed - missed_unflagged);
    let faultless = 1.0 - passed_faulted as f64 / (pairs - missed).max(1) as f64;
    println!("the verdict finds no fault in {:.1}% of those that pass", 100.0 * faultless);
    if passing >= LEAST_PASSING[usize::from(args.all_clips)] && faultless >= LEAST_FAULTLESS && missed_unflagged == 0 {
        Ok(())
    } else {
        Err("the survey falls short".into())
    }
}

impl Tally {
    fn add(&mut self, label: &str, source: &Subject, target: &Subject) -> Result<()> {
        let result = retarget(&source.scene, &target.scene, &RetargetOptions::default())?.value;
        result.report.faults.iter().for_each(|fault| println!("{label}: {fault}"));
        for ((clip, moved), quality) in source.scene.clips.iter().zip(&result.clips).zip(&result.report.clips) {
            let misses = Figures::measure((source, clip), (target, moved)).misses();
            let is_flagged = !quality.flags.is_empty();
            self.pairs += 1;
            if misses.is_empty() {
                self.passed_flagged += usize::from(is_flagged);
                // A fault is listed with its first clip only, so it counts against every clip of the file.
                self.passed_faulted += usize::from(!result.report.faults.is_empty());
            } else {
                self.missed += 1;
                self.missed_unflagged += usize::from(!is_flagged);
                let flag = if is_flagged { "flagged" } else { "NOT FLAGGED" };
                println!("{:?} of {label}: {} ({flag})", clip.name, misses.join(", "));
            }
        }
        Ok(())
    }
}

fn keep_some_clips(scene: &mut Scene, most: usize) {
    scene.clips.retain(|clip| clip.duration > 0.2);
    let (all, kept) = (scene.clips.len(), scene.clips.len().min(most));
    scene.clips = (0..kept).map(|at| scene.clips[(2 * at + 1) * all / (2 * kept)].clone()).collect();
}

fn humanoids_in(folder: &Path) -> Result<Vec<(String, Subject)>> {
    let mut humanoids = Vec::new();
    for file in models_in(folder)? {
        humanoids.extend(Subject::of(read(&file)?).map(|subject| (name_of(&file), subject)));
    }
    Ok(humanoids)
}

pub(crate) fn models_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_model = |file: &PathBuf| {
        file.extension().is_some_and(|end| ["bvh", "fbx", "glb", "gltf", "vrm"].iter().any(|e| end == *e))
    };
    Ok(files_under(folder, 2)?.into_iter().filter(is_model).collect())
}

/// In order of name. Folders that lie deeper than `depth` are listed as they are.
fn files_under(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(|cause| format!("cannot read {}: {cause}", folder.display()))? {
        match entry?.path() {
            inner if inner.is_dir() && depth > 0 => files.extend(files_under(&inner, depth - 1)?),
            file => files.push(file),
        }
    }
    files.sort();
    Ok(files)
}

pub(crate) fn read(file: &Path) -> Result<Scene> {
    let mut options = ImportOptions::default();
    options.parts.textures = false;
    Ok(import::read(file, &options)?.value)
}

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
