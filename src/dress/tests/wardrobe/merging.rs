use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DVec3, Mat4, Quat, Vec3};
use sinew_core::model::{Clip, Cover, Interpolation, MorphClass, Node, Pose, Property, Track, Transform};
use sinew_dress::wardrobe::{MergeOptions, merge, remove_covered};
use support::tubes::{SKIN_RADIUS, assert_all_within, pillar, radii, sleeve, with_swell};
use support::{sample_scene, tubes, vertices_of};

use super::{dressed, merged};

/// The corners of every triangle, in the world.
fn triangles(scene: &Scene, pose: &Pose) -> Vec<[DVec3; 3]> {
    let (node_to_world, mut all) = (scene.node_to_world(pose), Vec::new());
    for (node, mesh, _) in scene.mesh_instances() {
        let (vertices, mut first) = (scene.posed_vertices(node, pose, &node_to_world), 0);
        for primitive in &mesh.primitives {
            all.extend(
                primitive.triangles().iter().map(|corners| corners.map(|corner| vertices[first + corner as usize])),
            );
            first += primitive.positions.len();
        }
    }
    all
}

/// Merging reorders triangles, so this compares sums that any moved or flipped triangle changes.
#[track_caller]
fn assert_same_surface(a: &Scene, b: &Scene, seconds: f64) {
    let [a, b] = [a, b].map(|scene| {
        let all = triangles(scene, &scene.pose_at(&scene.clips[0], seconds));
        let volume: f64 = all.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum();
        (
            all.len(),
            volume,
            all.iter().flatten().map(|corner| corner * corner.length()).sum::<DVec3>() / all.len() as f64,
        )
    });
    assert!(a.0 == b.0 && (a.1 - b.1).abs() < 1e-5 && a.2.distance(b.2) < 1e-6, "{a:?} and {b:?}");
}

#[test]
fn a_look_becomes_one_mesh_that_moves_the_same() {
    let mut scene = dressed();
    let (jacket, hand) = (scene.node_named("Jacket").unwrap(), scene.node_named("hand_l"));
    // A rigid prop, and a part that was bound in another pose than the body.
    let mut prop = Node::new("Doll", hand, Transform { scale: Vec3::splat(0.2), ..Transform::IDENTITY });
    prop.mesh = scene.nodes[jacket].mesh;
    let mut other_bind = scene.skins[0].clone();
    other_bind.mesh_to_joint[3] *= Mat4::from_quat(Quat::from_rotation_x(0.2));
    scene.nodes[jacket].skin = Some(1);
    scene.skins.push(other_bind);
    scene.nodes.push(prop);

    let (one, warnings) = merged(&scene, false);
    assert_eq!((one.meshes.len(), one.skins.len(), one.mesh_instances().count(), warnings.len()), (1, 1, 1, 0));
    assert_eq!(one.meshes[0].primitives.len(), one.materials.len());
    assert_eq!(one.meshes[0].morphs.iter().filter(|morph| morph.name == "stout").count(), 1);
    [0.0, 0.37].into_iter().for_each(|seconds| assert_same_surface(&scene, &one, seconds));
}

#[test]
fn materials_and_pictures_that_differ_only_in_name_are_stored_once() {
    let mut scene = sample_scene("body.glb");
    let (mut twin, materials, images) = (scene.meshes[0].clone(), scene.materials.len(), scene.images.len());
    twin.transform(DAffine3::from_translation(DVec3::X));
    twin.primitives
        .iter_mut()
        .for_each(|primitive| primitive.material = primitive.material.map(|index| index + materials));
    scene.materials.extend_from_within(..);
    scene.images.extend_from_within(..);
    for material in &mut scene.materials[materials..] {
        material.name.push_str(".001");
        material.textures_mut().for_each(|texture| texture.image += images);
    }
    let mut node = scene.nodes[scene.node_named("Body").unwrap()].clone();
    node.mesh = Some(1);
    scene.meshes.push(twin);
    scene.nodes.push(node);
    let (one, _) = merged(&scene, false);
    assert_eq!((one.materials.len(), one.images.len()), (materials, images));
}

#[test]
fn morphs_that_share_a_name_but_not_their_motion_stay_apart() {
    let mut scene = dressed();
    let mut steps =
        Track::linear(scene.node_named("Jacket").unwrap(), Property::MorphWeights, [0.0, 0.5].into(), vec![0.0, 1.0]);
    steps.interpolation = Interpolation::Step;
    let ramp = Track::linear(
        scene.node_named("Body").unwrap(),
        Property::MorphWeights,
        [0.0, 1.0].into(),
        vec![0.0, 0.0, 1.0, 1.0],
    );
    scene.clips[0].tracks.extend([steps, ramp]);
    let (one, warnings) = merged(&scene, false);
    assert_eq!(warnings, ["morph-renamed"]);
    [0.25, 0.49, 0.5, 0.8].into_iter().for_each(|seconds| assert_same_surface(&scene, &one, seconds));
}

#[test]
fn opposite_morphs_stay_apart_and_other_spellings_join() {
    let body = with_swell(pillar(), "Nose+", 0.02, MorphClass::Slider);
    let cuff = with_swell(sleeve("Cuff", 0.5..1.0, 0.2), "Nose-", -0.03, MorphClass::Slider);
    let cuff = with_swell(cuff, "nose +", 0.01, MorphClass::Slider);
    let skin_vertices = body.meshes[0].primitives[0].positions.len();
    let (one, warnings) = merged(&tubes::dressed(body, &[cuff], |_| ()).0, false);
    let names: Vec<_> = one.meshes[0].morphs.iter().map(|morph| morph.name.as_str()).collect();
    assert_eq!((names, warnings.len()), (vec!["Nose+", "Nose-"], 0));
    for (weights, skin, cloth) in [([1.0, 0.0], SKIN_RADIUS + 0.02, 0.21), ([0.0, 1.0], SKIN_RADIUS, 0.17)] {
        let mut pose = one.rest_pose();
        pose.morph_weights[one.node_named("Merged").unwrap()] = weights.into();
        let radii = radii(&vertices_of(&one, "Merged", &pose));
        assert_all_within(&radii[..skin_vertices], skin - 1e-5..skin + 1e-5);
        assert_all_within(&radii[skin_vertices..], cloth - 1e-5..cloth + 1e-5);
    }
}

#[test]
fn covered_triangles_go_and_the_rest_stay_as_they_were() {
    let mut scene = dressed();
    let (body, jacket) = (scene.node_named("Body").unwrap(), scene.node_named("Jacket").unwrap());
    let mut pose = scene.pose_at(&scene.clips[0], 0.3);
    pose.morph_weights[body].fill(1.0);
    let mut expected = triangles(&scene, &pose);
    expected.drain(10..900);
    scene.nodes[jacket].covers = vec![Cover { node: body, triangles: (10..900).collect() }];
    let vertices =
        |scene: &Scene| scene.meshes[0].primitives.iter().map(|primitive| primitive.positions.len()).sum::<usize>();
    let before = vertices(&scene);
    assert_eq!(remove_covered(&mut scene), 890);
    assert!(triangles(&scene, &pose) == expected && vertices(&scene) < before - 300);
}

#[test]
fn a_spline_too_long_to_sample_is_refused() {
    let (mut scene, mut options) = (sample_scene("jacket.glb"), MergeOptions::default());
    let mut spline =
        Track::linear(scene.node_named("Jacket").unwrap(), Property::MorphWeights, [0.0, 1e15].into(), vec![0.5; 6]);
    (spline.interpolation, options.merge) = (Interpolation::Cubic, true);
    scene.clips.push(Clip::new("age", 30.0, 0.0, 1e15));
    scene.clips[0].tracks.push(spline);
    assert_eq!(merge(&mut scene, &options).unwrap_err().diagnostic().code, "clip-too-long");
}

#[test]
fn user_data_that_goes_is_warned_of() {
    let mut scene = sample_scene("jacket.glb");
    scene.meshes[0].extras = Some(serde_json::json!({"cloth": true}));
    assert_eq!(merged(&scene, false).1, ["unmerged-user-data"]);
}
