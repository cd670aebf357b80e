//! Gets the document and the binary chunk out of a `.glb` or `.gltf` file.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sinew_core::diagnostic::{Error, Result};

use super::schema::{Document, malformed};

const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub(super) fn open(bytes: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (json, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    let document = parse(json)?;
    match document.asset.version.split('.').next() {
        Some("2") => Ok((document, binary)),
        Some("") | None => Err(Error::new("unknown-format", "this JSON file is not glTF: it has no `asset.version`")
            .help("give a glTF 2.0, FBX or BVH file")),
        Some(_) => Err(old_version(&document.asset.version)),
    }
}

/// The JSON of a file that has been opened, with all that the schema leaves out.
pub(super) fn untyped(bytes: &[u8]) -> serde_json::Value {
    let json = if bytes.starts_with(b"glTF") { split_glb(bytes).map_or(&[][..], |(json, _)| json) } else { bytes };
    serde_json::from_str(trimmed(&String::from_utf8_lossy(json))).unwrap_or_default()
}

fn trimmed(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches('\0')
}

fn old_version(version: &str) -> Error {
    Error::new("unsupported-version", format!("this is glTF {version}, and sinew reads only 2.0"))
        .help("export it again as glTF 2.0")
}

fn parse(json: &[u8]) -> Result<Document> {
    // Some writers pad with zeros, and some let text that is not UTF-8 into names.
    let text = String::from_utf8_lossy(json);
    let text = trimmed(&text);
    serde_json::from_str(text).map_err(|cause| {
        let place = format!("line {}, column {}", cause.line(), cause.column());
        if cause.is_eof() {
            return truncated("the JSON ends early").at(place);
        }
        if let Some(version) = stated_version(text).filter(|version| version.starts_with('1')) {
            return old_version(&version);
        }
        let path = path_to(text, &cause).map_or_else(String::new, |path| format!(" in `{path}`"));
        let words = cause.to_string();
        let words = words.rsplit_once(" at line ").map_or(&*words, |(words, _)| words);
        malformed(format!("the JSON is not valid glTF{path}: {words}")).at(place)
    })
}

/// The place of an error in well-formed JSON, such as `nodes[2].scale`. Tracking it while parsing would take a quarter
/// longer, or compile the schema twice.
fn path_to(text: &str, error: &serde_json::Error) -> Option<String> {
    let line = text.split('\n').nth(error.line().checked_sub(1)?).filter(|_| error.is_data())?;
    let at = line.as_ptr().wrapping_add(error.column());
    let holds_error = |value: &RawValue| {
        let span = value.get().as_bytes().as_ptr_range();
        (span.start..=span.end).contains(&at)
    };
    let step_into = |outer| match serde_json::from_str::<Vec<&RawValue>>(outer) {
        Ok(items) => {
            (0..).zip(items).find(|(_, it)| holds_error(it)).map(|(index, it)| (format!("[{index}]"), it.get()))
        }
        Err(_) => {
            let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(outer).ok()?;
            fields.into_iter().find(|(_, it)| holds_error(it)).map(|(key, it)| (format!(".{key}"), it.get()))
        }
    };
    let steps = std::iter::successors(step_into(text), |&(_, inner)| step_into(inner));
    let path: String = steps.map(|(step, _)| step).collect();
    path.strip_prefix('.').map(str::to_owned)
}

fn stated_version(text: &str) -> Option<String> {
    let document: serde_json::Value = serde_json::from_str(text).ok()?;
    Some(document["asset"]["version"].as_str()?.to_owned())
}

fn truncated(what: impl std::fmt::Display) -> Error {
    Error::new("truncated-file", format!("the file is truncated: {what}")).help("copy or export it again")
}

/// The JSON chunk, and the binary one if there is one. `gltf` would refuse chunks of other types, which glTF allows.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let at_end = |error: Error| error.at(format!("byte {}", bytes.len()));
    let length = u32_at(bytes, 8).ok_or_else(|| at_end(truncated("it ends inside the GLB header")))?;
    if let Some(version) = u32_at(bytes, 4).filter(|&version| version != 2) {
        return Err(old_version(&version.to_string()));
    }
    if length < GLB_HEADER_BYTES {
        return Err(malformed(format!("the GLB header gives the file's length as {length}")).at("byte 8"));
    }
    if length > bytes.len() {
        return Err(at_end(truncated(format!("its header promises {length} bytes, and it has {}", bytes.len()))));
    }
    let (mut json, mut binary, mut at) = (None, None, GLB_HEADER_BYTES);
    while let Some(size) = u32_at(bytes, at).filter(|_| at + CHUNK_HEADER_BYTES <= length) {
        let start = at + CHUNK_HEADER_BYTES;
        let data = bytes.get(start..).and_then(|rest| rest.get(..size));
        let data = data.ok_or_else(|| truncated("a chunk runs past its end").at(format!("byte {at}")))?;
        match &bytes[at + 4..start] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        at = start + size;
    }
    let json = json.ok_or_else(|| malformed("the GLB has no JSON chunk").at("byte 12"))?;
    Ok((json, binary))
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<usize> {
    bytes.get(offset..)?.first_chunk().map(|word| u32::from_le_bytes(*word) as usize)
}
