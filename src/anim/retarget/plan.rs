//! What drives each node of the target, and the rotation phase that follows from it.

use glam::{DQuat, DVec3};
use sinew_core::model::{NodeId, Role, Side};
use sinew_rig::matching::JointMap;
use sinew_rig::matching::humanoid::{Sided, Trunk};

use super::align::{self, Stance};
use super::body::{Body, Figure};
use super::frame::Frame;
use super::kinship::Kinship;

/// A joint of the source, and the turn that poses a target joint like it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lead {
    pub(super) joint: NodeId,
    pub(super) alignment: DQuat,
}

/// Where a node's rotation comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Turn {
    /// It rests on its parent.
    #[default]
    Rest,
    Copy(Lead),
    /// A fraction of the way from one joint of a chain to the next.
    Blend(Lead, Lead, f64),
}

/// How one node of the target moves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Drive {
    pub(super) turn: Turn,
    /// The node that holds it in place, if that is not its parent.
    carrier: Option<NodeId>,
    /// The joint of the source whose animated translation it repeats.
    pub(super) slides_like: Option<NodeId>,
    /// Whether it repeats that at the source's size.
    pub(super) slides_unscaled: bool,
}

/// A [`Drive`] per node of the target.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub(super) drives: Vec<Drive>,
}

impl Plan {
    pub(super) fn new(source: &Body, target: &Body, map: &JointMap, kinship: &Kinship) -> Self {
        let mut plan = Self { drives: vec![Drive::default(); target.places.len()] };
        let has_same_axes = kinship.is_congruent && has_same_axes(source, target, map, kinship);
        // Only the nodes that have no role, and lie between none, are free to follow their namesakes.
        let mut is_structural = vec![false; plan.drives.len()];
        if let Some(figures) = kinship.figures.or(kinship.partial).filter(|_| !has_same_axes) {
            plan.drive_humanoid(source, target, figures, kinship.is_congruent);
            target.humanoid.roles().for_each(|(_, joint)| is_structural[joint] = true);
            target.skeleton.scene.mark_ancestors(&mut is_structural);
        }
        let mut pairs: Vec<_> = map.matches.iter().map(|pair| (pair.to, pair.from)).collect();
        pairs.sort_unstable();
        for (to, from) in pairs {
            let is_free = !is_structural[to] || kinship.is_congruent || is_on_face_or_ground(target, to);
            if is_free && matches!(plan.drives[to].turn, Turn::Rest) {
                let own_axes = source.axes[from] * target.axes[to].inverse();
                let alignment = if has_same_axes { own_axes } else { plan.alignment_at(target, to) };
                plan.drives[to].turn = Turn::Copy(Lead { joint: from, alignment });
            }
            plan.drives[to].slides_like = is_free.then_some(from);
        }
        plan
    }

    /// A node's own alignment, or else that of the nearest ancestor that has one.
    pub(super) fn alignment_at(&self, target: &Body, node: NodeId) -> DQuat {
        let alignment = target.skeleton.scene.lineage(node).find_map(|above| match self.drives[above].turn {
            Turn::Rest => None,
            Turn::Copy(lead) | Turn::Blend(lead, ..) => Some(lead.alignment),
        });
        alignment.unwrap_or(DQuat::IDENTITY)
    }

    fn drive_humanoid(&mut self, source: &Body, target: &Body, figures: [Figure; 2], is_congruent: bool) {
        let (from, to) = (Stance::of(source, figures[0]), Stance::of(target, figures[1]));
        let lead = |joint: NodeId, led: NodeId| Lead { joint, alignment: from.lean[joint] * to.lean[led].inverse() };
        for [joint, led] in [figures.map(|figure| figure.hips), figures.map(|figure| figure.head)] {
            self.drives[led].turn = Turn::Copy(lead(joint, led));
        }
        let spines = [(source, figures[0]), (target, figures[1])]
            .map(|(body, figure)| [&[figure.hips], body.humanoid.chain(Trunk::Spine)].concat());
        let necks = [(source, &from, figures[0]), (target, &to, figures[1])].map(|(body, stance, figure)| {
            [&[stance.chest()], body.humanoid.chain(Trunk::Neck), &[figure.head]].concat()
        });
        for [leading, led] in [spines, necks] {
            let blends = blend_chain(&reach_along(source, &leading), &reach_along(target, &led));
            for (&node, (link, fraction)) in led.iter().zip(blends).skip(1) {
                let next = leading[(link + 1).min(leading.len() - 1)];
                self.drives[node].turn = Turn::Blend(lead(leading[link], node), lead(next, node), fraction);
            }
        }
        for side in Side::BOTH {
            for (joint, led, alignment) in align::limbs(&from, &to, side) {
                self.drives[led].turn = Turn::Copy(Lead { joint, alignment });
            }
            let alignment = align::foot(&from, &to, side, DQuat::IDENTITY);
            for role in [Role::Foot(side), Role::Toes(side)] {
                if let (Some(joint), Some(led)) = (source.humanoid.get(role), target.humanoid.get(role)) {
                    self.drives[led].turn = Turn::Copy(Lead { joint, alignment });
                }
            }
        }
        if !is_congruent {
            self.carry_limbs(target, figures[1].hips, to.chest());
        }
    }

    /// A Biped hangs its thighs from the spine and its clavicles from the neck, but they do not move with those.
    fn carry_limbs(&mut self, target: &Body, hips: NodeId, chest: NodeId) {
        for (role, trunk, carrier) in
            [(Role::UpperLeg as Sided, Trunk::Spine, hips), (Role::Shoulder, Trunk::Neck, chest)]
        {
            for joint in target.humanoid.both(role).into_iter().flatten() {
                let hangs_on_trunk =
                    target.skeleton.parent[joint].is_some_and(|p| target.humanoid.chain(trunk).contains(&p));
                self.drives[joint].carrier = hangs_on_trunk.then_some(carrier);
            }
        }
        for (node, &holder) in
            target.holders.iter().enumerate().filter(|&(node, &holder)| holder != target.parent(node))
        {
            self.drives[node].carrier = holder;
        }
    }

    /// Aligns a foot and its toes anew, given the turn that lays the source's reference foot flat.
    pub(super) fn lay_foot(&mut self, source: &Body, target: &Body, figures: [Figure; 2], side: Side, flat: DQuat) {
        let (from, to) = (Stance::of(source, figures[0]), Stance::of(target, figures[1]));
        let change = align::foot(&from, &to, side, flat) * align::foot(&from, &to, side, DQuat::IDENTITY).inverse();
        for led in [Role::Foot(side), Role::Toes(side)].into_iter().filter_map(|role| target.humanoid.get(role)) {
            match &mut self.drives[led].turn {
                Turn::Rest => {}
                Turn::Copy(lead) => lead.alignment = change * lead.alignment,
                Turn::Blend(first, second, _) => {
                    (first.alignment, second.alignment) = (change * first.alignment, change * second.alignment);
                }
            }
        }
    }

    /// The target posed like one frame of the source, with its hips still wherever their parent leaves them.
    pub(super) fn transfer(&self, source: &Body, target: &Body, scale: f64, from: &Frame) -> Frame {
        let count = self.drives.len();
        let mut to = Frame { turns: vec![DQuat::IDENTITY; count], places: vec![DVec3::ZERO; count] };
        let follow = |lead: Lead| from.turns[lead.joint] * lead.alignment;
        for &node in &target.order {
            let (drive, parent) = (&self.drives[node], target.parent(node));
            to.turns[node] = match drive.turn {
                Turn::Rest => target.holders[node].map_or(DQuat::IDENTITY, |holder| to.turns[holder]),
                Turn::Copy(lead) | Turn::Blend(lead, _, 0.0) => follow(lead),
                Turn::Blend(first, second, fraction) => follow(first).slerp(follow(second), fraction),
            };
            let slide = drive.slides_like.map_or(DVec3::ZERO, |joint| slide_of(source, from, joint, parent.is_none()));
            let slide = if drive.slides_unscaled { slide } else { scale * slide };
            to.places[node] = slide + held_place(target, &to, node, drive.carrier.or(parent));
        }
        to
    }
}

fn is_on_face_or_ground(body: &Body, node: NodeId) -> bool {
    let roles = [Role::Root, Role::Jaw, Role::Eye(Side::Left), Role::Eye(Side::Right)];
    roles.into_iter().any(|role| body.humanoid.get(role) == Some(node))
}

fn held_place(body: &Body, frame: &Frame, node: NodeId, holder: Option<NodeId>) -> DVec3 {
    holder.map_or(body.places[node], |holder| frame.places[holder] + frame.turns[holder] * body.offset(holder, node))
}

/// How far a joint is from where its parent would hold it. A root answers for the groups above it too.
fn slide_of(body: &Body, frame: &Frame, joint: NodeId, is_top: bool) -> DVec3 {
    let holder = body.skeleton.parent[joint].filter(|&parent| !is_top && !body.skeleton.is_container(parent));
    frame.places[joint] - held_place(body, frame, joint, holder)
}

/// Whether every bone sits on its parent's axes alike in both rigs. Then rotations carry over as they
/// are, whatever the two reference poses.
fn has_same_axes(source: &Body, target: &Body, map: &JointMap, kinship: &Kinship) -> bool {
    let seat = |body: &Body, joint: NodeId| {
        body.skeleton.parent[joint]
            .map_or(DVec3::ZERO, |parent| body.axes[parent].inverse() * body.offset(parent, joint))
    };
    let mut pairs = map.matches.iter().filter(|pair| target.skeleton.is_above(kinship.hips[1], pair.to));
    let is_posed = kinship.figures.is_some_and(|figures| figures.iter().any(|figure| figure.is_posed));
    let tolerance = kinship.figures.map_or(0.0, |figures| 1e-3 * figures[1].leg_length);
    is_posed && pairs.all(|pair| (kinship.scale * seat(source, pair.from)).distance(seat(target, pair.to)) < tolerance)
}

/// How far along a chain each joint is, from 0 to 1.
///
/// Distance and count weigh equally, so that bones that start at one point still share the bend.
pub(super) fn reach_along(body: &Body, chain: &[NodeId]) -> Vec<f64> {
    let starts = body.skeleton.fractions(chain);
    let last = (chain.len() - 1).max(1) as f64;
    starts.iter().enumerate().map(|(link, start)| (start + link as f64 / last) / 2.0).collect()
}

/// For each joint of the led chain, a joint of the leading one and the fraction of the way to its next.
pub(super) fn blend_chain(leading: &[f64], led: &[f64]) -> Vec<(usize, f64)> {
    if leading.len() == led.len() {
        return (0..led.len()).map(|link| (link, 0.0)).collect();
    }
    let blend = |&along: &f64| {
        let link = leading.partition_point(|&start| start <= along).saturating_sub(1);
        (link, leading.get(link + 1).map_or(0.0, |end| (along - leading[link]) / (end - leading[link])))
    };
    led.iter().map(blend).collect()
}
