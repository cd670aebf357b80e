//! Reads files or bytes into a [`Scene`].

mod bvh;
mod encoding;
mod fbx;
mod gltf;
mod images;
mod limits;
mod native;
mod options;
mod unknown_format;

use std::path::{Path, PathBuf};

pub use limits::Limits;
use limits::{Budget, LimitKind};
pub use options::{Axis, ImportOptions, Parts};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned};
use sinew_core::files;
#[cfg(feature = "fs")]
#[doc(inline)]
pub use sinew_core::files::FileSystem;
#[doc(inline)]
pub use sinew_core::files::{Contents, MemoryFiles, Resolver};
use sinew_core::model::{Image, Scene};
#[cfg(feature = "fs")]
use sinew_core::parallel::Parallel;

/// In frames a second, with a wide margin around any real animation. A stated rate outside it is damage.
const PLAUSIBLE_FRAME_RATES: std::ops::RangeInclusive<f64> = 1e-3..=1e4;

/// What an importer works with besides the file's bytes.
struct Context<'a> {
    path: &'a Path,
    options: &'a ImportOptions,
    budget: &'a Budget,
    resolver: &'a dyn Resolver,
    warnings: Vec<Diagnostic>,
    /// Every file read so far.
    sources: Vec<PathBuf>,
}

impl<'a> Context<'a> {
    /// The folder that relative paths in the file start from.
    fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Reads a buffer or an image. A model may name one any number of times, so each repeat counts as inflation.
    fn read_side_file(&mut self, path: &Path) -> Result<Contents> {
        let is_repeat = self.sources.iter().any(|source| source == path);
        if !is_repeat {
            self.sources.push(path.to_owned());
        }
        let contents = read_within_limit(path, self.resolver, self.budget)?;
        self.budget.spend(LimitKind::InflatedBytes, if is_repeat { contents.len() } else { 0 })?;
        Ok(contents)
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }
}

/// Reads a model or animation file. Its contents decide between FBX, glTF and BVH, whatever its name.
#[cfg(feature = "fs")]
pub fn read(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Warned<Scene>> {
    read_with(path, &FileSystem, options)
}

/// Reads a model or animation file, and the buffers and textures that it names, through a resolver.
pub fn read_with(path: impl AsRef<Path>, resolver: &dyn Resolver, options: &ImportOptions) -> Result<Warned<Scene>> {
    let (path, budget) = (path.as_ref(), &Budget::new(&options.limits));
    read_model(&read_within_limit(path, resolver, budget)?, path, resolver, options, budget)
}

/// Reads a model or animation file that is in memory.
///
/// `name` is what diagnostics call it, and its folder is where the paths given to `resolver` start. For a model with
/// no buffers or textures beside it, pass `&MemoryFiles::default()`.
pub fn from_bytes(
    bytes: &[u8],
    name: impl AsRef<Path>,
    resolver: &dyn Resolver,
    options: &ImportOptions,
) -> Result<Warned<Scene>> {
    let (name, budget) = (name.as_ref(), &Budget::new(&options.limits));
    budget
        .check(LimitKind::FileBytes, bytes.len() as u64)
        .and_then(|()| files::require_contents(bytes))
        .map_err(|error| error.in_file(name))?;
    read_model(bytes, name, resolver, options, budget)
}

fn read_model(
    bytes: &[u8],
    path: &Path,
    resolver: &dyn Resolver,
    options: &ImportOptions,
    budget: &Budget,
) -> Result<Warned<Scene>> {
    if is_native(path) {
        return read_packed(&[(path, bytes)], resolver, options, budget);
    }
    let mut context = Context { path, options, budget, resolver, warnings: Vec::new(), sources: vec![path.to_owned()] };
    let mut scene = read_scene(bytes, &mut context).map_err(|error| error.in_file(path))?;
    scene.sources = context.sources;
    Ok(Warned { value: scene, warnings: context.warnings }.in_file(path))
}

/// Reads several files at once. If more than one is bad, the error is that of the first.
#[doc(hidden)]
#[cfg(feature = "fs")]
pub fn read_all(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Vec<Scene>>> {
    Warned::gather(paths.iter().par_map(|path| read(path, options)))
}

/// [`read_all`], except that any `.rig`, `.skin` and `.clip` files make up one scene, which comes first.
#[doc(hidden)]
#[cfg(feature = "fs")]
pub fn read_models(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Vec<Scene>>> {
    let (packed, others): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_native(path));
    let mut scenes = read_all(&others, options)?;
    if !packed.is_empty() {
        let scene = unpack(&packed, options)?.drain_into(&mut scenes.warnings);
        scenes.value.insert(0, scene);
    }
    Ok(scenes)
}

/// Reads a PNG, JPEG, TGA or BMP file.
#[doc(hidden)]
pub fn read_image(path: &Path, resolver: &dyn Resolver, limits: &Limits) -> Result<Image> {
    let budget = Budget::new(limits);
    let bytes = read_within_limit(path, resolver, &budget)?;
    let image = budget.check_image(&bytes).and_then(|()| images::convert(&files::stem_of(path), &bytes));
    image.map_err(|error| error.in_file(path))
}

/// The bytes of a file that is within the limit on size.
#[doc(hidden)]
#[cfg(feature = "fs")]
pub fn read_bytes(path: &Path, limits: &Limits) -> Result<Contents> {
    read_within_limit(path, &FileSystem, &Budget::new(limits))
}

/// Reads a `.rig` file as the runtime holds it.
#[doc(hidden)]
#[cfg(feature = "fs")]
pub fn read_rig(path: &Path, limits: &Limits) -> Result<sinew_formats::Rig> {
    let rig =
        sinew_formats::Rig::parse(&read_bytes(path, limits)?).map_err(|cause| Error::from(cause).in_file(path))?;
    let parents = rig.joints().iter().map(|joint| joint.parent);
    Budget::new(limits).check_hierarchy(parents).map_err(|error| error.in_file(path))?;
    Ok(rig)
}

/// Whether a path names one of sinew's packed files.
#[doc(hidden)]
pub fn is_native(path: &Path) -> bool {
    ["rig", "skin", "clip"].contains(&&*files::extension_of(path))
}

/// Reads one `.rig` file with any number of `.skin` and `.clip` files that were packed for it, in any order.
#[cfg(feature = "fs")]
pub fn unpack(paths: &[PathBuf], options: &ImportOptions) -> Result<Warned<Scene>> {
    unpack_with(paths, &FileSystem, options)
}

/// Reads one `.rig` file with any number of its `.skin` and `.clip` files, and their textures, through a resolver.
pub fn unpack_with(paths: &[PathBuf], resolver: &dyn Resolver, options: &ImportOptions) -> Result<Warned<Scene>> {
    let budget = &Budget::new(&options.limits);
    let contents: Vec<_> = paths.iter().map(|path| read_within_limit(path, resolver, budget)).collect::<Result<_>>()?;
    let files: Vec<_> = paths.iter().zip(&contents).map(|(path, bytes)| (&**path, &**bytes)).collect();
    read_packed(&files, resolver, options, budget)
}

fn read_packed(
    files: &[(&Path, &[u8])],
    resolver: &dyn Resolver,
    options: &ImportOptions,
    budget: &Budget,
) -> Result<Warned<Scene>> {
    let mut scene = native::read(files, resolver, budget)?;
    finish(&mut scene.value, options, budget)
        .and_then(|()| scene.value.images.iter().try_for_each(|image| budget.check_texture(&image.name, &image.bytes)))
        .map_err(|error| error.in_file(files[0].0))?;
    Ok(scene)
}

fn read_scene(contents: &[u8], context: &mut Context) -> Result<Scene> {
    let (is_binary, encoding) =
        (contents.starts_with(b"Kaydara") || contents.starts_with(b"glTF"), encoding::named_by(context.options)?);
    let bytes = if is_binary { contents.into() } else { files::as_utf8(contents) };
    let decoded =
        encoding.filter(|_| !is_binary && !gltf::recognises(&bytes)).map(|encoding| encoding.decode(contents).0);
    let bytes = decoded.as_deref().map_or(&*bytes, str::as_bytes);
    let mut scene = if fbx::recognises(bytes) {
        let scene = fbx::read(bytes, encoding.filter(|_| is_binary), context)?;
        context.warnings.extend(encoding::warning(&scene));
        scene
    } else if gltf::recognises(bytes) {
        gltf::read(bytes, context)?
    } else if bvh::recognises(bytes) {
        let scene = bvh::read(bytes, context)?;
        context.warnings.extend(encoding::warning(&scene));
        scene
    } else {
        return Err(unknown_format::identify(bytes, context.path));
    };
    finish(&mut scene, context.options, context.budget)?;
    Ok(scene)
}

/// Reads a file that is within the limit on size.
fn read_within_limit(path: &Path, resolver: &dyn Resolver, budget: &Budget) -> Result<Contents> {
    let check = |bytes: u64| budget.check(LimitKind::FileBytes, bytes).map_err(|error| error.in_file(path));
    check(resolver.size(path).unwrap_or(0))?;
    let contents = files::read_from(resolver, path)?;
    // A resolver may know only a file's compressed size.
    check(contents.len() as u64)?;
    Ok(contents)
}

/// The steps that all formats share: scaling, validation, the up axis, limits and tags.
fn finish(scene: &mut Scene, options: &ImportOptions, budget: &Budget) -> Result<()> {
    if let Some(factor) = options.scale {
        if !(factor.is_normal() && factor > 0.0) {
            return Err(Error::new("bad-scale", format!("cannot scale by {factor}"))
                .help("give a positive factor, such as 0.01 for a file that is really in centimetres"));
        }
        scene.scale_lengths(factor);
        scene.source_space.import_scale = Some(factor);
    }
    scene.validate()?;
    if let Some(up) = options.up {
        scene.rotate_to_up((scene.source_space.source_to_scene_axes * up.direction()).round());
        scene.source_space.is_up_given = true;
    }
    scene.source_space.keeps_root_scale = options.keep_root_scale;
    scene.armatures.clone_from(&options.armatures);
    budget.check_scene(scene)?;
    scene.clips.iter_mut().for_each(|clip| clip.limits = budget.clip_limits());
    scene.infer_tags();
    Ok(())
}
