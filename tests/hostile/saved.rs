use support::{Scratch, as_saved};

/// Runs `command` on `text` and on each saved form of it, with `{}` standing for the file, and compares `out.glb`.
fn assert_same_result(scratch: &Scratch, extension: &str, text: &str, command: &[&str]) {
    let result = |name: String, bytes: &[u8]| {
        scratch.write(&name, bytes);
        let args: Vec<_> = command.iter().map(|&word| if word == "{}" { &name } else { word }).collect();
        scratch.succeeds(&[&args[..], &["-o", "out.glb"]].concat());
        scratch.read("out.glb")
    };
    let expected = result(format!("歩く é 1.{extension}"), text.as_bytes());
    for (index, bytes) in as_saved(text).iter().enumerate() {
        assert!(result(format!("歩く é 1.{}", extension.to_uppercase()), bytes) == expected, "form {index}");
    }
}

fn text_of(scratch: &Scratch, name: &str) -> String {
    String::from_utf8(scratch.read(name)).unwrap()
}

#[test]
fn bvh_and_gltf_read_the_same_however_they_were_saved() {
    let scratch = Scratch::with_samples();
    for extension in ["bvh", "gltf"] {
        let name = format!("plain.{extension}");
        scratch.succeeds(&["convert", "walk.glb", "-o", &name]);
        assert_same_result(&scratch, extension, &text_of(&scratch, &name), &["convert", "{}"]);
    }
}

#[test]
fn so_does_a_bone_map() {
    let (scratch, text) = (Scratch::with_samples(), "# Tête\n[target.rest.bones]\nHead = [0, 0, 10]\n");
    assert_same_result(&scratch, "toml", text, &["retarget", "walk.glb", "--to", "walk.glb", "--map", "{}"]);
}
