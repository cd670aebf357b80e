//! Root motion: extracts a clip's travel from its poses, for the game to apply.

use glam::{DAffine3, DQuat, DVec3};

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
        let mut pose = Pose::new(rig);
        clip.sample(0.0, &mut pose);
        let mut motion =
            Self { start: position_and_rotation(&lineage, &pose), lineage, travel, cycle: DAffine3::IDENTITY };
        clip.sample(clip.duration(), &mut pose);
        motion.cycle = motion.character_to_model(&pose);
        motion
    }

    /// How the character moves between two times, in its own space at `from`: multiply its world matrix by this, on
    /// the right. Times may span any number of a looping clip's cycles, and run backwards.
    ///
    /// `clip` is the one that was measured. `pose` is left as the clip has it at `to`, but in place.
    pub fn advance(&self, clip: &Clip, from: f64, to: f64, pose: &mut Pose) -> Transform {
        let [(first_cycle, from), (last_cycle, to)] = [from, to].map(|clock| clip.cycle_and_time(clock));
        clip.sample(from, pose);
        let before = self.character_to_model(pose);
        clip.sample(to, pose);
        let after = self.character_to_model(pose);
        self.hold_in_place(after, pose);
        let moved = before.inverse() * power(self.cycle, last_cycle.saturating_sub(first_cycle)) * after;
        Transform {
            translation: moved.translation.as_vec3(),
            rotation: rotation_of(moved).as_quat(),
            ..Transform::IDENTITY
        }
    }

    fn character_to_model(&self, pose: &Pose) -> DAffine3 {
        let ((start, at_start), (position, rotation)) = (self.start, position_and_rotation(&self.lineage, pose));
        let delta = rotation * at_start.conjugate();
        let (delta, position) = match self.travel {
            Travel::Ground => (DQuat::IDENTITY, position.with_y(start.y)),
            Travel::GroundAndTurn => (DQuat::from_rotation_y(2.0 * delta.y.atan2(delta.w)), position.with_y(start.y)),
            Travel::Whole => (delta, position),
        };
        DAffine3::from_rotation_translation(delta, position - delta * start)
    }

    fn hold_in_place(&self, character_to_model: DAffine3, pose: &mut Pose) {
        let parent_to_model = joint_to_model(&self.lineage[1..], pose);
        let undo = parent_to_model.inverse() * character_to_model.inverse() * parent_to_model;
        if undo.is_finite() {
            let local = &mut pose.joint_to_parent[self.lineage[0]];
            local.translation = undo.transform_point3(local.translation.as_dvec3()).as_vec3();
            local.rotation = (rotation_of(undo) * local.rotation.as_dquat()).as_quat();
        }
    }
}

fn joint_to_model(lineage: &[usize], pose: &Pose) -> DAffine3 {
    lineage.iter().fold(DAffine3::IDENTITY, |below, &joint| pose.joint_to_parent[joint].to_daffine() * below)
}

fn position_and_rotation(lineage: &[usize], pose: &Pose) -> (DVec3, DQuat) {
    let joint_to_model = joint_to_model(lineage, pose);
    (joint_to_model.translation, rotation_of(joint_to_model))
}

fn rotation_of(matrix: DAffine3) -> DQuat {
    Transform::from_daffine(matrix).rotation.as_dquat().normalize()
}

fn power(matrix: DAffine3, exponent: i64) -> DAffine3 {
    let (mut square, mut product) = (if exponent < 0 { matrix.inverse() } else { matrix }, DAffine3::IDENTITY);
    let mut left = exponent.unsigned_abs();
    while left > 0 {
        if left % 2 == 1 {
            product *= square;
        }
        (square, left) = (square * square, left / 2);
    }
    product
}
