//! Which joints a skin binds and appends, and the springs that move them.

use glam::Affine3A;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::springs::Spring;
use sinew_core::model::{NodeId, NodeKind, Primitive, Scene};
use sinew_formats::skin::{Binding, SkinData};

use crate::layout::{MeshInstance, RigLayout, joint_for};

/// A skin with its names, bindings, appended joints and springs, and no geometry yet.
pub(super) fn bound_to_joints<'a>(
    layout: &RigLayout,
    instance: &'a MeshInstance,
    warnings: &mut Vec<Diagnostic>,
) -> SkinData<'a> {
    let (scene, springs) = (layout.scene, springs_of(layout.scene, instance));
    warnings.extend(scene.unsimulated_spring_data(&springs));
    let extra = appended_nodes(layout, instance, &springs);
    let number_of =
        |node: NodeId| layout.joints[node].or(extra.binary_search(&node).ok().map(|own| layout.nodes.len() + own));

    let source = scene.nodes[instance.node].skin.map(|skin| &scene.skins[skin]);
    let mut skin = SkinData::default();
    (skin.name, skin.mesh_name, skin.is_rigid) = (&instance.name, &instance.mesh.name, source.is_none());
    skin.node = number_of(instance.node).unwrap_or_default();
    skin.mesh_to_model_at_bind = source.map_or(Affine3A::IDENTITY, |source| source.mesh_to_world_at_bind.as_affine3a());
    skin.extra_joints = extra.iter().map(|&node| joint_for(scene, node, number_of)).collect();
    skin.springs = scene.runtime_springs(&springs, &|node| number_of(node).unwrap_or_default());
    for slot in bound_slots(layout, instance) {
        let mut binding = Binding::default();
        (binding.joint, binding.bounds) =
            (number_of(instance.bound_nodes[slot]).unwrap_or_default(), instance.bounds[slot]);
        binding.mesh_to_joint =
            source.map_or(Affine3A::IDENTITY, |source| Affine3A::from_mat4(source.mesh_to_joint[slot]));
        skin.bindings.push(binding);
    }
    skin
}

/// Makes a primitive's joint numbers index the bindings of [`bound_to_joints`].
pub(super) fn renumber_influences(layout: &RigLayout, instance: &MeshInstance, primitive: &mut Primitive) {
    let slots: Vec<_> = bound_slots(layout, instance).collect();
    for influence in &mut primitive.influences.entries {
        influence.joint = slots.binary_search(&(influence.joint as usize)).unwrap_or(0) as u32;
    }
}

/// The springs that move some of a mesh's vertices.
pub(crate) fn springs_of<'a>(scene: &'a Scene, instance: &MeshInstance) -> Vec<&'a Spring> {
    let moves_mesh = with_ancestors(scene, weighted_nodes(instance));
    scene.springs.springs.iter().filter(|spring| spring.swinging().any(|node| moves_mesh[node])).collect()
}

/// A whole character keeps the joints that have no weights, since their bindings hold its bind pose.
fn bound_slots(layout: &RigLayout, instance: &MeshInstance) -> impl Iterator<Item = usize> {
    (0..instance.bound_nodes.len()).filter(move |&slot| !layout.is_for_parts || instance.bounds[slot].is_some())
}

fn weighted_nodes(instance: &MeshInstance) -> impl Iterator<Item = NodeId> {
    instance.bound_nodes.iter().zip(&instance.bounds).filter_map(|(&node, bounds)| bounds.and(Some(node)))
}

fn with_ancestors(scene: &Scene, nodes: impl Iterator<Item = NodeId>) -> Vec<bool> {
    let mut marked = vec![false; scene.nodes.len()];
    nodes.for_each(|node| marked[node] = true);
    scene.mark_ancestors(&mut marked);
    marked
}

/// The nodes outside the rig that the skin needs, in order.
fn appended_nodes(layout: &RigLayout, instance: &MeshInstance, springs: &[&Spring]) -> Vec<NodeId> {
    let (scene, all) = (layout.scene, &layout.scene.springs);
    let colliders = springs.iter().flat_map(|it| all.colliders_of(it)).map(|collider| all.colliders[collider].node);
    let bound = bound_slots(layout, instance).map(|slot| instance.bound_nodes[slot]);
    let sprung = springs.iter().flat_map(|spring| spring.nodes()).chain(colliders);
    let mut is_needed = with_ancestors(scene, bound.chain(sprung).chain([instance.node]));
    if layout.is_for_parts {
        // A chain stays whole, out to its weightless tip, short of any branch that another mesh hangs on.
        let is_taken = with_ancestors(scene, layout.meshes.iter().flat_map(weighted_nodes));
        let mut is_own = with_ancestors(scene, weighted_nodes(instance));
        for (id, node) in scene.nodes.iter().enumerate() {
            let on_own_chain = node.parent.is_some_and(|parent| layout.joints[parent].is_none() && is_own[parent]);
            is_own[id] |= on_own_chain && node.kind == NodeKind::Bone && !is_taken[id];
            is_needed[id] |= is_own[id];
        }
    }
    (0..is_needed.len()).filter(|&node| is_needed[node] && layout.joints[node].is_none()).collect()
}
