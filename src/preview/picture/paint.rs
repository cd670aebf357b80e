//! The colour of a surface: its material and its textures, under three lights that move with the camera.

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{AlphaMode, Material, Scene, Texture};
use sinew_core::parallel::Parallel;
use sinew_dress::wardrobe::Texels;

use crate::finish::Finish;

/// Towards the lights, in the camera's space.
pub(super) const KEY_LIGHT: Vec3 = Vec3::new(-0.48, 0.64, 0.6);
const FILL_LIGHT: Vec3 = Vec3::new(0.8, 0.0, 0.6);
const BACK_LIGHT: Vec3 = Vec3::new(0.6, 0.48, -0.64);
/// Weights from just above 0 to 1, in linear RGB.
const HEAT: [Vec3; 5] = [
    Vec3::new(0.02, 0.06, 0.75),
    Vec3::new(0.0, 0.55, 0.75),
    Vec3::new(0.03, 0.62, 0.05),
    Vec3::new(0.9, 0.72, 0.0),
    Vec3::new(0.85, 0.02, 0.01),
];
const UNWEIGHTED: Vec3 = Vec3::splat(0.3);

/// Per image of a scene, its pixels and their halvings; nothing if it is not drawn.
pub(super) struct Mipmaps(Vec<Vec<RgbaImage>>);

impl Mipmaps {
    pub(super) fn of(scene: &Scene, warnings: &mut Vec<Diagnostic>) -> Self {
        let is_used = Finish::used_images(scene);
        let chain = |(image, is_used): (&sinew_core::model::Image, &bool)| {
            let whole = is_used.then(|| image.pixels()).flatten().filter(|pixels| !pixels.is_empty());
            std::iter::successors(whole, halved).collect()
        };
        let chains: Vec<Vec<_>> = scene.images.iter().zip(&is_used).par_map(chain);
        for image in (0..chains.len()).filter(|&image| is_used[image] && chains[image].is_empty()) {
            let message = format!("the texture `{}` cannot be decoded, and is not drawn", scene.images[image].name);
            warnings.push(Diagnostic::new("unreadable-texture", message).help("save it as PNG or JPEG"));
        }
        Self(chains)
    }

    fn levels(&self, texture: Option<Texture>) -> Levels<'_> {
        let chain =
            texture.iter().flat_map(|&it| self.0[it.image].iter().map(move |level| Texels::new(level, it, true)));
        Levels { texels: chain.collect(), is_blocky: texture.is_some_and(Finish::is_blocky) }
    }
}

fn halved(pixels: &RgbaImage) -> Option<RgbaImage> {
    let (width, height) = (pixels.width() as usize, pixels.height() as usize);
    if width.max(height) == 1 {
        return None;
    }
    let (from, mut to) = (pixels.as_raw().as_chunks::<4>().0, Vec::with_capacity(width * height));
    for y in 0..(height / 2).max(1) {
        let [upper, lower] = [2 * y, (2 * y + 1).min(height - 1)].map(|y| &from[y * width..][..width]);
        for x in 0..(width / 2).max(1) {
            let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
            for channel in 0..4 {
                let pair = |row: &[[u8; 4]]| u16::from(row[left][channel]) + u16::from(row[right][channel]);
                to.push(((pair(upper) + pair(lower) + 2) / 4) as u8);
            }
        }
    }
    RgbaImage::from_raw((pixels.width() / 2).max(1), (pixels.height() / 2).max(1), to)
}

/// A texture at every size.
#[derive(Default)]
struct Levels<'a> {
    texels: Vec<Texels<'a>>,
    is_blocky: bool,
}

impl Levels<'_> {
    fn at(&self, spot: &Spot) -> Option<Vec4> {
        let whole = self.texels.first()?;
        // Half a level sharper than the footprint, which for a slanted face overstates the blur.
        let level = 0.5 * (spot.footprint * whole.density().element_product()).log2() - 0.5;
        if level.is_nan() || level <= 0.0 {
            return Some(if self.is_blocky { whole.nearest(spot.uv) } else { whole.at(spot.uv) });
        }
        let last = self.texels.len() - 1;
        let level = level.min(last as f32);
        let [finer, coarser] = [0, 1].map(|step| self.texels[(level as usize + step).min(last)].at(spot.uv));
        Some(finer.lerp(coarser, level.fract()))
    }
}

/// A place on a surface.
pub(super) struct Spot {
    pub uv: Vec2,
    /// The vertices' colour, or a weight in `x` for a heat map.
    pub color: Vec4,
    /// The area of texture coordinates in a pixel.
    pub footprint: f32,
}

pub(super) struct Paint<'a> {
    pub alpha: AlphaMode,
    pub is_double_sided: bool,
    pub uv_set: usize,
    finish: Finish,
    base: Levels<'a>,
    glow: Levels<'a>,
    is_heat_map: bool,
}

impl<'a> Paint<'a> {
    pub(super) fn new(material: Option<&Material>, mipmaps: &'a Mipmaps) -> Self {
        let finish = Finish::of(material);
        Self {
            base: mipmaps.levels(finish.base_texture),
            glow: mipmaps.levels(finish.glow_texture),
            ..Self::bare(finish)
        }
    }

    /// Shows the vertices' colours as they are.
    pub(super) fn plain() -> Self {
        Self::bare(Finish { color: Vec4::ONE, ..Finish::of(None) })
    }

    pub(super) fn heat_map() -> Self {
        Self { is_heat_map: true, ..Self::plain() }
    }

    fn bare(finish: Finish) -> Self {
        let (Finish { alpha, is_double_sided, .. }, uv_set) = (finish, finish.uv_set());
        Self {
            alpha,
            is_double_sided,
            uv_set,
            finish,
            base: Levels::default(),
            glow: Levels::default(),
            is_heat_map: false,
        }
    }

    fn albedo(&self, spot: &Spot) -> Vec4 {
        if self.is_heat_map {
            return heat(spot.color.x).extend(1.0);
        }
        self.finish.color * spot.color * self.base.at(spot).unwrap_or(Vec4::ONE)
    }

    /// Whether a cut-out leaves anything there.
    pub(super) fn is_solid_at(&self, spot: impl FnOnce() -> Spot) -> bool {
        match self.alpha {
            // Read sharper, or thin strands would fade below the cut-off.
            AlphaMode::Mask(cutoff) => {
                let spot = spot();
                self.albedo(&Spot { footprint: spot.footprint / 8.0, ..spot }).w >= cutoff
            }
            _ => true,
        }
    }

    /// Linear RGB and opacity. `normal` is in the camera's space.
    pub(super) fn shade(&self, spot: &Spot, normal: Vec3) -> Vec4 {
        let (albedo, finish) = (self.albedo(spot), &self.finish);
        let lit = |light: Vec3, wrap: f32| ((normal.dot(light) + wrap) / (1.0 + wrap)).max(0.0);
        let light = Vec3::new(0.17, 0.16, 0.15).lerp(Vec3::new(0.27, 0.29, 0.33), normal.y * 0.5 + 0.5)
            + Vec3::new(0.74, 0.71, 0.66) * lit(KEY_LIGHT, 0.15)
            + Vec3::new(0.14, 0.16, 0.2) * lit(FILL_LIGHT, 0.0)
            + Vec3::splat(0.3) * lit(BACK_LIGHT, 0.0);
        let gloss = 1.0 - finish.roughness;
        let highlight = normal.dot((KEY_LIGHT + Vec3::Z).normalize()).max(0.0).powf(8.0 + 90.0 * gloss * gloss);
        let shaded = albedo.truncate() * light + highlight * (0.02 + 0.16 * gloss * gloss);
        // Unlit materials keep a little shading, or an untextured one would have no form.
        let shaded = if finish.is_unlit { albedo.truncate() * (0.68 + 0.32 * light) } else { shaded };
        let unmapped = if finish.glow_texture.is_some() { Vec4::ZERO } else { Vec4::ONE };
        let color = shaded + finish.glow * self.glow.at(spot).unwrap_or(unmapped).truncate();
        let opacity = if self.alpha == AlphaMode::Blend { albedo.w } else { 1.0 };
        let color = color.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE);
        if color.is_finite() { color } else { Vec4::W }
    }
}

/// Grey means no weight at all, so that the faintest stray one stands out.
pub(super) fn heat(weight: f32) -> Vec3 {
    let place = weight.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    let below = (place as usize).min(HEAT.len() - 2);
    if weight > 0.0 { HEAT[below].lerp(HEAT[below + 1], place - below as f32) } else { UNWEIGHTED }
}
