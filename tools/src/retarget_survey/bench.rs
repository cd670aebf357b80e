//! Times retargeting with IK against importing, and against the clip's length.

use std::path::PathBuf;
use std::time::Instant;

use sinew::Scene;
use sinew::retarget::{RetargetOptions, retarget};

use super::{models_in, name_of, read};
use crate::Result;

const RUNS: usize = 7;
const MOST_TIMES_IMPORT: f64 = 5.0;
/// For eight times the frames.
const MOST_GROWTH: f64 = 10.0;

#[derive(clap::Args)]
pub struct Args {
    /// The character to retarget onto
    target: PathBuf,
    /// Folders of captures
    #[arg(required = true)]
    folders: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let target = read(&args.target)?;
    let time = |source: &Scene| seconds_for(|| Ok(retarget(source, &target, &RetargetOptions::default())?));
    let (mut importing, mut retargeting, mut longest) = (0.0, 0.0, (0.0, Scene::default()));
    for file in args.folders.iter().map(|folder| models_in(folder)).collect::<Result<Vec<_>>>()?.concat() {
        let source = read(&file)?;
        let (import, own) = (seconds_for(|| read(&file))?, time(&source)?);
        println!(
            "{:24} import {:6.1} ms, retarget {:6.1} ms: {:.1} times",
            name_of(&file),
            import * 1e3,
            own * 1e3,
            own / import
        );
        (importing, retargeting) = (importing + import, retargeting + own);
        if own > longest.0 {
            longest = (own, source);
        }
    }
    let growth = time(&repeated(&longest.1, 8))? / time(&repeated(&longest.1, 1))?;
    println!("retargeting takes {:.2} times as long as importing", retargeting / importing);
    println!("a clip 8 times as long takes {growth:.2} times as long");
    let holds = retargeting <= MOST_TIMES_IMPORT * importing && growth <= MOST_GROWTH;
    if holds { Ok(()) } else { Err("retargeting is too slow".into()) }
}

/// In the best of several runs.
fn seconds_for<T>(work: impl Fn() -> Result<T>) -> Result<f64> {
    let runs = (0..RUNS).map(|_| Instant::now()).map(|start| work().map(|_| start.elapsed()));
    Ok(runs.collect::<Result<Vec<_>>>()?.iter().min().map_or(0.0, |best| best.as_secs_f64()))
}

/// With each clip played several times over.
fn repeated(scene: &Scene, laps: u8) -> Scene {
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
