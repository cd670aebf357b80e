//! The bytes behind a document: its buffers, and the views into them.

use std::borrow::Cow;
use std::ops::Deref;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::meshopt::{self, Compressed};
use super::schema::{self, Document, item, malformed};
use crate::diagnostic::{Error, Result};
use crate::files::{self, Contents};
use crate::import::{Context, pictures};

/// What a `uri` stands for.
pub(super) enum Resource {
    Embedded(Vec<u8>),
    Path(String),
}

impl Resource {
    pub(super) fn parse(uri: &str) -> Result<Self> {
        let Some(data) = uri.strip_prefix("data:") else {
            return Ok(Self::Path(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned()));
        };
        let (media_type, payload) = data.split_once(',').ok_or_else(|| malformed("a `data:` URI has no comma"))?;
        if !media_type.ends_with("base64") {
            return Ok(Self::Embedded(percent_encoding::percent_decode_str(payload).collect()));
        }
        let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(payload);
        bytes.map(Self::Embedded).map_err(|cause| malformed(format!("embedded data is not base64: {cause}")))
    }
}

enum Buffer<'a> {
    Inside(Cow<'a, [u8]>),
    Beside(Contents),
}

impl Deref for Buffer<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Inside(bytes) => bytes,
            Self::Beside(contents) => contents,
        }
    }
}

/// A document with its buffers loaded.
pub(super) struct Data<'a> {
    pub(super) document: &'a Document,
    buffers: Vec<Buffer<'a>>,
    /// Per buffer view, its bytes if it was compressed.
    decompressed: Vec<Option<Vec<u8>>>,
}

impl<'a> Data<'a> {
    pub(super) fn load(document: &'a Document, binary_chunk: Option<&'a [u8]>, context: &mut Context) -> Result<Self> {
        let buffers = document.buffers.iter().enumerate().map(|(index, buffer)| {
            load_buffer(buffer, binary_chunk.filter(|_| index == 0), context)
                .map_err(|e| e.at(format!("buffer {index}")))
        });
        let mut data = Self { document, buffers: buffers.collect::<Result<_>>()?, decompressed: Vec::new() };
        data.decompressed =
            super::read_each("buffer view", &document.buffer_views, |_| &None, |view| data.decompress(view))?;
        Ok(data)
    }

    fn decompress(&self, view: &schema::BufferView) -> Result<Option<Vec<u8>>> {
        let Some(source) = Compressed::of(view)? else { return Ok(None) };
        source.decode(self.slice(source.buffer, source.byte_offset, source.byte_length)?).map(Some)
    }

    /// The size of all buffers together.
    pub(super) fn total_bytes(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.len()).chain(self.decompressed.iter().flatten().map(Vec::len)).sum()
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        self.decompressed[index]
            .as_deref()
            .map_or_else(|| self.slice(view.buffer, view.byte_offset, view.byte_length), Ok)
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let bytes = item(&self.buffers, buffer, "buffer")?;
        bytes.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let uri = self.document.buffers[buffer].uri.as_deref().filter(|uri| !uri.starts_with("data:"));
            let name = uri.map_or(buffer.to_string(), |uri| format!("`{uri}`"));
            let (has, needed) = (bytes.len(), offset.saturating_add(length));
            Error::new(
                "truncated-file",
                format!("buffer {name} is truncated: it has {has} bytes, and {needed} are needed"),
            )
            .help("copy or export it again")
        })
    }
}

fn load_buffer<'a>(buffer: &schema::Buffer, chunk: Option<&'a [u8]>, context: &mut Context) -> Result<Buffer<'a>> {
    // The uncompressed stand-in for compressed views is never needed, and often not shipped.
    let is_fallback = |name: &&str| buffer.extensions.get(*name).is_some_and(|extension| extension["fallback"] == true);
    let Some(uri) = buffer.uri.as_ref().filter(|_| !meshopt::EXTENSIONS.iter().any(is_fallback)) else {
        return Ok(Buffer::Inside(chunk.unwrap_or_default().into()));
    };
    let written = match Resource::parse(uri)? {
        Resource::Embedded(bytes) => return Ok(Buffer::Inside(bytes.into())),
        Resource::Path(written) => written,
    };
    if !pictures::is_relative(&written) {
        return Err(Error::new("foreign-buffer", format!("the buffer `{written}` is not named by a relative path"))
            .help("put the buffer beside the model and correct its `uri`, or export a GLB"));
    }
    let find = |name| pictures::descend(context.folder(), name, &context.options.trail);
    // Some exporters do not escape a `%` in a file name.
    let path = find(&written).or_else(|| find(uri)).ok_or_else(|| {
        Error::new("missing-buffer", format!("the buffer `{written}` is missing"))
            .help("copy it along with the `.gltf` file, or export a GLB, which holds its own buffers")
    })?;
    context.options.trail.opens(&path);
    let contents = files::read(&path)?;
    context.sources.push(path);
    Ok(Buffer::Beside(contents))
}
