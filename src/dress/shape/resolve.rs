//! Checks the sliders that a user wrote against the character, and resolves their names.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DVec3, Vec3};
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_core::model::{Morph, Scene};
use sinew_core::sort::sorted_set;
use sinew_formats::names::find_morph;
use sinew_formats::shape::{Control, Slider};

use super::{BoneChange, NamedSlider, ShapeOptions, SliderOptions, Sliders};

pub(super) fn resolve(scene: &Scene, options: &ShapeOptions) -> Result<Sliders> {
    let preset = options.preset.as_ref().map(|name| {
        options.presets.get(name).ok_or_else(|| {
            Error::new("unknown-preset", format!("there is no preset `{name}`"))
                .about(name)
                .help(did_you_mean(name, options.presets.keys().map(String::as_str)))
        })
    });
    let preset = preset.transpose()?;
    let mentioned = options.presets.values().chain([&options.values]).flat_map(BTreeMap::keys).chain(&options.live);
    let names = sorted_set(options.sliders.keys().chain(mentioned));

    let mut resolved = Sliders::default();
    for name in names {
        let mut named = declare(scene, name, options).map_err(|error| error.at(format!("slider `{name}`")))?;
        let slider = &mut named.slider;
        let checked = |value: Option<&f32>| in_range(slider, value.copied());
        for (preset, values) in &options.presets {
            resolved.presets.entry(preset.clone()).or_default().push(checked(values.get(name))?);
        }
        slider.value = checked(options.values.get(name).or_else(|| preset?.get(name)))?;
        resolved.sliders.push(named);
    }
    Ok(resolved)
}

fn in_range(Slider { name, range: [min, max], .. }: &Slider, value: Option<f32>) -> Result<f32> {
    let value = value.unwrap_or(0f32.clamp(*min, *max));
    if (min..=max).contains(&&value) {
        return Ok(value);
    }
    Err(Error::new("invalid-slider", format!("the slider `{name}` goes from {min} to {max}, and cannot be {value}"))
        .about(name)
        .help("give a value in that range, or widen the slider's `range`"))
}

fn declare(scene: &Scene, name: &str, options: &ShapeOptions) -> Result<NamedSlider> {
    let morph_names = || scene.meshes.iter().flat_map(|mesh| &mesh.morphs).map(|morph| morph.name.as_str());
    let implicit = SliderOptions { morph: Some(name.to_owned()), ..SliderOptions::default() };
    if !options.sliders.contains_key(name) && find_morph(name, morph_names()).is_none() {
        let choices = sorted_set(options.sliders.keys().map(String::as_str).chain(morph_names()));
        return Err(Error::new("unknown-slider", format!("there is no slider `{name}`"))
            .about(name)
            .help(did_you_mean(name, choices)));
    }
    let SliderOptions { morph, negative_morph, bones, range } = options.sliders.get(name).unwrap_or(&implicit);

    let mut slider = Slider::default();
    slider.name = name.to_owned();
    slider.range = range.unwrap_or(if negative_morph.is_none() && bones.is_empty() { [0.0, 1.0] } else { [-1.0, 1.0] });
    if !(slider.range.iter().all(|end| end.is_finite()) && slider.range.is_sorted()) {
        return Err(Error::new("invalid-slider", "the range does not go upwards").help("write it as `[-1, 1]`"));
    }
    let positive_sign = i8::from(negative_morph.is_some());
    for (morph, sign) in [(morph, positive_sign), (negative_morph, -1)] {
        for morph in morph.iter() {
            slider.morphs.extend(spellings(scene, morph)?.into_iter().map(|spelling| (spelling, sign)));
        }
    }
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    let control = |(bone, change): (&String, &BoneChange)| {
        let parent = scene.nodes[scene.require_node(bone)?].parent;
        Ok((bone.clone(), control_for(change, parent.map_or(DAffine3::IDENTITY, |parent| node_to_world[parent]))?))
    };
    Ok(NamedSlider {
        slider,
        bones: bones.iter().map(control).collect::<Result<_>>()?,
        is_live: options.live.iter().any(|live| live == name),
    })
}

/// The names that the character's meshes have for one morph target.
fn spellings(scene: &Scene, name: &str) -> Result<BTreeSet<String>> {
    let morphs = scene.meshes.iter().flat_map(|mesh| &mesh.morphs);
    let is_named = |morph: &Morph| find_morph(name, [morph.name.as_str()].into_iter()).is_some();
    if scene.animated_morphs().into_iter().any(|(mesh, slot)| is_named(&scene.meshes[mesh].morphs[slot])) {
        return Err(Error::new(
            "slider-is-expression",
            format!("clips animate `{name}`, so it is an expression and not a slider"),
        )
        .help("use a morph target that no clip drives"));
    }
    let found = sorted_set(morphs.clone().filter(|morph| is_named(morph)).map(|morph| morph.name.clone()));
    if found.is_empty() {
        return Err(Error::new("unknown-morph", format!("there is no morph target `{name}`"))
            .about(name)
            .help(did_you_mean(name, morphs.map(|morph| morph.name.as_str()).collect::<BTreeSet<_>>())));
    }
    Ok(found)
}

fn control_for(change: &BoneChange, parent_to_world: DAffine3) -> Result<Control> {
    let mut control = Control::NONE;
    control.offset =
        parent_to_world.inverse().transform_vector3(DVec3::from(change.offset.map(Length::metres))).as_vec3();
    control.turn = from_xyz_degrees(change.turn).as_quat();
    (control.scale, control.branch_scale) =
        (change.scale.map_or(Vec3::ONE, Vec3::from), change.branch_scale.unwrap_or(1.0));
    let scales = control.scale.extend(control.branch_scale);
    if scales.is_finite() && scales.min_element() > 0.0 && control.offset.is_finite() && control.turn.is_finite() {
        return Ok(control);
    }
    Err(Error::new("invalid-slider", "a scale is not positive, or a number is not finite")
        .help("1 leaves a size as it is, and 1.2 adds a fifth"))
}
