//! Writing a set of files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use tempfile::TempPath;

use super::paths::{OutputFile, folder_of};
use super::protected::ProtectedInputs;
use super::tag;
use crate::diagnostic::{Error, Result};

/// Writes every file or none, and refuses to replace any of `inputs`.
pub fn write_all(files: &[OutputFile], inputs: &[PathBuf]) -> Result<()> {
    ProtectedInputs::new(inputs).refuse_to_replace(files)?;
    StagedFiles::new(files, None)?.commit()
}

/// Outputs that are on disk under temporary names. Dropping them leaves nothing behind.
pub struct StagedFiles {
    // Before `new_folders`, since a folder can be removed only once the temporary files have left it.
    files: Vec<StagedFile>,
    new_folders: NewFolders,
    staging: Option<PathBuf>,
}

struct StagedFile {
    temporary: TempPath,
    path: PathBuf,
    tag: Option<String>,
}

/// Folders that were made for the outputs, outermost first. They are removed on drop.
#[derive(Default)]
struct NewFolders(Vec<PathBuf>);

impl StagedFiles {
    /// The temporary files go into `staging`, so that a kill leaves none among the outputs, or else beside them.
    pub fn new(files: &[OutputFile], staging: Option<&Path>) -> Result<Self> {
        refuse_clashes(files)?;
        let staging = staging.map(Path::to_owned);
        let mut staged = Self { files: Vec::new(), new_folders: NewFolders::default(), staging };
        for file in files {
            staged.add(file).map_err(|cause| cannot_write(&file.path, &cause))?;
        }
        Ok(staged)
    }

    fn add(&mut self, OutputFile { path, bytes }: &OutputFile) -> io::Result<()> {
        // Renaming onto a device or a pipe would replace it.
        if let Some(other) = path.metadata().ok().filter(|metadata| !metadata.is_file()) {
            let what = if other.is_dir() { "a folder" } else { "a device or a pipe" };
            return Err(io::Error::other(format!("{what} has that name")));
        }
        // With a staging folder, other jobs may be about to write into the same new folders, so those are never removed.
        if self.staging.is_none() {
            self.new_folders.create(folder_of(path))?;
        }
        let folder = self.staging.as_deref().unwrap_or(folder_of(path));
        let temporary = temporary_in(folder, &|temporary| File::create_new(temporary)?.write_all(bytes))?;
        self.files.push(StagedFile { temporary, path: path.clone(), tag: None });
        Ok(())
    }

    /// Gives each file the [`Tag`](super::Tag) that `tag_for` has for its path, and drops those for which it has none.
    pub fn tag_or_drop(&mut self, tag_for: &dyn Fn(&Path) -> Option<String>) {
        self.files.retain_mut(|file| {
            file.tag = tag_for(&file.path);
            file.tag.as_ref().inspect(|text| tag::set(&file.temporary, text)).is_some()
        });
    }

    /// Gives the files their names. If one rename fails, those before it are undone.
    pub fn commit(mut self) -> Result<()> {
        let (files, mut renamed) = (std::mem::take(&mut self.files), Vec::new());
        let count = files.len();
        for file in files {
            let (path, is_last) = (file.path.clone(), renamed.len() + 1 == count);
            let backup = if is_last { Ok(None) } else { self.back_up(&path) };
            match backup.and_then(|backup| file.rename().map(|()| backup)) {
                Ok(backup) => renamed.push((path, backup)),
                Err(cause) => {
                    renamed.into_iter().rev().for_each(|(path, backup)| restore(&path, backup));
                    return Err(cannot_write(&path, &cause));
                }
            }
        }
        self.new_folders.0.clear();
        // An engine that reloads changed files, as Bevy does, overlooks one that was written long before its rename.
        if self.staging.is_some() {
            renamed.iter().for_each(|(path, _)| drop(touch(path)));
        }
        Ok(())
    }

    /// A second name for the file that is at `path` now, if there is one; a copy where there are no hard links.
    fn back_up(&self, path: &Path) -> io::Result<Option<TempPath>> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let link = |folder| temporary_in(folder, &|backup| fs::hard_link(path, backup));
        let linked = self.staging.as_deref().into_iter().chain([folder_of(path)]).find_map(|folder| link(folder).ok());
        linked.map_or_else(|| copy_into(folder_of(path), path), Ok).map(Some)
    }
}

impl StagedFile {
    fn rename(self) -> io::Result<()> {
        let folder = folder_of(&self.path);
        fs::create_dir_all(folder)?;
        match self.temporary.persist(&self.path) {
            Err(failure) if failure.error.kind() == io::ErrorKind::CrossesDevices => {
                let beside = copy_into(folder, &failure.path)?;
                self.tag.iter().for_each(|text| tag::set(&beside, text));
                beside.persist(&self.path).map_err(|failure| failure.error)
            }
            renamed => renamed.map_err(|failure| failure.error),
        }
    }
}

/// Marks a file as changed just now.
pub fn touch(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(SystemTime::now())
}

fn restore(path: &Path, backup: Option<TempPath>) {
    match backup {
        None => drop(fs::remove_file(path)),
        // If even this fails, the old contents at least stay under the backup's name.
        Some(backup) => drop(backup.persist(path).map_err(|failure| failure.path.keep())),
    }
}

impl NewFolders {
    fn create(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|up| !up.as_os_str().is_empty() && !up.exists()).collect();
        self.0.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder)
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        // This fails for a folder that is not empty, so it loses nothing.
        self.0.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// `create` makes the file, so that it gets ordinary permissions and not a temporary file's. It must fail with
/// `AlreadyExists` if the name is taken.
fn temporary_in(folder: &Path, create: &dyn Fn(&Path) -> io::Result<()>) -> io::Result<TempPath> {
    let create_whole = |path: &Path| {
        create(path).inspect_err(|cause| {
            if cause.kind() != io::ErrorKind::AlreadyExists {
                drop(fs::remove_file(path));
            }
        })
    };
    Ok(tempfile::Builder::new().prefix(".sinew-").make_in(folder, create_whole)?.into_temp_path())
}

fn copy_into(folder: &Path, original: &Path) -> io::Result<TempPath> {
    temporary_in(folder, &|copy| io::copy(&mut File::open(original)?, &mut File::create_new(copy)?).map(drop))
}

/// Letter case does not tell files apart on Windows or macOS.
fn refuse_clashes(files: &[OutputFile]) -> Result<()> {
    let mut contents = FxHashMap::default();
    let clash = files.iter().find(|&file| {
        contents.insert(file.path.to_string_lossy().to_lowercase(), &file.bytes).is_some_and(|it| *it != file.bytes)
    });
    clash.map_or(Ok(()), |file| {
        Err(Error::new("output-clash", "two different outputs would have this name")
            .help("rename one of the things that it is named after")
            .in_file(&file.path))
    })
}

/// Whether an output is a folder already, ends in a slash or has no extension.
pub fn names_folder(output: &Path) -> bool {
    output.is_dir() || output.to_string_lossy().ends_with(is_separator) || super::extension_of(output).is_empty()
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> Error {
    let help = match cause.kind() {
        io::ErrorKind::InvalidFilename => "give the output a shorter or plainer name",
        _ => "check that the folder can be written to and that the disk has room",
    };
    Error::new("cannot-write", format!("cannot write the file: {cause}")).help(help).in_file(path)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_file_that_waited_in_staging_changes_when_it_takes_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let (path, earlier) = (folder.path().join("walk.clip"), SystemTime::now() - Duration::from_secs(3600));
        let staged =
            StagedFiles::new(&[OutputFile { path: path.clone(), bytes: vec![1] }], Some(folder.path())).unwrap();
        File::options().write(true).open(&staged.files[0].temporary).unwrap().set_modified(earlier).unwrap();
        staged.commit().unwrap();
        assert!(path.metadata().unwrap().modified().unwrap() > earlier + Duration::from_secs(1800));
    }
}
