//! Every corner of every face must have a vertex at its position, with its normal and its UVs.

use std::collections::HashMap;

use glam::{DVec2, DVec3};
use sinew::Scene;
use sinew::model::{Mesh, NodeId};

use super::vector;

/// The worst errors in normals and in UVs.
pub fn errors(ours: &Scene, theirs: &ufbx::Scene, pairs: &[(NodeId, usize)]) -> [f64; 2] {
    let per_mesh = pairs.iter().filter_map(|&(node, index)| {
        let reference = theirs.nodes[index].mesh.as_ref().filter(|mesh| mesh.num_triangles > 0)?;
        Some(ours.nodes[node].mesh.map_or([f64::INFINITY; 2], |mesh| mesh_errors(&ours.meshes[mesh], reference)))
    });
    per_mesh.fold([0.0; 2], worse)
}

fn worse(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].max(b[0]), a[1].max(b[1])]
}

fn mesh_errors(mesh: &Mesh, reference: &ufbx::Mesh) -> [f64; 2] {
    let key = |position: glam::Vec3| (position + 0.0).to_array().map(f32::to_bits);
    let mut at_position = HashMap::<_, Vec<_>>::new();
    for primitive in &mesh.primitives {
        for (vertex, &position) in primitive.positions.iter().enumerate() {
            at_position.entry(key(position)).or_default().push((primitive, vertex));
        }
    }
    let normal_matrix = mesh.source_to_mesh.matrix3.inverse().transpose();
    let faces = reference.faces.iter().filter(|face| face.num_indices >= 3);
    let corners = faces.flat_map(|face| face.index_begin as usize..(face.index_begin + face.num_indices) as usize);
    let per_corner = corners.map(|corner| {
        let stored = vector(reference.vertex_position[corner]).as_vec3().as_dvec3();
        let candidates = at_position.get(&key(mesh.source_to_mesh.transform_point3(stored).as_vec3()));
        let normal = reference.vertex_normal.exists.then(|| vector(reference.vertex_normal[corner]));
        let normal = normal.and_then(|normal| DVec3::try_normalize(normal_matrix * normal));
        let errors = candidates.into_iter().flatten().map(|&(primitive, vertex)| {
            let uv_errors = reference.uv_sets.iter().zip(0..).map(|(set, number)| {
                let (uv, own) = (set.vertex_uv[corner], primitive.uv_sets.get(number));
                own.map_or(f64::INFINITY, |own| own[vertex].as_dvec2().distance(DVec2::new(uv.x, 1.0 - uv.y)))
            });
            let normal_error = normal.map_or(0.0, |normal| normal.distance(primitive.normals[vertex].as_dvec3()));
            [normal_error, uv_errors.fold(0.0, f64::max)]
        });
        errors.min_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1]))).unwrap_or([f64::INFINITY; 2])
    });
    per_corner.fold([0.0; 2], worse)
}
