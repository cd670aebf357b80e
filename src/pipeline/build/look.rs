//! One look of a character, cut out of its wardrobe and finished.

use super::dress::Fitted;
use super::report::LookReport;
use crate::diagnostic::{Result, Warned};
use crate::files::OutputFile;
use crate::fitting::{self, WornLook};
use crate::model::Scene;
use crate::pipeline::manifest::{CharacterJob, LookJob};
use crate::shape::Sliders;
use crate::{export, wardrobe};

pub(super) struct Look {
    /// Hidden and merged as asked, with the live sliders left out of its bones.
    pub(super) finished: Scene,
    pub(super) outputs: Vec<OutputFile>,
    pub(super) report: LookReport,
}

impl Look {
    pub(super) fn make(
        everything: &Scene,
        job: &CharacterJob,
        look: &LookJob,
        fitted: &Fitted,
        sliders: &Sliders,
    ) -> Result<Warned<Self>> {
        let mut warnings = Vec::new();
        let mut dressed = wearing(everything, job, look);
        let body = wardrobe::mesh_nodes(&dressed, |piece| piece.is_none());
        let hides = |piece: usize| {
            job.pieces[job.fitted_as(piece)]
                .source
                .as_ref()
                .is_some_and(|source| source.fit.hide_body && source.bone.is_none())
        };
        let worn = || (0..job.pieces.len()).filter(|&piece| job.wears(look, piece));
        if worn().filter(|&piece| hides(piece)).count() > 1 {
            let hiding = wardrobe::mesh_nodes(&dressed, |piece| piece.is_some_and(hides));
            fitting::cover_together(&mut dressed, &body, &hiding)?.drain_into(&mut warnings);
        }
        let mut finished = dressed.clone();
        wardrobe::remove_covered(&mut finished);
        warnings.extend(wardrobe::merge(&mut finished, &job.merge)?);

        // With slots to fill, the body in its outfits alone is not meant to be seen.
        let is_checked = job.fit_check.is_wanted() && (look.name.is_some() || job.looks.len() == 1);
        let fit = is_checked.then(|| {
            let outfits: Vec<_> = worn().filter_map(|piece| fitted.get(&job.fitted_as(piece)).cloned()).collect();
            let parts = wardrobe::mesh_nodes(&dressed, |piece| piece.is_some());
            let worn =
                WornLook { dressed: &dressed, body: &body, parts: &parts, outfits: &outfits, finished: &finished };
            fitting::check_fit(worn, &job.fit_check)
        });
        let report = LookReport { name: look.name.clone(), fit: fit.transpose()? };

        let (mut shown, mut outputs) = (finished.clone(), Vec::new());
        sliders.bake_live_bones(&mut shown);
        for path in &look.exports {
            outputs.extend(export::encode(&shown, path)?.drain_into(&mut warnings));
        }
        Ok(Warned { value: Self { finished, outputs, report }, warnings })
    }
}

/// The character with only a look's pieces on.
pub(super) fn wearing(everything: &Scene, job: &CharacterJob, look: &LookJob) -> Scene {
    let mut scene = everything.clone();
    wardrobe::take_off(&mut scene, |piece| job.wears(look, piece));
    scene
}
