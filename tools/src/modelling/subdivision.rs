//! Catmull-Clark subdivision, which smooths skin weights along with positions.

use std::collections::BTreeMap;

use super::surface::{Face, Surface, Vertex, VertexId};

impl<Tag: Copy> Surface<Tag> {
    /// Splits every face of a closed surface into quads, and smooths the result.
    pub fn subdivided(&self) -> Self {
        let old = &self.vertices;
        let face_points: Vec<_> =
            self.faces.iter().map(|face| average(face.corners.iter().map(|&corner| (&old[corner], 1.0)))).collect();
        let face_left_of: BTreeMap<(VertexId, VertexId), usize> =
            self.faces.iter().enumerate().flat_map(|(id, face)| face.edges().map(move |edge| (edge, id))).collect();

        let mut vertices: Vec<_> = (0..old.len())
            .map(|vertex| {
                let spokes: Vec<_> = face_left_of.range((vertex, 0)..(vertex + 1, 0)).collect();
                let valence = spokes.len() as f64;
                let around =
                    spokes.iter().flat_map(|&(&(_, end), &face)| [(&old[end], 1.0), (&face_points[face], 1.0)]);
                if spokes.is_empty() {
                    old[vertex].clone()
                } else {
                    average(around.chain([(&old[vertex], valence * (valence - 2.0))]))
                }
            })
            .collect();
        let mut edge_points = BTreeMap::new();
        for (&(from, to), &left) in face_left_of.iter().filter(|((from, to), _)| from < to) {
            let right = *face_left_of.get(&(to, from)).expect("the surface is closed");
            edge_points.extend([((from, to), vertices.len()), ((to, from), vertices.len())]);
            vertices.push(average([&old[from], &old[to], &face_points[left], &face_points[right]].map(|v| (v, 1.0))));
        }
        let mut faces = Vec::new();
        for (face, point) in self.faces.iter().zip(face_points) {
            let edges: Vec<_> = face.edges().collect();
            faces.extend(edges.iter().zip(edges.iter().cycle().skip(1)).map(|(arriving, leaving)| Face {
                corners: vec![leaving.0, edge_points[leaving], vertices.len(), edge_points[arriving]],
                tag: face.tag,
            }));
            vertices.push(point);
        }
        Self { vertices, faces }
    }
}

fn average<'a>(terms: impl IntoIterator<Item = (&'a Vertex, f64)>) -> Vertex {
    let terms: Vec<_> = terms.into_iter().collect();
    let total: f64 = terms.iter().map(|&(_, weight)| weight).sum();
    let mut sum = Vertex::default();
    for (vertex, weight) in terms {
        sum.position += vertex.position * (weight / total);
        sum.uv += vertex.uv * (weight / total);
        sum.weights.add(&vertex.weights, weight / total);
    }
    sum
}
