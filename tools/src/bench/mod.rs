//! Benchmarks of whole commands. Every figure is a ratio of two measurements from the same run.

pub mod commands;
mod grown;
pub mod peers;
pub mod retargeting;
pub mod scaling;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Result;

/// The least time that any of several runs takes, in seconds.
fn fastest(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work()?;
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

/// What a whole process takes.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    peak_bytes: f64,
}

impl Cost {
    fn of(program: &Path, args: &[&OsStr], runs: usize) -> Result<Self> {
        Self::after(&|| (), program, args, runs)
    }

    /// `reset` comes before each run, and must be quick. The memory comes from GNU `time`, in a run of its own.
    fn after(reset: &dyn Fn(), program: &Path, args: &[&OsStr], runs: usize) -> Result<Self> {
        let seconds = fastest(runs, || {
            reset();
            let status = Command::new(program).args(args).stdout(Stdio::null()).stderr(Stdio::null()).status();
            let status = status.map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
            if status.success() { Ok(()) } else { Err(format!("{} failed", program.display()).into()) }
        })?;
        reset();
        let timed = Command::new("time").args(["-f", "%M"]).arg(program).args(args).output();
        let report = timed.map_err(|cause| format!("cannot run GNU time: {cause}"))?.stderr;
        let kibibytes: f64 = String::from_utf8_lossy(&report).lines().last().unwrap_or_default().parse()?;
        Ok(Self { seconds, peak_bytes: kibibytes * 1024.0 })
    }

    fn of_converting(sinew: &Path, input: &Path, output: &Path, runs: usize) -> Result<Self> {
        Self::of(sinew, &["convert".as_ref(), input.as_ref(), "-o".as_ref(), output.as_ref()], runs)
    }
}

/// The command from the same build as this program.
pub(crate) fn sinew_program() -> Result<PathBuf> {
    if cfg!(debug_assertions) {
        return Err("benchmarks need `--release`".into());
    }
    let program = std::env::current_exe()?.with_file_name(format!("sinew{}", std::env::consts::EXE_SUFFIX));
    if program.exists() { Ok(program) } else { Err("run `cargo build --release` first".into()) }
}

pub(crate) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Prints a ratio beside its target, and returns whether it holds.
pub(crate) fn judge(name: &str, ratio: f64, target: std::ops::RangeInclusive<f64>) -> bool {
    let holds = target.contains(&ratio);
    let wanted = if target.end().is_finite() {
        format!("at most {}", target.end())
    } else {
        format!("at least {}", target.start())
    };
    println!("{name:40} {ratio:6.2} ({wanted}){}", if holds { "" } else { " MISSED" });
    holds
}

pub(crate) fn verdict(all_hold: bool) -> Result<()> {
    if all_hold { Ok(()) } else { Err("a target was missed".into()) }
}
