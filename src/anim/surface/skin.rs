//! A rig's skin and props in the reference pose, by the node that moves them.

use glam::DVec3;
use sinew_core::model::NodeId;

use crate::kinematics::body::Body;
use crate::kinematics::frame::Frame;

/// A factor on bounding radii, since a vertex's other influences can pull it away from its main joint.
const RADIUS_MARGIN: f64 = 1.25;

/// Spread over the whole surface, they lie about 2 cm apart on an adult.
const SAMPLES: f64 = 4000.0;
/// Steps of the R2 sequence, which spreads the samples evenly within their triangles.
const R2_STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];

/// A point of the surface. Unlike vertices, samples are as dense on a coarse part as on a fine one.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) node: NodeId,
    pub(crate) position: DVec3,
    /// Its four strongest influences.
    pub(super) weights: [(u32, f32); 4],
    /// Whether it is on a skinned mesh, and not a rigid one.
    pub(crate) is_skinned: bool,
}

/// Every list but the samples is per node, and has the vertices that it moves more than any other does.
pub(crate) struct Skin {
    /// In the reference pose.
    pub(crate) vertices: Vec<Vec<DVec3>>,
    /// The vertices' four strongest influences.
    weights: Vec<Vec<[(u32, f32); 4]>>,
    /// Their bounding radius about the node, with a margin.
    radii: Vec<f64>,
    positions: Vec<DVec3>,
    /// The lowest and the highest vertex's height in the reference pose.
    pub(crate) extent: Option<[f64; 2]>,
    pub(crate) samples: Vec<Sample>,
}

impl Skin {
    pub(crate) fn of(body: &Body, hips: NodeId) -> Self {
        let (scene, skeleton) = (body.skeleton.scene, &body.skeleton);
        let (mut vertices, mut weights) =
            (vec![Vec::new(); body.positions.len()], vec![Vec::new(); body.positions.len()]);
        let (mut corners, mut triangles) = (Vec::new(), Vec::new());
        for (node, mesh, skin) in scene.mesh_instances() {
            let mut first = corners.len();
            for primitive in &mesh.primitives {
                triangles
                    .extend(primitive.triangles().iter().map(|triangle| triangle.map(|index| first as u32 + index)));
                first += primitive.positions.len();
            }
            let influences = mesh.primitives.iter().flat_map(|p| (0..p.positions.len()).map(|at| p.influences.of(at)));
            let posed = scene.posed_vertices(node, &skeleton.reference, &skeleton.reference_to_world);
            for (influences, position) in influences.zip(posed) {
                let mut strongest = [1.0, 0.0, 0.0, 0.0].map(|weight| (node as u32, weight));
                for ((slot, influence), skin) in strongest.iter_mut().zip(influences).zip(skin.iter().cycle()) {
                    *slot = (skin.joints[influence.joint as usize] as u32, influence.weight);
                }
                let corner = Sample {
                    node: strongest[0].0 as usize,
                    position: body.facing * position,
                    weights: strongest,
                    is_skinned: skin.is_some(),
                };
                corners.push(corner);
                vertices[corner.node].push(corner.position);
                weights[corner.node].push(strongest);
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
        let positions: Vec<_> = (0..body.positions.len()).map(|node| body.anchor(node)).collect();
        let radii = vertices.iter().zip(&positions).map(radius).collect();
        let mut is_on_body = vec![false; body.positions.len()];
        body.subtree(hips).into_iter().for_each(|node| is_on_body[node] = true);
        triangles.retain(|triangle| is_on_body[corners[triangle[0] as usize].node]);
        Self { vertices, weights, radii, positions, extent, samples: samples(&corners, &triangles) }
    }

    /// The nodes that have a joint's own flesh: itself, or for a body that is built of rigid pieces, the meshes on it.
    pub(crate) fn flesh_of(&self, body: &Body, joint: NodeId) -> Vec<NodeId> {
        if !self.vertices[joint].is_empty() {
            return vec![joint];
        }
        let mut is_piece = vec![false; self.vertices.len()];
        let mut has_role = is_piece.clone();
        body.humanoid.roles().for_each(|(_, joint)| has_role[joint] = true);
        for &node in &body.order {
            is_piece[node] =
                node == joint || !has_role[node] && body.logical_parents[node].is_some_and(|it| is_piece[it]);
        }
        (0..is_piece.len()).filter(|&node| is_piece[node] && !self.vertices[node].is_empty()).collect()
    }

    /// The height of the lowest vertex; infinite for a rig with no mesh.
    pub(crate) fn lowest(&self, frame: &Frame) -> f64 {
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

/// Each goes with the node of the nearest corner of its triangle.
fn samples(corners: &[Sample], triangles: &[[u32; 3]]) -> Vec<Sample> {
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| corners[index as usize].position);
        Some((b - a).cross(c - a).length()).filter(|area| area.is_finite()).unwrap_or(0.0)
    };
    let areas: Vec<_> = triangles.iter().map(area).collect();
    let (density, mut due, mut samples) = (SAMPLES / areas.iter().sum::<f64>(), 0.0, Vec::new());
    for (triangle, area) in triangles.iter().zip(areas).filter(|_| density.is_finite()) {
        due += area * density;
        while (samples.len() as f64) < due {
            let [u, v] = R2_STEPS.map(|step| (samples.len() as f64 * step).fract());
            let barycentrics =
                if u + v > 1.0 { DVec3::new(1.0 - u, 1.0 - v, u + v - 1.0) } else { DVec3::new(u, v, 1.0 - u - v) };
            let [a, b, c] = triangle.map(|index| corners[index as usize]);
            let position = barycentrics.x * a.position + barycentrics.y * b.position + barycentrics.z * c.position;
            samples.push(Sample { position, ..[a, b, c][barycentrics.max_position()] });
        }
    }
    samples
}
