//! Judges a rig, and a clip on it, by its skin and the positions of its joints.
//!
//! Nothing here asks how bones were matched, since a wrong match agrees with itself.

mod body;
mod tears;
mod unbound;

use std::fmt;

pub use body::body_faults;
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, printable};
pub use tears::{SkinGraph, loose_skin};
pub use unbound::stray_surfaces;

use crate::matching::skeleton::Skeleton;

/// Something that a body does not have or do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Its kind, such as `skin-tears`.
    pub code: &'static str,
    /// `source` or `target`.
    pub rig: &'static str,
    /// The bone at fault, or the node of a mesh that has none.
    pub bone: String,
    /// The first clip that shows it, or `None` for a fault of the rig itself.
    pub clip: Option<String>,
    /// What is wrong, in words.
    pub message: String,
    /// Whether the result is plainly broken, rather than one to look at.
    pub broken: bool,
}

impl Fault {
    #[doc(hidden)]
    pub fn new(code: &'static str, skeleton: &Skeleton, bone: usize, message: impl Into<String>, broken: bool) -> Self {
        Self { code, rig: "target", bone: skeleton.label(bone), clip: None, message: message.into(), broken }
    }

    #[doc(hidden)]
    pub fn of_rig(self, rig: &'static str) -> Self {
        Self { rig, ..self }
    }

    #[doc(hidden)]
    pub fn warning(&self) -> Diagnostic {
        Diagnostic::new(self.code, self.description())
    }

    #[doc(hidden)]
    pub fn description(&self) -> String {
        let clip = self.clip.as_ref().map(|clip| format!(" in `{clip}`")).unwrap_or_default();
        format!("the {}'s `{}` {}{clip}", self.rig, self.bone, self.message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", if self.broken { "BROKEN" } else { "look at it" }, printable(&self.description()))
    }
}
