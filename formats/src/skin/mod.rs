//! `.skin` files: one mesh with its materials, ready to upload. `skin.md` specifies them.

#[cfg(feature = "compressed-skins")]
mod compression;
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

use crate::bytes::{Reader, Writer};
use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Error, Result, require};
use crate::rig::{Joint, MorphSlot, RigId};
use crate::springs::Springs;
use crate::{Clip, FileKind, Pose, Rig, simd};

const HEAD: Tag = *b"HEAD";
const EXTRA_JOINTS: Tag = *b"JNTS";
const BINDINGS: Tag = *b"BIND";
const MORPHS: Tag = *b"MRPH";
const MATERIALS: Tag = *b"MATL";
const PRIMITIVES: Tag = *b"PRIM";
const COVERS: Tag = *b"covr";
const LAYER: Tag = *b"layr";
const SPRINGS: Tag = *b"sprg";
const IDLE_BINDINGS: Tag = *b"idle";
const CLIPS: Tag = *b"clip";
const COMPRESSED: Tag = *b"ZSTR";
const KNOWN: &[Tag] = &[
    HEAD,
    EXTRA_JOINTS,
    BINDINGS,
    MORPHS,
    MATERIALS,
    PRIMITIVES,
    COVERS,
    LAYER,
    SPRINGS,
    IDLE_BINDINGS,
    CLIPS,
    COMPRESSED,
];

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

impl Binding {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (joint, mesh_to_joint) = (reader.count()?, Affine3A::from_cols_array(&reader.floats()?));
        let bounds = if reader.flag()? { Some([reader.vec3()?, reader.vec3()?]) } else { None };
        Ok(Self { joint, mesh_to_joint, bounds })
    }

    fn write<'w>(out: &'w mut Writer, it: &Self) -> &'w mut Writer {
        out.count(it.joint).floats(&it.mesh_to_joint.to_cols_array()).u8(it.bounds.is_some().into());
        it.bounds.iter().flatten().fold(out, |out, corner| out.floats(corner.as_ref()))
    }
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
    /// The bind pose of joints that move no vertex of the character, which only an editor needs.
    #[doc(hidden)]
    pub idle_bindings: Vec<Binding>,
    /// A `.clip` file for each clip that moves its own joints or morph targets, packed for [`own_rig`](Self::own_rig).
    #[doc(hidden)]
    pub clip_files: Vec<&'a [u8]>,
}

impl SkinData<'_> {
    /// The triangles of all its primitives, at full detail.
    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(Primitive::triangle_count).sum()
    }

    /// The rig with the skin's own joints appended, and a morph slot for each of its morph targets alone.
    #[doc(hidden)]
    pub fn own_rig(&self, rig: &Rig) -> Result<Rig> {
        let slot = |morph: &Morph| MorphSlot { skin: self.name.into(), name: morph.name.into(), rest: morph.rest };
        Rig::new([rig.joints(), &self.extra_joints].concat(), self.morphs.iter().map(slot).collect(), String::new())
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
        file.list(BINDINGS, &self.bindings, Binding::write);
        file.list(IDLE_BINDINGS, &self.idle_bindings, Binding::write);
        file.list(CLIPS, &self.clip_files, |out, clip| out.buffer(clip));
        file.list(MORPHS, &self.morphs, |out, morph| {
            out.text(morph.name).floats(&[morph.rest]).index(morph.slot).u8(morph.is_expression.into())
        });
        file.list(MATERIALS, &self.materials, Material::write);
        let compressed = self.primitives.iter().flat_map(Primitive::all_streams).filter(|it| it.is_compressed());
        if let inflated @ 1.. = compressed.map(|stream| stream.bytes().len()).sum() {
            file.section(COMPRESSED, |out| out.count(inflated));
        }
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
        let mut joints =
            self.bindings.iter().chain(&self.idle_bindings).map(|binding| binding.joint).chain([self.node]);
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
    rig_joints: usize,
    /// Of each binding, side by side.
    mesh_to_joint: Vec<Affine3A>,
    /// For each binding, the nearest of the rig's own joints or `u32::MAX`, and the matrix from the mesh to that.
    anchors: (Vec<u32>, Vec<Affine3A>),
    /// The rig that its own clips are for, if it has any.
    own_clips: Option<(Rig, Vec<Clip<'a>>)>,
}

impl<'a> Skin<'a> {
    /// Loads a `.skin` file that was packed for `rig`.
    pub fn parse(bytes: &'a [u8], rig: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Skin, KNOWN)?;
        let mut inflatable = inflated_bytes(&sections)?;
        if inflatable > 0 && cfg!(not(feature = "compressed-skins")) {
            return Err(Error::MissingFeature("compressed-skins"));
        }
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
            bindings: sections.list(BINDINGS, Binding::read)?,
            idle_bindings: sections.list(IDLE_BINDINGS, Binding::read)?,
            clip_files: sections.list(CLIPS, Reader::buffer)?,
            morphs: sections.list(MORPHS, |reader| {
                let (name, rest) = (reader.text()?, reader.f32()?);
                Ok(Morph { name, rest, slot: reader.index()?, is_expression: reader.flag()? })
            })?,
            materials: sections.list(MATERIALS, Material::read)?,
            primitives: sections.list(PRIMITIVES, |reader| Primitive::read(reader, &mut inflatable))?,
        };
        data.check(rig)?;
        let own_clips = (!data.clip_files.is_empty()).then(|| {
            let own = data.own_rig(rig)?;
            let clips = data.clip_files.iter().map(|bytes| Clip::parse(bytes, &own)).collect::<Result<_>>()?;
            Ok((own, clips))
        });
        let (own_clips, anchors) = (own_clips.transpose()?, anchors(&data, rig.joints().len()));
        let mesh_to_joint = data.bindings.iter().map(|binding| binding.mesh_to_joint).collect();
        Ok(Self(Arc::new(Loaded {
            rig: rig.id(),
            rig_joints: rig.joints().len(),
            mesh_to_joint,
            anchors,
            own_clips,
            data,
        })))
    }

    /// How many bytes [`parse`](Self::parse) allocates for a file's compressed streams, for a loader that has a budget.
    pub fn inflated_bytes(bytes: &[u8]) -> Result<usize> {
        inflated_bytes(&Sections::parse(bytes, FileKind::Skin, KNOWN)?)
    }

    /// The clips that move its own joints and morph targets, with their rig.
    #[doc(hidden)]
    pub fn own_clips(&self) -> Option<(&Rig, &[Clip<'a>])> {
        self.0.own_clips.as_ref().map(|(rig, clips)| (rig, &clips[..]))
    }

    pub(crate) fn mesh_to_joint(&self) -> &[Affine3A] {
        &self.0.mesh_to_joint
    }

    /// Each binding's box, with the rig's joint that carries it and the matrix from the box to that.
    pub(crate) fn bounds_on_rig(&self) -> impl Iterator<Item = (usize, Affine3A, [Vec3; 2])> {
        let anchors = self.0.anchors.0.iter().zip(&self.0.anchors.1).zip(&self.bindings);
        anchors.filter(|((joint, _), _)| **joint != u32::MAX).filter_map(|((&joint, mesh_to_anchor), binding)| {
            Some((joint as usize, *mesh_to_anchor * binding.mesh_to_joint.inverse(), binding.bounds?))
        })
    }

    /// The rig that it was loaded for.
    pub fn rig(&self) -> RigId {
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
        let (joints, mesh_to_joint) = &self.0.anchors;
        simd::bind(joints, mesh_to_joint, &joint_to_model[..self.0.rig_joints], &mut mesh_to_model[..joints.len()]);
    }
}

fn inflated_bytes(sections: &Sections) -> Result<usize> {
    sections.reader(COMPRESSED).map_or(Ok(0), |mut reader| reader.count())
}

fn anchors(skin: &SkinData, rig_joints: usize) -> (Vec<u32>, Vec<Affine3A>) {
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
    let anchors = skin.bindings.iter().map(|binding| anchor(&extra, Some(binding.joint), binding.mesh_to_joint));
    anchors.map(|(joint, matrix)| (joint.map_or(u32::MAX, |joint| joint as u32), matrix)).unzip()
}

impl<'a> Deref for Skin<'a> {
    type Target = SkinData<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0.data
    }
}
