use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use sinew_core::model::{Clip, Node, NodeKind, Property, Track, Transform};
use support::suit::{PART, bent, body, dress, misfit, reroll, suit};
use support::{largest_gap, position_of, vertices_of};

/// The suit, with a bone of its own that takes over the head's vertices.
fn suit_with_plume(offset: Vec3) -> Scene {
    let mut outfit = suit();
    let head = outfit.node_named("head").unwrap();
    let mut plume = Node::new("plume", Some(head), Transform { translation: offset, ..Transform::IDENTITY });
    plume.kind = NodeKind::Bone;
    outfit.nodes.push(plume);
    let plume_to_world = *outfit.node_to_world(&outfit.rest_pose()).last().unwrap();
    let head_slot = outfit.skins[0].joints.iter().position(|&joint| joint == head).unwrap() as u32;
    let plume_slot = outfit.skins[0].push(outfit.nodes.len() - 1, plume_to_world.inverse());
    let influences = outfit.meshes[0].primitives.iter_mut().flat_map(|primitive| &mut primitive.influences.entries);
    influences.filter(|influence| influence.joint == head_slot).for_each(|influence| influence.joint = plume_slot);
    outfit
}

#[test]
fn a_bone_of_its_own_is_grafted_where_it_was() {
    let mut outfit = suit_with_plume(Vec3::X * 0.3);
    let expected = position_of(&outfit, "plume", &outfit.rest_pose());
    reroll(&mut outfit, 1.0);
    outfit.scale_lengths(100.0);
    let (dressed, report) = dress(&[outfit]);
    assert!(position_of(&dressed, "plume", &dressed.rest_pose()).distance(expected) < 1e-5);
    assert!(misfit(&dressed) < 1e-5);
    let graft = &report.outfits[0].grafted[0];
    assert_eq!((graft.name.as_str(), graft.parent.as_str(), graft.vertices > 0), ("plume", "head", true));
}

#[test]
fn outfits_share_a_graft_only_if_it_is_in_the_same_place() {
    let outfits = [0.3, 0.3, 0.4].map(|height| suit_with_plume(Vec3::X * height));
    let (dressed, report) = dress(&outfits);
    let names: Vec<_> = report.outfits.iter().map(|outfit| outfit.grafted[0].name.as_str()).collect();
    assert_eq!(names, ["plume", "plume", "plume_2"]);
    assert_eq!(dressed.skins[0].joints.len(), body().skins[0].joints.len() + 2);
}

#[test]
fn a_grafted_bone_keeps_its_motion() {
    let mut outfit = suit_with_plume(Vec3::X * 0.3);
    reroll(&mut outfit, 2.0);
    let plume = outfit.node_named("plume").unwrap();
    let mut clip = Clip::new("sway", 30.0, 0.0, 0.0);
    clip.tracks.push(Track::linear(
        plume,
        Property::Rotation,
        [0.0].into(),
        Quat::from_rotation_y(0.7).to_array().into(),
    ));
    clip.tracks.push(Track::linear(plume, Property::Translation, [0.0].into(), vec![0.1, 0.2, 0.3]));
    let expected = vertices_of(&outfit, PART, &outfit.pose_at(&clip, 0.0));
    outfit.clips.push(clip);
    outfit.scale_lengths(100.0);
    let (dressed, _) = dress(&[outfit]);
    assert!(largest_gap(&vertices_of(&dressed, PART, &dressed.pose_at(&dressed.clips[0], 0.0)), &expected) < 1e-5);
}

#[test]
fn a_rigid_prop_rides_its_bone() {
    let mut outfit = suit();
    let (part, hand) = (outfit.node_named(PART).unwrap(), outfit.node_named("hand_r"));
    let grip =
        DAffine3::from_scale_rotation_translation(DVec3::splat(0.1), DQuat::from_rotation_x(1.0), DVec3::Y * 0.05);
    let mut prop = Node::new("Doll", hand, Transform::from_daffine(grip));
    prop.mesh = outfit.nodes[part].mesh;
    outfit.nodes.push(prop);
    let rotations = [("lowerarm_r", [0.3, 1.0, 0.0])];
    let expected = vertices_of(&outfit, "Doll", &bent(&outfit, &rotations));
    outfit.scale_lengths(100.0);
    let (dressed, _) = dress(&[outfit]);
    assert!(largest_gap(&vertices_of(&dressed, "Doll", &bent(&dressed, &rotations)), &expected) < 1e-5);
}

#[test]
fn a_grafted_bone_takes_no_role_from_a_body_that_has_no_names() {
    let (mut body, mut outfit) = (body(), suit());
    // The bone of a tall collar, which takes over the head's vertices and reaches above it.
    let [head, neck] = ["head", "neck_01"].map(|name| outfit.node_named(name).unwrap());
    let mut bones = outfit.node_to_world(&outfit.rest_pose());
    bones[head].translation.y += 0.3;
    (outfit.nodes[head].name, outfit.nodes[head].parent) = ("collar".into(), outfit.nodes[neck].parent);
    support::suit::rebuild(&mut outfit, &bones);
    body.nodes.iter_mut().for_each(|node| node.name.clear());
    let roles = sinew_rig::matching::find_roles(&body);
    let warnings = sinew_dress::rebind::rebind(&mut body, &[outfit]).unwrap().warnings;
    let dressed = sinew_rig::matching::find_roles(&body);
    assert!(roles.len() > 15 && roles.iter().all(|(role, node)| dressed.get(role) == Some(node)), "{dressed:?}");
    assert!(warnings.iter().any(|warning| warning.code == "roles-hidden"));
}
