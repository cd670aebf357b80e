//! `build`, `jobs`, `init` and `generate`: the cache, ownership, failures, kills, and other build systems.

mod cache;
mod failures;
mod frozen;
mod generate;
mod init;
mod interactions;
mod jobs;
mod ownership;
mod patterns;
mod refitting;
mod robustness;
mod sequences;
mod systems;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;
use sinew::Scene;
use sinew::model::{Cover, Image, Influence, Influences, Mesh, Texture};
use support::{Scratch, sample_scene};

const MANIFEST: &str = r#"[characters.hero]
body = "body.glb"
clips = ["moves/*.glb"]
slots.top."*" = "tops/*.gltf"
looks.blue.top = "blue"
looks.red.top = "red"
"#;
const LOOKS: [&str; 3] = ["look:hero", "look:hero:blue", "look:hero:red"];
const AMBLE: &str = "clip:hero:moves/amble.glb";
const STROLL: &str = "clip:hero:moves/stroll.glb";
const NONE: [&str; 0] = [];

/// A sample with few of its triangles and bones, since these tests build hundreds of times.
fn light(name: &str) -> Scene {
    let mut scene = sample_scene(name);
    let cover = |(node, mesh, _): (_, &Mesh, _)| Cover {
        node,
        triangles: (0..mesh.triangle_count() as u32).filter(|triangle| triangle % 61 > 0).collect(),
    };
    scene.nodes[0].covers = scene.mesh_instances().map(cover).collect();
    sinew::wardrobe::remove_covered(&mut scene);
    remove_fingers(&mut scene);
    scene
}

/// For a scene with one skin. A finger's weights go to the joint that is listed before it.
fn remove_fingers(scene: &mut Scene) {
    let is_hand = |node: usize| scene.nodes[node].name.to_lowercase().contains("hand");
    let stays: Vec<_> = (0..scene.nodes.len()).map(|node| !scene.ancestors(node).any(is_hand)).collect();
    let new_number = |stays: &[bool], old: usize| stays[..=old].iter().filter(|&&stays| stays).count() - 1;
    let mut staying = stays.iter();
    scene.nodes.retain(|_| staying.next() == Some(&true));
    scene.nodes.iter_mut().for_each(|node| node.parent = node.parent.map(|parent| new_number(&stays, parent)));
    for clip in &mut scene.clips {
        clip.tracks.retain(|track| stays[track.node]);
        clip.tracks.iter_mut().for_each(|track| track.node = new_number(&stays, track.node));
    }
    let skin = &mut scene.skins[0];
    let slot_stays: Vec<_> = skin.joints.iter().map(|&joint| stays[joint]).collect();
    let bindings = skin.joints.iter().zip(&skin.mesh_to_joint).filter(|&(&joint, _)| stays[joint]);
    (skin.joints, skin.mesh_to_joint) = bindings.map(|(&joint, &matrix)| (new_number(&stays, joint), matrix)).unzip();
    let renumbered = |old: &Influence| Influence { joint: new_number(&slot_stays, old.joint as usize) as u32, ..*old };
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let rows = (0..primitive.positions.len()).map(|vertex| primitive.influences.of(vertex).iter().map(renumbered));
        primitive.influences = Influences::from_vertices(rows);
    }
}

fn light_samples() -> Scratch {
    static FILES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
        let scratch = Scratch::new();
        add_clip(&scratch, "walk.glb", "walk", 0.1);
        let models = ["body.glb", "body.fbx", "jacket.glb", "trousers.fbx"];
        models.iter().for_each(|name| _ = scratch.export(name, &light(name)));
        models.into_iter().chain(["walk.glb"]).map(|name| (name, scratch.read(name))).collect()
    });
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, bytes)| _ = scratch.write(name, bytes));
    scratch
}

/// A body, two files of clips, and two tops that each have a buffer and a texture beside them.
fn project() -> Scratch {
    let scratch = light_samples();
    scratch.write("sinew.toml", MANIFEST);
    add_clip(&scratch, "moves/amble.glb", "amble", 0.1);
    add_clip(&scratch, "moves/stroll.glb", "stroll", 0.1);
    add_top(&scratch, "red", [255, 0, 0]);
    add_top(&scratch, "blue", [0, 0, 255]);
    scratch
}

fn add_clip(scratch: &Scratch, file: &str, name: &str, seconds: f64) {
    static WALK: LazyLock<Scene> = LazyLock::new(|| {
        // Packing takes its time by the track.
        let mut walk = light("walk.glb");
        walk.clips[0].tracks.retain(|track| ["Hips", "UpperLeg.L"].contains(&&*walk.nodes[track.node].name));
        walk
    });
    let (mut walk, mut trim) = (WALK.clone(), sinew::edit::EditOptions::default());
    trim.trim = Some(format!("..{seconds}").parse().unwrap());
    let _ = sinew::edit::edit(&mut walk, &trim).unwrap();
    name.clone_into(&mut walk.clips[0].name);
    scratch.export(file, &walk);
}

/// Writes the first set of the sample's `handshake.toml`, and its clips with few frames.
fn add_handshake(scratch: &Scratch) {
    let (mut greetings, mut coarse) = (light("greetings.glb"), sinew::edit::EditOptions::default());
    coarse.resample = Some(2.5);
    let _ = sinew::edit::edit(&mut greetings, &coarse).unwrap();
    scratch.export("greetings.glb", &greetings);
    scratch.write("handshake.toml", include_str!("../../samples/handshake.toml").split("[sets.high").next().unwrap());
}

/// Writes `tops/NAME.gltf`, `tops/NAME.bin` and `tops/NAME_cloth.png`.
fn add_top(scratch: &Scratch, name: &str, color: [u8; 3]) {
    static JACKET: LazyLock<Scene> = LazyLock::new(|| {
        let (mut jacket, mut bare) = (light("jacket.glb"), sinew::edit::EditOptions::default());
        bare.remove_unused_joints = true;
        let _ = sinew::edit::edit(&mut jacket, &bare).unwrap();
        jacket
    });
    let mut top = JACKET.clone();
    let primitive = &mut top.meshes[0].primitives[0];
    primitive.uv_sets = vec![vec![Default::default(); primitive.positions.len()]];
    top.materials[primitive.material.unwrap()].base_color_texture = Some(Texture::new(top.images.len()));
    top.images.push(Image::new("cloth", png(color)).unwrap());
    scratch.export(&format!("tops/{name}.gltf"), &top);
}

/// The smallest model that every format takes: a `.gltf` of one triangle with sides of this length.
fn triangle(size: u8) -> String {
    use base64::Engine;
    let positions = [0, 0, 0, size, 0, 0, 0, size, 0].map(|value| f32::from(value).to_le_bytes()).concat();
    let buffer = base64::engine::general_purpose::STANDARD.encode(positions);
    let model = serde_json::json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "name": "Body", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "byteLength": 36, "uri": format!("data:application/octet-stream;base64,{buffer}") }],
    });
    model.to_string()
}

/// Whether a file's file system has extended attributes or data streams.
fn keeps_tags(file: &Path) -> bool {
    sinew_core::files::Tag::of(file) != sinew_core::files::Tag::Unsupported
}

fn png(color: [u8; 3]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, image::Rgb(color)).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// The report of a command, whether or not it succeeds.
fn report_of(scratch: &Scratch, args: &[&str]) -> Value {
    serde_json::from_slice(&scratch.run(&[args, &["--json"]].concat()).stdout).unwrap()
}

fn with_status(report: &Value, status: &str) -> Vec<String> {
    let jobs = report["jobs"].as_array().unwrap().iter().filter(|job| job["status"] == status);
    jobs.map(|job| job["name"].as_str().unwrap().to_owned()).collect()
}

/// Builds, and returns the jobs that ran.
fn rebuilt(scratch: &Scratch) -> Vec<String> {
    with_status(&scratch.json(&["build"]), "built")
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

/// The hash of every file under a folder but the cache's, by its path from there.
fn contents(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".sinew") {
        let (name, path) = (entry.file_name().into_string().unwrap(), entry.path());
        if path.is_dir() {
            files.extend(contents(&path).into_iter().map(|(inner, hash)| (format!("{name}/{inner}"), hash)));
        } else {
            files.insert(name, blake3::hash(&std::fs::read(path).unwrap()).to_string());
        }
    }
    files
}

/// What a build from nothing makes of the project as it is now.
fn from_scratch(scratch: &Scratch) -> BTreeMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    scratch.succeeds(&["build", "-o", folder.path().to_str().unwrap()]);
    contents(folder.path())
}

fn remove(scratch: &Scratch, file: &str) {
    std::fs::remove_file(scratch.path(file)).unwrap();
}
