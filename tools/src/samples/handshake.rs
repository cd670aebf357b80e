//! Two people greet each other with their right hands. Each clip starts at its own origin and faces +z.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3, dvec3};

use super::walk::rotation;
use crate::modelling::motion::Posture;
use crate::modelling::rig::{FINGERS, Rig, Side, finger_joints};
use crate::modelling::{bump, ramp};

pub const FRAME_RATE: f64 = 30.0;

/// Times are seconds and lengths are metres.
pub struct Greeting {
    pub name: &'static str,
    duration: f64,
    /// Between the two once they have stopped.
    apart: f64,
    /// When the arm starts out, the hands meet, they part, and the arm is back.
    timing: [f64; 4],
    /// Where the wrist is as they meet: to the right of the line between the two, up, and short of its middle.
    wrist: DVec3,
    /// Degrees that the fingers point up, and that they close.
    raise: f64,
    grip: f64,
    /// How far the hands go up and down.
    pump: f64,
}

pub const GREETINGS: [Greeting; 2] = [
    Greeting {
        name: "shake",
        duration: 3.6,
        apart: 0.9,
        timing: [1.0, 1.65, 2.75, 3.45],
        wrist: dvec3(0.03, 1.14, 0.068),
        raise: -12.0,
        grip: 34.0,
        pump: 0.035,
    },
    Greeting {
        name: "high-five",
        duration: 2.6,
        apart: 0.85,
        timing: [0.9, 1.6, 1.75, 2.5],
        wrist: dvec3(0.0, 1.62, 0.022),
        raise: 85.0,
        grip: 2.0,
        pump: 0.0,
    },
];

/// Which foot leaves the ground when, for how long, and the fraction of the walk that it lands at.
const STEPS: [(Side, f64, f64, f64); 3] =
    [(Side::Left, 0.1, 0.45, 0.48), (Side::Right, 0.58, 0.48, 1.0), (Side::Left, 1.09, 0.38, 1.0)];
const ARRIVAL: f64 = 1.45;

impl Greeting {
    /// A posture for each frame of one who first walks so far.
    pub fn postures<'a>(&self, rig: &'a Rig, walk: f64) -> Vec<Posture<'a>> {
        let frames = 0..=(self.duration * FRAME_RATE).round() as usize;
        frames.map(|frame| self.posture(rig, walk, frame as f64 / FRAME_RATE)).collect()
    }

    fn posture<'a>(&self, rig: &'a Rig, walk: f64, time: f64) -> Posture<'a> {
        let [out, meet, part, back] = self.timing;
        let (offered, walking) =
            (ramp(out, meet, time) * ramp(back, part, time), walk.min(1.0) * bump(0.75, 0.75, time));
        let stride = walking * (TAU * (time - 0.3) / 1.0).sin();
        let mut posture = Posture::at_rest(rig);
        posture.shift("root", DVec3::Z * walk * ramp(0.05, ARRIVAL, time));
        let sway = -0.025 * walking * (TAU * (time - 0.08)).sin();
        posture.shift("pelvis", dvec3(sway, -0.008 - 0.035 * walking, 0.0));
        posture.orient("pelvis", rotation(1.0, -5.0 * stride, 0.0));
        posture.orient("spine_02", rotation(2.0 + 3.0 * offered, 4.0 * offered, 0.0));
        posture.orient("spine_03", rotation(2.0 + 4.0 * offered, 10.0 * offered + 4.0 * stride, 0.0));
        posture.orient("head", rotation(7.0 * bump(meet + 0.35, 0.4, time), 0.0, 0.0));
        for side in Side::BOTH {
            leg(&mut posture, rig, side, walk, time);
            let held = if side == Side::Right { offered } else { 0.0 };
            self.arm(&mut posture, rig, side, (held, -stride * side.sign()), walk, time);
        }
        posture
    }

    /// The arm is `offered` from 0 to 1, and swings `forwards` from −1 to 1.
    fn arm(&self, posture: &mut Posture, rig: &Rig, side: Side, (offered, forwards): (f64, f64), walk: f64, time: f64) {
        let [_, meet, part, _] = self.timing;
        let [upper, lower, hand] = ["upperarm", "lowerarm", "hand"].map(|stem| side.name(stem));
        let length = rig.proportions.upper_arm + rig.proportions.forearm;
        let hanging = posture.position(&upper)
            + 0.975 * length * side.mirror(dvec3(0.11, -1.0, 0.07 + 0.25 * forwards)).normalize();
        let held = ((time - meet) / (part - meet)).clamp(0.0, 1.0);
        let pump = self.pump * (PI * held).sin().sqrt() * (3.0 * TAU * held).sin();
        let meeting = dvec3(-self.wrist.x, self.wrist.y + pump, walk + self.apart / 2.0 - self.wrist.z);
        // A hand that goes up high winds up on its way.
        let goal = hanging.lerp(meeting, offered) - DVec3::Z * 0.1 * (self.wrist.y - 1.0) * (PI * offered).sin();
        posture.reach([&upper, &lower], goal, -DVec3::Z, side.mirror(dvec3(0.35, -offered, -1.0 + 0.7 * offered)));

        let [along, back_of_hand, front] = rig.arm_axes(side);
        let towards =
            |direction: DVec3, degrees: f64| DQuat::from_axis_angle(along.cross(direction), degrees.to_radians());
        // A shaking hand has its palm to the side, and a raised one has it to the front.
        let palm_out = DQuat::from_rotation_y(side.sign() * 85f64.to_radians() * ramp(0.0, 85.0, self.raise) * offered);
        let pointing = rotation(-6.0 - (84.0 + self.raise) * offered, 0.0, 0.0);
        posture.orient(&hand, palm_out * pointing * towards(-back_of_hand, 90.0 - rig.proportions.arm_droop));
        let closed = ramp(meet - 0.15, meet + 0.1, time) * ramp(part + 0.1, part - 0.15, time);
        let curl = 18.0 * (1.0 - offered) + offered * (4.0 + self.grip * closed);
        for (rank, (finger, ..)) in FINGERS.into_iter().enumerate() {
            for (segment, joint) in finger_joints(side, finger).iter().enumerate() {
                let closing = if segment == 0 { 4.5 * (rank as f64 - 1.5) } else { 0.0 };
                posture.rotate(joint, towards(front, closing) * towards(-back_of_hand, curl));
            }
        }
    }
}

fn leg(posture: &mut Posture, rig: &Rig, side: Side, walk: f64, time: f64) {
    let (mut along, mut lift, mut pitch) = (0.0, 0.0, 0.0);
    for (_, start, span, landing) in STEPS.into_iter().filter(|step| step.0 == side) {
        let swing = ((time - start) / span).clamp(0.0, 1.0);
        along += (landing - along) * ramp(0.0, 1.0, swing);
        lift += 0.07 * bump(0.45, 0.45, swing);
        pitch += 16.0 * bump(0.3, 0.3, swing);
    }
    let ankle = rig.joint(&side.name("foot")).position + dvec3(0.0, lift * walk.min(1.0), along * walk);
    posture.reach([&side.name("thigh"), &side.name("calf")], ankle, DVec3::Z, DVec3::Z);
    posture.orient(&side.name("foot"), rotation(pitch * walk.min(1.0), 6.0 * side.sign(), 0.0));
}
