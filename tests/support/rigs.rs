//! Rigs and clips whose right answers are known from geometry.

use std::f64::consts::{PI, TAU};

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3, Mat4, dvec3};
use sinew_core::model::{
    Clip, Influence, Influences, Mesh, Node, NodeKind, Primitive, Property, Skin, Track, Transform,
};

pub const RATE: f64 = 30.0;

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: Option<String>,
    pub at: DVec3,
    pub axes: DQuat,
}

/// Joints in the world, parents first, with some vertices that are each fixed to one joint.
#[derive(Clone, Default)]
pub struct Rig {
    pub joints: Vec<Joint>,
    pub vertices: Vec<(String, DVec3)>,
    /// With none, the first three vertices make one.
    pub triangles: Vec<[u32; 3]>,
}

/// A humanoid's proportions.
#[derive(Clone, Copy)]
pub struct Build {
    pub thigh: f64,
    pub shin: f64,
    pub hip_width: f64,
    pub foot: f64,
    pub spine_bones: usize,
}

pub const ADULT: Build = Build { thigh: 0.44, shin: 0.42, hip_width: 0.09, foot: 0.14, spine_bones: 3 };
pub const DWARF: Build = Build { thigh: 0.26, shin: 0.2, hip_width: 0.13, foot: 0.16, spine_bones: 5 };
const ANKLE_HEIGHT: f64 = 0.08;

impl Rig {
    /// In a T-pose, facing +Z, with Unreal's names.
    pub fn human(build: Build) -> Self {
        let (mut rig, hips) = (Self::default(), ANKLE_HEIGHT + build.thigh + build.shin);
        rig.chain(None, [("root".into(), DVec3::ZERO), ("pelvis".into(), dvec3(0.0, hips + 0.02, 0.0))]);
        let rise = |bone: usize| hips + 0.08 + 0.3 * bone as f64 / build.spine_bones as f64;
        rig.chain(Some("pelvis"), (1..=build.spine_bones).map(|n| (format!("spine_0{n}"), DVec3::Y * rise(n))));
        let chest = format!("spine_0{}", build.spine_bones);
        rig.chain(
            Some(&chest),
            [("neck_01", 0.55), ("head", 0.64)].map(|(name, y)| (name.into(), DVec3::Y * (hips + y))),
        );
        for (side, x) in [("l", 1.0), ("r", -1.0)] {
            let sided = |name: &str, at: DVec3| (format!("{name}_{side}"), at * dvec3(x, 1.0, 1.0));
            let arm = |along: f64, z: f64| dvec3(along, hips + 0.5, z);
            let bones = [("clavicle", 0.03), ("upperarm", 0.18), ("lowerarm", 0.46), ("hand", 0.72)];
            rig.chain(Some(&chest), bones.map(|(name, along)| sided(name, arm(along, 0.0))));
            let fingers =
                [("thumb", 0.75, 0.04), ("index", 0.82, 0.03), ("middle", 0.825, 0.01), ("ring", 0.82, -0.01)];
            for (finger, start, z) in fingers.into_iter().chain([("pinky", 0.81, -0.03)]) {
                let splay = if finger == "thumb" { 0.02 } else { 0.0 };
                let joint =
                    |(n, name)| sided(&format!("{finger}_{name}"), arm(start + 0.03 * n as f64, z + splay * n as f64));
                rig.chain(
                    Some(&format!("hand_{side}")),
                    ["01", "02", "03", "04_leaf"].into_iter().enumerate().map(joint),
                );
            }
            let leg = |y: f64, z: f64| dvec3(build.hip_width, y, z);
            let knee = ANKLE_HEIGHT + build.shin;
            let bones =
                [("thigh", hips, 0.0), ("calf", knee, 0.0), ("foot", ANKLE_HEIGHT, 0.0), ("ball", 0.02, build.foot)];
            rig.chain(Some("pelvis"), bones.map(|(name, y, z)| sided(name, leg(y, z))));
            rig.chain(Some(&format!("ball_{side}")), [sided("ball_leaf", leg(0.02, build.foot + 0.06))]);
            let sole = [("foot", -0.05), ("foot", build.foot), ("ball", build.foot + 0.06)];
            rig.vertices.extend(sole.map(|(name, z)| sided(name, leg(0.0, z))));
        }
        rig
    }

    /// On four legs, with names that a human's limbs could have.
    pub fn fox(size: f64) -> Self {
        let mut rig = Self::default();
        let at = |name: &str, x: f64, y: f64, z: f64| (name.to_owned(), size * dvec3(x, y, z));
        let back =
            [("Hips", 0.5, -0.3), ("Spine", 0.52, 0.0), ("Chest", 0.5, 0.25), ("Neck", 0.6, 0.35), ("Head", 0.7, 0.45)];
        rig.chain(None, back.map(|(name, y, z)| at(name, 0.0, y, z)));
        rig.chain(Some("Hips"), [at("Tail1", 0.0, 0.5, -0.4), at("Tail2", 0.0, 0.45, -0.6)]);
        for (side, x) in [("Left", 0.08), ("Right", -0.08)] {
            for (parent, names, z) in
                [("Chest", ["Arm", "ForeArm", "Hand"], 0.25), ("Hips", ["UpLeg", "Leg", "Foot"], -0.3)]
            {
                let joints = names.into_iter().zip([0.45, 0.24, 0.03]);
                rig.chain(Some(parent), joints.map(|(name, y)| at(&format!("{side}{name}"), x, y, z)));
            }
        }
        rig
    }

    pub fn chain(&mut self, parent: Option<&str>, joints: impl IntoIterator<Item = (String, DVec3)>) {
        let mut parent = parent.map(str::to_owned);
        for (name, at) in joints {
            self.joints.push(Joint { parent: parent.replace(name.clone()), name, at, axes: DQuat::IDENTITY });
        }
    }

    pub fn with(mut self, name: &str, parent: &str, at: DVec3) -> Self {
        self.chain(Some(parent), [(name.to_owned(), at)]);
        self
    }

    pub fn index(&self, name: &str) -> usize {
        self.joints.iter().position(|joint| joint.name == name).unwrap_or_else(|| panic!("no joint {name}"))
    }

    pub fn at(&self, name: &str) -> DVec3 {
        self.joints[self.index(name)].at
    }

    /// With a joint reparented to another, which must come earlier.
    pub fn rehung(mut self, name: &str, parent: &str) -> Self {
        let joint = self.index(name);
        self.joints[joint].parent = Some(parent.to_owned());
        self
    }

    /// With a skin that is one triangle at a joint.
    pub fn with_triangle_on(self, name: &str) -> Self {
        Self { vertices: DVec3::AXES.map(|axis| (name.to_owned(), self.at(name) + 0.05 * axis)).into(), ..self }
    }

    pub fn bare(self) -> Self {
        Self { vertices: Vec::new(), ..self }
    }

    pub fn renamed(mut self, rule: impl Fn(&str) -> String) -> Self {
        for joint in &mut self.joints {
            (joint.name, joint.parent) = (rule(&joint.name), joint.parent.as_deref().map(&rule));
        }
        self.vertices.iter_mut().for_each(|(joint, _)| *joint = rule(joint));
        self
    }

    pub fn moved(mut self, rotation: DQuat, scale: f64) -> Self {
        self.joints
            .iter_mut()
            .for_each(|joint| (joint.at, joint.axes) = (rotation * joint.at * scale, rotation * joint.axes));
        self.vertices.iter_mut().for_each(|(_, at)| *at = rotation * *at * scale);
        self
    }

    pub fn rerolled(mut self, seed: u64) -> Self {
        for joint in &mut self.joints {
            let angle = |axis: u64| (noise(seed + axis, &joint.name) % 6283) as f64 / 1000.0;
            joint.axes = DQuat::from_scaled_axis(dvec3(angle(0), angle(1), angle(2)));
        }
        self
    }

    /// In another order that still has parents first.
    pub fn shuffled(mut self, seed: u64) -> Self {
        let keys: Vec<_> =
            self.joints.iter().map(|joint| (self.lineage(&joint.name).len(), noise(seed, &joint.name))).collect();
        let mut keyed: Vec<_> = keys.into_iter().zip(self.joints).collect();
        keyed.sort_by_key(|(key, _)| *key);
        self.joints = keyed.into_iter().map(|(_, joint)| joint).collect();
        self
    }

    /// A joint's name and its ancestors'.
    pub fn lineage(&self, name: &str) -> Vec<String> {
        std::iter::successors(Some(name.to_owned()), |name| self.joints[self.index(name)].parent.clone()).collect()
    }

    /// Only some joints and their ancestors.
    pub fn down_to(&self, names: &[&str]) -> Self {
        let kept: Vec<_> = names.iter().flat_map(|name| self.lineage(name)).collect();
        Self { joints: self.joints.iter().filter(|j| kept.contains(&j.name)).cloned().collect(), ..Self::default() }
    }

    /// With a joint and all below it rotated about the world's axes.
    pub fn bent(mut self, name: &str, rotation: DQuat) -> Self {
        let pivot = self.at(name);
        for index in 0..self.joints.len() {
            if self.lineage(&self.joints[index].name).iter().any(|above| above == name) {
                let joint = &mut self.joints[index];
                (joint.at, joint.axes) = (pivot + rotation * (joint.at - pivot), rotation * joint.axes);
            }
        }
        self
    }

    /// With each of some bones, in turn, pointing its child along a direction.
    pub fn aimed(self, bones: &[(&str, &str, DVec3)]) -> Self {
        bones.iter().fold(self, |rig, &(bone, child, direction)| {
            let now = (rig.at(child) - rig.at(bone)).normalize();
            rig.bent(bone, DQuat::from_rotation_arc(now, direction.normalize()))
        })
    }

    pub fn in_a_pose(self) -> Self {
        self.bent("upperarm_l", DQuat::from_rotation_z(-0.7)).bent("upperarm_r", DQuat::from_rotation_z(0.7))
    }

    fn joint_to_world(&self, name: &str) -> DAffine3 {
        DAffine3::from_rotation_translation(self.joints[self.index(name)].axes, self.at(name))
    }

    fn local(&self, joint: &Joint) -> Transform {
        let parent_to_world = joint.parent.as_ref().map_or(DAffine3::IDENTITY, |parent| self.joint_to_world(parent));
        Transform::from_daffine(parent_to_world.inverse() * self.joint_to_world(&joint.name))
    }

    pub fn scene(&self) -> Scene {
        let mut scene = Scene::default();
        for joint in &self.joints {
            let mut node =
                Node::new(&joint.name, joint.parent.as_ref().map(|name| self.index(name)), self.local(joint));
            node.kind = NodeKind::Bone;
            scene.nodes.push(node);
        }
        if !self.vertices.is_empty() {
            self.add_skin(&mut scene);
        }
        scene.validate().unwrap();
        scene
    }

    fn add_skin(&self, scene: &mut Scene) {
        let (mut skin, mut mesh, mut primitive) = (Skin::default(), Mesh::default(), Primitive::default());
        skin.joints = (0..self.joints.len()).collect();
        let inverse = |joint: &Joint| Mat4::from(self.joint_to_world(&joint.name).inverse().as_affine3a());
        skin.mesh_to_joint = self.joints.iter().map(inverse).collect();
        primitive.positions = self.vertices.iter().map(|(_, at)| at.as_vec3()).collect();
        primitive.indices = if self.triangles.is_empty() { vec![0, 1, 2] } else { self.triangles.concat() };
        let weights = self.vertices.iter().map(|(name, _)| [Influence { joint: self.index(name) as u32, weight: 1.0 }]);
        primitive.influences = Influences::from_vertices(weights);
        mesh.primitives.push(primitive);
        let mut node = Node::new("Body", None, Transform::IDENTITY);
        (node.mesh, node.skin) = (Some(0), Some(0));
        (scene.meshes, scene.skins) = (vec![mesh], vec![skin]);
        scene.nodes.push(node);
    }

    /// The scene with one clip, `motion`, that goes through some poses of the rig.
    pub fn playing(&self, poses: &[Self]) -> Scene {
        self.playing_at(RATE, poses)
    }

    pub fn playing_at(&self, rate: f64, poses: &[Self]) -> Scene {
        let mut clip = Clip::new("motion", rate, 0.0, (poses.len() - 1) as f64 / rate);
        let times: std::sync::Arc<[f32]> = clip.frame_times().iter().map(|&time| time as f32).collect();
        for (node, joint) in self.joints.iter().enumerate() {
            let keys: Vec<_> = poses.iter().map(|pose| pose.local(joint)).collect();
            let positions = keys.iter().flat_map(|key| key.translation.to_array()).collect();
            let rotations = keys.iter().flat_map(|key| key.rotation.to_array()).collect();
            clip.tracks.push(Track::linear(node, Property::Translation, times.clone(), positions));
            clip.tracks.push(Track::linear(node, Property::Rotation, times.clone(), rotations));
        }
        let mut scene = self.scene();
        scene.clips.push(clip);
        scene
    }

    /// One second of a human's walk along +Z. The left foot stands for the first half, the right for the second.
    pub fn walk(&self) -> Vec<Self> {
        (0..=30).map(|frame| self.stepping(f64::from(frame) / RATE)).collect()
    }

    pub fn stepping(&self, time: f64) -> Self {
        let swing = (TAU * time).sin();
        let mut pose = self.clone().bent("pelvis", DQuat::from_rotation_y(0.2 * swing));
        pose = pose
            .bent("spine_02", DQuat::from_rotation_x(0.1 * swing))
            .bent("index_02_l", DQuat::from_rotation_z(-time));
        pose.joints.iter_mut().for_each(|joint| joint.at.z += STRIDE * time);
        pose.joints[1..].iter_mut().for_each(|joint| joint.at.y -= 0.06);
        for (side, sign, phase) in [("l", 1.0, time), ("r", -1.0, time + 0.5)] {
            pose = pose.bent(&format!("lowerarm_{side}"), DQuat::from_rotation_y(-0.6 * sign));
            pose = pose.bent(
                &format!("upperarm_{side}"),
                DQuat::from_rotation_x(0.5 * sign * swing) * DQuat::from_rotation_z(-1.2 * sign),
            );
            let lifted = (2.0 * phase.fract() - 1.0).max(0.0);
            let z = STRIDE * (phase.floor() + (1.0 - (PI * lifted).cos()) / 2.0 + 0.25 - (phase - time));
            pose = pose.with_foot_at(side, self.at(&format!("foot_{side}")) + dvec3(0.0, 0.1 * (PI * lifted).sin(), z));
        }
        pose
    }

    /// Bends the knee by the law of cosines, aims the leg, and levels the foot.
    fn with_foot_at(mut self, side: &str, goal: DVec3) -> Self {
        let [thigh, calf, foot] = ["thigh", "calf", "foot"].map(|name| format!("{name}_{side}"));
        let (a, b) = (self.at(&thigh).distance(self.at(&calf)), self.at(&calf).distance(self.at(&foot)));
        let bend = PI - ((a * a + b * b - self.at(&thigh).distance_squared(goal)) / (2.0 * a * b)).acos();
        self = self.bent(&calf, DQuat::from_rotation_x(bend));
        let [now, wanted] = [self.at(&foot), goal].map(|end| (end - self.at(&thigh)).normalize());
        self = self.bent(&thigh, DQuat::from_rotation_arc(now, wanted));
        let level = self.joints[self.index(&foot)].axes.inverse();
        self.bent(&foot, level)
    }
}

pub const STRIDE: f64 = 0.9;

pub fn noise(seed: u64, text: &str) -> u64 {
    text.bytes().fold(seed, |state, byte| (state ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

pub fn mixamo_name(unreal: &str) -> String {
    let (stem, side) = match unreal.rsplit_once('_') {
        Some((stem, "l")) => (stem, "Left"),
        Some((stem, "r")) => (stem, "Right"),
        _ => (unreal, ""),
    };
    let table = "pelvis=Hips spine_01=Spine spine_02=Spine1 spine_03=Spine2 neck_01=Neck head=Head clavicle=Shoulder \
        upperarm=Arm lowerarm=ForeArm hand=Hand thigh=UpLeg calf=Leg foot=Foot ball=ToeBase ball_leaf=Toe_End";
    let listed = table.split(' ').find_map(|entry| entry.strip_prefix(stem)?.strip_prefix('='));
    match (listed, stem.split_once("_0")) {
        (Some(name), _) => format!("mixamorig:{side}{name}"),
        (None, Some((finger, number))) if !side.is_empty() => {
            format!("mixamorig:{side}Hand{}{}{}", finger[..1].to_uppercase(), &finger[1..], &number[..1])
        }
        _ => unreal.to_owned(),
    }
}

/// The target with the source's clips.
pub fn retargeted(source: &Scene, target: Scene) -> Scene {
    retargeted_with(source, target, |_| {})
}

pub fn retargeted_with(source: &Scene, mut target: Scene, change: impl FnOnce(&mut RetargetOptions)) -> Scene {
    let mut options = RetargetOptions::default();
    change(&mut options);
    target.clips = retarget(source, &target, &options).unwrap().value.clips;
    target.validate().unwrap();
    target
}

/// A node's world matrix in a frame of the scene's first clip.
pub fn world(scene: &Scene, frame: usize, name: &str) -> DAffine3 {
    scene.node_to_world(&scene.pose_at(&scene.clips[0], frame as f64 / RATE))[scene.node_named(name).unwrap()]
}

pub fn position(scene: &Scene, frame: usize, name: &str) -> DVec3 {
    world(scene, frame, name).translation
}

/// A node's rotation away from its rest pose, about the world's axes.
pub fn rotation(scene: &Scene, frame: usize, name: &str) -> DQuat {
    let rest = scene.node_to_world(&scene.rest_pose())[scene.node_named(name).unwrap()];
    DQuat::from_mat3(&(world(scene, frame, name).matrix3 * rest.matrix3.inverse())).normalize()
}
