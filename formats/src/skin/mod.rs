//! `.skin` files: one mesh with its materials, ready to upload. `skin.md` specifies them.

mod cover;
mod layer;
mod material;
mod primitive;
mod skinner;
mod stream;

use std::ops::Deref;
use std::sync::Arc;

pub use cover::Cover;
use glam::{Affine3A, Vec3};
pub use layer::{Correction, Layer};
pub use material::{AlphaMode, MIN_TEXTURE_TONE, Material, Texture, Wrap};
pub use primitive::{Attribute, Lod, MorphDeltas, Primitive, Topology};
pub use skinner::{Skinner, Skinning, Vertices};
pub use stream::{Format, Stream};

use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Result, require};
use crate::rig::{Joint, RigId};
use crate::springs::Springs;
use crate::{FileKind, Pose, Rig};

const HEAD: Tag = *b"HEAD";
const EXTRA_JOINTS: Tag = *b"JNTS";
const BINDINGS: Tag = *b"BIND";
const MORPHS: Tag = *b"MRPH";
const MATERIALS: Tag = *b"MATL";
const PRIMITIVES: Tag = *b"PRIM";
const COVERS: Tag = *b"covr";
const LAYER: Tag = *b"layr";
const SPRINGS: Tag = *b"sprg";

/// A joint that a mesh is bound to, with its inverse bind matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// One of the rig's joints or, counting on from those, one of [`SkinData::extra_joints`].
    pub joint: usize,
    /// The inverse bind matrix.
    pub mesh_to_joint: Affine3A,
    /// For culling: the minimum and maximum corners, in the joint's space, of the vertices that it moves.
    pub bounds: Option<[Vec3; 2]>,
}

/// A morph target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Morph<'a> {
    /// The name in the source file.
    pub name: &'a str,
    /// Its weight when no clip drives it.
    pub rest: f32,
    /// The rig's morph slot that drives it.
    pub slot: Option<usize>,
    /// Whether it is an expression, and not a slider that shapes the character.
    pub is_expression: bool,
}

impl Morph<'_> {
    /// Its weight in a pose of the skin's rig. [`Part::morph_weights`](crate::Part::morph_weights) adds those of layers.
    #[inline]
    pub fn weight_in(&self, pose: &Pose) -> f32 {
        self.slot.map_or(self.rest, |slot| pose.morph_weights[slot])
    }
}

/// All that is in a `.skin` file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SkinData<'a> {
    /// The name of the node that showed the mesh.
    pub name: &'a str,
    /// The mesh's own name.
    pub mesh_name: &'a str,
    /// The joint that the mesh is attached to, numbered like [`Binding::joint`].
    pub node: usize,
    /// Whether the mesh has no weights, and follows its one binding.
    pub is_rigid: bool,
    /// Where the mesh's space lay when it was bound. It has no part in skinning.
    pub mesh_to_model_at_bind: Affine3A,
    /// Joints that this skin appends to the rig, such as those of a skirt.
    pub extra_joints: Vec<Joint>,
    /// What the joint numbers in the vertices refer to.
    pub bindings: Vec<Binding>,
    /// Every primitive has deltas for each.
    pub morphs: Vec<Morph<'a>>,
    /// Those that the primitives use.
    pub materials: Vec<Material<'a>>,
    /// One draw call each.
    pub primitives: Vec<Primitive<'a>>,
    /// Changes whenever the triangles do, so that a [`Cover`] is never laid on the wrong ones.
    pub triangles_id: u32,
    /// What it hides of other skins.
    pub covers: Vec<Cover<'a>>,
    /// How it gives way to the parts that are worn over and under it.
    pub layer: Layer<'a>,
    /// The springs that move it, on joints that are numbered like [`Binding::joint`].
    #[doc(hidden)]
    pub springs: Springs,
}

impl SkinData<'_> {
    /// The triangles of all its primitives, at full detail.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(Primitive::triangle_count).sum()
    }

    /// The skin as a `.skin` file, if it obeys the format.
    #[doc(hidden)]
    pub fn to_bytes(&self, rig: &Rig) -> Result<Vec<u8>> {
        self.check(rig)?;
        let mut file = FileWriter::new(FileKind::Skin);
        file.section(HEAD, |out| {
            rig.id().write(out).text(self.name).text(self.mesh_name).count(self.node).u8(self.is_rigid.into());
            out.floats(&self.mesh_to_model_at_bind.to_cols_array()).u32(self.triangles_id)
        });
        file.list(EXTRA_JOINTS, &self.extra_joints, Joint::write);
        file.list(BINDINGS, &self.bindings, |out, binding| {
            out.count(binding.joint).floats(&binding.mesh_to_joint.to_cols_array()).u8(binding.bounds.is_some().into());
            binding.bounds.iter().flatten().fold(out, |out, corner| out.floats(corner.as_ref()))
        });
        file.list(MORPHS, &self.morphs, |out, morph| {
            out.text(morph.name).floats(&[morph.rest]).index(morph.slot).u8(morph.is_expression.into())
        });
        file.list(MATERIALS, &self.materials, Material::write);
        file.list(PRIMITIVES, &self.primitives, Primitive::write);
        file.list(COVERS, &self.covers, Cover::write);
        if !self.layer.part.is_empty() {
            file.section(LAYER, |out| self.layer.write(out));
        }
        if !self.springs.springs.is_empty() {
            file.section(SPRINGS, |out| self.springs.write(out));
        }
        file.finish()
    }

    fn check(&self, rig: &Rig) -> Result<()> {
        Joint::check_order(&self.extra_joints, rig.joints().len())?;
        let mut joints = self.bindings.iter().map(|binding| binding.joint).chain([self.node]);
        require(joints.all(|joint| joint < rig.joints().len() + self.extra_joints.len()), "a joint does not exist")?;
        self.layer.check(self)?;
        self.springs.check(rig.joints().len() + self.extra_joints.len())?;
        require(self.bindings.len() == 1 || !self.is_rigid, "a rigid mesh must have one binding")?;
        let mut slots = self.morphs.iter().filter_map(|morph| morph.slot);
        require(slots.all(|slot| slot < rig.morph_slots().len()), "a morph slot does not exist")?;
        require(!self.primitives.is_empty(), "the mesh has no primitives")?;
        self.primitives.iter().try_for_each(|primitive| primitive.check(self))
    }
}

/// A mesh that has been checked against its rig. It borrows the file's bytes, and dereferences to its contents.
///
/// Clones share those contents, and count as the same skin in an [`Outfit`](crate::Outfit).
#[derive(Clone, Debug)]
pub struct Skin<'a>(Arc<Loaded<'a>>);

#[derive(Debug)]
struct Loaded<'a> {
    data: SkinData<'a>,
    rig: RigId,
    /// For each binding, the nearest of the rig's own joints, and the matrix from the mesh to that.
    anchors: Vec<(Option<usize>, Affine3A)>,
}

impl<'a> Skin<'a> {
    /// Loads a `.skin` file that was packed for `rig`.
    pub fn parse(bytes: &'a [u8], rig: &Rig) -> Result<Self> {
        let known = [HEAD, EXTRA_JOINTS, BINDINGS, MORPHS, MATERIALS, PRIMITIVES, COVERS, LAYER, SPRINGS];
        let sections = Sections::parse(bytes, FileKind::Skin, &known)?;
        let mut head = sections.reader(HEAD)?;
        rig.id().check(&mut head)?;
        let data = SkinData {
            name: head.text()?,
            mesh_name: head.text()?,
            node: head.count()?,
            is_rigid: head.flag()?,
            mesh_to_model_at_bind: Affine3A::from_cols_array(&head.floats()?),
            triangles_id: head.u32()?,
            covers: sections.list(COVERS, Cover::read)?,
            layer: sections.reader(LAYER).map_or(Ok(Layer::default()), Layer::read)?,
            springs: sections.reader(SPRINGS).map_or(Ok(Springs::default()), Springs::read)?,
            extra_joints: sections.list(EXTRA_JOINTS, Joint::read)?,
            bindings: sections.list(BINDINGS, |reader| {
                let (joint, mesh_to_joint) = (reader.count()?, Affine3A::from_cols_array(&reader.floats()?));
                let bounds = if reader.flag()? { Some([reader.vec3()?, reader.vec3()?]) } else { None };
                Ok(Binding { joint, mesh_to_joint, bounds })
            })?,
            morphs: sections.list(MORPHS, |reader| {
                let (name, rest) = (reader.text()?, reader.f32()?);
                Ok(Morph { name, rest, slot: reader.index()?, is_expression: reader.flag()? })
            })?,
            materials: sections.list(MATERIALS, Material::read)?,
            primitives: sections.list(PRIMITIVES, Primitive::read)?,
        };
        data.check(rig)?;
        Ok(Self(Arc::new(Loaded { anchors: anchors(&data, rig.joints().len()), rig: rig.id(), data })))
    }

    pub(crate) fn rig(&self) -> RigId {
        self.0.rig
    }

    pub(crate) fn is(&self, other: &Skin) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.0), Arc::as_ptr(&other.0))
    }

    /// Writes the matrix from the mesh's space to the model's for each binding. Extra joints stay at rest.
    ///
    /// # Panics
    /// If `joint_to_model` is shorter than the rig, or `mesh_to_model` than the bindings.
    pub fn skinning_matrices(&self, joint_to_model: &[Affine3A], mesh_to_model: &mut [Affine3A]) {
        for (out, (joint, mesh_to_joint)) in mesh_to_model[..self.0.anchors.len()].iter_mut().zip(&self.0.anchors) {
            *out = joint.map_or(*mesh_to_joint, |joint| joint_to_model[joint] * *mesh_to_joint);
        }
    }
}

fn anchors(skin: &SkinData, rig_joints: usize) -> Vec<(Option<usize>, Affine3A)> {
    let mut extra: Vec<(Option<usize>, Affine3A)> = Vec::new();
    let anchor = |extra: &[(Option<usize>, Affine3A)], joint: Option<usize>, to_joint: Affine3A| match joint
        .and_then(|joint| joint.checked_sub(rig_joints))
    {
        Some(own) => (extra[own].0, extra[own].1 * to_joint),
        None => (joint, to_joint),
    };
    for joint in &skin.extra_joints {
        extra.push(anchor(&extra, joint.parent, joint.rest.to_affine()));
    }
    skin.bindings.iter().map(|binding| anchor(&extra, Some(binding.joint), binding.mesh_to_joint)).collect()
}

impl<'a> Deref for Skin<'a> {
    type Target = SkinData<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0.data
    }
}
