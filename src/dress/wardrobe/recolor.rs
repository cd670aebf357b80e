//! Changes the colour that a material shows, in each of its shaders, in the light and in the shade.

use glam::{Vec3, Vec4};
use serde_json::json;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Material, Scene, Texture};

use super::shader_inputs::{ShaderInput, UNITY, Usage};
use super::textures::{brightened, median_color};

/// In linear RGB. A channel darker than this says nothing of a ratio, and would make a factor infinite.
const NEARLY_BLACK: f32 = 1e-3;

/// Sets the lit colour's factor, which multiplies any texture.
pub(super) fn set_color(scene: &mut Scene, index: usize, color: Vec3) {
    let old = scene.materials[index].clone();
    for input in colored_inputs(&old) {
        let [own, lit] = [input, input.lit()].map(|it| it.factor(&old).truncate());
        input.set_color(&mut scene.materials[index], color * relative_to_lit(own, lit));
    }
    follow_in_expressions(scene, index, &old);
}

/// Replaces the lit colour's texture, and the shade's with it, which would otherwise show the old pattern.
pub(super) fn set_texture(material: &mut Material, image: usize) {
    let old = material.clone();
    for input in colored_inputs(&old) {
        let texture = input.lit().texture(&old).or(input.texture(&old)).unwrap_or_default();
        input.set_texture(material, Some(texture.with_image(image)));
    }
}

/// Makes `tone` the colour that shows in the light. A texture keeps its detail, around that colour as its median.
pub(super) fn set_tone(scene: &mut Scene, index: usize, tone: Vec3) -> Result<()> {
    let old = scene.materials[index].clone();
    // Each texture's median, and what stands in for it now, with the gain that went into that.
    let mut toned = Vec::<(Option<Texture>, Vec3, Option<Texture>, Vec3)>::new();
    for input in colored_inputs(&old) {
        let texture = input.texture(&old);
        let find = |texture| toned.iter().find(|(other, ..)| *other == texture).copied();
        let median = match (find(texture), texture) {
            (Some((_, median, ..)), _) => median,
            (None, Some(texture)) => median_color(scene, index, texture)?.max(Vec3::splat(NEARLY_BLACK)),
            (None, None) => Vec3::ONE,
        };
        let lit_median = find(input.lit().texture(&old)).map_or(median, |(_, median, ..)| median);
        let [own, lit] = [input, input.lit()].map(|it| it.factor(&old).truncate());
        let factor = tone * relative_to_lit(own * median, lit * lit_median) / median;
        let (new_texture, gain) = match (find(texture), texture) {
            (Some((.., new_texture, gain)), _) => (new_texture, gain),
            // A factor can only darken.
            (None, Some(texture)) if factor.max_element() > 1.0 => {
                (Some(brightened(scene, texture, factor.max(Vec3::ONE))?), factor.max(Vec3::ONE))
            }
            _ => (texture, Vec3::ONE),
        };
        toned.push((texture, median, new_texture, gain));
        input.set_color(&mut scene.materials[index], (factor / gain).min(Vec3::ONE));
        if new_texture != texture {
            input.set_texture(&mut scene.materials[index], new_texture);
        }
    }
    follow_in_expressions(scene, index, &old);
    Ok(())
}

/// The lit and shade colours, and an emission that repeats the lit texture, as is done for a flat look.
fn colored_inputs(material: &Material) -> impl Iterator<Item = ShaderInput> {
    ShaderInput::all_of(material).into_iter().filter(|input| match input.usage {
        Usage::Lit | Usage::Shade => true,
        Usage::Emission => {
            let [own, lit] = [*input, input.lit()].map(|it| it.texture(material).map(|texture| texture.image));
            own.is_some() && own == lit && input.factor(material).truncate() != Vec3::ZERO
        }
        _ => false,
    })
}

/// How much of the lit colour another has, up to all of it. A channel that the lit colour lacks gets the mean ratio.
fn relative_to_lit(color: Vec3, lit: Vec3) -> Vec3 {
    let mean = if lit.max_element() < NEARLY_BLACK { 1.0 } else { color.element_sum() / lit.element_sum() };
    Vec3::select(lit.cmplt(Vec3::splat(NEARLY_BLACK)), Vec3::splat(mean), color / lit).clamp(Vec3::ZERO, Vec3::ONE)
}

/// An expression blends to a colour of its own, such as a blush, which would bring the old colour back.
fn follow_in_expressions(scene: &mut Scene, index: usize, old: &Material) {
    let new = scene.materials[index].clone();
    scene.edit_expression_colors(index, &|property, target| {
        let (usage, is_unity) = match property {
            "color" | "_Color" => (Usage::Lit, property == "_Color"),
            "shadeColor" | "_ShadeColor" => (Usage::Shade, property == "_ShadeColor"),
            _ => return,
        };
        let Some(input) = colored_inputs(old).find(|it| it.usage == usage && (it.extension == UNITY) == is_unity)
        else {
            return;
        };
        let [before, after] = [old, &new].map(|it| input.factor(it).truncate().max(Vec3::splat(NEARLY_BLACK)));
        let color = input.decode(target, Vec4::ONE);
        *target = json!(input.encode((color.truncate() * after / before).min(Vec3::ONE).extend(color.w)));
    });
}
