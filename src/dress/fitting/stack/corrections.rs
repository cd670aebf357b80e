//! Stacks swappable parts two at a time, so that any look can be put together at run time.
//!
//! Each of a pair gets a morph target, which is on while the other is worn. A look's targets add up, so the work grows
//! with the pairs of parts that overlap, and not with the number of looks.

use sinew_core::diagnostic::Result;
use sinew_core::model::{Correction, Morph, NodeId, Scene};
use sinew_core::parallel::Parallel;

use super::Ground;
use super::solver::{Layer, StackSolver};
use crate::fitting::body_surface::BodySurface;
use crate::fitting::morph_target::Deformation;

/// A part that has a layer.
#[doc(hidden)]
pub struct LayeredPart<'a> {
    /// No other has it.
    pub name: String,
    pub layer: i32,
    /// Parts that share one are never worn together.
    pub slots: &'a [String],
    /// Its mesh nodes, and then those of each variant that only recolours them.
    pub copies: Vec<Vec<NodeId>>,
}

/// Names each part on its nodes, and gives it a correction for every part that lies over or under it.
#[doc(hidden)]
pub fn add_corrections(scene: &mut Scene, body: &[NodeId], parts: &[LayeredPart]) -> Result<()> {
    let can_stack = |[inner, outer]: [&LayeredPart; 2]| {
        inner.layer < outer.layer && !inner.slots.iter().any(|slot| outer.slots.contains(slot))
    };
    let pairs = (0..parts.len()).flat_map(|inner| (0..parts.len()).map(move |outer| [inner, outer]));
    let pairs: Vec<_> = pairs.filter(|pair| can_stack(pair.map(|part| &parts[part]))).collect();
    if pairs.is_empty() {
        return Ok(());
    }
    let body = BodySurface::or_bare(scene, body).map_err(|error| error.in_source_of(scene))?;
    let ground = Ground::new(scene, &body);
    let garments: Vec<_> = parts.iter().par_map(|part| ground.garment(&part.copies[0]));
    let solver = StackSolver::new(&ground);
    let corrections_for = |&[inner, outer]: &[usize; 2]| {
        let (mut under, mut over) = ([Layer::new(&garments[inner])], Layer::new(&garments[outer]));
        solver.put_over(&mut under, &mut over);
        let ([under], mut found) = (under, Vec::new());
        for (layer, own, other) in [(under, inner, outer), (over, outer, inner)] {
            let (garment, covers) = (layer.garment, layer.covers());
            let deformation = Deformation::new(&garment.mesh, &garment.cloth.points, layer.displacements, body.size);
            for (index, &node) in garment.mesh.nodes.iter().enumerate() {
                let hidden =
                    covers.iter().find(|it| it.node == node).map(|it| it.triangles.clone()).unwrap_or_default();
                let target = deformation.target(scene, &ground.bind_pose, node);
                if target.is_moved || !hidden.is_empty() {
                    found.push((own, index, target, Correction { worn_with: parts[other].name.clone(), hidden }));
                }
            }
        }
        found
    };
    for (part, index, target, correction) in pairs.iter().par_flat_map(corrections_for) {
        let mut morph = Morph::new(format!("with {}", correction.worn_with), 0.0);
        morph.correction = Some(correction);
        parts[part].copies.iter().for_each(|nodes| target.add_to(scene, nodes[index], morph.clone()));
    }
    for part in parts {
        part.copies.iter().flatten().for_each(|&node| scene.nodes[node].part = Some(part.name.clone()));
    }
    Ok(())
}
