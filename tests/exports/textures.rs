//! Smaller textures.

use image::{Rgba, RgbaImage};
use sinew::export::{self, ExportOptions, TextureFormat};
use sinew::import::{self, MemoryFiles};
use sinew::model::{AlphaMode, Image, ImageFormat, Material, Texture};
use support::flags::{rigid, square};

/// The one image that is left of two, the second of which has two colours in stripes and is used by `wear`.
fn written(
    stripes: [[u8; 4]; 2],
    wear: fn(&mut Material, Option<Texture>),
    format: TextureFormat,
) -> (ImageFormat, RgbaImage) {
    let mut scene = rigid(vec![square(0.0)]);
    for side in [2, 64] {
        let pixels = RgbaImage::from_fn(side, side / 2, |x, _| Rgba(stripes[x as usize % 2]));
        scene.images.extend(Image::from_pixels("stripes", &pixels.into()));
    }
    scene.materials.push(Material::default());
    wear(&mut scene.materials[0], Some(Texture::new(1)));
    scene.meshes[0].primitives[0].material = Some(0);
    let mut options = ExportOptions::default();
    (options.max_texture_size, options.texture_format) = (8.try_into().ok(), Some(format));
    let file = export::to_bytes(&scene, "out.glb", &options).unwrap().value.remove(0);
    let images =
        import::from_bytes(&file.bytes, "out.glb", &MemoryFiles::default(), &Default::default()).unwrap().value.images;
    assert_eq!(images.len(), 1);
    let pixels = image::load_from_memory(&images[0].bytes).unwrap().into_rgba8();
    assert_eq!(pixels.dimensions(), (8, 4));
    (images[0].format, pixels)
}

fn is_near(pixels: &RgbaImage, wanted: [u8; 4]) -> bool {
    pixels[(4, 2)].0.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) <= 2)
}

#[test]
fn colours_are_averaged_as_light() {
    for (asked, wanted) in [(TextureFormat::Jpeg, ImageFormat::Jpeg), (TextureFormat::Webp, ImageFormat::WebP)] {
        let (format, pixels) =
            written([[0, 0, 0, 255], [255; 4]], |it, texture| it.base_color_texture = texture, asked);
        assert!(format == wanted && is_near(&pixels, [188, 188, 188, 255]), "{:?}", pixels[(4, 2)]);
    }
}

#[test]
fn alpha_is_kept_and_what_is_transparent_lends_no_colour() {
    let blend = |it: &mut Material, texture| (it.base_color_texture, it.alpha_mode) = (texture, AlphaMode::Blend);
    let (format, pixels) = written([[0, 255, 0, 0], [255, 0, 0, 255]], blend, TextureFormat::Jpeg);
    assert!(format == ImageFormat::Png && is_near(&pixels, [255, 0, 0, 128]), "{:?}", pixels[(4, 2)]);
}

#[test]
fn an_opaque_material_in_fbx_has_no_alpha_for_a_reader_to_use() {
    let mut scene = rigid(vec![square(0.0)]);
    scene.images.extend(Image::from_pixels("cloth", &RgbaImage::from_pixel(2, 2, Rgba([200, 10, 0, 0])).into()));
    scene.materials.push(Material::default());
    (scene.materials[0].base_color_texture, scene.meshes[0].primitives[0].material) = (Some(Texture::new(0)), Some(0));
    let file = export::to_bytes(&scene, "out.fbx", &Default::default()).unwrap().value.remove(0);
    let fbx = ufbx::load_memory(&file.bytes, Default::default()).unwrap();
    assert_eq!(image::load_from_memory(&fbx.textures[0].content).unwrap().into_rgba8()[(0, 0)].0, [200, 10, 0, 255]);
}

#[test]
fn normals_stay_lossless_and_of_unit_length() {
    let ridges = [[37, 128, 218, 255], [218, 128, 218, 255]];
    let (format, pixels) = written(ridges, |it, texture| it.normal_texture = texture, TextureFormat::Jpeg);
    assert!(format == ImageFormat::Png && is_near(&pixels, [128, 128, 255, 255]), "{:?}", pixels[(4, 2)]);
}

#[test]
fn a_format_without_textures_refuses_their_options() {
    let mut options = ExportOptions::default();
    options.max_texture_size = 64.try_into().ok();
    let refused = export::to_bytes(&support::flags::flag(), "out.bvh", &options).unwrap_err();
    support::assert_mentions(&refused.to_string(), &["does not apply", "max-texture-size"]);
}
