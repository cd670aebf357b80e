use std::fmt;

use serde::Serialize;

use crate::compress::PackReport;
use crate::diagnostic::{listed, printable};
use crate::edit::EditReport;
use crate::rebind::OutfitReport;
use crate::retarget::RetargetReport;

/// What [`build`](super::build) made. As text it is a summary; every bone's match is in the data.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct BuildReport {
    /// In the order of their names.
    pub characters: Vec<CharacterReport>,
}

/// How one character was built.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CharacterReport {
    /// Its name in the manifest.
    pub name: String,
    /// How each outfit was rebound.
    pub outfits: Vec<OutfitReport>,
    /// How each file of clips was retargeted.
    pub clips: Vec<ClipSourceReport>,
    /// What its `edit` options cost.
    pub edits: EditReport,
    /// The sizes and errors of its native files, if it has any.
    pub packed: Option<PackReport>,
}

/// How the clips of one file were retargeted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClipSourceReport {
    /// The file.
    pub file: String,
    /// Its bones and clips.
    #[serde(flatten)]
    pub retargeted: RetargetReport,
}

impl fmt::Display for BuildReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in &self.characters {
            writeln!(out, "{}", printable(&character.name))?;
            character.outfits.iter().try_for_each(|outfit| writeln!(out, "  {}", outfit.summary()))?;
            for ClipSourceReport { file, retargeted } in &character.clips {
                let (bones, clips) = (retargeted.bones.len(), listed(retargeted.clips.iter().map(|clip| &clip.name)));
                writeln!(out, "  {}", printable(&format!("{file}: {bones} bones matched, for {clips}")))?;
            }
            character.edits.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        Ok(())
    }
}
