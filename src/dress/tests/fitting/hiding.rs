use sinew_core::Scene;
use sinew_core::model::{AlphaMode, Influence, Influences, Material, MorphClass};
use sinew_dress::fitting::{cover_together, dress};
use support::tubes::{SKIN_RADIUS, dressed, options, pillar, skinned, sleeve, tube, with_swell};

const SNUG: f32 = SKIN_RADIUS + 0.006;

/// The height of the centre of each triangle of the pillar that something covers.
fn hidden_heights(scene: &Scene) -> Vec<f32> {
    let skin = &scene.meshes[0].primitives[0];
    let hidden = scene.nodes.iter().flat_map(|node| &node.covers).flat_map(|cover| &cover.triangles);
    let height = |&triangle: &u32| {
        skin.triangles()[triangle as usize].map(|c| skin.positions[c as usize].y).iter().sum::<f32>() / 3.0
    };
    hidden.map(height).collect()
}

fn count_between(heights: &[f32], low: f32, high: f32) -> usize {
    heights.iter().filter(|&&y| low < y && y < high).count()
}

fn hidden_by(outfit: Scene) -> Vec<f32> {
    hidden_heights(&dressed(pillar(), &[outfit], |fit| fit.hide_body = true).0)
}

#[test]
fn skin_under_a_sleeve_is_hidden_but_not_at_its_cuffs() {
    let heights = hidden_by(sleeve("Sleeve", 0.5..1.5, SNUG));
    assert_eq!(count_between(&heights, 0.7, 1.3), 12 * 64);
    assert_eq!(count_between(&heights, 0.55, 1.45), heights.len());
}

#[test]
fn more_skin_stays_where_one_can_see_down_a_wide_cuff() {
    let [snug, wide] = [SNUG, SKIN_RADIUS + 0.06].map(|radius| hidden_by(sleeve("Sleeve", 0.2..1.8, radius)));
    assert!(count_between(&snug, 0.0, 0.4) > 0 && count_between(&wide, 0.0, 0.4) == 0);
    assert!(count_between(&wide, 0.9, 1.1) > 0);
}

#[test]
fn skin_that_pokes_through_is_hidden() {
    assert_eq!(count_between(&hidden_by(sleeve("Sleeve", 0.5..1.5, SKIN_RADIUS - 0.01)), 0.7, 1.3), 12 * 64);
}

#[test]
fn skin_that_a_pose_uncovers_stays() {
    let mut stiff = sleeve("Sleeve", 0.1..1.9, SNUG);
    let cloth = &mut stiff.meshes[0].primitives[0];
    cloth.influences = Influences::from_vertices(cloth.positions.iter().map(|_| [Influence { joint: 1, weight: 1.0 }]));
    let heights = hidden_by(stiff);
    assert!(count_between(&heights, 0.3, 0.6) > 0);
    assert_eq!(count_between(&heights, 1.4, 2.0), 0);
}

#[test]
fn skin_that_a_shape_of_the_garment_uncovers_stays() {
    let mut rolling = with_swell(sleeve("Sleeve", 0.2..1.8, SNUG), "roll up", 0.0, MorphClass::Expression);
    let cloth = &mut rolling.meshes[0].primitives[0];
    cloth.morph_deltas[0].positions.iter_mut().zip(&cloth.positions).for_each(|(by, at)| by.y = (1.8 - at.y) / 2.0);
    let heights = hidden_by(rolling);
    assert!(count_between(&heights, 0.0, 1.0) == 0 && count_between(&heights, 1.2, 1.6) > 0);
}

#[test]
fn skin_that_a_shape_uncovers_by_moving_other_skin_away_stays() {
    // A ring of skin closes the top of a wide sleeve, as a chin may close a collar.
    let mut skin = tube(0.0..2.0, 32, |_| SKIN_RADIUS);
    let (lid, first) =
        (tube(1.8..1.85, 32, |y| SKIN_RADIUS + if y < 1.82 { 0.1 } else { -0.01 }), skin.positions.len());
    skin.indices.extend(lid.indices.iter().map(|index| index + first as u32));
    skin.positions.extend(lid.positions);
    skin.normals.extend(lid.normals);
    let hidden_under_lid = |moving: std::ops::Range<usize>| {
        let mut body = with_swell(skinned("Pillar", skin.clone()), "open", 0.0, MorphClass::Expression);
        body.meshes[0].primitives[0].morph_deltas[0].positions[moving].iter_mut().for_each(|by| by.y = 0.5);
        let sleeve = sleeve("Sleeve", 0.2..1.85, SKIN_RADIUS + 0.06);
        let heights = hidden_heights(&dressed(body, &[sleeve], |fit| fit.hide_body = true).0);
        assert!(count_between(&heights, 0.9, 1.1) > 0);
        count_between(&heights, 1.65, 1.8)
    };
    assert!(hidden_under_lid(0..0) > 0);
    assert_eq!(hidden_under_lid(first..skin.positions.len()), 0);
}

#[test]
fn among_many_small_shapes_the_one_that_lifts_skin_out_of_the_cloth_counts() {
    let mut body = pillar();
    for number in 0..40 {
        let (height, by) = if number == 20 { (1.0, 0.1) } else { (0.5 + 0.025 * number as f32, 0.002) };
        body = with_swell(body, &format!("bump {number}"), by, MorphClass::Expression);
        let skin = &mut body.meshes[0].primitives[0];
        let offsets = skin.morph_deltas[number].positions.iter_mut().zip(&skin.positions);
        offsets.filter(|(_, at)| (at.y - height).abs() > 0.03).for_each(|(offset, _)| *offset *= 0.0);
    }
    let heights = hidden_heights(&dressed(body, &[sleeve("Sleeve", 0.3..1.7, SNUG)], |fit| fit.hide_body = true).0);
    assert_eq!(count_between(&heights, 0.95, 1.05), 0);
    assert_eq!([count_between(&heights, 0.6, 0.8), count_between(&heights, 1.2, 1.4)], [4 * 64; 2]);
}

#[test]
fn a_veil_hides_nothing_and_says_so() {
    let (mut body, mut veil, mut gauze) = (pillar(), sleeve("Veil", 0.5..1.5, SNUG), Material::default());
    (gauze.alpha_mode, gauze.base_color.w) = (AlphaMode::Blend, 0.5);
    veil.materials.push(gauze);
    veil.meshes[0].primitives[0].material = Some(0);
    let warnings = dress(&mut body, &[veil], &[options(|fit| fit.hide_body = true)]).unwrap().warnings;
    assert!(hidden_heights(&body).is_empty());
    assert_eq!(warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["see-through-outfit"]);
}

#[test]
fn a_waist_is_hidden_only_by_both_parts_together() {
    let parts = [sleeve("Trousers", 0.3..1.05, SNUG), sleeve("Shirt", 0.95..1.7, SNUG + 0.004)];
    let (mut scene, report) = dressed(pillar(), &parts, |fit| fit.hide_body = true);
    assert_eq!(count_between(&hidden_heights(&scene), 0.95, 1.05), 0);
    let count = cover_together(&mut scene, &report).unwrap().value;
    assert_eq!(count_between(&hidden_heights(&scene), 0.95, 1.05), 2 * 64);
    assert_eq!(count, hidden_heights(&scene).len());
    assert_eq!(cover_together(&mut pillar(), &report).unwrap_err().diagnostic().code, "invalid-option");
}

#[test]
fn cloth_that_swings_hides_nothing() {
    let mut flap = support::tubes::sleeve("Flap", 0.3..0.7, 0.16);
    // With more weight on its own bone, the trial poses would lift it even with no springs.
    let cloth = &mut flap.meshes[0].primitives[0];
    let weights = [(1, 0.88), (0, 0.12)].map(|(joint, weight)| sinew_core::model::Influence { joint, weight });
    cloth.influences = sinew_core::model::Influences::from_vertices(cloth.positions.iter().map(|_| weights));
    let bone = sinew_core::model::Node::new("flap", flap.node_named("lower"), Default::default());
    flap.skins[0].joints[0] = flap.nodes.len();
    flap.skins[0].mesh_to_joint[0] = flap.skins[0].mesh_to_joint[1];
    flap.nodes.push(bone.with_kind(sinew_core::model::NodeKind::Bone));
    let hidden = |bones: &[&str]| {
        let springs = bones
            .iter()
            .map(|&bone| sinew_dress::springs::SpringOptions { bones: Some(vec![bone.into()]), ..Default::default() });
        let (_, report) =
            dressed(pillar(), &[flap.clone()], |it| (it.hide_body, it.springs) = (true, springs.collect()));
        report.outfits[0].covered_triangles.unwrap()
    };
    assert!(hidden(&[]) > 0);
    assert_eq!(hidden(&["flap"]), 0);
}
