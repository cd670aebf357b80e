//! Parses bone names into a side, a body part and normalised forms.

use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::model::{Finger, Node, Side};
pub(super) use sinew_formats::names::without_namespace;
use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{self, BodyPart};

/// As a fraction of the bones. A `.001` on this many marks a copy of the whole armature, and not a chain's numbering.
const MIN_COPY_SUFFIX_FRACTION: f64 = 0.9;
/// As a fraction of the bones. A first or last word on this many is the rig's affix; added bones may lack it.
const MIN_AFFIX_FRACTION: f64 = 0.7;
/// The most words that are stripped from each end, which bounds the time on very long names.
const MAX_AFFIX_WORDS: usize = 8;

/// An unknown word that comes with this many different parts of the body is a tag, such as HumanIK's `Character1`.
const MIN_TAGGED_PARTS: usize = 3;

/// A name's meaning, and the forms in which it is compared.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct BoneName {
    pub side: Option<Side>,
    pub part: Option<BodyPart>,
    /// What it is if it deforms the mesh, in spite of a word such as `ik`.
    pub(super) part_if_deforming: Option<BodyPart>,
    /// Whether it has a word such as `DEF`.
    pub(super) is_tagged_deforming: bool,
    /// The first number in it, past any prefix.
    pub(super) number: Option<u32>,
    /// Without namespace, case and separators.
    pub(super) plain: String,
    /// With the side in one spelling and first, too.
    pub(super) sided: String,
    /// Without a final `.001`, too.
    pub(super) unnumbered: String,
    /// Without the rig's prefixes, suffixes and tags, too.
    pub(super) bare: String,
}

impl BoneName {
    pub(super) fn swap_side(&mut self) {
        let Some(side) = self.side else { return };
        self.side = Some(side.opposite());
        for form in [&mut self.sided, &mut self.unnumbered, &mut self.bare] {
            *form = form.replacen(&format!("{side:?}"), &format!("{:?}", side.opposite()), 1);
        }
    }
}

/// Parses the names of a rig together, because only the whole shows what is an affix.
pub(super) fn parse_all(nodes: &[Node], is_bone: &[bool]) -> Vec<BoneName> {
    let mut texts: Vec<String> = nodes.iter().map(|node| without_namespace(&node.name).nfkc().collect()).collect();
    strip_serial_numbers(&mut texts, is_bone);
    let copy_suffixes = bones_of(&texts, is_bone).map(|text| split_copy_suffix(text).1);
    if let Some(suffix) = majority(copy_suffixes, MIN_COPY_SUFFIX_FRACTION).map(str::to_owned) {
        texts.iter_mut().for_each(|text| text.truncate(text.strip_suffix(&suffix).unwrap_or(text).len()));
    }
    let unnumbered: Vec<_> = texts.iter().map(|text| split_words(split_copy_suffix(text).0)).collect();
    let mut bare = unnumbered.clone();
    strip_rig_name(&mut bare, is_bone);
    let unprefixed = bare.clone();
    strip_tags(&mut bare, is_bone);
    strip_shared_start(&mut bare, is_bone);
    bare.iter_mut().for_each(|words| words.reverse());
    strip_shared_start(&mut bare, is_bone);
    bare.iter_mut().for_each(|words| words.reverse());

    let thumb = thumb_number(&bare, is_bone);
    let forms = texts.iter().zip(unnumbered).zip(unprefixed).zip(bare);
    forms
        .map(|(((text, unnumbered), unprefixed), bare)| {
            let words = split_words(text);
            let meaning = [&unprefixed, &bare].map(|words| vocabulary::read(words, thumb));
            let (side, part, number) = if meaning[0].1.is_some() { meaning[0] } else { meaning[1] };
            let part_if_deforming = match part {
                Some(BodyPart::Control) => {
                    let unmarked: Vec<_> =
                        bare.iter().filter(|word| !vocabulary::marks_control(word)).cloned().collect();
                    vocabulary::read(&unmarked, thumb).1
                }
                part => part,
            };
            let is_tagged_deforming = words.iter().any(|word| vocabulary::marks_deforming(word));
            let [sided, unnumbered, bare] = [&words, &unnumbered, &bare].map(|words| with_side_first(words));
            BoneName {
                side,
                part,
                part_if_deforming,
                is_tagged_deforming,
                number,
                plain: joined(words.iter()),
                sided,
                unnumbered,
                bare,
            }
        })
        .collect()
}

fn bones_of<'a, T>(items: &'a [T], is_bone: &'a [bool]) -> impl Iterator<Item = &'a T> {
    items.iter().zip(is_bone).filter_map(|(item, &is_bone)| is_bone.then_some(item))
}

/// Removes the node's number that web exporters append to every name, as in `Hips_01` and `Spine_02`.
fn strip_serial_numbers(texts: &mut [String], is_bone: &[bool]) {
    fn split(text: &str) -> Option<(&str, &str)> {
        text.rsplit_once('_').filter(|(stem, digits)| !stem.is_empty() && !digits.is_empty() && is_number(digits))
    }
    let (stems, numbers): (FxHashSet<_>, FxHashSet<_>) =
        bones_of(texts, is_bone).filter_map(|text| split(text)).unzip();
    let count = bones_of(texts, is_bone).count();
    // In `bone_1`, `bone_2` and so on, the number is all that there is.
    if numbers.len() as f64 >= MIN_COPY_SUFFIX_FRACTION * count as f64 && 2 * stems.len() > count.max(MIN_TAGGED_PARTS)
    {
        texts.iter_mut().for_each(|text| text.truncate(split(text).map_or(text.len(), |(stem, _)| stem.len())));
    }
}

/// Removes the words that mark a rig or a part of it, wherever in a name they are, with the number that they always have.
fn strip_tags(names: &mut [Vec<String>], is_bone: &[bool]) {
    #[derive(Default)]
    struct Uses<'a> {
        count: usize,
        parts: Vec<BodyPart>,
        followers: FxHashSet<Option<&'a String>>,
    }
    let mut uses = FxHashMap::<&String, Uses>::default();
    for words in bones_of(names, is_bone).filter(|words| words.len() <= 2 * MAX_AFFIX_WORDS) {
        let known: Vec<_> = words.iter().filter(|word| !vocabulary::is_unknown(word)).cloned().collect();
        let part = vocabulary::read(&known, 0).1.filter(|part| part.is_main());
        for (at, word) in words.iter().enumerate().filter(|(_, word)| vocabulary::is_unknown(word)) {
            let entry = uses.entry(word).or_default();
            entry.count += 1;
            entry.parts.extend(part.filter(|part| !entry.parts.contains(part)));
            entry.followers.insert(words.get(at + 1).filter(|next| is_number(next)));
        }
    }
    let most = MIN_AFFIX_FRACTION * bones_of(names, is_bone).count() as f64;
    let is_tag = |it: &Uses| {
        it.parts.len() >= MIN_TAGGED_PARTS || !it.parts.is_empty() && it.count > 1 && it.count as f64 >= most
    };
    let has_number = |it: &Uses| it.followers.len() == 1 && !it.followers.contains(&None);
    let tags: FxHashMap<_, _> =
        uses.iter().filter(|(_, it)| is_tag(it)).map(|(&word, it)| (word.clone(), has_number(it))).collect();
    for words in
        names.iter_mut().filter(|words| words.iter().any(|word| vocabulary::is_anatomy(word)) || words.len() > 2)
    {
        let mut drops_number = false;
        words.retain(|word| {
            let is_tag_number = std::mem::replace(&mut drops_number, tags.get(word) == Some(&true)) && is_number(word);
            !is_tag_number && !tags.contains_key(word)
        });
    }
}

/// The number of the thumb among numbered fingers: 0 in a 3ds Max Biped, and 1 where none is 0 or named as a thumb.
fn thumb_number(names: &[Vec<String>], is_bone: &[bool]) -> u8 {
    let is_thumb = |words: &Vec<String>| vocabulary::read(words, 0).1 == Some(BodyPart::Finger(Finger::Thumb));
    let is_second = |words: &Vec<String>| vocabulary::finger_digit(words) == Some(2);
    u8::from(bones_of(names, is_bone).any(is_second) && !bones_of(names, is_bone).any(is_thumb))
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

/// Removes a name that most bones start with, even if it holds a word of anatomy, as `LowMan` and `HeadHunter` do.
fn strip_rig_name(names: &mut [Vec<String>], is_bone: &[bool]) {
    let shared = |at: usize| {
        majority(bones_of(names, is_bone).map(|words| words.get(at).map(String::as_str)), MIN_AFFIX_FRACTION)
    };
    let start = (0..MAX_AFFIX_WORDS).map_while(shared).take_while(|word| vocabulary::side_of(word).is_none());
    let mut start: Vec<_> = start.map(str::to_owned).collect();
    start.truncate(start.iter().rposition(|word| vocabulary::is_unknown(word)).map_or(0, |last| last + 1));
    if start.iter().any(|word| vocabulary::is_anatomy(word)) {
        names.iter_mut().filter(|words| words.starts_with(&start)).for_each(|words| _ = words.drain(..start.len()));
    }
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
