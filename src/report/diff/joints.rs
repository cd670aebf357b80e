//! Changes to the hierarchy, and how far apart two poses put each joint.

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::geometry::scale::{axis_lengths, mean_scale};
use sinew_core::model::{NodeId, NodeKind, Scene};
use sinew_rig::measure::{WorstError, farthest_apart, shell_points};

use super::pairing::Pairing;
use super::{Change, Gap, GapKind, PosedScene};

/// The bones and markers that both scenes have.
pub(super) struct Joints {
    pairs: Vec<JointPair>,
    shell: f64,
    pub(super) rest_points: Vec<[Vec3; 4]>,
}

struct JointPair {
    nodes: [NodeId; 2],
    /// Allows for a uniform scale above the skeleton that one file has and the other has folded into its lengths.
    first_to_second: DAffine3,
}

impl Joints {
    pub(super) fn new(rest: &[PosedScene; 2], nodes: &Pairing, shell: f64, changes: &mut Vec<Change>) -> Self {
        let scenes = [rest[0].scene, rest[1].scene];
        // Not every format can say that a node is a bone, so a node is one if either file says so.
        let mut is_joint = scenes.map(Scene::bone_mask);
        for [a, b] in nodes.pairs() {
            let either = is_joint[0][a] || is_joint[1][b];
            (is_joint[0][a], is_joint[1][b]) = (either, either);
        }
        note_changes(scenes, nodes, &is_joint, changes);

        let children = scenes[0].children();
        let is_marker = |node: NodeId| {
            let own = &scenes[0].nodes[node];
            children[node].is_empty() && own.mesh.is_none() && own.kind != NodeKind::Helper
        };
        let (mut pairs, mut ratios) = (Vec::new(), vec![None; children.len()]);
        for [a, b] in nodes.pairs().filter(|&[a, _]| is_joint[0][a] || is_marker(a)) {
            let own = mean_scale(rest[0].node_to_world[a]) / mean_scale(rest[1].node_to_world[b]);
            let ratio =
                scenes[0].ancestors(a).find_map(|up| ratios[up]).unwrap_or(if own.is_normal() { own } else { 1.0 });
            ratios[a] = Some(ratio);
            pairs.push(JointPair { nodes: [a, b], first_to_second: DAffine3::from_scale(DVec3::splat(ratio)) });
        }
        let mut joints = Self { pairs, shell, rest_points: Vec::new() };
        joints.rest_points = joints.points(&[joints.scales(&rest[0].node_to_world)]);
        joints
    }

    /// Each joint's world scale in a pose of the first scene.
    pub(super) fn scales(&self, node_to_world: &[DAffine3]) -> Vec<Vec3> {
        self.pairs.iter().map(|pair| axis_lengths(node_to_world[pair.nodes[0]]).as_vec3()).collect()
    }

    /// Each joint's origin and its shell, given its [`scales`](Self::scales) on some frames.
    pub(super) fn points(&self, frames: &[Vec<Vec3>]) -> Vec<[Vec3; 4]> {
        let of_joint = |joint: usize| {
            // Its longest axis, so that the shell never reaches farther than was asked.
            let mut scales: Vec<_> = frames.iter().map(|frame| frame[joint].max_element()).collect();
            let [x, y, z] = shell_points(self.shell, &mut scales);
            [Vec3::ZERO, x, y, z]
        };
        (0..self.pairs.len()).map(of_joint).collect()
    }

    pub(super) fn gap(&self, kind: GapKind, posed: &[PosedScene; 2], points: &[[Vec3; 4]]) -> Option<Gap> {
        let errors = self.pairs.iter().zip(points).map(|(&JointPair { nodes: [a, b], first_to_second }, points)| {
            let both = [posed[0].node_to_world[a], posed[1].node_to_world[b] * first_to_second];
            WorstError { metres: farthest_apart(both, points), index: a, frame: 0 }
        });
        errors
            .reduce(WorstError::or_worse)
            .map(|worst| Gap::new(kind, worst.metres, posed[0].scene.node_label(worst.index)))
    }
}

fn note_changes(scenes: [&Scene; 2], nodes: &Pairing, is_joint: &[Vec<bool>; 2], changes: &mut Vec<Change>) {
    for (side, scene) in scenes.into_iter().enumerate() {
        let unpaired = nodes.unpaired(side).into_iter().filter(|&node| is_joint[side][node]);
        let codes = ["joint-removed", "joint-added"];
        changes.extend(unpaired.map(|node| Change::one_sided(codes, side, "joint", &scene.node_label(node))));
    }
    for pair in nodes.pairs().filter(|&[a, _]| is_joint[0][a]) {
        let parents = [0, 1].map(|side| scenes[side].ancestors(pair[side]).find(|&up| is_joint[side][up]));
        if parents[0].map(|up| nodes.counterpart[0][up]) != parents[1].map(Some) {
            let [from, to] = [0, 1].map(|side| {
                parents[side].map_or("the top".to_owned(), |up| format!("`{}`", scenes[side].node_label(up)))
            });
            let name = scenes[0].node_label(pair[0]);
            changes.push(Change::new("joint-reparented", &name, format!("joint `{name}` moves from {from} to {to}")));
        }
    }
}
