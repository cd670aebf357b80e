//! Packing a whole file against converting it to GLB.

use std::path::{Path, PathBuf};
use std::time::Instant;

use sinew::compress::PackOptions;
use sinew::import::{self, ImportOptions};
use sinew::{export, pipeline};

use crate::Result;

pub(super) fn run(models: &[&PathBuf]) -> Result<()> {
    let (folder, mut totals) = (tempfile::tempdir()?, [0.0; 2]);
    for model in models {
        let [convert, pack] = both(model, folder.path())?;
        println!("{}: convert {convert:.3} s, pack {pack:.3} s, {:.2} times", model.display(), pack / convert);
        totals = [totals[0] + convert, totals[1] + pack];
    }
    if !models.is_empty() {
        println!("packing: {:.2} times converting, in total", totals[1] / totals[0]);
    }
    Ok(())
}

fn both(model: &Path, folder: &Path) -> Result<[f64; 2]> {
    let reading = ImportOptions::default();
    let convert = seconds(|| export::write(&import::read(model, &reading)?.value, folder.join("out.glb")).map(drop))?;
    Ok([convert, seconds(|| pipeline::pack(model, None, folder, &reading, &PackOptions::default()).map(drop))?])
}

/// The quickest of three runs.
fn seconds(work: impl Fn() -> sinew::Result<()>) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |quickest, _| {
        let start = Instant::now();
        work()?;
        Ok(quickest.min(start.elapsed().as_secs_f64()))
    })
}
