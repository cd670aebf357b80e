use sinew::Length;
use sinew::diff::{DiffOptions, diff};
use support::flags::{clip, waving_flag};
use support::{Scratch, assert_mentions, sample_scene};

#[test]
fn the_tolerance_and_allowed_changes_set_the_exit_code() {
    let scratch = Scratch::new();
    let mut moved = waving_flag();
    moved.nodes[2].rest.translation.y = 0.002;
    moved.clips.push(clip("furl", moved.clips[0].tracks.clone()));
    scratch.export("old.glb", &waving_flag());
    scratch.export("new.fbx", &moved);
    let run = |flags: &[&str]| scratch.run(&[&["diff", "old.glb", "new.fbx"], flags].concat());
    assert_mentions(
        &String::from_utf8_lossy(&run(&[]).stdout),
        &["different", "! rest pose: 2mm at `tip`", "! clip-added"],
    );
    assert_eq!(run(&["--tolerance", "3mm"]).status.code(), Some(1));
    assert_eq!(run(&["--tolerance", "1mm", "--allow", "clip-added"]).status.code(), Some(1));
    assert_eq!(run(&["--tolerance", "3mm", "--allow", "clip-added"]).status.code(), Some(0));
    assert_eq!(run(&["--allow", "clip-aded"]).status.code(), Some(2));
    assert_mentions(&scratch.fails(&["diff", "old.glb", "gone.glb"]), &["gone.glb", "does not exist"]);

    let mut options = DiffOptions::default();
    for metres in [-1.0, f64::NAN, 1e300] {
        options.tolerance = Some(Length::from_metres(metres));
        assert_eq!(diff(&moved, &moved, &options).unwrap_err().diagnostic().code, "bad-length");
    }
}

#[test]
fn samples_are_the_same_in_every_format() {
    let scratch = Scratch::with_samples();
    for name in ["body.fbx", "jacket.glb", "walk.fbx"] {
        for output in ["out.glb", "out.fbx"] {
            scratch.export(output, &sample_scene(name));
            assert_eq!(scratch.json(&["diff", name, output])["same"], true);
        }
    }
}

#[test]
fn one_path_stands_for_the_packed_files_that_belong_together() {
    let scratch = Scratch::with_samples();
    scratch.export("flag.glb", &waving_flag());
    scratch.succeeds(&["pack", "flag.glb", "-o", "packed"]);
    scratch.succeeds(&["diff", "flag.glb", "packed", "--tolerance", "5mm"]);
    scratch.succeeds(&["pack", "walk.glb", "-o", "packed"]);
    scratch.succeeds(&["diff", "flag.glb", "packed/flag.rig", "--tolerance", "5mm"]);
    scratch.succeeds(&["diff", "flag.glb", "packed/wave.clip", "--allow", "mesh-removed"]);
    scratch.write("packed/wave.clip", &scratch.read("packed/wave.clip")[..40]);
    assert_mentions(&scratch.fails(&["diff", "flag.glb", "packed/flag.rig"]), &["wave.clip"]);
}
