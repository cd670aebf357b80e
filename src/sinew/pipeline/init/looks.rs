//! A few looks to start from, each of parts that their names say belong together.

use std::collections::{BTreeMap, BTreeSet};

use sinew_core::numbering::Numbering;
use sinew_dress::wardrobe::Region;

use super::kinds::COVERED;
use super::parts::Part;
use super::slots::{Slot, also_fills};
use super::vocabulary::{self as known, mentions};
use super::words::{Sex, is_number, words};

/// The names of looks that have no theme, and so the most that there are.
const ORDINALS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];
/// A look with no theme has one in this many of the accessories.
const ACCESSORY_SPACING: usize = 3;
/// How much a number counts against a word: `Top_1` goes with `Legs_1` only if nothing else decides.
const NUMBER_WEIGHT: f64 = 0.25;
/// Words that say nothing of a style.
const FILLERS: [&str; 9] = ["male", "female", "man", "woman", "left", "right", "upper", "lower", "style"];

pub(super) struct Look {
    pub(super) name: String,
    /// Indices of slots, each with that of its part.
    pub(super) parts: BTreeMap<usize, usize>,
}

/// What a part may have in common with those of other slots.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Word(String),
    /// A word with the number or the letter after it, as in `skin-2`.
    Variant(String, String),
    Number(String),
    File(String),
}

struct Stylist<'a> {
    slots: &'a [Slot<'a>],
    sex: Option<Sex>,
    /// By slot and part.
    tags: Vec<Vec<BTreeSet<Tag>>>,
    /// Each tag's inverse document frequency, as a search engine weighs words.
    weights: BTreeMap<Tag, f64>,
}

pub(super) fn looks_of(slots: &[Slot], sex: Option<Sex>) -> Vec<Look> {
    let stylist = Stylist::new(slots, sex);
    let of_kinds = |is_wanted: &dyn Fn(&Slot) -> bool| -> Vec<_> {
        let wanted = slots.iter().enumerate().filter(|(_, slot)| is_wanted(slot));
        wanted.flat_map(|(at, slot)| (0..slot.parts.len()).map(move |part| (at, part))).collect()
    };
    let (tops, outfits) = (of_kinds(&|it| it.kind == &known::TORSO), of_kinds(&|it| it.kind == &known::OUTFIT));
    let largest = slots.iter().map(|slot| slot.parts.len()).max().unwrap_or(0);
    let seeds = Some([tops, outfits].concat()).filter(|seeds| !seeds.is_empty());
    let seeds = seeds.unwrap_or_else(|| of_kinds(&|slot| slot.parts.len() == largest));
    let count = seeds.len().max(largest.min(ACCESSORY_SPACING)).min(ORDINALS.len());
    let (mut looks, mut names) = (Vec::<Look>::new(), Numbering::default());
    for number in 0..count {
        let (theme, parts) = stylist.dress(seeds[number * seeds.len() / count], number, count);
        if looks.iter().all(|other| other.parts != parts) {
            let name = theme.filter(|theme| looks.iter().all(|other| other.name != *theme));
            looks.push(Look {
                name: names.claim(name.as_deref().unwrap_or(ORDINALS[looks.len()]), str::to_lowercase),
                parts,
            });
        }
    }
    looks
}

fn tags_of(part: &Part) -> BTreeSet<Tag> {
    let (words, mut tags) = (words(&part.name), BTreeSet::new());
    let is_plain = |word: &String| {
        !FILLERS.contains(&&**word) && (word == "base" || mentions(std::slice::from_ref(word)).is_empty())
    };
    for (at, word) in words.iter().enumerate() {
        if is_number(word) || word.chars().count() == 1 {
            let variant = words[..at].last().filter(|before| is_plain(before));
            tags.insert(variant.map_or(Tag::Number(word.clone()), |before| Tag::Variant(before.clone(), word.clone())));
        } else if is_plain(word) {
            tags.insert(Tag::Word(word.clone()));
        }
    }
    tags.extend((!part.is_whole_file()).then(|| Tag::File(part.asset.file.clone())));
    tags
}

impl<'a> Stylist<'a> {
    fn new(slots: &'a [Slot], sex: Option<Sex>) -> Self {
        let tags: Vec<Vec<_>> = slots.iter().map(|slot| slot.parts.iter().map(|it| tags_of(it)).collect()).collect();
        let (total, mut weights) = (tags.iter().flatten().count() as f64, BTreeMap::<Tag, f64>::new());
        tags.iter().flatten().flatten().for_each(|tag| *weights.entry(tag.clone()).or_default() += 1.0);
        for (tag, weight) in &mut weights {
            *weight = (total / *weight).ln() * if matches!(tag, Tag::Number(_)) { NUMBER_WEIGHT } else { 1.0 };
        }
        Self { slots, sex, tags, weights }
    }

    /// What a part has in common with others of most of the slots that every look fills, but not with all of them.
    fn theme(&self, (slot, part): (usize, usize)) -> Option<&Tag> {
        let basics = || self.slots.iter().zip(&self.tags).filter(|(slot, _)| slot.is_needed).map(|(_, tags)| tags);
        let spread = |tag: &Tag| basics().filter(|parts| parts.iter().any(|tags| tags.contains(tag))).count();
        let tags = self.tags[slot][part].iter().filter(|tag| matches!(tag, Tag::Word(_) | Tag::File(_)));
        let tags = tags.filter(|tag| self.tags[slot].iter().any(|other| !other.contains(tag)));
        // The one file that holds the body is no theme.
        let files = || self.weights.keys().filter(|tag| matches!(tag, Tag::File(_)));
        let tags = tags.filter(|tag| matches!(tag, Tag::Word(_)) || files().nth(1).is_some());
        tags.filter(|tag| spread(tag) >= 2.max(basics().count() / 2 + 1)).max_by_key(|tag| spread(tag))
    }

    /// The look around one part, with its theme's name. It is `number` of `count`, which spreads the free choices.
    fn dress(&self, seed: (usize, usize), number: usize, count: usize) -> (Option<String>, BTreeMap<usize, usize>) {
        let (seed_part, theme) = (self.slots[seed.0].parts[seed.1], self.theme(seed));
        let (mut chosen, mut worn) = (BTreeMap::from([seed]), self.tags[seed.0][seed.1].clone());
        let (mut sex, mut accessories) = (seed_part.sex().or(self.sex), 0);
        for (at, slot) in self.slots.iter().enumerate().filter(|(at, _)| *at != seed.0) {
            let is_filled = slot.kind == &known::OUTFIT || also_fills(&self.slots[seed.0], seed_part, slot);
            let has_theme = |part: usize| theme.is_some_and(|theme| self.tags[at][part].contains(theme));
            accessories += usize::from(!slot.is_needed);
            let is_due = number > 0 && (accessories + number).is_multiple_of(ACCESSORY_SPACING.min(count - 1).max(1));
            // Where tops and arms are parts of their own, a top ends at the shoulder.
            let is_sleeve = slot.kind == &known::ARMS
                && slot.parts.iter().all(|it| it.coverage.covers(Region::Forearm) >= COVERED)
                && seed_part.coverage.covers(Region::Forearm) < COVERED;
            let suits = |&part: &usize| {
                let own = slot.parts[part].sex().or((slot.kind == &known::BEARD).then_some(Sex::Male));
                Sex::agree(own, sex) && (slot.is_needed || has_theme(part) || is_sleeve || theme.is_none() && is_due)
            };
            let score = |&part: &usize| {
                let shared: f64 = self.tags[at][part].intersection(&worn).map(|tag| self.weights[tag]).sum();
                (has_theme(part), shared)
            };
            let mut candidates: Vec<_> = (0..slot.parts.len()).filter(|part| !is_filled && suits(part)).collect();
            let best = candidates.iter().map(score).fold((false, 0.0), |a, b| if b > a { b } else { a });
            candidates.retain(|part| score(part) == best);
            let Some(&part) = candidates.get(number * candidates.len() / count) else { continue };
            worn.extend(self.tags[at][part].iter().cloned());
            sex = sex.or(slot.parts[part].sex());
            chosen.insert(at, part);
        }
        let name = theme.map(|theme| match theme {
            Tag::Word(word) => word.clone(),
            _ => seed_part.asset.stem().to_lowercase(),
        });
        (name, chosen)
    }
}
