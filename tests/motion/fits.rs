use support::rigs::{ADULT, DWARF, Rig};
use support::{Scratch, assert_mentions};

#[test]
fn the_command_reports_every_file_and_fails_on_a_misfit() {
    let scratch = Scratch::new();
    scratch.export("adult.glb", &Rig::human(ADULT).scene());
    scratch.export("dwarf.glb", &Rig::human(DWARF).scene());
    assert_eq!(scratch.json(&["fits", "adult.glb", "adult.glb"])["fits"], true);
    let output = scratch.run(&["fits", "adult.glb", "dwarf.glb", "adult.glb"]);
    assert_eq!(output.status.code(), Some(1));
    let text = String::from_utf8(output.stdout).unwrap();
    assert_mentions(&text, &["dwarf.glb: does not fit", "`spine_05` is inserted above", "adult.glb: fits"]);
}
