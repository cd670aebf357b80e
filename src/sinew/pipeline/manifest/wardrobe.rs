//! A character's outfits, slots, variants and looks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glam::DAffine3;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, did_you_mean};
use sinew_core::files::slashed;
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_dress::wardrobe::MeshFilter;
use toml::Spanned;

use super::keys::{Choices, PartEntry};
use super::layer::Layer;
use super::slot::Slot;
use super::{Input, MaterialOverride, Scope, Wearable, WearableSource};

impl Scope<'_> {
    pub(super) fn wearables(&self) -> Result<Vec<Wearable>> {
        let (mut wearables, outfits) = (Vec::new(), self.list(|entry| &entry.outfits));
        outfits.iter().try_for_each(|it| self.refuse_slot_keys(&it.table, "an outfit, which is always worn"))?;
        for (entry, files) in outfits.iter().zip(self.finder.list(outfits, |it| (&it.file, &it.exclude))?) {
            for file in files {
                let name = slashed(&file);
                let mut source = self.source(file, &entry.table, &PartEntry::default())?;
                source.fit.set.get_or_insert_with(|| "outfits".to_owned());
                let overrides = self.overrides(&entry.table)?;
                let layer = source.take_layer(entry.table.layer, wearables.len());
                let (slots, source) = (Vec::new(), Some(source));
                wearables.push(Wearable { slots, name, source, layer, variant_of: None, overrides });
            }
        }
        for (slot, Slot { layer, parts }) in self.slots() {
            for (key, entry) in parts {
                let written = entry.file(&entry.table.file, self.finder.text)?;
                let is_declared = |name: &str| parts.contains_key(name);
                for (name, file) in self.finder.named(key, written, &entry.table.exclude, is_declared)? {
                    self.add_part((slot, *layer), &name, file, &entry.table, &mut wearables)?;
                }
            }
        }
        Ok(wearables)
    }

    fn slots(&self) -> impl Iterator<Item = (&String, &Slot)> {
        self.get(|entry| &entry.slots).into_iter().flatten()
    }

    fn add_part(
        &self,
        (slot, slot_layer): (&str, Option<i32>),
        name: &str,
        file: PathBuf,
        part: &PartEntry,
        wearables: &mut Vec<Wearable>,
    ) -> Result<()> {
        part.also_fills.iter().try_for_each(|other| self.require_slot(other.get_ref(), other))?;
        let others = part.also_fills.iter().map(Spanned::get_ref).filter(|other| *other != slot);
        let slots: Vec<_> = [slot.to_owned()].into_iter().chain(others.cloned()).collect();
        let (index, mut source) = (wearables.len(), self.source(file.clone(), part, &PartEntry::default())?);
        let outfit_count = wearables.iter().take_while(|it| it.slots.is_empty()).count();
        let layer = source.take_layer(part.layer.or(slot_layer), outfit_count);
        wearables.push(Wearable {
            slots: slots.clone(),
            name: name.to_owned(),
            source: Some(source),
            layer,
            variant_of: None,
            overrides: self.overrides(part)?,
        });

        for (variant_name, variant) in &part.variants {
            self.refuse_slot_keys(variant, "a variant")?;
            let has_own_meshes = variant.file.is_some()
                || variant.meshes.is_some()
                || variant.with_materials.is_some()
                || variant.layer.is_some()
                || !(variant.import.is_empty() && variant.fit.is_empty())
                || (&variant.bone, variant.offset, variant.rotation) != (&None, None, None);
            let file = variant.file.as_ref().map_or(Ok(file.clone()), |own| self.finder.file(own))?;
            let mut source = has_own_meshes.then(|| self.source(file, part, variant)).transpose()?;
            let layer = source.as_mut().map_or(layer, |own| own.take_layer(variant.layer.or(layer), outfit_count));
            wearables.push(Wearable {
                slots: slots.clone(),
                name: format!("{name}:{variant_name}"),
                source,
                layer,
                variant_of: Some(index),
                overrides: self.overrides(variant)?,
            });
        }
        Ok(())
    }

    fn refuse_slot_keys(&self, entry: &PartEntry, what: &str) -> Result<()> {
        entry.also_fills.iter().chain(entry.variants.keys()).next().map_or(Ok(()), |key| {
            let error = Error::new("malformed-toml", format!("`also-fills` and `variants` cannot stand on {what}"));
            Err(self.finder.text.point_at(key.span(), error.help("put them on a part in a slot")))
        })
    }

    /// A variant's keys override its part's.
    fn source(&self, file: PathBuf, part: &PartEntry, variant: &PartEntry) -> Result<WearableSource> {
        let Self { manifest, character, .. } = self;
        let layers = [&manifest.fit, &manifest.defaults.fit, &character.fit, &part.fit, &variant.fit];
        let mut fit = Layer::merge(self.finder.text, &layers)?;
        self.finder.option_files(fit.refit_from.iter_mut().chain(&mut fit.map))?;
        let inherited = |list: &Option<Vec<String>>| list.clone().filter(|_| variant.file.is_none());
        let meshes = MeshFilter {
            nodes: variant.meshes.clone().or(inherited(&part.meshes)),
            materials: variant.with_materials.clone().or(inherited(&part.with_materials)),
        };
        let (offset, rotation) = (variant.offset.or(part.offset), variant.rotation.or(part.rotation));
        let placement = (offset.is_some() || rotation.is_some()).then(|| {
            let offset = offset.unwrap_or_default().map(Length::metres);
            DAffine3::from_rotation_translation(from_xyz_degrees(rotation.unwrap_or_default()), offset.into())
        });
        let input = self.input(file, &[&part.import, &variant.import])?;
        let bone = variant.bone.as_ref().or(part.bone.as_ref()).cloned();
        let springs = part.springs.as_ref().map(|entries| entries.get_ref().0.clone());
        Ok(WearableSource { input: Input { meshes, ..input }, bone, placement, fit, springs })
    }

    /// Whole materials first, so that a texture or a colour can change the new one.
    fn overrides(&self, entry: &PartEntry) -> Result<Vec<(String, MaterialOverride)>> {
        let materials = entry.materials.iter().map(|(material, other)| {
            let input = self.input(self.finder.file(&other.file)?, &[])?;
            Ok((material.clone(), MaterialOverride::Material(input, other.name.clone())))
        });
        let textures = entry.textures.iter().map(|(material, file)| {
            Ok((material.clone(), MaterialOverride::Texture(self.input(self.finder.file(file)?, &[&entry.import])?)))
        });
        let colors =
            entry.colors.iter().map(|(material, &color)| Ok((material.clone(), MaterialOverride::Color(color))));
        materials.chain(textures).chain(colors).collect()
    }

    fn require_slot(&self, slot: &str, mention: &Spanned<String>) -> Result<()> {
        if self.slots().any(|(name, _)| name == slot) {
            return Ok(());
        }
        let choices = self.slots().map(|(name, _)| name.as_str());
        let error = Error::new("unknown-slot", format!("there is no slot `{slot}`"))
            .about(slot)
            .help(did_you_mean(slot, choices));
        Err(self.finder.text.point_at(mention.span(), error))
    }

    /// The parts that a look picks, of which no two may fill one slot.
    pub(super) fn chosen_parts(&self, choices: &Choices, wearables: &[Wearable]) -> Result<Vec<usize>> {
        let (mut chosen, mut filled_by) = (Vec::new(), BTreeMap::new());
        for (slot, choice) in choices {
            self.require_slot(slot, choice)?;
            let (name, fail) = (choice.get_ref(), |error| self.finder.text.point_at(choice.span(), error));
            let in_slot = wearables.iter().enumerate().filter(|(_, wearable)| wearable.slots.first() == Some(slot));
            let (index, wearable) = in_slot.clone().find(|(_, wearable)| wearable.name == *name).ok_or_else(|| {
                let help = did_you_mean(name, in_slot.map(|(_, wearable)| wearable.name.as_str()));
                fail(
                    Error::new("unknown-part", format!("the slot `{slot}` has no part `{name}`"))
                        .about(slot)
                        .help(help),
                )
            })?;
            for filled in &wearable.slots {
                if let Some(other) = filled_by.insert(filled, name) {
                    let message = format!("`{other}` and `{name}` both fill the slot `{filled}`");
                    return Err(fail(
                        Error::new("slot-filled-twice", message).help("leave one of them out of this look"),
                    ));
                }
            }
            chosen.push(index);
        }
        Ok(chosen)
    }
}

impl WearableSource {
    /// The layer that was given, or its place in the list if it is stacked in order. Each look is stacked by itself.
    fn take_layer(&mut self, given: Option<i32>, place: usize) -> Option<i32> {
        let layer = given.or(self.fit.stack.then_some(place as i32));
        (self.fit.stack, self.fit.layer) = (false, layer);
        layer
    }
}
