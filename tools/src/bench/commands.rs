//! Runs every command that reads models on a character of a usual size, and on one with ten times as many of something.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sinew::{Scene, export, import, pipeline};

use super::grown::Dimension;
use super::{Cost, judge, sinew_program, verdict};
use crate::Result;

/// Ten times the input may take this many times the time or the memory, which allows for sorting and for caches.
const MAX_GROWTH: f64 = 15.0;

/// Each runs in a folder that has the samples, and the grown character as `art/hero.glb`.
const COMMANDS: [(&str, &str); 18] = [
    ("skeleton", "skeleton art/hero.glb"),
    ("inspect", "inspect art/hero.glb"),
    ("check", "check art/hero.glb"),
    ("convert to GLB", "convert art/hero.glb -o out.glb"),
    ("convert to FBX", "convert art/hero.glb -o out.fbx"),
    ("convert from FBX", "convert hero.fbx -o out.glb"),
    ("diff", "diff art/hero.glb art/hero.glb"),
    ("fits", "fits art/hero.glb art/hero.glb"),
    ("map", "map walk.glb art/hero.glb"),
    ("rebind --hide-body", "rebind art/hero.glb jacket.glb --hide-body -o out.glb"),
    ("retarget from", "retarget art/hero.glb --to walk.glb -o out.glb"),
    ("retarget onto", "retarget walk.glb --to art/hero.glb -o out.glb"),
    ("pair", "pair pair.toml -o out.glb"),
    ("pack", "pack art/hero.glb -o packed"),
    ("preview", "preview art/hero.glb -o out.html"),
    ("init", "init art"),
    ("jobs", "jobs"),
    ("build", "build --force"),
];
const MANIFEST: &str = "[characters.hero]\nbody = 'art/hero.glb'\noutfits = ['jacket.glb']\nclips = ['walk.glb']";
const INTERACTION: &str = "[roles.a]\nfile = 'art/hero.glb'\ncharacter = 'art/hero.glb'\n\
    [roles.b]\nfile = 'art/hero.glb'\ncharacter = 'body.glb'\n\
    [sets.both.roles]\na.clip = 'stride'\nb = { clip = 'stride', mesh-to-scene = { x = '1m' } }";

#[derive(clap::Args)]
pub struct Args {
    /// Grow only these [default: all]
    #[arg(long, value_delimiter = ',')]
    grow: Vec<Dimension>,
    /// Run only the commands whose names hold this text
    #[arg(long, value_name = "TEXT", default_value = "")]
    command: String,
    /// Multiply both sizes by this
    #[arg(long, value_name = "N", default_value_t = 1)]
    times: usize,
    /// How many times to run each; the fastest counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The command to measure [default: this build's]
    #[arg(long, value_name = "PROGRAM")]
    sinew: Option<PathBuf>,
    /// Make the inputs in this new folder and leave them there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let sinew = args.sinew.as_ref().map_or_else(sinew_program, |program| Ok(program.canonicalize()?))?;
    let scratch = tempfile::tempdir()?;
    args.keep.iter().try_for_each(fs::create_dir)?;
    let root = args.keep.as_deref().unwrap_or(scratch.path()).canonicalize()?;
    let hero = walking_body(&root)?;
    let all = <Dimension as clap::ValueEnum>::value_variants();
    let mut all_hold = true;
    for dimension in if args.grow.is_empty() { all } else { &args.grow } {
        let sizes = [1, 10].map(|factor| factor * args.times * dimension.usual());
        let folders = sizes.map(|size| root.join(format!("{dimension:?}-{size}").to_lowercase()));
        for (folder, size) in folders.iter().zip(sizes) {
            write_inputs(folder, &dimension.grow(hero.clone(), size))?;
        }
        println!("{dimension:?}: {} and {}", sizes[0], sizes[1]);
        for (name, line) in COMMANDS.iter().filter(|(name, _)| name.contains(&args.command)) {
            let words: Vec<_> = line.split(' ').map(OsStr::new).collect();
            let cost_in = |folder: &Path| {
                env::set_current_dir(folder)?;
                // `init` replaces no manifest.
                Cost::after(&|| drop(fs::remove_file("art/sinew.toml")), &sinew, &words, args.runs.into()).map_err(
                    |error| Box::<dyn std::error::Error>::from(format!("`{line}` in {}: {error}", folder.display())),
                )
            };
            let (usual, large) = (cost_in(&folders[0])?, cost_in(&folders[1])?);
            let time = format!("  {name}, {:.2} s", large.seconds);
            all_hold &= judge(&time, large.seconds / usual.seconds, 0.0..=MAX_GROWTH);
            let memory = format!("  {name}, {:.0} MB", large.peak_bytes / 1e6);
            all_hold &= judge(&memory, large.peak_bytes / usual.peak_bytes, 0.0..=MAX_GROWTH);
        }
    }
    verdict(all_hold)
}

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples").join(name)
}

/// The sample body with the sample walk, as `stride`.
fn walking_body(folder: &Path) -> Result<Scene> {
    let file = folder.join("walking.glb");
    let _ = pipeline::retarget(&[sample("walk.glb")], &[sample("body.glb")], &file, &Default::default())?;
    let mut hero = import::read(&file, &Default::default())?.value;
    "stride".clone_into(&mut hero.clips[0].name);
    Ok(hero)
}

fn write_inputs(folder: &Path, hero: &Scene) -> Result<()> {
    for name in ["art/hero.glb", "hero.fbx"] {
        let _ = export::write(hero, folder.join(name))?;
    }
    for name in ["body.glb", "jacket.glb", "walk.glb"] {
        fs::copy(sample(name), folder.join(name))?;
    }
    fs::write(folder.join("sinew.toml"), MANIFEST)?;
    Ok(fs::write(folder.join("pair.toml"), INTERACTION)?)
}
