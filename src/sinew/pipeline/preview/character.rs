//! A manifest's character, built in memory.

use std::path::Path;

use sinew_core::diagnostic::{Error, Result, Warned, did_you_mean};
use sinew_preview::{InputLook, InputModel, InputPart, PreviewOptions};

use crate::pipeline::character::{Assembled, assemble};
use crate::pipeline::manifest;

/// A page `swaps_parts`, and an image shows one look.
pub(super) fn read(path: &Path, options: &PreviewOptions, swaps_parts: bool) -> Result<Warned<InputModel>> {
    let mut plan = manifest::read(path, None)?;
    let names: Vec<_> = plan.characters.iter().map(|character| &*character.name).collect();
    let chosen = choose(&names, options.character.as_deref(), ("unknown-character", "character"))?;
    let character = plan.characters.get_mut(chosen).ok_or_else(|| {
        Error::new("nothing-to-draw", "the manifest names no character")
            .help("to see an interaction, build it and preview its output")
    })?;
    let looks =
        character.looks.iter().filter_map(|it| Some(InputLook { name: it.name.clone()?, parts: it.parts.clone() }));
    let looks: Vec<_> = looks.collect();
    let names: Vec<_> = looks.iter().map(|look| &*look.name).collect();
    let look = looks.get(choose(&names, options.look.as_deref(), ("unknown-look", "look"))?);
    let worn = look.map(|look| look.parts.clone()).unwrap_or_default();

    // A page can move even the sliders that a build would bake.
    let shape = &mut character.shape;
    let valued = shape.presets.values().chain([&shape.values]).flat_map(|values| values.keys());
    shape.live.extend(shape.sliders.keys().chain(valued).cloned());

    let in_character = |error: Error| error.at(format!("character `{}`", character.name));
    let mut assembled = assemble(&plan.folder, character).map_err(in_character)?;
    let is_seen = |index: usize| swaps_parts || worn.contains(&index) || !character.wearables[index].is_part();
    assembled.value.add_corrections(&character.wearables, &is_seen).map_err(in_character)?;
    Ok(assembled.map(|Assembled { mut scene, owners, sliders, .. }| {
        let node_parts = (0..scene.nodes.len()).map(|node| owners.of(node)).collect();
        scene.sources.push(path.to_owned());
        let parts =
            character.wearables.iter().map(|it| InputPart { name: it.name.clone(), slots: it.slots.clone() }).collect();
        InputModel {
            name: character.name.clone(),
            scene,
            parts,
            node_parts,
            looks,
            worn,
            sliders,
            ..InputModel::default()
        }
    }))
}

/// The first, unless another is wanted.
fn choose(names: &[&str], wanted: Option<&str>, (code, kind): (&'static str, &str)) -> Result<usize> {
    let Some(wanted) = wanted else { return Ok(0) };
    names.iter().position(|name| *name == wanted).ok_or_else(|| {
        Error::new(code, format!("there is no {kind} `{wanted}`")).help(did_you_mean(wanted, names.iter().copied()))
    })
}
