use std::ops::Range;

use super::SkinData;
use crate::bytes::{Reader, Writer};
use crate::error::{Error, Result};

/// Some triangles of another skin, which need not be drawn while this one is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cover<'a> {
    /// That skin's [`name`](SkinData::name).
    pub skin: &'a str,
    /// Its [`triangles_id`](SkinData::triangles_id).
    pub triangles_id: u32,
    /// In increasing order, counted through its primitives one after another.
    pub triangles: Vec<Range<u32>>,
}

impl<'a> Cover<'a> {
    /// Whether it was made for this skin.
    pub fn fits(&self, skin: &SkinData) -> bool {
        let exists = |run: &Range<u32>| run.end as usize <= skin.triangle_count();
        self.skin == skin.name && self.triangles_id == skin.triangles_id && self.triangles.last().is_none_or(exists)
    }

    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { skin: reader.text()?, triangles_id: reader.u32()?, triangles: read_runs(reader)? })
    }

    pub(super) fn write<'w>(out: &'w mut Writer, cover: &Self) -> &'w mut Writer {
        write_runs(out.text(cover.skin).u32(cover.triangles_id), &cover.triangles)
    }
}

pub(super) fn read_runs(reader: &mut Reader) -> Result<Vec<Range<u32>>> {
    let mut reached = 0_u32;
    let mut advance = |by: usize| {
        reached = reached.checked_add(by as u32).ok_or(Error::Malformed("a triangle's number is too large"))?;
        Ok(reached)
    };
    reader.list(|reader| Ok(advance(reader.count()?)?..advance(reader.count()?)?))
}

pub(super) fn write_runs<'w>(out: &'w mut Writer, runs: &[Range<u32>]) -> &'w mut Writer {
    out.count(runs.len());
    let mut reached = 0;
    for run in runs {
        out.count(run.start.saturating_sub(reached) as usize).count(run.len());
        reached = run.end;
    }
    out
}
