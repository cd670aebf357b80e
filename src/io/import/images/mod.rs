//! Finds the images that a model names, and gets them into an encoding that glTF can hold.

#[cfg_attr(not(feature = "textures"), path = "no_pixels.rs")]
pub(super) mod pixels;

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting};
use sinew_core::files;
use sinew_core::help;
use sinew_core::model::Image;

use super::Context;

/// Tried when the named file is absent: artists often ship a PNG in place of the PSD or TGA that they worked on.
const SUBSTITUTE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "tga", "bmp"];

/// Loads an image by the paths that the model gives for it, best first. Warns if there is none to be had.
pub(super) fn load(written_paths: &[&str], context: &mut Context) -> Result<Option<Image>> {
    let Some(written) = written_paths.iter().find(|path| !path.is_empty()) else { return Ok(None) };
    let Some(path) = find(written_paths, context) else {
        context.warn(
            Diagnostic::new("missing-texture", format!("the texture `{written}` was not found, and is left out"))
                .about(*written)
                .help(help!["put it beside the model, or name its folder with ", Setting::TEXTURE_DIR]),
        );
        return Ok(None);
    };
    match context.read_side_file(&path) {
        Ok(contents) => from_bytes(&files::stem_of(&path), &contents, context),
        Err(error) => {
            let cause = error.diagnostic();
            let message = format!("the texture `{}` is left out: {}", path.display(), cause.message);
            context.warn(cause.restated("unreadable-texture", message));
            Ok(None)
        }
    }
}

/// Takes an embedded or loaded image, converting TGA and BMP to PNG. Warns if it cannot.
///
/// One with too many pixels is an error, before anything decodes it.
pub(super) fn from_bytes(name: &str, bytes: &[u8], context: &mut Context) -> Result<Option<Image>> {
    context.budget.check_texture(name, bytes)?;
    Ok(convert(name, bytes).inspect_err(|error| context.warn(left_out("texture", name, error))).ok())
}

pub(super) fn convert(name: &str, bytes: &[u8]) -> Result<Image> {
    Image::new(name, bytes).map_or_else(|| pixels::to_png(name, bytes), Ok)
}

/// The warning for a texture that an error keeps out of the scene.
pub(super) fn left_out(kind: &str, name: &str, error: &Error) -> Diagnostic {
    let cause = error.diagnostic();
    cause.restated(cause.code, format!("the {kind} `{name}` is left out: {}", cause.message))
}

/// Absolute paths are never opened: they name the artist's machine, so only their file name is used.
fn find(written_paths: &[&str], context: &Context) -> Option<PathBuf> {
    let (beside, resolver) = (context.folder(), context.resolver);
    let media_folder = format!("{}.fbm", files::stem_of(context.path));
    let subfolders = [".", &media_folder, "textures", "../textures"].map(|subfolder| (beside, subfolder));
    let folders = context.options.texture_dirs.iter().map(|folder| (&**folder, ".")).chain(subfolders);

    let file_names = written_paths.iter().filter_map(|path| path.rsplit(['/', '\\']).next()).filter(|n| !n.is_empty());
    let substitutes = file_names.clone().flat_map(|name| {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        SUBSTITUTE_EXTENSIONS.map(|extension| format!("{stem}.{extension}"))
    });
    let as_written =
        written_paths.iter().filter(|path| is_relative(path)).filter_map(|path| resolver.find(beside, path));
    // An FBX file gives one name up to four times, and it usually has one of those extensions.
    let mut tried = FxHashSet::default();
    let by_name = file_names.map(str::to_owned).chain(substitutes);
    let by_name = by_name.filter(|name| is_relative(name) && tried.insert(name.clone()));
    let by_name = by_name.flat_map(|name| {
        folders.clone().filter_map(move |(folder, subfolder)| resolver.find(folder, &format!("{subfolder}/{name}")))
    });
    // Candidates are tried lazily, so that a build depends on no more paths than it has to.
    as_written.chain(by_name).find(|path| resolver.size(path).is_some())
}

/// Whether a path is relative on every system, not only on this one.
pub(super) fn is_relative(written: &str) -> bool {
    !written.starts_with(['/', '\\']) && !written.contains(':')
}
