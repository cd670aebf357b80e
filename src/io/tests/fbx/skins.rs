use glam::{DAffine3, DVec3};
use support::fbx::builder::*;
use support::fbx::encoding::{Value, block, field};

use super::oracle::{assert_agrees, assert_near, vertices};

const ALL: [(i32, f64); 4] = [(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0)];

/// A quad, and two bones that are 5 cm to its right and 7 cm above it. Returns the geometry and the bones.
fn rig() -> (Fbx, Id, [Id; 2]) {
    let mut fbx = Fbx::new();
    let bones = [fbx.bone("right", ROOT, &[(T, &[5.0, 0.0, 0.0])]), fbx.bone("up", ROOT, &[(T, &[0.0, 7.0, 0.0])])];
    let body = fbx.null("body", ROOT, &[(T, &[0.0, 0.0, 9.0])]);
    let quad = fbx.quad(body);
    (fbx, quad, bones)
}

fn first_vertex(fbx: &Fbx, name: &str) -> DVec3 {
    let scene = fbx.import();
    vertices(&scene, &scene.rest_pose(), name)[0]
}

#[test]
fn a_skinned_mesh_is_baked_to_where_it_was_bound() {
    let (mut fbx, quad, [right, up]) = rig();
    let mesh_to_world = DAffine3::from_rotation_z(0.5) * DAffine3::from_scale(DVec3::new(1.0, 2.0, -1.0));
    let bone_to_world = DAffine3::from_translation(DVec3::new(10.0, 20.0, 30.0));
    let skin = fbx.skin(quad);
    for (bone, weights) in [(up, &[][..]), (right, &ALL)] {
        let cluster = fbx.bare_cluster(skin, bone, weights);
        let matrices =
            [matrix("Transform", bone_to_world.inverse() * mesh_to_world), matrix("TransformLink", bone_to_world)];
        fbx.extend(cluster, matrices);
    }
    let scene = assert_agrees(&fbx);
    assert_eq!(scene.skins[0].joints, [1, 0]);
    assert_near(scene.bind_pose_to_world()[0].translation, [0.1, 0.2, 0.3]);
    let (mesh, stored) = (&scene.meshes[0], DVec3::new(10.0, 20.0, 0.0));
    let expected = (mesh_to_world.transform_point3(stored) / 100.0).to_array();
    assert_near(mesh.primitives[0].positions[2].as_dvec3(), expected);
    assert_near(mesh.source_to_mesh.transform_point3(stored), expected);
}

#[test]
fn only_the_first_of_several_skins_is_used() {
    let (mut fbx, quad, bones) = rig();
    for bone in bones {
        let skin = fbx.skin(quad);
        fbx.cluster(skin, bone, DAffine3::IDENTITY, &ALL);
    }
    assert_agrees(&fbx);
    assert_near(first_vertex(&fbx, "body"), [0.05, 0.0, 0.0]);
    assert_eq!(fbx.warnings(), ["extra-skin"]);
}

#[test]
fn every_link_mode_is_normalised() {
    for (mode, warnings) in
        [("Normalize", &[][..]), ("Total1", &["unnormalised-weights"]), ("Additive", &["additive-cluster"])]
    {
        let (mut fbx, quad, bones) = rig();
        let skin = fbx.skin(quad);
        for (bone, weight) in bones.into_iter().zip([0.1, 0.3]) {
            let cluster = fbx.cluster(skin, bone, DAffine3::IDENTITY, &ALL.map(|(point, _)| (point, weight)));
            fbx.extend(cluster, [field("Mode", mode)]);
        }
        assert_agrees(&fbx);
        assert_near(first_vertex(&fbx, "body"), [0.0125, 0.0525, 0.0]);
        assert_eq!(fbx.warnings(), warnings);
    }
}

#[test]
fn instances_share_weighted_vertices_and_carry_their_own_unweighted_ones() {
    let (mut fbx, quad, [right, _]) = rig();
    let twin = fbx.null("twin", ROOT, &[(T, &[0.0, 0.0, -4.0])]);
    fbx.connect(quad, twin, None);
    let skin = fbx.skin(quad);
    fbx.cluster(skin, right, DAffine3::IDENTITY, &[(0, 1.0), (1, 0.0), (99, 1.0), (-1, 1.0)]);
    let scene = fbx.import();
    assert_eq!(scene.meshes.len(), 1);
    for (name, z) in [("body", 0.09), ("twin", -0.04)] {
        let posed = vertices(&scene, &scene.rest_pose(), name);
        assert_near(posed[0], [0.05, 0.0, 0.0]);
        assert_near(posed[1], [0.1, 0.0, z]);
    }
}

#[test]
fn one_bone_may_have_two_clusters() {
    let (mut fbx, quad, [right, _]) = rig();
    let skin = fbx.skin(quad);
    fbx.cluster(skin, right, DAffine3::IDENTITY, &ALL[..2]);
    fbx.cluster(skin, right, DAffine3::from_rotation_x(1.0), &ALL[2..]);
    assert_eq!(assert_agrees(&fbx).skins[0].joints.len(), 2);
}

#[test]
fn a_cluster_without_matrices_binds_in_the_bind_pose_or_else_at_rest() {
    let (mut fbx, quad, [right, _]) = rig();
    let skin = fbx.skin(quad);
    fbx.bare_cluster(skin, right, &ALL);
    assert_near(first_vertex(&fbx, "body"), [0.0, 0.0, 0.09]);

    let pose = fbx.object(["Pose", "", "BindPose"], None, &[]);
    let bound = matrix("Matrix", DAffine3::from_translation(DVec3::X * 2.0));
    fbx.extend(pose, [block("PoseNode", [], [field("Node", Value::Integer(right)), bound])]);
    assert_near(first_vertex(&fbx, "body"), [0.03, 0.0, 0.09]);
}
