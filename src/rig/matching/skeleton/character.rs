//! Picks the character that is in use, and tells the bones of its body from its controls.

use glam::DVec3;
use sinew_core::model::{NodeId, Scene};

use super::Skeleton;
use crate::matching::anatomy::armatures;
use crate::matching::vocabulary::BodyPart;
use crate::matching::{name, patch};

/// Bounds the search for a deforming twin, which is quadratic. No body has more deforming bones.
const MAX_TWIN_SEARCH: usize = 2000;

impl<'a> Skeleton<'a> {
    /// The skeleton of the one character that is in use, with its skin measured.
    pub(in crate::matching) fn of_character(scene: &'a Scene) -> Self {
        let mut skeleton = Self::of(scene);
        skeleton.patches = patch::of_nodes(scene, &skeleton.is_bone, &skeleton.reference_to_world);
        skeleton.find_body();
        let (left_out, others) = armatures::choose(&skeleton);
        if !left_out.is_empty() {
            let mut is_out = vec![false; scene.nodes.len()];
            left_out.into_iter().for_each(|bone| is_out[bone] = true);
            for &joint in &skeleton.joints {
                is_out[joint] |= skeleton.parent[joint].is_some_and(|parent| is_out[parent]);
                skeleton.is_bone[joint] &= !is_out[joint];
            }
            skeleton.joints.retain(|&joint| !is_out[joint]);
            (skeleton.names, skeleton.others) = (name::parse_all(&scene.nodes, &skeleton.is_bone), others);
            skeleton.find_body();
        }
        skeleton
    }

    /// Marks the bones that make up the body, as against the controls that lie among them.
    fn find_body(&mut self) {
        let bones: Vec<_> = self.bones().collect();
        let deforming: Vec<_> = bones.iter().copied().filter(|&bone| self.deforms(bone)).collect();
        // A bone that moves the skin is no control, whatever it is called.
        deforming.iter().for_each(|&bone| self.names[bone].part = self.names[bone].part_if_deforming);
        let is_tagged = bones.iter().any(|&bone| self.names[bone].is_tagged_deforming);
        self.has_skin = !deforming.is_empty();
        self.measure();
        self.is_body.fill(false);
        for &bone in &bones {
            let name = &self.names[bone];
            let is_twin = |&other: &NodeId| {
                (self.names[other].part, self.names[other].side) == (name.part, name.side) && self.coincide(bone, other)
            };
            self.is_body[bone] = match name.part {
                _ if self.deforms(bone) => true,
                _ if is_tagged => name.is_tagged_deforming,
                Some(BodyPart::Root | BodyPart::Control | BodyPart::Tip | BodyPart::Twist) => false,
                // Of a left and a right hip that share their skin evenly, only one gets a patch.
                None => {
                    self.is_weighted(bone)
                        && deforming
                            .iter()
                            .take(MAX_TWIN_SEARCH)
                            .any(|other| is_twin(other) && self.parent[*other] == self.parent[bone])
                }
                Some(_) => !deforming.iter().take(MAX_TWIN_SEARCH).any(is_twin),
            };
        }
        self.set_parents(self.parent.clone());
    }

    pub(super) fn measure(&mut self) {
        let skin = self.bones().filter_map(|bone| self.patches[bone]).flat_map(|patch| [patch.min, patch.max]);
        let joints = self.bones().filter(|&bone| self.names[bone].part != Some(BodyPart::Control));
        let points = joints.map(|bone| self.position(bone)).chain(skin);
        let (min, max) = points.fold((DVec3::MAX, DVec3::MIN), |(min, max), point| (min.min(point), max.max(point)));
        (self.size, self.floor) = ((max - min).max_element().max(f64::MIN_POSITIVE), min.y);
    }
}
