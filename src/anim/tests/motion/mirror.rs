use proptest::prelude::*;
use sinew_anim::motion;
use sinew_core::glam::{DQuat, DVec3};
use sinew_core::model::Event;
use support::motions::*;
use support::rigs::{self, ADULT, Rig, position};
use support::seeded;

const MIRROR: &str = "mirror = true";

fn opposite_of(name: &str) -> String {
    let swapped = |from, to| name.strip_suffix(from).map(|stem| format!("{stem}{to}"));
    swapped("_l", "_r").or(swapped("_r", "_l")).unwrap_or(name.into())
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn every_joint_goes_to_its_twins_image_whatever_the_axes_and_names(seed in 0..1000_u64, scheme in 0..3) {
        let facing = DQuat::from_rotation_y(seed as f64 * std::f64::consts::FRAC_PI_2);
        let rig = Rig::human(ADULT).rerolled(seed).moved(facing, 1.0);
        let rename = |name: &str| match scheme {
            0 => name.to_owned(),
            1 if name != "root" => rigs::mixamo_name(name),
            _ => format!("Bone.{}", rig.index(name)),
        };
        let scene = flailing(&rig.clone().renamed(rename), seed);
        let mirrored = changed(&scene, MIRROR).0;
        for joint in &rig.joints {
            let image = position(&scene, 17, &rename(&opposite_of(&joint.name))).reflect(facing * DVec3::X);
            prop_assert!(position(&mirrored, 17, &rename(&joint.name)).distance(image) < 1e-4, "{}", joint.name);
        }
    }

    #[test]
    fn twice_is_the_identity_even_on_a_lopsided_rig(seed in 0..1000_u64) {
        let rig = Rig::human(ADULT).bent("hand_l", DQuat::from_rotation_z(0.2)).with("torch", "hand_r", DVec3::Y);
        let scene = flailing(&rig.clone().rerolled(seed), seed);
        let once = changed(&scene, MIRROR).0;
        prop_assert!(world_gap(&scene, &once, ["hand_l"]) > 0.5);
        prop_assert!(world_gap(&scene, &changed(&once, MIRROR).0, body_names(&rig)) < 1e-4);
    }
}

#[test]
fn events_change_sides_by_whole_words() {
    let mut scene = flailing(&Rig::human(ADULT), 0);
    for name in ["LeftFootDown", "step_r", "bright_flash", "RHit", "Roll"] {
        let mut event = Event::default();
        event.name = name.into();
        scene.clips[0].events.push(event);
    }
    let names: Vec<_> = changed(&scene, MIRROR).0.clips.remove(0).events.into_iter().map(|event| event.name).collect();
    assert_eq!(names, ["RightFootDown", "step_l", "bright_flash", "LHit", "Roll"]);
}

#[test]
fn a_rig_that_rests_in_mid_action_is_refused() {
    let mut scene = flailing(&Rig::human(ADULT).bent("calf_l", DQuat::from_rotation_x(0.6)), 0);
    assert_eq!(motion::apply(&mut scene, &options(MIRROR)).unwrap_err().diagnostic().code, "asymmetric-rig");
}
