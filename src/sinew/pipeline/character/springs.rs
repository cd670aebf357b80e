//! Gives a dressed character's parts the springs that the manifest asks for.

use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_dress::shape::{ShapeOptions, Sliders};
use sinew_dress::springs::{BodyCapsules, add_springs};

use super::DressedBody;
use crate::pipeline::manifest::Wearable;

/// The colliders are fitted to the body as `shape` has it.
pub(super) fn add_to_parts(
    DressedBody { scene, owners, fitted, .. }: &mut DressedBody,
    wearables: &[Wearable],
    shape: &ShapeOptions,
) -> Result<Vec<Diagnostic>> {
    let entries_of = |index: usize| wearables[index].source.as_ref().and_then(|source| source.springs.as_deref());
    let chosen = fitted.iter().filter_map(|(&index, it)| Some((index, &it.rebound, entries_of(index)?)));
    let (place, mut warnings) = (|index: usize| format!("part `{}`", wearables[index].name), Vec::new());
    let sprung: Vec<_> = chosen.clone().filter(|(.., entries)| !entries.is_empty()).collect();
    if !sprung.is_empty() {
        let mut shaped = scene.clone().with_clips(Vec::new());
        Sliders::new(&shaped, &morphs_alone(shape))?.bake(&mut shaped);
        let body = BodyCapsules::fit(&shaped, &owners.mesh_nodes(scene, &|owner| owner.is_none()));
        for (index, part, entries) in sprung {
            let added = add_springs(scene, &body, part, entries).map_err(|it| it.at(place(index)))?;
            warnings.extend(added.into_iter().map(|it| it.at(place(index))));
        }
    }

    let swinging = scene.springs.springs.iter().flat_map(|spring| spring.swinging());
    let names: Vec<_> = swinging.map(|node| &scene.nodes[node].name).collect();
    for (index, part, entries) in chosen {
        let own: Vec<_> = part.grafted.iter().map(|graft| &graft.name).filter(|name| names.contains(name)).collect();
        let others = fitted.iter().filter(|&(&other, it)| {
            entries_of(other) != Some(entries) && it.rebound.grafted.iter().any(|graft| own.contains(&&graft.name))
        });
        let others: Vec<_> = others.map(|(&other, _)| &wearables[other].name).collect();
        if !others.is_empty() {
            let message = format!("it has the same bones as {}, and they can swing in only one way", listed(others));
            let help = "give these parts the same `springs`, or their bones different names";
            warnings.push(Diagnostic::new("shared-springs", message).at(place(index)).help(help));
        }
    }
    Ok(warnings)
}

/// What sliders do to bones reaches the colliders when it is baked, and those bones may not have their last names yet.
fn morphs_alone(shape: &ShapeOptions) -> ShapeOptions {
    let mut shape = shape.clone();
    for slider in shape.sliders.values_mut().filter(|slider| !slider.bones.is_empty()) {
        slider.bones.clear();
        slider.range.get_or_insert([-1.0, 1.0]);
    }
    shape
}
