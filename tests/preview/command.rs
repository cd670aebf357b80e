//! Inputs, reports and refusals.

use serde_json::json;
use sinew::glam::Vec2;
use sinew::model::Property;
use sinew::pipeline;
use sinew::preview::PreviewOptions;
use support::{Scratch, assert_mentions, warning_codes};

use super::models::*;
use super::{sheet_of, words};

fn with_arm() -> Scratch {
    let scratch = Scratch::new();
    scratch.export("arm.glb", &arm());
    scratch
}

#[test]
fn the_report_gives_the_clips_and_the_layout() {
    let scratch = with_arm();
    let report = scratch.json(&words("preview arm.glb --frames 10 --view front,left --size 40x50 -o out.png"));
    // Two runs of five times, in two views.
    assert_eq!(
        report,
        json!({"clips": ["bend"], "frames": 10, "size": [208, 206], "files": ["out.png"], "warnings": []})
    );
    assert_eq!(warning_codes(&scratch.json(&words("preview arm.glb --size 50 -o out.html"))), ["unused-option"]);
}

#[test]
fn labels_are_written_unless_refused() {
    let scratch = with_arm();
    scratch.succeeds(&words("preview arm.glb --at 0.5 --view 0:0 --size 128x128 -o labelled.png"));
    let labelled = image::load_from_memory(&scratch.read("labelled.png")).unwrap().into_rgb8();
    assert!(differences(&labelled, &sheet_of(&scratch, "arm.glb --at 0.5")) > 100);
}

#[test]
fn packed_files_and_a_file_of_clips_give_the_same_picture() {
    let (scratch, mut still, mut motion) = (with_arm(), arm(), arm());
    still.clips.clear();
    scratch.export("still.glb", &still);
    motion.nodes.truncate(3);
    scratch.export("motion.glb", &motion);
    scratch.succeeds(&words("pack arm.glb -o packed"));
    let packed: Vec<_> = scratch.list("packed").iter().map(|name| format!("packed/{name}")).collect();

    let expected = sheet_of(&scratch, "arm.glb --at 0.5");
    assert_eq!(sheet_of(&scratch, "still.glb motion.glb --at 0.5"), expected);
    assert!(differences(&sheet_of(&scratch, &format!("{} --at 0.5", packed.join(" "))), &expected) < 30);
}

#[test]
fn two_files_share_a_floor_and_a_source_gets_its_own_row() {
    let (scratch, mut other) = (Scratch::new(), card(BLUE));
    add_clip(&mut other, "bend", 0, Property::Translation, &[&[-1.5, 0.0, 0.0], &[-1.5, 0.5, 0.0]]);
    scratch.export("arm.glb", &arm());
    scratch.export("other.glb", &other);
    let rendered = sheet_of(&scratch, "arm.glb other.glb --at 1");
    let (blue, green) = (Patch::of(&rendered, BLUE), Patch::of(&rendered, GREEN));
    assert_pixels(green.centre() - blue.centre(), Vec2::X * 1.5 * blue.size().x);
    assert_pixels(
        Patch::of(&sheet_of(&scratch, "arm.glb other.glb --at 1 --follow other/Card"), BLUE).min,
        Vec2::new(64.0, 0.0),
    );

    let rendered = sheet_of(&scratch, "arm.glb --source other.glb --at 0,1");
    assert!(frame(&rendered, 1, 0) == frame(&sheet_of(&scratch, "other.glb --at 0,1"), 1, 0));
    assert!(frame(&rendered, 1, 1) == frame(&sheet_of(&scratch, "arm.glb --at 0,1"), 1, 0));
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let (scratch, mut options) = (Scratch::with_samples(), PreviewOptions::default());
    (options.size, options.frames) = ("64".parse().ok(), 3.try_into().ok());
    for name in ["out.png", "out.gif", "out.html"] {
        let [one, several] = [1, 5].map(|threads| {
            let inputs = [scratch.path("walk.glb"), scratch.path("body.glb")];
            let make = || pipeline::preview(&inputs, &scratch.path(name), &Default::default(), &options).map(drop);
            sinew_core::parallel::Pool::new(threads).unwrap().install(make).unwrap();
            scratch.read(name)
        });
        assert!(one == several, "{name}");
    }
}

#[test]
fn names_cannot_break_out_of_a_page() {
    let (scratch, mut scene) = (Scratch::new(), arm());
    let name = "</script><!--<script>{{}}\u{2028}é";
    (scene.nodes[1].name, scene.nodes[3].name, scene.clips[0].name) = (name.into(), name.into(), name.into());
    scratch.export("arm.glb", &scene);
    scratch.succeeds(&words("preview arm.glb -o out.html"));
    let page = String::from_utf8(scratch.read("out.html")).unwrap();
    assert_eq!(
        [page.matches("<script").count(), page.matches("</script").count(), page.matches("<!--").count()],
        [3, 3, 0]
    );
    assert!(!page.contains("://") && page.contains("default-src 'none'"));
    let description = page.split("application/json\">").nth(1).unwrap().split("</script>").next().unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(description).unwrap()["playbacks"][1]["name"], name);
}

#[test]
fn mistakes_are_explained_and_write_nothing() {
    let scratch = with_arm();
    let cases = [
        ("-o out.jpg", &["out.jpg", "`.png`"][..]),
        ("-o out.png --clip bent", &["arm.glb", "did you mean `bend`"]),
        ("-o out.png --follow elbo", &["did you mean `elbow`"]),
        ("-o out.html --weights knee", &["no bone `knee`"]),
        ("-o out.png --hide Uper", &["did you mean `Upper`"]),
        ("-o out.png --at 20", &["past the end of `bend`", "1.00s"]),
        ("-o out.gif --trim 0.8..0.2", &["ends before it starts"]),
        ("-o out.png --follow tip --span 0m", &["span"]),
        ("-o out.png --size 4096x4096 --view 1,2,3,4,5,6,7", &["pixels", "`--size`"]),
        ("-o out.png --source nothing.fbx", &["nothing.fbx", "does not exist"]),
    ];
    for (options, parts) in cases {
        assert_mentions(&scratch.fails(&words(&format!("preview arm.glb {options}"))), parts);
    }
    for options in ["--view sideways", "--size 5", "--frames 0", "--at soon", "--rest --clip bend"] {
        assert_eq!(scratch.run(&words(&format!("preview arm.glb -o out.png {options}"))).status.code(), Some(2));
    }
}

#[test]
fn a_texture_is_never_replaced() {
    let scratch = Scratch::with_samples();
    let files = scratch.json(&words("convert body.glb -o body.gltf"))["files"].clone();
    let texture = files.as_array().unwrap().iter().filter_map(|file| file.as_str()).find(|file| file.ends_with(".png"));
    assert_mentions(
        &scratch.fails(&["preview", "body.gltf", "--size", "32", "-o", texture.unwrap()]),
        &["would replace"],
    );
}

#[test]
fn a_manifest_and_its_packed_files_look_like_what_it_builds() {
    let scratch = with_arm();
    let mut badge = arm();
    badge.materials.iter_mut().for_each(|material| material.base_color = BLUE);
    badge.meshes[0].primitives[0].positions.iter_mut().for_each(|position| position.x += 0.5);
    scratch.export("badge.glb", &badge);
    let manifest = r#"
        [characters.arm]
        body = "arm.glb"
        slots.side.badge = { file = "badge.glb", meshes = ["Lower"], bone = "root" }
        looks = { bare = {}, smart = { side = "badge" } }
        shape = { sliders.wide.bones.elbow.scale = [3, 1, 1], values.wide = 1, live = ["wide"] }
    "#;
    scratch.write("sinew.toml", manifest);
    let [bare, smart] = ["", "--look smart"].map(|look| sheet_of(&scratch, &format!("sinew.toml --rest {look}")));
    assert!(!scratch.path("out").exists());
    assert_eq!([&bare, &smart].map(|rendered| Patch::find(rendered, BLUE).is_some()), [false, true]);
    let green = Patch::of(&bare, GREEN).size();
    assert_pixels(green, green.with_x(0.6 * green.y));

    scratch.succeeds(&["build"]);
    assert!(differences(&smart, &sheet_of(&scratch, "out/arm.smart.glb --rest")) < 10);
    let packed = "out/arm/arm.rig out/arm/Lower.skin out/arm/Upper.skin out/arm/arm.shape --rest";
    assert!(differences(&bare, &sheet_of(&scratch, packed)) < 30);
    assert_mentions(&scratch.fails(&words("preview sinew.toml --look smrt -o x.png")), &["sinew.toml", "`smart`"]);
    assert_mentions(&scratch.fails(&words("preview sinew.toml --character leg -o x.png")), &["`leg`", "`arm`"]);
    assert_mentions(&scratch.fails(&words("preview out/arm/arm.shape -o x.png")), &["without their rig"]);
}

#[test]
fn a_manifest_needs_a_character_keeps_its_pictures_and_takes_no_flags_for_reading() {
    let scratch = with_arm();
    scratch.write("sinew.toml", "interactions.hello = 'sinew.toml'");
    assert_mentions(&scratch.fails(&words("preview sinew.toml -o x.png")), &["names no character"]);

    scratch.succeeds(&words("preview arm.glb --rest --size 32 -o print.png"));
    let outfit = "{ file = 'arm.glb', bone = 'root', textures.0 = 'print.png' }";
    scratch.write("sinew.toml", format!("[characters.arm]\nbody = 'arm.glb'\noutfits = [{outfit}]"));
    assert_mentions(&scratch.fails(&words("preview sinew.toml --rest --size 32 -o print.png")), &["would replace"]);
    let report = scratch.json(&words("preview sinew.toml --scale 2 -o x.html"));
    assert!(warning_codes(&report).contains(&"unused-option"));
}

#[test]
fn a_model_with_no_clips_plays_those_of_a_mannequin_or_is_said_not_to() {
    let (scratch, mut still) = (with_arm(), arm());
    still.clips.clear();
    still.nodes.iter_mut().filter(|node| node.mesh.is_some()).for_each(|node| node.name.insert_str(0, "Own"));
    still.meshes.iter_mut().for_each(|mesh| mesh.name.insert_str(0, "Own"));
    scratch.export("still.glb", &still);
    let report = scratch.json(&words("preview still.glb arm.glb -o out.html"));
    assert_eq!(warning_codes(&report), ["borrowed-clips"]);
    let alone = sheet_of(&scratch, "still.glb arm.glb --hide Upper --hide Lower --at 1");
    let [own, lent] = [&sheet_of(&scratch, "arm.glb --at 1"), &alone].map(|it| Patch::of(it, GREEN).size());
    assert!(own.x > 2.0 * own.y && lent.x > 2.0 * lent.y, "the upper half lies level: {own}, {lent}");

    still.nodes.iter_mut().for_each(|node| node.name = format!("other{}", node.name.len()));
    scratch.export("other.glb", &still);
    for inputs in ["other.glb arm.glb", "arm.glb --source still.glb"] {
        assert_eq!(warning_codes(&scratch.json(&words(&format!("preview {inputs} -o out.html")))), ["no-partner-clip"]);
    }
}

#[test]
fn hidden_meshes_and_lower_levels_of_detail_are_not_drawn() {
    let expected = sheet_of(&with_arm(), "arm.glb --rest --hide Upper");
    for is_level in [false, true] {
        let mut scene = arm();
        let [lower, upper] = ["Lower", "Upper"].map(|name| scene.node_named(name).unwrap());
        if is_level {
            (scene.nodes[lower].detail_level, scene.nodes[upper].detail_level) = (Some(0), Some(1));
        } else {
            scene.nodes[upper].is_hidden = true;
        }
        let model = sinew_preview::InputModel { scene, ..Default::default() };
        let mut options = PreviewOptions::default();
        (options.rest, options.no_labels, options.size) = (true, true, "128x128".parse().ok());
        options.views = vec!["0:0".parse().unwrap()];
        let made = sinew_preview::make(vec![model], Vec::new(), sinew_preview::Medium::Sheet, &options).unwrap();
        assert!(image::load_from_memory(&made.value.0).unwrap().into_rgb8() == expected);
    }
}
