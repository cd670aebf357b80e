//! Drafts a manifest from a folder of assets.

mod asset;
mod grouping;
mod text;

use std::fmt;
use std::path::{Path, PathBuf};

use asset::Asset;
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, printable};
use sinew_core::files::{self, OutputFile};
use sinew_core::parallel::Parallel;

use super::Written;
use super::manifest::{DEFAULT_OUTPUT, FILE_NAME, Pattern, Search};

/// Of two files that differ only in these, the earlier is taken.
const EXTENSIONS: [&str; 6] = ["vrm", "glb", "gltf", "fbx", "vrma", "bvh"];

/// What [`init`] took each file for. Paths start from the folder.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InitReport {
    /// One for each body.
    pub characters: Vec<DraftedCharacter>,
}

/// A character of a new manifest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DraftedCharacter {
    /// Its name in the manifest.
    pub name: String,
    /// Its file.
    pub body: String,
    /// The files that it can wear.
    pub parts: Vec<String>,
    /// The files of clips that it plays.
    pub clips: Vec<String>,
}

impl fmt::Display for InitReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.characters.iter().try_for_each(|DraftedCharacter { name, body, parts, clips }| {
            let line = format!("{name}: {body}; parts: {}, files of clips: {}", parts.len(), clips.len());
            writeln!(out, "{}", printable(&line))
        })
    }
}

/// Writes a commented `sinew.toml` for the models in a folder and the folders inside it, unless there is one already.
///
/// It tells bodies, parts and files of clips apart by their contents. Each file that it leaves out gets a warning.
///
/// ```no_run
/// # fn main() -> sinew::Result<()> {
/// print!("{}", sinew::pipeline::init("assets".as_ref())?.value);
/// # Ok(()) }
/// ```
pub fn init(folder: &Path) -> Result<Warned<Written<InitReport>>> {
    let path = if folder == Path::new(".") { PathBuf::from(FILE_NAME) } else { folder.join(FILE_NAME) };
    if !folder.is_dir() {
        let help = "name the folder that holds the models";
        return Err(Error::new("unreadable-file", "this is not a folder").help(help).in_file(folder));
    }
    if path.symlink_metadata().is_ok() {
        let help = "move it away to get a new one";
        return Err(Error::new("output-exists", "there is a manifest already").help(help).in_file(&path));
    }
    let models = models_in(folder)?;
    let (mut assets, mut left_out) = (Vec::new(), Vec::new());
    for (file, asset) in models.iter().par_map(|file| (file, read(folder, file, &models))) {
        match asset {
            Ok(asset) => assets.push(asset),
            Err(why) => left_out.push((file.clone(), why)),
        }
    }
    let unread = left_out.first().map(|(file, why)| format!("; `{file}` is left out because {why}"));
    let characters = grouping::group(&assets, &mut left_out);
    if characters.is_empty() {
        let found = match models.len() {
            0 => "the folder has no FBX, glTF or VRM file".to_owned(),
            _ => format!("none of the models has a skinned mesh{}", unread.unwrap_or_default()),
        };
        return Err(Error::new("no-body", format!("there is nothing to be a body: {found}"))
            .help("name the folder that holds your characters as well as their clips")
            .in_file(folder));
    }
    left_out.sort();
    let bytes = text::manifest(&characters, &models, &left_out).into_bytes();
    files::write_all(&[OutputFile { path: path.clone(), bytes }], &[])?;

    let paths = |assets: &[&Asset]| assets.iter().map(|asset| asset.file.clone()).collect();
    let characters = characters.iter().map(|it| DraftedCharacter {
        name: it.name.clone(),
        body: it.body.file.clone(),
        parts: paths(&it.parts),
        clips: paths(&it.clips),
    });
    let warn = |(file, why): &(String, String)| {
        Diagnostic::new("file-left-out", format!("the file is left out because {why}")).in_file(&folder.join(file))
    };
    let value = Written { report: InitReport { characters: characters.collect() }, files: vec![path] };
    Ok(Warned { value, warnings: left_out.iter().map(warn).collect() })
}

/// Sorted, with forward slashes.
fn models_in(folder: &Path) -> Result<Vec<String>> {
    let mut search = Search::new(folder.to_owned(), &[&folder.join(DEFAULT_OUTPUT)]);
    let mut files = search.matches(&Pattern::new("**")?).map_err(|error| error.in_file(folder))?;
    files.retain(|file| EXTENSIONS.contains(&&*files::extension_of(file)));
    let mut files: Vec<_> = files.iter().map(|file| files::slashed(file)).collect();
    files.sort();
    Ok(files)
}

/// `models` are sorted. The error says why the file is left out.
fn read(folder: &Path, file: &str, models: &[String]) -> Result<Asset, String> {
    if file.contains(['*', '?', '\\']) {
        return Err("a manifest reads `*`, `?` and `\\` in a name as more than text".to_owned());
    }
    let (stem, own) = file.rsplit_once('.').unwrap_or_default();
    let duplicate_in = |extension: &&str| {
        let is_duplicate = |(other, its): (&str, &str)| other == stem && its.eq_ignore_ascii_case(extension);
        let mut alike =
            models[models.partition_point(|model| **model < *stem)..].iter().take_while(|it| it.starts_with(stem));
        alike.find(|model| model.rsplit_once('.').is_some_and(is_duplicate))
    };
    match EXTENSIONS.iter().take_while(|it| !own.eq_ignore_ascii_case(it)).find_map(duplicate_in) {
        Some(duplicate) => Err(format!("`{duplicate}` seems to be the same in another format")),
        None => Asset::read(folder, file).map_err(|error| format!("it cannot be read: {}", error.diagnostic().message)),
    }
}
