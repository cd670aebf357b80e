//! Times retargeting against importing, against another build of sinew, and against the clip's length.

use std::ffi::OsStr;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use sinew::model::{Node, NodeKind, Role, Transform};
use sinew::retarget::{RetargetOptions, retarget};
use sinew::{Scene, export, matching};

use super::{Cost, fastest, judge, sinew_program, verdict};
use crate::Result;
use crate::retarget_survey::{models_in, name_of, read};

const RUNS: usize = 7;
const MOST_TIMES_IMPORT: f64 = 5.0;
/// For eight times the frames.
const MOST_GROWTH: f64 = 10.0;
/// Of the baseline's time: plain, and keeping contacts.
const MOST_TIMES_BASELINE: [f64; 2] = [1.5, 10.0];
/// Of the memory that converting the long capture takes.
const MOST_MEMORY: f64 = 2.0;
const LARGE_RIG_JOINTS: usize = 940;
const HOUR: f64 = 3600.0;

#[derive(clap::Args)]
pub struct Args {
    /// The character to retarget onto
    target: PathBuf,
    /// Folders of captures
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Compare with this build of the command
    #[arg(long, value_name = "PROGRAM")]
    baseline: Option<PathBuf>,
    /// Also repeat this capture for an hour, and put it onto the character with 940 joints (needs 2 GB)
    #[arg(long, value_name = "FILE")]
    hour: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let (target, scratch) = (read(&args.target)?, tempfile::tempdir()?);
    let files = args.folders.iter().map(|folder| models_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    let mut holds = against_importing(&files, &target)?;
    if let Some(baseline) = &args.baseline {
        holds &= against_baseline(baseline, &files, &args.target, scratch.path())?;
    }
    if let Some(capture) = &args.hour {
        holds &= for_an_hour(&read(capture)?, target, scratch.path())?;
    }
    verdict(holds)
}

fn against_importing(files: &[PathBuf], target: &Scene) -> Result<bool> {
    let time = |source: &Scene| {
        fastest(RUNS, || Ok(black_box(retarget(source, target, &RetargetOptions::default())).map(drop)?))
    };
    let (mut importing, mut retargeting, mut longest) = (0.0, 0.0, (0.0, Scene::default()));
    for file in files {
        let source = read(file)?;
        let (import, own) = (fastest(RUNS, || read(file).map(drop))?, time(&source)?);
        println!("{:24} import {:6.1} ms, retarget {:6.1} ms", name_of(file), import * 1e3, own * 1e3);
        (importing, retargeting) = (importing + import, retargeting + own);
        if own > longest.0 {
            longest = (own, source);
        }
    }
    let growth = time(&repeated(&longest.1, 8))? / time(&repeated(&longest.1, 1))?;
    Ok(judge("retargeting's time over importing's", retargeting / importing, 0.0..=MOST_TIMES_IMPORT)
        & judge("time for a clip 8 times as long", growth, 0.0..=MOST_GROWTH))
}

fn cost_of_retargeting(
    program: &Path,
    [source, target]: [&Path; 2],
    (flags, runs): (&[&str], usize),
    folder: &Path,
) -> Result<Cost> {
    let output = folder.join("out.glb");
    let words =
        ["retarget".as_ref(), source.as_ref(), "--to".as_ref(), target.as_ref(), "-o".as_ref(), output.as_ref()];
    Cost::of(program, &words.into_iter().chain(flags.iter().map(OsStr::new)).collect::<Vec<_>>(), runs)
}

/// Each command's time is without what it takes to start and read the source, which `skeleton` does too.
fn against_baseline(baseline: &Path, files: &[PathBuf], target: &Path, folder: &Path) -> Result<bool> {
    let (sinew, mut totals) = (sinew_program()?, [0.0; 3]);
    for file in files {
        let runs = [(baseline, &[][..]), (&sinew, &[]), (&sinew, &["--keep-contacts"])];
        for (total, (program, flags)) in totals.iter_mut().zip(runs) {
            let reading = Cost::of(program, &["skeleton".as_ref(), file.as_ref()], RUNS)?.seconds;
            *total += cost_of_retargeting(program, [file, target], (flags, RUNS), folder)?.seconds - reading;
        }
    }
    let [before, plain, keeping] = totals;
    Ok(judge("time over the baseline's", plain / before, 0.0..=MOST_TIMES_BASELINE[0])
        & judge("the same, keeping contacts", keeping / before, 0.0..=MOST_TIMES_BASELINE[1]))
}

fn for_an_hour(capture: &Scene, mut target: Scene, folder: &Path) -> Result<bool> {
    let (sinew, head) = (sinew_program()?, matching::find_roles(&target).get(&Role::Head).copied());
    for joint in target.bone_mask().iter().filter(|&&is_bone| is_bone).count()..LARGE_RIG_JOINTS {
        let mut node = Node::new(format!("wrinkle{joint}"), head, Transform::IDENTITY);
        (node.kind, node.rest.translation.y) = (NodeKind::Bone, 0.1);
        target.nodes.push(node);
    }
    let [rig, source] = ["rig.glb", "long.bvh"].map(|name| folder.join(name));
    let _ = export::write(&target, &rig)?;
    let laps = (HOUR / 8.0 / capture.clips.first().ok_or("the capture has no clip")?.duration).ceil() as u16;
    let mut costs = Vec::new();
    for laps in [laps, 8 * laps] {
        let _ = export::write(&repeated(capture, laps), &source)?;
        costs.push(cost_of_retargeting(&sinew, [&source, &rig], (&[], 1), folder)?);
    }
    let converting = Cost::of_converting(&sinew, &source, &folder.join("out.glb"), 1)?;
    println!("an hour takes {:.1} s and {:.0} MB", costs[1].seconds, costs[1].peak_bytes / 1e6);
    Ok(judge("its time over that of an eighth of it", costs[1].seconds / costs[0].seconds, 0.0..=MOST_GROWTH)
        & judge("its memory over converting's", costs[1].peak_bytes / converting.peak_bytes, 0.0..=MOST_MEMORY))
}

/// With each clip played several times over.
fn repeated(scene: &Scene, laps: u16) -> Scene {
    let mut scene = scene.clone();
    for clip in &mut scene.clips {
        let lap = clip.duration + 1.0 / clip.frame_rate;
        for track in &mut clip.tracks {
            let starts = (0..laps).map(|done| (f64::from(done) * lap) as f32);
            track.times = starts.flat_map(|start| track.times.iter().map(move |time| start + time)).collect();
            track.values = track.values.repeat(laps.into());
        }
        clip.duration += f64::from(laps - 1) * lap;
    }
    scene
}
