//! Where importers get their bytes.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::OutputFile;
use crate::diagnostic::{Error, Result};

/// Gives an importer the files that a model names: glTF buffers and textures.
///
/// Paths start from wherever the model's own name does. Implement it to read from an archive, an asset server or a
/// version control system.
pub trait Resolver: Send + Sync {
    /// The length of a file in bytes, or `None` if there is no such file. Limits are checked before it is read.
    fn size(&self, path: &Path) -> Option<u64>;

    /// The whole of a file.
    fn read(&self, path: &Path) -> io::Result<Contents>;

    /// The path to [`read`](Self::read) for what a model calls `relative`, which may have either kind of slash.
    ///
    /// Models that were made on Windows often have the wrong letter case, so it helps to ignore that.
    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        Some(joined(folder, relative)).filter(|path| self.size(path).is_some())
    }
}

/// The bytes of a file, in whatever holds them.
pub struct Contents(Box<dyn AsRef<[u8]> + Send + Sync>);

impl Contents {
    /// Takes a `Vec<u8>`, an `Arc<[u8]>` or anything else that owns bytes.
    pub fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Box::new(bytes))
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

/// A [`Resolver`] of files that are in memory already. The default one has no files.
///
/// Like the file system's resolver, it finds a name in any letter case, and prefers the exact one.
#[derive(Clone, Default)]
pub struct MemoryFiles {
    /// By normalised path in lower case, then by normalised path.
    files: BTreeMap<String, BTreeMap<String, MemoryFile>>,
}

#[derive(Clone)]
struct MemoryFile {
    /// As it was inserted.
    path: PathBuf,
    bytes: Arc<[u8]>,
}

impl MemoryFiles {
    /// Adds a file, or replaces the one of that path.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Arc<[u8]>>) {
        self.add(MemoryFile { path: path.as_ref().to_owned(), bytes: bytes.into() });
    }

    fn add(&mut self, file: MemoryFile) {
        let key = normalised(&file.path);
        self.files.entry(key.to_lowercase()).or_default().insert(key, file);
    }

    fn get(&self, path: &Path) -> Option<&MemoryFile> {
        let key = normalised(path);
        let spellings = self.files.get(&key.to_lowercase())?;
        spellings.get(&key).or_else(|| spellings.values().next())
    }
}

impl Resolver for MemoryFiles {
    fn size(&self, path: &Path) -> Option<u64> {
        self.get(path).map(|file| file.bytes.len() as u64)
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        self.get(path).map(|file| Contents::new(file.bytes.clone())).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// Gives each file one path however it is spelled, so that importers name it alike and notice a repeat.
    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        self.get(&joined(folder, relative)).map(|file| file.path.clone())
    }
}

/// Collects an export, to import it again.
impl FromIterator<OutputFile> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = OutputFile>>(outputs: I) -> Self {
        let mut files = Self::default();
        outputs.into_iter().for_each(|output| files.insert(output.path, output.bytes));
        files
    }
}

impl fmt::Debug for MemoryFiles {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.files.values().flat_map(BTreeMap::values).map(|file| &file.path)).finish()
    }
}

/// With one kind of slash, and no `.` or `..` that can be resolved.
fn normalised(path: &Path) -> String {
    joined(Path::new(""), &path.to_string_lossy()).to_string_lossy().into_owned()
}

/// The components of a relative path with either kind of slash.
pub fn steps(relative: &str) -> impl Iterator<Item = &str> {
    relative.split(['/', '\\']).filter(|step| !["", "."].contains(step))
}

/// Joins the two and resolves each `..`, which only a real file system would do itself.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for step in steps(relative) {
        if step == ".." && path.file_name().is_some() { _ = path.pop() } else { path.push(step) }
    }
    path
}

/// Reads a file, refusing an empty one and a Git LFS pointer.
pub fn read_from(resolver: &dyn Resolver, path: &Path) -> Result<Contents> {
    let contents = resolver.read(path).map_err(|cause| {
        let (message, help) = match cause.kind() {
            io::ErrorKind::NotFound => ("the file does not exist".to_owned(), "check the path"),
            io::ErrorKind::IsADirectory => ("this is a folder, not a file".to_owned(), "name a file inside it"),
            _ => (format!("cannot read the file: {cause}"), "check the path and the file's permissions"),
        };
        Error::new("unreadable-file", message).help(help).in_file(path)
    })?;
    require_contents(&contents).map_err(|error| error.in_file(path))?;
    Ok(contents)
}

/// Refuses an empty file, and a Git LFS pointer.
pub fn require_contents(bytes: &[u8]) -> Result<()> {
    if bytes.is_empty() {
        return Err(Error::new("empty-file", "the file is empty").help("export or copy it again"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(Error::new("git-lfs-pointer", "this is a Git LFS pointer, not the file that it stands for")
            .help("run `git lfs install` and `git lfs pull` in its repository"));
    }
    Ok(())
}
