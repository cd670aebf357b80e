//! The text of a new manifest.

use std::collections::BTreeSet;

use sinew_core::diagnostic::printable;
use sinew_core::files::TomlText;
use sinew_dress::wardrobe::Region;

use super::asset::Asset;
use super::grouping::CharacterFiles;
use super::patterns::{FilePattern, cover};
use super::slots::slots_of;
use super::textures::Images;
use super::wardrobe_text::{TABLE, wardrobe};

/// In bytes. A longer list gets a line for each entry, so that the manifest stays readable.
const LONGEST_INLINE_LIST: usize = 100;

const OPENING: &str = r#"# A first guess by `sinew init`: check what it took for bodies, parts and clips, and run `sinew build`.
# Paths start from this file's folder. `*` matches within a folder, and `**/` through folders.
output = "out"

# How far packing may move any point of a character.
pack.error = "0.1mm"

# Keys for every character, unless it sets them itself.
[defaults]
formats = ["glb", "packed"]       # or "fbx", "gltf", "vrm"; "packed" is the runtime's .rig, .skin and .clip files
retarget.keep-contacts = true     # keep hands out of the body, and on what they touch of it
# import.scale = 0.01             # for files whose unit is wrong
# fit.hide-body = true            # remove the skin that clothes cover
# fit.push-out = "3mm"            # keep clothes clear of the skin
# motion.root-motion = "extract"  # or "in-place"
# retarget.max-slide = 0.1        # fail the build if planted feet slide
# atlas = true                    # one mesh and one material for each look
"#;

/// The files that a manifest can name.
pub(super) struct Folder<'a> {
    /// Sorted.
    pub(super) models: &'a [String],
    pub(super) images: Images<'a>,
}

/// `left_out` has files with reasons, and `loose` has files with meshes.
pub(super) fn manifest(
    characters: &[CharacterFiles],
    folder: &Folder,
    left_out: &[(String, String)],
    loose: &BTreeSet<(&str, &str)>,
) -> String {
    let slots: Vec<_> = characters.iter().map(slots_of).collect();
    let mut clips: Vec<_> = characters.iter().map(|character| clips(&character.clips, folder)).collect();
    let mut wardrobes: Vec<_> =
        slots.iter().zip(characters).map(|(slots, it)| wardrobe(slots, it.sex, folder)).collect();
    let mut text = OPENING.to_owned();
    for each in [&mut clips, &mut wardrobes] {
        if each.len() > 1 && each.iter().all(|own| *own == each[0]) {
            text += &each[0].replace(TABLE, "defaults");
            each.fill(String::new());
        }
    }
    for (at, character) in characters.iter().enumerate() {
        let (table, CharacterFiles { body, meshes, parts, .. }) =
            (format!("characters.{}", key(&character.name)), character);
        text += &format!("\n[{table}]\n");
        text.extend(
            meshes.is_empty().then_some("# It is made of parts alone, and takes only the skeleton from this file.\n"),
        );
        let names = meshes.iter().map(|mesh| &*mesh.name);
        let meshes = (meshes.len() < body.meshes.len()).then(|| format!("meshes = {}", inline_list(names)));
        text += &format!("body = {}\n", entry(&body.file, &Vec::from_iter(meshes)));
        let assets: Vec<_> = parts.iter().map(|part| part.asset).chain([*body]).collect();
        let folders = folder.images.folders_for(&assets);
        text.extend((!folders.is_empty()).then(|| format!("import.texture-dirs = {}\n", inline_list(folders))));
        let is_clothed = character.covers(Region::Chest) && slots[at].iter().any(|slot| slot.layer.is_some());
        text.extend(is_clothed.then_some("fit.hide-body = true\n"));
        text += &clips[at];
        text += &wardrobes[at].replace(TABLE, &table);
    }
    if !left_out.is_empty() || !loose.is_empty() {
        text += "\n# Left out:\n";
        text.extend(left_out.iter().map(|(file, why)| printable(&format!("#   {file}, because {why}")) + "\n"));
        text.extend(
            loose
                .iter()
                .map(|(file, mesh)| printable(&format!("#   `{mesh}` of {file}, because {}", super::LOOSE)) + "\n"),
        );
    }
    text
}

fn clips(clips: &[&Asset], folder: &Folder) -> String {
    if clips.is_empty() {
        return String::new();
    }
    let (patterns, others) = cover(&clips.iter().map(|asset| &*asset.file).collect::<Vec<_>>(), folder.models);
    let name = Vec::from_iter(name_template(clips).map(|name| format!("name = \"{name}\"")));
    let patterns = patterns.into_iter().map(|FilePattern { text, exclude, .. }| {
        let exclude = (!exclude.is_empty()).then(|| format!("exclude = {}", inline_list(exclude)));
        entry(&text, &[Vec::from_iter(exclude), name.clone()].concat())
    });
    let entries: Vec<_> = patterns.chain(others.into_iter().map(|file| entry(file, &name))).collect();
    format!("# Retargeted onto the body.\nclips = {}\n", list(&entries))
}

/// A file's name, or a table of it and some other keys.
pub(super) fn entry(file: &str, options: &[String]) -> String {
    let file = TomlText::quoted(file);
    if options.is_empty() { file } else { format!("{{ file = {file}, {} }}", options.join(", ")) }
}

pub(super) fn inline_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", names.into_iter().map(TomlText::quoted).collect::<Vec<_>>().join(", "))
}

/// Each clip becomes a file, so no two may have one name.
fn name_template(clips: &[&Asset]) -> Option<&'static str> {
    let are_distinct = |prefix: fn(&Asset) -> String| {
        let own = |asset: &Asset| -> BTreeSet<_> {
            asset.clips.iter().map(|clip| (prefix(asset) + clip).to_lowercase()).collect()
        };
        let mut seen = BTreeSet::new();
        clips.iter().flat_map(|asset| own(asset)).all(|name| seen.insert(name))
    };
    let template =
        if are_distinct(|asset| asset.stem().to_owned()) { "{file}_{clip}" } else { "{folder}_{file}_{clip}" };
    (!are_distinct(|_| String::new())).then_some(template)
}

pub(super) fn list(entries: &[String]) -> String {
    match entries.join(", ") {
        line if line.len() <= LONGEST_INLINE_LIST => format!("[{line}]"),
        _ => format!("[\n    {},\n]", entries.join(",\n    ")),
    }
}

pub(super) fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_bare { name.to_owned() } else { TomlText::quoted(name) }
}
