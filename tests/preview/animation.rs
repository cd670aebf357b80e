//! GIFs.

use image::RgbImage;
use sinew::Scene;
use sinew::model::Property;
use support::Scratch;

use super::models::*;
use super::words;

/// Each frame as a viewer would show it, and its delay in hundredths of a second.
fn play(scene: &Scene, options: &str) -> Vec<(RgbImage, u16)> {
    let scratch = Scratch::new();
    scratch.export("model.glb", scene);
    scratch.succeeds(&words(&format!("preview model.glb --size 64x64 --no-labels -o out.gif {options}")));
    let (bytes, mut decoding) = (scratch.read("out.gif"), gif::DecodeOptions::new());
    decoding.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = decoding.read_info(&bytes[..]).unwrap();
    let (mut shown, mut frames) = (RgbImage::new(64, 64), Vec::new());
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let changes = shown.pixels_mut().zip(frame.buffer.chunks(4)).filter(|(_, new)| new[3] > 0);
        changes.for_each(|(pixel, new)| pixel.0.copy_from_slice(&new[..3]));
        frames.push((shown.clone(), frame.delay));
    }
    assert_eq!(decoder.repeat(), gif::Repeat::Infinite);
    frames
}

#[test]
fn a_cycle_lasts_as_long_as_its_clip_and_does_not_repeat_its_first_pose() {
    let mut scene = card(RED);
    add_clip(&mut scene, "jump", 0, Property::Translation, &[&[0.0; 3], &[0.0, 0.5, 0.0], &[0.0; 3]]);
    let frames = play(&scene, "--frames 6");
    assert_eq!(frames.iter().map(|(_, delay)| *delay).collect::<Vec<_>>(), [17, 16, 17, 17, 16, 17]);
    assert_eq!(frames[5].0, frames[1].0);
    assert!(differences(&frames[5].0, &frames[0].0) > 100);
    assert!(play(&scene, "--frames 500").iter().all(|(_, delay)| *delay == 2));
}

#[test]
fn the_floor_of_a_travelling_cycle_loops_too() {
    let mut scene = card(RED);
    // Two squares of the usual grid and a bit, on a slant. Half way, it has passed one of the squares that fit.
    add_clip(&mut scene, "slide", 0, Property::Translation, &[&[0.0; 3], &[0.14, 0.0, 0.19]]);
    let frames = play(&scene, "--frames 4 --view 30:50");
    assert!(differences(&frames[0].0, &frames[1].0) > 50);
    assert!(differences(&frames[0].0, &frames[2].0) < 5);
}

#[test]
fn frames_match_a_sheet_and_a_clip_that_is_no_cycle_shows_its_end() {
    let scratch = Scratch::new();
    scratch.export("arm.glb", &arm());
    scratch.succeeds(&words("preview arm.glb --size 64x64 --no-labels --frames 3 -o out.png"));
    let sheet = image::load_from_memory(&scratch.read("out.png")).unwrap().into_rgb8();
    for (column, (shown, _)) in (0..).zip(play(&arm(), "--frames 3")) {
        assert!(differences(&shown, &image::imageops::crop_imm(&sheet, 66 * column, 0, 64, 64).to_image()) < 5);
    }
}

#[test]
fn what_stands_still_is_turned_round() {
    let frames = play(&card(RED), "--frames 2 --view front");
    assert_eq!(
        frames.iter().map(|(it, delay)| (Patch::find(it, RED).is_some(), *delay)).collect::<Vec<_>>(),
        [(true, 200), (false, 200)]
    );
}
