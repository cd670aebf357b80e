//! The text of a new manifest.

use std::collections::{BTreeMap, BTreeSet};

use sinew_core::diagnostic::printable;
use sinew_core::files::TomlText;

use super::asset::Asset;
use super::grouping::CharacterFiles;

/// At least this many files of one extension in a folder are written as a pattern, if it matches no others.
const FILES_FOR_A_PATTERN: usize = 3;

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

/// `models` are all the files in the folder, sorted.
pub(super) fn manifest(characters: &[CharacterFiles], models: &[String], left_out: &[(String, String)]) -> String {
    let mut text = OPENING.to_owned();
    let clips_of = |character: &CharacterFiles| match &character.clips[..] {
        [] => String::new(),
        clips => format!("# Retargeted onto the body.\nclips = {}\n", list(&clip_entries(clips, models))),
    };
    let clips: Vec<_> = characters.iter().map(clips_of).collect();
    let are_shared = clips.len() > 1 && clips.iter().all(|own| *own == clips[0]);
    text.extend(are_shared.then(|| clips[0].as_str()));
    for (character, clips) in characters.iter().zip(&clips) {
        let table = format!("characters.{}", key(&character.name));
        text += &format!("\n[{table}]\nbody = {}\n", TomlText::quoted(&character.body.file));
        text.extend((!are_shared).then_some(clips.as_str()));
        text += &wardrobe(&table, &character.parts);
    }
    if !left_out.is_empty() {
        text += "\n# Left out:\n";
        text.extend(left_out.iter().map(|(file, why)| printable(&format!("#   {file}, because {why}")) + "\n"));
    }
    text
}

/// Parts are always worn, unless two of them cover the same part of the body.
fn wardrobe(table: &str, parts: &[&Asset]) -> String {
    let mut slots = BTreeMap::<_, BTreeMap<_, _>>::new();
    for part in parts {
        let slot = slots.entry(part.slot()).or_default();
        let name = if slot.contains_key(&part.stem()) { part.file.clone() } else { part.stem() };
        slot.insert(name, TomlText::quoted(&part.file));
    }
    if parts.is_empty() {
        return String::new();
    } else if slots.len() == parts.len() {
        let files: Vec<_> = parts.iter().map(|part| TomlText::quoted(&part.file)).collect();
        return format!("# Always worn.\noutfits = {}\n", list(&files));
    }
    let mut text = "\n# The parts to choose from, by where they are worn.".to_owned();
    for (slot, parts) in &slots {
        text += &format!("\n[{table}.slots.{slot}]\n");
        text.extend(parts.iter().map(|(name, file)| format!("{} = {file}\n", key(name))));
    }
    text += &format!(
        "\n# A look picks at most one part for each slot, and gets files of its own.\n[{table}.looks.first]\n"
    );
    text.extend(
        slots.iter().filter_map(|(slot, parts)| Some(format!("{slot} = {}\n", TomlText::quoted(parts.keys().next()?)))),
    );
    text
}

fn clip_entries(clips: &[&Asset], models: &[String]) -> Vec<String> {
    let pattern_for = |file: &str| {
        let (name_starts, extension) = (file.rfind('/').map_or(0, |slash| slash + 1), file.rsplit('.').next());
        format!("{}*.{}", &file[..name_starts], extension.unwrap_or_default().to_lowercase())
    };
    let (mut groups, mut matched) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
    clips.iter().for_each(|asset| groups.entry(pattern_for(&asset.file)).or_default().push(asset.file.clone()));
    models.iter().for_each(|file| *matched.entry(pattern_for(file)).or_default() += 1);
    let paths = groups.into_iter().flat_map(|(pattern, files)| {
        if files.len() >= FILES_FOR_A_PATTERN && files.len() == matched[&pattern] { vec![pattern] } else { files }
    });
    let template = name_template(clips);
    let entry = |path: String| match template {
        Some(name) => format!("{{ file = {}, name = \"{name}\" }}", TomlText::quoted(&path)),
        None => TomlText::quoted(&path),
    };
    paths.map(entry).collect()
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
    let template = if are_distinct(Asset::stem) { "{file}_{clip}" } else { "{folder}_{file}_{clip}" };
    (!are_distinct(|_| String::new())).then_some(template)
}

fn list(entries: &[String]) -> String {
    match entries.join(", ") {
        line if line.len() <= LONGEST_INLINE_LIST => format!("[{line}]"),
        _ => format!("[\n    {},\n]", entries.join(",\n    ")),
    }
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    if is_bare { name.to_owned() } else { TomlText::quoted(name) }
}
