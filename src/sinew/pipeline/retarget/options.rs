use std::str::FromStr;

use sinew_anim::motion::MotionOptions;
use sinew_anim::retarget::RetargetOptions;
use sinew_core::model::Clip;
use sinew_io::export::ExportOptions;
use sinew_io::import::ImportOptions;

#[cfg(feature = "cli")]
const NAMES: &str = "Clips and their names";

/// How [`retarget`](super::retarget) reads, retargets, names and writes clips.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct BatchOptions {
    /// For every source and target.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub retarget: RetargetOptions,
    /// For every clip.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Motion"))]
    pub motion: MotionOptions,
    /// Take only this clip (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "clip", value_name = "NAME", help_heading = NAMES))]
    pub clips: Vec<String>,
    /// Replace some text in each clip's name (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "OLD=NEW", allow_hyphen_values = true, help_heading = NAMES))]
    pub replace: Vec<Replacement>,
    /// Put this before each clip's name; {file} stands for the name of its source
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = NAMES))]
    pub prefix: Option<String>,
    /// Put this after each clip's name; {file} stands for the name of its source
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = NAMES))]
    pub suffix: Option<String>,
    /// Write each clip to a file of its own in the output folder, with the skeleton and no meshes
    #[cfg_attr(feature = "cli", arg(long, help_heading = NAMES))]
    pub split: bool,
    /// The kind of file to write into an output folder [default: glb]
    #[cfg_attr(feature = "cli", arg(long, value_name = "EXTENSION", value_parser = ["glb", "gltf", "vrm", "vrma", "fbx"], help_heading = NAMES))]
    pub format: Option<String>,
    /// For the targets, since a source's size and textures make no difference; with no targets, for the sources. `up` is
    /// always for the sources, and `armatures` for both.
    #[cfg_attr(
        feature = "cli",
        command(flatten, next_help_heading = "Reading files (--scale is for the target, --up for the source)")
    )]
    pub import: ImportOptions,
    /// For the output.
    #[cfg_attr(feature = "cli", command(flatten, next_help_heading = "Writing files"))]
    pub export: ExportOptions,
}

impl BatchOptions {
    /// Whether these clips' own names become those of files, and not names that the user chose with a replacement.
    pub(super) fn names_files_after(&self, clips: &[Clip]) -> bool {
        self.split && !clips.iter().any(|clip| self.replace.iter().any(|rule| clip.name.contains(&rule.old)))
    }

    pub(super) fn name_for(&self, clip: &str, file_stem: &str) -> String {
        let name = self.replace.iter().fold(clip.to_owned(), |name, rule| name.replace(&rule.old, &rule.new));
        let [prefix, suffix] =
            [&self.prefix, &self.suffix].map(|affix| affix.as_deref().unwrap_or_default().replace("{file}", file_stem));
        format!("{prefix}{name}{suffix}")
    }
}

/// Text to replace in a name, written `OLD=NEW`. `NEW` may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    old: String,
    new: String,
}

impl FromStr for Replacement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=') {
            Some((old, new)) if !old.is_empty() => Ok(Self { old: old.to_owned(), new: new.to_owned() }),
            _ => Err(format!("`{text}` does not say what to replace: write `OLD=NEW`")),
        }
    }
}
