//! Shades a fragment: its material and its textures, under three lights that move with the camera.
//!
//! The page's `shaders.js` has the same numbers.

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{AlphaMode, Material, Scene, Texture};
use sinew_core::parallel::Parallel;
use sinew_dress::wardrobe::TextureSampler;

use crate::material::PreviewMaterial;

/// Towards the lights of a three-point setup, in view space.
pub(super) const KEY_LIGHT: Vec3 = Vec3::new(-0.48, 0.64, 0.6);
const FILL_LIGHT: Vec3 = Vec3::new(0.8, 0.0, 0.6);
const BACK_LIGHT: Vec3 = Vec3::new(0.6, 0.48, -0.64);
/// In linear RGB, like the other colours. The key is warm and the fill cool, so that the two sides of a form differ.
const KEY_COLOR: Vec3 = Vec3::new(0.74, 0.71, 0.66);
const FILL_COLOR: Vec3 = Vec3::new(0.14, 0.16, 0.2);
const BACK_COLOR: Vec3 = Vec3::splat(0.3);
/// Hemisphere ambient light, from below and from above, so that nothing is black.
const AMBIENT: [Vec3; 2] = [Vec3::new(0.17, 0.16, 0.15), Vec3::new(0.27, 0.29, 0.33)];
/// How far the key light wraps past the terminator, as a cosine. It softens the edge of the shade.
const KEY_WRAP: f32 = 0.15;
/// The Blinn-Phong exponent of a wholly rough material, and what a wholly smooth one adds to it.
const SPECULAR_EXPONENT: [f32; 2] = [8.0, 90.0];
/// The same for the highlight's strength. It is weak, so that it hides no texture.
const SPECULAR_STRENGTH: [f32; 2] = [0.02, 0.16];
/// The flat and the lit part of an unlit material. With no shading at all, an untextured one would have no form.
const UNLIT_MIX: [f32; 2] = [0.68, 0.32];
/// In mip levels. The footprint of a slanted face overstates its blur, so textures are read a little sharper.
const MIP_SHARPENING: f32 = 0.5;
/// Divides the footprint for the alpha test. At full blur, thin strands would fade below the cutoff.
const ALPHA_TEST_SHARPENING: f32 = 8.0;
/// Weights from just above 0 to 1, in linear RGB.
const HEAT: [Vec3; 5] = [
    Vec3::new(0.02, 0.06, 0.75),
    Vec3::new(0.0, 0.55, 0.75),
    Vec3::new(0.03, 0.62, 0.05),
    Vec3::new(0.9, 0.72, 0.0),
    Vec3::new(0.85, 0.02, 0.01),
];
const UNWEIGHTED: Vec3 = Vec3::splat(0.3);

/// Per image of a scene, its mip levels; none if it is not drawn.
pub(super) struct Mipmaps(Vec<Vec<RgbaImage>>);

impl Mipmaps {
    pub(super) fn of(scene: &Scene, warnings: &mut Vec<Diagnostic>) -> Self {
        let is_used = PreviewMaterial::used_images(scene);
        let chain = |(image, is_used): (&sinew_core::model::Image, &bool)| {
            let base_level = is_used.then(|| image.pixels()).flatten().filter(|pixels| !pixels.is_empty());
            std::iter::successors(base_level, next_mip_level).collect()
        };
        let chains: Vec<Vec<_>> = scene.images.iter().zip(&is_used).par_map(chain);
        for image in (0..chains.len()).filter(|&image| is_used[image] && chains[image].is_empty()) {
            let message = format!("the texture `{}` cannot be decoded, and is not drawn", scene.images[image].name);
            warnings.push(Diagnostic::new("unreadable-texture", message).help("save it as PNG or JPEG"));
        }
        Self(chains)
    }

    fn mip_chain(&self, texture: Option<Texture>) -> MipChain<'_> {
        let chain = texture
            .iter()
            .flat_map(|&it| self.0[it.image].iter().map(move |level| TextureSampler::new(level, it, true)));
        MipChain { levels: chain.collect(), is_nearest: texture.is_some_and(PreviewMaterial::is_nearest) }
    }
}

fn next_mip_level(pixels: &RgbaImage) -> Option<RgbaImage> {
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

/// A sampler for each mip level of a texture.
#[derive(Default)]
struct MipChain<'a> {
    levels: Vec<TextureSampler<'a>>,
    is_nearest: bool,
}

impl MipChain<'_> {
    fn trilinear(&self, fragment: &Fragment) -> Option<Vec4> {
        let base_level = self.levels.first()?;
        let level = 0.5 * (fragment.footprint * base_level.density().element_product()).log2() - MIP_SHARPENING;
        if level.is_nan() || level <= 0.0 {
            return Some(if self.is_nearest {
                base_level.nearest(fragment.uv)
            } else {
                base_level.bilinear(fragment.uv)
            });
        }
        let last = self.levels.len() - 1;
        let level = level.min(last as f32);
        let [finer, coarser] = [0, 1].map(|step| self.levels[(level as usize + step).min(last)].bilinear(fragment.uv));
        Some(finer.lerp(coarser, level.fract()))
    }
}

/// The interpolated attributes at one point of a triangle.
pub(super) struct Fragment {
    pub uv: Vec2,
    /// The vertices' colour, or a weight in `x` for a heat map.
    pub color: Vec4,
    /// The area of UV space in a pixel.
    pub footprint: f32,
}

pub(super) struct Shader<'a> {
    pub alpha: AlphaMode,
    pub is_double_sided: bool,
    pub uv_set: usize,
    material: PreviewMaterial,
    base: MipChain<'a>,
    emissive: MipChain<'a>,
    is_heat_map: bool,
}

impl<'a> Shader<'a> {
    pub(super) fn new(source: Option<&Material>, mipmaps: &'a Mipmaps) -> Self {
        let material = PreviewMaterial::of(source);
        Self {
            base: mipmaps.mip_chain(material.base_texture),
            emissive: mipmaps.mip_chain(material.emissive_texture),
            ..Self::bare(material)
        }
    }

    /// Shows the vertices' colours as they are.
    pub(super) fn plain() -> Self {
        Self::bare(PreviewMaterial { color: Vec4::ONE, ..PreviewMaterial::of(None) })
    }

    pub(super) fn heat_map() -> Self {
        Self { is_heat_map: true, ..Self::plain() }
    }

    fn bare(material: PreviewMaterial) -> Self {
        let (PreviewMaterial { alpha, is_double_sided, .. }, uv_set) = (material, material.uv_set());
        Self {
            alpha,
            is_double_sided,
            uv_set,
            material,
            base: MipChain::default(),
            emissive: MipChain::default(),
            is_heat_map: false,
        }
    }

    fn albedo(&self, fragment: &Fragment) -> Vec4 {
        if self.is_heat_map {
            return heat(fragment.color.x).extend(1.0);
        }
        self.material.color * fragment.color * self.base.trilinear(fragment).unwrap_or(Vec4::ONE)
    }

    /// The alpha test.
    pub(super) fn passes_alpha_test(&self, fragment: impl FnOnce() -> Fragment) -> bool {
        match self.alpha {
            AlphaMode::Mask(cutoff) => {
                let fragment = fragment();
                self.albedo(&Fragment { footprint: fragment.footprint / ALPHA_TEST_SHARPENING, ..fragment }).w >= cutoff
            }
            _ => true,
        }
    }

    /// Linear RGB and opacity. `normal` is in view space.
    pub(super) fn shade(&self, fragment: &Fragment, normal: Vec3) -> Vec4 {
        let (albedo, material) = (self.albedo(fragment), &self.material);
        let lit = |light: Vec3, wrap: f32| ((normal.dot(light) + wrap) / (1.0 + wrap)).max(0.0);
        let light = AMBIENT[0].lerp(AMBIENT[1], normal.y * 0.5 + 0.5)
            + KEY_COLOR * lit(KEY_LIGHT, KEY_WRAP)
            + FILL_COLOR * lit(FILL_LIGHT, 0.0)
            + BACK_COLOR * lit(BACK_LIGHT, 0.0);
        let gloss = 1.0 - material.roughness;
        let by_gloss = |[rough, added]: [f32; 2]| rough + added * gloss * gloss;
        let highlight = normal.dot((KEY_LIGHT + Vec3::Z).normalize()).max(0.0).powf(by_gloss(SPECULAR_EXPONENT));
        let shaded = albedo.truncate() * light + highlight * by_gloss(SPECULAR_STRENGTH);
        let shaded = if material.is_unlit { albedo.truncate() * (UNLIT_MIX[0] + UNLIT_MIX[1] * light) } else { shaded };
        let unmapped = if material.emissive_texture.is_some() { Vec4::ZERO } else { Vec4::ONE };
        let color = shaded + material.emissive * self.emissive.trilinear(fragment).unwrap_or(unmapped).truncate();
        let opacity = if self.alpha == AlphaMode::Blend { albedo.w } else { 1.0 };
        let color = color.extend(opacity).clamp(Vec4::ZERO, Vec4::ONE);
        if color.is_finite() { color } else { Vec4::W }
    }
}

/// Grey means no weight at all, so that the faintest stray one stands out.
pub(super) fn heat(weight: f32) -> Vec3 {
    let position = weight.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    let below = (position as usize).min(HEAT.len() - 2);
    if weight > 0.0 { HEAT[below].lerp(HEAT[below + 1], position - below as f32) } else { UNWEIGHTED }
}
