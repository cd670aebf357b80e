//! The floor: a grid that shows foot sliding, and shadows that show floating. The page's `shaders.js` matches it.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use sinew_core::model::AlphaMode;

use super::camera::Camera;
use super::raster::Batch;
use super::shading::KEY_LIGHT;

// In linear RGB.
const BACKDROP: Vec3 = Vec3::new(0.6, 0.635, 0.69);
const GROUND: Vec3 = Vec3::new(0.71, 0.735, 0.775);
/// The texels along each side of the shadow map. It is blurred, so it can be coarse.
const SHADOW_MAP_SIDE: usize = 256;
/// Shadows fade out over this many texels at the map's edge, so that they do not end in a line.
const EDGE_FADE_TEXELS: f32 = 24.0;
/// In texels. It keeps a close-up's shadow from blurring away.
const MAX_BLUR_RADIUS: f64 = 12.0;
/// Scales the key light's slant. A steeper light keeps the shadow near the feet and inside the frame.
const SHADOW_SLANT: f64 = 0.55;

// Fractions of the models' size.
/// The blur radius of the cast shadow.
const CAST_BLUR: f64 = 0.008;
/// The blur radius of the contact shadow, which is sharper so that it outlines the sole.
const CONTACT_BLUR: f64 = 0.006;
/// The contact shadow is gone at this height, so that a lifted foot has none.
const CONTACT_HEIGHT: f32 = 0.04;
/// A triangle wholly deeper than this under the floor casts no shadow.
const MAX_CASTER_DEPTH: f32 = 0.01;
/// What is deeper than this under the floor turns pale. A sole that rests on it does not.
const SUNK_DEPTH: f64 = 0.002;
/// The least extent that the floor is drawn for, so that a close-up still has one.
const MIN_EXTENT: f64 = 0.7;

// Fractions of the light that each takes away. Contact is the darkest, since it matters most.
const CAST_DARKNESS: f32 = 0.36;
const CONTACT_DARKNESS: f32 = 0.75;
const LINE_DARKNESS: f32 = 0.36;
/// How far what is sunk is blended towards the floor's colour: enough to notice, while its shape still shows.
const SUNK_FADE: f32 = 0.5;

/// The floor fades into the backdrop at this multiple of the frame's extent, so that it has no horizon.
const FADE_RADIUS: f64 = 1.3;
/// In pixels: a grid line fades out this far from its centre, which antialiases it.
const LINE_HALF_WIDTH: f64 = 1.1;
/// A line's opacity is `LINE_FADE_START - LINE_FADE_RATE * lines per pixel`. Crowded lines so fade, and make no moiré.
const LINE_FADE_START: f64 = 1.3;
const LINE_FADE_RATE: f64 = 3.0;

/// The lines on the floor.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub height: f64,
    pub step: f64,
    /// The direction of one set of lines, in X and Z.
    pub along: DVec2,
}

pub(super) struct Floor {
    grid: Grid,
    /// The middle of the frame, in X and Z. The grid fades with the distance from here.
    centre: DVec2,
    /// The longer side of the frame, in metres. The shadow map reaches this far each way.
    extent: f64,
    /// The size of the models, in metres.
    size: f64,
    /// Per texel of the shadow map, the fraction of the light that arrives.
    light: Vec<f32>,
}

impl Floor {
    pub(super) fn new(grid: Grid, size: f64, extent: f64, camera: &Camera, batches: &[Batch]) -> Self {
        let mut floor = Self { grid, centre: camera.target.xz(), extent, size, light: Vec::new() };
        let right = camera.view_to_world.x_axis;
        let slant =
            (right * f64::from(KEY_LIGHT.x) + right.cross(DVec3::Y) * f64::from(KEY_LIGHT.z)).xz() * SHADOW_SLANT;
        let texels = |fraction: f64| {
            (fraction * size / (2.0 * extent) * SHADOW_MAP_SIDE as f64).round().clamp(1.0, MAX_BLUR_RADIUS) as usize
        };
        let cast = blurred(floor.shadow(batches, slant, |height| 1.0 / (1.0 + height)), texels(CAST_BLUR));
        let contact = floor.shadow(batches, DVec2::ZERO, |height| (1.0 - height / CONTACT_HEIGHT).max(0.0).powi(2));
        let contact = blurred(contact, texels(CONTACT_BLUR));
        floor.light = cast
            .iter()
            .zip(contact)
            .map(|(cast, contact)| (1.0 - CAST_DARKNESS * cast) * (1.0 - CONTACT_DARKNESS * contact))
            .collect();
        floor
    }

    fn texel_of(&self, position: DVec2) -> Vec2 {
        (((position - self.centre) / (2.0 * self.extent) + 0.5) * SHADOW_MAP_SIDE as f64 - 0.5).as_vec2()
    }

    /// Projects the triangles onto the floor. `darkness` is given a height as a fraction of the size.
    fn shadow(&self, batches: &[Batch], slant: DVec2, darkness: impl Fn(f32) -> f32) -> Vec<f32> {
        let mut map = vec![0f32; SHADOW_MAP_SIDE * SHADOW_MAP_SIDE];
        for batch in batches.iter().filter(|batch| !batch.is_overlay && batch.shader.alpha != AlphaMode::Blend) {
            let flatten = |position: &DVec3| {
                let height = position.y - self.grid.height;
                self.texel_of(position.xz() - slant * height.max(0.0)).extend((height / self.size) as f32)
            };
            let flat: Vec<_> = batch.positions.iter().map(flatten).collect();
            for corners in batch.triangles.iter() {
                let [a, b, c] = corners.map(|corner| flat[corner as usize]);
                let (min, max) = (a.min(b).min(c), a.max(b).max(c));
                let area = (b - a).xy().perp_dot((c - a).xy());
                if !area.is_normal() || max.z < -MAX_CASTER_DEPTH || darkness(min.z.max(0.0)) == 0.0 {
                    continue;
                }
                let texels = |min: f32, max: f32| min.ceil() as usize..((max + 1.0) as usize).min(SHADOW_MAP_SIDE);
                for y in texels(min.y, max.y) {
                    for x in texels(min.x, max.x) {
                        let [to_a, to_b, to_c] = [a, b, c].map(|it| it.xy() - Vec2::new(x as f32, y as f32));
                        let barycentrics =
                            Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area;
                        if barycentrics.min_element() >= 0.0 {
                            let texel = &mut map[y * SHADOW_MAP_SIDE + x];
                            *texel = texel.max(darkness(barycentrics.dot(Vec3::new(a.z, b.z, c.z)).max(0.0)));
                        }
                    }
                }
            }
        }
        map
    }

    fn light_at(&self, position: DVec2) -> f32 {
        let texel = self.texel_of(position);
        let margin = texel.min((SHADOW_MAP_SIDE - 1) as f32 - texel).min_element();
        if margin.is_nan() || margin <= 0.0 {
            return 1.0;
        }
        let (corner, fraction) = (texel.y as usize * SHADOW_MAP_SIDE + texel.x as usize, texel.fract());
        let row = |start: usize| self.light[start] * (1.0 - fraction.x) + self.light[start + 1] * fraction.x;
        let light = row(corner) * (1.0 - fraction.y) + row(corner + SHADOW_MAP_SIDE) * fraction.y;
        1.0 - (1.0 - light) * (margin / EDGE_FADE_TEXELS).min(1.0)
    }

    /// What a pixel shows where no triangle is.
    pub(super) fn color(&self, camera: &Camera, pixel: Vec2) -> Vec3 {
        let eye = camera.eye();
        let hit = |pixel: Vec2| {
            let ray = camera.ray(pixel);
            (ray.y < 0.0 && eye.y > self.grid.height)
                .then(|| eye.xz() + ray.xz() * ((self.grid.height - eye.y) / ray.y))
        };
        let Some(position) = hit(pixel) else { return BACKDROP };
        let away = position.distance(self.centre) / (FADE_RADIUS * self.extent.max(MIN_EXTENT * self.size));
        let opacity = (1.0 - away * away).max(0.0).powi(2) as f32;
        let (true, Some(right), Some(below)) = (opacity > 0.0, hit(pixel + Vec2::X), hit(pixel + Vec2::Y)) else {
            return BACKDROP;
        };
        let line = |axis: DVec2| {
            let steps = |length: DVec2| length.dot(axis) / self.grid.step;
            let per_pixel = steps(right - position).hypot(steps(below - position));
            let pixels_off = (steps(position) - steps(position).round()).abs() / per_pixel;
            ((LINE_HALF_WIDTH - pixels_off).clamp(0.0, 1.0)
                * (LINE_FADE_START - LINE_FADE_RATE * per_pixel).clamp(0.0, 1.0)) as f32
        };
        let line_coverage = line(self.grid.along).max(line(self.grid.along.perp()));
        BACKDROP.lerp(GROUND * (1.0 - LINE_DARKNESS * line_coverage), opacity) * self.light_at(position)
    }

    /// What is under the floor shows through it faintly.
    pub(super) fn fade_if_sunk(&self, color: Vec3, height: f64) -> Vec3 {
        if height < self.grid.height - SUNK_DEPTH * self.size { color.lerp(GROUND, SUNK_FADE) } else { color }
    }
}

/// Two box filters each way, which is close to a Gaussian.
fn blurred(mut map: Vec<f32>, radius: usize) -> Vec<f32> {
    let mut transposed = vec![0.0; map.len()];
    for _ in 0..4 {
        for (y, row) in map.chunks_exact(SHADOW_MAP_SIDE).enumerate() {
            let mut sum: f32 = row[..radius].iter().sum();
            for x in 0..SHADOW_MAP_SIDE {
                sum += row.get(x + radius).unwrap_or(&0.0);
                transposed[x * SHADOW_MAP_SIDE + y] = sum / (2 * radius + 1) as f32;
                sum -= row.get(x.wrapping_sub(radius)).unwrap_or(&0.0);
            }
        }
        std::mem::swap(&mut map, &mut transposed);
    }
    map
}
