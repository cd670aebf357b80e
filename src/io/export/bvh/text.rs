//! The text of one file.

use std::fmt;

use glam::DVec3;

use super::skeleton::{Motion, Skeleton};
use crate::export::euler::nearest_angles;

/// Deeper joints are not indented further, so that a long chain's text grows only with its length.
const MAX_INDENT: usize = 64;

/// Seven decimals: about what single precision holds of a length in metres.
const STEPS_PER_UNIT: f64 = 1e7;

pub(super) struct Bvh<'a> {
    pub(super) skeleton: &'a Skeleton,
    pub(super) motion: &'a Motion,
}

/// Three numbers without exponents, which some readers cannot parse.
struct Numbers(DVec3);

impl fmt::Display for Numbers {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = ((self.0 * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0).to_array();
        write!(out, "{x} {y} {z}")
    }
}

fn indent(depth: usize) -> String {
    "\t".repeat(depth.min(MAX_INDENT))
}

fn end_site(out: &mut fmt::Formatter<'_>, depth: usize, offset: DVec3) -> fmt::Result {
    writeln!(out, "{0}End Site\n{0}{{\n{0}\tOFFSET {1}\n{0}}}", indent(depth), Numbers(offset))
}

impl Bvh<'_> {
    fn hierarchy(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "HIERARCHY")?;
        let (joints, mut open) = (&self.skeleton.joints, Vec::new());
        for (index, joint) in joints.iter().enumerate() {
            if joint.is_end_site {
                end_site(out, open.len(), joint.offset)?;
            } else {
                let (tabs, keyword) = (indent(open.len()), if index == 0 { "ROOT" } else { "JOINT" });
                let offset = if joint.starts_at_origin { DVec3::ZERO } else { joint.offset };
                let positions = if joint.has_position { "6 Xposition Yposition Zposition" } else { "3" };
                writeln!(out, "{tabs}{keyword} {}\n{tabs}{{\n{tabs}\tOFFSET {}", joint.name, Numbers(offset))?;
                writeln!(out, "{tabs}\tCHANNELS {positions} Zrotation Yrotation Xrotation")?;
                open.push(index);
                if joint.child_count == 0 {
                    end_site(out, open.len(), self.skeleton.end_site_offset(joint))?;
                }
            }
            let next_parent = joints.get(index + 1).and_then(|next| next.parent);
            while open.pop_if(|last| Some(*last) != next_parent).is_some() {
                writeln!(out, "{}}}", indent(open.len()))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Bvh<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hierarchy(out)?;
        let Motion { frame_rate, frames } = self.motion;
        writeln!(out, "MOTION\nFrames: {}\nFrame Time: {:.10}", frames.len(), frame_rate.recip())?;
        let mut angles = vec![DVec3::ZERO; self.skeleton.joints.len()];
        for frame in frames {
            let joints = self.skeleton.joints.iter().zip(frame).zip(&mut angles);
            for ((joint, &(position, rotation)), angles) in joints.filter(|((joint, _), _)| !joint.is_end_site) {
                if joint.has_position {
                    write!(out, "{}{}", if joint.parent.is_some() { " " } else { "" }, Numbers(position))?;
                }
                *angles = nearest_angles(rotation, *angles);
                write!(out, " {}", Numbers(DVec3::new(angles.z, angles.y, angles.x)))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
