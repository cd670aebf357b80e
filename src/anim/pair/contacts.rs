//! Detects the contacts between roles in the source, and gives each hand's goal on other bodies.

use std::ops::Range;

use glam::DVec3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{NodeId, Role, Side};

use super::posed_clip::PosedClip;
use super::report::ContactReport;
use super::solo::{RoleInput, SoloRetarget};
use crate::kinematics::timeline::Timeline;
use crate::solver::{Goal, Goals, HARD, Point};

/// In arm lengths. Wrists that are closer than the first touch, and beyond the second their contact has no weight. Two
/// wrists never meet: the hands lie between them.
const HAND_IN_HAND: [f64; 2] = [0.5, 0.85];
/// The same from a wrist to the bones of another body.
const HAND_ON_BODY: [f64; 2] = [0.3, 0.55];
/// In seconds. A contact takes at least twice this to fade in or out.
const FADE_TIME: f64 = 0.2;
/// The power of the squared distance by which a segment's weight falls. It is steep, so that the nearest all but
/// decides.
const WEIGHT_FALLOFF: i32 = 3;
/// In square metres. It keeps the weight finite for a wrist that is on a segment.
const WEIGHT_EPSILON: f64 = 1e-8;
/// In square metres. It keeps a bone of no length from dividing by zero.
const MIN_LENGTH_SQUARED: f64 = 1e-12;
/// In seconds, so that a window includes the frames at its ends despite rounding.
const TIME_TOLERANCE: f64 = 1e-6;
/// A contact that never has more weight would change nothing visible, and is left out.
const MIN_PEAK_WEIGHT: f64 = 1e-3;
/// Full weight but for rounding. The report measures the frames that have it.
const TOUCHING_WEIGHT: f64 = 0.999;

/// A contact that the user lists.
#[doc(hidden)]
pub struct ExplicitContact {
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
    Hand(Hand),
    /// Segments on another role, as the nodes at their ends in its source and on its body.
    Body {
        role: usize,
        segments: Vec<[[NodeId; 2]; 2]>,
        name: String,
    },
}

pub(super) struct Contact {
    pub(super) hand: Hand,
    pub(super) anchor: Anchor,
    /// What the source's gap is multiplied by.
    scale: f64,
    /// Per frame, its weight from 0 to 1.
    weights: Vec<f64>,
    /// The frames on which they touch.
    touching: Vec<usize>,
}

impl Hand {
    fn wrist(self, results: &[PosedClip], frame: usize) -> DVec3 {
        self.wrist_of(&results[self.role], frame)
    }

    /// Only humanoids are given contacts, so there always is a wrist.
    fn wrist_of(self, posed: &PosedClip, frame: usize) -> DVec3 {
        posed.limbs().map_or(DVec3::ZERO, |limbs| posed.position(frame, limbs.biped.arms[self.side as usize][2]))
    }
}

impl Contact {
    pub(super) fn involves(&self, role: usize) -> bool {
        [self.hand.role, self.other_role()].contains(&role)
    }

    /// A contact that is fading closes that fraction of its error.
    pub(super) fn add_goal(&self, sources: &[PosedClip], results: &[PosedClip], frame: usize, goals: &mut Goals) {
        let weight = self.weights[frame].min(1.0);
        let wrist_of = |hand: Hand| {
            let posed = &results[hand.role];
            Some(Point::joint(hand.role, &posed.frames[frame], posed.limbs()?.biped.arms[hand.side as usize][2]))
        };
        let Some(wrist) = wrist_of(self.hand).filter(|_| weight > MIN_PEAK_WEIGHT) else { return };
        let goal = self.goal(sources, results, frame);
        let other = match &self.anchor {
            Anchor::Hand(other) => wrist_of(*other),
            Anchor::Body { role, segments, .. } => {
                let source_wrist = self.hand.wrist(sources, frame);
                let distance = |[from, _]: &&[[NodeId; 2]; 2]| {
                    closest_on_segment(from.map(|node| sources[*role].position(frame, node)), source_wrist).1.length()
                };
                let nearest = segments.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
                nearest.map(|[_, to]| Point { body: *role, node: to[0], position: goal })
            }
        };
        if let Some(other) = other {
            let offset = wrist.position.lerp(goal, weight) - other.position;
            goals.add(HARD.powf(weight) * weight, Goal::Touch { points: [wrist, other], offset });
        }
    }

    fn other_role(&self) -> usize {
        match self.anchor {
            Anchor::Hand(Hand { role, .. }) | Anchor::Body { role, .. } => role,
        }
    }

    /// The wrist's goal, given where `results` now has what it touches.
    fn goal(&self, sources: &[PosedClip], results: &[PosedClip], frame: usize) -> DVec3 {
        let wrist = self.hand.wrist(sources, frame);
        match &self.anchor {
            Anchor::Hand(other) => other.wrist(results, frame) + self.scale * (wrist - other.wrist(sources, frame)),
            Anchor::Body { role, segments, .. } => {
                // Inverse distance weighting over all segments, so that a hand that slides from one to the next does
                // not jump.
                let (mut sum, mut total) = (DVec3::ZERO, 0.0);
                for [from, to] in segments {
                    let (along, offset) =
                        closest_on_segment(from.map(|node| sources[*role].position(frame, node)), wrist);
                    let [start, end] = to.map(|node| results[*role].position(frame, node));
                    let weight = (offset.length_squared() + WEIGHT_EPSILON).powi(-WEIGHT_FALLOFF);
                    (sum, total) = (sum + weight * (start.lerp(end, along) + self.scale * offset), total + weight);
                }
                sum / total
            }
        }
    }

    /// `None` if they only come near each other.
    pub(super) fn report(
        &self,
        inputs: &[RoleInput],
        [sources, before, after]: [&[PosedClip]; 3],
        timeline: &Timeline,
    ) -> Option<ContactReport> {
        let error = |results: &[PosedClip], frame: usize| {
            self.goal(sources, results, frame).distance(self.hand.wrist(results, frame))
        };
        let count = self.touching.len() as f64;
        let mean = |results| self.touching.iter().map(|&frame| error(results, frame)).sum::<f64>() / count;
        let errors = self.touching.iter().map(|&frame| (error(after, frame), timeline.times[frame]));
        let (worst_error, worst_time) = errors.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(ContactReport {
            role: inputs[self.hand.role].name.to_owned(),
            hand: Role::Hand(self.hand.side).to_string(),
            other_role: inputs[self.other_role()].name.to_owned(),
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

/// The closest point of a segment to a point, as a fraction along it, and the offset from there to the point.
fn closest_on_segment([start, end]: [DVec3; 2], point: DVec3) -> (f64, DVec3) {
    let along =
        ((point - start).dot(end - start) / start.distance_squared(end).max(MIN_LENGTH_SQUARED)).clamp(0.0, 1.0);
    (along, point - start.lerp(end, along))
}

/// Explicit contacts come first, then hand in hand, then hand on body. Each kind yields to those before it.
pub(super) fn find(inputs: &[RoleInput], roles: &[SoloRetarget], timeline: &Timeline) -> Result<Vec<Contact>> {
    let has_hands = |role: &usize| roles[*role].source.limbs().and(roles[*role].solo.limbs()).is_some();
    let hands: Vec<_> =
        (0..roles.len()).filter(has_hands).flat_map(|role| Side::BOTH.map(|side| Hand { role, side })).collect();
    let wrist = |hand: Hand, frame: usize| hand.wrist_of(&roles[hand.role].source, frame);
    let arm =
        |hand: Hand| roles[hand.role].source.limbs().map_or(1.0, |limbs| limbs.arms[hand.side as usize].limb.length);
    let closeness = |[near, far]: [f64; 2], arm: f64, distance: &dyn Fn(usize) -> f64| {
        (0..timeline.len()).map(|frame| smoothstep((far - distance(frame) / arm) / (far - near))).collect::<Vec<_>>()
    };
    let mut list = ContactList { timeline, contacts: Vec::new(), earlier: 0 };

    for (role, explicit) in inputs
        .iter()
        .enumerate()
        .flat_map(|(role, input)| input.explicit_contacts.iter().map(move |explicit| (role, explicit)))
    {
        let name = inputs[explicit.role].source.nodes[explicit.node].name.clone();
        let node_pair = roles[explicit.role]
            .node_pairs
            .iter()
            .find(|node_pairs| node_pairs[0] == explicit.node)
            .filter(|_| has_hands(&role));
        let node_pair = node_pair.ok_or_else(|| {
            let [own, other] = [role, explicit.role].map(|role| inputs[role].name);
            Error::new("unheld-contact", format!("the hand of `{own}` cannot hold `{name}` of `{other}`")).help(
                "the hand must be a whole humanoid's, and the other's character must have a counterpart of that bone",
            )
        })?;
        let anchor = Anchor::Body { role: explicit.role, segments: vec![node_pair.map(|node| [node; 2])], name };
        let is_on = |time: &f64| {
            f64::from(
                explicit.seconds.start - TIME_TOLERANCE <= *time && *time <= explicit.seconds.end + TIME_TOLERANCE,
            )
        };
        let hand = Hand { role, side: explicit.side };
        list.add(hand, anchor, roles[explicit.role].size(), timeline.times.iter().map(is_on).collect());
    }
    list.earlier = list.contacts.len();
    for (&hand, &other) in hands.iter().flat_map(|a| hands.iter().filter(|b| a.role < b.role).map(move |b| (a, b))) {
        let distance = |frame: usize| wrist(hand, frame).distance(wrist(other, frame));
        let scale = roles[hand.role].size().midpoint(roles[other.role].size());
        list.add(hand, Anchor::Hand(other), scale, closeness(HAND_IN_HAND, arm(hand).midpoint(arm(other)), &distance));
    }
    list.earlier = list.contacts.len();
    for (&hand, role) in hands.iter().flat_map(|a| (0..roles.len()).filter(|&b| a.role != b).map(move |b| (a, b))) {
        let segments = segments_of(&roles[role]);
        let distance = |frame: usize| {
            let lines = segments.iter().map(|[from, _]| from.map(|node| roles[role].source.position(frame, node)));
            lines.map(|line| closest_on_segment(line, wrist(hand, frame)).1.length()).fold(f64::MAX, f64::min)
        };
        let near = closeness(HAND_ON_BODY, arm(hand), &distance);
        list.add(hand, Anchor::Body { role, segments, name: "body".to_owned() }, roles[role].size(), near);
    }
    Ok(list.contacts)
}

/// A humanoid's torso and limbs, or else every node that source and body share.
fn segments_of(role: &SoloRetarget) -> Vec<[[NodeId; 2]; 2]> {
    match role.source.limbs().zip(role.solo.limbs()) {
        Some((from, to)) => from.segments().into_iter().zip(to.segments()).map(<[_; 2]>::from).collect(),
        None => role.node_pairs.iter().map(|node_pairs| node_pairs.map(|node| [node; 2])).collect(),
    }
}

struct ContactList<'a> {
    timeline: &'a Timeline,
    contacts: Vec<Contact>,
    /// How many of those a new one yields to.
    earlier: usize,
}

impl ContactList<'_> {
    fn add(&mut self, hand: Hand, anchor: Anchor, scale: f64, closeness: Vec<f64>) {
        let mut weights = self.timeline.envelope(&closeness, FADE_TIME);
        let has_hand =
            |contact: &&Contact| contact.hand == hand || matches!(contact.anchor, Anchor::Hand(other) if other == hand);
        for earlier_contact in self.contacts[..self.earlier].iter().filter(has_hand) {
            weights
                .iter_mut()
                .zip(&earlier_contact.weights)
                .for_each(|(weight, taken)| *weight *= (1.0 - taken).max(0.0));
        }
        if weights.iter().any(|&weight| weight > MIN_PEAK_WEIGHT) {
            let touching =
                (0..weights.len()).filter(|&frame| closeness[frame].min(weights[frame]) > TOUCHING_WEIGHT).collect();
            self.contacts.push(Contact { hand, anchor, scale, weights, touching });
        }
    }
}
