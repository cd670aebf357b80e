//! `sinew preview`. The renderer's tests are beside its crate, and `tools/page/check` tests the page in a browser.

mod animation;
mod command;
#[path = "../../src/preview/tests/models.rs"]
mod models;

use image::RgbImage;
use support::Scratch;

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The sheet that these arguments give, from straight ahead unless they name a view, and with no labels.
fn sheet_of(scratch: &Scratch, arguments: &str) -> RgbImage {
    let view = if arguments.contains("--view") { "" } else { "--view 0:0" };
    scratch.succeeds(&words(&format!("preview {arguments} {view} --size 128x128 --no-labels -o out.png")));
    image::load_from_memory(&scratch.read("out.png")).unwrap().into_rgb8()
}
