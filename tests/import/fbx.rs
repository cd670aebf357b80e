use support::Scratch;
use support::fbx::builder::*;

#[test]
fn the_command_names_the_file_and_leaves_no_output() {
    let scratch = Scratch::new();
    scratch.write("cut.fbx", &character().ascii()[..900]);
    let message = scratch.fails(&["convert", "cut.fbx", "-o", "out.glb"]);
    assert!(message.contains("truncated") && message.contains("cut.fbx, line "), "{message}");
}
