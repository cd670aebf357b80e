//! Reading from the file system.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memmap2::{Mmap, MmapMut};

use super::any_case::in_any_case;
use super::resolver::{Contents, Resolver, read_from, steps};
use crate::diagnostic::Result;

/// The size of a huge page on x86-64, and on ARM with 4 kB pages.
const HUGE_PAGE_BYTES: u64 = 2 << 20;
/// A smaller file goes on the heap, since it would leave most of a huge page empty.
const MAP_FROM_BYTES: u64 = HUGE_PAGE_BYTES / 2;
/// How often a file is read before giving up on one that keeps changing. One save spoils one attempt, or two.
const READ_ATTEMPTS: usize = 3;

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
        for _ in 0..READ_ATTEMPTS {
            if let Some(contents) = read_unchanged(File::open(path)?)? {
                return Ok(contents);
            }
        }
        Err(io::Error::other("another program keeps changing it"))
    }

    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        steps(relative).try_fold(folder.to_owned(), |folder, name| in_any_case(&folder.join(name)))
    }
}

/// `None` if the file changed meanwhile, since the bytes may then be a mix of two versions.
fn read_unchanged(mut file: File) -> io::Result<Option<Contents>> {
    let before = file.metadata()?;
    let contents = if before.len() < MAP_FROM_BYTES {
        // This reserves the file's exact size.
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Contents::new(bytes)
    } else if let Some(map) = map_immutable(&file) {
        Contents::new(map)
    } else {
        match HugePageBuffer::read(&mut file, before.len()) {
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            buffer => Contents::new(buffer?),
        }
    };
    let version = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
    Ok((version(&file.metadata()?) == version(&before)).then_some(contents))
}

/// Anonymous memory for a large file. Most of the cost of a read is page faults, and with huge pages there are few.
struct HugePageBuffer {
    map: MmapMut,
    length: usize,
}

impl HugePageBuffer {
    fn read(file: &mut File, length: u64) -> io::Result<Self> {
        let size = usize::try_from(length.next_multiple_of(HUGE_PAGE_BYTES)).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let (mut map, length) = (MmapMut::map_anon(size)?, length as usize);
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        file.read_exact(&mut map[..length])?;
        Ok(Self { map, length })
    }
}

impl AsRef<[u8]> for HugePageBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.map[..self.length]
    }
}

/// Maps a file only if nobody can change it: truncating a mapped file kills the reader on Unix, and fails the writer
/// on Windows.
fn map_immutable(file: &File) -> Option<Mmap> {
    // SAFETY: the map is read-only, and the kernel lets no process write to the file or truncate it.
    #[allow(unsafe_code)]
    is_immutable(file).then(|| unsafe { Mmap::map(file) }.ok()).flatten()
}

/// A read-only mount is not enough, since a container's is often a view of a folder that its host writes to.
#[cfg(target_os = "linux")]
fn is_immutable(file: &File) -> bool {
    use rustix::fs::{SealFlags, fcntl_get_seals, fstatfs};
    /// The magic numbers of SquashFS, EROFS and ISO 9660, which cannot be written to at all.
    const IMAGE_FILE_SYSTEMS: [u32; 3] = [0x7371_7368, 0xe0f5_e1e2, 0x9660];
    fstatfs(file).is_ok_and(|system| IMAGE_FILE_SYSTEMS.contains(&(system.f_type as u32)))
        || fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SealFlags::SHRINK | SealFlags::WRITE))
}

#[cfg(not(target_os = "linux"))]
fn is_immutable(_: &File) -> bool {
    false
}

/// [`read_from`] the file system.
pub fn read(path: &Path) -> Result<Contents> {
    read_from(&FileSystem, path)
}
