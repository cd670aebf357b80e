//! Plays an interaction: one clock, a placement for every role, and signals as they join and leave.

use std::sync::Arc;

use super::{Interaction, Placement};

/// Tells the game to apply a role's hints, or to restore what they replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// The role of this number has started its clip.
    Joined(usize),
    /// The role of this number has reached the end of its clip.
    Left(usize),
    /// The role of this number has left before that.
    Interrupted(usize),
}

/// Where one role is. After it has left, this stays as it was then.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RoleState {
    /// Whether it has joined and not yet left.
    pub is_playing: bool,
    /// The time at which to sample its clip.
    pub seconds: f64,
    /// Where to put the game's actor.
    pub actor_to_world: Placement,
    /// Where to draw the sampled pose, which keeps the clip's own travel.
    pub clip_to_world: Placement,
}

/// One performance of an interaction at a time. Only [`new`](Self::new) allocates.
///
/// Every call that takes a set, a role or a warp point panics if there is none of that number.
#[derive(Debug)]
pub struct Playback {
    interaction: Arc<Interaction>,
    set: usize,
    clock: f64,
    roles: Box<[RoleState]>,
    point_to_world: Box<[Placement]>,
    /// Those of the last call, with room for every role to leave and to join.
    signals: Vec<Signal>,
}

impl Playback {
    /// A playback in which nobody plays yet. Pass an `Arc` to share one interaction among many.
    pub fn new(interaction: impl Into<Arc<Interaction>>) -> Self {
        let interaction = interaction.into();
        let (roles, points) = (interaction.roles().len(), interaction.warp_points().len());
        Self {
            interaction,
            set: 0,
            clock: 0.0,
            roles: vec![RoleState::default(); roles].into(),
            point_to_world: vec![Placement::IDENTITY; points].into(),
            signals: Vec::with_capacity(2 * roles),
        }
    }

    /// What it plays.
    pub fn interaction(&self) -> &Interaction {
        &self.interaction
    }

    /// Starts a set at time 0, with an actor for each role where it stands now. Whoever still plays is interrupted.
    ///
    /// A role with no window is not moved into line: put it where [`Interaction::align`] says.
    pub fn start(&mut self, set: usize, actors: &[Placement]) -> &[Signal] {
        self.stop();
        (self.set, self.clock) = (set, 0.0);
        for (point, to_world) in self.point_to_world.iter_mut().enumerate() {
            *to_world = self.interaction.warp_point(set, point, actors);
        }
        for role in 0..self.roles.len() {
            (self.roles[role].is_playing, self.roles[role].seconds) = (true, 0.0);
            self.set_root(role, self.interaction.root_to_world(role, actors));
            self.signals.push(Signal::Joined(role));
        }
        &self.signals
    }

    /// Moves the clock on, and every role with it. A step that is not positive moves nothing.
    pub fn advance(&mut self, seconds: f64) -> &[Signal] {
        self.signals.clear();
        self.clock += seconds.max(0.0);
        for role in 0..self.roles.len() {
            let RoleState { is_playing: true, seconds: mut reached, actor_to_world, .. } = self.roles[role] else {
                continue;
            };
            let track = &self.interaction.sets()[self.set].tracks[role];
            let (now, mut root) =
                (self.clock.min(track.path.duration()), actor_to_world * self.interaction.roles()[role].root_to_actor);
            for window in &track.windows {
                let end = window.warp.window().end;
                if reached < end.min(now) {
                    let target =
                        self.interaction.target(self.set, role, end, (window.point, self.point_to_world[window.point]));
                    root = window.warp.advance(&track.path, root, reached, end.min(now), target);
                    reached = end.min(now);
                }
            }
            let (root, is_playing) = (root * track.path.travel(reached, now), now < track.path.duration());
            (self.roles[role].is_playing, self.roles[role].seconds) = (is_playing, now);
            self.set_root(role, root);
            self.signals.extend((!is_playing).then_some(Signal::Left(role)));
        }
        &self.signals
    }

    /// Interrupts one role, if it still plays. The others go on.
    pub fn leave(&mut self, role: usize) -> &[Signal] {
        self.interrupt(role..role + 1)
    }

    /// Interrupts every role that still plays.
    pub fn stop(&mut self) -> &[Signal] {
        self.interrupt(0..self.roles.len())
    }

    /// Where a role is now.
    pub fn role(&self, role: usize) -> RoleState {
        self.roles[role]
    }

    /// Says where an actor really is, after a collision or on a moving floor. An open window makes up the difference.
    pub fn set_actor(&mut self, role: usize, actor_to_world: Placement) {
        self.set_root(role, actor_to_world * self.interaction.roles()[role].root_to_actor);
    }

    /// Moves a warp point from where [`start`](Self::start) found it. Call it every frame for a target that moves.
    pub fn set_warp_point(&mut self, point: usize, point_to_world: Placement) {
        self.point_to_world[point] = point_to_world;
    }

    fn interrupt(&mut self, roles: std::ops::Range<usize>) -> &[Signal] {
        self.signals.clear();
        for role in roles {
            if std::mem::take(&mut self.roles[role].is_playing) {
                self.signals.push(Signal::Interrupted(role));
            }
        }
        &self.signals
    }

    fn set_root(&mut self, role: usize, root_to_world: Placement) {
        let (state, path) = (&mut self.roles[role], &self.interaction.sets()[self.set].tracks[role].path);
        state.actor_to_world = root_to_world * self.interaction.roles()[role].root_to_actor.inverse();
        state.clip_to_world = root_to_world * path.root_to_clip(state.seconds).inverse();
    }
}
