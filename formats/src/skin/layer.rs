use std::ops::Range;

use super::SkinData;
use super::cover::{read_runs, write_runs};
use crate::bytes::{Reader, Writer};
use crate::error::{Result, require};

/// How a skin gives way to the other layers of a wardrobe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layer<'a> {
    /// The part that the skin belongs to. It is empty if the part has no layer.
    pub part: &'a str,
    /// One for each part that lies over or under it.
    pub corrections: Vec<Correction<'a>>,
}

/// What changes in a skin while another part is worn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Correction<'a> {
    /// That part's [`Layer::part`].
    pub worn_with: &'a str,
    /// The morph target that goes to weight 1, and presses the skin under that part or swells it over.
    pub morph: usize,
    /// The skin's own triangles that are hidden, counted as those of a [`Cover`](super::Cover) are.
    pub hidden: Vec<Range<u32>>,
}

impl<'a> Layer<'a> {
    pub(super) fn read(mut reader: Reader<'a>) -> Result<Self> {
        let part = reader.text()?;
        let corrections =
            reader.list(|it| Ok(Correction { worn_with: it.text()?, morph: it.count()?, hidden: read_runs(it)? }))?;
        Ok(Self { part, corrections })
    }

    pub(super) fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        out.text(self.part)
            .list(&self.corrections, |out, it| write_runs(out.text(it.worn_with).count(it.morph), &it.hidden))
    }

    pub(super) fn check(&self, skin: &SkinData) -> Result<()> {
        let is_sound = |it: &Correction| {
            let exists = |run: &Range<u32>| run.end as usize <= skin.triangle_count();
            !it.worn_with.is_empty() && it.morph < skin.morphs.len() && it.hidden.last().is_none_or(exists)
        };
        require(self.corrections.iter().all(is_sound), "a correction names what does not exist")
    }
}
