//! The tasks that the manual shows. Most are benchmarks, or need a corpus, so for them only the arguments are checked.

use std::path::Path;

use clap::Parser;

use crate::Task;

#[test]
fn every_task_in_the_manual_is_understood_and_those_that_need_only_the_samples_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let text: String =
        pages.chain([root.join("samples/README.md")]).map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let (samples, mut ran) = (root.join("samples"), 0);
    for shown in text.split(['`', '\n']).filter_map(|piece| Some(piece.split_once("sinew-tools ")?.1)) {
        let words = shown.split_whitespace().skip_while(|&word| word == "--");
        let args = words.map(|word| if word == "FOLDER" { samples.to_str().unwrap() } else { word });
        let task = Task::try_parse_from(["sinew-tools"].into_iter().chain(args)).unwrap_or_else(|it| panic!("{it}"));
        if matches!(task, Task::CompareFbx(_)) {
            crate::run(task).unwrap();
            ran += 1;
        }
    }
    assert!(ran > 0);
}
