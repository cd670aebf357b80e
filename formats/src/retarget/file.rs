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
/// A joint's *turn* is its rotation away from its rig's base pose. Turns and places are in the source's model space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// From the source's model space to the target's.
    pub facing: Quat,
    /// A transform for each of the source's joints.
    pub source_base: Vec<Transform>,
    /// The target's pose that stands for that one.
    pub target_base: Vec<Transform>,
    /// One for each of the target's joints, after those of its parent and its holder.
    pub steps: Vec<Step>,
}

/// What drives one joint of the target.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The joint.
    pub joint: usize,
    /// `None` keeps the base pose's rotation on its parent.
    pub turn: Option<Turn>,
    /// `None` keeps the base pose's translation on its parent.
    pub place: Option<Place>,
}

/// A turn that lies between those of two joints of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Turn {
    /// They may be the same.
    pub leads: [usize; 2],
    /// How much of the way to the second.
    pub share: f32,
    /// If not zero, a unit vector: only the roll about it is shared.
    pub roll_axis: Vec3,
    /// Multiplies the result on the right.
    pub correction: Quat,
}

/// A place that is a sum.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The target's joint whose place it starts from, or else the origin.
    pub holder: Option<usize>,
    /// The constant part.
    pub offset: Vec3,
    /// The parts that move.
    pub pulls: Vec<Pull>,
}

/// What one joint of the source adds to a place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pull {
    /// The source's joint.
    pub joint: usize,
    /// Multiplies its place, axis by axis.
    pub weight: Vec3,
    /// Is rotated by its turn.
    pub lever: Vec3,
}

impl Recipe {
    /// Reads a `.bonemap` file that was written for these two rigs.
    pub fn parse(bytes: &[u8], source: &Rig, target: &Rig) -> Result<Self> {
        let sections = Sections::parse(bytes, FileKind::BoneMap, &[HEAD, BASES, STEPS])?;
        let (mut head, mut bases) = (sections.reader(HEAD)?, sections.reader(BASES)?);
        source.id().check(&mut head)?;
        target.id().check(&mut head)?;
        let recipe = Self {
            facing: rotation(&mut head)?,
            source_base: bases.list(Reader::transform)?,
            target_base: bases.list(Reader::transform)?,
            steps: sections.list(STEPS, Step::read)?,
        };
        recipe.check(source, target).map(|()| recipe)
    }

    /// The recipe as a `.bonemap` file, if it obeys the format.
    pub fn to_bytes(&self, source: &Rig, target: &Rig) -> Result<Vec<u8>> {
        let mut file = FileWriter::new(FileKind::BoneMap);
        file.section(HEAD, |out| target.id().write(source.id().write(out)).floats(self.facing.as_ref()));
        file.section(BASES, |out| {
            out.list(&self.source_base, Writer::transform).list(&self.target_base, Writer::transform)
        });
        file.list(STEPS, &self.steps, Step::write);
        let bytes = file.finish()?;
        Self::parse(&bytes, source, target).map(|_| bytes)
    }

    fn check(&self, source: &Rig, target: &Rig) -> Result<()> {
        let (sources, joints) = (source.joints().len(), target.joints());
        let counts = [self.source_base.len(), self.target_base.len(), self.steps.len()];
        require(counts == [sources, joints.len(), joints.len()], "a list is not as long as its rig")?;
        let mut is_done = vec![false; joints.len()];
        for step in &self.steps {
            require(is_done.get(step.joint) == Some(&false), "a joint has two steps, or is not in the rig")?;
            let needed = [joints[step.joint].parent, step.place.as_ref().and_then(|place| place.holder)];
            let is_ready = needed.into_iter().flatten().all(|joint| is_done.get(joint) == Some(&true));
            require(is_ready, "a step comes before one that it needs")?;
            let pulls = step.place.iter().flat_map(|place| &place.pulls).map(|pull| pull.joint);
            let mut leads = step.turn.iter().flat_map(|turn| turn.leads).chain(pulls);
            require(leads.all(|joint| joint < sources), "a step follows a joint that the source lacks")?;
            is_done[step.joint] = true;
        }
        Ok(())
    }
}

fn rotation(reader: &mut Reader) -> Result<Quat> {
    let rotation = Quat::from_array(reader.floats()?);
    require(rotation.is_normalized(), "a rotation is not a unit quaternion").map(|()| rotation)
}

impl Step {
    fn read(reader: &mut Reader) -> Result<Self> {
        let joint = reader.count()?;
        let turn = reader.flag()?.then(|| Turn::read(reader)).transpose()?;
        Ok(Self { joint, turn, place: reader.flag()?.then(|| Place::read(reader)).transpose()? })
    }

    fn write<'w>(out: &'w mut Writer, step: &Self) -> &'w mut Writer {
        out.count(step.joint).u8(step.turn.is_some().into());
        if let Some(Turn { leads: [first, second], share, roll_axis, correction }) = step.turn {
            out.count(first).count(second).floats(&[share]).floats(roll_axis.as_ref()).floats(correction.as_ref());
        }
        out.u8(step.place.is_some().into());
        if let Some(place) = &step.place {
            out.index(place.holder).floats(place.offset.as_ref()).list(&place.pulls, |out, pull| {
                out.count(pull.joint).floats(pull.weight.as_ref()).floats(pull.lever.as_ref())
            });
        }
        out
    }
}

impl Turn {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (leads, share, roll_axis) = ([reader.count()?, reader.count()?], reader.f32()?, reader.vec3()?);
        require((0.0..=1.0).contains(&share), "a share is not between 0 and 1")?;
        require(roll_axis == Vec3::ZERO || roll_axis.is_normalized(), "an axis is not a unit vector")?;
        Ok(Self { leads, share, roll_axis, correction: rotation(reader)? })
    }
}

impl Place {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (holder, offset) = (reader.index()?, reader.vec3()?);
        let pulls = reader.list(|it| Ok(Pull { joint: it.count()?, weight: it.vec3()?, lever: it.vec3()? }))?;
        Ok(Self { holder, offset, pulls })
    }
}
