use std::path::Path;

use glam::DVec3;
use sinew::import::{self, ImportOptions};

use super::*;
use crate::modelling::motion::Posture;
use crate::modelling::surface::Surface;
use crate::samples::palette::Color;

fn generated() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    run(&Args { output: folder.path().to_owned() }).unwrap();
    folder
}

/// Every joint, a point off each joint and every vertex: at rest, with every morph on, and on every frame.
fn points(scene: &Scene) -> Vec<DVec3> {
    let mut morphed = scene.rest_pose();
    morphed.morph_weights.iter_mut().for_each(|weights| weights.fill(1.0));
    let frames =
        scene.clips.iter().flat_map(|clip| clip.frame_times().into_iter().map(|time| scene.pose_at(clip, time)));
    let mut points = Vec::new();
    for pose in [scene.rest_pose(), morphed].into_iter().chain(frames) {
        let to_world = scene.node_to_world(&pose);
        for (node, node_to_world) in to_world.iter().enumerate() {
            points.extend([DVec3::ZERO, DVec3::X, DVec3::Y].map(|point| node_to_world.transform_point3(point * 0.1)));
            points.extend(scene.posed_vertices(node, &pose, &to_world));
        }
    }
    points
}

fn names(scene: &Scene) -> Vec<&String> {
    let (nodes, clips) = (scene.nodes.iter().map(|node| &node.name), scene.clips.iter().map(|clip| &clip.name));
    nodes.chain(clips).chain(scene.materials.iter().map(|material| &material.name)).collect()
}

#[test]
fn the_committed_samples_are_what_the_generator_makes() {
    let fresh = generated();
    for (name, _) in files() {
        let read = |folder: &Path| import::read(folder.join(name), &ImportOptions::default()).unwrap().value;
        let (committed, made) = (read(FOLDER.as_ref()), read(fresh.path()));
        assert_eq!(names(&committed), names(&made), "{name}");
        let (committed, made) = (points(&committed), points(&made));
        assert_eq!(committed.len(), made.len(), "{name}");
        let worst = committed.iter().zip(&made).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        assert!(worst < 1e-4, "{name} is {worst} m out of date: run `cargo run -p sinew-tools -- samples`");
    }
}

#[test]
fn two_runs_give_the_same_bytes() {
    let runs = [generated(), generated()];
    for (name, _) in files() {
        let [first, second] = runs.each_ref().map(|folder| std::fs::read(folder.path().join(name)).unwrap());
        assert!(first == second, "{name}");
    }
}

#[test]
fn the_walk_loops_one_stride_on() {
    let rig = Rig::humanoid(WALKER);
    let postures = walk::postures(&rig);
    let travel = |joint: &str| postures[walk::FRAMES].position(joint) - postures[0].position(joint);
    assert!(travel("root").z > 1.0);
    for joint in &rig.joints {
        assert!(travel(&joint.name).distance(travel("root")) < 1e-9, "{}", joint.name);
    }
}

#[test]
fn a_planted_foot_stays_put_and_a_swinging_one_clears_the_ground() {
    for rig in [WALKER, figure::PROPORTIONS].map(Rig::humanoid) {
        let (postures, ball) = (walk::postures(&rig), rig.joint("ball_l"));
        let footprint = postures[walk::FRAMES / 4].position("ball_l");
        assert!((footprint.y - ball.position.y).abs() < 1e-9);
        for (frame, posture) in postures.iter().enumerate() {
            let phase = frame as f64 / walk::FRAMES as f64;
            if (walk::FOOT_FLAT..walk::TOE_OFF).contains(&phase) {
                assert!(posture.position("ball_l").distance(footprint) < 1e-9, "frame {frame}");
            } else if phase > walk::TOE_OFF + 0.04 {
                let toe = posture.rest_to_posed(rig.id("ball_l")).transform_point3(ball.tip.with_y(0.0));
                assert!(toe.y > 0.0, "frame {frame}: {}", toe.y);
            }
        }
    }
}

fn posed<Tag: Copy>(surface: &Surface<Tag>, rig: &Rig, posture: &Posture) -> Surface<Tag> {
    let matrices: Vec<_> = (0..rig.joints.len()).map(|joint| posture.rest_to_posed(joint)).collect();
    let mut posed = surface.clone();
    for vertex in &mut posed.vertices {
        let weights = vertex.weights.strongest();
        let weighted = weights
            .iter()
            .map(|&(joint, weight)| matrices[joint].transform_point3(vertex.position) * f64::from(weight));
        vertex.position = weighted.sum::<DVec3>() / weights.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>();
    }
    posed
}

/// Whether a ray meets a surface within 30 cm.
fn is_hit(surface: &Surface<Color>, origin: DVec3, direction: DVec3) -> bool {
    let corner = |vertex: usize| surface.vertices[vertex].position - origin;
    let near = surface.faces.iter().map(|face| &face.corners).filter(|corners| corner(corners[0]).length() < 0.3);
    near.flat_map(|corners| corners[1..].windows(2).map(|far| [corners[0], far[0], far[1]].map(corner))).any(
        |[a, b, c]| {
            let volume = a.dot(b.cross(c));
            [a.cross(b), b.cross(c), c.cross(a)].iter().all(|side| side.dot(direction) * volume.signum() >= -1e-12)
        },
    )
}

#[test]
fn the_outfits_keep_the_body_covered_as_it_walks() {
    let mut rig = Rig::humanoid(figure::PROPORTIONS);
    let body = figure::surface(&rig);
    let mut outfit = wardrobe::jacket(&mut rig, &body);
    outfit.append(wardrobe::trousers(&rig, &body));
    let is_dressed = |&vertex: &usize| {
        let point = body.vertices[vertex].position;
        let (out, reach) = (point.x.abs(), rig.reach_of(Side::of(point), point));
        let is_open_front = point.z > 0.0 && out < 0.06;
        if out > 0.25 { reach < 0.44 } else { point.y < 0.95 || (point.y < 1.35 && !is_open_front) }
    };
    let dressed: Vec<_> = (0..body.vertices.len()).filter(is_dressed).collect();
    assert!(dressed.len() > body.vertices.len() / 2);
    let mut just_outside = body.clone();
    just_outside.vertices.iter_mut().zip(body.normals()).for_each(|(vertex, normal)| vertex.position += normal * 1e-3);
    for (frame, posture) in walk::postures(&rig).iter().enumerate() {
        let (skin, cloth) = (posed(&body, &rig, posture), posed(&outfit, &rig, posture));
        let outside = posed(&just_outside, &rig, posture);
        for &vertex in &dressed {
            let point = skin.vertices[vertex].position;
            let is_covered = is_hit(&cloth, point, (outside.vertices[vertex].position - point).normalize());
            assert!(is_covered, "frame {frame}: {}", body.vertices[vertex].position);
        }
    }
}
