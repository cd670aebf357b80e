use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The bytes of memory that are assumed where the system does not say: those of a usual workstation.
const ASSUMED_MEMORY: u64 = 16 << 30;
/// Threads allowed beyond one per core. Idle threads search each other's queues, so thousands would starve the work.
const MAX_SPARE_THREADS: usize = 64;

/// Where a manifest's outputs go, and how much of the machine its jobs may use.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct BuildOptions {
    /// The output folder, instead of the manifest's own `output`
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "DIR"))]
    pub output: Option<PathBuf>,
    /// Use this many threads, and run at most as many jobs at once [default: one per core]
    #[cfg_attr(feature = "cli", arg(short = 'j', long, value_name = "N"))]
    pub threads: Option<NonZeroUsize>,
    /// Run only so many jobs at once as are expected to fit in this, such as 4GB [default: half of the machine's]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    pub memory: Option<u64>,
    /// Run every job, whatever the cache says
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
    /// Replace the files in the outputs' way that no build of this manifest is known to have made, and keep copies of
    /// them in the cache. An input of any job is never replaced.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub take_over: bool,
}

impl BuildOptions {
    /// 0 for one per core.
    pub(super) fn thread_count(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or(0, |threads| threads.get().min(cores + MAX_SPARE_THREADS))
    }

    pub(super) fn memory_budget(&self) -> u64 {
        self.memory.unwrap_or_else(|| machine_memory().unwrap_or(ASSUMED_MEMORY) / 2)
    }
}

#[cfg(feature = "cli")]
fn parse_size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_lowercase();
    let bare = lower.strip_suffix("ib").or(lower.strip_suffix('b')).unwrap_or(&lower);
    let bytes = [('k', 10), ('m', 20), ('g', 30), ('t', 40)]
        .into_iter()
        .find_map(|(unit, power)| Some(bare.strip_suffix(unit)?.trim().parse::<f64>().ok()? * 2_f64.powi(power)));
    let bytes = bytes.filter(|bytes| bytes.is_finite() && *bytes >= 1.0);
    bytes.map(|bytes| bytes as u64).ok_or_else(|| "give a number and KB, MB, GB or TB, as in `4GB`".to_owned())
}

/// The machine's memory on Linux, or the container's limit if that is lower.
fn machine_memory() -> Option<u64> {
    let first_number = |path: &str| {
        std::fs::read_to_string(path).ok()?.split_whitespace().take(2).find_map(|word| word.parse::<u64>().ok())
    };
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"].map(first_number);
    Some(limits.into_iter().flatten().fold(first_number("/proc/meminfo")?.saturating_mul(1024), u64::min))
}
