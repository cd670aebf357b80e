//! Adding and removing vertices, with all that belongs to them.

use glam::Vec3;

use super::edit::retain_marked;
use super::{MorphDeltas, Primitive};

impl Primitive {
    /// Removes the vertices that no face uses.
    #[doc(hidden)]
    pub fn drop_unused_vertices(&mut self) {
        let mut used = vec![false; self.positions.len()];
        self.indices.iter().for_each(|&index| used[index as usize] = true);
        let new_index = retain_marked(&mut self.positions, &used);
        let renumber = |vertex: &mut u32| *vertex = new_index[*vertex as usize].unwrap_or_default() as u32;
        self.indices.iter_mut().for_each(renumber);
        retain_marked(&mut self.normals, &used);
        retain_marked(&mut self.tangents, &used);
        self.uv_sets.iter_mut().for_each(|set| _ = retain_marked(set, &used));
        self.color_sets.iter_mut().for_each(|set| _ = retain_marked(set, &used));
        let used_entries: Vec<_> =
            used.iter().flat_map(|&used| std::iter::repeat_n(used, self.influences.per_vertex)).collect();
        retain_marked(&mut self.influences.entries, &used_entries);
        for MorphDeltas { vertices, positions, normals, tangents } in &mut self.morph_deltas {
            let used_deltas: Vec<_> = vertices.iter().map(|&vertex| used[vertex as usize]).collect();
            [positions, normals, tangents].into_iter().for_each(|deltas| _ = retain_marked(deltas, &used_deltas));
            retain_marked(vertices, &used_deltas);
            vertices.iter_mut().for_each(renumber);
        }
    }

    /// Moves the vertices by one morph target for good.
    #[doc(hidden)]
    pub fn apply_morph(&mut self, target: usize, weight: f32) {
        let deltas = &self.morph_deltas[target];
        for (entry, vertex) in deltas.vertices.iter().map(|&vertex| vertex as usize).enumerate() {
            self.positions[vertex] += deltas.positions[entry] * weight;
            if let (Some(normal), Some(&delta)) = (self.normals.get_mut(vertex), deltas.normals.get(entry)) {
                *normal = (*normal + delta * weight).normalize_or(*normal);
            }
            if let (Some(tangent), Some(&delta)) = (self.tangents.get_mut(vertex), deltas.tangents.get(entry)) {
                *tangent = (tangent.truncate() + delta * weight).normalize_or(tangent.truncate()).extend(tangent.w);
            }
        }
    }
}

impl MorphDeltas {
    /// Adds the deltas of vertices that were appended to the primitive from number `first` on.
    #[doc(hidden)]
    pub fn append(&mut self, more: &Self, first: u32) {
        let before = self.vertices.len();
        self.vertices.extend(more.vertices.iter().map(|vertex| first + vertex));
        for (own, more) in [
            (&mut self.positions, &more.positions),
            (&mut self.normals, &more.normals),
            (&mut self.tangents, &more.tangents),
        ] {
            if !own.is_empty() || !more.is_empty() {
                own.resize(before, Vec3::ZERO);
                own.extend(more);
                own.resize(self.vertices.len(), Vec3::ZERO);
            }
        }
    }
}
