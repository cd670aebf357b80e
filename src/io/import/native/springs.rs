//! Unpacks a skin's springs.

use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::springs::{Collider, ColliderGroup, Spring, SpringJoint, Tail};
use sinew_core::model::{NodeId, Scene};
use sinew_formats::springs::{Link, Springs};

/// `nodes` has the node of each of the skin's joint numbers. Skins share the springs and colliders that they both have.
pub(super) fn add(scene: &mut Scene, packed: &Springs, nodes: &[NodeId]) {
    let colliders = packed.colliders.iter().map(|it| Collider::new(nodes[it.joint], it.shape));
    let colliders: Vec<_> = colliders.map(|it| find_or_push(&mut scene.springs.colliders, it, Collider::eq)).collect();
    let children = if packed.springs.is_empty() { Vec::new() } else { scene.children() };
    for source in &packed.springs {
        let joints = source.joints.iter().map(|joint| {
            let node = nodes[joint.joint];
            let child = children[node].iter().find(|&&child| scene.nodes[child].rest.translation == joint.tail);
            SpringJoint::new(node, child.map_or(Tail::Offset(joint.tail), |&child| Tail::Node(child)), joint.settings)
        });
        let mut spring = Spring::new(&source.name, joints.collect());
        (spring.center, spring.air_drag) = (source.center.map(|center| nodes[center]), source.air_drag);
        spring.links = source.links.iter().map(|it| Link { joints: it.joints.map(|end| nodes[end]), ..*it }).collect();
        if !source.colliders.is_empty() {
            let colliders = source.colliders.iter().map(|&collider| colliders[collider]).collect();
            let group = ColliderGroup { colliders, ..ColliderGroup::default() };
            spring.groups.push(find_or_push(&mut scene.springs.groups, group, ColliderGroup::eq));
        }
        find_or_push(&mut scene.springs.springs, spring, Spring::eq);
    }
}
