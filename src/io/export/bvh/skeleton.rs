//! A scene's bones as BVH needs them: under one root, and with the world's axes at rest.

use glam::{DAffine3, DQuat, DVec3};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Clip, NodeId, NodeKind, Scene, Transform};
use sinew_core::numbering::distinct;
use sinew_core::parallel::Parallel;

/// A joint that leaves its offset by less than this fraction of the skeleton's size needs no position channels.
/// It is well above the rounding of single precision. It also bounds the rotation of an end site, as a half-angle.
const STILL_TOLERANCE: f64 = 1e-5;

/// The length of a leaf bone that has no offset to go by, as a fraction of the skeleton's size: short, but visible.
const FALLBACK_END_SITE_FRACTION: f64 = 0.02;
/// Keeps that length from being zero, which gives a bone no direction.
const MIN_END_SITE_METRES: f64 = 1e-3;

pub(super) struct Skeleton {
    /// Depth first, as they are written.
    pub(super) joints: Vec<Joint>,
    size: f64,
}

#[derive(Default)]
pub(super) struct Joint {
    pub(super) name: String,
    /// `None` for a root that joins several.
    pub(super) node: Option<NodeId>,
    pub(super) parent: Option<usize>,
    pub(super) child_count: usize,
    /// From its parent at rest, in the world's axes.
    pub(super) offset: DVec3,
    pub(super) rest_rotation: DQuat,
    pub(super) has_position: bool,
    /// Its offset is written as zero, so that it is the same whether a reader adds its positions to that or not.
    pub(super) starts_at_origin: bool,
    pub(super) is_end_site: bool,
}

pub(super) struct Motion {
    pub(super) frame_rate: f64,
    /// For each frame, each joint's local position and rotation.
    pub(super) frames: Vec<Vec<(DVec3, DQuat)>>,
}

fn position_and_rotation(node_to_world: DAffine3) -> (DVec3, DQuat) {
    (node_to_world.translation, Transform::from_daffine(node_to_world).rotation.as_dquat().normalize())
}

impl Skeleton {
    pub(super) fn of(scene: &Scene) -> Result<Self> {
        let mut is_joint = scene.bone_mask();
        if !is_joint.contains(&true) {
            is_joint = scene.nodes.iter().map(|node| node.kind != NodeKind::Helper).collect();
        }
        let (mut children, mut roots) = (vec![Vec::new(); is_joint.len()], Vec::new());
        for node in (0..is_joint.len()).filter(|&node| is_joint[node]) {
            scene.ancestors(node).find(|&up| is_joint[up]).map_or(&mut roots, |up| &mut children[up]).push(node);
        }
        if roots.is_empty() {
            return Err(Error::new("no-skeleton", "there are no joints to write as BVH")
                .help("export the input again with its skeleton"));
        }

        let mut joints = Vec::new();
        if roots.len() > 1 {
            let name = scene.unused_node_name("SkeletonRoot");
            joints.push(Joint { name, child_count: roots.len(), ..Joint::default() });
        }
        let at_rest = scene.node_to_world(&scene.rest_pose());
        let mut pending: Vec<_> =
            roots.iter().rev().map(|&root| (root, joints.first().map(|_| 0), DVec3::ZERO)).collect();
        while let Some((node, parent, parent_position)) = pending.pop() {
            let (position, rest_rotation) = position_and_rotation(at_rest[node]);
            pending.extend(children[node].iter().rev().map(|&child| (child, Some(joints.len()), position)));
            let is_delimiter = |letter: char| letter.is_whitespace() || letter.is_control() || "{}".contains(letter);
            joints.push(Joint {
                name: scene.node_label(node).replace(is_delimiter, "_"),
                node: Some(node),
                parent,
                child_count: children[node].len(),
                offset: position - parent_position,
                rest_rotation,
                ..Joint::default()
            });
        }
        let names = distinct(joints.iter().map(|joint| joint.name.clone()));
        joints.iter_mut().zip(names).for_each(|(joint, name)| joint.name = name);
        let size =
            joints.iter().filter_map(|joint| Some(at_rest[joint.node?].translation.length())).fold(0.0, f64::max);
        Ok(Self { joints, size })
    }

    /// Works from world matrices, so that whatever lies between the bones still moves them.
    pub(super) fn motion(&self, scene: &Scene, clip: &Clip) -> Result<Motion> {
        let frame = |seconds: f64| {
            let node_to_world = scene.node_to_world(&scene.pose_at(clip, seconds));
            let in_world = |joint: &Joint| {
                let (position, rotation) =
                    position_and_rotation(joint.node.map_or(DAffine3::IDENTITY, |node| node_to_world[node]));
                (position, rotation * joint.rest_rotation.inverse())
            };
            let in_world: Vec<_> = self.joints.iter().map(in_world).collect();
            let to_local = |(joint, &(position, rotation)): (&Joint, &(DVec3, DQuat))| {
                let (origin, axes) = joint.parent.map(|parent| in_world[parent]).unwrap_or_default();
                (axes.inverse() * (position - origin), axes.inverse() * rotation)
            };
            self.joints.iter().zip(&in_world).map(to_local).collect()
        };
        let frames = clip.bounded_frame_times(self.joints.len())?.into_iter().par_map(frame);
        Ok(Motion { frame_rate: clip.frame_rate, frames })
    }

    /// Decides for all clips at once, so that their files have one hierarchy.
    pub(super) fn choose_channels(&mut self, motions: &[Motion]) {
        // Whether everything so far is one chain that lies at the origin.
        let mut is_chain_at_origin = true;
        for index in 0..self.joints.len() {
            let joint = &self.joints[index];
            let local_transforms = || motions.iter().flat_map(|motion| &motion.frames).map(|frame| frame[index]);
            let has_position = index == 0
                || local_transforms()
                    .any(|(position, _)| position.distance(joint.offset) > STILL_TOLERANCE * self.size);
            let is_tip = joint.parent.map(|parent| &self.joints[parent]).is_some_and(|parent| {
                parent.child_count == 1 && joint.child_count == 0 && joint.name == format!("{}_end", parent.name)
            });
            let is_end_site = is_tip
                && !has_position
                && local_transforms().all(|(_, rotation)| rotation.xyz().length() < STILL_TOLERANCE);
            let joint = &mut self.joints[index];
            (joint.has_position, joint.is_end_site) = (has_position, is_end_site);
            joint.starts_at_origin = is_chain_at_origin && has_position;
            is_chain_at_origin &=
                joint.child_count == 1 && (has_position || joint.offset.length() <= STILL_TOLERANCE * self.size);
        }
    }

    /// For a leaf bone, whose length the scene does not give: half of its own offset.
    pub(super) fn end_site_offset(&self, joint: &Joint) -> DVec3 {
        let is_usable = joint.parent.is_some() && joint.offset.length() > STILL_TOLERANCE * self.size;
        if is_usable {
            joint.offset / 2.0
        } else {
            DVec3::Y * (FALLBACK_END_SITE_FRACTION * self.size).max(MIN_END_SITE_METRES)
        }
    }
}
