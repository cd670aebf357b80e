//! Rasterises triangles with 8× multisampling: each pixel has eight samples of coverage and depth, and is shaded once
//! per triangle.

use std::borrow::Cow;

use glam::{DVec3, Mat3, UVec2, Vec2, Vec3, Vec4};
use sinew_core::model::AlphaMode;
use sinew_core::parallel::Parallel;
use sinew_dress::wardrobe::srgb_pixel;

use super::camera::Camera;
use super::canvas::Canvas;
use super::floor::Floor;
use super::shading::{Fragment, Shader};

/// The rows that one thread fills at a time. It is few, so that even a small frame has work for every core.
const BAND_ROWS: usize = 16;
/// The near plane, as a fraction of the camera's distance from its target.
const NEAR_PLANE: f32 = 0.05;
/// Where the samples lie in a pixel, in sixteenths. No two share a row or a column.
const SAMPLES_X: [Vec4; 2] = [Vec4::new(9.0, 7.0, 13.0, 5.0), Vec4::new(3.0, 1.0, 11.0, 15.0)];
const SAMPLES_Y: [Vec4; 2] = [Vec4::new(5.0, 11.0, 9.0, 3.0), Vec4::new(13.0, 7.0, 15.0, 1.0)];
/// How far a dimmed batch is blended towards [`DIM_GREY`], so that a skeleton stands out over it.
const DIMMING: f32 = 0.45;
/// In linear RGB.
const DIM_GREY: Vec3 = Vec3::splat(0.2);
/// In pixels. A narrower triangle has too few empty pixels in a row to be worth skipping.
const MIN_NARROWED_WIDTH: f32 = 4.0;

/// Triangles that share a shader, in world space. An attribute is empty or has a value per vertex.
pub(super) struct Batch<'a> {
    pub positions: Vec<DVec3>,
    pub normals: Vec<Vec3>,
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub uvs: &'a [Vec2],
    pub colors: Cow<'a, [Vec4]>,
    pub shader: &'a Shader<'a>,
    /// Whether its triangles are clockwise from the front.
    pub is_mirrored: bool,
    /// Whether it is drawn over all batches that are not overlays.
    pub is_overlay: bool,
    /// Whether its colours are dulled, so that an overlay stands out.
    pub is_dimmed: bool,
}

/// A triangle in screen space, after clipping.
struct ScreenTriangle<'a> {
    batch: &'a Batch<'a>,
    corners: [u32; 3],
    pixels: [Vec2; 3],
    /// Per point, the reciprocal of its depth.
    inverse_depth: Vec3,
    /// Per point, its barycentrics over its depth, for perspective-correct interpolation. The points are the corners,
    /// unless it was clipped.
    point_to_corners: Mat3,
    is_back: bool,
}

#[derive(Clone)]
struct Pixel {
    colors: [Vec3; 8],
    inverse_depth: [Vec4; 2],
}

pub(super) fn render(batches: &[Batch], camera: &Camera, floor: &Floor, size: UVec2) -> Canvas {
    let mut triangles: Vec<_> = batches.iter().flat_map(|batch| project(batch, camera)).collect();
    // Opaque ones keep their order; those that blend go from back to front.
    let order = |triangle: &ScreenTriangle| {
        let blends = triangle.batch.shader.alpha == AlphaMode::Blend;
        (triangle.batch.is_overlay, blends.then(|| triangle.inverse_depth.element_sum().to_bits()))
    };
    triangles.sort_by_key(order);
    let mut bands = vec![Vec::new(); (size.y as usize).div_ceil(BAND_ROWS)];
    for triangle in &triangles {
        let (min, max) = triangle.bounds();
        let rows =
            bands.iter_mut().take((max.y as usize / BAND_ROWS).saturating_add(1)).skip(min.y as usize / BAND_ROWS);
        rows.for_each(|band| band.push(triangle));
    }

    let (mut canvas, width) = (Canvas::new(size), size.x as usize);
    canvas.pixels.chunks_mut(width * BAND_ROWS).zip(bands).enumerate().par_for_each(|(band, (out, triangles))| {
        let top = band * BAND_ROWS;
        let behind = |n: usize| floor.color(camera, Vec2::new((n % width) as f32, (top + n / width) as f32) + 0.5);
        let blank = |n| Pixel { colors: [behind(n); 8], inverse_depth: [Vec4::ZERO; 2] };
        let mut pixels: Vec<_> = (0..out.len()).map(blank).collect();
        for layer in triangles.chunk_by(|a, b| a.batch.is_overlay == b.batch.is_overlay) {
            layer.iter().for_each(|triangle| triangle.fill(&mut pixels, width, top, camera, floor));
            pixels.iter_mut().for_each(|pixel| pixel.inverse_depth = [Vec4::ZERO; 2]);
        }
        out.iter_mut().zip(pixels).for_each(|(out, pixel)| *out = srgb_pixel(pixel.colors.iter().sum::<Vec3>() / 8.0));
    });
    canvas
}

fn project<'a>(batch: &'a Batch, camera: &Camera) -> Vec<ScreenTriangle<'a>> {
    let in_view: Vec<_> = batch.positions.iter().map(|&position| camera.point_in_view(position)).collect();
    let mut triangles = Vec::new();
    for &corners in batch.triangles.iter() {
        let points = corners.map(|corner| in_view[corner as usize]);
        let mut add = |clipped: [(Vec3, Vec3); 3]| {
            let mut pixels = clipped.map(|(point, _)| camera.project(point));
            let area = (pixels[1] - pixels[0]).perp_dot(pixels[2] - pixels[0]);
            // The screen's Y goes down, so what faces the camera has a negative area.
            let is_back = (area > 0.0) != batch.is_mirrored;
            if area.is_normal() && (!is_back || batch.shader.is_double_sided) {
                let mut barycentrics = clipped.map(|(point, barycentrics)| barycentrics / -point.z);
                if area < 0.0 {
                    pixels.swap(1, 2);
                    barycentrics.swap(1, 2);
                }
                let inverse_depth = Vec3::from(barycentrics.map(Vec3::element_sum));
                let point_to_corners = Mat3::from_cols(barycentrics[0], barycentrics[1], barycentrics[2]);
                triangles.push(ScreenTriangle { batch, corners, pixels, inverse_depth, point_to_corners, is_back });
            }
        };
        if points.iter().all(|point| point.z <= -NEAR_PLANE) {
            add(std::array::from_fn(|corner| (points[corner], Vec3::AXES[corner])));
        } else {
            let polygon = clip_to_near_plane(points);
            (2..polygon.len()).for_each(|last| add([polygon[0], polygon[last - 1], polygon[last]]));
        }
    }
    triangles
}

/// Clips a triangle to the near plane. Returns a polygon, each point with its barycentrics.
fn clip_to_near_plane(points: [Vec3; 3]) -> Vec<(Vec3, Vec3)> {
    let mut polygon = Vec::new();
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        let [here, there] = [from, to].map(|corner| -NEAR_PLANE - points[corner].z);
        if here >= 0.0 {
            polygon.push((points[from], Vec3::AXES[from]));
        }
        if here * there < 0.0 {
            let fraction = here / (here - there);
            polygon.push((
                points[from].lerp(points[to], fraction).with_z(-NEAR_PLANE),
                Vec3::AXES[from].lerp(Vec3::AXES[to], fraction),
            ));
        }
    }
    polygon
}

impl ScreenTriangle<'_> {
    fn bounds(&self) -> (Vec2, Vec2) {
        let [a, b, c] = self.pixels;
        (a.min(b).min(c), a.max(b).max(c))
    }

    /// Fills its part of a band of rows that starts at `top`.
    fn fill(&self, pixels: &mut [Pixel], width: usize, top: usize, camera: &Camera, floor: &Floor) {
        let (min, max) = self.bounds();
        let shader = self.batch.shader;
        let footprint = self.footprint();
        for y in (min.y as usize).max(top)..(max.y.ceil() as usize).min(top + pixels.len() / width) {
            let (left, right) = self.span(y as f32, min.x, max.x);
            for x in left as usize..(right.ceil() as usize).min(width) {
                let pixel = &mut pixels[(y - top) * width + x];
                let (mut covered, mut sum, mut inverse_depth) = (0u8, Vec3::ZERO, [Vec4::ZERO; 2]);
                for half in 0..2 {
                    let areas =
                        self.edge_functions(SAMPLES_X[half] / 16.0 + x as f32, SAMPLES_Y[half] / 16.0 + y as f32);
                    let inside = areas[0].min(areas[1]).min(areas[2]).cmpge(Vec4::ZERO);
                    if !inside.any() {
                        continue;
                    }
                    let weighted = areas[0] * self.inverse_depth.x
                        + areas[1] * self.inverse_depth.y
                        + areas[2] * self.inverse_depth.z;
                    inverse_depth[half] = weighted / (areas[0] + areas[1] + areas[2]);
                    let seen = (inside & inverse_depth[half].cmpge(pixel.inverse_depth[half])).bitmask();
                    for lane in (0..4).filter(|lane| seen >> lane & 1 == 1) {
                        let at_sample = Vec3::new(areas[0][lane], areas[1][lane], areas[2][lane]);
                        if shader.passes_alpha_test(|| self.fragment(at_sample, footprint)) {
                            covered |= 1 << (half * 4 + lane);
                            sum += at_sample;
                        }
                    }
                }
                if covered == 0 {
                    continue;
                }
                let color = self.shade(sum, footprint, camera, floor);
                for sample in (0..8).filter(|sample| covered >> sample & 1 == 1) {
                    pixel.colors[sample] = pixel.colors[sample].lerp(color.truncate(), color.w);
                    if shader.alpha != AlphaMode::Blend {
                        pixel.inverse_depth[sample / 4][sample % 4] = inverse_depth[sample / 4][sample % 4];
                    }
                }
            }
        }
    }

    /// Narrows the ends of the row from `y` to `y + 1` to what a long, slanting triangle can touch of it.
    fn span(&self, y: f32, mut left: f32, mut right: f32) -> (f32, f32) {
        if right - left > MIN_NARROWED_WIDTH {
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

    /// The edge functions at four samples: twice the area opposite each point. Two triangles get exactly opposite
    /// values for a shared edge, so that no seam shows.
    fn edge_functions(&self, x: Vec4, y: Vec4) -> [Vec4; 3] {
        let [a, b, c] = self.pixels;
        let area = |from: Vec2, to: Vec2| (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x);
        [area(b, c), area(c, a), area(a, b)]
    }

    /// The area of UV space that a pixel covers.
    fn footprint(&self) -> f32 {
        if self.batch.uvs.is_empty() {
            return 0.0;
        }
        let area = |[a, b, c]: [Vec2; 3]| (b - a).perp_dot(c - a).abs();
        area(self.corners.map(|corner| self.batch.uvs[corner as usize])) / area(self.pixels)
    }

    fn barycentrics(&self, areas: Vec3) -> Vec3 {
        let barycentrics = self.point_to_corners * areas;
        barycentrics / barycentrics.element_sum()
    }

    fn fragment(&self, areas: Vec3, footprint: f32) -> Fragment {
        let (barycentrics, [a, b, c]) = (self.barycentrics(areas), self.corners.map(|corner| corner as usize));
        let Batch { uvs, colors, .. } = self.batch;
        Fragment {
            uv: if uvs.is_empty() {
                Vec2::ZERO
            } else {
                uvs[a] * barycentrics.x + uvs[b] * barycentrics.y + uvs[c] * barycentrics.z
            },
            color: if colors.is_empty() {
                Vec4::ONE
            } else {
                colors[a] * barycentrics.x + colors[b] * barycentrics.y + colors[c] * barycentrics.z
            },
            footprint,
        }
    }

    fn shade(&self, areas: Vec3, footprint: f32, camera: &Camera, floor: &Floor) -> Vec4 {
        let (barycentrics, [a, b, c]) = (self.barycentrics(areas), self.corners.map(|corner| corner as usize));
        let Batch { positions, normals, shader, is_mirrored, .. } = self.batch;
        let normal = if normals.is_empty() {
            (positions[b] - positions[a]).cross(positions[c] - positions[a]) * if *is_mirrored { -1.0 } else { 1.0 }
        } else {
            (normals[a] * barycentrics.x + normals[b] * barycentrics.y + normals[c] * barycentrics.z).as_dvec3()
        };
        let normal = normal.normalize_or(DVec3::Y) * if self.is_back { -1.0 } else { 1.0 };
        let color = shader.shade(&self.fragment(areas, footprint), camera.direction_in_view(normal));
        let height = DVec3::new(positions[a].y, positions[b].y, positions[c].y).dot(barycentrics.as_dvec3());
        let dimming = if self.batch.is_dimmed { DIMMING } else { 0.0 };
        floor.fade_if_sunk(color.truncate().lerp(DIM_GREY, dimming), height).extend(color.w)
    }
}
