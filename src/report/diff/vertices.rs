//! Pairs the vertices of two meshes, whatever their order and welding, and measures between them.

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use sinew_core::geometry::nearest::PointTree;
use sinew_core::geometry::sphere::spiral;
use sinew_core::model::Mesh;
use sinew_core::parallel::Parallel;
use sinew_rig::measure::WorstError;

use super::meshes::MeshPair;
use super::pairing::Pairing;
use super::{Gap, GapKind, PosedScene};

/// How far each joint is shifted to show what the weights do, in metres: about a bone's length.
const TEST_OFFSET: f64 = 0.1;
/// The weight of a vertex's displacement against its position, when vertices are paired. It is small, and only
/// tells apart those at one position, such as the two lips.
const TIE_BREAK: f64 = 0.01;

/// For each side, every node's world matrix with an offset added, which shows what its weights do.
pub(super) type TestPose = [Vec<DAffine3>; 2];

/// 2³² over the golden ratio. Multiplying by it scatters consecutive numbers (Fibonacci hashing).
const FIBONACCI_HASH: u32 = 0x9e37_79b9;

/// Evenly spread directions, shuffled so that neighbours in a list are far apart.
fn directions(count: usize) -> Vec<DVec3> {
    let mut directions: Vec<_> = spiral(count, -1.0..1.0, 0.0).zip(0_u32..).collect();
    directions.sort_by_key(|&(_, step)| step.wrapping_mul(FIBONACCI_HASH));
    directions.into_iter().map(|(direction, _)| direction.as_dvec3()).collect()
}

/// Counterparts get the same shift, and a node with none that of its parent.
pub(super) fn test_pose(rest: &[PosedScene; 2], nodes: &Pairing) -> TestPose {
    let scenes = [rest[0].scene, rest[1].scene];
    let directions = directions(scenes[0].nodes.len());
    [0, 1].map(|side| {
        let mut test_offsets: Vec<DVec3> = Vec::new();
        for (id, (node, other)) in scenes[side].nodes.iter().zip(&nodes.counterpart[side]).enumerate() {
            let own = other.map(|other| directions[[id, other][side]] * TEST_OFFSET);
            test_offsets.push(own.or_else(|| Some(test_offsets[node.parent?])).unwrap_or_default());
        }
        let shifted = |(matrix, offset): (&DAffine3, DVec3)| DAffine3::from_translation(offset) * *matrix;
        rest[side].node_to_world.iter().zip(test_offsets).map(shifted).collect()
    })
}

/// Two meshes, with their vertices paired.
pub(super) struct VertexPairs<'a> {
    pair: MeshPair<'a>,
    at_rest: [Vec<DVec3>; 2],
    /// Each vertex that some face uses, on either side, with its counterpart.
    vertices: Vec<[usize; 2]>,
}

impl<'a> VertexPairs<'a> {
    pub(super) fn new(rest: &[PosedScene; 2], test_pose: &TestPose, pair: MeshPair<'a>, tolerance: f64) -> Self {
        let at_rest = [0, 1].map(|side| rest[side].vertices(pair.nodes[side]));
        let mut vertex_pairs = Self { pair, at_rest, vertices: Vec::new() };
        let used = vertex_pairs.pair.meshes.map(used_vertices);
        let morph_weights: Vec<_> = directions(vertex_pairs.pair.morphs.len()).iter().map(|it| it.x as f32).collect();
        let features = [0, 1].map(|side| {
            let morphs = vertex_pairs.pair.morphs.iter().zip(&morph_weights).map(|((_, slots), &by)| (slots[side], by));
            let displacements = vertex_pairs.displacements(&rest[side], side, &test_pose[side], morphs);
            let of_vertex = |&vertex: &usize| {
                let (at, by) = (vertex_pairs.at_rest[side][vertex], displacements[vertex] * TIE_BREAK);
                [at.x, at.y, at.z, by.x, by.y, by.z]
            };
            used[side].iter().map(of_vertex).collect::<Vec<_>>()
        });
        let nearest = |side: usize| -> Vec<[usize; 2]> {
            let (tree, others) = (PointTree::new(&features[1 - side]), &used[1 - side]);
            let with_other = |(&own, &features): (&usize, &[f64; 6])| {
                tree.nearest(features).map(|other| if side == 0 { [own, others[other]] } else { [others[other], own] })
            };
            used[side].iter().zip(&features[side]).par_flat_map(with_other)
        };
        vertex_pairs.vertices = [nearest(0), nearest(1)].concat();
        vertex_pairs.vertices.sort_unstable();
        vertex_pairs.vertices.dedup();

        // A vertex that has moved may be nearest to another, which would understate the move.
        let has_moved =
            vertex_pairs.farthest(GapKind::RestVertices, &vertex_pairs.at_rest).is_some_and(|it| it.metres > tolerance);
        if has_moved && are_numbered_alike(vertex_pairs.pair.meshes) {
            vertex_pairs.vertices = used[0].iter().map(|&vertex| [vertex; 2]).collect();
        }
        vertex_pairs
    }

    /// How far each vertex goes from rest when nodes are shifted and weights are added to morph targets.
    fn displacements(
        &self,
        rest: &PosedScene,
        side: usize,
        node_to_world: &[DAffine3],
        morphs: impl Iterator<Item = (usize, f32)>,
    ) -> Vec<DVec3> {
        let node = self.pair.nodes[side];
        let mut weights = rest.pose.morph_weights[node].clone();
        morphs.for_each(|(slot, weight)| weights[slot] += weight);
        let moved = rest.scene.deformed_vertices(node, &weights, node_to_world);
        moved.into_iter().zip(&self.at_rest[side]).map(|(moved, at_rest)| moved - at_rest).collect()
    }

    fn farthest(&self, kind: GapKind, [ours, theirs]: &[Vec<DVec3>; 2]) -> Option<Gap> {
        self.farthest_of(kind, &self.vertices, |[a, b]| ours[a].distance(theirs[b]))
    }

    fn farthest_of(&self, kind: GapKind, pairs: &[[usize; 2]], metres: impl Fn([usize; 2]) -> f64) -> Option<Gap> {
        let errors = pairs.iter().map(|&pair| WorstError { metres: metres(pair), index: pair[0], frame: 0 });
        let worst = errors.reduce(WorstError::or_worse)?;
        let vertex = Some(self.at_rest[0][worst.index].as_vec3().into());
        Some(Gap { vertex, ..Gap::new(kind, worst.metres, self.pair.name.clone()) })
    }

    pub(super) fn gap(&self, kind: GapKind, posed: &[PosedScene; 2]) -> Option<Gap> {
        self.farthest(kind, &[0, 1].map(|side| posed[side].vertices(self.pair.nodes[side])))
    }

    /// Compares weights and morph targets directly, since the scenes may have no clip that shows them.
    pub(super) fn deformation_gaps(&self, rest: &[PosedScene; 2], test_pose: &TestPose) -> Vec<Gap> {
        let is_skinned = [0, 1].iter().any(|&side| rest[side].scene.nodes[self.pair.nodes[side]].skin.is_some());
        let displaced =
            || [0, 1].map(|side| self.displacements(&rest[side], side, &test_pose[side], std::iter::empty()));
        let weights = is_skinned.then(|| self.farthest(GapKind::Weights, &displaced())).flatten();
        let mut by_second = if self.pair.morphs.is_empty() { Vec::new() } else { self.vertices.clone() };
        by_second.sort_unstable_by_key(|pair| pair[1]);
        let morphs = self.pair.morphs.iter().par_flat_map(|(name, slots)| {
            let offsets = [0, 1].map(|side| self.morph_offsets(&rest[side], side, slots[side]));
            // Only the pairs that it moves can differ. The first stands for the others.
            let mut moved = Vec::from_iter(self.vertices.first().copied());
            for (side, sorted) in [&self.vertices, &by_second].into_iter().enumerate() {
                for &vertex in offsets[side].keys() {
                    let from = sorted.partition_point(|pair| pair[side] < vertex);
                    moved.extend(sorted[from..].iter().take_while(|pair| pair[side] == vertex));
                }
            }
            moved.sort_unstable();
            let offset = |side: usize, vertex| offsets[side].get(&vertex).copied().unwrap_or_default();
            let gap = self.farthest_of(GapKind::Morphs, &moved, |[a, b]| offset(0, a).distance(offset(1, b)))?;
            Some(Gap { morph: Some(name.clone()), ..gap })
        });
        morphs.into_iter().chain(weights).collect()
    }

    /// In the world: how far one morph target at full weight takes each vertex that it moves.
    fn morph_offsets(&self, rest: &PosedScene, side: usize, slot: usize) -> FxHashMap<usize, DVec3> {
        let (node, PosedScene { scene, node_to_world, .. }) = (self.pair.nodes[side], rest);
        let skinning = scene.nodes[node].skin.map(|skin| scene.skins[skin].skinning_matrices(node_to_world));
        let (mut offsets, mut first) = (FxHashMap::default(), 0);
        for primitive in &self.pair.meshes[side].primitives {
            let deltas = &primitive.morph_deltas[slot];
            for (vertex, delta) in deltas.vertices.iter().map(|&vertex| vertex as usize).zip(&deltas.positions) {
                let mesh_to_world =
                    skinning.as_ref().map_or(node_to_world[node], |it| primitive.influences.blend(vertex, it));
                offsets.insert(first + vertex, mesh_to_world.transform_vector3(delta.as_dvec3()));
            }
            first += primitive.positions.len();
        }
        offsets
    }
}

/// Counted through the mesh's primitives, one after another.
fn used_vertices(mesh: &Mesh) -> Vec<usize> {
    let (mut used, mut first) = (Vec::new(), 0);
    for primitive in &mesh.primitives {
        used.extend(primitive.indices.iter().map(|&index| first + index as usize));
        first += primitive.positions.len();
    }
    used.sort_unstable();
    used.dedup();
    used
}

/// Equal indices prove nothing in an unwelded mesh, where they are always 0, 1, 2 and so on.
fn are_numbered_alike([a, b]: [&Mesh; 2]) -> bool {
    a.primitives.len() == b.primitives.len()
        && a.primitives.iter().zip(&b.primitives).all(|(a, b)| {
            a.indices == b.indices && a.positions.len() == b.positions.len() && a.positions.len() < a.indices.len()
        })
}
