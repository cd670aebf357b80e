//! What each node moves, as a box. A skinned vertex is a blend of points in these boxes, so it strays no further
//! than their corners do.

use glam::{BVec3, DAffine3, DVec3};
use sinew_core::geometry::scale::axis_lengths;
use sinew_core::model::Scene;

/// In metres: the least that a node is taken to move round itself, since a game may hang a prop or a skin on it.
const MIN_REACH: f64 = 0.03;
/// The same in a file of clips alone, whose skin is elsewhere.
const BARE_REACH: f64 = 0.15;

/// Lists are by node.
pub(super) struct Reach {
    /// In the node's own space.
    corners: Vec<[DVec3; 8]>,
    /// In metres at rest: how far from the node the furthest point that it or its descendants move is.
    pub(super) levers: Vec<f64>,
    /// Metres per unit of the node's translation.
    pub(super) parent_scales: Vec<f64>,
}

impl Reach {
    pub(super) fn of(scene: &Scene) -> Self {
        let node_to_world = scene.node_to_world(&scene.rest_pose());
        let least = if scene.meshes.is_empty() { BARE_REACH } else { MIN_REACH };
        let round_node =
            |it: &DAffine3| DVec3::splat(Some(least / stretch(it)).filter(|it| it.is_finite()).unwrap_or(least));
        let mut boxes: Vec<_> = node_to_world.iter().map(round_node).map(|half| [-half, half]).collect();
        for (node, mesh, skin) in scene.mesh_instances() {
            let mesh_to_joint = skin.map(|it| Vec::from_iter((0..it.joints.len()).map(|slot| it.mesh_to_joint(slot))));
            for primitive in &mesh.primitives {
                let morphed = primitive.morph_deltas.iter().flat_map(|it| it.vertices.iter().zip(&it.positions));
                let morphed =
                    morphed.map(|(&vertex, &delta)| (vertex as usize, primitive.positions[vertex as usize] + delta));
                for (vertex, position) in primitive.positions.iter().copied().enumerate().chain(morphed) {
                    let mut add = |node: usize, it| boxes[node] = [boxes[node][0].min(it), boxes[node][1].max(it)];
                    let Some((skin, mesh_to_joint)) = skin.zip(mesh_to_joint.as_ref()) else {
                        add(node, position.as_dvec3());
                        continue;
                    };
                    for slot in
                        primitive.influences.of(vertex).iter().filter(|it| it.weight > 0.0).map(|it| it.joint as usize)
                    {
                        add(skin.joints[slot], mesh_to_joint[slot].transform_point3(position.as_dvec3()));
                    }
                }
            }
        }
        let corner =
            |[low, high]: [DVec3; 2], n: usize| DVec3::select(BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), low, high);
        let corners: Vec<[_; 8]> = boxes.into_iter().map(|it| std::array::from_fn(|n| corner(it, n))).collect();
        let mut levers = vec![0.0_f64; corners.len()];
        for (node, own) in corners.iter().enumerate() {
            let points = own.map(|it| node_to_world[node].transform_point3(it));
            for above in scene.lineage(node) {
                levers[above] =
                    points.iter().map(|it| it.distance(node_to_world[above].translation)).fold(levers[above], f64::max);
            }
        }
        let parent_scales =
            scene.nodes.iter().map(|it| it.parent.map_or(1.0, |it| stretch(&node_to_world[it]))).collect();
        Self { corners, levers, parent_scales }
    }

    /// Whether two poses, as each node's world matrix, put what each node moves within its own distance.
    pub(super) fn agree(&self, first: &[DAffine3], second: &[DAffine3], within: &[f64]) -> bool {
        self.corners.iter().zip(within).zip(first.iter().zip(second)).all(|((corners, within), (a, b))| {
            let (linear, offset) = (a.matrix3 - b.matrix3, a.translation - b.translation);
            corners.iter().all(|&corner| (linear * corner + offset).length_squared() <= within * within)
        })
    }
}

/// The length of a matrix's longest axis.
pub(super) fn stretch(matrix: &DAffine3) -> f64 {
    axis_lengths(*matrix).max_element()
}
