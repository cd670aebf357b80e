//! Gathers the packed files and their report.

use sinew_core::diagnostic::{Diagnostic, Result, Warned};
use sinew_core::files::FileNames;
use sinew_core::model::{Clip, Scene};
use sinew_core::parallel::Parallel;
use sinew_formats::FileKind;

use super::layout::{MeshInstance, RigLayout};
use super::material::TextureFiles;
use super::options::any_matches;
use super::{
    ClipReport, FileReport, PackOptions, PackReport, Packed, PackedFile, SkinReport, clip, format_error, joints,
    name_or_number, plot, skin,
};

pub(super) struct Output<'a> {
    options: &'a PackOptions,
    names: FileNames,
    files: Vec<PackedFile>,
    pub(super) report: PackReport,
    pub(super) warnings: Vec<Diagnostic>,
}

impl<'a> Output<'a> {
    pub(super) fn new(options: &'a PackOptions) -> Self {
        let report = PackReport { error_bound: options.error.metres(), ..PackReport::default() };
        Self { options, names: FileNames::default(), files: Vec::new(), report, warnings: Vec::new() }
    }

    pub(super) fn with_whole_scene(mut self, layout: &RigLayout) -> Result<Warned<Packed>> {
        self.add_all_skins(layout)?;
        let names: Vec<_> = named_clips(layout.scene).map(|(name, _)| name).collect();
        self.options.check_clip_names(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.add_clips(layout)?;
        Ok(self.finish(layout))
    }

    pub(super) fn add_rig(&mut self, layout: &RigLayout, name: &str) -> Result<()> {
        let (marked, sockets): (Vec<_>, _) = joints::sockets(layout, &self.options.sockets)?.into_iter().unzip();
        let rig =
            layout.rig_with_roles()?.with_sockets(sockets).and_then(|rig| rig.to_bytes()).map_err(format_error)?;
        self.report.rig = Some(self.add(name, FileKind::Rig.extension(), rig));
        self.warnings.extend(layout.losses(&marked));
        Ok(())
    }

    pub(super) fn add_all_skins(&mut self, layout: &RigLayout) -> Result<()> {
        self.add_skins(layout, &layout.meshes.iter().map(|instance| (instance, &*instance.name)).collect::<Vec<_>>())
    }

    /// Each mesh comes with the name of its file.
    pub(super) fn add_skins(&mut self, layout: &RigLayout, meshes: &[(&MeshInstance, &str)]) -> Result<()> {
        let textures =
            TextureFiles::of(layout.scene, meshes.iter().map(|(instance, _)| instance.mesh), &mut self.names);
        let skins: Vec<_> = meshes.iter().par_map(|(it, _)| skin::pack(layout, it, &textures, self.options));
        for (skin, (instance, name)) in skins.into_iter().zip(meshes) {
            let location = format!("mesh `{}`", instance.name);
            let Warned { value: (bytes, skin), warnings } = skin.map_err(|error| error.at(&location))?;
            self.warnings.extend(warnings.into_iter().map(|warning| warning.at(&location)));
            let file = self.add(name, FileKind::Skin.extension(), bytes);
            self.report.skins.push(SkinReport { file, ..skin });
        }
        self.report.textures = textures.into_files().map(|file| self.push(file)).collect();
        Ok(())
    }

    pub(super) fn add_clips(&mut self, layout: &RigLayout) -> Result<()> {
        let (clips, options) = (chosen_clips(layout.scene, self.options), self.options);
        let packed: Vec<_> = clips.iter().par_map(|(name, clip)| clip::pack(layout, name, clip, options));
        for (packed, (name, _)) in packed.into_iter().zip(&clips) {
            let packed = packed.map_err(|error| error.at(format!("clip `{name}`")))?.drain_into(&mut self.warnings);
            let file = self.add(name, FileKind::Clip.extension(), packed.bytes);
            self.report.clips.push(ClipReport { file, ..packed.report });
            let earlier = std::mem::replace(&mut self.report.plot, packed.plot);
            for (total, earlier) in self.report.plot.iter_mut().zip(earlier) {
                total.bytes += earlier.bytes;
                total.within_bound &= earlier.within_bound;
            }
        }
        if !self.report.plot.is_empty() {
            let svg = plot::svg(&self.report.plot, self.report.error_bound);
            self.add(plot::FILE_STEM, "svg", svg.into_bytes());
        }
        Ok(())
    }

    fn add(&mut self, name: &str, extension: &str, bytes: Vec<u8>) -> FileReport {
        let name = self.names.claim(name, extension);
        self.push(PackedFile { name, bytes })
    }

    fn push(&mut self, file: PackedFile) -> FileReport {
        let report = FileReport { file: file.name.clone(), bytes: file.bytes.len() };
        self.files.push(file);
        report
    }

    pub(super) fn finish(self, layout: &RigLayout) -> Warned<Packed> {
        let report = PackReport { joints: layout.nodes.len(), ..self.report };
        Warned { value: Packed { files: self.files, report }, warnings: self.warnings }
    }
}

fn named_clips(scene: &Scene) -> impl Iterator<Item = (String, &Clip)> {
    scene.clips.iter().enumerate().map(|(index, clip)| (name_or_number(&clip.name, "clip", index), clip))
}

pub(super) fn chosen_clips<'a>(scene: &'a Scene, options: &PackOptions) -> Vec<(String, &'a Clip)> {
    named_clips(scene).filter(|(name, _)| options.clips.is_empty() || any_matches(&options.clips, name)).collect()
}
