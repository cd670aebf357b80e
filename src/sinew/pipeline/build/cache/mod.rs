//! What builds remember, in `.sinew` in the output folder: a record for each job, and the hashes of files.
//!
//! Any of it may be lost, damaged or from another version, at the cost of running jobs again.

mod hashes;
mod record;

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub(super) use hashes::{Hashes, hash_bytes};
pub(super) use record::{HashedPath, Record};
use rustc_hash::FxHashSet;
use sinew_core::diagnostic::Result;
use sinew_core::files::{self, OutputFile, StagedFiles, cannot_write};

use super::paths::relative_path;
use crate::pipeline::manifest::Plan;
use crate::pipeline::program;

const FOLDER: &str = ".sinew";
/// The file of [`Hashes`] in a manifest's folder.
const HASHES: &str = "hashes";
/// The file in a manifest's folder that holds [`Cache::manifest`].
const MANIFEST: &str = "manifest";
/// The folder for copies of the files that a build replaced and had not made.
const REPLACED: &str = "replaced";
/// Hex digits of a hash in a folder's name: enough for a few names, and sparing of Windows' 260 letters to a path.
const FOLDER_NAME_DIGITS: usize = 12;

pub(super) struct Cache {
    /// `.sinew` itself.
    root: PathBuf,
    /// Manifests may share an output folder, so each has a folder of its own.
    folder: PathBuf,
    /// The manifest's path from the output folder.
    pub(super) manifest: String,
    pub(super) hashes: Hashes,
    /// The version, and the hash of the running program, since a fix need not change the version.
    tool: String,
    access: Access,
}

enum Access {
    /// The lock is held until this is dropped, or the process ends in any way.
    Locked {
        _lock: File,
        staging: PathBuf,
    },
    Unlocked,
    /// It only keeps the job's claims, and those only if `.sinew` exists already.
    OneJob,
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
        Ok(Self { access: Access::Locked { _lock: file, staging }, ..Self::open(plan, "")? })
    }

    /// `purpose` keeps one set of records apart from another.
    pub(super) fn open(plan: &Plan, purpose: &str) -> Result<Self> {
        make_folder(&plan.output)?;
        let cache = Self::locate(plan, purpose, Access::Unlocked);
        cache.create_folder()?;
        let hashes = Hashes::load(&fs::read(cache.folder.join(HASHES)).unwrap_or_default());
        let program = program::file().and_then(|program| hashes.of(&program));
        let tool = format!("{} {}", env!("CARGO_PKG_VERSION"), program.map(|(_, hash)| hash).unwrap_or_default());
        Ok(Self { hashes, tool, ..cache })
    }

    /// For a job that runs alone. This creates nothing.
    pub(super) fn for_one_job(plan: &Plan) -> Self {
        Self::locate(plan, "", Access::OneJob)
    }

    fn locate(plan: &Plan, purpose: &str, access: Access) -> Self {
        let (root, manifest) =
            (plan.output.join(FOLDER), files::slashed(&relative_path(&plan.output, &plan.text.path)));
        let folder = root.join(&hash_bytes(format!("{purpose}\n{manifest}").as_bytes())[..FOLDER_NAME_DIGITS]);
        Self { root, folder, manifest, hashes: Hashes::default(), tool: String::new(), access }
    }

    fn create_folder(&self) -> Result<()> {
        let label = self.folder.join(MANIFEST);
        if fs::read(&label).is_ok_and(|bytes| bytes == self.manifest.as_bytes()) {
            return Ok(());
        }
        make_folder(&self.folder)?;
        self.write(label, self.manifest.clone().into_bytes())
    }

    pub(super) fn is_for_one_job(&self) -> bool {
        matches!(self.access, Access::OneJob)
    }

    pub(super) fn key(&self, job: blake3::Hash) -> String {
        hash_bytes(format!("{} {job}", self.tool).as_bytes())
    }

    pub(super) fn staging(&self) -> Option<&Path> {
        match &self.access {
            Access::Locked { staging, .. } => Some(staging),
            Access::Unlocked | Access::OneJob => None,
        }
    }

    /// The file of a job's record.
    pub(super) fn file_of(&self, job: &str) -> PathBuf {
        if self.is_for_one_job() { self.file_of_lone_run(job) } else { self.record_file(job) }
    }

    /// A job that runs alone holds no lock, so its record is apart from a build's. No job's name has a line break.
    pub(super) fn file_of_lone_run(&self, job: &str) -> PathBuf {
        self.record_file(&format!("{job}\nalone"))
    }

    fn record_file(&self, name: &str) -> PathBuf {
        self.folder.join(hash_bytes(name.as_bytes())).with_extension("job")
    }

    /// Where to keep a copy of the file with this hash that an output replaces.
    pub(super) fn backup_path(&self, output: &str, hash: &str) -> PathBuf {
        self.root.join(REPLACED).join(hash.get(..FOLDER_NAME_DIGITS).unwrap_or_default()).join(output)
    }

    pub(super) fn load(file: &Path) -> Option<Record> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub(super) fn store(&self, job: &str, record: &Record) -> Result<()> {
        if self.is_for_one_job() {
            if !self.root.is_dir() {
                return Ok(());
            }
            self.create_folder()?;
        }
        self.write(self.file_of(job), serde_json::to_vec(record).unwrap_or_default())
    }

    /// The files of this manifest's records, but for those of these jobs.
    pub(super) fn others<'a>(&self, jobs: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
        let own: FxHashSet<_> = jobs.map(|job| self.file_of(job)).collect();
        records_in(&self.folder).filter(|file| !own.contains(file)).collect()
    }

    /// For each manifest that has built into the output folder: its path from there, if known, and its records' files.
    pub(super) fn all_manifests(&self) -> impl Iterator<Item = (Option<String>, Vec<PathBuf>)> {
        paths_in(&self.root).map(|folder| {
            let own = (folder == self.folder).then(|| self.manifest.clone());
            (own.or_else(|| fs::read_to_string(folder.join(MANIFEST)).ok()), records_in(&folder).collect())
        })
    }

    pub(super) fn close(self) {
        // Without the hashes, the next build is only slower.
        let _ = self.hashes.to_save().map(|bytes| self.write(self.folder.join(HASHES), bytes));
    }

    fn write(&self, path: PathBuf, bytes: Vec<u8>) -> Result<()> {
        StagedFiles::new(&[OutputFile { path, bytes }], self.staging())?.commit()
    }
}

fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn records_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    paths_in(folder).filter(|file| files::extension_of(file) == "job")
}

fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))
}
