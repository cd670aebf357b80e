use std::fs::File;
use std::io::{ErrorKind, Read};
use std::ops::Deref;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use memmap2::Mmap;

use crate::diagnostic::{Error, Result};

/// Below this size, reading a file is quicker than mapping it.
const MAP_FROM_BYTES: u64 = 1 << 18;

static MAY_MAP: AtomicBool = AtomicBool::new(true);

/// For a process that runs while people save its inputs. Cutting a mapped file short kills the reader on Unix, and
/// fails the writer on Windows.
pub(crate) fn stop_mapping() {
    MAY_MAP.store(false, Ordering::Relaxed);
}

/// The bytes of an input file.
pub(crate) enum Contents {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

/// Reads a file, refusing those that cannot hold anything: empty ones and Git LFS pointers.
pub(crate) fn read(path: &Path) -> Result<Contents> {
    let contents = load(path).map_err(|cause| {
        let (message, help) = match cause.kind() {
            ErrorKind::NotFound => ("the file does not exist".to_owned(), "check the path"),
            _ if path.is_dir() => ("this is a folder, not a file".to_owned(), "name a file inside it"),
            _ => (format!("cannot read the file: {cause}"), "check the path and the file's permissions"),
        };
        Error::new("unreadable-file", message).help(help).in_file(path)
    })?;
    if contents.is_empty() {
        return Err(Error::new("empty-file", "the file is empty").help("export or copy it again").in_file(path));
    }
    if contents.starts_with(b"version https://git-lfs") {
        return Err(Error::new("git-lfs-pointer", "this is a Git LFS pointer, not the file that it stands for")
            .help("run `git lfs install` and `git lfs pull` in its repository")
            .in_file(path));
    }
    Ok(contents)
}

fn load(path: &Path) -> std::io::Result<Contents> {
    // Asked before opening, because opening a pipe can block for ever.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    let mut file = File::open(path)?;
    if metadata.len() >= MAP_FROM_BYTES && MAY_MAP.load(Ordering::Relaxed) {
        // SAFETY: the map is read-only and lives only while one file is imported. Like every tool that
        // maps its input, we rely on nobody truncating the file in that time.
        #[allow(unsafe_code)]
        if let Ok(map) = unsafe { Mmap::map(&file) } {
            return Ok(Contents::Mapped(map));
        }
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Contents::Read(bytes))
}

/// In lower case, without the dot; empty if there is none.
pub(crate) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The file's name without its folder or extension.
pub(crate) fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// As text, with the slashes that every system takes.
pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
