#[path = "../../src/io/tests/clusters/read_back.rs"]
mod read_back;

use read_back::{Reader, read_anim};
use sinew::glam::{Quat, Vec3};
use sinew::model::Property;
use support::Scratch;
use support::flags::{clip, flag, quarter_turn, track};

/// The position, and the bones with their percents, of each corner of each triangle.
fn read_corners(scratch: &Scratch, stem: &str) -> Vec<(Vec3, Vec<(usize, u8)>)> {
    let mut mesh = Reader::after(b"Mesh", scratch.read(&format!("{stem}.mesh")));
    let mut weights = Reader::after(b"weight", scratch.read(&format!("{stem}.weight")));
    assert_eq!(mesh.bytes(32)[31], 0);
    let [vertices, indices] = [2; 2].map(|size| mesh.number(size));
    let vertex = |_| {
        let (bones, percents) = (weights.bytes(4), weights.bytes(4));
        assert!(bones.iter().zip(&percents).all(|(&bone, &percent)| (bone == 0xff) == (percent == 0xff)));
        let influences: Vec<_> = bones.into_iter().map(usize::from).zip(percents).filter(|it| it.0 != 0xff).collect();
        assert_eq!(influences.iter().map(|it| it.1).sum::<u8>(), 100);
        (Vec3::from_slice(&mesh.floats::<9>()), influences)
    };
    let vertices: Vec<_> = (0..vertices).map(vertex).collect();
    let corners = (0..indices).map(|_| vertices[mesh.number(2)].clone()).collect();
    assert_eq!((mesh.0.len(), weights.0.len()), (0, 0));
    corners
}

/// Deforms the written mesh on each frame, and compares it with what ufbx makes of the FBX file, in that file's units.
///
/// Each weight is within a percent of the true one, so a vertex may be off by that fraction of its bones' disagreement.
fn assert_deforms_as_ufbx_does(scratch: &Scratch, fbx: &str, node: &str, stem: &str) {
    let (anim, corners) = (read_anim(scratch.read(&format!("{stem}.skeleton_anim"))), read_corners(scratch, stem));
    let source = ufbx::load_memory(&scratch.read(fbx), Default::default()).unwrap();
    let take = source.anim_stacks.iter().find(|take| *take.element.name == *anim.name).unwrap();
    assert_eq!(anim.frames.len() as f64, (take.time_end * anim.rate as f64).round());
    let mut farthest_move = 0.0_f32;
    for (frame, matrices) in anim.frames.iter().enumerate() {
        let posed =
            ufbx::evaluate_scene(&source, &take.anim, frame as f64 / anim.rate as f64, Default::default()).unwrap();
        let node = posed.nodes.iter().find(|it| *it.element.name == *node).unwrap();
        let (mesh, world_to_geometry) = (node.mesh.as_ref().unwrap(), ufbx::matrix_invert(&node.geometry_to_world));
        let skin = &mesh.skin_deformers[0];
        let bones: Vec<_> =
            skin.clusters.iter().map(|it| it.bone_node.as_ref().unwrap().element.name.to_string()).collect();
        assert_eq!((&bones, mesh.num_indices), (&anim.bones, corners.len()));
        for (&point, (position, influences)) in mesh.vertex_indices.iter().zip(&corners) {
            let to_world = ufbx::get_skin_vertex_matrix(skin, point as usize, &node.geometry_to_world);
            let at = ufbx::transform_position(
                &ufbx::matrix_mul(&world_to_geometry, &to_world),
                mesh.vertices[point as usize],
            );
            let expected = Vec3::new(at.x as f32, at.y as f32, at.z as f32);
            let moved = |bone: usize| matrices[bone].transform_point3(*position);
            let found: Vec3 = influences.iter().map(|&(bone, percent)| moved(bone) * f32::from(percent) / 100.0).sum();
            let own = &skin.vertices[point as usize];
            let weights = (own.weight_begin..own.weight_begin + own.num_weights).map(|it| &skin.weights[it as usize]);
            let slack: f32 = weights.map(|it| 0.01 * moved(it.cluster_index as usize).distance(expected)).sum();
            assert!(found.distance(expected) <= slack + 1e-3, "frame {frame}: {found} is not {expected}");
            farthest_move = farthest_move.max(found.distance(*position));
        }
    }
    assert!(farthest_move > 10.0, "nothing moved by as much as 10 cm");
}

#[test]
fn the_sample_mesh_deformed_by_its_weights_and_matrices_is_the_source() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "--trim", "0f..6f", "-o", "hero.fbx"]);
    let mut hero = scratch.import("hero.fbx");
    let body =
        hero.mesh_instances().filter(|(.., skin)| skin.is_some()).max_by_key(|it| it.1.triangle_count()).unwrap().0;
    for (_, node) in hero.nodes.iter_mut().enumerate().filter(|&(id, _)| id != body) {
        (node.mesh, node.skin) = (None, None);
    }
    hero.meshes.iter_mut().flat_map(|mesh| &mut mesh.morphs).for_each(|morph| morph.weight = 0.0);
    scratch.export("hero.fbx", &hero);
    scratch.succeeds(&["convert", "hero.fbx", "-o", "hero.skeleton_anim"]);
    assert_deforms_as_ufbx_does(&scratch, "hero.fbx", &hero.nodes[body].name, "hero");
}

#[test]
fn matrices_are_relative_to_a_mesh_node_that_moves_and_rests_away_from_where_it_was_bound() {
    let scratch = Scratch::new();
    let mut scene = flag();
    scene.meshes[0].morphs[1].weight = 0.0;
    // A mirrored node cannot take the mesh into its own space on export, so the file's bind pose stays elsewhere.
    scene.nodes[0].rest =
        support::flags::trs(Vec3::new(1.0, 2.0, 3.0), Quat::from_rotation_x(0.5), Vec3::new(-2.0, 2.0, 2.0));
    let drift = track(0, Property::Translation, &[[0.0; 3], [0.0, 0.0, 2.0]]);
    scene.clips.push(clip("wave", vec![quarter_turn(2, Vec3::Y), drift]));
    scratch.export("flag.fbx", &scene);
    scratch.succeeds(&["convert", "flag.fbx", "-o", "flag.skeleton_anim"]);
    assert_deforms_as_ufbx_does(&scratch, "flag.fbx", "panel", "flag");

    scratch.succeeds(&["convert", "flag.fbx", "--scale", "0.01", "-o", "small.skeleton_anim"]);
    let [full, small] = ["flag", "small"].map(|stem| {
        let position = read_corners(&scratch, stem)[1].0;
        read_anim(scratch.read(&format!("{stem}.skeleton_anim"))).frames[9][1].transform_point3(position)
    });
    assert!(small.distance(full * 0.01) < 1e-5);
}

#[test]
fn a_rebound_character_is_baked_at_the_scale_that_it_was_read_at() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["rebind", "body.glb", "jacket.glb", "-o", "full/hero.mesh"]);
    scratch.succeeds(&["rebind", "body.glb", "jacket.glb", "--scale", "0.5", "-o", "half/hero.mesh"]);
    let names = scratch.list("full");
    let stems: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".mesh")).collect();
    assert!(stems.len() > 1);
    for stem in stems {
        let [full, half] = ["full", "half"].map(|folder| read_corners(&scratch, &format!("{folder}/{stem}")));
        assert!(full.iter().zip(&half).all(|(full, half)| half.0.distance(full.0 * 0.5) < 1e-4), "{stem}");
    }
}
