//! A part of a body, such as a thigh or the trunk, as a shape that follows its bones.

use glam::{DQuat, DVec2, DVec3};
use sinew_core::model::NodeId;

pub(crate) use super::shape::Spot;
use super::shape::{CELLS, Shape};
use super::skin::Sample;
use crate::kinematics::body::Body;
use crate::kinematics::frame::Frame;

/// The most bones that a part follows. A longer spine is thinned out.
const MAX_BONES: usize = 4;
/// A factor on a bounding radius, for a part that bends between its bones.
const BENDING_MARGIN: f64 = 1.25;

/// A cell whose weights differ from its bones' by less than this is taken to follow the bones.
const MIN_WEIGHT_DIFFERENCE: f64 = 0.1;

#[derive(Clone, Copy, Default)]
struct Bone {
    node: NodeId,
    /// In the reference pose: its joint, and the middle of the skin that it moves.
    joint: DVec3,
    centre: DVec3,
}

pub(crate) struct Part {
    shape: Shape,
    bones: Vec<Bone>,
    /// The square of the distance over which one bone hands over to the next.
    blend: f64,
    /// Per cell of the shape, how its skin weights differ from the bones' shares, as where a thigh pulls on a belly.
    bulges: Vec<Vec<Influence>>,
}

/// A weight on the place that a node gives a point of the surface. Those of one cell sum to zero.
#[derive(Clone, Copy)]
struct Influence {
    node: NodeId,
    offset: DVec3,
    weight: f64,
}

/// A part in one frame.
pub(crate) struct PosedPart<'a> {
    part: &'a Part,
    frame: &'a Frame,
    /// Per bone, its rotation and where its centre is.
    bones: [(DQuat, DVec3); MAX_BONES],
    /// A bounding capsule.
    ends: [DVec3; 2],
    radius: f64,
}

impl Part {
    /// `chain` is its bones, which run to `end`. `None` if the points have no extent.
    pub(super) fn new(body: &Body, chain: &[NodeId], end: DVec3, front: DVec3, samples: &[Sample]) -> Option<Self> {
        let points: Vec<_> = samples.iter().map(|sample| sample.position).collect();
        let start = body.positions[chain[0]];
        let count = chain.len().min(MAX_BONES);
        let nodes: Vec<_> = (0..count).map(|at| chain[at * (chain.len() - 1) / (count - 1).max(1)]).collect();
        let ends = nodes[1..].iter().map(|&node| body.positions[node]).chain([end]);
        let bone = |(&node, end): (&NodeId, DVec3)| Bone {
            node,
            joint: body.positions[node],
            centre: body.positions[node].midpoint(end),
        };
        let blend = (start.distance_squared(end) / (count * count) as f64).max(f64::MIN_POSITIVE);
        let shape = Shape::around(&points, end - start, front)?;
        let mut part = Self { shape, bones: nodes.iter().zip(ends).map(bone).collect(), blend, bulges: Vec::new() };
        part.bulges = part.bulges_of(body, samples);
        Some(part)
    }

    fn bulges_of(&self, body: &Body, samples: &[Sample]) -> Vec<Vec<Influence>> {
        let add =
            |cell: &mut Vec<Influence>, node: NodeId, weight: f64| match cell.iter_mut().find(|it| it.node == node) {
                Some(known) => known.weight += weight,
                None => cell.push(Influence { node, offset: DVec3::ZERO, weight }),
            };
        let mut cells = vec![Vec::new(); CELLS];
        for (cell, sample) in samples.iter().filter_map(|sample| Some((self.shape.cell_at(sample.position)?, sample))) {
            sample
                .weights
                .iter()
                .filter(|it| it.1 > 0.0)
                .for_each(|&(node, weight)| add(&mut cells[cell], node as NodeId, weight.into()));
        }
        for (index, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let (point, total) =
                (self.shape.point_at(Shape::place_of(index), 0.0).0, cell.iter().map(|it| it.weight).sum::<f64>());
            cell.iter_mut().for_each(|it| it.weight /= total);
            let shares = self.weights(|at| self.bones[at].centre.distance_squared(point));
            self.bones.iter().zip(shares).for_each(|(bone, share)| add(cell, bone.node, -share));
            cell.retain(|it| it.weight.abs() > MIN_WEIGHT_DIFFERENCE);
            let mean = cell.iter().map(|it| it.weight).sum::<f64>() / cell.len() as f64;
            cell.iter_mut().for_each(|it| (it.offset, it.weight) = (point - body.anchor(it.node), it.weight - mean));
        }
        cells
    }

    /// The bone whose corrections the whole part takes.
    pub(crate) fn bone(&self) -> NodeId {
        self.bones[0].node
    }

    pub(crate) fn in_frame<'a>(&'a self, frame: &'a Frame) -> PosedPart<'a> {
        let mut bones = [Default::default(); MAX_BONES];
        for (posed, bone) in bones.iter_mut().zip(&self.bones) {
            let rotation = frame.rotations[bone.node];
            *posed = (rotation, frame.positions[bone.node] + rotation * (bone.centre - bone.joint));
        }
        let (([start, end], radius), last) = (self.shape.bounds(), self.bones.len() - 1);
        let ends =
            [(0, start), (last, end)].map(|(at, point)| bones[at].1 + bones[at].0 * (point - self.bones[at].centre));
        PosedPart { part: self, frame, bones, ends, radius: radius * if last > 0 { BENDING_MARGIN } else { 1.0 } }
    }

    /// Each bone's share in a point, given the point's squared distance from each centre.
    fn weights(&self, distance: impl Fn(usize) -> f64) -> [f64; MAX_BONES] {
        let distances: [f64; MAX_BONES] =
            std::array::from_fn(|at| if at < self.bones.len() { distance(at) } else { f64::INFINITY });
        let least = distances.into_iter().fold(f64::INFINITY, f64::min);
        let weights = distances.map(|it| (1.0 + (it - least) / self.blend).powi(-3));
        let total: f64 = weights.iter().sum();
        weights.map(|weight| weight / total)
    }
}

impl PosedPart<'_> {
    /// With its normal in the world.
    pub(crate) fn locate(&self, point: DVec3) -> Spot {
        let bones = self.part.bones.iter().zip(&self.bones);
        let weights = self.part.weights(|at| self.bones[at].1.distance_squared(point));
        let at_rest = bones
            .zip(weights)
            .map(|((own, &(rotation, centre)), weight)| weight * (own.centre + rotation.inverse() * (point - centre)));
        let spot = self.part.shape.locate(at_rest.sum());
        let normal = self.rotated(spot.normal, weights);
        Spot { normal, height: spot.height - self.bulge(spot.place, normal), ..spot }
    }

    /// How far the skin stands out from where the bones alone would put it.
    fn bulge(&self, place: DVec2, normal: DVec3) -> f64 {
        let Frame { positions, rotations } = self.frame;
        let of_cell = |(cell, weight): (usize, f64)| {
            weight
                * self.part.bulges[cell]
                    .iter()
                    .map(|it| it.weight * (positions[it.node] + rotations[it.node] * it.offset))
                    .sum::<DVec3>()
        };
        Shape::cells_around(place).into_iter().map(of_cell).sum::<DVec3>().dot(normal)
    }

    /// `None` for a point that is higher than `height`, which is quick to see for most.
    pub(crate) fn locate_within(&self, point: DVec3, height: f64) -> Option<Spot> {
        (self.least_height(point) < height).then(|| self.locate(point)).filter(|spot| spot.height < height)
    }

    /// A point is about this high above the surface, or more.
    pub(crate) fn least_height(&self, point: DVec3) -> f64 {
        let [start, end] = self.ends;
        let along = ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
        point.distance(start.lerp(end, along)) - self.radius
    }

    /// The point at a height above a place, and the normal there.
    pub(crate) fn point_at(&self, place: DVec2, height: f64) -> (DVec3, DVec3) {
        let (at_rest, normal) = self.part.shape.point_at(place, height);
        let weights = self.part.weights(|at| self.part.bones[at].centre.distance_squared(at_rest));
        let bones = self.part.bones.iter().zip(&self.bones).zip(weights);
        let point =
            bones.map(|((own, &(rotation, centre)), weight)| weight * (centre + rotation * (at_rest - own.centre)));
        let normal = self.rotated(normal, weights);
        (point.sum::<DVec3>() + self.bulge(place, normal) * normal, normal)
    }

    fn rotated(&self, normal: DVec3, weights: [f64; MAX_BONES]) -> DVec3 {
        let bones = self.bones.iter().zip(weights).take(self.part.bones.len());
        bones.map(|(&(rotation, _), weight)| weight * (rotation * normal)).sum::<DVec3>().normalize_or(normal)
    }
}
