//! The manifests and commands that the manual shows, run on the samples.

use std::path::Path;

use crate::support::Scratch;

const PAGES: [&str; 6] =
    ["README.md", "docs/commands.md", "docs/manifest.md", "docs/rebind.md", "docs/wardrobe.md", "docs/shaping.md"];

#[test]
fn every_example_runs() {
    for page in PAGES {
        let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
        let (scratch, mut examples) = (Scratch::with_samples(), 0);
        for block in text.split("```").skip(1).step_by(2) {
            if let Some(manifest) = block.strip_prefix("toml") {
                scratch.write("sinew.toml", manifest);
                scratch.succeeds(&["build"]);
                examples += 1;
            }
            for command in block.lines().filter_map(|line| line.strip_prefix("sinew ")) {
                scratch.succeeds(&command.split_whitespace().collect::<Vec<_>>());
                examples += 1;
            }
        }
        assert!(examples > 0, "{page} shows nothing to run");
    }
}
