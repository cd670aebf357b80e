//! Meshes, their primitives and their morph targets.

use glam::{Vec2, Vec3, Vec4};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::geometry::normals::vertex_normals;
use sinew_core::model::{Influences, Json, Material, Mesh, MorphDeltas, Primitive, Scene, Topology};

use super::buffer::{Buffer, Component, Usage};
use super::object::Object;

/// Far more than any renderer binds; it bounds the sets that a material can make us invent.
const MAX_UV_SETS: usize = 32;

pub(super) fn write(scene: &Scene, mesh: &Mesh, buffer: &mut Buffer, warnings: &mut Vec<Diagnostic>) -> Result<Json> {
    let place = format!("mesh `{}`", mesh.name);
    let mut notes = Vec::new();
    let primitives = mesh.primitives.iter().map(|primitive| {
        let material = primitive.material.map(|material| &scene.materials[material]);
        write_primitive(primitive, material, buffer, &mut notes).map_err(|error| error.at(&place))
    });
    let primitives = primitives.collect::<Result<Vec<_>>>()?;
    notes.dedup();
    warnings.extend(notes.into_iter().map(|note| note.at(&place)));

    let weights: Vec<_> = mesh.morphs.iter().map(|morph| morph.weight).collect();
    let names: Vec<_> = mesh.morphs.iter().map(|morph| morph.name.as_str()).collect();
    let object = Object::named(&mesh.name, &mesh.extras).with("primitives", primitives).with("weights", weights);
    Ok(object.with_extra("targetNames", names.iter().any(|name| !name.is_empty()).then_some(names)).into())
}

fn write_primitive(
    primitive: &Primitive,
    material: Option<&Material>,
    buffer: &mut Buffer,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Json> {
    let mut attributes = Object::default().with("POSITION", buffer.positions(&primitive.positions));
    if !primitive.normals.is_empty() {
        attributes.set("NORMAL", buffer.attribute(&primitive.normals));
    } else if material.is_some_and(needs_tangent_space) {
        warnings
            .push(Diagnostic::new("made-normals", "the mesh has a normal map but no normals, and gets smooth ones"));
        attributes.set("NORMAL", buffer.attribute(&vertex_normals(&primitive.positions, primitive.triangles())));
    }
    if has_tangent_frames(primitive) {
        attributes.set("TANGENT", buffer.attribute(&primitive.tangents));
    }
    write_uv_sets(primitive, material, &mut attributes, buffer, warnings)?;
    for (set, colors) in primitive.color_sets.iter().enumerate() {
        let clamped: Vec<_> = colors.iter().map(|color| color.clamp(Vec4::ZERO, Vec4::ONE)).collect();
        if clamped != *colors {
            warnings.push(Diagnostic::new("clamped-colors", "vertex colours outside 0 to 1 are clamped"));
        }
        attributes.set(&format!("COLOR_{set}"), buffer.attribute(&clamped));
    }
    write_influences(&primitive.influences, &mut attributes, buffer)?;

    // The largest value of an index type is reserved.
    let indices = if primitive.positions.len() <= usize::from(u16::MAX) {
        buffer.accessor(&primitive.indices.iter().map(|&index| index as u16).collect::<Vec<_>>(), 1, Usage::Indices)
    } else {
        buffer.accessor(&primitive.indices, 1, Usage::Indices)
    };
    let mode = match primitive.topology {
        Topology::Points => 0,
        Topology::Lines => 1,
        Topology::Triangles => 4,
    };
    let targets: Vec<_> = primitive.morph_deltas.iter().map(|deltas| write_target(primitive, deltas, buffer)).collect();
    let object = Object::named("", &primitive.extras).with("attributes", attributes).with("indices", indices);
    Ok(object.with("material", primitive.material).unless("mode", mode, 4).with("targets", targets).into())
}

fn needs_tangent_space(material: &Material) -> bool {
    material.normal_texture.is_some()
        || material.extension_textures.keys().any(|(_, key)| key.ends_with("NormalTexture"))
}

fn has_tangent_frames(primitive: &Primitive) -> bool {
    !primitive.tangents.is_empty() && !primitive.normals.is_empty()
}

fn write_uv_sets(
    primitive: &Primitive,
    material: Option<&Material>,
    attributes: &mut Object,
    buffer: &mut Buffer,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    for (set, uvs) in primitive.uv_sets.iter().enumerate() {
        attributes.set(&format!("TEXCOORD_{set}"), buffer.attribute(uvs));
    }
    let last_used = material.into_iter().flat_map(Material::textures).map(|texture| texture.uv_set).max();
    let Some(last) = last_used.filter(|&last| last >= primitive.uv_sets.len()) else { return Ok(()) };
    let lacking = format!("a texture uses UV set {last}, which the mesh lacks");
    if last >= MAX_UV_SETS {
        return Err(Error::new("missing-uv-set", lacking).help("correct the material, and export it again"));
    }
    warnings.push(Diagnostic::new("missing-uv-set", format!("{lacking}; it gets one of zeros")));
    let zeros = buffer.attribute(&vec![Vec2::ZERO; primitive.positions.len()]);
    (primitive.uv_sets.len()..=last).for_each(|set| attributes.set(&format!("TEXCOORD_{set}"), zeros));
    Ok(())
}

fn write_influences(influences: &Influences, attributes: &mut Object, buffer: &mut Buffer) -> Result<()> {
    match influences.entries.iter().map(|influence| influence.joint).max() {
        None => {}
        Some(0..=0xff) => write_influence_sets(influences, |joint| joint as u8, attributes, buffer),
        Some(0x100..=0xffff) => write_influence_sets(influences, |joint| joint as u16, attributes, buffer),
        Some(_) => {
            return Err(Error::new("too-many-joints", "glTF cannot weight a mesh to more than 65,536 joints")
                .help("split the mesh, or remove its unused joints"));
        }
    }
    Ok(())
}

fn write_influence_sets<J: Component>(
    influences: &Influences,
    narrow: fn(u32) -> J,
    attributes: &mut Object,
    buffer: &mut Buffer,
) {
    let vertex_count = influences.entries.len() / influences.per_vertex;
    for set in 0..influences.per_vertex.div_ceil(4) {
        let (mut joints, mut weights) = (vec![J::zeroed(); 4 * vertex_count], vec![0.0; 4 * vertex_count]);
        for vertex in 0..vertex_count {
            let row = influences.of(vertex);
            for (slot, influence) in row.iter().skip(4 * set).take(4).enumerate() {
                (joints[4 * vertex + slot], weights[4 * vertex + slot]) = (narrow(influence.joint), influence.weight);
            }
            if set == 0 {
                // The largest weight takes the rounding error, so that the sum is 1 to the last bit or so.
                weights[4 * vertex] =
                    (1.0 - row.iter().skip(1).map(|other| f64::from(other.weight)).sum::<f64>()) as f32;
            }
        }
        attributes.set(&format!("JOINTS_{set}"), buffer.accessor(&joints, 4, Usage::Vertices));
        attributes.set(&format!("WEIGHTS_{set}"), buffer.accessor(&weights, 4, Usage::Vertices));
    }
}

/// Every target of a primitive gets the same attributes, which some loaders count on.
fn write_target(primitive: &Primitive, deltas: &MorphDeltas, buffer: &mut Buffer) -> Json {
    let any_target = |has: fn(&MorphDeltas) -> &Vec<Vec3>| primitive.morph_deltas.iter().any(|d| !has(d).is_empty());
    let mut write = |values: &[Vec3]| buffer.deltas(primitive.positions.len(), &deltas.vertices, values);
    let mut target = Object::default().with("POSITION", write(&deltas.positions));
    if !primitive.normals.is_empty() && any_target(|deltas| &deltas.normals) {
        target.set("NORMAL", write(&deltas.normals));
    }
    if has_tangent_frames(primitive) && any_target(|deltas| &deltas.tangents) {
        target.set("TANGENT", write(&deltas.tangents));
    }
    target.into()
}
