//! From a body and outfit files to one dressed character.

use std::path::{Path, PathBuf};

use super::Written;
use crate::diagnostic::{Result, Warned};
use crate::fitting::{self, DressReport, FitCheckOptions, FitOptions, WornLook};
use crate::import::{self, ImportOptions};
use crate::wardrobe::{self, MergeOptions};

/// Dresses the body in the outfits, all worn together, and writes the result.
///
/// A look that misses a limit of `check` is still written, so that it can be looked at.
pub fn rebind(
    body: &Path,
    outfits: &[PathBuf],
    output: &Path,
    import: &ImportOptions,
    fit: &FitOptions,
    merge: &MergeOptions,
    check: &FitCheckOptions,
) -> Result<Warned<Written<DressReport>>> {
    let mut warnings = Vec::new();
    let paths = [&[body.to_owned()], outfits].concat();
    let mut outfits = import::read_all(&paths, import)?.drain_into(&mut warnings);
    let mut scene = outfits.remove(0);
    let mut each = FitOptions { set: Some(String::new()), hide_body: false, ..fit.clone() };
    read_made_for(&mut each, import)?.drain_into(&mut warnings);
    let mut report = fitting::dress(&mut scene, &outfits, &vec![each; outfits.len()])?.drain_into(&mut warnings);

    let parts: Vec<_> = report.outfits.iter().flat_map(|outfit| &outfit.rebound.nodes).copied().collect();
    if fit.hide_body {
        let covered = fitting::cover_together(&mut scene, &report.body, &parts)?;
        report.removed_triangles = Some(covered.drain_into(&mut warnings));
    }
    let dressed = check.is_wanted().then(|| scene.clone());
    if fit.hide_body {
        wardrobe::remove_covered(&mut scene);
    }
    warnings.extend(wardrobe::merge(&mut scene, merge)?);
    if let Some(dressed) = &dressed {
        let look = WornLook { dressed, body: &report.body, parts: &parts, outfits: &report.outfits, finished: &scene };
        report.fit = Some(fitting::check_fit(look, check)?);
    }
    Written::export(&scene, output, report, warnings)
}

/// Reads the file that `refit_from` names, if any, into `made_for`.
pub(super) fn read_made_for(fit: &mut FitOptions, import: &ImportOptions) -> Result<Warned<()>> {
    let Some(path) = &fit.refit_from else { return Ok(Warned { value: (), warnings: Vec::new() }) };
    let mut shape_only = import.clone();
    (shape_only.parts.textures, shape_only.parts.clips) = (false, false);
    Ok(import::read(path, &shape_only)?.map(|body| fit.made_for = Some(body.into())))
}
