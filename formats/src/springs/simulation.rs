//! The springs of one character, from frame to frame.

use glam::Affine3A;

use super::solver::Solver;
use super::{Spring, Springs};

/// How many parts each step is cut into for springs with links. A running foot then moves less than a shin's radius
/// between two, and cannot jump to the other side of the cloth.
const LINKED_SUBSTEPS: u8 = 4;

/// The state of some springs. Making one allocates, and nothing else does.
#[derive(Clone, Debug, Default)]
pub struct Simulation {
    /// One for the springs without links and one for those with, if there are any.
    solvers: Vec<Solver>,
}

impl Simulation {
    /// `parents` has each joint's parent, which comes before it. The springs start from the first pose they are given.
    ///
    /// # Panics
    /// If the springs name a joint or a collider that does not exist.
    pub fn new(springs: &Springs, parents: &[Option<usize>]) -> Self {
        let mut is_claimed = vec![false; parents.len()];
        let unclaimed = springs.springs.iter().filter_map(|spring| {
            let mut spring = spring.clone();
            spring.joints.retain(|it| !std::mem::replace(&mut is_claimed[it.joint], true));
            (!spring.joints.is_empty()).then_some(spring)
        });
        let (plain, linked): (Vec<Spring>, _) = unclaimed.partition(|spring| spring.links.is_empty());
        let kinds = [(plain, 1), (linked, LINKED_SUBSTEPS)].into_iter().filter(|(own, _)| !own.is_empty());
        Self { solvers: kinds.map(|(own, steps)| Solver::new(&own, &springs.colliders, parents, steps)).collect() }
    }

    /// Lets `seconds` pass, and swings the joints. `joint_to_model` comes in as the animated pose at the end of that
    /// time. `model_to_world` places the character in a world whose Y is up.
    ///
    /// # Panics
    /// If `joint_to_model` is shorter than the hierarchy.
    pub fn advance(&mut self, seconds: f32, model_to_world: Affine3A, joint_to_model: &mut [Affine3A]) {
        self.solvers.iter_mut().for_each(|solver| solver.advance(seconds, model_to_world, joint_to_model));
    }

    /// Forgets all motion, so that the springs start again from the next pose.
    pub fn reset(&mut self) {
        self.solvers.iter_mut().for_each(Solver::reset);
    }

    /// Goes on from where an earlier simulation was, for the joints that `old_number` finds in it.
    pub(crate) fn inherit(&mut self, earlier: &Self, old_number: impl Fn(usize) -> Option<usize>) {
        for solver in &mut self.solvers {
            earlier.solvers.iter().for_each(|old| solver.inherit(old, &old_number));
        }
    }
}
