//! All the steps at once, for a preview.

use std::path::Path;

use sinew_core::diagnostic::{Result, Warned};

use super::{Assembled, Assembler, DressSpec, DressedBody, Reader, retarget_files};
use crate::pipeline::dependencies::DependencyLog;
use crate::pipeline::manifest::{Character, in_keys};

/// A character with all its clips, wearing everything at once. The scene's sources are all the files that were read,
/// and diagnostics name the manifest's keys. `folder` is the manifest's.
pub(in crate::pipeline) fn assemble(folder: &Path, character: &Character) -> Result<Warned<Assembled>> {
    let log = DependencyLog::recording();
    let assembled = run_steps(character, &Reader { folder, log: &log });
    let Warned { mut value, warnings } = assembled.map_err(|error| in_keys(error.diagnostic().clone()))?;
    value.scene.sources.extend(log.dependencies().opened.into_keys());
    Ok(Warned { value, warnings: warnings.into_iter().map(in_keys).collect() })
}

fn run_steps(character: &Character, reader: &Reader) -> Result<Warned<Assembled>> {
    let Warned { value: dressed, mut warnings } = DressSpec::showing(character, &|_| true).dress(reader)?;
    let target = dressed.clip_target(&character.wearables);
    let clips = retarget_files(&character.clips, target, reader, false)?.drain_into(&mut warnings);
    let DressedBody { scene, owners, .. } = dressed;
    let value = Assembler::of(character).all_clips(scene, &owners, clips)?.drain_into(&mut warnings);
    Ok(Warned { value, warnings })
}
