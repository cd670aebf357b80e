//! Compares two files.

use std::path::Path;

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::parallel;
use sinew_io::import::{ImportOptions, Limits};

use super::packed_set::read_whole;
use crate::diff::{DiffOptions, Difference};

/// Says what has changed from one file to another, of any formats. A difference is a finding, not an error.
///
/// A folder stands for the packed files in it, a `.rig` for itself and the skins and clips beside it that were packed
/// for it, and a `.skin` or `.clip` for itself and its rig.
///
/// ```no_run
/// # fn main() -> sinew::Result<()> {
/// let (limits, options) = Default::default();
/// let difference = sinew::pipeline::diff("body.fbx".as_ref(), "body.glb".as_ref(), &limits, &options)?.value;
/// assert!(difference.same, "{difference}");
/// # Ok(()) }
/// ```
pub fn diff(a: &Path, b: &Path, limits: &Limits, options: &DiffOptions) -> Result<Warned<Difference>> {
    let mut import = ImportOptions::within(limits);
    import.parts.textures = false;
    let (a, b) = parallel::join(|| read_whole(a, &import), || read_whole(b, &import));
    let Warned { value: scenes, warnings } = Warned::gather(vec![a, b])?;
    Ok(Warned { value: crate::diff::diff(&scenes[0], &scenes[1], options)?, warnings })
}
