//! One look, cut out of a character that wears everything.

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_dress::fitting::FitReport;
use sinew_dress::wardrobe::{MergeOptions, Soles};

use super::NodeOwners;
use crate::pipeline::manifest::{Look, Wearable};
use crate::pipeline::rebind::{FitCheck, WornMeshes};

/// Takes off what the look does not wear, removes hidden triangles, merges, and checks the fit if asked to.
///
/// `retargeted_clips` play no part in deciding what is hidden.
pub(in crate::pipeline) fn finish_look(
    (scene, mut owners): (&mut Scene, NodeOwners),
    wearables: &[Wearable],
    look: &Look,
    merge: &MergeOptions,
    retargeted_clips: &[String],
    check: Option<FitCheck>,
) -> Result<Warned<Option<FitReport>>> {
    owners.take_off(scene, &|index| look.wears(wearables, index));
    let hides_body = |index: usize| {
        let source = wearables[mesh_source(wearables, index)].source.as_ref();
        source.is_some_and(|source| source.fit.hide_body && source.bone.is_none())
    };
    // Dressing has found what each garment hides by itself. Several together may hide more.
    let are_several =
        (0..wearables.len()).filter(|&index| look.wears(wearables, index) && hides_body(index)).count() > 1;
    let occluders = owners.mesh_nodes(scene, &|owner| are_several && owner.is_some_and(hides_body));
    let body = owners.mesh_nodes(scene, &|owner| owner.is_none());
    let parts = owners.mesh_nodes(scene, &|owner| owner.is_some());
    let worn = WornMeshes { body: &body, parts: &parts, occluders: &occluders, ignored_clips: retargeted_clips };
    Ok(worn.finish(scene, merge, check)?.map(|(_, fit)| fit))
}

/// The soles of the body in its outfits, which is what the clips were retargeted onto.
pub(in crate::pipeline) fn soles_without_parts(scene: &Scene, owners: &NodeOwners, wearables: &[Wearable]) -> Soles {
    Soles::of(scene, &owners.mesh_nodes(scene, &|owner| owner.is_none_or(|index| !wearables[index].is_part())))
}

/// Raises a look by the heels and soles of its own parts.
pub(in crate::pipeline) fn stand_on_soles(scene: &mut Scene, owners: &NodeOwners, wearables: &[Wearable], look: &Look) {
    if look.parts.is_empty() {
        return;
    }
    let soles = soles_without_parts(scene, owners, wearables);
    let parts = owners.mesh_nodes(scene, &|owner| owner.is_some_and(|index| look.parts.contains(&index)));
    soles.lift_for(scene, &parts).into_iter().for_each(|metres| soles.raise(scene, metres));
}

/// The wearable whose meshes were read and fitted for this one: itself, or the part that it only recolours.
pub(in crate::pipeline) fn mesh_source(wearables: &[Wearable], index: usize) -> usize {
    wearables[index].variant_of.filter(|_| wearables[index].source.is_none()).unwrap_or(index)
}
