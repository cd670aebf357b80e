//! The manifests and commands that the manual shows, run in order in a copy of the samples.

use std::path::{Path, PathBuf};

use sinew_core::parallel::Parallel;
use support::Scratch;

/// Returns how many examples the page has.
fn run_examples(page: &Path) -> usize {
    let text = std::fs::read_to_string(page).unwrap();
    let (scratch, mut examples) = (Scratch::with_samples(), 0);
    for name in ["game/sinew.toml", "game/moves.glb"].into_iter().filter(|_| text.contains("samples/game")) {
        scratch.write(name, std::fs::read(support::sample(name)).unwrap());
    }
    for block in text.split("```").skip(1).step_by(2) {
        if let Some(manifest) = block.strip_prefix("toml").filter(|toml| toml.contains("body = ")) {
            scratch.write("sinew.toml", manifest);
            scratch.succeeds(&["build"]);
            examples += 1;
        }
        for line in block.lines().filter_map(|line| line.strip_prefix("sinew ")) {
            let words = line.split_whitespace().take_while(|word| !["#", ">"].contains(word));
            scratch.succeeds(&words.map(|word| word.trim_start_matches("samples/")).collect::<Vec<_>>());
            examples += 1;
        }
    }
    examples
}

#[test]
fn every_example_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> =
        docs.filter(|path| path.extension().is_some_and(|end| end == "md")).chain([root.join("README.md")]).collect();
    let examples: usize = pages.iter().par_map(|page| run_examples(page)).into_iter().sum();
    assert!(examples > pages.len());
}
