use support::Scratch;
use support::motions::*;
use support::rigs::{ADULT, DWARF, Rig, world};

#[test]
fn a_virtual_bone_follows_its_joint_in_new_and_old_clips() {
    let scratch = Scratch::new();
    scratch.export("moves.glb", &flailing(&Rig::human(ADULT), 1));
    scratch.export("dwarf.glb", &flailing(&without(Rig::human(DWARF), "root").rerolled(5), 2));
    let extras = ["--prefix", "new_", "--root-motion", "extract", "--virtual-bone", "aim=root,hand_l"];
    scratch.succeeds(&[&["retarget", "moves.glb", "--to", "dwarf.glb", "-o", "out.glb"], &extras[..]].concat());
    let mut out = scratch.import("out.glb");
    let aim = out.node_named("aim").unwrap();
    assert_eq!((out.nodes[aim].parent, out.bone_mask()[aim], out.clips.len()), (out.node_named("root"), true, 2));
    while !out.clips.is_empty() {
        assert!((0..=30).all(|frame| world(&out, frame, "aim").abs_diff_eq(world(&out, frame, "hand_l"), 1e-4)));
        out.clips.remove(0);
    }
}
