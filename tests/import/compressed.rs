use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use serde_json::json;
use sinew::glam::Vec3;
use support::assert_mentions;
use support::document::{Document, TRIANGLE};

fn corners(document: &Document) -> Vec<Vec3> {
    let primitive = &document.converted().meshes[0].primitives[0];
    let mut corners: Vec<_> = primitive.indices.iter().map(|&index| primitive.positions[index as usize]).collect();
    // Both codecs may start a triangle at any corner.
    let first = corners.iter().position(|corner| *corner == Vec3::ZERO).unwrap();
    corners.rotate_left(first);
    corners
}

fn meshopt_triangle(extension: &str) -> Document {
    let mut document = Document::triangle();
    let indices = document.accessor(&[0u16; 3], 5123, "SCALAR");
    document.primitive()["indices"] = json!(indices);
    let vertices = meshopt::encode_vertex_buffer(TRIANGLE.as_chunks::<3>().0).unwrap();
    let faces = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    document.bytes.fill(0);
    for (view, (bytes, stride, mode)) in [(vertices, 12, "ATTRIBUTES"), (faces, 2, "TRIANGLES")].into_iter().enumerate()
    {
        let stored = document.view(&bytes);
        let mut source = document.json["bufferViews"][stored].clone();
        (source["byteStride"], source["count"], source["mode"]) = (json!(stride), json!(3), json!(mode));
        document.json["bufferViews"][view]["extensions"] = json!({extension: source});
    }
    document.json["extensionsRequired"] = json!([extension]);
    document
}

#[test]
fn meshopt_views_are_decoded() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_eq!(corners(&meshopt_triangle(extension)), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    }
}

#[test]
fn a_meshopt_count_that_the_bytes_cannot_back_is_refused() {
    let mut document = meshopt_triangle("EXT_meshopt_compression");
    document.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = json!(u32::MAX);
    assert_mentions(&document.saved().fails(&["inspect", "in.gltf"]), &["cannot hold", "buffer view 0"]);
}

#[test]
fn a_draco_primitive_is_decoded_even_if_not_declared() {
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().write(0, bytemuck::cast_slice(&TRIANGLE));
    let mut mesh = Mesh::new();
    mesh.add_attribute(positions);
    mesh.set_num_faces(1);
    mesh.set_face_from_indices(0, [0, 1, 2]);
    let (mut encoder, mut encoded) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut encoded).unwrap();

    let mut document = Document::triangle();
    document.json["accessors"][0] = json!({"componentType": 5126, "type": "VEC3", "count": 3});
    let view = document.view(encoded.data());
    document.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    assert_eq!(corners(&document), [Vec3::ZERO, Vec3::X, Vec3::Y]);
}
