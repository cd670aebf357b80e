//! What the renderer makes of skins, morph targets and materials.

use std::io::Cursor;

use image::RgbaImage;
use sinew_core::glam::{Quat, Vec2, Vec3, Vec4};
use sinew_core::model::{AlphaMode, Image, Morph, MorphDeltas, Property, Texture};

use super::models::*;
use super::sheet;

fn png(width: u32, pixels: &[[u8; 4]]) -> Image {
    let mut bytes = Cursor::new(Vec::new());
    let texture = RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    texture.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    Image::new("texture", bytes.into_inner()).unwrap()
}

#[test]
fn a_skin_follows_its_joints() {
    let rendered = sheet(&arm(), "--at 0,1");
    let [(red, upright), (_, bent)] =
        [0, 1].map(|it| frame(&rendered, it, 0)).map(|it| (Patch::of(&it, RED), Patch::of(&it, GREEN)));
    let metre = red.size().y;
    assert!(metre > 45.0);
    assert_pixels(upright.size(), Vec2::new(0.2, 1.0) * metre);
    assert_pixels(upright.centre(), red.centre() - Vec2::Y * metre);
    assert_pixels(bent.size(), Vec2::new(1.0, 0.2) * metre);
    assert_pixels(bent.centre(), red.centre() + Vec2::new(0.5, -0.5) * metre);
}

#[test]
fn a_morph_target_follows_its_track() {
    let (mut scene, mut taller) = (card(RED), MorphDeltas::default());
    (taller.vertices, taller.positions) = (vec![2, 3], vec![Vec3::Y; 2]);
    scene.meshes[0].morphs.push(Morph::new("tall", 0.0));
    scene.meshes[0].primitives[0].morph_deltas.push(taller);
    add_clip(&mut scene, "grow", 0, Property::MorphWeights, &[&[0.0], &[1.0]]);
    let size = Patch::of(&sheet(&scene, "--at 0.5"), RED).size();
    assert_pixels(size, Vec2::new(1.0, 1.5) * size.x);
}

#[test]
fn a_texture_lies_the_right_way_up_and_is_filtered() {
    let mut scene = card(Vec4::ONE);
    scene.images.push(png(2, &[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0, 0, 0, 255]]));
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    let rendered = sheet(&scene, "");
    let pixel = |x, y| rendered.get_pixel(x, y).0.map(|level| level > 128);
    assert_eq!(
        [pixel(37, 37), pixel(91, 37), pixel(37, 91)],
        [[true, false, false], [false, true, false], [false, false, true]]
    );
    assert_eq!(pixel(64, 37), [true, true, false]);

    // Squares far smaller than a pixel blend to half the light.
    let checks: Vec<_> = (0..512 * 512).map(|n| [255 * ((n + n / 512) % 2) as u8, 0, 0, 255]).collect();
    scene.images[0] = png(512, &checks);
    let rendered = sheet(&scene, "");
    let reds: Vec<_> = (30..100).map(|x| rendered.get_pixel(x, 64)[0]).collect();
    assert!(reds.iter().all(|red| red.abs_diff(reds[0]) <= 1 && (100..190).contains(red)), "{reds:?}");
}

#[test]
fn cut_outs_and_glass_show_what_is_behind_them() {
    let mut scene = card(RED);
    add_card(&mut scene, "Behind", [0.0, 0.0, 1.0, 1.0], BLUE);
    scene.nodes[1].rest = at(0.0, 0.0, -0.01);
    assert_eq!(Patch::find(&sheet(&scene, ""), BLUE), None);

    scene.meshes[0].primitives[0].color_sets = vec![[0.0, 1.0, 1.0, 0.0].map(|alpha| Vec3::ONE.extend(alpha)).into()];
    scene.materials[0].alpha_mode = AlphaMode::Mask(0.25);
    let rendered = sheet(&scene, "");
    let (red, blue) = (Patch::of(&rendered, RED), Patch::of(&rendered, BLUE));
    assert_pixels(Vec2::new(blue.size().x, red.size().x), Vec2::new(0.25, 0.75) * red.size().y);

    scene.materials[0].alpha_mode = AlphaMode::Blend;
    let [red, green, blue] = sheet(&scene, "").get_pixel(64, 64).0;
    assert!(red.abs_diff(blue) < 10 && red > 130 && green < 40, "{red} {green} {blue}");
}

#[test]
fn only_a_double_sided_face_has_a_back_even_when_mirrored() {
    for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
        let mut scene = card(RED);
        scene.nodes[0].rest.scale = scale;
        let rendered = sheet(&scene, "--view 0:0,180:0");
        assert_eq!([0, 1].map(|it| Patch::find(&frame(&rendered, it, 0), RED).is_some()), [true, false]);
        scene.materials[0].double_sided = true;
        assert!(Patch::find(&sheet(&scene, "--view 180:0"), RED).is_some());
    }
}

#[test]
fn edges_are_smooth_and_seams_do_not_show() {
    let mut scene = card(RED);
    scene.nodes[0].rest.rotation = Quat::from_rotation_z(0.1);
    let rendered = sheet(&scene, "");
    let greens: std::collections::BTreeSet<_> =
        (5..30).flat_map(|y| (40..90).map(move |x| (x, y))).map(|(x, y)| rendered.get_pixel(x, y)[1]).collect();
    assert!(greens.len() >= 8, "{greens:?}");
    assert!((30..98).all(|y| (30..98).all(|x| rendered.get_pixel(x, y) == rendered.get_pixel(64, 64))));
}

#[test]
fn a_heat_map_is_red_where_the_joint_rules_and_grey_where_it_has_no_say() {
    let (plain, heat) = (sheet(&arm(), "--rest"), sheet(&arm(), "--rest --weights elbow"));
    assert_pixels(Patch::of(&heat, RED).min, Patch::of(&plain, GREEN).min);
    assert_pixels(Patch::of(&heat, RED).max, Patch::of(&plain, GREEN).max);
    let lower = Patch::of(&plain, RED).centre().as_uvec2();
    let [red, green, blue] = heat.get_pixel(lower.x, lower.y).0;
    assert!(red.abs_diff(green) < 6 && red.abs_diff(blue) < 6 && red < 170);
}

#[test]
fn the_skeleton_shows_through_meshes_and_stands_in_for_them() {
    let is_bone = |rendered: &image::RgbImage| {
        let [red, green, blue] = rendered.get_pixel(64, 106).0;
        red > 130 && green > 110 && blue < 170
    };
    let shown = ["--rest", "--rest --skeleton", "--rest --hide *"].map(|options| is_bone(&sheet(&arm(), options)));
    assert_eq!(shown, [false, true, true]);
}

#[test]
fn what_touches_the_floor_darkens_it_more_than_what_floats() {
    let darkest_floor = |height: f32| {
        let mut scene = card(RED);
        scene.nodes[0].rest = at(0.0, height, 0.0);
        scene.nodes[0].rest.rotation = Quat::from_rotation_x(-1.0);
        // From behind the card is not drawn, and its shadow is in full view.
        sheet(&scene, "--view 180:20")
            .pixels()
            .filter(|pixel| pixel[2] >= pixel[0])
            .map(|pixel| pixel[1])
            .min()
            .unwrap()
    };
    assert!(darkest_floor(0.0) + 10 < darkest_floor(0.1), "{} {}", darkest_floor(0.0), darkest_floor(0.1));
}
