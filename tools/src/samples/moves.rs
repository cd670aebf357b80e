//! One cycle each of standing and of running, which go with the walk in a blend space.

use glam::{DVec3, dvec3};

use super::walk::{self, Foot, TOE_OFF, rotation, wave};
use crate::modelling::motion::Posture;
use crate::modelling::rig::{Rig, Side};
use crate::modelling::{bump, ramp};

const IDLE_FRAMES: usize = 60;
const RUN_FRAMES: usize = 22;
/// The distance covered in a cycle of the run, in hip heights.
const RUN_STRIDE: f64 = 2.3;
/// The phase of a running foot at which it leaves the ground.
const RUN_STANCE: f64 = 0.33;

fn cycle<'a>(frames: usize, posture: impl Fn(f64) -> Posture<'a>) -> Vec<Posture<'a>> {
    (0..=frames).map(|frame| posture(frame as f64 / frames as f64)).collect()
}

/// It breathes, and sways a little.
pub fn idle(rig: &Rig) -> Vec<Posture<'_>> {
    cycle(IDLE_FRAMES, |phase| {
        let (mut posture, breath) = (Posture::at_rest(rig), wave(phase, 1.0, 0.5));
        posture.shift("pelvis", dvec3(0.006 * wave(phase, 1.0, 0.25), -0.012, 0.0));
        posture.orient("spine_03", rotation(1.0 - 1.2 * breath, 0.0, 0.0));
        posture.orient("head", rotation(0.5 * breath, 0.0, 0.0));
        for side in Side::BOTH {
            walk::leg(&mut posture, side, 0.0, Foot { ankle: rig.joint(&side.name("foot")).position, pitch: 0.0 });
            walk::arm(&mut posture, rig, side, walk::own(side, 0.27 + 0.005 * breath));
        }
        posture
    })
}

/// The last posture repeats the first, one stride on.
pub fn run(rig: &Rig) -> Vec<Posture<'_>> {
    let stride = RUN_STRIDE * rig.proportions.hip_height;
    cycle(RUN_FRAMES, |phase| {
        let (mut posture, twist) = (Posture::at_rest(rig), wave(phase, 1.0, 0.9));
        posture.shift("root", DVec3::Z * stride * phase);
        posture.shift("pelvis", dvec3(0.0, 0.03 * wave(phase, 2.0, 0.42) - 0.075, 0.04));
        posture.orient("pelvis", rotation(7.0, -7.0 * twist, 0.0));
        posture.orient("spine_02", rotation(10.0, 2.0 * twist, 0.0));
        posture.orient("spine_03", rotation(10.0, 10.0 * twist, 0.0));
        posture.orient("head", rotation(2.0, twist, 0.0));
        for side in Side::BOTH {
            let step = walk::own(side, phase).fract();
            let (as_in_walk, mut foot) = running_foot(rig, side, step, stride);
            foot.ankle.z += stride * (phase - step);
            walk::leg(&mut posture, side, as_in_walk, foot);
            walk::arm(&mut posture, rig, side, phase + 0.1);
            let [along, _, front] = rig.arm_axes(side);
            posture.rotate(&side.name("lowerarm"), glam::DQuat::from_axis_angle(along.cross(front), 1.4));
        }
        posture
    })
}

/// It rolls as in the walk, only faster, and then kicks up behind. Also gives the phase of the walk that is like it.
fn running_foot(rig: &Rig, side: Side, step: f64, stride: f64) -> (f64, Foot) {
    if step <= RUN_STANCE {
        let as_in_walk = step / RUN_STANCE * TOE_OFF;
        return (as_in_walk, walk::planted(rig, side, as_in_walk));
    }
    let ([from, to], part) =
        ([TOE_OFF, 0.0].map(|it| walk::planted(rig, side, it)), (step - RUN_STANCE) / (1.0 - RUN_STANCE));
    let lift = 0.2 * bump(0.3, 0.3, part) + 0.14 * bump(0.6, 0.4, part) + 0.05 * (std::f64::consts::PI * part).sin();
    let ankle = from.ankle.lerp(to.ankle + DVec3::Z * stride, part.midpoint(ramp(0.0, 1.0, part))) + DVec3::Y * lift;
    (
        TOE_OFF + part * (1.0 - TOE_OFF),
        Foot { ankle, pitch: from.pitch + (to.pitch - from.pitch) * ramp(0.25, 0.95, part) },
    )
}
