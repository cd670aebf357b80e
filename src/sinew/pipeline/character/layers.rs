//! The layers of a wardrobe whose parts are put on at run time.

use sinew_core::diagnostic::Result;
use sinew_core::model::Scene;
use sinew_core::numbering::distinct;
use sinew_dress::fitting::{self, LayeredPart};

use super::look::mesh_source;
use super::{Assembled, NodeOwners};
use crate::pipeline::manifest::Wearable;
use crate::pipeline::rebind::without_clips;

impl Assembled {
    /// Fits each two of the wearables that `is_wanted` picks to each other, with morph targets.
    pub(in crate::pipeline) fn add_corrections(
        &mut self,
        wearables: &[Wearable],
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Result<()> {
        let Self { scene, owners, retargeted_clips, .. } = self;
        let (body, parts) =
            (owners.mesh_nodes(scene, &|it| it.is_none()), layered_parts(scene, owners, wearables, is_wanted));
        without_clips(scene, retargeted_clips, |scene| fitting::add_corrections(scene, &body, &parts))
    }
}

fn layered_parts<'a>(
    scene: &Scene,
    owners: &NodeOwners,
    wearables: &'a [Wearable],
    is_wanted: &dyn Fn(usize) -> bool,
) -> Vec<LayeredPart<'a>> {
    let name = |it: &Wearable| it.slots.first().map_or(it.name.clone(), |slot| format!("{slot}.{}", it.name));
    let part = |(index, (wearable, name)): (usize, (&'a Wearable, String))| {
        let copies = (0..wearables.len()).filter(|&other| mesh_source(wearables, other) == index && is_wanted(other));
        let copies: Vec<_> = copies.map(|copy| owners.mesh_nodes(scene, &|owner| owner == Some(copy))).collect();
        let layer = wearable.layer.filter(|_| !copies.is_empty())?;
        Some(LayeredPart { name, layer, slots: &wearable.slots, copies })
    };
    wearables.iter().zip(distinct(wearables.iter().map(name))).enumerate().filter_map(part).collect()
}
