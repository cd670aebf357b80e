//! Finds a few patterns that match some of a folder's files and no others.

use std::collections::{BTreeMap, BTreeSet};

use sinew_core::model::fits_pattern;

use super::words::split_path;

/// A pattern has to save this many lines, so it needs three files, and one more for each that it must exclude.
const MIN_SAVING: usize = 2;
/// Where the fields of a file's name end.
const SEPARATORS: [char; 5] = ['_', '-', ' ', '.', '@'];

pub(super) struct FilePattern<'a> {
    /// As a manifest has it.
    pub(super) text: String,
    /// The names of the other files that it matches.
    pub(super) exclude: Vec<&'a str>,
    pub(super) files: Vec<&'a str>,
}

/// The patterns, and the files that none of them matches. `models` are all the files that a pattern could match.
pub(super) fn cover<'a>(wanted: &[&'a str], models: &'a [String]) -> (Vec<FilePattern<'a>>, Vec<&'a str>) {
    let mut crowds = BTreeMap::<_, usize>::new();
    models.iter().for_each(|file| *crowds.entry(split_path(file).0).or_default() += 1);
    let (mut by_place, mut patterns, mut single) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new(), Vec::new());
    for &file in wanted {
        let (folder, _, extension) = split_path(file);
        // Some packs give each model a folder of its own.
        let above = folder_above(folder).filter(|_| crowds.get(folder) == Some(&1));
        let folder = above.map_or(folder.to_owned(), |above| format!("{above}*/"));
        by_place.entry((folder, extension.to_lowercase())).or_default().insert(file);
    }
    for ((folder, extension), mut left) in by_place {
        let is_beside = |(own, _, its): (&str, &str, &str)| {
            its.eq_ignore_ascii_case(&extension)
                && (own == folder || folder_above(own).is_some_and(|it| Some(it) == folder.strip_suffix("*/")))
        };
        let beside = models.iter().filter(|file| is_beside(split_path(file)));
        let beside: Vec<_> = beside.map(|file| (file.as_str(), split_path(file).1.to_lowercase())).collect();
        // A part is named after its file, and `exclude` goes by that name too.
        let are_distinct = beside.iter().map(|(_, stem)| stem).collect::<BTreeSet<_>>().len() == beside.len();
        // Greedy set cover.
        while are_distinct && !left.is_empty() {
            let mut uses = BTreeMap::<_, usize>::new();
            left.iter()
                .flat_map(|file| candidates(split_path(file).1))
                .for_each(|it| *uses.entry(it).or_default() += 1);
            let tried = uses.into_iter().filter(|(_, count)| *count > MIN_SAVING).map(|(stem, _)| {
                let folded = stem.to_lowercase();
                let matched = beside.iter().filter(|(_, other)| fits_pattern(&folded, other)).map(|(file, _)| *file);
                let (files, others): (Vec<_>, Vec<_>) = matched.partition(|file| left.contains(file));
                // A long list of exceptions is no easier to read than a list of files.
                (files.len().saturating_sub(1 + 2 * others.len()), stem, files, others)
            });
            let best = tried.max_by_key(|(saving, stem, ..)| (*saving, std::cmp::Reverse(stem.len())));
            let Some((_, stem, files, others)) = best.filter(|(saving, ..)| *saving >= MIN_SAVING) else { break };
            left.retain(|file| !files.contains(file));
            let text = format!("{folder}{}.{extension}", stem.replace('[', "[[]"));
            let exclude = others.into_iter().map(|file| &file[split_path(file).0.len()..]).collect();
            patterns.push(FilePattern { text, exclude, files });
        }
        single.extend(left);
    }
    (patterns, single)
}

fn folder_above(folder: &str) -> Option<&str> {
    folder.strip_suffix('/').map(|name| split_path(name).0)
}

/// A name's start up to a separator or a number, one of its later fields, or both.
fn candidates(stem: &str) -> BTreeSet<String> {
    let ends = stem.char_indices().filter(|(_, letter)| SEPARATORS.contains(letter) || letter.is_numeric());
    let ends = ends.map(|(at, letter)| if letter.is_numeric() { at } else { at + 1 });
    let mut all = BTreeSet::new();
    for (start, rest) in [0].into_iter().chain(ends).map(|end| stem.split_at(end)) {
        all.insert(format!("{start}*"));
        let fields = rest.split(|it: char| SEPARATORS.contains(&it) || it.is_numeric()).filter(|it| it.len() > 1);
        all.extend(fields.map(|field| format!("{start}*{field}*")));
    }
    all
}
