//! From models to a preview of them.

mod character;

use std::path::{Path, PathBuf};

use sinew_anim::gather::{add_clips, name_takes_after_file};
use sinew_anim::retarget::stand_up_capture;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_core::model::Scene;
use sinew_dress::shape::Sliders;
use sinew_formats::shape::Shape;
use sinew_io::import::{self, ImportOptions, Limits};
use sinew_preview::{InputModel, Medium, PreviewOptions, PreviewReport};

use super::Written;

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
    let results = read(inputs, import, options, medium, &mut warnings)?;
    let sources = read(&options.sources, import, &PreviewOptions::default(), medium, &mut warnings)?;
    let read: Vec<_> = results.iter().chain(&sources).flat_map(|input| input.scene.sources.clone()).collect();
    let (bytes, report) = sinew_preview::make(results, sources, medium, options)?.drain_into(&mut warnings);
    files::write_all(&[OutputFile { path: output.to_owned(), bytes }], &read)?;
    Ok(Warned { value: Written { report, files: vec![output.to_owned()] }, warnings })
}

fn read(
    paths: &[PathBuf],
    import: &ImportOptions,
    options: &PreviewOptions,
    medium: Medium,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<InputModel>> {
    let (manifests, others): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|it| files::extension_of(it) == "toml");
    let (shapes, models): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| files::extension_of(it) == "shape");
    let has_mesh = |scene: &Scene| scene.mesh_instances().next().is_some();
    let mut loaded = Vec::new();
    for path in &manifests {
        let character = character::read(path, options, medium == Medium::Page).map_err(|error| error.in_file(path))?;
        loaded.push(character.in_file(path).drain_into(warnings));
    }
    if manifests.is_empty() && (options.character.is_some() || options.look.is_some()) {
        warnings.push(Diagnostic::new("unused-option", "`--character` and `--look` have no effect without a manifest"));
    }
    if !manifests.is_empty() && *import != ImportOptions::default() {
        let warning = Diagnostic::new("unused-option", "the flags for reading files have no effect on a manifest");
        warnings.push(warning.help("set them in its `import` table"));
    }
    for mut scene in import::read_models(&models, import)?.drain_into(warnings) {
        match loaded.last_mut().filter(|last| has_mesh(&last.scene) && !has_mesh(&scene)) {
            Some(model) => {
                name_takes_after_file(&mut scene);
                warnings.extend(add_clips(&mut model.scene, &scene)?);
            }
            None => {
                warnings.extend(stand_up_capture(&mut scene));
                let name = scene.sources.first().map(|file| files::stem_of(file)).unwrap_or_default();
                warnings.extend(loaded.last_mut().and_then(|last| lend_clips(&scene, &name, last)));
                loaded.push(InputModel { name, scene, ..InputModel::default() });
            }
        }
    }
    for shape in &shapes {
        let rig = models.iter().find(|path| files::extension_of(path) == "rig").ok_or_else(|| {
            let error = Error::new("missing-rig", "sliders cannot be read without their rig");
            error.help("name the `.rig` file that was packed with them too").in_file(shape)
        })?;
        let mut packed = loaded.iter_mut().filter(|input| input.scene.sources.contains(rig)).take(1);
        packed.try_for_each(|input| add_sliders(input, rig, shape, &import.limits)).map_err(|it| it.in_file(shape))?;
    }
    Ok(loaded)
}

/// A library of clips often comes on a mannequin. The model before it plays them too, if it has none and they fit.
fn lend_clips(library: &Scene, name: &str, model: &mut InputModel) -> Option<Diagnostic> {
    if !model.scene.clips.is_empty() || library.clips.is_empty() || !model.scene.bone_mask().contains(&true) {
        return None;
    }
    let mut playing = model.scene.clone();
    add_clips(&mut playing, library).ok().filter(Vec::is_empty)?;
    model.scene = playing;
    let message = format!("`{}` has no clips, so it plays those of `{name}`, which is drawn too", model.name);
    Some(Diagnostic::new("borrowed-clips", message).help("hide the meshes that are in the way with `--hide`"))
}

fn add_sliders(input: &mut InputModel, rig: &Path, shape: &Path, limits: &Limits) -> Result<()> {
    let rig = import::read_rig(rig, limits)?;
    input.sliders = Sliders::unpack(&Shape::parse(&import::read_bytes(shape, limits)?, &rig)?, &rig);
    input.sliders.bake(&mut input.scene);
    input.scene.sources.push(shape.to_owned());
    Ok(())
}
