//! Converts faces to indexed triangles, with one primitive per material slot.

use std::iter::successors;

use sinew_core::geometry::arrays::map3;
use sinew_core::geometry::triangulate::Triangulator;
use sinew_core::model::Primitive;

use super::elements::LayerElements;
use super::polygons::Polygons;

/// How many of a control point's vertices a corner is compared with, which keeps the tip of a cone cheap.
const MAX_COMPARED: usize = 32;
const NONE: u32 = u32::MAX;

struct Vertex {
    corner: u32,
    /// The vertex of the same control point that was made before this one.
    sibling: u32,
}

/// Primitives that remember which control point each vertex came from. Vertices are numbered through all of them.
pub(super) struct Welded {
    pub primitives: Vec<Primitive>,
    /// Per primitive.
    pub point_of_vertex: Vec<Vec<u32>>,
    first_vertices: Vec<u32>,
    vertices: Vec<Vertex>,
    newest_of_point: Vec<u32>,
    keeps_polygons: bool,
}

impl Welded {
    /// Newest first.
    fn siblings(&self, point: usize) -> impl Iterator<Item = u32> {
        let some = |vertex: u32| (vertex != NONE).then_some(vertex);
        successors(self.newest_of_point.get(point).copied().and_then(some), move |&v| {
            some(self.vertices[v as usize].sibling)
        })
    }

    /// The vertices of a control point, each as a primitive and a number in it.
    pub fn vertices_of(&self, point: usize) -> impl Iterator<Item = (usize, u32)> {
        self.siblings(point).map(|vertex| {
            let primitive = self.first_vertices.partition_point(|&first| first <= vertex) - 1;
            (primitive, vertex - self.first_vertices[primitive])
        })
    }

    fn vertex_for(&mut self, corner: u32, point: usize, first: u32, elements: &LayerElements) -> u32 {
        let mut candidates = self.siblings(point).take_while(|&vertex| vertex >= first).take(MAX_COMPARED);
        let found = candidates.find(|&vertex| elements.agree(self.vertices[vertex as usize].corner, corner));
        drop(candidates);
        found.unwrap_or_else(|| {
            let vertex = self.vertices.len() as u32;
            self.vertices.push(Vertex { corner, sibling: std::mem::replace(&mut self.newest_of_point[point], vertex) });
            vertex
        })
    }

    fn add_primitive(&mut self, slot: usize, faces: &[usize], polygons: &Polygons, elements: &LayerElements) {
        let first = self.vertices.len() as u32;
        let (mut triangulator, mut indices) = (Triangulator::default(), Vec::with_capacity(3 * faces.len()));
        let (mut outline, mut own, mut primitive) = (Vec::new(), Vec::new(), Primitive::default());
        for &face in faces {
            outline.clear();
            own.clear();
            for corner in polygons.face(face) {
                let point = polygons.corners[corner] as usize;
                outline.push(polygons.points[point].as_dvec3());
                own.push(self.vertex_for(corner as u32, point, first, elements) - first);
            }
            triangulator.triangulate(&outline, |triangle| indices.extend(map3(triangle, |corner| own[corner])));
            primitive.polygons.extend((self.keeps_polygons && own.len() > 3).then(|| own.clone()));
        }
        let corners = self.vertices[first as usize..].iter().map(|vertex| vertex.corner);
        let points: Vec<_> = corners.clone().map(|corner| polygons.corners[corner as usize]).collect();

        (primitive.indices, primitive.material) = (indices, Some(slot));
        primitive.positions = points.iter().map(|&point| polygons.points[point as usize]).collect();
        primitive.normals = corners.clone().map(|corner| elements.normals.at(corner)).collect();
        primitive.tangents = corners.clone().map_while(|corner| elements.tangent(corner)).collect();
        primitive.uv_sets = elements.uv_sets.iter().map(|set| corners.clone().map(|c| set.at(c)).collect()).collect();
        primitive.color_sets =
            elements.color_sets.iter().map(|set| corners.clone().map(|c| set.at(c)).collect()).collect();
        self.primitives.push(primitive);
        self.point_of_vertex.push(points);
        self.first_vertices.push(first);
    }
}

pub(super) fn weld(polygons: &Polygons, elements: &LayerElements, slot_count: usize, keeps_polygons: bool) -> Welded {
    let mut faces_of_slot = vec![Vec::new(); slot_count.max(1)];
    for (face, _) in polygons.faces().enumerate().filter(|(_, corners)| corners.len() >= 3) {
        let slot =
            elements.material_slots.get(face).or(elements.material_slots.last()).map_or(0, |&slot| slot as usize);
        faces_of_slot[if slot < slot_count { slot } else { 0 }].push(face);
    }
    let mut welded = Welded {
        primitives: Vec::new(),
        point_of_vertex: Vec::new(),
        first_vertices: Vec::new(),
        vertices: Vec::with_capacity(polygons.points.len()),
        newest_of_point: vec![NONE; polygons.points.len()],
        keeps_polygons,
    };
    for (slot, faces) in faces_of_slot.iter().enumerate().filter(|(_, faces)| !faces.is_empty()) {
        welded.add_primitive(slot, faces, polygons, elements);
    }
    welded
}
