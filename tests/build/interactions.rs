use support::{Scratch, assert_mentions};

use super::*;

const JOBS: [&str; 2] = ["pair:handshake:glb", "pair:handshake:packed"];

fn project(manifest: &str) -> Scratch {
    let scratch = light_samples();
    add_handshake(&scratch);
    scratch.write("sinew.toml", manifest);
    scratch
}

#[test]
fn an_interaction_is_built_as_pair_builds_it_and_is_cached() {
    let scratch = project("interactions.'*' = 'hand*.toml'");
    assert_eq!(rebuilt(&scratch), JOBS);
    for output in ["paired/handshake.glb", "paired/handshake"] {
        scratch.succeeds(&["pair", "handshake.toml", "-o", output]);
    }
    assert_eq!(contents(&scratch.path("out")), contents(&scratch.path("paired")));
    assert_eq!(rebuilt(&scratch), NONE);
    scratch.write("handshake.toml", [scratch.read("handshake.toml"), b"# More.".into()].concat());
    assert_eq!(rebuilt(&scratch), JOBS);
    let inputs = &scratch.json(&["jobs"])["jobs"][1]["inputs"];
    assert_eq!(strings(inputs), ["sinew.toml", "body.glb", "greetings.glb", "handshake.toml"]);
}

#[test]
fn an_interaction_can_miss_a_limit_and_cannot_read_another_jobs_output() {
    let pair = "[interactions.hi]\nfile = 'handshake.toml'\nformats = ['glb']\n";
    let scratch = project(&format!("{pair}pair = {{ no-contacts = true, max-contact-error = '1mm' }}"));
    let report = report_of(&scratch, &["build"]);
    assert!(report["jobs"][0]["status"] == "built" && report["jobs"][0]["passed"] == false);

    let hero = "characters.hero = { body = 'body.glb', formats = ['glb'] }\n";
    scratch.write("sinew.toml", hero);
    rebuilt(&scratch);
    let script = String::from_utf8(scratch.read("handshake.toml")).unwrap();
    scratch.write("handshake.toml", script.replace("body.glb", "out/hero.glb"));
    scratch.write("sinew.toml", format!("{hero}{pair}"));
    assert_mentions(&scratch.build_fails(), &["`look:hero` makes this input"]);
}
