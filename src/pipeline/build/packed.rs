//! A character's native files: one rig with its clips, a skin for each mesh of each part, and a list of them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use sinew_formats::{FileKind, Rig};

use super::look::{Look, wearing};
use crate::compress::{self, PackOptions, PackReport, Packed};
use crate::diagnostic::{Error, Result, Warned};
use crate::files::OutputFile;
use crate::model::{NodeId, Scene};
use crate::pipeline::manifest::CharacterJob;
use crate::shape::Sliders;
use crate::wardrobe;

pub(super) fn pack(
    everything: &Scene,
    job: &CharacterJob,
    looks: &[Look],
    sliders: &Sliders,
    folder: &Path,
    options: &PackOptions,
) -> Result<Warned<(PackReport, Vec<OutputFile>)>> {
    // Parts hide the body's triangles by their numbers, so a body that has parts is packed whole.
    let has_parts = job.pieces.iter().any(|piece| !piece.slots.is_empty());
    let whole = has_parts.then(|| wearing(everything, job, &job.looks[0]));
    let Warned { value: packed, warnings } =
        compress::pack(whole.as_ref().unwrap_or(&looks[0].finished), &job.name, options)?;
    let (rig_name, rig) = rig_in(&packed)?;
    let mut packer = Packer { rig, options, packed: Warned { value: packed, warnings } };

    let shape = sliders.pack(&packer.rig)?.map(|bytes| (Path::new(&rig_name).with_extension("shape"), bytes));
    let index = has_parts.then(|| packer.add_wardrobe(everything, job, looks, &rig_name)).transpose()?;
    let index = index.map(|index| ("wardrobe.json".into(), format!("{index:#}\n").into_bytes()));
    Ok(packer.packed.map(|Packed { files, report }| {
        let named = files.into_iter().map(|file| (file.name.into(), file.bytes)).chain(shape).chain(index);
        (report, named.map(|(name, bytes)| OutputFile { path: folder.join(name), bytes }).collect())
    }))
}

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
    fn add_wardrobe(
        &mut self,
        everything: &Scene,
        job: &CharacterJob,
        looks: &[Look],
        rig_name: &str,
    ) -> Result<Value> {
        let always_worn: Vec<_> = self.packed.value.report.skins.iter().map(|skin| skin.file.file.clone()).collect();
        let nodes =
            wardrobe::mesh_nodes(everything, |piece| piece.is_some_and(|piece| !job.pieces[piece].slots.is_empty()));
        let pieces: Vec<_> =
            nodes.iter().filter_map(|&node| Some(&job.pieces[everything.nodes[node].piece?])).collect();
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
        for (look, Look { finished, .. }) in job.looks.iter().zip(looks) {
            let Some(name) = &look.name else { continue };
            let parts = look.parts.iter().map(|&piece| (&job.pieces[piece].slots[0], job.pieces[piece].name.as_str()));
            described[name] = json!({"parts": parts.collect::<Value>()});
            if job.merge.is_wanted() {
                let merged = finished.mesh_instances().map(|(node, ..)| (node, format!("look.{name}")));
                described[name]["merged"] = self.add_skins(finished, merged.collect())?.pop().into();
            }
        }
        Ok(
            json!({"version": 1, "rig": rig_name, "skins": always_worn, "slots": slots.collect::<Value>(), "looks": described}),
        )
    }

    /// Returns the name of each node's file.
    fn add_skins(&mut self, scene: &Scene, nodes: Vec<(NodeId, String)>) -> Result<Vec<String>> {
        let nodes: Vec<_> = nodes.iter().map(|(node, name)| (*node, name.as_str())).collect();
        let more = compress::pack_parts(scene, &self.rig, &nodes, self.options)?.drain_into(&mut self.packed.warnings);
        let Packed { files, report } = &mut self.packed.value;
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
