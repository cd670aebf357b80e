//! Spring bones: joints that trail behind the animation and stay out of colliders. `skin.md` specifies them.
//!
//! The motion is that of VRM's `VRMC_springBone`, with two additions for cloth: links between neighbouring chains,
//! and drag against the body in place of the air.

mod collider;
mod file;
mod simulation;
mod solver;

pub use collider::{Collider, Shape};
use glam::Vec3;
pub use simulation::Simulation;

/// In hertz. VRM's numbers mean something else at each frame rate, and this is the one that they are tuned at.
pub const STEP_RATE: f32 = 60.0;

/// Some springs, and what they collide with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Springs {
    /// A joint that is in several swings by the first.
    pub springs: Vec<Spring>,
    /// Those that the springs name.
    pub colliders: Vec<Collider>,
}

/// Joints that swing, in one chain or in several.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spring {
    /// As in the source; it may be empty.
    pub name: String,
    /// The joint whose motion gives no inertia. With none, inertia is measured in the world.
    pub center: Option<usize>,
    /// From 0 to 1: how much of the drag is against still air, as all of VRM's is. The rest is against the body.
    pub air_drag: f32,
    /// Indices into [`Springs::colliders`].
    pub colliders: Vec<usize>,
    /// In any order.
    pub joints: Vec<SpringJoint>,
    /// The cloth between those joints.
    pub links: Vec<Link>,
}

/// A joint that rotates to point at its simulated tail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpringJoint {
    /// Its joint number.
    pub joint: usize,
    /// The far end of the bone, in the joint's space.
    pub tail: Vec3,
    /// How it moves.
    pub settings: Settings,
}

/// How one joint swings, in VRM's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// In metres a second: the speed that each step adds along the animated bone.
    pub stiffness: f32,
    /// From 0 to 1: the fraction of its speed that the tail loses in each step.
    pub drag: f32,
    /// In metres a second: the speed that each step adds along `gravity_direction`. The Earth's is 0.16.
    pub gravity: f32,
    /// In the world.
    pub gravity_direction: Vec3,
    /// In metres: how far the tail stays from colliders.
    pub radius: f32,
}

/// VRM 1.0's defaults.
impl Default for Settings {
    fn default() -> Self {
        Self { stiffness: 1.0, drag: 0.5, gravity: 0.0, gravity_direction: Vec3::NEG_Y, radius: 0.0 }
    }
}

/// Cloth between the tails of two joints, which a leg cannot slip through.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link {
    /// Joint numbers, both among the spring's. Seen from outside with the bones hanging down, the first is on the right.
    pub joints: [usize; 2],
    /// In metres: how far the line between the tails stays from colliders.
    pub radius: f32,
    /// The longest that the line gets, as a multiple of its length in the animated pose.
    pub max_stretch: f32,
}

impl Springs {
    /// Adds others, whose joints get new numbers.
    pub(crate) fn append(&mut self, others: &Self, number_of: impl Fn(usize) -> usize) {
        let first_collider = self.colliders.len();
        self.colliders.extend(others.colliders.iter().map(|it| Collider { joint: number_of(it.joint), ..*it }));
        self.springs.extend(others.springs.iter().map(|spring| Spring {
            name: spring.name.clone(),
            center: spring.center.map(&number_of),
            air_drag: spring.air_drag,
            colliders: spring.colliders.iter().map(|collider| first_collider + collider).collect(),
            joints: spring.joints.iter().map(|it| SpringJoint { joint: number_of(it.joint), ..*it }).collect(),
            links: spring.links.iter().map(|it| Link { joints: it.joints.map(&number_of), ..*it }).collect(),
        }));
    }
}
