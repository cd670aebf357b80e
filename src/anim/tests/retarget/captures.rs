//! Sources as capture software writes them.

use std::f64::consts::{FRAC_PI_2, PI};

use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3};
use support::motions::carried;
use support::riggings::{body, poses, skin_error};
use support::rigs::{ADULT, DWARF, Rig, position};

use super::anatomy::played;

fn captured(rest: &Rig, poses: &[Rig]) -> Scene {
    let mut scene = rest.clone().bare().playing(poses);
    scene.source_space.is_capture = true;
    scene
}

#[test]
fn the_up_axis_is_found_from_the_motion() {
    for to_file in [DQuat::from_rotation_x(FRAC_PI_2), DQuat::from_rotation_z(-FRAC_PI_2)] {
        let poses: Vec<_> = poses().into_iter().map(|pose| pose.moved(to_file, 1.0)).collect();
        // The offsets may have the motion's up axis, or Y.
        for rest in [Rig::human(ADULT).moved(to_file, 1.0), Rig::human(ADULT)] {
            let (result, warnings) = played(&captured(&rest, &poses), &body().scene());
            assert!(warnings.contains(&"up-axis") && skin_error(&result, "Body") < 0.03, "{to_file}");
        }
    }
}

#[test]
fn a_calibration_frame_changes_none_of_the_frames_after_it() {
    let rig = Rig::human(ADULT);
    let t_pose = carried(rig.clone(), FRAC_PI_2, DVec3::new(0.3, -0.1, 0.0));
    let [plain, opened] = [rig.walk(), [vec![t_pose], rig.walk()].concat()]
        .map(|poses| played(&captured(&rig, &poses), &Rig::human(DWARF).scene()).0);
    for (frame, bone) in (0..30).flat_map(|frame| ["pelvis", "calf_l", "foot_r"].map(|bone| (frame, bone))) {
        let gap = position(&plain, frame, bone).distance(position(&opened, frame + 1, bone));
        assert!(gap < 1e-4, "{bone} is {gap} m off on frame {frame}");
    }
}

#[test]
fn a_body_that_lies_on_the_floor_is_not_stood_up() {
    let rig = Rig::human(ADULT);
    let lying = carried(rig.clone().bent("pelvis", DQuat::from_rotation_x(-FRAC_PI_2)), 0.0, DVec3::NEG_Y * 0.8);
    let (result, warnings) = played(&captured(&rig, &[lying.clone(), lying]), &body().scene());
    assert!(warnings.contains(&"up-axis") && position(&result, 0, "head").y < 0.3);
}

#[test]
fn a_zero_pose_with_every_offset_along_one_axis_needs_no_map() {
    // Each bone's X axis points at its child, and the offsets are those of a pose with no rotation at all.
    let rig = Rig::human(ADULT).down_to(&["head", "hand_l", "hand_r", "ball_l", "ball_r"]);
    let bone_axes = |name: &str| {
        let child = rig.joints.iter().find(|joint| joint.parent.as_deref() == Some(name) && name != "root");
        let along = child.map(|child| (child.at - rig.at(name)).normalize());
        along.map_or(DQuat::IDENTITY, |along| DQuat::from_rotation_arc(DVec3::X, along))
    };
    let aimed = |mut pose: Rig| {
        pose.joints.retain(|joint| rig.joints.iter().any(|it| it.name == joint.name));
        pose.joints.iter_mut().for_each(|joint| joint.axes *= bone_axes(&joint.name));
        pose
    };
    let walk = Rig::human(ADULT).walk();
    let mut source = captured(&aimed(rig.clone()), &walk.iter().cloned().map(aimed).collect::<Vec<_>>());
    source.nodes.iter_mut().for_each(|node| node.rest.rotation = Default::default());
    let (result, _) = played(&source, &body().scene());
    for (frame, name) in
        [3, 20].into_iter().flat_map(|frame| ["head", "hand_l", "calf_r", "ball_l"].map(|it| (frame, it)))
    {
        assert!(position(&result, frame, name).distance(walk[frame].at(name)) < 0.03, "{name} in frame {frame}");
    }
}

#[test]
fn a_floor_that_drifts_during_hops_is_levelled() {
    // Half a second of standing and half of flight, four times, each of which lands 5 cm higher.
    let (rig, drift) = (Rig::human(ADULT), 0.05);
    let hop = |frame: u32| {
        let flight = (f64::from(frame % 30) / 15.0 - 1.0).max(0.0);
        let height = drift * (f64::from(frame / 30) + flight) + 0.3 * (PI * flight).sin();
        carried(rig.clone(), 0.0, DVec3::Y * height)
    };
    let source = captured(&rig, &(0..135).map(hop).collect::<Vec<_>>());
    let (result, warnings) = played(&source, &Rig::human(DWARF).scene());
    assert!(warnings.contains(&"floor-drift"));
    for frame in [7, 67, 127] {
        assert!((position(&result, frame, "foot_l").y - rig.at("foot_l").y).abs() < 0.01, "frame {frame}");
    }
}

#[test]
fn clavicles_that_are_twisted_half_round_leave_the_shoulders_where_they_are() {
    // They start low on the trunk, unlike the target's.
    let lowered = |mut pose: Rig| {
        for clavicle in ["clavicle_l", "clavicle_r"].map(|name| pose.index(name)) {
            let drop = pose.joints[clavicle].axes * DVec3::Y * 0.15;
            pose.joints[clavicle].at -= drop;
        }
        pose
    };
    let twisted = |mut pose: Rig| {
        for [clavicle, arm] in [["clavicle_l", "upperarm_l"], ["clavicle_r", "upperarm_r"]] {
            let (twist, joint) =
                (DQuat::from_axis_angle((pose.at(arm) - pose.at(clavicle)).normalize(), 3.0), pose.index(clavicle));
            pose.joints[joint].axes = twist * pose.joints[joint].axes;
        }
        pose
    };
    let poses: Vec<_> = poses().into_iter().map(lowered).map(twisted).collect();
    assert!(skin_error(&played(&captured(&lowered(Rig::human(ADULT)), &poses), &body().scene()).0, "Body") < 0.03);
}
