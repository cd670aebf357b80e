//! What goes into `pack` comes out of `unpack`.

use sinew_core::glam::{Affine3A, Vec3};
use sinew_core::model::{Node, NodeKind, Scene};
use sinew_formats::{Pose, Rig, Skin};
use sinew_pack::PackOptions;
use support::packing::unpack;
use support::packing::*;

#[track_caller]
fn assert_same_vertices(source: &Scene, unpacked: &Scene) {
    for seconds in source.clips[0].frame_times() {
        for name in ["Body", "Sword"] {
            let [wanted, found] = [source, unpacked].map(|scene| {
                let pose = scene.pose_at(&scene.clips[0], seconds);
                scene.posed_vertices(scene.node_named(name).unwrap(), &pose, &scene.node_to_world(&pose))
            });
            assert_eq!(wanted.len(), found.len());
            assert!(wanted.iter().zip(found).all(|(a, b)| a.distance(b) < 2.0 * BOUND), "{name} at {seconds}");
        }
    }
}

#[test]
fn a_character_comes_back_with_its_materials_attributes_and_signals() {
    let source = character();
    let packed = pack(&source);
    let unpacked = unpack(&packed);
    assert_same_vertices(&source, &unpacked);
    assert_eq!(packed.report.textures.len(), 1, "both skins share the texture");
    assert_eq!((&unpacked.materials, &unpacked.images), (&source.materials, &source.images));
    let [wanted, found] = [&source, &unpacked].map(|scene| &scene.clips[0]);
    assert_eq!((&found.name, &found.events, &found.curves), (&wanted.name, &wanted.events, &wanted.curves));

    let [wanted, found] =
        [&source, &unpacked].map(|scene| scene.meshes.iter().find(|mesh| mesh.name == "ribbon").unwrap());
    let mut morphs = wanted.morphs.clone();
    // The clip drives it.
    morphs[0].class = sinew_core::model::MorphClass::Expression;
    assert_eq!(morphs, found.morphs);
    let (wanted, found) = (&wanted.primitives[0], &found.primitives[0]);
    assert_eq!(
        (sorted(found.triangles()), &found.uv_sets[1], found.influences.per_vertex),
        (sorted(wanted.triangles()), &wanted.uv_sets[1], 5)
    );
    for vertex in 0..12 {
        assert!(found.normals[vertex].abs_diff_eq(wanted.normals[vertex], 1e-4));
        assert!(found.tangents[vertex].abs_diff_eq(wanted.tangents[vertex], 1e-4));
        assert!(found.uv_sets[0][vertex].abs_diff_eq(wanted.uv_sets[0][vertex], 1e-5));
        assert!(found.color_sets[0][vertex].abs_diff_eq(wanted.color_sets[0][vertex], 1e-5));
    }
}

#[test]
fn a_clip_that_starts_late_and_holds_the_rest_pose_keeps_its_span() {
    let mut scene = chain(2);
    scene.clips.push(clip("", vec![track(1, sinew_core::model::Property::Scale, &[0.5, 2.0].into(), |_| [1.0; 3])]));
    let unpacked = unpack(&pack(&scene));
    let clip = &unpacked.clips[0];
    assert_eq!((&*clip.name, clip.start, clip.duration, &*clip.tracks[0].times), ("clip_0", 0.5, 1.5, &[0.5, 2.0][..]));
}

#[test]
fn a_mesh_too_large_for_sixteen_bits_keeps_its_exact_positions() {
    let mut scene = character();
    scene.scale_lengths(50.0);
    assert!(pack(&scene).report.skins.iter().all(|skin| skin.error == 0.0));
    assert!(pack(&character()).report.skins.iter().all(|skin| skin.error > 0.0 && skin.error < BOUND / 2.0));
}

#[test]
fn an_outfit_appends_its_own_joints_to_a_rig_that_stays_the_same() {
    let body = pack(&character());
    let rig = Rig::parse(file(&body, ".rig")).unwrap();
    let mut dressed = character();
    dressed
        .nodes
        .extend([Node::new("belt", Some(1), at(Vec3::X * 0.2)), Node::new("tassel", Some(7), at(Vec3::Z * 0.1))]);
    dressed.nodes[7..].iter_mut().for_each(|node| node.kind = NodeKind::Bone);
    dressed.skins[0].joints[3] = 8;

    let mut outfit = sinew_pack::pack_for_rig(&dressed, &rig, &PackOptions::default()).unwrap().value;
    let skin = Skin::parse(file(&outfit, "Body.skin"), &rig).unwrap();
    assert_eq!(skin.extra_joints.iter().map(|joint| &*joint.name).collect::<Vec<_>>(), ["Body", "belt", "tassel"]);
    let (mut joint_to_model, mut mesh_to_model) = ([Affine3A::IDENTITY; 6], [Affine3A::IDENTITY; 5]);
    rig.local_to_model(&Pose::new(&rig), &mut joint_to_model);
    skin.skinning_matrices(&joint_to_model, &mut mesh_to_model);
    assert!(mesh_to_model[3].translation.abs_diff_eq([0.2, 0.6 - 1.2, 0.1].into(), 1e-6));

    outfit.files.push(body.files[0].clone());
    assert_same_vertices(&dressed, &unpack(&outfit));
}

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let with_threads = |count| sinew_core::parallel::Pool::new(count).unwrap().install(|| pack(&character()));
    assert_eq!(with_threads(1).files, with_threads(5).files);
}
