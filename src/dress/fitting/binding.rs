//! Carries values from the body to a garment: directly where the cloth lies on the skin, and smoothly in between.

use glam::Vec3;
use sinew_core::geometry::bvh::{Closest, bounds};
use sinew_core::geometry::fields::Inpainter;
use sinew_core::geometry::graph::islands;
use sinew_core::geometry::shell::Shell;
use sinew_core::parallel::Parallel;

/// Cloth lies on the skin within this share of the garment's diagonal...
const NEAR: f32 = 0.05;
/// ...if their normals are within this cosine, or opposite as in a lining.
const PARALLEL: f32 = 0.82;
/// The nearest points count as near, up to this share of them all, however loose the garment is.
const ALWAYS_NEAR: f32 = 0.1;
/// A separate piece under this share of the body's size is a button or a buckle, and keeps its shape.
const TRINKET: f32 = 0.025;

pub(super) struct Binding<'a> {
    skin: &'a Shell,
    cloth: &'a Shell,
    /// Per point of the cloth: the closest skin.
    anchors: Vec<Closest>,
    inpainter: Inpainter,
    /// The points of pieces that touch the skin nowhere, each with the closest place on a piece that does.
    riders: Vec<(usize, Closest)>,
    /// The share of the points that lie on the skin.
    pub(super) matched: f64,
}

impl<'a> Binding<'a> {
    pub(super) fn new(skin: &'a Shell, cloth: &'a Shell, body_size: f32) -> Self {
        let anchors = closest_places(skin, &cloth.points);
        let [low, high] = bounds(cloth.points.iter().copied());
        let near = (NEAR * low.distance(high)).max(distance_at_share(&anchors, ALWAYS_NEAR));
        let lies_on_skin = |(anchor, normal): (&Closest, &Vec3)| {
            anchor.distance <= near && skin.normal_at(anchor).dot(*normal).abs() >= PARALLEL
        };
        let mut is_known: Vec<_> = anchors.iter().zip(&cloth.normals).map(lies_on_skin).collect();
        let matched = is_known.iter().filter(|known| **known).count() as f64 / is_known.len().max(1) as f64;
        if matched == 0.0 {
            is_known = anchors.iter().map(|anchor| anchor.distance <= near).collect();
        }

        let island_of = islands(cloth.points.len(), &cloth.triangles);
        let mut touches = vec![false; island_of.len()];
        island_of.iter().zip(&is_known).for_each(|(&island, &known)| touches[island] |= known);
        let adrift: Vec<_> = (0..island_of.len()).filter(|&point| !touches[island_of[point]]).collect();
        adrift.iter().for_each(|&point| is_known[point] = true);
        let carries = |triangle: usize| touches[island_of[cloth.corners(triangle)[0]]];
        let ride =
            |&point: &usize| Some((point, cloth.tree.closest(cloth.points[point], anchors[point].distance, carries)?));
        let riders = adrift.iter().par_flat_map(ride);
        Self { skin, cloth, inpainter: Inpainter::new(cloth, &is_known, body_size), anchors, riders, matched }
    }

    pub(super) fn comes_within(&self, distance: f32) -> bool {
        self.anchors.iter().any(|anchor| anchor.distance <= distance)
    }

    /// The corners of the skin that the cloth is closest to.
    pub(super) fn skin_points(&self) -> impl Iterator<Item = usize> {
        self.anchors.iter().flat_map(|anchor| self.skin.corners(anchor.triangle))
    }

    /// From a value per point of the skin to one per point of the cloth.
    pub(super) fn carry(&self, on_skin: &[Vec3]) -> Vec<Vec3> {
        let mut values: Vec<_> = self.anchors.iter().map(|anchor| self.skin.blend(on_skin, anchor)).collect();
        self.inpainter.fill(&mut values);
        self.riders.iter().for_each(|(point, place)| values[*point] = self.cloth.blend(&values, place));
        values
    }
}

/// The closest place on a surface, which must have triangles, for each point.
pub(super) fn closest_places(surface: &Shell, points: &[Vec3]) -> Vec<Closest> {
    let out_of_range = Closest { triangle: 0, shares: Vec3::X, distance: f32::MAX };
    points.iter().par_map(|&point| surface.tree.closest(point, f32::INFINITY, |_| true).unwrap_or(out_of_range))
}

/// The distance that a share of the places are within.
pub(super) fn distance_at_share(places: &[Closest], share: f32) -> f32 {
    let mut distances: Vec<_> = places.iter().map(|place| place.distance).collect();
    distances.sort_unstable_by(f32::total_cmp);
    distances.get((distances.len() as f32 * share) as usize).copied().unwrap_or(0.0)
}

/// The points of each small, separate piece of a garment.
pub(super) struct Trinkets(Vec<Vec<usize>>);

impl Trinkets {
    pub(super) fn of(cloth: &Shell, body_size: f32) -> Self {
        let mut pieces = vec![Vec::new(); cloth.points.len()];
        for (point, island) in islands(cloth.points.len(), &cloth.triangles).into_iter().enumerate() {
            pieces[island].push(point);
        }
        pieces.retain(|piece| {
            let [low, high] = bounds(piece.iter().map(|&point| cloth.points[point]));
            !piece.is_empty() && low.distance(high) < TRINKET * body_size
        });
        Self(pieces)
    }

    /// Gives all the points of each piece their mean move.
    pub(super) fn keep_rigid(&self, moves: &mut [Vec3]) {
        for piece in &self.0 {
            let mean = piece.iter().map(|&point| moves[point]).sum::<Vec3>() / piece.len() as f32;
            piece.iter().for_each(|&point| moves[point] = mean);
        }
    }
}
