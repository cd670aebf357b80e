//! The kinds of part that packs have, and what they call them.

use sinew_dress::wardrobe::Region::{self, *};

use super::words::is_among;

/// What a kind of part is to a character.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A piece of the body, which every look needs. It is not pushed out of the skin.
    Anatomy,
    /// Every look has one.
    Clothing,
    /// Clothing that a look can do without.
    Accessory,
    /// An accessory that has to keep its place, and so has no layer.
    Prop,
}

pub(super) struct Kind {
    /// The name of its slot.
    pub(super) name: &'static str,
    pub(super) purpose: Purpose,
    /// Where such a part lies.
    pub(super) regions: &'static [Region],
    /// Words that say only where it is worn.
    places: &'static str,
    /// Words that say what it is.
    things: &'static str,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const fn kind(
    name: &'static str,
    purpose: Purpose,
    regions: &'static [Region],
    places: &'static str,
    things: &'static str,
) -> Kind {
    Kind { name, purpose, regions, places, things }
}

use Purpose::{Accessory, Anatomy, Clothing, Prop};

const TOP: &[Region] = &[Chest, UpperArm];
const BOTTOM: &[Region] = &[Hips, Thigh, Shin];

pub(super) static BODY: Kind = kind("body", Anatomy, &Region::ALL, "body base basemesh fullbody nude naked", "");
pub(super) static HEAD: Kind = kind("head", Anatomy, &[Head], "head face", "");
/// Paint and masks, where the word is not used for heads.
pub(super) static FACE: Kind = kind("face", Prop, &[Head], "face", "makeup blush cheek freckle");
pub(super) static UNDERWEAR: Kind =
    kind("underwear", Accessory, &[Hips, Thigh, Chest], "", "underwear underpants bra panties brief boxer");
pub(super) static HAIR: Kind =
    kind("hair", Clothing, &[Head], "", "hair hairstyle haircut ponytail wig afro mohawk braid bang fringe");
pub(super) static BEARD: Kind =
    kind("beard", Prop, &[Head], "", "beard facialhair moustache mustache goatee sideburn stubble");
pub(super) static BROWS: Kind = kind("eyebrows", Anatomy, &[Head], "", "eyebrow brow");
pub(super) static HAT: Kind = kind(
    "hat",
    Accessory,
    &[Head],
    "",
    "hat cap helmet helm hood crown beanie headwear headgear headcovering headdress headband bandana turban tiara beret",
);
pub(super) static LEGS: Kind = kind(
    "legs",
    Clothing,
    BOTTOM,
    "leg lowerbody bottom thigh",
    "pants pant trouser jeans shorts skirt legging kilt legwear",
);
pub(super) static TORSO: Kind = kind(
    "torso",
    Clothing,
    TOP,
    "torso chest body upperbody top",
    "shirt tshirt tee blouse sweater jumper pullover tunic tanktop polo jersey",
);
pub(super) static OUTFIT: Kind =
    kind("outfit", Clothing, &Region::ALL, "outfit costume", "dress gown jumpsuit overall suit onepiece robe uniform");
pub(super) static FEET: Kind = kind(
    "feet",
    Clothing,
    &[Shin, Foot],
    "foot feet",
    "shoe boot sneaker sandal slipper heel footwear greave trainer loafer",
);
pub(super) static ARMS: Kind = kind("arms", Clothing, &[UpperArm, Forearm, Hand], "arm forearm", "sleeve");
pub(super) static HANDS: Kind = kind("hands", Clothing, &[Forearm, Hand], "hand", "glove gauntlet mitten");
pub(super) static JACKET: Kind = kind(
    "jacket",
    Accessory,
    TOP,
    "",
    "jacket coat vest waistcoat blazer hoodie cardigan outerwear outwear armor armour breastplate chestplate cuirass \
    apron",
);
pub(super) static HELD: Kind = kind(
    "held",
    Prop,
    &[Forearm, Hand],
    "",
    "weapon sword axe shield staff wand bow crossbow dagger knife spear mace hammer gun pistol rifle katana",
);
/// For what is none of the others.
pub(super) static EXTRA: Kind = kind("extra", Prop, &Region::ALL, "", "accessory accessories acc attachment prop");

/// From the skin outwards, as they are usually worn.
pub(super) static KINDS: [&Kind; 35] = [
    &BODY,
    &HEAD,
    &kind("eyes", Anatomy, &[Head], "", "eye eyeball"),
    &kind("eyelashes", Anatomy, &[Head], "", "eyelash lash"),
    &BROWS,
    &kind("nose", Anatomy, &[Head], "", "nose"),
    &kind("ears", Anatomy, &[Head], "ear", ""),
    &kind("mouth", Anatomy, &[Head], "", "mouth lip"),
    &kind("teeth", Anatomy, &[Head], "", "teeth"),
    &kind("tongue", Anatomy, &[Head], "", "tongue"),
    &FACE,
    &BEARD,
    &HAIR,
    &UNDERWEAR,
    &kind("socks", Accessory, &[Thigh, Shin, Foot], "", "sock stocking"),
    &kind("hips", Clothing, &[Hips, Thigh], "hip pelvis", ""),
    &LEGS,
    &TORSO,
    &OUTFIT,
    &FEET,
    &ARMS,
    &HANDS,
    &kind("waist", Accessory, &[Hips, Chest, Thigh], "waist", "belt sash"),
    &JACKET,
    &kind("wrists", Accessory, &[Forearm, Hand], "wrist", "bracer bracelet watch"),
    &kind("elbows", Prop, &[UpperArm, Forearm], "", "elbow"),
    &kind("knees", Prop, &[Thigh, Shin], "", "knee"),
    &kind("neck", Accessory, &[Chest, Head], "neck", "necklace scarf amulet pendant necktie tie collar"),
    &kind("shoulders", Accessory, TOP, "", "shoulder pauldron"),
    &kind("back", Prop, &[Chest, Hips], "back", "cape cloak backpack wing quiver"),
    &kind("earrings", Prop, &[Head], "", "earring"),
    &kind("glasses", Prop, &[Head], "", "glasses sunglasses eyewear goggle mask facemask eyepatch monocle"),
    &HAT,
    &HELD,
    &EXTRA,
];

/// In letters. A word this long is known at the end of another too, as in `sweatshirt`.
const MIN_SUFFIX: usize = 4;

/// A kind that a name mentions.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub(super) kind: &'static Kind,
    /// Whether it says only where the part is worn, as `Legs` does, which may be skin or trousers.
    pub(super) is_place: bool,
}

/// In the order of the words. Two that make one, as `facial hair` does, count as that one alone.
pub(super) fn mentions(words: &[String]) -> Vec<Mention> {
    let lookup = |is_in: &dyn Fn(&str) -> bool| -> Vec<_> {
        let own = |kind: &'static Kind| {
            (is_in(kind.places) || is_in(kind.things)).then(|| Mention { kind, is_place: is_in(kind.places) })
        };
        KINDS.into_iter().filter_map(own).collect()
    };
    let (mut found, mut rest) = (Vec::new(), words);
    while let [word, later @ ..] = rest {
        let joined = later.first().map(|next| format!("{word}{next}"));
        let pair = joined.map(|joined| lookup(&|list| is_among(&joined, list))).filter(|pair| !pair.is_empty());
        rest = &later[usize::from(pair.is_some())..];
        let mut endings =
            word.char_indices().map(|(at, _)| &word[at..]).filter(|it| it == word || it.len() >= MIN_SUFFIX);
        let alone = || endings.find_map(|it| Some(lookup(&|list| is_among(it, list))).filter(|own| !own.is_empty()));
        found.extend(pair.or_else(alone).unwrap_or_default());
    }
    found
}
