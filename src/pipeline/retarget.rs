//! From a file of clips and a character to that character with the clips.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Error, Result, Warned, did_you_mean, listed, printable};
use crate::export;
use crate::import::{self, ImportOptions};
use crate::model::{Clip, Scene};
use crate::retarget::{RetargetOptions, RetargetReport, Retargeted};

/// What [`retarget`] did and wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RetargetFileReport {
    /// The bones and the clips.
    #[serde(flatten)]
    pub retargeted: RetargetReport,
    /// The output, and any files beside it.
    pub files: Vec<PathBuf>,
}

impl fmt::Display for RetargetFileReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.retargeted.fmt(out)?;
        self.files.iter().try_for_each(|file| writeln!(out, "wrote {}", printable(&file.display().to_string())))
    }
}

/// Writes the target with the source's clips: those that are named in `clips`, or all if none is.
///
/// The new clips come before the target's own, and replace any of the same name. `import_options` are for
/// the target, since the source's size and textures make no difference.
pub fn retarget(
    source: &Path,
    clips: &[String],
    target: &Path,
    output: &Path,
    import_options: &ImportOptions,
    options: &RetargetOptions,
) -> Result<Warned<RetargetFileReport>> {
    let mut warnings = Vec::new();
    let mut motion_only = ImportOptions::default();
    motion_only.parts.textures = false;
    let mut motion = import::read(source, &motion_only)?.drain_into(&mut warnings);
    keep_clips(&mut motion, clips).map_err(|error| error.in_file(source))?;
    let mut character = import::read(target, import_options)?.drain_into(&mut warnings);

    let Retargeted { clips, report } = crate::retarget::retarget(&motion, &character, options)
        .map_err(|error| error.at(format!("onto {}", target.display())).in_file(source))?
        .in_file(source)
        .drain_into(&mut warnings);
    warnings.extend(put_first(&mut character, clips).map(|warning| warning.in_file(target)));
    let files = export::write_sparing(&character, output, &[source.into(), target.into()])?.drain_into(&mut warnings);
    Ok(Warned { value: RetargetFileReport { retargeted: report, files }, warnings })
}

fn keep_clips(scene: &mut Scene, names: &[String]) -> Result<()> {
    if scene.clips.is_empty() {
        return Err(Error::new("no-clips", "the file has no clips to retarget")
            .help("give the file with the animation first, and the character after `--to`"));
    }
    if let Some(unknown) = names.iter().find(|&name| scene.clips.iter().all(|clip| clip.name != *name)) {
        return Err(Error::new("unknown-clip", format!("there is no clip named `{unknown}`"))
            .help(did_you_mean(unknown, scene.clips.iter().map(|clip| clip.name.as_str()))));
    }
    scene.clips.retain(|clip| names.is_empty() || names.contains(&clip.name));
    Ok(())
}

fn put_first(scene: &mut Scene, clips: Vec<Clip>) -> Option<Diagnostic> {
    let own = std::mem::replace(&mut scene.clips, clips);
    let (replaced, kept): (Vec<_>, _) =
        own.into_iter().partition(|old| scene.clips.iter().any(|new| new.name == old.name));
    scene.clips.extend(kept);
    let names = listed(replaced.iter().map(|clip| &clip.name));
    (!replaced.is_empty())
        .then(|| Diagnostic::new("clip-replaced", format!("new clips replace the target's own {names}")))
}
