use std::collections::BTreeMap;

use support::{Scratch, assert_mentions};

use super::*;

/// As a sandbox or a remote worker would run them.
#[test]
fn each_job_makes_its_listed_outputs_from_its_listed_inputs_alone() {
    let scratch = project();
    scratch.write("print.png", png([1, 2, 3]));
    scratch.write("map.toml", "[bones]");
    let more = "retarget.map = 'map.toml'
        formats = ['gltf', 'bvh', 'skeleton_anim', 'ktx2', 'packed']
        slots.legs.jeans = { file = 'trousers.fbx', variants.print.textures.0 = 'print.png' }
        looks.print.legs = 'jeans:print'
        [characters.other]
        body = 'body.fbx'
        slots.top.'*' = 'jack*.glb'
        looks.warm.top = 'jacket'
        formats = ['glb']";
    scratch.write("sinew.toml", format!("{MANIFEST}{more}"));
    let before = contents(&scratch.path(""));
    let list = scratch.json(&["jobs"]);
    assert!(contents(&scratch.path("")) == before && !scratch.path("out").exists());
    assert_eq!(strings(&list["folders"]), [".", "moves", "tops"]);

    let mut made = BTreeMap::new();
    for job in list["jobs"].as_array().unwrap() {
        let (sandbox, name, inputs) = (Scratch::new(), job["name"].as_str().unwrap(), strings(&job["inputs"]));
        let textures = inputs.iter().filter(|file| file.ends_with(".png")).count();
        let used = match name {
            "pack:hero" => 3,
            "look:hero:blue" | "look:hero:red" | "look:hero:print" => 1,
            _ => 0,
        };
        assert_eq!(textures, used, "{name}");
        inputs.iter().for_each(|file| _ = sandbox.write(file, scratch.read(file)));
        sandbox.succeeds(&["build", "--job", name]);
        assert!(!sandbox.path("out/.sinew").exists());
        let outputs = contents(&sandbox.path("out"));
        let listed = strings(&job["outputs"]).into_iter().map(|file| file[4..].replace('\\', "/"));
        assert_eq!(outputs.keys().cloned().collect::<Vec<_>>(), listed.collect::<Vec<_>>(), "{name}");
        made.extend(outputs);
    }
    assert_eq!(made, from_scratch(&scratch));
}

#[test]
fn a_list_names_what_is_absent_and_what_will_fail() {
    let scratch = project();
    remove(&scratch, "tops/red_cloth.png");
    scratch.write("moves/amble.glb", "");
    scratch.write("sinew.toml", format!("{MANIFEST}formats = ['packed']"));
    assert_eq!(scratch.run(&["jobs"]).status.code(), Some(1));
    let jobs = &report_of(&scratch, &["jobs"])["jobs"];
    assert!(strings(&jobs[0]["absent"]).iter().any(|file| file.ends_with("red_cloth.png")));
    assert_eq!((&jobs[1]["error"]["code"], &jobs[2]["error"]), (&"empty-file".into(), &serde_json::Value::Null));
}

#[test]
fn an_unknown_job_gets_a_suggestion_or_the_mistake_that_hides_it() {
    let scratch = project();
    assert_mentions(&scratch.fails(&["build", "--job", "pack:hreo"]), &["did you mean `pack:hero`"]);
    scratch.write("sinew.toml", format!("{MANIFEST}looks.odd.top = 'green'"));
    assert_mentions(&scratch.fails(&["build", "--job", "pack:hero"]), &["no part `green`", "line 7"]);
}
