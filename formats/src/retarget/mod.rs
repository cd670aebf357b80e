//! Plays one rig's clips on another. `bonemap.md` specifies the arithmetic and the `.bonemap` file.
//!
//! Sample the clip on the rig that it was packed for, then convert that pose in the same tick.

mod bone_map;
mod defaults;
mod file;
mod mode;
mod shared;

pub use bone_map::{BoneMap, Workspace};
#[doc(hidden)]
pub use file::{BoneMapFile, PositionRule, PositionTerm, RotationRule, Step};
pub use mode::TranslationMode;
pub use shared::{Misfit, SharedSkeleton};

use crate::names::morph_key;
use crate::{Pose, Rig};

/// For each morph slot of the target, the source's slot of the same name.
fn pair_morph_slots(source: &Rig, target: &Rig) -> Vec<Option<usize>> {
    let keys: Vec<_> = source.morph_slots().iter().map(|slot| morph_key(&slot.name)).collect();
    let source_slot = |slot: &crate::rig::MorphSlot| {
        let key = morph_key(&slot.name);
        // Names with no letter or digit all have the empty key, so they must be equal.
        let is_match = |index: usize, name: &str| keys[index] == key && (!key.is_empty() || name == slot.name);
        let matches = source.morph_slots().iter().enumerate().filter(|(index, other)| is_match(*index, &other.name));
        matches.min_by_key(|(_, other)| (other.skin != slot.skin, other.name != slot.name)).map(|(index, _)| index)
    };
    target.morph_slots().iter().map(source_slot).collect()
}

fn copy_morph_weights(slots: &[Option<usize>], at_rest: &[f32], source: &Pose, target: &mut Pose) {
    for (slot, (from, at_rest)) in slots.iter().zip(at_rest).enumerate() {
        target.morph_weights[slot] = from.map_or(*at_rest, |from| source.morph_weights[from]);
    }
}
