//! What a manifest asks for.

use std::path::PathBuf;

use glam::DAffine3;

use crate::compress::PackOptions;
use crate::edit::EditOptions;
use crate::fitting::{FitCheckOptions, FitOptions};
use crate::import::ImportOptions;
use crate::motion::MotionOptions;
use crate::retarget::RetargetOptions;
use crate::shape::ShapeOptions;
use crate::wardrobe::{Color, MergeOptions};

pub(crate) struct CharacterJob {
    pub name: String,
    pub body: Input,
    /// The outfits, and then each part followed by its variants.
    pub pieces: Vec<Piece>,
    /// The first has no name and no parts: it is the body in its outfits.
    pub looks: Vec<LookJob>,
    pub skin_tone: Option<Color>,
    pub skin_materials: Vec<String>,
    pub clips: Vec<ClipJob>,
    pub shape: ShapeOptions,
    pub edit: EditOptions,
    pub merge: MergeOptions,
    pub fit_check: FitCheckOptions,
    /// The folder for the native files, if they are wanted.
    pub packed: Option<(PathBuf, PackOptions)>,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub path: PathBuf,
    pub options: ImportOptions,
    /// The mesh nodes to keep; all, if empty.
    pub meshes: Vec<String>,
}

/// Something that is put on or taken off as a whole.
pub(crate) struct Piece {
    /// The slots that it fills, its own first. An outfit, which is always worn, has none.
    pub slots: Vec<String>,
    /// `part` or `part:variant`; an outfit's file name.
    pub name: String,
    /// `None` for a variant that has its part's meshes.
    pub source: Option<PieceSource>,
    /// The piece that it is a variant of.
    pub original: Option<usize>,
    /// Each with the name or number of the material that it changes.
    pub paints: Vec<(String, PaintJob)>,
}

pub(crate) struct PieceSource {
    pub input: Input,
    /// The bone that carries it, if it is a rigid prop.
    pub bone: Option<String>,
    /// Applied to the whole file before it goes on.
    pub placement: Option<DAffine3>,
    pub fit: FitOptions,
}

pub(crate) enum PaintJob {
    /// The file that has the material, and its name there.
    Material(Input, String),
    Texture(PathBuf),
    Color(Color),
}

pub(crate) struct LookJob {
    pub name: Option<String>,
    /// Indices into [`CharacterJob::pieces`].
    pub parts: Vec<usize>,
    pub exports: Vec<PathBuf>,
}

pub(crate) struct ClipJob {
    pub input: Input,
    pub edit: EditOptions,
    pub retarget: RetargetOptions,
    pub motion: MotionOptions,
}

impl CharacterJob {
    /// Whether a look wears a piece.
    pub(crate) fn wears(&self, look: &LookJob, piece: usize) -> bool {
        self.pieces[piece].slots.is_empty() || look.parts.contains(&piece)
    }

    /// The piece that a piece's meshes were read and fitted for: itself, or the part that it repaints.
    pub(crate) fn fitted_as(&self, piece: usize) -> usize {
        self.pieces[piece].original.filter(|_| self.pieces[piece].source.is_none()).unwrap_or(piece)
    }
}
