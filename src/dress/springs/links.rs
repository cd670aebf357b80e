//! Which chains have cloth between them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sinew_core::model::NodeId;
use sinew_core::model::springs::Tail;
use sinew_core::sort::{sort_by_number, sorted_set};

use super::chains::{Bone, Chain};
use super::skin::BoundSkin;

/// A sheet of cloth has a chain on either side. Automatic weights spill further.
const MAX_NEIGHBOURS: usize = 2;
/// Of the cloth that a chain or a bone has, the least fraction that it shares with a neighbour.
const MIN_SHARED_FRACTION: f32 = 0.02;

/// A chain's index, and a bone's in that chain.
pub(super) type Place = (usize, usize);

/// The pairs of bones whose tails are to be linked: across, diagonally and down, so that a knee finds no hole.
pub(super) fn linked_bones(chains: &[Chain], skin: &BoundSkin) -> Vec<[Place; 2]> {
    let shared = shared_areas(chains, skin);
    let of_bone = |bone: Place, other: usize| shared.get(&(bone, other)).copied().unwrap_or(0.0);
    let of_chain = |own: usize, other| (0..chains[own].len()).map(|bone| of_bone((own, bone), other)).sum::<f32>();
    let is_sewn = |bone: Place, other| of_bone(bone, other) > MIN_SHARED_FRACTION * of_bone(bone, bone.0);

    let mut pairs = Vec::new();
    for (own, chain) in chains.iter().enumerate() {
        let least = MIN_SHARED_FRACTION * of_chain(own, own);
        let mut neighbours: Vec<_> = (0..chains.len()).filter(|&it| it != own && of_chain(own, it) > least).collect();
        sort_by_number(&mut neighbours, |&other| -f64::from(of_chain(own, other)));
        for other in neighbours.into_iter().take(MAX_NEIGHBOURS) {
            for (index, bone) in chain.iter().enumerate().filter(|&(index, _)| is_sewn((own, index), other)) {
                let distance = |it: &Bone| it.tail_position.distance(bone.tail_position);
                let nearest = chains[other].iter().enumerate().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
                let nearest = nearest.map_or(0, |(nearest, _)| nearest);
                let across = (nearest..chains[other].len()).take(2).filter(|&it| is_sewn((other, it), own));
                pairs.extend(
                    across
                        .map(|it| if own < other { [(own, index), (other, it)] } else { [(other, it), (own, index)] }),
                );
            }
        }
    }
    let cloth = sorted_set(pairs.iter().flatten().map(|&(chain, _)| chain));
    for own in cloth {
        let follows = |&bone: &usize| chains[own][bone - 1].tail == Tail::Node(chains[own][bone].node);
        pairs.extend((1..chains[own].len()).filter(follows).map(|bone| [(own, bone - 1), (own, bone)]));
    }
    sorted_set(pairs).into_iter().collect()
}

/// For a bone and a chain, the area of the triangles that both move, times the weights of both.
fn shared_areas(chains: &[Chain], skin: &BoundSkin) -> BTreeMap<(Place, usize), f32> {
    let places = chains
        .iter()
        .enumerate()
        .flat_map(|(own, chain)| chain.iter().zip(0..).map(move |(it, n)| (it.node, (own, n))));
    let (places, mut shared): (FxHashMap<NodeId, Place>, _) = (places.collect(), BTreeMap::new());
    for &triangle in &skin.triangles {
        let weights = triangle.iter().flat_map(|&corner| &skin.weights[corner]);
        let weights: Vec<_> = weights.filter_map(|(node, weight)| Some((*places.get(node)?, weight))).collect();
        for ((bone, weight), ((other, _), other_weight)) in
            weights.iter().flat_map(|a| weights.iter().map(move |b| (a, b)))
        {
            *shared.entry((*bone, *other)).or_default() += skin.area(triangle) * *weight * *other_weight;
        }
    }
    shared
}
