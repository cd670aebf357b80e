//! Bone maps as files: matches, roles, chains and rest poses.

use sinew::Scene;
use sinew::glam::{DQuat, DVec3, dvec3};
use sinew::matching::{BoneMap, MatchRule, Purpose, draft_map, match_joints_with};
use sinew::model::{Node, Property, Track, Transform};
use sinew::retarget::{RetargetOptions, retarget};
use support::rigs::{ADULT, DWARF, Rig, mixamo_name, place, retargeted, retargeted_with, turn};
use support::{Scratch, assert_mentions};

fn mapped(source: &Scene, target: Scene, map: &str) -> Scene {
    let scratch = Scratch::new();
    retargeted_with(source, target, |options| options.map = Some(scratch.write("map.toml", map)))
}

fn with_tail(rig: Rig, stem: &str, bones: u32) -> Rig {
    let (mut rig, base) = (rig.clone(), rig.at("pelvis"));
    let bone = |n: u32| (format!("{stem}{n}"), base - DVec3::Z * (0.1 + 0.4 * f64::from(n - 1) / f64::from(bones - 1)));
    rig.chain(Some("pelvis"), (1..=bones).map(bone));
    rig
}

/// Three tail bones, turned by 0.2, 0.4 and 0.6 in all. The last is also pulled 0.1 upwards.
fn wagging() -> Scene {
    let rig = with_tail(Rig::human(ADULT), "tail", 3);
    let mut pose = (1..=3).fold(rig.clone(), |pose, n| pose.bent(&format!("tail{n}"), DQuat::from_rotation_y(0.2)));
    pose.joints[rig.index("tail3")].at.y += 0.1;
    rig.playing(&[pose])
}

fn assert_wags(result: &Scene, stem: &str, expected: [f64; 5]) {
    for (n, angle) in (1..).zip(expected) {
        let found = turn(result, 0, &format!("{stem}{n}"));
        assert!(found.angle_between(DQuat::from_rotation_y(angle)) < 2e-3, "bone {n} of {expected:?}");
    }
}

#[test]
fn a_drafted_map_changes_nothing_whatever_the_names() {
    let odd = |name: &str| format!("\"#\\\n\u{1b}é:{}", mixamo_name(name));
    let rig = Rig::human(ADULT).with("", "head", DVec3::Y * 2.0).with("cape", "neck_01", DVec3::Y);
    let poses: Vec<_> = rig.walk().into_iter().map(|pose| pose.renamed(odd)).collect();
    let (source, target) = (rig.renamed(odd).playing(&poses), Rig::human(DWARF).scene());
    let draft = draft_map(&source, &target, Purpose::Retarget);
    assert!(draft.unmatched_source.contains(&odd("cape")) && !draft.toml.contains('\u{1b}'));
    assert_eq!(mapped(&source, target.clone(), &draft.toml).clips, retargeted(&source, target).clips);
}

#[test]
fn a_pair_in_the_map_moves_a_role_and_an_empty_one_stops_a_bone() {
    let rig = Rig::human(ADULT);
    let nod = DQuat::from_rotation_x(0.5);
    let source = rig.playing(&[rig.clone().bent("head", nod).bent("index_01_l", nod)]);
    let target = Rig::human(DWARF).with("skull", "head", dvec3(0.0, 1.3, 0.0)).scene();
    let result = mapped(&source, target, "[bones]\nhead = 'skull'\nindex_01_l = ''");
    assert!(turn(&result, 0, "skull").angle_between(nod) < 2e-3);
    assert!(turn(&result, 0, "head").angle_between(nod) > 0.05);
    assert!(turn(&result, 0, "index_01_l").angle_between(DQuat::IDENTITY) < 2e-3);
}

#[test]
fn the_error_leads_to_a_map_that_mends_the_match() {
    let (scratch, rig) = (Scratch::new(), Rig::human(ADULT));
    // One forearm is too long for its shape to pair it with the other.
    let mut odd = Rig::human(DWARF).down_to(&["head", "hand_l", "hand_r", "ball_l", "ball_r"]);
    let hand = odd.index("hand_l");
    odd.joints[hand].at.x += 0.3;
    scratch.export("walk.glb", &rig.playing(&rig.walk()));
    scratch.export("odd one.glb", &odd.renamed(|name| name.replace("hand_l", "hook")).scene());
    let run = ["retarget", "walk.glb", "--to", "odd one.glb", "-o", "out.glb", "--map", "map.toml"];
    assert_mentions(&scratch.fails(&run[..6]), &["`leftHand`", "sinew map walk.glb \"odd one.glb\" -o map.toml"]);

    scratch.succeeds(&["map", "walk.glb", "odd one.glb", "-o", "map.toml"]);
    let draft = String::from_utf8(scratch.read("map.toml")).unwrap();
    assert_eq!(scratch.succeeds(&["map", "walk.glb", "odd one.glb"]), draft);
    scratch.write("map.toml", draft.replace("leftHand = \"\"", "leftHand = \"hook\""));
    scratch.succeeds(&run);
    assert!(place(&scratch.import("out.glb"), 0, "hook").y < 0.8);
    assert_mentions(&scratch.fails(&["map", "walk.glb", "odd one.glb", "-o", "map.toml"]), &["--force"]);
}

#[test]
fn mistakes_in_a_map_get_their_line_and_a_way_out() {
    let (scratch, source, target) = (Scratch::new(), wagging(), Rig::human(DWARF).scene());
    for (map, help) in [
        ("[bones]\npelvsi = 'pelvis'", "did you mean `pelvis`?"),
        ("[bones]\nhead = 'haed_'", "head"),
        ("[bones]\nhead = 'head'\ntail1 = 'head'", "both `head` and `tail1`"),
        ("[bones]\nroot = 'root'\n'node 0' = ''", "are one bone"),
        ("[target.roles]\nleftHand = 'hand_l'\nrightHand = 'hand_l'", "both `leftHand` and `rightHand`"),
        ("[target.roles]\nleftHnad = 'hand_l'", "did you mean `leftHand`?"),
        ("\n[chains.left-amr]", "did you mean `left-arm`?"),
        ("[chains.spine]\nrotation = 'one-to-won'", "did you mean `one-to-one`?"),
        ("[chains.spine]\nsource = ['spine_03', 'spine_01']", "does not hang below"),
        ("[source.rest]\nclip = 'moton'", "did you mean `motion`?"),
        ("[source.rest]\nclip = 'motion'\nframe = 9", "0 to 0"),
        ("[source.rest.bones]\nhead = [nan, 0, 0]", "finite"),
    ] {
        let mut options = RetargetOptions::default();
        options.map = Some(scratch.write("map.toml", map));
        let error = retarget(&source, &target, &options).unwrap_err().to_string();
        assert_mentions(&error, &["map.toml", &format!("line {}", map.lines().count()), help]);
    }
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
fn a_numbered_tail_spreads_over_a_longer_one_by_itself() {
    let result = retargeted(&wagging(), with_tail(Rig::human(DWARF), "tail", 5).scene());
    assert_wags(&result, "tail", [0.2, 0.3, 0.4, 0.5, 0.6]);
}

#[test]
fn each_chain_has_its_own_rotation_and_translation() {
    let rig = with_tail(Rig::human(DWARF), "whip", 5);
    let with = |setting: &str| {
        let chain = "[chains.tail]\nsource = ['tail1', 'tail3']\ntarget = ['whip1', 'whip5']\n";
        mapped(&wagging(), rig.scene(), &format!("{chain}{setting}"))
    };
    assert_wags(&with(""), "whip", [0.2, 0.3, 0.4, 0.5, 0.6]);
    assert_wags(&with("rotation = 'one-to-one'"), "whip", [0.2, 0.4, 0.6, 0.6, 0.6]);
    assert_wags(&with("rotation = 'one-to-one-reversed'"), "whip", [0.0, 0.0, 0.2, 0.4, 0.6]);
    assert_wags(&with("rotation = 'none'"), "whip", [0.0; 5]);
    for (setting, rise) in [("none", 0.0), ("scaled", 0.1 * 0.46 / 0.86), ("absolute", 0.1)] {
        let result = with(&format!("translation = '{setting}'"));
        assert!((place(&result, 0, "whip5").y - place(&result, 0, "whip1").y - rise).abs() < 1e-4, "{setting}");
    }
    let source = wagging();
    let span = |scene: &Scene, first, last| place(scene, 0, last) - place(scene, 0, first);
    let reached = span(&with("ik = true"), "whip1", "whip5");
    assert!(reached.angle_between(span(&source, "tail1", "tail3")) < 1e-3);
}

#[test]
fn one_leg_can_go_without_ik() {
    let rig = Rig::human(ADULT);
    let result = mapped(&rig.playing(&rig.walk()), Rig::human(DWARF).scene(), "[chains.left-leg]\nik = false");
    let slide = |foot, first| place(&result, first, foot).distance(place(&result, first + 10, foot));
    assert!(slide("foot_l", 2) > 0.005 && slide("foot_r", 17) < 1e-4);
}

#[test]
fn a_rest_pose_is_corrected_per_bone_or_from_a_frame() {
    let (rig, nod) = (Rig::human(ADULT), DQuat::from_rotation_x(30f64.to_radians()));
    let source = rig.clone().bare().playing(&[rig.clone(), rig.clone().bent("head", nod)]);
    for (map, expected) in [
        ("[target.rest.bones]\nhead = [30, 0, 0]", nod),
        ("[source.rest.bones]\nhead = [30, 0, 0]", nod.inverse()),
        ("[source.rest]\nclip = 'motion'\nframe = 1", nod.inverse()),
    ] {
        assert!(
            turn(&mapped(&source, Rig::human(DWARF).scene(), map), 0, "head").angle_between(expected) < 2e-3,
            "{map}"
        );
    }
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
        assert!(turn(&result, 0, "head").angle_between(nod.inverse()) < 2e-3);
    }
    assert_mentions(&scratch.fails(&[&command[..], &["map.glb"]].concat()), &["would replace"]);
}

#[test]
fn a_rest_clip_is_renumbered_with_the_nodes() {
    let (rig, scratch) = (Rig::human(ADULT), Scratch::new());
    let mut source = rig.playing(&rig.walk());
    // A second mesh, whose node goes with it and takes the last number along.
    let mut prop = Node::new("prop", None, Transform::IDENTITY);
    prop.mesh = Some(0);
    source.clips[0].tracks.push(Track::linear(source.nodes.len(), Property::Scale, [0.0].into(), vec![2.0; 3]));
    source.nodes.push(prop);
    scratch.export("moves.glb", &source);
    scratch.export("dwarf.glb", &Rig::human(DWARF).scene());
    scratch.write("maps/map.toml", "[source.rest]\nclip = 'motion'");
    let entry = r"{ file = 'moves.glb', retarget.map = 'maps\map.toml', edit.drop-meshes = true }";
    scratch.write("sinew.toml", format!("[characters.a]\nbody = 'dwarf.glb'\nformats = ['glb']\nclips = [{entry}]"));
    scratch.succeeds(&["build"]);
}

#[test]
fn a_draft_never_replaces_the_buffer_of_an_input() {
    let scratch = Scratch::new();
    scratch.export("body.gltf", &Rig::human(ADULT).scene());
    let message = scratch.fails(&["map", "body.gltf", "body.gltf", "-o", "body.bin", "--force"]);
    assert_mentions(&message, &["would replace"]);
}

#[test]
fn a_map_of_the_first_release_means_what_it_did() {
    let nod = DQuat::from_rotation_x(30f64.to_radians());
    let dressed = |rig: Rig, hand: &str, name: &str| {
        let parts = ["cape", "brow", "chin", "nose", "lip"];
        let rig = parts.iter().fold(rig, |rig, part| rig.with(part, "head", dvec3(0.0, 1.7, 0.1)));
        rig.bare().renamed(|own| if own == hand { name } else { own }.to_owned())
    };
    let bones = with_tail(Rig::human(ADULT), "tail", 3).with("", "head", DVec3::Y * 2.0);
    let from = dressed(bones, "hand_l", "paw");
    let tails = ["whip", "rope", "cord", "wire"].iter().fold(Rig::human(DWARF), |rig, stem| with_tail(rig, stem, 5));
    let to = dressed(tails.with("feather", "head", DVec3::Y * 2.0), "hand_r", "hook");

    let wagged = (1..=3).fold(from.clone(), |pose, n| pose.bent(&format!("tail{n}"), DQuat::from_rotation_y(0.2)));
    let mut pose = ["", "cape", "paw", "hand_r"].iter().fold(wagged, |pose, bone| pose.bent(bone, nod));
    pose.joints[from.index("tail3")].at.y += 0.1;
    let mut source = from.playing(&[pose]);
    source.clips.extend(from.playing(&[from.clone(), from.clone().bent("brow", nod)]).clips);
    source.clips[1].name = "pose".into();
    let target = to.playing(&[to.clone(), to.clone().bent("chin", nod)]);
    let result = mapped(&source, target.clone(), include_str!("../frozen/version-1/bone-map.toml"));

    let [x, y, z] = [10.0, 20.0, 30.0].map(f64::to_radians);
    let in_order = DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x);
    for (bone, expected) in [
        ("feather", nod),
        ("cape", DQuat::IDENTITY),
        ("hand_l", nod),
        ("hook", nod),
        ("brow", nod.inverse()),
        ("chin", nod),
        ("nose", nod.inverse()),
        ("lip", in_order),
    ] {
        assert!(turn(&result, 0, bone).angle_between(expected) < 2e-3, "{bone}");
    }
    for (stem, angles, rise) in [
        ("whip", [0.2, 0.3, 0.4, 0.5, 0.6], 0.1 * 0.46 / 0.86),
        ("rope", [0.2, 0.4, 0.6, 0.6, 0.6], 0.1),
        ("cord", [0.0, 0.0, 0.2, 0.4, 0.6], 0.0),
        ("wire", [0.0; 5], 0.0),
    ] {
        assert_wags(&result, stem, angles);
        let [first, last] = [1, 5].map(|n| place(&result, 0, &format!("{stem}{n}")).y);
        assert!((last - first - rise).abs() < 1e-4, "{stem}");
    }

    source.clips[0] = from.playing(&from.walk()).clips.remove(0);
    let result = mapped(&source, target, include_str!("../frozen/version-1/bone-map.toml"));
    let slide = |foot, first| place(&result, first, foot).distance(place(&result, first + 10, foot));
    assert!(slide("foot_l", 2) > 0.005 && slide("foot_r", 17) < 1e-4);
}
