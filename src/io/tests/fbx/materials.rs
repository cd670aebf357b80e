use std::io::Cursor;

use glam::{Vec2, Vec3, Vec4};
use image::{ImageFormat, RgbaImage};
use sinew_core::Scene;
use sinew_core::model::{AlphaMode, Texture, Wrap};
use support::document::codes_of;
use support::fbx::builder::*;
use support::fbx::encoding::{Binary, Value, field};
use support::{Scratch, assert_mentions};

pub fn solid_image(rgba: [u8; 4], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_pixel(2, 2, rgba.into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn pixel(scene: &Scene, texture: Option<Texture>) -> [u8; 4] {
    image::load_from_memory(&scene.images[texture.unwrap().image].bytes).unwrap().into_rgba8()[(0, 0)].0
}

fn shaded(properties: Properties) -> (Fbx, Id) {
    let mut fbx = Fbx::new();
    let model = fbx.null("sheet", ROOT, &[]);
    fbx.quad(model);
    let material = fbx.object(["Material", "cloth", ""], Some(model), properties);
    (fbx, material)
}

fn texture(fbx: &mut Fbx, material: Id, input: &str, path: &str, properties: Properties) -> Id {
    let texture = fbx.object(["Texture", "", ""], None, properties);
    fbx.extend(texture, [field("RelativeFilename", path)]);
    fbx.connect(texture, material, Some(input));
    texture
}

fn embed(fbx: &mut Fbx, material: Id, input: &str, rgba: [u8; 4]) {
    let texture = texture(fbx, material, input, &format!("{rgba:?}.png"), &[]);
    let video = fbx.object(["Video", "", "Clip"], Some(texture), &[]);
    fbx.extend(video, [field("Content", Value::Raw(solid_image(rgba, ImageFormat::Png)))]);
}

#[test]
fn each_family_of_materials_gives_its_colour_metalness_and_roughness() {
    let orange = &[1.0, 0.5, 0.0][..];
    let families: [(Properties, f32); 5] = [
        (&[("DiffuseColor", &[2.0, 1.0, 0.0]), ("DiffuseFactor", &[0.5]), ("ShininessExponent", &[56.25])], 0.0),
        (&[("Maya|base_color", orange), ("Maya|metallic", &[0.5]), ("Maya|roughness", &[0.25])], 0.5),
        (&[("Maya|baseColor", orange), ("Maya|metalness", &[0.5]), ("Maya|specularRoughness", &[0.25])], 0.5),
        (
            &[
                ("3dsMax|Parameters|base_color", orange),
                ("3dsMax|Parameters|roughness", &[0.75]),
                ("3dsMax|Parameters|roughness_inv", &[1.0]),
            ],
            0.0,
        ),
        (
            &[("3dsMax|main|baseColor", orange), ("3dsMax|main|metalness", &[1.0]), ("3dsMax|main|roughness", &[0.25])],
            1.0,
        ),
    ];
    for (properties, metallic) in families {
        let material = shaded(properties).0.import().materials.remove(0);
        assert_eq!(
            (material.base_color, material.metallic, material.roughness),
            (Vec4::new(1.0, 0.5, 0.0, 1.0), metallic, 0.25)
        );
        assert_eq!((material.alpha_mode, material.emissive), (AlphaMode::Opaque, Vec3::ZERO));
    }
}

#[test]
fn transparency_is_the_product_of_its_colour_and_factor() {
    for (color, factor, opacity) in [(0.0, 1.0, 1.0), (1.0, 0.0, 1.0), (0.25, 1.0, 0.75), (1.0, 0.25, 0.75)] {
        let scene = shaded(&[("TransparentColor", &[color; 3]), ("TransparencyFactor", &[factor])]).0.import();
        assert_eq!(scene.materials[0].base_color.w, opacity);
        assert_eq!(scene.materials[0].alpha_mode == AlphaMode::Blend, opacity < 1.0);
    }
}

#[test]
#[cfg(feature = "textures")]
fn separate_embedded_maps_are_packed_as_gltf_wants_them() {
    let (mut fbx, material) = shaded(&[("Maya|baseColor", &[0.1; 3]), ("Maya|normalCamera_on", &[0.0])]);
    embed(&mut fbx, material, "Maya|baseColor", [200, 100, 50, 255]);
    embed(&mut fbx, material, "Maya|opacity", [70, 70, 70, 255]);
    embed(&mut fbx, material, "Maya|metalness", [10, 10, 10, 255]);
    embed(&mut fbx, material, "Maya|specularRoughness", [20, 20, 20, 255]);
    embed(&mut fbx, material, "Maya|normalCamera", [128, 128, 255, 255]);
    embed(&mut fbx, material, "Maya|coat", [1; 4]);
    assert_eq!(fbx.warnings(), ["dropped-texture"]);
    for bytes in [fbx.ascii(), Binary::PLAIN.write(&fbx.records())] {
        let scene = read(&bytes).unwrap().value;
        let material = &scene.materials[0];
        assert_eq!(pixel(&scene, material.base_color_texture), [200, 100, 50, 70]);
        assert_eq!(pixel(&scene, material.metallic_roughness_texture)[1..3], [20, 10]);
        assert_eq!((material.base_color, material.alpha_mode, scene.images.len()), (Vec4::ONE, AlphaMode::Blend, 2));
    }
}

#[test]
#[cfg(feature = "textures")]
fn a_colour_map_that_also_gives_transparency_blends_only_if_it_has_some() {
    for (alpha, mode) in [(255, AlphaMode::Opaque), (9, AlphaMode::Blend)] {
        let (mut fbx, material) = shaded(&[]);
        ["DiffuseColor", "TransparentColor"]
            .into_iter()
            .for_each(|input| embed(&mut fbx, material, input, [5, 6, 7, alpha]));
        let scene = fbx.import();
        assert_eq!(
            (scene.materials[0].alpha_mode, pixel(&scene, scene.materials[0].base_color_texture)),
            (mode, [5, 6, 7, alpha])
        );
    }
}

#[test]
#[cfg(feature = "textures")]
fn a_texture_is_found_by_name_or_else_warned_of_once() {
    let (mut fbx, material) = shaded(&[]);
    ["DiffuseColor", "EmissiveColor"]
        .into_iter()
        .for_each(|input| _ = texture(&mut fbx, material, input, "D:\\art\\Cloth.TGA", &[]));
    assert_eq!(fbx.warnings(), ["missing-texture"]);
    let mut options = sinew_io::import::ImportOptions::default();
    options.parts.textures = false;
    assert!(read_with(&fbx.ascii(), &options).unwrap().warnings.is_empty());

    let scratch = Scratch::new();
    scratch.write("shirt.fbx", fbx.ascii());
    scratch.write("shirt.fbm/cloth.tga", solid_image([1, 2, 3, 255], ImageFormat::Tga));
    let scene = scratch.import("shirt.fbx");
    assert_eq!((pixel(&scene, scene.materials[0].base_color_texture), scene.images.len()), ([1, 2, 3, 255], 1));
}

#[test]
fn a_texture_keeps_its_placement_when_v_is_flipped() {
    let (mut fbx, material) = shaded(&[]);
    let placement: Properties = &[
        ("Translation", &[0.1, 0.2, 0.0]),
        ("Rotation", &[0.0, 0.0, 30.0]),
        ("Scaling", &[2.0, 3.0, 1.0]),
        ("WrapModeV", &[1.0]),
    ];
    texture(&mut fbx, material, "DiffuseColor", "cloth.png", placement);
    let scratch = Scratch::new();
    scratch.write("shirt.fbx", fbx.ascii());
    scratch.write("cloth.png", solid_image([9; 4], ImageFormat::Png));
    let texture = scratch.import("shirt.fbx").materials[0].base_color_texture.unwrap();
    assert_eq!(texture.sampler.wrap, [Wrap::Repeat, Wrap::Clamp]);

    let theirs = ufbx::load_memory(&fbx.ascii(), Default::default()).unwrap();
    let expected = ufbx::transform_position(&theirs.textures[0].texture_to_uv, ufbx::Vec3 { x: 0.3, y: 0.4, z: 0.0 });
    let transform = texture.transform.unwrap();
    let actual = Vec2::from_angle(-transform.rotation).rotate(Vec2::new(0.3, 0.6) * transform.scale) + transform.offset;
    assert!(
        actual.distance(Vec2::new(expected.x as f32, 1.0 - expected.y as f32)) < 1e-5,
        "{actual} is not {expected:?}"
    );
}

#[test]
fn the_black_under_a_missing_texture_does_not_hide_the_model() {
    let (mut fbx, material) = shaded(&[("DiffuseColor", &[0.0; 3])]);
    assert_eq!(fbx.import().materials[0].base_color, Vec4::W);
    texture(&mut fbx, material, "DiffuseColor", "absent.tga", &[]);
    assert!(fbx.import().materials[0].base_color.min_element() > 0.4);
}

#[test]
fn maps_that_cannot_be_packed_are_warned_of_and_leave_the_plain_values() {
    let (mut fbx, material) =
        shaded(&[("Maya|baseColor", &[0.1; 3]), ("Maya|metalness", &[0.0]), ("Maya|specularRoughness", &[0.25])]);
    embed(&mut fbx, material, "Maya|baseColor", [200, 100, 50, 255]);
    for (input, name) in [("Maya|opacity", "veil.webp"), ("Maya|metalness", "studs.webp")] {
        let texture = texture(&mut fbx, material, input, name, &[]);
        let video = fbx.object(["Video", "", "Clip"], Some(texture), &[]);
        fbx.extend(video, [field("Content", Value::Raw([b"RIFF\0\0\0\0WEBP", name.as_bytes()].concat()))]);
    }
    let scene = read(&Binary::PLAIN.write(&fbx.records())).unwrap();
    let (code, cause) = if cfg!(feature = "textures") {
        ("unreadable-texture", "decoded")
    } else {
        ("missing-feature", "`textures` feature")
    };
    assert_eq!(codes_of(&scene), [code; 2]);
    assert_mentions(&scene.warnings[0].message, &["opacity map `veil`", cause]);
    assert_mentions(&scene.warnings[1].message, &["metalness map `studs`", cause]);
    let material = &scene.value.materials[0];
    assert_eq!((material.metallic, material.roughness, material.metallic_roughness_texture), (0.0, 0.25, None));
    assert_eq!(pixel(&scene.value, material.base_color_texture), [200, 100, 50, 255]);
}
