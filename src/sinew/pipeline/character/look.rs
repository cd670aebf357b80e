//! One look, cut out of a character that wears everything.

use std::collections::BTreeMap;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_dress::fitting::{self, DressedOutfit, FitCheckOptions, FitReport};
use sinew_dress::wardrobe::{MergeOptions, Soles};

use super::NodeOwners;
use crate::pipeline::manifest::{Look, Wearable};
use crate::pipeline::rebind::{WornMeshes, without_clips};

/// Takes off what a look does not wear, stacks its layers, removes hidden triangles, merges, and checks the fit.
pub(in crate::pipeline) struct LookFinisher<'a> {
    pub(in crate::pipeline) wearables: &'a [Wearable],
    /// The fitting report of each garment that has meshes of its own, by its index.
    pub(in crate::pipeline) fitted: &'a BTreeMap<usize, DressedOutfit>,
    pub(in crate::pipeline) look: &'a Look,
    pub(in crate::pipeline) merge: &'a MergeOptions,
    /// They play no part in deciding what is hidden.
    pub(in crate::pipeline) retargeted_clips: &'a [String],
    pub(in crate::pipeline) check: Option<&'a FitCheckOptions>,
}

pub(in crate::pipeline) struct FinishedLook {
    /// The garments that it wears.
    pub(in crate::pipeline) outfits: Vec<DressedOutfit>,
    pub(in crate::pipeline) fit: Option<FitReport>,
}

impl LookFinisher<'_> {
    /// With `is_raised`, the look stands on its own soles. A game does that itself, with clips that all looks share.
    pub(in crate::pipeline) fn finish(
        &self,
        scene: &mut Scene,
        mut owners: NodeOwners,
        is_raised: bool,
    ) -> Result<Warned<FinishedLook>> {
        let Self { wearables, fitted, look, .. } = *self;
        owners.take_off(scene, &|index| look.wears(wearables, index));
        let worn: Vec<_> = (0..wearables.len()).filter(|&index| look.wears(wearables, index)).collect();
        let as_worn = |&index: &usize| {
            let mut outfit = fitted.get(&mesh_source(wearables, index)).cloned().unwrap_or_default();
            outfit.rebound.nodes = owners.mesh_nodes(scene, &|owner| owner == Some(index));
            outfit.layer = wearables[index].layer;
            outfit
        };
        let mut outfits: Vec<_> = worn.iter().map(as_worn).collect();
        let body = owners.mesh_nodes(scene, &|owner| owner.is_none());
        without_clips(scene, self.retargeted_clips, |scene| fitting::stack(scene, &body, &mut outfits))?;
        let lift = if is_raised { self.stand_on_soles(scene, &owners) } else { None };

        let hides_body = |index: usize| {
            let source = wearables[mesh_source(wearables, index)].source.as_ref();
            source.is_some_and(|source| source.fit.hide_body && source.bone.is_none())
        };
        // Dressing has found what each garment hides by itself. Several together may hide more.
        let are_several = worn.iter().filter(|&&index| hides_body(index)).count() > 1;
        let occluders = owners.mesh_nodes(scene, &|owner| are_several && owner.is_some_and(hides_body));
        let meshes = WornMeshes {
            body: &body,
            outfits: &outfits,
            lift: lift.unwrap_or(0.0),
            occluders: &occluders,
            ignored_clips: self.retargeted_clips,
        };
        let finished = meshes.finish(scene, self.merge, self.check)?;
        let garments =
            worn.iter().zip(outfits).filter(|(index, _)| fitted.contains_key(&mesh_source(wearables, **index)));
        let outfits = garments.map(|(_, outfit)| outfit).collect();
        Ok(finished.map(|(_, fit)| FinishedLook { outfits, fit }))
    }

    /// Returns how far it was raised.
    fn stand_on_soles(&self, scene: &mut Scene, owners: &NodeOwners) -> Option<f64> {
        let parts = owners.mesh_nodes(scene, &|owner| owner.is_some_and(|index| self.wearables[index].is_part()));
        let soles = (!parts.is_empty()).then(|| soles_without_parts(scene, owners, self.wearables))?;
        soles.lift_for(scene, &parts).inspect(|&metres| soles.raise(scene, metres))
    }
}

/// The soles of the body in its outfits, which is what the clips were retargeted onto.
pub(in crate::pipeline) fn soles_without_parts(scene: &Scene, owners: &NodeOwners, wearables: &[Wearable]) -> Soles {
    Soles::of(scene, &owners.mesh_nodes(scene, &|owner| owner.is_none_or(|index| !wearables[index].is_part())))
}

/// The wearable whose meshes were read and fitted for this one: itself, or the part that it only recolours.
pub(in crate::pipeline) fn mesh_source(wearables: &[Wearable], index: usize) -> usize {
    wearables[index].variant_of.filter(|_| wearables[index].source.is_none()).unwrap_or(index)
}
