//! Parses bone names into a side, a body part and normalised forms.

use rustc_hash::FxHashMap;
use sinew_core::model::{Node, Side};
pub(super) use sinew_formats::names::without_namespace;
use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{self, BodyPart};

/// As a fraction of the bones. A `.001` on this many marks a copy of the whole armature, and not a chain's numbering.
const MIN_COPY_SUFFIX_FRACTION: f64 = 0.9;
/// As a fraction of the bones. A first or last word on this many is the rig's affix; added bones may lack it.
const MIN_AFFIX_FRACTION: f64 = 0.7;
/// The most words that are stripped from each end, which bounds the time on very long names.
const MAX_AFFIX_WORDS: usize = 8;

/// A name's meaning, and the forms in which it is compared.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct BoneName {
    pub side: Option<Side>,
    pub part: Option<BodyPart>,
    /// The first number in it, past any prefix.
    pub(super) number: Option<u32>,
    /// Without namespace, case and separators.
    pub(super) plain: String,
    /// With the side in one spelling and first, too.
    pub(super) sided: String,
    /// Without a final `.001`, too.
    pub(super) unnumbered: String,
    /// Without the prefix and suffix that most of the rig's bones have, too.
    pub(super) bare: String,
}

/// Parses the names of a rig together, because only the whole shows what is an affix.
pub(super) fn parse_all(nodes: &[Node], is_bone: &[bool]) -> Vec<BoneName> {
    let mut texts: Vec<String> = nodes.iter().map(|node| without_namespace(&node.name).nfkc().collect()).collect();
    let copy_suffixes = bones_of(&texts, is_bone).map(|text| split_copy_suffix(text).1);
    if let Some(suffix) = majority(copy_suffixes, MIN_COPY_SUFFIX_FRACTION).map(str::to_owned) {
        texts.iter_mut().for_each(|text| text.truncate(text.strip_suffix(&suffix).unwrap_or(text).len()));
    }
    let unnumbered: Vec<_> = texts.iter().map(|text| split_words(split_copy_suffix(text).0)).collect();
    let mut bare = unnumbered.clone();
    strip_shared_start(&mut bare, is_bone);
    bare.iter_mut().for_each(|words| words.reverse());
    strip_shared_start(&mut bare, is_bone);
    bare.iter_mut().for_each(|words| words.reverse());

    let forms = texts.iter().zip(unnumbered).zip(bare);
    forms
        .map(|((text, unnumbered), bare)| {
            let words = split_words(text);
            let meaning = [&unnumbered, &bare].map(|words| vocabulary::read(words));
            let (side, part, number) = if meaning[0].1.is_some() { meaning[0] } else { meaning[1] };
            let [sided, unnumbered, bare] = [&words, &unnumbered, &bare].map(|words| with_side_first(words));
            BoneName { side, part, number, plain: joined(words.iter()), sided, unnumbered, bare }
        })
        .collect()
}

fn bones_of<'a, T>(items: &'a [T], is_bone: &'a [bool]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(is_bone).filter_map(|(item, &is_bone)| is_bone.then_some(item))
}

/// Splits off the `.001` that Blender gives a copy.
fn split_copy_suffix(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once('.') {
        Some((stem, digits)) if digits.len() == 3 && is_number(digits) => (stem, Some(&text[stem.len()..])),
        _ => (text, None),
    }
}

pub(super) fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text that makes up at least `fraction` of the items, if it repeats. Above a half, only one text can.
fn majority<'a>(items: impl Iterator<Item = Option<&'a str>>, fraction: f64) -> Option<&'a str> {
    let mut counts = FxHashMap::<_, usize>::default();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let total: usize = counts.values().sum();
    counts.into_iter().find(|&(_, count)| count > 1 && count as f64 >= fraction * total as f64)?.0
}

/// Removes the first words that most bones have in common, unless they name a side or a part of the body.
fn strip_shared_start(names: &mut [Vec<String>], is_bone: &[bool]) {
    for _ in 0..MAX_AFFIX_WORDS {
        let firsts = bones_of(names, is_bone).map(|words| words.first().map(String::as_str));
        let affix =
            majority(firsts, MIN_AFFIX_FRACTION).filter(|word| !vocabulary::is_anatomy(word)).map(str::to_owned);
        let Some(affix) = affix else { return };
        for words in names.iter_mut().filter(|words| words.len() > 1 && words[0] == affix) {
            words.remove(0);
        }
    }
}

/// Lower-case words and numbers, split at separators, at changes of case and where known words run together.
fn split_words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let before = if at > 0 { letters[at - 1] } else { ' ' };
        let starts_lower_case = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let is_boundary = !before.is_alphanumeric()
            || before.is_ascii_digit() != letter.is_ascii_digit()
            || letter.is_uppercase() && (before.is_lowercase() || starts_lower_case);
        if is_boundary {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase()));
    }
    words.into_iter().filter(|word| !word.is_empty()).flat_map(vocabulary::split_compound).collect()
}

/// Runs words together, but keeps `1_1` apart from `11`.
fn joined<'a>(words: impl Iterator<Item = &'a String>) -> String {
    words.map(|word| if is_number(word) { format!("{word}.") } else { word.clone() }).collect()
}

/// Empty for a name of numbers alone, which is no evidence.
fn with_side_first(words: &[String]) -> String {
    let side = words.iter().find_map(|word| vocabulary::side_of(word));
    let others = || words.iter().filter(|word| vocabulary::side_of(word).is_none());
    if others().all(|word| is_number(word)) { String::new() } else { format!("{side:?} {}", joined(others())) }
}
