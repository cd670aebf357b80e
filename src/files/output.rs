use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::diagnostic::{Error, Result};

/// A finished output that is not on disk yet.
pub(crate) struct OutputFile {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

/// Writes every file or none: all go to temporary files first, and only then take their names.
///
/// Refuses to replace any of `inputs`.
pub(crate) fn write_all(files: &[OutputFile], inputs: &[PathBuf]) -> Result<()> {
    refuse_to_replace(files, inputs)?;
    refuse_clashes(files)?;
    let mut new_folders = Vec::new();
    let written = stage_and_rename(files, &mut new_folders);
    if written.is_err() {
        // Only empty folders go, so a failure here loses nothing.
        new_folders.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
    written
}

fn refuse_to_replace(files: &[OutputFile], inputs: &[PathBuf]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    match files.iter().find(|file| file.path.canonicalize().is_ok_and(|path| inputs.contains(&path))) {
        Some(file) => Err(Error::new("output-is-input", "the output would replace one of the inputs")
            .help("give the output another name or folder")
            .in_file(&file.path)),
        None => Ok(()),
    }
}

/// Letter case does not tell files apart on Windows or macOS.
fn refuse_clashes(files: &[OutputFile]) -> Result<()> {
    let mut contents = rustc_hash::FxHashMap::default();
    let clash = files.iter().find(|&file| {
        *contents.entry(file.path.to_string_lossy().to_lowercase()).or_insert(&file.bytes) != &file.bytes
    });
    clash.map_or(Ok(()), |file| {
        Err(Error::new("output-clash", "two different outputs would have this name")
            .help("rename one of the things that it is named after")
            .in_file(&file.path))
    })
}

fn stage_and_rename(files: &[OutputFile], new_folders: &mut Vec<PathBuf>) -> Result<()> {
    let staged = files.iter().map(|file| stage(file, new_folders).map_err(|cause| failure(&file.path, &cause)));
    let staged: Vec<_> = staged.collect::<Result<_>>()?;
    staged.into_iter().zip(files).try_for_each(|(temporary, file)| {
        temporary.persist(&file.path).map_err(|cause| failure(&file.path, &cause.error))
    })
}

fn stage(file: &OutputFile, new_folders: &mut Vec<PathBuf>) -> io::Result<TempPath> {
    if file.path.is_dir() {
        return Err(io::Error::other("a folder has that name"));
    }
    let folder = file.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let missing: Vec<_> = folder.ancestors().take_while(|up| !up.as_os_str().is_empty() && !up.exists()).collect();
    new_folders.extend(missing.into_iter().rev().map(Path::to_owned));
    std::fs::create_dir_all(folder)?;
    // Opened the ordinary way, so that the output gets ordinary permissions and not a temporary file's.
    let mut temporary =
        tempfile::Builder::new().prefix(".sinew-").make_in(folder, |path| std::fs::File::create_new(path))?;
    temporary.as_file_mut().write_all(&file.bytes)?;
    Ok(temporary.into_temp_path())
}

fn failure(path: &Path, cause: &io::Error) -> Error {
    Error::new("cannot-write", format!("cannot write the file: {cause}"))
        .help("check that the folder can be written to and that the disk has room")
        .in_file(path)
}
