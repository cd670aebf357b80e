//! Writes a [`Scene`] to memory or to files.

mod bvh;
mod clusters;
#[cfg(feature = "fs")]
mod disk;
mod euler;
mod fbx;
mod gltf;
mod losses;
mod names;
mod options;
#[cfg(feature = "textures")]
mod textures;

use std::borrow::Cow;
use std::path::Path;

#[cfg(feature = "fs")]
pub use disk::{write, write_with_options};
pub use options::{Engine, ExportOptions, Facing, Format, TextureFormat};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned, listed};
#[doc(inline)]
pub use sinew_core::files::OutputFile;
use sinew_core::files::slashed;
use sinew_core::help;
use sinew_core::model::Scene;

/// In frames a second, for a format that must state a rate when the scene has no clips.
const DEFAULT_FRAME_RATE: f64 = 30.0;

/// Encodes a scene as the file `name` and any that go beside it, in memory.
///
/// The extension of `name` picks the format, unless `options` does. GLB and VRM give exactly one file, and so does
/// FBX unless its engine wants one for each clip. A `.gltf`
/// comes after its images and buffer. BVH and baked matrices give a file for each clip or mesh, named after it.
pub fn to_bytes(scene: &Scene, name: impl AsRef<Path>, options: &ExportOptions) -> Result<Warned<Vec<OutputFile>>> {
    let path = name.as_ref();
    Ok(encode_files(scene, path, options).map_err(|error| error.in_file(path))?.in_file(path))
}

fn encode_files(scene: &Scene, path: &Path, options: &ExportOptions) -> Result<Warned<Vec<OutputFile>>> {
    let format = options.format.map_or_else(|| Format::named_by(path), Ok)?;
    options.check_for(format)?;
    if options.face.is_some() || options.bake_springs {
        return Err(Error::new("invalid-option", "`sinew-io` alone cannot turn a character or bake springs")
            .help("export with the `sinew` crate"));
    }
    scene.validate()?;
    let (scene, warnings) = with_textures(scene, options);
    let scene = &*scene;
    let mut outputs = match format {
        Format::Glb | Format::Gltf | Format::Vrm | Format::Vrma => gltf::encode(scene, path, format, options),
        Format::Fbx => fbx::encode(scene, path, options),
        Format::Bvh => bvh::encode(scene, path),
        Format::SkeletonAnim | Format::MeshAndWeight | Format::BakedJson | Format::BakedKtx2 => {
            clusters::encode(scene, path, format)
        }
    }?;
    outputs.warnings.extend(warnings);
    // Only a name with another format's extension can also be that of a side file.
    let name = slashed(path).to_lowercase();
    if outputs.value.iter().filter(|file| slashed(&file.path).to_lowercase() == name).count() > 1 {
        return Err(Error::new("output-clash", "the output and a file beside it would both have this name")
            .help(format!("end the name in `.{}`", format.extension())));
    }
    outputs.warnings.extend(dropped_vrm_data(scene, format));
    Ok(outputs)
}

fn dropped_vrm_data(scene: &Scene, format: Format) -> Option<Diagnostic> {
    let loses_springs = scene.springs.swing() && !scene.meshes.is_empty() && format != Format::Vrm;
    let warning = if scene.avatar.is_some() && !matches!(format, Format::Vrm | Format::Vrma) {
        let springs = if loses_springs { ", spring bones" } else { "" };
        let message =
            format!("the VRM data is left out: licence, humanoid table, expressions{springs} and constraints");
        Diagnostic::new("dropped-vrm-data", message)
    } else if loses_springs {
        let names = listed(scene.springs.springs.iter().map(|spring| scene.spring_label(spring)));
        Diagnostic::new("dropped-springs", format!("this format holds no springs, so nothing swings {names}"))
    } else {
        return None;
    };
    Some(match loses_springs {
        true => warning
            .help(help!["write a `.vrm` file, or put the springs' motion in the clips with ", Setting::BAKE_SPRINGS]),
        false => warning.help("write a `.vrm` file to keep it"),
    })
}

/// Leaves out unused textures and changes the others, if the options ask for a smaller file.
fn with_textures<'a>(scene: &'a Scene, options: &ExportOptions) -> (Cow<'a, Scene>, Vec<Diagnostic>) {
    if !options.compress && !options.changes_textures() {
        return (Cow::Borrowed(scene), Vec::new());
    }
    let mut scene = scene.clone();
    scene.drop_unused_resources();
    let warnings = match options.changes_textures() {
        #[cfg(feature = "textures")]
        true => textures::apply(&mut scene, options),
        _ => Vec::new(),
    };
    (Cow::Owned(scene), warnings)
}
