//! Which triangles the springs move.

use sinew_core::model::springs::Spring;
use sinew_core::model::{NodeId, Primitive, Scene};

/// With less of its weight on joints that swing, a vertex stays within a few millimetres of its place.
const MIN_WEIGHT: f32 = 0.1;

pub(crate) struct Swinging<'a> {
    scene: &'a Scene,
    /// Per node: whether it swings, or hangs on one that does.
    is_swung: Vec<bool>,
}

impl<'a> Swinging<'a> {
    pub(crate) fn of(scene: &'a Scene) -> Self {
        let mut is_swung = vec![false; scene.nodes.len()];
        scene.springs.springs.iter().flat_map(Spring::swinging).for_each(|node| is_swung[node] = true);
        for (id, node) in scene.nodes.iter().enumerate() {
            is_swung[id] |= node.parent.is_some_and(|parent| is_swung[parent]);
        }
        Self { scene, is_swung }
    }

    /// For each triangle of one of a node's primitives, whether any corner swings.
    pub(crate) fn triangles(&self, node: NodeId, primitive: &Primitive) -> impl Iterator<Item = bool> {
        let (skin, any) =
            (self.scene.nodes[node].skin.map(|skin| &self.scene.skins[skin]), self.is_swung.contains(&true));
        let swings = move |&vertex: &u32| {
            skin.map_or(self.is_swung[node], |skin| {
                let swung = primitive
                    .influences
                    .of(vertex as usize)
                    .iter()
                    .filter(|it| self.is_swung[skin.joints[it.joint as usize]]);
                swung.map(|influence| influence.weight).sum::<f32>() >= MIN_WEIGHT
            })
        };
        primitive.triangles().iter().map(move |corners| any && corners.iter().any(swings))
    }
}
