use std::process::Command;

use support::tubes::{SKIN_RADIUS, assert_all_within, pillar, pillar_of, radii_at_rest, sleeve};
use support::{Scratch, assert_mentions, sample, warning_codes};

fn tight_sleeve() -> Scratch {
    let scratch = Scratch::new();
    scratch.export("pillar.glb", &pillar());
    scratch.export("sleeve.glb", &sleeve("Sleeve", 0.5..1.5, SKIN_RADIUS - 0.01));
    scratch
}

fn with<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["rebind", "pillar.glb", "sleeve.glb", "-o", "out.glb"], flags].concat()
}

#[test]
fn plain_rebinding_fits_nothing() {
    let scratch = tight_sleeve();
    assert!(scratch.json(&with(&[])).get("fit").is_none());
    let dressed = scratch.import("out.glb");
    assert_eq!(dressed.meshes[0].triangle_count(), pillar().meshes[0].triangle_count());
    assert_all_within(&radii_at_rest(&dressed, "Sleeve"), 0.1399..0.1401);
}

#[test]
fn a_missed_limit_exits_with_1_and_fitting_meets_it() {
    let (scratch, limits) =
        (tight_sleeve(), ["--max-poke-through", "1", "--max-holes", "0.05", "--max-draw-calls", "1"]);
    let output = scratch.run(&with(&limits));
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(
        &String::from_utf8(output.stdout).unwrap(),
        &["`max-poke-through` allows 1", "`max-draw-calls` allows 1"],
    );

    let report = scratch.json(&with(&[&limits[..], &["--push-out", "4mm", "--hide-body", "--merge"]].concat()));
    let hidden = report["fit"]["hidden_triangles"].as_u64().unwrap() as usize;
    assert!(hidden > 0);
    assert_eq!(scratch.import("out.glb").meshes[0].triangle_count(), (40 + 20) * 64 - hidden);
}

#[test]
fn the_body_to_refit_from_is_read_and_never_overwritten() {
    let scratch = tight_sleeve();
    scratch.export("thin.glb", &pillar_of(SKIN_RADIUS - 0.03, 32));
    scratch.succeeds(&with(&["--refit-from", "thin.glb"]));
    assert_all_within(&radii_at_rest(&scratch.import("out.glb"), "Sleeve"), 0.169..0.171);
    scratch.fails(&["rebind", "pillar.glb", "sleeve.glb", "--refit-from", "thin.glb", "-o", "thin.glb"]);
}

#[test]
fn wrong_options_say_what_would_do() {
    let scratch = tight_sleeve();
    assert_mentions(&scratch.fails(&with(&["--push-out=-1mm"])), &["negative", "4mm"]);
    assert_mentions(&scratch.fails(&with(&["--max-holes", "NaN"])), &["0 to 100"]);
    assert_mentions(&scratch.fails(&with(&["--fit-clip", "run"])), &["no clip `run`"]);
}

#[test]
fn folded_bones_leave_the_skeleton_as_it_was_and_count_against_the_limit() {
    let (scratch, files) = (Scratch::new(), ["body.glb", "jacket.glb"].map(sample));
    let command = ["rebind", files[0].to_str().unwrap(), files[1].to_str().unwrap(), "-o", "out.glb", "--fold-bones"];
    let report = scratch.json(&[&command[..], &["--fit-report"]].concat());
    assert_eq!(warning_codes(&report), ["bones-folded"]);
    assert!(scratch.import("out.glb").node_named("hood").is_none());
    let hood = report["fit"]["unmatched_bones"].as_array().unwrap().iter().find(|bone| bone["name"] == "hood").unwrap();
    assert!(hood["folded_into"].is_string() && hood["weight_percent"].as_f64().unwrap() > 0.1);
    assert_eq!(scratch.run(&[&command[..], &["--max-unmatched-weight", "0.1"]].concat()).status.code(), Some(1));
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let scratch = Scratch::new();
    let [one, three] = ["1", "3"].map(|threads| {
        let output = Command::new(env!("CARGO_BIN_EXE_sinew"))
            .arg("rebind")
            .args(["body.glb", "jacket.glb"].map(sample))
            .args(["--transfer-weights", "--refit", "--hide-body", "-o"])
            .arg(scratch.path("out.glb"))
            .env("RAYON_NUM_THREADS", threads)
            .output();
        assert!(output.unwrap().status.success());
        scratch.read("out.glb")
    });
    assert!(one == three);
}
