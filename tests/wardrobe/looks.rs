use serde_json::{Value, json};
use sinew::glam::{Vec3, Vec4};
use sinew::model::{Clip, Image, Property, Texture, Track};
use sinew_formats::{Rig, Skin};
use support::{assert_mentions, largest_gap, position_of, vertices_of, warning_codes};

use super::{built, manifest, materials_of};

const WARDROBE: &str = r##"
clips = ["walk.glb"]
[characters.hero.slots.top.jacket]
file = "jacket.glb"
variants.blue.colors = { 0 = "#00f" }
[characters.hero.slots.legs]
jeans = "trousers.fbx"
overall = { file = "trousers.fbx", also-fills = ["top"] }
[characters.hero.looks]
red = { top = "jacket", legs = "jeans" }
blue = { top = "jacket:blue" }
work = { legs = "overall" }
"##;

fn png(color: [u8; 3]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, image::Rgb(color)).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn each_look_wears_its_own_parts_and_their_bones() {
    let scratch = built(WARDROBE);
    for (file, meshes, has_hood) in [
        ("hero", &["Body"][..], false),
        ("hero.red", &["Body", "Trousers", "Jacket"], true),
        ("hero.blue", &["Body", "Jacket"], true),
        ("hero.work", &["Body", "Trousers"], false),
    ] {
        let look = scratch.import(&format!("out/{file}.glb"));
        assert_eq!(look.mesh_instances().map(|(node, ..)| look.nodes[node].name.as_str()).collect::<Vec<_>>(), meshes);
        assert_eq!((look.node_named("hood").is_some(), look.clips.len()), (has_hood, 1), "{file}");
    }
    let [red, blue] = ["red", "blue"].map(|look| scratch.import(&format!("out/hero.{look}.glb")));
    assert_eq!(materials_of(&blue, "Jacket")[0].base_color, Vec4::new(0.0, 0.0, 1.0, 1.0));
    assert_eq!(materials_of(&red, "Jacket"), materials_of(&scratch.import("jacket.glb"), "Jacket"));
    assert_eq!(materials_of(&red, "Jacket")[1..], materials_of(&blue, "Jacket")[1..]);
    // The boots of the jeans raise one of the two.
    let [ours, theirs] = [&red, &blue].map(|look| {
        let pose = look.pose_at(&look.clips[0], 0.3);
        Vec::from_iter(vertices_of(look, "Jacket", &pose).iter().map(|at| at - position_of(look, "pelvis", &pose)))
    });
    assert!(largest_gap(&ours, &theirs) < 1e-6);
}

#[test]
fn every_part_is_a_file_for_the_one_rig() {
    let scratch = built(&format!("merge = true\nfit.hide-body = true\n{WARDROBE}"));
    let index: Value = serde_json::from_slice(&scratch.read("out/hero/wardrobe.json")).unwrap();
    assert_eq!(index["slots"]["legs"]["overall"]["fills"], json!(["legs", "top"]));
    assert_eq!(index["looks"]["blue"]["parts"], json!({"top": "jacket:blue"}));
    let read = |name: &Value| scratch.read(&format!("out/hero/{}", name.as_str().unwrap()));
    let rig = Rig::parse(&read(&index["rig"])).unwrap();
    assert!(rig.joint_named("hood").is_none());
    for name in [&index["slots"]["top"]["jacket:blue"]["skins"][0], &index["looks"]["red"]["merged"]] {
        assert!(Skin::parse(&read(name), &rig).unwrap().extra_joints.iter().any(|joint| joint.name == "hood"));
    }

    let files =
        ["hero.rig", "Body.skin", "top.jacket.blue.Jacket.skin"].map(|name| scratch.path(&format!("out/hero/{name}")));
    let worn = sinew::import::unpack(&files, &Default::default()).unwrap().value;
    let triangles = |scene: &sinew::Scene| scene.meshes[0].triangle_count();
    assert_eq!(triangles(&worn), triangles(&scratch.import("body.glb")), "the body is whole until a part goes on");
    assert!(worn.nodes.iter().flat_map(|node| &node.covers).any(|cover| cover.triangles.len() > 100));
}

#[test]
fn a_variant_can_change_a_texture_a_material_or_the_mesh() {
    let scratch = manifest(
        r##"[characters.hero.slots.top.jacket]
        file = "jacket.glb"
        colors = { 1 = "#0f0" }
        variants.print.textures = { 0 = "print.png" }
        variants.nude.materials = { 0 = { file = "body.glb", name = "Skin" } }
        variants.large.file = "large.glb"
        [characters.hero.looks]
        print.top = "jacket:print"
        nude.top = "jacket:nude"
        large.top = "jacket:large""##,
    );
    scratch.write("print.png", png([1, 2, 3]));
    let mut large = scratch.import("jacket.glb");
    large.meshes[0].primitives[0].positions[0].y += 0.5;
    large
        .materials
        .iter_mut()
        .for_each(|material| (material.base_color, material.name) = (Vec4::ONE, format!("other {}", material.name)));
    scratch.export("large.glb", &large);
    scratch.succeeds(&["build"]);

    let [print, nude, large] = ["print", "nude", "large"].map(|look| scratch.import(&format!("out/hero.{look}.glb")));
    assert_eq!(
        *print.images[materials_of(&print, "Jacket")[0].base_color_texture.unwrap().image].bytes,
        png([1, 2, 3])
    );
    assert_eq!(
        materials_of(&nude, "Jacket")[0].base_color,
        nude.materials.iter().find(|m| m.name == "Skin").unwrap().base_color
    );
    assert_eq!(materials_of(&large, "Jacket")[1].base_color, Vec4::new(0.0, 1.0, 0.0, 1.0));
    let [small, large] = [&print, &large].map(|look| vertices_of(look, "Jacket", &look.rest_pose()));
    assert!((largest_gap(&small, &large) - 0.5).abs() < 1e-5);
}

#[test]
fn skin_tone_reaches_the_skin_of_every_part_and_no_cloth() {
    let scratch = manifest("outfits = [\"vest.glb\"]\nskin-tone = \"#bcbc00\"\nskin-materials = [\"Bare*\"]");
    let mut vest = scratch.import("jacket.glb");
    let [arms, cloth] = [0, 1].map(|primitive| vest.meshes[0].primitives[primitive].material.unwrap());
    (vest.materials[arms].name, vest.materials[arms].base_color_texture) =
        ("Bare arms".into(), Some(Texture::new(vest.images.len())));
    vest.images.push(Image::new("arms", png([64, 255, 128])).unwrap());
    let count = vest.meshes[0].primitives[0].positions.len();
    vest.meshes[0].primitives[0].uv_sets = vec![vec![Default::default(); count]];
    scratch.export("vest.glb", &vest);
    scratch.succeeds(&["build"]);

    let hero = scratch.import("out/hero.glb");
    // 0xbc is half of full brightness.
    let tone = Vec3::new(0.503, 0.503, 0.0);
    assert!(
        hero.materials.iter().find(|material| material.name == "Skin").unwrap().base_color.truncate().distance(tone)
            < 2e-3
    );
    let [arms, toned_cloth, ..] = materials_of(&hero, "Jacket")[..] else { panic!("the jacket has several materials") };
    let texel = image::load_from_memory(&hero.images[arms.base_color_texture.unwrap().image].bytes).unwrap().to_rgb8()
        [(0, 0)]
        .0;
    let shown = Vec3::from(texel.map(|byte| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4)))
        * arms.base_color.truncate();
    assert!(shown.distance(tone) < 0.01, "{shown}");
    assert_eq!(toned_cloth.base_color, vest.materials[cloth].base_color);
}

#[test]
fn a_prop_rides_its_bone_at_its_offset() {
    let scratch = manifest(
        r#"clips = ["walk.glb"]
        outfits = [{ file = "doll.glb", meshes = ["Pin"], offset = ["0cm", "25cm", "0cm"], bone = "hand_r" }]"#,
    );
    let mut doll = scratch.import("jacket.glb");
    let mut pin = sinew::model::Node::new("Pin", None, Default::default());
    pin.mesh = Some(0);
    doll.nodes.push(pin);
    doll.meshes[0].primitives[0].positions[0] = Vec3::ZERO;
    scratch.export("doll.glb", &doll);
    scratch.succeeds(&["build"]);
    let hero = scratch.import("out/hero.glb");
    let pose = hero.pose_at(&hero.clips[0], 0.4);
    assert!((vertices_of(&hero, "Pin", &pose)[0].distance(position_of(&hero, "hand_r", &pose)) - 0.25).abs() < 1e-5);
    assert_eq!(hero.mesh_instances().count(), 2);
}

#[test]
fn the_meshes_that_are_not_picked_leave_no_nodes_behind() {
    let scratch = built("outfits = [\"jacket.glb\"]");
    scratch.write("bare.toml", "characters.bare.body = { file = 'out/hero.glb', meshes = ['Body'] }");
    scratch.succeeds(&["build", "bare.toml"]);
    let bare = scratch.import("out/bare.glb");
    assert!(bare.node_named("Body").is_some() && bare.node_named("Jacket").is_none());
}

#[test]
fn unknown_names_get_the_valid_choices() {
    for (look, expected) in [
        ("hat = \"cap\"", ["no slot `hat`", "`legs`, `top`"]),
        ("top = \"coat\"", ["no part `coat`", "`jacket`, `jacket:blue`"]),
        ("top = \"jacket:bleu\"", ["did you mean `jacket:blue`", "line 15"]),
        ("top = \"jacket\", legs = \"overall\"", ["both fill the slot `top`", "line 15"]),
    ] {
        assert_mentions(&manifest(&format!("{WARDROBE}odd = {{ {look} }}")).fails(&["build"]), &expected);
    }
    for (outfit, expected) in [
        ("meshes = [\"Coat\"]", "`Jacket`"),
        ("colors = { Silk = \"#fff\" }", "no material `Silk`"),
        ("colors = { 0 = \"red\" }", "not a colour"),
    ] {
        assert_mentions(
            &manifest(&format!("outfits = [{{ file = \"jacket.glb\", {outfit} }}]")).build_fails(),
            &[expected],
        );
    }
}

#[test]
fn a_missed_limit_fails_the_build_and_leaves_the_look_to_be_seen() {
    let scratch = manifest("outfits = [\"jacket.glb\"]\nfit-check.max-draw-calls = 1");
    assert_eq!(scratch.run(&["build"]).status.code(), Some(1));
    assert!(scratch.path("out/hero.glb").exists());
    built("outfits = [\"jacket.glb\"]\nfit-check.max-draw-calls = 1\natlas = true");
}

#[test]
fn a_part_keeps_its_morph_weights_and_is_warned_of_what_it_loses() {
    let scratch = manifest("formats = ['glb']\noutfits = [{ file = 'lamp.glb', bone = 'hand_l' }]");
    let mut lamp = scratch.import("jacket.glb");
    let node = lamp.node_named("Jacket").unwrap();
    (lamp.nodes[node].morph_weights, lamp.nodes[0].light) = (vec![0.5], Some(json!({"type": "point"})));
    lamp.clips.push(Clip::new("flicker", 30.0, 0.0, 0.0));
    lamp.clips[0].tracks.push(Track::linear(node, Property::MorphWeights, [0.0].into(), vec![1.0]));
    lamp.copyright = Some("CC BY 4.0".into());
    scratch.export("lamp.glb", &lamp);
    assert_eq!(
        warning_codes(&scratch.json(&["build"])),
        ["outfit-clips-dropped", "outfit-fixtures-dropped", "outfit-copyright-dropped"]
    );
    let hero = scratch.import("out/hero.glb");
    assert_eq!(hero.rest_pose().morph_weights[hero.node_named("Jacket").unwrap()], [0.5]);
    let rebound = scratch.json(&["rebind", "body.glb", "lamp.glb", "-o", "lit.glb"]);
    assert_eq!(warning_codes(&rebound), ["outfit-fixtures-dropped", "outfit-copyright-dropped"]);
}
