use sinew_core::glam::{DAffine3, DVec3, Quat, Vec3, Vec4, vec3};
use sinew_core::model::{Node, Primitive, Topology};
use support::flags::{flag, rigid, square, trs};

use super::oracle::{self, in_metres, largest_error, vector, write};

#[test]
fn a_skinned_morphed_mesh_deforms_alike_wherever_its_node_is() {
    for scale in [Vec3::ONE, vec3(0.01, 0.02, 0.01), vec3(-1.0, 1.0, 1.0), Vec3::ZERO] {
        let mut scene = flag();
        scene.nodes[0].rest = trs(vec3(1.0, 2.0, 3.0), Quat::from_rotation_x(1.0), scale);
        assert!(largest_error(&scene, &write(&scene).fbx) < 1e-6, "{scale}");
    }
}

#[test]
fn the_bind_pose_agrees_with_the_clusters_and_the_mesh_node() {
    let mut scene = flag();
    scene.nodes[0].rest.translation = Vec3::Y;
    let fbx = write(&scene).fbx;
    let nodes = oracle::nodes(&fbx);
    let bound = |node: usize| in_metres(&ufbx::get_bone_pose(&fbx.poses[0], nodes[node]).unwrap().bone_to_world);
    assert!(fbx.poses[0].is_bind_pose && nodes[1].bone.is_some() && nodes[2].bone.is_some());
    for (node, position) in [DVec3::Y, DVec3::ZERO, DVec3::X].into_iter().enumerate() {
        assert!(bound(node).abs_diff_eq(DAffine3::from_translation(position), 1e-6), "{node}");
    }
    let tip = &fbx.skin_clusters[1];
    assert!(in_metres(&tip.bind_to_world).abs_diff_eq(bound(2), 1e-6));
    assert!((bound(2) * in_metres(&tip.mesh_node_to_bone)).abs_diff_eq(bound(0), 1e-6));
}

/// assimp plays the takes of such bones wrongly.
#[test]
fn bones_have_no_pre_rotation() {
    let fbx = write(&flag()).fbx;
    assert!(oracle::nodes(&fbx).iter().all(|node| node.element.props.find_prop("PreRotation").is_none()));
}

#[test]
fn blend_channels_keep_their_names_order_and_weights() {
    let fbx = write(&flag()).fbx;
    let channels: Vec<_> = (&fbx.blend_channels).into_iter().map(|c| (&*c.element.name, c.weight as f32)).collect();
    assert_eq!(channels, [("idle", 0.0), ("bulge", 0.3)]);
}

#[test]
fn rigid_instances_share_geometry_under_mirrors_and_shear() {
    let mut scene = rigid(vec![square(0.0)]);
    scene.nodes[0].rest = trs(Vec3::X, Quat::from_rotation_y(std::f32::consts::FRAC_PI_2), vec3(1.0, -2.0, 3.0));
    let mut copy = Node::new("copy", Some(0), trs(Vec3::Y, Quat::from_rotation_z(0.7), vec3(-1.0, -1.0, -0.5)));
    copy.mesh = Some(0);
    scene.nodes.push(copy);
    let fbx = write(&scene).fbx;
    assert_eq!(fbx.meshes.len(), 1);
    assert!(largest_error(&scene, &fbx) < 1e-6);
}

#[test]
fn seams_are_joined_and_corners_keep_their_attributes() {
    let (mut left, right) = (square(0.0), square(1.0));
    left.normals = vec![vec3(0.6, 0.0, 0.8); 4];
    left.tangents = vec![Vec3::Y.extend(-1.0); 4];
    left.color_sets = vec![vec![Vec4::new(0.5, 0.25, 0.0, 1.0); 4]];
    left.uv_sets.push(vec![[0.5, 0.125].into(); 4]);
    let fbx = write(&rigid(vec![left, right])).fbx;
    let mesh = &fbx.meshes[0];
    assert_eq!(mesh.num_vertices, 6);
    // These two corners are one point, on the seam.
    let (on_left, on_right) = (1, 6);
    assert_eq!(mesh.vertex_indices[on_left], mesh.vertex_indices[on_right]);
    assert!(vector(mesh.vertex_normal[on_left]).abs_diff_eq(DVec3::new(0.6, 0.0, 0.8), 1e-6));
    assert_eq!(vector(mesh.vertex_normal[on_right]), DVec3::Z);
    assert_eq!(vector(mesh.vertex_tangent[on_left]), DVec3::Y);
    assert!(vector(mesh.vertex_bitangent[on_left]).abs_diff_eq(DVec3::new(0.8, 0.0, -0.6), 1e-6));
    let uv = |set: usize, corner: usize| [mesh.uv_sets[set].vertex_uv[corner].x, mesh.uv_sets[set].vertex_uv[corner].y];
    assert_eq!([uv(0, on_left), uv(0, on_right), uv(1, on_left)], [[0.25, 1.0], [0.0, 1.0], [0.5, 0.875]]);
    // FBX colours are sRGB, in which a quarter of the light is 0.5371.
    assert!((mesh.vertex_color[on_left].y - 0.5371).abs() < 1e-4 && (mesh.vertex_color[on_right].y - 1.0).abs() < 1e-6);
}

#[test]
fn a_back_face_keeps_points_of_its_own() {
    let mut leaf = square(0.0);
    leaf.indices = vec![0, 1, 2, 2, 1, 0];
    let fbx = write(&rigid(vec![leaf])).fbx;
    let (front, back) = fbx.meshes[0].vertex_indices.split_at(3);
    assert!(front.iter().all(|point| !back.contains(point)));
}

#[test]
fn back_faces_keep_their_own_points_however_many_faces_meet_at_a_point() {
    const BLADES: u32 = 8;
    let mut fan = Primitive::default();
    fan.positions = [Vec3::ZERO].into_iter().chain((0..=BLADES).map(|rim| vec3(rim as f32, 1.0, 0.0))).collect();
    let fronts = (1..=BLADES).flat_map(|rim| [0, rim, rim + 1]);
    fan.indices = fronts.clone().chain(fronts.rev()).collect();
    let shared = fan.positions.len();
    let fbx = write(&rigid(vec![fan])).fbx;
    assert_eq!(fbx.meshes[0].num_vertices, shared + 3 * BLADES as usize);
}

#[test]
fn lines_are_left_out_with_a_warning() {
    let mut wire = square(2.0);
    wire.topology = Topology::Lines;
    for primitives in [vec![wire.clone()], vec![wire, square(0.0)]] {
        let scene = rigid(primitives);
        let written = write(&scene);
        assert_eq!(written.warning_codes, ["fbx-geometry-dropped"]);
        assert!(largest_error(&scene, &written.fbx) < 1e-6);
    }
}
