use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};

use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::TempPath;

use super::paths::{OutputFile, folder_of};
use crate::diagnostic::{Error, Result};

/// Writes every file or none: all go to temporary files first, and only then take their names.
///
/// Refuses to replace any of `inputs`.
pub fn write_all(files: &[OutputFile], inputs: &[PathBuf]) -> Result<()> {
    ProtectedInputs::new(inputs).refuse_to_replace(files)?;
    write_staged(files, None)
}

/// [`write_all`] with no inputs to spare. If the process is killed, its temporary files are left in `staging` and
/// not among the outputs.
pub fn write_staged(files: &[OutputFile], staging: Option<&Path>) -> Result<()> {
    refuse_clashes(files)?;
    let mut new_folders = Vec::new();
    let written = stage_and_rename(files, staging, &mut new_folders);
    // In a build, another job may be about to write into a new folder.
    if written.is_err() && staging.is_none() {
        // Only empty folders go, so a failure here loses nothing.
        new_folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
    written
}

/// Files that must stay as they are, by whatever path they are reached.
#[derive(Default)]
pub struct ProtectedInputs(FxHashSet<PathBuf>);

impl ProtectedInputs {
    pub fn new(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(files.into_iter().filter_map(|file| file.as_ref().canonicalize().ok()).collect())
    }

    pub fn has(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.0.contains(&path))
    }

    pub fn refuse_to_replace(&self, files: &[OutputFile]) -> Result<()> {
        files.iter().find(|file| self.has(&file.path)).map_or(Ok(()), |file| {
            Err(Error::new("output-is-input", "the output would replace one of the inputs")
                .help("give the output another name or folder")
                .in_file(&file.path))
        })
    }
}

/// Letter case does not tell files apart on Windows or macOS.
fn refuse_clashes(files: &[OutputFile]) -> Result<()> {
    let mut contents = FxHashMap::default();
    let clash = files.iter().find(|&file| {
        *contents.entry(file.path.to_string_lossy().to_lowercase()).or_insert(&file.bytes) != &file.bytes
    });
    clash.map_or(Ok(()), |file| {
        Err(Error::new("output-clash", "two different outputs would have this name")
            .help("rename one of the things that it is named after")
            .in_file(&file.path))
    })
}

fn stage_and_rename(files: &[OutputFile], staging: Option<&Path>, new_folders: &mut Vec<PathBuf>) -> Result<()> {
    let staged = files.iter().map(|file| {
        make_room(&file.path, new_folders)
            .and_then(|()| stage(file, staging.unwrap_or(folder_of(&file.path))))
            .map_err(|cause| cannot_write(&file.path, &cause))
    });
    let staged: Vec<_> = staged.collect::<Result<_>>()?;
    staged.into_iter().zip(files).try_for_each(|(temporary, file)| {
        let rename = |temporary: TempPath| temporary.persist(&file.path).map_err(|cause| cause.error);
        let renamed = rename(temporary).or_else(|cause| match cause.kind() {
            io::ErrorKind::CrossesDevices => stage(file, folder_of(&file.path)).and_then(rename),
            _ => Err(cause),
        });
        renamed.map_err(|cause| cannot_write(&file.path, &cause))
    })
}

/// Whether an output is a folder already, ends in a slash or has no extension.
pub fn names_folder(output: &Path) -> bool {
    output.is_dir() || output.to_string_lossy().ends_with(is_separator) || super::extension_of(output).is_empty()
}

fn make_room(path: &Path, new_folders: &mut Vec<PathBuf>) -> io::Result<()> {
    // Renaming onto a device or a pipe would take its place.
    if let Some(other) = path.metadata().ok().filter(|metadata| !metadata.is_file()) {
        let what = if other.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(io::Error::other(format!("{what} has that name")));
    }
    let folder = folder_of(path);
    let missing: Vec<_> = folder.ancestors().take_while(|up| !up.as_os_str().is_empty() && !up.exists()).collect();
    new_folders.extend(missing.into_iter().rev().map(Path::to_owned));
    std::fs::create_dir_all(folder)
}

fn stage(file: &OutputFile, folder: &Path) -> io::Result<TempPath> {
    // Opened the ordinary way, so that the output gets ordinary permissions and not a temporary file's.
    let mut temporary =
        tempfile::Builder::new().prefix(".sinew-").make_in(folder, |path| std::fs::File::create_new(path))?;
    temporary.as_file_mut().write_all(&file.bytes)?;
    Ok(temporary.into_temp_path())
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    Error::new("cannot-write", format!("cannot write the file: {cause}"))
        .help("check that the folder can be written to and that the disk has room")
        .in_file(path)
}
