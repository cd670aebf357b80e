//! Exports a corpus's skinned files to FBX, and reads them back with other tools.

#[path = "../../../src/io/tests/fbx_export/read_back.rs"]
mod read_back;

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use sinew::Scene;
use sinew::import::{self, ImportOptions};

use crate::Result;
use crate::compare::files_with;

/// As a fraction of the scene's size.
const LIMIT: f64 = 1e-4;

#[derive(clap::Args)]
pub struct Args {
    /// Model files, or folders to search for them
    #[arg(required = true, value_name = "CORPUS")]
    paths: Vec<PathBuf>,
    /// The FBX2glTF program, in which each exported file must open too
    #[arg(long, value_name = "PATH")]
    fbx2gltf: Option<PathBuf>,
}

/// What became of one skinned file.
struct Outcome {
    error: f64,
    frames: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let files = files_with(&["fbx", "glb", "gltf", "vrm", "vrma"], &args.paths)?;
    let survey = |file: &PathBuf| survey(file, args.fbx2gltf.as_deref()).map_err(|miss| miss.to_string()).transpose();
    let outcomes: Vec<_> = files.par_iter().filter_map(|file| Some((file, survey(file)?))).collect();
    let (mut misses, mut frames, mut worst) = (0, 0, (0.0, Path::new("")));
    for (file, outcome) in &outcomes {
        match outcome {
            Ok(outcome) => {
                frames += outcome.frames;
                worst = if outcome.error >= worst.0 { (outcome.error, file) } else { worst };
            }
            Err(miss) => {
                println!("{}: {miss}", file.display());
                misses += 1;
            }
        }
    }
    let readers = if args.fbx2gltf.is_some() { "ufbx and FBX2glTF" } else { "ufbx alone" };
    println!(
        "{} of {} skinned files, with {frames} frames, pass in {readers}",
        outcomes.len() - misses,
        outcomes.len()
    );
    if misses < outcomes.len() {
        println!("worst of those: {:.1e} of its size (limit {LIMIT:.0e}), in {}", worst.0, worst.1.display());
    }
    match (misses, outcomes.len()) {
        (_, 0) => Err("no file has a skinned mesh".into()),
        (0, _) => Ok(()),
        _ => Err(format!("{misses} files miss").into()),
    }
}

/// `None` for a file with no skinned mesh. One that cannot be read is a miss.
fn survey(file: &Path, fbx2gltf: Option<&Path>) -> Result<Option<Outcome>> {
    let scene = import::read(file, &ImportOptions::default())?.value;
    if !has_skinned_faces(&scene) {
        return Ok(None);
    }
    // FBX2glTF unpacks textures beside its input.
    let scratch = tempfile::tempdir()?;
    let exported = scratch.path().join("exported.fbx");
    let _ = sinew::export::write(&scene, &exported)?;
    let fbx = read_back::load(&std::fs::read(&exported)?)?;
    let error = read_back::largest_error(&scene, &fbx)?;
    if error > LIMIT {
        return Err(format!("ufbx puts a point {error:.1e} of the size away").into());
    }
    if let Some(program) = fbx2gltf {
        open_in_fbx2gltf(program, &exported)?;
    }
    Ok(Some(Outcome { error, frames: scene.clips.iter().map(|clip| clip.frame_times().len()).sum() }))
}

fn has_skinned_faces(scene: &Scene) -> bool {
    scene.mesh_instances().any(|(_, mesh, skin)| skin.is_some() && mesh.triangle_count() > 0)
}

fn open_in_fbx2gltf(program: &Path, exported: &Path) -> Result<()> {
    let converted = exported.with_extension("glb");
    let run =
        Command::new(program).arg("--binary").arg("--input").arg(exported).arg("--output").arg(&converted).output();
    let run = run.map_err(|cause| format!("cannot run {}: {cause}", program.display()))?;
    if !run.status.success() {
        return Err(format!("FBX2glTF fails ({}): {}", run.status, String::from_utf8_lossy(&run.stderr).trim()).into());
    }
    // Only the list of nodes is read, so that a flaw in what FBX2glTF writes is not taken for one in what it read.
    let glb = std::fs::read(&converted).map_err(|_| "FBX2glTF wrote no file")?;
    let json = glb.get(20..).ok_or("FBX2glTF wrote an empty file")?;
    let document = serde_json::Deserializer::from_slice(json).into_iter::<serde_json::Value>().next().transpose()?;
    let nodes = document.as_ref().and_then(|document| document["nodes"].as_array());
    if nodes.is_some_and(|nodes| nodes.iter().any(|node| node.get("skin").is_some())) {
        Ok(())
    } else {
        Err("FBX2glTF finds no skinned mesh".into())
    }
}
