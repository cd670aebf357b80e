//! What one character is at this frame.

use std::sync::Arc;

use bevy::prelude::*;
use sinew_formats::glam::Affine3A;
use sinew_formats::posing::Poser;
use sinew_formats::shape::{Controls, Shape};
use sinew_formats::{Outfit, OwnedOutfit, Pose, Rig};

/// The pose, joints and outfit of a [`Character`](crate::Character). It is added once the rig has loaded.
///
/// Each joint and socket is a child of the character's entity. Parent a prop to one to attach it; it stays there
/// through reloads and changes of parts.
#[derive(Component)]
pub struct Figure {
    pub(crate) rig: Arc<Rig>,
    pub(crate) pose: Pose,
    pub(crate) joint_to_model: Vec<Affine3A>,
    pub(crate) outfit: OwnedOutfit,
    pub(crate) controls: Controls,
    /// With a value for each of its sliders.
    pub(crate) shape: Option<(Arc<Shape>, Vec<f32>)>,
    /// The rig's joints, then those that the parts append.
    pub(crate) joints: Vec<(String, Entity)>,
    pub(crate) sockets: Vec<(String, Entity)>,
    /// For each worn part, an entity for each primitive that shows.
    pub(crate) meshes: Vec<Vec<Entity>>,
    pub(crate) skin_tone: Option<Color>,
}

impl Figure {
    pub(crate) fn new(rig: &Arc<Rig>) -> Self {
        Self {
            rig: rig.clone(),
            pose: Pose::new(rig),
            joint_to_model: vec![Affine3A::IDENTITY; rig.joints().len()],
            outfit: OwnedOutfit::new(rig),
            controls: Controls::new(rig),
            shape: None,
            joints: Vec::new(),
            sockets: Vec::new(),
            meshes: Vec::new(),
            skin_tone: None,
        }
    }

    /// The entity of the joint that has this name, or else this humanoid role, such as `rightHand`.
    pub fn joint(&self, name: &str) -> Option<Entity> {
        let joint = self.joints.iter().position(|joint| joint.0 == name).or_else(|| self.rig.joint_with_role(name))?;
        Some(self.joints[joint].1)
    }

    /// The entity of a socket.
    pub fn socket(&self, name: &str) -> Option<Entity> {
        self.sockets.iter().find(|socket| socket.0 == name).map(|socket| socket.1)
    }

    /// The entities that are drawn: one for each primitive of each worn part, unless other parts cover it whole.
    pub fn meshes(&self) -> impl Iterator<Item = Entity> {
        self.meshes.iter().flatten().copied()
    }

    /// Its rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// What it wears.
    pub fn outfit(&self) -> &Outfit<'_> {
        self.outfit.get()
    }

    /// For IK, look-at and feet, in [`SinewSystems::Pose`](crate::SinewSystems::Pose). A branch that it moves loses its
    /// bone sliders.
    pub fn poser(&mut self) -> Poser<'_> {
        Poser::new(&self.rig, &mut self.pose, &mut self.joint_to_model)
    }

    /// Stills the springs. Call it after a teleport.
    pub fn reset_springs(&mut self) {
        self.outfit.with_mut(|outfit| outfit.reset_springs());
    }
}
