//! The files in `samples/`.

mod figure;
mod handshake;
mod head;
mod moves;
mod palette;
#[cfg(test)]
mod tests;
mod walk;
mod wardrobe;

use std::path::PathBuf;

use sinew::Scene;
use sinew::model::{Morph, MorphClass};

use crate::Result;
use crate::modelling::assembly::{Assembly, Target};
use crate::modelling::convention::Convention;
use crate::modelling::rig::{Proportions, Rig, Side};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");

/// Taller and longer in the leg than the body, and in a T-pose.
const WALKER: Proportions = Proportions {
    hip_height: 1.0,
    hip_half_width: 0.095,
    neck_height: 1.56,
    shoulder_half_width: 0.2,
    upper_arm: 0.31,
    forearm: 0.27,
    arm_droop: 0.0,
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write to
    #[arg(short, long, value_name = "DIR", default_value = FOLDER)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    for (name, scene) in files() {
        let written = sinew::export::write(&scene, args.output.join(name))?;
        written.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        println!("{name}: {} bytes", args.output.join(name).metadata()?.len());
    }
    Ok(())
}

fn files() -> [(&'static str, Scene); 8] {
    let rig = Rig::humanoid(figure::PROPORTIONS);
    let (body, walk) = (body(&rig).scene, walk());
    [
        ("body.fbx", body.clone()),
        ("trousers.fbx", trousers(&rig).scene),
        ("walk.fbx", walk.clone()),
        ("body.glb", body),
        ("jacket.glb", jacket(&mut rig.clone()).scene),
        ("walk.glb", walk),
        ("greetings.glb", greetings()),
        ("game/moves.glb", moves()),
    ]
}

fn body(rig: &Rig) -> Assembly {
    let below_the_neck = wardrobe::underclothes(rig, &figure::surface(rig));
    let [open, shut] = [0.0, 1.0].map(|blink| {
        let mut surface = below_the_neck.clone();
        surface.append(head::surface(rig, blink));
        surface
    });
    let mut blink = Morph::new("blink", 0.0);
    blink.class = MorphClass::Expression;
    let blink = Target { morph: blink, positions: shut.vertices.iter().map(|vertex| vertex.position).collect() };
    let mut assembly = Assembly::new(rig, Convention::Unreal);
    assembly.add_mesh("Body", &open, &[figure::stout(&open), blink]);
    assembly
}

fn jacket(rig: &mut Rig) -> Assembly {
    let surface = wardrobe::jacket(rig, &figure::surface(rig));
    let mut assembly = Assembly::for_surface(rig, Convention::Unreal, &surface);
    assembly.add_mesh("Jacket", &surface, &[figure::stout(&surface)]);
    assembly
}

fn trousers(rig: &Rig) -> Assembly {
    let surface = wardrobe::trousers(rig, &figure::surface(rig));
    let mut assembly = Assembly::new(rig, Convention::Mixamo);
    assembly.add_mesh("Trousers", &surface, &[figure::stout(&surface)]);
    assembly
}

fn walker() -> Rig {
    let mut rig = Rig::humanoid(WALKER);
    rig.add_end("head", "head_end".to_owned());
    Side::BOTH.into_iter().for_each(|side| rig.add_end(&side.name("ball"), side.name("ball_end")));
    rig
}

/// For each greeting, a host who stands and a guest who walks up.
fn greetings() -> Scene {
    let rig = walker();
    let mut assembly = Assembly::new(&rig, Convention::Plain);
    for greeting in handshake::GREETINGS {
        for (role, walk) in [("host", 0.0), ("guest", 1.0)] {
            let name = format!("{}-{role}", greeting.name);
            assembly.add_clip(&name, handshake::FRAME_RATE, &greeting.postures(&rig, walk));
        }
    }
    with_single_keys(assembly.scene)
}

fn moves() -> Scene {
    let rig = walker();
    let mut assembly = Assembly::new(&rig, Convention::Plain);
    assembly.add_clip("idle", walk::FRAME_RATE, &moves::idle(&rig));
    assembly.add_clip("run", walk::FRAME_RATE, &moves::run(&rig));
    with_single_keys(assembly.scene)
}

/// One key serves a joint that holds still.
fn with_single_keys(mut scene: Scene) -> Scene {
    for track in scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        let first = track.key(0).to_vec();
        if track.values.iter().zip(first.iter().cycle()).all(|(a, b)| (a - b).abs() < 1e-6) {
            (track.times, track.values) = ([0.0].into(), first);
        }
    }
    scene
}

fn walk() -> Scene {
    let rig = walker();
    let mut assembly = Assembly::new(&rig, Convention::Plain);
    assembly.add_clip("walk", walk::FRAME_RATE, &walk::postures(&rig));
    assembly.scene
}
