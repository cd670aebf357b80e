//! The bytes behind a document: its buffers, and the views into them.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use sinew_core::diagnostic::{Error, Help, Result, Setting};
use sinew_core::files::{self, Contents};
use sinew_core::help;

use super::meshopt;
use super::schema::{self, Document, item, malformed};
use crate::import::limits::Budget;
use crate::import::{Context, images};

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

pub(super) enum BufferBytes<'a> {
    Embedded(Cow<'a, [u8]>),
    External(Contents),
}

impl BufferBytes<'_> {
    pub(super) const EMPTY: Self = Self::Embedded(Cow::Borrowed(&[]));
}

impl Deref for BufferBytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Embedded(bytes) => bytes,
            Self::External(contents) => contents,
        }
    }
}

/// A document with its buffers loaded.
pub(super) struct LoadedDocument<'a> {
    pub(super) document: &'a Document,
    pub(super) budget: &'a Budget,
    buffers: Vec<BufferBytes<'a>>,
    total_bytes: usize,
    /// Per buffer view, its bytes if it was compressed.
    decompressed: Vec<Option<Vec<u8>>>,
}

impl<'a> LoadedDocument<'a> {
    pub(super) fn load<'c: 'a>(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        context: &mut Context<'c>,
    ) -> Result<Self> {
        let buffers = document.buffers.iter().enumerate().map(|(index, buffer)| {
            load_buffer(buffer, binary_chunk.filter(|_| index == 0), context)
                .map_err(|e| e.at(format!("buffer {index}")))
        });
        let buffers = buffers.collect::<Result<_>>()?;
        let mut data = Self { document, budget: context.budget, buffers, total_bytes: 0, decompressed: Vec::new() };
        data.decompressed = super::read_each(
            "buffer view",
            &document.buffer_views,
            |_| &None,
            |view| meshopt::decompress(&data, view),
        )?;
        let stored = data.buffers.iter().map(|buffer| buffer.len());
        data.total_bytes = stored.chain(data.decompressed.iter().flatten().map(Vec::len)).sum();
        Ok(data)
    }

    /// The size of all buffers together.
    pub(super) fn total_bytes(&self) -> usize {
        self.total_bytes
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        self.decompressed[index]
            .as_deref()
            .map_or_else(|| self.slice(view.buffer, view.byte_offset, view.byte_length), Ok)
    }

    pub(super) fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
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

fn load_buffer<'a>(buffer: &schema::Buffer, chunk: Option<&'a [u8]>, context: &mut Context) -> Result<BufferBytes<'a>> {
    match (&buffer.uri, chunk) {
        (None, Some(chunk)) => Ok(BufferBytes::Embedded(chunk.into())),
        _ if meshopt::is_fallback(buffer) => meshopt::load_fallback(buffer, context),
        (Some(uri), _) => load_uri(uri, context),
        (None, None) => Ok(BufferBytes::EMPTY),
    }
}

pub(super) fn load_uri(uri: &str, context: &mut Context) -> Result<BufferBytes<'static>> {
    let written = match Resource::parse(uri)? {
        Resource::Embedded(bytes) => return Ok(BufferBytes::Embedded(bytes.into())),
        Resource::Path(written) => written,
    };
    let path = find_buffer([&written, uri], context)?;
    context.read_side_file(&path).map(BufferBytes::External)
}

/// Any bytes can pass for vertices, so a model may name only what is plainly its own: a file in or below its
/// folder that ends as buffers do, or is named after the model. The user may name other folders to search.
///
/// `spellings` are the URI decoded and as it stands, since some exporters do not escape a `%`.
fn find_buffer(spellings @ [written, _]: [&str; 2], context: &Context) -> Result<PathBuf> {
    const EXTENSIONS: [&str; 3] = ["bin", "glbin", "glbuf"];
    let foreign_buffer =
        |cause: &str, help: Help| Error::new("foreign-buffer", format!("the buffer `{written}` {cause}")).help(help);
    let name = PathBuf::from(written.rsplit(['/', '\\']).next().unwrap_or_default());
    if !EXTENSIONS.contains(&&*files::extension_of(&name)) && files::stem_of(&name) != files::stem_of(context.path) {
        return Err(foreign_buffer(
            "is not named like one",
            help!["end its name in `.bin` and correct its `uri`, or export a GLB"],
        ));
    }
    let is_inside =
        |path: &&str| images::is_relative(path) && path.split(['/', '\\']).all(|part| part.trim_end() != "..");

    let inside = spellings.into_iter().filter(is_inside).filter(|_| is_inside(&written));
    let beside = inside.filter_map(|path| context.resolver.find(context.folder(), path));
    let search_folders = context.options.texture_dirs.iter().filter(|_| images::is_relative(&name.to_string_lossy()));
    beside
        .chain(search_folders.filter_map(|folder| context.resolver.find(folder, &name.to_string_lossy())))
        .next()
        .ok_or_else(|| {
            if is_inside(&written) {
                Error::new("missing-buffer", format!("the buffer `{written}` is missing"))
                    .help("copy it along with the `.gltf` file, or export a GLB, which holds its own buffers")
            } else {
                let help = help![
                    "name its folder with ",
                    Setting::TEXTURE_DIR,
                    ", or put it beside the model and correct its `uri`"
                ];
                foreign_buffer("is not named by a relative path inside the model's folder", help)
            }
        })
}
