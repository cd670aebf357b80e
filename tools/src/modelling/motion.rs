//! Poses a rig without regard to its joints' axes, and records poses as clips.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat};
use sinew::model::{Clip, Property, Track, Transform};

use super::assembly::Assembly;
use super::rig::{JointId, Rig};

/// How each joint has rotated and moved on its parent, along the world's axes at rest.
pub struct Posture<'a> {
    rig: &'a Rig,
    rotations: Vec<DQuat>,
    offsets: Vec<DVec3>,
}

impl<'a> Posture<'a> {
    pub fn at_rest(rig: &'a Rig) -> Self {
        Self { rig, rotations: vec![DQuat::IDENTITY; rig.joints.len()], offsets: vec![DVec3::ZERO; rig.joints.len()] }
    }

    pub fn shift(&mut self, joint: &str, shift: DVec3) {
        self.offsets[self.rig.id(joint)] = shift;
    }

    /// Rotates a joint on its parent.
    pub fn rotate(&mut self, joint: &str, rotation: DQuat) {
        self.rotations[self.rig.id(joint)] = rotation;
    }

    /// Rotates a joint in the world, whatever its parent has done so far.
    pub fn orient(&mut self, joint: &str, rotation: DQuat) {
        let parent = self.rig.joint(joint).parent.map_or(DAffine3::IDENTITY, |parent| self.rest_to_posed(parent));
        self.rotate(joint, DQuat::from_mat3(&parent.matrix3).inverse() * rotation);
    }

    pub fn position(&self, joint: &str) -> DVec3 {
        self.rest_to_posed(self.rig.id(joint)).transform_point3(self.rig.joint(joint).position)
    }

    /// Bends two bones so that the second ends at `goal`, with the joint between them towards `pole`.
    ///
    /// At rest, that joint must bend towards `rest_pole`.
    pub fn reach(&mut self, bones: [&str; 2], goal: DVec3, rest_pole: DVec3, pole: DVec3) {
        let at_rest = bones.map(|bone| self.rig.joint(bone).tip - self.rig.joint(bone).position);
        let (start, [upper, lower]) = (self.position(bones[0]), at_rest.map(DVec3::length));
        let (heading, span) = (goal - start).normalize_and_length();
        let along = ((span * span + upper * upper - lower * lower) / (2.0 * span)).min(upper);
        let middle =
            start + heading * along + pole.reject_from(heading).normalize() * (upper * upper - along * along).sqrt();
        let (rest_hinge, hinge) = ((at_rest[0] + at_rest[1]).cross(rest_pole), heading.cross(pole));
        for ((bone, rest), posed) in bones.into_iter().zip(at_rest).zip([middle - start, goal - middle]) {
            self.orient(bone, frame(posed, hinge) * frame(rest, rest_hinge).inverse());
        }
    }

    /// Takes points that a joint carries from where they are at rest to where they are now.
    pub fn rest_to_posed(&self, id: JointId) -> DAffine3 {
        let joint = &self.rig.joints[id];
        let pivot = DAffine3::from_rotation_translation(self.rotations[id], joint.position + self.offsets[id]);
        let own = pivot * DAffine3::from_translation(-joint.position);
        joint.parent.map_or(own, |parent| self.rest_to_posed(parent) * own)
    }
}

fn frame(along: DVec3, hinge: DVec3) -> DQuat {
    let (along, hinge) = (along.normalize(), hinge.reject_from(along).normalize());
    DQuat::from_mat3(&DMat3::from_cols(along, hinge, along.cross(hinge)))
}

impl Assembly {
    /// Adds a clip with one posture a frame. Joints that stay at rest get no track.
    pub fn add_clip(&mut self, name: &str, frame_rate: f64, postures: &[Posture]) {
        let mut clip = Clip::new(name, frame_rate, 0.0, (postures.len() - 1) as f64 / frame_rate);
        let times: Arc<[f32]> = clip.frame_times().into_iter().map(|time| time as f32).collect();
        let rest_to_world = self.scene.node_to_world(&self.scene.rest_pose());
        for (&joint, &node) in &self.nodes {
            let (parent, rest) = (self.scene.nodes[node].parent, self.scene.nodes[node].rest);
            let key = |posture: &Posture| {
                let above = parent.zip(posture.rig.joints[joint].parent);
                let parent_to_world = above
                    .map_or(DAffine3::IDENTITY, |(node, joint)| posture.rest_to_posed(joint) * rest_to_world[node]);
                Transform::from_daffine(parent_to_world.inverse() * posture.rest_to_posed(joint) * rest_to_world[node])
            };
            let keys: Vec<_> = postures.iter().map(key).collect();
            if keys.iter().any(|key| !key.translation.abs_diff_eq(rest.translation, 1e-5)) {
                let values = keys.iter().flat_map(|key| key.translation.to_array()).collect();
                clip.tracks.push(Track::linear(node, Property::Translation, times.clone(), values));
            }
            let on_one_side = |previous: &mut Quat, key: &Transform| {
                *previous = if previous.dot(key.rotation) < 0.0 { -key.rotation } else { key.rotation };
                Some(*previous)
            };
            let rotations: Vec<_> = keys.iter().scan(rest.rotation, on_one_side).collect();
            if rotations.iter().any(|rotation| !rotation.abs_diff_eq(rest.rotation, 1e-5)) {
                let values = rotations.iter().flat_map(|rotation| rotation.to_array()).collect();
                clip.tracks.push(Track::linear(node, Property::Rotation, times.clone(), values));
            }
        }
        self.scene.clips.push(clip);
    }
}
