//! What a skin holds beside its vertices, how it is compressed, and skins that own their bytes.

use sinew_core::glam::{Affine3A, Mat4, Vec3};
use sinew_core::model::{Morph, MorphDeltas, Node, NodeKind, Property, Scene};
use sinew_formats::skin::{Attribute, Skinner, Skinning};
use sinew_formats::{Clip, Outfit, OwnedClip, OwnedOutfit, OwnedSkin, Pose, Rig, Skin};
use sinew_pack::{PackOptions, Packed};
use support::packing::*;
use support::playback::{forge, play};

const FROZEN_FLAG: &[u8] = include_bytes!("../../../tests/frozen/version-1/compressed/Flag.skin");

/// The character with a flag, which has a bone and a morph target that the rig lacks, and which `Wave` moves.
fn with_flag() -> Scene {
    let (mut scene, mut cloth) = (character(), sheet(6));
    let pole = scene.nodes.len();
    scene.nodes.push(Node::new("pole", Some(2), at(Vec3::Y * 0.3)).with_kind(NodeKind::Bone));
    cloth.morph_deltas = vec![MorphDeltas::new(vec![4, 9], vec![Vec3::Z * 0.1; 2], Vec::new(), Vec::new())];
    let (flag, mut skin) = (add_mesh(&mut scene, "Flag", vec![cloth]), scene.skins[0].clone());
    (skin.joints[3], skin.mesh_to_joint[3]) = (pole, Mat4::from_translation(Vec3::NEG_Y * 1.2));
    scene.skins.push(skin);
    scene.nodes[flag].skin = Some(1);
    scene.meshes[2].morphs.push(Morph::new("flutter", 0.0));
    let flutter = track(flag, Property::MorphWeights, &frames(40), |t| [(t * 9.0).cos()]);
    scene.clips[0].tracks.extend([sway(pole, &frames(40)), flutter]);
    scene
}

fn packed_flag(compress: bool) -> (Rig, Packed) {
    let (rig, mut options) = (Rig::parse(super::frozen::RIG).unwrap(), PackOptions::default());
    options.compress_skins = compress;
    let packed = sinew_pack::pack_for_rig(&with_flag(), &rig, &options).unwrap();
    assert!(packed.warnings.iter().all(|warning| warning.code != "unpacked-track"));
    (rig, packed.value)
}

fn assert_flag_waves(rig: &Rig, flag: &[u8], wave: &[u8]) {
    let (scene, skin, clip) = (with_flag(), Skin::parse(flag, rig).unwrap(), Clip::parse(wave, rig).unwrap());
    let (mut outfit, mut pose, mut skinner) = (Outfit::new(rig), Pose::new(rig), Skinner::new(&skin));
    outfit.put_on(&skin).unwrap();
    for seconds in scene.clips[0].frame_times() {
        clip.sample(seconds, &mut pose);
        outfit.play(clip.name(), seconds, 1.0);
        outfit.update_from_pose(rig, &pose);
        let part = &outfit.parts()[0];
        let found = &skinner.pose(Skinning::Linear, part.mesh_to_model(), part.morph_weights(&pose))[0].positions;
        let wanted = support::vertices_of(&scene, "Flag", &scene.pose_at(&scene.clips[0], seconds));
        assert!(support::largest_gap(&Vec::from_iter(found.iter().map(|it| it.as_dvec3())), &wanted) < 5.0 * BOUND);
    }
    outfit.play("another", 0.0, 1.0);
    assert_eq!(Vec::from_iter(outfit.parts()[0].morph_weights(&pose)), [0.0]);
    assert!(outfit.appended_to_parent_mut()[0].to_affine().abs_diff_eq(at(Vec3::Y * 0.3).to_affine(), 1e-6));
}

#[test]
fn a_clip_moves_the_bones_and_morphs_that_only_a_part_has() {
    let (rig, packed) = packed_flag(false);
    assert_flag_waves(&rig, file(&packed, "Flag.skin"), file(&packed, ".clip"));

    let mut whole = packed;
    let rig_file = whole.files.push_mut(whole.files[0].clone());
    (rig_file.name, rig_file.bytes) = ("rig.rig".into(), super::frozen::RIG.into());
    let [wanted, found] =
        [with_flag(), unpack(&whole)].map(|it| support::vertices_of(&it, "Flag", &it.pose_at(&it.clips[0], 0.7)));
    assert!(support::largest_gap(&wanted, &found) < 5.0 * BOUND);
}

#[test]
fn a_frozen_compressed_skin_with_a_clip_still_plays() {
    let (rig, packed) = packed_flag(true);
    assert_flag_waves(&rig, FROZEN_FLAG, file(&packed, ".clip"));
}

#[test]
fn no_byte_of_a_compressed_skin_can_cause_a_panic() {
    let rig = Rig::parse(super::frozen::RIG).unwrap();
    let refused = (16..FROZEN_FLAG.len()).filter(|&at| {
        let mut bytes = FROZEN_FLAG.to_vec();
        bytes[at] ^= [0x01, 0x80, 0xff][at % 3];
        play("forged.skin", &forge(bytes), &rig).is_err()
    });
    assert!(refused.count() > 100);
}

#[test]
fn compression_keeps_the_bound_and_all_but_the_directions_exactly() {
    let mut scene = character();
    let mut curved = sheet(48);
    curved.normals =
        curved.positions.iter().map(|at| Vec3::new(-0.3 * (6.0 * at.x).cos(), at.y, 1.0).normalize()).collect();
    add_mesh(&mut scene, "Sheet", vec![curved.clone()]);
    let [plain, small] = ["", "compress-skins = true"].map(|options| pack_with(&scene, options).unwrap().value);
    assert!(file(&small, "Sheet.skin").len() * 5 < file(&plain, "Sheet.skin").len() * 2);
    assert!(small.report.skins.iter().all(|skin| skin.error <= BOUND / 2.0));

    let [plain, small] = [&plain, &small].map(|it| Skin::parse(file(it, "Sheet.skin"), &rig_of(it)).unwrap());
    let (plain, small) = (&plain.primitives[0], &small.primitives[0]);
    assert_eq!(plain.indices.bytes(), small.indices.bytes());
    for attribute in [Attribute::Uv, Attribute::Joints, Attribute::Weights] {
        assert_eq!(plain.sets(attribute).next().unwrap().bytes(), small.sets(attribute).next().unwrap().bytes());
    }
    assert!(
        small
            .positions()
            .zip(&curved.positions)
            .all(|(found, wanted)| f64::from(found.distance(*wanted)) <= BOUND / 2.0)
    );
    let mut normals = small.sets(Attribute::Normal).next().unwrap().elements().zip(&curved.normals);
    assert!(normals.all(|(found, wanted)| found.truncate().normalize().distance(*wanted) < 0.34_f32.to_radians()));
}

#[test]
fn a_skin_binds_only_what_moves_it_and_the_bind_pose_of_the_rest_comes_back() {
    let mut scene = character();
    add_mesh(&mut scene, "Sheet", vec![sheet(2)]);
    let body = scene.node_named("Body").unwrap();
    (scene.nodes[body].mesh, scene.nodes[body].skin) = (None, None);
    scene.clips.clear();
    scene.skins[0].mesh_to_joint[4] = Mat4::from_translation(Vec3::X);
    let packed = pack(&scene);
    let skin = Skin::parse(file(&packed, "Sheet.skin"), &rig_of(&packed)).unwrap();
    assert_eq!(Vec::from_iter(skin.bindings.iter().map(|binding| binding.joint)), [0, 3]);
    let unpacked = &unpack(&packed).skins[0];
    assert_eq!(unpacked.mesh_to_joint[unpacked.joints.iter().position(|&it| it == 4).unwrap()].w_axis.x, 1.0);
}

#[test]
fn owned_assets_outlive_their_loader_and_a_change_of_parts_keeps_the_pose() {
    let load = || {
        let (rig, packed) = packed_flag(true);
        let skins = ["Flag.skin", "Body.skin"].map(|name| OwnedSkin::parse(file(&packed, name), &rig).unwrap());
        (OwnedClip::parse(file(&packed, ".clip"), &rig).unwrap(), skins, rig)
    };
    let (clip, [flag, body], rig) = std::thread::spawn(load).join().unwrap();
    let (mut outfit, mut pose) = (OwnedOutfit::new(&rig), Pose::new(&rig));
    [&body, &flag, &flag].into_iter().for_each(|skin| outfit.put_on(skin).unwrap());
    drop(flag);
    clip.get().sample(0.4, &mut pose);
    outfit.with_mut(|outfit| {
        outfit.play("Wave", 0.4, 1.0);
        outfit.update_from_pose(&rig, &pose);
    });
    let state = |outfit: &OwnedOutfit| -> (Vec<Affine3A>, Vec<f32>) {
        let flag = outfit.get().parts().last().unwrap();
        (flag.mesh_to_model().to_vec(), flag.morph_weights(&pose).collect())
    };
    let before = state(&outfit);
    assert!(outfit.take_off(&body) && !outfit.take_off(&body) && outfit.skins().len() == 1);
    assert!(state(&outfit) == before && (before.1[0] - 3.6_f32.cos()).abs() < 0.01);
    assert!(OwnedOutfit::new(&rig_of(&pack(&chain(2)))).put_on(&body).is_err());
}
