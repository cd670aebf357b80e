//! What the words in bone names mean.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sinew_core::model::{Finger, Side};

use super::name::is_number;

/// What a name says a bone is. Several are vague: the order along a limb settles them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Root,
    /// The hips; with a side, a thigh or the link to one.
    Hip,
    Spine,
    Neck,
    Head,
    Jaw,
    Eye,
    Collar,
    /// A clavicle or an upper arm.
    Shoulder,
    Arm,
    Forearm,
    Hand,
    Finger(Finger),
    Metacarpal,
    Thigh,
    /// A thigh or a shin.
    Leg,
    Shin,
    Ankle,
    /// After an ankle, the toes.
    Foot,
    Toes,
    /// A front or hind leg.
    AnimalLeg,
    /// A marker at the end of a chain.
    Tip,
    /// A bone that spreads a limb's roll.
    Twist,
    /// An IK goal, a pole or another handle.
    Control,
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Is(Part),
    On(Side),
    Upper,
    Lower,
    Fore,
    Hind,
    Digit,
    Filler,
}

/// Each meaning, with its spellings.
const WORDS: &[(Word, &str)] = &[
    (Word::On(Side::Left), "left l lft lf 左"),
    (Word::On(Side::Right), "right r rgt rt 右"),
    (Word::Upper, "upper up upr"),
    (Word::Lower, "lower low lwr lo"),
    (Word::Fore, "fore front"),
    (Word::Hind, "hind rear back"),
    (Word::Digit, "finger fingers"),
    (Word::Filler, "mixamorig bip biped valve def cc base j c m b f jnt joint bone bn bind bnd skin sk bend"),
    (Word::Filler, "proximal intermediate distal"),
    (Word::Is(Part::Root), "root reference 全ての親"),
    (Word::Is(Part::Hip), "hips hip pelvis 下半身"),
    (Word::Is(Part::Spine), "spine chest abdomen waist torso thorax ribcage 上半身"),
    (Word::Is(Part::Neck), "neck 首"),
    (Word::Is(Part::Head), "head 頭"),
    (Word::Is(Part::Jaw), "jaw"),
    (Word::Is(Part::Eye), "eye 目"),
    (Word::Is(Part::Collar), "clavicle clav collar scapula"),
    (Word::Is(Part::Shoulder), "shoulder shldr 肩"),
    (Word::Is(Part::Arm), "arm humerus bicep 腕"),
    (Word::Is(Part::Forearm), "elbow radius ひじ 肘"),
    (Word::Is(Part::Hand), "hand wrist 手首"),
    (Word::Is(Part::Finger(Finger::Thumb)), "thumb 親指"),
    (Word::Is(Part::Finger(Finger::Index)), "index 人指 人差指"),
    (Word::Is(Part::Finger(Finger::Middle)), "middle mid 中指"),
    (Word::Is(Part::Finger(Finger::Ring)), "ring 薬指"),
    (Word::Is(Part::Finger(Finger::Little)), "little pinky pinkie 小指"),
    (Word::Is(Part::Metacarpal), "metacarpal carpal palm"),
    (Word::Is(Part::Thigh), "thigh femur"),
    (Word::Is(Part::Leg), "leg 足"),
    (Word::Is(Part::Shin), "shin calf knee tibia ひざ 膝"),
    (Word::Is(Part::Ankle), "ankle 足首"),
    (Word::Is(Part::Foot), "foot"),
    (Word::Is(Part::Toes), "toes toe ball つま先"),
    (Word::Is(Part::Tip), "end tip nub leaf site 先"),
    (Word::Is(Part::Twist), "twist roll 捩"),
    (Word::Is(Part::Control), "ik pole target control ctrl mch"),
];

static SPELLINGS: LazyLock<Vec<(Word, &str)>> = LazyLock::new(|| {
    WORDS.iter().flat_map(|&(word, spellings)| spellings.split(' ').map(move |spelling| (word, spelling))).collect()
});

fn look_up(text: &str) -> Option<Word> {
    static MEANINGS: LazyLock<FxHashMap<&str, Word>> =
        LazyLock::new(|| SPELLINGS.iter().rev().map(|&(word, spelling)| (spelling, word)).collect());
    MEANINGS.get(text).copied()
}

pub(super) fn side_of(text: &str) -> Option<Side> {
    if let Some(Word::On(side)) = look_up(text) { Some(side) } else { None }
}

pub(super) fn is_anatomy(text: &str) -> bool {
    look_up(text).is_some_and(|word| word != Word::Filler)
}

/// Splits `lefthand` or `lhumerus` into known words. Any other word stays whole.
pub(super) fn split_compound(text: String) -> Vec<String> {
    fn split(rest: &str, is_start: bool) -> Option<Vec<String>> {
        // A lone letter inside a word is too weak a sign: `farm` is no arm, and `heading` no head.
        let may_join = |word, spelling: &str| spelling.len() > 1 || is_start && matches!(word, Word::On(_));
        if rest.is_empty() {
            return Some(Vec::new());
        }
        let starts =
            SPELLINGS.iter().filter(|&&(word, spelling)| rest.starts_with(spelling) && may_join(word, spelling));
        let ways = starts.filter_map(|&(_, spelling)| {
            Some([vec![spelling.to_owned()], split(&rest[spelling.len()..], false)?].concat())
        });
        ways.min_by_key(Vec::len)
    }
    const LONGEST: usize = 32;
    if text.len() > LONGEST || look_up(&text).is_some() {
        return vec![text];
    }
    split(&text, true).unwrap_or_else(|| vec![text])
}

/// A name's side, part and first number. One unknown word makes it no part: `hand_armour` is not a hand.
pub(super) fn read(texts: &[String]) -> (Option<Side>, Option<Part>, Option<u32>) {
    let words: Vec<_> = texts.iter().filter(|text| !is_number(text)).map(|text| look_up(text)).collect();
    let past_prefix = texts.iter().skip_while(|text| !is_anatomy(text));
    let digits = past_prefix.map(String::as_str).find(|text| is_number(text));
    let side = texts.iter().find_map(|text| side_of(text));
    (side, part_of(&words, digits), digits.and_then(|digits| digits.parse().ok()))
}

fn part_of(words: &[Option<Word>], digits: Option<&str>) -> Option<Part> {
    let has = |word| words.contains(&Some(word));
    let says = |part| has(Word::Is(part));
    if says(Part::Leg) && (has(Word::Fore) || has(Word::Hind)) && !words.contains(&None) {
        return Some(Part::AnimalLeg);
    }
    // Character Creator's `NeckTwist01` is a real neck.
    let marks = [Part::Control, Part::Tip, Part::Twist].into_iter();
    if let Some(mark) = marks.filter(|&mark| mark != Part::Twist || !says(Part::Neck)).find(|&mark| says(mark)) {
        return Some(mark);
    }
    if words.contains(&None) {
        return None;
    }
    let mut parts = words.iter().filter_map(|word| if let Some(Word::Is(part)) = word { Some(*part) } else { None });
    Some(match parts.next_back() {
        _ if says(Part::Neck) => Part::Neck,
        Some(Part::Finger(_)) if says(Part::Foot) || says(Part::Toes) => Part::Toes,
        Some(Part::Metacarpal) if says(Part::Finger(Finger::Thumb)) => Part::Finger(Finger::Thumb),
        Some(Part::Finger(_)) if says(Part::Metacarpal) => Part::Metacarpal,
        Some(Part::Finger(Finger::Middle)) if says(Part::Spine) => Part::Spine,
        // In a Biped, the first digit picks the finger and the second its segment.
        None | Some(Part::Hand) if has(Word::Digit) => {
            Part::Finger(*Finger::ALL.get(usize::from(digits?.bytes().next()? - b'0'))?)
        }
        Some(Part::Arm) if has(Word::Fore) || has(Word::Lower) => Part::Forearm,
        Some(Part::Leg) if has(Word::Upper) => Part::Thigh,
        Some(Part::Leg) if has(Word::Lower) => Part::Shin,
        None if has(Word::Hind) && (has(Word::Upper) || has(Word::Lower)) => Part::Spine,
        part => part?,
    })
}
