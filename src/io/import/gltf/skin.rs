//! Skins, and the repairs that real files need before every vertex has a joint.

use glam::{DAffine3, Mat4, Vec4};
use rustc_hash::FxHashSet;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Influence, Influences, Node, NodeId, NodeKind, Scene, Skin, Transform};

use super::accessor::grouped;
use super::buffers::LoadedDocument;
use super::schema::{self, item, malformed, name_of};
use crate::import::limits::{Budget, LimitKind};

/// The rest pose is the bind pose if all its skinning matrices agree this closely, as a Frobenius norm relative to
/// their scale. That is a rotation of about 0.04°.
const BIND_POSE_TOLERANCE: f64 = 1e-3;
/// The fraction by which a candidate for the mesh's space may differ in scale from the skin. It rules out spaces
/// in another unit, and allows a top joint that is scaled a little at rest.
const MAX_SCALE_MISMATCH: f64 = 0.2;

/// Marks the joints among `nodes` as bones.
pub(super) fn read(data: &LoadedDocument, source: &schema::Skin, nodes: &mut Vec<Node>) -> Result<Skin> {
    let mut skin = Skin::default().with_name(name_of(&source.name)).with_joints(source.joints.clone());
    let mut seen = FxHashSet::default();
    for joint in &mut skin.joints {
        item(&data.document.nodes, *joint, "joint node")?;
        let node = &mut nodes[*joint];
        if node.kind == NodeKind::Plain && node.mesh.is_none() {
            node.kind = NodeKind::Bone;
        }
        // A repeat may have an inverse bind matrix of its own, so it gets a node of its own.
        if !seen.insert(*joint) {
            data.budget.spend(LimitKind::InflatedBytes, size_of::<Node>() + node.name.len())?;
            let duplicate = Node::new(format!("{}_repeat", node.name), Some(*joint), Transform::IDENTITY);
            nodes.push(duplicate.with_kind(NodeKind::Helper));
            *joint = nodes.len() - 1;
        }
    }
    skin.mesh_to_joint = match source.inverse_bind_matrices {
        Some(accessor) => grouped(&data.numbers(accessor, 16)?, |columns| affine_part(Mat4::from_cols_array(&columns))),
        None => vec![Mat4::IDENTITY; skin.joints.len()],
    };
    let (matrices, joints) = (skin.mesh_to_joint.len(), skin.joints.len());
    if matrices < joints {
        return Err(malformed(format!("the skin has {matrices} inverse bind matrices for {joints} joints")));
    }
    skin.mesh_to_joint.truncate(joints);
    Ok(skin)
}

/// Exporters leave rounding errors in the last row.
fn affine_part(matrix: Mat4) -> Mat4 {
    Mat4::from_cols(
        matrix.x_axis.with_w(0.0),
        matrix.y_axis.with_w(0.0),
        matrix.z_axis.with_w(0.0),
        Vec4::from((matrix.w_axis.truncate(), 1.0)),
    )
}

/// Makes vertices that have no weights follow their mesh's node.
pub(super) fn bind_unweighted_vertices(
    scene: &mut Scene,
    budget: &Budget,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    for id in 0..scene.nodes.len() {
        let (Some(mesh), Some(skin)) = (scene.nodes[id].mesh, scene.nodes[id].skin) else { continue };
        let (primitives, place) = (&scene.meshes[mesh].primitives, format!("node `{}`", scene.nodes[id].name));
        if primitives.iter().all(|primitive| primitive.influences.is_empty()) {
            scene.nodes[id].skin = None;
            let message = "the mesh has a skin but no weights, and follows its node";
            warnings.push(Diagnostic::new("unweighted-mesh", message).at(place).help("bind it, or remove its skin"));
            continue;
        }
        let is_unweighted = |influences: &Influences, vertex| influences.is_empty() || influences.of(vertex).is_empty();
        let unweighted: usize = primitives
            .iter()
            .map(|p| (0..p.positions.len()).filter(|&v| is_unweighted(&p.influences, v)).count())
            .sum();
        if unweighted == 0 {
            continue;
        }
        let message = format!("{unweighted} vertices have no weights, and follow the mesh's node");
        warnings.push(Diagnostic::new("unweighted-vertices", message).at(place));

        // Other nodes may share the mesh or the skin, so the repair is made on copies.
        budget.spend_on_copies(&scene.meshes[mesh], 1)?;
        budget.spend(LimitKind::InflatedBytes, size_of_val(&*scene.skins[skin].mesh_to_joint))?;
        let (mut mesh, mut skin) = (scene.meshes[mesh].clone(), scene.skins[skin].clone());
        let listed = skin.joints.iter().position(|&joint| joint == id);
        let own =
            [Influence { joint: listed.map_or_else(|| skin.push(id, DAffine3::IDENTITY), |n| n as u32), weight: 1.0 }];
        for primitive in &mut mesh.primitives {
            let old = &primitive.influences;
            let repaired =
                (0..primitive.positions.len()).map(|v| if is_unweighted(old, v) { &own[..] } else { old.of(v) });
            primitive.influences = Influences::from_vertices(repaired.map(|row| row.iter().copied()));
        }
        (scene.nodes[id].mesh, scene.nodes[id].skin) = (Some(scene.meshes.len()), Some(scene.skins.len()));
        scene.meshes.push(mesh);
        scene.skins.push(skin);
    }
    Ok(())
}

/// Works out each skin's mesh-to-world matrix at bind time, which glTF does not record.
pub(super) fn infer_bind_matrices(scene: &mut Scene) {
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    let mut first_users = vec![None; scene.skins.len()];
    for (id, skin) in scene.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, node.skin?))) {
        first_users[skin].get_or_insert(id);
    }
    for (index, user) in first_users.into_iter().enumerate() {
        let skin = &mut scene.skins[index];
        if user.is_none() && skin.mesh_to_joint.iter().all(|matrix| *matrix == Mat4::IDENTITY) {
            // It only marks a skeleton, and says nothing about a bind pose.
            let inverse = |&joint: &NodeId| Some(node_to_world[joint].inverse()).filter(DAffine3::is_finite);
            skin.mesh_to_joint = skin
                .joints
                .iter()
                .map(|joint| glam::DMat4::from(inverse(joint).unwrap_or_default()).as_mat4())
                .collect();
        }
        scene.skins[index].mesh_to_world_at_bind =
            mesh_to_world_at_bind(scene, &scene.skins[index], user, &node_to_world);
    }
}

fn mesh_to_world_at_bind(scene: &Scene, skin: &Skin, user: Option<NodeId>, node_to_world: &[DAffine3]) -> DAffine3 {
    let at_rest = skin.skinning_matrices(node_to_world);
    let Some(top) = (0..skin.joints.len()).min_by_key(|&slot| skin.joints[slot]) else { return DAffine3::IDENTITY };
    let by_top_joint = at_rest[top];
    if !by_top_joint.inverse().is_finite() {
        return DAffine3::IDENTITY;
    }
    let size = mean_scale(by_top_joint);
    let deviation_from_top = |other: &DAffine3| {
        let difference = (other.matrix3 - by_top_joint.matrix3).to_cols_array();
        difference.iter().map(|entry| entry * entry).sum::<f64>().sqrt() / size
    };
    if at_rest.iter().all(|other| deviation_from_top(other) < BIND_POSE_TOLERANCE) {
        return by_top_joint;
    }
    // The rest pose is not the bind pose, so the top joint may have moved too. The mesh's space is
    // then that of the world, of its node or of a node above the skeleton: whichever is most alike.
    let candidates = user.into_iter().chain(scene.ancestors(skin.joints[top])).map(|node| node_to_world[node]);
    [DAffine3::IDENTITY]
        .into_iter()
        .chain(candidates)
        .filter(|&space| (mean_scale(space) / size - 1.0).abs() < MAX_SCALE_MISMATCH)
        .min_by(|a, b| deviation_from_top(a).total_cmp(&deviation_from_top(b)))
        .unwrap_or(by_top_joint)
}
