//! Reading from the file system.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use memmap2::Mmap;

use super::resolver::{Contents, Resolver, read_from, steps};
use crate::diagnostic::Result;

/// Below this size, reading a file is quicker than mapping it.
const MAP_FROM_BYTES: u64 = 1 << 18;

static MAY_MAP: AtomicBool = AtomicBool::new(true);

/// For a process that runs while people save its inputs. Cutting a mapped file short kills the reader on Unix, and
/// fails the writer on Windows.
pub fn stop_mapping() {
    MAY_MAP.store(false, Ordering::Relaxed);
}

/// The [`Resolver`] of real files. It finds a name in any letter case.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileSystem;

impl Resolver for FileSystem {
    fn size(&self, path: &Path) -> Option<u64> {
        path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        // Asked before opening, because opening a pipe can block for ever.
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut file = File::open(path)?;
        if metadata.len() >= MAP_FROM_BYTES && MAY_MAP.load(Ordering::Relaxed) {
            // SAFETY: the map is read-only and lives only while one file is imported. Like every tool that
            // maps its input, we rely on nobody truncating the file in that time.
            #[allow(unsafe_code)]
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Contents::new(map));
            }
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Contents::new(bytes))
    }

    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        steps(relative).try_fold(folder.to_owned(), |folder, name| in_any_case(&folder.join(name)))
    }
}

/// The path if it exists, or else the one that differs from it only in the letter case of its last name.
pub fn in_any_case(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return Some(path.to_owned());
    }
    let wanted = path.file_name()?.to_string_lossy().to_lowercase();
    let names = path.with_file_name(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min().map(|name| path.with_file_name(name))
}

/// [`read_from`] the file system.
pub fn read(path: &Path) -> Result<Contents> {
    read_from(&FileSystem, path)
}
