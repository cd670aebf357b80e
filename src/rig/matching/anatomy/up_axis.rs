//! Finds which way is up in a file's clips, from how the body stands in them.

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Setting};
use sinew_core::geometry::numbers::quantile;
use sinew_core::help;
use sinew_core::model::{NodeId, Role};

use crate::matching::Rig;

/// Frames taken from the clips, which is plenty for a vote.
const SAMPLES: usize = 64;
/// The cosine of about 40°. A body that is closer than this to an axis stands along it.
const STANDING_COSINE: f64 = 0.75;
/// As a fraction of the frames. A body that stands along Y this often has Y up, however long it lies down.
const MIN_UPRIGHT_FRAMES: f64 = 0.1;
/// As a fraction of the frames. It must stand along another axis this often for that to be up.
const MIN_SIDEWAYS_FRAMES: f64 = 0.3;
/// In leg lengths. The hips of a body that lies on a floor at Y = 0, or on a bed, are between these heights.
const LYING_HEIGHTS: [f64; 2] = [0.03, 0.8];
/// In leg lengths. Ankles that are this close to zero along an axis stand on a floor there.
const MAX_ANKLE_HEIGHT: f64 = 0.3;

/// What the clips of a humanoid show of their up axis, where that is not plainly Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpAxis {
    /// The body stands along this unit vector.
    Other(DVec3),
    /// The file states no axis, and the body never stands along Y. It is taken to be lying down along this one.
    Doubtful(DVec3),
}

impl UpAxis {
    pub fn of(Rig { skeleton, humanoid }: &Rig) -> Option<Self> {
        let (scene, space) = (skeleton.scene, skeleton.scene.source_space);
        if space.is_up_given || scene.clips.is_empty() || !space.is_capture && skeleton.stood_up_from.is_none() {
            return None;
        }
        let (thighs, feet) =
            (humanoid.both(Role::UpperLeg)?, humanoid.both(Role::Foot).or(humanoid.both(Role::LowerLeg))?);
        let samples = super::sample_clips(scene, SAMPLES).filter_map(|node_to_world| {
            let at = |joint: NodeId| node_to_world[skeleton.real(joint)].translation;
            let [legs, trunk] = humanoid.up_directions(at)?;
            Some(((legs + trunk).normalize_or_zero(), at(thighs[0]).midpoint(at(thighs[1])), feet.map(at)))
        });
        let samples: Vec<_> = samples.collect();
        let standing =
            |axis: DVec3| samples.iter().filter(|it| it.0.dot(axis) > STANDING_COSINE).count() as f64 / SAMPLES as f64;
        let others = [DVec3::NEG_X, DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z, DVec3::Z];
        let axis = others.into_iter().max_by(|&a, &b| standing(a).total_cmp(&standing(b)))?;
        if standing(DVec3::Y) >= MIN_UPRIGHT_FRAMES || standing(axis) < MIN_SIDEWAYS_FRAMES {
            return None;
        }
        let leg = skeleton.distance(thighs[0], feet[0]);
        let lies_on_floor = samples.iter().all(|it| (LYING_HEIGHTS[0]..LYING_HEIGHTS[1]).contains(&(it.1.y / leg)));
        let lower_foot = samples.iter().map(|it| it.2[0].dot(axis).min(it.2[1].dot(axis)));
        let stands_on_floor = quantile(lower_foot, 0.5)?.abs() < MAX_ANKLE_HEIGHT * leg;
        let is_up = skeleton.stood_up_from == Some(axis) || !lies_on_floor || stands_on_floor && axis == DVec3::Z;
        Some(if is_up { Self::Other(axis) } else { Self::Doubtful(axis) })
    }

    pub fn warning(self) -> Diagnostic {
        match self {
            Self::Other(axis) => {
                let message = format!("the body stands along {} in the clips, so that is taken as up", name_of(axis));
                Diagnostic::new("up-axis", message)
                    .help(help!["if it is meant to lie down, give ", Setting::UP.set_to("y")])
            }
            Self::Doubtful(axis) => {
                Diagnostic::new("up-axis", "the body lies down throughout the clips, and Y is taken as up")
                    .help(help!["if it is meant to stand, give ", Setting::UP.set_to(name_of(axis).to_lowercase())])
            }
        }
    }
}

/// `Z` or `-X`.
pub fn name_of(axis: DVec3) -> String {
    let index = axis.abs().max_position();
    format!("{}{}", if axis[index] < 0.0 { "-" } else { "" }, ["X", "Y", "Z"][index])
}
