//! The floor: a grid to judge sliding by, and shadows to judge floating by.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use sinew_core::model::AlphaMode;

use super::camera::Camera;
use super::paint::KEY_LIGHT;
use super::raster::Batch;

const BACKDROP: Vec3 = Vec3::new(0.6, 0.635, 0.69);
const GROUND: Vec3 = Vec3::new(0.71, 0.735, 0.775);
/// The cells along each side of the shadow map.
const CELLS: usize = 256;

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
    reach: f64,
    /// The size of the actors, in metres.
    size: f64,
    /// Per cell, the share of the light that arrives.
    light: Vec<f32>,
}

impl Floor {
    pub(super) fn new(grid: Grid, size: f64, reach: f64, camera: &Camera, batches: &[Batch]) -> Self {
        let mut floor = Self { grid, centre: camera.target.xz(), reach, size, light: Vec::new() };
        // Steeper than the key light, so that the shadow stays near the feet and inside the frame.
        let right = camera.view_to_world.x_axis;
        let slant = (right * f64::from(KEY_LIGHT.x) + right.cross(DVec3::Y) * f64::from(KEY_LIGHT.z)).xz() * 0.55;
        let cells = |share: f64| (share * size / (2.0 * reach) * CELLS as f64).round().clamp(1.0, 12.0) as usize;
        let cast = blurred(floor.shadow(batches, slant, |height| 1.0 / (1.0 + height)), cells(0.008));
        let contact = floor.shadow(batches, DVec2::ZERO, |height| (1.0 - height / 0.04).max(0.0).powi(2));
        let contact = blurred(contact, cells(0.006));
        floor.light =
            cast.iter().zip(contact).map(|(cast, contact)| (1.0 - 0.36 * cast) * (1.0 - 0.75 * contact)).collect();
        floor
    }

    fn cell_of(&self, place: DVec2) -> Vec2 {
        (((place - self.centre) / (2.0 * self.reach) + 0.5) * CELLS as f64 - 0.5).as_vec2()
    }

    /// Flattens the triangles onto the floor. `darkness` is given a height as a share of the size.
    fn shadow(&self, batches: &[Batch], slant: DVec2, darkness: impl Fn(f32) -> f32) -> Vec<f32> {
        let mut map = vec![0f32; CELLS * CELLS];
        for batch in batches.iter().filter(|batch| !batch.is_overlay && batch.paint.alpha != AlphaMode::Blend) {
            let flatten = |position: &DVec3| {
                let height = position.y - self.grid.height;
                self.cell_of(position.xz() - slant * height.max(0.0)).extend((height / self.size) as f32)
            };
            let flat: Vec<_> = batch.positions.iter().map(flatten).collect();
            for corners in batch.triangles.iter() {
                let [a, b, c] = corners.map(|corner| flat[corner as usize]);
                let (least, most) = (a.min(b).min(c), a.max(b).max(c));
                let area = (b - a).xy().perp_dot((c - a).xy());
                if !area.is_normal() || most.z < -0.01 || darkness(least.z.max(0.0)) == 0.0 {
                    continue;
                }
                let cells = |least: f32, most: f32| least.ceil() as usize..((most + 1.0) as usize).min(CELLS);
                for y in cells(least.y, most.y) {
                    for x in cells(least.x, most.x) {
                        let [to_a, to_b, to_c] = [a, b, c].map(|it| it.xy() - Vec2::new(x as f32, y as f32));
                        let shares = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area;
                        if shares.min_element() >= 0.0 {
                            let cell = &mut map[y * CELLS + x];
                            *cell = cell.max(darkness(shares.dot(Vec3::new(a.z, b.z, c.z)).max(0.0)));
                        }
                    }
                }
            }
        }
        map
    }

    fn light_at(&self, place: DVec2) -> f32 {
        let cell = self.cell_of(place);
        let margin = cell.min((CELLS - 1) as f32 - cell).min_element();
        if margin.is_nan() || margin <= 0.0 {
            return 1.0;
        }
        let (corner, share) = (cell.y as usize * CELLS + cell.x as usize, cell.fract());
        let row = |start: usize| self.light[start] * (1.0 - share.x) + self.light[start + 1] * share.x;
        let light = row(corner) * (1.0 - share.y) + row(corner + CELLS) * share.y;
        1.0 - (1.0 - light) * (margin / 24.0).min(1.0)
    }

    /// What a pixel shows where no triangle is.
    pub(super) fn color(&self, camera: &Camera, pixel: Vec2) -> Vec3 {
        let eye = camera.eye();
        let hit = |pixel: Vec2| {
            let ray = camera.ray(pixel);
            (ray.y < 0.0 && eye.y > self.grid.height)
                .then(|| eye.xz() + ray.xz() * ((self.grid.height - eye.y) / ray.y))
        };
        let Some(place) = hit(pixel) else { return BACKDROP };
        let away = place.distance(self.centre) / (1.3 * self.reach.max(0.7 * self.size));
        let presence = (1.0 - away * away).max(0.0).powi(2) as f32;
        let (true, Some(right), Some(below)) = (presence > 0.0, hit(pixel + Vec2::X), hit(pixel + Vec2::Y)) else {
            return BACKDROP;
        };
        let line = |axis: DVec2| {
            let steps = |length: DVec2| length.dot(axis) / self.grid.step;
            let per_pixel = steps(right - place).hypot(steps(below - place));
            let pixels_off = (steps(place) - steps(place).round()).abs() / per_pixel;
            // Lines that crowd together fade, instead of making patterns.
            ((1.1 - pixels_off).clamp(0.0, 1.0) * (1.3 - 3.0 * per_pixel).clamp(0.0, 1.0)) as f32
        };
        let ink = line(self.grid.along).max(line(self.grid.along.perp()));
        BACKDROP.lerp(GROUND * (1.0 - 0.36 * ink), presence) * self.light_at(place)
    }

    /// What is under the floor shows through it faintly.
    pub(super) fn veil(&self, color: Vec3, height: f64) -> Vec3 {
        if height < self.grid.height - 0.002 * self.size { color.lerp(GROUND, 0.5) } else { color }
    }
}

/// Two box filters each way, which is close to a Gaussian.
fn blurred(mut map: Vec<f32>, radius: usize) -> Vec<f32> {
    let mut turned = vec![0.0; map.len()];
    for _ in 0..4 {
        for (y, row) in map.chunks_exact(CELLS).enumerate() {
            let mut sum: f32 = row[..radius].iter().sum();
            for x in 0..CELLS {
                sum += row.get(x + radius).unwrap_or(&0.0);
                turned[x * CELLS + y] = sum / (2 * radius + 1) as f32;
                sum -= row.get(x.wrapping_sub(radius)).unwrap_or(&0.0);
            }
        }
        std::mem::swap(&mut map, &mut turned);
    }
    map
}
