//! The bit stream that says what a clip does to each joint and morph slot.

use super::bits::{BitReader, BitWriter, signed_width};
use super::encoding::{Channel, Fixed, JointTracks, Rotation, Tracks, Vector};
use crate::Rig;
use crate::error::{Error, Result};

/// What the first channel's step code is stored relative to.
const FIRST_STEP: u8 = 140;

fn group_bits(groups: usize) -> u32 {
    groups.next_power_of_two().ilog2()
}

pub(super) fn read(bytes: &[u8], rig: &Rig, groups: usize) -> Result<Tracks> {
    let mut input = Input { bits: BitReader::new(bytes), group_bits: group_bits(groups), step: FIRST_STEP };
    let mut joint =
        || Ok(JointTracks { rotation: input.rotation()?, translation: input.vector(3)?, scale: input.vector(3)? });
    let joints = rig.joints().iter().map(|_| joint()).collect::<Result<_>>()?;
    Ok(Tracks { joints, morphs: rig.morph_slots().iter().map(|_| input.vector(1)).collect::<Result<_>>()? })
}

pub(super) fn write(tracks: &Tracks, groups: usize) -> Vec<u8> {
    let mut output = Output { bits: BitWriter::default(), group_bits: group_bits(groups), step: FIRST_STEP };
    for joint in &tracks.joints {
        output.rotation(&joint.rotation);
        output.vector(&joint.translation, 3);
        output.vector(&joint.scale, 3);
    }
    tracks.morphs.iter().for_each(|morph| output.vector(morph, 1));
    output.bits.bytes
}

struct Input<'a> {
    bits: BitReader<'a>,
    group_bits: u32,
    step: u8,
}

impl Input<'_> {
    fn rotation(&mut self) -> Result<Rotation> {
        Ok(match self.bits.unsigned(2)? {
            0 => Rotation::Rest,
            3 => {
                let channels = [self.channel()?, self.channel()?, self.channel()?, self.channel()?];
                Rotation::Spinning { channels, stepped: self.bits.flag()? }
            }
            kind => {
                let centre = self.fixed(3)?;
                let axes = if kind == 2 { self.fixed(3)? } else { Fixed::default() };
                let (channels, stepped) = self.channels(3)?;
                Rotation::Centred { centre, axes, channels, stepped }
            }
        })
    }

    fn vector(&mut self, components: usize) -> Result<Vector> {
        if !self.bits.flag()? {
            return Ok(Vector::default());
        }
        let offset = self.fixed(components)?;
        let uniform = components == 3 && self.bits.flag()?;
        let (channels, stepped) = self.channels(if uniform { 1 } else { components })?;
        Ok(Vector { offset, channels, uniform, stepped })
    }

    fn fixed(&mut self, components: usize) -> Result<Fixed> {
        let mut fixed = Fixed::default();
        let width = self.bits.unsigned(5)?;
        if width > 0 {
            fixed.exponent = self.bits.unsigned(6)? as u8;
            for multiple in &mut fixed.multiples[..components] {
                *multiple = self.bits.signed(width)?;
            }
        }
        Ok(fixed)
    }

    fn channels(&mut self, components: usize) -> Result<([Option<Channel>; 3], bool)> {
        let mut channels = [None; 3];
        for channel in &mut channels[..components] {
            *channel = self.bits.flag()?.then(|| self.channel()).transpose()?;
        }
        Ok((channels, channels != [None; 3] && self.bits.flag()?))
    }

    fn channel(&mut self) -> Result<Channel> {
        let group = self.bits.unsigned(self.group_bits)? as u16;
        let step = i32::from(self.step) + self.bits.exp_golomb()?;
        self.step = step.try_into().map_err(|_| Error::Malformed("a step is out of range"))?;
        Ok(Channel { group, step: self.step })
    }
}

struct Output {
    bits: BitWriter,
    group_bits: u32,
    step: u8,
}

impl Output {
    fn rotation(&mut self, rotation: &Rotation) {
        match *rotation {
            Rotation::Rest => self.bits.put(0, 2),
            Rotation::Centred { centre, axes, channels, stepped } => {
                self.bits.put(if axes.is_zero() { 1 } else { 2 }, 2);
                self.fixed(centre, 3);
                if !axes.is_zero() {
                    self.fixed(axes, 3);
                }
                self.channels(&channels, stepped);
            }
            Rotation::Spinning { channels, stepped } => {
                self.bits.put(3, 2);
                channels.into_iter().for_each(|channel| self.channel(channel));
                self.bits.flag(stepped);
            }
        }
    }

    fn vector(&mut self, vector: &Vector, components: usize) {
        let at_rest = vector.offset.is_zero() && vector.channels == [None; 3];
        self.bits.flag(!at_rest);
        if !at_rest {
            self.fixed(vector.offset, components);
            if components == 3 {
                self.bits.flag(vector.uniform);
            }
            self.channels(&vector.channels[..if vector.uniform { 1 } else { components }], vector.stepped);
        }
    }

    fn fixed(&mut self, fixed: Fixed, components: usize) {
        let multiples = &fixed.multiples[..components];
        let width = multiples.iter().map(|&multiple| u32::from(signed_width(multiple))).max().unwrap_or(0);
        self.bits.put(width, 5);
        if width > 0 {
            self.bits.put(fixed.exponent.into(), 6);
            multiples.iter().for_each(|&multiple| self.bits.put(multiple as u32, width));
        }
    }

    fn channels(&mut self, channels: &[Option<Channel>], stepped: bool) {
        for &channel in channels {
            self.bits.flag(channel.is_some());
            channel.into_iter().for_each(|channel| self.channel(channel));
        }
        if channels.iter().any(Option::is_some) {
            self.bits.flag(stepped);
        }
    }

    fn channel(&mut self, channel: Channel) {
        self.bits.put(channel.group.into(), self.group_bits);
        self.bits.exp_golomb(i32::from(channel.step) - i32::from(self.step));
        self.step = channel.step;
    }
}
