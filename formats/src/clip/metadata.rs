//! A clip's events and float curves.

use std::borrow::Cow;

use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// A named moment, such as a footstep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event<'a> {
    /// What a game knows it by.
    pub name: &'a str,
    /// Since the clip's first frame.
    pub seconds: f64,
}

impl<'a> Event<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { name: reader.text()?, seconds: reader.f64()? })
    }

    pub(super) fn write<'w>(out: &'w mut Writer, event: &Self) -> &'w mut Writer {
        out.text(event.name).f64(event.seconds)
    }
}

/// `period` is 0 for a clip that plays once.
pub(super) fn between<'e, 'a>(
    events: &'e [Event<'a>],
    period: f64,
    from: f64,
    to: f64,
) -> impl DoubleEndedIterator<Item = &'e Event<'a>> {
    // Numbers the events of every loop consecutively, so that spans which meet share no event and miss none.
    let count = events.len() as i64;
    let first_from = |seconds: f64| {
        let (cycle, within) = match (seconds.div_euclid(period) as i64, seconds.rem_euclid(period)) {
            _ if period == 0.0 => (0, seconds),
            (cycle, 0.0) => (cycle.saturating_sub(1), period),
            other => other,
        };
        let passed = events.partition_point(|event| event.seconds < within) as i64;
        cycle.saturating_mul(count).saturating_add(passed)
    };
    let first = if from == 0.0 && to > 0.0 { 0 } else { first_from(from) };
    // The comparison also fails for a time that is not a number.
    (first..if from < to { first_from(to) } else { first })
        .map(move |number| &events[number.rem_euclid(count) as usize])
}

/// A named number that changes linearly between its keys, which are stored exactly.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve<'a> {
    name: &'a str,
    keys: Cow<'a, [[u8; 8]]>,
}

fn time_and_value([a, b, c, d, value @ ..]: [u8; 8]) -> (f32, f32) {
    (f32::from_le_bytes([a, b, c, d]), f32::from_le_bytes(value))
}

impl<'a> Curve<'a> {
    /// A curve through at least one key of seconds and value, in order of time.
    #[doc(hidden)]
    pub fn new(name: &'a str, keys: impl IntoIterator<Item = (f32, f32)>) -> Result<Self> {
        let pack = |(time, value): (f32, f32)| u64::from(time.to_bits()) | u64::from(value.to_bits()) << 32;
        Self { name, keys: keys.into_iter().map(|key| pack(key).to_le_bytes()).collect() }.checked()
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Self { name: reader.text()?, keys: reader.buffer()?.as_chunks().0.into() }.checked()
    }

    pub(super) fn write<'w>(out: &'w mut Writer, curve: &Self) -> &'w mut Writer {
        out.text(curve.name).buffer(curve.keys.as_flattened())
    }

    fn checked(self) -> Result<Self> {
        let finite = self.keys().all(|(time, value)| time.is_finite() && value.is_finite());
        let ordered = self.keys().is_sorted_by_key(|(time, _)| time);
        require(finite && ordered && !self.keys.is_empty(), "a curve's keys are not valid").map(|()| self)
    }

    /// What a game looks it up by.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Each key's seconds since the clip's first frame, and its value.
    pub fn keys(&self) -> impl Iterator<Item = (f32, f32)> {
        self.keys.iter().copied().map(time_and_value)
    }

    /// The value at a time. The end keys hold beyond them.
    pub fn sample(&self, seconds: f64) -> f32 {
        let next = self.keys.partition_point(|&key| f64::from(time_and_value(key).0) <= seconds);
        let (start, from) = time_and_value(self.keys[next.saturating_sub(1)]);
        match self.keys.get(next).copied().map(time_and_value) {
            Some((end, to)) if next > 0 => from + (to - from) * ((seconds - f64::from(start)) as f32 / (end - start)),
            _ => from,
        }
    }
}
