//! The job that packs a character, apart from its retargeted clips: one rig, a skin for each mesh of each part, and
//! a list of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::{NodeId, Scene};
use sinew_dress::wardrobe::MergeOptions;
use sinew_formats::{FileKind, Rig};
use sinew_pack::{PackOptions, Packed};

use super::output::JobOutput;
use super::{Context, DressStep};
use crate::pipeline::character::{Assembled, Assembler, LookFinisher, soles_without_parts};
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::{Look, Wearable};

#[derive(Debug)]
pub(super) struct PackJob {
    pub(super) name: String,
    pub(super) body: Arc<DressStep>,
    pub(super) assembler: Assembler,
    pub(super) looks: Vec<Look>,
    pub(super) merge: MergeOptions,
    /// Whether other jobs pack clips for its rig.
    pub(super) has_clip_files: bool,
    pub(super) folder: PathBuf,
    pub(super) options: PackOptions,
}

impl PackJob {
    pub(super) fn run(&self, context: &Context, log: &DependencyLog) -> Result<Warned<JobOutput>> {
        let dressed = context.dressed(&self.body, log)?;
        context.pool.install(|| {
            let mut warnings = dressed.warnings.clone();
            let assembled =
                self.assembler.own_clips(dressed.value.scene.clone(), &dressed.value.owners, self.has_clip_files)?;
            let mut assembled = assembled.drain_into(&mut warnings);
            let folder = context.output.join(&self.folder);
            let (Packed { files, report, .. }, more) = self.pack(&mut assembled)?.drain_into(&mut warnings);
            let named = files.into_iter().map(|file| (file.name.into(), file.bytes)).chain(more);
            let outputs = named.map(|(name, bytes)| OutputFile { path: folder.join(name), bytes }).collect();
            let mut output = JobOutput::new(outputs, assembled.names_before_edits);
            output.report_outfits(dressed.value.fitted.values().cloned().collect());
            output.report_edits(&assembled.edits);
            output.report_packed(&report);
            Ok(Warned { value: output, warnings })
        })
    }

    /// Also returns the files that the packer's report does not list.
    fn pack(&self, assembled: &mut Assembled) -> Result<Warned<(Packed, Vec<UnlistedFile>)>> {
        let (wearables, mut warnings) = (&self.body.spec.wearables, Vec::new());
        let in_outfits = |Assembled { scene, owners, .. }: &Assembled| {
            let mut scene = scene.clone();
            // Another job may write a clip of that name.
            scene.clips.retain(|clip| !(self.has_clip_files && self.assembler.moves_only_parts(clip, owners)));
            owners.clone().take_off(&mut scene, &|index| self.looks[0].wears(wearables, index));
            scene
        };
        // The rig and the merged looks are made without the corrections between swappable layers.
        let (whole, has_parts) = (in_outfits(assembled), wearables.iter().any(Wearable::is_part));
        let looks = self.looks.iter().filter(|look| look.name.is_some() && has_parts && self.merge.is_wanted());
        let merged = Warned::gather(looks.map(|look| self.finished(assembled, look)).collect::<Vec<_>>())?
            .drain_into(&mut warnings);
        // Parts hide the body's triangles by their numbers, so a body that has parts is packed whole.
        let skinned = &if has_parts {
            assembled.add_corrections(wearables, &|_| true)?;
            in_outfits(assembled)
        } else {
            self.finished(assembled, &self.looks[0])?.drain_into(&mut warnings)
        };
        let packed = match self.has_clip_files {
            true => sinew_pack::jobs::body(&whole, skinned, &self.name, &self.options)?,
            false => sinew_pack::pack(skinned, &self.name, &self.options)?,
        };
        let packed = packed.drain_into(&mut warnings);
        let (rig_name, rig) = rig_in(&packed)?;
        let mut packer = WardrobePacker { rig, options: &self.options, packed: Warned { value: packed, warnings } };

        let shape =
            assembled.sliders.pack(&packer.rig)?.map(|bytes| (Path::new(&rig_name).with_extension("shape"), bytes));
        let index = has_parts.then(|| packer.add_wardrobe(assembled, self, merged, &rig_name)).transpose()?;
        let index = index.map(|index| ("wardrobe.json".into(), format!("{index:#}\n").into_bytes()));
        Ok(packer.packed.map(|packed| (packed, shape.into_iter().chain(index).collect())))
    }

    fn finished(&self, assembled: &Assembled, look: &Look) -> Result<Warned<Scene>> {
        let (mut scene, owners) = (assembled.scene.clone(), assembled.owners.clone());
        let (wearables, fitted, merge) = (&self.body.spec.wearables, &Default::default(), &self.merge);
        let finisher = LookFinisher { wearables, fitted, look, merge, retargeted_clips: &[], check: None };
        Ok(finisher.finish(&mut scene, owners, false)?.map(|_| scene))
    }
}

/// A file's name and bytes.
type UnlistedFile = (PathBuf, Vec<u8>);

fn rig_in(packed: &Packed) -> Result<(String, Rig)> {
    let file = packed.files.iter().find(|file| FileKind::of(&file.bytes) == Some(FileKind::Rig));
    let file = file.ok_or_else(|| Error::new("nothing-to-pack", "there is no skeleton to pack"))?;
    Ok((file.name.clone(), Rig::parse(&file.bytes)?))
}

struct WardrobePacker<'a> {
    rig: Rig,
    options: &'a PackOptions,
    packed: Warned<Packed>,
}

impl WardrobePacker<'_> {
    /// Packs every part, and the `merged` scene of each named look if there are any. Returns the list that tells a game which file is which.
    fn add_wardrobe(
        &mut self,
        assembled: &Assembled,
        job: &PackJob,
        merged: Vec<Scene>,
        rig_name: &str,
    ) -> Result<Value> {
        let (Assembled { scene, owners, .. }, all) = (assembled, &job.body.spec.wearables);
        let always_worn: Vec<_> = self.packed.value.report.skins.iter().map(|skin| skin.file.file.clone()).collect();
        let nodes = owners.mesh_nodes(scene, &|owner| owner.is_some_and(|index| all[index].is_part()));
        let wearables: Vec<_> = nodes.iter().filter_map(|&node| Some(&all[owners.of(node)?])).collect();
        let names = nodes.iter().zip(&wearables).map(|(&node, part)| {
            (node, format!("{}.{}.{}", part.slots[0], part.name.replace(':', "."), scene.nodes[node].name))
        });
        let mut slots = json!({});
        for (file, part) in self.add_skins(scene, names.collect())?.into_iter().zip(wearables) {
            let entry = &mut slots[&part.slots[0]][&part.name];
            if let Some(skins) = entry["skins"].as_array_mut() {
                skins.push(file.into());
            } else {
                *entry = json!({"fills": part.slots, "skins": [file]});
            }
        }

        let soles = soles_without_parts(scene, owners, all);
        for (index, part) in all.iter().enumerate().filter(|(_, it)| it.is_part()) {
            if let Some(metres) = soles.lift_for(scene, &owners.mesh_nodes(scene, &|owner| owner == Some(index))) {
                slots[&part.slots[0]][&part.name]["lift"] = json!(metres as f32);
            }
        }

        let (mut looks, mut merged) = (json!({}), merged.into_iter());
        for look in &job.looks {
            let Some(name) = &look.name else { continue };
            let parts = look.parts.iter().map(|&index| (&all[index].slots[0], all[index].name.as_str()));
            looks[name] = json!({"parts": parts.collect::<Value>()});
            if let Some(finished) = merged.next() {
                let merged = finished.mesh_instances().map(|(node, ..)| (node, format!("look.{name}")));
                looks[name]["merged"] = self.add_skins(&finished, merged.collect())?.pop().into();
            }
        }
        Ok(json!({"version": 1, "rig": rig_name, "skins": always_worn, "slots": slots, "looks": looks}))
    }

    /// Returns the name of each node's file.
    fn add_skins(&mut self, scene: &Scene, nodes: Vec<(NodeId, String)>) -> Result<Vec<String>> {
        let nodes: Vec<_> = nodes.iter().map(|(node, name)| (*node, name.as_str())).collect();
        let more =
            sinew_pack::pack_parts(scene, &self.rig, &nodes, self.options)?.drain_into(&mut self.packed.warnings);
        let Packed { files, report, .. } = &mut self.packed.value;
        let names = more.report.skins.iter().map(|skin| skin.file.file.clone()).collect();
        // Textures are named after their contents, so one that is here already is the same one.
        let is_new = |name: &String| report.textures.iter().all(|texture| texture.file != *name);
        files.extend(more.files.into_iter().filter(|file| is_new(&file.name)));
        let textures: Vec<_> = more.report.textures.into_iter().filter(|texture| is_new(&texture.file)).collect();
        report.textures.extend(textures);
        report.skins.extend(more.report.skins);
        Ok(names)
    }
}
