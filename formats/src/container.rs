//! What the formats share: a header, a checksum and tagged sections.

use crate::bytes::{Reader, Writer};
use crate::error::{Error, Result, require};

const VERSION: u32 = 1;
const HEADER_BYTES: usize = 16;

pub(crate) type Tag = [u8; 4];

/// One of the native formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A skeleton.
    Rig,
    /// A mesh with its materials.
    Skin,
    /// One animation.
    Clip,
    /// A character's sliders.
    Shape,
    /// How one rig plays the clips of another.
    BoneMap,
    /// How several characters act together.
    Interaction,
}

impl FileKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Rig, Self::Skin, Self::Clip, Self::Shape, Self::BoneMap, Self::Interaction];

    /// The kind of file that the bytes start like.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| bytes.starts_with(kind.magic()))
    }

    /// The usual file extension, without its dot.
    pub fn extension(self) -> &'static str {
        ["rig", "skin", "clip", "shape", "bonemap", "pair"][self as usize]
    }

    fn magic(self) -> &'static Tag {
        [b"\x89RIG", b"\x89SKN", b"\x89CLP", b"\x89SHP", b"\x89MAP", b"\x89PAR"][self as usize]
    }
}

fn checksum(file: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file[..12]);
    hasher.update(&file[HEADER_BYTES..]);
    hasher.finalize()
}

pub(crate) struct Section<'a> {
    tag: Tag,
    pub(crate) length: usize,
    /// The payload and all of the file after it.
    pub(crate) onwards: &'a [u8],
}

pub(crate) struct Sections<'a>(Vec<Section<'a>>);

impl<'a> Sections<'a> {
    pub(crate) fn parse(file: &'a [u8], kind: FileKind, known: &[Tag]) -> Result<Self> {
        let mut reader = Reader::new(file);
        check_header(&mut reader, kind)?;
        let mut sections = Vec::<Section>::new();
        while !reader.remaining().is_empty() {
            let (tag, length) = (reader.array()?, reader.u32()? as usize);
            if known.contains(&tag) {
                require(sections.iter().all(|earlier| earlier.tag != tag), "a section occurs twice")?;
                sections.push(Section { tag, length, onwards: reader.remaining() });
            } else if !tag[0].is_ascii_lowercase() {
                return Err(Error::UnknownSection(tag));
            }
            reader.take(length)?;
            reader.align()?;
        }
        Ok(Self(sections))
    }

    pub(crate) fn find(&self, tag: Tag) -> Result<&Section<'a>> {
        self.0.iter().find(|section| section.tag == tag).ok_or(Error::Malformed("a section is missing"))
    }

    pub(crate) fn reader(&self, tag: Tag) -> Result<Reader<'a>> {
        self.find(tag).map(|section| Reader::new(&section.onwards[..section.length]))
    }

    /// The items of a section that holds one list, and that is left out when the list is empty.
    pub(crate) fn list<T>(&self, tag: Tag, item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.reader(tag).map_or(Ok(Vec::new()), |mut reader| reader.list(item))
    }
}

fn check_header(reader: &mut Reader, kind: FileKind) -> Result<()> {
    let file = reader.remaining();
    if file.iter().zip(kind.magic()).any(|(byte, magic)| byte != magic) {
        return Err(Error::NotA(kind));
    }
    if file.len() < HEADER_BYTES {
        return Err(Error::WrongLength { expected: HEADER_BYTES, found: file.len() });
    }
    let (_, version, length, sum) = (reader.u32()?, reader.u32()?, reader.u32()? as usize, reader.u32()?);
    if version > VERSION {
        Err(Error::NewerVersion(version))
    } else if length != file.len() {
        Err(Error::WrongLength { expected: length, found: file.len() })
    } else if sum != checksum(file) {
        Err(Error::Checksum)
    } else {
        require(version == VERSION, "there is no version 0")
    }
}

pub(crate) struct FileWriter(Writer);

impl FileWriter {
    pub(crate) fn new(kind: FileKind) -> Self {
        let mut file = Writer::default();
        file.raw(kind.magic()).u32(VERSION).raw(&[0; 8]);
        Self(file)
    }

    pub(crate) fn section(&mut self, tag: Tag, fill: impl FnOnce(&mut Writer) -> &mut Writer) {
        let start = self.0.raw(&tag).u32(0).0.len();
        let length = fill(&mut self.0).0.len() - start;
        self.0.align().0[start - 4..start].copy_from_slice(&(length as u32).to_le_bytes());
    }

    pub(crate) fn list<T>(
        &mut self,
        tag: Tag,
        items: &[T],
        item: impl for<'w> Fn(&'w mut Writer, &T) -> &'w mut Writer,
    ) {
        if !items.is_empty() {
            self.section(tag, |out| out.list(items, item));
        }
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        let mut file = self.0.0;
        let length = u32::try_from(file.len()).map_err(|_| Error::Malformed("a file cannot hold 4 GiB"))?;
        file[8..12].copy_from_slice(&length.to_le_bytes());
        let sum = checksum(&file);
        file[12..HEADER_BYTES].copy_from_slice(&sum.to_le_bytes());
        Ok(file)
    }
}
