//! Chooses a set for actors, from where they stand.

use std::fmt;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::placement::wrapped;
use super::{Interaction, Placement};

/// In metres or radians. Bounds are inclusive, and a file holds them in single precision.
const TOLERANCE: f64 = 1e-6;

/// A test of one role's root against the primary's. Lengths are metres over the ground, and angles are radians.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Criterion {
    /// The two are from `least` to `most` apart.
    Distance { least: f64, most: f64 },
    /// Seen from the primary, the role is within `half_angle` of the primary's facing rotated by `offset`.
    ConeFromPrimary { offset: f64, half_angle: f64 },
    /// Seen from the role, the primary is within `half_angle` of the role's facing rotated by `offset`.
    ConeToPrimary { offset: f64, half_angle: f64 },
    /// The role's yaw less the primary's is within `tolerance` of `angle`. At π they are face to face.
    Facing { angle: f64, tolerance: f64 },
    /// The role is in a polygon of x and z in the primary's space, and from `bottom` to `top` above the primary.
    Area { corners: Vec<DVec2>, bottom: f64, top: f64 },
    /// The caller's predicate of this name passes.
    Custom(String),
}

/// The first criterion of a set that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The set that is turned down.
    pub set: usize,
    /// The role whose track has it.
    pub role: usize,
    /// An index into that track's criteria.
    pub criterion: usize,
    /// The distance or the angle that was found. For an area, how far outside it the role is; for a predicate, 0.
    pub measured: f64,
    /// The bound that this breaks; 0 for an area or a predicate.
    pub limit: f64,
}

impl Criterion {
    /// What was measured and the bound that it breaks, if it does.
    fn failure(&self, role_to_primary: Placement, custom: impl FnOnce(&str) -> bool) -> Option<(f64, f64)> {
        let at_most = |measured: f64, limit: f64| {
            (measured.is_nan() || measured > limit + TOLERANCE).then_some((measured, limit))
        };
        let off_axis = |seen: DVec3, offset: f64| {
            if seen.xz().length() < TOLERANCE { 0.0 } else { wrapped(seen.x.atan2(seen.z) - offset).abs() }
        };
        let Placement { position, yaw } = role_to_primary;
        match *self {
            Self::Distance { least, most } => {
                let apart = position.xz().length();
                if apart < least - TOLERANCE { Some((apart, least)) } else { at_most(apart, most) }
            }
            Self::ConeFromPrimary { offset, half_angle } => at_most(off_axis(position, offset), half_angle),
            Self::ConeToPrimary { offset, half_angle } => {
                at_most(off_axis(role_to_primary.inverse().position, offset), half_angle)
            }
            Self::Facing { angle, tolerance } => at_most(wrapped(yaw - angle).abs(), tolerance),
            Self::Area { ref corners, bottom, top } => {
                let above_or_below = (bottom - position.y).max(position.y - top).max(0.0);
                at_most(distance_outside(corners, position.xz()).hypot(above_or_below), 0.0)
            }
            Self::Custom(ref name) => (!custom(name)).then_some((0.0, 0.0)),
        }
    }
}

/// 0 inside a polygon, by the even-odd rule.
fn distance_outside(corners: &[DVec2], point: DVec2) -> f64 {
    let (mut is_inside, mut nearest) = (false, f64::INFINITY);
    for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (edge, offset) = (to - from, point - from);
        is_inside ^= (from.y > point.y) != (to.y > point.y) && offset.x < edge.x * offset.y / edge.y;
        let along = (offset.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        nearest = nearest.min(offset.distance(edge * along));
    }
    if is_inside { 0.0 } else { nearest }
}

/// SplitMix64, as a number from 0 up to 1. Seeds that count upwards give unrelated draws.
fn draw(state: &mut u64) -> f64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1_u64 << 53) as f64
}

impl Interaction {
    /// Chooses among the sets whose criteria pass, by their weights; evenly if those are all 0. `None` if no set passes.
    ///
    /// `actors` has a placement for each role. `custom` gets the name of a [`Criterion::Custom`] and its role, and
    /// `refused` hears of each set whose criteria fail. The same actors and seed always choose the same set.
    ///
    /// # Panics
    /// If there are too few actors.
    pub fn select(
        &self,
        actors: &[Placement],
        mut seed: u64,
        mut custom: impl FnMut(&str, usize) -> bool,
        mut refused: impl FnMut(Refusal),
    ) -> Option<usize> {
        let (mut chosen, mut passed, mut total) = (None, 0.0, 0.0);
        for (index, set) in self.sets().iter().enumerate() {
            if let Some(refusal) = self.refusal(index, actors, &mut custom) {
                refused(refusal);
                continue;
            }
            // Weighted reservoir sampling, so a predicate is asked only once.
            (passed, total) = (passed + 1.0, total + set.weight);
            if draw(&mut seed) < if total > 0.0 { set.weight / total } else { 1.0 / passed } {
                chosen = Some(index);
            }
        }
        chosen
    }

    fn refusal(
        &self,
        set: usize,
        actors: &[Placement],
        custom: &mut impl FnMut(&str, usize) -> bool,
    ) -> Option<Refusal> {
        let world_to_primary = self.root_to_world(self.primary(), actors).inverse();
        self.sets()[set].tracks.iter().enumerate().find_map(|(role, track)| {
            let role_to_primary = world_to_primary * self.root_to_world(role, actors);
            track.criteria.iter().enumerate().find_map(|(criterion, test)| {
                let (measured, limit) = test.failure(role_to_primary, |name| custom(name, role))?;
                Some(Refusal { set, role, criterion, measured, limit })
            })
        })
    }

    /// Why a set was refused, in words.
    ///
    /// # Panics
    /// If the refusal is that of another interaction.
    pub fn explain(&self, refusal: Refusal) -> impl fmt::Display {
        let Refusal { set, role, criterion, measured, limit } = refusal;
        let test = &self.sets()[set].tracks[role].criteria[criterion];
        let [role, primary] = [role, self.primary()].map(|role| &self.roles()[role].name);
        let (degrees, most) = (measured.to_degrees(), limit.to_degrees());
        fmt::from_fn(move |out| match test {
            Criterion::Distance { .. } => {
                let bound = if measured < limit { "least" } else { "most" };
                write!(out, "`{role}` is {measured:.2} m from `{primary}`, and the {bound} is {limit:.2} m")
            }
            Criterion::ConeFromPrimary { .. } => {
                write!(
                    out,
                    "`{role}` is {degrees:.1}° off the axis of the cone from `{primary}`, and the most is {most:.1}°"
                )
            }
            Criterion::ConeToPrimary { .. } => {
                write!(
                    out,
                    "`{primary}` is {degrees:.1}° off the axis of the cone from `{role}`, and the most is {most:.1}°"
                )
            }
            Criterion::Facing { .. } => {
                write!(out, "`{role}` is turned {degrees:.1}° from the facing wanted, and the most is {most:.1}°")
            }
            Criterion::Area { .. } => write!(out, "`{role}` is {measured:.2} m outside the area"),
            Criterion::Custom(name) => write!(out, "`{role}` does not pass `{name}`"),
        })
    }
}
