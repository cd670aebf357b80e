//! Drafts a manifest from a folder of assets.

mod asset;
mod bodies;
mod grouping;
mod kinds;
mod looks;
mod parts;
mod patterns;
mod slots;
mod text;
mod textures;
mod vocabulary;
mod wardrobe_text;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use asset::{Asset, is_lower_detail};
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, printable};
use sinew_core::files::{self, OutputFile};
use sinew_core::parallel::Parallel;
use words::{is_among, split_path, words};

use super::Written;
use super::manifest::{DEFAULT_OUTPUT, FILE_NAME, Pattern, Search};

/// Of two files that differ only in these, the earlier is taken.
const EXTENSIONS: [&str; 6] = ["vrm", "glb", "gltf", "fbx", "vrma", "bvh"];
/// A folder whose name has only these words holds one export of a pack that has several.
const EXPORT_WORDS: &str = "vrm glb gltf fbx format export unity unreal engine ue godot";

const LOOSE: &str = "no bone moves it";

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
    /// Its file, or for a character that is made of parts alone, the file of its skeleton.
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
    let [models, images] = files_in(folder)?;
    let preferred = preferred_formats(&models);
    let (mut assets, mut left_out) = (Vec::new(), Vec::new());
    for (file, asset) in models.iter().par_map(|file| (file, read(folder, file, &preferred))) {
        match asset {
            Ok(asset) => assets.push(asset),
            Err(why) => left_out.push((file.clone(), why)),
        }
    }
    let lent = assets.iter().par_map(|it| Asset::read(folder, &it.file, Some(it.whole_skeleton_among(&assets)?)).ok());
    let assets: Vec<_> = assets.into_iter().zip(lent).map(|(alone, lent)| lent.unwrap_or(alone)).collect();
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
    let loose = characters.iter().flat_map(|it| &it.loose);
    let loose: BTreeSet<_> = loose.flat_map(|it| it.meshes.iter().map(|mesh| (&*it.asset.file, &*mesh.name))).collect();
    let contents = text::Folder { models: &models, images: textures::Images::new(&images) };
    let bytes = text::manifest(&characters, &contents, &left_out, &loose).into_bytes();
    files::write_all(&[OutputFile { path: path.clone(), bytes }], &[])?;

    let paths = |assets: &mut dyn Iterator<Item = &Asset>| {
        Vec::from_iter(assets.map(|asset| asset.file.clone()).collect::<BTreeSet<_>>())
    };
    let characters = characters.iter().map(|it| DraftedCharacter {
        name: it.name.clone(),
        body: it.body.file.clone(),
        parts: paths(&mut it.parts.iter().map(|part| part.asset)),
        clips: paths(&mut it.clips.iter().copied()),
    });
    let warn = |(file, why): &(String, String)| {
        Diagnostic::new("file-left-out", format!("the file is left out because {why}")).in_file(&folder.join(file))
    };
    let value = Written { report: InitReport { characters: characters.collect() }, files: vec![path] };
    let warn_of_mesh = |(file, mesh): (&str, &str)| {
        Diagnostic::new("mesh-left-out", format!("the mesh `{mesh}` is left out because {LOOSE}"))
            .help("to wear it, make it a part with a `bone`")
            .in_file(&folder.join(file))
    };
    Ok(Warned { value, warnings: left_out.iter().map(warn).chain(loose.into_iter().map(warn_of_mesh)).collect() })
}

/// The models and the images. They are sorted, with forward slashes.
fn files_in(folder: &Path) -> Result<[Vec<String>; 2]> {
    let mut search = Search::new(folder.to_owned(), &[&folder.join(DEFAULT_OUTPUT)]);
    let files = search.matches(&Pattern::new("**")?).map_err(|error| error.in_file(folder))?;
    Ok([&EXTENSIONS[..], &textures::IMAGE_EXTENSIONS].map(|extensions| {
        let own = files.iter().filter(|file| extensions.contains(&&*files::extension_of(file)));
        Vec::from_iter(own.map(|file| files::slashed(file)).collect::<BTreeSet<_>>())
    }))
}

/// What the exports of one model have in common: the path without its extension, and without folders such as `fbx`.
fn model_key(file: &str) -> (Vec<&str>, &str) {
    let (folders, stem, _) = split_path(file);
    let is_export = |name: &str| !words(name).is_empty() && words(name).iter().all(|word| is_among(word, EXPORT_WORDS));
    (folders.split_terminator('/').filter(|name| !is_export(name)).collect(), stem)
}

type PreferredFiles<'a> = BTreeMap<(Vec<&'a str>, &'a str), &'a str>;

fn preferred_formats(models: &[String]) -> PreferredFiles<'_> {
    let rank = |file: &str| EXTENSIONS.iter().position(|it| split_path(file).2.eq_ignore_ascii_case(it));
    let mut preferred = PreferredFiles::new();
    for file in models {
        let best = preferred.entry(model_key(file)).or_insert(file);
        *best = std::cmp::min_by_key(*best, &**file, |file| rank(file));
    }
    preferred
}

/// The error says why the file is left out.
fn read<'a>(folder: &Path, file: &'a str, preferred: &PreferredFiles<'a>) -> Result<Asset, String> {
    if file.contains(['*', '?', '\\']) {
        return Err("a manifest reads `*`, `?` and `\\` in a name as more than text".to_owned());
    }
    match preferred[&model_key(file)] {
        other if other != file => Err(format!("`{other}` seems to be the same in another format")),
        _ if is_lower_detail(split_path(file).1) => Err("it seems to be a lower level of detail".to_owned()),
        _ => Asset::read(folder, file, None)
            .map_err(|error| format!("it cannot be read: {}", error.diagnostic().message)),
    }
}
