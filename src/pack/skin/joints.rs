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
    let extra = appended_nodes(layout, instance);
    let number_of =
        |node: NodeId| layout.joints[node].or(extra.binary_search(&node).ok().map(|own| layout.nodes.len() + own));

    let source = scene.nodes[instance.node].skin.map(|skin| &scene.skins[skin]);
    let mut skin = SkinData::default();
    (skin.name, skin.mesh_name, skin.is_rigid) = (&instance.name, &instance.mesh.name, source.is_none());
    skin.node = number_of(instance.node).unwrap_or_default();
    skin.mesh_to_model_at_bind = source.map_or(Affine3A::IDENTITY, |source| source.mesh_to_world_at_bind.as_affine3a());
    skin.extra_joints = extra.iter().map(|&node| joint_for(scene, node, number_of)).collect();
    skin.springs = scene.runtime_springs(&springs, &|node| number_of(node).unwrap_or_default());
    let binding = |slot: usize| {
        let mut binding = Binding::default();
        (binding.joint, binding.bounds) =
            (number_of(instance.bound_nodes[slot]).unwrap_or_default(), instance.bounds[slot]);
        binding.mesh_to_joint =
            source.map_or(Affine3A::IDENTITY, |source| Affine3A::from_mat4(source.mesh_to_joint[slot]));
        binding
    };
    skin.bindings = bound_slots(instance).map(binding).collect();
    skin.idle_bindings = idle_slots(layout, instance).map(binding).collect();
    skin
}

/// Makes a primitive's joint numbers index the bindings of [`bound_to_joints`].
pub(super) fn renumber_influences(instance: &MeshInstance, primitive: &mut Primitive) {
    let slots: Vec<_> = bound_slots(instance).collect();
    for influence in &mut primitive.influences.entries {
        influence.joint = slots.binary_search(&(influence.joint as usize)).unwrap_or(0) as u32;
    }
}

/// The springs that move some of a mesh's vertices.
pub(crate) fn springs_of<'a>(scene: &'a Scene, instance: &MeshInstance) -> Vec<&'a Spring> {
    let moves_mesh = with_ancestors(scene, weighted_nodes(instance));
    scene.springs.springs.iter().filter(|spring| spring.swinging().any(|node| moves_mesh[node])).collect()
}

/// Those that move a vertex. A skin has at least one.
fn bound_slots(instance: &MeshInstance) -> impl Iterator<Item = usize> {
    let is_unweighted = instance.bounds.iter().all(Option::is_none);
    (0..instance.bound_nodes.len()).filter(move |&slot| instance.bounds[slot].is_some() || is_unweighted && slot == 0)
}

/// A whole character keeps the bind pose of joints that move nothing, in the first skin that has them.
fn idle_slots(layout: &RigLayout, instance: &MeshInstance) -> impl Iterator<Item = usize> {
    let mut is_kept = vec![layout.is_for_parts; layout.scene.nodes.len()];
    for other in &layout.meshes {
        bound_slots(other).for_each(|slot| is_kept[other.bound_nodes[slot]] = true);
        other.bound_nodes.iter().filter(|_| other.node < instance.node).for_each(|&node| is_kept[node] = true);
    }
    (0..instance.bound_nodes.len()).filter(move |&slot| !is_kept[instance.bound_nodes[slot]])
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
pub(super) fn appended_nodes(layout: &RigLayout, instance: &MeshInstance) -> Vec<NodeId> {
    let (scene, all, springs) = (layout.scene, &layout.scene.springs, springs_of(layout.scene, instance));
    let colliders = springs.iter().flat_map(|it| all.colliders_of(it)).map(|collider| all.colliders[collider].node);
    let bound = bound_slots(instance).chain(idle_slots(layout, instance)).map(|slot| instance.bound_nodes[slot]);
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
