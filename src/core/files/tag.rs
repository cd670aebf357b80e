//! A short text that a file carries beside its bytes: an extended attribute, or on Windows an alternate data stream.
//!
//! It follows the file through a rename and through an edit in place. Most ways of copying lose it.

use std::path::Path;

pub(super) use system::set;

/// What a file's tag says.
#[derive(Debug, PartialEq, Eq)]
pub enum Tag {
    /// The file system keeps no tags.
    Unsupported,
    Absent,
    Present(String),
}

impl Tag {
    pub fn of(path: &Path) -> Self {
        system::get(path)
    }

    /// Empties a file's tag, if it has one of its own and is no link to another's.
    pub fn clear(path: &Path) {
        if !path.is_symlink() && matches!(Self::of(path), Self::Present(_)) {
            set(path, "");
        }
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod system {
    use rustix::fs::{XattrFlags, lgetxattr, setxattr};
    use rustix::io::Errno;

    use super::{Path, Tag};

    const ATTRIBUTE: &str = "user.sinew";
    /// One block of ext4, which is all that it gives a file's attributes.
    const MAX_TAG_BYTES: usize = 4096;

    pub(super) fn get(path: &Path) -> Tag {
        let mut bytes = [0; MAX_TAG_BYTES];
        match lgetxattr(path, ATTRIBUTE, &mut bytes[..]) {
            Ok(length) => Tag::Present(String::from_utf8_lossy(&bytes[..length]).into_owned()),
            Err(Errno::NOTSUP) => Tag::Unsupported,
            Err(_) => Tag::Absent,
        }
    }

    /// A file is whole without its tag, so failure is no error.
    pub(in crate::files) fn set(path: &Path, text: &str) {
        let _ = setxattr(path, ATTRIBUTE, text.as_bytes(), XattrFlags::empty());
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod system {
    use std::ffi::OsString;
    use std::{fs, io};

    use super::{Path, Tag};

    fn stream_of(path: &Path) -> Option<OsString> {
        cfg!(windows).then(|| [path.as_os_str(), ":sinew".as_ref()].into_iter().collect())
    }

    pub(super) fn get(path: &Path) -> Tag {
        match stream_of(path).map(fs::read_to_string) {
            Some(Ok(text)) => Tag::Present(text),
            Some(Err(cause)) if cause.kind() == io::ErrorKind::NotFound => Tag::Absent,
            _ => Tag::Unsupported,
        }
    }

    /// A file is whole without its tag, so failure is no error.
    pub(in crate::files) fn set(path: &Path, text: &str) {
        let _ = stream_of(path).map(|stream| fs::write(stream, text));
    }
}
