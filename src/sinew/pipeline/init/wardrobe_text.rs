//! The text of a character's parts and looks.

use std::collections::BTreeMap;

use glam::EulerRot;
use sinew_core::files::TomlText;
use sinew_core::numbering::Numbering;

use super::looks::looks_of;
use super::parts::{Mount, Part};
use super::patterns::{FilePattern, cover};
use super::slots::{Slot, also_fills};
use super::text::{Folder, entry, inline_list, key, list};
use super::vocabulary as known;
use super::words::{Sex, split_path};

/// Stands for the name of the table that the text goes in, until that is known. No file's name has it.
pub(super) const TABLE: &str = "\0";

/// Parts are always worn, unless there is a choice to make.
pub(super) fn wardrobe(slots: &[Slot], sex: Option<Sex>, folder: &Folder) -> String {
    if slots.is_empty() {
        return String::new();
    }
    if slots.iter().all(|slot| slot.parts.len() == 1 && filled_by(slot, slot.parts[0], slots).is_empty()) {
        let outfits = slots.iter().map(|slot| {
            let layer = slot.layer.map(|layer| format!("layer = {layer}"));
            entry(&slot.parts[0].asset.file, &[options(slot.parts[0], folder), Vec::from_iter(layer)].concat())
        });
        return format!("# Always worn.\noutfits = {}\n", list(&outfits.collect::<Vec<_>>()));
    }
    let mut text = "\n# The parts to choose from. A higher layer is kept outside a lower one.".to_owned();
    let mut names = Vec::new();
    for slot in slots {
        text += &format!("\n[{TABLE}.slots.{}]\n", slot.name);
        text.extend(slot.layer.map(|layer| format!("layer = {layer}\n")));
        names.push(write_parts(slot, slots, folder, &mut text));
    }
    text += &format!("\n# A look picks at most one part for each slot, and gets files of its own.\n[{TABLE}.looks]\n");
    for look in looks_of(slots, sex) {
        let choice = |(&slot, &part): (&usize, &usize)| {
            format!("{} = {}", slots[slot].name, TomlText::quoted(&names[slot][part]))
        };
        text +=
            &format!("{} = {{ {} }}\n", key(&look.name), look.parts.iter().map(choice).collect::<Vec<_>>().join(", "));
    }
    text
}

fn filled_by<'a>(own: &Slot, part: &Part, slots: &'a [Slot]) -> Vec<&'a str> {
    slots
        .iter()
        .filter(|other| own.kind == &known::OUTFIT && also_fills(own, part, other))
        .map(|it| &*it.name)
        .collect()
}

/// Its keys apart from `file`.
fn options(part: &Part, folder: &Folder) -> Vec<String> {
    let meshes =
        (!part.is_whole_file()).then(|| format!("meshes = {}", inline_list(part.meshes.iter().map(|it| &*it.name))));
    let mount = match part.mount {
        Mount::Skeleton => None,
        Mount::InPosition => Some("fit.transfer-weights = true".to_owned()),
        Mount::OnHead(bone, world_to_bone) => {
            let (_, rotation, offset) = world_to_bone.to_scale_rotation_translation();
            let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
            // Adding zero takes the sign off a negative one.
            let rounded = |number: f64, steps: f64| (number * steps).round() / steps + 0.0;
            let offset = offset.to_array().map(|metres| format!("{}mm", rounded(metres * 1e3, 10.0)));
            let degrees = [x, y, z].map(|radians| rounded(radians.to_degrees(), 100.0));
            let (bone, offset) = (TomlText::quoted(bone), inline_list(offset.iter().map(String::as_str)));
            Some(format!("bone = {bone}, offset = {offset}, turn = {degrees:?}"))
        }
        Mount::Socket(_, bone) => Some(format!("bone = {}", TomlText::quoted(bone))),
    };
    let textures = folder.images.named_after(part).into_iter();
    let textures =
        textures.map(|(material, image)| format!("textures.{} = {}", key(material), TomlText::quoted(image)));
    meshes.into_iter().chain(mount).chain(textures).collect()
}

/// Returns the name that each part has in the manifest.
fn write_parts(slot: &Slot, slots: &[Slot], folder: &Folder, text: &mut String) -> Vec<String> {
    let mut by_options = BTreeMap::<_, Vec<_>>::new();
    for (at, part) in slot.parts.iter().enumerate() {
        let filled = filled_by(slot, part, slots);
        let filled = (!filled.is_empty()).then(|| format!("also-fills = {}", inline_list(filled)));
        by_options.entry([options(part, folder), Vec::from_iter(filled)].concat()).or_default().push(at);
    }
    let (mut names, mut taken) = (vec![String::new(); slot.parts.len()], Numbering::default());
    let (mut prefixes, mut single) = (Numbering::default(), BTreeMap::new());
    taken.claim("layer", str::to_lowercase);
    for (options, parts) in &by_options {
        let by_file: BTreeMap<_, _> = parts.iter().map(|&at| (&*slot.parts[at].asset.file, at)).collect();
        let (patterns, others) = cover(&Vec::from_iter(by_file.keys().copied()), folder.models);
        for FilePattern { text: pattern, exclude, files } in patterns {
            // A table has room for one `*`.
            let own_folder =
                split_path(&pattern).0.rsplit('/').find(|it| !["", "*"].contains(it)).unwrap_or("more").to_lowercase();
            let is_first = names.iter().all(String::is_empty);
            let prefix = if is_first { String::new() } else { prefixes.claim(&own_folder, str::to_owned) + "-" };
            for file in files {
                names[by_file[file]] = format!("{prefix}{}", split_path(file).1);
                taken.claim(&names[by_file[file]], str::to_lowercase);
            }
            let exclude = (!exclude.is_empty()).then(|| format!("exclude = {}", inline_list(exclude)));
            let options = [Vec::from_iter(exclude), options.clone()].concat();
            *text += &format!("{} = {}\n", key(&format!("{prefix}*")), entry(&pattern, &options));
        }
        single.extend(others.into_iter().map(|file| (by_file[file], entry(file, options))));
    }
    for (at, entry) in single {
        let own = &slot.parts[at].name;
        names[at] = taken.claim(if own.is_empty() { &slot.name } else { own }, str::to_lowercase);
        *text += &format!("{} = {entry}\n", key(&names[at]));
    }
    names
}
