//! Colours and atlases of MToon and specular-glossiness materials, judged by what a viewer reads.

use serde_json::{Value, json};
use sinew_core::Scene;
use sinew_core::glam::{Vec2, Vec3, Vec4};
use sinew_core::model::{
    AlphaMode, Avatar, AvatarReference, Image, Material, Mesh, Node, Primitive, Texture, Transform,
};
use sinew_dress::wardrobe::{MaterialOverride, duplicate, override_material, set_skin_tone};

use super::merged;

const MTOON: &str = "VRMC_materials_mtoon";
const GLOSS: &str = "KHR_materials_pbrSpecularGlossiness";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shader {
    Vrm0,
    Vrm1,
    Gloss,
}

fn linear(encoded: Vec3) -> Vec3 {
    encoded.map(|it| if it < 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) })
}

/// Its left half has one colour, and its right half is black.
fn image(bytes: [u8; 3]) -> Image {
    let mut png = std::io::Cursor::new(Vec::new());
    let pixels = image::RgbImage::from_fn(32, 32, |x, _| image::Rgb(if x < 16 { bytes } else { [0; 3] }));
    pixels.write_to(&mut png, image::ImageFormat::Png).unwrap();
    Image::new("paint", png.into_inner()).unwrap()
}

/// Adds a triangle with a material of its own, whose lit and shade colours each have an sRGB factor and a texture.
fn add(scene: &mut Scene, shader: Shader, name: &str, factors: [[f32; 3]; 2], textures: [[u8; 3]; 2]) {
    let [lit_texture, shade_texture] = [0, 1].map(|at| Texture::new(scene.images.len() + at));
    scene.images.extend(textures.map(image));
    let [lit, shade] = factors.map(Vec3::from);
    let mut material = Material::default().with_name(name.to_owned());
    material.is_skin = name == "Skin";
    if shader != Shader::Gloss {
        (material.base_color, material.base_color_texture) = (linear(lit).extend(1.0), Some(lit_texture));
    }
    let (extension, fields, textures) = match shader {
        Shader::Vrm0 => {
            let colors = json!({"_Color": lit.extend(1.0).to_array(), "_ShadeColor": shade.extend(1.0).to_array()});
            let floats = json!({"_OutlineWidthMode": 1, "_OutlineWidth": 0.1, "_ShadeToony": 0.9});
            let fields =
                json!({"name": name, "shader": "VRM/MToon", "vectorProperties": colors, "floatProperties": floats});
            ("VRM", fields, vec![("_MainTex", lit_texture), ("_ShadeTexture", shade_texture)])
        }
        Shader::Vrm1 => {
            let fields = json!({"shadeColorFactor": linear(shade).to_array(), "shadingToonyFactor": 0.9,
                "outlineWidthMode": "worldCoordinates", "outlineWidthFactor": 0.1});
            (MTOON, fields, vec![("shadeMultiplyTexture", shade_texture)])
        }
        Shader::Gloss => {
            (GLOSS, json!({"diffuseFactor": linear(lit).extend(1.0).to_array()}), vec![("diffuseTexture", lit_texture)])
        }
    };
    material.extensions.insert(extension.to_owned(), fields);
    material.extension_textures.extend(textures.into_iter().map(|(key, it)| ((extension.into(), key.into()), it)));

    let mut primitive = Primitive::default();
    primitive.positions = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|it| it + Vec3::Z * scene.meshes.len() as f32).into();
    (primitive.indices, primitive.material) = (vec![0, 1, 2], Some(scene.materials.len()));
    primitive.uv_sets = vec![vec![Vec2::new(0.1, 0.1), Vec2::new(0.4, 0.1), Vec2::new(0.1, 0.9)]];
    scene.materials.push(material);
    scene.nodes.push(Node::new(name, None, Transform::IDENTITY).with_mesh(Some(scene.meshes.len())));
    scene.meshes.push(Mesh::default().with_primitives(vec![primitive]));
}

fn three(shader: Shader) -> Scene {
    let mut scene = Scene::default();
    add(&mut scene, shader, "Skin", [[1.0; 3], [0.9, 0.7, 0.7]], [[200, 160, 140], [190, 140, 130]]);
    add(&mut scene, shader, "Shirt", [[0.9, 0.5, 0.5], [0.6, 0.3, 0.4]], [[250, 240, 230]; 2]);
    add(&mut scene, shader, "Hair", [[0.4, 0.8, 0.6], [0.2, 0.5, 0.5]], [[120, 220, 250], [100, 180, 250]]);
    scene
}

/// For each triangle from back to front, its lit colour, its shade colour and its outline's width.
fn shown(scene: &Scene, shader: Shader) -> Vec<[Vec3; 3]> {
    let mut all = Vec::new();
    for primitive in scene.mesh_instances().flat_map(|(_, mesh, _)| &mesh.primitives) {
        let material = &scene.materials[primitive.material.unwrap()];
        for corners in primitive.triangles() {
            let uv = corners.iter().map(|&corner| primitive.uv_sets[0][corner as usize]).sum::<Vec2>() / 3.0;
            let texel = |texture: Option<&Texture>, uv: Vec2| {
                texture.map_or(Vec3::ONE, |texture| {
                    let pixels = image::load_from_memory(&scene.images[texture.image].bytes).unwrap().to_rgb8();
                    let at = (uv * pixels.width() as f32).as_uvec2();
                    Vec3::from(pixels[(at.x, at.y)].0.map(f32::from)) / 255.0
                })
            };
            let map =
                |name: &str, key: &str, uv| texel(material.extension_textures.get(&(name.into(), key.into())), uv);
            let number = |value: &Value| value.as_f64().unwrap() as f32;
            let color = |value: &Value| Vec3::from([0, 1, 2].map(|at| number(&value[at])));
            let values = match shader {
                Shader::Vrm0 => {
                    let (own, vectors) = (&material.extensions["VRM"], &material.extensions["VRM"]["vectorProperties"]);
                    let uv = uv + Vec2::X * vectors["_MainTex"][0].as_f64().unwrap_or(0.0) as f32;
                    [
                        linear(color(&vectors["_Color"])) * linear(map("VRM", "_MainTex", uv)),
                        linear(color(&vectors["_ShadeColor"])) * linear(map("VRM", "_ShadeTexture", uv)),
                        number(&own["floatProperties"]["_OutlineWidth"]) * map("VRM", "_OutlineWidthTexture", uv),
                    ]
                }
                Shader::Vrm1 => {
                    let own = &material.extensions[MTOON];
                    [
                        material.base_color.truncate() * linear(texel(material.base_color_texture.as_ref(), uv)),
                        color(&own["shadeColorFactor"]) * linear(map(MTOON, "shadeMultiplyTexture", uv)),
                        number(&own["outlineWidthFactor"]) * map(MTOON, "outlineWidthMultiplyTexture", uv),
                    ]
                }
                Shader::Gloss => {
                    [color(&material.extensions[GLOSS]["diffuseFactor"]) * linear(map(GLOSS, "diffuseTexture", uv)); 3]
                }
            };
            all.push((primitive.positions[corners[0] as usize].z, values));
        }
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().map(|(_, values)| values).collect()
}

#[track_caller]
fn assert_near(found: &[Vec3], expected: &[Vec3]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(*b, 0.012)), "{found:?} is not {expected:?}");
}

/// The fields that hold a toon shader's numbers.
fn numbers(material: &mut Material, shader: Shader) -> &mut Value {
    match shader {
        Shader::Vrm0 => &mut material.extensions.get_mut("VRM").unwrap()["floatProperties"],
        _ => material.extensions.get_mut(MTOON).unwrap(),
    }
}

/// Gives it an expression that takes the first material's lit colour to white, with less green and blue.
fn blush(scene: &mut Scene, shader: Shader) -> &'static str {
    let color = [1.0, 0.5, 0.5, 1.0];
    let (data, references, target) = if shader == Shader::Vrm0 {
        let values = json!([{"materialName": "Skin", "propertyName": "_Color", "targetValue": color}]);
        let data = json!({"VRM": {"blendShapeMaster": {"blendShapeGroups": [{"materialValues": values}]}}});
        (data, Vec::new(), "/extensions/VRM/blendShapeMaster/blendShapeGroups/0/materialValues/0/targetValue")
    } else {
        let binds = json!([{"material": 0, "type": "color", "targetValue": color}]);
        let data = json!({"VRMC_vrm": {"expressions": {"custom": {"blush": {"materialColorBinds": binds}}}}});
        let target = "/extensions/VRMC_vrm/expressions/custom/blush/materialColorBinds/0/targetValue";
        (data, vec![(target.replace("targetValue", "material"), AvatarReference::Material(0))], target)
    };
    scene.avatar = Some(Avatar { data: json!({"extensions": data}), references, length_factor: 1.0 });
    target
}

#[test]
fn an_atlas_keeps_the_lit_and_shade_colours_and_the_outlines() {
    for shader in [Shader::Vrm0, Shader::Vrm1, Shader::Gloss] {
        let mut scene = three(shader);
        if shader != Shader::Gloss {
            let width = if shader == Shader::Vrm0 { "_OutlineWidth" } else { "outlineWidthFactor" };
            numbers(&mut scene.materials[1], shader)[width] = json!(0.4);
        }
        if shader == Shader::Vrm0 {
            // Unity's offset moves this one onto the black half.
            scene.materials[2].extensions.get_mut("VRM").unwrap()["vectorProperties"]["_MainTex"] =
                json!([0.5, 0, 1, 1]);
        }
        let (one, warnings) = merged(&scene, true);
        assert_eq!((one.materials.len(), warnings.len()), (1, 0), "{shader:?}");
        assert_near(&shown(&one, shader).concat(), &shown(&scene, shader).concat());
    }
}

#[test]
fn both_descriptions_of_a_vrm_0_material_use_one_image_and_one_mask() {
    let mut scene = three(Shader::Vrm0);
    scene.materials[1].alpha_mode = AlphaMode::Mask(0.25);
    let properties = scene.materials[1].extensions.get_mut("VRM").unwrap();
    properties["keywordMap"] = json!({"_ALPHATEST_ON": true});
    properties["floatProperties"]["_Cutoff"] = json!(0.25);
    let one = merged(&scene, true).0;
    let [atlas] = &one.materials[..] else { panic!("{} materials", one.materials.len()) };
    let (properties, main) = (&atlas.extensions["VRM"], atlas.extension_textures[&("VRM".into(), "_MainTex".into())]);
    assert_eq!((one.images.len(), atlas.base_color_texture, atlas.alpha_mode), (2, Some(main), AlphaMode::Mask(0.5)));
    let found =
        [&properties["name"], &properties["keywordMap"]["_ALPHATEST_ON"], &properties["floatProperties"]["_Cutoff"]];
    assert_eq!(found, [&json!(atlas.name), &json!(true), &json!(0.5)]);
}

#[test]
fn materials_that_are_driven_scroll_or_are_shaded_otherwise_are_not_baked() {
    for (shader, keys) in [
        (Shader::Vrm0, ["_UvAnimScrollX", "_ShadeToony"]),
        (Shader::Vrm1, ["uvAnimationScrollXSpeedFactor", "shadingToonyFactor"]),
    ] {
        for key in [None, Some(keys[0]), Some(keys[1])] {
            let mut scene = three(shader);
            match key {
                Some(key) => numbers(&mut scene.materials[0], shader)[key] = json!(0.3),
                None => drop(blush(&mut scene, shader)),
            }
            let (two, warnings) = merged(&scene, true);
            assert_eq!((two.meshes[0].primitives.len(), warnings), (2, vec!["not-in-atlas"]), "{shader:?} {key:?}");
            assert!(two.materials[0] == scene.materials[0]);
            assert_near(&shown(&two, shader).concat(), &shown(&scene, shader).concat());
        }
    }
}

#[test]
fn each_kind_of_shading_gets_its_own_atlas() {
    let mut scene = three(Shader::Vrm1);
    add(&mut scene, Shader::Vrm1, "Bow", [[0.3; 3]; 2], [[255; 3]; 2]);
    scene.materials[2..].iter_mut().for_each(|it| numbers(it, Shader::Vrm1)["shadingToonyFactor"] = json!(0.2));
    let (two, warnings) = merged(&scene, true);
    assert_eq!((two.materials.len(), warnings), (2, vec!["several-atlases"]));
    assert_near(&shown(&two, Shader::Vrm1).concat(), &shown(&scene, Shader::Vrm1).concat());
}

#[test]
fn a_skin_tone_shows_in_the_light_and_keeps_the_shade_in_proportion() {
    for shader in [Shader::Vrm0, Shader::Vrm1, Shader::Gloss] {
        // One that darkens, and one that needs brighter textures.
        for (text, bytes) in [("#3b2219", [59.0, 34.0, 25.0]), ("#f0e0d0", [240.0, 224.0, 208.0])] {
            let (mut scene, tone) = (three(shader), linear(Vec3::from(bytes) / 255.0));
            let before = shown(&scene, shader);
            set_skin_tone(&mut scene, text.parse().unwrap()).unwrap();
            let after = shown(&scene, shader);
            assert_near(&after[0][..2], &[tone, tone * before[0][1] / before[0][0]]);
            assert_eq!(after[1..], before[1..]);
        }
    }
}

#[test]
fn a_colour_and_a_texture_reach_the_light_and_the_shade() {
    for shader in [Shader::Vrm0, Shader::Vrm1, Shader::Gloss] {
        let mut scene = three(shader);
        let [lit, shade, _] = shown(&scene, shader)[1];
        let changes = [MaterialOverride::Color("#00f".parse().unwrap()), MaterialOverride::Texture(image([0, 0, 188]))];
        changes.iter().for_each(|change| override_material(&mut scene, &[1], "Shirt", change).unwrap());
        assert_near(&shown(&scene, shader)[1][..2], &[Vec3::Z * 0.5, Vec3::Z * 0.5 * shade / lit]);
    }
}

#[test]
fn a_blush_follows_the_skin_tone() {
    for shader in [Shader::Vrm0, Shader::Vrm1] {
        let mut scene = three(shader);
        let target = blush(&mut scene, shader);
        set_skin_tone(&mut scene, "#3b2219".parse().unwrap()).unwrap();
        let found = scene.avatar.as_ref().unwrap().data.pointer(target).unwrap().clone();
        let found = Vec4::from(serde_json::from_value::<[f32; 4]>(found).unwrap()).truncate();
        let decode = |color| if shader == Shader::Vrm0 { linear(color) } else { color };
        assert_near(&[decode(found) / scene.materials[0].base_color.truncate()], &[decode(Vec3::new(1.0, 0.5, 0.5))]);
    }
}

#[test]
fn an_expression_drives_a_recoloured_part_and_its_variant() {
    let mut scene = three(Shader::Vrm1);
    blush(&mut scene, Shader::Vrm1);
    let variant = duplicate(&mut scene, &[0]);
    for nodes in [&variant[..], &[0]] {
        override_material(&mut scene, nodes, "Skin", &MaterialOverride::Color("#00f".parse().unwrap())).unwrap();
    }
    let driven: Vec<_> = scene.avatar.as_ref().unwrap().references.iter().map(|(_, to)| *to).collect();
    let material_of = |node: usize| scene.meshes[scene.nodes[node].mesh.unwrap()].primitives[0].material.unwrap();
    assert_eq!(driven, [0, variant[0]].map(|node| AvatarReference::Material(material_of(node))));
}
