//! `sinew pair`, judged by playing what it writes.

use sinew::Scene;
use sinew::glam::{DAffine3, DVec3, Quat, Vec3};
use sinew::model::{Node, Property, Track, Transform};
use sinew_formats::pair::{Interaction, Movement, Placement, Playback};
use sinew_formats::{Clip, Pose, Rig};
use support::interactions::{OPPOSITE, at, plain, scratch};
use support::{Scratch, assert_mentions, largest_gap, sample_scene, warning_codes};

/// A node on every frame of a clip.
fn path(scene: &Scene, clip: &str, node: &str) -> Vec<DVec3> {
    let (clip, node) = (&scene.clips[scene.clip_named(clip).unwrap()], scene.node_named(node).unwrap());
    clip.frame_times()
        .into_iter()
        .map(|time| scene.node_to_world(&scene.pose_at(clip, time))[node].translation)
        .collect()
}

/// A joint of the sample's guest, opposite the host.
fn guest_path(joint: &str) -> Vec<DVec3> {
    let path = path(&sample_scene("greetings.glb"), "shake-guest", joint);
    path.into_iter().map(|point| at(0.0, 1.9, 180.0).transform_point(point)).collect()
}

fn run(scratch: &Scratch, interaction: &str, more: &[&str]) -> (Scene, serde_json::Value) {
    scratch.write("shake.toml", interaction);
    let report = scratch.json(&[&["pair", "shake.toml", "-o", "out.glb"], more].concat());
    (scratch.import("out.glb"), report)
}

/// The frames of the handshake in which the hands are joined.
const SHAKING: std::ops::Range<usize> = 51..82;

fn gaps(scene: &Scene, hands: [&str; 2]) -> Vec<DVec3> {
    let [first, second] = hands.map(|hand| path(scene, "shake", hand));
    SHAKING.map(|frame| first[frame] - second[frame]).collect()
}

fn source_gaps(scale: f64) -> Vec<DVec3> {
    let (host, guest) = (path(&sample_scene("greetings.glb"), "shake-host", "Hand.R"), guest_path("Hand.R"));
    SHAKING.map(|frame| scale * (host[frame] - guest[frame])).collect()
}

fn resized(host: f64, guest: f64) -> String {
    let character = |scale: f64| format!("character = 'greetings.glb'\ncharacter-scale = {scale}\n");
    plain(&character(host), &(character(guest) + OPPOSITE))
}

/// How far an ankle moves over the ground in the frames in which it is as low as it starts.
fn slide(ankle: &[DVec3]) -> f64 {
    let planted = ankle.windows(2).filter(|step| step.iter().all(|point| point.y < ankle[0].y + 2e-4));
    planted.map(|step| step[0].distance(step[1])).sum()
}

#[test]
fn clips_on_their_own_skeletons_are_only_placed() {
    let (scene, report) = run(&scratch(), &plain("", OPPOSITE), &[]);
    for joint in ["Hips", "Hand.R", "LowerArm.R", "Foot.L"] {
        assert!(largest_gap(&path(&scene, "shake", &format!("guest:{joint}")), &guest_path(joint)) < 1e-5, "{joint}");
    }
    let (guest, contact) = (&report["sets"][0]["roles"][1], &report["sets"][0]["contacts"][0]);
    assert!(
        (guest["position"][2].as_f64().unwrap() - 1.9).abs() < 1e-6 && guest["yaw"].as_f64().unwrap().abs() > 179.99
    );
    assert_eq!((&contact["hand"], &contact["on"]), (&"rightHand".into(), &"rightHand".into()));
    assert!(warning_codes(&report).is_empty());
}

#[test]
fn at_half_the_size_everything_halves() {
    let (scene, _) = run(&scratch(), &resized(0.5, 0.5), &[]);
    for joint in ["Hips", "Hand.R", "Foot.L"] {
        let halved: Vec<_> = guest_path(joint).into_iter().map(|point| point / 2.0).collect();
        assert!(largest_gap(&path(&scene, "shake", &format!("guest:{joint}")), &halved) < 1e-4, "{joint}");
    }
}

#[test]
fn hands_meet_on_bodies_of_different_sizes_and_feet_stay_planted() {
    let (scratch, hands) = (scratch(), ["host:Hand.R", "guest:Hand.R"]);
    let (scene, report) = run(&scratch, &resized(1.2, 0.8), &["--max-contact-error", "2mm"]);
    assert!(largest_gap(&gaps(&scene, hands), &source_gaps(1.0)) < 2e-3);
    assert!(report["sets"][0]["contacts"][0]["error_before"].as_f64().unwrap() > 0.3);
    for foot in ["Foot.L", "Foot.R"] {
        let [host, guest] = ["host", "guest"].map(|role| slide(&path(&scene, "shake", &format!("{role}:{foot}"))));
        assert!(host < 1e-3 && guest < slide(&guest_path(foot)) + 0.01, "{foot}: {host}, {guest}");
    }
    let [elbows, wrists] = ["LowerArm.R", "Hand.R"].map(|joint| path(&scene, "shake", &format!("guest:{joint}")));
    assert!(elbows.iter().zip(&wrists).all(|(elbow, wrist)| (elbow.distance(*wrist) - 0.8 * 0.2703).abs() < 1e-3));
    assert!(wrists.windows(3).all(|at| (at[0] + at[2] - 2.0 * at[1]).length() < 0.04), "the hand jumps");

    let (loose, _) = run(&scratch, &resized(1.2, 0.8), &["--no-contacts"]);
    assert!(largest_gap(&gaps(&loose, hands), &source_gaps(1.0)) > 0.3);
    let missed = scratch.run(&["pair", "shake.toml", "-o", "out.glb", "--no-contacts", "--max-contact-error", "2cm"]);
    assert_eq!(missed.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&missed.stdout), &["FAILS max-contact-error"]);
}

#[test]
fn a_hold_that_no_arm_can_reach_is_reported() {
    let (_, report) = run(&scratch(), &resized(2.5, 0.4), &[]);
    assert_eq!(warning_codes(&report), ["contact-out-of-reach"]);
}

const WARPS: &str = "warps = [{ during = '0..1.4', point = 'primary' }]";

#[test]
fn a_baked_warp_takes_a_role_from_its_start_into_line() {
    let guest = format!("{OPPOSITE}\nstart = {{ x = '40cm', z = '2.1m', yaw = -150 }}\n");
    let (scene, report) = run(&scratch(), &plain("", &(guest.clone() + WARPS)), &[]);
    let root = path(&scene, "shake", "guest:Root");
    assert!(root[0].distance(DVec3::new(0.4, 0.0, 2.1)) < 1e-5);
    assert!(largest_gap(&root[42..], &guest_path("Root")[42..]) < 1e-4);
    assert!(largest_gap(&gaps(&scene, ["host:Hand.R", "guest:Hand.R"]), &source_gaps(1.0)) < 1e-3);
    for foot in ["Foot.L", "Foot.R"] {
        let ankle = path(&scene, "shake", &format!("guest:{foot}"));
        assert!(slide(&ankle) < slide(&guest_path(foot)) + 0.01, "{foot}: {}", slide(&ankle));
        assert!(ankle[100].distance(guest_path(foot)[100]) < 1e-3);
    }
    assert!(warning_codes(&report).is_empty());
    assert!(warning_codes(&run(&scratch(), &plain("", &guest), &[]).1).contains(&"out-of-line"));
}

#[test]
fn one_who_stands_takes_steps_to_be_warped() {
    let warps = WARPS.replace("primary", "middle");
    let guest =
        format!("{OPPOSITE}\nstart = {{ z = '2.5m', yaw = 180 }}\n{warps}\n[warp-points.middle]\ntowards = 'guest'");
    let (scene, _) = run(&scratch(), &plain(&warps, &guest), &[]);
    let feet = ["host:Foot.L", "host:Foot.R"].map(|foot| path(&scene, "shake", foot));
    for ankle in &feet {
        assert!((ankle[100] - ankle[0]).distance(0.3 * DVec3::Z) < 1e-3 && slide(ankle) < 1e-3);
    }
    assert!(
        feet[0].iter().zip(&feet[1]).all(|(left, right)| left.y.min(right.y) < feet[0][0].y + 1e-4),
        "both feet are up"
    );
}

#[test]
fn an_added_reference_bone_lines_the_partner_up_again() {
    let scratch = scratch();
    let marked = "mesh-to-scene = { x = '20cm', z = '1.8m', yaw = 170 }\nadd-reference-bone = 'partner'";
    let (whole, _) = run(&scratch, &plain("", marked), &[]);
    assert!(largest_gap(&path(&whole, "shake", "host:partner"), &path(&whole, "shake", "guest:Root")) < 1e-4);
    scratch.succeeds(&["pair", "shake.toml", "--role", "host", "-o", "host.fbx"]);
    for time in [0.0, 0.8] {
        let guest = format!(
            "[roles.guest]\nfile = 'greetings.glb'\nclip = 'shake-guest'\nreference-bone = 'partner'\nreference-time = {time}"
        );
        let (again, _) = run(&scratch, &format!("[roles.host]\nfile = 'host.fbx'\n{guest}"), &[]);
        assert!(largest_gap(&path(&again, "shake", "guest:Head"), &path(&whole, "shake", "guest:Head")) < 1e-3);
    }
}

#[test]
fn a_hand_finds_the_handle_of_a_prop_of_another_size() {
    let scratch = scratch();
    for (name, height) in [("door.glb", 1.14), ("low-door.glb", 0.95)] {
        let (mut door, translation) = (Scene::default(), Vec3::new(0.0, height, 0.45));
        door.nodes.push(Node::new("frame", None, Transform::IDENTITY));
        door.nodes.push(Node::new("handle", Some(0), Transform { translation, ..Transform::IDENTITY }));
        scratch.export(name, &door);
    }
    let door = "[roles.door]\nfile = 'door.glb'\ncharacter = 'low-door.glb'\n[warp-points.handle]\nbone = 'handle'\n";
    let guest = "[roles.guest]\nfile = 'greetings.glb'\nclip = 'shake-guest'\ncharacter = 'body.glb'\n";
    for listed in ["", "contacts = [{ hand = 'right', role = 'door', bone = 'handle', during = '1.6..2.8' }]"] {
        let (scene, report) = run(&scratch, &format!("{door}{guest}{OPPOSITE}\n{listed}"), &[]);
        let (wrists, source) = (path(&scene, "shake", "guest:hand_r"), guest_path("Hand.R"));
        assert!(
            SHAKING.into_iter().all(|frame| wrists[frame].distance(source[frame] - 0.19 * DVec3::Y) < 5e-3),
            "{listed}"
        );
        assert_eq!(path(&scene, "shake", "door:frame")[60], DVec3::ZERO);
        assert_eq!(report["sets"][0]["contacts"][0]["on"], if listed.is_empty() { "body" } else { "handle" });
    }
    scratch.succeeds(&["pair", "shake.toml", "-o", "packed"]);
    let interaction = Interaction::parse(&scratch.read("packed/shake.pair")).unwrap();
    let handle = interaction.warp_point(0, 1, &[at(1.0, 0.0, 0.0); 2]).position;
    assert!(handle.distance(DVec3::new(1.0, 0.95, 0.45)) < 1e-5 && interaction.sets()[0].tracks[0].clip.is_empty());
}

#[test]
fn a_seed_chooses_one_set_and_the_report_says_why_not_the_other() {
    let scratch = scratch();
    let sample = String::from_utf8(scratch.read("handshake.toml")).unwrap();
    let (scene, report) = run(&scratch, &sample.replace("yaw = -160", "yaw = -140"), &["--seed", "1"]);
    assert_eq!(scene.clips.iter().map(|clip| &*clip.name).collect::<Vec<_>>(), ["shake"]);
    assert_mentions(report["sets"][1]["refusal"].as_str().unwrap(), &["40.0°", "30.0°"]);
    scratch.write("shake.toml", sample.replace("x = \"30cm\"", "x = \"5m\""));
    assert_mentions(
        &scratch.fails(&["pair", "shake.toml", "--seed", "1", "-o", "x.glb"]),
        &["in `shake`", "in `high-five`", "2.20 m"],
    );
}

#[test]
fn clips_of_unequal_length_get_a_warning_and_the_shorter_holds() {
    let (scene, report) = run(&scratch(), &plain("", OPPOSITE).replace("shake-guest", "high-five-guest"), &[]);
    assert!(warning_codes(&report).contains(&"unequal-clips"));
    let head = path(&scene, "shake", "guest:Head");
    assert!(head.len() == 109 && head[80].distance(head[108]) < 1e-6);
}

#[test]
fn a_game_that_plays_the_packed_files_sees_what_the_model_shows() {
    let scratch = scratch();
    scratch.succeeds(&["pair", "handshake.toml", "-o", "packed"]);
    scratch.succeeds(&["pair", "handshake.toml", "-o", "out.glb"]);
    let (model, interaction) =
        (scratch.import("out.glb"), Interaction::parse(&scratch.read("packed/handshake.pair")).unwrap());
    assert_eq!(
        interaction.sets().iter().map(|set| (set.weight, set.tracks[1].movement)).collect::<Vec<_>>(),
        [(3.0, Movement::Walking), (1.0, Movement::Walking)]
    );
    let mut playback = Playback::new(interaction.clone());
    for (index, set) in interaction.sets().iter().enumerate() {
        let host = set.tracks[0].clip_to_scene * set.tracks[0].path.root_to_clip(0.0);
        playback.start(index, &[host, at(0.3, 1.6, -160.0)]);
        playback.advance(1.7);
        for (number, (role, track)) in interaction.roles().iter().zip(&set.tracks).enumerate() {
            let (rig, bytes) = (
                Rig::parse(&scratch.read(&format!("packed/{}", role.rig))).unwrap(),
                scratch.read(&format!("packed/{}", track.clip)),
            );
            let (mut pose, mut joint_to_clip) = (Pose::new(&rig), vec![Default::default(); rig.joints().len()]);
            Clip::parse(&bytes, &rig).unwrap().sample(playback.role(number).seconds, &mut pose);
            rig.local_to_model(&pose, &mut joint_to_clip);
            let clip_to_world: DAffine3 = Placement::to_daffine(playback.role(number).clip_to_world);
            let wrist = clip_to_world
                .transform_point3(joint_to_clip[rig.joint_named("hand_r").unwrap()].translation.as_dvec3());
            assert!(
                wrist.distance(path(&model, &set.name, &format!("{}:hand_r", role.name))[51]) < 5e-3,
                "{} in {}",
                role.name,
                set.name
            );
        }
    }
}

#[test]
fn names_stay_text_and_two_runs_give_the_same_bytes() {
    let scratch = scratch();
    let hostile =
        plain("", OPPOSITE).replace("roles.host", "roles.'../CON'").replace("roles.guest", "roles.\"..\\u001b/con\"");
    scratch.write("a/shake.toml", hostile.replace("greetings", "../greetings") + "[sets.'../../x']");
    for folder in ["a/one", "a/two"] {
        assert!(!scratch.succeeds(&["pair", "a/shake.toml", "-o", folder]).contains('\u{1b}'));
    }
    assert_eq!(scratch.list("a"), ["one", "shake.toml", "two"]);
    let interaction = Interaction::parse(&scratch.read("a/one/shake.pair")).unwrap();
    let clips: Vec<_> = interaction.sets()[0].tracks.iter().map(|track| &*track.clip).collect();
    assert_ne!(clips[0].to_lowercase(), clips[1].to_lowercase());
    for file in clips.into_iter().chain(["shake.pair"]) {
        assert!(scratch.read(&format!("a/one/{file}")) == scratch.read(&format!("a/two/{file}")));
    }
}

#[test]
fn one_who_cannot_reach_low_enough_bends_the_knees() {
    let (scene, _) = run(&scratch(), &resized(1.45, 0.7), &[]);
    assert!(largest_gap(&gaps(&scene, ["host:Hand.R", "guest:Hand.R"]), &source_gaps(1.075)) < 0.02);
    let [hips, ankle] = ["host:Hips", "host:Foot.L"].map(|joint| path(&scene, "shake", joint));
    assert!(hips[66].y < hips[0].y - 0.02, "{} from {}", hips[66].y, hips[0].y);
    assert!(ankle.iter().all(|point| point.distance(ankle[0]) < 1e-3));
}

#[test]
fn a_map_rests_in_clips_that_the_role_does_not_play() {
    let (scratch, mut greetings) = (scratch(), sample_scene("greetings.glb"));
    let head = greetings.node_named("Head").unwrap();
    for (name, angle) in [("nod", 0.3), ("look-up", -0.2)] {
        let rotation = greetings.nodes[head].rest.rotation * Quat::from_rotation_x(angle);
        let track = Track::linear(head, Property::Rotation, [0.0].into(), rotation.to_array().into());
        greetings.clips.push(sinew::model::Clip::new(name, 30.0, 0.0, 0.0).with_tracks(vec![track]));
    }
    scratch.export("greetings.glb", &greetings);
    let head_with = |map: &str| {
        scratch.write("map.toml", map);
        let host = "character = 'greetings.glb'\ncharacter-scale = 1.1\nmap = 'map.toml'";
        let (scene, _) = run(&scratch, &plain(host, OPPOSITE), &[]);
        scene.pose_at(&scene.clips[0], 1.0).node_to_parent[scene.node_named("host:Head").unwrap()].rotation
    };
    // The source's rest rotation is taken out of every frame, and the target's is put in.
    let expected = head_with("[bones]") * Quat::from_rotation_x(-0.3 - 0.2);
    assert!(head_with("[source.rest]\nclip = 'nod'\n[target.rest]\nclip = 'look-up'").angle_between(expected) < 2e-3);
}

/// The page's TOML is not a manifest, so the test of the other pages cannot take it.
#[test]
fn the_manuals_commands_run() {
    let (scratch, page) = (scratch(), include_str!("../../docs/pair.md"));
    for command in page.lines().filter_map(|line| line.strip_prefix("sinew ")) {
        scratch.succeeds(&command.split_whitespace().collect::<Vec<_>>());
    }
    assert_eq!(scratch.import("chosen.glb").clips.len(), 1);
    assert!(scratch.import("guest.fbx").node_named("hand_r").is_some());
}

#[test]
fn stout_bodies_are_kept_out_of_each_other() {
    use support::flesh::{Flesh, SLIM};
    use support::rigs::{ADULT, Rig};
    let (scratch, slim) = (Scratch::new(), Rig::human(ADULT).fleshed(SLIM));
    let arms_up = slim.clone().aimed(&[
        ("upperarm_l", "hand_l", DVec3::ONE.with_z(0.0)),
        ("upperarm_r", "hand_r", DVec3::new(-1.0, 1.0, 0.0)),
    ]);
    scratch.export("first.glb", &slim.playing(&vec![slim.clone(); 10]));
    scratch.export("second.glb", &slim.playing(&vec![arms_up; 10]));
    scratch.export("stout.glb", &Rig::human(ADULT).fleshed(Flesh { trunk: 0.21, ..SLIM }).scene());
    let interaction = "[roles.a]\nfile = 'first.glb'\ncharacter = 'stout.glb'\n\
        [roles.b]\nfile = 'second.glb'\ncharacter = 'stout.glb'\nmesh-to-scene = { z = '30cm', yaw = 180 }";
    let distance = |flags: &[&str]| {
        let (scene, _) = run(&scratch, interaction, flags);
        assert!(slide(&path(&scene, "shake", "b:foot_l")) < 1e-4);
        path(&scene, "shake", "a:spine_02")[5].distance(path(&scene, "shake", "b:spine_02")[5])
    };
    assert!(distance(&[]) < 0.31);
    assert!((0.38..0.45).contains(&distance(&["--keep-contacts"])), "{}", distance(&["--keep-contacts"]));
}
