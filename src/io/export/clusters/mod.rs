//! Writes baked cluster matrices: for each frame and bone, the final matrix that deforms a mesh.

mod bake;
mod json;
mod ktx2;
mod mesh_and_weight;
mod skeleton_anim;

use std::path::Path;

use sinew_core::diagnostic::{Error, Help, Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::Scene;

use self::bake::SkinnedMesh;
use super::Format;
use super::losses::{Losses, named};
use super::names::OutputNames;

/// In frames a second: a rate this close to a whole number differs only by rounding, and gets no warning.
const WHOLE_RATE_TOLERANCE: f64 = 1e-4;

pub(super) fn encode(scene: &Scene, path: &Path, format: Format) -> Result<Warned<Vec<OutputFile>>> {
    let (skinned_meshes, names) = (SkinnedMesh::all(scene)?, OutputNames::new(path, format));
    let has_matrices = format != Format::MeshAndWeight;
    if has_matrices {
        scene.require_clips()?;
    }
    let mut losses = common_losses(scene, has_matrices);
    let files = match format {
        Format::BakedJson => vec![OutputFile { path: path.to_owned(), bytes: json::with_matrices(&skinned_meshes)? }],
        Format::BakedKtx2 => textures(&skinned_meshes, names)?,
        _ => binary_files(&skinned_meshes, names, has_matrices, &mut losses)?,
    };
    Ok(Warned { value: files, warnings: losses.0 })
}

/// A texture for each mesh, and beside them the table of their bones and rows.
fn textures(skinned_meshes: &[SkinnedMesh], mut names: OutputNames) -> Result<Vec<OutputFile>> {
    let (mut files, mut meshes) = (Vec::new(), Vec::new());
    for skinned in skinned_meshes {
        let baked_clips = skinned.baked_clips(|rate| rate)?;
        let file = names.file(&[(&skinned.name, skinned_meshes.len())], "ktx2", ktx2::texture(skinned, &baked_clips)?);
        meshes.push(json::Mesh::in_texture(skinned, &baked_clips, &file.path));
        files.push(file);
    }
    files.push(names.file(&[], "ktx2.json", json::document(meshes)?));
    Ok(files)
}

fn binary_files(
    skinned_meshes: &[SkinnedMesh],
    mut names: OutputNames,
    has_matrices: bool,
    losses: &mut Losses,
) -> Result<Vec<OutputFile>> {
    let mut files = Vec::new();
    for skinned in skinned_meshes {
        let mesh = (&*skinned.name, skinned_meshes.len());
        let [vertices, weights] = mesh_and_weight::encode(skinned)?;
        files.extend([names.file(&[mesh], "mesh", vertices), names.file(&[mesh], "weight", weights)]);
        let baked_clips = if has_matrices { skinned.baked_clips(skeleton_anim::whole_rate)? } else { Vec::new() };
        for baked in &baked_clips {
            let bytes = skeleton_anim::file(skinned, baked)?;
            files.push(names.file(&[mesh, (&baked.name, baked_clips.len())], "skeleton_anim", bytes));
        }
    }
    mesh_and_weight::note_losses(skinned_meshes, losses);
    let clips = skinned_meshes.iter().take(usize::from(has_matrices)).flat_map(|skinned| &skinned.scene.clips);
    let resampled = clips
        .filter(|clip| (skeleton_anim::whole_rate(clip.frame_rate) - clip.frame_rate).abs() > WHOLE_RATE_TOLERANCE);
    let what = "the frame rate must be a whole number, so these clips are sampled at the nearest";
    losses.note("baked-frame-rate-changed", what, resampled.map(|clip| &clip.name));
    Ok(files)
}

fn common_losses(scene: &Scene, has_matrices: bool) -> Losses {
    let mut losses = Losses::default();
    let rigid = scene.mesh_instances().filter(|(.., skin)| skin.is_none()).map(|(node, ..)| scene.mesh_label(node));
    losses.note("baked-mesh-dropped", "meshes with no skin are left out", rigid);
    let morphed = scene.mesh_instances().filter(|(_, mesh, skin)| skin.is_some() && !mesh.morphs.is_empty());
    let what = "morph targets stay at their default weights";
    losses.note("baked-morphs-dropped", what, morphed.map(|(node, ..)| scene.mesh_label(node)));
    if has_matrices {
        let annotated = named!(scene.clips, |clip| !clip.curves.is_empty() || !clip.events.is_empty());
        losses.note("baked-clip-data-dropped", "named curves and events are left out", annotated);
    }
    losses
}

/// A count as a file stores it, or an error if it is more than the format holds.
fn checked_count(count: usize, max: u16, what: &str, help: impl Into<Help>) -> Result<u16> {
    u16::try_from(count).ok().filter(|&count| count <= max).ok_or_else(|| {
        Error::new("too-large-to-bake", format!("{count} {what} are more than the {max} that this format holds"))
            .help(help)
    })
}
