//! Meshes, their primitives and their morph targets.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use serde_json::json;
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::geometry::lists::find_or_push;
use sinew_core::geometry::normals::vertex_normals;
use sinew_core::model::{Influence, Influences, Json, Material, MorphDeltas, Primitive, Scene, Topology};

use super::object::Object;
use super::store::{Attribute, Store};

pub(super) const VARIANTS: &str = "KHR_materials_variants";
/// Far more than any renderer binds; it bounds the sets that a material can make us invent.
const MAX_UV_SETS: usize = 32;

/// The scene's variants, and then those that came with meshes from elsewhere.
pub(super) fn variant_names(scene: &Scene) -> Vec<&str> {
    let used = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| &it.variants).map(|(name, _)| name);
    let mut names = Vec::new();
    scene.variants.iter().chain(used).for_each(|name| _ = find_or_push(&mut names, name.as_str(), |a, b| a == b));
    names
}

fn variant_mappings(primitive: &Primitive, names: &[&str]) -> Object {
    let mut by_material = BTreeMap::<_, Vec<_>>::new();
    for (name, material) in &primitive.variants {
        by_material.entry(material).or_default().extend(names.iter().position(|it| it == name));
    }
    let mappings =
        by_material.into_iter().map(|(material, variants)| json!({"material": material, "variants": variants}));
    Object::default().with(VARIANTS, Object::default().with("mappings", Vec::from_iter(mappings)))
}

pub(super) fn write(
    scene: &Scene,
    index: usize,
    variants: &[&str],
    buffer: &mut dyn Store,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Json> {
    let mesh = &scene.meshes[index];
    let place = format!("mesh `{}`", mesh.name);
    let mut notes = Vec::new();
    let primitives = mesh.primitives.iter().map(|primitive| {
        let material = primitive.material.map(|material| &scene.materials[material]);
        let object =
            write_primitive(index, primitive, material, buffer, &mut notes).map_err(|error| error.at(&place))?;
        Ok(Json::from(object.with("extensions", variant_mappings(primitive, variants))))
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
    mesh: usize,
    primitive: &Primitive,
    material: Option<&Material>,
    buffer: &mut dyn Store,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Object> {
    let mut attributes =
        Object::default().with("POSITION", buffer.attribute(mesh, Attribute::Positions(&primitive.positions)));
    if !primitive.normals.is_empty() {
        attributes.set("NORMAL", buffer.attribute(mesh, Attribute::Normals(&primitive.normals)));
    } else if material.is_some_and(needs_tangent_space) {
        warnings
            .push(Diagnostic::new("made-normals", "the mesh has a normal map but no normals, and gets smooth ones"));
        attributes.set(
            "NORMAL",
            buffer.attribute(mesh, Attribute::Normals(&vertex_normals(&primitive.positions, primitive.triangles()))),
        );
    }
    if has_tangent_frames(primitive) {
        attributes.set("TANGENT", buffer.attribute(mesh, Attribute::Tangents(&primitive.tangents)));
    }
    write_uv_sets(mesh, primitive, material, &mut attributes, buffer, warnings)?;
    for (set, colors) in primitive.color_sets.iter().enumerate() {
        let clamped: Vec<_> = colors.iter().map(|color| color.clamp(Vec4::ZERO, Vec4::ONE)).collect();
        if clamped != *colors {
            warnings.push(Diagnostic::new("clamped-colors", "vertex colours outside 0 to 1 are clamped"));
        }
        attributes.set(&format!("COLOR_{set}"), buffer.attribute(mesh, Attribute::Colors(&clamped)));
    }
    write_influences(mesh, &primitive.influences, &mut attributes, buffer)?;

    let are_triangles = primitive.topology == Topology::Triangles;
    let indices = buffer.indices(&primitive.indices, primitive.positions.len(), are_triangles);
    let mode = match primitive.topology {
        Topology::Points => 0,
        Topology::Lines => 1,
        Topology::Triangles => 4,
    };
    let targets: Vec<_> =
        primitive.morph_deltas.iter().map(|deltas| write_target(mesh, primitive, deltas, buffer)).collect();
    let object = Object::named("", &primitive.extras).with("attributes", attributes).with("indices", indices);
    Ok(object.with("material", primitive.material).unless("mode", mode, 4).with("targets", targets))
}

fn needs_tangent_space(material: &Material) -> bool {
    material.normal_texture.is_some()
        || material.extension_textures.keys().any(|(_, key)| key.ends_with("NormalTexture"))
}

fn has_tangent_frames(primitive: &Primitive) -> bool {
    !primitive.tangents.is_empty() && !primitive.normals.is_empty()
}

fn write_uv_sets(
    mesh: usize,
    primitive: &Primitive,
    material: Option<&Material>,
    attributes: &mut Object,
    buffer: &mut dyn Store,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    for (set, uvs) in primitive.uv_sets.iter().enumerate() {
        attributes.set(&format!("TEXCOORD_{set}"), buffer.attribute(mesh, Attribute::Uvs(uvs)));
    }
    let last_used = material.into_iter().flat_map(Material::textures).map(|texture| texture.uv_set).max();
    let Some(last) = last_used.filter(|&last| last >= primitive.uv_sets.len()) else { return Ok(()) };
    let lacking = format!("a texture uses UV set {last}, which the mesh lacks");
    if last >= MAX_UV_SETS {
        return Err(Error::new("missing-uv-set", lacking).help("correct the material, and export it again"));
    }
    warnings.push(Diagnostic::new("missing-uv-set", format!("{lacking}; it gets one of zeros")));
    let zeros = buffer.attribute(mesh, Attribute::Uvs(&vec![Vec2::ZERO; primitive.positions.len()]));
    (primitive.uv_sets.len()..=last).for_each(|set| attributes.set(&format!("TEXCOORD_{set}"), zeros));
    Ok(())
}

fn write_influences(
    mesh: usize,
    influences: &Influences,
    attributes: &mut Object,
    buffer: &mut dyn Store,
) -> Result<()> {
    if influences.entries.iter().any(|influence| influence.joint > u16::MAX.into()) {
        return Err(Error::new("too-many-joints", "glTF cannot weight a mesh to more than 65,536 joints")
            .help("split the mesh, or remove its unused joints"));
    }
    let vertex_count = influences.entries.len() / influences.per_vertex.max(1);
    let rows: Vec<_> = (0..vertex_count).map(|vertex| influences.of(vertex)).collect();
    for set in (0..influences.per_vertex.div_ceil(4)).filter(|_| !rows.is_empty()) {
        let four =
            |row: &&[Influence]| [0, 1, 2, 3].map(|slot| row.get(4 * set + slot).map_or(0, |it| it.joint as u16));
        attributes.set(&format!("JOINTS_{set}"), buffer.joints(Vec::from_iter(rows.iter().map(four)).as_flattened()));
        attributes.set(&format!("WEIGHTS_{set}"), buffer.weights(mesh, &rows, set));
    }
    Ok(())
}

/// Every target of a primitive gets the same attributes, which some loaders count on.
fn write_target(mesh: usize, primitive: &Primitive, deltas: &MorphDeltas, buffer: &mut dyn Store) -> Json {
    let any_target = |has: fn(&MorphDeltas) -> &Vec<Vec3>| primitive.morph_deltas.iter().any(|d| !has(d).is_empty());
    let mut write = |values: &[Vec3], are_positions| {
        buffer.deltas(mesh, primitive.positions.len(), &deltas.vertices, values, are_positions)
    };
    let mut target = Object::default().with("POSITION", write(&deltas.positions, true));
    if !primitive.normals.is_empty() && any_target(|deltas| &deltas.normals) {
        target.set("NORMAL", write(&deltas.normals, false));
    }
    if has_tangent_frames(primitive) && any_target(|deltas| &deltas.tangents) {
        target.set("TANGENT", write(&deltas.tangents, false));
    }
    target.into()
}
