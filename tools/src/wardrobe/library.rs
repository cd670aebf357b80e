//! Finds and reads the files.

use std::path::{Path, PathBuf};

use sinew::Scene;
use sinew::fitting::{DressReport, FitOptions, dress};
use sinew::import::{self, ImportOptions};
use sinew::model::{Clip, NodeId};
use sinew::retarget::{RetargetOptions, retarget};

use crate::Result;

const CLIPS: [&str; 3] = ["Walk_Loop", "Roll", "Dance_Loop"];

pub struct Library {
    files: Vec<PathBuf>,
    motion: Scene,
}

/// A body with no clips, so that none is used for fitting, and the clips to measure it on.
pub struct Figure {
    pub body: Scene,
    pub clips: Vec<Clip>,
}

impl Library {
    pub fn open(folder: &Path) -> Result<Self> {
        let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(&folder).map_err(|cause| format!("{}: {cause}", folder.display()))? {
                let entry = entry?;
                if entry.file_type()?.is_dir() { folders.push(entry.path()) } else { files.push(entry.path()) }
            }
        }
        files.sort();
        let mut library = Self { files, motion: Scene::default() };
        library.motion = library.read("AnimationLibrary_Godot_Standard")?;
        library.motion.keep_clips(&CLIPS.map(str::to_owned))?;
        Ok(library)
    }

    /// The glTF file, or else the FBX one.
    pub fn path(&self, stem: &str) -> Result<&PathBuf> {
        let find = |extension: &str| self.files.iter().find(|file| file.ends_with(format!("{stem}.{extension}")));
        Ok(find("gltf").or_else(|| find("fbx")).ok_or(format!("the folder has no `{stem}.gltf`"))?)
    }

    pub fn read(&self, stem: &str) -> Result<Scene> {
        Ok(import::read(self.path(stem)?, &ImportOptions::default())?.value)
    }

    pub fn read_all(&self, stems: &[&str]) -> Result<Vec<Scene>> {
        stems.iter().map(|stem| self.read(stem)).collect()
    }

    /// `Male` or `Female`.
    pub fn figure(&self, sex: &str) -> Result<Figure> {
        let body = self.read(&format!("Superhero_{sex}_FullBody"))?;
        Ok(Figure { clips: retarget(&self.motion, &body, &RetargetOptions::default())?.value.clips, body })
    }
}

pub struct Dressed {
    pub scene: Scene,
    pub report: DressReport,
    pub parts: Vec<NodeId>,
}

impl Dressed {
    pub fn new(body: &Scene, outfits: &[Scene], choose: impl FnOnce(&mut FitOptions)) -> Result<Self> {
        let (mut scene, mut options) = (body.clone(), FitOptions::default());
        choose(&mut options);
        let report = dress(&mut scene, outfits, &vec![options; outfits.len()])?.value;
        let parts = report.outfits.iter().flat_map(|outfit| outfit.rebound.nodes.clone()).collect();
        Ok(Self { scene, report, parts })
    }

    /// As `sinew rebind --push-out 4mm --hide-body` does it, before any triangle is removed.
    pub fn together(body: &Scene, outfits: &[Scene]) -> Result<Self> {
        Self::as_one_look(body, outfits, false)
    }

    /// The same with `--stack`.
    pub fn stacked(body: &Scene, outfits: &[Scene]) -> Result<Self> {
        Self::as_one_look(body, outfits, true)
    }

    fn as_one_look(body: &Scene, outfits: &[Scene], stack: bool) -> Result<Self> {
        let set = Some("look".into());
        let mut look = Self::new(body, outfits, |fit| (fit.push_out, fit.set, fit.stack) = (Some(MARGIN), set, stack))?;
        let _ = sinew::fitting::cover_together(&mut look.scene, &look.report)?;
        Ok(look)
    }
}

pub const MARGIN: sinew::Length = sinew::Length::from_metres(0.004);
