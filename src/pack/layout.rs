//! Which of a scene's nodes and morph targets make up its rig.

use glam::{DAffine3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::model::{Mesh, NodeId, NodeKind, Property, Scene};
use sinew_core::parallel::Parallel;
use sinew_formats::Rig;
use sinew_formats::rig::{Joint, JointKind, MorphSlot};
use sinew_rig::matching::find_roles;
use sinew_rig::measure::{Bounds, joint_space_bounds, union};

use super::skin::springs_of;
use super::{format_error, name_or_number};

/// The mapping between a scene's nodes and a rig's joints.
pub(super) struct RigLayout<'a> {
    pub(super) scene: &'a Scene,
    pub(super) rig: Rig,
    /// For each joint. A rig that exists already may have joints that the scene lacks.
    pub(super) nodes: Vec<Option<NodeId>>,
    /// For each node.
    pub(super) joints: Vec<Option<usize>>,
    pub(super) meshes: Vec<MeshInstance<'a>>,
    /// Whether each skin is worn on its own, and so holds nothing of the joints that it does not use.
    pub(super) is_for_parts: bool,
}

/// A mesh as one node shows it, which becomes one skin.
#[derive(Clone)]
pub(super) struct MeshInstance<'a> {
    pub(super) name: String,
    pub(super) node: NodeId,
    pub(super) mesh: &'a Mesh,
    /// The skin's joints, or else the node.
    pub(super) bound_nodes: Vec<NodeId>,
    /// For each bound node.
    pub(super) bounds: Vec<Option<Bounds>>,
    /// The most that the rest pose enlarges it.
    pub(super) scale: f64,
    /// For each morph target.
    pub(super) rest_weights: Vec<f32>,
    /// For each morph target.
    pub(super) slots: Vec<Option<usize>>,
}

impl<'a> RigLayout<'a> {
    /// Makes the scene's own rig.
    pub(super) fn of(scene: &'a Scene) -> Result<Self> {
        Self::with_slots(scene, FxHashSet::default())
    }

    /// Makes a rig for clips that the scene does not have yet, which may drive any of its morph targets.
    pub(super) fn for_any_clips(scene: &'a Scene) -> Result<Self> {
        Self::with_slots(scene, scene.mesh_instances().map(|(node, ..)| node).collect())
    }

    /// The nodes in `morphed` get morph slots, as do those whose weights a clip changes.
    fn with_slots(scene: &'a Scene, mut morphed: FxHashSet<NodeId>) -> Result<Self> {
        let mut meshes = mesh_instances(scene);
        let mut wanted: Vec<_> = scene.nodes.iter().map(|node| node.kind == NodeKind::Bone).collect();
        meshes.iter().flat_map(|mesh| &mesh.bound_nodes).for_each(|&node| wanted[node] = true);
        for track in scene.clips.iter().flat_map(|clip| &clip.tracks) {
            match track.property {
                Property::MorphWeights => morphed.extend([track.node]),
                _ => wanted[track.node] = true,
            }
        }
        scene.mark_ancestors(&mut wanted);
        let nodes: Vec<_> = (0..wanted.len()).filter(|&node| wanted[node]).collect();
        if nodes.is_empty() {
            return Err(Error::new("nothing-to-pack", "there is no skeleton, mesh or animated node to pack")
                .help("export it again with the character selected"));
        }
        let joints: Vec<_> = (0..wanted.len()).map(|node| nodes.binary_search(&node).ok()).collect();

        let mut slots = Vec::new();
        for instance in meshes.iter_mut().filter(|instance| morphed.contains(&instance.node)) {
            for (target, morph) in instance.mesh.morphs.iter().enumerate() {
                let mut slot = MorphSlot::default();
                (slot.skin, slot.name) = (instance.name.clone(), name_or_number(&morph.name, "morph", target));
                slot.rest = instance.rest_weights[target];
                instance.slots[target] = Some(slots.len());
                slots.push(slot);
            }
        }
        let rig_joints = nodes.iter().map(|&node| joint_for(scene, node, |parent| joints[parent])).collect();
        let rig = Rig::new(rig_joints, slots, scene.copyright.clone().unwrap_or_default()).map_err(format_error)?;
        Ok(Self { scene, rig, nodes: nodes.into_iter().map(Some).collect(), joints, meshes, is_for_parts: false })
    }

    /// Finds a rig's joints in the scene, by their names and parents.
    pub(super) fn on_rig(scene: &'a Scene, rig: Rig) -> Result<Self> {
        let mut unclaimed = FxHashMap::<_, Vec<usize>>::default();
        for (index, joint) in rig.joints().iter().enumerate().rev() {
            unclaimed.entry((joint.parent, joint.name.clone())).or_default().push(index);
        }
        let (mut nodes, mut joints) = (vec![None; rig.joints().len()], Vec::<Option<usize>>::new());
        for (id, node) in scene.nodes.iter().enumerate() {
            let parent = node.parent.map_or(Some(None), |parent| joints[parent].map(Some));
            let joint = parent.and_then(|parent| unclaimed.get_mut(&(parent, scene.node_label(id)))?.pop());
            joint.into_iter().for_each(|joint| nodes[joint] = Some(id));
            joints.push(joint);
        }
        let wrong_rig = |message: String| {
            Error::new("wrong-rig", message)
                .help("put it on the rig's skeleton first, with `sinew rebind` or `sinew retarget`")
        };
        let mut bones = scene.nodes.iter().zip(scene.bone_mask()).zip(&joints).filter(|&((_, is_bone), _)| is_bone);
        let is_misplaced = |name| rig.joint_named(name).is_some_and(|joint| nodes[joint].is_none());
        if let Some(((node, _), _)) = bones.find(|((node, _), joint)| joint.is_none() && is_misplaced(&node.name)) {
            return Err(wrong_rig(format!("the joint `{}` has other ancestors here than in the rig", node.name)));
        }
        if nodes.iter().all(Option::is_none) {
            return Err(wrong_rig("it shares no joint with the rig".to_owned()));
        }

        let mut meshes = mesh_instances(scene);
        for instance in &mut meshes {
            for (target, morph) in instance.mesh.morphs.iter().enumerate() {
                let name = name_or_number(&morph.name, "morph", target);
                let namesakes = rig.morph_slots().iter().enumerate().filter(|(_, slot)| slot.name == name);
                instance.slots[target] =
                    namesakes.min_by_key(|(_, slot)| slot.skin != instance.name).map(|(slot, _)| slot);
            }
        }
        Ok(Self { scene, rig, nodes, joints, meshes, is_for_parts: false })
    }

    /// The rig with the humanoid roles that the scene shows, whether or not it declares them.
    pub(super) fn rig_with_roles(&self) -> Result<Rig> {
        let mut joints = self.rig.joints().to_vec();
        for (role, node) in find_roles(self.scene) {
            let role = role.to_string();
            if let Some(joint) = self.joints[node].filter(|_| self.rig.joint_with_role(&role).is_none()) {
                joints[joint].role = role;
            }
        }
        Rig::new(joints, self.rig.morph_slots().to_vec(), self.rig.copyright().to_owned()).map_err(format_error)
    }

    /// For each joint, the bounding box in its space of the vertices that it moves, by way of appended joints too.
    pub(super) fn joint_bounds(&self) -> Vec<Option<Bounds>> {
        let mut joint_bounds = vec![None; self.nodes.len()];
        for (&bound_node, bounds) in
            self.meshes.iter().flat_map(|instance| instance.bound_nodes.iter().zip(&instance.bounds))
        {
            let Some(mut corners) = bounds.map(sinew_rig::measure::corners) else { continue };
            for node in [bound_node].into_iter().chain(self.scene.ancestors(bound_node)) {
                if let Some(joint) = self.joints[node] {
                    joint_bounds[joint] = corners.iter().fold(joint_bounds[joint], |all, &at| union(all, [at; 2]));
                    break;
                }
                corners = corners.map(|corner| self.scene.nodes[node].rest.to_affine().transform_point3(corner));
            }
        }
        joint_bounds
    }

    /// For each morph slot, the farthest that a weight of 1 moves a vertex.
    pub(super) fn max_morph_deltas(&self) -> Vec<f64> {
        let mut reaches = vec![0.0_f64; self.rig.morph_slots().len()];
        for instance in &self.meshes {
            for (target, &slot) in instance.slots.iter().enumerate() {
                let Some(slot) = slot else { continue };
                let deltas =
                    instance.mesh.primitives.iter().flat_map(|primitive| &primitive.morph_deltas[target].positions);
                let longest = deltas.copied().map(Vec3::length).fold(0.0, f32::max);
                reaches[slot] = reaches[slot].max(f64::from(longest) * instance.scale);
            }
        }
        reaches
    }

    /// What the scene has and the native files cannot hold. `sockets` are the nodes that became those.
    pub(super) fn losses(&self, sockets: &[NodeId]) -> Vec<Diagnostic> {
        let Scene { nodes, meshes, clips, extras, .. } = self.scene;
        let mut kept: Vec<_> =
            nodes.iter().zip(&self.joints).map(|(node, joint)| node.mesh.or(*joint).is_some()).collect();
        self.meshes
            .iter()
            .flat_map(|instance| &instance.bound_nodes)
            .chain(sockets)
            .for_each(|&node| kept[node] = true);
        let packed: Vec<_> = self.meshes.iter().flat_map(|instance| springs_of(self.scene, instance)).collect();
        let swinging = self.scene.springs.springs.iter().filter(|it| !packed.iter().any(|own| std::ptr::eq(*own, *it)));
        let idle = swinging.filter_map(|spring| Some(self.scene.node_label(spring.swinging().next()?))).collect();
        self.scene.springs.nodes().for_each(|node| kept[node] = true);
        self.scene.mark_ancestors(&mut kept);
        let names = |lost: &dyn Fn(NodeId) -> bool| -> Vec<_> {
            (0..nodes.len()).filter(|&id| lost(id)).map(|id| self.scene.node_label(id)).collect()
        };
        let is_camera_or_light = |id: NodeId| nodes[id].camera.is_some() || nodes[id].light.is_some();
        let mut with_data = names(&|id| kept[id] && nodes[id].extras.is_some());
        with_data.extend(meshes.iter().filter(|mesh| has_user_data(mesh)).map(|mesh| mesh.name.clone()));
        with_data.extend(clips.iter().filter(|clip| clip.extras.is_some()).map(|clip| clip.name.clone()));
        with_data.extend(extras.iter().map(|_| "the file".to_owned()));
        [
            ("unpacked-fixture", "cameras and lights are not packed", names(&is_camera_or_light)),
            (
                "unpacked-node",
                "nodes that are not bones and never move are not packed",
                names(&|id| !kept[id] && !is_camera_or_light(id)),
            ),
            ("unpacked-user-data", "user data is not packed", with_data),
            ("unpacked-spring", "springs that move no mesh are not packed", idle),
        ]
        .into_iter()
        .filter(|(_, _, names)| !names.is_empty())
        .map(|(code, loss, names)| Diagnostic::new(code, format!("{loss}: {}", listed(names))))
        .collect()
    }
}

pub(super) fn has_user_data(mesh: &Mesh) -> bool {
    mesh.extras.is_some() || mesh.primitives.iter().any(|primitive| primitive.extras.is_some())
}

pub(super) fn joint_for(scene: &Scene, id: NodeId, number_of: impl Fn(NodeId) -> Option<usize>) -> Joint {
    let (node, mut joint) = (&scene.nodes[id], Joint::default());
    (joint.name, joint.parent) = (scene.node_label(id), node.parent.and_then(number_of));
    (joint.rest, joint.role) = (node.rest, node.role.map(|role| role.to_string()).unwrap_or_default());
    joint.kind = match node.kind {
        NodeKind::Plain => JointKind::Plain,
        NodeKind::Bone => JointKind::Bone,
        NodeKind::Helper => JointKind::Helper,
        other => sinew_core::model::unhandled(other),
    };
    joint
}

fn mesh_instances(scene: &Scene) -> Vec<MeshInstance<'_>> {
    let rest = scene.rest_pose();
    let node_to_world = scene.node_to_world(&rest);
    let longest_axis = |matrix: &DAffine3| (0..3).map(|axis| matrix.matrix3.col(axis).length()).fold(0.0, f64::max);
    let instances: Vec<_> = scene.mesh_instances().collect();
    instances.into_iter().par_map(|(node, mesh, skin)| {
        let mesh_to_world = skin.map_or(vec![node_to_world[node]], |skin| skin.skinning_matrices(&node_to_world));
        MeshInstance {
            name: scene.mesh_label(node),
            node,
            mesh,
            bound_nodes: skin.map_or(vec![node], |skin| skin.joints.clone()),
            bounds: joint_space_bounds(scene, node, mesh),
            scale: mesh_to_world.iter().map(longest_axis).fold(0.0, f64::max),
            rest_weights: rest.morph_weights[node].clone(),
            slots: vec![None; mesh.morphs.len()],
        }
    })
}
