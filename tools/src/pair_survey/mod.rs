//! Retargets pairs onto characters of different sizes, and judges the written files apart from sinew's own report.

mod played;

use std::f64::consts::{FRAC_PI_2, PI};
use std::path::{Path, PathBuf};

use glam::{DAffine3, DQuat, DVec3};
use played::{Body, Played};
use sinew::import::{self, ImportOptions};
use sinew::pair::PairOptions;
use sinew::{Scene, pipeline, retarget};

use crate::Result;

const CHARACTERS: [[&str; 2]; 5] = [
    ["mesh2motion/human-bunny.glb", "mesh2motion/human-male.glb"],
    ["mesh2motion/human-male.glb", "vrm/cryptovoxels.vrm"],
    ["rocketbox/Female_Adult_01.fbx", "mesh2motion/human-zombie.glb"],
    ["kaykit-gltf/Knight.glb", "rocketbox/Female_Adult_01.fbx"],
    ["quaternius-gltf/base/Superhero_Male_FullBody.gltf", "khronos/CesiumMan/cesium_man.gltf"],
];
/// The taller's height over the shorter's.
const LEAST_DIFFERENCE: f64 = 1.2;
/// In arm lengths. Wrists that are closer than this in the source touch.
const TOUCHING: f64 = 0.5;
/// On the mean error of the distance between such wrists: in metres, and as a fraction of that with each retargeted alone.
const MOST_ERROR: f64 = 0.02;
const MOST_SHARE: f64 = 0.25;
/// In leg lengths a second, as for retargeting.
const MOST_SLIDE: f64 = 0.01;
/// Of a limb's bone, as a fraction of its length.
const MOST_STRETCH: f64 = 0.01;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds cmu-bvh and the characters' folders
    corpus: PathBuf,
    /// Keep the interaction files and the results in this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Try only these two characters, named from the corpus's folder
    #[arg(long, num_args = 2, value_name = "FILE")]
    characters: Vec<String>,
}

/// One role's clip, and how far along +z it starts, turned to face the origin. At 0 it is not turned.
struct Source {
    file: PathBuf,
    clip: Option<&'static str>,
    ahead: f64,
}

impl Source {
    fn clip_to_scene(&self, scale: f64) -> DAffine3 {
        let rotation = DQuat::from_rotation_y(if self.ahead > 0.0 { PI } else { 0.0 });
        DAffine3::from_rotation_translation(rotation, DVec3::Z * self.ahead * scale)
    }

    fn keys(&self) -> String {
        let clip = self.clip.map(|clip| format!("clip = '{clip}'\n")).unwrap_or_default();
        let placement = format!("mesh-to-scene = {{ z = '{}m', yaw = 180 }}\n", self.ahead);
        format!("file = {}\n{clip}{}", quoted(&self.file), if self.ahead > 0.0 { &placement } else { "" })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (scratch, corpus) = (tempfile::tempdir()?, std::path::absolute(&args.corpus)?);
    let folder = args.output.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(folder)?;
    let dancer = |name: &str| Source { file: corpus.join("cmu-bvh").join(name), clip: None, ahead: 0.0 };
    let greeter =
        |clip, ahead| Source { file: Path::new(crate::samples::FOLDER).join("greetings.glb"), clip: Some(clip), ahead };
    let scenes = [
        ("salsa", [dancer("60_10_scaled.bvh"), dancer("61_10_scaled.bvh")]),
        ("handshake", [greeter("shake-host", 0.0), greeter("shake-guest", 1.9)]),
    ];
    let pairs = if let [first, second] = &args.characters[..] { vec![[&**first, second]] } else { CHARACTERS.to_vec() };
    let mut misses = 0;
    for files in pairs.iter().map(|pair| pair.map(|name| corpus.join(name))) {
        let bodies = [Body::of(read(&files[0])?)?, Body::of(read(&files[1])?)?];
        let [first, second] = files.each_ref().map(|file| file.file_stem().unwrap_or_default().to_string_lossy());
        let heights = bodies.each_ref().map(Body::height);
        let difference = heights[0].max(heights[1]) / heights[0].min(heights[1]);
        println!(
            "{first} ({:.2} m) and {second} ({:.2} m): {:.0}% apart",
            heights[0],
            heights[1],
            100.0 * (difference - 1.0)
        );
        misses += usize::from(difference < LEAST_DIFFERENCE);
        for (name, sources) in &scenes {
            let interaction = folder.join(format!("{name}-{first}-{second}.toml"));
            let role = |role: usize| {
                format!("[roles.{}]\ncharacter = {}\n{}", ROLES[role], quoted(&files[role]), sources[role].keys())
            };
            std::fs::write(&interaction, role(0) + &role(1))?;
            let _ = pipeline::pair(
                &interaction,
                &interaction.with_extension("glb"),
                &Default::default(),
                &PairOptions::default(),
            )?;
            print!("  {name}: ");
            misses += usize::from(!judge(sources, &bodies, &read(&interaction.with_extension("glb"))?)?);
        }
    }
    if misses == 0 { Ok(()) } else { Err(format!("the survey misses {misses} of its gates").into()) }
}

const ROLES: [&str; 2] = ["first", "second"];

/// Prints the figures of one result, and says whether they meet the gates.
fn judge(sources: &[Source; 2], bodies: &[Body; 2], result: &Scene) -> Result<bool> {
    let actor = |source: &Source| -> Result<Body> {
        let mut scene = read(&source.file)?;
        scene.keep_clips(source.clip.map(str::to_owned).as_slice())?;
        Body::of(scene)
    };
    let actors = [actor(&sources[0])?, actor(&sources[1])?];
    let size = (bodies[0].size() / actors[0].size()).midpoint(bodies[1].size() / actors[1].size());
    let times = actors[0].scene.clips[0].frame_times();
    let (mut original, mut alone, mut together) = (Vec::new(), Vec::new(), Vec::new());
    for (role, (actor, body)) in actors.iter().zip(bodies).enumerate() {
        let played = actor.play(&actor.scene, &actor.scene.clips[0], 0, &times);
        let clip = retarget::retarget(&actor.scene, &body.scene, &Default::default())?.value.clips.remove(0);
        let own = body.play(&body.scene, &clip, 0, &times);
        // A character that faces along another axis plays its clips that way, and anybody would turn it back.
        let [from, to] = [own.left(), played.left()].map(|left| left.x.atan2(left.z));
        let rotation = DAffine3::from_rotation_y(((to - from) / FRAC_PI_2).round() * FRAC_PI_2);
        alone.push(own.moved(sources[role].clip_to_scene(size) * rotation));
        original.push(played.moved(sources[role].clip_to_scene(1.0)));
        let group = result.node_named(ROLES[role]).ok_or("the result lacks a role")?;
        together.push(body.play(result, &result.clips[0], group + 1, &times));
    }

    let gap = |pair: &[Played], (frame, [a, b]): (usize, [usize; 2])| {
        pair[0].wrist(frame, a).distance(pair[1].wrist(frame, b))
    };
    let hands = (0..times.len()).flat_map(|frame| [[0, 0], [0, 1], [1, 0], [1, 1]].map(|sides| (frame, sides)));
    let touches: Vec<_> = hands.filter(|&at| gap(&original, at) < TOUCHING * original[0].arm_length()).collect();
    let errors = |pair: &[Played]| {
        touches.iter().map(|&at| (gap(pair, at) - size * gap(&original, at)).abs()).collect::<Vec<_>>()
    };
    let [before, after] = [&alone, &together].map(|pair| errors(pair).iter().sum::<f64>() / touches.len() as f64);
    let worst = errors(&together).into_iter().fold(0.0, f64::max);
    let slide = (0..2).map(|role| together[role].added_slide(&original[role], &times)).fold(f64::MIN, f64::max);
    let stretch = together.iter().map(Played::stretch).fold(0.0, f64::max);
    let jolt = (0..2).map(|role| together[role].jolt(&times) / alone[role].jolt(&times)).fold(0.0, f64::max);
    let passes = after < MOST_ERROR && after < MOST_SHARE * before && slide < MOST_SLIDE && stretch < MOST_STRETCH;
    println!(
        "{} touches, off by {:.2} cm (worst {:.2}) against {:.2} cm alone; added slide {slide:.4}; stretch {stretch:.4}; \
         sharpest jolt {jolt:.2} of that alone{}",
        touches.len(),
        100.0 * after,
        100.0 * worst,
        100.0 * before,
        if passes { "" } else { "  MISSES A GATE" }
    );
    Ok(passes)
}

fn read(file: &Path) -> Result<Scene> {
    Ok(import::read(file, &ImportOptions::default())?.value)
}

/// A path as a TOML string, whose escapes are JSON's.
fn quoted(path: &Path) -> String {
    serde_json::Value::from(path.to_string_lossy()).to_string()
}
