//! From a body and outfit files to one dressed character.

use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{NodeId, Scene};
use sinew_dress::fitting::{self, DressReport, DressedOutfit, FitCheckOptions, FitOptions, FitReport, WornLook};
use sinew_dress::wardrobe::{self, MergeOptions};
use sinew_io::export::ExportOptions;
use sinew_io::import::{self, ImportOptions};

use super::Written;

/// How [`rebind`] reads, fits, merges and checks.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct RebindOptions {
    /// For the body and every outfit.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub import: ImportOptions,
    /// For every outfit.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Fitting"))]
    pub fit: FitOptions,
    /// For the result.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Merging"))]
    pub merge: MergeOptions,
    /// What the result has to meet.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Fit report"))]
    pub check: FitCheckOptions,
    /// For the output.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Writing files"))]
    pub export: ExportOptions,
}

/// Dresses the body in the outfits, all worn together, and writes the result.
///
/// A look that misses a limit is still written, so that it can be looked at.
///
/// ```no_run
/// use sinew::pipeline::{self, RebindOptions};
///
/// # fn main() -> sinew::Result<()> {
/// let mut options = RebindOptions::default();
/// (options.fit.hide_body, options.merge.atlas) = (true, true);
/// let written = pipeline::rebind("body.fbx".as_ref(), &["jacket.glb".into()], "hero.glb".as_ref(), &options)?;
/// print!("{}", written.value);
/// # Ok(()) }
/// ```
pub fn rebind(
    body: &Path,
    outfits: &[PathBuf],
    output: &Path,
    options: &RebindOptions,
) -> Result<Warned<Written<DressReport>>> {
    let (RebindOptions { import, export, .. }, mut warnings) = (options, Vec::new());
    let mut import = import.clone();
    import.parts.polygons |= export.like_source;
    let paths = [&[body.to_owned()], outfits].concat();
    let mut outfits = import::read_all(&paths, &import)?.drain_into(&mut warnings);
    let mut scene = outfits.remove(0);
    let report = wear(&mut scene, &outfits, options)?.drain_into(&mut warnings);
    Written::export(&scene, output, export, report, warnings)
}

/// What [`rebind`] does between reading and writing. After an error the scene is of no use.
pub(super) fn wear(scene: &mut Scene, outfits: &[Scene], options: &RebindOptions) -> Result<Warned<DressReport>> {
    let (RebindOptions { import, fit, merge, check, .. }, mut warnings) = (options, Vec::new());
    // The outfits are fitted as one set, and what they hide is found afterwards, for all of them together.
    let mut each = fit.clone();
    (each.set, each.hide_body) = (Some(String::new()), false);
    read_made_for(&mut each, import)?.drain_into(&mut warnings);
    let each = crate::maps::load_for_fitting(&each)?;
    let mut report = fitting::dress_in_place(scene, outfits, &vec![each; outfits.len()])?.drain_into(&mut warnings);
    scene.sources.extend(fit.map.clone());

    let parts = report.parts_in(scene)?;
    let worn = WornMeshes {
        body: &report.body,
        outfits: &report.outfits,
        lift: 0.0,
        occluders: if fit.hide_body { &parts } else { &[] },
        ignored_clips: &[],
    };
    let check = check.is_wanted().then_some(check);
    let (removed, measured) = worn.finish(scene, merge, check)?.drain_into(&mut warnings);
    (report.removed_triangles, report.fit) = (fit.hide_body.then_some(removed), measured);
    Ok(Warned { value: report, warnings })
}

/// The mesh nodes of a dressed scene.
pub(super) struct WornMeshes<'a> {
    pub(super) body: &'a [NodeId],
    pub(super) outfits: &'a [DressedOutfit],
    /// How far the look has been raised onto its soles, in metres.
    pub(super) lift: f64,
    /// The parts to find the hidden triangles under, as they are worn together.
    pub(super) occluders: &'a [NodeId],
    /// The clips that are not to decide what is hidden, because the packed skins are made without them.
    pub(super) ignored_clips: &'a [String],
}

impl WornMeshes<'_> {
    /// Removes what is covered, merges, and measures. Also returns how many of the body's triangles were removed.
    pub(super) fn finish(
        &self,
        scene: &mut Scene,
        merge: &MergeOptions,
        check: Option<&FitCheckOptions>,
    ) -> Result<Warned<(usize, Option<FitReport>)>> {
        let mut warnings = Vec::new();
        if !self.occluders.is_empty() {
            let cover = |scene: &mut Scene| fitting::cover_with(scene, self.body, self.occluders);
            without_clips(scene, self.ignored_clips, cover)?.drain_into(&mut warnings);
        }
        let dressed = check.map(|check| (scene.clone(), check));
        let of_layers: usize = self.outfits.iter().filter_map(|outfit| outfit.hidden_triangles).sum();
        let removed = wardrobe::remove_covered(scene).saturating_sub(of_layers);
        wardrobe::merge(scene, merge)?.drain_into(&mut warnings);
        let fit = dressed.map(|(dressed, limits)| {
            let look = WornLook {
                dressed: &dressed,
                body: self.body,
                outfits: self.outfits,
                lift: self.lift,
                finished: scene,
            };
            fitting::check_look(&look, limits)
        });
        Ok(Warned { value: (removed, fit.transpose()?), warnings })
    }
}

/// Runs a step that changes no clip, with some clips kept out of its sight.
pub(super) fn without_clips<T>(scene: &mut Scene, names: &[String], step: impl FnOnce(&mut Scene) -> T) -> T {
    let others = scene.clips.iter().filter(|clip| !names.contains(&clip.name)).cloned().collect();
    let all = std::mem::replace(&mut scene.clips, others);
    let result = step(scene);
    scene.clips = all;
    result
}

/// Reads the file that `refit_from` names, if any, into `made_for`.
pub(super) fn read_made_for(fit: &mut FitOptions, import: &ImportOptions) -> Result<Warned<()>> {
    let Some(path) = &fit.refit_from else { return Ok(Warned { value: (), warnings: Vec::new() }) };
    let mut shape_only = import.clone();
    (shape_only.parts.textures, shape_only.parts.clips) = (false, false);
    Ok(import::read(path, &shape_only)?.map(|body| fit.made_for = Some(body.into())))
}
