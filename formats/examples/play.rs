//! Plays a folder that `sinew pack` wrote, as a game would, and prints where the character is.
//!
//! `cargo run -p sinew-formats --example play -- FOLDER`

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use sinew_formats::glam::{Affine3A, Vec3};
use sinew_formats::{Clip, Pose, Rig, Skin};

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

    let mut character = Character::new(rig, &skins);
    for clip in &clips {
        println!("{:?}, {:.2} s", clip.name(), clip.duration());
        let step = clip.duration() / f64::from(STEPS);
        for seconds in (0..=STEPS).map(|number| step * f64::from(number)) {
            let [low, high] = character.bounds_at(clip, seconds);
            println!("  {seconds:6.2} s  from {low:.3} to {high:.3}");
            for event in clip.events().iter().filter(|event| (seconds..seconds + step).contains(&event.seconds)) {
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
    skins: &'a [Skin<'a>],
    pose: Pose,
    joint_to_model: Vec<Affine3A>,
    mesh_to_model: Vec<Affine3A>,
    vertices: Vec<Vec3>,
}

impl<'a> Character<'a> {
    fn new(rig: &'a Rig, skins: &'a [Skin<'a>]) -> Self {
        let bindings = skins.iter().map(|skin| skin.bindings.len()).max().unwrap_or(0);
        let vertices =
            skins.iter().flat_map(|skin| &skin.primitives).map(|part| part.vertex_count()).max().unwrap_or(0);
        Self {
            rig,
            skins,
            pose: Pose::new(rig),
            joint_to_model: vec![Affine3A::IDENTITY; rig.joints().len()],
            mesh_to_model: vec![Affine3A::IDENTITY; bindings],
            vertices: vec![Vec3::ZERO; vertices],
        }
    }

    /// The box round the skinned vertices, or round the joints if there are no skins.
    fn bounds_at(&mut self, clip: &Clip, seconds: f64) -> [Vec3; 2] {
        clip.sample(seconds, &mut self.pose);
        self.rig.local_to_model(&self.pose, &mut self.joint_to_model);

        let mut bounds = [Vec3::INFINITY, Vec3::NEG_INFINITY];
        let mut include = |point: Vec3| bounds = [bounds[0].min(point), bounds[1].max(point)];
        if self.skins.is_empty() {
            self.joint_to_model.iter().for_each(|joint| include(joint.translation.into()));
        }
        for skin in self.skins {
            // A game would upload these matrices and weights, and leave the rest to its vertex shader.
            skin.skinning_matrices(&self.joint_to_model, &mut self.mesh_to_model);
            let weights = skin.morphs.iter().map(|morph| morph.weight_in(&self.pose));
            for primitive in &skin.primitives {
                primitive.pose_vertices(weights.clone(), &self.mesh_to_model, &mut self.vertices);
                self.vertices[..primitive.vertex_count()].iter().copied().for_each(&mut include);
            }
        }
        bounds
    }
}
