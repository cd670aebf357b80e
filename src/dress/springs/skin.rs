//! Meshes as points and triangles in the bind pose, with the nodes that move them.

use glam::{DAffine3, Vec3};
use sinew_core::model::{NodeId, Scene};

#[derive(Default)]
pub(super) struct BoundSkin {
    pub(super) positions: Vec<Vec3>,
    /// Per vertex, strongest first.
    pub(super) weights: Vec<Vec<(NodeId, f32)>>,
    pub(super) triangles: Vec<[usize; 3]>,
}

impl BoundSkin {
    pub(super) fn of(scene: &Scene, mesh_nodes: &[NodeId], node_to_world: &[DAffine3]) -> Self {
        let (mut all, rest) = (Self::default(), scene.rest_pose());
        let shown = scene.mesh_instances().filter(|(node, ..)| mesh_nodes.contains(node) && !scene.is_unseen(*node));
        for (node, mesh, skin) in shown {
            all.positions.extend(scene.posed_vertices(node, &rest, node_to_world).iter().map(|it| it.as_vec3()));
            for primitive in &mesh.primitives {
                let first = all.weights.len();
                all.triangles.extend(primitive.triangles().iter().map(|it| it.map(|corner| first + corner as usize)));
                all.weights.extend((0..primitive.positions.len()).map(|vertex| {
                    match skin {
                        Some(skin) => primitive
                            .influences
                            .of(vertex)
                            .iter()
                            .map(|it| (skin.joints[it.joint as usize], it.weight))
                            .collect(),
                        None => vec![(scene.nodes[node].parent.unwrap_or(node), 1.0)],
                    }
                }));
            }
        }
        all
    }

    pub(super) fn area(&self, triangle: [usize; 3]) -> f32 {
        let [a, b, c] = triangle.map(|corner| self.positions[corner]);
        (b - a).cross(c - a).length() / 2.0
    }
}
