//! What morph targets and materials are for, where the file does not say.

use super::{Morph, MorphClass, Property, Scene};

/// Found in the names of face shapes, from ARKit's to home-made ones.
const EXPRESSION_WORDS: [&str; 12] = [
    "blink",
    "wink",
    "squint",
    "smile",
    "frown",
    "sneer",
    "viseme",
    "phoneme",
    "eyelook",
    "jawopen",
    "mouthopen",
    "mouthflap",
];

impl Morph {
    /// The name without case or separators, by which parts agree that `maleBody` is `male body`.
    #[doc(hidden)]
    pub fn key(&self) -> String {
        Self::key_of(&self.name)
    }

    #[doc(hidden)]
    pub fn key_of(name: &str) -> String {
        sinew_formats::names::morph_key(name)
    }
}

impl Scene {
    /// Classes as expressions the morph targets that a clip changes or that are named like one, and tags skin materials.
    #[doc(hidden)]
    pub fn infer_tags(&mut self) {
        for (mesh, slot) in self.animated_morphs() {
            self.meshes[mesh].morphs[slot].class = MorphClass::Expression;
        }
        for morph in self.meshes.iter_mut().flat_map(|mesh| &mut mesh.morphs) {
            let key = morph.key();
            if EXPRESSION_WORDS.iter().any(|word| key.contains(word)) {
                morph.class = MorphClass::Expression;
            }
        }
        for material in &mut self.materials {
            let mut words = material.name.split(|letter: char| !letter.is_alphabetic());
            material.is_skin |= words.any(|word| word.eq_ignore_ascii_case("skin") || word.ends_with("Skin"));
        }
    }

    /// The mesh and the slot of every morph target that some clip changes.
    #[doc(hidden)]
    pub fn animated_morphs(&self) -> Vec<(usize, usize)> {
        let mut animated = Vec::new();
        for track in
            self.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.property == Property::MorphWeights)
        {
            let Some(mesh) = self.nodes[track.node].mesh else { continue };
            let changes = |(slot, morph): &(usize, &Morph)| {
                (0..track.times.len()).any(|key| track.key(key)[*slot] != morph.weight)
            };
            animated.extend(self.meshes[mesh].morphs.iter().enumerate().filter(changes).map(|(slot, _)| (mesh, slot)));
        }
        animated
    }
}
