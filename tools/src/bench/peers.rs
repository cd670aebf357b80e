//! Times sinew against ufbx in this process, and against FBX2glTF and assimp as whole processes.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use sinew::import::{self, ImportOptions};

use super::{Cost, fastest, geometric_mean, judge, sinew_program, verdict};
use crate::Result;
use crate::compare::fbx_files;

#[derive(clap::Args)]
pub struct Args {
    /// FBX files, or folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Leave out smaller files
    #[arg(long, default_value_t = 200)]
    min_kb: u64,
    /// Each time is the best of this many runs
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// The FBX2glTF program, from the npm package `fbx2gltf`
    #[arg(long)]
    fbx2gltf: Option<PathBuf>,
    /// The assimp program, from the Debian package `assimp-utils`
    #[arg(long)]
    assimp: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let (sinew, scratch) = (sinew_program()?, tempfile::tempdir()?);
    let (output, stem) = (scratch.path().join("out.glb"), scratch.path().join("out"));
    let mut ratios: [Vec<f64>; 4] = Default::default();
    println!("{:44}{:>10}{:>10}{:>10}{:>10}{:>10}", "milliseconds", "load", "ufbx", "convert", "FBX2glTF", "assimp");
    for file in fbx_files(&args.paths)? {
        if file.metadata()?.len() <= args.min_kb * 1024 {
            continue;
        }
        let (load, ufbx) =
            (fastest(args.runs, || load_with_sinew(&file))?, fastest(args.runs, || load_with_ufbx(&file))?);
        let ours = Cost::of_converting(&sinew, &file, &output, args.runs)?;
        // FBX2glTF unpacks embedded textures beside its input. A file that a peer refuses is left out of its mean.
        let copy = scratch.path().join("in.fbx");
        std::fs::write(&copy, std::fs::read(&file)?)?;
        let peer = |program: &Option<PathBuf>, words: &[&_]| Cost::of(program.as_ref()?, words, args.runs).ok();
        let fbx2gltf =
            peer(&args.fbx2gltf, &["-b".as_ref(), "-i".as_ref(), copy.as_ref(), "-o".as_ref(), stem.as_ref()]);
        let assimp = peer(&args.assimp, &["export".as_ref(), file.as_ref(), output.as_ref(), "-fglb2".as_ref()]);

        ratios[0].push(ufbx / load);
        ratios[1].extend(fbx2gltf.map(|peer| peer.seconds / ours.seconds));
        ratios[2].extend(assimp.map(|peer| peer.seconds / ours.seconds));
        ratios[3].extend(assimp.map(|peer| peer.peak_bytes / ours.peak_bytes));
        let times =
            [Some(load), Some(ufbx), Some(ours.seconds), fbx2gltf.map(|c| c.seconds), assimp.map(|c| c.seconds)];
        let cells =
            times.map(|time| time.map_or_else(|| format!("{:>10}", "-"), |time| format!("{:10.2}", time * 1e3)));
        println!("{:44}{}", file.file_name().unwrap_or_default().to_string_lossy(), cells.concat());
    }
    let targets = [
        ("ufbx's time over ours", 1.0, true),
        ("FBX2glTF's time over ours", 15.0, args.fbx2gltf.is_some()),
        ("assimp's time over ours", 4.0, args.assimp.is_some()),
        ("assimp's memory over ours", 1.0, args.assimp.is_some()),
    ];
    let mut all_hold = true;
    for (ratios, (name, least, _)) in ratios.iter().zip(targets).filter(|(_, (.., asked))| *asked) {
        all_hold &= judge(&format!("{name}, {} files", ratios.len()), geometric_mean(ratios), least..=f64::INFINITY);
    }
    verdict(all_hold)
}

/// ufbx does not open textures, so neither does this.
fn load_with_sinew(file: &Path) -> Result<()> {
    let mut options = ImportOptions::default();
    options.parts.textures = false;
    black_box(import::read(file, &options)?.value);
    Ok(())
}

fn load_with_ufbx(file: &Path) -> Result<()> {
    let scene = ufbx::load_file(&file.to_string_lossy(), Default::default()).map_err(|error| format!("{error:?}"))?;
    for stack in &scene.anim_stacks {
        black_box(ufbx::bake_anim(&scene, &stack.anim, Default::default()).map_err(|error| format!("{error:?}"))?);
    }
    Ok(())
}
