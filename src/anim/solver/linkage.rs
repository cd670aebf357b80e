//! What the solver may move: a tree of hinges and slides that is laid over the poses that it is given.

use glam::{DQuat, DVec3};
use sinew_core::model::NodeId;

use super::Curves;
use crate::kinematics::frame::Frame;

/// The weight of a limb's anatomical hinge beside the sine of its bend, so that it decides only for a straight limb.
const HINGE_WEIGHT: f64 = 0.1;
/// In radians or linkage sizes. A smaller correction is rounding, and is not applied.
const MIN_CORRECTION: f64 = 1e-7;

/// One unknown curve: an angle in radians, or a distance in linkage sizes.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    /// The cost of its square. Of two ways to meet a goal, the less stiff is used the more.
    pub(crate) stiffness: f64,
    /// The most that it may be, either way.
    pub(crate) limit: f64,
    /// In seconds: about how early it starts to move for a goal, and how long it takes to return.
    pub(crate) easing: f64,
}

/// A direction before any correction.
#[derive(Clone, Copy)]
pub(crate) enum Axis {
    World(DVec3),
    /// As it is in the reference pose, carried by a node.
    Of(NodeId, DVec3),
    /// From one node to another.
    Line([NodeId; 2]),
    /// What a limb bends about, given its hinge in the reference pose. A positive angle bends it further.
    Bend([NodeId; 3], DVec3),
}

#[derive(Clone, Copy)]
enum Motion {
    /// By a variable times a gain.
    Hinge(usize, f64, Axis),
    Slide(usize, Axis),
    /// Takes back the rotation of the links above, so that only their displacement of the pivot remains.
    Level,
}

struct Link {
    body: usize,
    pivot: NodeId,
    parent: Option<usize>,
    motion: Motion,
}

/// A rigid motion of the world.
#[derive(Clone, Copy, Default)]
pub(super) struct Correction {
    pub(super) rotation: DQuat,
    translation: DVec3,
}

impl Correction {
    pub(super) fn apply(&self, point: DVec3) -> DVec3 {
        self.rotation * point + self.translation
    }

    pub(super) fn undo(&self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.translation)
    }
}

/// A link in one frame, with the corrections of those above it.
#[derive(Clone, Copy)]
pub(super) struct PosedLink {
    pub(super) correction: Correction,
    pivot: DVec3,
    /// The motion per unit of its variable.
    axis: DVec3,
}

pub(crate) struct Linkage {
    /// The unit of lengths in slides and goals, such as a leg's length.
    pub(crate) size: f64,
    pub(super) variables: Vec<Variable>,
    links: Vec<Link>,
    /// Per body and node, the last link that moves it.
    link_of: Vec<Vec<Option<usize>>>,
}

impl Linkage {
    /// For bodies with so many nodes each. Links must be added from the root outwards.
    pub(crate) fn new(size: f64, node_counts: &[usize]) -> Self {
        let link_of = node_counts.iter().map(|&count| vec![None; count]).collect();
        Self { size, variables: Vec::new(), links: Vec::new(), link_of }
    }

    pub(crate) fn variable(&mut self, variable: Variable) -> usize {
        self.variables.push(variable);
        self.variables.len() - 1
    }

    /// Multiplies the easing of every variable so far.
    pub(crate) fn ease(&mut self, factor: f64) {
        self.variables.iter_mut().for_each(|variable| variable.easing *= factor);
    }

    /// Lets a subtree rotate about its first node, and returns the new variable.
    pub(crate) fn hinge(&mut self, body: usize, subtree: &[NodeId], axis: Axis, variable: Variable) -> usize {
        let variable = self.variable(variable);
        self.geared_hinge(body, subtree, axis, variable, 1.0);
        variable
    }

    /// The same by a fraction of a variable that several hinges share, as along a spine.
    pub(crate) fn geared_hinge(&mut self, body: usize, subtree: &[NodeId], axis: Axis, variable: usize, gain: f64) {
        self.add(body, subtree, Motion::Hinge(variable, gain, axis));
    }

    pub(crate) fn slide(&mut self, body: usize, subtree: &[NodeId], direction: DVec3, variable: Variable) -> usize {
        let variable = self.variable(variable);
        self.add(body, subtree, Motion::Slide(variable, Axis::World(direction)));
        variable
    }

    /// Makes a subtree keep its rotation in the world, however the links above it turn.
    pub(crate) fn level(&mut self, body: usize, subtree: &[NodeId]) {
        self.add(body, subtree, Motion::Level);
    }

    fn add(&mut self, body: usize, subtree: &[NodeId], motion: Motion) {
        self.links.push(Link { body, pivot: subtree[0], parent: self.link_of[body][subtree[0]], motion });
        subtree.iter().for_each(|&node| self.link_of[body][node] = Some(self.links.len() - 1));
    }

    pub(super) fn link_of(&self, body: usize, node: NodeId) -> Option<usize> {
        self.link_of[body][node]
    }

    pub(super) fn pose<'a>(&self, values: &[f64], frame_of: impl Fn(usize) -> &'a Frame, posed: &mut Vec<PosedLink>) {
        posed.clear();
        for link in &self.links {
            let (frame, above) = (frame_of(link.body), link.parent.map(|it| posed[it].correction).unwrap_or_default());
            let (start, pivot) = (frame.positions[link.pivot], above.apply(frame.positions[link.pivot]));
            let (rotation, shift, axis) = match link.motion {
                Motion::Hinge(variable, gain, axis) => {
                    let (axis, angle) = (above.rotation * axis.in_frame(frame), gain * values[variable]);
                    let turn = if angle == 0.0 { DQuat::IDENTITY } else { DQuat::from_axis_angle(axis, angle) };
                    (turn * above.rotation, DVec3::ZERO, gain * axis)
                }
                Motion::Slide(variable, axis) => {
                    let axis = self.size * axis.in_frame(frame);
                    (above.rotation, values[variable] * axis, axis)
                }
                Motion::Level => (DQuat::IDENTITY, DVec3::ZERO, DVec3::ZERO),
            };
            posed.push(PosedLink {
                correction: Correction { rotation, translation: pivot + shift - rotation * start },
                pivot,
                axis,
            });
        }
    }

    /// Visits each variable that moves a point on a link, with the point's velocity per unit of it: the Jacobian.
    pub(super) fn each_velocity(
        &self,
        posed: &[PosedLink],
        mut link: Option<usize>,
        mut point: DVec3,
        mut visit: impl FnMut(usize, DVec3, bool),
    ) {
        while let Some(index) = link {
            let PosedLink { pivot, axis, .. } = posed[index];
            match self.links[index].motion {
                Motion::Hinge(variable, ..) => visit(variable, axis.cross(point - pivot), false),
                Motion::Slide(variable, _) => visit(variable, axis, true),
                Motion::Level => point = pivot,
            }
            link = self.links[index].parent;
        }
    }

    /// The same for a link's angular velocity.
    pub(super) fn each_spin(&self, posed: &[PosedLink], link: Option<usize>, mut visit: impl FnMut(usize, DVec3)) {
        for index in std::iter::successors(link, |&index| self.links[index].parent) {
            match self.links[index].motion {
                Motion::Hinge(variable, ..) => visit(variable, posed[index].axis),
                Motion::Slide(..) => {}
                Motion::Level => break,
            }
        }
    }

    /// Corrects every frame of the bodies.
    pub(super) fn apply(&self, curves: &Curves, bodies: &mut [&mut [Frame]]) {
        let linked = |(links, frames): (&Vec<Option<usize>>, &&mut [Frame])| {
            let own = links.iter().enumerate().filter(|&(node, _)| frames[0].positions.is_own(node));
            own.filter_map(|(node, link)| Some((node, (*link)?))).collect()
        };
        let (linked, mut posed): (Vec<Vec<_>>, _) =
            (self.link_of.iter().zip(&*bodies).map(linked).collect(), Vec::new());
        for index in (0..bodies[0].len()).filter(|&it| curves.at(it).iter().any(|value| value.abs() > MIN_CORRECTION)) {
            self.pose(curves.at(index), |body| &bodies[body][index], &mut posed);
            for (frames, linked) in bodies.iter_mut().zip(&linked) {
                let Frame { positions, rotations } = &mut frames[index];
                for &(node, link) in linked {
                    let correction = &posed[link].correction;
                    (positions[node], rotations[node]) =
                        (correction.apply(positions[node]), correction.rotation * rotations[node]);
                }
            }
        }
    }
}

impl Axis {
    fn in_frame(self, frame: &Frame) -> DVec3 {
        let direction = |from: NodeId, to: NodeId| (frame.positions[to] - frame.positions[from]).normalize_or(DVec3::Y);
        match self {
            Self::World(axis) => axis,
            Self::Of(node, axis) => frame.rotations[node] * axis,
            Self::Line([from, to]) => direction(from, to),
            Self::Bend([top, middle, end], hinge) => {
                let hinge = frame.rotations[top] * hinge;
                let normal = direction(top, middle).cross(direction(middle, end));
                // A limb that is bent a little backwards still has its own hinge.
                (normal * normal.dot(hinge).signum() + HINGE_WEIGHT * hinge).normalize_or(hinge)
            }
        }
    }
}
