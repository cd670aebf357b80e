//! Turns posed actors into painted triangles.

use std::borrow::Cow;

use glam::{DAffine3, Vec3, Vec4};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{NodeId, Primitive};

use super::bones;
use super::paint::{Mipmaps, Paint};
use super::raster::Batch;
use crate::actor::{Actor, Posed};
use crate::show::Show;

pub(super) struct Studio<'a> {
    pub show: &'a Show<'a>,
    /// Per stage and actor, a paint for each material and then one for having none.
    paints: Vec<Vec<Vec<Paint<'a>>>>,
    plain: Paint<'a>,
    heat_map: Paint<'a>,
}

/// Per stage and actor.
pub(super) fn decode_textures(show: &Show, warnings: &mut Vec<Diagnostic>) -> Vec<Vec<Mipmaps>> {
    let stages = show.stages.iter();
    stages.map(|stage| stage.actors.iter().map(|actor| Mipmaps::of(actor.scene(), warnings)).collect()).collect()
}

impl<'a> Studio<'a> {
    pub(super) fn new(show: &'a Show, textures: &'a [Vec<Mipmaps>]) -> Self {
        let paints_of = |(actor, mipmaps): (&Actor, &'a Mipmaps)| {
            actor.scene().materials.iter().map(Some).chain([None]).map(|it| Paint::new(it, mipmaps)).collect()
        };
        let stages = show.stages.iter().zip(textures);
        let paints = stages.map(|(stage, mipmaps)| stage.actors.iter().zip(mipmaps).map(paints_of).collect()).collect();
        Self { show, paints, plain: Paint::plain(), heat_map: Paint::heat_map() }
    }

    /// `size` is that of the actors, in metres.
    pub(super) fn batches(&self, stage: usize, posed: &[Posed], size: f64) -> Vec<Batch<'_>> {
        let mut batches = Vec::new();
        for (index, (actor, posed)) in self.show.stages[stage].actors.iter().zip(posed).enumerate() {
            let weighed = self.show.weighed[stage].filter(|joint| joint.actor == index).map(|joint| joint.node);
            let paints = &self.paints[stage][index];
            for (node, mesh, skin) in actor.scene().mesh_instances() {
                let skinning = skin.map(|skin| skin.skinning_matrices(&posed.node_to_world));
                for primitive in mesh.primitives.iter().filter(|primitive| !primitive.triangles().is_empty()) {
                    let paint = &paints[primitive.material.unwrap_or(paints.len() - 1)];
                    let mut batch = deformed(primitive, node, posed, skinning.as_deref(), paint);
                    batch.is_dimmed = self.show.options.skeleton && weighed.is_none();
                    if let Some(joint) = weighed {
                        batch.colors = actor.weights(node, primitive, joint).into_iter().map(Vec4::splat).collect();
                        batch.paint = &self.heat_map;
                    }
                    batches.push(batch);
                }
            }
            if self.show.options.skeleton || !actor.has_surface() {
                batches.push(bones::skeleton(actor, &posed.node_to_world, weighed, size, &self.plain));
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
    paint: &'a Paint,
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
            let turned = mesh_to_world.matrix3.inverse().transpose() * normal.as_dvec3();
            *normal = turned.normalize_or_zero().as_vec3();
        }
        mesh_to_world.transform_point3(position.as_dvec3())
    };
    let positions: Vec<_> = primitive.morphed(weights).into_iter().enumerate().map(deform).collect();
    Batch {
        is_mirrored: 2 * mirrored > positions.len(),
        positions,
        normals,
        triangles: Cow::Borrowed(primitive.triangles()),
        uvs: primitive.uv_sets.get(paint.uv_set).map_or(&[], Vec::as_slice),
        colors: Cow::Borrowed(primitive.color_sets.first().map_or(&[], Vec::as_slice)),
        paint,
        is_overlay: false,
        is_dimmed: false,
    }
}
