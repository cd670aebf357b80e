use support::{Scratch, assert_mentions};

#[test]
fn the_published_schema_is_current() {
    let published = include_str!("../../docs/sinew.schema.json").replace("\r\n", "\n");
    let current = Scratch::new().succeeds(&["generate", "schema"]);
    assert!(published == current, "run `cargo run -- generate schema > docs/sinew.schema.json`");
}

#[test]
fn completions_and_the_man_page_know_the_commands_and_their_flags() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_mentions(&scratch.succeeds(&["generate", "completions", shell]), &["retarget", "depfile"]);
    }
    let page = scratch.json(&["generate", "man"]);
    assert_mentions(page["text"].as_str().unwrap(), &[".TH sinew 1", "SINEW RETARGET", r"\-\-depfile"]);
}
