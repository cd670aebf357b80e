//! Parts that are packed on their own, and put on and taken off a playing character.

use sinew_core::glam::{Affine3A, Vec3};
use sinew_core::model::{Cover, Node, NodeId, NodeKind, Scene};
use sinew_formats::{Clip, Error, Outfit, Pose, Rig, Skin};
use sinew_pack::{PackOptions, Packed};
use support::packing::unpack;
use support::packing::*;

const TORSO: NodeId = 7;

fn body() -> Scene {
    let mut scene = character();
    add_mesh(&mut scene, "Torso", vec![sheet(4), sheet(16)]);
    scene
}

/// The corners of each of a node's triangles, counted through its primitives.
fn corners(scene: &Scene, node: NodeId) -> Vec<[Vec3; 3]> {
    let primitives = scene.meshes[scene.nodes[node].mesh.unwrap()].primitives.iter();
    primitives.flat_map(|it| it.triangles().iter().map(|three| three.map(|n| it.positions[n as usize]))).collect()
}

fn is_high(corners: &[Vec3; 3]) -> bool {
    corners.iter().all(|corner| corner.y > 0.79)
}

fn is_left(corners: &[Vec3; 3]) -> bool {
    corners.iter().all(|corner| corner.x < 0.01)
}

/// The body with one garment, which is partly skinned to a bone of its own.
fn dressed(mut scene: Scene, hides: fn(&[Vec3; 3]) -> bool) -> (Scene, NodeId) {
    scene.nodes.push(Node::new("tail", Some(3), at(Vec3::Z * 0.1)));
    scene.nodes[8].kind = NodeKind::Bone;
    scene.skins.push(scene.skins[0].clone());
    scene.skins[1].joints[3] = 8;
    let garment = add_mesh(&mut scene, "Garment", vec![sheet(2)]);
    let triangles = corners(&scene, TORSO).iter().zip(0..).filter(|(it, _)| hides(it)).map(|(_, n)| n).collect();
    (scene.nodes[garment].skin, scene.nodes[garment].covers) = (Some(1), vec![Cover { node: TORSO, triangles }]);
    (scene, garment)
}

/// The garment's skin alone, under that name.
fn pack_part((scene, garment): &(Scene, NodeId), rig: &Rig, name: &str) -> Packed {
    let mut scene = scene.clone();
    scene.clips.clear();
    name.clone_into(&mut scene.nodes[*garment].name);
    let mut packed = sinew_pack::pack_for_rig(&scene, rig, &PackOptions::default()).unwrap().value;
    packed.files.retain(|file| file.name == packed.report.skins.last().unwrap().file.file);
    packed
}

fn visible(outfit: &Outfit, level: usize) -> Vec<[Vec3; 3]> {
    let (torso, mut corners) = (&outfit.parts()[0], Vec::new());
    for (index, primitive) in torso.skin().primitives.iter().enumerate() {
        let positions: Vec<_> = primitive.positions().collect();
        corners.extend(torso.visible_indices(index, level).integers().map(|vertex| positions[vertex as usize]));
    }
    corners.as_chunks().0.to_vec()
}

#[test]
#[cfg_attr(not(feature = "meshopt"), ignore = "levels of detail need the `meshopt` feature")]
fn what_is_worn_hides_the_union_of_its_covers_at_every_level_of_detail() {
    let mut options = PackOptions::default();
    options.lods = 1;
    let bare = sinew_pack::pack(&body(), "rig", &options).unwrap().value;
    let rig = Rig::parse(file(&bare, ".rig")).unwrap();
    let parts = [(is_high as fn(&_) -> _, "shirt"), (is_left, "a/sash")];
    let parts = parts.map(|(hides, name)| pack_part(&dressed(body(), hides), &rig, name));
    assert_eq!(
        parts.iter().flat_map(|it| &it.files).map(|it| &*it.name).collect::<Vec<_>>(),
        ["shirt.skin", "a_sash.skin"]
    );
    let [shirt, sash] = parts.each_ref().map(|part| Skin::parse(file(part, ".skin"), &rig).unwrap());

    let mut outfit = Outfit::new(&rig);
    for skin in [&Skin::parse(file(&bare, "Torso.skin"), &rig).unwrap(), &shirt, &sash, &shirt] {
        outfit.put_on(skin).unwrap();
    }
    let (all, left) = (2 * (4 * 4 + 16 * 16), visible(&outfit, 0));
    assert_eq!((outfit.parts().len(), outfit.stale_covers().count(), left.len()), (3, 0, all / 4));
    assert!(!left.iter().any(|it| is_high(it) || is_left(it)));
    let coarse = visible(&outfit, 1);

    assert!(outfit.take_off(&shirt) && !outfit.take_off(&shirt));
    assert!(visible(&outfit, 0).len() == all / 2 && !visible(&outfit, 0).iter().any(is_left));
    outfit.take_off(&sash);
    let whole_coarse = visible(&outfit, 9);
    assert!(visible(&outfit, 0).len() == all && whole_coarse.len() <= all * 6 / 10);
    assert!(coarse.len() < whole_coarse.len() / 2);
    assert!(
        whole_coarse.iter().all(|it| is_high(it)
            || is_left(it)
            || coarse.contains(it)
            || it.iter().all(|c| c.y > 0.81 || c.x < -0.01))
    );
}

#[test]
fn a_part_follows_the_pose_and_shares_its_appended_joints() {
    let (bare, source) = (pack(&body()), dressed(body(), is_high));
    let rig = Rig::parse(file(&bare, ".rig")).unwrap();
    let part = pack_part(&source, &rig, "shirt");
    let [shirt, duplicate] = [(); 2].map(|()| Skin::parse(file(&part, ".skin"), &rig).unwrap());
    let (mut pose, mut joint_to_model) = (Pose::new(&rig), [Affine3A::IDENTITY; 6]);
    Clip::parse(file(&bare, ".clip"), &rig).unwrap().sample(0.5, &mut pose);
    rig.local_to_model(&pose, &mut joint_to_model);

    let mut outfit = Outfit::new(&rig);
    outfit.put_on(&duplicate).unwrap();
    outfit.appended_to_parent_mut()[0] = at(Vec3::X);
    outfit.update(&joint_to_model);
    outfit.put_on(&shirt).unwrap();
    assert_eq!(outfit.appended_joints().iter().map(|joint| &*joint.name).collect::<Vec<_>>(), ["tail", "shirt"]);
    outfit.take_off(&duplicate);

    let (scene, garment) = source;
    let mut wanted = scene.pose_at(&scene.clips[0], 0.5);
    wanted.node_to_parent[8] = at(Vec3::X);
    let (mut found, [low, high]) = ([Vec3::ZERO; 9], outfit.bounds().unwrap());
    shirt.primitives[0].pose_vertices([], outfit.parts()[0].mesh_to_model(), &mut found);
    for (wanted, found) in scene.posed_vertices(garment, &wanted, &scene.node_to_world(&wanted)).into_iter().zip(found)
    {
        assert!(wanted.distance(found.into()) < 1e-3 && found.clamp(low, high).distance(found) < 1e-4);
    }
    assert!((high - low).length() < 4.0);
}

#[test]
fn a_part_for_another_rig_is_refused_and_one_for_other_triangles_hides_nothing() {
    let (bare, mut remodelled) = (pack(&body()), body());
    let rig = Rig::parse(file(&bare, ".rig")).unwrap();
    remodelled.meshes[2].primitives.swap(0, 1);
    let part = pack_part(&dressed(remodelled, is_high), &rig, "shirt");
    let mut outfit = Outfit::new(&rig);
    for bytes in [file(&bare, "Torso.skin"), file(&part, ".skin")] {
        outfit.put_on(&Skin::parse(bytes, &rig).unwrap()).unwrap();
    }
    assert_eq!((outfit.stale_covers().count(), visible(&outfit, 0).len()), (1, 544));

    let other = Rig::parse(file(&pack(&chain(2)), ".rig")).unwrap();
    assert_eq!(Outfit::new(&other).put_on(outfit.parts()[0].skin()), Err(Error::WrongRig));
}

#[test]
#[cfg_attr(not(feature = "textures"), ignore = "needs the `textures` feature")]
fn covers_and_the_skin_tag_come_back() {
    let (mut scene, _) = dressed(body(), is_high);
    scene.materials[0].is_skin = true;
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, image::Rgb([188, 255, 255])).write_to(&mut png, image::ImageFormat::Png).unwrap();
    scene.images[0].bytes = png.into_inner().into();
    let packed = pack(&scene);
    let unpacked = unpack(&packed);
    let [cover] = &unpacked.nodes[unpacked.node_named("Garment").unwrap()].covers[..] else { panic!("one cover") };
    let torso = corners(&unpacked, cover.node);
    assert!(cover.triangles.len() == 272 && cover.triangles.iter().all(|&triangle| is_high(&torso[triangle as usize])));

    let rig = Rig::parse(file(&packed, ".rig")).unwrap();
    let mut material = Skin::parse(file(&packed, "Body.skin"), &rig).unwrap().materials[0].clone();
    // The texture's red reflects half the light.
    assert!(material.base_color_for(Vec3::splat(0.25)).abs_diff_eq([0.5, 0.25, 0.25, 1.0].into(), 0.005));
    material.is_skin = false;
    assert_eq!(material.base_color_for(Vec3::X), scene.materials[0].base_color);
}

#[test]
#[cfg(not(feature = "textures"))]
fn a_skin_texture_whose_tone_cannot_be_taken_gets_a_warning() {
    let mut scene = body();
    scene.materials[0].is_skin = true;
    let warnings = pack_with(&scene, "").unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.code == "missing-feature" && warning.message.contains("`textures`")));
}
