//! Meshes: decoded once in the file's space, then attached to each node that instances them.

mod elements;
mod polygons;
mod shapes;
mod skin;
mod weld;

use glam::{DAffine3, Vec2};
use rustc_hash::FxHashMap;
use sinew_core::color::from_srgb;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Mesh, Scene};
use sinew_core::parallel::{self, Parallel};

use self::elements::LayerElements;
use self::polygons::Polygons;
use self::shapes::BlendChannel;
pub(super) use self::shapes::MorphedNode;
use self::skin::{Binder, Clusters};
use super::document::Object;
use super::losses::Loss;
use super::materials::Materials;
use super::nodes::{Layout, Model, ModelId};
use crate::import::Context;
use crate::import::limits::LimitKind;

pub(super) struct Geometry<'a> {
    /// In the file's space. Each primitive's `material` is still a slot among its model's materials.
    mesh: Mesh,
    uv_set_names: Vec<String>,
    blend_channels: Vec<BlendChannel<'a>>,
    clusters: Option<Clusters<'a>>,
    instances: Vec<ModelId>,
}

/// Decodes every geometry that a model uses and that has faces.
pub(super) fn read<'a>(models: &'a [Model<'a>], keeps_polygons: bool) -> Result<Vec<Geometry<'a>>> {
    let (mut instanced, mut positions) = (Vec::<(Object, Vec<ModelId>)>::new(), FxHashMap::default());
    for (id, object) in models.iter().enumerate().filter_map(|(id, model)| Some((id, model.mesh?))) {
        let position = *positions.entry(object.index).or_insert(instanced.len());
        if position == instanced.len() {
            instanced.push((object, Vec::new()));
        }
        instanced[position].1.push(id);
    }
    let read = instanced.into_iter().par_map(|(object, instances)| {
        let first = models[instances[0]].object;
        Geometry::read(object, instances, models, keeps_polygons).map_err(|error| first.locate(error))
    });
    read.into_iter().filter_map(Result::transpose).collect()
}

impl<'a> Geometry<'a> {
    fn read(
        object: Object<'a>,
        instances: Vec<ModelId>,
        models: &'a [Model<'a>],
        keeps_polygons: bool,
    ) -> Result<Option<Self>> {
        let model = &models[instances[0]];
        let polygons = Polygons::read(object.record, model.object)?;
        object.document.budget.check(LimitKind::Vertices, polygons.points.len() as u64)?;
        if polygons.faces().all(|face| face.len() < 3) {
            return Ok(None);
        }
        if object.deformers("VertexCacheDeformer").next().is_some() {
            model.object.report_loss(Loss::VertexCache);
        }
        let slot_count =
            instances.iter().map(|&id| models[id].object.sources_of_kind("Material").count()).max().unwrap_or(0);
        let vertices = || -> Result<_> {
            let elements = LayerElements::read(object.record, &polygons, model.object)?;
            Ok((weld::weld(&polygons, &elements, slot_count, keeps_polygons), elements.uv_set_names))
        };
        let deformers = || (Clusters::read(object, model.object, polygons.points.len()), shapes::read(object, model));
        let (vertices, (clusters, shapes)) = parallel::join(vertices, deformers);
        let ((mut welded, uv_set_names), mut clusters, (blend_channels, shapes)) = (vertices?, clusters?, shapes?);

        clusters.iter_mut().try_for_each(|clusters| clusters.add_influences(&mut welded, object.document.budget))?;
        let morphs = shapes::add_morphs(&blend_channels, shapes, &mut welded, model.object)?;
        let name = if object.name().is_empty() { model.object.name() } else { object.name() }.to_owned();
        for primitive in &mut welded.primitives {
            primitive.derive_morph_normals();
            if object.document.has_blender_shading() {
                primitive
                    .color_sets
                    .iter_mut()
                    .flatten()
                    .for_each(|color| *color = color.truncate().map(from_srgb).extend(color.w));
            }
        }
        let derived = welded.primitives.iter().flat_map(|it| &it.morph_deltas).filter(|it| it.are_normals_derived);
        object.document.budget.spend(LimitKind::InflatedBytes, derived.map(|it| size_of_val(&it.normals[..])).sum())?;
        let mut mesh = Mesh::default().with_name(name).with_primitives(welded.primitives).with_morphs(morphs);
        mesh.uv_set_names.extend(uv_set_names.iter().filter(|_| keeps_polygons).cloned());
        Ok(Some(Self { mesh, uv_set_names, blend_channels, clusters, instances }))
    }
}

/// Adds the meshes, skins and materials to the scene, and returns the nodes that have morph targets.
pub(super) fn add_to_scene<'a>(
    geometries: Vec<Geometry<'a>>,
    layout: &'a Layout<'a>,
    scene: &mut Scene,
    context: &mut Context,
) -> Result<Vec<MorphedNode<'a>>> {
    let (mut materials, binder) = (Materials::default(), Binder::new(layout));
    let (mut morphed, mut matrices) = (Vec::new(), Vec::<[DAffine3; 2]>::new());
    for Geometry { mesh, uv_set_names, blend_channels, clusters, instances } in geometries {
        context.budget.check_instances(std::slice::from_ref(&mesh), instances.iter().map(|_| 0))?;
        let binding = clusters.map(|clusters| binder.bind(clusters, instances[0], scene));
        // Instances share a mesh unless they differ in their materials or in the space that is baked into it.
        let (first_mesh, mut variants, mut known) = (scene.meshes.len(), Vec::new(), FxHashMap::default());
        for &id in &instances {
            let (model, node) = (&layout.models[id], layout.node_of(id));
            let source_to_node = layout.model_to_node(id) * model.transform.geometry_to_node;
            let source_to_mesh = binding.as_ref().map_or(source_to_node, |binding| binding.source_to_mesh);
            let slots: Vec<_> = model
                .object
                .sources_of_kind("Material")
                .map(|m| materials.add(m, &uv_set_names, scene, context))
                .collect::<Result<_>>()?;
            let key = (source_to_mesh.to_cols_array().map(f64::to_bits), slots.clone());
            let variant = *known.entry(key).or_insert(variants.len());
            if variant == variants.len() {
                variants.push(slots);
                matrices.push([source_to_mesh, source_to_node]);
            }
            scene.nodes[node].mesh = Some(first_mesh + variant);
            scene.nodes[node].skin = binding.as_ref().map(|binding| binder.skin_for(binding, id, scene));
            if !blend_channels.is_empty() {
                morphed.push(MorphedNode { node, blend_channels: blend_channels.clone() });
            }
        }
        context.budget.spend(LimitKind::Vertices, mesh.vertex_count().saturating_mul(variants.len()))?;
        context.budget.spend_on_copies(&mesh, variants.len() - 1)?;
        for (mut mesh, slots) in std::iter::repeat_n(mesh, variants.len()).zip(variants) {
            assign_materials(&mut mesh, &slots, scene);
            scene.meshes.push(mesh);
        }
    }
    scene.meshes.iter_mut().zip(matrices).par_for_each(|(mesh, [source_to_mesh, source_to_node])| {
        mesh.transform(source_to_mesh);
        mesh.source_to_node = source_to_node;
    });
    Ok(morphed)
}

fn assign_materials(mesh: &mut Mesh, slots: &[usize], scene: &Scene) {
    for primitive in &mut mesh.primitives {
        primitive.material = primitive.material.and_then(|slot| slots.get(slot).or(slots.first()).copied());
        let is_textured =
            primitive.material.is_some_and(|material| scene.materials[material].textures().next().is_some());
        if is_textured && primitive.uv_sets.is_empty() {
            primitive.uv_sets.push(vec![Vec2::ZERO; primitive.positions.len()]);
        }
    }
}
