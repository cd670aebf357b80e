//! Looks up morph targets by name, by the rule of [`find_morph`].

use rustc_hash::FxHashMap;
use sinew_core::model::{Mesh, Morph, Scene, Track};
use sinew_formats::names::{find_morph, morph_key};

/// Some morph targets, grouped by [`morph_key`] so that a look-up does not work out every key again.
pub(crate) struct MorphIndex<'a>(FxHashMap<String, Vec<(usize, &'a str)>>);

impl<'a> MorphIndex<'a> {
    pub(crate) fn new(morphs: impl IntoIterator<Item = &'a Morph>) -> Self {
        let mut by_key = FxHashMap::<_, Vec<_>>::default();
        for (index, morph) in morphs.into_iter().enumerate() {
            by_key.entry(morph_key(&morph.name)).or_default().push((index, morph.name.as_str()));
        }
        Self(by_key)
    }

    /// The index of the one that is called `wanted`.
    pub(crate) fn find(&self, wanted: &str) -> Option<usize> {
        let candidates = self.0.get(&morph_key(wanted))?;
        find_morph(wanted, candidates.iter().map(|&(_, name)| name)).map(|found| candidates[found].0)
    }
}

/// The names of the morph targets that a track of `source` gives weight to, and that drive none of `meshes`.
pub(crate) fn unmatched_morphs<'a>(source: &'a Scene, track: &Track, meshes: &[Mesh]) -> Vec<&'a String> {
    let morphs = source.nodes[track.node].mesh.map_or(&[][..], |mesh| &source.meshes[mesh].morphs);
    let (index, mut is_matched) = (MorphIndex::new(morphs), vec![false; morphs.len()]);
    for (slot, morph) in meshes.iter().flat_map(|mesh| mesh.morphs.iter().enumerate()) {
        // As in `Scene::morph_track_for`, the same slot comes first, which also pairs targets that have no names.
        let same_slot = morphs.get(slot).filter(|own| own.name == morph.name).map(|_| slot);
        if let Some(found) = same_slot.or_else(|| index.find(&morph.name)) {
            is_matched[found] = true;
        }
    }
    (0..morphs.len()).filter(|&slot| !is_matched[slot] && track.turns_on(slot)).map(|slot| &morphs[slot].name).collect()
}
