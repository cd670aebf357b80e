//! From two files to a bone map for them.

use std::path::Path;

use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_io::import::{self, ImportOptions, Limits};
use sinew_rig::matching::anatomy::armatures::require_armatures;
use sinew_rig::matching::{MapDraft, Purpose, Rig, draft_map};

use super::Written;

/// How [`map`] reads, matches and writes.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct MapOptions {
    /// Match as `rebind` does, for a source that is an outfit
    #[cfg_attr(feature = "cli", arg(long))]
    pub outfit: bool,
    /// Replace the output if it exists
    #[cfg_attr(feature = "cli", arg(long))]
    pub force: bool,
    /// The character to use in a file that holds several: the name of its armature, top bone or mesh (may be repeated)
    #[cfg_attr(feature = "cli", arg(long = "armature", value_name = "NAME"))]
    pub armatures: Vec<String>,
    /// The limits on the size of both files.
    #[cfg_attr(feature = "cli", command(flatten))]
    pub limits: Limits,
}

/// Drafts a bone map, and writes it if there is an `output`.
///
/// A file that is there already may hold edits, so it is replaced only with `force`.
///
/// ```no_run
/// let draft = sinew::pipeline::map("walk.fbx".as_ref(), "hero.glb".as_ref(), None, &Default::default())?.value.report;
/// println!("{} matches are doubtful:\n{}", draft.doubtful.len(), draft.toml);
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn map(
    source: &Path,
    target: &Path,
    output: Option<&Path>,
    options: &MapOptions,
) -> Result<Warned<Written<MapDraft>>> {
    let mut reading = ImportOptions::within(&options.limits);
    (reading.parts.textures, reading.armatures) = (false, options.armatures.clone());
    let Warned { value: scenes, mut warnings } = import::read_all(&[source.to_owned(), target.to_owned()], &reading)?;
    require_armatures(&options.armatures, &scenes)?;
    for (scene, which) in scenes.iter().zip(["source", "target"]) {
        warnings
            .extend(Rig::of(scene).skeleton.others.choice(which).unwrap_or_else(|it| Some(it.diagnostic().clone())));
    }
    let report = draft_map(&scenes[0], &scenes[1], if options.outfit { Purpose::Rebind } else { Purpose::Retarget });
    if let Some(path) = output {
        if !options.force && path.is_file() && *files::read(path)? != *report.toml.as_bytes() {
            let error = Error::new("output-exists", "the file is there already, and may hold edits");
            return Err(error.help("give another name, or replace it with `--force`").in_file(path));
        }
        let inputs: Vec<_> = scenes.into_iter().flat_map(|scene| scene.sources).collect();
        files::write_all(&[OutputFile { path: path.to_owned(), bytes: report.toml.clone().into_bytes() }], &inputs)?;
    }
    Ok(Warned { value: Written { report, files: output.into_iter().map(Path::to_owned).collect() }, warnings })
}
