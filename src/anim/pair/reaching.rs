//! Moves the arms, backs and hips of a set's roles so that their hands keep their contacts.

use std::rc::Rc;

use glam::{DQuat, DVec3};
use sinew_core::model::Side;

use super::body_info::BipedLimbs;
use super::contacts::Contact;
use super::posed_clip::PosedClip;
use super::spacing::{MAX_APPROACH, offset_to_partner};
use crate::kinematics::frame::{Frame, path_of};
use crate::kinematics::timeline::Timeline;
use crate::solver::joints::Elbow;
use crate::solver::{self, Goal, Goals, HARD, Linkage, Variable};
use crate::surface::figure::{Figure, Region};

/// The hips' place over the feet, which stay planted. They help only once an arm is nearly straight.
const LEAN: Variable = Variable { stiffness: 150.0, limit: 1.0, easing: 0.2 };
/// The whole body's place, when it is the spacing that is sought. It moves before the arms do.
const SPACING: Variable = Variable { stiffness: 0.3, limit: 3.0, easing: 0.2 };
/// A bow of about 25°.
const BACK: Variable = Variable { stiffness: 40.0, limit: 0.45, easing: 0.2 };
/// In leg lengths: how far the hips may move from over the feet.
const MAX_LEAN: f64 = 0.2;
/// In leg lengths: how far they may drop for a contact that is too low.
const MAX_CROUCH: f64 = 0.25;
/// A limit on the hips must outweigh a contact that is out of reach.
const LIMIT_WEIGHT: f64 = 10.0 * HARD;
/// It leaves two bodies a few millimetres deep in each other, and gives way to their hands' contacts.
const OUTSIDE_WEIGHT: f64 = 1e3;
/// As a fraction of the height. A part that is further than this from another is not brought into it by any correction.
const COLLISION_MARGIN: f64 = 0.1;
const ITERATIONS: usize = 11;

/// Lists are per role.
pub(super) struct Reaching<'a> {
    pub(super) contacts: &'a [Contact],
    pub(super) sources: &'a [PosedClip<'a>],
    pub(super) timeline: &'a Timeline,
}

/// What a solve is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To see where the bodies would rather stand. Their feet go with them.
    Spacing,
    Contacts,
}

/// One role's variables.
struct Links<'a> {
    role: usize,
    limbs: &'a BipedLimbs,
    /// Along x, y and z.
    slides: [usize; 3],
    elbows: [Elbow; 2],
}

impl Reaching<'_> {
    /// Whether a role has anything to do with another.
    fn takes_part(&self, role: usize, limbs: &BipedLimbs) -> bool {
        limbs.figure.is_some() && self.sources.len() > 1 || self.contacts.iter().any(|contact| contact.involves(role))
    }

    pub(super) fn solve(&self, results: &mut [PosedClip], purpose: Purpose) {
        let infos: Vec<_> = results.iter().map(|posed| Rc::clone(&posed.body_info)).collect();
        let humanoids = infos.iter().enumerate().filter_map(|(role, info)| Some((role, info.limbs.as_ref()?)));
        let humanoids: Vec<_> = humanoids.filter(|&(role, limbs)| self.takes_part(role, limbs)).collect();
        let Some(size) = humanoids.iter().map(|(_, limbs)| limbs.biped.leg_length).reduce(f64::max) else { return };
        let mut linkage = Linkage::new(size, &infos.iter().map(|info| info.body.positions.len()).collect::<Vec<_>>());
        let links: Vec<_> =
            humanoids.into_iter().map(|(role, limbs)| Links::new(&mut linkage, role, limbs, purpose)).collect();

        let knots = self.timeline.knots();
        let goals = knots.frames.iter().map(|&frame| {
            let mut goals = Goals::default();
            self.contacts.iter().for_each(|contact| contact.add_goal(self.sources, results, frame, &mut goals));
            for own in &links {
                own.elbows.iter().for_each(|elbow| elbow.limit(|role| &results[role].frames[frame], &mut goals));
                self.add_limits(own, results, (frame, size), purpose, &mut goals);
                links.iter().for_each(|other| self.add_collisions([own, other], results, frame, &mut goals));
            }
            goals
        });
        let goals: Vec<_> = goals.collect();
        let feet = |own: &Links| {
            let ankles = own.limbs.biped.legs.map(|leg| path_of(&results[own.role].frames, leg[2]));
            ankles.map(|path| path.into_iter().map(|ankle| (ankle, DQuat::IDENTITY)).collect())
        };
        let feet: Vec<_> = links.iter().filter(|_| purpose == Purpose::Contacts).map(feet).collect();
        let mut bodies: Vec<_> = results.iter_mut().map(|posed| &mut posed.frames[..]).collect();
        solver::correct(&linkage, &mut bodies, &knots, &goals, ITERATIONS);
        links.iter().zip(&feet).for_each(|(own, feet)| own.limbs.legs.bend(feet, bodies[own.role]));
    }

    fn add_limits(
        &self,
        own: &Links,
        results: &[PosedClip],
        (frame, size): (usize, f64),
        purpose: Purpose,
        goals: &mut Goals,
    ) {
        let ([x, y, z], leg, posed) = (own.slides, own.limbs.biped.leg_length, &results[own.role].frames[frame]);
        goals.add(LIMIT_WEIGHT, Goal::Within { variable: y, least: -MAX_CROUCH * leg / size, most: 0.0 });
        if purpose == Purpose::Contacts {
            // Where bodies have surfaces, those keep them apart.
            let to_partner =
                offset_to_partner(self.contacts, results, own.role, frame).filter(|_| own.limbs.figure.is_none());
            let most =
                to_partner.map_or(f64::INFINITY, |offset| MAX_APPROACH * offset.length()).min(MAX_LEAN * leg) / size;
            [x, z]
                .into_iter()
                .for_each(|variable| goals.add(LIMIT_WEIGHT, Goal::Within { variable, least: -most, most }));
            for (side, leg) in own.limbs.biped.legs.into_iter().enumerate() {
                own.limbs.legs.add_reach(side, (own.role, posed), posed.positions[leg[2]], LIMIT_WEIGHT, goals);
            }
        }
    }

    /// Keeps the first role out of the second, or its arms out of its own body, wherever the source's is.
    fn add_collisions<'a>(&self, pair: [&Links<'a>; 2], results: &[PosedClip], frame: usize, goals: &mut Goals<'a>) {
        let figure = |role: usize| self.sources[role].limbs()?.figure.as_ref();
        let ([Some(own), Some(other)], [Some(own_source), Some(other_source)]) =
            (pair.map(|it| it.limbs.figure.as_ref()), pair.map(|it| figure(it.role)))
        else {
            return;
        };
        let [frames, source_frames]: [[&Frame; 2]; 2] =
            [results, self.sources].map(|clips| pair.map(|it| &clips[it.role].frames[frame]));
        let arms = [Region::Forearm, Region::Hand].into_iter().flat_map(|region| Side::BOTH.map(region));
        let rest =
            Side::BOTH.map(Region::UpperArm).into_iter().chain(Region::SOLID).filter(|_| pair[0].role != pair[1].role);
        for region in arms.chain(rest) {
            let mut points = None;
            for solid in Region::SOLID {
                let gap = |figures: [&Figure; 2], frames: [&Frame; 2], within| {
                    figures[0].gap_to((frames[0], region), (figures[1], frames[1], solid), within)
                };
                let Some((part, _)) = other.part(solid).zip(gap([own, other], frames, COLLISION_MARGIN * other.height))
                else {
                    continue;
                };
                let height = gap([own_source, other_source], source_frames, 0.0).unwrap_or(0.0) * other.height
                    / other_source.height;
                let points =
                    points.get_or_insert_with(|| goals.add_probes(pair[0].role, own.probes(region), frames[0])).clone();
                goals.add(OUTSIDE_WEIGHT, Goal::Outside { points, body: pair[1].role, part, height });
            }
        }
    }
}

impl<'a> Links<'a> {
    fn new(linkage: &mut Linkage, role: usize, limbs: &'a BipedLimbs, purpose: Purpose) -> Self {
        // The root stays where it is, since a game would move its actor with that.
        let slides = DVec3::AXES.map(|axis| {
            let variable = if purpose == Purpose::Spacing && axis != DVec3::Y { SPACING } else { LEAN };
            linkage.slide(role, &limbs.legs.body, axis, variable)
        });
        limbs.spine.link_back(linkage, role, BACK);
        let elbows = limbs.arms.each_ref().map(|arm| {
            arm.link_clavicle(linkage, role);
            arm.link(linkage, role, None)
        });
        Self { role, limbs, slides, elbows }
    }
}
