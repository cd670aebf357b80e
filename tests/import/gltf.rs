use image::ImageFormat;
use support::document::{Document, red_pixel};
use support::{assert_near, position_of, warning_codes};

#[test]
fn trimming_a_spline_keeps_its_shape() {
    let mut document = Document::triangle();
    let spline = [0.0, 0.0, 0.0, 12.0, 8.0, 0.0].map(|x| [x, 0.0, 0.0]);
    document.animate("translation", "CUBICSPLINE", &[0.0, 2.0], spline.as_flattened());
    let scratch = document.saved();
    scratch.succeeds(&["convert", "in.gltf", "--trim", "0.5..1.5", "-o", "out.glb"]);
    let scene = scratch.import("out.glb");
    assert_near(position_of(&scene, "shape", &scene.pose_at(&scene.clips[0], 0.25)), [0.75f64.powi(3), 0.0, 0.0]);
}

#[test]
fn a_missing_texture_is_a_warning() {
    let report = Document::textured("gone.png").saved().json(&["convert", "in.gltf", "-o", "out.glb"]);
    assert_eq!(warning_codes(&report), ["missing-texture"]);
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("gone.png"));
}

#[test]
fn textures_are_found_in_any_case_and_folder_and_become_png() {
    for (uri, file, format) in [
        ("Maps%5CRed%20Cloth.TGA", "maps/red cloth.tga", ImageFormat::Tga),
        ("C:\\art\\red.bmp", "in.fbm/RED.bmp", ImageFormat::Bmp),
        ("red.psd", "elsewhere/red.png", ImageFormat::Png),
    ] {
        let scratch = Document::textured(uri).saved();
        scratch.write(file, red_pixel(format));
        scratch.succeeds(&["convert", "in.gltf", "--texture-dir", "elsewhere", "-o", "out.glb"]);
        let pixels =
            image::load_from_memory_with_format(&scratch.import("out.glb").images[0].bytes, ImageFormat::Png).unwrap();
        assert_eq!(pixels.to_rgb8().into_raw(), [255, 0, 0], "{uri}");
    }
}
