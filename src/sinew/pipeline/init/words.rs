//! The words in the names of folders, files and meshes.

/// In lower case. A name breaks at anything but letters and digits, before a capital, and around a number.
pub(super) fn words(name: &str) -> Vec<String> {
    let (letters, mut words) = (name.chars().collect::<Vec<_>>(), Vec::<String>::new());
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let continues = at.checked_sub(1).map(|before| letters[before]).is_some_and(|before| {
            // The last capital of `NPCHat` starts a word.
            let ends_capitals = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            let starts_word = letter.is_uppercase() && (!before.is_uppercase() || ends_capitals);
            before.is_alphanumeric() && before.is_numeric() == letter.is_numeric() && !starts_word
        });
        words.extend((!continues).then(String::new));
        words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase()));
    }
    words
}

pub(super) fn is_number(word: &str) -> bool {
    word.chars().all(char::is_numeric)
}

/// The words that the names of a numbered series have in common.
pub(super) fn without_numbers(name: &str) -> Vec<String> {
    words(name).into_iter().filter(|word| !is_number(word)).collect()
}

/// Whether a word, or its singular, is in a list that spaces separate.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    let forms = [Some(word), word.strip_suffix('s'), word.strip_suffix("es")];
    list.split(' ').any(|entry| !entry.is_empty() && forms.contains(&Some(entry)))
}

pub(super) fn has_any(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

/// A path's folder with its last slash, its stem, and its extension.
pub(super) fn split_path(file: &str) -> (&str, &str, &str) {
    let (folder, name) = file.split_at(file.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    (folder, stem, extension)
}

/// How many folders two paths start with in common.
pub(super) fn shared_folders(a: &str, b: &str) -> usize {
    let [a, b] = [a, b].map(|file| split_path(file).0.split_terminator('/'));
    a.zip(b).take_while(|(a, b)| a == b).count()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sex {
    Female,
    Male,
}

impl Sex {
    /// By the innermost name of a path that says one and not the other.
    pub(super) fn of(path: &str) -> Option<Self> {
        path.rsplit('/').find_map(|name| {
            match (has_any(name, "female woman women girl fem f"), has_any(name, "male man men boy masc m")) {
                (true, false) => Some(Self::Female),
                (false, true) => Some(Self::Male),
                _ => None,
            }
        })
    }

    pub(super) fn agree(a: Option<Self>, b: Option<Self>) -> bool {
        a.zip(b).is_none_or(|(a, b)| a == b)
    }
}
