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
