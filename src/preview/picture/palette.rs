//! Chooses the colours of a GIF, and finds the nearest.

use glam::{UVec3, Vec3};
use sinew_core::parallel::Parallel;

use super::canvas::{Canvas, Rgb};

/// Colours are told apart by this many bits a channel.
const BITS: u32 = 6;
/// One of a GIF's 256 is kept for "as in the frame before".
const COLORS: usize = 255;
/// The eye minds an error in green most, and in blue least.
const EMPHASIS: Vec3 = Vec3::new(0.85, 1.1, 0.65);
/// A dither that is the same in every frame, so that still parts do not crawl.
const BAYER: [[i8; 4]; 4] = [[-3, 1, -2, 2], [3, -1, 3, -1], [-2, 2, -3, 1], [3, 0, 2, -1]];

pub(super) struct Palette {
    pub colors: Vec<Rgb>,
    /// Per cell of the colour cube.
    nearest: Vec<u8>,
}

/// A colour, and how much it matters.
type Sample = (Vec3, f32);

fn cell_of(color: Rgb) -> usize {
    color.iter().fold(0, |cell, &channel| cell << BITS | usize::from(channel >> (8 - BITS)))
}

impl Palette {
    pub(super) fn of(pictures: &[Canvas]) -> Self {
        let mut cells = vec![(glam::U64Vec3::ZERO, 0u64); 1 << (3 * BITS)];
        for &color in pictures.iter().flat_map(|picture| &picture.pixels) {
            let (sum, count) = &mut cells[cell_of(color)];
            (*sum, *count) = (*sum + glam::U64Vec3::from(color.map(u64::from)), *count + 1);
        }
        // By the root of its count, so that a small bright detail holds its own against the backdrop.
        let sample =
            |(sum, count): (glam::U64Vec3, u64)| (sum.as_vec3() / count as f32 * EMPHASIS, (count as f32).sqrt());
        let mut groups = vec![Group::new(cells.into_iter().filter(|cell| cell.1 > 0).map(sample).collect())];
        while groups.len() < COLORS {
            let worst = (0..groups.len()).max_by(|&a, &b| groups[a].error().total_cmp(&groups[b].error()));
            let Some(halves) = worst.and_then(|worst| Some((worst, groups[worst].split()?))) else { break };
            let (worst, [lower, upper]) = halves;
            groups[worst] = lower;
            groups.push(upper);
        }

        let nearest = |cell: u32| {
            let steps = UVec3::new(cell >> (2 * BITS), cell >> BITS, cell) & ((1 << BITS) - 1);
            let color = ((steps << (8 - BITS)).as_vec3() + 1.5) * EMPHASIS;
            // Floats that are not negative sort as their bits do.
            (0..groups.len()).min_by_key(|&it| groups[it].mean.distance_squared(color).to_bits()).unwrap_or(0) as u8
        };
        Self {
            nearest: (0..1u32 << (3 * BITS)).par_map(nearest),
            colors: groups.iter().map(|group| (group.mean / EMPHASIS).round().to_array().map(|it| it as u8)).collect(),
        }
    }

    /// The index of a colour for each pixel.
    pub(super) fn indices(&self, picture: &Canvas) -> Vec<u8> {
        let rows = picture.pixels.chunks_exact(picture.size.x as usize).zip(BAYER.iter().cycle());
        let dithered = rows.flat_map(|(row, nudges)| row.iter().zip(nudges.iter().cycle()));
        let index = |(&color, &nudge): (&Rgb, &i8)| {
            let plain = self.nearest[cell_of(color)];
            // A colour that the palette has, such as the backdrop's, stays flat.
            let is_close = self.colors[usize::from(plain)].iter().zip(color).all(|(own, it)| own.abs_diff(it) <= 2);
            if is_close { plain } else { self.nearest[cell_of(color.map(|it| it.saturating_add_signed(nudge)))] }
        };
        dithered.map(index).collect()
    }
}

/// Colours that one entry of the palette stands for.
struct Group {
    samples: Vec<Sample>,
    mean: Vec3,
    /// The weighted sum of squared errors, per channel.
    spread: Vec3,
}

impl Group {
    fn new(samples: Vec<Sample>) -> Self {
        let total: f32 = samples.iter().map(|(_, weight)| weight).sum();
        let mean = samples.iter().map(|(color, weight)| color * weight).sum::<Vec3>() / total;
        let spread = samples.iter().map(|(color, weight)| (color - mean) * (color - mean) * weight).sum();
        Self { samples, mean, spread }
    }

    fn error(&self) -> f32 {
        self.spread.element_sum()
    }

    /// Cuts it at its mean, across the channel that varies most.
    fn split(&self) -> Option<[Self; 2]> {
        let channel = self.spread.max_position();
        let (lower, upper): (Vec<Sample>, Vec<Sample>) =
            self.samples.iter().partition(|it| it.0[channel] < self.mean[channel]);
        (!lower.is_empty() && !upper.is_empty()).then(|| [lower, upper].map(Self::new))
    }
}
