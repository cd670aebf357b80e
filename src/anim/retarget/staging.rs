//! Where the source's motion lands in the target's world.

use glam::DVec3;
use sinew_core::geometry::numbers::quantile;

use super::body::{Body, Figure};
use super::contacts::Contacts;
use super::frame::Frame;

/// A scaling that takes one origin to the other. For a humanoid, each is under the hips at the height of a planted ankle.
pub(super) struct Staging {
    pub(super) source_origin: DVec3,
    pub(super) target_origin: DVec3,
    pub(super) scale: f64,
    /// A further factor along the ground.
    pub(super) stride: f64,
}

impl Staging {
    pub(super) fn new(source_origin: DVec3, target_origin: DVec3, scale: f64) -> Self {
        Self { source_origin, target_origin, scale, stride: 1.0 }
    }

    /// For rigs whose reference poses stand on their floors.
    pub(super) fn at_rest(bodies: [&Body; 2], figures: [Figure; 2], scale: f64) -> Self {
        let [source_origin, target_origin] = [0, 1].map(|rig| {
            let [left, right] = figures[rig].legs.map(|leg| bodies[rig].places[leg[2]].y);
            bodies[rig].midpoint(figures[rig].thighs()).with_y(left.min(right))
        });
        Self::new(source_origin, target_origin, scale)
    }

    /// Takes the source's floor from a clip, since a bare skeleton's rest pose may float or sink.
    pub(super) fn ground(&mut self, figure: &Figure, contacts: &Contacts, motion: &[Frame], is_congruent: bool) {
        let (rest, leg) = (self.source_origin, figure.leg_length);
        let ankles = motion.iter().flat_map(|frame| figure.legs.map(|leg| frame.places[leg[2]].y));
        let seen = contacts.ankle_floor(figure, motion).or_else(|| quantile(ankles, 0.02)).unwrap_or(rest.y);
        let stands_on_zero = !figure.is_posed && (0.0..0.45).contains(&(rest.y / leg));
        let targets = self.target_origin.y / self.scale;
        let height = if is_congruent && [seen, rest.y].iter().any(|height| (height - targets).abs() < 0.05 * leg) {
            targets
        } else if stands_on_zero && seen > rest.y + 0.2 * leg {
            // The whole clip is in the air, or on top of something.
            rest.y
        } else {
            seen
        };
        // A capture's rest pose is wherever the actor stood, which is no place to measure from.
        let is_centred = !figure.is_posed && rest.with_y(0.0).length() < 0.2 * leg;
        self.source_origin = if is_centred { rest } else { DVec3::ZERO }.with_y(height);
    }

    pub(super) fn place(&self, in_source: DVec3) -> DVec3 {
        self.target_origin + self.carry(in_source - self.source_origin)
    }

    /// An offset or a velocity of the source, in the target's world.
    pub(super) fn carry(&self, offset: DVec3) -> DVec3 {
        self.scale * offset + self.stretch(offset)
    }

    /// What the stride adds to that.
    pub(super) fn stretch(&self, offset: DVec3) -> DVec3 {
        offset.with_y(0.0) * (self.scale * (self.stride - 1.0))
    }
}
