use std::fmt;

use serde::Serialize;

use crate::compress::PackReport;
use crate::diagnostic::{listed, printable};
use crate::edit::EditReport;
use crate::fitting::{DressedOutfit, FitReport};
use crate::pipeline::MotionReport;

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
    /// How each outfit and part was rebound and fitted.
    pub outfits: Vec<DressedOutfit>,
    /// How each file of clips was retargeted.
    pub clips: Vec<ClipSourceReport>,
    /// What its `edit` options cost.
    pub edits: EditReport,
    /// The body in its outfits, and then each named look.
    pub looks: Vec<LookReport>,
    /// The sizes and errors of its native files, if it has any.
    pub packed: Option<PackReport>,
}

/// One look of a character.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LookReport {
    /// `None` for the body in its outfits alone.
    pub name: Option<String>,
    /// Its measures, if `fit-check` asks for them.
    pub fit: Option<FitReport>,
}

/// How the clips of one file were retargeted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClipSourceReport {
    /// The file.
    pub file: String,
    /// What its clips are called on the character.
    pub names: Vec<String>,
    /// Its bones, and how its clips came out.
    #[serde(flatten)]
    pub motion: MotionReport,
}

impl BuildReport {
    /// Whether every limit that the manifest sets was met.
    pub fn passed(&self) -> bool {
        let looks = self.characters.iter().flat_map(|character| &character.looks);
        let clips = self.characters.iter().flat_map(|character| &character.clips);
        looks.filter_map(|look| look.fit.as_ref()).all(|fit| fit.missed.is_empty())
            && clips.filter_map(|source| source.motion.retargeted.as_ref()).all(|report| report.passed())
    }
}

impl fmt::Display for BuildReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in &self.characters {
            writeln!(out, "{}", printable(&character.name))?;
            for outfit in &character.outfits {
                writeln!(out, "  {}", outfit.rebound.summary())?;
                outfit.steps().try_for_each(|step| writeln!(out, "    {}", printable(&step)))?;
            }
            for ClipSourceReport { file, names, motion } in &character.clips {
                let bones =
                    motion.retargeted.as_ref().map_or(motion.translation_modes.len(), |report| report.bones.len());
                writeln!(out, "  {}", printable(&format!("{file}: {bones} bones matched, for {}", listed(names))))?;
                for failed in motion.retargeted.iter().filter(|report| !report.passed()) {
                    failed.to_string().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
                }
            }
            character.edits.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))?;
            for LookReport { name, fit } in &character.looks {
                name.iter().try_for_each(|name| writeln!(out, "  look `{}`", printable(name)))?;
                fit.iter()
                    .try_for_each(|fit| fit.to_string().lines().try_for_each(|line| writeln!(out, "    {line}")))?;
            }
        }
        Ok(())
    }
}
