//! What builds remember, in `.sinew` in the output folder: a file per job, and the hashes of files.
//!
//! Any of it may be lost, damaged or from another version, at the cost of running jobs again.

mod hashes;
mod record;

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub(super) use hashes::Hashes;
use hashes::hash_bytes;
pub(super) use record::Record;
use rustc_hash::FxHashSet;
use sinew_core::diagnostic::Result;
use sinew_core::files::{self, OutputFile, cannot_write};

use super::paths::way_from;
use crate::pipeline::manifest::Plan;

const FOLDER: &str = ".sinew";
const HASHES: &str = "hashes";

pub(super) struct Cache {
    /// Manifests may share an output folder, so each has a folder of its own.
    folder: PathBuf,
    pub(super) hashes: Hashes,
    /// The version, and the hash of the running program, since a fix need not change the version.
    tool: String,
    /// Held until this is dropped, or the process ends in any way.
    turn: Option<(File, PathBuf)>,
}

impl Cache {
    /// For a build. If another is writing into the same folder, calls `on_wait` and waits for it.
    pub(super) fn lock(plan: &Plan, on_wait: impl FnOnce()) -> Result<Self> {
        let [lock, staging] = ["lock", "staging"].map(|name| plan.output.join(FOLDER).join(name));
        make_folder(&plan.output.join(FOLDER))?;
        let locked = File::options().create(true).append(true).read(true).open(&lock).and_then(|file| {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    on_wait();
                    file.lock()?;
                }
                // Without locks two builds may make each other fail, but every file is still whole.
                Err(TryLockError::Error(cause)) if cause.kind() != ErrorKind::Unsupported => return Err(cause),
                _ => {}
            }
            Ok(file)
        });
        let file = locked.map_err(|cause| cannot_write(&lock, &cause))?;
        // Whatever is there was left by a build that was killed.
        let _ = fs::remove_dir_all(&staging);
        make_folder(&staging)?;
        Ok(Self { turn: Some((file, staging)), ..Self::open(plan, "")? })
    }

    /// `purpose` keeps one set of records apart from another.
    pub(super) fn open(plan: &Plan, purpose: &str) -> Result<Self> {
        make_folder(&plan.output)?;
        let manifest = way_from(&plan.output, &plan.text.path);
        let name = hash_bytes(format!("{purpose}\n{}", files::slashed(&manifest)).as_bytes());
        let folder = plan.output.join(FOLDER).join(&name[..12]);
        make_folder(&folder)?;
        let hashes = Hashes::load(&fs::read(folder.join(HASHES)).unwrap_or_default());
        let program = std::env::current_exe().ok().and_then(|program| hashes.of(&program));
        let tool = format!("{} {}", env!("CARGO_PKG_VERSION"), program.map(|(_, hash)| hash).unwrap_or_default());
        Ok(Self { folder, hashes, tool, turn: None })
    }

    pub(super) fn key(&self, job: blake3::Hash) -> String {
        hash_bytes(format!("{} {job}", self.tool).as_bytes())
    }

    pub(super) fn staging(&self) -> Option<&Path> {
        self.turn.as_ref().map(|(_, staging)| staging.as_path())
    }

    pub(super) fn file_of(&self, job: &str) -> PathBuf {
        self.folder.join(hash_bytes(job.as_bytes())).with_extension("job")
    }

    pub(super) fn load(file: &Path) -> Option<Record> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub(super) fn store(&self, job: &str, record: &Record) -> Result<()> {
        self.write(self.file_of(job), serde_json::to_vec(record).unwrap_or_default())
    }

    /// The files of the jobs that are not among these.
    pub(super) fn others<'a>(&self, jobs: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let own: FxHashSet<_> = jobs.map(|job| self.file_of(job)).collect();
        let files = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| files::extension_of(file) == "job" && !own.contains(file)).collect()
    }

    pub(super) fn close(self) {
        // Without them the next build is only slower.
        let _ = self.hashes.to_save().map(|bytes| self.write(self.folder.join(HASHES), bytes));
    }

    fn write(&self, path: PathBuf, bytes: Vec<u8>) -> Result<()> {
        files::write_staged(&[OutputFile { path, bytes }], self.staging())
    }
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))
}
