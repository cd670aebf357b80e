//! Changes to a scene that have to keep its cross-references right.

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use rustc_hash::FxHashMap;

use super::{Avatar, Material, Mesh, NodeId, NodeKind, Primitive, Property, Scene};
use crate::geometry::lists::find_or_push;

/// JSON pointers to the lengths in a glTF camera or light.
const CAMERA_AND_LIGHT_LENGTHS: [&str; 7] = [
    "/range",
    "/perspective/znear",
    "/perspective/zfar",
    "/orthographic/znear",
    "/orthographic/zfar",
    "/orthographic/xmag",
    "/orthographic/ymag",
];

impl Scene {
    /// Multiplies every length by a positive factor, leaving node scales as they are.
    pub fn scale_lengths(&mut self, factor: f64) {
        let scale = |length: &mut f32| *length = (f64::from(*length) * factor) as f32;
        for node in &mut self.nodes {
            node.rest.translation.as_mut().iter_mut().for_each(scale);
            for object in node.camera.iter_mut().chain(&mut node.light) {
                for pointer in CAMERA_AND_LIGHT_LENGTHS {
                    object
                        .pointer_mut(pointer)
                        .into_iter()
                        .for_each(|value| *value = value.as_f64().map(|n| n * factor).into());
                }
            }
        }
        if let Some(avatar) = &mut self.avatar {
            avatar.length_factor *= factor;
        }
        self.springs.scale_offsets(&|_| factor as f32, factor as f32);
        self.springs.springs.iter_mut().for_each(|spring| spring.scale_settings(factor as f32));
        for mesh in &mut self.meshes {
            let old_to_new = DAffine3::from_scale(DVec3::splat(factor));
            mesh.transform(old_to_new);
            mesh.source_to_node = old_to_new * mesh.source_to_node;
        }
        for skin in &mut self.skins {
            skin.mesh_to_joint.iter_mut().flat_map(|matrix| &mut matrix.w_axis.as_mut()[..3]).for_each(scale);
            skin.mesh_to_world_at_bind.translation *= factor;
        }
        let tracks = self.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
        for track in tracks.filter(|track| track.property == Property::Translation) {
            track.values.iter_mut().for_each(scale);
        }
    }

    /// Rotates the whole scene about the origin, so that a unit vector along one of its axes becomes +Y.
    #[doc(hidden)]
    pub fn rotate_to_up(&mut self, up: DVec3) {
        self.rotate(up_to_y(up));
    }

    /// Rotates the whole scene about the origin.
    #[doc(hidden)]
    pub fn rotate(&mut self, rotation: DQuat) {
        let (old_to_new, quat) = (DAffine3::from_quat(rotation), rotation.as_quat());
        let children = self.children();
        // A skinned mesh ignores its own node.
        let tops = self
            .nodes
            .iter_mut()
            .zip(children)
            .filter(|(node, below)| node.parent.is_none() && (node.skin.is_none() || !below.is_empty()));
        for (node, _) in tops {
            (node.rest.translation, node.rest.rotation) = (quat * node.rest.translation, quat * node.rest.rotation);
        }
        let tracks = self.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
        for track in tracks.filter(|track| self.nodes[track.node].parent.is_none()) {
            // Both products are linear, so they hold for a spline's tangents too.
            match track.property {
                Property::Translation => {
                    track.values.chunks_exact_mut(3).for_each(|key| (quat * Vec3::from_slice(key)).write_to_slice(key))
                }
                Property::Rotation => {
                    track.values.chunks_exact_mut(4).for_each(|key| (quat * Quat::from_slice(key)).write_to_slice(key))
                }
                Property::Scale | Property::MorphWeights => {}
            }
        }
        self.skins.iter_mut().for_each(|skin| skin.mesh_to_world_at_bind = old_to_new * skin.mesh_to_world_at_bind);
        self.source_space.source_to_scene_axes = old_to_new.matrix3 * self.source_space.source_to_scene_axes;
    }

    /// Keeps only the nodes in `order`, in that order, and returns each old node's new index.
    ///
    /// `order` must list parents first, and hold the ancestors and the skin joints of every node in
    /// it. The tracks, springs and constraints of the other nodes go, and so do a skin or an avatar that loses a node.
    #[doc(hidden)]
    pub fn select_nodes(&mut self, order: &[NodeId]) -> Vec<Option<NodeId>> {
        let mut new_id = vec![None; self.nodes.len()];
        for (new, &old) in order.iter().enumerate() {
            new_id[old] = Some(new);
        }
        self.renumber_springs(&new_id);
        let is_intact: Vec<_> =
            self.skins.iter().map(|skin| skin.joints.iter().all(|&j| new_id[j].is_some())).collect();
        let new_skin = retain_marked(&mut self.skins, &is_intact);
        for skin in &mut self.skins {
            skin.joints = skin.joints.iter().filter_map(|&joint| new_id[joint]).collect();
        }
        self.nodes = order.iter().map(|&old| std::mem::take(&mut self.nodes[old])).collect();
        for node in &mut self.nodes {
            node.parent = node.parent.and_then(|parent| new_id[parent]);
            node.covers.retain_mut(|cover| new_id[cover.node].map(|covered| cover.node = covered).is_some());
            node.skin = node.skin.and_then(|skin| new_skin[skin]);
        }
        for clip in &mut self.clips {
            clip.tracks.retain_mut(|track| new_id[track.node].map(|node| track.node = node).is_some());
        }
        self.avatar.iter_mut().for_each(|avatar| avatar.forget_constraints(&|node| new_id[node].is_none()));
        self.avatar.take_if(|avatar| !avatar.nodes_mut().all(|node| new_id[*node].map(|new| *node = new).is_some()));
        new_id
    }

    /// [`select_nodes`](Self::select_nodes) for the marked nodes, in their present order.
    pub(crate) fn retain_nodes(&mut self, keep: &[bool]) -> Vec<Option<NodeId>> {
        self.select_nodes(&(0..keep.len()).filter(|&id| keep[id]).collect::<Vec<_>>())
    }

    /// [`retain_nodes`](Self::retain_nodes), where weightless joints may go too: their skins are renumbered.
    #[doc(hidden)]
    pub fn retain_nodes_and_joints(&mut self, keep: &[bool]) -> Vec<Option<NodeId>> {
        let old_meshes = std::mem::take(&mut self.meshes);
        let mut copies = FxHashMap::default();
        for node in &mut self.nodes {
            let Some(old) = node.mesh else { continue };
            // Two skins number their joints differently, so a mesh that both deform becomes two.
            node.mesh = Some(*copies.entry((old, node.skin)).or_insert_with(|| {
                let mut mesh = old_meshes[old].clone();
                if let Some(skin) = node.skin {
                    let kept_before = self.skins[skin]
                        .joints
                        .iter()
                        .scan(0, |kept, &joint| Some(std::mem::replace(kept, *kept + u32::from(keep[joint]))));
                    let new_slot: Vec<_> = kept_before.collect();
                    let influences = mesh.primitives.iter_mut().flat_map(|primitive| &mut primitive.influences.entries);
                    influences.for_each(|influence| influence.joint = new_slot[influence.joint as usize]);
                }
                self.meshes.push(mesh);
                self.meshes.len() - 1
            }));
        }
        for skin in self.skins.iter_mut().filter(|skin| skin.joints.iter().any(|&joint| keep[joint])) {
            (skin.joints, skin.mesh_to_joint) = skin
                .joints
                .iter()
                .copied()
                .zip(skin.mesh_to_joint.iter().copied())
                .filter(|&(joint, _)| keep[joint])
                .unzip();
        }
        self.retain_nodes(keep)
    }

    /// Puts parents before their children, disturbing the order as little as possible, and returns each
    /// old node's new index. Fails with a node that is its own ancestor.
    #[doc(hidden)]
    pub fn sort_parents_first(&mut self) -> Result<Vec<Option<NodeId>>, NodeId> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut reached_from = vec![None; self.nodes.len()];
        for first in 0..self.nodes.len() {
            let start = order.len();
            let mut next = Some(first);
            while let Some(node) = next {
                match reached_from[node] {
                    Some(earlier) if earlier == first => return Err(node),
                    Some(_) => break,
                    None => reached_from[node] = Some(first),
                }
                order.push(node);
                next = self.nodes[node].parent;
            }
            order[start..].reverse();
        }
        Ok(self.select_nodes(&order))
    }

    /// Removes the meshes that no node uses, and the materials and images that are then unused.
    #[doc(hidden)]
    pub fn drop_unused_resources(&mut self) {
        retain_used(&mut self.meshes, self.nodes.iter_mut().filter_map(|node| node.mesh.as_mut()));
        let primitives = self.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
        let materials =
            primitives.flat_map(Primitive::materials_mut).chain(self.avatar.iter_mut().flat_map(Avatar::materials_mut));
        let mut materials: Vec<_> = materials.collect();
        let mut lower: Vec<_> =
            materials.iter().flat_map(|used| self.materials[**used].lower_details.clone()).collect();
        materials.extend(&mut lower);
        let new_index = retain_used(&mut self.materials, materials.into_iter());
        for material in &mut self.materials {
            material.lower_details = material.lower_details.iter().filter_map(|&lower| new_index[lower]).collect();
        }
        let textures = self.materials.iter_mut().flat_map(|material| material.textures_mut());
        let images = textures.map(|texture| &mut texture.image);
        retain_used(&mut self.images, images.chain(self.avatar.iter_mut().flat_map(Avatar::images_mut)));
    }

    /// A node's mesh, copied first if another node uses it too.
    #[doc(hidden)]
    pub fn own_mesh(&mut self, node: NodeId) -> Option<&mut Mesh> {
        let mesh = self.nodes[node].mesh?;
        if self.nodes.iter().filter(|other| other.mesh == Some(mesh)).count() > 1 {
            self.nodes[node].mesh = Some(self.meshes.len());
            self.meshes.push(self.meshes[mesh].clone());
        }
        self.meshes.get_mut(self.nodes[node].mesh?)
    }

    /// Removes a node's mesh, with its skin, morph weights, morph tracks, covers and expressions' binds.
    #[doc(hidden)]
    pub fn clear_mesh(&mut self, id: NodeId) {
        self.clear_meshes(&[id]);
    }

    /// [`clear_mesh`](Self::clear_mesh) for many nodes, in one pass over the scene.
    #[doc(hidden)]
    pub fn clear_meshes(&mut self, nodes: &[NodeId]) {
        let mut is_cleared = vec![false; self.nodes.len()];
        for &id in nodes {
            let node = &mut self.nodes[id];
            (node.mesh, node.skin, node.morph_weights, node.covers) = Default::default();
            self.avatar.iter_mut().for_each(|avatar| avatar.forget_mesh(id));
            is_cleared[id] = true;
        }
        self.nodes.iter_mut().for_each(|other| other.covers.retain(|cover| !is_cleared[cover.node]));
        for clip in &mut self.clips {
            clip.tracks.retain(|track| track.property != Property::MorphWeights || !is_cleared[track.node]);
        }
    }

    /// Removes the meshes of some nodes, and those nodes too unless they are joints, have children, or belong to an avatar
    /// or a spring.
    #[doc(hidden)]
    pub fn remove_meshes(&mut self, nodes: &[NodeId]) {
        let mut keep = vec![true; self.nodes.len()];
        self.clear_meshes(nodes);
        for &node in nodes {
            keep[node] = self.nodes[node].kind == NodeKind::Bone;
        }
        self.skins.iter().flat_map(|skin| &skin.joints).for_each(|&joint| keep[joint] = true);
        self.avatar.iter_mut().flat_map(Avatar::nodes_mut).for_each(|node| keep[*node] = true);
        self.springs.nodes().for_each(|node| keep[node] = true);
        self.mark_ancestors(&mut keep);
        self.retain_nodes(&keep);
        self.drop_unused_resources();
    }

    /// Adds a mesh of another scene with its materials and images, sharing those that are here already.
    #[doc(hidden)]
    pub fn adopt_mesh(&mut self, mut mesh: Mesh, from: &Scene) -> usize {
        for slot in mesh.primitives.iter_mut().flat_map(Primitive::materials_mut) {
            let material = self.adopt_material(*slot, from);
            *slot = find_or_push(&mut self.materials, material, |a, b| a == b);
        }
        self.meshes.push(mesh);
        self.meshes.len() - 1
    }

    /// A material of another scene, with its images copied into this one.
    #[doc(hidden)]
    pub fn adopt_material(&mut self, material: usize, from: &Scene) -> Material {
        let mut material = self.with_own_images(from.materials[material].clone(), from);
        for lower in &mut material.lower_details {
            let own =
                Material { lower_details: Vec::new(), ..self.with_own_images(from.materials[*lower].clone(), from) };
            *lower = find_or_push(&mut self.materials, own, |a, b| a == b);
        }
        material
    }

    fn with_own_images(&mut self, mut material: Material, from: &Scene) -> Material {
        for texture in material.textures_mut() {
            let image = &from.images[texture.image];
            texture.image = find_or_push(&mut self.images, image.clone(), |a, b| a.bytes == b.bytes);
        }
        material
    }
}

/// The rotation that takes an axis to +Y. From −Y it is about X, which undoes two wrong conversions from Z up.
#[doc(hidden)]
pub fn up_to_y(up: DVec3) -> DQuat {
    DQuat::from_axis_angle(up.cross(DVec3::Y).normalize_or(DVec3::X), up.y.clamp(-1.0, 1.0).acos())
}

/// Keeps the items that `references` point at, renumbers those, and returns each old item's new index.
fn retain_used<'a, T>(items: &mut Vec<T>, references: impl Iterator<Item = &'a mut usize>) -> Vec<Option<usize>> {
    let references: Vec<_> = references.collect();
    let mut used = vec![false; items.len()];
    references.iter().for_each(|reference| used[**reference] = true);
    let new_index = retain_marked(items, &used);
    references.into_iter().for_each(|reference| *reference = new_index[*reference].unwrap_or_default());
    new_index
}

/// Keeps the marked items, and returns each old item's new index.
pub(super) fn retain_marked<T>(items: &mut Vec<T>, keep: &[bool]) -> Vec<Option<usize>> {
    let mut marks = keep.iter();
    items.retain(|_| marks.next() == Some(&true));
    let mut next = 0..;
    keep.iter().map(|&kept| if kept { next.next() } else { None }).collect()
}
