use std::fs;

use support::{assert_mentions, warning_codes};

use super::*;

#[test]
fn each_kind_of_change_rebuilds_just_the_jobs_that_it_reaches() {
    let scratch = project();
    let all = [&LOOKS[..], &["pack:hero", AMBLE, STROLL]].concat();
    assert_eq!(rebuilt(&scratch), all);
    assert_eq!(rebuilt(&scratch), NONE);

    scratch.write("body.glb", scratch.read("body.glb"));
    scratch.write("sinew.toml", format!("# A comment.\n{MANIFEST}"));
    assert_eq!(rebuilt(&scratch), NONE, "only times and comments changed");

    scratch.write("tops/red_cloth.png", png([200, 0, 0]));
    assert_eq!(rebuilt(&scratch), ["look:hero:red", "pack:hero"]);
    add_clip(&scratch, "moves/amble.glb", "amble", 0.2);
    assert_eq!(rebuilt(&scratch), [&LOOKS[..], &[AMBLE]].concat());
    scratch.write("sinew.toml", format!("{MANIFEST}pack.error = '1mm'"));
    assert_eq!(rebuilt(&scratch), ["pack:hero", AMBLE, STROLL]);
    scratch.write("tops/blue.bin", [scratch.read("tops/blue.bin"), vec![0; 4]].concat());
    assert_eq!(rebuilt(&scratch), all, "every part affects the height of the floor");

    remove(&scratch, "out/hero/stroll.clip");
    scratch.write("out/hero.blue.glb", "spoilt");
    assert_eq!(rebuilt(&scratch), ["look:hero:blue", STROLL]);
    assert_eq!(contents(&scratch.path("out")), from_scratch(&scratch));
    assert_eq!(with_status(&scratch.json(&["build", "--force"]), "built"), all);
}

#[test]
fn a_bone_map_is_an_input_and_a_colour_does_not_rebuild_clips() {
    let scratch = light_samples();
    let manifest = |color: &str| {
        let outfit = format!("{{ file = 'jacket.glb', colors.0 = '{color}' }}");
        format!(
            "[characters.a]\nbody = 'body.glb'\noutfits = [{outfit}]\nclips = [{{ file = 'walk.glb', retarget.map = 'map.toml' }}]"
        )
    };
    scratch.write("sinew.toml", manifest("#f00"));
    scratch.write("map.toml", "[bones]");
    rebuilt(&scratch);
    scratch.write("map.toml", "[bones]\n# Nothing yet.");
    assert_eq!(rebuilt(&scratch), ["look:a", "clip:a:walk.glb"]);
    scratch.write("sinew.toml", manifest("#0f0"));
    assert_eq!(rebuilt(&scratch), ["look:a", "pack:a"]);
}

#[test]
fn a_missing_texture_is_warned_of_every_time_and_is_used_once_it_appears() {
    let scratch = project();
    remove(&scratch, "tops/red_cloth.png");
    for ran in [6, 0] {
        let report = scratch.json(&["build"]);
        assert_eq!((warning_codes(&report), with_status(&report, "built").len()), (vec!["missing-texture"], ran));
    }
    // First in a folder that was not there and in another case, and then where it outranks that one.
    for (file, color) in [("tops/Textures/RED_cloth.PNG", [9, 0, 0]), ("tops/red_cloth.png", [8, 0, 0])] {
        scratch.write(file, png(color));
        assert!(rebuilt(&scratch).contains(&"look:hero:red".to_owned()));
        assert!(scratch.import("out/hero.red.glb").images.iter().any(|image| *image.bytes == png(color)));
    }
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_seen() {
    let scratch = light_samples();
    scratch.write("sinew.toml", "characters.a = { body = 'body.glb', formats = ['glb'] }");
    let time = scratch.path("body.glb").metadata().unwrap().modified().unwrap();
    rebuilt(&scratch);
    let mut bytes = scratch.read("body.glb");
    let at = bytes.windows(6).position(|word| word == b"\"Body\"").unwrap();
    bytes[at + 1] = b'b';
    fs::File::options().write(true).open(scratch.write("body.glb", bytes)).unwrap().set_modified(time).unwrap();
    assert_eq!(rebuilt(&scratch), ["look:a"]);
}

#[test]
fn the_cache_outlives_a_move_but_not_damage_or_another_version() {
    let scratch = light_samples();
    scratch.write("one/sinew.toml", "characters.a = { body = '../body.glb', formats = ['glb'] }");
    scratch.succeeds(&["build", "one"]);
    fs::rename(scratch.path("one"), scratch.path("two")).unwrap();
    let built = || with_status(&scratch.json(&["build", scratch.path("two").to_str().unwrap()]), "built");
    assert_eq!(built(), NONE);

    for file in contents(&scratch.path("two/out/.sinew")).keys() {
        let file = format!("two/out/.sinew/{file}");
        let bytes = scratch.read(&file);
        scratch.write(&file, &bytes[..bytes.len() / 2]);
    }
    assert_eq!(built(), ["look:a"]);

    let other = scratch.path(&format!("other{}", std::env::consts::EXE_SUFFIX));
    fs::copy(env!("CARGO_BIN_EXE_sinew"), &other).unwrap();
    std::io::Write::write_all(&mut fs::File::options().append(true).open(&other).unwrap(), b"!").unwrap();
    // A program cannot start while a child that another test is starting still has it open for writing.
    let mut tries = std::iter::repeat_with(|| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        std::process::Command::new(&other).arg("build").arg(scratch.path("two")).output()
    });
    let output = tries.by_ref().take(100).flatten().next().unwrap();
    assert_mentions(&String::from_utf8_lossy(&output.stdout), &["1 built"]);
}

#[test]
fn outputs_that_no_job_makes_go_unless_somebody_changed_them() {
    let scratch = project();
    rebuilt(&scratch);
    scratch.write("other.toml", "characters.other = { body = 'body.glb', formats = ['glb'] }");
    scratch.succeeds(&["build", "other.toml"]);
    scratch.write("out/hero/notes.txt", "mine");
    scratch.write("out/hero.red.glb", "touched up");

    remove(&scratch, "moves/amble.glb");
    add_clip(&scratch, "moves/stroll.glb", "saunter", 0.4);
    scratch.write("sinew.toml", MANIFEST.replace("looks.red.top = \"red\"", ""));
    let report = scratch.json(&["build"]);
    assert_eq!(strings(&report["removed"]).len(), 2);
    assert_eq!(warning_codes(&report), ["stale-output"]);
    let (left, made) = (contents(&scratch.path("out")), from_scratch(&scratch));
    let extra: Vec<_> = left.keys().filter(|file| !made.contains_key(*file)).collect();
    assert_eq!(extra, ["hero.red.glb", "hero/notes.txt", "other.glb"]);
    assert!(warning_codes(&scratch.json(&["build"])).is_empty());
}

#[test]
fn an_output_that_has_become_an_input_is_neither_removed_nor_replaced() {
    let scratch = light_samples();
    scratch.write("sinew.toml", "defaults.formats = ['glb']\ncharacters.a.body = 'body.glb'");
    rebuilt(&scratch);
    let made = scratch.read("out/a.glb");
    scratch.write("sinew.toml", "defaults.formats = ['glb']\ncharacters.b.body = 'out/a.glb'");
    rebuilt(&scratch);
    scratch.write(
        "sinew.toml",
        "defaults.formats = ['glb']\ncharacters.b.body = 'out/a.glb'\ncharacters.a.body = 'walk.glb'",
    );
    assert_mentions(&scratch.build_fails(), &["would replace one of the inputs"]);
    assert!(scratch.read("out/a.glb") == made);
}

#[test]
fn the_bytes_do_not_depend_on_threads_memory_or_folder() {
    let [one, other] = [(); 2].map(|()| project());
    for scratch in [&one, &other] {
        scratch.write("sinew.toml", format!("{MANIFEST}formats = ['gltf', 'fbx', 'packed']\nfit.push-out = '3mm'"));
    }
    one.succeeds(&["build", "-j", "1", "--memory", "1MB"]);
    one.succeeds(&["build", "-j", "100000", other.path("").to_str().unwrap(), "-o", "else where"]);
    assert_eq!(contents(&one.path("out")), contents(&one.path("else where")));
}
