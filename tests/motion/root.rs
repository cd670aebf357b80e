use support::motions::stroll;
use support::motions::*;
use support::rigs::{ADULT, Rig};
use support::{Scratch, vertices_of};

#[test]
fn an_added_root_is_a_bone_in_the_file_and_moves_no_vertex() {
    let scratch = Scratch::new();
    let before = stroll(&without(Rig::human(ADULT), "root"));
    scratch.export("walk.glb", &before);
    let report = scratch.json(&["retarget", "walk.glb", "--root-motion", "extract", "-o", "out.glb"]);
    assert_eq!(support::warning_codes(&report), ["root-added"]);
    let after = scratch.import("out.glb");
    assert!(after.bone_mask()[after.node_named("root").unwrap()]);
    let [before, after] = [before, after].map(|it| vertices_of(&it, "Body", &it.pose_at(&it.clips[0], 0.5)));
    assert!(support::largest_gap(&before, &after) < 1e-5);
}
