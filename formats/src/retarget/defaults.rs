//! The default translation modes, which suit most rigs.

use super::TranslationMode;
use crate::rig::{Joint, JointKind};

/// Words in the names of IK handles and of the joints that hold things.
const FREE_WORDS: [&str; 12] =
    ["ik", "pole", "control", "ctrl", "weapon", "gun", "sword", "prop", "socket", "slot", "handslot", "attach"];
/// As a fraction of the longest offset above the hips. A joint with a shorter one lies on its parent.
const MIN_HIP_OFFSET: f32 = 0.01;
/// In the parent's units. A shorter offset is rounding.
const MIN_RAISED_OFFSET: f32 = 1e-4;

pub(super) fn modes(joints: &[Joint]) -> Vec<TranslationMode> {
    let mut modes = Vec::<TranslationMode>::with_capacity(joints.len());
    let hips = hips(joints);
    let hips_and_above: Vec<_> = std::iter::successors(hips, |&joint| joints[joint].parent).collect();
    for (index, joint) in joints.iter().enumerate() {
        let is_free = joint
            .parent
            .is_none_or(|parent| !hips_and_above.contains(&parent) && modes[parent] != TranslationMode::Skeleton)
            || has_word(&joint.name, &FREE_WORDS);
        modes.push(if is_free || hips_and_above.contains(&index) {
            TranslationMode::Animation
        } else {
            TranslationMode::Skeleton
        });
    }
    // A 3ds Max Biped's pelvis lies on its parent, and it is the parent that holds the body up.
    let length = |joint: usize| joints[joint].rest.translation.length();
    let longest = hips_and_above.iter().map(|&joint| length(joint)).fold(0.0, f32::max);
    if let Some(&joint) = hips_and_above.iter().find(|&&joint| length(joint) >= MIN_HIP_OFFSET * longest) {
        modes[joint] = TranslationMode::AnimationScaled;
    }
    modes
}

/// By role, by name, or else the first bone that is off its parent.
fn hips(joints: &[Joint]) -> Option<usize> {
    let is_named = |joint: &Joint| {
        has_word(&joint.name, &["hips", "hip", "pelvis"]) && !has_word(&joint.name, &["l", "r", "left", "right"])
    };
    let is_raised =
        |joint: &Joint| joint.kind == JointKind::Bone && joint.rest.translation.length() > MIN_RAISED_OFFSET;
    let first = |test: &dyn Fn(&Joint) -> bool| joints.iter().position(test);
    first(&|joint| joint.role == "hips").or_else(|| first(&is_named)).or_else(|| first(&is_raised))
}

/// Words end at anything but a letter, and where a capital follows a small letter or starts a word.
fn has_word(name: &str, words: &[&str]) -> bool {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_small = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
        if letter.is_uppercase() && (is_small(at.wrapping_sub(1)) || is_small(at + 1)) {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word))
}
