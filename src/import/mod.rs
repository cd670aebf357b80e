//! Reads files into a [`Scene`].

mod fbx;
mod gltf;
mod native;
mod pictures;
mod text;

use std::path::{Path, PathBuf};

pub use native::unpack;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Error, Result, Warned};
use crate::files;
use crate::model::Scene;

/// How to read a file.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ImportOptions {
    /// Multiply every length by N, for a file whose unit is wrong or unstated
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub scale: Option<f64>,
    /// Keep a uniform scale above an FBX skeleton (Blender writes 100) instead of folding it into the bones
    #[arg(long)]
    pub keep_root_scale: bool,
    /// Also look for textures in this folder (may be repeated)
    #[arg(long = "texture-dir", value_name = "DIR")]
    pub texture_dirs: Vec<PathBuf>,
    /// The parts of the file that the caller will use.
    #[arg(skip)]
    #[serde(skip)]
    pub parts: Parts,
}

/// The parts of a file that a caller needs. An importer may leave out the others, to save time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parts {
    /// The pictures that materials use.
    pub textures: bool,
    /// The animations.
    pub clips: bool,
}

impl Default for Parts {
    fn default() -> Self {
        Self { textures: true, clips: true }
    }
}

/// What an importer works with besides the file's bytes.
struct Context<'a> {
    path: &'a Path,
    options: &'a ImportOptions,
    warnings: Vec<Diagnostic>,
    /// Every file read so far.
    sources: Vec<PathBuf>,
}

impl<'a> Context<'a> {
    /// The folder that relative paths in the file start from.
    fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }
}

/// Reads a model or animation file. Its contents decide the format, not its name.
pub fn read(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Warned<Scene>> {
    let path = path.as_ref();
    let mut context = Context { path, options, warnings: Vec::new(), sources: vec![path.to_owned()] };
    let mut scene = read_scene(&mut context).map_err(|error| error.in_file(path))?;
    scene.sources = context.sources;
    Ok(Warned { value: scene, warnings: context.warnings }.in_file(path))
}

fn read_scene(context: &mut Context) -> Result<Scene> {
    let contents = files::read(context.path)?;
    let bytes = if contents.starts_with(b"Kaydara") || contents.starts_with(b"glTF") {
        (*contents).into()
    } else {
        text::as_utf8(&contents)
    };
    let mut scene = if fbx::recognises(&bytes) {
        fbx::read(&bytes, context)?
    } else if gltf::recognises(&bytes) {
        gltf::read(&bytes, context)?
    } else {
        return Err(Error::new("unknown-format", "this is not an FBX or glTF file"));
    };
    if let Some(factor) = context.options.scale {
        scene.scale_lengths(factor);
    }
    scene.validate()?;
    Ok(scene)
}
