//! Keeps a character's entities in step with what it wears.

use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use crate::{Figure, PackedRig, PackedSkin, Playback, Sliders};

/// A packed character. Change `parts` to put things on and take them off.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility, Playback, Sliders)]
#[non_exhaustive]
pub struct Character {
    /// Its skeleton.
    pub rig: Handle<PackedRig>,
    /// Its body and all that it wears. A change shows once every part has loaded or failed to, so that a swap never
    /// leaves it bare for a frame.
    pub parts: Vec<Handle<PackedSkin>>,
    /// The colour of each material that is skin, in place of its own.
    pub skin_tone: Option<Color>,
}

impl Character {
    /// A character in these parts, in its own skin tone.
    pub fn new(rig: Handle<PackedRig>, parts: impl IntoIterator<Item = Handle<PackedSkin>>) -> Self {
        Self { rig, parts: parts.into_iter().collect(), skin_tone: None }
    }
}

#[derive(SystemParam)]
pub(crate) struct Wardrobe<'w, 's> {
    commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    #[cfg(feature = "pbr")]
    materials: Option<ResMut<'w, Assets<StandardMaterial>>>,
}

pub(crate) fn dress(
    mut characters: Query<(Entity, Ref<Character>, Option<&mut Figure>)>,
    (rigs, skins, server): (Res<Assets<PackedRig>>, Res<Assets<PackedSkin>>, Res<AssetServer>),
    mut wardrobe: Wardrobe,
) {
    for (entity, character, figure) in &mut characters {
        let Some(PackedRig(rig)) = rigs.get(&character.rig) else { continue };
        if character.parts.iter().any(|part| !skins.contains(part) && server.load_state(part).is_loading()) {
            continue;
        }
        let loaded = || character.parts.iter().filter_map(|part| skins.get(part));
        // While a character is reloaded, its rig can come before or after its skins.
        let fitting = || loaded().filter(|part| part.get().rig() == rig.id());
        let is_dressed = |figure: &Figure| {
            let mut worn = figure.outfit.skins().iter();
            Arc::ptr_eq(&figure.rig, rig)
                && figure.skin_tone == character.skin_tone
                && fitting().all(|part| figure.outfit().part(part.get()).is_some())
                && worn.all(|worn| fitting().any(|part| std::ptr::eq(part.get(), worn.get())))
        };
        let is_stale = !figure.as_deref().is_some_and(is_dressed);
        for part in loaded().filter(|part| (is_stale || character.is_changed()) && part.get().rig() != rig.id()) {
            warn!("the part `{}` of {entity} is left off: it was packed for another rig", part.get().name);
        }
        if is_stale {
            let mut new = None;
            let figure = figure.map_or_else(|| new.insert(Figure::new(rig)), Mut::into_inner);
            if !Arc::ptr_eq(&figure.rig, rig) {
                let old = std::mem::replace(figure, Figure::new(rig));
                (figure.joints, figure.sockets, figure.meshes) = (old.joints, old.sockets, old.meshes);
            }
            figure.skin_tone = character.skin_tone;
            wardrobe.change(entity, figure, &Vec::from_iter(fitting()));
            new.into_iter().for_each(|figure| _ = wardrobe.commands.entity(entity).try_insert(figure));
        }
    }
}

impl Wardrobe<'_, '_> {
    fn change(&mut self, character: Entity, figure: &mut Figure, parts: &[&PackedSkin]) {
        let asset = |skin| parts.iter().find(|part| std::ptr::eq(part.get(), skin));
        for worn in figure.outfit.skins().to_vec() {
            if !parts.iter().any(|part| std::ptr::eq(part.get(), worn.get())) {
                figure.outfit.take_off(&worn);
            }
        }
        // Each fits the rig, which is all that could fail.
        parts.iter().for_each(|part| _ = figure.outfit.put_on(&part.skin));
        let (outfit, rig) = (figure.outfit.get(), &figure.rig);
        for (skin, cover) in outfit.stale_covers() {
            warn!("`{}` hides nothing of `{}`, which has changed since: pack them again", skin.name, cover.skin);
        }
        let joints = rig.joints().iter().chain(outfit.appended_joints()).map(|joint| &joint.name);
        self.rename(character, &mut figure.joints, joints);
        self.rename(character, &mut figure.sockets, rig.sockets().iter().map(|socket| &socket.name));

        figure.meshes.drain(..).flatten().for_each(|mesh| self.commands.entity(mesh).try_despawn());
        for (part, worn) in outfit.parts().iter().zip(figure.outfit.skins()) {
            let (mut meshes, Some(asset)) = (Vec::new(), asset(worn.get())) else { continue };
            for primitive in (0..part.skin().primitives.len()).filter(|&at| part.visible_indices(at, 0).count() > 0) {
                let joints = part.joints().iter().map(|&joint| figure.joints[joint as usize].1).collect();
                let mut mesh = self.commands.spawn((
                    (Name::new(part.skin().name.to_owned()), ChildOf(character), Visibility::default()),
                    Mesh3d(asset.mesh(primitive, part.visible_indices(primitive, 0), &mut self.meshes)),
                    SkinnedMesh { inverse_bindposes: asset.mesh_to_joint.clone(), joints },
                    (Aabb::default(), NoAutoAabb),
                ));
                let weights = vec![0.0; part.skin().morphs.len()];
                mesh.insert_if(MeshMorphWeights::Value { weights }, || !part.skin().morphs.is_empty());
                #[cfg(feature = "pbr")]
                if let Some(materials) = &mut self.materials {
                    mesh.insert(MeshMaterial3d(asset.material(primitive, figure.skin_tone, materials)));
                }
                meshes.push(mesh.id());
            }
            figure.meshes.push(meshes);
        }
    }

    /// Gives each name an entity: the one that it had, if any, since a game may have attached things to it.
    fn rename<'n>(
        &mut self,
        parent: Entity,
        named: &mut Vec<(String, Entity)>,
        names: impl Iterator<Item = &'n String>,
    ) {
        let mut old = std::mem::take(named);
        old.reverse();
        named.extend(names.map(|name| match old.iter().rposition(|old| old.0 == *name) {
            Some(at) => old.remove(at),
            None => {
                let joint = (Name::new(name.clone()), Transform::IDENTITY, Visibility::default(), ChildOf(parent));
                (name.clone(), self.commands.spawn(joint).id())
            }
        }));
        old.into_iter().for_each(|(_, entity)| self.commands.entity(entity).try_despawn());
    }
}
