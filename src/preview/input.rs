//! A model as it comes to a preview.

use std::collections::BTreeSet;

use serde::Serialize;
use sinew_core::model::{NodeId, Scene};
use sinew_dress::shape::Sliders;
use sinew_dress::wardrobe;

#[doc(hidden)]
#[derive(Default)]
pub struct InputModel {
    /// Its file's stem, or its name in a manifest.
    pub name: String,
    /// With every part on at once, and its live sliders not yet in its bones.
    pub scene: Scene,
    pub parts: Vec<InputPart>,
    /// For each node of `scene`, the index of the part that it came with. It is empty if there are no parts.
    pub node_parts: Vec<Option<usize>>,
    pub looks: Vec<InputLook>,
    /// The parts that are on at first.
    pub worn: Vec<usize>,
    pub sliders: Sliders,
    /// The nodes whose meshes are not shown, or in a page not at first.
    pub hidden: BTreeSet<NodeId>,
}

#[doc(hidden)]
#[derive(Serialize)]
pub struct InputPart {
    pub name: String,
    /// Its own first. An outfit, which is always worn, has none.
    pub slots: Vec<String>,
}

#[doc(hidden)]
#[derive(Serialize)]
pub struct InputLook {
    pub name: String,
    pub parts: Vec<usize>,
}

impl InputModel {
    pub(super) fn is_in_slot(&self, part: usize) -> bool {
        self.parts.get(part).is_some_and(|part| !part.slots.is_empty())
    }

    /// Makes the scene what is seen at first, for an image, which has no controls.
    pub(super) fn apply_initial_state(&mut self) {
        self.scene.clear_meshes(&Vec::from_iter(std::mem::take(&mut self.hidden)));
        let is_on: Vec<_> = (0..self.parts.len()).map(|it| !self.is_in_slot(it) || self.worn.contains(&it)).collect();
        if is_on.contains(&false) {
            wardrobe::take_off(&mut self.scene, &std::mem::take(&mut self.node_parts), &|part| is_on[part]);
        }
        self.scene.apply_corrections();
        wardrobe::remove_covered(&mut self.scene);
        self.sliders.bake_live_bones(&mut self.scene);
    }
}
