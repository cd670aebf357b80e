//! Packs thirty public clips, and measures their sizes and errors apart from the packer's own report.

use std::path::PathBuf;

use glam::{DAffine3, DVec3};
use sinew::compress::{self, PackOptions, Packed};
use sinew::import::{self, ImportOptions};
use sinew::model::Transform;
use sinew::{Length, Scene};
use sinew_formats::{Clip, Pose, Rig};

use crate::Result;
use crate::bench::geometric_mean;

/// The error bound and the shell distance, in metres: ACL's defaults.
const BOUND: f64 = 1e-4;
const SHELL: f64 = 0.03;

/// Each file of the corpus, the scale that makes it life-sized, and its clips.
const CLIPS: &[(&str, f64, &[&str])] = &[
    ("cmu-fbx/01_01_cmu.fbx", 0.06, &["01_01|01_01"]),
    ("cmu-fbx/07_01_cmu.fbx", 0.06, &["07_01|07_01"]),
    ("cmu-fbx/09_11_cmu.fbx", 0.06, &["09_11|09_11"]),
    ("cmu-fbx/91_48.fbx", 0.01, &["91_48|91_48"]),
    ("ozz/atlas.fbx", 1.0, &["atlas"]),
    ("ozz/crossarms.fbx", 1.0, &["crossarms"]),
    ("ozz/jog.fbx", 1.0, &["jog"]),
    ("ozz/walk.fbx", 1.0, &["walk"]),
    ("ozz/locomotions.fbx", 1.0, &["run"]),
    ("kaykit-fbx/Rig_Medium_MovementBasic.fbx", 1.0, &["Jump_Full_Long", "Walking_A", "Running_A"]),
    ("kaykit-gltf/Knight.glb", 1.0, &["1H_Melee_Attack_Chop", "2H_Melee_Attack_Spin", "1H_Ranged_Reload"]),
    (
        "quaternius-ual/AnimationLibrary_Godot_Standard.gltf",
        1.0,
        &[
            "Walk_Loop",
            "Roll_RM",
            "Dance_Loop",
            "Death01",
            "Fixing_Kneeling",
            "Idle_Talking_Loop",
            "Sword_Attack_RM",
            "Sprint_Loop",
            "Spell_Simple_Idle_Loop",
        ],
    ),
    ("mesh2motion/fox-animations.glb", 0.5, &["Jump", "Howl"]),
    ("mesh2motion/bird-animations.glb", 1.0, &["Flap"]),
    ("mesh2motion/spider-animations.glb", 1.0, &["Walk", "Eating"]),
    ("khronos/Fox/Fox.glb", 0.02, &["Survey"]),
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds cmu-fbx, ozz, kaykit-*, quaternius-ual, mesh2motion and khronos
    corpus: PathBuf,
    /// Also write each clip with its rig and skins to a numbered folder in this one, for `bench-runtime`
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let (mut within_bound, mut worst_between, mut total_bytes, mut layered_ratios) = (0, 0.0_f64, 0, Vec::new());
    println!("{:32}{:>10}{:>10}{:>14}{:>14}", "clip", "bytes", "layered", "mm on frames", "mm between");
    for &(file, scale, names) in CLIPS {
        let mut reading = ImportOptions::default();
        reading.scale = Some(scale);
        let whole = import::read(args.corpus.join(file), &reading)?.value;
        for &name in names {
            let mut scene = whole.clone();
            scene.keep_clips(&[name.to_owned()])?;
            let (packed, layered) = (pack(&scene, false)?, pack(&scene, true)?);
            let [bytes, layered_bytes] = [file_of(&packed, ".clip")?.len(), file_of(&layered, ".clip")?.len()];
            let [on_frames, between] = [worst_error(&scene, &packed, 0.0)?, worst_error(&scene, &packed, 0.5)?];
            println!("{name:32}{bytes:10}{layered_bytes:10}{:14.3}{:14.3}", on_frames * 1e3, between * 1e3);
            if let Some(folder) = args.keep.as_ref().map(|keep| keep.join(format!("{:02}", layered_ratios.len()))) {
                std::fs::create_dir_all(&folder)?;
                packed.files.iter().try_for_each(|file| std::fs::write(folder.join(&file.name), &file.bytes))?;
            }
            within_bound += usize::from(on_frames <= BOUND);
            worst_between = worst_between.max(between);
            total_bytes += bytes;
            layered_ratios.push(layered_bytes as f64 / bytes as f64);
        }
    }
    let (count, most) = (layered_ratios.len(), layered_ratios.iter().copied().fold(0.0, f64::max));
    println!("{within_bound} of {count} clips keep the bound, in {total_bytes} bytes");
    println!("worst error between frames: {:.2} mm", worst_between * 1e3);
    println!("size with --layered: {:.2} (geometric mean; {most:.2} at most)", geometric_mean(&layered_ratios));
    if within_bound == count { Ok(()) } else { Err("a clip misses its bound".into()) }
}

fn pack(scene: &Scene, is_layered: bool) -> Result<Packed> {
    let mut options = PackOptions::default();
    (options.error, options.shell) = (Length::from_metres(BOUND), Some(Length::from_metres(SHELL)));
    options.layered.extend(is_layered.then(|| "*".to_owned()));
    Ok(compress::pack(scene, "rig", &options)?.value)
}

fn file_of<'a>(packed: &'a Packed, ending: &str) -> Result<&'a [u8]> {
    let file = packed.files.iter().find(|file| file.name.ends_with(ending));
    Ok(&file.ok_or_else(|| format!("no {ending} file was packed"))?.bytes)
}

/// How far the runtime puts a point of a joint's shell from where the source's frames do, at a fraction of the way
/// from each frame to the next. The source's frames are blended as the runtime blends its own.
fn worst_error(scene: &Scene, packed: &Packed, fraction: f32) -> Result<f64> {
    let rig = Rig::parse(file_of(packed, ".rig")?)?;
    let (clip, source) = (Clip::parse(file_of(packed, ".clip")?, &rig)?, &scene.clips[0]);
    let only_node = |name: &str| {
        scene.node_named(name).filter(|&first| scene.nodes[first + 1..].iter().all(|node| node.name != name))
    };
    let nodes: Vec<_> = rig.joints().iter().map(|joint| only_node(&joint.name)).collect();
    let (mut pose, mut worst) = (Pose::new(&rig), 0.0_f64);
    let timeline = clip.timeline();
    for frame in 1..timeline.frame_count() {
        let frames = [frame - 1, frame].map(|frame| source.start + timeline.seconds_of(frame));
        let [mut wanted, next] = frames.map(|seconds| scene.pose_at(source, seconds));
        for (from, to) in wanted.node_to_parent.iter_mut().zip(next.node_to_parent) {
            *from = Transform {
                translation: from.translation.lerp(to.translation, fraction),
                rotation: from.rotation.lerp(to.rotation, fraction),
                scale: from.scale.lerp(to.scale, fraction),
            };
        }
        let node_to_world = scene.node_to_world(&wanted);
        clip.sample(frames[0] + (frames[1] - frames[0]) * f64::from(fraction) - source.start, &mut pose);
        let mut joint_to_world = Vec::<DAffine3>::new();
        for ((joint, joint_to_parent), node) in rig.joints().iter().zip(pose.joint_to_parent()).zip(&nodes) {
            let parent_to_world = joint.parent.map_or(DAffine3::IDENTITY, |parent| joint_to_world[parent]);
            let found = parent_to_world * joint_to_parent.to_daffine();
            worst = node.map_or(worst, |node| worst.max(shell_error(node_to_world[node], found)));
            joint_to_world.push(found);
        }
    }
    Ok(worst)
}

fn shell_error(wanted: DAffine3, found: DAffine3) -> f64 {
    let radius = SHELL / wanted.matrix3.determinant().abs().cbrt();
    let gaps =
        DVec3::AXES.map(|axis| wanted.transform_point3(axis * radius).distance(found.transform_point3(axis * radius)));
    gaps.into_iter().fold(0.0, f64::max)
}
