//! Puts a document, its buffer and its images into one `.glb` file, or a `.gltf` with files beside it.

use std::path::Path;

use base64::Engine;
use gltf::binary::{Glb, Header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::{Image, Json};

use super::animation::Animation;
use super::buffer::{Accessor, Buffer, Usage, View};
use super::material::media_type;
use super::object::Object;

/// The file's header and those of its two chunks, and the most padding that the chunks can need.
const MAX_GLB_OVERHEAD_BYTES: usize = 12 + 2 * (8 + 3);

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// Everything but the images and the description of the buffer, which depend on the container.
pub(super) struct Document {
    pub(super) fields: Object,
    pub(super) animations: Vec<Animation>,
    pub(super) buffer: Buffer,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Root {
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
    pub(super) fn into_glb(mut self, images: &[Image]) -> Result<Vec<u8>> {
        let images = images
            .iter()
            .map(|image| describe(image).with("bufferView", self.buffer.view(&image.bytes, Usage::Other)))
            .collect();
        let binary = std::mem::take(&mut self.buffer.bytes);
        let root = self.finish(images, binary.len(), None);
        let json = serde_json::to_vec(&root).map_err(unwritable)?;
        // The writer works out the length itself, and would let it wrap around.
        let total = json.len().saturating_add(binary.len()).saturating_add(MAX_GLB_OVERHEAD_BYTES);
        let length = u32::try_from(total).map_err(|_| {
            Error::new("output-too-large", format!("a GLB cannot hold {total} bytes"))
                .help("write a `.gltf` file instead")
        })?;
        let header = Header { magic: *b"glTF", version: 2, length };
        Glb { header, json: json.into(), bin: (!binary.is_empty()).then(|| binary.into()) }.to_vec().map_err(unwritable)
    }

    /// The files beside the document start with its name, so that two outputs can share a folder.
    pub(super) fn into_gltf(mut self, images: &[Image], path: &Path, embed: bool) -> Result<Vec<OutputFile>> {
        let (stem, mut names, mut outputs) = (files::stem_of(path), FileNames::default(), Vec::new());
        let mut store = |name: String, media_type: &str, bytes: Vec<u8>| {
            if embed {
                return format!("data:{media_type};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
            }
            outputs.push(OutputFile { path: path.with_file_name(&name), bytes });
            utf8_percent_encode(&name, ESCAPED_IN_URIS).to_string()
        };
        let mut described = Vec::new();
        for image in images {
            let name = format!("{stem}_{}", names.claim(&image.name, image.format.extension()));
            described.push(describe(image).with("uri", store(name, media_type(image.format), image.bytes.to_vec())));
        }
        let binary = std::mem::take(&mut self.buffer.bytes);
        let byte_length = binary.len();
        let uri = (byte_length > 0).then(|| store(format!("{stem}.bin"), "application/octet-stream", binary));
        let root = self.finish(described, byte_length, uri);
        // The document comes last, so that it never names a file that is not there yet.
        let text = serde_json::to_string_pretty(&root).map_err(unwritable)? + "\n";
        outputs.push(OutputFile { path: path.to_owned(), bytes: text.into_bytes() });
        Ok(outputs)
    }

    fn finish(self, images: Vec<Object>, byte_length: usize, uri: Option<String>) -> Root {
        let Self { fields, animations, buffer: Buffer { views, mut accessors, fallback_length, .. } } = self;
        let own = (byte_length > 0).then(|| Object::default().with("byteLength", byte_length).with("uri", uri));
        let fallback = (fallback_length > 0).then(|| {
            let extension = serde_json::json!({"EXT_meshopt_compression": {"fallback": true}});
            Object::default().with("byteLength", fallback_length).with("extensions", extension)
        });
        let mut fields: Json =
            fields.with("images", images).with("buffers", Vec::from_iter(own.into_iter().chain(fallback))).into();
        if fallback_length > 0 {
            ["nodes", "materials"].into_iter().for_each(|key| fields.get_mut(key).into_iter().for_each(shorten_floats));
            accessors
                .iter_mut()
                .flat_map(|it| it.min.iter_mut().chain(&mut it.max))
                .for_each(|it| *it = shortened(*it));
        }
        Root { fields, animations, accessors, buffer_views: views }
    }
}

/// Drops the digits that a float gained by being widened.
fn shortened(wide: f64) -> f64 {
    (wide as f32).to_string().parse().unwrap_or(wide)
}

fn shorten_floats(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(shorten_floats),
        Json::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, it)| shorten_floats(it))
        }
        Json::Number(number) if number.is_f64() => *value = number.as_f64().map(shortened).into(),
        _ => {}
    }
}

fn describe(image: &Image) -> Object {
    Object::named(&image.name, &None).with("mimeType", media_type(image.format))
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::new("cannot-write", format!("cannot write the document: {cause}"))
}
