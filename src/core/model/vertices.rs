//! Adding and removing vertices, with all that belongs to them.

use glam::Vec3;

use super::edit::retain_marked;
use super::{Influences, MorphDeltas, Primitive};
use crate::sort::sort_indices;

impl Primitive {
    /// Removes the vertices that no face uses.
    #[doc(hidden)]
    pub fn drop_unused_vertices(&mut self) {
        let mut used = vec![false; self.positions.len()];
        self.indices.iter().for_each(|&index| used[index as usize] = true);
        let new_index = retain_marked(&mut self.positions, &used);
        let renumber = |vertex: &mut u32| *vertex = new_index[*vertex as usize].unwrap_or_default() as u32;
        self.indices.iter_mut().for_each(renumber);
        self.polygons.retain(|outline| outline.iter().all(|&vertex| used.get(vertex as usize) == Some(&true)));
        self.polygons.iter_mut().flatten().for_each(renumber);
        retain_marked(&mut self.normals, &used);
        retain_marked(&mut self.tangents, &used);
        self.uv_sets.iter_mut().for_each(|set| _ = retain_marked(set, &used));
        self.color_sets.iter_mut().for_each(|set| _ = retain_marked(set, &used));
        let used_entries: Vec<_> =
            used.iter().flat_map(|&used| std::iter::repeat_n(used, self.influences.per_vertex)).collect();
        retain_marked(&mut self.influences.entries, &used_entries);
        for MorphDeltas { vertices, positions, normals, tangents, .. } in &mut self.morph_deltas {
            let used_deltas: Vec<_> = vertices.iter().map(|&vertex| used[vertex as usize]).collect();
            [positions, normals, tangents].into_iter().for_each(|deltas| _ = retain_marked(deltas, &used_deltas));
            retain_marked(vertices, &used_deltas);
            vertices.iter_mut().for_each(renumber);
        }
    }

    /// Other faces of its vertices, with only the vertices that they use. `None` if one does not exist.
    #[doc(hidden)]
    pub fn with_only_faces(&self, indices: &[u32]) -> Option<Self> {
        let mut used: Vec<_> = indices.iter().map(|&index| index as usize).collect();
        sort_indices(&mut used);
        used.dedup();
        used.last().filter(|&&last| last < self.positions.len())?;
        fn pick<T: Copy>(all: &[T], chosen: &[usize]) -> Vec<T> {
            chosen.iter().filter_map(|&index| all.get(index).copied()).collect()
        }
        let new_index = |vertex: &u32| used.binary_search(&(*vertex as usize)).ok().map(|index| index as u32);
        let deltas = |all: &MorphDeltas| {
            // The shorter list is looked up in the longer.
            let entries: Vec<_> = if all.vertices.len() < used.len() {
                (0..all.vertices.len()).filter(|&entry| new_index(&all.vertices[entry]).is_some()).collect()
            } else {
                used.iter().filter_map(|&vertex| all.vertices.binary_search(&(vertex as u32)).ok()).collect()
            };
            let [positions, normals, tangents] =
                [&all.positions, &all.normals, &all.tangents].map(|it| pick(it, &entries));
            MorphDeltas::new(
                pick(&all.vertices, &entries).iter().filter_map(new_index).collect(),
                positions,
                normals,
                tangents,
            )
        };
        let per_vertex = self.influences.per_vertex;
        let influences = used.iter().flat_map(|vertex| &self.influences.entries[vertex * per_vertex..][..per_vertex]);
        Some(Self {
            topology: self.topology,
            indices: indices.iter().filter_map(new_index).collect(),
            positions: pick(&self.positions, &used),
            normals: pick(&self.normals, &used),
            tangents: pick(&self.tangents, &used),
            uv_sets: self.uv_sets.iter().map(|set| pick(set, &used)).collect(),
            color_sets: self.color_sets.iter().map(|set| pick(set, &used)).collect(),
            influences: Influences::from_table(per_vertex, influences.copied().collect()),
            morph_deltas: self.morph_deltas.iter().map(deltas).collect(),
            ..Self::default()
        })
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
