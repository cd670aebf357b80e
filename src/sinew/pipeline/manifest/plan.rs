//! What a manifest asks for. Inputs start from the manifest's folder and outputs from the output folder, so that
//! nothing here changes when a project moves.

use std::collections::BTreeSet;
use std::path::PathBuf;

use glam::DAffine3;
use sinew_anim::motion::MotionOptions;
use sinew_anim::pair::PairOptions;
use sinew_anim::retarget::RetargetOptions;
use sinew_core::diagnostic::{Diagnostic, Error};
use sinew_core::files::TomlText;
use sinew_dress::fitting::{FitCheckOptions, FitOptions};
use sinew_dress::shape::ShapeOptions;
use sinew_dress::springs::SpringOptions;
use sinew_dress::wardrobe::{Color, MergeOptions, MeshFilter};
use sinew_io::export::{ExportOptions, Format};
use sinew_io::import::ImportOptions;
use sinew_pack::PackOptions;
use sinew_rig::edit::EditOptions;

pub(crate) struct Plan {
    pub text: TomlText,
    /// The folder that the manifest is in.
    pub folder: PathBuf,
    /// The folder to write into.
    pub output: PathBuf,
    pub characters: Vec<Character>,
    pub interactions: Vec<Interaction>,
    /// Every input that the manifest names or that a pattern matched.
    pub files: BTreeSet<PathBuf>,
    /// The folders that patterns looked into.
    pub searched: BTreeSet<PathBuf>,
    /// Of what the patterns matched.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Character {
    pub name: String,
    pub body: Input,
    /// The outfits, and then each part followed by its variants.
    pub wearables: Vec<Wearable>,
    /// The first has no name and no parts: it is the body in its outfits.
    pub looks: Vec<Look>,
    pub skin_tone: Option<Color>,
    pub skin_materials: Vec<String>,
    pub clips: Vec<ClipFile>,
    /// Whether the manifest names any files of clips, even ones that a sandbox lacks.
    pub has_clip_files: bool,
    /// The bones that the `motion` options of any of the clips add, which all of them get.
    pub added_bones: MotionOptions,
    pub shape: ShapeOptions,
    pub edit: EditOptions,
    pub merge: MergeOptions,
    pub fit_check: FitCheckOptions,
    pub export: ExportOptions,
    /// Each folder that gets a file for the body, each part and each clip.
    pub splits: Vec<(PathBuf, Format)>,
    /// The folder for the native files, if they are wanted.
    pub packed: Option<(PathBuf, PackOptions)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub path: PathBuf,
    pub options: ImportOptions,
    pub meshes: MeshFilter,
}

/// An outfit, a part or a variant: something that is put on or taken off as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Wearable {
    /// The slots that it fills, its own first. An outfit, which is always worn, has none.
    pub slots: Vec<String>,
    /// `part` or `part:variant`; an outfit's file name.
    pub name: String,
    /// `None` for a variant that has its part's meshes.
    pub source: Option<WearableSource>,
    /// Those with none are left out of the stacking.
    pub layer: Option<i32>,
    /// For a variant, the index of its part.
    pub variant_of: Option<usize>,
    /// Each with the name or number of the material that it changes.
    pub overrides: Vec<(String, MaterialOverride)>,
}

#[derive(Clone, Debug)]
pub(crate) struct WearableSource {
    pub input: Input,
    /// The bone that carries it, if it is a rigid prop.
    pub bone: Option<String>,
    /// Applied to the whole file before it goes on.
    pub placement: Option<DAffine3>,
    pub fit: FitOptions,
    /// An empty list takes away those that its file has.
    pub springs: Option<Vec<SpringOptions>>,
}

#[derive(Clone, Debug)]
pub(crate) enum MaterialOverride {
    /// The file that has the material, and its name there.
    Material(Input, String),
    Texture(Input),
    Color(Color),
}

#[derive(Clone, Debug)]
pub(crate) struct Look {
    pub name: Option<String>,
    /// Indices into [`Character::wearables`].
    pub parts: Vec<usize>,
    pub exports: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) struct ClipFile {
    pub input: Input,
    /// What to call its clips, with `{clip}`, `{file}` and `{folder}` to fill in.
    pub name: Option<String>,
    pub edit: EditOptions,
    pub retarget: RetargetOptions,
    pub motion: MotionOptions,
}

/// An interaction in one format.
#[derive(Clone, Debug)]
pub(crate) struct Interaction {
    /// `NAME:FORMAT`.
    pub name: String,
    pub file: PathBuf,
    pub output: PathBuf,
    pub import: ImportOptions,
    pub options: PairOptions,
}

impl Plan {
    /// Points a job's error at the line of the manifest that has the name which it is about, if only one line does.
    /// Its help names keys in place of flags.
    pub(crate) fn blame(&self, error: Error) -> Error {
        let mut diagnostic = super::in_keys(error.in_file(&self.text.path).diagnostic().clone());
        let name = diagnostic.subject().filter(|name| !name.is_empty());
        let lines: BTreeSet<_> =
            name.iter().flat_map(|name| self.text.places_of(name)).map(|span| self.text.line_at(span.start)).collect();
        if let (1, Some((number, line))) = (lines.len(), lines.first()) {
            let elsewhere = diagnostic.file.as_ref().filter(|file| **file != self.text.path);
            let file = elsewhere.map_or(String::new(), |_| format!("named in {}, ", self.text.path.display()));
            let within = diagnostic.place.map_or(String::new(), |place| place + ", ");
            diagnostic.place = Some(format!("{within}{file}line {number}: {}", line.trim()));
        }
        diagnostic.into()
    }
}

impl Wearable {
    /// Whether it is in a slot, and so may be taken off.
    pub(crate) fn is_part(&self) -> bool {
        !self.slots.is_empty()
    }
}

impl Look {
    /// `index` is into its character's `wearables`.
    pub(crate) fn wears(&self, wearables: &[Wearable], index: usize) -> bool {
        wearables[index].slots.is_empty() || self.parts.contains(&index)
    }
}
