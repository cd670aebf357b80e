//! Reads files into a [`Scene`].

mod bvh;
mod fbx;
mod foreign;
mod gltf;
mod limits;
mod native;
mod options;
mod pictures;

use std::path::{Path, PathBuf};

pub use limits::Limits;
use limits::{Budget, Measure};
pub use options::{ImportOptions, Parts};
use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Error, Result, Warned};
use crate::files;
use crate::model::{Image, Scene};

/// What an importer works with besides the file's bytes.
struct Context<'a> {
    path: &'a Path,
    options: &'a ImportOptions,
    budget: &'a Budget,
    warnings: Vec<Diagnostic>,
    /// Every file read so far.
    sources: Vec<PathBuf>,
}

impl<'a> Context<'a> {
    /// The folder that relative paths in the file start from.
    fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Reads a buffer or a picture. A model may name one any number of times, so each repeat counts as inflation.
    fn read_beside(&mut self, path: &Path) -> Result<files::Contents> {
        self.options.trail.opens(path);
        let is_repeat = self.sources.iter().any(|source| source == path);
        if !is_repeat {
            self.sources.push(path.to_owned());
        }
        let contents = read_within(path, self.budget)?;
        self.budget.spend(Measure::InflatedBytes, if is_repeat { contents.len() } else { 0 })?;
        Ok(contents)
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }
}

/// Reads a model or animation file. Its contents decide between FBX, glTF and BVH, whatever its name.
///
/// ```
/// let mut options = sinew::import::ImportOptions::default();
/// options.scale = Some(0.5);
/// let walk = sinew::import::read("samples/walk.fbx", &options)?;
/// walk.warnings.iter().for_each(|warning| eprintln!("{warning}"));
/// assert_eq!(walk.value.clips[0].name, "walk");
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn read(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Warned<Scene>> {
    let path = path.as_ref();
    options.trail.opens(path);
    if is_native(path) {
        return unpack(&[path.to_owned()], options);
    }
    let budget = &Budget::new(&options.limits);
    let mut context = Context { path, options, budget, warnings: Vec::new(), sources: vec![path.to_owned()] };
    let mut scene = read_scene(&mut context).map_err(|error| error.in_file(path))?;
    scene.sources = context.sources;
    Ok(Warned { value: scene, warnings: context.warnings }.in_file(path))
}

/// Reads several files at once. If more than one is bad, the error is that of the first.
pub(crate) fn read_all(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Vec<Scene>>> {
    Warned::gather(paths.par_iter().map(|path| read(path, options)).collect())
}

/// [`read_all`], except that any `.rig`, `.skin` and `.clip` files make up one scene, which comes first.
pub(crate) fn read_models(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Vec<Scene>>> {
    let (packed, others): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_native(path));
    let mut scenes = read_all(&others, options)?;
    if !packed.is_empty() {
        let scene = unpack(&packed, options)?.drain_into(&mut scenes.warnings);
        scenes.value.insert(0, scene);
    }
    Ok(scenes)
}

/// Reads a PNG, JPEG, TGA or BMP file.
pub(crate) fn read_picture(path: &Path, limits: &Limits) -> Result<Image> {
    let budget = Budget::new(limits);
    let bytes = read_within(path, &budget)?;
    budget.allow_picture(&bytes).map_err(|error| error.in_file(path))?;
    pictures::convert(&files::stem_of(path), &bytes).ok_or_else(|| {
        Error::new("unreadable-texture", "this is not a PNG, JPEG, TGA or BMP picture")
            .help("save it as PNG")
            .in_file(path)
    })
}

pub(crate) fn is_native(path: &Path) -> bool {
    ["rig", "skin", "clip"].contains(&&*files::extension_of(path))
}

/// Reads one `.rig` file with any number of `.skin` and `.clip` files that were packed for it, in any order.
///
/// ```no_run
/// let files = ["hero.rig", "Body.skin", "walk.clip"].map(Into::into);
/// let hero = sinew::import::unpack(&files, &Default::default())?.value;
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn unpack(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Scene>> {
    let budget = Budget::new(&options.limits);
    let mut scene = native::read(paths, &budget)?;
    finish(&mut scene.value, options, &budget).map_err(|error| error.in_file(&paths[0]))?;
    Ok(scene)
}

fn read_scene(context: &mut Context) -> Result<Scene> {
    let contents = read_within(context.path, context.budget)?;
    let bytes = if contents.starts_with(b"Kaydara") || contents.starts_with(b"glTF") {
        (*contents).into()
    } else {
        files::as_utf8(&contents)
    };
    let mut scene = if fbx::recognises(&bytes) {
        fbx::read(&bytes, context)?
    } else if gltf::recognises(&bytes) {
        gltf::read(&bytes, context)?
    } else if bvh::recognises(&bytes) {
        bvh::read(&bytes, context)?
    } else {
        return Err(foreign::refusal(&bytes, context.path));
    };
    finish(&mut scene, context.options, context.budget)?;
    Ok(scene)
}

fn read_within(path: &Path, budget: &Budget) -> Result<files::Contents> {
    let bytes = path.metadata().map_or(0, |metadata| metadata.len());
    budget.allow(Measure::FileBytes, bytes).map_err(|error| error.in_file(path))?;
    files::read(path)
}

/// What every format gets once it is read.
fn finish(scene: &mut Scene, options: &ImportOptions, budget: &Budget) -> Result<()> {
    if let Some(factor) = options.scale {
        if !(factor.is_normal() && factor > 0.0) {
            return Err(Error::new("bad-scale", format!("cannot scale by {factor}"))
                .help("give a positive factor, such as 0.01 for a file that is really in centimetres"));
        }
        scene.scale_lengths(factor);
    }
    scene.validate()?;
    budget.allow_scene(scene)?;
    scene.infer_tags();
    Ok(())
}
