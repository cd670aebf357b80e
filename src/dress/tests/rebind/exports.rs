use proptest::prelude::*;
use sinew_core::glam::{DAffine3, DQuat, DVec3};
use support::suit::{PART, bent, body, dress, freeze, misfit, move_whole, reroll, suit};
use support::{largest_gap, seeded, vertices_of};

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn size_place_axes_names_and_arm_pose_make_no_difference(
        size in prop_oneof![Just(100.0), Just(0.0254), 0.5..2.0f64],
        rotation in prop::array::uniform3(-2.0..2.0f64),
        arms in prop::array::uniform3(-0.6..0.6f64),
        seed in 0.1..9.0f64,
    ) {
        let mut outfit = suit();
        let pose = bent(&outfit, &[("upperarm_l", arms), ("upperarm_r", arms)]);
        freeze(&mut outfit, &pose);
        move_whole(&mut outfit, DAffine3::from_scale_rotation_translation(DVec3::splat(size), DQuat::from_scaled_axis(rotation.into()), DVec3::X * size));
        reroll(&mut outfit, seed);
        outfit.nodes.iter_mut().filter(|node| node.mesh.is_none()).for_each(|node| node.name = format!("rig:{}.001", node.name.to_uppercase()));

        let (dressed, report) = dress(&[outfit]);
        prop_assert!(misfit(&dressed) < 1e-4, "{}", misfit(&dressed));
        prop_assert!((report.outfits[0].parts[0].scale * size - 1.0).abs() < 1e-4);
        prop_assert_eq!((dressed.nodes.len(), dressed.skins.len()), (body().nodes.len() + 1, 1));
    }
}

#[test]
fn an_outfit_saved_in_a_pose_is_fitted_by_its_bind_pose() {
    let mut outfit = suit();
    let pose = bent(&outfit, &[("pelvis", [0.0, 1.0, 0.0]), ("calf_l", [0.0, 0.0, 1.0])]);
    outfit.nodes.iter_mut().zip(pose.node_to_parent).for_each(|(node, posed)| node.rest = posed);
    assert!(misfit(&dress(&[outfit]).0) < 1e-5);
}

#[test]
fn a_mirrored_export_is_turned_back_with_its_faces_and_normals() {
    let mut outfit = suit();
    move_whole(&mut outfit, DAffine3::from_scale(DVec3::new(1.0, 1.0, -1.0)));
    let (dressed, report) = dress(&[outfit]);
    assert!(report.outfits[0].parts[0].mirrored && misfit(&dressed) < 1e-5);
    let (skin, suit) = (&dressed.meshes[0].primitives[0], &dressed.meshes[1].primitives[0]);
    assert_eq!(suit.indices, skin.indices);
    assert!(suit.normals.iter().zip(&skin.normals).all(|(a, b)| a.distance(*b) < 1e-4));
}

#[test]
fn morphs_are_scaled_with_the_outfit_and_equal_materials_are_shared() {
    let mut outfit = suit();
    outfit.scale_lengths(100.0);
    let (dressed, _) = dress(&[outfit]);
    let mut pose = dressed.rest_pose();
    pose.morph_weights.iter_mut().for_each(|weights| weights.fill(1.0));
    assert!(largest_gap(&vertices_of(&dressed, PART, &pose), &vertices_of(&dressed, "Body", &pose)) < 1e-5);
    assert_eq!((dressed.materials.len(), dressed.images.len()), (body().materials.len(), body().images.len()));
}
