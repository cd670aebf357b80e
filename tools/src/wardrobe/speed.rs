//! How long a five-part look takes to dress, hide and merge, and how that grows with its triangles.

use std::time::Instant;

use sinew::Scene;
use sinew::glam::Vec3;
use sinew::model::{Influence, Influences, Primitive};
use sinew::wardrobe::{MergeOptions, merge};

use super::library::{Dressed, Library};
use super::verdict;
use crate::Result;

const LOOK: [&str; 6] = [
    "Superhero_Female_FullBody",
    "Female_Ranger_Body",
    "Female_Ranger_Arms",
    "Female_Ranger_Legs",
    "Female_Ranger_Feet",
    "Hair_Long",
];
const MOST_GROWTH: f64 = 15.0;

pub fn measure(library: &Library) -> Result<usize> {
    let mut scenes = library.read_all(&LOOK)?;
    let small = best_time(&scenes)?;
    for primitive in scenes.iter_mut().flat_map(|scene| &mut scene.meshes).flat_map(|mesh| &mut mesh.primitives) {
        *primitive = with_ten_times_the_triangles(primitive);
    }
    let growth = best_time(&scenes)? / small;
    print!("ten times the triangles take {growth:.1} times as long");
    Ok(verdict(growth <= MOST_GROWTH))
}

fn best_time(scenes: &[Scene]) -> Result<f64> {
    let (mut best, mut merging) = (f64::MAX, MergeOptions::default());
    merging.merge = true;
    for _ in 0..2 {
        let start = Instant::now();
        let _ = merge(&mut Dressed::together(&scenes[0], &scenes[1..])?.scene, &merging)?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    let triangles: usize = scenes.iter().flat_map(|scene| &scene.meshes).map(|mesh| mesh.triangle_count()).sum();
    println!("{triangles} triangles: {best:.2} s on {} cores", std::thread::available_parallelism()?);
    Ok(best)
}

/// Cuts each triangle into nine, and the middle of every second one into three more.
fn with_ten_times_the_triangles(coarse: &Primitive) -> Primitive {
    /// In ninths of each corner.
    const POINTS: [[u8; 3]; 11] = [
        [9, 0, 0],
        [6, 3, 0],
        [6, 0, 3],
        [3, 6, 0],
        [3, 3, 3],
        [3, 0, 6],
        [0, 9, 0],
        [0, 6, 3],
        [0, 3, 6],
        [0, 0, 9],
        [5, 2, 2],
    ];
    const OUTER: [[u32; 3]; 8] =
        [[0, 1, 2], [1, 3, 4], [2, 4, 5], [3, 6, 7], [3, 7, 4], [4, 7, 8], [4, 8, 5], [5, 8, 9]];
    const MIDDLES: [&[[u32; 3]]; 2] = [&[[1, 4, 2]], &[[1, 4, 10], [4, 2, 10], [2, 1, 10]]];
    let (mut fine, mut weights) = (Primitive::default(), Vec::new());
    for (number, corners) in coarse.triangles().iter().enumerate() {
        let first = fine.positions.len() as u32;
        fine.indices.extend(OUTER.iter().chain(MIDDLES[number % 2]).flatten().map(|point| first + point));
        for point in &POINTS[..10 + number % 2] {
            let barycentrics = [0, 1, 2].map(|corner| (corners[corner] as usize, f32::from(point[corner]) / 9.0));
            fine.positions
                .push(barycentrics.iter().map(|&(vertex, weight)| coarse.positions[vertex] * weight).sum::<Vec3>());
            let influences = barycentrics.into_iter().flat_map(|(vertex, weight)| {
                coarse
                    .influences
                    .of(vertex)
                    .iter()
                    .map(move |influence| Influence { weight: influence.weight * weight, ..*influence })
            });
            weights.push(influences.collect::<Vec<_>>());
        }
    }
    (fine.influences, fine.material) = (Influences::from_vertices(weights), coarse.material);
    fine
}
