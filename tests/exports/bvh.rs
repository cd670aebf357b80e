use sinew::Scene;
use support::flags::flag;
use support::{Scratch, assert_mentions};

#[test]
fn a_second_pass_adds_no_joints_and_a_skeleton_alone_gets_one_frame() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "walk.glb", "-o", "a/walk.bvh"]);
    scratch.succeeds(&["convert", "a/walk.bvh", "-o", "b/walk.bvh"]);
    scratch.succeeds(&["diff", "a/walk.bvh", "b/walk.bvh"]);
    scratch.export("rest.bvh", &flag());
    assert_mentions(&String::from_utf8(scratch.read("rest.bvh")).unwrap(), &["Frames: 1\n"]);
    let refusal = sinew::export::write(&Scene::default(), scratch.path("none.bvh")).unwrap_err();
    assert_eq!(refusal.diagnostic().code, "no-skeleton");
}
