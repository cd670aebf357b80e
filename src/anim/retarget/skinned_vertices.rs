//! A rig's skin and props, for finding where they meet the floor.

use glam::DVec3;
use sinew_core::model::NodeId;

use super::body::Body;
use super::frame::Frame;

/// A factor on bounding radii, since a vertex's other influences can pull it away from its main joint.
const RADIUS_MARGIN: f64 = 1.25;

/// Every list is per node, and has the vertices that it moves more than any other does.
pub(super) struct SkinnedVertices {
    /// In the reference pose.
    pub(super) vertices: Vec<Vec<DVec3>>,
    /// The vertices' four strongest influences.
    weights: Vec<Vec<[(u32, f32); 4]>>,
    /// Their bounding radius about the node, with a margin.
    radii: Vec<f64>,
    positions: Vec<DVec3>,
    /// The lowest and the highest vertex's height in the reference pose.
    pub(super) extent: Option<[f64; 2]>,
}

impl SkinnedVertices {
    pub(super) fn of(body: &Body) -> Self {
        let (scene, skeleton) = (body.skeleton.scene, &body.skeleton);
        let (mut vertices, mut weights) =
            (vec![Vec::new(); body.positions.len()], vec![Vec::new(); body.positions.len()]);
        for (node, mesh, skin) in scene.mesh_instances() {
            let influences = mesh.primitives.iter().flat_map(|p| (0..p.positions.len()).map(|at| p.influences.of(at)));
            let posed = scene.posed_vertices(node, &skeleton.reference, &skeleton.reference_to_world);
            for (influences, position) in influences.zip(posed) {
                let mut strongest = [1.0, 0.0, 0.0, 0.0].map(|weight| (node as u32, weight));
                for ((slot, influence), skin) in strongest.iter_mut().zip(influences).zip(skin.iter().cycle()) {
                    *slot = (skin.joints[influence.joint as usize] as u32, influence.weight);
                }
                vertices[strongest[0].0 as usize].push(body.facing * position);
                weights[strongest[0].0 as usize].push(strongest);
            }
        }
        for stranger in skeleton.others.strangers.iter().copied() {
            (vertices[stranger], weights[stranger]) = Default::default();
        }
        let radius = |(own, &position): (&Vec<DVec3>, &DVec3)| {
            RADIUS_MARGIN * own.iter().map(|vertex| vertex.distance_squared(position)).fold(0.0, f64::max).sqrt()
        };
        let heights = || vertices.iter().flatten().map(|vertex| vertex.y);
        let extent = heights().reduce(f64::min).zip(heights().reduce(f64::max)).map(<[f64; 2]>::from);
        let radii = vertices.iter().zip(&body.positions).map(radius).collect();
        Self { vertices, weights, radii, positions: body.positions.clone(), extent }
    }

    /// The height of the lowest vertex; infinite for a rig with no mesh.
    pub(super) fn lowest(&self, frame: &Frame) -> f64 {
        let rows: Vec<_> = (0..self.positions.len())
            .map(|node| {
                let up = frame.rotations[node].inverse() * DVec3::Y;
                (up, frame.positions[node].y - up.dot(self.positions[node]))
            })
            .collect();
        let height = |(vertex, weights): (&DVec3, &[(u32, f32); 4])| {
            let (sum, total) = weights.iter().fold((0.0, 0.0), |(sum, total), &(node, weight)| {
                let (up, base) = rows[node as usize];
                (sum + f64::from(weight) * (up.dot(*vertex) + base), total + f64::from(weight))
            });
            sum / total
        };
        let bound = |node: NodeId| frame.positions[node].y - self.radii[node];
        let mut nodes: Vec<_> = (0..rows.len()).filter(|&node| !self.vertices[node].is_empty()).collect();
        nodes.sort_by(|&a, &b| bound(a).total_cmp(&bound(b)));
        nodes.into_iter().fold(f64::INFINITY, |lowest, node| {
            let vertices = self.vertices[node].iter().zip(&self.weights[node]);
            if bound(node) < lowest { vertices.map(height).fold(lowest, f64::min) } else { lowest }
        })
    }
}
