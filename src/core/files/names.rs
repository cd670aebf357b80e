//! Safe file names.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::numbering::Numbering;

/// Leaves room for a number and an extension within the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 120;

/// Turns names from users' files into file names that are safe and distinct on every common file system.
#[derive(Default)]
pub struct FileNames {
    by_extension: FxHashMap<String, Numbering>,
}

impl FileNames {
    /// `NAME.extension`, with a number added if an earlier name differs from it only in case, or not at all.
    pub fn claim(&mut self, name: &str, extension: &str) -> String {
        let stems = self.by_extension.entry(extension.to_lowercase()).or_default();
        format!("{}.{extension}", stems.claim(&safe_stem(name), str::to_lowercase))
    }
}

fn safe_stem(name: &str) -> String {
    let mut stem: String = name
        .nfc()
        .map(|character| if character.is_alphanumeric() || "-_. ".contains(character) { character } else { '_' })
        .collect();
    stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
    match stem.trim_start_matches(['.', ' ', '-']).trim_end_matches(['.', ' ']) {
        "" => "unnamed".to_owned(),
        stem if is_windows_device(stem) => format!("_{stem}"),
        stem => stem.to_owned(),
    }
}

fn is_windows_device(stem: &str) -> bool {
    let word = stem.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let port = word.strip_prefix("COM").or(word.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL"].contains(&&*word)
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
}
