//! Compares what sinew imports from FBX files with what ufbx reads from them.

mod motion;
mod surfaces;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{DAffine3, DVec3};
use sinew::Scene;
use sinew::import::{self, ImportOptions};
use sinew::model::NodeId;

use crate::Result;

/// Each figure's name and its limit. Poses are measured as a part of the scene's size.
const GATES: [(&str, f64); 4] = [("normals", 1e-4), ("UVs", 1e-4), ("on frames", 1e-4), ("between frames", 1e-3)];

#[derive(clap::Args)]
pub struct Args {
    /// FBX files, or folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let files = fbx_files(&args.paths)?;
    let (mut worst, mut misses) = ([0.0f64; 4], 0);
    for file in &files {
        let errors = compare(file).map_err(|error| format!("{}: {error}", file.display()))?;
        for ((error, (name, gate)), worst) in errors.into_iter().zip(GATES).zip(&mut worst) {
            *worst = worst.max(error);
            if error > gate || error.is_nan() {
                println!("{}: {name} {error:.1e}", file.display());
                misses += 1;
            }
        }
    }
    println!("worst of {} files:", files.len());
    worst.iter().zip(GATES).for_each(|(error, (name, gate))| println!("  {name:15} {error:.1e} (limit {gate:.0e})"));
    if misses > 0 { Err(format!("{misses} figures are over their limits").into()) } else { Ok(()) }
}

pub fn fbx_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    files_with(&["fbx"], paths)
}

/// The files with one of the extensions among some files and folders: sorted, and never none.
pub fn files_with(extensions: &[&str], paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), paths.to_vec());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir()?.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted))) {
            files.push(path);
        }
    }
    files.sort();
    if files.is_empty() { Err(format!("no {} file was found", extensions.join(" or ")).into()) } else { Ok(files) }
}

fn compare(file: &Path) -> Result<[f64; 4]> {
    let ours = import::read(file, &ImportOptions::default())?.value;
    let options = ufbx::LoadOpts {
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        ..Default::default()
    };
    let theirs = ufbx::load_memory(&std::fs::read(file)?, options).map_err(|error| format!("{error:?}"))?;
    let pairs = pair_nodes(&ours, &theirs);
    let [normals, uvs] = surfaces::errors(&ours, &theirs, &pairs);
    let [on_frames, between_frames] = motion::errors(&ours, &theirs, &pairs)?;
    Ok([normals, uvs, on_frames, between_frames])
}

/// Our node and ufbx's, for every name that occurs once.
fn pair_nodes(ours: &Scene, theirs: &ufbx::Scene) -> Vec<(NodeId, usize)> {
    let mut by_name = BTreeMap::<&str, Vec<usize>>::new();
    for (index, node) in theirs.nodes.iter().enumerate().filter(|(_, node)| !node.is_root) {
        by_name.entry(&node.element.name).or_default().push(index);
    }
    let unique = by_name.into_iter().filter(|(_, indices)| indices.len() == 1);
    unique.filter_map(|(name, indices)| Some((ours.node_named(name)?, indices[0]))).collect()
}

fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}
