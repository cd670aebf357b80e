//! Writes baked cluster matrices: for each frame and bone, the final matrix that deforms a mesh.

mod bake;
mod json;
mod ktx2;
mod skeleton_anim;
mod surface;

use std::path::Path;

use self::bake::Subject;
use sinew_core::diagnostic::{Error, Help, Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::Scene;

use super::Format;
use super::losses::{Losses, named};
use super::names::OutputNames;

pub(super) fn encode(scene: &Scene, path: &Path, format: Format) -> Result<Warned<Vec<OutputFile>>> {
    let (subjects, names) = (Subject::all(scene)?, OutputNames::new(path, format));
    let has_matrices = format != Format::MeshAndWeight;
    if has_matrices {
        scene.require_clips()?;
    }
    let mut losses = common_losses(scene, has_matrices);
    let files = match format {
        Format::BakedJson => vec![OutputFile { path: path.to_owned(), bytes: json::with_matrices(&subjects)? }],
        Format::BakedKtx2 => textures(&subjects, names)?,
        _ => binary_files(&subjects, names, has_matrices, &mut losses)?,
    };
    Ok(Warned { value: files, warnings: losses.0 })
}

/// A texture for each mesh, and beside them the table of their bones and rows.
fn textures(subjects: &[Subject], mut names: OutputNames) -> Result<Vec<OutputFile>> {
    let (mut files, mut meshes) = (Vec::new(), Vec::new());
    for subject in subjects {
        let takes = subject.takes(|rate| rate)?;
        let file = names.file(&[(&subject.name, subjects.len())], "ktx2", ktx2::texture(subject, &takes)?);
        meshes.push(json::Mesh::in_texture(subject, &takes, &file.path));
        files.push(file);
    }
    files.push(names.file(&[], "ktx2.json", json::document(meshes)?));
    Ok(files)
}

fn binary_files(
    subjects: &[Subject],
    mut names: OutputNames,
    has_matrices: bool,
    losses: &mut Losses,
) -> Result<Vec<OutputFile>> {
    let mut files = Vec::new();
    for subject in subjects {
        let mesh = (&*subject.name, subjects.len());
        let [vertices, weights] = surface::mesh_and_weights(subject)?;
        files.extend([names.file(&[mesh], "mesh", vertices), names.file(&[mesh], "weight", weights)]);
        let takes = if has_matrices { subject.takes(skeleton_anim::whole_rate)? } else { Vec::new() };
        for take in &takes {
            let bytes = skeleton_anim::file(subject, take)?;
            files.push(names.file(&[mesh, (&take.name, takes.len())], "skeleton_anim", bytes));
        }
    }
    surface::note_losses(subjects, losses);
    let clips = subjects.iter().take(usize::from(has_matrices)).flat_map(|subject| &subject.scene.clips);
    let resampled = clips.filter(|clip| (skeleton_anim::whole_rate(clip.frame_rate) - clip.frame_rate).abs() > 1e-4);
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
fn fitting(count: usize, most: u16, what: &str, help: impl Into<Help>) -> Result<u16> {
    u16::try_from(count).ok().filter(|&count| count <= most).ok_or_else(|| {
        Error::new("too-large-to-bake", format!("{count} {what} are more than the {most} that this format holds"))
            .help(help)
    })
}
