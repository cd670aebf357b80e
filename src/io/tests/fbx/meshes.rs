use glam::{DVec2, Vec2, Vec3, Vec4};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sinew_core::model::Primitive;
use support::fbx::builder::*;
use support::fbx::encoding::{Record, Value, block, field};

use super::oracle::assert_agrees;

fn triangulated(outline: &[DVec2], rotation: glam::DQuat) -> Primitive {
    let mut fbx = Fbx::new();
    fbx.set(&[("UnitScaleFactor", &[100.0])]);
    let model = fbx.null("shape", ROOT, &[]);
    let points: Vec<_> = outline.iter().map(|point| (rotation * point.extend(0.0)).to_array()).collect();
    fbx.geometry(model, &points, &[&(0..outline.len() as i32).collect::<Vec<_>>()]);
    let primitive = fbx.import().meshes.remove(0).primitives.remove(0);
    assert_eq!(primitive.triangles().len(), outline.len() - 2);
    primitive
}

/// Triangles that overlapped or stuck out would add up to more than the polygon.
fn assert_is_covered(outline: &[DVec2], rotation: glam::DQuat) {
    let primitive = triangulated(outline, rotation);
    let areas = primitive.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|corner| primitive.positions[corner as usize].as_dvec3());
        (b - a).cross(c - a).length()
    });
    let expected: f64 = outline.iter().zip(outline.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum();
    let area: f64 = areas.sum();
    assert!((area / expected.abs() - 1.0).abs() < 1e-4, "{area} is not {expected}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn concave_polygons_are_covered_exactly(radii in prop::collection::vec(0.1..2.0f64, 4..60), tilt in -3.0..3.0f64) {
        let step = std::f64::consts::TAU / radii.len() as f64;
        let star: Vec<_> = radii.iter().zip(0..).map(|(&radius, n)| DVec2::from_angle(f64::from(n) * step) * radius).collect();
        assert_is_covered(&star, glam::DQuat::from_scaled_axis(glam::DVec3::new(tilt, 1.0, 0.0)));
    }

    #[test]
    fn any_outline_gives_two_triangles_fewer_than_its_corners(points in prop::collection::vec((0..4u8, 0..4u8), 3..40)) {
        triangulated(&points.into_iter().map(|(x, y)| DVec2::new(x.into(), y.into())).collect::<Vec<_>>(), glam::DQuat::IDENTITY);
    }
}

#[test]
fn darts_combs_and_bridged_holes_are_covered_exactly() {
    let dart = vec![(0, 0), (1, 9), (2, 0), (1, 20)];
    let teeth = (0..500).flat_map(|n| [(2 * n, 9), (2 * n + 1, 9), (2 * n + 1, 1), (2 * n + 2, 1)]);
    let comb = teeth.chain((0..=1000).rev().map(|x| (x, 0))).collect();
    let frame = vec![(0, 0), (9, 0), (9, 9), (0, 9), (0, 0), (3, 3), (3, 6), (6, 6), (6, 3), (3, 3)];
    for outline in [dart, comb, frame] {
        let outline: Vec<_> = outline.into_iter().map(|(x, y): (i32, i32)| DVec2::new(x.into(), y.into())).collect();
        assert_is_covered(&outline, glam::DQuat::IDENTITY);
    }
}

fn element(kind: &'static str, mapping: &str, arrays: impl IntoIterator<Item = Record>) -> Record {
    block(
        kind,
        [Value::Integer(0)],
        arrays.into_iter().chain([field("MappingInformationType", mapping)]).collect::<Vec<_>>(),
    )
}

/// Two triangles with an edge between them in the list of faces.
fn with_elements(elements: impl IntoIterator<Item = Record>) -> (Fbx, Id) {
    let mut fbx = Fbx::new();
    let model = fbx.null("sheet", ROOT, &[]);
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    let geometry = fbx.geometry(model, &points, &[&[0, 1, 2], &[0, 1], &[0, 2, 3]]);
    fbx.extend(geometry, elements);
    (fbx, model)
}

#[test]
fn every_mapping_reaches_the_right_corners() {
    let cases: [(_, &[i32], _, _); 7] = [
        ("ByPolygonVertex", &[], [0, 1, 2, 5, 6, 7], 6),
        ("ByPolygonVertex", &[7, 6, 5, 0, 0, 7, 5, 4], [7, 6, 5, 7, 5, 4], 4),
        ("ByPolygonVertex", &[1, -1, 99], [1, 0, 0, 0, 0, 0], 5),
        ("ByVertice", &[], [0, 1, 2, 0, 2, 3], 4),
        ("ByVertex", &[3, 2, 1, 0], [3, 2, 1, 3, 1, 0], 4),
        ("ByPolygon", &[4, 5, 6], [4, 4, 4, 6, 6, 6], 6),
        ("AllSame", &[3], [3; 6], 4),
    ];
    for (mapping, indices, expected, vertex_count) in cases {
        let data = field("UV", Value::Reals((0..8).flat_map(|n| [n.into(), f64::from(n) / 8.0]).collect()));
        let indices = (!indices.is_empty()).then(|| field("UVIndex", Value::Integers(indices.to_vec())));
        let scene = with_elements([element("LayerElementUV", mapping, indices.into_iter().chain([data]))]).0.import();
        let primitive = &scene.meshes[0].primitives[0];
        let uvs: Vec<_> = primitive.indices.iter().map(|&vertex| primitive.uv_sets[0][vertex as usize]).collect();
        assert_eq!(uvs, expected.map(|n| Vec2::new(n as f32, 1.0 - n as f32 / 8.0)), "{mapping}");
        assert_eq!(primitive.positions.len(), vertex_count, "{mapping}");
    }
}

#[test]
fn normals_tangents_and_colours_are_made_valid() {
    let uniform = |kind, name, numbers: &[f64]| element(kind, "AllSame", [field(name, Value::Reals(numbers.to_vec()))]);
    let (fbx, _) = with_elements([
        uniform("LayerElementNormal", "Normals", &[0.0, f64::NAN, 0.0]),
        uniform("LayerElementTangent", "Tangents", &[2.0, 0.0, 0.0]),
        uniform("LayerElementBinormal", "Binormals", &[0.0, -1.0, 0.0]),
        uniform("LayerElementColor", "Colors", &[2.0, 0.5, -1.0, 1.0]),
        element("LayerElementUV", "ByEdge", [field("UV", Value::Reals(vec![0.0; 10]))]),
    ]);
    let imported = read(String::from_utf8(fbx.ascii()).unwrap().replace("NaN", "-1.#IND00").as_bytes()).unwrap();
    let primitive = &imported.value.meshes[0].primitives[0];
    assert_eq!(primitive.normals, [Vec3::Z; 4]);
    assert_eq!(primitive.tangents, [Vec4::new(1.0, 0.0, 0.0, -1.0); 4]);
    assert_eq!(primitive.color_sets, [[Vec4::new(1.0, 0.5, 0.0, 1.0); 4]]);
    assert_eq!(imported.warnings.iter().map(|w| w.code).collect::<Vec<_>>(), ["dropped-vertex-data", "not-finite"]);
}

#[test]
fn a_material_listed_twice_fills_two_slots() {
    let slots = field("Materials", Value::Integers(vec![1, 0, 2]));
    let (mut fbx, model) = with_elements([element("LayerElementMaterial", "ByPolygon", [slots])]);
    let red = fbx.object(["Material", "red", ""], Some(model), &[]);
    fbx.connect(red, model, None);
    fbx.object(["Material", "blue", ""], Some(model), &[]);
    let scene = fbx.import();
    let names = scene.meshes[0].primitives.iter().map(|primitive| &scene.materials[primitive.material.unwrap()].name);
    assert_eq!(names.collect::<Vec<_>>(), ["red", "blue"]);
}

#[test]
fn instances_share_a_mesh_unless_their_geometric_transforms_differ() {
    let mut fbx = Fbx::new();
    let first = fbx.null("first", ROOT, &[]);
    let quad = fbx.quad(first);
    for (name, moved) in [("second", T), ("third", "GeometricTranslation")] {
        let model = fbx.null(name, ROOT, &[(moved, &[5.0; 3])]);
        fbx.connect(quad, model, None);
    }
    assert_eq!(assert_agrees(&fbx).nodes.iter().map(|node| node.mesh.unwrap()).collect::<Vec<_>>(), [0, 0, 1]);
}

#[test]
fn in_between_shapes_become_targets_of_their_own() {
    let mut fbx = Fbx::new();
    let face = fbx.null("face", ROOT, &[]);
    let quad = fbx.quad(face);
    let channel = blend_channel(&mut fbx, quad, &[(50.0, [4.0, 0.0, 0.0]), (100.0, [0.0, 0.0, 9.0])]);
    let (_, layer) = fbx.take("grin", [0, 10]);
    fbx.animate(layer, channel, ["DeformPercent"; 2], &[(0, -20.0), (10, 130.0)], LINEAR);
    let scene = assert_agrees(&fbx);
    let morphs: Vec<_> = scene.meshes[0].morphs.iter().map(|morph| (&*morph.name, morph.weight)).collect();
    assert_eq!(morphs, [("smile_50", 0.5), ("smile", 0.0)]);
}
