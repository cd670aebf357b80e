//! Where the camera goes.

use proptest::prelude::*;
use sinew_core::glam::{Quat, Vec2, Vec3};
use sinew_core::model::{Node, NodeKind, Property};
use support::seeded;

use super::models::*;
use super::sheet;

#[test]
fn size_and_distance_from_the_origin_make_no_difference() {
    let usual = sheet(&arm(), "--view 30:15 --at 0.5");
    for scale in [0.00001, 100000.0] {
        let mut scaled = arm();
        scaled.scale_lengths(scale);
        assert!(differences(&usual, &sheet(&scaled, "--view 30:15 --at 0.5")) < 20);
    }
    let mut far = arm();
    far.nodes[0].rest = at(1e5, -3e4, 1e5);
    let far = Patch::of(&sheet(&far, "--view 30:15 --at 0.5"), GREEN);
    assert_pixels(far.centre(), Patch::of(&usual, GREEN).centre());
}

#[test]
fn strays_do_not_shrink_the_rest() {
    let mut scene = arm();
    (0..3).for_each(|_| _ = add_card(&mut scene, "Trim", [-0.1, 0.0, 0.1, 0.1], RED));
    let usual = Patch::of(&sheet(&scene, "--rest"), GREEN);
    let crumb = add_card(&mut scene, "Crumb", [0.0, 0.0, 0.1, 0.1], BLUE);
    scene.nodes[crumb].rest = at(500.0, 0.0, 0.0);
    scene.nodes.push(Node::new("target", Some(0), at(0.0, 900.0, 0.0)));
    scene.nodes.last_mut().unwrap().kind = NodeKind::Bone;
    assert_eq!(Patch::of(&sheet(&scene, "--rest"), GREEN), usual);
}

#[test]
fn a_mesh_that_is_scaled_to_nothing_is_not_framed() {
    let mut scene = card(RED);
    let sheathed = add_card(&mut scene, "Sword", [0.0, 0.0, 1.0, 1.0], BLUE);
    scene.nodes[sheathed].rest = at(3.0, 2.0, 0.0);
    scene.nodes[sheathed].rest.scale = Vec3::splat(1e-4);
    assert_eq!(Patch::of(&sheet(&scene, ""), RED), Patch::of(&sheet(&card(RED), ""), RED));
}

#[test]
fn a_floor_that_passes_behind_the_camera_is_still_drawn() {
    let mut scene = arm();
    (0..3).for_each(|_| _ = add_card(&mut scene, "Trim", [-0.1, 0.0, 0.1, 0.1], RED));
    let ground = add_card(&mut scene, "Ground", [-100.0, -100.0, 100.0, 100.0], BLUE);
    scene.nodes[ground].rest.rotation = Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    let rendered = sheet(&scene, "--rest");
    assert!(Patch::of(&rendered, GREEN).size().y > 45.0);
    let blue = Patch::of(&rendered, BLUE);
    assert_eq!((blue.size().x, blue.max.y), (128.0, 128.0));
}

#[test]
fn the_camera_goes_along_with_a_traveller_and_stays_for_a_jump() {
    let mut scene = card(RED);
    add_clip(&mut scene, "roam", 0, Property::Translation, &[&[0.0; 3], &[0.0, 0.0, -30.0], &[40.0, 0.0, 0.0]]);
    add_clip(&mut scene, "jump", 0, Property::Translation, &[&[0.0; 3], &[0.0, 0.5, 0.0], &[0.0; 3]]);
    let rendered = sheet(&scene, "--clip * --at 0,0.5,1");
    for column in 0..3 {
        let red = Patch::of(&frame(&rendered, column, 0), RED);
        assert!(
            red.size().min_element() > 90.0 && red.min.min_element() > 0.0 && red.max.max_element() < 128.0,
            "{red:?}"
        );
    }
    let [low, high] = [0, 1].map(|column| Patch::of(&frame(&rendered, column, 1), RED));
    assert_pixels(high.centre(), low.centre() - Vec2::Y * low.size().y / 2.0);
}

#[test]
fn a_close_up_keeps_its_joint_in_the_middle_at_the_given_span() {
    let rendered = sheet(&arm(), "--follow tip --span 80cm --at 0,1");
    let [upright, bent] = [0, 1].map(|column| Patch::of(&frame(&rendered, column, 0), GREEN));
    // The strip is 20 cm wide, which is 32 pixels.
    assert_eq!([upright.min, upright.max], [Vec2::new(48.0, 64.0), Vec2::new(80.0, 128.0)]);
    assert_eq!([bent.min, bent.max], [Vec2::new(0.0, 48.0), Vec2::new(64.0, 80.0)]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn any_transform_gives_a_picture(
        numbers in prop::array::uniform6(prop::sample::select(vec![0.0f32, 1.0, -1.0, 1e-30, 1e30, -3e38, 0.5])),
        options in prop::sample::select(vec!["--skeleton", "--follow tip", "--view 20:-90", "--weights root"]),
    ) {
        let mut scene = arm();
        (scene.nodes[0].rest.scale, scene.nodes[2].rest.translation) = (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]));
        scene.nodes[1].rest = scene.nodes[0].rest;
        prop_assert_eq!(sheet(&scene, &format!("--frames 2 {options}")).dimensions(), (258, 128));
    }
}
