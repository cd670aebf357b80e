//! Plays a folder that `sinew pack` wrote, as a game would, and prints where the character is.
//!
//! `cargo run -p sinew-formats --example play -- FOLDER`

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use sinew_formats::glam::{Affine3A, Vec3};
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Clip, Outfit, Pose, Rig, Skin};

const STEPS: u32 = 8;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type File = (String, Vec<u8>);

fn main() -> ExitCode {
    let Some(folder) = std::env::args_os().nth(1) else {
        eprintln!("usage: play FOLDER");
        return ExitCode::from(2);
    };
    play(Path::new(&folder)).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn play(folder: &Path) -> Result<()> {
    let (rigs, skins, clips) = (read(folder, "rig")?, read(folder, "skin")?, read(folder, "clip")?);
    let [rig] = &parse_all(&rigs, Rig::parse)?[..] else {
        return Err(format!("{} must hold one .rig file", folder.display()).into());
    };
    let skins = parse_all(&skins, |bytes| Skin::parse(bytes, rig))?;
    let clips = parse_all(&clips, |bytes| Clip::parse(bytes, rig))?;
    println!("{} joints, {} skins, {} clips", rig.joints().len(), skins.len(), clips.len());

    let mut character = Character::new(rig, &skins)?;
    for clip in &clips {
        println!("{:?}, {:.2} s", clip.name(), clip.duration());
        let step = clip.duration() / f64::from(STEPS);
        for seconds in (0..=STEPS).map(|number| step * f64::from(number)) {
            let [low, high] = character.bounds_at(clip, seconds);
            println!("  {seconds:6.2} s  from {low:.3} to {high:.3}");
            for event in clip.events_between(seconds, seconds + step) {
                println!("  {:6.2} s  event {:?}", event.seconds, event.name);
            }
        }
    }
    Ok(())
}

fn read(folder: &Path, extension: &str) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(|cause| format!("{}: {cause}", folder.display()))? {
        let path = entry?.path();
        if path.extension().is_some_and(|own| own == extension) {
            files.push((path.display().to_string(), std::fs::read(path)?));
        }
    }
    files.sort();
    Ok(files)
}

fn parse_all<'a, T, E: Error>(
    files: &'a [File],
    parse: impl Fn(&'a [u8]) -> std::result::Result<T, E>,
) -> Result<Vec<T>> {
    files.iter().map(|(name, bytes)| parse(bytes).map_err(|cause| format!("{name}: {cause}").into())).collect()
}

/// Everything that a frame needs, allocated once.
struct Character<'a> {
    rig: &'a Rig,
    pose: Pose,
    joint_to_model: Vec<Affine3A>,
    outfit: Outfit<'a>,
    skinners: Vec<Skinner<'a>>,
}

impl<'a> Character<'a> {
    fn new(rig: &'a Rig, skins: &[Skin<'a>]) -> Result<Self> {
        let mut outfit = Outfit::new(rig);
        skins.iter().try_for_each(|skin| outfit.put_on(skin))?;
        let joint_to_model = vec![Affine3A::IDENTITY; rig.joints().len()];
        Ok(Self {
            rig,
            pose: Pose::new(rig),
            joint_to_model,
            outfit,
            skinners: skins.iter().map(Skinner::new).collect(),
        })
    }

    /// The box round the skinned vertices, or round the joints if there are no skins.
    fn bounds_at(&mut self, clip: &Clip, seconds: f64) -> [Vec3; 2] {
        clip.sample(seconds, &mut self.pose);
        self.rig.local_to_model(&self.pose, &mut self.joint_to_model);
        self.outfit.update(&self.joint_to_model);

        let mut bounds = [Vec3::INFINITY, Vec3::NEG_INFINITY];
        let mut include = |point: Vec3| bounds = [bounds[0].min(point), bounds[1].max(point)];
        if self.skinners.is_empty() {
            self.joint_to_model.iter().for_each(|joint| include(joint.translation.into()));
        }
        for (part, skinner) in self.outfit.parts().iter().zip(&mut self.skinners) {
            // A game would upload these matrices and weights, and leave the rest to its vertex shader.
            let weights = part.morph_weights(&self.pose);
            for primitive in skinner.pose(Skinning::Linear, part.mesh_to_model(), weights) {
                primitive.positions.iter().copied().for_each(&mut include);
            }
        }
        bounds
    }
}
