//! Changes to a plan that come from chains, from a bone map and from the options.

use std::collections::BTreeSet;

use glam::DQuat;
use sinew_core::model::NodeId;
use sinew_rig::matching::chains::{ChainPair, ChainRotation, ChainTranslation};
use sinew_rig::matching::{JointMap, MatchRule};

use super::body::Body;
use super::plan::{Lead, Plan, Turn, blend_chain, reach_along};

impl Plan {
    pub(super) fn drive_chain(&mut self, source: &Body, target: &Body, chain: &ChainPair) {
        let [leading, led] = &chain.joints;
        let links = blend_chain(&reach_along(source, leading), &reach_along(target, led));
        let mut used_leads = BTreeSet::new();
        for (at, (&node, (link, fraction))) in led.iter().zip(links).enumerate() {
            let alignment = self.alignment_at(target, node);
            let lead = |link: usize| Lead { joint: leading[link.min(leading.len() - 1)], alignment };
            let copy =
                |link: Option<usize>| link.filter(|&link| link < leading.len()).map(|link| Turn::Copy(lead(link)));
            let drive = &mut self.drives[node];
            drive.turn = match chain.settings.rotation {
                Some(ChainRotation::Interpolated) => Turn::Blend(lead(link), lead(link + 1), fraction),
                Some(ChainRotation::OneToOne) => copy(Some(at)).unwrap_or(Turn::Rest),
                Some(ChainRotation::OneToOneReversed) => {
                    copy((at + leading.len()).checked_sub(led.len())).unwrap_or(Turn::Rest)
                }
                Some(ChainRotation::None) => Turn::Rest,
                None => drive.turn,
            };
            // Where several bones share a lead, its translation must count only once.
            let own_lead = drive.turn.nearest_lead().unwrap_or(lead(link).joint);
            let slider = used_leads.insert(own_lead).then_some(own_lead);
            (drive.slides_like, drive.slides_unscaled) = match chain.settings.translation {
                Some(ChainTranslation::Scaled) => (slider, false),
                Some(ChainTranslation::Absolute) => (slider, true),
                None if chain.settings.rotation.is_none() => (drive.slides_like, false),
                None | Some(ChainTranslation::None) => (None, false),
            };
        }
    }

    /// A pair that a user gave holds even inside a spine, and a bone that they left out drives nothing.
    pub(super) fn obey_map(&mut self, target: &Body, map: &JointMap, chains: &[ChainPair], left_out: &[NodeId]) {
        let is_chained = |node: NodeId| chains.iter().any(|chain| chain.is_given && chain.joints[1].contains(&node));
        for pair in map.matches.iter().filter(|pair| pair.rule == MatchRule::BoneMap && !is_chained(pair.to)) {
            let alignment = self.alignment_at(target, pair.to);
            self.drives[pair.to].turn = Turn::Copy(Lead { joint: pair.from, alignment });
        }
        for drive in &mut self.drives {
            if drive.turn.nearest_lead().is_some_and(|joint| left_out.contains(&joint)) {
                (drive.turn, drive.slides_like) = (Turn::Rest, None);
            }
        }
    }

    /// Takes some joints of each rig, with all below them, to rest turned about their own axes.
    pub(super) fn turn_rests(&mut self, bodies: [&Body; 2], turns: &[Vec<(NodeId, DQuat)>; 2]) {
        let [source, target] = [0, 1].map(|rig| {
            let body = bodies[rig];
            let mut in_world = Vec::<DQuat>::with_capacity(body.places.len());
            for (node, axes) in body.axes.iter().enumerate() {
                let own = turns[rig].iter().find(|(joint, _)| *joint == node);
                let above = body.parent(node).map_or(DQuat::IDENTITY, |parent| in_world[parent]);
                in_world.push(own.map_or(above, |&(_, turn)| above * *axes * turn * axes.inverse()));
            }
            in_world
        });
        for (node, drive) in self.drives.iter_mut().enumerate() {
            let turned =
                |lead: Lead| Lead { alignment: source[lead.joint].inverse() * lead.alignment * target[node], ..lead };
            drive.turn = match drive.turn {
                Turn::Rest => Turn::Rest,
                Turn::Copy(lead) => Turn::Copy(turned(lead)),
                Turn::Blend(first, second, fraction) => Turn::Blend(turned(first), turned(second), fraction),
            };
        }
    }

    pub(super) fn rest(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        for node in nodes {
            (self.drives[node].turn, self.drives[node].slides_like) = (Turn::Rest, None);
        }
    }

    /// Per node of the source, whether its motion reaches the target.
    pub(super) fn used_nodes(&self, source: &Body) -> Vec<bool> {
        let mut is_used = vec![false; source.places.len()];
        for drive in &self.drives {
            match drive.turn {
                Turn::Rest => {}
                Turn::Copy(lead) => is_used[lead.joint] = true,
                Turn::Blend(first, second, _) => (is_used[first.joint], is_used[second.joint]) = (true, true),
            }
        }
        source.skeleton.scene.mark_ancestors(&mut is_used);
        is_used
    }
}

impl Turn {
    fn nearest_lead(self) -> Option<NodeId> {
        match self {
            Self::Rest => None,
            Self::Copy(lead) => Some(lead.joint),
            Self::Blend(first, second, fraction) => Some(if fraction < 0.5 { first.joint } else { second.joint }),
        }
    }
}
