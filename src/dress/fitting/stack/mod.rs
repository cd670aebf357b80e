//! Keeps each layer of clothing outside those under it, at rest and in motion.

mod corrections;
mod cover;
mod field;
mod garment;
mod show_through;
mod solver;

pub use corrections::{LayeredPart, add_corrections};
pub(super) use garment::{Garment, Ground};
pub(super) use show_through::show_through;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Cover, NodeId, Scene};
use sinew_core::parallel::Parallel;
use solver::{Layer, StackSolver};

use super::DressedOutfit;
use super::body_surface::BodySurface;
use super::refit::max_length;

/// Stacks those of some outfits that have a layer, which are all worn together. What is hidden of each goes into its
/// own covers, and their reports say how far they moved.
#[doc(hidden)]
pub fn stack(scene: &mut Scene, body: &[NodeId], outfits: &mut [DressedOutfit]) -> Result<()> {
    let mut outfits: Vec<_> = outfits.iter_mut().filter(|outfit| outfit.layer.is_some()).collect();
    outfits.sort_by_key(|outfit| outfit.layer);
    if outfits.first().map(|it| it.layer) == outfits.last().map(|it| it.layer) {
        return Ok(());
    }
    let body = BodySurface::or_bare(scene, body).map_err(|error| error.in_source_of(scene))?;
    let ground = Ground::new(scene, &body);
    let garments: Vec<_> = outfits.iter().par_map(|outfit| ground.garment(&outfit.rebound.nodes));
    let (solver, mut layers) = (StackSolver::new(&ground), Vec::from_iter(garments.iter().map(Layer::new)));
    for (index, outfit) in outfits.iter().enumerate() {
        let (below, rest) = layers.split_at_mut(index);
        solver.put_over(&mut below[..outfits.partition_point(|it| it.layer < outfit.layer)], &mut rest[0]);
    }

    let pose = body.bind_pose(scene);
    for (layer, outfit) in layers.iter().zip(outfits) {
        let (mesh, covers) = (&layer.garment.mesh, layer.covers());

        mesh.displace(scene, &pose, &layer.displacements);
        outfit.stacked_metres = Some(max_length(&layer.displacements).into());
        outfit.hidden_triangles = Some(covers.iter().map(|cover| cover.triangles.len()).sum());
        covers.into_iter().for_each(|cover| scene.nodes[cover.node].covers.push(cover));
    }
    Ok(())
}

impl Layer<'_> {
    /// Its own hidden triangles.
    fn covers(&self) -> Vec<Cover> {
        self.garment.mesh.covers_of(&Vec::from_iter((0..self.is_hidden.len()).filter(|&it| self.is_hidden[it])))
    }
}
