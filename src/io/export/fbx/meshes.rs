//! Puts each node's mesh, with its materials and deformers, on the node's model.

use std::borrow::Cow;

use glam::DAffine3;
use sinew_core::model::{Mesh, Scene, Skin};

use super::deformers::{self, GeometryObject};
use super::document::{Document, ObjectId};
use super::geometry;
use super::materials::Materials;
use super::nodes::{Model, has_faces};

/// The mesh moves to its node's space only by a matrix that does not mirror it, and scales it by 1e-4 to 1e4.
const SAFE_DETERMINANTS: std::ops::Range<f64> = 1e-12..1e12;
/// A matrix this close to the identity differs only by the rounding of single precision, and is not applied.
const IDENTITY_TOLERANCE: f64 = 1e-6;

/// Returns, for each node, the blend channel of each of its morph targets.
pub(super) fn add(document: &mut Document, scene: &Scene, models: &[Model]) -> Vec<Vec<ObjectId>> {
    let rest = scene.rest_pose();
    let node_to_world = scene.node_to_world(&rest);
    let (mut materials, is_bone) = (Materials::new(scene), scene.bone_mask());
    let mut shared = vec![None; scene.meshes.len()];
    let mut channels = vec![Vec::new(); scene.nodes.len()];
    for (id, (node, model)) in scene.nodes.iter().zip(models).enumerate() {
        let Some(index) = node.mesh.filter(|_| has_faces(scene, node)) else { continue };
        let mut mesh = Cow::Borrowed(&scene.meshes[index]);
        // Deformers belong to the geometry, so only a mesh without any can be instanced.
        let is_rigid = node.skin.is_none() && mesh.morphs.is_empty();
        let geometry = shared[index].filter(|_| is_rigid).unwrap_or_else(|| {
            let skin = node.skin.map(|skin| bind_in_node_space(&mut mesh, &scene.skins[skin], node_to_world[id]));
            let name = if mesh.name.is_empty() { &model.name } else { &mesh.name };
            let (record, points) = geometry::record(&mesh, &document.dialect);
            let geometry = document.add(name, "Mesh", record);
            let geometry_object = GeometryObject { id: geometry, mesh: &mesh, points: &points };
            channels[id] = deformers::add_blend_shapes(document, &geometry_object, name, &rest.morph_weights[id]);
            if let Some(skin) = skin {
                deformers::add_skin(document, scene, (models, &is_bone), (id, &geometry_object), &skin);
            }
            geometry
        });
        if is_rigid {
            shared[index] = Some(geometry);
        }
        document.connect(geometry, model.id);
        for material in geometry::material_slots(&mesh) {
            let material = materials.object(document, material, &mesh.uv_set_names);
            document.connect(material, model.id);
        }
    }
    // A file of clips alone has no mesh to bring the pose that its skeleton was bound in.
    if scene.nodes.iter().all(|node| node.skin.is_none()) && !scene.skins.is_empty() {
        let bound = (0..).zip(scene.bound_to_world()).filter_map(|(node, to_world)| Some((node, to_world?)));
        deformers::add_bind_pose(document, scene, models, ("BindPose", &bound.collect()));
    }
    channels
}

/// Moves a skinned mesh into its node's space, and returns the skin that deforms it as before.
///
/// The neutral model ignores the transform of a skinned node, but editors expect the node to be
/// where the mesh was bound.
fn bind_in_node_space(mesh: &mut Cow<Mesh>, skin: &Skin, node_to_world: DAffine3) -> Skin {
    let mesh_to_node = node_to_world.inverse() * skin.mesh_to_world_at_bind;
    let node_to_mesh = mesh_to_node.inverse();
    let can_move = node_to_mesh.is_finite() && SAFE_DETERMINANTS.contains(&mesh_to_node.matrix3.determinant());
    if !can_move || mesh_to_node.abs_diff_eq(DAffine3::IDENTITY, IDENTITY_TOLERANCE) {
        return skin.clone();
    }
    mesh.to_mut().transform(mesh_to_node);
    let mut moved = Skin::default().with_name(skin.name.clone()).with_mesh_to_world_at_bind(node_to_world);
    for (slot, &joint) in skin.joints.iter().enumerate() {
        moved.push(joint, skin.mesh_to_joint(slot) * node_to_mesh);
    }
    moved
}
