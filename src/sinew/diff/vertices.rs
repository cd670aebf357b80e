//! Pairs the vertices of two meshes, whatever their order and welding, and measures between them.

use glam::DVec3;
use sinew_core::geometry::nearest::PointTree;
use sinew_core::geometry::sphere::spiral;
use sinew_core::model::{Mesh, Scene};
use sinew_core::parallel::Parallel;
use sinew_rig::measure::WorstError;

use super::meshes::MeshPair;
use super::pairing::Pairing;
use super::{Gap, GapKind, Posed};

/// How far each joint is shifted to show what the weights do, in metres.
const JOLT: f64 = 0.1;
/// How much a vertex's way of moving counts beside its place: enough to tell apart those in one place, such as lips.
const TIE_BREAK: f64 = 0.01;

/// For each side, a shift per node.
pub(super) type Jolts = [Vec<DVec3>; 2];

/// Evenly spread directions, shuffled so that neighbours in a list are far apart.
fn directions(count: usize) -> Vec<DVec3> {
    let mut directions: Vec<_> = spiral(count, -1.0..1.0, 0.0).zip(0_u32..).collect();
    directions.sort_by_key(|&(_, step)| step.wrapping_mul(0x9e37_79b9));
    directions.into_iter().map(|(direction, _)| direction.as_dvec3()).collect()
}

/// Counterparts get the same shift, and a node with none that of its parent.
pub(super) fn jolts(scenes: [&Scene; 2], nodes: &Pairing) -> Jolts {
    let directions = directions(scenes[0].nodes.len());
    [0, 1].map(|side| {
        let mut jolts: Vec<DVec3> = Vec::new();
        for (id, (node, other)) in scenes[side].nodes.iter().zip(&nodes.counterpart[side]).enumerate() {
            let own = other.map(|other| directions[[id, other][side]] * JOLT);
            jolts.push(own.or_else(|| Some(jolts[node.parent?])).unwrap_or_default());
        }
        jolts
    })
}

pub(super) struct Surface<'a> {
    pair: MeshPair<'a>,
    at_rest: [Vec<DVec3>; 2],
    /// Each vertex that some face uses, on either side, with its counterpart.
    vertices: Vec<[usize; 2]>,
}

impl<'a> Surface<'a> {
    pub(super) fn new(rest: &[Posed; 2], jolts: &Jolts, pair: MeshPair<'a>, tolerance: f64) -> Self {
        let at_rest = [0, 1].map(|side| rest[side].vertices(pair.nodes[side]));
        let mut surface = Self { pair, at_rest, vertices: Vec::new() };
        let used = surface.pair.meshes.map(used_vertices);
        let morph_weights: Vec<_> = directions(surface.pair.morphs.len()).iter().map(|it| it.x as f32).collect();
        let traits = [0, 1].map(|side| {
            let morphs = surface.pair.morphs.iter().zip(&morph_weights).map(|((_, slots), &by)| (slots[side], by));
            let moves = surface.moves(&rest[side], side, &jolts[side], morphs);
            let of_vertex = |&vertex: &usize| {
                let (at, by) = (surface.at_rest[side][vertex], moves[vertex] * TIE_BREAK);
                [at.x, at.y, at.z, by.x, by.y, by.z]
            };
            used[side].iter().map(of_vertex).collect::<Vec<_>>()
        });
        let nearest = |side: usize| -> Vec<[usize; 2]> {
            let (tree, others) = (PointTree::new(&traits[1 - side]), &used[1 - side]);
            let with_other = |(&own, &traits): (&usize, &[f64; 6])| {
                tree.nearest(traits).map(|other| if side == 0 { [own, others[other]] } else { [others[other], own] })
            };
            used[side].iter().zip(&traits[side]).par_flat_map(with_other)
        };
        surface.vertices = [nearest(0), nearest(1)].concat();
        surface.vertices.sort_unstable();
        surface.vertices.dedup();

        // A vertex that has moved may be nearest to another, which would make light of the move.
        let has_moved =
            surface.farthest(GapKind::RestVertices, &surface.at_rest).is_some_and(|it| it.metres > tolerance);
        if has_moved && are_numbered_alike(surface.pair.meshes) {
            surface.vertices = used[0].iter().map(|&vertex| [vertex; 2]).collect();
        }
        surface
    }

    /// How far each vertex goes from rest when nodes are shifted and weights are added to morph targets.
    fn moves(
        &self,
        rest: &Posed,
        side: usize,
        jolts: &[DVec3],
        morphs: impl Iterator<Item = (usize, f32)>,
    ) -> Vec<DVec3> {
        let node = self.pair.nodes[side];
        let (mut pose, mut node_to_world) = (rest.pose.clone(), rest.node_to_world.clone());
        node_to_world.iter_mut().zip(jolts).for_each(|(matrix, jolt)| matrix.translation += jolt);
        morphs.for_each(|(slot, weight)| pose.morph_weights[node][slot] += weight);
        let moved = rest.scene.posed_vertices(node, &pose, &node_to_world);
        moved.into_iter().zip(&self.at_rest[side]).map(|(moved, at_rest)| moved - at_rest).collect()
    }

    fn farthest(&self, kind: GapKind, [ours, theirs]: &[Vec<DVec3>; 2]) -> Option<Gap> {
        let errors =
            self.vertices.iter().map(|&[a, b]| WorstError { metres: ours[a].distance(theirs[b]), part: a, frame: 0 });
        let worst = errors.reduce(WorstError::or_worse)?;
        let vertex = Some(self.at_rest[0][worst.part].as_vec3().into());
        Some(Gap { vertex, ..Gap::new(kind, worst.metres, self.pair.name.clone()) })
    }

    pub(super) fn gap(&self, kind: GapKind, posed: &[Posed; 2]) -> Option<Gap> {
        self.farthest(kind, &[0, 1].map(|side| posed[side].vertices(self.pair.nodes[side])))
    }

    /// Compares weights and morph targets directly, since the scenes may have no clip that shows them.
    pub(super) fn deformation_gaps(&self, rest: &[Posed; 2], jolts: &Jolts) -> Vec<Gap> {
        let is_skinned = [0, 1].iter().any(|&side| rest[side].scene.nodes[self.pair.nodes[side]].skin.is_some());
        let jolted = || [0, 1].map(|side| self.moves(&rest[side], side, &jolts[side], std::iter::empty()));
        let weights = is_skinned.then(|| self.farthest(GapKind::Weights, &jolted())).flatten();
        let morphs = self.pair.morphs.iter().par_flat_map(|(name, slots)| {
            let morphed = [0, 1].map(|side| self.moves(&rest[side], side, &[], [(slots[side], 1.0)].into_iter()));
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

/// Equal indices say nothing where no vertex is shared, since they then just count.
fn are_numbered_alike([a, b]: [&Mesh; 2]) -> bool {
    a.primitives.len() == b.primitives.len()
        && a.primitives.iter().zip(&b.primitives).all(|(a, b)| {
            a.indices == b.indices && a.positions.len() == b.positions.len() && a.positions.len() < a.indices.len()
        })
}
