use sinew::motion;

use crate::rigs::{ADULT, DWARF, Rig, world};
use crate::scenes::*;
use crate::support::Scratch;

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

#[test]
fn a_second_run_adds_nothing_and_a_taken_name_is_refused() {
    let wanted = "virtual-bones = ['grip=hand_r,hand_l']";
    let mut once = changed(&flailing(&Rig::human(ADULT), 1), wanted).0;
    assert_eq!(changed(&once, wanted).0, once);
    let error = motion::apply(&mut once, &options("virtual-bones = ['head=hand_r,hand_l']")).unwrap_err();
    assert_eq!(error.diagnostic().code, "duplicate-bone");
}
