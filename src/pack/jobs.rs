//! Packs a character in separate jobs: its rig and skins in one, and each file of clips in another.
//!
//! The rig does not depend on those clips. The options may name a clip of another job, so names are not checked.

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::FileNames;
use sinew_core::model::Scene;
use sinew_formats::{FileKind, Rig};

use super::layout::RigLayout;
use super::output::{Output, chosen_clips};
use super::{PackOptions, Packed, plot, prepared};

/// The rig that [`body`] makes of `rigged`, without its sockets.
pub fn rig(rigged: &Scene) -> Result<Rig> {
    Ok(RigLayout::for_any_clips(rigged)?.rig)
}

/// The rig and the clips of `rigged`, and the skins of `skinned`, which is the same after any hiding and merging.
pub fn body(rigged: &Scene, skinned: &Scene, rig_name: &str, options: &PackOptions) -> Result<Warned<Packed>> {
    let mut output = Output::new(options);
    let skinned = prepared(skinned, None, options)?.drain_into(&mut output.warnings);
    let rigged = prepared(rigged, None, options)?.value;
    let layout = RigLayout::for_any_clips(&rigged)?;
    output.add_rig(&layout, rig_name)?;
    output.add_all_skins(&RigLayout::on_rig(&skinned, layout.rig.clone())?)?;
    output.add_clips(&layout)?;
    Ok(output.finish(&layout))
}

/// Only the scene's clips, with their plot if one is asked for. Its meshes say where the error is measured.
pub fn clips(scene: &Scene, rig: &Rig, options: &PackOptions) -> Result<Warned<Packed>> {
    let (scene, mut output) = (prepared(scene, None, options)?.value, Output::new(options));
    let layout = RigLayout::on_rig(&scene, rig.clone())?;
    output.add_clips(&layout)?;
    Ok(output.finish(&layout))
}

/// The names of the files that [`clips`] makes, without the work.
pub fn clip_files(scene: &Scene, options: &PackOptions) -> Vec<String> {
    let (mut names, clips) = (FileNames::default(), chosen_clips(scene, options));
    let mut files: Vec<_> = clips.iter().map(|(name, _)| names.claim(name, FileKind::Clip.extension())).collect();
    files.extend((options.plot && !clips.is_empty()).then(|| names.claim(plot::FILE_STEM, "svg")));
    files
}
