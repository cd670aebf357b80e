//! From a model file to a folder of native files.

use std::path::{Path, PathBuf};

use sinew_anim::retarget::stand_up_capture;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::files::{self, OutputFile};
use sinew_io::import::{self, ImportOptions};
use sinew_pack::{PackOptions, PackReport, Packed};

/// Reads a model and writes its rig, skins, textures and clips into a folder.
///
/// Given a `.rig` file, it packs the skins and clips for that, and writes no rig.
///
/// ```no_run
/// # fn main() -> sinew::Result<()> {
/// let (reading, options) = Default::default();
/// print!("{}", sinew::pipeline::pack("hero.glb".as_ref(), None, "packed".as_ref(), &reading, &options)?.value);
/// # Ok(()) }
/// ```
pub fn pack(
    input: &Path,
    rig: Option<&Path>,
    folder: &Path,
    reading: &ImportOptions,
    options: &PackOptions,
) -> Result<Warned<PackReport>> {
    options.check()?;
    let mut warnings = Vec::new();
    let existing = rig.map(|path| import::read_rig(path, &reading.limits)).transpose()?;
    let mut scene = import::read(input, reading)?.drain_into(&mut warnings);
    // Clips for a rig that exists must keep that rig's axes.
    warnings.extend(existing.is_none().then(|| stand_up_capture(&mut scene)).flatten());
    let packed = match &existing {
        Some(rig) => sinew_pack::pack_for_rig(&scene, rig, options),
        None => sinew_pack::pack(&scene, &files::stem_of(input), options),
    };
    let packed = packed.map_err(|error| error.in_file(input))?.in_file(input).drain_into(&mut warnings);
    scene.sources.extend(rig.map(Path::to_owned));
    Ok(Warned { value: write(packed, folder, &scene.sources)?, warnings })
}

/// Refuses to replace any of `inputs`.
pub(super) fn write(packed: Packed, folder: &Path, inputs: &[PathBuf]) -> Result<PackReport> {
    let outputs: Vec<_> =
        packed.files.into_iter().map(|file| OutputFile { path: folder.join(file.name), bytes: file.bytes }).collect();
    files::write_all(&outputs, inputs)?;
    Ok(packed.report)
}
