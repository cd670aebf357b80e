//! Packs several materials into one set of textures, so that their primitives can be drawn together.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use sinew_core::color::to_srgb;
use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::model::{AlphaMode, Image, Material, Primitive, Scene, Texture, Topology, Wrap};
use sinew_core::parallel::Parallel;

use super::sampler::TextureSampler;
use super::{decode, shelf_packing, to_byte};

/// Pixels of padding around each tile, so that filtering and the first mip levels stay inside it.
const PADDING: u32 = 4;
/// The atlas material's alpha cutoff, which is glTF's default. Each tile's alpha is shifted to suit it.
const ALPHA_CUTOFF: f32 = 0.5;
/// In UV units. It avoids a division by zero for a primitive whose UVs are all equal.
const MIN_UV_EXTENT: f32 = 1e-6;
/// The most samples along each side of a shrunk pixel. It bounds the time, at the cost of aliasing below quarter size.
const MAX_TAPS: f32 = 4.0;
/// The scale of the tiles from one try at packing to the next, so at most 3% of their resolution is lost needlessly.
const SHRINK_STEP: f32 = 0.97;
/// Enough tries to take a tile of 100,000 pixels down to one.
const MAX_SHRINK_STEPS: i32 = 400;
/// In pixels. It exceeds any atlas, and keeps a tile with wild UVs from overflowing `u32`.
const MAX_TILE_SIDE: f32 = 1e6;

/// The textures of an atlas.
#[derive(Clone, Copy, PartialEq)]
enum TextureSlot {
    BaseColor,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

impl TextureSlot {
    const ALL: [Self; 5] = [Self::BaseColor, Self::MetallicRoughness, Self::Normal, Self::Occlusion, Self::Emissive];

    fn texture_mut(self, material: &mut Material) -> &mut Option<Texture> {
        match self {
            Self::BaseColor => &mut material.base_color_texture,
            Self::MetallicRoughness => &mut material.metallic_roughness_texture,
            Self::Normal => &mut material.normal_texture,
            Self::Occlusion => &mut material.occlusion_texture,
            Self::Emissive => &mut material.emissive_texture,
        }
    }

    fn is_srgb(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive)
    }

    /// What a material shows for a texel, or for none, with its factors applied.
    fn value(self, material: &Material, texel: Option<Vec4>) -> Vec4 {
        let white = texel.unwrap_or(Vec4::ONE);
        match self {
            Self::BaseColor => {
                let color = material.base_color * white;
                color.with_w(if let AlphaMode::Mask(cutoff) = material.alpha_mode {
                    color.w + ALPHA_CUTOFF - cutoff
                } else {
                    1.0
                })
            }
            Self::MetallicRoughness => Vec4::new(1.0, white.y * material.roughness, white.z * material.metallic, 1.0),
            Self::Normal => {
                let scale = Vec3::new(material.normal_scale, material.normal_scale, 1.0);
                let normal =
                    texel.map_or(Vec3::Z, |texel| ((texel.truncate() * 2.0 - 1.0) * scale).normalize_or(Vec3::Z));
                (normal * 0.5 + 0.5).extend(1.0)
            }
            Self::Occlusion => Vec3::splat(1.0 + material.occlusion_strength * (white.x - 1.0)).extend(1.0),
            Self::Emissive => (material.emissive * white.truncate()).extend(1.0),
        }
    }
}

/// The part of one material's texture space that its vertices use.
struct Tile<'a> {
    material: Material,
    /// One per [`TextureSlot`].
    samplers: [Option<TextureSampler<'a>>; 5],
    uv_min: Vec2,
    uv_size: Vec2,
    /// In pixels, at the resolution of its sharpest texture.
    full_size: Vec2,
}

/// Where a tile's own pixels lie in the atlas, without their padding.
#[derive(Clone, Copy)]
struct Rect {
    corner: UVec2,
    size: UVec2,
}

/// Gives one new material to all the primitives that can share one. There is one primitive per material.
pub(in crate::wardrobe) fn build_atlas(
    scene: &mut Scene,
    primitives: &mut [Primitive],
    largest_side: u32,
) -> Result<Vec<Diagnostic>> {
    let material_of =
        |primitive: &Primitive| primitive.material.map_or_else(Material::default, |m| scene.materials[m].clone());
    let (mut members, apart): (Vec<_>, Vec<_>) = primitives
        .iter_mut()
        .partition(|primitive| primitive.topology == Topology::Triangles && can_share(&material_of(primitive)));
    let mut warnings = Vec::new();
    if !apart.is_empty() {
        let names = listed(apart.iter().map(|primitive| material_of(primitive).name));
        let message =
            format!("these stay out of the atlas, as they blend, or use extensions or a second UV set: {names}");
        warnings.push(Diagnostic::new("not-in-atlas", message));
    }
    if members.len() < 2 {
        return Ok(warnings);
    }

    let materials: Vec<_> = members.iter().map(|primitive| material_of(primitive)).collect();
    let used: BTreeMap<_, _> =
        materials.iter().flat_map(Material::textures).map(|t| (t.image, &scene.images[t.image])).collect();
    let pixels = used.into_iter().par_map(|(index, image)| (index, decode(image)));
    let pixels =
        pixels.into_iter().map(|(index, decoded)| Ok((index, decoded?))).collect::<Result<BTreeMap<_, _>>>()?;
    let tiles: Vec<_> = materials
        .into_iter()
        .zip(&members)
        .map(|(material, primitive)| Tile::new(material, primitive, &pixels))
        .collect();
    let (side, shrink, rects) = arrange(&tiles, largest_side)?;
    if shrink < 1.0 {
        let message =
            format!("textures are shrunk to {:.0}% of their size, to fit an atlas of {side} pixels", shrink * 100.0);
        warnings.push(Diagnostic::new("atlas-shrunk", message).help("a larger `atlas-size` keeps more detail"));
    }

    let material = shared_material(scene, &tiles, &rects, side);
    scene.materials.push(material);
    for ((primitive, tile), rect) in members.iter_mut().zip(&tiles).zip(rects) {
        let old = primitive.uv_sets.first().cloned().unwrap_or_else(|| vec![Vec2::ZERO; primitive.positions.len()]);
        let in_atlas =
            |uv: &Vec2| (rect.corner.as_vec2() + (uv - tile.uv_min) / tile.uv_size * rect.size.as_vec2()) / side as f32;
        primitive.uv_sets.splice(..primitive.uv_sets.len().min(1), [old.iter().map(in_atlas).collect()]);
        primitive.material = Some(scene.materials.len() - 1);
    }
    Ok(warnings)
}

fn can_share(material: &Material) -> bool {
    material.alpha_mode != AlphaMode::Blend
        && material.extensions.is_empty()
        && material.textures().all(|t| t.uv_set == 0)
}

impl<'a> Tile<'a> {
    fn new(mut material: Material, primitive: &Primitive, pixels: &'a BTreeMap<usize, RgbaImage>) -> Self {
        let samplers = TextureSlot::ALL.map(|slot| {
            slot.texture_mut(&mut material).map(|t| TextureSampler::new(&pixels[&t.image], t, slot.is_srgb()))
        });
        let corner = |pick: fn(Vec2, Vec2) -> Vec2| {
            primitive.uv_sets.iter().take(1).flatten().copied().reduce(pick).unwrap_or_default()
        };
        let (uv_min, uv_size) =
            (corner(Vec2::min), (corner(Vec2::max) - corner(Vec2::min)).max(Vec2::splat(MIN_UV_EXTENT)));
        let density = samplers.iter().flatten().map(TextureSampler::density).fold(Vec2::ZERO, Vec2::max);
        Self { material, samplers, uv_min, uv_size, full_size: density * uv_size }
    }

    /// The mean over one atlas pixel, given in pixels from the tile's corner.
    fn pixel(&self, slot: TextureSlot, rect: Rect, at: Vec2) -> [u8; 4] {
        let texel = self.samplers[slot as usize].as_ref().map(|sampler| {
            let taps = (self.full_size / rect.size.as_vec2()).max_element().ceil().clamp(1.0, MAX_TAPS) as u32;
            let offsets =
                (0..taps * taps).map(|tap| (UVec2::new(tap % taps, tap / taps).as_vec2() + 0.5) / taps as f32);
            let sum: Vec4 = offsets
                .map(|offset| sampler.bilinear(self.uv_min + (at + offset) / rect.size.as_vec2() * self.uv_size))
                .sum();
            sum / (taps * taps) as f32
        });
        let value = slot.value(&self.material, texel).clamp(Vec4::ZERO, Vec4::ONE);
        let encoded = if slot.is_srgb() { value.truncate().map(to_srgb).extend(value.w) } else { value };
        encoded.to_array().map(to_byte)
    }
}

/// The smallest side that holds the tiles at full size; failing that, the largest, and how much they have to shrink.
fn arrange(tiles: &[Tile], largest_side: u32) -> Result<(u32, f32, Vec<Rect>)> {
    let full_size = (4..).map(|power| 1u32 << power).take_while(|&side| side < largest_side).map(|side| (side, 1.0));
    let shrunk = (0..MAX_SHRINK_STEPS).map(|step| (largest_side, SHRINK_STEP.powi(step)));
    let found = full_size.chain(shrunk).find_map(|(side, shrink)| {
        let sizes: Vec<_> = tiles
            .iter()
            .map(|tile| (tile.full_size * shrink).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_TILE_SIDE)).as_uvec2())
            .collect();
        let corners = shelf_packing::pack(&sizes.iter().map(|size| size + 2 * PADDING).collect::<Vec<_>>(), side)?;
        Some((
            side,
            shrink,
            corners.into_iter().zip(sizes).map(|(corner, size)| Rect { corner: corner + PADDING, size }).collect(),
        ))
    });
    found.ok_or_else(|| {
        Error::new("atlas-too-small", format!("{} materials do not fit an atlas of {largest_side} pixels", tiles.len()))
            .help("give a larger `atlas-size`")
    })
}

/// A slot gets a texture only if some material has one for it, or they differ in their factors.
fn shared_material(scene: &mut Scene, tiles: &[Tile], rects: &[Rect], side: u32) -> Material {
    let first = &tiles[0].material;
    let is_needed = |slot: &TextureSlot| {
        tiles.iter().any(|tile| {
            tile.samplers[*slot as usize].is_some() || slot.value(&tile.material, None) != slot.value(first, None)
        })
    };
    let any = |has: fn(&Material) -> bool| tiles.iter().any(|tile| has(&tile.material));
    let is_masked = any(|material| material.alpha_mode != AlphaMode::Opaque);
    let mut material = Material::default().with_name("Atlas".to_owned());
    material.alpha_mode = if is_masked { AlphaMode::Mask(ALPHA_CUTOFF) } else { AlphaMode::Opaque };
    material.double_sided = any(|material| material.double_sided);
    material.base_color = TextureSlot::BaseColor.value(first, None).min(Vec4::ONE);
    (material.metallic, material.roughness, material.emissive) = (first.metallic, first.roughness, first.emissive);
    let slots: Vec<_> = TextureSlot::ALL.into_iter().filter(is_needed).collect();
    let images: Vec<_> = slots.iter().par_map(|&slot| draw(slot, tiles, rects, side));
    for (slot, image) in slots.into_iter().zip(images).filter_map(|(slot, image)| Some((slot, image?))) {
        let mut texture = Texture::new(scene.images.len());
        texture.sampler.wrap = [Wrap::Clamp; 2];
        scene.images.push(image);
        *slot.texture_mut(&mut material) = Some(texture);
        match slot {
            TextureSlot::BaseColor => material.base_color = Vec4::ONE,
            TextureSlot::MetallicRoughness => (material.metallic, material.roughness) = (1.0, 1.0),
            TextureSlot::Emissive => material.emissive = Vec3::ONE,
            TextureSlot::Normal | TextureSlot::Occlusion => {}
        }
    }
    material
}

fn draw(slot: TextureSlot, tiles: &[Tile], rects: &[Rect], side: u32) -> Option<Image> {
    let mut atlas = RgbaImage::from_pixel(side, side, [128, 128, 128, 255].into());
    atlas.as_chunks_mut::<4>().0.chunks_mut(side as usize).enumerate().par_for_each(|(y, row)| {
        let span = |corner: u32, size: u32| (corner - PADDING) as usize..(corner + size + PADDING) as usize;
        for (tile, &rect) in tiles.iter().zip(rects).filter(|(_, rect)| span(rect.corner.y, rect.size.y).contains(&y)) {
            for x in span(rect.corner.x, rect.size.x) {
                row[x] = tile.pixel(slot, rect, Vec2::new(x as f32, y as f32) - rect.corner.as_vec2());
            }
        }
    });
    let name =
        ["atlas_color", "atlas_metallic_roughness", "atlas_normal", "atlas_occlusion", "atlas_emissive"][slot as usize];
    Image::from_pixels(name, &atlas.into())
}
