//! Root motion: extracts a clip's travel from its poses, for the game to apply.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use crate::{Clip, Pose, Rig, Transform};

/// Which part of a joint's motion moves the character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Travel {
    /// Its path over the ground. This suits hips, which sway as they go.
    Ground,
    /// That, and its yaw.
    GroundAndTurn,
    /// All of its movement and rotation, as for a root bone that climbs.
    Whole,
}

/// The travel of one joint over one clip.
#[derive(Clone, Debug)]
pub struct RootMotion {
    /// The joint, and then its ancestors.
    lineage: Vec<usize>,
    travel: Travel,
    /// The joint's position and rotation in the model on the first frame.
    start: (DVec3, DQuat),
    /// From the character's space on the last frame to that on the first.
    cycle: DAffine3,
}

impl RootMotion {
    /// Measures a clip of the rig at one of its joints.
    ///
    /// # Panics
    /// If there is no such joint.
    pub fn new(rig: &Rig, clip: &Clip, joint: usize, travel: Travel) -> Self {
        let lineage: Vec<_> = rig.lineage(joint).collect();
        let start = position_and_rotation(joint_to_model(&lineage, |joint| clip.sample_joint(0.0, joint)));
        let mut motion = Self { start, lineage, travel, cycle: DAffine3::IDENTITY };
        motion.cycle = motion.character_at(clip, clip.duration());
        motion
    }

    /// How the character moves between two times, in its own space at `from`: multiply its world matrix by this, on
    /// the right. Times may span any number of a looping clip's cycles, and run backwards.
    ///
    /// `clip` is the one that was measured. `pose` is left as the clip has it at `to`, but in place.
    pub fn advance(&self, clip: &Clip, from: f64, to: f64, pose: &mut Pose) -> Transform {
        clip.sample(to, pose);
        let after = self.character_to_model(|joint| pose.joint_to_parent[joint]);
        self.hold_in_place(after, pose);
        self.moved(clip, from, to, after)
    }

    /// The motion of [`advance`](Self::advance) alone, for a character that nobody sees. It samples no pose.
    pub fn between(&self, clip: &Clip, from: f64, to: f64) -> Transform {
        self.moved(clip, from, to, self.character_at(clip, to))
    }

    fn moved(&self, clip: &Clip, from: f64, to: f64, after: DAffine3) -> Transform {
        let cycles = clip.cycle_and_time(to).0.saturating_sub(clip.cycle_and_time(from).0);
        let moved = rigid_inverse(self.character_at(clip, from)) * power(self.cycle, cycles) * after;
        let rotation = DQuat::from_mat3(&moved.matrix3).normalize().as_quat();
        let moved = Transform { translation: moved.translation.as_vec3(), rotation, ..Transform::IDENTITY };
        if moved.translation.is_finite() && rotation.is_finite() { moved } else { Transform::IDENTITY }
    }

    fn character_at(&self, clip: &Clip, seconds: f64) -> DAffine3 {
        self.character_to_model(|joint| clip.sample_joint(seconds, joint))
    }

    fn character_to_model(&self, joint_to_parent: impl Fn(usize) -> Transform) -> DAffine3 {
        let ((start, at_start), to_model) = (self.start, joint_to_model(&self.lineage, joint_to_parent));
        if self.travel == Travel::Ground {
            return DAffine3::from_translation((to_model.translation - start).with_y(0.0));
        }
        let (position, rotation) = position_and_rotation(to_model);
        let delta = rotation * at_start.conjugate();
        let yaw = || DQuat::from_vec4(DVec4::new(0.0, delta.y, 0.0, delta.w).normalize_or(DVec4::W));
        let (delta, position) =
            if self.travel == Travel::Whole { (delta, position) } else { (yaw(), position.with_y(start.y)) };
        DAffine3::from_rotation_translation(delta, position - delta * start)
    }

    fn hold_in_place(&self, character_to_model: DAffine3, pose: &mut Pose) {
        let parent_to_model = joint_to_model(&self.lineage[1..], |joint| pose.joint_to_parent[joint]);
        let undo = parent_to_model.inverse() * rigid_inverse(character_to_model) * parent_to_model;
        if undo.is_finite() {
            let local = &mut pose.joint_to_parent[self.lineage[0]];
            local.translation = undo.transform_point3(local.translation.as_dvec3()).as_vec3();
            if self.travel != Travel::Ground {
                local.rotation = (rotation_of(undo) * local.rotation.as_dquat()).as_quat();
            }
        }
    }
}

fn joint_to_model(lineage: &[usize], joint_to_parent: impl Fn(usize) -> Transform) -> DAffine3 {
    let matrices = lineage.iter().map(|&joint| joint_to_parent(joint).to_daffine());
    matrices.reduce(|below, above| above * below).unwrap_or(DAffine3::IDENTITY)
}

fn position_and_rotation(matrix: DAffine3) -> (DVec3, DQuat) {
    (matrix.translation, rotation_of(matrix))
}

fn rigid_inverse(matrix: DAffine3) -> DAffine3 {
    let matrix3 = matrix.matrix3.transpose();
    DAffine3 { matrix3, translation: -(matrix3 * matrix.translation) }
}

fn rotation_of(matrix: DAffine3) -> DQuat {
    Transform::from_daffine(matrix).rotation.as_dquat().normalize()
}

fn power(matrix: DAffine3, exponent: i64) -> DAffine3 {
    let (mut square, mut product) = (if exponent < 0 { rigid_inverse(matrix) } else { matrix }, DAffine3::IDENTITY);
    let mut left = exponent.unsigned_abs();
    while left > 0 {
        if left % 2 == 1 {
            product *= square;
        }
        (square, left) = (square * square, left / 2);
    }
    product
}
