use image::ImageFormat;
use sinew_core::model::NodeKind;
use support::fbx::builder::{TICKS_PER_FRAME, read};
use support::fbx::encoding::{Binary, Record, Value, ascii, block, field};

use super::materials::{pixel, solid_image};
use super::oracle::assert_agrees_at;

/// A run of numbers and letters, in which `@N` is the time of a frame.
fn list(name: &'static str, items: &str) -> Record {
    let item = |item: &str| match (item.strip_prefix('@'), item.parse(), item.parse()) {
        (Some(frame), ..) => Value::Integer(frame.parse::<i64>().unwrap() * TICKS_PER_FRAME),
        (_, Ok(integer), _) => Value::Integer(integer),
        (_, _, Ok(real)) => Value::Real(real),
        _ => Value::Letter(item.as_bytes()[0]),
    };
    block(name, items.split(' ').map(item).collect::<Vec<_>>(), [])
}

fn name(class: &'static str, name: &str) -> Value {
    Value::Name(class, name.to_owned())
}

fn properties(entries: &[(&str, &str)]) -> Record {
    let entry = |&(name, values): &(&str, &str)| {
        block("Property", [[name, "Number", "A+N"].map(Value::from).into(), list("", values).values].concat(), [])
    };
    block("Properties60", [], entries.iter().map(entry).collect::<Vec<_>>())
}

fn channel(name: &str, count: i64, keys: &str) -> Record {
    let header = [list("Default", "3"), list("KeyVer", "4005"), field("KeyCount", Value::Integer(count))];
    block(
        "Channel",
        [name.into()],
        header.into_iter().chain((count > 0).then(|| list("Key", keys))).collect::<Vec<_>>(),
    )
}

fn records() -> Vec<Record> {
    let (body, bone, skin) = (name("Model", "body"), name("Model", "bone"), name("Deformer", "skin"));
    let (cluster, cloth, map) = (name("SubDeformer", "cluster"), name("Material", "cloth"), name("Texture", "map"));
    let per_mesh =
        |kind, array| block(kind, [Value::Integer(0)], [field("MappingInformationType", "AllSame"), list(array, "0")]);
    let identity = |name| list(name, "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1");
    let surface = [
        properties(&[("smile", "40")]),
        list("Vertices", "0 0 0 10.5 0 0 0 20 0"),
        list("PolygonVertexIndex", "0 1 -3"),
        per_mesh("LayerElementMaterial", "Materials"),
        per_mesh("LayerElementTexture", "TextureId"),
        block("Shape", ["smile".into()], [list("Indexes", "1"), list("Vertices", "0 0 5")]),
    ];
    let axes = [
        ("UpAxis", "2"),
        ("UpAxisSign", "1"),
        ("FrontAxis", "1"),
        ("FrontAxisSign", "-1"),
        ("CoordAxis", "0"),
        ("CoordAxisSign", "1"),
    ];
    let weights =
        [list("Indexes", "0 1 2"), list("Weights", "1 1 1"), identity("Transform"), identity("TransformLink")];
    let objects = [
        block("Model", [body.clone(), "Mesh".into()], surface),
        block("Model", [bone.clone(), "LimbNode".into()], [properties(&[("Lcl Translation", "1 2 3")])]),
        block("Deformer", [skin.clone(), "Skin".into()], [list("Version", "100")]),
        block("Deformer", [cluster.clone(), "Cluster".into()], weights),
        block("Material", [cloth.clone(), "".into()], [properties(&[])]),
        block("Texture", [map.clone(), "".into()], [field("FileName", "map.png")]),
        block(
            "Video",
            [name("Video", "map"), "Clip".into()],
            [field("Filename", "map.png"), field("Content", Value::Raw(solid_image([7; 4], ImageFormat::Png)))],
        ),
        block("GlobalSettings", [], [properties(&[&axes[..], &[("UnitScaleFactor", "1")]].concat())]),
    ];
    let root = name("Model", "Scene");
    let links = [
        (&body, &root),
        (&bone, &root),
        (&skin, &body),
        (&cluster, &skin),
        (&bone, &cluster),
        (&cloth, &body),
        (&map, &body),
    ];
    let links =
        links.map(|(source, destination)| block("Connect", ["OO".into(), source.clone(), destination.clone()], []));

    let rotation = [
        channel("X", 3, "@0 0 U s 90 -40 a 0.2 0.5 @4 30 U a n @9 10 L"),
        channel("Y", 0, ""),
        channel("Z", 4, "@0 5 C s @2 10 L @5 40 C n @9 20 L"),
    ];
    let take = [
        list("LocalTime", "@0 @9"),
        block("Model", [bone], [block("Channel", ["Transform".into()], [block("Channel", ["R".into()], rotation)])]),
        block("Model", [body], [channel("smile", 2, "@0 0 L @9 100 L")]),
    ];
    vec![
        block("FBXHeaderExtension", [], [list("FBXVersion", "6100")]),
        block("Definitions", [], []),
        block("Objects", [], objects),
        block("Connections", [], links),
        block("Takes", [], [block("Take", ["wave".into()], take)]),
        block("Version5", [], [block("Settings", [], [field("FrameRate", "30")])]),
    ]
}

#[test]
fn skins_shapes_textures_and_takes_are_upgraded() {
    let scene = assert_agrees_at(&ascii(&records(), 6100), 0.4, 1e-3);
    assert_eq!(scene.nodes[1].kind, NodeKind::Bone);
    assert_eq!((&*scene.clips[0].name, scene.clips[0].frame_rate), ("wave", 30.0));
    assert_eq!(pixel(&scene, scene.materials[0].base_color_texture), [7; 4]);
    assert_eq!(read(&Binary { version: 6100, ..Binary::PLAIN }.write(&records())).unwrap().value, scene);
}

#[test]
fn a_key_list_that_is_not_understood_is_an_error() {
    let text = String::from_utf8(ascii(&records(), 6100)).unwrap().replace("U, a", "U, z");
    assert!(read(text.as_bytes()).unwrap_err().to_string().contains("list of keys"));
}
