//! The contents of a `.bonemap` file.

use glam::{Quat, Vec3};

use crate::bytes::{Reader, Writer};
use crate::container::{FileWriter, Sections, Tag};
use crate::error::{Result, require};
use crate::{FileKind, Rig, Transform};

const HEAD: Tag = *b"HEAD";
const BASES: Tag = *b"BASE";
const STEPS: Tag = *b"STEP";

/// How a pose of one rig becomes a pose of another, as a tool writes it. [`BoneMap`](super::BoneMap) plays it.
///
/// Rotations are deltas from a rig's base pose. They and the positions are in the source's model space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BoneMapFile {
    /// From the source's model space to the target's.
    pub facing: Quat,
    /// The source's base pose: a local transform for each joint.
    pub source_base: Vec<Transform>,
    /// The target's base pose.
    pub target_base: Vec<Transform>,
    /// One for each of the target's joints, after those of its parent and its anchor.
    pub steps: Vec<Step>,
}

/// What drives one joint of the target.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The joint.
    pub joint: usize,
    /// `None` keeps the base pose's local rotation.
    pub rotation: Option<RotationRule>,
    /// `None` keeps the base pose's local translation.
    pub position: Option<PositionRule>,
}

/// A rotation that is blended from those of two joints of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RotationRule {
    /// The two joints, which may be the same.
    pub drivers: [usize; 2],
    /// The weight of the second, from 0 to 1.
    pub weight: f32,
    /// Zero for a slerp, or a unit vector to blend only the twist about it.
    pub twist_axis: Vec3,
    /// Multiplies the result on the right.
    pub correction: Quat,
}

/// A position: an anchor's, plus a constant, plus terms that are linear in the source's pose.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PositionRule {
    /// The target's joint whose position it starts from, or else the origin.
    pub anchor: Option<usize>,
    /// The constant part.
    pub offset: Vec3,
    /// The parts that move.
    pub terms: Vec<PositionTerm>,
}

/// What one joint of the source adds to a position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PositionTerm {
    /// The source's joint.
    pub joint: usize,
    /// Multiplies its position, axis by axis.
    pub weight: Vec3,
    /// An offset that rotates with it.
    pub lever: Vec3,
}

impl BoneMapFile {
    /// Reads a `.bonemap` file that was written for these two rigs.
    pub fn parse(bytes: &[u8], source: &Rig, target: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::BoneMap, &[HEAD, BASES, STEPS])?;
        let (mut head, mut bases) = (sections.reader(HEAD)?, sections.reader(BASES)?);
        source.id().check(&mut head)?;
        target.id().check(&mut head)?;
        let file = Self {
            facing: unit_quaternion(&mut head)?,
            source_base: bases.list(Reader::transform)?,
            target_base: bases.list(Reader::transform)?,
            steps: sections.list(STEPS, Step::read)?,
        };
        file.check(source, target).map(|()| file)
    }

    /// The bytes of a `.bonemap` file, if the contents obey the format.
    pub fn to_bytes(&self, source: &Rig, target: &Rig) -> Result<Vec<u8>> {
        let mut writer = FileWriter::new(FileKind::BoneMap);
        writer.section(HEAD, |out| target.id().write(source.id().write(out)).floats(self.facing.as_ref()));
        writer.section(BASES, |out| {
            out.list(&self.source_base, Writer::transform).list(&self.target_base, Writer::transform)
        });
        writer.list(STEPS, &self.steps, Step::write);
        let bytes = writer.finish()?;
        Self::parse(&bytes, source, target).map(|_| bytes)
    }

    fn check(&self, source: &Rig, target: &Rig) -> Result<()> {
        let (sources, joints) = (source.joints().len(), target.joints());
        let counts = [self.source_base.len(), self.target_base.len(), self.steps.len()];
        require(counts == [sources, joints.len(), joints.len()], "a list is not as long as its rig")?;
        let mut is_done = vec![false; joints.len()];
        for step in &self.steps {
            require(is_done.get(step.joint) == Some(&false), "a joint has two steps, or is not in the rig")?;
            let needed = [joints[step.joint].parent, step.position.as_ref().and_then(|position| position.anchor)];
            let is_ready = needed.into_iter().flatten().all(|joint| is_done.get(joint) == Some(&true));
            require(is_ready, "a step comes before one that it needs")?;
            let terms = step.position.iter().flat_map(|position| &position.terms).map(|term| term.joint);
            let mut drivers = step.rotation.iter().flat_map(|rotation| rotation.drivers).chain(terms);
            require(drivers.all(|joint| joint < sources), "a step follows a joint that the source lacks")?;
            is_done[step.joint] = true;
        }
        Ok(())
    }
}

fn unit_quaternion(reader: &mut Reader) -> Result<Quat> {
    let value = Quat::from_array(reader.floats()?);
    require(value.is_normalized(), "a rotation is not a unit quaternion").map(|()| value)
}

impl Step {
    fn read(reader: &mut Reader) -> Result<Self> {
        let joint = reader.count()?;
        let rotation = reader.flag()?.then(|| RotationRule::read(reader)).transpose()?;
        Ok(Self { joint, rotation, position: reader.flag()?.then(|| PositionRule::read(reader)).transpose()? })
    }

    fn write<'w>(out: &'w mut Writer, step: &Self) -> &'w mut Writer {
        out.count(step.joint).u8(step.rotation.is_some().into());
        if let Some(RotationRule { drivers: [first, second], weight, twist_axis, correction }) = step.rotation {
            out.count(first).count(second).floats(&[weight]).floats(twist_axis.as_ref()).floats(correction.as_ref());
        }
        out.u8(step.position.is_some().into());
        if let Some(position) = &step.position {
            out.index(position.anchor).floats(position.offset.as_ref()).list(&position.terms, |out, term| {
                out.count(term.joint).floats(term.weight.as_ref()).floats(term.lever.as_ref())
            });
        }
        out
    }
}

impl RotationRule {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (drivers, weight, twist_axis) = ([reader.count()?, reader.count()?], reader.f32()?, reader.vec3()?);
        require((0.0..=1.0).contains(&weight), "a weight is not between 0 and 1")?;
        require(twist_axis == Vec3::ZERO || twist_axis.is_normalized(), "an axis is not a unit vector")?;
        Ok(Self { drivers, weight, twist_axis, correction: unit_quaternion(reader)? })
    }
}

impl PositionRule {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (anchor, offset) = (reader.index()?, reader.vec3()?);
        let terms = reader.list(|it| Ok(PositionTerm { joint: it.count()?, weight: it.vec3()?, lever: it.vec3()? }))?;
        Ok(Self { anchor, offset, terms })
    }
}
