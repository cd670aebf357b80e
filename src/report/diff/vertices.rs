//! Pairs the vertices of two meshes, whatever their order and welding, and measures between them.

use glam::DVec3;
use sinew_core::geometry::nearest::PointTree;
use sinew_core::geometry::sphere::spiral;
use sinew_core::model::{Mesh, Scene};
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

/// For each side, an offset per node, which is added to its world position to show what its weights do.
pub(super) type TestOffsets = [Vec<DVec3>; 2];

/// 2³² over the golden ratio. Multiplying by it scatters consecutive numbers (Fibonacci hashing).
const FIBONACCI_HASH: u32 = 0x9e37_79b9;

/// Evenly spread directions, shuffled so that neighbours in a list are far apart.
fn directions(count: usize) -> Vec<DVec3> {
    let mut directions: Vec<_> = spiral(count, -1.0..1.0, 0.0).zip(0_u32..).collect();
    directions.sort_by_key(|&(_, step)| step.wrapping_mul(FIBONACCI_HASH));
    directions.into_iter().map(|(direction, _)| direction.as_dvec3()).collect()
}

/// Counterparts get the same shift, and a node with none that of its parent.
pub(super) fn test_offsets(scenes: [&Scene; 2], nodes: &Pairing) -> TestOffsets {
    let directions = directions(scenes[0].nodes.len());
    [0, 1].map(|side| {
        let mut test_offsets: Vec<DVec3> = Vec::new();
        for (id, (node, other)) in scenes[side].nodes.iter().zip(&nodes.counterpart[side]).enumerate() {
            let own = other.map(|other| directions[[id, other][side]] * TEST_OFFSET);
            test_offsets.push(own.or_else(|| Some(test_offsets[node.parent?])).unwrap_or_default());
        }
        test_offsets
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
    pub(super) fn new(rest: &[PosedScene; 2], test_offsets: &TestOffsets, pair: MeshPair<'a>, tolerance: f64) -> Self {
        let at_rest = [0, 1].map(|side| rest[side].vertices(pair.nodes[side]));
        let mut vertex_pairs = Self { pair, at_rest, vertices: Vec::new() };
        let used = vertex_pairs.pair.meshes.map(used_vertices);
        let morph_weights: Vec<_> = directions(vertex_pairs.pair.morphs.len()).iter().map(|it| it.x as f32).collect();
        let features = [0, 1].map(|side| {
            let morphs = vertex_pairs.pair.morphs.iter().zip(&morph_weights).map(|((_, slots), &by)| (slots[side], by));
            let displacements = vertex_pairs.displacements(&rest[side], side, &test_offsets[side], morphs);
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
        test_offsets: &[DVec3],
        morphs: impl Iterator<Item = (usize, f32)>,
    ) -> Vec<DVec3> {
        let node = self.pair.nodes[side];
        let (mut pose, mut node_to_world) = (rest.pose.clone(), rest.node_to_world.clone());
        node_to_world.iter_mut().zip(test_offsets).for_each(|(matrix, offset)| matrix.translation += offset);
        morphs.for_each(|(slot, weight)| pose.morph_weights[node][slot] += weight);
        let moved = rest.scene.posed_vertices(node, &pose, &node_to_world);
        moved.into_iter().zip(&self.at_rest[side]).map(|(moved, at_rest)| moved - at_rest).collect()
    }

    fn farthest(&self, kind: GapKind, [ours, theirs]: &[Vec<DVec3>; 2]) -> Option<Gap> {
        let errors =
            self.vertices.iter().map(|&[a, b]| WorstError { metres: ours[a].distance(theirs[b]), index: a, frame: 0 });
        let worst = errors.reduce(WorstError::or_worse)?;
        let vertex = Some(self.at_rest[0][worst.index].as_vec3().into());
        Some(Gap { vertex, ..Gap::new(kind, worst.metres, self.pair.name.clone()) })
    }

    pub(super) fn gap(&self, kind: GapKind, posed: &[PosedScene; 2]) -> Option<Gap> {
        self.farthest(kind, &[0, 1].map(|side| posed[side].vertices(self.pair.nodes[side])))
    }

    /// Compares weights and morph targets directly, since the scenes may have no clip that shows them.
    pub(super) fn deformation_gaps(&self, rest: &[PosedScene; 2], test_offsets: &TestOffsets) -> Vec<Gap> {
        let is_skinned = [0, 1].iter().any(|&side| rest[side].scene.nodes[self.pair.nodes[side]].skin.is_some());
        let displaced =
            || [0, 1].map(|side| self.displacements(&rest[side], side, &test_offsets[side], std::iter::empty()));
        let weights = is_skinned.then(|| self.farthest(GapKind::Weights, &displaced())).flatten();
        let morphs = self.pair.morphs.iter().par_flat_map(|(name, slots)| {
            let morphed =
                [0, 1].map(|side| self.displacements(&rest[side], side, &[], [(slots[side], 1.0)].into_iter()));
            Some(Gap { morph: Some(name.clone()), ..self.farthest(GapKind::Morphs, &morphed)? })
        });
        morphs.into_iter().chain(weights).collect()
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
