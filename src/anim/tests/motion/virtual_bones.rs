use sinew_anim::motion;
use support::motions::*;
use support::rigs::{ADULT, Rig};

#[test]
fn a_second_run_adds_nothing_and_a_taken_name_is_refused() {
    let wanted = "virtual-bones = ['grip=hand_r,hand_l']";
    let mut once = changed(&flailing(&Rig::human(ADULT), 1), wanted).0;
    assert_eq!(changed(&once, wanted).0, once);
    let error = motion::apply(&mut once, &options("virtual-bones = ['head=hand_r,hand_l']")).unwrap_err();
    assert_eq!(error.diagnostic().code, "duplicate-bone");
}
