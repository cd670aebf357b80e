use glam::{Quat, Vec3};

use crate::Transform;

/// A rest translation shorter than this has no direction or length to compare.
const SHORTEST_BONE: f32 = 1e-6;

/// Where a joint's translation comes from, on a rig that shares the clip's hierarchy but not its proportions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranslationMode {
    /// The clip's, as it is.
    Animation,
    /// The target's rest pose.
    Skeleton,
    /// The clip's, times the ratio of the two rest lengths.
    AnimationScaled,
    /// The target's rest pose plus the clip's change from its own. Rotation and scale are relative too.
    AnimationRelative,
    /// The clip's, turned and scaled by what takes its rest translation to the target's.
    OrientAndScale,
}

impl TranslationMode {
    /// Every mode.
    pub const ALL: [Self; 5] =
        [Self::Animation, Self::Skeleton, Self::AnimationScaled, Self::AnimationRelative, Self::OrientAndScale];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["animation", "skeleton", "animation-scaled", "animation-relative", "orient-and-scale"][self as usize]
    }
}

/// A mode, worked out for one joint. Each part of the result is an affine function of the same part of the input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    swing: Quat,
    stretch: f32,
    shift: Vec3,
    turn_after: Quat,
    scale: Vec3,
}

impl Formula {
    pub(super) fn of(mode: TranslationMode, source_rest: Transform, target_rest: Transform) -> Self {
        let copy = Self {
            swing: Quat::IDENTITY,
            stretch: 1.0,
            shift: Vec3::ZERO,
            turn_after: Quat::IDENTITY,
            scale: Vec3::ONE,
        };
        let (from, to) = (source_rest.translation, target_rest.translation);
        let stretch = to.length() / from.length();
        match mode {
            TranslationMode::Skeleton => Self { stretch: 0.0, shift: to, ..copy },
            TranslationMode::AnimationScaled if from.length() >= SHORTEST_BONE => Self { stretch, ..copy },
            TranslationMode::OrientAndScale if from.length().min(to.length()) >= SHORTEST_BONE => {
                let [from, to] = [from, to].map(|offset| offset.as_dvec3().normalize());
                Self { swing: glam::DQuat::from_rotation_arc(from, to).as_quat(), stretch, ..copy }
            }
            TranslationMode::AnimationRelative => Self {
                shift: to - from,
                turn_after: source_rest.rotation.conjugate() * target_rest.rotation,
                scale: (target_rest.scale / source_rest.scale).map(|ratio| if ratio.is_finite() { ratio } else { 1.0 }),
                ..copy
            },
            _ => copy,
        }
    }

    pub(super) fn apply(&self, animated: Transform) -> Transform {
        Transform {
            translation: self.swing * animated.translation * self.stretch + self.shift,
            rotation: animated.rotation * self.turn_after,
            scale: animated.scale * self.scale,
        }
    }
}
