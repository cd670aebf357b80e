use std::path::Path;

use serde_json::Value;
use sinew::glam::{Affine3A, Vec3};
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Outfit, Pose, Rig, Skin};
use support::Scratch;
use support::tubes::{SKIN_RADIUS, assert_all_within, pillar, radii_at_rest, sleeve};

const BAGGY: f32 = 0.19;
const MANIFEST: &str = r##"
[characters.post]
body = "pillar.glb"
split = ["glb"]
slots.legs = { layer = 1, trousers = "trousers.glb" }
slots.feet = { layer = 2, boot = "boot.glb", shoe = "shoe.glb" }
looks.barefoot = { legs = "trousers" }
looks.booted = { legs = "trousers", feet = "boot" }
"##;

fn wardrobe() -> Scratch {
    let scratch = Scratch::new();
    scratch.export("pillar.glb", &pillar());
    scratch.export("trousers.glb", &sleeve("Trousers", 0.1..1.5, BAGGY));
    scratch.export("boot.glb", &sleeve("Boot", 0.0..0.6, 0.165));
    scratch.export("shoe.glb", &sleeve("Shoe", 0.0..0.2, 0.165));
    scratch.write("sinew.toml", MANIFEST);
    scratch.succeeds(&["build"]);
    scratch
}

/// The corners of the triangles that the runtime draws of the trousers, while it wears them with some other skins.
fn drawn_trousers(folder: &Path, others: &[&str]) -> Vec<Vec3> {
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let rig = Rig::parse(&read("post.rig")).unwrap();
    let files: Vec<_> = ["legs.trousers.Trousers.skin"].iter().chain(others).map(|name| read(name)).collect();
    let skins: Vec<_> = files.iter().map(|bytes| Skin::parse(bytes, &rig).unwrap()).collect();
    let (pose, mut outfit, mut joint_to_model) =
        (Pose::new(&rig), Outfit::new(&rig), vec![Affine3A::IDENTITY; rig.joints().len()]);
    skins.iter().for_each(|skin| outfit.put_on(skin).unwrap());
    rig.local_to_model(&pose, &mut joint_to_model);
    outfit.update(&joint_to_model);
    let (part, mut skinner) = (&outfit.parts()[0], Skinner::new(&skins[0]));
    let positions = &skinner.pose(Skinning::Linear, part.mesh_to_model(), part.morph_weights(&pose))[0].positions;
    part.visible_indices(0, 0).integers().map(|vertex| positions[vertex as usize]).collect()
}

fn assert_trousers_follow_their_footwear(folder: &Path) {
    let radii = |corners: &[Vec3], heights: std::ops::Range<f32>| {
        Vec::from_iter(corners.iter().filter(|at| heights.contains(&at.y)).map(|at| at.x.hypot(at.z)))
    };
    let [bare, booted] = [&[][..], &["feet.boot.Boot.skin"]].map(|others| drawn_trousers(folder, others));
    assert_all_within(&radii(&bare, 0.0..2.0), BAGGY - 1e-3..BAGGY + 1e-3);
    assert_all_within(&radii(&booted, 0.0..0.61), SKIN_RADIUS..0.165);
    assert_all_within(&radii(&booted, 0.74..2.0), BAGGY - 1e-3..BAGGY + 1e-3);
    assert!(bare.len() == 28 * 64 * 3 && radii(&booted, 0.22..0.38).is_empty());
}

#[test]
fn layers_are_put_on_at_run_time_as_they_are_in_a_look() {
    let scratch = wardrobe();
    assert_trousers_follow_their_footwear(&scratch.path("out/post"));
    let booted = drawn_trousers(&scratch.path("out/post"), &["feet.boot.Boot.skin"]);
    let shod = drawn_trousers(&scratch.path("out/post"), &["feet.shoe.Shoe.skin"]);
    assert!(shod.iter().all(|at| (at.x.hypot(at.z) < 0.165) == (at.y < 0.21) || (0.21..0.34).contains(&at.y)));

    let look = scratch.import("out/post.booted.glb");
    let trousers = &look.meshes[look.nodes[look.node_named("Trousers").unwrap()].mesh.unwrap()].primitives[0];
    assert_eq!(trousers.indices.len(), booted.len());
    assert!(trousers.positions.iter().all(|at| booted.iter().any(|other| other.distance(*at) < 2e-4)));
    assert_all_within(&radii_at_rest(&scratch.import("out/post.barefoot.glb"), "Trousers"), BAGGY - 1e-5..BAGGY + 1e-5);
}

#[test]
fn unpacked_and_split_parts_carry_their_corrections() {
    let scratch = wardrobe();
    let files =
        ["post.rig", "legs.trousers.Trousers.skin", "feet.boot.Boot.skin"].map(|name| format!("out/post/{name}"));
    scratch.succeeds(&[&["convert", "-o", "worn.glb"], &files.each_ref().map(String::as_str)[..]].concat());
    assert_all_within(
        &radii_at_rest(&scratch.import("worn.glb"), "Trousers")[..]
            .iter()
            .copied()
            .filter(|it| *it < 0.165)
            .collect::<Vec<_>>(),
        SKIN_RADIUS..0.165,
    );

    let list: Value = serde_json::from_slice(&scratch.read("out/post/glb/parts.json")).unwrap();
    let trousers = list["parts"].as_array().unwrap().iter().find(|part| part["name"] == "trousers").unwrap();
    let (boot, file) = (&trousers["layer"]["corrections"][0], trousers["file"].as_str().unwrap());
    assert!(boot["with"] == "feet.boot" && !boot["triangles"].as_array().unwrap().is_empty());
    assert_eq!(scratch.import(&format!("out/post/glb/{file}")).meshes[0].morphs[0].name, boot["morph"]);
}

#[test]
fn frozen_layers_still_give_way() {
    assert_trousers_follow_their_footwear(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/version-1/layers"));
}
