//! Changes to a plan that come from chains, from a bone map and from the options.

use std::collections::BTreeSet;

use glam::DQuat;
use sinew_core::model::NodeId;
use sinew_rig::matching::chains::{ChainPair, ChainRotation, ChainTranslation};
use sinew_rig::matching::{JointMap, MatchRule};

use super::plan::{Driver, Plan, RotationDrive, blend_chain, chain_fractions};
use crate::kinematics::body::Body;

impl Plan {
    pub(super) fn drive_chain(&mut self, source: &Body, target: &Body, chain: &ChainPair) {
        let [source_chain, target_chain] = &chain.joints;
        let blends = blend_chain(&chain_fractions(source, source_chain), &chain_fractions(target, target_chain));
        let mut used_drivers = BTreeSet::new();
        for (slot, (&node, (index, fraction))) in target_chain.iter().zip(blends).enumerate() {
            let alignment = self.alignment_at(target, node);
            let driver = |index: usize| Driver { joint: source_chain[index.min(source_chain.len() - 1)], alignment };
            let copy = |index: Option<usize>| {
                index.filter(|&index| index < source_chain.len()).map(|index| RotationDrive::Copy(driver(index)))
            };
            let drive = &mut self.drives[node];
            drive.rotation = match chain.settings.rotation {
                Some(ChainRotation::Interpolated) => RotationDrive::Blend(driver(index), driver(index + 1), fraction),
                Some(ChainRotation::OneToOne) => copy(Some(slot)).unwrap_or(RotationDrive::Rest),
                Some(ChainRotation::OneToOneReversed) => {
                    copy((slot + source_chain.len()).checked_sub(target_chain.len())).unwrap_or(RotationDrive::Rest)
                }
                Some(ChainRotation::None) => RotationDrive::Rest,
                None => drive.rotation,
            };
            // Where several bones have one driver, its translation must count only once.
            let own_driver = drive.rotation.main_driver().unwrap_or(driver(index).joint);
            let translated = used_drivers.insert(own_driver).then_some(own_driver);
            (drive.translation_source, drive.is_translation_absolute) = match chain.settings.translation {
                Some(ChainTranslation::Scaled) => (translated, false),
                Some(ChainTranslation::Absolute) => (translated, true),
                None if chain.settings.rotation.is_none() => (drive.translation_source, false),
                None | Some(ChainTranslation::None) => (None, false),
            };
        }
    }

    /// A pair in a bone map applies even inside a spine, and a bone that the map leaves out drives nothing.
    pub(super) fn apply_bone_map(&mut self, target: &Body, map: &JointMap, chains: &[ChainPair], left_out: &[NodeId]) {
        let is_chained = |node: NodeId| chains.iter().any(|chain| chain.is_given && chain.joints[1].contains(&node));
        for pair in map.matches.iter().filter(|pair| pair.rule == MatchRule::BoneMap && !is_chained(pair.to)) {
            let alignment = self.alignment_at(target, pair.to);
            self.drives[pair.to].rotation = RotationDrive::Copy(Driver { joint: pair.from, alignment });
        }
        for drive in &mut self.drives {
            if drive.rotation.main_driver().is_some_and(|joint| left_out.contains(&joint)) {
                (drive.rotation, drive.translation_source) = (RotationDrive::Rest, None);
            }
        }
    }

    /// Applies a bone map's rest pose corrections: local rotations of some joints of each rig, which their subtrees
    /// follow.
    pub(super) fn apply_rest_corrections(&mut self, bodies: [&Body; 2], rotations: &[Vec<(NodeId, DQuat)>; 2]) {
        let [source, target] = [0, 1].map(|rig| {
            let body = bodies[rig];
            let mut in_world = vec![DQuat::IDENTITY; body.positions.len()];
            for &node in &body.order {
                let (own, axes) = (rotations[rig].iter().find(|(joint, _)| *joint == node), body.axes[node]);
                let above = body.logical_parents[node].map_or(DQuat::IDENTITY, |parent| in_world[parent]);
                in_world[node] = own.map_or(above, |&(_, rotation)| above * axes * rotation * axes.inverse());
            }
            in_world
        });
        for (node, drive) in self.drives.iter_mut().enumerate() {
            let corrected = |driver: Driver| Driver {
                alignment: source[driver.joint].inverse() * driver.alignment * target[node],
                ..driver
            };
            drive.rotation = drive.rotation.map(corrected);
        }
    }

    pub(super) fn rest(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        for node in nodes {
            (self.drives[node].rotation, self.drives[node].translation_source) = (RotationDrive::Rest, None);
        }
    }

    /// Rests the nodes that follow any but the first `count` nodes of the source, or a stand-in on one of those.
    pub(super) fn keep_drivers_below(&mut self, source: &Body, count: usize) {
        for drive in &mut self.drives {
            let real = |driver: Driver| Driver { joint: source.skeleton.real(driver.joint), ..driver };
            drive.rotation = drive.rotation.map(real);
            if drive.rotation.drivers().any(|driver| driver.joint >= count) {
                drive.rotation = RotationDrive::Rest;
            }
            drive.translation_source = drive.translation_source.filter(|&joint| joint < count);
        }
    }

    /// Per node of the source, whether its motion reaches the target.
    pub(super) fn used_nodes(&self, source: &Body) -> Vec<bool> {
        let mut is_used = vec![false; source.positions.len()];
        self.drives
            .iter()
            .flat_map(|drive| drive.rotation.drivers())
            .for_each(|driver| is_used[source.skeleton.real(driver.joint)] = true);
        source.skeleton.scene.mark_ancestors(&mut is_used);
        is_used
    }
}

impl RotationDrive {
    pub(super) fn drivers(self) -> impl Iterator<Item = Driver> {
        let drivers = match self {
            Self::Rest => [None, None],
            Self::Copy(driver) => [Some(driver), None],
            Self::Blend(first, second, _) => [Some(first), Some(second)],
        };
        drivers.into_iter().flatten()
    }

    fn map(self, change: impl Fn(Driver) -> Driver) -> Self {
        match self {
            Self::Rest => Self::Rest,
            Self::Copy(driver) => Self::Copy(change(driver)),
            Self::Blend(first, second, fraction) => Self::Blend(change(first), change(second), fraction),
        }
    }

    fn main_driver(self) -> Option<NodeId> {
        match self {
            Self::Rest => None,
            Self::Copy(driver) => Some(driver.joint),
            Self::Blend(first, second, fraction) => Some(if fraction < 0.5 { first.joint } else { second.joint }),
        }
    }
}
