use sinew_core::Scene;
use sinew_core::glam::{Vec2, Vec3, Vec4};
use sinew_core::model::{AlphaMode, Image, Texture};
use support::sample_scene;

use super::merged;

/// The colour at the middle of each triangle, as the nearest pixel has it.
fn colors(scene: &Scene) -> Vec<Vec3> {
    let mut found = Vec::new();
    for primitive in scene.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let material = &scene.materials[primitive.material.unwrap()];
        let pixels = material
            .base_color_texture
            .map(|texture| image::load_from_memory(&scene.images[texture.image].bytes).unwrap().to_rgb8());
        for corners in primitive.triangles() {
            let texel = pixels.as_ref().map_or(Vec3::ONE, |pixels| {
                let uv = (corners.iter().map(|&corner| primitive.uv_sets[0][corner as usize]).sum::<Vec2>() / 3.0)
                    .fract_gl();
                let bytes = pixels[((uv.x * pixels.width() as f32) as u32, (uv.y * pixels.height() as f32) as u32)].0;
                Vec3::from(bytes.map(|byte| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4)))
            });
            found.push(texel * material.base_color.truncate());
        }
    }
    found
}

#[test]
fn an_atlas_shows_the_same_colours_in_one_draw_call() {
    let mut scene = sample_scene("jacket.glb");
    // A smooth texture that repeats three times, so that the nearest pixel is close to the filtered one.
    let wave = image::RgbImage::from_fn(64, 64, |x, y| {
        image::Rgb([x, y, 16].map(|n| (160.0 + 60.0 * (n as f32 / 64.0 * std::f32::consts::TAU).sin()) as u8))
    });
    let mut bytes = std::io::Cursor::new(Vec::new());
    wave.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    let primitive = &mut scene.meshes[0].primitives[0];
    primitive.uv_sets = vec![primitive.positions.iter().map(|position| position.truncate() * 3.0).collect()];
    let cloth = &mut scene.materials[primitive.material.unwrap()];
    (cloth.base_color_texture, cloth.base_color) =
        (Some(Texture::new(scene.images.len())), Vec4::new(1.0, 0.5, 1.0, 1.0));
    scene.images.push(Image::new("wave", bytes.into_inner()).unwrap());

    let (apart, (one, warnings)) = (merged(&scene, false).0, merged(&scene, true));
    assert_eq!((one.meshes[0].primitives.len(), one.materials.len(), warnings.len()), (1, 1, 0));
    assert!(colors(&apart).iter().zip(colors(&one)).all(|(before, after)| before.distance(after) < 0.06));

    scene.materials[0].alpha_mode = AlphaMode::Blend;
    let (two, warnings) = merged(&scene, true);
    assert_eq!((two.meshes[0].primitives.len(), warnings), (2, vec!["not-in-atlas"]));
}
