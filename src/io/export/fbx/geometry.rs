//! A mesh's faces, and the attributes of their corners.

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use sinew_core::color::to_srgb;
use sinew_core::model::{Mesh, Primitive};
use sinew_core::parallel::{self, Parallel};

use super::control_points::ControlPoints;
use super::dialect::Dialect;
use super::faces::{self, Faces};
use super::record::Record;

/// One corner of one face.
struct Corner<'a> {
    primitive: &'a Primitive,
    face: &'a [u32],
    vertex: usize,
}

impl Corner<'_> {
    /// A primitive without normals is shaded flat.
    fn normal(&self) -> Vec3 {
        self.primitive.normals.get(self.vertex).copied().unwrap_or_else(|| {
            let [a, b, c] = [0, 1, 2].map(|corner| self.primitive.positions[self.face[corner] as usize].as_dvec3());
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

    fn color(&self, set: usize) -> Vec4 {
        self.primitive.color_sets.get(set).map_or(Vec4::ONE, |colors| colors[self.vertex])
    }
}

/// The name by which a texture asks for a UV set. Maya's default set is `map1`.
pub(super) fn uv_set_name(names: &[String], set: usize) -> String {
    names.get(set).cloned().unwrap_or_else(|| format!("map{}", set + 1))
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

pub(super) fn in_units(vector: Vec3, dialect: &Dialect) -> [f64; 3] {
    (vector.as_dvec3() * dialect.units_per_metre).into()
}

/// Also returns the control points, for the deformers to refer to.
pub(super) fn record(mesh: &Mesh, dialect: &Dialect) -> (Record, ControlPoints) {
    let faces = faces::of(mesh, dialect.is_like_source);
    let (points, elements) =
        parallel::join(|| ControlPoints::of(mesh, &faces), || layer_elements(mesh, &faces, dialect));
    let positions = points.sources.iter().map(|&(primitive, vertex)| mesh.primitives[primitive].positions[vertex]);
    let layer_count = elements.iter().map(|&(set, _)| set + 1).max().unwrap_or_default();
    let layers: Vec<_> = (0..layer_count)
        .map(|layer| {
            let members = elements.iter().filter(|&&(set, _)| set == layer).map(|(_, element)| {
                Record::new("LayerElement").field("Type", element.name).field("TypedIndex", layer as i32)
            });
            Record::new("Layer").value(layer as i32).field("Version", 100).children(members)
        })
        .collect();
    let record = Record::new("Geometry")
        .field("Vertices", positions.flat_map(|it| in_units(it, dialect)).collect::<Vec<_>>())
        .field("PolygonVertexIndex", points.corners.clone())
        .field("GeometryVersion", 124)
        .children(elements.into_iter().map(|(_, element)| element))
        .children(layers);
    (record, points)
}

enum Attribute {
    Normal,
    Binormal,
    Tangent,
    Color(usize),
    Uv(usize),
}

/// Each attribute, with the number of its set.
fn layer_elements(mesh: &Mesh, faces: &Faces, dialect: &Dialect) -> Vec<(usize, Record)> {
    let max_count = |count: fn(&Primitive) -> usize| mesh.primitives.iter().map(count).max().unwrap_or_default();
    let direct = |kind, array, value: fn(&Corner) -> Vec3| {
        let values: Vec<f64> = corners(mesh, faces).flat_map(|corner| value(&corner).as_dvec3().to_array()).collect();
        (0, element(kind, 0, "", "ByPolygonVertex", "Direct").field(array, values))
    };
    let by_index =
        |kind, set, name: &str, [array, index_array]: [&'static str; 2], (values, index): (Vec<f64>, Vec<i32>)| {
            (
                set,
                element(kind, set, name, "ByPolygonVertex", "IndexToDirect")
                    .field(array, values)
                    .field(index_array, index),
            )
        };
    let tangents =
        [Attribute::Binormal, Attribute::Tangent].into_iter().filter(|_| max_count(|it| it.tangents.len()) > 0);
    let attributes = [Attribute::Normal]
        .into_iter()
        .chain(tangents)
        .chain((0..max_count(|it| it.color_sets.len())).map(Attribute::Color));
    let attributes: Vec<_> = attributes.chain((0..max_count(|it| it.uv_sets.len())).map(Attribute::Uv)).collect();
    let mut elements = attributes.into_iter().par_map(|attribute| match attribute {
        Attribute::Normal => by_index(
            "LayerElementNormal",
            0,
            "",
            ["Normals", "NormalsIndex"],
            indexed(mesh, faces, |it| it.normal().to_array()),
        ),
        Attribute::Binormal => direct("LayerElementBinormal", "Binormals", |corner| corner.binormal()),
        Attribute::Tangent => direct("LayerElementTangent", "Tangents", |corner| corner.tangent().truncate()),
        Attribute::Color(set) => {
            let encoded = |color: Vec4| {
                if dialect.has_blender_shading { color.truncate().map(to_srgb).extend(color.w) } else { color }
            };
            let colors = indexed(mesh, faces, |corner| encoded(corner.color(set)).to_array());
            by_index("LayerElementColor", set, &format!("colorSet{}", set + 1), ["Colors", "ColorIndex"], colors)
        }
        Attribute::Uv(set) => by_index(
            "LayerElementUV",
            set,
            &uv_set_name(&mesh.uv_set_names, set),
            ["UV", "UVIndex"],
            indexed(mesh, faces, |it| it.uv(set)),
        ),
    });
    elements.extend(material_element(mesh, faces).map(|element| (0, element)));
    elements
}

fn material_element(mesh: &Mesh, faces: &Faces) -> Option<Record> {
    let slots = material_slots(mesh);
    let slot_of_each_face = mesh.primitives.iter().zip(faces).flat_map(|(primitive, faces)| {
        let slot = slots.iter().position(|&material| material == primitive.material).unwrap_or_default();
        std::iter::repeat_n(slot as i32, faces.len())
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

fn corners<'a>(mesh: &'a Mesh, faces: &'a Faces) -> impl Iterator<Item = Corner<'a>> {
    mesh.primitives.iter().zip(faces).flat_map(|(primitive, faces)| {
        faces
            .iter()
            .flat_map(move |&face| face.iter().map(move |&vertex| Corner { primitive, face, vertex: vertex as usize }))
    })
}

/// The distinct values of an attribute, and which of them each corner has.
fn indexed<const N: usize>(mesh: &Mesh, faces: &Faces, value_at: impl Fn(&Corner) -> [f32; N]) -> (Vec<f64>, Vec<i32>) {
    let (mut values, mut index) = (Vec::new(), Vec::with_capacity(3 * mesh.triangle_count()));
    let mut known = FxHashMap::with_capacity_and_hasher(mesh.vertex_count(), Default::default());
    for (primitive, faces) in mesh.primitives.iter().zip(faces) {
        // The corners of one vertex agree, unless they take their normals from their faces.
        let mut of_vertex = vec![None; primitive.positions.len()];
        for (&face, &vertex) in faces.iter().flat_map(|face| face.iter().map(move |vertex| (face, vertex))) {
            let own = &mut of_vertex[vertex as usize];
            own.take_if(|_| primitive.normals.is_empty());
            index.push(*own.get_or_insert_with(|| {
                let value = value_at(&Corner { primitive, face, vertex: vertex as usize });
                *known.entry(value.map(f32::to_bits)).or_insert_with(|| {
                    values.extend(value.map(f64::from));
                    (values.len() / N - 1) as i32
                })
            }));
        }
    }
    (values, index)
}
