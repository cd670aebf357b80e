//! Compiles C programs against the header, links them to each library, and runs them on the sample character.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::slice::from_ref;

use sinew::compress::PackOptions;
use sinew::glam::DVec3;
use sinew::import::{self, ImportOptions};
use sinew::model::Role;
use sinew::{Scene, pipeline};
use sinew_formats::shape::{Control, Preset, Shape, Slider};

fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// `library` is an extension. Cargo puts the libraries beside this test.
fn compile(source: &str, library: &str, folder: &Path) -> Command {
    let library = std::env::current_exe().unwrap().with_file_name("libsinew_runtime").with_extension(library);
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    compiler.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"]).arg(own("include"));
    run(compiler.arg(own(source)).arg(library).args(["-lpthread", "-ldl", "-lm", "-o"]).arg(folder.join("program")));
    Command::new(folder.join("program"))
}

fn with_extension(files: &[PathBuf], extension: &str) -> Vec<PathBuf> {
    files.iter().filter(|file| file.extension().unwrap() == extension).cloned().collect()
}

/// The faces that show, and the corners of the box round every vertex.
fn expected(scene: &Scene, seconds: f64) -> Vec<f64> {
    let pose = scene.pose_at(&scene.clips[0], scene.clips[0].start + seconds);
    let node_to_world = scene.node_to_world(&pose);
    let covers = scene.nodes.iter().flat_map(|node| &node.covers);
    let hidden: std::collections::BTreeSet<_> =
        covers.flat_map(|it| it.triangles.iter().map(|n| (it.node, n))).collect();
    let faces = scene.mesh_instances().map(|(_, mesh, _)| mesh.triangle_count()).sum::<usize>() - hidden.len();
    let vertices = scene.mesh_instances().flat_map(|(node, ..)| scene.posed_vertices(node, &pose, &node_to_world));
    let (low, high) = vertices.fold((DVec3::MAX, DVec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    [faces as f64].into_iter().chain(low.to_array()).chain(high.to_array()).collect()
}

#[test]
fn a_c_program_plays_the_dressed_sample_with_either_library() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = pipeline::BuildOptions::default();
    options.output = Some(folder.path().to_owned());
    let built = pipeline::build(&own("../../samples/sinew.toml"), &options, |_| {}).unwrap().value;
    let files: Vec<_> = built.jobs.into_iter().flat_map(|job| job.outputs).collect();
    let [rigs, clips, skins] = ["rig", "clip", "skin"].map(|extension| with_extension(&files, extension));
    let files = [&rigs[..1], &clips[..1], &skins].concat();
    assert!(skins.len() >= 3, "a body and its clothes");
    let scenes = [0, 1].map(|off| import::unpack(&files[..files.len() - off], &Default::default()).unwrap().value);

    for library in ["a", std::env::consts::DLL_EXTENSION] {
        let printed = run(compile("examples/play.c", library, folder.path()).args(&files));
        let frames: Vec<_> = printed.lines().filter(|line| !line.starts_with("event")).collect();
        assert_eq!(frames.len(), 8);
        for (step, line) in frames.into_iter().enumerate() {
            let found: Vec<f64> = line.split(' ').filter_map(|word| word.parse().ok()).collect();
            assert_eq!(found[1] as usize, skins.len() - step / 4);
            let wanted = expected(&scenes[step / 4], found[0]);
            assert!(
                found.len() == 9 && found[2..].iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 2e-3),
                "{line}: {wanted:?}"
            );
        }
    }
}

#[test]
fn right_calls_work_and_wrong_ones_say_why() {
    let (folder, reading) = (tempfile::tempdir().unwrap(), ImportOptions::default());
    let read = |name: &str| import::read(own("../../samples").join(name), &reading).unwrap().value;
    let (mut body, walk) = (read("body.fbx"), read("walk.fbx"));
    body.clips = sinew::retarget::retarget(&walk, &body, &Default::default()).unwrap().value.clips;
    let mut options = PackOptions::default();
    options.sockets.push("belt=hips@10cm,0m,0m".parse().unwrap());
    let [own_files, other_files] = [(&body, "body"), (&walk, "walk")].map(|(scene, name)| {
        std::fs::create_dir(folder.path().join(name)).unwrap();
        let files = sinew::compress::pack(scene, name, &options).unwrap().value.files.into_iter().map(|file| {
            let path = folder.path().join(name).join(file.name);
            std::fs::write(&path, file.bytes).unwrap();
            path
        });
        files.collect::<Vec<_>>()
    });
    let files = [(&own_files, "rig"), (&other_files, "rig"), (&own_files, "clip"), (&own_files, "skin")];
    let hips = &body.nodes[sinew::matching::find_roles(&body)[&Role::Hips]].name;
    run(compile("tests/calls.c", "a", folder.path())
        .args(files.map(|(all, kind)| with_extension(all, kind).remove(0)))
        .arg(hips));
}

#[test]
fn a_c_program_selects_aligns_plays_and_warps() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(own("../../samples/greetings.glb"), folder.path().join("greetings.glb")).unwrap();
    // On the skeleton that the clips were made for, the distances are the generator's.
    let sample = std::fs::read_to_string(own("../../samples/handshake.toml")).unwrap();
    let lines: Vec<_> = sample.lines().filter(|line| !line.starts_with("character")).collect();
    let interaction = folder.path().join("handshake.toml");
    let text = lines.join("\n").replace("{ facing =", "{ custom = 'willing' }, { facing =").replace("0..1.4", "0..1.5");
    std::fs::write(&interaction, text).unwrap();
    let files = pipeline::pair(&interaction, &folder.path().join("packed"), &Default::default(), &Default::default())
        .unwrap()
        .value
        .files;
    run(compile("tests/pair.c", "a", folder.path()).args(with_extension(&files, "pair")));
}

#[test]
fn a_c_program_shapes_and_retargets() {
    let folder = tempfile::tempdir().unwrap();
    let [body, half, walk] = [("body.glb", 1.0), ("body.glb", 0.5), ("walk.glb", 1.0)].map(|(name, scale)| {
        let (mut reading, packed) = (ImportOptions::default(), folder.path().join(format!("{name}-{scale}")));
        reading.scale = Some(scale);
        let _ = pipeline::pack(&own("../../samples").join(name), None, &packed, &reading, &Default::default()).unwrap();
        packed
    });
    let [rig, skin, shape, map] = ["body.rig", "Body.skin", "body.shape", "walk.bonemap"].map(|name| body.join(name));
    let [walker, clip] = ["walk.rig", "walk.clip"].map(|name| walk.join(name));
    let _ = pipeline::pack_bone_map(from_ref(&walker), from_ref(&rig), &map, &Default::default(), &Default::default())
        .unwrap();

    let (mut slider, mut preset, mut double) = (Slider::default(), Preset::default(), Control::NONE);
    (double.branch_scale, preset.name, preset.values) = (2.0, "giant".into(), vec![1.0]);
    (slider.name, slider.range) = ("stout".into(), [0.0, 1.0]);
    (slider.morphs, slider.joints) = (vec![("stout".into(), 0)], vec![(0, double)]);
    let parsed = sinew_formats::Rig::parse(&std::fs::read(&rig).unwrap()).unwrap();
    std::fs::write(&shape, Shape::new(vec![slider], vec![preset], &parsed).unwrap().to_bytes(&parsed).unwrap())
        .unwrap();
    run(compile("tests/bodies.c", "a", folder.path()).args([
        rig,
        skin,
        shape,
        half.join("body.rig"),
        walker,
        clip,
        map,
    ]));
}

#[test]
fn a_c_program_walks_up_a_slope_and_reaches() {
    let (folder, mut options) = (tempfile::tempdir().unwrap(), pipeline::BuildOptions::default());
    options.output = Some(folder.path().to_owned());
    let _ = pipeline::build(&own("../../samples/game/sinew.toml"), &options, |_| {}).unwrap();
    let files = ["hero.rig", "idle.clip", "walk.clip", "top.jacket.Jacket.skin"];
    run(compile("tests/game.c", "a", folder.path()).args(files.map(|name| folder.path().join("hero").join(name))));
}

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file(own("cbindgen.toml")).unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src(own("src/lib.rs")).generate().unwrap().write(&mut header);
    if std::env::var_os("SINEW_WRITE_HEADER").is_some() {
        std::fs::write(own("include/sinew.h"), &header).unwrap();
    }
    assert!(std::fs::read(own("include/sinew.h")).unwrap() == header, "run this again with SINEW_WRITE_HEADER=1");
}
