//! Finished pixels, and the text on them.

use glam::UVec2;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::help;

pub(super) type Rgb = [u8; 3];

pub(super) const LINE_HEIGHT: u32 = RasterHeight::Size16.val() as u32;
pub(super) const LETTER_WIDTH: u32 = get_raster_width(FontWeight::Regular, RasterHeight::Size16) as u32;
/// Pixels between two frames.
const GUTTER: u32 = 2;
const GUTTER_COLOR: Rgb = [244, 245, 247];
/// Behind text. It is the backdrop's colour, so it shows only over a model.
const LABEL_BACKGROUND: Rgb = [203, 209, 216];
/// Out of 255: enough to read text by, while the model still shows.
const LABEL_OPACITY: u8 = 210;
/// The most pixels of one image, which then takes 300 MB.
const MAX_PIXELS: u64 = 100_000_000;

pub(super) struct Canvas {
    pub size: UVec2,
    pub pixels: Vec<Rgb>,
}

impl Canvas {
    /// The size of a table of frames, unless it is too large to draw.
    pub(super) fn table_size(frame: UVec2, columns: usize, rows: usize) -> Result<UVec2> {
        let side = |count: usize, frame: u32| count as u64 * u64::from(frame + GUTTER) - u64::from(GUTTER);
        let (width, height) = (side(columns, frame.x), side(rows, frame.y));
        if width.saturating_mul(height) > MAX_PIXELS || width.max(height) > u64::from(u16::MAX) {
            return Err(Error::new("picture-too-large", format!("the image would be {width} x {height} pixels"))
                .help(help!["ask for fewer clips, frames or views, or for a smaller ", Setting::SIZE]));
        }
        Ok(UVec2::new(width as u32, height as u32))
    }

    pub(super) fn new(size: UVec2) -> Self {
        Self { size, pixels: vec![GUTTER_COLOR; size.element_product() as usize] }
    }

    /// Puts a frame in its cell of a table.
    pub(super) fn paste(&mut self, frame: &Self, column: usize, row: usize) {
        let corner = UVec2::new(column as u32, row as u32) * (frame.size + GUTTER);
        let rows = self.pixels.chunks_exact_mut(self.size.x as usize).skip(corner.y as usize);
        for (to, from) in rows.zip(frame.pixels.chunks_exact(frame.size.x as usize)) {
            to[corner.x as usize..][..from.len()].copy_from_slice(from);
        }
    }

    pub(super) fn blend(&mut self, at: UVec2, color: Rgb, opacity: u8) {
        if at.cmplt(self.size).all() {
            for (old, new) in self.pixels[(at.y * self.size.x + at.x) as usize].iter_mut().zip(color) {
                *old = ((u32::from(*old) * u32::from(255 - opacity) + u32::from(new) * u32::from(opacity)) / 255) as u8;
            }
        }
    }

    /// Writes one line, which loses its middle if it would pass the right edge.
    pub(super) fn write(&mut self, corner: UVec2, text: &str, color: Rgb) {
        let max_letters = (self.size.x.saturating_sub(corner.x) / LETTER_WIDTH) as usize;
        let mut letters: Vec<_> = text.chars().collect();
        if letters.len() > max_letters && max_letters > 4 {
            letters.splice(max_letters / 2 - 1..letters.len() - (max_letters - max_letters / 2 - 1), ['.', '.']);
        }
        for y in corner.y..corner.y + LINE_HEIGHT {
            let across = corner.x.saturating_sub(2)..corner.x + LETTER_WIDTH * letters.len() as u32 + 2;
            across
                .filter(|_| !text.is_empty())
                .for_each(|x| self.blend(UVec2::new(x, y), LABEL_BACKGROUND, LABEL_OPACITY));
        }
        let glyph = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        for (column, glyph) in (0..).zip(letters.into_iter().filter_map(|it| glyph(it).or_else(|| glyph('?')))) {
            for (y, row) in (0..).zip(glyph.rows()) {
                for (x, &opacity) in (0..).zip(row.iter()) {
                    self.blend(corner + UVec2::new(column * LETTER_WIDTH + x, y), color, opacity);
                }
            }
        }
    }
}
