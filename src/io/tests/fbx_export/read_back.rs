//! Compares a scene with what ufbx reads from its FBX file. The `export-survey` task uses this too.

use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DVec3};
use sinew_core::model::Pose;

const METRES_PER_CENTIMETRE: f64 = 0.01;

type Result<T> = std::result::Result<T, String>;

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

/// Strictly, and with no warnings.
pub fn load(bytes: &[u8]) -> Result<ufbx::SceneRoot> {
    let fbx = ufbx::load_memory(bytes, ufbx::LoadOpts { strict: true, ..Default::default() });
    let fbx = fbx.map_err(|error| format!("{error:?}"))?;
    fbx.metadata.warnings.iter().next().map_or(Ok(()), |warning| Err(warning.description.to_string()))?;
    Ok(fbx)
}

pub fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

pub fn in_metres(m: &ufbx::Matrix) -> DAffine3 {
    let mut matrix = DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ]);
    matrix.translation *= METRES_PER_CENTIMETRE;
    matrix
}

/// ufbx's nodes in the order of the file, which is the scene's.
pub fn nodes(fbx: &ufbx::Scene) -> Vec<&ufbx::Node> {
    let mut nodes: Vec<&ufbx::Node> = (&fbx.nodes).into_iter().filter(|node| !node.is_root).collect();
    nodes.sort_by_key(|node| node.element.element_id);
    nodes
}

/// The largest distance between what the scene and the file show, at rest and on every frame, as a fraction of the scene's size.
pub fn largest_error(scene: &Scene, fbx: &ufbx::Scene) -> Result<f64> {
    require(fbx.anim_stacks.len() == scene.clips.len(), "the number of takes differs")?;
    let mut largest = error_in_pose(scene, &scene.rest_pose(), fbx)?;
    for (index, clip) in scene.clips.iter().enumerate() {
        for time in clip.frame_times() {
            largest = largest.max(error_at(scene, fbx, index, time)?);
        }
    }
    Ok(largest)
}

pub fn error_at(scene: &Scene, fbx: &ufbx::Scene, index: usize, time: f64) -> Result<f64> {
    let (clip, take) = (&scene.clips[index], &fbx.anim_stacks[index]);
    require(take.time_begin == 0.0 && (take.time_end - clip.duration).abs() < 1e-9, "a take's span differs")?;
    // Subtracting the start can leave a frame a last bit short of a step.
    let evaluated = ufbx::evaluate_scene(fbx, &take.anim, time - clip.start + 1e-12, Default::default())
        .map_err(|error| format!("{error:?}"))?;
    error_in_pose(scene, &scene.pose_at(clip, time), &evaluated)
}

fn error_in_pose(scene: &Scene, pose: &Pose, fbx: &ufbx::Scene) -> Result<f64> {
    let (node_to_world, read) = (scene.node_to_world(pose), nodes(fbx));
    let (read, holders) = read.split_at_checked(scene.nodes.len()).ok_or("nodes are missing")?;
    let (mut pairs, mut holders) = (Vec::new(), holders.iter());
    let folded = if scene.source_space.keeps_root_scale { Vec::new() } else { scene.root_scales() };
    for (id, &node) in read.iter().enumerate() {
        // A scale above the skeleton is folded into the lengths below it, and so leaves their axes.
        let scales = scene.lineage(id).filter(|it| folded.contains(it)).map(|it| scene.nodes[it].rest.scale.x);
        let unscaled = node_to_world[id] * DAffine3::from_scale(DVec3::splat(scales.product::<f32>().recip().into()));
        let ends = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|axis| axis * 0.01);
        pairs.extend(ends.map(|end| [unscaled, in_metres(&node.node_to_world)].map(|m| m.transform_point3(end))));
        let expected = corners(scene, id, &scene.posed_vertices(id, pose, &node_to_world));
        // The meshes of joints are on nodes of their own, which come last.
        let is_moved = node.mesh.is_none() && !expected.is_empty();
        let actual = read_corners(if is_moved { holders.next().ok_or("a mesh is missing")? } else { node });
        require(actual.len() == expected.len(), "the number of faces differs")?;
        pairs.extend(expected.into_iter().zip(actual).map(<[DVec3; 2]>::from));
    }
    require(holders.next().is_none(), "there are too many nodes")?;
    require(pairs.as_flattened().iter().all(|point| point.is_finite()), "a point is not finite")?;
    let (low, high) =
        pairs.iter().fold((DVec3::MAX, DVec3::MIN), |(low, high), &[point, _]| (low.min(point), high.max(point)));
    let farthest = pairs.iter().map(|[expected, actual]| expected.distance(*actual)).fold(0.0, f64::max);
    Ok(if farthest == 0.0 { 0.0 } else { farthest / (high - low).max_element() })
}

fn corners(scene: &Scene, node: usize, mut vertices: &[DVec3]) -> Vec<DVec3> {
    let mut corners = Vec::new();
    for primitive in scene.nodes[node].mesh.iter().flat_map(|&mesh| &scene.meshes[mesh].primitives) {
        corners.extend(primitive.triangles().as_flattened().iter().map(|&vertex| vertices[vertex as usize]));
        vertices = &vertices[primitive.positions.len()..];
    }
    corners
}

fn read_corners(node: &ufbx::Node) -> Vec<DVec3> {
    let Some(mesh) = &node.mesh else { return Vec::new() };
    let position = |point: usize| {
        let offsets =
            (&mesh.blend_deformers).into_iter().map(|shapes| vector(ufbx::get_blend_vertex_offset(shapes, point)));
        let to_world = (&mesh.skin_deformers)
            .into_iter()
            .next()
            .map_or(node.geometry_to_world, |skin| ufbx::get_skin_vertex_matrix(skin, point, &node.geometry_to_world));
        in_metres(&to_world)
            .transform_point3((vector(mesh.vertices[point]) + offsets.sum::<DVec3>()) * METRES_PER_CENTIMETRE)
    };
    let points: Vec<_> = (0..mesh.num_vertices).map(position).collect();
    mesh.vertex_indices.iter().map(|&point| points[point as usize]).collect()
}
