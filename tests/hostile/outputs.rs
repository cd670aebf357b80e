#![cfg(target_os = "linux")]

use std::os::unix::fs::FileTypeExt;
use std::process::Command;

use support::{Scratch, assert_mentions};

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_pipe_is_not() {
    let scratch = Scratch::with_samples();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = scratch.command(&["skeleton", "body.glb"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["standard output"]);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = scratch.command(&["skeleton", "body.glb"]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn a_write_that_runs_out_of_room_keeps_the_old_outputs_and_leaves_no_new_ones() {
    let scratch = Scratch::with_samples();
    scratch.write("old/body.rig", "earlier");
    // The rig fits within this limit on a file's size, and the skin does not.
    let with_little_room = r#"trap "" XFSZ; ulimit -f 40; exec "$0" pack body.glb -o "$1""#;
    for folder in ["old", "new/deeper"] {
        let mut command = Command::new("sh");
        command.args(["-c", with_little_room, env!("CARGO_BIN_EXE_sinew"), folder]).current_dir(scratch.path(""));
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["Body.skin", "the disk has room"]);
    }
    assert_eq!((scratch.list("old"), scratch.read("old/body.rig")), (vec!["body.rig".into()], b"earlier".into()));
    assert!(!scratch.path("new").exists());
}

#[test]
fn an_output_never_takes_the_place_of_a_pipe() {
    let scratch = Scratch::with_samples();
    assert!(Command::new("mkfifo").arg(scratch.path("out.glb")).status().unwrap().success());
    assert_mentions(&scratch.fails(&["convert", "walk.glb", "-o", "out.glb"]), &["out.glb", "a pipe"]);
    assert!(scratch.path("out.glb").metadata().unwrap().file_type().is_fifo());
}
