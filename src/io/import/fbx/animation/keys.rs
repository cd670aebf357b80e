//! A curve's keys as the file stores them: in parallel arrays, or before 7.0 in one mixed list.

use std::sync::Arc;

use sinew_core::diagnostic::Result;

use crate::import::fbx::damaged;
use crate::import::fbx::records::{Record, Value};

pub(super) const CONSTANT: u32 = 0x2;
pub(super) const LINEAR: u32 = 0x4;
pub(super) const CUBIC: u32 = 0x8;
/// On a constant key.
pub(super) const HOLDS_NEXT: u32 = 0x100;
pub(super) const TCB: u32 = 0x200;
pub(super) const USER: u32 = 0x400;
pub(super) const CLAMPED: u32 = 0x1000;
pub(super) const TIME_INDEPENDENT: u32 = 0x2000;
pub(super) const PROGRESSIVE: u32 = 0x4000;
const RIGHT_WEIGHTED: u32 = 0x100_0000;
const NEXT_LEFT_WEIGHTED: u32 = 0x200_0000;

/// The tangent weight that makes a Bézier segment a Hermite one.
pub(super) const DEFAULT_TANGENT_WEIGHT: f32 = 1.0 / 3.0;

/// Describes the segment that starts at a key.
#[derive(Clone, Copy)]
pub(super) struct KeyAttributes {
    pub flags: u32,
    /// The slopes at its two ends, or the parameters from which slopes are computed.
    pub data_slots: [f32; 3],
    pub weights: [f32; 2],
}

impl KeyAttributes {
    pub const LINEAR: Self = Self::plain(LINEAR);

    const fn plain(flags: u32) -> Self {
        Self { flags, data_slots: [0.0; 3], weights: [DEFAULT_TANGENT_WEIGHT; 2] }
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn is_cubic(&self) -> bool {
        self.has(CUBIC) && !self.has(CONSTANT)
    }

    fn unpack(flags: u32, [first, second, third, _]: [f32; 4]) -> Self {
        let weight = |flag: u32, shift: u32| {
            if flags & flag == 0 { DEFAULT_TANGENT_WEIGHT } else { f32::from((third.to_bits() >> shift) as u16) / 1e4 }
        };
        Self {
            flags,
            data_slots: [first, second, third],
            weights: [weight(RIGHT_WEIGHTED, 0), weight(NEXT_LEFT_WEIGHTED, 16)],
        }
    }
}

pub(super) struct StoredKeys {
    pub values: Vec<f32>,
    /// Each with the number of keys in a row that share it.
    pub attributes: Vec<(KeyAttributes, usize)>,
    /// Present if the times had to be decoded along with the rest.
    ticks: Option<Vec<i64>>,
}

impl StoredKeys {
    /// Whether a curve with keys is constant but for rounding, in which case its times need not be read.
    pub fn is_constant(&self) -> bool {
        let is_flat = |attributes: &KeyAttributes| !attributes.is_cubic() || attributes.data_slots[..2] == [0.0; 2];
        let rounding = 2.0 * f32::EPSILON * self.values[0].abs();
        self.values.iter().all(|&value| (value - self.values[0]).abs() <= rounding)
            && (self.values.len() < 2 || self.attributes.iter().all(|(attributes, _)| is_flat(attributes)))
    }
}

/// Reads the curves of one take, most of which have the same key times as the one before.
pub(super) struct KeyReader<'a> {
    version: u32,
    ticks_per_second: f64,
    last_times: Option<(&'a Record<'a>, Arc<[f64]>)>,
}

impl<'a> KeyReader<'a> {
    pub fn new(version: u32, ticks_per_second: f64) -> Self {
        Self { version, ticks_per_second, last_times: None }
    }

    pub fn keys(&self, curve: &Record) -> Result<StoredKeys> {
        if let Some(list) = curve.child("Key") {
            let version = curve.field("KeyVer").and_then(Value::number).unwrap_or(4005);
            return mixed_list(list, version).ok_or_else(|| damaged("a list of keys cannot be decoded"));
        }
        let values = curve.array("KeyValueFloat")?;
        if values.len() < 2 {
            return Ok(StoredKeys { values, attributes: Vec::new(), ticks: None });
        }
        let holds_bit_patterns =
            self.version >= 7200 && curve.child("KeyAttrDataFloat").is_some_and(Record::is_integer_text);
        let data = if holds_bit_patterns {
            curve.array::<i64>("KeyAttrDataFloat")?.into_iter().map(|bits| f32::from_bits(bits as u32)).collect()
        } else {
            curve.array::<f32>("KeyAttrDataFloat")?
        };
        let data = data.as_chunks().0.iter().copied().chain(std::iter::repeat([0.0; 4]));
        let runs =
            curve.array::<i32>("KeyAttrFlags")?.into_iter().zip(data).zip(curve.array::<i32>("KeyAttrRefCount")?);
        let attributes =
            runs.map(|((flags, data), count)| (KeyAttributes::unpack(flags as u32, data), count.max(0) as usize));
        Ok(StoredKeys { values, attributes: attributes.collect(), ticks: None })
    }

    /// In seconds, one per value.
    pub fn times(&mut self, curve: &'a Record<'a>, keys: &StoredKeys) -> Result<Arc<[f64]>> {
        let seconds = |ticks: &[i64]| ticks.iter().map(|&tick| tick as f64 / self.ticks_per_second).collect();
        let times: Arc<[f64]> = match (&keys.ticks, curve.child("KeyTime"), &self.last_times) {
            (Some(ticks), ..) => seconds(ticks),
            (_, Some(record), Some((last, times))) if record.is_stored_like(last) => times.clone(),
            _ => seconds(&curve.array("KeyTime")?),
        };
        self.last_times = curve.child("KeyTime").map(|record| (record, times.clone()));
        if times.len() != keys.values.len() {
            return Err(damaged("a curve's times and values differ in number"));
        }
        if !times.is_sorted() {
            return Err(damaged("a curve's keys are out of order"));
        }
        Ok(times)
    }
}

/// Reads `time, value, mode…` to the end of the list.
fn mixed_list(list: &Record, version: i32) -> Option<StoredKeys> {
    let (mut ticks, mut values, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
    let mut items = list.values();
    while let Some(time) = items.next() {
        ticks.push(time.number()?);
        values.push(items.next()?.number()?);
        let key = match items.next()?.letter()? {
            b'L' => KeyAttributes::LINEAR,
            b'C' if version > 4003 && items.next()?.letter()? == b'n' => KeyAttributes::plain(CONSTANT | HOLDS_NEXT),
            b'C' => KeyAttributes::plain(CONSTANT),
            b'U' => cubic_key(&mut items, version)?,
            _ => return None,
        };
        attributes.push((key, 1));
    }
    Some(StoredKeys { values, attributes, ticks: Some(ticks) })
}

fn cubic_key<'a>(items: &mut impl Iterator<Item = Value<'a>>, version: i32) -> Option<KeyAttributes> {
    let mut key = KeyAttributes::plain(CUBIC | TIME_INDEPENDENT | PROGRESSIVE);
    let (ignored_numbers, weight_groups) = match items.next()?.letter()? {
        b's' | b'b' => {
            key.flags = CUBIC | USER;
            key.data_slots = [items.next()?.number()?, items.next()?.number()?, 0.0];
            (0, usize::from(version > 4003))
        }
        b'a' => (0, usize::from(version > 4004)),
        b'p' | b'q' => (2, 1 + usize::from(version > 4004)),
        b't' => (3, 0),
        b'd' => (1, 1),
        _ => return None,
    };
    for _ in 0..ignored_numbers {
        items.next()?;
    }
    for _ in 0..weight_groups {
        let stated = match items.next()?.letter()? {
            b'n' | b'c' => 0..0,
            b'a' => 0..2,
            b'r' => 0..1,
            b'l' => 1..2,
            _ => return None,
        };
        for weight in &mut key.weights[stated] {
            *weight = items.next()?.number()?;
        }
    }
    Some(key)
}
