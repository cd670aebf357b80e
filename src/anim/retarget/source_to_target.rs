//! The map from positions in the source's world to positions in the target's.

use glam::DVec3;
use sinew_core::geometry::numbers::quantile;

use crate::kinematics::body::{Biped, Body, GROUNDED_ANKLE_HEIGHTS};
use crate::kinematics::foot_contacts::BipedContacts;
use crate::kinematics::frame::Frame;

/// The quantile of ankle heights that gives the floor if no foot plants: the lowest, but for a few bad frames.
const UNPLANTED_FLOOR_QUANTILE: f64 = 0.02;
/// In leg lengths. Two copies of a skeleton whose floors are this close have the same one, so the motion is copied
/// exactly.
const SAME_FLOOR_TOLERANCE: f64 = 0.05;
/// In leg lengths. A clip that stays this far above the rest pose's floor is not on that floor.
const ELEVATED_CLIP_HEIGHT: f64 = 0.2;
/// In leg lengths. A rest pose this close to the origin was meant to stand on it.
const MAX_CENTRE_OFFSET: f64 = 0.2;

/// A scaling that takes one origin to the other. For a humanoid, each is under the hips at the height of a planted ankle.
pub(super) struct SourceToTarget {
    pub(super) source_origin: DVec3,
    pub(super) target_origin: DVec3,
    pub(super) scale: f64,
    /// A further scale factor along the ground.
    pub(super) stride: f64,
}

impl SourceToTarget {
    pub(super) fn new(source_origin: DVec3, target_origin: DVec3, scale: f64) -> Self {
        Self { source_origin, target_origin, scale, stride: 1.0 }
    }

    /// For rigs whose reference poses stand on their floors.
    pub(super) fn at_rest(bodies: [&Body; 2], bipeds: [Biped; 2], scale: f64) -> Self {
        let [source_origin, target_origin] = [0, 1].map(|rig| {
            let [left, right] = bipeds[rig].legs.map(|leg| bodies[rig].positions[leg[2]].y);
            bodies[rig].midpoint(bipeds[rig].thighs()).with_y(left.min(right))
        });
        Self::new(source_origin, target_origin, scale)
    }

    /// Takes the source's floor from a clip, since a bare skeleton's rest pose may float or sink.
    pub(super) fn set_floor_from_clip(
        &mut self,
        biped: &Biped,
        contacts: &BipedContacts,
        source_frames: &[Frame],
        same_skeleton: bool,
    ) {
        let (rest, leg) = (self.source_origin, biped.leg_length);
        let ankles = source_frames.iter().flat_map(|frame| biped.legs.map(|leg| frame.positions[leg[2]].y));
        let measured = contacts
            .ankle_floor(biped, source_frames)
            .or_else(|| quantile(ankles, UNPLANTED_FLOOR_QUANTILE))
            .unwrap_or(rest.y);
        let stands_on_zero = !biped.is_posed && GROUNDED_ANKLE_HEIGHTS.contains(&(rest.y / leg));
        let target_height = self.target_origin.y / self.scale;
        let height = if same_skeleton
            && [measured, rest.y].iter().any(|height| (height - target_height).abs() < SAME_FLOOR_TOLERANCE * leg)
        {
            target_height
        } else if stands_on_zero && measured > rest.y + ELEVATED_CLIP_HEIGHT * leg {
            // The whole clip is in the air, or on top of something.
            rest.y
        } else {
            measured
        };
        // A capture's rest pose is wherever the actor stood, so travel is measured from the world's origin instead.
        let is_centred = !biped.is_posed && rest.with_y(0.0).length() < MAX_CENTRE_OFFSET * leg;
        self.source_origin = if is_centred { rest } else { DVec3::ZERO }.with_y(height);
    }

    pub(super) fn transform_point(&self, in_source: DVec3) -> DVec3 {
        self.target_origin + self.transform_vector(in_source - self.source_origin)
    }

    /// An offset or a velocity of the source, in the target's world.
    pub(super) fn transform_vector(&self, offset: DVec3) -> DVec3 {
        self.scale * offset + self.stride_offset(offset)
    }

    /// What the stride adds to that.
    pub(super) fn stride_offset(&self, offset: DVec3) -> DVec3 {
        offset.with_y(0.0) * (self.scale * (self.stride - 1.0))
    }
}
