use std::fmt;

use crate::FileKind;

/// Why a file cannot be loaded or written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start like a file of this kind.
    NotA(FileKind),
    /// The file has lost or gained bytes since it was written.
    WrongLength {
        /// The length that it was written with, or that of a header if even that is incomplete.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// The bytes do not match their checksum.
    Checksum,
    /// The file has this version, which came after the reader's.
    NewerVersion(u32),
    /// The file cannot be used without this section, which the reader does not know.
    UnknownSection([u8; 4]),
    /// The file was packed for a rig with other joints.
    WrongRig,
    /// The file was packed for the same joints in another rest pose, or with other morph slots.
    WrongRestPose,
    /// The contents break a rule of the format.
    Malformed(&'static str),
    /// The file needs this cargo feature of the runtime, which is off.
    MissingFeature(&'static str),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotA(kind) => write!(out, "this is not a `.{}` file", kind.extension()),
            Self::WrongLength { expected, found } if found < expected => {
                write!(out, "the file is truncated: it has {found} of {expected} bytes")
            }
            Self::WrongLength { expected, found } => {
                write!(out, "the file is damaged: it has {found} bytes, but was written with {expected}")
            }
            Self::Checksum => write!(out, "the file is damaged: it does not match its checksum"),
            Self::NewerVersion(version) => {
                write!(out, "the file has format version {version}, which is newer than this reader")
            }
            Self::UnknownSection(tag) => {
                write!(out, "the file needs its section `{}`, which is newer than this reader", tag.escape_ascii())
            }
            Self::WrongRig => write!(out, "the file was packed for another rig, with other joints"),
            Self::WrongRestPose => {
                write!(out, "the file was packed for another rig, with these joints but another rest pose")
            }
            Self::Malformed(rule) => write!(out, "the contents are not valid: {rule}"),
            Self::MissingFeature(name) => write!(out, "the file needs the runtime's cargo feature `{name}`"),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Malformed(otherwise)) }
}
