//! Layer elements: normals, UVs and the like, whichever way they are mapped onto the faces.

use glam::{Vec2, Vec3, Vec4};
use sinew_core::diagnostic::Result;
use sinew_core::parallel::{self, Parallel};
use sinew_core::sort::sort_by_number;

use super::polygons::{Polygons, finite_numbers};
use crate::import::fbx::document::Object;
use crate::import::fbx::losses::Loss;
use crate::import::fbx::records::{Record, Value};

/// No modelling program offers more, and each set costs memory at every corner.
const MAX_SETS: usize = 100;

/// A value for every corner.
pub(super) struct LayerElement<T> {
    /// The last is the default, for corners that have none of their own.
    values: Vec<T>,
    value_of_corner: Vec<u32>,
}

impl<T: Copy + PartialEq> LayerElement<T> {
    #[inline]
    pub fn at(&self, corner: u32) -> T {
        self.values[self.value_of_corner[corner as usize] as usize]
    }

    fn agrees(&self, a: u32, b: u32) -> bool {
        self.at(a) == self.at(b)
    }
}

pub(super) struct LayerElements {
    pub normals: LayerElement<Vec3>,
    /// With the binormals, which only tell the handedness.
    pub tangents: Option<[LayerElement<Vec3>; 2]>,
    pub uv_sets: Vec<LayerElement<Vec2>>,
    pub uv_set_names: Vec<String>,
    pub color_sets: Vec<LayerElement<Vec4>>,
    /// Per face, with the last standing for any that remain.
    pub material_slots: Vec<i32>,
}

impl LayerElements {
    pub fn read(geometry: &Record, polygons: &Polygons, model: Object) -> Result<Self> {
        let reader = Reader { geometry, polygons, model };
        let directions = |kind, names| -> Result<_> {
            let first = reader.records(kind).into_iter().next();
            first.map_or(Ok(None), |record| {
                reader.element(record, names, [0.0; 3], |v| Vec3::from(v).normalize_or_zero())
            })
        };
        let tangents_and_uvs = || -> Result<_> {
            let tangents = directions("LayerElementTangent", ["Tangents", "TangentsIndex"])?;
            let binormals = directions("LayerElementBinormal", ["Binormals", "BinormalsIndex"])?;
            let uv_sets = reader.sets("LayerElementUV", ["UV", "UVIndex"], [0.0; 2], |[u, v]| Vec2::new(u, 1.0 - v))?;
            Ok((tangents.zip(binormals).map(<[_; 2]>::from), uv_sets))
        };
        let (normals, tangents_and_uvs) =
            parallel::join(|| directions("LayerElementNormal", ["Normals", "NormalsIndex"]), tangents_and_uvs);
        let (normals, (tangents, uv_sets)) = (fill_missing_normals(normals?, polygons), tangents_and_uvs?);
        let (uv_set_names, uv_sets) = uv_sets.into_iter().unzip();
        let color = |rgba| Vec4::from_array(rgba).clamp(Vec4::ZERO, Vec4::ONE);
        let color_sets = reader.sets("LayerElementColor", ["Colors", "ColorIndex"], [1.0; 4], color)?;
        let color_sets = color_sets.into_iter().map(|(_, set)| set).collect();

        let mut material_slots = Vec::new();
        if let Some(record) = reader.records("LayerElementMaterial").first() {
            material_slots = record.array("Materials")?;
            if record.text("MappingInformationType") == "AllSame" {
                material_slots.truncate(1);
            }
        }
        Ok(Self { normals, tangents, uv_sets, uv_set_names, color_sets, material_slots })
    }

    /// Whether two corners of one control point can be one vertex.
    pub fn agree(&self, a: u32, b: u32) -> bool {
        self.normals.agrees(a, b)
            && self.uv_sets.iter().all(|set| set.agrees(a, b))
            && self.color_sets.iter().all(|set| set.agrees(a, b))
            && self.tangents.as_ref().is_none_or(|_| self.tangent(a) == self.tangent(b))
    }

    pub fn tangent(&self, corner: u32) -> Option<Vec4> {
        let ([tangents, binormals], normal) = (self.tangents.as_ref()?, self.normals.at(corner));
        let tangent =
            Some(tangents.at(corner)).filter(|&t| t != Vec3::ZERO).unwrap_or_else(|| normal.any_orthonormal_vector());
        Some(tangent.extend(if normal.cross(tangent).dot(binormals.at(corner)) < 0.0 { -1.0 } else { 1.0 }))
    }
}

/// Gives smooth normals to the corners that have none.
fn fill_missing_normals(stored: Option<LayerElement<Vec3>>, polygons: &Polygons) -> LayerElement<Vec3> {
    let Some(mut normals) = stored else {
        return LayerElement { values: polygons.smooth_normals(), value_of_corner: polygons.corners.clone() };
    };
    let first_smooth = normals.values.len();
    for (value, &point) in normals.value_of_corner.iter_mut().zip(&polygons.corners) {
        if normals.values[*value as usize] == Vec3::ZERO {
            if normals.values.len() == first_smooth {
                normals.values.extend(polygons.smooth_normals());
            }
            *value = first_smooth as u32 + point;
        }
    }
    normals
}

struct Reader<'a> {
    geometry: &'a Record<'a>,
    polygons: &'a Polygons,
    model: Object<'a>,
}

impl Reader<'_> {
    /// In the order of their set numbers.
    fn records(&self, kind: &str) -> Vec<&Record<'_>> {
        let mut records: Vec<_> = self.geometry.children_named(kind).take(MAX_SETS).collect();
        sort_by_number(&mut records, |record| {
            record.value().and_then(Value::number::<i64>).map_or(f64::MIN, |it| it as f64)
        });
        records
    }

    fn sets<const N: usize, T: Send>(
        &self,
        kind: &str,
        names: [&str; 2],
        default: [f32; N],
        convert: impl Fn([f32; N]) -> T + Sync,
    ) -> Result<Vec<(String, LayerElement<T>)>> {
        let sets = self.records(kind).into_iter().par_map(|record| {
            Ok(self.element(record, names, default, &convert)?.map(|set| (record.text("Name").into_owned(), set)))
        });
        sets.into_iter().filter_map(Result::transpose).collect()
    }

    fn element<const N: usize, T>(
        &self,
        record: &Record,
        [data_name, index_name]: [&str; 2],
        default: [f32; N],
        convert: impl Fn([f32; N]) -> T,
    ) -> Result<Option<LayerElement<T>>> {
        let numbers = finite_numbers(record, data_name, self.model)?;
        let (data, indices) = (numbers.as_chunks::<N>().0, record.array::<i32>(index_name)?);
        if data.is_empty() {
            return Ok(None);
        }
        let (corners, entries) = (&self.polygons.corners, if indices.is_empty() { data.len() } else { indices.len() });
        let mut value_of_corner: Vec<u32> = match &*record.text("MappingInformationType") {
            "ByVertex" | "ByVertice" | "ByControlPoint" => corners.clone(),
            // Some writers say this of data that they store per corner.
            "ByPolygon" if entries != corners.len() => {
                self.polygons.faces().zip(0..).flat_map(|(corners, face)| corners.map(move |_| face)).collect()
            }
            "ByPolygon" | "ByPolygonVertex" => (0..corners.len() as u32).collect(),
            "AllSame" => vec![0; corners.len()],
            _ => {
                self.model.report_loss(Loss::LayerElement);
                return Ok(None);
            }
        };
        for value in &mut value_of_corner {
            let index =
                if indices.is_empty() { *value } else { indices.get(*value as usize).map_or(u32::MAX, |&i| i as u32) };
            *value = index.min(data.len() as u32);
        }
        Ok(Some(LayerElement { values: data.iter().copied().chain([default]).map(convert).collect(), value_of_corner }))
    }
}
