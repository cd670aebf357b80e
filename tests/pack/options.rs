use support::packing::swaying;
use support::{Scratch, assert_mentions};

#[test]
fn a_mistake_in_an_option_says_what_would_do() {
    let scratch = Scratch::new();
    scratch.export("sway.glb", &swaying(3));
    for (flag, value, expected) in [
        ("--joint-error", "bone9=1mm", "did you mean"),
        ("--joint-shell", "bone1=0mm", "`3cm` suits"),
        ("--socket", "grip=hand", "the choices are"),
        ("--loop", "sway", "did you mean `Sway`?"),
        ("--event", "Sway=hit@12", "`12f`"),
        ("--influences", "5", "4 or 8"),
    ] {
        assert_mentions(&scratch.fails(&["pack", "sway.glb", flag, value, "-o", "out"]), &[expected]);
    }
    for (flag, value) in [("--event", "hit"), ("--socket", "grip=bone1@1,2,3"), ("--joint-error", "bone1")] {
        assert_eq!(scratch.run(&["pack", "sway.glb", flag, value, "-o", "out"]).status.code(), Some(2));
    }
}

#[test]
fn dropped_influences_advises_eight_only_when_fewer_were_asked_for() {
    use sinew::model::{Influence, Influences};
    let (scratch, mut body) = (support::Scratch::new(), support::sample_scene("body.glb"));
    let primitive = &mut body.meshes[0].primitives[0];
    let ten: [_; 10] = std::array::from_fn(|joint| Influence { joint: joint as u32, weight: 0.1 });
    primitive.influences = Influences::from_vertices(primitive.positions.iter().map(|_| ten));
    scratch.export("body.glb", &body);
    for (influences, advice) in [("4", "--influences 8"), ("8", "where the file was made")] {
        let report = scratch.json(&["pack", "body.glb", "-o", "out", "--influences", influences]);
        assert_eq!(support::warning_codes(&report), ["dropped-influences"]);
        support::assert_mentions(report["warnings"][0]["help"].as_str().unwrap(), &[advice]);
    }
}
