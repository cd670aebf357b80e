//! What a `.pair` file holds.

use super::{Criterion, Placement, RootPath, Warp};
use crate::error::{Result, require};

/// The format's limit on a set's weight, which a file holds in single precision.
const MAX_WEIGHT: f64 = 1e30;

/// One part in an interaction, which a character or a prop plays.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Role {
    /// What the game knows it by.
    pub name: String,
    /// Its `.rig` file, from the folder of the `.pair` file and with `/` between folders. Empty for a prop that is only
    /// markers.
    pub rig: String,
    /// Where the root is on the game's actor: 90 cm below the centre of a capsule, say.
    pub root_to_actor: Placement,
}

/// How the game should move an actor while it plays a role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Movement {
    /// As it did before.
    #[default]
    Unchanged,
    /// On the ground.
    Walking,
    /// Free of gravity, because the root leaves the ground.
    Flying,
}

/// A warp towards the placement that the scene has for a role, given where a warp point is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// An index into [`Interaction::warp_points`].
    pub point: usize,
    /// Measured on the track's path.
    pub warp: Warp,
}

impl Window {
    /// A window that warps to a point.
    pub fn new(point: usize, warp: Warp) -> Self {
        Self { point, warp }
    }
}

/// What one role does in one set.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// Its `.clip` file, named as [`Role::rig`] is. Empty for a prop that does not move.
    pub clip: String,
    /// Where the clip's space is in the scene.
    pub clip_to_scene: Placement,
    /// The role leaves when this ends.
    pub path: RootPath,
    /// All must pass for the set to be chosen.
    pub criteria: Vec<Criterion>,
    /// In order of time. They do not overlap.
    pub windows: Vec<Window>,
    /// Whether the game should let the actor pass through those of the other roles.
    pub ignores_collisions: bool,
    /// How the game should move it.
    pub movement: Movement,
}

impl Track {
    pub(super) fn root_to_scene(&self, seconds: f64) -> Placement {
        self.clip_to_scene * self.path.root_to_clip(seconds)
    }
}

/// One way of playing an interaction: a clip for each role.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Set {
    /// What the game knows it by.
    pub name: String,
    /// How often it is chosen, against the other sets whose criteria pass.
    pub weight: f64,
    /// One for each of [`Interaction::roles`].
    pub tracks: Vec<Track>,
    /// For each of [`Interaction::warp_points`], its placement on its role's root as the set starts. That is where
    /// a point's bone or socket comes in.
    pub point_to_root: Vec<Placement>,
}

impl Set {
    /// That of its longest track, in seconds.
    pub fn duration(&self) -> f64 {
        self.tracks.iter().map(|track| track.path.duration()).fold(0.0, f64::max)
    }
}

/// A warp target that is found from where the actors stand, and that the scene is pinned to.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WarpPoint {
    /// What the game knows it by.
    pub name: String,
    /// The role that it is at, or starts from.
    pub role: usize,
    /// Another role, and the fraction of the way to it. Such a point faces that role.
    pub towards: Option<(usize, f64)>,
}

/// Roles, and the sets of clips that they can play together. Once it is made, nothing here allocates.
#[derive(Clone, Debug, PartialEq)]
pub struct Interaction {
    roles: Vec<Role>,
    primary: usize,
    warp_points: Vec<WarpPoint>,
    sets: Vec<Set>,
}

impl Interaction {
    /// An interaction with these parts, if they obey the format.
    pub fn new(roles: Vec<Role>, primary: usize, warp_points: Vec<WarpPoint>, sets: Vec<Set>) -> Result<Self> {
        let mut named = warp_points.iter().flat_map(|point| [point.role, point.towards.map_or(0, |(role, _)| role)]);
        require(primary < roles.len() && named.all(|role| role < roles.len()), "a role does not exist")?;
        let mut fractions = warp_points.iter().filter_map(|point| point.towards);
        require(
            fractions.all(|(_, fraction)| (0.0..=1.0).contains(&fraction)),
            "a warp point is not between its roles",
        )?;
        require(!sets.is_empty(), "there are no sets")?;
        for set in &sets {
            require((0.0..=MAX_WEIGHT).contains(&set.weight), "a weight is negative or too large")?;
            let fits = set.tracks.len() == roles.len() && set.point_to_root.len() == warp_points.len();
            require(fits, "a set does not fit the roles and the warp points")?;
            let offsets = set.tracks.iter().map(|track| &track.clip_to_scene).chain(&set.point_to_root);
            let mut offsets = offsets.chain(roles.iter().map(|role| &role.root_to_actor));
            require(offsets.all(|offset| offset.is_finite()), "a number is not finite")?;
            set.tracks.iter().try_for_each(|track| check_windows(track, warp_points.len()))?;
        }
        Ok(Self { roles, primary, warp_points, sets })
    }

    /// In the order that actors are given in.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// The role that the others are measured from and lined up with.
    pub fn primary(&self) -> usize {
        self.primary
    }

    /// The targets that windows warp to.
    pub fn warp_points(&self) -> &[WarpPoint] {
        &self.warp_points
    }

    /// At least one.
    pub fn sets(&self) -> &[Set] {
        &self.sets
    }

    pub(super) fn root_to_world(&self, role: usize, actors: &[Placement]) -> Placement {
        actors[role] * self.roles[role].root_to_actor
    }
}

fn check_windows(track: &Track, points: usize) -> Result<()> {
    let mut free_from = 0.0;
    for Window { point, warp } in &track.windows {
        require(*point < points, "a warp point does not exist")?;
        require(free_from <= warp.window().start, "windows overlap or are out of order")?;
        free_from = warp.window().end;
    }
    require(free_from <= track.path.duration(), "a window reaches outside its clip")
}
