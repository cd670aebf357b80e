use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use sinew_core::model::{Influences, Pose, Primitive};
use sinew_dress::fitting::dress;
use support::tubes::*;
use support::{largest_gap, position_of, sample_scene, vertices_of};

fn transferred(body: Scene, garment: Scene) -> Scene {
    dressed(body, &[garment], |fit| fit.transfer_weights = true).0
}

/// How far the sleeve is from one with the pillar's own weights, when the pillar bends.
fn error_when_bent(scene: &Scene) -> f64 {
    let bent = |scene: &Scene| {
        let mut pose = scene.rest_pose();
        pose.node_to_parent[scene.node_named("upper").unwrap()].rotation = Quat::from_rotation_x(1.0);
        vertices_of(scene, "Sleeve", &pose)
    };
    largest_gap(&bent(scene), &bent(&sleeve("Sleeve", 0.5..1.5, 0.16)))
}

#[test]
fn a_bare_garment_gets_the_weights_under_it() {
    assert!(error_when_bent(&transferred(pillar(), bare("Sleeve", tube(0.5..1.5, 32, |_| 0.16)))) < 1e-3);
}

#[test]
fn unusable_weights_are_replaced_and_the_skeleton_still_gives_the_units() {
    let mut stiff = sleeve("Sleeve", 0.5..1.5, 0.16);
    stiff.meshes[0].primitives[0].influences.entries.iter_mut().for_each(|influence| influence.joint = 0);
    stiff.scale_lengths(100.0);
    assert!(error_when_bent(&dressed(pillar(), &[stiff.clone()], |_| ()).0) > 0.1);
    assert!(error_when_bent(&transferred(pillar(), stiff)) < 1e-3);
}

#[test]
fn a_garment_far_from_the_body_is_refused_and_nothing_changes() {
    let (mut body, mut huge) = (pillar(), bare("Sleeve", tube(0.5..1.5, 32, |_| 0.16)));
    huge.scale_lengths(100.0);
    let error = dress(&mut body, &[huge], &[options(|fit| fit.transfer_weights = true)]).unwrap_err();
    assert_eq!(error.diagnostic().code, "garment-not-on-body");
    assert_eq!(body, pillar());
}

/// A flared skirt from the hips of the sample body to its knees.
fn skirt(body: &Scene) -> Primitive {
    let [hips, knee] = ["pelvis", "calf_l"].map(|name| position_of(body, name, &body.rest_pose()));
    let (top, hem) = (hips.y as f32, knee.y as f32);
    let mut skirt = tube(hem..top, 64, |y| 0.18 + 0.15 * (top - y));
    skirt.transform(DAffine3::from_translation(DVec3::Z * hips.z) * DAffine3::from_scale(DVec3::new(1.0, 1.0, 0.8)));
    skirt
}

fn stride(scene: &Scene) -> Pose {
    let (mut pose, at_rest) = (scene.rest_pose(), scene.node_to_world(&scene.rest_pose()));
    for (name, angle) in [("thigh_l", -0.6), ("thigh_r", 0.5)] {
        let thigh = scene.node_named(name).unwrap();
        let axis = (at_rest[thigh].matrix3.inverse() * DVec3::X).normalize();
        pose.node_to_parent[thigh].rotation *= DQuat::from_axis_angle(axis, angle).as_quat();
    }
    pose
}

fn greatest_stretch(scene: &Scene, skirt: &Primitive) -> f64 {
    let [rest, posed] = [scene.rest_pose(), stride(scene)].map(|pose| vertices_of(scene, "Skirt", &pose));
    let edges = skirt.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let stretch = |[a, b]: [usize; 2]| posed[a].distance(posed[b]) / rest[a].distance(rest[b]);
    edges.map(|edge| stretch(edge.map(|end| end as usize))).fold(0.0, f64::max)
}

#[test]
fn a_skirt_stretches_less_between_the_legs_than_with_the_closest_weights() {
    let body = sample_scene("body.glb");
    let skirt = skirt(&body);
    let inpainted = transferred(body.clone(), bare("Skirt", skirt.clone()));

    let skin = body.meshes[0].primitives.iter().flat_map(|primitive| {
        primitive.positions.iter().enumerate().map(|(vertex, at)| (*at, primitive.influences.of(vertex)))
    });
    let closest =
        |to: &Vec3| skin.clone().min_by(|a, b| a.0.distance(*to).total_cmp(&b.0.distance(*to))).unwrap().1.to_vec();
    let mut copied = inpainted.clone();
    copied.meshes[1].primitives[0].influences = Influences::from_vertices(skirt.positions.iter().map(closest));

    let [smooth, torn] = [&inpainted, &copied].map(|scene| greatest_stretch(scene, &skirt));
    println!("the most that an edge stretches: {smooth:.1} times, and {torn:.1} with the closest weights");
    assert!(smooth < torn / 2.0);
}
