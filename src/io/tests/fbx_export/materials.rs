use sinew_core::Scene;
use sinew_core::glam::{DVec3, Mat2, Vec2, Vec3, Vec4, vec2};
use sinew_core::model::{AlphaMode, Image, Material, Texture, UvTransform, Wrap};
use support::flags::{rigid, square};

use super::oracle::{vector, write};

const PNG: &[u8] = b"\x89PNG and the rest is never decoded";

fn matte(name: &str) -> Material {
    let mut material = Material::default();
    (material.name, material.metallic) = (name.to_owned(), 0.0);
    material
}

fn painted(material: Material, image_name: &str) -> Scene {
    let mut scene = rigid(vec![square(0.0)]);
    scene.meshes[0].primitives[0].material = Some(0);
    scene.materials.push(material);
    scene.images.extend(Image::new(image_name, PNG));
    scene
}

#[test]
fn each_face_keeps_its_material() {
    let mut scene = rigid((0..4).map(|x| square(x as f32)).collect());
    scene.materials = vec![matte("red"), matte("green")];
    for (primitive, material) in scene.meshes[0].primitives.iter_mut().zip([Some(1), None, Some(0), Some(1)]) {
        primitive.material = material;
    }
    let fbx = write(&scene).fbx;
    let mesh = &fbx.meshes[0];
    let names: Vec<_> =
        mesh.face_material.iter().step_by(2).map(|&slot| &*mesh.materials[slot as usize].element.name).collect();
    assert_eq!(names, ["green", "default", "red", "green"]);
}

#[test]
fn colours_roughness_and_opacity_survive() {
    let mut glass = matte("glass");
    (glass.base_color, glass.emissive) = (Vec4::new(0.5, 0.25, 0.125, 0.75), Vec3::Y);
    (glass.roughness, glass.alpha_mode) = (0.25, AlphaMode::Blend);
    let written = write(&painted(glass, "unused"));
    let material = &written.fbx.materials[0];
    let color = material.pbr.base_color.value_vec4;
    assert_eq!([color.x, color.y, color.z, material.pbr.emission_color.value_vec4.y], [0.5, 0.25, 0.125, 1.0]);
    assert_eq!([material.pbr.roughness.value_vec4.x, material.fbx.transparency_factor.value_vec4.x], [0.25, 0.25]);
    assert!(written.warning_codes.is_empty());
}

#[test]
fn a_picture_is_embedded_once_under_a_safe_file_name() {
    let (mut material, mut texture) = (matte("cloth"), Texture::new(0));
    texture.sampler.wrap[1] = Wrap::Clamp;
    (material.base_color_texture, material.normal_texture) = (Some(texture), Some(texture));
    let fbx = write(&painted(material, "../../up\\and:away")).fbx;
    assert_eq!(fbx.videos.len(), 1);
    for map in [&fbx.materials[0].pbr.base_color, &fbx.materials[0].pbr.normal_map] {
        let texture = map.texture.as_ref().unwrap();
        assert_eq!(&*texture.content, PNG);
        assert!(!texture.relative_filename.contains(['/', '\\', ':']) && texture.relative_filename.ends_with(".png"));
        assert_eq!([texture.wrap_u, texture.wrap_v], [ufbx::WrapMode::Repeat, ufbx::WrapMode::Clamp]);
    }
}

#[test]
fn a_texture_transform_finds_the_same_texel() {
    let (mut material, mut texture) = (matte("cloth"), Texture::new(0));
    let (offset, rotation, scale) = (vec2(0.1, 0.2), 0.5, vec2(2.0, 3.0));
    texture.transform = Some(UvTransform { offset, rotation, scale });
    material.base_color_texture = Some(texture);
    let fbx = write(&painted(material, "weave")).fbx;
    let upwards = |uv: Vec2| DVec3::new(uv.x.into(), (1.0 - uv.y).into(), 0.0);
    let uv = vec2(0.3, 0.9);
    let DVec3 { x, y, z } = upwards(uv);
    let actual =
        ufbx::transform_position(&ufbx::transform_to_matrix(&fbx.textures[0].uv_transform), ufbx::Vec3 { x, y, z });
    assert!(vector(actual).abs_diff_eq(upwards(offset + Mat2::from_angle(-rotation) * (scale * uv)), 1e-5));
}

#[test]
fn what_phong_cannot_hold_is_reported() {
    let mut material = matte("steel");
    (material.metallic, material.is_skin, material.occlusion_texture) = (1.0, true, Some(Texture::new(0)));
    let codes = write(&painted(material, "shadows")).warning_codes;
    assert_eq!(codes, ["fbx-tags-dropped", "fbx-texture-dropped", "fbx-material-approximated"]);
}
