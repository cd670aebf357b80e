//! From models to a picture of them.

use std::path::{Path, PathBuf};

use super::Written;
use crate::diagnostic::{Diagnostic, Result, Warned};
use crate::files::{self, OutputFile};
use crate::gather::{add_clips, name_takes_after_file};
use crate::import::{self, ImportOptions};
use crate::model::Scene;
use crate::preview::{self, Medium, PreviewOptions, PreviewReport, Subject};

/// Writes a contact sheet (`.png`), an animation (`.gif`) or a web page (`.html`) of some models.
///
/// The models stand on one floor. One that has no mesh gives its clips to the last one before it that has.
///
/// ```
/// use sinew::{pipeline, preview::PreviewOptions};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let sheet = folder.path().join("walk.png");
/// let mut options = PreviewOptions::default();
/// options.views = vec!["front".parse()?, "left".parse()?];
/// let written = pipeline::preview(&["samples/walk.glb".into()], &sheet, &Default::default(), &options)?;
/// assert_eq!(written.value.report.clips, ["walk"]);
/// # Ok(()) }
/// ```
pub fn preview(
    inputs: &[PathBuf],
    output: &Path,
    import: &ImportOptions,
    options: &PreviewOptions,
) -> Result<Warned<Written<PreviewReport>>> {
    let (medium, mut warnings) = (Medium::of(output)?, Vec::new());
    let results = read(inputs, import, &mut warnings)?;
    let sources = read(&options.sources, import, &mut warnings)?;
    let read: Vec<_> = results.iter().chain(&sources).flat_map(|subject| subject.scene.sources.clone()).collect();
    let (bytes, report) = preview::make(results, sources, medium, options)?.drain_into(&mut warnings);
    files::write_all(&[OutputFile { path: output.to_owned(), bytes }], &read)?;
    Ok(Warned { value: Written { report, files: vec![output.to_owned()] }, warnings })
}

fn read(paths: &[PathBuf], import: &ImportOptions, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Subject>> {
    let has_mesh = |scene: &Scene| scene.mesh_instances().next().is_some();
    let mut subjects: Vec<Subject> = Vec::new();
    for mut scene in import::read_models(paths, import)?.drain_into(warnings) {
        match subjects.last_mut().filter(|last| has_mesh(&last.scene) && !has_mesh(&scene)) {
            Some(model) => {
                name_takes_after_file(&mut scene);
                warnings.extend(add_clips(&mut model.scene, &scene)?);
            }
            None => subjects
                .push(Subject::plain(scene.sources.first().map(|it| files::stem_of(it)).unwrap_or_default(), scene)),
        }
    }
    Ok(subjects)
}
