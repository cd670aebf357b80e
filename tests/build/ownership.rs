//! A build never destroys a file that it did not make.

use std::fs;

use support::{assert_mentions, warning_codes};

use super::*;

/// One character for each name, all of the same body.
fn manifest(output: &str, formats: &str, names: &[&str]) -> String {
    let characters: String = names.iter().map(|name| format!("characters.{name}.body = 'art/body.gltf'\n")).collect();
    format!("output = '{output}'\ndefaults.formats = [{formats}]\n{characters}")
}

fn project(output: &str, formats: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("sinew.toml", manifest(output, formats, &["hero"]));
    set_body(&scratch, 1);
    scratch
}

fn set_body(scratch: &Scratch, size: u8) {
    scratch.write("art/body.gltf", triangle(size));
}

/// Builds with these flags, and returns the code of the first job's error.
fn error_of(scratch: &Scratch, flags: &[&str]) -> Value {
    report_of(scratch, &[&["build"], flags].concat())["jobs"][0]["error"]["code"].clone()
}

/// The contents of the copies that builds have kept of the files that they replaced.
fn copies(scratch: &Scratch, output: &str) -> Vec<Vec<u8>> {
    let folder = format!("{output}/.sinew/replaced");
    contents(&scratch.path(&folder)).keys().map(|file| scratch.read(&format!("{folder}/{file}"))).collect()
}

/// Writes a file again as a copy or a checkout would, which loses its tag.
fn recreate(scratch: &Scratch, file: &str) {
    let bytes = scratch.read(file);
    remove(scratch, file);
    scratch.write(file, bytes);
}

#[test]
fn a_users_file_stays_until_it_is_taken_over_even_if_convert_wrote_it() {
    for output in [".", "art", "out"] {
        let (scratch, file) = (project(output, "'glb', 'fbx'"), format!("{output}/hero.glb"));
        scratch.succeeds(&["convert", "art/body.gltf", "--scale", "3", "-o", &file]);
        let own = scratch.read(&file);
        assert_mentions(&scratch.build_fails(), &["hero.glb", "no build is known to have made", "--take-over"]);
        assert_eq!(error_of(&scratch, &["--force"]), "output-exists");
        assert!(!scratch.path(&format!("{output}/hero.fbx")).exists(), "a job writes all of its outputs or none");

        scratch.write("sinew.toml", manifest(output, "'glb'", &["renamed"]));
        rebuilt(&scratch);
        assert!(scratch.read(&file) == own);

        scratch.write("sinew.toml", manifest(output, "'glb'", &["hero"]));
        assert_eq!(warning_codes(&scratch.json(&["build", "--take-over"])), ["replaced-file"]);
        assert_eq!(copies(&scratch, output), [own]);
        set_body(&scratch, 2);
        assert_eq!(rebuilt(&scratch), ["look:hero"]);
    }
}

#[test]
fn among_sources_a_file_that_has_the_outputs_bytes_is_used_but_not_owned() {
    let scratch = project("art", "'glb'");
    scratch.succeeds(&["build", "-o", "elsewhere"]);
    let own = scratch.read("elsewhere/hero.glb");
    if !keeps_tags(&scratch.write("art/hero.glb", &own)) {
        return;
    }
    assert_eq!([rebuilt(&scratch).len(), rebuilt(&scratch).len()], [1, 0]);
    set_body(&scratch, 2);
    assert_eq!(error_of(&scratch, &[]), "output-exists");
    scratch.write("sinew.toml", manifest("art", "'glb'", &["renamed"]));
    rebuilt(&scratch);
    assert!(scratch.read("art/hero.glb") == own);
}

#[test]
fn a_buffer_of_another_jobs_model_is_never_replaced_or_removed_whoever_made_it() {
    let scratch = project("out", "'gltf'");
    rebuilt(&scratch);
    scratch.write("out/source.gltf", scratch.read("out/hero.gltf"));
    let buffer = scratch.read("out/hero.bin");
    set_body(&scratch, 2);
    // The reader comes last; and the second one fails before it gets to the buffer.
    scratch.write("empty.glb", "");
    for reader in ["{ body = 'out/source.gltf' }", "{ body = 'empty.glb', outfits = ['out/source.gltf'] }"] {
        scratch.write("sinew.toml", format!("{}characters.z = {reader}", manifest("out", "'gltf'", &["hero"])));
        assert_eq!(error_of(&scratch, &["-j1"]), "output-is-input");
        assert_eq!(error_of(&scratch, &["--take-over"]), "output-is-input");
    }
    scratch.write("sinew.toml", "characters.y = { body = 'empty.glb', outfits = ['out/source.gltf'] }");
    scratch.build_fails();
    assert!(!scratch.path("out/hero.gltf").exists() && scratch.read("out/hero.bin") == buffer);

    recreate(&scratch, "out/hero.bin");
    scratch.write("sinew.toml", manifest("out", "'gltf'", &["hero"]) + "characters.z.body = 'out/source.gltf'");
    assert_eq!(error_of(&scratch, &["--job", "look:hero", "--take-over"]), "output-is-input");
    assert!(scratch.read("out/hero.bin") == buffer);
}

#[test]
fn an_edited_output_is_refused_among_sources_and_copied_aside_elsewhere() {
    let [among_sources, apart] = ["art", "out"].map(|output| {
        let scratch = project(output, "'glb'");
        rebuilt(&scratch);
        scratch.write(&format!("{output}/hero.glb"), "touched up");
        scratch
    });
    assert_mentions(&among_sources.build_fails(), &["hero.glb", "has been changed", "--take-over"]);
    assert_eq!(among_sources.read("art/hero.glb"), b"touched up");

    assert_eq!(warning_codes(&apart.json(&["build"])), ["replaced-file"]);
    assert_eq!(copies(&apart, "out"), [b"touched up"]);
    assert!(warning_codes(&apart.json(&["build"])).is_empty());
}

#[test]
fn either_the_cache_or_the_files_themselves_show_what_a_build_owns() {
    for output in ["art", "out"] {
        let (scratch, file) = (project(output, "'glb'"), format!("{output}/hero.glb"));
        let delete_cache = || fs::remove_dir_all(scratch.path(&format!("{output}/.sinew"))).unwrap();
        rebuilt(&scratch);
        recreate(&scratch, &file);
        set_body(&scratch, 2);
        rebuilt(&scratch);

        delete_cache();
        if keeps_tags(&scratch.path(&file)) {
            set_body(&scratch, 3);
        }
        rebuilt(&scratch);
        if output == "out" {
            // With neither, it is enough that the bytes are right.
            delete_cache();
            recreate(&scratch, &file);
            rebuilt(&scratch);
        }
        scratch.write("sinew.toml", manifest(output, "'glb'", &["renamed"]));
        assert_eq!(strings(&scratch.json(&["build"])["removed"]).len(), 1);
    }
}

#[test]
fn a_kill_between_a_record_and_its_output_leaves_the_old_output_owned() {
    let scratch = project("art", "'glb'");
    rebuilt(&scratch);
    let old = scratch.read("art/hero.glb");
    set_body(&scratch, 2);
    rebuilt(&scratch);
    remove(&scratch, "art/hero.glb");
    scratch.write("art/hero.glb", old);
    set_body(&scratch, 3);
    assert!(warning_codes(&scratch.json(&["build"])).is_empty());
}

#[test]
fn manifests_that_share_a_folder_neither_replace_nor_remove_each_others_outputs() {
    let scratch = project("out", "'glb'");
    rebuilt(&scratch);
    let made = scratch.read("out/hero.glb");
    scratch.write("other.toml", manifest("out", "'glb'", &["hero"]) + "import.scale = 2");
    let error = &report_of(&scratch, &["build", "other.toml"])["jobs"][0]["error"];
    assert_mentions(error["message"].as_str().unwrap(), &["sinew.toml` makes"]);

    // The character moves to the other manifest.
    scratch.write("other.toml", manifest("out", "'glb'", &["hero"]));
    scratch.succeeds(&["build", "other.toml"]);
    scratch.write("sinew.toml", manifest("out", "'glb'", &["villain"]));
    rebuilt(&scratch);
    assert!(scratch.read("out/hero.glb") == made);

    fs::rename(scratch.path("other.toml"), scratch.path("renamed.toml")).unwrap();
    set_body(&scratch, 2);
    scratch.succeeds(&["build", "renamed.toml"]);
}

#[cfg(unix)]
#[test]
fn links_and_the_files_behind_them_stay() {
    let scratch = project("out", "'glb'");
    rebuilt(&scratch);
    let made = scratch.read("out/hero.glb");
    fs::hard_link(scratch.path("out/hero.glb"), scratch.path("kept.glb")).unwrap();
    set_body(&scratch, 2);
    rebuilt(&scratch);

    for target in ["../nothing.glb", "../kept.glb"] {
        remove(&scratch, "out/hero.glb");
        std::os::unix::fs::symlink(target, scratch.path("out/hero.glb")).unwrap();
        assert_mentions(&scratch.build_fails(), &["a symbolic link"]);
    }
    scratch.write("sinew.toml", manifest("out", "'glb'", &["renamed"]));
    rebuilt(&scratch);
    assert!(scratch.path("out/hero.glb").is_symlink());
    scratch.write("sinew.toml", manifest("out", "'glb'", &["hero"]));
    scratch.succeeds(&["build", "--take-over"]);
    assert!(!scratch.path("out/hero.glb").is_symlink() && scratch.read("kept.glb") == made);
}

#[test]
fn a_job_alone_replaces_its_own_outputs_and_those_of_release_0_1_but_no_users_file() {
    let alone = ["build", "--job", "look:hero"];
    let scratch = project("art", "'glb'");
    scratch.succeeds(&["convert", "art/body.gltf", "--scale", "3", "-o", "art/hero.glb"]);
    assert_eq!(error_of(&scratch, &alone[1..]), "output-exists");
    remove(&scratch, "art/hero.glb");
    // As under a file that `sinew jobs` wrote, where a claim outlives the tag.
    fs::create_dir(scratch.path("art/.sinew")).unwrap();
    for size in [1, 2] {
        set_body(&scratch, size);
        assert!(warning_codes(&scratch.json(&alone)).is_empty());
        recreate(&scratch, "art/hero.glb");
    }

    let scratch = project("out", "'glb'");
    set_body(&scratch, 3);
    scratch.write("out/hero.glb", "from another program");
    assert_eq!(error_of(&scratch, &alone[1..]), "output-exists");
    scratch.write("out/hero.glb", include_bytes!("../frozen/version-1/built/kept.glb"));
    assert_eq!(warning_codes(&scratch.json(&alone)), ["replaced-file"]);
    set_body(&scratch, 2);
    assert!(warning_codes(&scratch.json(&alone)).is_empty());
}

#[test]
fn a_folder_that_release_0_1_built_is_still_the_manifests_own() {
    let (scratch, frozen) =
        (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/version-1/built"));
    let records = contents(&frozen.join(".sinew")).into_keys().map(|file| format!(".sinew/{file}"));
    for file in contents(&frozen).into_keys().chain(records) {
        scratch.write(&file, fs::read(frozen.join(&file)).unwrap());
    }
    scratch.write("triangle.gltf", triangle(2));
    scratch.write("sinew.toml", "output = '.'\ncharacters.kept = { body = 'triangle.gltf', formats = ['glb'] }");
    assert!(warning_codes(&scratch.json(&["build"])).is_empty());
    assert_eq!(scratch.list(""), [".sinew", "kept.glb", "sinew.toml", "triangle.gltf"]);
    assert_eq!(contents(&scratch.path(""))["kept.glb"], from_scratch(&scratch)["kept.glb"]);
}
