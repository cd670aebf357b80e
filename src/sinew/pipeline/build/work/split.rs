//! The job that exports a character's body, parts and clips as separate files on one skeleton, with a list of them.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::files::{self, FileNames, OutputFile};
use sinew_core::model::{Clip, Correction, NodeId, Property, Scene};
use sinew_core::numbering::distinct;

use super::output::JobOutput;
use super::{ClipsStep, Context, DressStep};
use crate::export::{self, Engine, ExportOptions, Format};
use crate::pipeline::character::{Assembled, Assembler, soles_without_parts};
use crate::pipeline::dependencies::DependencyLog;

#[derive(Debug)]
pub(super) struct SplitJob {
    /// Of the body's file, without its extension.
    pub(super) name: String,
    pub(super) body: Arc<DressStep>,
    pub(super) clips: Option<Arc<ClipsStep>>,
    pub(super) assembler: Assembler,
    pub(super) folder: PathBuf,
    pub(super) format: Format,
    pub(super) export: ExportOptions,
}

impl SplitJob {
    pub(super) fn run(&self, context: &Context, log: &DependencyLog) -> Result<Warned<JobOutput>> {
        let dressed = context.dressed(&self.body, log)?;
        let retargeted = self.clips.as_ref().map(|clips| context.clips(clips, log)).transpose()?;
        context.pool.install(|| {
            let mut warnings = dressed.warnings.clone();
            let clips = retargeted.map_or_else(Vec::new, |clips| clips.clone().drain_into(&mut warnings));
            let assembled = self.assembler.all_clips(dressed.value.scene.clone(), &dressed.value.owners, clips)?;
            let mut assembled = assembled.drain_into(&mut warnings);
            assembled.add_corrections(&self.body.spec.wearables, &|_| true)?;
            assembled.sliders.bake_live_bones(&mut assembled.scene);
            let folder = context.output.join(&self.folder);
            let mut writer = Writer { job: self, folder, names: FileNames::default(), files: Vec::new(), warnings };
            let list = format!("{:#}\n", writer.add_all(&mut assembled)?);
            writer.files.push(OutputFile { path: writer.folder.join("parts.json"), bytes: list.into_bytes() });
            let mut output = JobOutput::new(writer.files, Vec::new());
            output.report_sources(&assembled.sources);
            Ok(Warned { value: output, warnings: writer.warnings })
        })
    }
}

struct Writer<'a> {
    job: &'a SplitJob,
    folder: PathBuf,
    names: FileNames,
    files: Vec<OutputFile>,
    warnings: Vec<Diagnostic>,
}

impl Writer<'_> {
    /// Returns the list that tells a game which file is which.
    fn add_all(&mut self, Assembled { scene, owners, .. }: &mut Assembled) -> Result<Value> {
        let (job, clips) = (self.job, std::mem::take(&mut scene.clips));
        let mut options = job.export.only_for(job.format);
        // The list names the body's meshes, and counts their triangles.
        let body = owners.mesh_nodes(scene, &|owner| owner.is_none());
        let names = distinct(body.iter().map(|&node| scene.nodes[node].name.clone()));
        body.iter().zip(names).for_each(|(&node, name)| scene.nodes[node].name = name);
        let is_covered = scene.nodes.iter().any(|node| !node.covers.is_empty());
        let body_file = self.add(&job.name, with_only(scene, &body, None), &options, is_covered)?;

        let (soles, mut parts) = (soles_without_parts(scene, owners, &job.body.spec.wearables), Vec::new());
        for (index, part) in job.body.spec.wearables.iter().enumerate() {
            let nodes = owners.mesh_nodes(scene, &|owner| owner == Some(index));
            // An outfit is in no slot, and goes by its path.
            let name = match part.slots.first() {
                Some(slot) => format!("{slot}.{}", part.name.replace(':', ".")),
                None => files::stem_of(part.name.as_ref()),
            };
            let corrections = corrections_of(scene, &nodes);
            let file = self.add(&name, with_only(scene, &nodes, None), &options, !corrections.is_empty())?;
            let covers = nodes.iter().flat_map(|&node| &scene.nodes[node].covers).filter(|it| body.contains(&it.node));
            let hides = covers.map(|cover| json!({"mesh": scene.nodes[cover.node].name, "triangles": cover.triangles}));
            let mut entry =
                json!({"name": part.name, "slots": part.slots, "file": file, "hides": Vec::from_iter(hides)});
            soles.lift_for(scene, &nodes).into_iter().for_each(|metres| entry["lift"] = json!(metres as f32));
            if let Some(name) = nodes.first().and_then(|&node| scene.nodes[node].part.as_ref()) {
                entry["layer"] = json!({"part": name, "corrections": corrections});
            }
            parts.push(entry);
        }

        options.is_one_clip = true;
        let (separator, mut listed) = (options.engine.and_then(Engine::clip_separator).unwrap_or('@'), Vec::new());
        let (model, mut clip_names) = (files::stem_of(body_file.as_ref()), FileNames::default());
        for clip in clips {
            // Morph tracks cannot be written without their meshes.
            let morphed = clip.tracks.iter().filter(|track| track.property == Property::MorphWeights);
            let (morphed, name) = (Vec::from_iter(morphed.map(|track| track.node)), clip.name.clone());
            let file = format!("{model}{separator}{}", clip_names.claim(&name, job.format.extension()));
            self.write(&file, &with_only(scene, &morphed, Some(clip)), &options)?;
            listed.push(json!({"name": name, "file": file}));
        }
        Ok(json!({"version": 1, "body": body_file, "parts": parts, "clips": listed}))
    }

    /// With `is_numbered`, the list counts the triangles, which must then keep their order.
    fn add(&mut self, name: &str, mut scene: Scene, options: &ExportOptions, is_numbered: bool) -> Result<String> {
        let (name, mut options) = (self.names.claim(name, self.job.format.extension()), options.clone());
        // Baked springs are in the clips' files. Otherwise, a file answers only for those that move it.
        let is_in_use = scene.nodes_that_move_vertices();
        scene.springs.retain(|spring| !options.bake_springs && spring.swinging().any(|node| is_in_use[node]));
        if is_numbered {
            (options.compress, options.error) = (false, None);
            scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).for_each(|it| it.polygons.clear());
        }
        self.write(&name, &scene, &options).map(|()| name)
    }

    fn write(&mut self, file: &str, scene: &Scene, options: &ExportOptions) -> Result<()> {
        self.files.extend(export::to_bytes(scene, self.folder.join(file), options)?.drain_into(&mut self.warnings));
        Ok(())
    }
}

fn corrections_of(scene: &Scene, nodes: &[NodeId]) -> Vec<Value> {
    let meshes = scene.mesh_instances().filter(|(node, ..)| nodes.contains(node));
    let morphs =
        meshes.flat_map(|(node, mesh, _)| mesh.morphs.iter().map(move |morph| (&scene.nodes[node].name, morph)));
    let described = morphs.filter_map(|(mesh, morph)| {
        let Correction { worn_with, hidden } = morph.correction.as_ref()?;
        Some(json!({"with": worn_with, "mesh": mesh, "morph": morph.name, "triangles": hidden}))
    });
    described.collect()
}

/// The whole skeleton, with the meshes of some nodes.
fn with_only(scene: &Scene, meshes: &[NodeId], clip: Option<Clip>) -> Scene {
    let mut own = scene.clone().with_clips(Vec::from_iter(clip));
    own.remove_meshes(&Vec::from_iter(scene.mesh_instances().map(|(node, ..)| node).filter(|it| !meshes.contains(it))));
    own
}
