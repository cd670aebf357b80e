//! A project of a thousand jobs, made from the samples.

use std::fmt::Write;
use std::path::Path;

use glam::{Quat, Vec2};
use rayon::prelude::*;
use sinew::Scene;
use sinew::import::{self, ImportOptions};
use sinew::model::{Image, Property, Texture};

use crate::Result;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples");
const TOPS: usize = 6;
/// The walker's rig and skins; the model's rig and skins, its bare look, and a look for each top.
const OTHER_JOBS: usize = 3 + TOPS;

/// The texture that the benchmark changes, and the jobs that use it.
pub(super) const TEXTURE: &str = "tops/top0_cloth.png";
pub(super) const USERS: [&str; 2] = ["look:model:top0", "pack:model"];

pub(super) fn write(folder: &Path, jobs: usize) -> Result<()> {
    let sample = |name: &str| import::read(Path::new(SAMPLES).join(name), &ImportOptions::default()).map(|it| it.value);
    for name in ["body.fbx", "trousers.fbx"] {
        std::fs::copy(Path::new(SAMPLES).join(name), folder.join(name))?;
    }
    let mut manifest = String::from(
        r#"defaults = { body = "body.fbx", outfits = ["trousers.fbx"] }
characters.walker = { clips = ["moves/*.fbx"], formats = ["packed"] }
[characters.model]
slots.top."*" = "tops/*.gltf"
fit.hide-body = true
"#,
    );
    let jacket = sample("jacket.glb")?;
    for top in 0..TOPS {
        let _ = sinew::export::write(&textured(&jacket, top)?, folder.join(format!("tops/top{top}.gltf")))?;
        writeln!(manifest, "looks.top{top}.top = \"top{top}\"")?;
    }
    // One step, so that there is time for several runs: a shared machine's speed varies from minute to minute.
    let (mut walk, mut step) = (sample("walk.glb")?, sinew::edit::EditOptions::default());
    step.trim = Some("..0.5".parse()?);
    let _ = sinew::edit::edit(&mut walk, &step)?;
    (0..jobs.saturating_sub(OTHER_JOBS).max(1)).into_par_iter().try_for_each(|seed| {
        sinew::export::write(&varied(&walk, seed), folder.join(format!("moves/walk{seed}.fbx"))).map(drop)
    })?;
    Ok(std::fs::write(folder.join("sinew.toml"), manifest)?)
}

/// A weave that differs with the seed.
pub(super) fn texture(seed: usize) -> Result<Vec<u8>> {
    let weave =
        image::RgbImage::from_fn(512, 512, |x, y| image::Rgb([(x ^ y) as u8, (x + y) as u8, (seed * 37) as u8]));
    let mut png = std::io::Cursor::new(Vec::new());
    weave.write_to(&mut png, image::ImageFormat::Png)?;
    Ok(png.into_inner())
}

fn textured(jacket: &Scene, seed: usize) -> Result<Scene> {
    let mut top = jacket.clone();
    let cloth = &mut top.meshes[0].primitives[0];
    cloth.uv_sets = vec![cloth.positions.iter().map(|position| Vec2::new(position.x, position.y)).collect()];
    top.materials[cloth.material.ok_or("the jacket has no material")?].base_color_texture =
        Some(Texture::new(top.images.len()));
    top.images.push(Image::new("cloth", texture(seed)?).ok_or("the texture is no PNG")?);
    Ok(top)
}

/// The walk, with a sway of its own on every joint.
fn varied(walk: &Scene, seed: usize) -> Scene {
    let mut scene = walk.clone();
    let clip = &mut scene.clips[0];
    clip.name = format!("walk{seed}");
    for track in clip.tracks.iter_mut().filter(|track| track.property == Property::Rotation) {
        let phase = (seed * 64 + track.node) as f32 * 2.399;
        for (xyzw, time) in track.values.as_chunks_mut().0.iter_mut().zip(track.times.iter()) {
            let sway = Quat::from_rotation_x(0.05 * (phase + time * (5.0 + phase.cos() * 3.0)).sin());
            *xyzw = (Quat::from_array(*xyzw) * sway).to_array();
        }
    }
    scene
}
