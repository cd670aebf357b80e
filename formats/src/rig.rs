//! `.rig` files: the skeleton that skins and clips share. `rig.md` specifies them.

use std::sync::Arc;

use glam::Affine3A;

use crate::bytes::{Reader, Writer};
use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Error, Result, require};
use crate::hierarchy::Hierarchy;
use crate::{FileKind, Pose, Transform};

const JOINTS: Tag = *b"JNTS";
const MORPH_SLOTS: Tag = *b"MRPH";
const SOCKETS: Tag = *b"sock";
const COPYRIGHT: Tag = *b"copy";

/// The most joints, and the most morph slots, that a rig can hold.
#[doc(hidden)]
pub const MAX_JOINTS: usize = u16::MAX as usize;

/// One element of a hierarchy.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// As in the source file, where it need not be unique.
    pub name: String,
    /// Always earlier in the list.
    pub parent: Option<usize>,
    /// Its local transform when no clip moves it.
    pub rest: Transform,
    /// What it is for.
    pub kind: JointKind,
    /// Its humanoid role by its VRM 1.0 name, such as `leftFoot`; empty if it has none.
    pub role: String,
}

/// What a joint is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// A group, a marker or a mesh's node.
    #[default]
    Plain,
    /// A bone of the source's skeleton.
    Bone,
    /// Added on import, to express something that a plain hierarchy cannot.
    Helper,
}

impl Joint {
    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            name: reader.text()?.to_owned(),
            parent: reader.index()?,
            rest: reader.transform()?,
            kind: reader.choice(&[JointKind::Plain, JointKind::Bone, JointKind::Helper])?,
            role: reader.text()?.to_owned(),
        })
    }

    pub(crate) fn write<'w>(out: &'w mut Writer, joint: &Self) -> &'w mut Writer {
        out.text(&joint.name).index(joint.parent).transform(&joint.rest).u8(joint.kind as u8).text(&joint.role)
    }

    pub(crate) fn check_order(joints: &[Self], first: usize) -> Result<()> {
        let ordered = joints.iter().zip(first..).all(|(joint, own)| joint.parent.is_none_or(|parent| parent < own));
        require(ordered, "a joint comes before its parent")
    }
}

/// A morph weight that clips can drive.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphSlot {
    /// The name of the skin that it was made for.
    pub skin: String,
    /// The morph target's name.
    pub name: String,
    /// Its value when no clip drives it.
    pub rest: f32,
}

impl MorphSlot {
    fn write<'w>(out: &'w mut Writer, slot: &Self) -> &'w mut Writer {
        out.text(&slot.skin).text(&slot.name).floats(&[slot.rest])
    }
}

/// A named attachment point on a joint.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Socket {
    /// What a game looks it up by.
    pub name: String,
    /// One of [`Rig::joints`].
    pub joint: usize,
    /// Its transform relative to that joint.
    pub socket_to_joint: Transform,
}

impl Socket {
    /// Its matrix in a pose, given the joints'.
    ///
    /// # Panics
    /// If `joint_to_model` is shorter than the rig.
    #[inline]
    pub fn to_model(&self, joint_to_model: &[Affine3A]) -> Affine3A {
        joint_to_model[self.joint] * self.socket_to_joint.to_affine()
    }
}

/// How skins and clips name the rig that they were packed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RigId {
    /// A hash of the joints' names and parents.
    pub hierarchy: u32,
    /// A hash of the rest pose and the morph slots.
    pub rest_pose: u32,
}

impl RigId {
    pub(crate) fn check(self, reader: &mut Reader) -> Result<()> {
        self.require(Self { hierarchy: reader.u32()?, rest_pose: reader.u32()? })
    }

    pub(crate) fn require(self, other: Self) -> Result<()> {
        match (other.hierarchy == self.hierarchy, other.rest_pose == self.rest_pose) {
            (false, _) => Err(Error::WrongRig),
            (true, false) => Err(Error::WrongRestPose),
            (true, true) => Ok(()),
        }
    }

    pub(crate) fn write(self, out: &mut Writer) -> &mut Writer {
        out.u32(self.hierarchy).u32(self.rest_pose)
    }
}

/// The rest pose, laid out for copying and shared with every clip.
#[derive(Debug)]
pub(crate) struct Rest {
    pub(crate) joint_to_parent: Box<[Transform]>,
    pub(crate) morph_weights: Box<[f32]>,
}

/// A skeleton.
#[derive(Clone, Debug)]
pub struct Rig {
    joints: Vec<Joint>,
    morph_slots: Vec<MorphSlot>,
    sockets: Vec<Socket>,
    copyright: String,
    id: RigId,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) rest: Arc<Rest>,
}

impl Rig {
    /// A rig with these parts, if they obey the format.
    #[doc(hidden)]
    pub fn new(joints: Vec<Joint>, morph_slots: Vec<MorphSlot>, copyright: String) -> Result<Self> {
        require(joints.len().max(morph_slots.len()) <= MAX_JOINTS, "a rig holds at most 65535 joints")?;
        Joint::check_order(&joints, 0)?;
        let (mut hierarchy, mut rest_pose) = (Writer::default(), Writer::default());
        hierarchy.list(&joints, |out, joint| out.text(&joint.name).index(joint.parent));
        rest_pose.list(&joints, |out, joint| out.transform(&joint.rest)).list(&morph_slots, MorphSlot::write);
        let id = RigId { hierarchy: crc32fast::hash(&hierarchy.0), rest_pose: crc32fast::hash(&rest_pose.0) };
        let rest = Arc::new(Rest {
            joint_to_parent: joints.iter().map(|joint| joint.rest).collect(),
            morph_weights: morph_slots.iter().map(|slot| slot.rest).collect(),
        });
        Ok(Self { hierarchy: Hierarchy::new(&joints), joints, morph_slots, sockets: Vec::new(), copyright, id, rest })
    }

    /// The same rig with these sockets, which have no part in its [`id`](Self::id).
    #[doc(hidden)]
    pub fn with_sockets(self, sockets: Vec<Socket>) -> Result<Self> {
        require(sockets.iter().all(|socket| socket.joint < self.joints.len()), "a socket's joint does not exist")?;
        Ok(Self { sockets, ..self })
    }

    /// Loads a `.rig` file.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::Rig, &[JOINTS, MORPH_SLOTS, SOCKETS, COPYRIGHT])?;
        let joints = sections.reader(JOINTS)?.list(Joint::read)?;
        let morph_slots = sections.list(MORPH_SLOTS, |reader| {
            Ok(MorphSlot { skin: reader.text()?.to_owned(), name: reader.text()?.to_owned(), rest: reader.f32()? })
        })?;
        let copyright = sections.reader(COPYRIGHT).map_or(Ok(""), |mut reader| reader.text())?;
        let sockets = sections.list(SOCKETS, |reader| {
            Ok(Socket { name: reader.text()?.to_owned(), joint: reader.count()?, socket_to_joint: reader.transform()? })
        })?;
        Self::new(joints, morph_slots, copyright.to_owned())?.with_sockets(sockets)
    }

    /// The rig as a `.rig` file.
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = FileWriter::new(FileKind::Rig);
        file.section(JOINTS, |out| out.list(&self.joints, Joint::write));
        file.list(MORPH_SLOTS, &self.morph_slots, MorphSlot::write);
        file.list(SOCKETS, &self.sockets, |out, it| out.text(&it.name).count(it.joint).transform(&it.socket_to_joint));
        if !self.copyright.is_empty() {
            file.section(COPYRIGHT, |out| out.text(&self.copyright));
        }
        file.finish()
    }

    /// The hierarchy, parents first.
    #[inline]
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The first joint of that name.
    pub fn joint_named(&self, name: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.name == name)
    }

    /// The joint that has a humanoid role, by its VRM 1.0 name: `hips`, `head`, `leftFoot` and so on.
    pub fn joint_with_role(&self, role: &str) -> Option<usize> {
        self.joints.iter().position(|joint| joint.role == role && !role.is_empty())
    }

    /// A joint, its parent, and so on to the top.
    pub(crate) fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&below| self.joints[below].parent)
    }

    /// The attachment points.
    pub fn sockets(&self) -> &[Socket] {
        &self.sockets
    }

    /// The socket of that name.
    pub fn socket_named(&self, name: &str) -> Option<&Socket> {
        self.sockets.iter().find(|socket| socket.name == name)
    }

    /// The morph weights that clips can drive.
    #[inline]
    pub fn morph_slots(&self) -> &[MorphSlot] {
        &self.morph_slots
    }

    /// The notice of the source file; empty if it had none.
    pub fn copyright(&self) -> &str {
        &self.copyright
    }

    /// What its skins and clips know it by.
    #[inline]
    pub fn id(&self) -> RigId {
        self.id
    }

    /// Composes the hierarchy into one matrix per joint.
    ///
    /// # Panics
    /// If the pose is for a rig with fewer joints, or `joint_to_model` is shorter than the rig.
    pub fn local_to_model(&self, pose: &Pose, joint_to_model: &mut [Affine3A]) {
        self.hierarchy.whole.compose(&pose.joint_to_parent[..self.joints.len()], joint_to_model);
    }

    /// Composes again only a joint and all below it, after a change to their transforms.
    ///
    /// # Panics
    /// As [`local_to_model`](Self::local_to_model) does, or if there is no such joint.
    pub fn branch_to_model(&self, top: usize, pose: &Pose, joint_to_model: &mut [Affine3A]) {
        for joint in self.hierarchy.branch(top) {
            let local = pose.joint_to_parent[joint].to_affine();
            joint_to_model[joint] = self.joints[joint].parent.map_or(local, |parent| joint_to_model[parent] * local);
        }
    }

    pub(crate) fn rest_to_model(&self) -> Vec<Affine3A> {
        let mut joint_to_model = vec![Affine3A::IDENTITY; self.joints.len()];
        self.hierarchy.whole.compose(&self.rest.joint_to_parent, &mut joint_to_model);
        joint_to_model
    }
}
