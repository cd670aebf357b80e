//! Packs a [`Scene`] into the `.rig`, `.skin` and `.clip` files that [`sinew_formats`] plays.

mod clip;
mod layout;
mod material;
mod report;
mod skin;

use layout::{Layout, PlacedMesh};
use material::Pictures;
use rayon::prelude::*;
pub use report::{ClipReport, FileReport, PackReport, SkinReport};
use serde::Deserialize;
use sinew_formats::{FileKind, Rig};

use crate::Length;
use crate::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean};
use crate::files::FileNames;
use crate::model::{Clip, NodeId, Scene};

const DEFAULT_SHELL: Length = Length::from_metres(0.03);

/// What to pack, and how closely.
#[derive(Clone, Debug, PartialEq, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct PackOptions {
    /// Pack only this clip (may be repeated)
    #[arg(long = "clip", value_name = "NAME")]
    pub clips: Vec<String>,
    /// The farthest that a measured point may land from where the source puts it, on any frame
    #[arg(long, value_name = "LENGTH", default_value_t = Self::default().error, allow_hyphen_values = true)]
    pub error: Length,
    /// Measure only at this distance from each joint [default: at 3cm, and at every vertex]
    #[arg(long, value_name = "LENGTH", allow_hyphen_values = true)]
    pub shell: Option<Length>,
    /// Also store the keys that curve a track between two keyed frames
    #[arg(long)]
    pub subframes: bool,
    /// Add up to this many levels of detail to each skin, each with half the triangles of the last
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub lods: u8,
}

impl Default for PackOptions {
    fn default() -> Self {
        Self { clips: Vec::new(), error: Length::from_metres(1e-4), shell: None, subframes: false, lods: 0 }
    }
}

impl PackOptions {
    pub(crate) fn check(&self) -> Result<()> {
        for (name, length, usual) in [("error", Some(self.error), "0.1mm"), ("shell", self.shell, "3cm")] {
            if length.is_some_and(|length| !(1e-9..=1e6).contains(&length.metres())) {
                return Err(Error::new("invalid-option", format!("`{name}` must be between 0.001um and 1000000m"))
                    .help(format!("`{usual}` suits a character of human size")));
            }
        }
        if self.lods > 8 {
            return Err(Error::new("invalid-option", "`lods` must be at most 8").help("3 suits most characters"));
        }
        Ok(())
    }
}

/// Files that belong in one folder, and an account of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Packed {
    /// The rig, the skins, their textures and the clips.
    pub files: Vec<PackedFile>,
    /// Their sizes and errors.
    pub report: PackReport,
}

/// One file that is not on disk yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackedFile {
    /// With its extension. It is safe on any file system, and distinct from the others.
    pub name: String,
    /// The whole file.
    pub bytes: Vec<u8>,
}

/// Packs a scene as `RIG_NAME.rig`, a `.skin` for each mesh with its textures, and a `.clip` for each clip.
pub fn pack(scene: &Scene, rig_name: &str, options: &PackOptions) -> Result<Warned<Packed>> {
    scene.validate()?;
    pack_laid_out(&Layout::of(scene)?, Some(rig_name), options)
}

/// Packs a scene's meshes and clips for a rig that exists already. Each skin appends the joints that the rig lacks.
pub fn pack_for_rig(scene: &Scene, rig: &Rig, options: &PackOptions) -> Result<Warned<Packed>> {
    scene.validate()?;
    pack_laid_out(&Layout::on_rig(scene, rig.clone())?, None, options)
}

/// Packs only some of a scene's mesh nodes for a rig, each as `NAME.skin`, with their textures and no clips.
///
/// Their covers still name the skins of the other nodes, so a part can be packed from a scene that holds its body too.
pub fn pack_parts(scene: &Scene, rig: &Rig, parts: &[(NodeId, &str)], options: &PackOptions) -> Result<Warned<Packed>> {
    scene.validate()?;
    options.check()?;
    let layout = Layout::on_rig(scene, rig.clone())?;
    let meshes = parts.iter().map(|&(node, name)| {
        let placed = layout.meshes.iter().find(|placed| placed.node == node);
        let missing = || Error::new("nothing-to-pack", format!("the node of the part `{name}` shows no mesh"));
        Ok((placed.ok_or_else(missing)?, name))
    });
    let mut output = Output::new(&layout, options);
    output.add_skins(&layout, &meshes.collect::<Result<Vec<_>>>()?, options)?;
    Ok(output.finish())
}

fn pack_laid_out(layout: &Layout, rig_name: Option<&str>, options: &PackOptions) -> Result<Warned<Packed>> {
    options.check()?;
    let clips = chosen_clips(layout.scene, &options.clips)?;
    let mut output = Output::new(layout, options);
    output.warnings = layout.losses();
    if let Some(name) = rig_name {
        output.report.rig = Some(output.add(name, FileKind::Rig, layout.rig.to_bytes().map_err(unpackable)?));
    }
    output.add_skins(
        layout,
        &layout.meshes.iter().map(|placed| (placed, &*placed.name)).collect::<Vec<_>>(),
        options,
    )?;

    let packed: Vec<_> = clips.par_iter().map(|(name, clip)| clip::pack(layout, name, clip, options)).collect();
    for (packed, (name, _)) in packed.into_iter().zip(&clips) {
        let (bytes, clip) =
            packed.map_err(|error| error.at(format!("clip `{name}`")))?.drain_into(&mut output.warnings);
        let file = output.add(name, FileKind::Clip, bytes);
        output.report.clips.push(ClipReport { file, ..clip });
    }
    Ok(output.finish())
}

#[derive(Default)]
struct Output {
    names: FileNames,
    files: Vec<PackedFile>,
    report: PackReport,
    warnings: Vec<Diagnostic>,
}

impl Output {
    fn new(layout: &Layout, options: &PackOptions) -> Self {
        let report =
            PackReport { error_bound: options.error.metres(), joints: layout.nodes.len(), ..Default::default() };
        Self { report, ..Self::default() }
    }

    /// Each mesh comes with the name of its file.
    fn add_skins(&mut self, layout: &Layout, meshes: &[(&PlacedMesh, &str)], options: &PackOptions) -> Result<()> {
        let pictures = Pictures::of(layout.scene, meshes.iter().map(|(placed, _)| placed.mesh), &mut self.names);
        let skins: Vec<_> =
            meshes.par_iter().map(|(placed, _)| skin::pack(layout, placed, &pictures, options)).collect();
        for (skin, (placed, name)) in skins.into_iter().zip(meshes) {
            let (bytes, skin) = skin.map_err(|error| error.at(format!("mesh `{}`", placed.name)))?;
            let file = self.add(name, FileKind::Skin, bytes);
            self.report.skins.push(SkinReport { file, ..skin });
        }
        self.report.textures = pictures.into_files().map(|file| self.push(file)).collect();
        Ok(())
    }

    fn finish(self) -> Warned<Packed> {
        Warned { value: Packed { files: self.files, report: self.report }, warnings: self.warnings }
    }

    fn add(&mut self, name: &str, kind: FileKind, bytes: Vec<u8>) -> FileReport {
        let name = self.names.claim(name, kind.extension());
        self.push(PackedFile { name, bytes })
    }

    fn push(&mut self, file: PackedFile) -> FileReport {
        let report = FileReport { file: file.name.clone(), bytes: file.bytes.len() };
        self.files.push(file);
        report
    }
}

fn chosen_clips<'a>(scene: &'a Scene, wanted: &[String]) -> Result<Vec<(String, &'a Clip)>> {
    let named = |(index, clip): (usize, &'a Clip)| (name_or_number(&clip.name, "clip", index), clip);
    let mut clips: Vec<_> = scene.clips.iter().enumerate().map(named).collect();
    if let Some(unknown) = wanted.iter().find(|&wanted| clips.iter().all(|(name, _)| name != wanted)) {
        return Err(Error::new("unknown-clip", format!("there is no clip named `{unknown}`"))
            .help(did_you_mean(unknown, clips.iter().map(|(name, _)| &**name))));
    }
    clips.retain(|(name, _)| wanted.is_empty() || wanted.contains(name));
    Ok(clips)
}

fn name_or_number(name: &str, kind: &str, index: usize) -> String {
    if name.is_empty() { format!("{kind}_{index}") } else { name.to_owned() }
}

fn unpackable(cause: sinew_formats::Error) -> Error {
    let rule = if let sinew_formats::Error::Malformed(rule) = cause { rule.to_owned() } else { cause.to_string() };
    Diagnostic::new("cannot-pack", format!("this does not fit the native formats: {rule}"))
        .help("split it into smaller parts, or repair it where it was made")
        .into()
}
