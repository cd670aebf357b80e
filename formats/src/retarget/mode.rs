use glam::{Quat, Vec3};

use crate::Transform;

/// In the parent's units. A rest translation shorter than this has no direction or length to compare.
const MIN_BONE_LENGTH: f32 = 1e-6;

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
    /// The clip's, rotated and scaled by what takes its rest translation to the target's.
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
    length_ratio: f32,
    offset: Vec3,
    post_rotation: Quat,
    scale: Vec3,
}

impl Formula {
    pub(super) fn of(mode: TranslationMode, source_rest: Transform, target_rest: Transform) -> Self {
        let copy = Self {
            swing: Quat::IDENTITY,
            length_ratio: 1.0,
            offset: Vec3::ZERO,
            post_rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        };
        let (from, to) = (source_rest.translation, target_rest.translation);
        let length_ratio = to.length() / from.length();
        match mode {
            TranslationMode::Skeleton => Self { length_ratio: 0.0, offset: to, ..copy },
            TranslationMode::AnimationScaled if from.length() >= MIN_BONE_LENGTH => Self { length_ratio, ..copy },
            TranslationMode::OrientAndScale if from.length().min(to.length()) >= MIN_BONE_LENGTH => {
                let [from, to] = [from, to].map(|offset| offset.as_dvec3().normalize());
                Self { swing: glam::DQuat::from_rotation_arc(from, to).as_quat(), length_ratio, ..copy }
            }
            TranslationMode::AnimationRelative => Self {
                offset: to - from,
                post_rotation: source_rest.rotation.conjugate() * target_rest.rotation,
                scale: (target_rest.scale / source_rest.scale).map(|ratio| if ratio.is_finite() { ratio } else { 1.0 }),
                ..copy
            },
            _ => copy,
        }
    }

    pub(super) fn apply(&self, animated: Transform) -> Transform {
        Transform {
            translation: self.swing * animated.translation * self.length_ratio + self.offset,
            rotation: animated.rotation * self.post_rotation,
            scale: animated.scale * self.scale,
        }
    }
}
