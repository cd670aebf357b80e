//! Measures how much thicker each region is on the new body, with rays from inside it.
//!
//! Bounding boxes would count ears, brims and flared hems. Those stop only a few rays, which quantiles pass over.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use glam::{DAffine3, DMat3, DVec3};
use sinew_core::geometry::bvh::bounds;
use sinew_core::geometry::numbers::{mean, quantile};
use sinew_core::geometry::sphere::spiral;
use sinew_core::parallel::Parallel;

use super::SkinRegions;
use super::interior::{Wall, deepest_point, distance_out, median_point};
use crate::rebind::{RegionKind, Regions};

/// Where along a region's axis its rings of rays start. They keep away from the joints, where regions blend.
const STATIONS: [f64; 5] = [0.2, 0.35, 0.5, 0.65, 0.8];
const RAYS_PER_RING: usize = 24;
/// For a head, or a hand with no fingers, in all directions from its centre.
const RAYS_PER_SPHERE: usize = 160;
/// Each iteration moves the rays' origins nearer to the old region's centre.
const ITERATIONS: usize = 3;
/// A ray measures a side of its region if it is within this cosine of it, about 45°.
const MIN_SIDE_COSINE: f64 = 0.7;
/// Fewer rays than this have hit a strap or a seam, and measure nothing.
const MIN_RAYS_PER_SIDE: usize = 4;
/// The first rays into a head or a hand start this far from its joint towards its centre, which is inside both bodies.
const FIRST_ORIGIN: f64 = 0.2;
/// The room between skin and tight cloth, as a fraction of the body's size.
const EASE: f64 = 0.004;
/// A shoe's outline is this many times that far outside its foot's.
const SHOE_EASE: f64 = 2.0;
/// The fraction of a foot's length, from its tip, whose height is measured. Farther back, a boot rises into its shaft.
const TOE_LENGTH: f32 = 0.35;
/// A sole faces down over at least this fraction of its bounding rectangle.
const MIN_SOLE_AREA: f32 = 0.35;
/// Cloth shows the old body where it is tight, so this quantile of a side's ratios is taken for that of the skins.
const TIGHT_QUANTILE: f64 = 0.6;
/// Cloth is made smaller only if even this quantile of its region is loose. A skirt is tight at the hips alone.
const TIGHTEST_QUANTILE: f64 = 0.9;
/// Nor below this scale, since a cape is tight nowhere.
const MIN_CLOTH_SCALE: f64 = 0.7;
/// Cloth that needs more than this lies across a limb's axis, and not around it. A far stouter body needs about 3.
const MAX_CLOTH_SCALE: f64 = 6.0;
/// The same for cloth that stops less than a ring of rays, as the rim of a hood does at the neck.
const MAX_SCRAP_SCALE: f64 = 2.0;
/// What one iteration may scale by. More comes from rays that have gone astray.
const SCALES: RangeInclusive<f64> = 0.25..=4.0;
/// What the rays from a head's centre may scale by, on top of those from its joint. More means that they started
/// among the strands of a wig, and not inside it.
const END_CORRECTIONS: RangeInclusive<f64> = 0.3..=2.5;

/// What stands for the old body.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measured {
    Skin,
    /// The outfit's own inner surface.
    Cloth,
}

pub(super) struct Girths<'a> {
    pub(super) regions: &'a Regions,
    /// On the new skeleton, with its limbs at their new lengths.
    pub(super) old: &'a SkinRegions,
    pub(super) new: &'a SkinRegions,
    pub(super) measured: Measured,
    pub(super) size: f32,
}

/// One ray, with how far it runs to each surface.
struct Span {
    direction: DVec3,
    old: f64,
    new: f64,
}

impl Girths<'_> {
    /// The map from the old region to the new one.
    pub(super) fn per_region(&self) -> Vec<DAffine3> {
        let found: Vec<_> = (0..self.regions.all.len()).par_map(|region| match self.regions.axis(region) {
            _ if self.regions.all[region].kind == RegionKind::Foot => self.of_foot(region),
            [start, end] if start == end => self.of_end(region, start),
            axis => self.of_limb(region, axis),
        });
        // Cloth that barely reaches into a region goes on as the rest of it does.
        let limbs = found.iter().zip(&self.regions.all).filter(|(_, region)| !region.ends.is_empty());
        let usual = mean(limbs.filter_map(|(girth, _)| Some(girth.as_ref()?.matrix3.determinant().sqrt())));
        let unmeasured = |region: usize| {
            let ([start, end], scale) = (self.regions.axis(region), usual.unwrap_or(1.0));
            match (end - start).try_normalize() {
                Some(along) => scaling(start, frame_across(along), DVec3::new(scale, scale, 1.0), DVec3::ZERO),
                None => DAffine3::IDENTITY,
            }
        };
        found.iter().enumerate().map(|(region, girth)| girth.unwrap_or_else(|| unmeasured(region))).collect()
    }

    fn of_limb(&self, region: usize, [start, end]: [DVec3; 2]) -> Option<DAffine3> {
        let frame = frame_across((end - start).try_normalize()?);
        let ring = (0..RAYS_PER_RING).map(|step| (TAU * step as f64 / RAYS_PER_RING as f64).sin_cos());
        let ring = ring.map(|(sin, cos)| frame * DVec3::new(cos, sin, 0.0));
        let rays = STATIONS.iter().flat_map(|&along| ring.clone().map(move |it| (start.lerp(end, along), it)));
        let rays = Vec::from_iter(rays);
        let is_believed = |girth: &DAffine3| {
            let is_around = self.spans(region, &rays, *girth, Wall::Nearest).len() >= RAYS_PER_RING;
            let most = if is_around { MAX_CLOTH_SCALE } else { MAX_SCRAP_SCALE };
            [frame.x_axis, frame.y_axis].iter().all(|&across| girth.transform_vector3(across).length() <= most)
        };
        self.refined(region, &rays, (start, frame, 2), None)
            .filter(|it| self.measured == Measured::Skin || is_believed(it))
    }

    fn of_end(&self, region: usize, joint: DVec3) -> Option<DAffine3> {
        let centre = deepest_point(self.new, region)?;
        let from = |origin| Vec::from_iter(spiral(RAYS_PER_SPHERE, -1.0..1.0, 0.0).map(|it| (origin, it.as_dvec3())));
        let mut outwards = from(joint.lerp(centre, FIRST_ORIGIN));
        outwards.retain(|(_, direction)| direction.dot(centre - joint) > 0.0);
        // Near its joint, a head may hold the end of a neck, a mouth, or the underside of a solid wig.
        let spans = self.spans(region, &outwards, DAffine3::IDENTITY, Wall::Outermost);
        let scale = self.ratio(&Vec::from_iter(&spans))?.clamp(*SCALES.start(), *SCALES.end());
        let scale = if self.measured == Measured::Cloth { scale.max(MIN_CLOTH_SCALE) } else { scale };
        let first = scaling(joint, DMat3::IDENTITY, DVec3::splat(scale), DVec3::ZERO);
        let is_near_first = |girth: &DAffine3| {
            DVec3::AXES.iter().all(|&axis| END_CORRECTIONS.contains(&(girth.transform_vector3(axis).length() / scale)))
        };
        self.refined(region, &from(centre), (centre, DMat3::IDENTITY, 3), Some(first))
            .filter(is_near_first)
            .or(Some(first))
    }

    /// Scales and shifts along the first `count` axes of a frame, until the old surface meets the new on each side.
    fn refined(
        &self,
        region: usize,
        rays: &[(DVec3, DVec3)],
        (centre, frame, count): (DVec3, DMat3, usize),
        mut old_to_new: Option<DAffine3>,
    ) -> Option<DAffine3> {
        for _ in 0..ITERATIONS {
            let so_far = old_to_new.unwrap_or(DAffine3::IDENTITY);
            let spans = self.spans(region, rays, so_far, Wall::Nearest);
            let fits: Vec<_> = (0..count).map(|axis| self.across(&spans, frame.col(axis))).collect();
            let Some(usual) = mean(fits.iter().flatten().map(|fit| fit.0)) else { break };
            let (mut scales, mut shift) = (DVec3::ONE, DVec3::ZERO);
            for (axis, fit) in fits.into_iter().enumerate() {
                let (scale, offset) = fit.unwrap_or((usual, 0.0));
                let least = self.least_scale(&spans, (so_far.matrix3 * frame.col(axis)).length());
                scales[axis] = scale.clamp(least, *SCALES.end());
                shift[axis] = if scales[axis] == scale { offset } else { 0.0 };
            }
            old_to_new = Some(scaling(centre, frame, scales, shift) * so_far);
        }
        old_to_new
    }

    fn least_scale(&self, spans: &[Span], so_far: f64) -> f64 {
        let tightest = || quantile(spans.iter().map(|span| span.new / span.old), TIGHTEST_QUANTILE).unwrap_or(1.0);
        match self.measured {
            Measured::Skin => *SCALES.start(),
            Measured::Cloth => tightest().max(MIN_CLOTH_SCALE / so_far).min(1.0),
        }
    }

    /// The scale and the shift along one axis.
    fn across(&self, spans: &[Span], axis: DVec3) -> Option<(f64, f64)> {
        let extents = |side: DVec3| {
            let own: Vec<_> = spans.iter().filter(|span| span.direction.dot(side) > MIN_SIDE_COSINE).collect();
            let old = quantile(own.iter().map(|span| span.old * span.direction.dot(side)), 0.5)?;
            Some((old, old * self.ratio(&own)?))
        };
        match (extents(axis), extents(-axis)) {
            (Some(ahead), Some(behind)) => {
                let scale = (ahead.1 + behind.1) / (ahead.0 + behind.0);
                Some((scale, ahead.1 - scale * ahead.0))
            }
            (ahead, behind) => ahead.or(behind).map(|(old, new)| (new / old, 0.0)),
        }
    }

    fn ratio(&self, spans: &[&Span]) -> Option<f64> {
        let fraction = if self.measured == Measured::Cloth { TIGHT_QUANTILE } else { 0.5 };
        quantile(spans.iter().map(|span| span.new / span.old), fraction).filter(|_| spans.len() >= MIN_RAYS_PER_SIDE)
    }

    /// The rays that meet both surfaces, where the old one is seen through `old_to_new`.
    fn spans(&self, region: usize, rays: &[(DVec3, DVec3)], old_to_new: DAffine3, wall: Wall) -> Vec<Span> {
        let (new_to_old, is_cloth) = (old_to_new.inverse(), self.measured == Measured::Cloth);
        let old_wall = if is_cloth && wall == Wall::Nearest { Wall::Lining } else { wall };
        let span = |&(origin, direction): &(DVec3, DVec3)| {
            let new = distance_out(self.new, region, origin, direction, wall)?;
            let (origin, along) = (new_to_old.transform_point3(origin), new_to_old.transform_vector3(direction));
            let old = distance_out(self.old, region, origin, along.try_normalize()?, old_wall)? / along.length();
            Some(Span { direction, old, new: if is_cloth { new + EASE * f64::from(self.size) } else { new } })
        };
        rays.iter().filter_map(span).filter(|span| span.old > 0.0).collect()
    }

    /// Puts the old sole on the new one. A foot has no ears, and its outline measures it better than rays do.
    fn of_foot(&self, region: usize) -> Option<DAffine3> {
        let ankle = self.regions.axis(region)[0];
        let heading = (median_point(self.new, region)? - ankle).with_y(0.0).normalize_or(DVec3::Z);
        let frame = DMat3::from_cols(DVec3::Y.cross(heading), DVec3::Y, heading);
        let ([old_low, old_high], [mut low, mut high]) =
            (footprint(self.old, region, frame)?, footprint(self.new, region, frame)?);
        if self.measured == Measured::Cloth {
            let ease = EASE * f64::from(self.size);
            (low, high) = (low - DVec3::new(SHOE_EASE, 1.0, SHOE_EASE) * ease, high + SHOE_EASE * ease);
        }
        let scales =
            ((high - low) / (old_high - old_low)).clamp(DVec3::splat(*SCALES.start()), DVec3::splat(*SCALES.end()));
        let [from, to] = [(old_low, old_high), (low, high)].map(|(low, high)| low.midpoint(high).with_y(low.y));
        Some(scaling(frame * from, frame, scales, to - from)).filter(|girth| girth.is_finite())
    }
}

/// The corners of a box in a frame: the outline of a sole, from the floor to the top of the toes. The cuff of a pair
/// of trousers has no sole, and so no box.
fn footprint(surface: &SkinRegions, region: usize, frame: DMat3) -> Option<[DVec3; 2]> {
    let mesh = &surface.mesh;
    let own = surface.triangles_of(region);
    let in_frame = |point: usize| (frame.transpose() * mesh.points[point].as_dvec3()).as_vec3();
    let points: Vec<_> = own.iter().flat_map(|&triangle| mesh.corners(triangle)).map(in_frame).collect();
    let [low, high] = bounds(points.iter().copied());
    let toes = points.iter().filter(|at| at.z > high.z - TOE_LENGTH * (high.z - low.z));
    let top = toes.map(|at| at.y).reduce(f32::max)?;
    let [low, high] = bounds(points.iter().copied().filter(|at| at.y <= top));
    let underside = own.iter().map(|&it| mesh.area(it) * (-mesh.face_normals[it].y).max(0.0)).sum::<f32>();
    (underside > MIN_SOLE_AREA * (high.x - low.x) * (high.z - low.z)).then(|| [low.as_dvec3(), high.as_dvec3()])
}

/// A frame whose z is along a limb. Its y is as near to the front as it can be, since bodies are symmetric about that.
fn frame_across(along: DVec3) -> DMat3 {
    let front = if along.z.abs() < MIN_SIDE_COSINE { DVec3::Z } else { DVec3::Y };
    let side = front.cross(along).normalize();
    DMat3::from_cols(side, along.cross(side), along)
}

/// Scales about a centre and then shifts, along the axes of a frame.
fn scaling(centre: DVec3, frame: DMat3, scales: DVec3, shift: DVec3) -> DAffine3 {
    let linear = frame * DMat3::from_diagonal(scales) * frame.transpose();
    DAffine3::from_mat3_translation(linear, centre + frame * shift - linear * centre)
}
