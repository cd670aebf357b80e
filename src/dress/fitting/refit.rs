//! Moves a garment by the difference between the body that it was made for and the one that wears it.

use glam::Vec3;
use sinew_core::diagnostic::Result;
use sinew_core::geometry::fields::Blur;
use sinew_core::geometry::shell::{Shell, point_and_face_normals};
use sinew_core::model::{NodeId, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{Binding, Trinkets};
use super::surface::{Pulls, Surface, shared_weight};
use super::wearer::{REACH, Wearer};
use crate::rebind::{Handling, rebind_in_place};

/// The blur of each round of wrapping, as shares of the body's size: the build first, and then the detail.
const BLURS: [f32; 2] = [0.04, 0.015];
const ROUNDS_PER_BLUR: usize = 4;
/// Places on two bodies correspond only if their normals are within this cosine...
const ALIKE_NORMALS: f32 = 0.4;
/// ...and they have this much weight in common.
const ALIKE_WEIGHTS: f32 = 0.15;

/// Another body on the wearer's skeleton, and the move that takes each of its points to the wearer's skin.
pub(super) struct Reshaping {
    old_skin: Shell,
    moves: Vec<Vec3>,
}

impl Reshaping {
    pub(super) fn new(scene: &Scene, wearer: &Wearer, made_for: &Scene) -> Result<Self> {
        let mut both = scene.clone();
        let handling = Handling { fold: true, ..Handling::default() };
        let report = rebind_in_place(&mut both, std::slice::from_ref(made_for), &[handling])?.value;
        let old = Wearer::new(&both, &report.outfits[0].nodes).map_err(|error| error.in_source_of(made_for))?;
        let pose = old.unshaped(&both);
        let (old_skin, new_skin) = (old.surface.shell(&both, &pose), wearer.surface.shell(&both, &pose));
        let moves = if old_skin.triangles == new_skin.triangles && old_skin.points.len() == new_skin.points.len() {
            new_skin.points.iter().zip(&old_skin.points).map(|(new, old)| new - old).collect()
        } else {
            wrap((&old_skin, &old.surface.pulls(&both)), (&new_skin, &wearer.surface.pulls(&both)), wearer.size)
        };
        Ok(Self { old_skin, moves })
    }

    /// Returns the longest move.
    pub(super) fn apply(&self, scene: &mut Scene, wearer: &Wearer, parts: &[NodeId]) -> f32 {
        let pose = wearer.unshaped(scene);
        let garment = Surface::new(scene, parts, &pose);
        let cloth = garment.shell(scene, &pose);
        let mut moves = Binding::new(&self.old_skin, &cloth, wearer.size).carry(&self.moves);
        Trinkets::of(&cloth, wearer.size).keep_rigid(&mut moves);
        garment.displace(scene, &pose, &moves);
        longest(&moves)
    }
}

pub(super) fn longest(moves: &[Vec3]) -> f32 {
    moves.iter().map(|by| by.length()).fold(0.0, f32::max)
}

/// Draws one skin onto another that has different triangles.
fn wrap((old, old_pulls): (&Shell, &[Pulls]), (new, new_pulls): (&Shell, &[Pulls]), size: f32) -> Vec<Vec3> {
    let mut points = old.points.clone();
    for blur in BLURS.map(|radius| Blur::new(old, radius * size)) {
        for _ in 0..ROUNDS_PER_BLUR {
            let normals = point_and_face_normals(&points, &old.triangles).0;
            let gap = |point: usize| {
                let corresponds = |triangle: usize| {
                    let moves_alike =
                        |corner: &usize| shared_weight(&old_pulls[point], &new_pulls[*corner]) > ALIKE_WEIGHTS;
                    new.face_normals[triangle].dot(normals[point]) > ALIKE_NORMALS
                        && new.corners(triangle).iter().any(moves_alike)
                };
                let place = new.tree.closest(points[point], REACH * size, corresponds);
                place.map_or(Vec3::ZERO, |place| new.blend(&new.points, &place) - points[point])
            };
            let steps = blur.apply(&(0..points.len()).par_map(gap));
            points.iter_mut().zip(steps).for_each(|(point, step)| *point += step);
        }
    }
    points.iter().zip(&old.points).map(|(to, from)| to - from).collect()
}
