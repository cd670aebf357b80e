//! Times packing and playback, each against a plain way of doing the same in the same run.

mod cold;
mod frame;
mod packing;
mod sampling;

use std::path::{Path, PathBuf};
use std::time::Instant;

use sinew_formats::{Clip, Rig, Skin};

use crate::Result;
use crate::bench::geometric_mean;

const ROUNDS: usize = 9;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders that `sinew pack` wrote, to time playback; model files, to time packing
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if cfg!(debug_assertions) {
        return Err("build with --release to measure speed".into());
    }
    let (folders, models): (Vec<_>, Vec<_>) = args.inputs.iter().partition(|input| input.is_dir());
    let mut ratios = Vec::new();
    for (index, folder) in folders.iter().enumerate() {
        let (rigs, clips, skins) = (files(folder, "rig")?, files(folder, "clip")?, files(folder, "skin")?);
        let rig = Rig::parse(rigs.first().ok_or_else(|| format!("{} has no .rig", folder.display()))?)?;
        for bytes in &clips {
            ratios
                .push([&sampling::ratios(&rig, &Clip::parse(bytes, &rig)?)[..], &cold::ratios(&rig, bytes)?].concat());
        }
        if let (true, Some(clip), Some(skin)) = (index + 1 == folders.len(), clips.first(), skins.first()) {
            frame::run(&rig, &Clip::parse(clip, &rig)?, &Skin::parse(skin, &rig)?)?;
        }
    }
    let names = sampling::NAMES.into_iter().chain(["a pose, cold", "memory once loaded"]);
    for (index, name) in names.enumerate().filter(|_| !ratios.is_empty()) {
        let mean = geometric_mean(&Vec::from_iter(ratios.iter().map(|ratios| ratios[index])));
        println!("{name}: {mean:.3} of plain frames (geometric mean of {} clips)", ratios.len());
    }
    packing::run(&models)
}

fn files(folder: &Path, extension: &str) -> Result<Vec<Vec<u8>>> {
    let mut paths: Vec<_> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths.iter().map(|path| Ok(std::fs::read(path)?)).collect()
}

fn random_times(clip: &Clip, count: usize) -> Vec<f64> {
    let states =
        std::iter::successors(Some(1_u64), |state| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1)));
    states.skip(2).take(count).map(|state| (state >> 11) as f64 / (1_u64 << 53) as f64 * clip.duration()).collect()
}

/// Nanoseconds for each of `times`, in the quickest round.
fn nanoseconds(times: &[f64], mut work: impl FnMut(usize, f64)) -> f64 {
    let round = |_| {
        let start = Instant::now();
        times.iter().enumerate().for_each(|(index, &seconds)| work(index, seconds));
        start.elapsed().as_secs_f64() * 1e9 / times.len() as f64
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}
