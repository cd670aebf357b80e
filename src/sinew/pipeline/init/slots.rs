//! Sorts a character's parts into slots, and the slots into layers.

use sinew_core::model::{Role, Side};
use sinew_core::numbering::Numbering;
use sinew_core::sort::sort_by_number;
use sinew_dress::wardrobe::Region;

use super::grouping::CharacterFiles;
use super::kinds::COVERED;
use super::parts::{Mount, Part};
use super::vocabulary::{self as known, KINDS, Kind, Purpose};
use super::words::{has_any, without_numbers};

/// The overlap from which two parts are in one place.
const SAME_PLACE: f64 = 0.4;
/// The overlap from which one garment lies over another, rather than meeting it at a hem.
const OVER: f64 = 0.6;
/// The similarity from which a part with no telling name is taken for the kind of another.
const SAME_KIND: f64 = 0.6;
/// A garment is the outer one if it is further out in this fraction of the cells that it shares.
const MOSTLY: f64 = 0.7;
/// How many parts of each slot are compared with those of another. It bounds the time for slots of hundreds.
const COMPARED_PARTS: usize = 8;

pub(super) struct Slot<'a> {
    pub(super) name: String,
    pub(super) kind: &'static Kind,
    pub(super) parts: Vec<&'a Part<'a>>,
    pub(super) layer: Option<usize>,
    /// Whether every look fills it.
    pub(super) is_needed: bool,
}

/// From the skin outwards.
pub(super) fn slots_of<'a>(character: &'a CharacterFiles) -> Vec<Slot<'a>> {
    let has_head = character.covers(Region::Head);
    let mut kinds: Vec<_> = character.parts.iter().map(|part| kind_among(part, &character.parts, has_head)).collect();
    let of_kind = |kinds: &[&Kind], kind: &Kind| -> Vec<_> {
        character.parts.iter().zip(kinds).filter(|(_, own)| **own == kind).map(|(part, _)| part).collect()
    };
    // A jacket is just another top, unless it was made to go over them.
    let tops = of_kind(&kinds, &known::TORSO);
    if compare(&of_kind(&kinds, &known::JACKET), &tops).outside < MOSTLY {
        let is_top = |Part { coverage, .. }: &Part| {
            coverage.covers(Region::Chest) >= COVERED
                || coverage.cell_count() == 0
                || tops.iter().any(|top| top.coverage.similarity(coverage) >= SAME_PLACE)
        };
        let jackets =
            kinds.iter_mut().zip(&character.parts).filter(|(kind, part)| **kind == &known::JACKET && is_top(part));
        jackets.for_each(|(kind, _)| *kind = &known::TORSO);
    }
    let (mut slots, mut names) = (Vec::new(), Numbering::default());
    for kind in KINDS {
        let groups = by_place(kind, of_kind(&kinds, kind));
        let are_several = groups.len() > 1;
        for mut parts in groups {
            parts.sort_by_key(|part| (&part.name, &part.asset.file));
            let name = names.claim(&slot_name(kind, parts[0], are_several), str::to_owned);
            // Bare arms are as good as sleeves and gloves.
            let is_optional = [&known::ARMS, &known::HANDS].contains(&kind) && character.covers(Region::Hand);
            // A clown's nose is no part of the body.
            let are_extras = parts.iter().all(|part| has_any(&part.asset.file, "accessory accessories"));
            let is_needed = matches!(kind.purpose, Purpose::Anatomy | Purpose::Clothing)
                && !is_optional
                && !(are_extras && kind.regions == [Region::Head] && has_head);
            slots.push(Slot { name, kind, parts, layer: None, is_needed });
        }
    }
    set_layers(&mut slots, character);
    slots
}

/// The kind of a part with no telling name: that of the named one that it most resembles, or of most of its series.
fn unnamed_kind(part: &Part, all: &[Part]) -> &'static Kind {
    let (own, similarity) = (part.guess.kind, |other: &Part| part.coverage.similarity(&other.coverage));
    let named = all.iter().filter(|other| other.guess.is_place.is_some());
    let alike = named.clone().filter(|it| similarity(it) >= SAME_KIND);
    if let Some(alike) = alike.max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        return alike.guess.kind;
    }
    // A holster is no pair of trousers.
    let mut namesakes = named.filter(|other| other.guess.kind == own).peekable();
    if namesakes.peek().is_some() && namesakes.all(|other| similarity(other) < SAME_PLACE) {
        return &known::EXTRA;
    }
    let letters = without_numbers(&part.name);
    let series: Vec<_> =
        all.iter().filter(|it| similarity(it) >= SAME_PLACE && without_numbers(&it.name) == letters).collect();
    let votes = |kind: &&Kind| series.iter().filter(|other| other.guess.kind == *kind).count();
    KINDS.into_iter().rev().filter(|kind| votes(kind) > 0).max_by_key(votes).unwrap_or(own)
}

/// What goes over a head is a hat.
fn kind_among(part: &Part, all: &[Part], has_head: bool) -> &'static Kind {
    let kind = if part.guess.is_place.is_some() { part.guess.kind } else { unnamed_kind(part, all) };
    let is_face = |part: &Part| has_any(&part.name, "face") && !has_any(&part.name, "head");
    let are_other_heads =
        || has_head || all.iter().any(|it| it.guess.kind == &known::HEAD && has_any(&it.name, "head"));
    match kind {
        _ if kind == &known::HEAD && is_face(part) && are_other_heads() => &known::FACE,
        _ if kind == &known::HEAD && has_head => &known::HAT,
        _ if kind == &known::BODY => &known::OUTFIT,
        _ => kind,
    }
}

/// Parts of one kind are alternatives only if they are in one place, unlike a left and a right glove.
fn by_place<'a>(kind: &Kind, mut parts: Vec<&'a Part<'a>>) -> Vec<Vec<&'a Part<'a>>> {
    sort_by_number(&mut parts, |part| -(part.coverage.cell_count() as f64));
    let mut groups = Vec::<Vec<&Part>>::new();
    for part in parts {
        let is_beside = |first: &Part| match () {
            () if kind == &known::HELD => side_of(first) == side_of(part),
            () if kind == &known::EXTRA && part.coverage.cell_count() == 0 => {
                without_numbers(&first.name) == without_numbers(&part.name)
            }
            () if kind == &known::EXTRA => first.coverage.overlap(&part.coverage) >= SAME_PLACE,
            () if side_of(first).zip(side_of(part)).is_some_and(|(a, b)| a != b) => false,
            // Limbs come in upper and lower halves.
            () if [&known::ARMS, &known::LEGS].contains(&kind) && part.guess.is_place == Some(true) => {
                first.coverage.overlap(&part.coverage) >= SAME_PLACE || part.coverage.cell_count() == 0
            }
            () => true,
        };
        match groups.iter_mut().find(|group| is_beside(group[0])) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    groups
}

fn side_of(part: &Part) -> Option<Side> {
    if let Mount::Socket(Role::Hand(side), _) = part.mount { Some(side) } else { part.coverage.side() }
}

fn slot_name(kind: &Kind, part: &Part, are_several: bool) -> String {
    let places =
        ["head", "hips", "chest", "arm", "forearm", "hand", "thigh", "shin", "foot"].into_iter().zip(Region::ALL);
    let place = places.max_by(|a, b| part.coverage.area(&[a.1]).total_cmp(&part.coverage.area(&[b.1])));
    let place = place.filter(|_| kind == &known::EXTRA && part.coverage.cell_count() > 0).map(|(name, _)| name);
    let side = side_of(part).filter(|_| are_several).map(|side| if side == Side::Left { "left" } else { "right" });
    [place, Some(kind.name), side].into_iter().flatten().collect::<Vec<_>>().join("-")
}

#[derive(Default)]
struct Comparison {
    /// The mean overlap of a part of one slot with a part of the other.
    overlap: f64,
    /// The fraction of their shared cells in which the first slot's part is further out.
    outside: f64,
}

fn compare(first: &[&Part], second: &[&Part]) -> Comparison {
    let [first, second] = [first, second].map(|all| all.iter().step_by(all.len().div_ceil(COMPARED_PARTS).max(1)));
    let (mut pairs, mut overlap, mut shared, mut outside) = (0.0f64, 0.0, 0, 0);
    for (a, b) in first.flat_map(|a| second.clone().map(move |b| (&a.coverage, &b.coverage))) {
        let (both, further) = a.shared_and_outside(b);
        (pairs, overlap, shared, outside) = (pairs + 1.0, overlap + a.overlap(b), shared + both, outside + further);
    }
    Comparison { overlap: overlap / pairs.max(1.0), outside: outside as f64 / shared.max(1) as f64 }
}

/// Slots that overlap are in the order in which they were modelled, or else in the usual one.
fn set_layers(slots: &mut [Slot], character: &CharacterFiles) {
    let is_garment = |slot: &Slot| {
        matches!(slot.kind.purpose, Purpose::Clothing | Purpose::Accessory)
            && slot.parts.iter().all(|part| matches!(part.mount, Mount::Skeleton | Mount::InPosition))
    };
    let is_on_skin = |slot: &Slot| slot.kind.regions != [Region::Head] && character.covers(Region::Chest);
    let mut waiting: Vec<_> = (0..slots.len()).filter(|&at| is_garment(&slots[at])).collect();
    // Each pair is an inner slot and an outer one.
    let mut pairs = Vec::new();
    for (a, b) in waiting.iter().enumerate().flat_map(|(at, &a)| waiting[at + 1..].iter().map(move |&b| (a, b))) {
        let Comparison { overlap, outside } = compare(&slots[a].parts, &slots[b].parts);
        // With no skin under them, parts are pieces of the body, and meet at seams that must stay shut.
        let touch = if is_on_skin(&slots[a]) && is_on_skin(&slots[b]) { overlap > 0.0 } else { overlap >= OVER };
        let is_worn_over = slots[b].kind.purpose == Purpose::Accessory;
        if touch
            && (is_worn_over || is_on_skin(&slots[a]))
            && !replaces(&slots[a], &slots[b])
            && !replaces(&slots[b], &slots[a])
        {
            pairs.push(if outside >= MOSTLY && !is_worn_over { (b, a) } else { (a, b) });
        }
    }
    while !waiting.is_empty() {
        let is_free = |slot: &usize| !pairs.iter().any(|(inner, outer)| outer == slot && waiting.contains(inner));
        let slot = waiting.remove(waiting.iter().position(is_free).unwrap_or(0));
        let under = pairs.iter().filter(|pair| pair.1 == slot).filter_map(|pair| slots[pair.0].layer).max();
        let is_layered = is_on_skin(&slots[slot]) || pairs.iter().any(|pair| pair.0 == slot || pair.1 == slot);
        slots[slot].layer = is_layered.then(|| under.unwrap_or(0) + 1);
    }
}

fn replaces(outfit: &Slot, other: &Slot) -> bool {
    outfit.parts.iter().all(|part| also_fills(outfit, part, other))
}

/// Whether a part takes up another slot too, as a dress does `torso` and `legs`.
pub(super) fn also_fills(own: &Slot, part: &Part, other: &Slot) -> bool {
    let is_inside = |region| part.coverage.covers(region) >= COVERED;
    own.kind == &known::OUTFIT
        && match other.kind {
            kind if [&known::TORSO, &known::LEGS, &known::JACKET].contains(&kind) || kind.name == "hips" => true,
            kind if kind == &known::FEET => is_inside(Region::Foot),
            kind if kind == &known::HANDS => is_inside(Region::Hand),
            kind if kind == &known::ARMS => is_inside(Region::Forearm),
            kind => kind == &known::HAT && is_inside(Region::Head),
        }
}
