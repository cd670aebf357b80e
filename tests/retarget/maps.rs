//! Bone maps as files.

use sinew::glam::DQuat;
use sinew::matching::{BoneMap, MatchRule, Purpose, match_joints_with};
use sinew::model::{Node, Property, Track, Transform};
use sinew::retarget::{RetargetOptions, retarget};
use support::rigs::{ADULT, DWARF, Rig, position, rotation};
use support::{Scratch, assert_mentions};

#[test]
fn the_library_reads_the_map_that_the_options_name() {
    let (scratch, rig, mut options) = (Scratch::new(), Rig::human(ADULT), RetargetOptions::default());
    let (source, mut target) = (rig.playing(std::slice::from_ref(&rig)), Rig::human(DWARF).scene());
    options.map = Some(scratch.write("map.toml", "[target.rest.bones]\nhead = [30, 0, 0]"));
    target.clips = retarget(&source, &target, &options).unwrap().value.clips;
    assert!(rotation(&target, 0, "head").angle_between(DQuat::from_rotation_x(30f64.to_radians())) < 2e-3);

    options.map = Some(scratch.write("wrong.toml", "[bones]\npelvsi = 'pelvis'"));
    assert_mentions(&retarget(&source, &target, &options).unwrap_err().to_string(), &["wrong.toml", "line 2"]);
}

#[test]
fn the_error_leads_to_a_map_that_mends_the_match() {
    let (scratch, rig) = (Scratch::new(), Rig::human(ADULT));
    // One forearm is too long for its shape to pair it with the other.
    let mut odd = Rig::human(DWARF).down_to(&["head", "hand_l", "hand_r", "ball_l", "ball_r"]);
    let hand = odd.index("hand_l");
    odd.joints[hand].at.x += 0.3;
    scratch.export("walk.glb", &rig.playing(&rig.walk()));
    scratch.export(
        "odd one.glb",
        &odd.renamed(|name| {
            name.replace("hand_l", "hook")
                .replace("upperarm_l", "boom")
                .replace("lowerarm_l", "jib")
                .replace("clavicle_l", "mount")
        })
        .scene(),
    );
    let run = ["retarget", "walk.glb", "--to", "odd one.glb", "-o", "out.glb", "--map", "map.toml"];
    assert_mentions(&scratch.fails(&run[..6]), &["`leftHand`", "sinew map walk.glb \"odd one.glb\" -o map.toml"]);

    scratch.succeeds(&["map", "walk.glb", "odd one.glb", "-o", "map.toml"]);
    let draft = String::from_utf8(scratch.read("map.toml")).unwrap();
    assert_eq!(scratch.succeeds(&["map", "walk.glb", "odd one.glb"]), draft);
    scratch.write(
        "map.toml",
        [("leftUpperArm", "boom"), ("leftLowerArm", "jib"), ("leftHand", "hook")]
            .iter()
            .fold(draft, |text, (role, bone)| text.replace(&format!("{role} = \"\""), &format!("{role} = \"{bone}\""))),
    );
    scratch.succeeds(&run);
    assert!(position(&scratch.import("out.glb"), 0, "hook").y < 0.8);
    assert_mentions(&scratch.fails(&["map", "walk.glb", "odd one.glb", "-o", "map.toml"]), &["--force"]);
}

#[test]
fn outfits_share_a_map_that_names_the_bones_of_each() {
    let (scratch, body) = (Scratch::new(), Rig::human(ADULT));
    let hat = body.down_to(&["neck_01"]).with("brim", "neck_01", body.at("head"));
    let file = BoneMap::read(scratch.write("hat.toml", "[bones]\nbrim = 'head'")).unwrap();
    let map = match_joints_with(&hat.scene(), &body.scene(), Purpose::Rebind, &file).unwrap();
    let brim = map.matches.last().unwrap();
    assert_eq!((brim.from, brim.to, brim.rule), (hat.index("brim"), body.index("head"), MatchRule::BoneMap));

    scratch.export("body.glb", &body.scene());
    scratch.export("hat.glb", &hat.with_triangle_on("brim").scene());
    scratch.export("shoe.glb", &body.down_to(&["foot_l"]).with_triangle_on("foot_l").scene());
    // A rest pose is no concern of an outfit's.
    scratch.write("map.toml", "[bones]\nbrim = 'head'\nfoot_l = 'foot_l'\n[source.rest]\nclip = 'none'");
    let rebind = ["rebind", "--map", "map.toml", "-o", "out.glb", "body.glb", "hat.glb", "shoe.glb"];
    assert_mentions(&scratch.fails(&rebind[..7]), &["no bone `foot_l`"]);
    scratch.succeeds(&rebind);
    assert!(scratch.import("out.glb").node_named("brim").is_none());
}

#[test]
fn the_rest_clip_need_not_be_picked_and_the_map_is_never_replaced() {
    let (rig, nod, scratch) = (Rig::human(ADULT).bare(), DQuat::from_rotation_x(0.5), Scratch::new());
    let mut source = rig.playing(&[rig.clone(), rig.clone()]);
    source.clips.extend(rig.playing(&[rig.clone().bent("head", nod)]).clips);
    source.clips[1].name = "pose".into();
    scratch.export("moves.glb", &source);
    scratch.export("dwarf.glb", &Rig::human(DWARF).scene());
    scratch.write("map.glb", "[source.rest]\nclip = 'pose'");
    let entry = "{ file = 'moves.glb', retarget.map = 'map.glb', edit.clips = ['motion'] }";
    scratch.write("sinew.toml", format!("[characters.a]\nbody = 'dwarf.glb'\nformats = ['glb']\nclips = [{entry}]"));
    let command = ["retarget", "moves.glb", "--clip", "motion", "--to", "dwarf.glb", "--map", "map.glb", "-o"];
    scratch.succeeds(&[&command[..], &["out.glb"]].concat());
    scratch.succeeds(&["build"]);
    for result in ["out.glb", "out/a.glb"].map(|name| scratch.import(name)) {
        assert_eq!(result.clips.len(), 1);
        assert!(rotation(&result, 0, "head").angle_between(nod.inverse()) < 2e-3);
    }
    assert_mentions(&scratch.fails(&[&command[..], &["map.glb"]].concat()), &["would replace"]);
}

#[test]
fn a_rest_clip_is_renumbered_with_the_nodes() {
    let (rig, nod) = (Rig::human(ADULT), DQuat::from_rotation_x(0.5));
    // The node of a second mesh goes with it. It takes the last number along, or lowers all the others.
    for is_prop_first in [false, true] {
        let (scratch, mut source) = (Scratch::new(), rig.playing(&[rig.clone().bent("head", nod), rig.clone()]));
        let (mut prop, last) = (Node::new("prop", None, Transform::IDENTITY), source.nodes.len());
        prop.mesh = Some(0);
        source.clips[0].tracks.push(Track::linear(last, Property::Scale, [0.0].into(), vec![2.0; 3]));
        source.nodes.push(prop);
        if is_prop_first {
            source.select_nodes(&[last].into_iter().chain(0..last).collect::<Vec<_>>());
        }
        scratch.export("moves.glb", &source);
        scratch.export("dwarf.glb", &Rig::human(DWARF).scene());
        scratch.write("maps/map.toml", "[source.rest]\nclip = 'motion'");
        let entry = r"{ file = 'moves.glb', retarget.map = 'maps\map.toml', edit.drop-meshes = true }";
        let manifest = format!("[characters.a]\nbody = 'dwarf.glb'\nformats = ['glb']\nclips = [{entry}]");
        scratch.write("sinew.toml", manifest);
        scratch.succeeds(&["build"]);

        // The first frame is the rest pose, so the head alone leaves it, backwards.
        let result = scratch.import("out/a.glb");
        for (frame, bone, expected) in
            [(0, "head", DQuat::IDENTITY), (1, "head", nod.inverse()), (1, "neck_01", DQuat::IDENTITY)]
        {
            assert!(rotation(&result, frame, bone).angle_between(expected) < 2e-3, "{bone} in frame {frame}");
        }
    }
}

#[test]
fn a_draft_never_replaces_the_buffer_of_an_input() {
    let scratch = Scratch::new();
    scratch.export("body.gltf", &Rig::human(ADULT).scene());
    let message = scratch.fails(&["map", "body.gltf", "body.gltf", "-o", "body.bin", "--force"]);
    assert_mentions(&message, &["would replace"]);
}
