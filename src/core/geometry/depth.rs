//! A small depth renderer, with a parallel projection.

use glam::{Vec2, Vec3, Vec3Swizzles};

/// In pixels of depth. Where cloth is doubled back to back, it lets the side that faces the viewer win.
const FRONT_BIAS: f32 = 0.01;

/// A square image of the nearest surface at each pixel.
pub struct DepthImage {
    side: usize,
    pub pixels: Vec<Pixel>,
}

#[derive(Clone, Copy)]
pub struct Pixel {
    /// Larger is nearer.
    pub height: f32,
    pub faces_viewer: bool,
    /// The first corner of its triangle.
    pub point: u32,
}

impl Pixel {
    const BACKGROUND: Self = Self { height: f32::NEG_INFINITY, faces_viewer: false, point: 0 };

    pub fn is_drawn(self) -> bool {
        self.height > f32::NEG_INFINITY
    }
}

impl DepthImage {
    /// Draws both sides of the triangles. The points are in pixels, with z towards the viewer.
    pub fn of<'a>(side: usize, points: &[Vec3], triangles: impl IntoIterator<Item = &'a [u32; 3]>) -> Self {
        let mut image = Self { side, pixels: vec![Pixel::BACKGROUND; side * side] };
        triangles.into_iter().for_each(|corners| image.draw(points, corners));
        image
    }

    fn draw(&mut self, points: &[Vec3], corners: &[u32; 3]) {
        let (a, b, c) = (points[corners[0] as usize], points[corners[1] as usize], points[corners[2] as usize]);
        let area = (b - a).xy().perp_dot((c - a).xy());
        if area == 0.0 {
            return;
        }
        let (faces_viewer, bias) = if area > 0.0 { (true, FRONT_BIAS) } else { (false, 0.0) };
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let side = self.side;
        let span = |low: f32, high: f32| (low + 1.0) as usize..((high + 1.0) as usize).min(side);
        for y in span(low.y, high.y) {
            for x in span(low.x, high.x) {
                let at = Vec2::new(x as f32, y as f32);
                let (to_a, to_b, to_c) = (a.xy() - at, b.xy() - at, c.xy() - at);
                let barycentrics = Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area;
                let height = barycentrics.dot(Vec3::new(a.z, b.z, c.z)) + bias;
                let pixel = &mut self.pixels[y * side + x];
                if barycentrics.min_element() >= 0.0 && height > pixel.height {
                    *pixel = Pixel { height, faces_viewer, point: corners[0] };
                }
            }
        }
    }
}
