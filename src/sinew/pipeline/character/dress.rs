//! Puts every outfit, part and variant of a character on its body at once.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use sinew_anim::gather::name_takes_after_file;
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;
use sinew_dress::fitting::{self, DressedOutfit, FitOptions};
use sinew_dress::rebind::dropped_data_warnings;
use sinew_dress::shape::ShapeOptions;
use sinew_dress::wardrobe::{self, Color, MeshFilter};
use sinew_io::import;

use super::{NodeOwners, Reader, springs};
use crate::maps;
use crate::pipeline::manifest::{Character, Input, MaterialOverride, Wearable, WearableSource};
use crate::pipeline::rebind::read_made_for;

/// All that dressing depends on. Whichever wearables are shown, the result has the same nodes.
#[derive(Debug)]
pub(in crate::pipeline) struct DressSpec {
    pub(in crate::pipeline) body: Input,
    pub(in crate::pipeline) wearables: Vec<Wearable>,
    skin_tone: Option<Color>,
    skin_materials: Vec<String>,
    /// Empty unless a part has springs, whose colliders are fitted to the shaped body.
    shape: ShapeOptions,
}

pub(in crate::pipeline) struct DressedBody {
    pub(in crate::pipeline) scene: Scene,
    pub(in crate::pipeline) owners: NodeOwners,
    /// The fitting report of each garment that has meshes of its own, by its index.
    pub(in crate::pipeline) fitted: BTreeMap<usize, DressedOutfit>,
    without_parts: OnceLock<Option<Scene>>,
}

impl DressedBody {
    /// What clips are retargeted onto: the body in its outfits, so that a part changes no look that does not wear it.
    /// The parts keep their nodes and morph targets, for the clips to drive, but have no surface.
    pub(in crate::pipeline) fn clip_target(&self, wearables: &[Wearable]) -> &Scene {
        let without_parts = || {
            let parts = self.owners.mesh_nodes(&self.scene, &|owner| owner.is_some_and(|it| wearables[it].is_part()));
            let mut scene = (!parts.is_empty()).then(|| self.scene.clone())?;
            parts.into_iter().for_each(|part| scene.own_mesh(part).into_iter().for_each(|it| it.primitives.clear()));
            Some(scene)
        };
        self.without_parts.get_or_init(without_parts).as_ref().unwrap_or(&self.scene)
    }
}

impl DressSpec {
    /// The wearables that are not shown are there for their bones and sliders alone, so their textures are not read.
    pub(in crate::pipeline) fn showing(character: &Character, is_shown: &dyn Fn(usize) -> bool) -> Self {
        let mut wearables = character.wearables.clone();
        let shown: Vec<_> = (0..wearables.len()).filter(|&index| is_shown(index)).collect();
        let shown: Vec<_> =
            shown.iter().flat_map(|&index| [index, wearables[index].variant_of.unwrap_or(index)]).collect();
        let sets: Vec<_> =
            shown.iter().filter_map(|&index| wearables[index].source.as_ref()?.fit.set.clone()).collect();
        for (_, wearable) in wearables.iter_mut().enumerate().filter(|(index, _)| !shown.contains(index)) {
            strip_appearance(wearable);
            if let Some(WearableSource { fit, .. }) = &mut wearable.source
                && fit.set.as_ref().is_none_or(|set| !sets.contains(set))
            {
                fit.defer_reshaping();
            }
        }

        Self {
            body: character.body.clone(),
            wearables,
            skin_tone: character.skin_tone,
            skin_materials: character.skin_materials.clone(),
            shape: shape_for_springs(character),
        }
    }

    /// Everything, without textures, colours or hiding. Clips depend only on this, so a new texture repacks none.
    pub(in crate::pipeline) fn geometry_only(character: &Character) -> Self {
        let (mut body, mut wearables) = (character.body.clone(), character.wearables.clone());
        body.options.parts.textures = false;
        wearables.iter_mut().for_each(strip_appearance);
        let shape = shape_for_springs(character);
        Self { body, wearables, skin_tone: None, skin_materials: Vec::new(), shape }
    }

    pub(in crate::pipeline) fn models(&self) -> impl Iterator<Item = &Input> {
        std::iter::once(&self.body)
            .chain(self.wearables.iter().filter_map(|wearable| Some(&wearable.source.as_ref()?.input)))
    }

    pub(in crate::pipeline) fn dress(&self, reader: &Reader) -> Result<Warned<DressedBody>> {
        let mut warnings = Vec::new();
        let mut dressed = self.put_on(reader, &mut warnings)?;
        warnings.extend(springs::add_to_parts(&mut dressed, &self.wearables, &self.shape)?);
        // Before the material overrides, since a variant's materials are copies.
        wardrobe::tag_skin(&mut dressed.scene, &self.skin_materials)?;
        for (index, wearable) in self.wearables.iter().enumerate() {
            apply_materials(&mut dressed, index, wearable, reader, &mut warnings)
                .map_err(|error| error.at(format!("part `{}`", wearable.name)))?;
        }
        if let Some(tone) = self.skin_tone {
            wardrobe::set_skin_tone(&mut dressed.scene, tone)?;
        }
        Ok(Warned { value: dressed, warnings })
    }

    fn put_on(&self, reader: &Reader, warnings: &mut Vec<Diagnostic>) -> Result<DressedBody> {
        let sources =
            self.wearables.iter().enumerate().filter_map(|(index, wearable)| Some((index, wearable.source.as_ref()?)));
        let mut files = read_once_each(&self.models().collect::<Vec<_>>(), reader)?.drain_into(warnings);
        let (owners, fitted, without_parts) = Default::default();
        let mut dressed = DressedBody { scene: files.remove(0), owners, fitted, without_parts };
        name_takes_after_file(&mut dressed.scene);

        let (props, garments): (Vec<_>, Vec<_>) =
            sources.zip(files).partition(|((_, source), _)| source.bone.is_some());
        if !garments.is_empty() {
            self.fit(&mut dressed, garments, reader, warnings)?;
        }
        for ((index, WearableSource { bone, placement, .. }), prop) in props {
            let bone = bone.as_deref().unwrap_or_default();
            let mut attached = wardrobe::attach(&mut dressed.scene, &prop, bone, placement.unwrap_or_default())?;
            attached.warnings.extend(dropped_data_warnings(&prop, &dressed.scene));
            dressed.owners.assign(&attached.in_source_of(&prop).drain_into(warnings), index);
        }
        Ok(dressed)
    }

    fn fit(
        &self,
        DressedBody { scene, owners, fitted, .. }: &mut DressedBody,
        garments: Vec<LoadedWearable>,
        reader: &Reader,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let (mut indices, mut outfits, mut options) = (Vec::new(), Vec::new(), Vec::<FitOptions>::new());
        for ((index, source), mut outfit) in garments {
            source.placement.into_iter().for_each(|placement| wardrobe::transform_scene(&mut outfit, placement));
            if source.springs.as_ref().is_some_and(Vec::is_empty) {
                outfit.springs = Default::default();
            }
            let mut fit = source.fit.clone();
            fit.springs = source.springs.clone().unwrap_or_default();
            fit.map.iter_mut().chain(&mut fit.refit_from).for_each(|path| *path = reader.file(path));
            match options.iter().find(|earlier| earlier.refit_from == fit.refit_from) {
                Some(earlier) => fit.made_for = earlier.made_for.as_ref().map(Arc::clone),
                None => read_made_for(&mut fit, &reader.options(&self.body.options))?.drain_into(warnings),
            }
            indices.push(index);
            outfits.push(outfit);
            options.push(maps::load_for_fitting(&fit)?);
        }
        let first_added = scene.nodes.len();
        let report = fitting::dress_in_place(scene, &outfits, &options)?.drain_into(warnings);

        // Garments may share a grafted bone. All that matters is that it is not the body's, so the first owns it.
        owners.assign(&(first_added..scene.nodes.len()).collect::<Vec<_>>(), indices[0]);
        fitted.extend(indices.into_iter().zip(report.outfits));
        fitted.iter().for_each(|(&index, outfit)| owners.assign(&outfit.rebound.nodes, index));
        Ok(())
    }
}

fn shape_for_springs(character: &Character) -> ShapeOptions {
    let mut sources = character.wearables.iter().filter_map(|wearable| wearable.source.as_ref());
    if sources.any(|source| source.springs.is_some()) { character.shape.clone() } else { ShapeOptions::default() }
}

fn strip_appearance(wearable: &mut Wearable) {
    wearable.overrides.clear();
    if let Some(source) = &mut wearable.source {
        (source.input.options.parts.textures, source.fit.hide_body) = (false, false);
    }
}

/// A wearable that has meshes of its own: its index, how it goes on, and its scene.
type LoadedWearable<'a> = ((usize, &'a WearableSource), Scene);

/// A scene for each input. A pack of parts often comes as one file, which is imported once for them all.
fn read_once_each(inputs: &[&Input], reader: &Reader) -> Result<Warned<Vec<Scene>>> {
    let mut readers_of = Vec::<(&Input, Vec<usize>)>::new();
    for (index, input) in inputs.iter().enumerate() {
        match readers_of.iter_mut().find(|(first, _)| first.path == input.path && first.options == input.options) {
            Some((.., indices)) => indices.push(index),
            None => readers_of.push((input, vec![index])),
        }
    }
    let read = readers_of.iter().par_map(|&(first, ref indices)| {
        let Warned { value: whole, warnings } =
            reader.import(&Input { meshes: MeshFilter::default(), ..first.clone() })?;
        let picked = indices
            .iter()
            .zip(std::iter::repeat_n(whole, indices.len()))
            .map(|(&index, mut scene)| inputs[index].meshes.apply(&mut scene).map(|()| (index, scene)));
        Ok(Warned { value: picked.collect::<Result<Vec<_>>>()?, warnings })
    });
    let in_order = |scenes: Vec<_>| scenes.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect();
    Ok(Warned::gather(read)?.map(in_order))
}

/// Gives a variant its part's meshes or its part's materials, and then applies its material overrides.
fn apply_materials(
    DressedBody { scene, owners, .. }: &mut DressedBody,
    index: usize,
    wearable: &Wearable,
    reader: &Reader,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    let mut nodes = owners.mesh_nodes(scene, &|other| other == Some(index));
    if wearable.variant_of.is_some() {
        let part_nodes = owners.mesh_nodes(scene, &|other| other == wearable.variant_of);
        match &wearable.source {
            Some(source) if source.input.options.parts.textures => {
                wardrobe::copy_materials(scene, &part_nodes, &nodes)?
            }
            Some(_) => {}
            None => {
                nodes = wardrobe::duplicate(scene, &part_nodes);
                owners.assign(&nodes, index);
            }
        }
    }
    for (material, change) in &wearable.overrides {
        let other;
        let change = match change {
            MaterialOverride::Color(color) => wardrobe::MaterialOverride::Color(*color),
            MaterialOverride::Texture(Input { path, options, .. }) => wardrobe::MaterialOverride::Texture(
                import::read_image(&reader.file(path), reader.log, &options.limits)?,
            ),
            MaterialOverride::Material(input, name) => {
                other = reader.import(input)?.drain_into(warnings);
                wardrobe::MaterialOverride::Material(&other, material_named(&other, name)?)
            }
        };
        wardrobe::override_material(scene, &nodes, material, &change)?;
    }
    Ok(())
}

fn material_named(scene: &Scene, name: &str) -> Result<usize> {
    let names = scene.materials.iter().map(|material| material.name.as_str());
    names.clone().position(|other| other == name).ok_or_else(|| {
        Error::new("unknown-material", format!("there is no material `{name}`"))
            .about(name)
            .help(did_you_mean(name, names))
            .in_source_of(scene)
    })
}
