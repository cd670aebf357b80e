//! A mesh's faces, and the attributes of their corners.

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use sinew_core::model::{Mesh, Primitive};

use super::CENTIMETRES_PER_METRE;
use super::control_points::ControlPoints;
use super::record::Record;

/// One corner of one triangle.
struct Corner<'a> {
    primitive: &'a Primitive,
    triangle: [u32; 3],
    vertex: usize,
}

impl Corner<'_> {
    /// A primitive without normals is shaded flat.
    fn normal(&self) -> Vec3 {
        self.primitive.normals.get(self.vertex).copied().unwrap_or_else(|| {
            let [a, b, c] = self.triangle.map(|vertex| self.primitive.positions[vertex as usize].as_dvec3());
            (b - a).cross(c - a).normalize_or(glam::DVec3::Y).as_vec3()
        })
    }

    fn tangent(&self) -> Vec4 {
        let fallback = || self.normal().normalize_or(Vec3::Y).any_orthonormal_vector().extend(1.0);
        self.primitive.tangents.get(self.vertex).copied().unwrap_or_else(fallback)
    }

    fn binormal(&self) -> Vec3 {
        self.normal().cross(self.tangent().truncate()) * self.tangent().w
    }

    /// With the origin at the image's bottom left.
    fn uv(&self, set: usize) -> [f32; 2] {
        let uv = self.primitive.uv_sets.get(set).map_or(Vec2::ZERO, |uvs| uvs[self.vertex]);
        [uv.x, 1.0 - uv.y]
    }

    fn color(&self, set: usize) -> [f32; 4] {
        self.primitive.color_sets.get(set).map_or(Vec4::ONE, |colors| colors[self.vertex]).into()
    }
}

/// The name by which a texture asks for a UV set. Maya's default set is `map1`.
pub(super) fn uv_set_name(set: usize) -> String {
    format!("map{}", set + 1)
}

/// The distinct materials of a mesh's faces, in the order in which its model must list them.
pub(super) fn material_slots(mesh: &Mesh) -> Vec<Option<usize>> {
    let mut slots = Vec::new();
    for primitive in mesh.primitives.iter().filter(|primitive| !primitive.triangles().is_empty()) {
        if !slots.contains(&primitive.material) {
            slots.push(primitive.material);
        }
    }
    if slots == [None] { Vec::new() } else { slots }
}

pub(super) fn in_centimetres(vector: Vec3) -> [f64; 3] {
    (vector.as_dvec3() * CENTIMETRES_PER_METRE).into()
}

pub(super) fn record(mesh: &Mesh, points: &ControlPoints) -> Record {
    let positions = points.sources.iter().map(|&(primitive, vertex)| mesh.primitives[primitive].positions[vertex]);
    let elements = layer_elements(mesh);
    let layer_count = elements.iter().map(|&(set, _)| set + 1).max().unwrap_or_default();
    let layers: Vec<_> = (0..layer_count)
        .map(|layer| {
            let members = elements.iter().filter(|&&(set, _)| set == layer).map(|(_, element)| {
                Record::new("LayerElement").field("Type", element.name).field("TypedIndex", layer as i32)
            });
            Record::new("Layer").value(layer as i32).field("Version", 100).children(members)
        })
        .collect();
    Record::new("Geometry")
        .field("Vertices", positions.flat_map(in_centimetres).collect::<Vec<_>>())
        .field("PolygonVertexIndex", points.triangles.iter().flat_map(|&[a, b, c]| [a, b, !c]).collect::<Vec<_>>())
        .field("GeometryVersion", 124)
        .children(elements.into_iter().map(|(_, element)| element))
        .children(layers)
}

/// Each attribute, with the number of its set.
fn layer_elements(mesh: &Mesh) -> Vec<(usize, Record)> {
    let max_count = |count: fn(&Primitive) -> usize| mesh.primitives.iter().map(count).max().unwrap_or_default();
    let direct = |kind, array, value: fn(&Corner) -> Vec3| {
        let values: Vec<f64> = corners(mesh).flat_map(|corner| value(&corner).as_dvec3().to_array()).collect();
        (0, element(kind, 0, "", "ByPolygonVertex", "Direct").field(array, values))
    };
    let by_index = |kind, set, name: &str| element(kind, set, name, "ByPolygonVertex", "IndexToDirect");

    let (normals, index) = indexed(mesh, |corner| corner.normal().to_array());
    let mut elements =
        vec![(0, by_index("LayerElementNormal", 0, "").field("Normals", normals).field("NormalsIndex", index))];
    if max_count(|primitive| primitive.tangents.len()) > 0 {
        elements.push(direct("LayerElementBinormal", "Binormals", |corner| corner.binormal()));
        elements.push(direct("LayerElementTangent", "Tangents", |corner| corner.tangent().truncate()));
    }
    for set in 0..max_count(|primitive| primitive.color_sets.len()) {
        let (colors, index) = indexed(mesh, |corner| corner.color(set));
        let head = by_index("LayerElementColor", set, &format!("colorSet{}", set + 1));
        elements.push((set, head.field("Colors", colors).field("ColorIndex", index)));
    }
    for set in 0..max_count(|primitive| primitive.uv_sets.len()) {
        let (uvs, index) = indexed(mesh, |corner| corner.uv(set));
        elements
            .push((set, by_index("LayerElementUV", set, &uv_set_name(set)).field("UV", uvs).field("UVIndex", index)));
    }
    elements.extend(material_element(mesh).map(|element| (0, element)));
    elements
}

fn material_element(mesh: &Mesh) -> Option<Record> {
    let slots = material_slots(mesh);
    let slot_of_each_face = mesh.primitives.iter().flat_map(|primitive| {
        let slot = slots.iter().position(|&material| material == primitive.material).unwrap_or_default();
        std::iter::repeat_n(slot as i32, primitive.triangles().len())
    });
    let (mapping, faces) = match slots.len() {
        0 => return None,
        1 => ("AllSame", vec![0]),
        _ => ("ByPolygon", slot_of_each_face.collect()),
    };
    Some(element("LayerElementMaterial", 0, "", mapping, "IndexToDirect").field("Materials", faces))
}

fn element(kind: &'static str, set: usize, name: &str, mapping: &str, reference: &str) -> Record {
    Record::new(kind)
        .value(set as i32)
        .field("Version", 101)
        .field("Name", name)
        .field("MappingInformationType", mapping)
        .field("ReferenceInformationType", reference)
}

fn corners(mesh: &Mesh) -> impl Iterator<Item = Corner<'_>> {
    mesh.primitives.iter().flat_map(|primitive| {
        let corners_of =
            move |&triangle: &[u32; 3]| triangle.map(|v| Corner { primitive, triangle, vertex: v as usize });
        primitive.triangles().iter().flat_map(corners_of)
    })
}

/// The distinct values of an attribute, and which of them each corner has.
fn indexed<const N: usize>(mesh: &Mesh, value_at: impl Fn(&Corner) -> [f32; N]) -> (Vec<f64>, Vec<i32>) {
    let (mut values, mut known) = (Vec::new(), FxHashMap::default());
    let index = corners(mesh).map(|corner| {
        let value = value_at(&corner);
        *known.entry(value.map(f32::to_bits)).or_insert_with(|| {
            values.extend(value.map(f64::from));
            (values.len() / N - 1) as i32
        })
    });
    let index = index.collect();
    (values, index)
}
