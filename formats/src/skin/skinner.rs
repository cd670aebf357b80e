//! Morphs and skins a mesh on the CPU.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

use super::{Attribute, Primitive, Skin, Stream};

/// How a vertex's influences are blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skinning {
    /// Linear blend skinning, as glTF and most games have it.
    Linear,
    /// Dual quaternions, which keep a twisted limb's volume. Joints may be scaled.
    DualQuaternion,
}

/// The vertices of one primitive. A list is empty if the primitive lacks that attribute.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Vertices {
    /// In the model's space.
    pub positions: Vec<Vec3>,
    /// Of unit length.
    pub normals: Vec<Vec3>,
    /// A unit direction, and the bitangent's sign.
    pub tangents: Vec<Vec4>,
}

/// One skin's vertices, decoded once so that they can be posed on every frame with no allocation.
#[derive(Clone, Debug)]
pub struct Skinner<'a> {
    skin: Skin<'a>,
    bind_pose: Vec<BindPose>,
    posed: Vec<Vertices>,
    /// For each binding, its rotation, and the stretch that comes before that.
    decompositions: Vec<(Quat, Mat3A)>,
}

/// A primitive as it was bound.
#[derive(Clone, Debug)]
struct BindPose {
    vertices: Vertices,
    /// Each vertex's bindings and weights in turn, at least one each.
    influences: Vec<(u32, f32)>,
    influence_counts: Vec<u32>,
}

impl<'a> Skinner<'a> {
    /// Allocates all that posing will need.
    pub fn new(skin: &Skin<'a>) -> Self {
        let bind_pose: Vec<_> = skin.primitives.iter().map(BindPose::of).collect();
        let posed = bind_pose.iter().map(|bind_pose| bind_pose.vertices.clone()).collect();
        Self { skin: skin.clone(), bind_pose, posed, decompositions: vec![Default::default(); skin.bindings.len()] }
    }

    /// Poses each of the skin's primitives, with a weight for each of its morph targets.
    ///
    /// # Panics
    /// If `mesh_to_model` is shorter than the skin's bindings.
    pub fn pose(
        &mut self,
        method: Skinning,
        mesh_to_model: &[Affine3A],
        morph_weights: impl IntoIterator<Item = f32>,
    ) -> &[Vertices] {
        for (posed, BindPose { vertices, .. }) in self.posed.iter_mut().zip(&self.bind_pose) {
            posed.positions.copy_from_slice(&vertices.positions);
            posed.normals.copy_from_slice(&vertices.normals);
            posed.tangents.copy_from_slice(&vertices.tangents);
        }
        for (target, weight) in (0..self.skin.morphs.len()).zip(morph_weights).filter(|&(_, weight)| weight != 0.0) {
            self.posed.iter_mut().zip(&self.skin.primitives).for_each(|(posed, it)| posed.morph(it, target, weight));
        }
        if method == Skinning::DualQuaternion {
            self.decompositions
                .iter_mut()
                .zip(mesh_to_model)
                .for_each(|(out, matrix)| *out = decompose(matrix.matrix3));
        }
        for (posed, bind_pose) in self.posed.iter_mut().zip(&self.bind_pose) {
            match method {
                Skinning::Linear => {
                    bind_pose.deform(posed, |influences, point| linear_blend(influences, point, mesh_to_model))
                }
                Skinning::DualQuaternion => bind_pose.deform(posed, |influences, point| {
                    dual_quaternion_blend(influences, point, mesh_to_model, &self.decompositions)
                }),
            }
        }
        &self.posed
    }

    /// Each primitive as it was last posed.
    pub fn vertices(&self) -> &[Vertices] {
        &self.posed
    }
}

impl Vertices {
    fn morph(&mut self, primitive: &Primitive, target: usize, weight: f32) {
        let deltas = &primitive.morph_deltas[target];
        for (attribute, stream) in &deltas.streams {
            for (vertex, delta) in deltas.vertices.integers().zip(stream.elements()) {
                let (vertex, delta) = (vertex as usize, delta.truncate() * weight);
                match attribute {
                    Attribute::Position => self.positions[vertex] += delta,
                    Attribute::Normal if !self.normals.is_empty() => self.normals[vertex] += delta,
                    Attribute::Tangent if !self.tangents.is_empty() => self.tangents[vertex] += delta.extend(0.0),
                    _ => {}
                }
            }
        }
    }
}

impl BindPose {
    fn of(primitive: &Primitive) -> Self {
        let first = |attribute| primitive.sets(attribute).take(1).flat_map(Stream::elements);
        let vertices = Vertices {
            positions: primitive.positions().collect(),
            normals: first(Attribute::Normal).map(Vec4::truncate).collect(),
            tangents: first(Attribute::Tangent).collect(),
        };
        let (mut influences, mut influence_counts) = (Vec::new(), Vec::new());
        for vertex in 0..primitive.vertex_count() {
            let before = influences.len();
            influences.extend(primitive.influences(vertex).map(|(binding, weight)| (binding as u32, weight)));
            if influences.len() == before {
                influences.push((0, 1.0));
            }
            influence_counts.push((influences.len() - before) as u32);
        }
        Self { vertices, influences, influence_counts }
    }

    /// `skin_point` gives a point's skinned position, and the matrix for directions there.
    #[inline]
    fn deform(&self, vertices: &mut Vertices, skin_point: impl Fn(&[(u32, f32)], Vec3A) -> (Vec3A, Mat3A)) {
        let mut left = &self.influences[..];
        for (vertex, (position, &count)) in vertices.positions.iter_mut().zip(&self.influence_counts).enumerate() {
            let influences;
            (influences, left) = left.split_at(count as usize);
            let (skinned, linear) = skin_point(influences, (*position).into());
            *position = skinned.into();
            let Some(normal) = vertices.normals.get_mut(vertex) else { continue };
            let (x, y, z) = (linear.x_axis, linear.y_axis, linear.z_axis);
            let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
            let handedness = 1_f32.copysign(x.dot(cofactors.x_axis));
            *normal = ((cofactors * Vec3A::from(*normal)).normalize_or_zero() * handedness).into();
            if let Some(tangent) = vertices.tangents.get_mut(vertex) {
                *tangent = (linear * Vec3A::from_vec4(*tangent)).normalize_or_zero().extend(tangent.w * handedness);
            }
        }
    }
}

#[inline]
fn linear_blend(influences: &[(u32, f32)], point: Vec3A, mesh_to_model: &[Affine3A]) -> (Vec3A, Mat3A) {
    let mut sum = Affine3A::ZERO;
    for &(binding, weight) in influences {
        sum.matrix3 += mesh_to_model[binding as usize].matrix3 * weight;
        sum.translation += mesh_to_model[binding as usize].translation * weight;
    }
    (sum.transform_point3a(point), sum.matrix3)
}

/// A blend of dual quaternions is the same about any origin. About the vertex itself, each joint's translation is
/// where that joint alone puts the vertex, which takes in any scale.
#[inline]
fn dual_quaternion_blend(
    influences: &[(u32, f32)],
    point: Vec3A,
    mesh_to_model: &[Affine3A],
    decompositions: &[(Quat, Mat3A)],
) -> (Vec3A, Mat3A) {
    let strongest = influences[0].0 as usize;
    let (mut real, mut stretch) = (Quat::from_vec4(Vec4::ZERO), Mat3A::ZERO);
    let (origin, mut dual) = (mesh_to_model[strongest].transform_point3a(point), real);
    for &(binding, weight) in influences {
        let (rotation, own_stretch) = decompositions[binding as usize];
        let rotation = rotation * weight.copysign(rotation.dot(decompositions[strongest].0));
        let translation = mesh_to_model[binding as usize].transform_point3a(point) - origin;
        (real, dual) = (real + rotation, dual + Quat::from_vec4(translation.extend(0.0)) * rotation);
        stretch += own_stretch * weight;
    }
    let translation = Vec3A::from_vec4((dual * real.conjugate()).into()) / real.length_squared();
    (origin + translation, Mat3A::from_quat(real.normalize()) * stretch)
}

/// A mirror goes into the stretch as a reversal of all three axes, which favours none.
fn decompose(linear: Mat3A) -> (Quat, Mat3A) {
    let unmirrored = linear * 1_f32.copysign(linear.determinant());
    let rotation = crate::Transform::from_daffine(glam::DAffine3::from_mat3(unmirrored.as_dmat3())).rotation;
    (rotation, Mat3A::from_quat(rotation.conjugate()) * linear)
}
