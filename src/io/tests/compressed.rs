//! Draco and meshopt, with their features and without.

use draco_core::{DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute};
use serde_json::json;
use sinew_core::glam::Vec3;
use sinew_io::import::MemoryFiles;
use support::assert_mentions;
use support::document::{Document, TRIANGLE};

use crate::memory::files;

fn corners(document: &Document) -> Vec<Vec3> {
    let primitive = &document.converted().meshes[0].primitives[0];
    let mut corners: Vec<_> = primitive.indices.iter().map(|&index| primitive.positions[index as usize]).collect();
    // Both codecs may start a triangle at any corner.
    let first = corners.iter().position(|corner| *corner == Vec3::ZERO).unwrap();
    corners.rotate_left(first);
    corners
}

fn refusal(document: &Document) -> String {
    document.import(&MemoryFiles::default()).unwrap_err().to_string()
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
#[cfg(feature = "meshopt")]
fn meshopt_views_are_decoded() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_eq!(corners(&meshopt_triangle(extension)), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    }
}

#[test]
#[cfg(feature = "meshopt")]
fn a_meshopt_count_that_the_bytes_cannot_back_is_refused() {
    let mut document = meshopt_triangle("EXT_meshopt_compression");
    document.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = json!(u32::MAX);
    assert_mentions(&refusal(&document), &["cannot hold", "buffer view 0"]);
}

/// The triangle, with both compressed data and an uncompressed fallback.
fn draco_triangle() -> Document {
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
    let view = document.view(encoded.data());
    document.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    document
}

#[test]
#[cfg(feature = "draco")]
fn a_draco_primitive_is_decoded_even_if_not_declared() {
    let mut document = draco_triangle();
    document.json["accessors"][0] = json!({"componentType": 5126, "type": "VEC3", "count": 3});
    assert_eq!(corners(&document), [Vec3::ZERO, Vec3::X, Vec3::Y]);
}

#[test]
#[cfg(feature = "meshopt")]
fn meshopt_attributes_of_any_stride_are_decoded() {
    fn check<const WORDS: usize>() {
        let vertices = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|position| {
            std::array::from_fn::<f32, WORDS, _>(|word| position.to_array().get(word).copied().unwrap_or(9.0))
        });
        let mut document = meshopt_triangle("EXT_meshopt_compression");
        let stored = document.view(&meshopt::encode_vertex_buffer(&vertices).unwrap());
        let mut source = document.json["bufferViews"][stored].clone();
        (source["byteStride"], source["count"], source["mode"]) = (json!(4 * WORDS), json!(3), json!("ATTRIBUTES"));
        document.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] = source;
        document.json["bufferViews"][0]["byteStride"] = json!(4 * WORDS);
        assert_eq!(corners(&document), [Vec3::ZERO, Vec3::X, Vec3::Y]);

        for illegal in [0, 6, 260] {
            document.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["byteStride"] = json!(illegal);
            assert_mentions(&refusal(&document), &["cannot be decoded"]);
        }
    }
    check::<5>();
    check::<64>();
}

/// The triangle, with its uncompressed views in `fallback.bin`. Also returns that file, and the compressed one.
fn meshopt_with_fallback() -> (Document, [(&'static str, Vec<u8>); 2]) {
    let mut document = meshopt_triangle("EXT_meshopt_compression");
    let marked = json!({"uri": "fallback.bin", "extensions": {"EXT_meshopt_compression": {"fallback": true}}});
    (document.json["buffers"], document.json["extensionsRequired"]) = (json!([{"uri": "in.bin"}, marked]), json!([]));
    (0..2).for_each(|view| document.json["bufferViews"][view]["buffer"] = json!(1));
    let fallback = [bytemuck::cast_slice(&TRIANGLE), bytemuck::cast_slice::<u16, u8>(&[0, 1, 2])].concat();
    let files = [("fallback.bin", fallback), ("in.bin", document.bytes.clone())];
    (document, files)
}

#[test]
fn a_file_with_fallback_data_needs_no_decoder() {
    assert_eq!(corners(&draco_triangle()), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    let (document, both) = meshopt_with_fallback();
    let scene = document.import(&files(both)).unwrap().value;
    assert_eq!(scene.meshes[0].primitives[0].positions, [Vec3::ZERO, Vec3::X, Vec3::Y]);
    assert_eq!(scene.meshes[0].triangle_count(), 1);
}

#[test]
fn a_meshopt_fallback_that_was_not_shipped_is_never_called_missing() {
    let (document, [_, compressed]) = meshopt_with_fallback();
    let result = document.import(&files([compressed])).map(|scene| scene.value.meshes[0].triangle_count());
    let expected = if cfg!(feature = "meshopt") { Ok(1) } else { Err("missing-feature") };
    assert_eq!(result.map_err(|error| error.diagnostic().code), expected);
}

#[test]
#[cfg(not(feature = "meshopt"))]
fn without_meshopt_a_compressed_view_names_the_feature() {
    let message = refusal(&meshopt_triangle("KHR_meshopt_compression"));
    assert_mentions(&message, &["`meshopt` feature", "in.gltf, buffer view 0"]);
}

#[test]
#[cfg(not(feature = "draco"))]
fn without_draco_a_compressed_mesh_names_the_feature() {
    let (mut undeclared, mut required) = (draco_triangle(), draco_triangle());
    undeclared.json["accessors"][0] = json!({"componentType": 5126, "type": "VEC3", "count": 3});
    required.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    for document in [undeclared, required] {
        assert_mentions(&refusal(&document), &["`draco` feature", "in.gltf, mesh 0"]);
    }
}
