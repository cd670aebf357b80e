//! Finds where the roles touch in the source, and says where that puts each hand on other bodies.

use std::ops::Range;

use glam::DVec3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::numbers::ease;
use sinew_core::model::{NodeId, Role, Side};

use super::performer::Performer;
use super::report::ContactReport;
use super::resize::{Part, Understudy};
use crate::retarget::timeline::Timeline;

/// In arm lengths. Wrists that are closer than the first touch, and beyond the second they have no hold on each other.
/// Two wrists never meet: the hands lie between them.
const HAND_IN_HAND: [f64; 2] = [0.5, 0.85];
/// The same from a wrist to the bones of another body.
const HAND_ON_BODY: [f64; 2] = [0.3, 0.55];
/// In seconds. A hold takes at least twice this to come on or to go.
const EASING: f64 = 0.2;

/// A contact that the user lists.
#[doc(hidden)]
pub struct Grip {
    pub side: Side,
    pub role: usize,
    /// In that role's source.
    pub node: NodeId,
    pub seconds: Range<f64>,
}

/// One hand of one role.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Hand {
    pub(super) role: usize,
    pub(super) side: Side,
}

pub(super) enum Anchor {
    /// Both hands give way.
    Hand(Hand),
    /// Lines on another role, as the nodes at their ends in its source and on its body. The hand gives way.
    Body { role: usize, segments: Vec<[[NodeId; 2]; 2]>, name: String },
}

pub(super) struct Hold {
    pub(super) hand: Hand,
    pub(super) anchor: Anchor,
    /// What the source's gap is multiplied by.
    scale: f64,
    /// Per frame, how firmly it holds, from 0 to 1.
    pub(super) weights: Vec<f64>,
    /// The frames on which they touch.
    touching: Vec<usize>,
}

impl Hand {
    pub(super) fn wrist(self, cast: &[Performer], frame: usize) -> DVec3 {
        self.on(&cast[self.role], frame)
    }

    /// Only humanoids are given holds, so there always is a wrist.
    fn on(self, performer: &Performer, frame: usize) -> DVec3 {
        performer.biped().map_or(DVec3::ZERO, |biped| performer.at(frame, biped.arms[self.side as usize].joints[2]))
    }
}

impl Hold {
    pub(super) fn other_role(&self) -> usize {
        match self.anchor {
            Anchor::Hand(Hand { role, .. }) | Anchor::Body { role, .. } => role,
        }
    }

    /// Where the wrist belongs, with what it touches as the cast has that now.
    pub(super) fn spot(&self, sources: &[Performer], cast: &[Performer], frame: usize) -> DVec3 {
        let wrist = self.hand.wrist(sources, frame);
        match &self.anchor {
            Anchor::Hand(other) => other.wrist(cast, frame) + self.scale * (wrist - other.wrist(sources, frame)),
            Anchor::Body { role, segments, .. } => {
                // Every line has a say, so that a hand that slides from one to the next does not jump.
                let (mut sum, mut total) = (DVec3::ZERO, 0.0);
                for [from, to] in segments {
                    let (along, offset) = nearest(from.map(|node| sources[*role].at(frame, node)), wrist);
                    let [start, end] = to.map(|node| cast[*role].at(frame, node));
                    let say = (offset.length_squared() + 1e-8).powi(-3);
                    (sum, total) = (sum + say * (start.lerp(end, along) + self.scale * offset), total + say);
                }
                sum / total
            }
        }
    }

    /// `None` if they only come near each other.
    pub(super) fn report(
        &self,
        parts: &[Part],
        [sources, before, after]: [&[Performer]; 3],
        timeline: &Timeline,
    ) -> Option<ContactReport> {
        let error =
            |cast: &[Performer], frame: usize| self.spot(sources, cast, frame).distance(self.hand.wrist(cast, frame));
        let count = self.touching.len() as f64;
        let mean = |cast| self.touching.iter().map(|&frame| error(cast, frame)).sum::<f64>() / count;
        let errors = self.touching.iter().map(|&frame| (error(after, frame), timeline.times[frame]));
        let (worst_error, worst_time) = errors.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(ContactReport {
            role: parts[self.hand.role].name.to_owned(),
            hand: Role::Hand(self.hand.side).to_string(),
            other_role: parts[self.other_role()].name.to_owned(),
            on: match &self.anchor {
                Anchor::Hand(other) => Role::Hand(other.side).to_string(),
                Anchor::Body { name, .. } => name.clone(),
            },
            seconds: count / timeline.rate,
            error_before: mean(before),
            error_after: mean(after),
            worst_error,
            worst_time,
        })
    }
}

/// How far along a line its nearest point to another is, and the way from there to that one.
fn nearest([start, end]: [DVec3; 2], point: DVec3) -> (f64, DVec3) {
    let along = ((point - start).dot(end - start) / start.distance_squared(end).max(1e-12)).clamp(0.0, 1.0);
    (along, point - start.lerp(end, along))
}

/// Those that are listed come first, then hand in hand, then hand on body. Each yields to the kinds before it.
pub(super) fn find(parts: &[Part], roles: &[Understudy], timeline: &Timeline) -> Result<Vec<Hold>> {
    let has_hands = |role: &usize| roles[*role].source.biped().and(roles[*role].alone.biped()).is_some();
    let hands: Vec<_> =
        (0..roles.len()).filter(has_hands).flat_map(|role| Side::BOTH.map(|side| Hand { role, side })).collect();
    let wrist = |hand: Hand, frame: usize| hand.on(&roles[hand.role].source, frame);
    let arm = |hand: Hand| roles[hand.role].source.biped().map_or(1.0, |biped| biped.arms[hand.side as usize].length);
    let closeness = |[near, far]: [f64; 2], arm: f64, distance: &dyn Fn(usize) -> f64| {
        (0..timeline.len()).map(|frame| ease((far - distance(frame) / arm) / (far - near))).collect::<Vec<_>>()
    };
    let mut finder = Finder { timeline, holds: Vec::new(), earlier: 0 };

    for (role, grip) in
        parts.iter().enumerate().flat_map(|(role, part)| part.grips.iter().map(move |grip| (role, grip)))
    {
        let name = parts[grip.role].source.nodes[grip.node].name.clone();
        let twin = roles[grip.role].twins.iter().find(|twins| twins[0] == grip.node).filter(|_| has_hands(&role));
        let twin = twin.ok_or_else(|| {
            let [own, other] = [role, grip.role].map(|role| parts[role].name);
            Error::new("unheld-contact", format!("the hand of `{own}` cannot hold `{name}` of `{other}`")).help(
                "the hand must be a whole humanoid's, and the other's character must have a counterpart of that bone",
            )
        })?;
        let anchor = Anchor::Body { role: grip.role, segments: vec![twin.map(|node| [node; 2])], name };
        let is_on = |time: &f64| f64::from(grip.seconds.start - 1e-6 <= *time && *time <= grip.seconds.end + 1e-6);
        let hand = Hand { role, side: grip.side };
        finder.add(hand, anchor, roles[grip.role].size(), timeline.times.iter().map(is_on).collect());
    }
    finder.earlier = finder.holds.len();
    for (&hand, &other) in hands.iter().flat_map(|a| hands.iter().filter(|b| a.role < b.role).map(move |b| (a, b))) {
        let distance = |frame: usize| wrist(hand, frame).distance(wrist(other, frame));
        let scale = roles[hand.role].size().midpoint(roles[other.role].size());
        finder.add(
            hand,
            Anchor::Hand(other),
            scale,
            closeness(HAND_IN_HAND, arm(hand).midpoint(arm(other)), &distance),
        );
    }
    finder.earlier = finder.holds.len();
    for (&hand, role) in hands.iter().flat_map(|a| (0..roles.len()).filter(|&b| a.role != b).map(move |b| (a, b))) {
        let segments = segments_of(&roles[role]);
        let distance = |frame: usize| {
            let lines = segments.iter().map(|[from, _]| from.map(|node| roles[role].source.at(frame, node)));
            lines.map(|line| nearest(line, wrist(hand, frame)).1.length()).fold(f64::MAX, f64::min)
        };
        let near = closeness(HAND_ON_BODY, arm(hand), &distance);
        finder.add(hand, Anchor::Body { role, segments, name: "body".to_owned() }, roles[role].size(), near);
    }
    Ok(finder.holds)
}

/// A humanoid's trunk and limbs, or else every node that source and body share.
fn segments_of(role: &Understudy) -> Vec<[[NodeId; 2]; 2]> {
    match role.source.biped().zip(role.alone.biped()) {
        Some((from, to)) => from.segments().into_iter().zip(to.segments()).map(<[_; 2]>::from).collect(),
        None => role.twins.iter().map(|twins| twins.map(|node| [node; 2])).collect(),
    }
}

struct Finder<'a> {
    timeline: &'a Timeline,
    holds: Vec<Hold>,
    /// How many of those a new one yields to.
    earlier: usize,
}

impl Finder<'_> {
    fn add(&mut self, hand: Hand, anchor: Anchor, scale: f64, closeness: Vec<f64>) {
        let mut weights = self.timeline.envelope(&closeness, EASING);
        let has_hand = |hold: &&Hold| hold.hand == hand || matches!(hold.anchor, Anchor::Hand(other) if other == hand);
        for rival in self.holds[..self.earlier].iter().filter(has_hand) {
            weights.iter_mut().zip(&rival.weights).for_each(|(weight, taken)| *weight *= (1.0 - taken).max(0.0));
        }
        if weights.iter().any(|&weight| weight > 1e-3) {
            let touching = (0..weights.len()).filter(|&frame| closeness[frame].min(weights[frame]) > 0.999).collect();
            self.holds.push(Hold { hand, anchor, scale, weights, touching });
        }
    }
}
