//! Morph targets that fit one swappable part to another, for as long as both are worn.

use super::{Cover, KeyPart, Property, Scene};

/// What makes a morph target a correction. It is at weight 1 while another part is worn, and at 0 otherwise.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Correction {
    /// That part, as [`Node::part`](super::Node::part) names it.
    pub worn_with: String,
    /// The triangles of its own mesh that are then hidden, in increasing order.
    pub hidden: Vec<u32>,
}

impl Scene {
    /// Turns on the corrections for the parts that are in the scene. Their hidden triangles become covers.
    #[doc(hidden)]
    pub fn apply_corrections(&mut self) {
        let worn: Vec<_> = self.nodes.iter().filter(|it| it.mesh.is_some()).filter_map(|it| it.part.clone()).collect();
        for id in 0..self.nodes.len() {
            if self.nodes[id].part.is_none() {
                continue;
            }
            let Some(mesh) = self.own_mesh(id) else { continue };
            let (mut targets, mut covers) = (Vec::new(), Vec::new());
            for (target, morph) in mesh.morphs.iter_mut().enumerate() {
                if let Some(Correction { hidden, .. }) = morph.correction.take_if(|it| worn.contains(&it.worn_with)) {
                    morph.weight = 1.0;
                    targets.push(target);
                    covers.push(Cover { node: id, triangles: hidden });
                }
            }
            let node = &mut self.nodes[id];
            node.covers.extend(covers);
            node.morph_weights.iter_mut().enumerate().filter(|it| targets.contains(&it.0)).for_each(|it| *it.1 = 1.0);
            let tracks = self.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
            for track in tracks.filter(|track| (track.node, track.property) == (id, Property::MorphWeights)) {
                let keys = track.rows_mut().filter(|(part, _)| *part == KeyPart::Value);
                keys.for_each(|(_, weights)| targets.iter().for_each(|&target| weights[target] = 1.0));
            }
        }
    }
}
