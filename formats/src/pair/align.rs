//! Pins a scene to the world: at the primary, or at a warp point.

use super::{Interaction, Placement};

/// In metres. Roles that are closer than this give no direction.
const MIN_SEPARATION: f64 = 1e-3;

impl Interaction {
    /// Where the actor of a role must start a set, given where the primary's is.
    ///
    /// # Panics
    /// If there is no such set or role.
    pub fn align(&self, set: usize, role: usize, primary_to_world: Placement) -> Placement {
        let actor_to_scene =
            |role: usize| self.sets()[set].tracks[role].root_to_scene(0.0) * self.roles()[role].root_to_actor.inverse();
        primary_to_world * actor_to_scene(self.primary()).inverse() * actor_to_scene(role)
    }

    /// Where a warp point is if the actors, one for each role, start a set from these placements.
    ///
    /// # Panics
    /// If there is no such set or point, or there are too few actors.
    pub fn warp_point(&self, set: usize, point: usize, actors: &[Placement]) -> Placement {
        self.locate(set, point, |role| self.root_to_world(role, actors))
    }

    /// Where a role's root belongs at a time, given where a warp point is.
    pub(super) fn target(
        &self,
        set: usize,
        role: usize,
        seconds: f64,
        (point, to_world): (usize, Placement),
    ) -> Placement {
        let tracks = &self.sets()[set].tracks;
        let point_to_scene = self.locate(set, point, |role| tracks[role].root_to_scene(0.0));
        to_world * point_to_scene.inverse() * tracks[role].root_to_scene(seconds)
    }

    /// One rule serves the scene and the world, so actors that stand as the scene has them need no correction.
    fn locate(&self, set: usize, point: usize, root_of: impl Fn(usize) -> Placement) -> Placement {
        let rule = &self.warp_points()[point];
        let origin = root_of(rule.role) * self.sets()[set].point_to_root[point];
        let Some((other, fraction)) = rule.towards else { return origin };
        let offset = root_of(other).position - origin.position;
        let yaw = if offset.x.hypot(offset.z) < MIN_SEPARATION { origin.yaw } else { offset.x.atan2(offset.z) };
        Placement { position: origin.position + offset * fraction, yaw }
    }
}
