//! From two packed rigs to a `.bonemap` file.

use std::path::{Path, PathBuf};

use sinew_anim::motion::BoneMapReport;
use sinew_anim::motion::bone_map::{self, Unpacked};
use sinew_anim::retarget::RetargetOptions;
use sinew_core::diagnostic::{Error, Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_formats::FileKind;
use sinew_io::import::{self, ImportOptions, Limits};

use super::Written;
use crate::maps;

/// Writes the map through which a game plays one rig's clips on another.
///
/// `source` and `target` are each a `.rig` file, with any of its `.skin` and `.clip` files. Skins give the bind pose
/// and the floor. The source's first clip gives its floor if it has no skin, and all its clips are used as a check.
///
/// ```no_run
/// let (source, target) = (["actor/walk.rig".into(), "actor/walk.clip".into()], ["hero/hero.rig".into()]);
/// let (output, limits, options) = ("actor-hero.bonemap".as_ref(), Default::default(), Default::default());
/// let written = sinew::pipeline::pack_bone_map(&source, &target, output, &limits, &options)?;
/// print!("{}", written.value);
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn pack_bone_map(
    source: &[PathBuf],
    target: &[PathBuf],
    output: &Path,
    limits: &Limits,
    options: &RetargetOptions,
) -> Result<Warned<Written<BoneMapReport>>> {
    if let Some(key) = options.key_for_clips() {
        return Err(Error::new("invalid-option", format!("`{key}` does not apply to a `.bonemap`"))
            .about(key)
            .help("a map has no IK and no clips to judge: leave it out"));
    }
    let mut warnings = Vec::new();
    let reading = ImportOptions::within(limits);
    let from = unpack(source, "source", &reading)?.drain_into(&mut warnings);
    let to = unpack(target, "target", &reading)?.drain_into(&mut warnings);
    let packed = bone_map::pack(&from, &to, &maps::load_for_retargeting(options)?)
        .map_err(|error| error.in_source_of(&from.scene))?;
    let (bytes, report) = packed.in_source_of(&from.scene).drain_into(&mut warnings);
    let inputs = [source, target, options.map.as_slice()].concat();
    files::write_all(&[OutputFile { path: output.to_owned(), bytes }], &inputs)?;
    Ok(Warned { value: Written { report, files: vec![output.to_owned()] }, warnings })
}

fn unpack(paths: &[PathBuf], which: &str, reading: &ImportOptions) -> Result<Warned<Unpacked>> {
    let path = paths.iter().find(|path| files::extension_of(path) == FileKind::Rig.extension()).ok_or_else(|| {
        Error::new("missing-rig", format!("a `.bonemap` joins two `.rig` files, and the {which} has none"))
            .help("write one with `sinew pack`, and name it here with its `.skin` files")
    })?;
    let scene = import::unpack(paths, reading)?;
    let rig = import::read_rig(path, &reading.limits)?;
    Ok(scene.map(|scene| Unpacked { rig, scene: scene.with_sources(vec![path.clone()]) }))
}
