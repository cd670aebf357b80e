//! One cycle of a walk. A phase runs from 0 to 1, from one strike of the left heel to the next.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, dvec3};

use crate::modelling::motion::Posture;
use crate::modelling::rig::{FINGERS, Rig, Side, finger_joints};
use crate::modelling::{bump, ramp};

pub const FRAME_RATE: f64 = 30.0;
pub const FRAMES: usize = 32;

/// The phases of a foot at which its sole is down, its heel starts to rise, and its toes leave the ground.
pub const FOOT_FLAT: f64 = 0.11;
pub const HEEL_OFF: f64 = 0.31;
pub const TOE_OFF: f64 = 0.61;
/// The distance covered in a cycle, in hip heights.
const STRIDE: f64 = 1.42;
/// Degrees that the foot points down as it lands and as it leaves.
const STRIKE_PITCH: f64 = -18.0;
const TOE_OFF_PITCH: f64 = 54.0;
const TOE_OUT: f64 = 5.0;
/// The fraction of its length to which a leg may straighten.
const STRAIGHTEST: f64 = 0.9985;

/// A posture for each frame. The last repeats the first, one stride on.
pub fn postures(rig: &Rig) -> Vec<Posture<'_>> {
    let phases = || (0..=FRAMES).map(|frame| frame as f64 / FRAMES as f64);
    // The hips ride as high as both legs allow all through the cycle.
    let headroom = phases().flat_map(|phase| Side::BOTH.map(|side| headroom(rig, side, phase)));
    let lift = headroom.fold(f64::INFINITY, f64::min);
    let posture = |phase| {
        let mut posture = trunk(rig, phase, lift);
        for side in Side::BOTH {
            leg(&mut posture, side, own(side, phase).fract(), foot(rig, side, phase));
            arm(&mut posture, rig, side, phase);
        }
        posture
    };
    phases().map(posture).collect()
}

fn stride(rig: &Rig) -> f64 {
    STRIDE * rig.proportions.hip_height
}

/// A cosine that peaks at phase `peak`, and `count` times a cycle.
pub fn wave(phase: f64, count: f64, peak: f64) -> f64 {
    (TAU * count * (phase - peak)).cos()
}

/// Degrees of leaning forwards, turning to the left, and raising the left side.
pub fn rotation(pitch: f64, yaw: f64, roll: f64) -> DQuat {
    DQuat::from_euler(glam::EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), roll.to_radians())
}

/// The phase of a side's own step.
pub fn own(side: Side, phase: f64) -> f64 {
    if side == Side::Left { phase } else { phase + 0.5 }
}

fn trunk(rig: &Rig, phase: f64, lift: f64) -> Posture<'_> {
    let mut posture = Posture::at_rest(rig);
    posture.shift("root", DVec3::Z * stride(rig) * phase);
    let sway = dvec3(0.02 * wave(phase, 1.0, 0.28), 0.0145 * wave(phase, 2.0, 0.28), 0.008 * wave(phase, 2.0, 0.14));
    posture.shift("pelvis", sway + DVec3::Y * lift);
    let (twist, hitch, nod) = (wave(phase, 1.0, 0.02), wave(phase, 1.0, 0.17), wave(phase, 2.0, 0.12));
    posture.orient("pelvis", rotation(2.0, -6.0 * twist, 3.5 * hitch));
    posture.orient("spine_01", rotation(2.5 + 0.4 * nod, -2.5 * twist, 1.0 * hitch));
    posture.orient("spine_02", rotation(2.5 + 0.7 * nod, 1.5 * twist, -hitch));
    posture.orient("spine_03", rotation(2.0 + 0.9 * nod, 5.0 * twist, -1.5 * hitch));
    posture.orient("neck_01", rotation(3.0, 2.5 * twist, -0.5 * hitch));
    posture.orient("head", rotation(0.9 * wave(phase, 2.0, 0.2), twist, 0.0));
    posture
}

/// How far the hips could rise before a leg no longer reached its foot.
fn headroom(rig: &Rig, side: Side, phase: f64) -> f64 {
    let bones = ["thigh", "calf"].map(|stem| rig.joint(&side.name(stem)));
    let length = STRAIGHTEST * bones.iter().map(|bone| bone.position.distance(bone.tip)).sum::<f64>();
    let leg = trunk(rig, phase, 0.0).position(&bones[0].name) - foot(rig, side, phase).ankle;
    (length * length - leg.x * leg.x - leg.z * leg.z).sqrt() - leg.y
}

pub struct Foot {
    pub ankle: DVec3,
    /// Degrees that it points down.
    pub pitch: f64,
}

fn foot(rig: &Rig, side: Side, phase: f64) -> Foot {
    let step = own(side, phase).fract();
    let mut foot = if step <= TOE_OFF { planted(rig, side, step) } else { swinging(rig, side, step) };
    foot.ankle.z += stride(rig) * (phase - step);
    foot
}

/// The foot rolls over its heel, lies flat, then rolls over its ball, and neither pivot moves.
pub fn planted(rig: &Rig, side: Side, step: f64) -> Foot {
    let (ankle, ball) = (rig.joint(&side.name("foot")).position, rig.joint(&side.name("ball")).position);
    let (pivot, pitch) = if step < FOOT_FLAT {
        (dvec3(ankle.x, 0.0, ankle.z - 0.068), STRIKE_PITCH * (1.0 - step / FOOT_FLAT).powi(2))
    } else {
        (ball, TOE_OFF_PITCH * ((step - HEEL_OFF).max(0.0) / (TOE_OFF - HEEL_OFF)).powf(2.6))
    };
    let footprint = dvec3(0.8 * side.sign() * rig.proportions.hip_half_width, ankle.y, 0.245 * stride(rig));
    let rolled = pivot - ankle + rotation(pitch, 0.0, 0.0) * (ankle - pivot);
    Foot { ankle: footprint + rotation(0.0, TOE_OUT * side.sign(), 0.0) * rolled, pitch }
}

/// The foot leaves at the speed that rolling gave it, and eases in to the next footprint.
fn swinging(rig: &Rig, side: Side, step: f64) -> Foot {
    const INSTANT: f64 = 1e-3;
    let [before, from, to] = [TOE_OFF - INSTANT, TOE_OFF, 0.0].map(|step| planted(rig, side, step));
    let (span, part) = (1.0 - TOE_OFF, (step - TOE_OFF) / (1.0 - TOE_OFF));
    let (eased, leaving) = (ramp(0.0, 1.0, part), span * part * (1.0 - part).powi(2) / INSTANT);
    let arriving = dvec3(0.0, -0.1, 0.5 * stride(rig)) * span * part * part * (part - 1.0);
    let path =
        from.ankle.lerp(to.ankle + DVec3::Z * stride(rig), eased) + (from.ankle - before.ankle) * leaving + arriving;
    let clearance = dvec3(
        0.012 * side.sign() * bump(0.5, 0.5, part),
        0.024 * bump(0.27, 0.27, part) + 0.016 * bump(0.54, 0.27, part),
        0.0,
    );
    let follow_through = (from.pitch - before.pitch) * leaving * (1.0 - part).powi(4);
    Foot {
        ankle: path + clearance,
        pitch: from.pitch + (to.pitch - from.pitch) * ramp(0.0, 0.95, part) + follow_through,
    }
}

/// `step` is the foot's own phase.
pub fn leg(posture: &mut Posture, side: Side, step: f64, Foot { ankle, pitch }: Foot) {
    let yaw = TOE_OUT * side.sign();
    posture.reach([&side.name("thigh"), &side.name("calf")], ankle, DVec3::Z, rotation(0.0, 0.6 * yaw, 0.0) * DVec3::Z);
    posture.orient(&side.name("foot"), rotation(pitch, yaw, 0.0));
    // The toes stay flat on the ground as the heel rises, and straighten once they are off it.
    let bend =
        if step <= TOE_OFF { pitch.max(0.0) } else { TOE_OFF_PITCH * ramp(TOE_OFF + 0.28, TOE_OFF + 0.03, step) };
    posture.rotate(&side.name("ball"), rotation(-bend, 0.0, 0.0));
}

/// Each arm swings against its own leg, and each joint lags the one above it.
pub fn arm(posture: &mut Posture, rig: &Rig, side: Side, phase: f64) {
    let forwards = |lag: f64| wave(own(side, phase), 1.0, 0.52 + lag);
    let [along, back_of_hand, front] = rig.arm_axes(side);
    let towards = |direction: DVec3, degrees: f64| DQuat::from_axis_angle(along.cross(direction), degrees.to_radians());
    posture.rotate(&side.name("clavicle"), rotation(0.0, -2.5 * forwards(0.0) * side.sign(), -3.0 * side.sign()));
    let lowered = towards(-back_of_hand, 76.0 - rig.proportions.arm_droop);
    posture.rotate(&side.name("upperarm"), rotation(4.0 - 18.0 * forwards(0.0), 0.0, 0.0) * lowered);
    posture.rotate(&side.name("lowerarm"), towards(front, 20.0 + 12.0 * forwards(0.06)) * towards(-back_of_hand, 3.0));
    posture.rotate(&side.name("hand"), towards(front, 5.0 * forwards(0.14)) * towards(-back_of_hand, 5.0));
    for (rank, (finger, ..)) in FINGERS.into_iter().enumerate() {
        for (segment, (joint, curl)) in finger_joints(side, finger).iter().zip([16.0, 26.0, 16.0]).enumerate() {
            // The rig's fingers are spread, and a relaxed hand's are not.
            let closing = if segment == 0 { 4.5 * (rank as f64 - 1.5) } else { 0.0 };
            posture.rotate(joint, towards(front, closing) * towards(-back_of_hand, curl + 4.0 * rank as f64));
        }
    }
    for joint in finger_joints(side, "thumb") {
        posture.rotate(&joint, towards(-front, 9.0) * towards(-back_of_hand, 8.0));
    }
}
