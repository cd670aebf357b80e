//! Skins posed models into batches of triangles for the rasteriser.

use std::borrow::Cow;

use glam::{DAffine3, Vec3, Vec4};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{NodeId, Primitive};

use super::bones;
use super::raster::Batch;
use super::shading::{Mipmaps, Shader};
use crate::model::{Model, Posed};
use crate::plan::Plan;

pub(super) struct BatchBuilder<'a> {
    pub plan: &'a Plan<'a>,
    /// Per group and model, a shader for each material and then one for having none.
    shaders: Vec<Vec<Vec<Shader<'a>>>>,
    plain: Shader<'a>,
    heat_map: Shader<'a>,
}

/// Per group and model.
pub(super) fn decode_textures(plan: &Plan, warnings: &mut Vec<Diagnostic>) -> Vec<Vec<Mipmaps>> {
    let groups = plan.groups.iter();
    groups.map(|group| group.models.iter().map(|model| Mipmaps::of(model.scene(), warnings)).collect()).collect()
}

impl<'a> BatchBuilder<'a> {
    pub(super) fn new(plan: &'a Plan, textures: &'a [Vec<Mipmaps>]) -> Self {
        let shaders_of = |(model, mipmaps): (&Model, &'a Mipmaps)| {
            model.scene().materials.iter().map(Some).chain([None]).map(|it| Shader::new(it, mipmaps)).collect()
        };
        let groups = plan.groups.iter().zip(textures);
        let shaders =
            groups.map(|(group, mipmaps)| group.models.iter().zip(mipmaps).map(shaders_of).collect()).collect();
        Self { plan, shaders, plain: Shader::plain(), heat_map: Shader::heat_map() }
    }

    /// `size` is that of the models, in metres.
    pub(super) fn batches(&self, group: usize, posed: &[Posed], size: f64) -> Vec<Batch<'_>> {
        let mut batches = Vec::new();
        for (index, (model, posed)) in self.plan.groups[group].models.iter().zip(posed).enumerate() {
            let heat_map_joint =
                self.plan.heat_map_joint[group].filter(|joint| joint.model == index).map(|joint| joint.node);
            let shaders = &self.shaders[group][index];
            for (node, mesh, skin) in model.scene().mesh_instances().filter(|it| !model.scene().is_unseen(it.0)) {
                let skinning = skin.map(|skin| skin.skinning_matrices(&posed.node_to_world));
                for primitive in mesh.primitives.iter().filter(|primitive| !primitive.triangles().is_empty()) {
                    let shader = &shaders[primitive.material.unwrap_or(shaders.len() - 1)];
                    let mut batch = deformed(primitive, node, posed, skinning.as_deref(), shader);
                    batch.is_dimmed = self.plan.options.skeleton && heat_map_joint.is_none();
                    if let Some(joint) = heat_map_joint {
                        batch.colors = model.weights(node, primitive, joint).into_iter().map(Vec4::splat).collect();
                        batch.shader = &self.heat_map;
                    }
                    batches.push(batch);
                }
            }
            if self.plan.options.skeleton || !model.has_triangles() {
                batches.push(bones::skeleton(model, &posed.node_to_world, heat_map_joint, size, &self.plain));
            }
        }
        batches
    }
}

fn deformed<'a>(
    primitive: &'a Primitive,
    node: NodeId,
    Posed { pose, node_to_world }: &Posed,
    skinning: Option<&[DAffine3]>,
    shader: &'a Shader,
) -> Batch<'a> {
    let weights = &pose.morph_weights[node];
    let mut normals = primitive.normals.clone();
    for (deltas, &weight) in primitive.morph_deltas.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        for (&vertex, &delta) in deltas.vertices.iter().zip(&deltas.normals) {
            normals.get_mut(vertex as usize).into_iter().for_each(|normal| *normal += delta * weight);
        }
    }
    let mut mirrored = 0;
    let deform = |(vertex, position): (usize, Vec3)| {
        let mesh_to_world = skinning.map_or(node_to_world[node], |joints| primitive.influences.blend(vertex, joints));
        mirrored += usize::from(mesh_to_world.matrix3.determinant() < 0.0);
        if let Some(normal) = normals.get_mut(vertex) {
            let transformed = mesh_to_world.matrix3.inverse().transpose() * normal.as_dvec3();
            *normal = transformed.normalize_or_zero().as_vec3();
        }
        mesh_to_world.transform_point3(position.as_dvec3())
    };
    let positions: Vec<_> = primitive.morphed(weights).into_iter().enumerate().map(deform).collect();
    Batch {
        is_mirrored: 2 * mirrored > positions.len(),
        positions,
        normals,
        triangles: Cow::Borrowed(primitive.triangles()),
        uvs: primitive.uv_sets.get(shader.uv_set).map_or(&[], Vec::as_slice),
        colors: Cow::Borrowed(primitive.color_sets.first().map_or(&[], Vec::as_slice)),
        shader,
        is_overlay: false,
        is_dimmed: false,
    }
}
