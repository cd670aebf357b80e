use sinew_core::Scene;
use sinew_io::export::{self, ExportOptions, Format, OutputFile};
use sinew_io::import::{self, MemoryFiles};
use support::flags::waving_flag;
use support::{Scratch, sample_scene};

fn in_format(format: Format) -> ExportOptions {
    let mut options = ExportOptions::default();
    options.format = Some(format);
    options
}

fn outputs(scene: &Scene, name: &str, options: &ExportOptions) -> Vec<OutputFile> {
    export::to_bytes(scene, name, options).unwrap().value
}

#[test]
fn a_chosen_format_gives_its_usual_bytes_under_the_name_asked_for() {
    let scene = waving_flag();
    for extension in ["glb", "gltf", "fbx", "bvh", "skeleton_anim", "mesh", "json"] {
        let (format, usual_name) = (Format::from_extension(extension).unwrap(), format!("flag.{extension}"));
        assert_eq!(format.extension(), extension);
        for name in ["flag", "flag.tmp", "flag.vrm"] {
            let mut expected = outputs(&scene, &usual_name, &ExportOptions::default());
            expected.iter_mut().find(|file| file.path == *usual_name).unwrap().path = name.into();
            assert!(outputs(&scene, name, &in_format(format)) == expected, "{name} as {extension}");
        }
    }
    let texture = outputs(&scene, "flag.tmp", &in_format(Format::BakedKtx2));
    assert!(texture[0].path == *"flag.tmp" && texture[0].bytes.starts_with(b"\xabKTX"));
    assert!(String::from_utf8_lossy(&texture[1].bytes).contains(r#""texture":"flag.tmp""#));
}

#[test]
fn a_name_needs_a_known_extension_or_a_format_and_must_not_be_a_side_files() {
    let code = |name, options| export::to_bytes(&waving_flag(), name, &options).unwrap_err().diagnostic().code;
    assert_eq!(code("flag.tmp", ExportOptions::default()), "unknown-output-format");
    assert_eq!(code("flag.BIN", in_format(Format::Gltf)), "output-clash");
    assert_eq!(code("flag.weight", in_format(Format::SkeletonAnim)), "output-clash");
    assert_eq!(code("flag.glb", in_format(Format::Vrm)), "not-a-vrm");
}

#[test]
fn an_embedded_gltf_is_one_file_that_holds_the_same_scene() {
    let (body, scratch, mut options) = (sample_scene("body.glb"), Scratch::new(), ExportOptions::default());
    let separate: MemoryFiles = outputs(&body, "body.gltf", &options).into_iter().collect();
    options.embed = true;
    let written = export::write_with_options(&body, scratch.path("body.gltf"), &options).unwrap().value;
    assert_eq!((written, scratch.list("")), (vec![scratch.path("body.gltf")], vec!["body.gltf".to_owned()]));

    let mut embedded = scratch.import("body.gltf");
    let expected = import::read_with("body.gltf", &separate, &Default::default()).unwrap().value;
    assert!(!embedded.images.is_empty() && embedded.images == body.images);
    embedded.sources.clone_from(&expected.sources);
    assert!(embedded == expected);
}
