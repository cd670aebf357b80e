//! Collects what the import drops or approximates, as one warning per kind.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use sinew_core::diagnostic::{Diagnostic, listed};

use crate::import::Context;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    RepeatedId,
    SphericRotation,
    Constraint,
    Geometry,
    LayerElement,
    NotFinite,
    BadWeights,
    UnnormalisedWeights,
    ExtraSkin,
    DualQuaternion,
    AdditiveCluster,
    VertexCache,
    TextureLayers,
    MaterialMap,
    Light,
    Animation,
    MutedLayer,
    TakeSpan,
}

impl Loss {
    /// The code, the message and the way out.
    fn wording(self) -> [&'static str; 3] {
        const BAKE: &str = "bake the animation when you export";
        match self {
            Self::RepeatedId => ["repeated-id", "objects share an id, and only the first is kept", "export it again"],
            Self::SphericRotation => ["spheric-rotation", "the spheric rotation order is read as XYZ", BAKE],
            Self::Constraint => ["dropped-constraint", "constraints are not evaluated", BAKE],
            Self::Geometry => {
                ["dropped-geometry", "NURBS, patches and lines are left out", "convert them to polygons and export"]
            }
            Self::LayerElement => [
                "dropped-vertex-data",
                "normals, UVs or colours with an unknown mapping are left out",
                "export them per vertex or per polygon vertex",
            ],
            Self::NotFinite => {
                ["not-finite", "numbers that are not finite are replaced", "repair them where the file was made"]
            }
            Self::BadWeights => [
                "bad-weights",
                "weights that are negative, not numbers or for no vertex are left out",
                "normalise the weights where the file was made",
            ],
            Self::UnnormalisedWeights => [
                "unnormalised-weights",
                "weights that do not sum to 1 are scaled so that they do",
                "normalise the weights where the file was made",
            ],
            Self::ExtraSkin => ["extra-skin", "only the first skin of a mesh is used", "merge the skins into one"],
            Self::DualQuaternion => [
                "dual-quaternion-skin",
                "dual-quaternion skinning becomes linear",
                "check twisting joints, or switch your engine's skinning method",
            ],
            Self::AdditiveCluster => {
                ["additive-cluster", "additive clusters are blended like any others", "bind with normalised weights"]
            }
            Self::VertexCache => ["dropped-vertex-cache", "vertex caches are left out", "use a skin or blend shapes"],
            Self::TextureLayers => {
                ["layered-texture", "only the first layer of a layered texture is used", "flatten it to one image"]
            }
            Self::MaterialMap => [
                "dropped-texture",
                "textures with no place in a metallic-roughness material are left out",
                "bake them into the colour, roughness or normal map",
            ],
            Self::Light => ["approximated-light", "area and volume lights become point lights", "relight the scene"],
            Self::Animation => [
                "dropped-animation",
                "only transforms, blend shapes and user properties keep their animation",
                "drive the others from a user property",
            ],
            Self::MutedLayer => {
                ["muted-layer", "muted animation layers are played too", "delete or merge them before you export"]
            }
            Self::TakeSpan => [
                "take-span",
                "the stated length of a take is absurd, so its keys decide",
                "set the take's range and export again",
            ],
        }
    }
}

/// Sorted, so that the order in which threads add to it does not show.
#[derive(Default)]
pub(super) struct Losses(Mutex<BTreeMap<Loss, BTreeSet<String>>>);

impl Losses {
    pub(super) fn add(&self, loss: Loss, subject: impl Into<String>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(loss).or_default().insert(subject.into());
    }

    pub(super) fn report(&self, context: &mut Context) {
        for (loss, subjects) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            let [code, message, help] = loss.wording();
            context.warn(Diagnostic::new(code, message).at(listed(subjects)).help(help));
        }
    }
}
