//! Puts a document, its buffer and its images into one `.glb` file, or a `.gltf` with files beside it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::buffer::{Buffer, Usage};
use super::material::media_type;
use super::object::Object;
use crate::diagnostic::{Error, Result};
use crate::files::{self, FileNames, OutputFile};
use crate::model::{Image, Json};

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

pub(super) fn glb(document: Object, mut buffer: Buffer, images: &[Image], path: &Path) -> Result<Vec<OutputFile>> {
    let images: Vec<_> = images
        .iter()
        .map(|image| describe(image).with("bufferView", buffer.view(&image.bytes, Usage::Other)))
        .collect();
    let (document, mut binary) = finish(document.with("images", images), buffer, None);
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    binary.resize(binary.len().next_multiple_of(4), 0);

    let chunks = [(b"JSON", text), (b"BIN\0", binary)];
    let chunks = chunks.iter().filter(|(_, data)| !data.is_empty());
    let total = 12 + chunks.clone().map(|(_, data)| 8 + data.len()).sum::<usize>();
    let length = u32::try_from(total).map_err(|_| {
        Error::new("output-too-large", format!("a GLB cannot hold {total} bytes")).help("write a `.gltf` file instead")
    })?;
    let mut bytes = Vec::with_capacity(total);
    bytes.extend([*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].as_flattened());
    for (kind, data) in chunks {
        bytes.extend([(data.len() as u32).to_le_bytes(), **kind].as_flattened());
        bytes.extend(data);
    }
    Ok(vec![OutputFile { path: path.to_owned(), bytes }])
}

/// The files beside the document start with its name, so that two outputs can share a folder.
pub(super) fn gltf(document: Object, buffer: Buffer, images: &[Image], path: &Path) -> Vec<OutputFile> {
    let (stem, mut names, mut outputs) = (files::stem_of(path), FileNames::default(), Vec::new());
    let uri_of = |name: &str| utf8_percent_encode(name, ESCAPED_IN_URIS).to_string();
    let mut described = Vec::new();
    for image in images {
        let own_name = names.claim(&image.name, image.format.extension());
        let name = format!("{stem}_{own_name}");
        described.push(describe(image).with("uri", uri_of(&name)));
        outputs.push(OutputFile { path: path.with_file_name(name), bytes: image.bytes.to_vec() });
    }
    let buffer_name = format!("{stem}.bin");
    let (document, binary) = finish(document.with("images", described), buffer, Some(uri_of(&buffer_name)));
    if !binary.is_empty() {
        outputs.push(OutputFile { path: path.with_file_name(buffer_name), bytes: binary });
    }
    // The document comes last, so that it never names a file that is not there yet.
    outputs.push(OutputFile { path: path.to_owned(), bytes: format!("{document:#}\n").into_bytes() });
    outputs
}

fn describe(image: &Image) -> Object {
    Object::named(&image.name, &None).with("mimeType", media_type(image.format))
}

fn finish(document: Object, Buffer { bytes, views, accessors }: Buffer, uri: Option<String>) -> (Json, Vec<u8>) {
    let buffer = Json::from(Object::default().with("byteLength", bytes.len()).with("uri", uri));
    let buffers = (!bytes.is_empty()).then(|| json!([buffer]));
    (document.with("buffers", buffers).with("bufferViews", views).with("accessors", accessors).into(), bytes)
}
