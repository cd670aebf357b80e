//! How close transferred weights come to the artist's.

use sinew::Scene;
use sinew::glam::DVec3;
use sinew::model::{Node, NodeId, Pose, Transform};

use super::library::{Dressed, Library};
use super::verdict;
use crate::Result;

const MOST_PERCENT_OF_HEIGHT: f64 = 0.5;

const GARMENTS: [(&str, [&str; 5]); 2] = [
    ("Male", ["Peasant_Arms", "Peasant_Body", "Peasant_Legs", "Peasant_Feet", "Ranger_Body"]),
    ("Female", ["Ranger_Arms", "Ranger_Body", "Ranger_Legs", "Ranger_Feet", "Peasant_Body"]),
];

pub fn measure(library: &Library) -> Result<usize> {
    println!("mean distance from the artist's version, as a fraction of the body's height");
    let mut misses = 0;
    for (sex, garments) in GARMENTS {
        let figure = library.figure(sex)?;
        for name in garments.map(|garment| format!("{sex}_{garment}")) {
            let artists = Dressed::new(&figure.body, &[library.read(&name)?], |_| ())?;
            let ours = Dressed::new(&figure.body, &[stripped(&artists)], |fit| fit.transfer_weights = true)?;
            let heights =
                vertices(&artists.scene, &artists.report.body, &artists.scene.rest_pose()).into_iter().map(|at| at.y);
            let height = heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min);
            print!("  {name:<20}");
            let mut worst: f64 = 0.0;
            for clip in &figure.clips {
                let gaps = clip.frame_times().into_iter().flat_map(|seconds| {
                    let [a, b] = [&artists, &ours]
                        .map(|look| vertices(&look.scene, &look.parts, &look.scene.pose_at(clip, seconds)));
                    a.into_iter().zip(b).map(|(a, b)| a.distance(b))
                });
                let (sum, count) = gaps.fold((0.0, 0.0), |(sum, count), gap| (sum + gap, count + 1.0));
                let percent = 100.0 * sum / count / height;
                print!("  {} {percent:.3}%", clip.name);
                worst = worst.max(percent);
            }
            misses += verdict(worst <= MOST_PERCENT_OF_HEIGHT);
        }
    }
    Ok(misses)
}

fn vertices(scene: &Scene, nodes: &[NodeId], pose: &Pose) -> Vec<DVec3> {
    let node_to_world = scene.node_to_world(pose);
    nodes.iter().flat_map(|&node| scene.posed_vertices(node, pose, &node_to_world)).collect()
}

/// The garment as it lies on the body, with no weights and no skeleton.
fn stripped(look: &Dressed) -> Scene {
    let mut bare = Scene::default();
    for (_, mesh, _) in look.scene.mesh_instances().filter(|(node, ..)| look.parts.contains(node)) {
        let (mut node, mut mesh) = (Node::new(&mesh.name, None, Transform::IDENTITY), mesh.clone());
        mesh.primitives
            .iter_mut()
            .for_each(|primitive| (primitive.influences, primitive.material) = Default::default());
        node.mesh = Some(bare.meshes.len());
        bare.meshes.push(mesh);
        bare.nodes.push(node);
    }
    bare
}
