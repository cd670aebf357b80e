//! A clip as an encoder describes it. Games do not need this module.

use glam::{DQuat, DVec3};

pub use super::basis::{Basis, basis, principal_axes};
pub use super::bits::signed_width;
use super::{CURVES, Curve, EVENTS, Event, HEAD, KEYS, LOOP, TIMES, Timeline, blocks, tracks};
use crate::container::FileWriter;
use crate::error::{Result, require};
use crate::{FileKind, Rig};

/// The most frames in a block.
pub const BLOCK_FRAMES: usize = 16;
/// The most channels in one clip.
pub const MAX_CHANNELS: usize = 65528;

/// One animated scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Channel {
    /// The group of eight that its coefficients are packed with.
    pub group: u16,
    /// The code of what one unit of its coefficients is worth: see [`step_size`].
    pub step: u8,
}

/// What a channel's step code stands for: four sizes to each doubling.
#[inline]
pub fn step_size(code: u8) -> f32 {
    f32::from_bits((u32::from(code) << 21) + ((127 - 48) << 23))
}

/// What a block's gain code stands for: 32 factors to each doubling, and 1 for 192.
#[inline]
pub fn gain_factor(code: u8) -> f32 {
    f32::from_bits((u32::from(code) << 18) + ((127 - 6) << 23))
}

/// A [`Fixed`] multiple stays below this, so that it fits the format's widest constant of 31 bits.
const MAX_MULTIPLE: f64 = 1e9;

/// Three fixed-point constants, held as whole multiples of a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fixed {
    pub(super) multiples: [i32; 3],
    pub(super) exponent: u8,
}

impl Fixed {
    /// The cheapest constants that are each within `tolerance` of these, or else the closest.
    pub fn near(value: DVec3, tolerance: f64) -> Self {
        let mut nearest = Self::default();
        for exponent in (0..64).rev() {
            let multiples = (value / Self::unit(exponent)).round();
            if (nearest.value() - value).abs().max_element() <= tolerance
                || multiples.abs().max_element() >= MAX_MULTIPLE
            {
                break;
            }
            nearest = Self { multiples: multiples.as_ivec3().to_array(), exponent };
        }
        nearest
    }

    #[inline]
    fn unit(exponent: u8) -> f64 {
        f64::from_bits((u64::from(exponent) + 1023 - 40) << 52)
    }

    /// The constants.
    #[inline]
    pub fn value(self) -> DVec3 {
        DVec3::from_array(self.multiples.map(f64::from)) * Self::unit(self.exponent)
    }

    /// Whether all three are 0.
    pub fn is_zero(self) -> bool {
        self.multiples == [0; 3]
    }
}

/// The unit quaternion of three stereographic (modified Rodrigues) parameters.
#[inline]
pub fn rotation_from(parameters: DVec3) -> DQuat {
    let square = parameters.length_squared();
    DQuat::from_vec4((2.0 * parameters).extend(1.0 - square) / (1.0 + square))
}

/// The inverse of [`rotation_from`]. The numbers grow without limit as `w` nears −1.
#[inline]
pub fn parameters_of(rotation: DQuat) -> DVec3 {
    rotation.xyz() / (1.0 + rotation.w)
}

/// How a joint's rotation is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rotation {
    /// It stays at rest.
    #[default]
    Rest,
    /// `rest * centre * axes * channels * axes⁻¹`, each but the first through [`rotation_from`].
    Centred {
        /// The centre of its rotations, relative to its rest pose.
        centre: Fixed,
        /// Lines the channels up with the motion.
        axes: Fixed,
        /// A missing one is 0.
        channels: [Option<Channel>; 3],
        /// Whether each frame holds until the next.
        stepped: bool,
    },
    /// A whole quaternion, for a joint that rotates too far for three parameters.
    Spinning {
        /// x, y, z and w.
        channels: [Channel; 4],
        /// Whether each frame holds until the next.
        stepped: bool,
    },
}

/// A translation, a scale or a morph weight: `rest + offset + channels`. The default stays at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector {
    /// A morph weight uses only the first, of this and of the channels.
    pub offset: Fixed,
    /// A missing one is 0.
    pub channels: [Option<Channel>; 3],
    /// Whether the first channel is the only one, and is added to all three components.
    pub uniform: bool,
    /// Whether each frame holds until the next.
    pub stepped: bool,
}

/// What a clip does to one joint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct JointTracks {
    pub rotation: Rotation,
    pub translation: Vector,
    pub scale: Vector,
}

/// What a clip does to a rig.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracks {
    /// One per joint.
    pub joints: Vec<JointTracks>,
    /// One per morph slot.
    pub morphs: Vec<Vector>,
}

impl Tracks {
    /// Every channel, in the order of the file.
    pub fn channels_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        let joints = self.joints.iter_mut().flat_map(|JointTracks { rotation, translation, scale }| {
            let (centred, spinning): (&mut [_], &mut [_]) = match rotation {
                Rotation::Rest => (&mut [], &mut []),
                Rotation::Centred { channels, .. } => (channels, &mut []),
                Rotation::Spinning { channels, .. } => (&mut [], channels),
            };
            let optional = centred.iter_mut().chain(&mut translation.channels).chain(&mut scale.channels);
            spinning.iter_mut().chain(optional.flatten())
        });
        joints.chain(self.morphs.iter_mut().flat_map(|morph| &mut morph.channels).flatten())
    }
}

/// The values of every channel over a run of frames.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// The code of a factor on every step: see [`gain_factor`].
    pub gain: u8,
    /// For each channel in the order of the file, the weight of each vector of the [`basis`].
    pub coefficients: Vec<[i32; BLOCK_FRAMES]>,
}

/// All that goes into a `.clip` file.
#[derive(Clone, Debug)]
pub struct ClipData<'a> {
    /// The name in the source file.
    pub name: &'a str,
    /// When the frames are.
    pub timeline: &'a Timeline,
    /// Whether it repeats.
    pub loops: bool,
    /// What the channels mean.
    pub tracks: Tracks,
    /// The frames in every block but the last, which has those that remain.
    pub block_frames: usize,
    /// In order of time.
    pub blocks: &'a [Block],
    /// In order of time.
    pub events: &'a [Event<'a>],
    /// In any order.
    pub curves: &'a [Curve<'a>],
}

impl ClipData<'_> {
    /// The clip as a `.clip` file. [`Clip::parse`](crate::Clip::parse) says whether it obeys the format.
    pub fn into_bytes(mut self, rig: &Rig) -> Result<Vec<u8>> {
        let mut groups = Vec::<Vec<usize>>::new();
        let mut channels = 0;
        for channel in self.tracks.channels_mut() {
            groups.resize(groups.len().max(usize::from(channel.group) + 1), Vec::new());
            groups[usize::from(channel.group)].push(channels);
            channels += 1;
        }
        require(channels <= MAX_CHANNELS, "more than 65528 numbers change over the clip")?;
        require((1..=BLOCK_FRAMES).contains(&self.block_frames), "a block's length is not valid")?;
        require(self.blocks.iter().all(|block| block.coefficients.len() == channels), "a block lacks a channel")?;

        let mut file = FileWriter::new(FileKind::Clip);
        let keys = blocks::write(self.blocks, self.timeline.frame_count(), self.block_frames, &groups);
        file.section(KEYS, |out| out.raw(&keys));
        file.section(HEAD, |out| {
            self.timeline.write(rig.id().write(out).text(self.name));
            out.u8(self.block_frames as u8).count(groups.len()).raw(&tracks::write(&self.tracks, groups.len()))
        });
        file.list(TIMES, self.timeline.times(), |out, &time| out.floats(&[time]));
        if self.loops {
            file.section(LOOP, |out| out);
        }
        file.list(EVENTS, self.events, Event::write);
        file.list(CURVES, self.curves, Curve::write);
        file.finish()
    }
}
