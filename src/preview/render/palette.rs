//! Quantises a GIF's colours, by repeatedly splitting the cluster with the largest variance.

use glam::{UVec3, Vec3};
use sinew_core::parallel::Parallel;

use super::canvas::{Canvas, Rgb};

/// Bits per channel of the histogram. It keeps the table of nearest colours to 256 KB.
const BITS: u32 = 6;
/// One of a GIF's 256 is kept for transparency.
const COLORS: usize = 255;
/// Per channel, the weight of an error. The eye is most sensitive to green, and least to blue.
const CHANNEL_WEIGHTS: Vec3 = Vec3::new(0.85, 1.1, 0.65);
/// An ordered dither, in steps of a byte. It is the same in every frame, so that still parts do not crawl.
const BAYER: [[i8; 4]; 4] = [[-3, 1, -2, 2], [3, -1, 3, -1], [-2, 2, -3, 1], [3, 0, 2, -1]];
/// A colour within this many steps of a palette entry is not dithered, so that the backdrop stays flat.
const UNDITHERED_ERROR: u8 = 2;

pub(super) struct Palette {
    pub colors: Vec<Rgb>,
    /// Per cell of the colour cube.
    nearest: Vec<u8>,
}

/// A colour and its weight.
type Sample = (Vec3, f32);

fn cell_of(color: Rgb) -> usize {
    color.iter().fold(0, |cell, &channel| cell << BITS | usize::from(channel >> (8 - BITS)))
}

impl Palette {
    pub(super) fn of(images: &[Canvas]) -> Self {
        let mut cells = vec![(glam::U64Vec3::ZERO, 0u64); 1 << (3 * BITS)];
        for &color in images.iter().flat_map(|image| &image.pixels) {
            let (sum, count) = &mut cells[cell_of(color)];
            (*sum, *count) = (*sum + glam::U64Vec3::from(color.map(u64::from)), *count + 1);
        }
        // Weighted by the square root of its count, so that a small bright detail is not lost against the backdrop.
        let sample = |(sum, count): (glam::U64Vec3, u64)| {
            (sum.as_vec3() / count as f32 * CHANNEL_WEIGHTS, (count as f32).sqrt())
        };
        let mut clusters = vec![Cluster::new(cells.into_iter().filter(|cell| cell.1 > 0).map(sample).collect())];
        while clusters.len() < COLORS {
            let worst = (0..clusters.len()).max_by(|&a, &b| clusters[a].error().total_cmp(&clusters[b].error()));
            let Some(halves) = worst.and_then(|worst| Some((worst, clusters[worst].split()?))) else { break };
            let (worst, [lower, upper]) = halves;
            clusters[worst] = lower;
            clusters.push(upper);
        }

        let nearest = |cell: u32| {
            let steps = UVec3::new(cell >> (2 * BITS), cell >> BITS, cell) & ((1 << BITS) - 1);
            // The middle of the cell.
            let color = ((steps << (8 - BITS)).as_vec3() + 1.5) * CHANNEL_WEIGHTS;
            // Floats that are not negative sort as their bits do.
            (0..clusters.len()).min_by_key(|&it| clusters[it].mean.distance_squared(color).to_bits()).unwrap_or(0) as u8
        };
        Self {
            nearest: (0..1u32 << (3 * BITS)).par_map(nearest),
            colors: clusters
                .iter()
                .map(|cluster| (cluster.mean / CHANNEL_WEIGHTS).round().to_array().map(|it| it as u8))
                .collect(),
        }
    }

    /// The index of a colour for each pixel.
    pub(super) fn indices(&self, image: &Canvas) -> Vec<u8> {
        let rows = image.pixels.chunks_exact(image.size.x as usize).zip(BAYER.iter().cycle());
        let dithered = rows.flat_map(|(row, offsets)| row.iter().zip(offsets.iter().cycle()));
        let index = |(&color, &offset): (&Rgb, &i8)| {
            let plain = self.nearest[cell_of(color)];
            let is_close =
                self.colors[usize::from(plain)].iter().zip(color).all(|(own, it)| own.abs_diff(it) <= UNDITHERED_ERROR);
            if is_close { plain } else { self.nearest[cell_of(color.map(|it| it.saturating_add_signed(offset)))] }
        };
        dithered.map(index).collect()
    }
}

/// Colours that one entry of the palette stands for.
struct Cluster {
    samples: Vec<Sample>,
    mean: Vec3,
    /// The weighted sum of squared errors, per channel.
    variance: Vec3,
}

impl Cluster {
    fn new(samples: Vec<Sample>) -> Self {
        let total: f32 = samples.iter().map(|(_, weight)| weight).sum();
        let mean = samples.iter().map(|(color, weight)| color * weight).sum::<Vec3>() / total;
        let variance = samples.iter().map(|(color, weight)| (color - mean) * (color - mean) * weight).sum();
        Self { samples, mean, variance }
    }

    fn error(&self) -> f32 {
        self.variance.element_sum()
    }

    /// Cuts it at its mean, across the channel that varies most.
    fn split(&self) -> Option<[Self; 2]> {
        let channel = self.variance.max_position();
        let (lower, upper): (Vec<Sample>, Vec<Sample>) =
            self.samples.iter().partition(|it| it.0[channel] < self.mean[channel]);
        (!lower.is_empty() && !upper.is_empty()).then(|| [lower, upper].map(Self::new))
    }
}
