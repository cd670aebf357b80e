//! How long a six-part look takes to stack, hide and merge, and how that grows with its triangles.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use sinew::Scene;
use sinew::glam::Vec3;
use sinew::model::{Influence, Influences, Primitive};
use sinew::wardrobe::{MergeOptions, merge};

use super::library::{Dressed, Library};
use super::verdict;
use crate::Result;

/// The body, and then the layers from the innermost.
const LOOK: [&str; 7] = [
    "Superhero_Female_FullBody",
    "Female_Ranger_Legs",
    "Female_Ranger_Feet",
    "Female_Peasant_Body",
    "Female_Ranger_Body",
    "Hair_Long",
    "Male_Ranger_Head_Hood",
];
/// How many times as long stacking may take as another build takes to push out and hide.
const MOST_SLOWDOWN: f64 = 3.0;
const RUNS: usize = 3;
const MOST_GROWTH: f64 = 15.0;

pub fn measure(library: &Library, other: Option<&Path>) -> Result<usize> {
    Ok(other.map_or(Ok(0), |other| against(library, other))? + growth(library)?)
}

/// Whole commands, from the files to a GLB. This build's `sinew` lies beside the running program.
fn against(library: &Library, other: &Path) -> Result<usize> {
    let (folder, own) = (tempfile::tempdir()?, std::env::current_exe()?.with_file_name("sinew"));
    let files = LOOK.iter().map(|stem| library.path(stem)).collect::<Result<Vec<_>>>()?;
    let time = |program: &Path, flags: &[&str]| -> Result<f64> {
        let (start, mut command) = (Instant::now(), Command::new(program));
        command.arg("rebind").args(&files).args(flags).args(["--hide-body", "-o"]).arg(folder.path().join("look.glb"));
        match command.output()?.status.success() {
            true => Ok(start.elapsed().as_secs_f64()),
            false => Err(format!("{} could not dress the look", program.display()).into()),
        }
    };
    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..RUNS {
        (ours, theirs) = (ours.min(time(&own, &["--stack"])?), theirs.min(time(other, &["--push-out", "4mm"])?));
    }
    print!("stacking takes {ours:.2} s, {:.2} times the other build's push-out", ours / theirs);
    Ok(verdict(ours / theirs <= MOST_SLOWDOWN))
}

fn growth(library: &Library) -> Result<usize> {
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
        let _ = merge(&mut Dressed::stacked(&scenes[0], &scenes[1..])?.scene, &merging)?;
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
