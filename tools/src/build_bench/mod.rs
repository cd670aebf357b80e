//! Times full and incremental builds of a thousand jobs. Every figure is a ratio of two measurements from the same run.

mod project;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use crate::Result;
use crate::bench::{judge, sinew_program, verdict};

#[derive(clap::Args)]
pub struct Args {
    /// How many jobs the manifest has
    #[arg(long, value_name = "N", default_value_t = 1000)]
    jobs: usize,
    /// How many times to make each full build; the fastest counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Also build with Ninja and with Make, and compare their bytes
    #[arg(long)]
    other_systems: bool,
    /// Make the project in this new folder and leave it there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn run(args: &Args) -> Result<()> {
    let (sinew, scratch) = (sinew_program()?, tempfile::tempdir()?);
    args.keep.iter().try_for_each(fs::create_dir)?;
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    project::write(folder, args.jobs)?;
    let out = folder.join("out");
    let clean = || if out.exists() { fs::remove_dir_all(&out) } else { Ok(()) };

    let (mut full, mut results) = ([f64::INFINITY; 2], Vec::new());
    for (threads, index) in (0..args.runs).flat_map(|_| [("1", 0), ("2", 1)]) {
        clean()?;
        full[index] = full[index].min(time(&sinew, &["build", "-j", threads], folder)?.0);
        results.push(files_in(&out)?);
    }
    // The slowest of these counts, and the first comes straight after a full build.
    let idle = (0..5).map(|_| Ok(time(&sinew, &["build", "-j", "2"], folder)?.0)).collect::<Result<Vec<_>>>()?;
    let idle = idle.into_iter().fold(0.0, f64::max);
    let (jobs, needless) = jobs_built(&sinew, folder)?;
    let clips: BTreeSet<_> =
        results[0].iter().filter(|(name, _)| name.extension() == Some("clip".as_ref())).map(|it| it.1).collect();
    println!("{jobs} jobs make {} files, of which {} are distinct clips", results[0].len(), clips.len());
    println!("one thread {:.2} s, two threads {:.2} s, nothing changed {idle:.3} s", full[0], full[1]);

    for (tool, file) in [("ninja", "build.ninja"), ("make", "Makefile")].into_iter().filter(|_| args.other_systems) {
        clean()?;
        let listing = time(&sinew, &["jobs", &format!("--{tool}"), file], folder)?.0;
        println!("{tool}: listing {listing:.2} s, building {:.2} s", time(tool.as_ref(), &["-j2"], folder)?.0);
        results.push(files_in(&out)?);
    }
    jobs_built(&sinew, folder)?;
    fs::write(folder.join(project::TEXTURE), project::texture(99)?)?;
    let touched = jobs_built(&sinew, folder)?.1;
    println!("a new {} rebuilds {touched:?}", project::TEXTURE);

    let stray = needless.len() + touched.symmetric_difference(&project::USERS.map(str::to_owned).into()).count();
    let differing = results.iter().filter(|files| **files != results[0]).count();
    let verdicts = [
        judge("nothing changed, % of a full build", 100.0 * idle / full[1], 0.0..=2.0),
        judge("speed of two threads over one", full[0] / full[1], 1.7..=f64::INFINITY),
        judge("jobs wrongly rebuilt or not rebuilt", stray as f64, 0.0..=0.0),
        judge(&format!("builds of {} with other bytes", results.len()), differing as f64, 0.0..=0.0),
    ];
    verdict(verdicts.iter().all(|&holds| holds))
}

/// The seconds that a whole process takes, and what it prints.
fn time(program: &Path, args: &[&str], folder: &Path) -> Result<(f64, Vec<u8>)> {
    let start = Instant::now();
    let output = Command::new(program).args(args).current_dir(folder).output();
    let output = output.map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
    if !output.status.success() {
        return Err(format!("{} failed: {}", program.display(), String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok((start.elapsed().as_secs_f64(), output.stdout))
}

/// Builds. Returns how many jobs there are, and the names of those that ran.
fn jobs_built(sinew: &Path, folder: &Path) -> Result<(usize, BTreeSet<String>)> {
    let report: Value = serde_json::from_slice(&time(sinew, &["build", "--json"], folder)?.1)?;
    let jobs = report["jobs"].as_array().ok_or("the report lists no jobs")?;
    let built = jobs.iter().filter(|job| job["status"] != "up-to-date").filter_map(|job| job["name"].as_str());
    Ok((jobs.len(), built.map(str::to_owned).collect()))
}

/// All but the cache's.
fn files_in(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_file() {
            files.insert(path.clone(), fs::read(&path)?);
        } else if !path.ends_with(".sinew") {
            files.extend(files_in(&path)?);
        }
    }
    Ok(files)
}
