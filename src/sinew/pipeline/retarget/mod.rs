//! From files of clips and characters to those characters with the clips.

mod options;
mod outputs;
mod report;
mod sources;

use std::path::{Path, PathBuf};

pub use options::{BatchOptions, Replacement};
use outputs::Destination;
pub use report::{BatchPair, BatchReport};
use sinew_anim::motion::{self, MotionOptions};
use sinew_anim::retarget::{RetargetOptions, stand_up_capture};
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;
use sinew_io::export::ExportOptions;
use sinew_io::import::{self, ImportOptions};
use sinew_rig::matching::anatomy::armatures::require_armatures;
use sources::Source;

use super::Written;
use super::clips::{ClipSource, MotionReport, RepeatedName, add_to_target, file_of};
use crate::maps;

/// One target's part of the result.
struct TargetOutput {
    pairs: Vec<BatchPair>,
    files: Vec<OutputFile>,
    /// The target's own files.
    inputs: Vec<PathBuf>,
    /// The target's nodes and nothing else, in which to look for the armatures that were named.
    nodes: Scene,
}

/// Writes each target with the clips of all the sources, which are files or folders of them.
///
/// The new clips come before a target's own, and replace any of the same name. With no targets, each source's clips
/// stay on its own rig. `output` is a file for one target, or a folder. Either every file is written, or none.
///
/// ```no_run
/// let mut options = sinew::pipeline::BatchOptions::default();
/// (options.retarget.lock_feet, options.split) = (true, true);
/// let written = sinew::pipeline::retarget(&["captures".into()], &["hero.glb".into()], "clips".as_ref(), &options)?;
/// assert!(written.value.report.passed());
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn retarget(
    sources: &[PathBuf],
    targets: &[PathBuf],
    output: &Path,
    options: &BatchOptions,
) -> Result<Warned<Written<BatchReport>>> {
    let BatchOptions { retarget, motion, import, export, .. } = options;
    let mut reading = import.clone();
    reading.parts.polygons |= export.like_source;
    let reading = &reading;
    if *retarget != RetargetOptions::default() && (targets.is_empty() || !motion.translation_modes.is_empty()) {
        return Err(Error::new("invalid-option", "maps, IK and quality limits apply only between matched rigs")
            .help("leave them out, or give `--to` without `--translation-mode`"));
    }
    let mut motion_only = ImportOptions::within(&reading.limits);
    motion_only.parts.textures = false;
    (motion_only.up, motion_only.armatures) = (reading.up, reading.armatures.clone());
    motion_only.encoding.clone_from(&reading.encoding);
    let mut of_targets = reading.clone();
    of_targets.up = None;
    let Warned { value: sources, mut warnings } = sources::read(
        sources,
        if targets.is_empty() { reading } else { &motion_only },
        maps::load_for_retargeting(retarget)?.bone_map.as_ref(),
    )?;
    // A source must not be overwritten, even if none of its clips is chosen.
    let mut inputs: Vec<_> = sources.iter().flat_map(|source| source.scene.sources.clone()).collect();
    let sources = sources::choose(sources, options)?.drain_into(&mut warnings);
    let mut searched: Vec<_> = sources.iter().map(|source| nodes_of(&source.scene)).collect();
    let results = if targets.is_empty() {
        on_own_rigs(sources, output, options)?
    } else {
        let paths: Vec<_> = targets.iter().map(PathBuf::as_path).collect();
        let destinations = outputs::plan(output, &paths, &clip_names(&sources), options)?;
        let sources: Vec<_> = sources
            .iter()
            .map(|Source { scene, map }| ClipSource { scene, map: map.as_ref(), retarget, motion })
            .collect();
        let jobs = targets.iter().zip(destinations);
        jobs.par_map(|(target, destination)| onto(import::read(target, &of_targets)?, &sources, &destination, export))
    };
    let (mut pairs, mut outputs) = (Vec::new(), Vec::new());
    for target in Warned::gather(results)?.drain_into(&mut warnings) {
        pairs.extend(target.pairs);
        outputs.extend(target.files);
        inputs.extend(target.inputs);
        searched.push(target.nodes);
    }
    require_armatures(&reading.armatures, &searched)?;
    inputs.extend(retarget.map.clone());
    files::write_all(&outputs, &inputs)?;
    let files = outputs.into_iter().map(|file| file.path).collect();
    Ok(Warned { value: Written { report: BatchReport { pairs }, files }, warnings })
}

fn onto(
    target: Warned<Scene>,
    sources: &[ClipSource],
    destination: &Destination,
    export: &ExportOptions,
) -> Result<Warned<TargetOutput>> {
    let Warned { value: mut target, mut warnings } = target;
    let retargeted = Warned::gather(sources.iter().par_map(|source| source.retarget_onto(&target)))?;
    let (retargeted, own_clips) = (retargeted.drain_into(&mut warnings), target.clips.len());
    let added = add_to_target(&mut target, retargeted, &MotionOptions::default(), RepeatedName::Kept)?;
    let added = added.drain_into(&mut warnings).into_iter();
    let pairs = added.map(|added| pair(&added.file, file_of(&target), added.report)).collect();
    let (clips, inputs, nodes) = (target.clips.split_off(own_clips), target.sources.clone(), nodes_of(&target));
    let files = destination.encode(target, clips, export)?.drain_into(&mut warnings);
    Ok(Warned { value: TargetOutput { pairs, files, inputs, nodes }, warnings })
}

fn on_own_rigs(
    sources: Vec<Source>,
    output: &Path,
    options: &BatchOptions,
) -> Result<Vec<Result<Warned<TargetOutput>>>> {
    if !options.motion.translation_modes.is_empty() {
        return Err(Error::new("no-target", "translation modes need a target").help("name the character with `--to`"));
    }
    let destinations = if options.split {
        let mut destinations = outputs::plan(output, &[Path::new("")], &clip_names(&sources), options)?;
        sources.iter().map(|source| destinations[0].take_first(source.scene.clips.len())).collect()
    } else {
        outputs::plan(output, &sources.iter().map(|source| file_of(&source.scene)).collect::<Vec<_>>(), &[], options)?
    };
    let finish = |(Source { mut scene, .. }, destination): (Source, Destination)| {
        let stood_up = stand_up_capture(&mut scene);
        let travel = motion::apply(&mut scene, &options.motion).map_err(|error| error.in_source_of(&scene))?;
        let Warned { value: travel, mut warnings } = travel.in_source_of(&scene);
        warnings.extend(stood_up);
        let report = pair(file_of(&scene), file_of(&scene), MotionReport { travel, ..MotionReport::default() });
        let clips = std::mem::take(&mut scene.clips);
        let files = destination.encode(scene, clips, &options.export)?.drain_into(&mut warnings);
        Ok(Warned {
            value: TargetOutput { pairs: vec![report], files, inputs: Vec::new(), nodes: Scene::default() },
            warnings,
        })
    };
    Ok(sources.into_iter().zip(destinations).par_map(finish))
}

fn nodes_of(scene: &Scene) -> Scene {
    let mut nodes = Scene::default();
    nodes.nodes.clone_from(&scene.nodes);
    nodes
}

fn clip_names(sources: &[Source]) -> Vec<&str> {
    sources.iter().flat_map(|source| &source.scene.clips).map(|clip| clip.name.as_str()).collect()
}

fn pair(source: &Path, target: &Path, report: MotionReport) -> BatchPair {
    let [source, target] = [source, target].map(|file| file.to_string_lossy().into_owned());
    BatchPair { source, target, report }
}
