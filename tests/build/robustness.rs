use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;
use std::process::{Child, Stdio};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use sinew::pipeline::{self, BuildOptions, BuildProgress, JobStatus};
use support::{Scratch, assert_mentions};

use super::*;

fn start(scratch: &Scratch, args: &[&str]) -> Child {
    scratch.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Switches between two versions of the project, which differ in the bytes of every output and in the names of some.
fn set_version(scratch: &Scratch, version: u8) {
    scratch.write("tops/red_cloth.png", png([version, 0, 0]));
    scratch.write("sinew.toml", format!("{MANIFEST}import.scale = {}", 1 + version));
}

#[test]
fn a_build_that_is_killed_at_any_moment_leaves_whole_files_and_the_next_one_is_right() {
    let scratch = project();
    let started = Instant::now();
    let versions = [0, 1].map(|version| {
        set_version(&scratch, version);
        from_scratch(&scratch)
    });
    let whole_build = started.elapsed() / 2;
    rebuilt(&scratch);
    let (mut killed, mut built) = (0, 1);
    for step in 0..8_u8 {
        set_version(&scratch, 1 - built);
        let mut build = start(&scratch, &["build"]);
        std::thread::sleep(whole_build * u32::from(step) / 7);
        build.kill().unwrap();
        killed += u32::from(!build.wait().unwrap().success());
        for (file, hash) in contents(&scratch.path("out")) {
            assert!(versions.iter().any(|version| version.get(&file) == Some(&hash)), "{file} is partial or stray");
        }
        // Going back is what would trust a stale record.
        built = if step % 3 == 0 { 1 - built } else { built };
        set_version(&scratch, built);
        rebuilt(&scratch);
        assert_eq!(contents(&scratch.path("out")), versions[usize::from(built)], "after kill {step}");
        assert!(scratch.list("out/.sinew/staging").is_empty());
    }
    assert!(killed > 0);
}

#[test]
fn builds_that_start_together_do_each_job_once() {
    let scratch = project();
    let builds = [(); 3].map(|()| start(&scratch, &["build", "--json"]));
    let reports = builds.map(|build| serde_json::from_slice(&build.wait_with_output().unwrap().stdout).unwrap());
    let mut counts =
        reports.map(|report| (with_status(&report, "built").len(), with_status(&report, "up-to-date").len()));
    counts.sort();
    assert_eq!(counts, [(0, 6), (0, 6), (6, 0)]);
    assert_eq!(contents(&scratch.path("out")), from_scratch(&scratch));
}

#[test]
fn a_build_that_has_to_wait_says_so() {
    let scratch = project();
    let lock = std::fs::File::open(scratch.write("out/.sinew/lock", "")).unwrap();
    lock.lock().unwrap();
    let (mut build, mut line) = (start(&scratch, &["build"]), String::new());
    BufReader::new(build.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_mentions(&line, &["waiting for another build"]);
    assert_eq!(scratch.list("out"), [".sinew"]);
    lock.unlock().unwrap();
    assert!(build.wait_with_output().unwrap().status.success());
}

#[test]
fn an_input_that_changes_during_a_build_is_built_again() {
    let scratch = project();
    scratch.write("sinew.toml", format!("{MANIFEST}formats = ['packed']"));
    let mut options = BuildOptions::default();
    options.threads = 1.try_into().ok();
    // The second clip then gets the body that was dressed for the first, which is no longer the one on disk.
    let swap_body = |progress: BuildProgress| {
        if matches!(progress, BuildProgress::Started { job: STROLL, .. }) {
            scratch.write("body.glb", scratch.read("body.fbx"));
        }
    };
    assert!(pipeline::build(&scratch.path(""), &options, swap_body).unwrap().value.passed());
    let again = pipeline::build(&scratch.path(""), &options, |_| {}).unwrap().value;
    assert!(again.jobs.iter().all(|job| job.status == JobStatus::Built));
}

#[test]
fn an_input_that_is_truncated_after_it_was_read_keeps_its_bytes() {
    // Large enough to be worth mapping, which would end the process with SIGBUS here.
    let (scratch, bytes) = (Scratch::new(), vec![7; 3_000_001]);
    let contents = sinew_core::files::read(&scratch.write("large.fbx", &bytes)).unwrap();
    scratch.write("large.fbx", "");
    assert!(*contents == bytes);
}

#[test]
fn a_late_rename_that_fails_leaves_the_folder_as_it_was() {
    let (scratch, name) = (light_samples(), "n".repeat(150));
    add_top(&scratch, "red", [255, 0, 0]);
    let mut top = scratch.import("tops/red.gltf");
    // The name of the second texture's file is too long for any file system.
    top.materials[0].emissive_texture = Some(Texture::new(top.images.len()));
    top.images.push(Image::new("t".repeat(120), png([0, 255, 0])).unwrap());
    scratch.export("top.glb", &top);
    scratch.succeeds(&["convert", "top.glb", "-o", "short/a.gltf"]);
    let first = scratch.list("short").into_iter().find(|file| file.contains("cloth")).unwrap();

    scratch.write(&format!("old/{name}{}", &first[1..]), "an earlier version");
    let before = contents(&scratch.path(""));
    for folder in ["old", "new/er"] {
        let output = format!("{folder}/{name}.gltf");
        assert_mentions(&scratch.fails(&["convert", "top.glb", "-o", &output]), &["cannot write", "ttt"]);
        assert_eq!(contents(&scratch.path("")), before);
    }
}

#[test]
fn jobs_run_side_by_side_only_as_far_as_the_memory_allows() {
    for (memory, expected) in [(1 << 20, 1), (1 << 40, 3)] {
        let (scratch, mut options) = (project(), BuildOptions::default());
        (options.threads, options.memory) = (3.try_into().ok(), Some(memory));
        let (running_and_most, changed) = (Mutex::new((0, 0)), Condvar::new());
        let count = |progress: BuildProgress| {
            let mut counts = running_and_most.lock().unwrap();
            counts.0 += if matches!(progress, BuildProgress::Started { .. }) { 1 } else { -1 };
            counts.1 = counts.1.max(counts.0);
            changed.notify_all();
            drop(changed.wait_timeout_while(counts, Duration::from_secs(20), |counts| counts.1 < expected));
        };
        assert!(pipeline::build(&scratch.path(""), &options, count).unwrap().value.passed());
        assert_eq!(running_and_most.into_inner().unwrap(), (0, expected));
    }
}

#[test]
fn watching_follows_textures_new_files_outputs_and_a_mistake_in_the_manifest() {
    let (finished, done) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (scratch, mut seen) = (project(), Vec::new());
        let manifest = format!("{MANIFEST}formats = ['packed']");
        scratch.write("sinew.toml", &manifest);
        pipeline::watch(
            &scratch.path(""),
            &BuildOptions::default(),
            |_| {},
            |built| {
                let ran =
                    built.map(|built| built.value.jobs.into_iter().filter(|job| job.status != JobStatus::UpToDate));
                seen.push(
                    ran.map_or("error".to_owned(), |jobs| jobs.map(|job| job.name).collect::<Vec<_>>().join(" ")),
                );
                match seen.len() {
                    1 => _ = scratch.write("tops/red_cloth.png", png([7, 7, 7])),
                    2 => _ = scratch.write("moves/new.glb", ""),
                    3 => add_clip(&scratch, "moves/new.glb", "new", 0.1),
                    4 => remove(&scratch, "out/hero/amble.clip"),
                    5 => _ = scratch.write("sinew.toml", "[characters"),
                    6 => _ = scratch.write("sinew.toml", &manifest),
                    _ => return ControlFlow::Break(()),
                }
                ControlFlow::Continue(())
            },
        );
        finished.send(seen).unwrap();
    });
    let (seen, new) = (done.recv_timeout(Duration::from_secs(120)).unwrap(), "clip:hero:moves/new.glb");
    assert_eq!(seen[1..], ["pack:hero", new, new, AMBLE, "error", ""]);
}
