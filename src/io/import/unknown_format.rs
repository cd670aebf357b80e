//! Says what a file is when it is not one that sinew reads.

use std::path::Path;

use sinew_core::diagnostic::Error;
use sinew_core::files;

const EXPORT: &str = "export it as FBX or glTF";
const EXTRACT: &str = "extract it, and name the model inside";
const NAME_A_MODEL: &str = "name an FBX, glTF, VRM or BVH file";
const DOWNLOAD: &str = "if a download saved the page in place of the model, download it again";

/// How a file starts, what it then is, and the way out.
const SIGNATURES: [(&[u8], &str, &str); 14] = [
    (b"BLENDER", "a Blender file", EXPORT),
    (b"//Maya ASCII", "a Maya scene", EXPORT),
    (b"FOR4", "a Maya scene", EXPORT),
    (b"FOR8", "a Maya scene", EXPORT),
    (b"\xd0\xcf\x11\xe0", "a 3ds Max scene or an office document", EXPORT),
    (b"PXR-USDC", "a USD file", EXPORT),
    (b"#usda", "a USD file", EXPORT),
    (b"<?xml", "an XML file, perhaps COLLADA", EXPORT),
    (b"<!DOCTYPE", "a web page", DOWNLOAD),
    (b"<html", "a web page", DOWNLOAD),
    (b"PK\x03\x04", "a ZIP archive", EXTRACT),
    (b"\x1f\x8b", "a gzip archive", EXTRACT),
    (b"\x89PNG", "a PNG image", NAME_A_MODEL),
    (b"\xff\xd8\xff", "a JPEG image", NAME_A_MODEL),
];

pub(super) fn identify(bytes: &[u8], path: &Path) -> Error {
    let start = bytes.trim_ascii_start();
    let known = SIGNATURES
        .iter()
        .find(|(signature, ..)| start.get(..signature.len()).is_some_and(|s| s.eq_ignore_ascii_case(signature)));
    let (message, help) = match (known, &*files::extension_of(path)) {
        (Some((_, what, help)), _) => (format!("this is {what}, which sinew cannot read"), *help),
        (None, extension @ ("fbx" | "glb" | "gltf" | "vrm" | "vrma" | "bvh")) => (
            format!("the file does not start as a `.{extension}` file does"),
            "it is damaged or misnamed: export it again",
        ),
        (None, _) => ("this is not an FBX, glTF, VRM or BVH file".to_owned(), EXPORT),
    };
    Error::new("unknown-format", message).help(help)
}
