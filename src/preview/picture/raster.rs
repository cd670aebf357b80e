//! Fills triangles. Each pixel has eight samples of coverage and depth, and is shaded once per triangle.

use std::borrow::Cow;

use glam::{DVec3, Mat3, UVec2, Vec2, Vec3, Vec4};
use sinew_core::model::AlphaMode;
use sinew_core::parallel::Parallel;
use sinew_dress::wardrobe::srgb_pixel;

use super::camera::Camera;
use super::canvas::Canvas;
use super::floor::Floor;
use super::paint::{Paint, Spot};

/// The rows that one thread fills at a time.
const BAND: usize = 16;
/// What is closer to the camera than this share of its distance is cut off.
const NEAR: f32 = 0.05;
/// Where the samples lie in a pixel, in sixteenths. No two share a row or a column.
const SAMPLES_X: [Vec4; 2] = [Vec4::new(9.0, 7.0, 13.0, 5.0), Vec4::new(3.0, 1.0, 11.0, 15.0)];
const SAMPLES_Y: [Vec4; 2] = [Vec4::new(5.0, 11.0, 9.0, 3.0), Vec4::new(13.0, 7.0, 15.0, 1.0)];

/// Triangles that share a paint, in the world. An attribute is empty or has a value per vertex.
pub(super) struct Batch<'a> {
    pub positions: Vec<DVec3>,
    pub normals: Vec<Vec3>,
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub uvs: &'a [Vec2],
    pub colors: Cow<'a, [Vec4]>,
    pub paint: &'a Paint<'a>,
    /// Whether its triangles are clockwise from the front.
    pub is_mirrored: bool,
    /// Whether it shows through all that is not.
    pub is_overlay: bool,
    /// Whether its colours are dulled, so that an overlay stands out.
    pub is_dimmed: bool,
}

/// A triangle on the screen.
struct Facet<'a> {
    batch: &'a Batch<'a>,
    corners: [u32; 3],
    pixels: [Vec2; 3],
    /// Per point, the reciprocal of its depth.
    nearness: Vec3,
    /// Per point, its shares of the corners over its depth. The points are the corners, unless it was cut.
    point_to_corners: Mat3,
    is_back: bool,
}

#[derive(Clone)]
struct Pixel {
    colors: [Vec3; 8],
    nearness: [Vec4; 2],
}

pub(super) fn render(batches: &[Batch], camera: &Camera, floor: &Floor, size: UVec2) -> Canvas {
    let mut facets: Vec<_> = batches.iter().flat_map(|batch| facets_of(batch, camera)).collect();
    // Opaque ones keep their order; those that blend go from back to front.
    let order = |facet: &Facet| {
        let blends = facet.batch.paint.alpha == AlphaMode::Blend;
        (facet.batch.is_overlay, blends.then(|| facet.nearness.element_sum().to_bits()))
    };
    facets.sort_by_key(order);
    let mut bands = vec![Vec::new(); (size.y as usize).div_ceil(BAND)];
    for facet in &facets {
        let (least, most) = facet.bounds();
        let rows = bands.iter_mut().take((most.y as usize / BAND).saturating_add(1)).skip(least.y as usize / BAND);
        rows.for_each(|band| band.push(facet));
    }

    let (mut canvas, width) = (Canvas::new(size), size.x as usize);
    canvas.pixels.chunks_mut(width * BAND).zip(bands).enumerate().par_for_each(|(band, (out, facets))| {
        let top = band * BAND;
        let behind = |n: usize| floor.color(camera, Vec2::new((n % width) as f32, (top + n / width) as f32) + 0.5);
        let blank = |n| Pixel { colors: [behind(n); 8], nearness: [Vec4::ZERO; 2] };
        let mut pixels: Vec<_> = (0..out.len()).map(blank).collect();
        for layer in facets.chunk_by(|a, b| a.batch.is_overlay == b.batch.is_overlay) {
            layer.iter().for_each(|facet| facet.fill(&mut pixels, width, top, camera, floor));
            pixels.iter_mut().for_each(|pixel| pixel.nearness = [Vec4::ZERO; 2]);
        }
        out.iter_mut().zip(pixels).for_each(|(out, pixel)| *out = srgb_pixel(pixel.colors.iter().sum::<Vec3>() / 8.0));
    });
    canvas
}

fn facets_of<'a>(batch: &'a Batch, camera: &Camera) -> Vec<Facet<'a>> {
    let in_view: Vec<_> = batch.positions.iter().map(|&position| camera.point_in_view(position)).collect();
    let mut facets = Vec::new();
    for &corners in batch.triangles.iter() {
        let points = corners.map(|corner| in_view[corner as usize]);
        let mut add = |cut: [(Vec3, Vec3); 3]| {
            let mut pixels = cut.map(|(point, _)| camera.project(point));
            let area = (pixels[1] - pixels[0]).perp_dot(pixels[2] - pixels[0]);
            // The screen's Y goes down, so what faces the camera has a negative area.
            let is_back = (area > 0.0) != batch.is_mirrored;
            if area.is_normal() && (!is_back || batch.paint.is_double_sided) {
                let mut shares = cut.map(|(point, shares)| shares / -point.z);
                if area < 0.0 {
                    pixels.swap(1, 2);
                    shares.swap(1, 2);
                }
                let nearness = Vec3::from(shares.map(Vec3::element_sum));
                let point_to_corners = Mat3::from_cols(shares[0], shares[1], shares[2]);
                facets.push(Facet { batch, corners, pixels, nearness, point_to_corners, is_back });
            }
        };
        if points.iter().all(|point| point.z <= -NEAR) {
            add(std::array::from_fn(|corner| (points[corner], Vec3::AXES[corner])));
        } else {
            let outline = beyond_near_plane(points);
            (2..outline.len()).for_each(|last| add([outline[0], outline[last - 1], outline[last]]));
        }
    }
    facets
}

/// The part of a triangle that is not too close, as points with their shares of its corners.
fn beyond_near_plane(points: [Vec3; 3]) -> Vec<(Vec3, Vec3)> {
    let mut outline = Vec::new();
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        let [here, there] = [from, to].map(|corner| -NEAR - points[corner].z);
        if here >= 0.0 {
            outline.push((points[from], Vec3::AXES[from]));
        }
        if here * there < 0.0 {
            let share = here / (here - there);
            outline.push((
                points[from].lerp(points[to], share).with_z(-NEAR),
                Vec3::AXES[from].lerp(Vec3::AXES[to], share),
            ));
        }
    }
    outline
}

impl Facet<'_> {
    fn bounds(&self) -> (Vec2, Vec2) {
        let [a, b, c] = self.pixels;
        (a.min(b).min(c), a.max(b).max(c))
    }

    /// Fills its part of a band of rows that starts at `top`.
    fn fill(&self, pixels: &mut [Pixel], width: usize, top: usize, camera: &Camera, floor: &Floor) {
        let (least, most) = self.bounds();
        let paint = self.batch.paint;
        let footprint = self.footprint();
        for y in (least.y as usize).max(top)..(most.y.ceil() as usize).min(top + pixels.len() / width) {
            let (left, right) = self.span(y as f32, least.x, most.x);
            for x in left as usize..(right.ceil() as usize).min(width) {
                let pixel = &mut pixels[(y - top) * width + x];
                let (mut covered, mut sum, mut nearness) = (0u8, Vec3::ZERO, [Vec4::ZERO; 2]);
                for half in 0..2 {
                    let areas = self.areas(SAMPLES_X[half] / 16.0 + x as f32, SAMPLES_Y[half] / 16.0 + y as f32);
                    let inside = areas[0].min(areas[1]).min(areas[2]).cmpge(Vec4::ZERO);
                    if !inside.any() {
                        continue;
                    }
                    let weighted = areas[0] * self.nearness.x + areas[1] * self.nearness.y + areas[2] * self.nearness.z;
                    nearness[half] = weighted / (areas[0] + areas[1] + areas[2]);
                    let seen = (inside & nearness[half].cmpge(pixel.nearness[half])).bitmask();
                    for lane in (0..4).filter(|lane| seen >> lane & 1 == 1) {
                        let shares = Vec3::new(areas[0][lane], areas[1][lane], areas[2][lane]);
                        if paint.is_solid_at(|| self.spot(shares, footprint)) {
                            covered |= 1 << (half * 4 + lane);
                            sum += shares;
                        }
                    }
                }
                if covered == 0 {
                    continue;
                }
                let color = self.shade(sum, footprint, camera, floor);
                for sample in (0..8).filter(|sample| covered >> sample & 1 == 1) {
                    pixel.colors[sample] = pixel.colors[sample].lerp(color.truncate(), color.w);
                    if paint.alpha != AlphaMode::Blend {
                        pixel.nearness[sample / 4][sample % 4] = nearness[sample / 4][sample % 4];
                    }
                }
            }
        }
    }

    /// Narrows the ends of the row from `y` to `y + 1` to what a long, slanting facet can touch of it.
    fn span(&self, y: f32, mut left: f32, mut right: f32) -> (f32, f32) {
        if right - left > 4.0 {
            for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (self.pixels[from], self.pixels[to])) {
                let [upper, lower] = [y, y + 1.0].map(|y| from.x + (y - from.y) * (to.x - from.x) / (to.y - from.y));
                if to.y - from.y > 0.5 {
                    right = right.min(upper.max(lower) + 0.5);
                } else if from.y - to.y > 0.5 {
                    left = left.max(upper.min(lower) - 0.5);
                }
            }
        }
        (left, right)
    }

    /// For four samples, twice the area opposite each point. Two facets get exactly opposite values for a shared edge.
    fn areas(&self, x: Vec4, y: Vec4) -> [Vec4; 3] {
        let [a, b, c] = self.pixels;
        let area = |from: Vec2, to: Vec2| (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x);
        [area(b, c), area(c, a), area(a, b)]
    }

    /// The area of texture coordinates that a pixel takes in.
    fn footprint(&self) -> f32 {
        if self.batch.uvs.is_empty() {
            return 0.0;
        }
        let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
        area(self.corners.map(|corner| self.batch.uvs[corner as usize])) / area(self.pixels)
    }

    fn corner_shares(&self, areas: Vec3) -> Vec3 {
        let shares = self.point_to_corners * areas;
        shares / shares.element_sum()
    }

    fn spot(&self, areas: Vec3, footprint: f32) -> Spot {
        let (shares, [a, b, c]) = (self.corner_shares(areas), self.corners.map(|corner| corner as usize));
        let Batch { uvs, colors, .. } = self.batch;
        Spot {
            uv: if uvs.is_empty() { Vec2::ZERO } else { uvs[a] * shares.x + uvs[b] * shares.y + uvs[c] * shares.z },
            color: if colors.is_empty() {
                Vec4::ONE
            } else {
                colors[a] * shares.x + colors[b] * shares.y + colors[c] * shares.z
            },
            footprint,
        }
    }

    fn shade(&self, areas: Vec3, footprint: f32, camera: &Camera, floor: &Floor) -> Vec4 {
        let (shares, [a, b, c]) = (self.corner_shares(areas), self.corners.map(|corner| corner as usize));
        let Batch { positions, normals, paint, is_mirrored, .. } = self.batch;
        let normal = if normals.is_empty() {
            (positions[b] - positions[a]).cross(positions[c] - positions[a]) * if *is_mirrored { -1.0 } else { 1.0 }
        } else {
            (normals[a] * shares.x + normals[b] * shares.y + normals[c] * shares.z).as_dvec3()
        };
        let normal = normal.normalize_or(DVec3::Y) * if self.is_back { -1.0 } else { 1.0 };
        let color = paint.shade(&self.spot(areas, footprint), camera.direction_in_view(normal));
        let height = DVec3::new(positions[a].y, positions[b].y, positions[c].y).dot(shares.as_dvec3());
        let dimming = if self.batch.is_dimmed { 0.45 } else { 0.0 };
        floor.veil(color.truncate().lerp(Vec3::splat(0.2), dimming), height).extend(color.w)
    }
}
