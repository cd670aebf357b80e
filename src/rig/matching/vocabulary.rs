//! What the words in bone names mean.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sinew_core::model::{Finger, Side};

use super::name::is_number;

/// What a name says a bone is. Several are vague: the order along a limb settles them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyPart {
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
    /// An IK target, a pole vector or another control.
    Control,
}

impl BodyPart {
    /// Whether it is a part of the trunk or of a limb. The other words also turn up in the names of hair and clothes.
    pub(super) fn is_main(self) -> bool {
        use BodyPart::*;
        !matches!(self, Root | Jaw | Eye | Finger(_) | Metacarpal | Tip | Twist | Control)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Is(BodyPart),
    On(Side),
    Upper,
    Lower,
    Fore,
    Hind,
    Digit,
    /// Marks the bones of a control rig that deform the mesh.
    Deforming,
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
    (Word::Filler, "mixamorig bip biped valve org cc base j c m b f jnt joint bone bn bind bnd skin sk bend ex"),
    (Word::Deforming, "def deform"),
    (Word::Filler, "proximal intermediate medial distal"),
    (Word::Is(BodyPart::Root), "root reference 全ての親"),
    (Word::Is(BodyPart::Hip), "hips hip pelvis 下半身"),
    (Word::Is(BodyPart::Spine), "spine chest abdomen waist torso trunk body thorax ribcage 上半身"),
    (Word::Is(BodyPart::Neck), "neck 首"),
    (Word::Is(BodyPart::Head), "head skull 頭"),
    (Word::Is(BodyPart::Jaw), "jaw"),
    (Word::Is(BodyPart::Eye), "eye 目"),
    (Word::Is(BodyPart::Collar), "clavicle clav collar scapula"),
    (Word::Is(BodyPart::Shoulder), "shoulder shldr 肩"),
    (Word::Is(BodyPart::Arm), "arm humerus bicep 腕"),
    (Word::Is(BodyPart::Forearm), "elbow radius ulna ひじ 肘"),
    (Word::Is(BodyPart::Hand), "hand wrist fist 手首"),
    (Word::Is(BodyPart::Finger(Finger::Thumb)), "thumb 親指"),
    (Word::Is(BodyPart::Finger(Finger::Index)), "index pointer 人指 人差指"),
    (Word::Is(BodyPart::Finger(Finger::Middle)), "middle mid 中指"),
    (Word::Is(BodyPart::Finger(Finger::Ring)), "ring 薬指"),
    (Word::Is(BodyPart::Finger(Finger::Little)), "little pinky pinkie 小指"),
    (Word::Is(BodyPart::Metacarpal), "metacarpal carpal palm"),
    (Word::Is(BodyPart::Thigh), "thigh tigh femur"),
    (Word::Is(BodyPart::Leg), "leg 足"),
    (Word::Is(BodyPart::Shin), "shin calf knee tibia ひざ 膝"),
    (Word::Is(BodyPart::Ankle), "ankle 足首"),
    (Word::Is(BodyPart::Foot), "foot"),
    (Word::Is(BodyPart::Toes), "toes toe ball つま先 足先"),
    (Word::Is(BodyPart::Tip), "end tip nub leaf site 先"),
    (Word::Is(BodyPart::Twist), "twist roll 捩"),
    (Word::Is(BodyPart::Control), "ik fk pole target control ctrl mch tweak"),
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
    look_up(text).is_some_and(|word| !matches!(word, Word::Filler | Word::Deforming))
}

pub(super) fn is_unknown(text: &str) -> bool {
    look_up(text).is_none() && !is_number(text)
}

pub(super) fn marks_deforming(text: &str) -> bool {
    look_up(text) == Some(Word::Deforming)
}

pub(super) fn marks_control(text: &str) -> bool {
    look_up(text) == Some(Word::Is(BodyPart::Control))
}

/// Whether a bone of one part may be the parent of another, or `None` if the parts do not say.
pub(super) fn may_carry(parent: (BodyPart, Option<Side>), child: (BodyPart, Option<Side>)) -> Option<bool> {
    use BodyPart::*;
    let carriers: &[BodyPart] = match child {
        (Hip | Spine, None) => &[Hip, Spine],
        (Neck, _) => &[Spine, Neck],
        (Head, _) => &[Spine, Neck, Head],
        (Jaw | Eye, _) => &[Head, Jaw, Eye],
        (Collar | Shoulder, _) => &[Spine, Collar, Shoulder],
        (Arm, _) => &[Spine, Collar, Shoulder, Arm],
        (Forearm, _) => &[Shoulder, Arm, Forearm],
        (Hand, _) => &[Arm, Forearm, Hand],
        (Metacarpal, _) => &[Forearm, Hand],
        (Finger(_), _) => &[Hand, Metacarpal, child.0],
        (Hip | Thigh, _) => &[Hip, Spine, Thigh],
        (Leg | Shin, _) => &[Hip, Thigh, Leg, Shin],
        (Ankle | Foot, _) => &[Leg, Shin, Ankle, Foot],
        (Toes, _) => &[Ankle, Foot, Toes],
        (Root | AnimalLeg | Tip | Twist | Control | Spine, _) => return None,
    };
    let is_vague = matches!(parent.0, Root | AnimalLeg | Tip | Twist | Control);
    let is_on_limb = parent.1.is_some() && child.1.is_none();
    (!is_vague).then(|| carriers.contains(&parent.0) && !is_on_limb)
}

/// The digit that picks a numbered finger, as in `Finger2` or a 3ds Max Biped's `Finger21`.
pub(super) fn finger_digit(texts: &[String]) -> Option<u8> {
    let after = texts.iter().skip_while(|text| look_up(text) != Some(Word::Digit));
    let is_named = texts.iter().any(|text| matches!(look_up(text), Some(Word::Is(BodyPart::Finger(_)))));
    after.map(String::as_str).find(|text| is_number(text)).filter(|_| !is_named)?.bytes().next().map(|it| it - b'0')
}

/// Splits `lefthand` or `lhumerus` into known words. Any other word stays whole.
pub(super) fn split_compound(text: String) -> Vec<String> {
    fn split(rest: &str, is_start: bool) -> Option<Vec<String>> {
        // A lone letter inside a word is too weak a sign: it would split `farm` into `f` and `arm`.
        let may_join =
            |word, spelling: &str| spelling.len() > 1 || (is_start || rest == spelling) && matches!(word, Word::On(_));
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
    /// No run of known words is longer, and the search is exponential in the length.
    const MAX_COMPOUND_BYTES: usize = 32;
    if text.len() > MAX_COMPOUND_BYTES || look_up(&text).is_some() {
        return vec![text];
    }
    split(&text, true).unwrap_or_else(|| vec![text])
}

/// A name's side, part and first number. One unknown word makes it no part: `hand_armour` is not a hand.
/// `thumb` is the number that the rig gives its thumbs.
pub(super) fn read(texts: &[String], thumb: u8) -> (Option<Side>, Option<BodyPart>, Option<u32>) {
    let words: Vec<_> = texts.iter().filter(|text| !is_number(text)).map(|text| look_up(text)).collect();
    let past_prefix = texts.iter().skip_while(|text| !is_anatomy(text));
    let digits = past_prefix.map(String::as_str).find(|text| is_number(text));
    let side = texts.iter().find_map(|text| side_of(text));
    (
        side,
        part_of(
            &words,
            finger_digit(texts).and_then(|digit| Finger::ALL.get(usize::from(digit.checked_sub(thumb)?)).copied()),
        ),
        digits.and_then(|digits| digits.parse().ok()),
    )
}

fn part_of(words: &[Option<Word>], numbered: Option<Finger>) -> Option<BodyPart> {
    let has = |word| words.contains(&Some(word));
    let says = |part| has(Word::Is(part));
    if says(BodyPart::Leg) && (has(Word::Fore) || has(Word::Hind)) && !words.contains(&None) {
        return Some(BodyPart::AnimalLeg);
    }
    // Character Creator's `NeckTwist01` is a real neck.
    let marks = [BodyPart::Control, BodyPart::Tip, BodyPart::Twist].into_iter();
    if let Some(mark) = marks.filter(|&mark| mark != BodyPart::Twist || !says(BodyPart::Neck)).find(|&mark| says(mark))
    {
        return Some(mark);
    }
    if words.contains(&None) {
        return None;
    }
    let mut parts = words.iter().filter_map(|word| if let Some(Word::Is(part)) = word { Some(*part) } else { None });
    Some(match parts.next_back() {
        _ if says(BodyPart::Neck) => BodyPart::Neck,
        Some(BodyPart::Finger(_)) if says(BodyPart::Foot) || says(BodyPart::Toes) => BodyPart::Toes,
        Some(BodyPart::Metacarpal) if says(BodyPart::Finger(Finger::Thumb)) || numbered == Some(Finger::Thumb) => {
            BodyPart::Finger(Finger::Thumb)
        }
        Some(BodyPart::Finger(_)) if says(BodyPart::Metacarpal) => BodyPart::Metacarpal,
        Some(BodyPart::Finger(Finger::Middle)) if says(BodyPart::Spine) => BodyPart::Spine,
        None | Some(BodyPart::Hand) if has(Word::Digit) => BodyPart::Finger(numbered?),
        Some(BodyPart::Foot) if has(Word::Fore) && !has(Word::Digit) => BodyPart::Toes,
        Some(BodyPart::Arm) if has(Word::Fore) || has(Word::Lower) => BodyPart::Forearm,
        Some(BodyPart::Leg) if has(Word::Upper) => BodyPart::Thigh,
        Some(BodyPart::Leg) if has(Word::Lower) => BodyPart::Shin,
        None if has(Word::Hind) && (has(Word::Upper) || has(Word::Lower)) => BodyPart::Spine,
        part => part?,
    })
}
