//! A packed primitive as a Bevy mesh.

use bevy::asset::{AssetPath, RenderAssetUsages};
use bevy::mesh::morph::{MAX_MORPH_WEIGHTS, MorphAttributes};
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use sinew_formats::Skin;
use sinew_formats::skin::{Attribute, Primitive, Stream, Topology};

pub(super) fn refusal(skin: &Skin) -> Option<String> {
    let count = skin.morphs.len();
    (count > MAX_MORPH_WEIGHTS).then(|| {
        format!("it has {count} morph targets, and Bevy draws {MAX_MORPH_WEIGHTS}: bake or remove some, and pack again")
    })
}

pub(super) fn warn_of_losses(skin: &Skin, file: &AssetPath) {
    if skin.primitives.iter().any(|primitive| primitive.sets(Attribute::Weights).count() > 1) {
        warn!("{file}: Bevy skins with four weights a vertex, so the weaker ones are dropped");
    }
}

pub(super) fn build(primitive: &Primitive, indices: &Stream) -> Mesh {
    let topology = match primitive.topology {
        Topology::Triangles => PrimitiveTopology::TriangleList,
        Topology::Lines => PrimitiveTopology::LineList,
        Topology::Points => PrimitiveTopology::PointList,
    };
    let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
    mesh.insert_indices(Indices::U32(indices.integers().collect()));
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(primitive.positions().map(|it| it.to_array())));
    match primitive.sets(Attribute::Normal).next() {
        Some(normals) => mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, arrays::<3>(normals)),
        None if primitive.topology == Topology::Triangles => mesh.compute_smooth_normals(),
        None => {}
    }
    for (attribute, uvs) in [Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_UV_1].into_iter().zip(primitive.sets(Attribute::Uv))
    {
        mesh.insert_attribute(attribute, arrays::<2>(uvs));
    }
    for (attribute, own) in [(Mesh::ATTRIBUTE_TANGENT, Attribute::Tangent), (Mesh::ATTRIBUTE_COLOR, Attribute::Color)] {
        primitive.sets(own).take(1).for_each(|stream| mesh.insert_attribute(attribute, arrays::<4>(stream)));
    }

    let (joints, weights): (Vec<_>, Vec<_>) = (0..primitive.vertex_count()).map(|at| strongest(primitive, at)).unzip();
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(joints));
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
    if !primitive.morph_deltas.is_empty() {
        mesh.set_morph_targets(morph_targets(primitive));
    }
    mesh
}

fn arrays<const N: usize>(stream: &Stream) -> Vec<[f32; N]> {
    stream.elements().map(|element| std::array::from_fn(|at| element[at])).collect()
}

/// A vertex of a rigid mesh follows the one binding.
fn strongest(primitive: &Primitive, vertex: usize) -> ([u16; 4], [f32; 4]) {
    let (mut joints, mut weights) = ([0; 4], Vec4::X);
    for (slot, (joint, weight)) in primitive.influences(vertex).take(4).enumerate() {
        (joints[slot], weights[slot]) = (joint as u16, weight);
    }
    (joints, (weights / weights.element_sum()).to_array())
}

/// Every vertex of the first target, then of the next.
fn morph_targets(primitive: &Primitive) -> Vec<MorphAttributes> {
    let count = primitive.vertex_count();
    let mut targets =
        vec![MorphAttributes::new(Vec3::ZERO, Vec3::ZERO, Vec3::ZERO); count * primitive.morph_deltas.len()];
    for (target, deltas) in primitive.morph_deltas.iter().enumerate() {
        for (attribute, stream) in &deltas.streams {
            for (vertex, delta) in deltas.vertices.integers().zip(arrays::<3>(stream)) {
                let own = &mut targets[target * count + vertex as usize];
                match attribute {
                    Attribute::Position => own.position = delta.into(),
                    Attribute::Normal => own.normal = delta.into(),
                    Attribute::Tangent => own.tangent = delta.into(),
                    _ => {}
                }
            }
        }
    }
    targets
}
