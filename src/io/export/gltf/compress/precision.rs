//! How finely each kind of number is stored.

use rustc_hash::FxHashMap;
use sinew_core::model::{Influence, NodeId, Property};

/// Bits for each coordinate of an octahedral normal, which is then within about a degree.
pub(super) const NORMAL_BITS: i32 = 8;
/// The exponential filter's mantissa has 24 bits with its sign.
const MAX_MANTISSA: f64 = ((1 << 23) - 1) as f64;

pub(in crate::export::gltf) struct Precision {
    pub(super) meshes: Vec<MeshPrecision>,
    pub(super) tracks: Vec<ClipPrecision>,
}

/// Steps are given as powers of two.
#[derive(Clone, Copy)]
pub(super) struct MeshPrecision {
    pub(super) positions: i32,
    pub(super) morphs: i32,
    pub(super) uvs: i32,
    pub(super) weights: WeightSize,
}

#[derive(Clone, Copy)]
pub(super) enum WeightSize {
    Byte,
    Short,
    Float,
}

pub(super) type ClipPrecision = FxHashMap<(NodeId, Property), Rounding>;

#[derive(Clone, Copy)]
pub(super) enum Rounding {
    Exact,
    /// To multiples of this power of two.
    Fixed(i32),
    /// To this many bits for each of the three smallest components.
    Quaternion(i32),
}

impl Rounding {
    /// What a reader gets.
    pub(super) fn applied_to(self, values: &[f32]) -> Vec<f32> {
        match self {
            Self::Exact => values.to_vec(),
            Self::Fixed(exponent) => {
                let mut words: Vec<_> = values.iter().map(|&value| [fixed(value, exponent)]).collect();
                meshopt::decode_filter_exp(&mut words);
                words.into_iter().map(|[word]| f32::from_bits(word)).collect()
            }
            Self::Quaternion(bits) => {
                let mut keys = meshopt::encode_filter_quat(bytemuck::cast_slice(values), bits);
                meshopt::decode_filter_quat(&mut keys);
                keys.into_iter().flatten().map(|number| f32::from(number) / f32::from(i16::MAX)).collect()
            }
        }
    }
}

/// A number as the exponential filter has it. One that is too large for the step gets the finest that fits.
pub(super) fn fixed(value: f32, exponent: i32) -> u32 {
    let mantissa = |exponent: i32| (f64::from(value) * 2.0_f64.powi(-exponent)).round();
    let exponent = (exponent..i8::MAX.into()).find(|&it| mantissa(it).abs() <= MAX_MANTISSA).unwrap_or(exponent);
    (exponent as u32) << 24 | (mantissa(exponent) as i32 as u32 & 0xff_ffff)
}

/// A vertex's weights as whole numbers that add up to `total`.
pub(super) fn whole_weights(row: &[Influence], total: u32) -> Vec<u32> {
    let exact = |slot: usize| f64::from(row[slot].weight) * f64::from(total);
    let mut whole: Vec<_> = (0..row.len()).map(|slot| exact(slot) as u32).collect();
    for _ in whole.iter().sum::<u32>()..total {
        let short = |slot: usize| exact(slot) - f64::from(whole[slot]);
        let Some(slot) = (0..row.len()).rev().max_by(|&a, &b| short(a).total_cmp(&short(b))) else { break };
        whole[slot] += 1;
    }
    whole
}
