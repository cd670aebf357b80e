//! Splits each transform into constants and the channels that really move.

use std::array::from_fn;

use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, DVec4, Mat3A, Quat, Vec3, Vec3A};
use sinew_core::model::Transform;
use sinew_formats::clip::encoding::{
    self, Fixed, JointTracks, Rotation, Vector, parameters_of, principal_axes, rotation_from,
};

use super::frames::Series;

/// A rotation this far from its centre, as a quaternion's `w`, needs all four components.
const SPINNING_BELOW: f64 = -0.3;
/// How exactly a constant is stored when channels will take up the rest.
const ROUGH: f64 = 0.01;

/// What a channel does to its joint.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Turn(usize),
    Spin(usize),
    Move(usize),
    Stretch(usize),
    Grow,
    Morph,
}

/// One number that changes.
#[derive(Clone)]
pub(super) struct Channel {
    pub(super) effect: Effect,
    /// One per frame.
    pub(super) values: Vec<f32>,
    pub(super) stepped: bool,
    /// How far a unit of it moves the points that it answers for.
    pub(super) lever: f32,
}

impl Channel {
    fn new(effect: Effect, values: impl Iterator<Item = f64>, stepped: bool) -> Self {
        Self { effect, values: values.map(|value| value as f32).collect(), stepped, lever: 0.0 }
    }
}

/// One joint's tracks and their channels, in the order of the file.
#[derive(Clone, Default)]
pub(super) struct JointCurves {
    pub(super) tracks: JointTracks,
    pub(super) channels: Vec<Channel>,
}

impl JointCurves {
    /// For each frame, the matrix that the file would give if no channel were rounded.
    pub(super) fn unrounded(&self, rest: Transform) -> impl Fn(usize) -> DAffine3 {
        let (centre, axes) = match self.tracks.rotation {
            Rotation::Centred { centre, axes, .. } => (rotation_from(centre.value()), rotation_from(axes.value())),
            _ => (DQuat::IDENTITY, DQuat::IDENTITY),
        };
        let before = rest.rotation.as_dquat().normalize() * centre * axes;
        let base = |rest: Vec3, vector: &Vector| (rest.as_dvec3() + vector.offset.value()).as_vec3().as_dvec3();
        let bases = (base(rest.translation, &self.tracks.translation), base(rest.scale, &self.tracks.scale));
        move |frame| {
            let ((mut translation, mut scale), mut turn) = (bases, DVec4::ZERO);
            for channel in &self.channels {
                let value = f64::from(channel.values[frame]);
                match channel.effect {
                    Effect::Turn(axis) | Effect::Spin(axis) => turn[axis] = value,
                    Effect::Move(axis) => translation[axis] += value,
                    Effect::Stretch(axis) => scale[axis] += value,
                    Effect::Grow | Effect::Morph => scale += value,
                }
            }
            let rotation = match self.tracks.rotation {
                Rotation::Spinning { .. } => DQuat::from_vec4(turn).normalize(),
                _ => before * rotation_from(turn.truncate()) * axes.conjugate(),
            };
            DAffine3::from_scale_rotation_translation(scale, rotation, translation)
        }
    }

    /// How the joint's matrix changes with one of its channels, given the true transform on a frame.
    pub(super) fn slope(&self, effect: Effect) -> impl Fn(usize, &Transform) -> Affine3A {
        let axes = match self.tracks.rotation {
            Rotation::Centred { axes, .. } => rotation_from(axes.value()).as_quat(),
            _ => Quat::IDENTITY,
        };
        move |frame, truth| {
            let mut turn = glam::Vec4::ZERO;
            for channel in &self.channels {
                if let Effect::Turn(axis) | Effect::Spin(axis) = channel.effect {
                    turn[axis] = channel.values[frame];
                }
            }
            let turning = |spin: Vec3A| {
                let [x, y, z] = from_fn(|axis| spin.cross(Vec3A::AXES[axis]) * truth.scale[axis]);
                Mat3A::from_cols(x, y, z)
            };
            let unturned = match effect {
                Effect::Turn(axis) => {
                    let (p, unit) = (Vec3A::from_vec4(turn), Vec3A::AXES[axis]);
                    let square = p.length_squared();
                    let spin = (1.0 - square) * unit + 2.0 * (p * p[axis] - p.cross(unit));
                    turning(axes * spin * (4.0 / ((1.0 + square) * (1.0 + square))))
                }
                Effect::Spin(axis) => turning(
                    2.0 * Vec3A::from(
                        (Quat::from_vec4(turn).conjugate() * Quat::from_vec4(glam::Vec4::AXES[axis])).xyz(),
                    ),
                ),
                Effect::Move(axis) => return Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::AXES[axis] },
                Effect::Stretch(axis) => Mat3A::from_diagonal(Vec3::AXES[axis]),
                Effect::Grow | Effect::Morph => Mat3A::IDENTITY,
            };
            Affine3A { matrix3: Mat3A::from_quat(truth.rotation) * unturned, translation: Vec3A::ZERO }
        }
    }
}

/// The middle of some values, and how far they stray from it.
fn spread(values: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    let (low, high) =
        values.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    ((low + high) / 2.0, (high - low) / 2.0)
}

fn present(moving: [bool; 3]) -> [Option<encoding::Channel>; 3] {
    moving.map(|moves| moves.then(encoding::Channel::default))
}

/// Splits a translation, scale or morph weight, given as its differences from the rest pose.
///
/// A component that strays by no more than `tolerance` becomes a constant.
pub(super) fn split_vector(
    values: &[DVec3],
    stepped: bool,
    tolerance: f64,
    effect: fn(usize) -> Effect,
) -> (Vector, Vec<Channel>) {
    let (middle, stray) = spread(values.iter().copied());
    let mut moving = stray.to_array().map(|stray| stray > tolerance);
    let is_even = |value: &DVec3| (*value - middle).max_element() - (*value - middle).min_element() <= tolerance;
    let uniform = effect(0) == Effect::Stretch(0) && moving == [true; 3] && values.iter().all(is_even);
    let offset = if moving == [true; 3] && !uniform {
        Fixed::near(middle, stray.min_element() / 4.0)
    } else {
        Fixed::near(
            DVec3::select(middle.abs().cmple(DVec3::splat(tolerance) - stray), DVec3::ZERO, middle),
            tolerance / 2.0,
        )
    };
    if uniform {
        moving = [true, false, false];
    }
    let base = offset.value();
    let channel = |axis| {
        Channel::new(
            if uniform { Effect::Grow } else { effect(axis) },
            values.iter().map(|it| it[axis] - base[axis]),
            stepped,
        )
    };
    let channels = (0..3).filter(|&axis| moving[axis]).map(channel).collect();
    (Vector { offset, channels: present(moving), uniform, stepped }, channels)
}

/// A joint's rotations relative to its rest pose, with no jumps of sign.
pub(super) struct Turning {
    rest: DQuat,
    relative: Vec<DQuat>,
    mean: DQuat,
    stepped: bool,
    /// What a parameter may stray by and still be a constant.
    tolerance: f64,
}

impl Turning {
    pub(super) fn new(series: &Series<Quat>, rest: Quat, tolerance_radians: f64) -> Self {
        let rest = rest.as_dquat().normalize();
        let mut previous = DQuat::IDENTITY;
        let continuous = series.values.iter().map(|rotation| {
            let relative = rest.conjugate() * rotation.as_dquat().normalize();
            previous = if relative.dot(previous) < 0.0 { -relative } else { relative };
            previous
        });
        let mut relative: Vec<_> = continuous.collect();
        let mut mean =
            DQuat::from_vec4(relative.iter().map(|&it| DVec4::from(it)).sum::<DVec4>().normalize_or(DVec4::W));
        if mean.w < 0.0 {
            relative.iter_mut().chain([&mut mean]).for_each(|rotation| *rotation = -*rotation);
        }
        Self { rest, relative, mean, stepped: series.stepped, tolerance: tolerance_radians / 4.0 }
    }

    /// The split into whole quaternions, if the joint turns too far for any other.
    pub(super) fn as_spinning(&self) -> Option<JointCurves> {
        self.relative.iter().any(|rotation| rotation.dot(self.mean) < SPINNING_BELOW).then(|| {
            let component = |axis| self.relative.iter().map(move |&it| DVec4::from(self.rest * it)[axis]);
            let rotation = Rotation::Spinning { channels: Default::default(), stepped: self.stepped };
            JointCurves {
                tracks: JointTracks { rotation, ..JointTracks::default() },
                channels: (0..4).map(|axis| Channel::new(Effect::Spin(axis), component(axis), self.stepped)).collect(),
            }
        })
    }

    fn parameters(&self, centre: DQuat, axes: DQuat) -> impl Iterator<Item = DVec3> {
        let (undo, into_axes) = (centre.conjugate(), DMat3::from_quat(axes.conjugate()));
        self.relative.iter().map(move |&rotation| into_axes * parameters_of(undo * rotation))
    }

    /// The axes along which the joint turns most and least from frame to frame, which for a hinge leave one channel.
    pub(super) fn axes_of_motion(&self) -> DQuat {
        let parameters: Vec<_> = self.parameters(self.mean, DQuat::IDENTITY).collect();
        let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        axes_of(parameters.windows(2).map(|pair| outer(pair[1] - pair[0])).sum::<DMat3>().to_cols_array_2d())
    }

    /// The split into up to three channels along some axes.
    pub(super) fn along(&self, axes: DQuat) -> JointCurves {
        let (middle, stray) = spread(self.parameters(self.mean, axes));
        let moving = stray.to_array().map(|stray| stray > self.tolerance);
        let (centre, axes) = if moving == [true; 3] {
            (Fixed::near(parameters_of(self.mean), ROUGH), Fixed::near(parameters_of(axes), ROUGH))
        } else {
            let centre = self.mean * rotation_from(axes * DVec3::select(moving.into(), DVec3::ZERO, middle));
            // An error in the axes leaks motion into the channels that are left out.
            let leak = 8.0 * (middle.abs() + stray).max_element();
            let exactly = (self.tolerance / leak).min(ROUGH);
            (Fixed::near(parameters_of(centre), self.tolerance / 2.0), Fixed::near(parameters_of(axes), exactly))
        };
        let parameters: Vec<_> = self.parameters(rotation_from(centre.value()), rotation_from(axes.value())).collect();
        let channel = |axis| Channel::new(Effect::Turn(axis), parameters.iter().map(|it| it[axis]), self.stepped);
        let channels: Vec<_> = (0..3).filter(|&axis| moving[axis]).map(channel).collect();
        let rotation = match channels.is_empty() && centre.is_zero() {
            true => Rotation::Rest,
            false => Rotation::Centred { centre, axes, channels: present(moving), stepped: self.stepped },
        };
        JointCurves { tracks: JointTracks { rotation, ..JointTracks::default() }, channels }
    }
}

/// A rotation whose axes are a symmetric matrix's eigenvectors.
pub(super) fn axes_of(matrix: [[f64; 3]; 3]) -> DQuat {
    let [x, y, _] = principal_axes(matrix).map(DVec3::from_array);
    let axes = DQuat::from_mat3(&DMat3::from_cols(x, y, x.cross(y))).normalize();
    match axes.w {
        ..0.0 => -axes,
        0.0.. => axes,
        _ => DQuat::IDENTITY,
    }
}
