//! The warnings of a refit, as a build and a command give them.

use super::*;

#[test]
fn a_part_that_is_refitted_is_not_told_to_be() {
    let scratch = light_samples();
    let mut stocky = light("body.glb");
    let mut joints = stocky.node_to_world(&stocky.rest_pose());
    joints.iter_mut().for_each(|joint| joint.translation.x *= 2.0);
    support::suit::rebuild(&mut stocky, &joints);
    scratch.export("stocky.glb", &stocky);
    for refit in [false, true] {
        let part = format!("slots.top.a = {{ file = 'jacket.glb', fit.refit = {refit} }}");
        scratch.write("sinew.toml", format!("[characters.hero]\nbody = 'stocky.glb'\nformats = ['glb']\n{part}"));
        assert_eq!(scratch.json(&["build"])["warnings"].to_string().contains("other-proportions"), !refit);
    }
}

#[test]
fn gloves_that_are_refitted_to_a_body_with_no_fingers_get_a_warning() {
    let scratch = light_samples();
    let mut gloves = sample_scene("body.glb");
    gloves.clips.clear();
    scratch.export("gloves.glb", &gloves);
    for (part, is_guessed) in [("gloves.glb", true), ("jacket.glb", false)] {
        let report = scratch.json(&["rebind", "body.glb", part, "--refit", "-o", "out.glb"]);
        assert_eq!(report["warnings"].to_string().contains("the body has no bones for"), is_guessed);
    }
}
