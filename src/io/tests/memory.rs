//! Bytes in and bytes out, with no file system.

use std::io;
use std::path::{Path, PathBuf};

use image::ImageFormat;
use serde_json::json;
use sinew_core::glam::{DMat3, DVec3, Vec3};
use sinew_core::{Result, Scene, Warned};
use sinew_io::export::{self, ExportOptions};
use sinew_io::import::{self, Contents, ImportOptions, MemoryFiles, Resolver};
use support::document::{Document, codes_of, red_pixel};
use support::fbx::builder::{self, Fbx, ROOT};
use support::flags::waving_flag;
use support::{Scratch, assert_mentions, assert_near, position_of, sample, sample_scene};

pub fn files<'a>(entries: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    entries.into_iter().for_each(|(path, bytes)| files.insert(path, bytes));
    files
}

fn read(name: &str, files: &MemoryFiles) -> Result<Warned<Scene>> {
    import::read_with(name, files, &ImportOptions::default())
}

fn limited(name: &str, most: u64) -> ImportOptions {
    let mut options = ImportOptions::default();
    options.limits.set(name, most).unwrap();
    options
}

/// A textured triangle whose buffer and texture are in other files.
fn with_side_files(buffer: &str, texture: &str) -> Document {
    let mut document = Document::textured(texture);
    document.json["buffers"] = json!([{"uri": buffer}]);
    document
}

#[test]
fn the_samples_read_the_same_from_bytes_as_from_disk() {
    for name in ["body.fbx", "body.glb", "walk.fbx", "walk.glb"] {
        let bytes = std::fs::read(sample(name)).unwrap();
        let scene = import::from_bytes(&bytes, sample(name), &MemoryFiles::default(), &Default::default());
        assert!(scene.unwrap().value == sample_scene(name), "{name}");
    }
}

#[test]
fn side_files_are_found_in_memory_where_they_are_on_disk() {
    for ([buffer_uri, buffer], [texture_uri, texture]) in [
        (["data.bin", "art/hero/data.bin"], ["red.png", "art/hero/red.png"]),
        (["Sub%5CDATA.bin", "art/hero/sub/Data.BIN"], ["./Maps/RED%20cloth.png", "art/hero/maps/Red Cloth.PNG"]),
        (["data.bin", "art/hero/data.bin"], ["../shared/red.png", "art/shared/red.png"]),
        (["data.bin", "art/hero/data.bin"], ["C:\\work\\red.psd", "art/textures/red.png"]),
        (["../../data.bin", "library/data.bin"], ["red.png", "library/red.png"]),
    ] {
        let document = with_side_files(buffer_uri, texture_uri);
        let png = red_pixel(ImageFormat::Png);
        let entries = [("art/hero/in.gltf", document.text().into()), (buffer, document.bytes), (texture, png.clone())];
        let mut options = ImportOptions::default();
        options.texture_dirs = vec!["library".into()];
        let scene = import::read_with(entries[0].0, &files(entries.clone()), &options).unwrap();
        assert_eq!(scene.warnings, []);
        assert_eq!(scene.value.meshes[0].primitives[0].positions, [Vec3::ZERO, Vec3::X, Vec3::Y]);
        assert_eq!(*scene.value.images[0].bytes, png);
        assert_eq!(scene.value.sources, entries.each_ref().map(|(path, _)| PathBuf::from(path)));

        let scratch = Scratch::new();
        entries.iter().for_each(|(path, bytes)| _ = scratch.write(path, bytes));
        options.texture_dirs = vec![scratch.path("library")];
        let mut from_disk = import::read(scratch.path(entries[0].0), &options).unwrap().value;
        from_disk.sources.clone_from(&scene.value.sources);
        assert_eq!(from_disk, scene.value);
    }
}

#[test]
fn names_that_differ_only_in_case_stay_two_files() {
    let files = files([("a/Skin.png", vec![1]), ("a/skin.png", vec![2]), ("./a/../a/skin.png", vec![3])]);
    let found = |name| files.read(&files.find(Path::new("a"), name).unwrap()).unwrap().to_vec();
    assert_eq!(["Skin.png", "skin.png", "SKIN.PNG"].map(found), [[1], [3], [1]]);
}

#[test]
fn a_missing_buffer_is_an_error_and_a_missing_texture_a_warning() {
    let document = with_side_files("data.bin", "red.png");
    let refusal = document.import(&MemoryFiles::default()).unwrap_err();
    assert_eq!(refusal.diagnostic().code, "missing-buffer");
    assert_mentions(&refusal.to_string(), &["`data.bin`", "in.gltf, buffer 0"]);
    let scene = document.import(&files([("data.bin", document.bytes.clone())])).unwrap();
    assert_eq!(
        (codes_of(&scene), scene.warnings[0].file.as_deref()),
        (vec!["missing-texture"], Some("in.gltf".as_ref()))
    );
}

#[test]
fn bytes_that_hold_no_model_are_refused_by_name() {
    for (bytes, code) in [
        (&b""[..], "empty-file"),
        (b"version https://git-lfs.github.com/", "git-lfs-pointer"),
        (b"v 0 0 0", "unknown-format"),
    ] {
        let direct = import::from_bytes(bytes, "x.fbx", &MemoryFiles::default(), &Default::default()).unwrap_err();
        assert_eq!((direct.diagnostic().code, direct.diagnostic().file.as_deref()), (code, Some("x.fbx".as_ref())));
        assert_eq!(read("x.fbx", &files([("x.fbx", bytes.to_vec())])).unwrap_err(), direct);
    }
    assert_mentions(&read("x.fbx", &MemoryFiles::default()).unwrap_err().to_string(), &["does not exist", "x.fbx"]);
}

/// Understates every size, as an archive that lists only compressed sizes would.
struct Archive(MemoryFiles);

impl Resolver for Archive {
    fn size(&self, path: &Path) -> Option<u64> {
        self.0.size(path).map(|size| size / 100)
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        self.0.read(path)
    }
}

#[test]
fn the_limit_on_size_holds_for_the_model_and_for_each_side_file() {
    let (document, options) = (with_side_files("data.bin", "red.png"), limited("file-megabytes", 1));
    let mut buffer = document.bytes.clone();
    buffer.resize(1_000_001, 0);
    let (text, beside) = (document.text(), files([("data.bin", buffer)]));
    let padded = text.clone() + &" ".repeat(1_000_000);
    let archive = Archive(beside.clone());
    for (text, resolver, file) in
        [(&text, &beside as &dyn Resolver, "data.bin"), (&text, &archive, "data.bin"), (&padded, &beside, "in.gltf")]
    {
        assert!(import::from_bytes(text.as_bytes(), "in.gltf", resolver, &Default::default()).is_ok());
        let error = import::from_bytes(text.as_bytes(), "in.gltf", resolver, &options).unwrap_err();
        assert_eq!((error.diagnostic().code, error.diagnostic().file.as_deref()), ("over-limit", Some(file.as_ref())));
    }
}

#[test]
fn one_file_under_several_spellings_counts_as_inflation() {
    let mut document = Document::triangle();
    document.bytes.resize(600_000, 0);
    document.json["buffers"] = json!([{"uri": "data.bin"}, {"uri": "Data.bin"}, {"uri": "DATA.bin"}]);
    let files = files([("in.gltf", document.text().into()), ("data.bin", document.bytes)]);
    let error = import::read_with("in.gltf", &files, &limited("inflated-megabytes", 1)).unwrap_err();
    assert_mentions(&error.to_string(), &["`inflated-megabytes`", "buffer 2"]);
}

#[test]
fn the_limit_on_pixels_holds_with_or_without_decoders() {
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let mut bytes = io::Cursor::new(Vec::new());
        image::GrayImage::new(1001, 1000).write_to(&mut bytes, format).unwrap();
        let files = files([("in.gltf", Document::textured("big").text().into()), ("big", bytes.into_inner())]);
        assert_eq!(import::read_with("in.gltf", &files, &limited("megapixels", 2)).unwrap().value.images.len(), 1);
        let error = import::read_with("in.gltf", &files, &limited("megapixels", 1)).unwrap_err();
        assert_mentions(&error.to_string(), &["`megapixels`", "`big`"]);
    }
}

#[test]
fn options_that_need_the_passes_are_refused_and_not_ignored() {
    let mut options = ExportOptions::default();
    options.bake_springs = true;
    assert_mentions(&export::to_bytes(&waving_flag(), "out.glb", &options).unwrap_err().to_string(), &["bake springs"]);
}

/// A black, run-length encoded BMP, padded to a size that could hold its pixels.
#[cfg(feature = "textures")]
fn black_bitmap(side: u32) -> Vec<u8> {
    let (data_offset, one_plane_of_bytes, run_length_encoded, colors) = (58, 0x0008_0001, 1, 1);
    let header = [0, 0, data_offset, 40, side, side, one_plane_of_bytes, run_length_encoded, 0, 0, 0, colors, 0, 0];
    let end_of_bitmap = [0, 1];
    let mut bytes = [b"BM".as_slice(), &header.map(u32::to_le_bytes).concat(), &end_of_bitmap].concat();
    bytes.resize(50_000, 0);
    bytes
}

#[test]
#[cfg(feature = "textures")]
fn megapixels_is_the_only_ceiling_on_an_image() {
    // 13,400 pixels square take more than the 512 MiB that the decoder allows by default.
    assert_eq!(sinew_core::model::pixels::decode(&black_bitmap(13_400)).map(|it| it.width()), Some(13_400));
    let files = files([("in.gltf", Document::textured("big").text().into()), ("big", black_bitmap(20_000))]);
    let error = import::read_with("in.gltf", &files, &Default::default()).unwrap_err();
    assert_mentions(&error.to_string(), &["`megapixels`", "`big`"]);
}

#[test]
#[cfg(not(feature = "textures"))]
fn without_textures_tga_and_bmp_name_the_feature() {
    for format in [ImageFormat::Tga, ImageFormat::Bmp] {
        let scene = Document::textured("red").import(&files([("red", red_pixel(format))])).unwrap();
        assert_eq!((codes_of(&scene), scene.value.images.len()), (vec!["missing-feature"], 0));
        assert_mentions(&scene.warnings[0].to_string(), &["`red`", "`textures` feature"]);
    }
}

#[test]
fn each_format_makes_a_round_trip_through_memory_with_the_bytes_that_it_has_on_disk() {
    let scene = waving_flag();
    for name in ["out/flag.glb", "out/flag.gltf", "out/flag.fbx", "out/flag.bvh"] {
        let outputs = export::to_bytes(&scene, name, &ExportOptions::default()).unwrap().value;
        let scratch = Scratch::new();
        scratch.export(name, &scene);
        assert_eq!(scratch.list("out").len(), outputs.len());
        assert!(outputs.iter().all(|file| scratch.read(file.path.to_str().unwrap()) == file.bytes), "{name}");

        let back = read(name, &outputs.into_iter().collect()).unwrap().value;
        let pose = back.pose_at(&back.clips[0], 1.0);
        assert_near(position_of(&back, "tip", &pose), [1.0, 0.0, 0.0]);
        // A quarter turn about y takes x to −z.
        assert_near(back.node_to_world(&pose)[back.node_named("tip").unwrap()].matrix3.x_axis, [0.0, 0.0, -1.0]);
        assert_eq!(
            back.meshes.iter().map(|mesh| mesh.triangle_count()).sum::<usize>(),
            if name.ends_with("bvh") { 0 } else { 2 }
        );
    }
}

#[test]
fn a_scene_records_the_unit_axes_and_scale_that_it_was_read_with() {
    for right_sign in [1, -1] {
        // Inches, with Z up.
        let mut fbx = Fbx::new();
        fbx.set_axes([(0, right_sign), (2, 1), (1, -1)]);
        fbx.set(&[("UnitScaleFactor", &[2.54])]);
        fbx.null("marker", ROOT, &[(builder::T, &[1.0, 2.0, 3.0])]);
        let mut options = ImportOptions::default();
        options.scale = Some(2.0);
        let scene = builder::read_with(&fbx.ascii(), &options).unwrap().value;
        let space = scene.source_space;
        assert_eq!((space.metres_per_unit, space.import_scale), (0.0254, Some(2.0)));
        assert_eq!(
            space.source_to_scene_axes,
            DMat3::from_cols(DVec3::X * f64::from(right_sign), DVec3::NEG_Z, DVec3::Y)
        );
        let expected = space.source_to_scene_axes * DVec3::new(1.0, 2.0, 3.0) * 0.0254 * 2.0;
        assert_near(position_of(&scene, "marker", &scene.rest_pose()), expected.into());
    }
    let space = sample_scene("walk.glb").source_space;
    assert_eq!((space.metres_per_unit, space.source_to_scene_axes, space.import_scale), (1.0, DMat3::IDENTITY, None));
}
