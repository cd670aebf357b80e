//! Where each role stands, and how well the contacts and the feet hold.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::printable;

/// In metres. A shorter warp would print as zero.
const MIN_SHOWN_DISTANCE: f64 = 5e-4;
/// The same in degrees.
const MIN_SHOWN_YAW: f64 = 0.05;

/// What `sinew::pipeline::pair` did. Lengths are metres and angles are degrees.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct InteractionReport {
    /// The role that the others are lined up with.
    pub primary: String,
    /// In the order of the file.
    pub sets: Vec<SetReport>,
    /// The limit on each contact's `error_after`, if one was given.
    pub max_contact_error: Option<f64>,
}

/// One set of clips.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SetReport {
    /// Its name, which its clips have too.
    pub name: String,
    /// Whether it is in the output. One that is not has no metrics.
    pub written: bool,
    /// Why a game would not choose it from where the roles start, if it would not.
    pub refusal: Option<String>,
    /// That of its longest clip, in seconds.
    pub duration: f64,
    /// What every role's travel was multiplied by.
    pub travel_scale: f64,
    /// In the order of the file.
    pub roles: Vec<RoleReport>,
    /// What touches in the source.
    pub contacts: Vec<ContactReport>,
}

/// One role in one set.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RoleReport {
    /// Its name.
    pub name: String,
    /// Where its actor must start to need no warp, if the primary's is at the origin and faces +Z.
    pub position: [f64; 3],
    /// That actor's yaw, positive to the left.
    pub yaw: f64,
    /// How far from where it would have ended the baked warps take it.
    pub warp_distance: f64,
    /// The yaw that they add, positive to the left.
    pub warp_turn: f64,
    /// How much faster than the source's its planted feet move, in leg lengths a second. `None` unless it is a humanoid.
    pub added_slide: Option<f64>,
}

/// A hand and what it touches. An error is how far the hand is from where the source has it on that, at the new size.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ContactReport {
    /// The role whose hand it is.
    pub role: String,
    /// `leftHand` or `rightHand`.
    pub hand: String,
    /// The role that it touches.
    pub other_role: String,
    /// `leftHand`, `rightHand`, the name of a bone, or `body`.
    pub on: String,
    /// For how long they touch, in all.
    pub seconds: f64,
    /// The mean error with each role retargeted alone.
    pub error_before: f64,
    /// The mean error in the output.
    pub error_after: f64,
    /// The largest error in the output.
    pub worst_error: f64,
    /// When that is, in seconds.
    pub worst_time: f64,
}

impl InteractionReport {
    /// Whether every contact keeps the limit that the options set.
    pub fn passed(&self) -> bool {
        self.sets.iter().flat_map(|set| &set.contacts).all(|contact| self.allows(contact))
    }

    fn allows(&self, contact: &ContactReport) -> bool {
        self.max_contact_error.is_none_or(|limit| contact.error_after <= limit)
    }
}

impl fmt::Display for InteractionReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for set in &self.sets {
            let (name, refusal) = (printable(&set.name), set.refusal.as_deref().map(printable));
            if !set.written {
                writeln!(
                    out,
                    "set `{name}` is turned down: {}",
                    refusal.as_deref().unwrap_or("the draw went to another")
                )?;
                continue;
            }
            writeln!(out, "set `{name}` lasts {:.3} s; travel is scaled by {:.3}", set.duration, set.travel_scale)?;
            refusal
                .iter()
                .try_for_each(|why| writeln!(out, "  a game would not choose it from these starts: {why}"))?;
            set.roles.iter().try_for_each(|role| writeln!(out, "  {role}"))?;
            for contact in &set.contacts {
                writeln!(out, "  {contact}{}", if self.allows(contact) { "" } else { "; FAILS max-contact-error" })?;
            }
        }
        Ok(())
    }
}

/// Without the sign that a tiny negative number would print with.
fn rounded(number: f64, steps: f64) -> f64 {
    (number * steps).round() / steps + 0.0
}

impl fmt::Display for RoleReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.position.map(|length| rounded(length, 1e3));
        write!(out, "`{}` lines up at ({x}, {y}, {z}) m, turned {}°", printable(&self.name), rounded(self.yaw, 10.0))?;
        if self.warp_distance > MIN_SHOWN_DISTANCE || self.warp_turn.abs() > MIN_SHOWN_YAW {
            write!(out, "; is warped by {:.3} m and {}°", self.warp_distance, rounded(self.warp_turn, 10.0))?;
        }
        self.added_slide.iter().try_for_each(|&slide| write!(out, "; added slide {:.3}", rounded(slide, 1e3)))
    }
}

impl fmt::Display for ContactReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [role, other, on] = [&self.role, &self.other_role, &self.on].map(|name| printable(name));
        let [before, after, worst] = [self.error_before, self.error_after, self.worst_error].map(|it| 100.0 * it);
        write!(out, "`{role}` {} on `{other}` {on} for {:.2} s: ", self.hand, self.seconds)?;
        write!(out, "off by {before:.1} cm alone and {after:.1} cm now, at worst {worst:.1} cm")
    }
}
