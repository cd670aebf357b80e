//! Vertex-cache order, tangents and levels of detail, which need the `meshopt` feature.

use sinew_core::glam::{Vec3, Vec4};
use sinew_core::model::{AlphaMode, Morph, MorphDeltas, Primitive, Scene};
use sinew_formats::Skin;
use support::packing::unpack;
use support::packing::*;

fn with_sheet(sheet: Primitive) -> Scene {
    let mut scene = character();
    add_mesh(&mut scene, "Sheet", vec![sheet]);
    scene
}

fn round_trip(scene: &Scene) -> Primitive {
    let unpacked = unpack(&pack(scene));
    unpacked.meshes[unpacked.nodes[unpacked.node_named("Sheet").unwrap()].mesh.unwrap()].primitives[0].clone()
}

/// Vertices shaded for each triangle, with a queue of the last 16.
fn cache_misses(indices: &[u32]) -> f64 {
    let mut shaded = Vec::new();
    for index in indices {
        if !shaded.iter().rev().take(16).any(|recent| recent == index) {
            shaded.push(*index);
        }
    }
    3.0 * shaded.len() as f64 / indices.len() as f64
}

#[test]
fn triangles_are_ordered_for_the_cache_unless_they_are_blended() {
    let mut scene = with_sheet(sheet(32));
    let (source, ordered) = (sheet(32), round_trip(&scene));
    assert!(cache_misses(&source.indices) > 1.9 && cache_misses(&ordered.indices) < 0.8);
    assert_eq!(sorted(ordered.triangles()), sorted(source.triangles()));
    assert!(ordered.tangents.is_empty());

    (scene.materials[0].alpha_mode, scene.meshes[2].primitives[0].material) = (AlphaMode::Blend, Some(0));
    assert_eq!(round_trip(&scene).indices, source.indices);
}

#[test]
fn a_normal_map_gets_tangents_that_split_at_a_mirror_seam() {
    let mut mirrored = sheet(2);
    mirrored.material = Some(0);
    mirrored.positions.iter_mut().for_each(|position| position.z = 0.0);
    mirrored.uv_sets[0].iter_mut().for_each(|uv| uv.x = (uv.x - 0.5).abs());
    mirrored.morph_deltas = vec![MorphDeltas::default()];
    (mirrored.morph_deltas[0].vertices, mirrored.morph_deltas[0].positions) = (vec![4], vec![Vec3::Z]);
    let mut scene = with_sheet(mirrored);
    scene.meshes[2].morphs.push(Morph::new("poke", 0.0));

    let found = round_trip(&scene);
    assert_eq!((found.positions.len(), found.morph_deltas[0].vertices.len()), (12, 2));
    for corners in found.triangles() {
        // The texture's up is +y on both halves, so normal × tangent × sign must be too.
        let side = corners.iter().map(|&vertex| found.positions[vertex as usize].x).sum::<f32>().signum();
        assert!(
            corners.iter().all(|&it| found.tangents[it as usize].abs_diff_eq(Vec4::new(side, 0.0, 0.0, side), 1e-4))
        );
    }
}

#[test]
fn each_level_of_detail_halves_the_triangles_and_stays_near_the_surface() {
    let packed = pack_with(&with_sheet(sheet(32)), "lods = 3").unwrap().value;
    let skin = Skin::parse(file(&packed, "Sheet.skin"), &rig_of(&packed)).unwrap();
    let (primitive, counts) = (&skin.primitives[0], &packed.report.skins[2].lod_triangles);
    assert!(
        counts.len() == 3
            && counts.iter().zip([1024, 512, 256]).all(|(&count, half)| count <= half && count > half / 2)
    );
    let positions: Vec<_> = primitive.positions().collect();
    for lod in &primitive.lods {
        let corners: Vec<_> = lod.indices.integers().map(|vertex| positions[vertex as usize]).collect();
        let centres = corners.chunks(3).map(|corners| corners.iter().sum::<Vec3>() / 3.0);
        let deviation = centres.map(|at| (at.z - 0.05 * (6.0 * (at.x + 0.5)).sin()).abs()).fold(0.0, f32::max);
        assert!(deviation < 0.01 && deviation < 2.0 * lod.error + 3e-4, "{deviation} against {}", lod.error);
    }
}
