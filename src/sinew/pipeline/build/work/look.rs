//! One look of a character, cut out of its wardrobe, finished and exported.

use std::sync::Arc;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_dress::fitting::{FitCheckOptions, FitReport};
use sinew_dress::wardrobe;
use sinew_dress::wardrobe::MergeOptions;
use sinew_io::export;

use super::assemble::{Assembled, Finishing};
use super::reader::Reader;
use super::summary::Made;
use super::{ClipsStep, Context, DressStep};
use crate::pipeline::manifest::{Look, Piece};
use crate::pipeline::rebind::{FitCheck, Worn};

#[derive(Debug)]
pub(super) struct LookJob {
    pub(super) dressing: Arc<DressStep>,
    pub(super) clips: Option<Arc<ClipsStep>>,
    pub(super) finishing: Finishing,
    pub(super) look: Look,
    pub(super) merge: MergeOptions,
    pub(super) fit_check: Option<FitCheckOptions>,
}

impl LookJob {
    pub(super) fn run(&self, context: &Context, reader: &Reader) -> Result<Warned<Made>> {
        let dressed = context.dressed(&self.dressing, reader)?;
        let brought = self.clips.as_ref().map(|clips| context.clips(clips, reader)).transpose()?;
        context.pool.install(|| {
            let (pieces, look, mut warnings) = (&self.dressing.spec.pieces, &self.look, dressed.warnings.clone());
            let brought = brought.cloned().map_or_else(Vec::new, |brought| brought.drain_into(&mut warnings));
            let assembled = self.finishing.all_clips(&dressed.value.scene, brought)?.drain_into(&mut warnings);
            let Assembled { mut scene, sliders, edits, sources, new_clips, .. } = assembled;
            take_off_others(&mut scene, pieces, look);

            let worn = (0..pieces.len()).filter(|&piece| look.wears(pieces, piece));
            let outfits: Vec<_> =
                worn.filter_map(|piece| dressed.value.fitted.get(&fitted_as(pieces, piece)).cloned()).collect();
            let check = self.fit_check.as_ref().filter(|_| !context.is_survey).map(|limits| (limits, &outfits[..]));
            let fit = finish_look(&mut scene, pieces, look, &self.merge, &new_clips, check)?.drain_into(&mut warnings);
            sliders.bake_live_bones(&mut scene);

            let mut made = Made::default();
            for path in &look.exports {
                let rescaled = self.dressing.spec.body.options.scale.map(|scale| {
                    let mut own = scene.clone();
                    export::keep_scale_when_baked(&mut own, path, Some(scale));
                    own
                });
                let files = export::encode(rescaled.as_ref().unwrap_or(&scene), &context.output.join(path))?;
                made.outputs.extend(files.drain_into(&mut warnings));
            }
            made.outfits(&outfits);
            made.sources(&sources);
            made.edits(&edits);
            made.fit(fit.as_ref());
            Ok(Warned { value: made, warnings })
        })
    }
}

/// Leaves the character with only a look's pieces on.
pub(super) fn take_off_others(everything: &mut Scene, pieces: &[Piece], look: &Look) {
    wardrobe::take_off(everything, |piece| look.wears(pieces, piece));
}

/// Hides and merges a scene that wears one look, and measures it if asked to.
pub(super) fn finish_look(
    scene: &mut Scene,
    pieces: &[Piece],
    look: &Look,
    merge: &MergeOptions,
    later_clips: &[String],
    check: Option<FitCheck>,
) -> Result<Warned<Option<FitReport>>> {
    let hides = |piece: usize| {
        let source = pieces[fitted_as(pieces, piece)].source.as_ref();
        source.is_some_and(|source| source.fit.hide_body && source.bone.is_none())
    };
    // What a piece hides by itself is known already.
    let overlap = (0..pieces.len()).filter(|&piece| look.wears(pieces, piece) && hides(piece)).count() > 1;
    let hiding = wardrobe::mesh_nodes(scene, |piece| overlap && piece.is_some_and(hides));
    let [body, parts] = [false, true].map(|worn| wardrobe::mesh_nodes(scene, |piece| piece.is_some() == worn));
    Ok(Worn { body: &body, parts: &parts, hiding: &hiding, later_clips }
        .finish(scene, merge, check)?
        .map(|(_, fit)| fit))
}

/// The piece that a piece's meshes were read and fitted for: itself, or the part that it repaints.
fn fitted_as(pieces: &[Piece], piece: usize) -> usize {
    pieces[piece].original.filter(|_| pieces[piece].source.is_none()).unwrap_or(piece)
}
