//! A character's native files, but for the clips that are retargeted: one rig, a skin for each mesh of each part,
//! and a list of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::OutputFile;
use sinew_core::model::{NodeId, Scene};
use sinew_dress::wardrobe::{self, MergeOptions};
use sinew_formats::{FileKind, Rig};
use sinew_pack::{PackOptions, Packed};

use super::assemble::{Assembled, Finishing};
use super::look::{finish_look, take_off_others};
use super::reader::Reader;
use super::summary::Made;
use super::{Context, DressStep};
use crate::pipeline::manifest::Look;

#[derive(Debug)]
pub(super) struct PackJob {
    pub(super) name: String,
    pub(super) dressing: Arc<DressStep>,
    pub(super) finishing: Finishing,
    pub(super) looks: Vec<Look>,
    pub(super) merge: MergeOptions,
    /// Whether other jobs pack clips for its rig.
    pub(super) has_clip_files: bool,
    pub(super) folder: PathBuf,
    pub(super) options: PackOptions,
}

impl PackJob {
    pub(super) fn run(&self, context: &Context, reader: &Reader) -> Result<Warned<Made>> {
        let dressed = context.dressed(&self.dressing, reader)?;
        context.pool.install(|| {
            let mut warnings = dressed.warnings.clone();
            let assembled = self.finishing.own_clips_alone(&dressed.value.scene, self.has_clip_files)?;
            let assembled = assembled.drain_into(&mut warnings);
            let folder = context.output.join(&self.folder);
            let (Packed { files, report, .. }, more) = self.pack(&assembled)?.drain_into(&mut warnings);
            let named = files.into_iter().map(|file| (file.name.into(), file.bytes)).chain(more);
            let outputs = named.map(|(name, bytes)| OutputFile { path: folder.join(name), bytes }).collect();
            let mut made = Made::new(outputs, assembled.offered);
            made.outfits(dressed.value.fitted.values());
            made.edits(&assembled.edits);
            made.packed(&report);
            Ok(Warned { value: made, warnings })
        })
    }

    /// Also returns the files that the packer's report does not list.
    fn pack(&self, Assembled { scene, sliders, .. }: &Assembled) -> Result<Warned<(Packed, Vec<Extra>)>> {
        let (pieces, mut warnings) = (&self.dressing.spec.pieces, Vec::new());
        let mut whole = scene.clone();
        take_off_others(&mut whole, pieces, &self.looks[0]);
        // Parts hide the body's triangles by their numbers, so a body that has parts is packed whole.
        let has_parts = pieces.iter().any(|piece| !piece.slots.is_empty());
        let finished = (!has_parts).then(|| self.finished(scene, &self.looks[0])).transpose()?;
        let finished = finished.map(|finished| finished.drain_into(&mut warnings));
        let skinned = finished.as_ref().unwrap_or(&whole);
        let packed = match self.has_clip_files {
            true => sinew_pack::apart::body(&whole, skinned, &self.name, &self.options)?,
            false => sinew_pack::pack(skinned, &self.name, &self.options)?,
        };
        let packed = packed.drain_into(&mut warnings);
        let (rig_name, rig) = rig_in(&packed)?;
        let mut packer = Packer { rig, options: &self.options, packed: Warned { value: packed, warnings } };

        let shape = sliders.pack(&packer.rig)?.map(|bytes| (Path::new(&rig_name).with_extension("shape"), bytes));
        let index = has_parts.then(|| packer.add_wardrobe(scene, self, &rig_name)).transpose()?;
        let index = index.map(|index| ("wardrobe.json".into(), format!("{index:#}\n").into_bytes()));
        Ok(packer.packed.map(|packed| (packed, shape.into_iter().chain(index).collect())))
    }

    fn finished(&self, everything: &Scene, look: &Look) -> Result<Warned<Scene>> {
        let (mut scene, pieces) = (everything.clone(), &self.dressing.spec.pieces);
        take_off_others(&mut scene, pieces, look);
        Ok(finish_look(&mut scene, pieces, look, &self.merge, &[], None)?.map(|_| scene))
    }
}

type Extra = (PathBuf, Vec<u8>);

fn rig_in(packed: &Packed) -> Result<(String, Rig)> {
    let file = packed.files.iter().find(|file| FileKind::of(&file.bytes) == Some(FileKind::Rig));
    let file = file.ok_or_else(|| Error::new("nothing-to-pack", "there is no skeleton to pack"))?;
    Ok((file.name.clone(), Rig::parse(&file.bytes)?))
}

struct Packer<'a> {
    rig: Rig,
    options: &'a PackOptions,
    packed: Warned<Packed>,
}

impl Packer<'_> {
    /// Packs every part, and every look if looks are merged. Returns the list that tells a game which file is which.
    fn add_wardrobe(&mut self, everything: &Scene, job: &PackJob, rig_name: &str) -> Result<Value> {
        let all = &job.dressing.spec.pieces;
        let always_worn: Vec<_> = self.packed.value.report.skins.iter().map(|skin| skin.file.file.clone()).collect();
        let nodes = wardrobe::mesh_nodes(everything, |piece| piece.is_some_and(|piece| !all[piece].slots.is_empty()));
        let pieces: Vec<_> = nodes.iter().filter_map(|&node| Some(&all[everything.nodes[node].piece?])).collect();
        let names = nodes.iter().zip(&pieces).map(|(&node, piece)| {
            (node, format!("{}.{}.{}", piece.slots[0], piece.name.replace(':', "."), everything.nodes[node].name))
        });
        let mut slots = BTreeMap::<_, BTreeMap<_, (_, Vec<_>)>>::new();
        for (file, piece) in self.add_skins(everything, names.collect())?.into_iter().zip(pieces) {
            slots
                .entry(&piece.slots[0])
                .or_default()
                .entry(&piece.name)
                .or_insert((&piece.slots, Vec::new()))
                .1
                .push(file);
        }
        let slots = slots.into_iter().map(|(slot, parts)| {
            (
                slot,
                parts
                    .into_iter()
                    .map(|(part, (fills, skins))| (part, json!({"fills": fills, "skins": skins})))
                    .collect::<Value>(),
            )
        });

        let mut described = json!({});
        for look in &job.looks {
            let Some(name) = &look.name else { continue };
            let parts = look.parts.iter().map(|&piece| (&all[piece].slots[0], all[piece].name.as_str()));
            described[name] = json!({"parts": parts.collect::<Value>()});
            if job.merge.is_wanted() {
                let finished = job.finished(everything, look)?.drain_into(&mut self.packed.warnings);
                let merged = finished.mesh_instances().map(|(node, ..)| (node, format!("look.{name}")));
                described[name]["merged"] = self.add_skins(&finished, merged.collect())?.pop().into();
            }
        }
        Ok(
            json!({"version": 1, "rig": rig_name, "skins": always_worn, "slots": slots.collect::<Value>(), "looks": described}),
        )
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
