//! An interaction file of the first release must go on meaning what it did.

use sinew::Scene;
use sinew::glam::{DVec2, DVec3, Vec3};
use sinew::model::{Node, Transform};
use sinew_formats::pair::{Criterion, Interaction, Movement};
use support::interactions::at;
use support::{Scratch, position_of, sample, sample_scene};

fn folder() -> Scratch {
    let (scratch, mut door) = (Scratch::new(), Scene::default());
    for name in ["greetings.glb", "body.glb"] {
        scratch.write(&format!("files/{name}"), std::fs::read(sample(name)).unwrap());
    }
    door.nodes.push(Node::new("frame", None, Transform::IDENTITY));
    door.nodes.push(Node::new("handle", Some(0), Transform { translation: 0.2 * Vec3::Y, ..Transform::IDENTITY }));
    scratch.export("files/door.glb", &door);
    scratch.write("files/map.toml", "[target.rest.bones]\nhead = [40, 0, 0]");
    scratch.write("first.toml", include_str!("../frozen/version-1/interaction.toml"));
    scratch
}

/// Without what a file's single precision leaves.
fn rounded(value: impl std::fmt::Debug) -> String {
    format!("{value:.3?}")
}

#[test]
fn version_1_packs_as_it_did() {
    let scratch = folder();
    scratch.succeeds(&["pair", "first.toml", "-o", "packed"]);
    let interaction = Interaction::parse(&scratch.read("packed/first.pair")).unwrap();
    let roles: Vec<_> = interaction.roles().iter().map(|it| (&*it.name, it.root_to_actor.position.y)).collect();
    assert_eq!(rounded(roles), rounded([("guest", -0.9), ("host", 0.0), ("door", 0.0)]));
    assert_eq!(interaction.primary(), 1);
    let points: Vec<_> = interaction.warp_points().iter().map(|it| (&*it.name, it.role, it.towards)).collect();
    assert_eq!(points, [("primary", 1, None), ("handle", 2, None), ("middle", 1, Some((0, 0.25)))]);

    let [shake, again] = interaction.sets() else { panic!("there are two sets") };
    assert_eq!([shake, again].map(|set| (&*set.name, set.weight)), [("shake", 3.0), ("again", 1.0)]);
    assert!(shake.point_to_root[1].position.distance(0.2 * DVec3::Y) < 1e-5);
    let tracks = [&shake.tracks[0], &shake.tracks[1], &again.tracks[0]];
    assert_eq!(
        tracks.map(|it| (it.ignores_collisions, it.movement, it.windows.len())),
        [(true, Movement::Walking, 2), (false, Movement::Unchanged, 0), (false, Movement::Flying, 0)]
    );
    let warps = shake.tracks[0].windows.iter().map(|it| (it.point, it.warp.window(), it.warp.parts()));
    let warps: Vec<_> = warps.map(|(point, window, it)| (point, window, [it.ground, it.height, it.facing])).collect();
    assert_eq!(rounded(warps), rounded([(0, 0.0..1.0, [true, false, true]), (2, 1.2..1.5, [false, true, false])]));
    let radians = f64::to_radians;
    let corners = [[-1.0, 0.0], [1.0, 0.0], [0.0, 3.0]].map(DVec2::from).to_vec();
    let criteria = [
        Criterion::Distance { least: 1.0, most: 3.0 },
        Criterion::ConeFromPrimary { offset: radians(10.0), half_angle: radians(45.0) },
        Criterion::ConeToPrimary { offset: radians(-10.0), half_angle: radians(60.0) },
        Criterion::Facing { angle: radians(180.0), tolerance: radians(30.0) },
        Criterion::Area { corners, bottom: -1.0, top: 2.0 },
        Criterion::Custom("unarmed".to_owned()),
    ];
    assert_eq!(rounded(&shake.tracks[0].criteria), rounded(criteria));
}

#[test]
fn version_1_bakes_as_it_did() {
    let scratch = folder();
    let report = scratch.json(&["pair", "first.toml", "-o", "out.glb", "--no-contacts"]);
    let [shake, again] = [0, 1].map(|set| &report["sets"][set]);
    assert_eq!(shake["travel_scale"], 1.0);
    for (set, ahead) in [(shake, 1.9), (again, 2.5)] {
        let guest = &set["roles"][0];
        assert!((guest["position"][2].as_f64().unwrap() - ahead).abs() < 0.02, "{guest}");
        assert!(guest["yaw"].as_f64().unwrap().abs() > 179.0, "{guest}");
    }
    for (contact, (names, seconds)) in
        [(["leftHand", "host", "Head"], 0.53), (["rightHand", "door", "handle"], 0.63)].iter().enumerate()
    {
        let contact = &shake["contacts"][contact];
        assert_eq!(["hand", "other_role", "on"].map(|key| contact[key].as_str().unwrap()), *names);
        assert!((contact["seconds"].as_f64().unwrap() - seconds).abs() < 0.01, "{contact}");
    }

    let (scene, source, body) = (scratch.import("out.glb"), sample_scene("greetings.glb"), sample_scene("body.glb"));
    let position = |name, seconds| position_of(&scene, name, &scene.pose_at(&scene.clips[0], seconds));
    let shaking = source.pose_at(&source.clips[source.clip_named("shake-host").unwrap()], 2.0);
    assert!(position("door:frame", 0.0).distance(position_of(&source, "Hand.R", &shaking)) < 1e-4);
    let start = at(0.3, 1.6, -160.0).position - 0.9 * DVec3::Y;
    assert!(position("host:guest-mark", 0.0).distance(start) < 1e-3, "{}", position("host:guest-mark", 0.0));
    let shin = |scene: &Scene, [knee, ankle]: [&str; 2]| {
        position_of(scene, knee, &scene.rest_pose()).distance(position_of(scene, ankle, &scene.rest_pose()))
    };
    assert!((shin(&scene, ["guest:calf_l", "guest:foot_l"]) - 0.9 * shin(&body, ["calf_l", "foot_l"])).abs() < 1e-5);
    // The source's own scale shows in how far the guest walks in the set that has no warps.
    let walked = |scene: &Scene, clip: &str, hips: &str| {
        let clip = &scene.clips[scene.clip_named(clip).unwrap()];
        let [from, to] = [0.0, 2.0].map(|seconds| position_of(scene, hips, &scene.pose_at(clip, seconds)).with_y(0.0));
        from.distance(to)
    };
    let ratio = walked(&scene, "again", "guest:pelvis") / walked(&source, "shake-guest", "Hips");
    assert!((ratio - 1.1).abs() < 0.02, "{ratio}");
    let head = scene.node_named("guest:head").unwrap();
    let nod = scene.pose_at(&scene.clips[0], 0.0).node_to_parent[head]
        .rotation
        .angle_between(scene.nodes[head].rest.rotation);
    assert!((nod.to_degrees() - 40.0).abs() < 5.0, "{nod}");
}
