use sinew::glam::Vec3;
use sinew::model::{Clip, Node, NodeKind, Property, Track, Transform};
use support::suit::{PART, body, suit};
use support::{Scratch, assert_mentions, position_of, sample, vertices_of};

#[test]
fn the_sample_outfits_go_on_and_the_body_keeps_its_clips() {
    let (scratch, mut body) = (Scratch::new(), body());
    let mut clip = Clip::new("hop", 30.0, 0.0, 1.0);
    clip.tracks.push(Track::linear(0, Property::Translation, [0.0, 1.0].into(), vec![0.0, 0.0, 0.0, 0.0, 1.0, 0.0]));
    body.clips.push(clip);
    scratch.export("body.glb", &body);
    let [jacket, trousers] = ["jacket.glb", "trousers.fbx"].map(|name| sample(name).to_str().unwrap().to_owned());
    let report = scratch.json(&["rebind", "body.glb", &jacket, &trousers, "-o", "out.glb"]);

    let thigh = report["outfits"][1]["matched"]
        .as_array()
        .unwrap()
        .iter()
        .find(|bone| bone["outfit"] == "mixamorig:LeftUpLeg")
        .unwrap();
    assert_eq!(thigh["body"], "thigh_l");
    assert!(!thigh["reason"].as_str().unwrap().is_empty());
    let dressed = scratch.import("out.glb");
    assert_eq!(dressed.clips, body.clips);
    assert!(dressed.node_named("hood").is_some() && dressed.nodes.iter().all(|node| !node.name.contains("mixamo")));
    let heights: Vec<_> =
        vertices_of(&dressed, "Trousers", &dressed.rest_pose()).iter().map(|vertex| vertex.y).collect();
    let (sole, waist) = (heights.iter().copied().fold(f64::MAX, f64::min), heights.iter().copied().fold(0.0, f64::max));
    assert!(sole.abs() < 0.05 && (waist - position_of(&dressed, "pelvis", &dressed.rest_pose()).y).abs() < 0.2);
}

#[test]
fn a_bone_map_corrects_the_matching_in_the_command_and_in_a_build() {
    let scratch = Scratch::with_samples();
    scratch.write("maps/hood.toml", "[bones]\nhood = \"head\"");
    scratch.write(
        "maps/sinew.toml",
        "[characters.a]\nbody = '../body.glb'\noutfits = ['../jacket.glb']\nfit.map = 'hood.toml'",
    );
    scratch.succeeds(&["rebind", "body.glb", "jacket.glb", "trousers.fbx", "--map", "maps/hood.toml", "-o", "out.glb"]);
    scratch.succeeds(&["build", "maps"]);
    for dressed in ["out.glb", "maps/out/a.glb"].map(|file| scratch.import(file)) {
        assert!(dressed.node_named("hood").is_none() && dressed.node_named("cord_01_l").is_some());
    }
    scratch.write("typo.toml", "[bones]\nhood = \"haed\"");
    let message = scratch.fails(&["rebind", "body.glb", "jacket.glb", "--map", "typo.toml", "-o", "no.glb"]);
    assert_mentions(&message, &["did you mean `head`", "typo.toml", "line 2"]);
}

#[test]
fn an_outfit_for_something_else_is_refused() {
    let (scratch, mut tentacle) = (Scratch::new(), suit());
    let part = tentacle.node_named(PART).unwrap();
    for (id, node) in tentacle.nodes.iter_mut().enumerate().filter(|&(id, _)| id != part) {
        *node = Node::new(
            format!("coil{id}"),
            id.checked_sub(1),
            Transform { translation: Vec3::Y * 0.1, ..Transform::IDENTITY },
        );
        node.kind = NodeKind::Bone;
    }
    scratch.export("tentacle.glb", &tentacle);
    scratch.export("body.glb", &body());
    let message = scratch.fails(&["rebind", "body.glb", "tentacle.glb", "-o", "out.glb"]);
    assert_mentions(&message, &["shares no bones", "tentacle.glb", "`coil1`", "`pelvis`"]);
    assert_mentions(
        &scratch.fails(&["rebind", "body.glb", sample("walk.glb").to_str().unwrap(), "-o", "out.glb"]),
        &["no mesh"],
    );
}
