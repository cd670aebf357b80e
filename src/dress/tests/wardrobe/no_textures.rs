//! A build without the `textures` feature refuses what needs pixels.

use sinew_core::glam::Vec4;
use sinew_core::model::Texture;
use sinew_dress::wardrobe::{MergeOptions, merge, set_skin_tone};
use support::suit::body;

#[test]
fn an_atlas_is_refused_before_anything_changes() {
    let (mut scene, mut options) = (body(), MergeOptions::default());
    options.atlas = true;
    assert_eq!(merge(&mut scene, &options).unwrap_err().diagnostic().code, "missing-feature");
    assert!(scene == body());
}

#[test]
fn a_skin_tone_is_refused_only_on_a_textured_material() {
    let (mut scene, red) = (body(), "#f00".parse().unwrap());
    scene.materials.iter_mut().for_each(|material| (material.is_skin, material.base_color_texture) = (true, None));
    set_skin_tone(&mut scene, red).unwrap();
    assert_eq!(scene.materials[0].base_color, Vec4::new(1.0, 0.0, 0.0, 1.0));
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    assert_eq!(set_skin_tone(&mut scene, red).unwrap_err().diagnostic().code, "missing-feature");
}
