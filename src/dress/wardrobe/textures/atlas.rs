//! Packs several materials into one set of textures, so that their primitives can be drawn together.

use std::collections::BTreeMap;

use glam::{UVec2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use sinew_core::color::to_srgb;
use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::{AlphaMode, Image, Material, Primitive, Scene, Texture, Topology, Wrap};
use sinew_core::parallel::Parallel;

use super::sampler::TextureSampler;
use super::{decode, sharing, shelf_packing, to_byte};
use crate::wardrobe::shader_inputs::{ShaderInput, UNITY, Usage, rename, table_mut};

/// Pixels of padding around each tile, so that filtering and the first mip levels stay inside it.
const PADDING: u32 = 4;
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
/// In linear units: factors that differ by less are one colour, written in two colour spaces.
const FACTOR_TOLERANCE: f32 = 1e-3;

/// What one material gives to one of the atlas's textures.
struct Source<'a> {
    usage: Usage,
    factor: Vec4,
    alpha_mode: AlphaMode,
    texture: Option<Texture>,
    sampler: Option<TextureSampler<'a>>,
}

fn is_srgb(usage: Usage) -> bool {
    matches!(usage, Usage::Lit | Usage::Shade | Usage::Emission | Usage::SpecularGlossiness | Usage::Rim)
}

impl<'a> Source<'a> {
    fn new(material: &Material, input: ShaderInput, pixels: &'a BTreeMap<usize, RgbaImage>) -> Self {
        let (usage, texture) = (input.usage, input.texture(material));
        let sampler = texture.map(|texture| TextureSampler::new(&pixels[&texture.image], texture, is_srgb(usage)));
        let alpha_mode = if usage == Usage::Lit { sharing::alpha_mode(material, input) } else { AlphaMode::Opaque };
        Self { usage, factor: input.factor(material), alpha_mode, texture, sampler }
    }

    /// What the material shows for a texel, or for none, with its factor applied.
    fn value(&self, texel: Option<Vec4>) -> Vec4 {
        let white = texel.unwrap_or(Vec4::ONE);
        let product = self.factor * white;
        match (self.usage, self.alpha_mode) {
            (Usage::Lit, AlphaMode::Mask(cutoff)) => product.with_w(product.w + sharing::ALPHA_CUTOFF - cutoff),
            (Usage::Lit | Usage::Shade | Usage::Emission | Usage::OutlineWidth, _) => product.with_w(1.0),
            (Usage::MetallicRoughness, _) => Vec4::new(1.0, product.y, product.z, 1.0),
            (Usage::Normal, _) => {
                let scale = Vec3::new(self.factor.x, self.factor.x, 1.0);
                let normal =
                    texel.map_or(Vec3::Z, |texel| ((texel.truncate() * 2.0 - 1.0) * scale).normalize_or(Vec3::Z));
                (normal * 0.5 + 0.5).extend(1.0)
            }
            (Usage::Occlusion, _) => Vec3::splat(1.0 + self.factor.x * (white.x - 1.0)).extend(1.0),
            (Usage::ShadingShift, _) => texel.unwrap_or(Vec4::W),
            (Usage::SpecularGlossiness | Usage::Rim | Usage::Mask, _) => product,
        }
    }

    /// Whether it gives the same pixels, as a material's shaders do that repeat each other.
    fn is_like(&self, other: &Self) -> bool {
        let is_color = |usage| matches!(usage, Usage::Lit | Usage::Shade | Usage::Emission);
        (self.usage == other.usage || is_color(self.usage) && is_color(other.usage))
            && (self.texture, self.alpha_mode) == (other.texture, other.alpha_mode)
            && self.factor.abs_diff_eq(other.factor, FACTOR_TOLERANCE)
    }
}

/// The part of one material's texture space that its triangles use.
struct Tile<'a> {
    /// One for each input of its shaders.
    sources: Vec<Source<'a>>,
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

/// Gives one new material to each group of primitives that can share one. There is one primitive per material.
pub(in crate::wardrobe) fn build_atlas(
    scene: &mut Scene,
    primitives: &mut [Primitive],
    largest_side: u32,
) -> Result<Vec<Diagnostic>> {
    let (mut groups, mut apart) = (Vec::<(Material, Vec<Member>)>::new(), BTreeMap::<_, Vec<_>>::new());
    for primitive in primitives {
        let material = primitive.material.map_or_else(Material::default, |index| scene.materials[index].clone());
        let is_driven = primitive.material.is_some_and(|index| scene.is_driven_material(index));
        let obstacle = (primitive.topology != Topology::Triangles).then_some("they are on lines or points");
        match obstacle.or(is_driven.then_some("an expression changes them")).or(sharing::obstacle(&material)) {
            Some(why) => apart.entry(why).or_default().push(material.name),
            None => {
                let own = (sharing::shader_settings(&material), Vec::new());
                let group = find_or_push(&mut groups, own, |a, b| a.0 == b.0);
                groups[group].1.push((material, primitive));
            }
        }
    }
    let (are_several, mut warnings, mut atlases) = (groups.len() > 1, Vec::new(), Vec::new());
    for (_, mut members) in groups {
        if members.len() > 1 {
            let name = if atlases.is_empty() { "Atlas".to_owned() } else { format!("Atlas{}", atlases.len() + 1) };
            atlases.push(format!("`{name}` has {}", listed(members.iter().map(|(material, _)| &material.name))));
            warnings.extend(bake(scene, &mut members, name, largest_side)?);
        } else if are_several {
            let names = members.into_iter().map(|(material, _)| material.name);
            apart.entry("no other has their shader and its settings").or_default().extend(names);
        }
    }
    if atlases.len() > 1 {
        let message = format!("materials with other shaders or settings get another atlas: {}", atlases.join("; "));
        warnings.push(Diagnostic::new("several-atlases", message));
    }
    let apart = apart.into_iter().map(|(why, names)| {
        Diagnostic::new("not-in-atlas", format!("these stay out of the atlas, as {why}: {}", listed(names)))
    });
    Ok(apart.chain(warnings).collect())
}

type Member<'a> = (Material, &'a mut Primitive);

/// Draws the atlas of materials with equal settings, and moves their primitives onto it.
fn bake(scene: &mut Scene, members: &mut [Member], name: String, largest_side: u32) -> Result<Option<Diagnostic>> {
    let materials: Vec<_> = members.iter().map(|(material, _)| material).collect();
    let (mut shared, inputs) = (sharing::shared_material(&materials), ShaderInput::all_of(materials[0]));
    let textures = materials.iter().flat_map(|material| inputs.iter().filter_map(|input| input.texture(material)));
    let used: BTreeMap<_, _> = textures.map(|texture| (texture.image, &scene.images[texture.image])).collect();
    let pixels = used.into_iter().par_map(|(index, image)| (index, decode(image)));
    let pixels =
        pixels.into_iter().map(|(index, decoded)| Ok((index, decoded?))).collect::<Result<BTreeMap<_, _>>>()?;
    let tiles: Vec<_> = members.iter().map(|member| Tile::new(member, &inputs, &pixels)).collect();
    let (side, shrink, rects) = arrange(&tiles, largest_side)?;

    rename(&mut shared, name);
    set_inputs(scene, &mut shared, &inputs, &tiles, &rects, side);
    scene.materials.push(shared);
    for (((_, primitive), tile), rect) in members.iter_mut().zip(&tiles).zip(rects) {
        let old = primitive.uv_sets.first().cloned().unwrap_or_else(|| vec![Vec2::ZERO; primitive.positions.len()]);
        let in_atlas =
            |uv: &Vec2| (rect.corner.as_vec2() + (uv - tile.uv_min) / tile.uv_size * rect.size.as_vec2()) / side as f32;
        primitive.uv_sets.splice(..primitive.uv_sets.len().min(1), [old.iter().map(in_atlas).collect()]);
        primitive.material = Some(scene.materials.len() - 1);
    }
    let message =
        format!("textures are shrunk to {:.0}% of their size, to fit an atlas of {side} pixels", shrink * 100.0);
    Ok((shrink < 1.0).then(|| Diagnostic::new("atlas-shrunk", message).help("a larger `atlas-size` keeps more detail")))
}

impl<'a> Tile<'a> {
    fn new((material, primitive): &Member, inputs: &[ShaderInput], pixels: &'a BTreeMap<usize, RgbaImage>) -> Self {
        let sources: Vec<_> = inputs.iter().map(|&input| Source::new(material, input, pixels)).collect();
        // VRM 0.x gives all the primitives of a mesh the same vertices, of which each uses a few.
        let corner = |pick: fn(Vec2, Vec2) -> Vec2| {
            let used = primitive.indices.iter().filter_map(|&vertex| primitive.uv_sets.first()?.get(vertex as usize));
            used.copied().reduce(pick).unwrap_or_default()
        };
        let (uv_min, uv_size) =
            (corner(Vec2::min), (corner(Vec2::max) - corner(Vec2::min)).max(Vec2::splat(MIN_UV_EXTENT)));
        let samplers = sources.iter().flat_map(|source| &source.sampler);
        let density = samplers.map(TextureSampler::density).fold(Vec2::ZERO, Vec2::max);
        Self { sources, uv_min, uv_size, full_size: density * uv_size }
    }

    /// The mean over one atlas pixel, given in pixels from the tile's corner.
    fn pixel(&self, Page { input, factor }: Page, rect: Rect, at: Vec2) -> [u8; 4] {
        let source = &self.sources[input];
        let texel = source.sampler.as_ref().map(|sampler| {
            let taps = (self.full_size / rect.size.as_vec2()).max_element().ceil().clamp(1.0, MAX_TAPS) as u32;
            let offsets =
                (0..taps * taps).map(|tap| (UVec2::new(tap % taps, tap / taps).as_vec2() + 0.5) / taps as f32);
            let sum: Vec4 = offsets
                .map(|offset| sampler.bilinear(self.uv_min + (at + offset) / rect.size.as_vec2() * self.uv_size))
                .sum();
            sum / (taps * taps) as f32
        });
        let value = (source.value(texel) / factor.max(Vec4::splat(f32::MIN_POSITIVE))).clamp(Vec4::ZERO, Vec4::ONE);
        let encoded = if is_srgb(source.usage) { value.truncate().map(to_srgb).extend(value.w) } else { value };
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

/// One texture of an atlas.
#[derive(Clone, Copy)]
struct Page {
    /// Its place in each tile's sources.
    input: usize,
    /// What is left for the material to multiply it by.
    factor: Vec4,
}

/// An input gets a texture only if some material has one for it, or they differ in their factors.
fn set_inputs(
    scene: &mut Scene,
    shared: &mut Material,
    inputs: &[ShaderInput],
    tiles: &[Tile],
    rects: &[Rect],
    side: u32,
) {
    let (mut pages, mut textured) = (Vec::<Page>::new(), Vec::new());
    for (index, &input) in inputs.iter().enumerate() {
        let (sources, first) = (tiles.iter().map(|tile| &tile.sources[index]), &tiles[0].sources[index]);
        if sources.clone().all(|source| source.texture.is_none() && source.value(None) == first.value(None)) {
            let factor = if input.usage == Usage::Lit { first.value(None).min(Vec4::ONE) } else { first.factor };
            input.set_factor(shared, factor);
            continue;
        }
        // A texture holds 0 to 1, which suits neither a width in metres nor a bright emission.
        let largest = sources.map(|source| source.factor.truncate().max_element()).fold(0.0, f32::max);
        let factor = match input.usage {
            Usage::OutlineWidth => Vec3::splat(largest).extend(1.0),
            Usage::Emission => Vec3::splat(largest.max(1.0)).extend(1.0),
            _ => Vec4::ONE,
        };
        input.set_factor(shared, factor);
        let is_like = |a: &Page, b: &Page| tiles.iter().all(|it| it.sources[a.input].is_like(&it.sources[b.input]));
        textured.push((
            input,
            find_or_push(&mut pages, Page { input: index, factor }, |a, b| a.factor == b.factor && is_like(a, b)),
        ));
    }
    let images: Vec<_> = pages.iter().par_map(|&page| draw(page, &shared.name, tiles, rects, side));
    let textures = images.into_iter().map(|image| {
        let mut texture = Texture::new(scene.images.len());
        texture.sampler.wrap = [Wrap::Clamp; 2];
        scene.images.push(image?);
        Some(texture)
    });
    let textures: Vec<_> = textures.collect();
    for (input, page) in textured {
        input.set_texture(shared, textures[page]);
        if (input.extension, input.usage) == (UNITY, Usage::Normal) {
            table_mut(shared, UNITY, "keywordMap").insert("_NORMALMAP".to_owned(), true.into());
        }
    }
}

fn draw(page: Page, material: &str, tiles: &[Tile], rects: &[Rect], side: u32) -> Option<Image> {
    let mut atlas = RgbaImage::from_pixel(side, side, [128, 128, 128, 255].into());
    atlas.as_chunks_mut::<4>().0.chunks_mut(side as usize).enumerate().par_for_each(|(y, row)| {
        let span = |corner: u32, size: u32| (corner - PADDING) as usize..(corner + size + PADDING) as usize;
        for (tile, &rect) in tiles.iter().zip(rects).filter(|(_, rect)| span(rect.corner.y, rect.size.y).contains(&y)) {
            for x in span(rect.corner.x, rect.size.x) {
                row[x] = tile.pixel(page, rect, Vec2::new(x as f32, y as f32) - rect.corner.as_vec2());
            }
        }
    });
    let name = match tiles[0].sources[page.input].usage {
        Usage::Lit => "color",
        Usage::Shade => "shade",
        Usage::Emission => "emissive",
        Usage::MetallicRoughness => "metallic_roughness",
        Usage::SpecularGlossiness => "specular_glossiness",
        Usage::Normal => "normal",
        Usage::Occlusion => "occlusion",
        Usage::OutlineWidth => "outline_width",
        Usage::Rim => "rim",
        Usage::Mask => "mask",
        Usage::ShadingShift => "shading_shift",
    };
    Image::from_pixels(&format!("{}_{name}", material.to_lowercase()), &atlas.into())
}
