//! With the real Ninja, Make and Cargo.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, SystemTime};

use support::{Scratch, assert_mentions};

use super::*;

/// If the tool is missing, the test says that it is skipped; or fails, where `CI` is set.
fn is_installed(tool: &str) -> bool {
    let version = Command::new(tool).arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let is_old_make = ["GNU Make 3", "GNU Make 4.0", "GNU Make 4.1", "GNU Make 4.2"]
        .iter()
        .any(|it| version.starts_with(it.as_bytes()));
    let is_usable = !version.is_empty() && !is_old_make;
    assert!(is_usable || std::env::var_os("CI").is_none(), "`{tool}` is missing or too old");
    if !is_usable {
        // Not `eprintln`, which the test harness would hide.
        let _ = writeln!(std::io::stderr(), "SKIPPED: `{tool}` is missing or too old");
    }
    is_usable
}

fn run(tool: &str, folder: &Path, args: &[&str]) -> Output {
    let output = Command::new(tool).args(args).current_dir(folder).env_remove("MAKEFLAGS").output().unwrap();
    // These tools go by times, so the next change has to come in a later tick of the file system's clock.
    std::thread::sleep(Duration::from_millis(30));
    output
}

fn times(folder: &Path) -> BTreeMap<String, SystemTime> {
    let files = if folder.exists() { contents(folder) } else { BTreeMap::new() }.into_keys();
    files.map(|file| (file.clone(), folder.join(file).metadata().unwrap().modified().unwrap())).collect()
}

/// Runs a tool that must succeed, and returns the files in `out` that it wrote.
fn written_by(tool: &str, folder: &Path, out: &Path) -> Vec<String> {
    let (before, output) = (times(out), run(tool, folder, &["-j2"]));
    assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    times(out).into_iter().filter(|(file, time)| before.get(file) != Some(time)).map(|(file, _)| file).collect()
}

fn follows_every_change(tool: &str, file: &str) {
    if !is_installed(tool) {
        return;
    }
    let scratch = project();
    scratch.succeeds(&["jobs", &format!("--{tool}"), file]);
    let build = || written_by(tool, &scratch.path(""), &scratch.path("out"));
    let clips_and_looks =
        || build().into_iter().filter(|it| it.ends_with(".clip") || it.ends_with(".glb")).collect::<Vec<_>>();
    build();
    assert_eq!(contents(&scratch.path("out")), from_scratch(&scratch));
    assert_eq!(build(), NONE);

    // This renames an output, since a packed texture has its checksum in its name.
    scratch.write("tops/red_cloth.png", png([99, 0, 0]));
    assert_eq!(clips_and_looks(), ["hero.red.glb"]);
    assert_eq!(build(), NONE);
    remove(&scratch, "tops/blue_cloth.png");
    assert_eq!(clips_and_looks(), ["hero.blue.glb"]);
    assert_eq!(build(), NONE);
    scratch.write("tops/textures/blue_cloth.png", png([0, 0, 99]));
    assert_eq!(clips_and_looks(), ["hero.blue.glb"]);

    scratch.write("sinew.toml", format!("{MANIFEST}pack.error = '1mm'"));
    assert_eq!(clips_and_looks(), ["hero/amble.clip", "hero/stroll.clip"]);
    add_clip(&scratch, "moves/plod.glb", "plod", 0.1);
    remove(&scratch, "moves/amble.glb");
    assert_eq!(clips_and_looks(), ["hero.blue.glb", "hero.glb", "hero.red.glb", "hero/plod.clip"]);
    remove(&scratch, "out/hero/stroll.clip");
    assert_eq!(build(), ["hero/stroll.clip"]);

    scratch.write("moves/bad.glb", "");
    assert!((0..2).all(|_| !run(tool, &scratch.path(""), &[]).status.success()));
    remove(&scratch, "moves/bad.glb");
    std::fs::remove_dir_all(scratch.path("out")).unwrap();
    build();
    assert_eq!(contents(&scratch.path("out")), from_scratch(&scratch));
    assert_eq!(build(), NONE);
}

#[test]
fn ninja_follows_every_change() {
    follows_every_change("ninja", "build.ninja");
}

#[test]
fn make_follows_every_change() {
    follows_every_change("make", "Makefile");
}

#[test]
fn odd_names_stay_names_and_the_build_file_may_lie_anywhere() {
    let odd = if cfg!(windows) {
        "-a $(b) #c %d;e=f &g 'h' [é] (i)"
    } else {
        "-a $(b) #c %d;e=f &g 'h' [é] \"j\":k|l`m` (i)"
    };
    for (tool, file) in
        [("ninja", "build.ninja"), ("make", "Makefile")].into_iter().filter(|(tool, _)| is_installed(tool))
    {
        let (scratch, folder, out) = (light_samples(), format!("./{odd}"), format!("./made {odd}"));
        let clip = format!("{folder}/moves/{odd}.glb");
        add_clip(&scratch, &clip, "../$x y", 0.1);
        add_clip(&scratch, &format!("{folder}/moves/unused.glb"), "unused", 0.1);
        let manifest = "[characters.'$a b']\nbody = '../body.glb'\nclips = ['moves/*']\npack.clips = ['*y']";
        scratch.write(&format!("{folder}/sinew.toml"), manifest);
        scratch.succeeds(&["jobs", &folder, "-o", &out, &format!("--{tool}"), &format!("some where/{file}")]);
        let build = || written_by(tool, &scratch.path("some where"), &scratch.path(&out));
        build();
        scratch.succeeds(&["build", &folder, "-o", "expected"]);
        assert_eq!(contents(&scratch.path(&out)), contents(&scratch.path("expected")));
        assert_eq!(build(), NONE, "{tool}");
        add_clip(&scratch, &clip, "../$x y", 0.2);
        assert_eq!(build(), ["_a b.glb", "_a b/__x y.clip"], "{tool}");
    }
}

#[test]
fn a_depfile_never_replaces_another_jobs_input() {
    let scratch = light_samples();
    scratch.write("sinew.toml", "[characters.hero]\nbody = 'body.glb'\nclips = ['walk.glb']");
    let walk = scratch.read("walk.glb");
    assert_mentions(&scratch.fails(&["build", "--job", "pack:hero", "--depfile", "walk.glb"]), &["one of the inputs"]);
    assert!(scratch.read("walk.glb") == walk);
}

#[test]
fn a_depfile_serves_a_rule_of_ones_own() {
    let command = format!("\"{}\" build --job look:hero:red --depfile deps/red.d", env!("CARGO_BIN_EXE_sinew"));
    let ninja =
        format!("rule r\n  command = {command}\n  depfile = deps/red.d\n  deps = gcc\nbuild out/hero.red.glb: r\n");
    let make = format!("out/hero.red.glb:\n\t{command}\n-include deps/red.d\n");
    for (tool, file, text) in [("ninja", "build.ninja", ninja), ("make", "Makefile", make)] {
        if !is_installed(tool) {
            continue;
        }
        let scratch = project();
        add_clip(&scratch, "moves/a $b #c.glb", "odd", 0.1);
        // Where there are no symbolic links to name it by, Ninja runs the job every time.
        let unspellable = if cfg!(unix) { "moves/it's a&b=c.glb" } else { "moves/plain.glb" };
        add_clip(&scratch, unspellable, "odder", 0.1);
        scratch.write(file, text);
        std::fs::create_dir(scratch.path("deps")).unwrap();
        let runs = || written_by(tool, &scratch.path(""), &scratch.path("out")).len();
        assert_eq!([runs(), runs()], [1, 0]);
        for (input, expected) in [("tops/blue_cloth.png", 0), ("tops/red_cloth.png", 1), ("moves/a $b #c.glb", 1)] {
            scratch.write(input, scratch.read(input));
            assert_eq!(runs(), expected, "{tool}, {input}");
        }
        scratch.write(unspellable, scratch.read(unspellable));
        assert_eq!([runs(), runs()], [1, 0], "{tool}");
        remove(&scratch, unspellable);
        remove(&scratch, "tops/red_cloth.png");
        assert_eq!([runs(), runs()], [1, 0]);
        scratch.write("tops/red_cloth.png", png([1, 1, 1]));
        assert_eq!([runs(), runs()], [1, 0]);
    }
}

#[test]
fn a_makefile_of_the_users_own_is_never_replaced() {
    let scratch = light_samples();
    scratch.write("Makefile", "all:\n");
    assert_mentions(&scratch.fails(&["jobs", "--make", "Makefile"]), &["did not write this file"]);
    assert_eq!(scratch.read("Makefile"), b"all:\n");

    // Its own is still its own with the line ends of Windows.
    scratch.write("sinew.toml", "characters.a = { body = 'body.glb', formats = ['glb'] }");
    scratch.succeeds(&["jobs", "--make", "sinew.mk"]);
    scratch.write("sinew.mk", String::from_utf8(scratch.read("sinew.mk")).unwrap().replace('\n', "\r\n"));
    scratch.succeeds(&["jobs", "--make", "sinew.mk"]);
}

#[test]
fn the_cargo_example_embeds_what_it_builds() {
    let (scratch, example) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples/cargo"));
    for file in ["Cargo.toml", "build.rs", "src/main.rs"] {
        scratch.write(file, std::fs::read(example.join(file)).unwrap());
    }
    scratch.export("assets/body.glb", &light("body.glb"));
    scratch.write("assets/sinew.toml", "characters.hero = { body = 'body.glb', clips = ['walk.glb'] }");
    let cargo_run = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["run", "-q", "--offline", "--target-dir", "target"]).current_dir(scratch.path(""));
        let output = cargo.env("SINEW", env!("CARGO_BIN_EXE_sinew")).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    for seconds in [0.1, 0.3] {
        add_clip(&scratch, "assets/walk.glb", "walk", seconds);
        scratch.succeeds(&["build", "assets", "-o", "expected"]);
        assert_mentions(&cargo_run(), &[&format!("the walk {} bytes", scratch.read("expected/hero/walk.clip").len())]);
    }
    scratch.write("assets/walk.glb", "");
    assert_mentions(&cargo_run(), &["the file is empty"]);
}
