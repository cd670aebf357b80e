//! Puts a document, its buffer and its images into one `.glb` file, or a `.gltf` with files beside it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::{Image, Json};

use super::animation::Animation;
use super::buffer::{Accessor, Buffer, Usage, View};
use super::material::media_type;
use super::object::Object;

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// Everything but the images and the description of the buffer, which depend on the container.
pub(super) struct Document {
    pub(super) fields: Object,
    pub(super) animations: Vec<Animation>,
    pub(super) buffer: Buffer,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Whole {
    #[serde(flatten)]
    fields: Json,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    animations: Vec<Animation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    accessors: Vec<Accessor>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    buffer_views: Vec<View>,
}

impl Document {
    pub(super) fn into_glb(mut self, images: &[Image], path: &Path) -> Result<Vec<OutputFile>> {
        let images = images
            .iter()
            .map(|image| describe(image).with("bufferView", self.buffer.view(&image.bytes, Usage::Other)))
            .collect();
        let (whole, mut binary) = self.finish(images, None);
        let mut text = serde_json::to_vec(&whole).map_err(unwritable)?;
        text.resize(text.len().next_multiple_of(4), b' ');
        binary.resize(binary.len().next_multiple_of(4), 0);

        let total = 20 + text.len() + if binary.is_empty() { 0 } else { 8 + binary.len() };
        let length = u32::try_from(total).map_err(|_| {
            Error::new("output-too-large", format!("a GLB cannot hold {total} bytes"))
                .help("write a `.gltf` file instead")
        })?;
        let header = [*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes(), (text.len() as u32).to_le_bytes(), *b"JSON"];
        let binary_header = (!binary.is_empty()).then(|| [(binary.len() as u32).to_le_bytes(), *b"BIN\0"].concat());
        // Shifting the buffer up spares a second copy of what may be most of the process's memory.
        binary.splice(..0, [header.as_flattened(), &text, &binary_header.unwrap_or_default()].concat());
        Ok(vec![OutputFile { path: path.to_owned(), bytes: binary }])
    }

    /// The files beside the document start with its name, so that two outputs can share a folder.
    pub(super) fn into_gltf(self, images: &[Image], path: &Path) -> Result<Vec<OutputFile>> {
        let (stem, mut names, mut outputs) = (files::stem_of(path), FileNames::default(), Vec::new());
        let uri_of = |name: &str| utf8_percent_encode(name, ESCAPED_IN_URIS).to_string();
        let mut described = Vec::new();
        for image in images {
            let name = format!("{stem}_{}", names.claim(&image.name, image.format.extension()));
            described.push(describe(image).with("uri", uri_of(&name)));
            outputs.push(OutputFile { path: path.with_file_name(name), bytes: image.bytes.to_vec() });
        }
        let buffer_name = format!("{stem}.bin");
        let (whole, binary) = self.finish(described, Some(uri_of(&buffer_name)));
        if !binary.is_empty() {
            outputs.push(OutputFile { path: path.with_file_name(buffer_name), bytes: binary });
        }
        // The document comes last, so that it never names a file that is not there yet.
        let text = serde_json::to_string_pretty(&whole).map_err(unwritable)? + "\n";
        outputs.push(OutputFile { path: path.to_owned(), bytes: text.into_bytes() });
        Ok(outputs)
    }

    fn finish(self, images: Vec<Object>, uri: Option<String>) -> (Whole, Vec<u8>) {
        let Self { fields, animations, buffer: Buffer { bytes, views, accessors } } = self;
        let buffer =
            (!bytes.is_empty()).then(|| vec![Object::default().with("byteLength", bytes.len()).with("uri", uri)]);
        let fields = fields.with("images", images).with("buffers", buffer).into();
        (Whole { fields, animations, accessors, buffer_views: views }, bytes)
    }
}

fn describe(image: &Image) -> Object {
    Object::named(&image.name, &None).with("mimeType", media_type(image.format))
}

fn unwritable(cause: serde_json::Error) -> Error {
    Error::new("cannot-write", format!("cannot write the document: {cause}"))
}
