//! Turns one mesh into a `.skin` file.

mod clips;
mod joints;
#[cfg_attr(not(feature = "meshopt"), path = "unoptimised.rs")]
mod optimise;
mod order;
mod streams;

pub(super) use clips::is_in_a_skin;
use glam::Vec3;
pub(super) use joints::springs_of;
pub(super) use optimise::check_lods;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Material, MorphClass, Primitive};
use sinew_core::sort::sort_indices;
use sinew_formats::skin::{self as native, SkinData};
use streams::{PositionGrid, index_stream, quantised};

use super::layout::{MeshInstance, RigLayout};
use super::material::{PreparedMaterial, TextureFiles};
use super::{PackOptions, SkinReport, format_error};

/// The fraction of the error bound that quantising positions may use. It comes on top of a clip's error.
const POSITION_ERROR_FRACTION: f64 = 0.5;

pub(super) fn pack(
    layout: &RigLayout,
    instance: &MeshInstance,
    textures: &TextureFiles,
    options: &PackOptions,
) -> Result<Warned<(Vec<u8>, SkinReport)>> {
    let MeshInstance { mesh, .. } = instance;
    let mut used: Vec<_> = mesh.primitives.iter().filter_map(|primitive| primitive.material).collect();
    sort_indices(&mut used);
    used.dedup();
    let mut warnings = Vec::new();
    let materials: Vec<_> =
        used.iter().map(|&material| PreparedMaterial::new(layout.scene, material, &mut warnings)).collect();

    let mut skin = joints::bound_to_joints(layout, instance, &mut warnings);
    skin.materials = materials.iter().map(|material| material.packed(textures)).collect();
    for (target, morph) in mesh.morphs.iter().enumerate() {
        let mut out = native::Morph::default();
        (out.name, out.rest, out.slot) = (&morph.name, instance.rest_weights[target], instance.slots[target]);
        out.is_expression = morph.class == MorphClass::Expression;
        skin.morphs.push(out);
    }
    skin.covers = covers(layout, instance);
    let ordered: Vec<_> = mesh.primitives.iter().map(|it| order::cache_ordered(layout.scene, it)).collect();
    skin.triangles_id = order::triangles_id(&ordered);
    skin.layer = layer(layout, instance, &ordered);

    let joints = joint_positions(&skin);
    let grid =
        PositionGrid::for_mesh(instance, options.error.metres() * POSITION_ERROR_FRACTION, options.compress_skins);
    let (mut report, mut no_tangents) = (SkinReport::default(), None);
    for (source, indices) in mesh.primitives.iter().zip(ordered) {
        let mut primitive = source.clone().with_indices(indices);
        joints::renumber_influences(instance, &mut primitive);
        let material = source.material.map(|material| &layout.scene.materials[material]);
        if let Some(uv_set) = material.and_then(|material| uv_set_needing_tangents(source, material)) {
            no_tangents = no_tangents.or(optimise::generate_tangents(&mut primitive, uv_set).err());
        }
        if options.compress_skins {
            streams::round_directions(&mut primitive);
        }
        let mut out = quantised(&primitive, grid, (!skin.is_rigid).then_some(skin.bindings.len()));
        for (indices, error) in optimise::simplified(&primitive, &joints, options.lods) {
            let mut lod = native::Lod::default();
            (lod.error, lod.indices) = (error * instance.scale as f32, index_stream(&indices, &primitive));
            out.lods.push(lod);
        }
        out.material = primitive.material.and_then(|material| used.binary_search(&material).ok());
        let moved = out.positions().zip(&primitive.positions).map(|(stored, &exact)| stored.distance(exact));
        report.error = report.error.max(f64::from(moved.fold(0.0, f32::max)) * instance.scale);
        report.vertices += primitive.positions.len();
        if options.compress_skins {
            out.compress();
        }
        skin.primitives.push(out);
    }
    report.triangles = skin.triangle_count();
    report.lod_triangles = lod_triangles(&skin);
    let clips = clips::pack(layout, instance, &skin, options)?.drain_into(&mut warnings);
    skin.clip_files = clips.iter().map(Vec::as_slice).collect();
    let bytes = skin.to_bytes(&layout.rig).map_err(format_error)?;
    // A renderer can derive tangents itself, so the skin is still of use without them.
    let warning = no_tangents.map(|error| error.diagnostic().clone());
    warnings.extend(warning);
    Ok(Warned { value: (bytes, report), warnings })
}

/// The UV set of the material's normal map, if the primitive has no tangents for it.
fn uv_set_needing_tangents(primitive: &Primitive, material: &Material) -> Option<usize> {
    let coat = material.extension_textures.iter().find(|((_, key), _)| key.ends_with("NormalTexture"));
    let map = material.normal_texture.as_ref().or(coat.map(|(_, texture)| texture))?;
    // Without normals a renderer shades each face flat, and has to find its own tangents.
    let is_smooth = !primitive.normals.is_empty() && !primitive.triangles().is_empty();
    (is_smooth && primitive.tangents.is_empty() && map.uv_set < primitive.uv_sets.len()).then_some(map.uv_set)
}

fn layer<'a>(layout: &'a RigLayout, instance: &'a MeshInstance, ordered: &[Vec<u32>]) -> native::Layer<'a> {
    let mut layer = native::Layer::default();
    layer.part = layout.scene.nodes[instance.node].part.as_deref().unwrap_or_default();
    for (morph, source) in
        instance.mesh.morphs.iter().enumerate().filter_map(|(it, own)| Some((it, own.correction.as_ref()?)))
    {
        let out = layer.corrections.push_mut(native::Correction::default());
        (out.worn_with, out.morph) = (&source.worn_with, morph);
        out.hidden = order::packed_runs(instance.mesh, ordered, &source.hidden);
    }
    layer
}

fn covers<'a>(layout: &'a RigLayout, instance: &MeshInstance) -> Vec<native::Cover<'a>> {
    let covers = layout.scene.nodes[instance.node].covers.iter().filter(|cover| !cover.triangles.is_empty());
    let packed = covers.filter_map(|cover| {
        let covered = layout.meshes.iter().find(|covered| covered.node == cover.node)?;
        Some(order::packed_cover(layout.scene, cover, &covered.name, covered.mesh))
    });
    packed.collect()
}

/// In the mesh's space; none for a rigid mesh.
fn joint_positions(skin: &SkinData) -> Vec<Vec3> {
    let bindings = skin.bindings.iter().filter(|_| !skin.is_rigid);
    bindings.map(|binding| binding.mesh_to_joint.inverse().translation.into()).collect()
}

/// A primitive that has run out of levels counts with its last.
fn lod_triangles(skin: &SkinData) -> Vec<usize> {
    let levels = skin.primitives.iter().map(|primitive| primitive.lods.len()).max().unwrap_or(0);
    let at = |level: usize, primitive: &native::Primitive| {
        let lod = primitive.lods.get(level).or(primitive.lods.last());
        lod.map_or(primitive.triangle_count(), |lod| lod.indices.count() / 3)
    };
    (0..levels).map(|level| skin.primitives.iter().map(|primitive| at(level, primitive)).sum()).collect()
}
