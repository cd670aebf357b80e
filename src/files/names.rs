use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

/// Leaves room for a number and an extension within the 255 bytes that file systems allow.
const LONGEST_STEM_BYTES: usize = 120;

/// Turns names from users' files into file names that are safe and distinct on every common file system.
#[derive(Default)]
pub(crate) struct FileNames {
    taken: FxHashSet<String>,
}

impl FileNames {
    /// `NAME.extension`, with a number added if an earlier name differs from it only in case, or not at all.
    pub(crate) fn claim(&mut self, name: &str, extension: &str) -> String {
        let stem = safe_stem(name);
        let mut candidate = format!("{stem}.{extension}");
        let mut number = 1;
        while !self.taken.insert(candidate.to_lowercase()) {
            number += 1;
            candidate = format!("{stem}_{number}.{extension}");
        }
        candidate
    }
}

fn safe_stem(name: &str) -> String {
    let mut stem: String = name
        .nfc()
        .map(|letter| if letter.is_alphanumeric() || "-_. ".contains(letter) { letter } else { '_' })
        .collect();
    stem.truncate(stem.floor_char_boundary(LONGEST_STEM_BYTES));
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
