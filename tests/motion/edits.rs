use sinew::model::{Morph, MorphDeltas, Property, Track};
use support::rigs::{ADULT, Rig};
use support::{Scratch, assert_mentions};

#[test]
fn a_morph_that_the_first_file_lacks_is_reported() {
    let (scratch, rig) = (Scratch::new(), Rig::human(ADULT));
    for (file, names) in [("model.glb", ["smile", "blink"]), ("face.glb", ["smile", "frown"])] {
        let mut scene = rig.playing(&[rig.clone(), rig.clone()]);
        scene.meshes[0].morphs = names.map(|name| Morph::new(name, 0.0)).into();
        scene.meshes[0].primitives[0].morph_deltas = vec![MorphDeltas::default(); 2];
        let body = scene.node_named("Body").unwrap();
        scene.clips[0].tracks.push(Track::linear(body, Property::MorphWeights, [0.0].into(), vec![1.0; 2]));
        scratch.export(file, &scene);
    }
    let report = scratch.json(&["convert", "model.glb", "face.glb", "-o", "out.glb"]);
    assert_mentions(&report["warnings"].to_string(), &["unmatched-tracks", "lacks: `frown`\""]);
}
