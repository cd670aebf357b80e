//! Text that is not UTF-8. Nothing in an FBX or a BVH file says which code page it is in, so only the user can.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::Encoding;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, listed};
use sinew_core::help;
use sinew_core::model::Scene;

use super::ImportOptions;

pub(super) fn named_by(options: &ImportOptions) -> Result<Option<&'static Encoding>> {
    let find = |label: &String| {
        Encoding::for_label(label.as_bytes()).filter(|it| it.is_ascii_compatible()).ok_or_else(|| {
            Error::new("invalid-option", format!("`{label}` is not an encoding of names"))
                .about("encoding")
                .help("give one such as `shift_jis`, `gbk`, `big5`, `euc-kr` or `windows-1252`")
        })
    };
    options.encoding.as_ref().map(find).transpose()
}

/// Each byte that is not UTF-8 becomes U+FFFD and its hexadecimal value, so that different names stay different.
pub(super) fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "{}{byte:02X}", char::REPLACEMENT_CHARACTER));
    }
    text.into()
}

pub(super) fn warning(scene: &Scene) -> Option<Diagnostic> {
    let names = (scene.nodes.iter().map(|it| &it.name))
        .chain(scene.materials.iter().map(|it| &it.name))
        .chain(scene.clips.iter().map(|it| &it.name))
        .chain(scene.meshes.iter().flat_map(|mesh| &mesh.morphs).map(|it| &it.name));
    let broken: Vec<_> = names.filter(|name| name.contains(char::REPLACEMENT_CHARACTER)).collect();
    broken.first()?;
    let warning = Diagnostic::new(
        "unknown-encoding",
        format!("some names are not valid text, and have codes for letters: {}", listed(broken)),
    );
    Some(
        warning.help(help![
            "name the encoding of the program that wrote them, as in ",
            Setting::ENCODING.set_to("shift_jis")
        ]),
    )
}
