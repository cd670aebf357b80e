//! Puts channels into the groups of eight that share their bit widths.

use sinew_core::sort::sort_by_number;
use sinew_formats::clip::encoding::{Block, signed_width};

/// A long clip's groups are chosen from at most this many of its blocks, which bounds the time.
const MAX_SURVEYED_BLOCKS: usize = 48;
/// A group swaps channels with at most this many of those after it. They are sorted by size, so far ones seldom help.
const NEIGHBOURS: usize = 24;
/// The most passes over the groups, which bounds the time if swaps keep finding small savings.
const MAX_SWEEPS: usize = 6;

/// A width for each coefficient of each surveyed block.
type Widths = Vec<u8>;

struct Group {
    channels: Vec<usize>,
    /// For each of the channels, the widths that the others need.
    without: Vec<Widths>,
    bytes: u32,
}

fn bytes_for_both(a: &[u8], b: &[u8]) -> u32 {
    a.iter().zip(b).fold(0_u16, |sum, (&a, &b)| sum.wrapping_add(a.max(b).into())).into()
}

impl Group {
    fn new(channels: Vec<usize>, widths: &[Widths]) -> Self {
        let without = |left_out: usize| {
            let mut widest = vec![0; widths[left_out].len()];
            for &channel in channels.iter().filter(|&&channel| channel != left_out) {
                widest.iter_mut().zip(&widths[channel]).for_each(|(widest, &width)| *widest = width.max(*widest));
            }
            widest
        };
        let without: Vec<_> = channels.iter().map(|&channel| without(channel)).collect();
        Self { bytes: bytes_for_both(&without[0], &widths[channels[0]]), channels, without }
    }

    /// Makes the exchange of one channel that saves most, if any saves something.
    fn swap_best(&mut self, other: &mut Self, widths: &[Widths]) -> bool {
        let pairs = (0..self.channels.len()).flat_map(|own| (0..other.channels.len()).map(move |theirs| (own, theirs)));
        let bytes_after = |(own, theirs): (usize, usize)| {
            bytes_for_both(&self.without[own], &widths[other.channels[theirs]])
                + bytes_for_both(&other.without[theirs], &widths[self.channels[own]])
        };
        let best = pairs.map(|pair| (bytes_after(pair), pair)).min();
        let Some((_, (own, theirs))) = best.filter(|&(bytes, _)| bytes < self.bytes + other.bytes) else {
            return false;
        };
        std::mem::swap(&mut self.channels[own], &mut other.channels[theirs]);
        for group in [self, other] {
            *group = Self::new(std::mem::take(&mut group.channels), widths);
        }
        true
    }
}

/// Each channel's group. Channels start in order of size, and are then swapped to where their widths fit best.
pub(super) fn choose(blocks: &[Block], channels: usize) -> Vec<u16> {
    let surveyed = || blocks.iter().step_by(blocks.len().div_ceil(MAX_SURVEYED_BLOCKS).max(1));
    let widths_of =
        |channel: usize| surveyed().flat_map(|block| block.coefficients[channel].map(signed_width)).collect();
    let widths: Vec<Widths> = (0..channels).map(widths_of).collect();
    let mut largest_first: Vec<_> = (0..channels).collect();
    sort_by_number(&mut largest_first, |&channel| -f64::from(bytes_for_both(&widths[channel], &widths[channel])));
    let mut groups: Vec<_> = largest_first.chunks(8).map(|channels| Group::new(channels.to_vec(), &widths)).collect();
    for _ in 0..MAX_SWEEPS {
        let (mut rest, mut swapped) = (&mut groups[..], false);
        while let [group, others @ ..] = rest {
            others.iter_mut().take(NEIGHBOURS).for_each(|other| swapped |= group.swap_best(other, &widths));
            rest = others;
        }
        if !swapped {
            break;
        }
    }
    let mut group_of = vec![0; channels];
    for (index, group) in groups.iter().enumerate() {
        group.channels.iter().for_each(|&channel| group_of[channel] = index as u16);
    }
    group_of
}
