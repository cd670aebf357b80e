//! Hands a character's joints and morph weights to Bevy, which skins on the GPU.

use bevy::camera::primitives::Aabb;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use sinew_formats::glam;

use crate::Figure;

pub(crate) fn affine(matrix: glam::Affine3A) -> Affine3A {
    Affine3A::from_cols_array(&matrix.to_cols_array())
}

/// Each joint's and socket's entity, with its matrix to the model's space.
fn placed(figure: &Figure) -> impl Iterator<Item = (Entity, Affine3A)> {
    let joint_to_model = figure.outfit().joint_to_model();
    let sockets = figure.rig.sockets().iter().map(|socket| socket.to_model(joint_to_model));
    let entities = figure.joints.iter().chain(&figure.sockets).map(|named| named.1);
    entities.zip(joint_to_model.iter().copied().chain(sockets).map(affine))
}

pub(crate) fn skin(
    mut characters: Query<(Entity, &mut Figure, Option<&ChildOf>)>,
    mut meshes: Query<(&mut Aabb, Option<&mut MeshMorphWeights>)>,
    (mut transforms, globals, time): (Query<&mut Transform>, Query<&GlobalTransform>, Res<Time>),
) {
    for (entity, figure, parent) in &mut characters {
        let figure = figure.into_inner();
        // The character's own global transform is last frame's still.
        let parent_to_world = parent.and_then(|parent| globals.get(parent.0).ok()).copied().unwrap_or_default();
        let model_to_world = parent_to_world * transforms.get(entity).copied().unwrap_or_default();
        let model_to_world = glam::Affine3A::from_cols_array(&model_to_world.affine().to_cols_array());
        figure.outfit.with_mut(|it| it.update_with_springs(&figure.joint_to_model, model_to_world, time.delta_secs()));

        for (joint, joint_to_model) in placed(figure) {
            let (scale, rotation, translation) = joint_to_model.to_scale_rotation_translation();
            // A joint that is scaled to nothing has no rotation.
            let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
            transforms.get_mut(joint).into_iter().for_each(|mut it| *it = Transform { translation, rotation, scale });
        }
        let [low, high] = figure.outfit().bounds().unwrap_or_default().map(|corner| corner.to_array().into());
        for (part, entities) in figure.outfit().parts().iter().zip(&figure.meshes) {
            let mut own = meshes.iter_many_mut(entities);
            while let Some((mut bounds, morphs)) = own.fetch_next() {
                *bounds = Aabb::from_min_max(low, high);
                let Some(MeshMorphWeights::Value { weights }) = morphs.map(Mut::into_inner) else { continue };
                let posed = part.skin().morphs.iter().zip(part.morph_weights(&figure.pose));
                for (weight, (morph, posed)) in weights.iter_mut().zip(posed) {
                    let slid = figure.shape.as_ref().and_then(|(shape, values)| shape.morph_weight(morph.name, values));
                    *weight = slid.unwrap_or(posed);
                }
            }
        }
    }
}

/// A bone that is scaled unevenly shears those below it, which a `Transform` cannot hold and skinning needs.
pub(crate) fn keep_shear(characters: Query<(Entity, &Figure)>, mut globals: Query<&mut GlobalTransform>) {
    for (entity, figure) in &characters {
        let Ok(model_to_world) = globals.get(entity).map(GlobalTransform::affine) else { continue };
        for (joint, joint_to_model) in placed(figure) {
            globals.get_mut(joint).into_iter().for_each(|mut it| *it = (model_to_world * joint_to_model).into());
        }
    }
}
