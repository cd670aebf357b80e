//! Splits each transform into constants and animated channels.

use std::array::from_fn;

use glam::{Affine3A, DAffine3, DMat3, DQuat, DVec3, DVec4, Mat3A, Quat, Vec3, Vec3A};
use sinew_core::model::Transform;
use sinew_formats::clip::encoding::{
    self, Fixed, JointTracks, Rotation, Vector, parameters_of, principal_axes, rotation_from,
};

use super::frames::Series;

/// A quaternion's `w` relative to the track's mean. Below this the three stereographic parameters grow too large,
/// and all four components are stored.
const MIN_CENTRED_W: f64 = -0.3;
/// In stereographic parameters. A constant is stored this coarsely when channels will take up the remainder.
const COARSE_TOLERANCE: f64 = 0.01;
/// As a fraction of the channels' radius. Their offset may be off by this much, as the channels take up the rest.
const OFFSET_TOLERANCE: f64 = 0.25;
/// Near zero, a stereographic parameter is a quarter of the rotation's angle.
pub(super) const RADIANS_PER_PARAMETER: f64 = 4.0;
/// Near zero, a quaternion's component is half of the rotation's angle.
pub(super) const RADIANS_PER_COMPONENT: f64 = 2.0;

/// What a channel does to its joint.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// One of three stereographic parameters.
    Rotation(usize),
    /// One of four components.
    Quaternion(usize),
    Translation(usize),
    Scale(usize),
    UniformScale,
    Morph,
}

/// One animated scalar.
#[derive(Clone)]
pub(super) struct Channel {
    pub(super) effect: Effect,
    /// One per frame.
    pub(super) values: Vec<f32>,
    pub(super) stepped: bool,
    /// The metres that a unit of it moves the points whose error no descendant can correct.
    pub(super) sensitivity: f32,
}

impl Channel {
    fn new(effect: Effect, values: impl Iterator<Item = f64>, stepped: bool) -> Self {
        Self { effect, values: values.map(|value| value as f32).collect(), stepped, sensitivity: 0.0 }
    }
}

/// One joint's tracks and their channels, in the order of the file.
#[derive(Clone, Default)]
pub(super) struct JointCurves {
    pub(super) tracks: JointTracks,
    pub(super) channels: Vec<Channel>,
}

impl JointCurves {
    /// For each frame, the matrix that the file would give if no channel were quantised.
    pub(super) fn unquantised(&self, rest: Transform) -> impl Fn(usize) -> DAffine3 {
        let (centre, axes) = match self.tracks.rotation {
            Rotation::Centred { centre, axes, .. } => (rotation_from(centre.value()), rotation_from(axes.value())),
            _ => (DQuat::IDENTITY, DQuat::IDENTITY),
        };
        let before = rest.rotation.as_dquat().normalize() * centre * axes;
        let base = |rest: Vec3, vector: &Vector| (rest.as_dvec3() + vector.offset.value()).as_vec3().as_dvec3();
        let bases = (base(rest.translation, &self.tracks.translation), base(rest.scale, &self.tracks.scale));
        move |frame| {
            let ((mut translation, mut scale), mut parameters) = (bases, DVec4::ZERO);
            for channel in &self.channels {
                let value = f64::from(channel.values[frame]);
                match channel.effect {
                    Effect::Rotation(axis) | Effect::Quaternion(axis) => parameters[axis] = value,
                    Effect::Translation(axis) => translation[axis] += value,
                    Effect::Scale(axis) => scale[axis] += value,
                    Effect::UniformScale | Effect::Morph => scale += value,
                }
            }
            let rotation = match self.tracks.rotation {
                Rotation::Spinning { .. } => DQuat::from_vec4(parameters).normalize(),
                _ => before * rotation_from(parameters.truncate()) * axes.conjugate(),
            };
            DAffine3::from_scale_rotation_translation(scale, rotation, translation)
        }
    }

    /// The derivative of the joint's local matrix by one of its channels, given the exact transform on a frame.
    pub(super) fn jacobian(&self, effect: Effect) -> impl Fn(usize, &Transform) -> Affine3A {
        let axes = match self.tracks.rotation {
            Rotation::Centred { axes, .. } => rotation_from(axes.value()).as_quat(),
            _ => Quat::IDENTITY,
        };
        move |frame, exact| {
            let mut parameters = glam::Vec4::ZERO;
            for channel in &self.channels {
                if let Effect::Rotation(axis) | Effect::Quaternion(axis) = channel.effect {
                    parameters[axis] = channel.values[frame];
                }
            }
            let from_angular_velocity = |angular: Vec3A| {
                let [x, y, z] = from_fn(|axis| angular.cross(Vec3A::AXES[axis]) * exact.scale[axis]);
                Mat3A::from_cols(x, y, z)
            };
            let local = match effect {
                Effect::Rotation(axis) => {
                    let (p, unit) = (Vec3A::from_vec4(parameters), Vec3A::AXES[axis]);
                    let square = p.length_squared();
                    let angular = (1.0 - square) * unit + 2.0 * (p * p[axis] - p.cross(unit));
                    from_angular_velocity(axes * angular * (4.0 / ((1.0 + square) * (1.0 + square))))
                }
                Effect::Quaternion(axis) => from_angular_velocity(
                    2.0 * Vec3A::from(
                        (Quat::from_vec4(parameters).conjugate() * Quat::from_vec4(glam::Vec4::AXES[axis])).xyz(),
                    ),
                ),
                Effect::Translation(axis) => return Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::AXES[axis] },
                Effect::Scale(axis) => Mat3A::from_diagonal(Vec3::AXES[axis]),
                Effect::UniformScale | Effect::Morph => Mat3A::IDENTITY,
            };
            Affine3A { matrix3: Mat3A::from_quat(exact.rotation) * local, translation: Vec3A::ZERO }
        }
    }
}

/// The centre and half-extent of the values' bounding box.
fn centre_and_radius(values: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    let (low, high) =
        values.fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    ((low + high) / 2.0, (high - low) / 2.0)
}

fn present(moving: [bool; 3]) -> [Option<encoding::Channel>; 3] {
    moving.map(|moves| moves.then(encoding::Channel::default))
}

/// Splits a translation, scale or morph weight, given as its differences from the rest pose.
///
/// A component that varies by no more than `tolerance` becomes a constant.
pub(super) fn split_vector(
    values: &[DVec3],
    stepped: bool,
    tolerance: f64,
    effect: fn(usize) -> Effect,
) -> (Vector, Vec<Channel>) {
    let (middle, radius) = centre_and_radius(values.iter().copied());
    let mut moving = radius.to_array().map(|radius| radius > tolerance);
    let is_uniform = |value: &DVec3| (*value - middle).max_element() - (*value - middle).min_element() <= tolerance;
    let uniform = effect(0) == Effect::Scale(0) && moving == [true; 3] && values.iter().all(is_uniform);
    let offset = if moving == [true; 3] && !uniform {
        Fixed::near(middle, radius.min_element() * OFFSET_TOLERANCE)
    } else {
        Fixed::near(
            DVec3::select(middle.abs().cmple(DVec3::splat(tolerance) - radius), DVec3::ZERO, middle),
            tolerance / 2.0,
        )
    };
    if uniform {
        moving = [true, false, false];
    }
    let base = offset.value();
    let channel = |axis| {
        Channel::new(
            if uniform { Effect::UniformScale } else { effect(axis) },
            values.iter().map(|it| it[axis] - base[axis]),
            stepped,
        )
    };
    let channels = (0..3).filter(|&axis| moving[axis]).map(channel).collect();
    (Vector { offset, channels: present(moving), uniform, stepped }, channels)
}

/// A joint's rotations relative to its rest pose, with signs made continuous.
pub(super) struct RotationTrack {
    rest: DQuat,
    relative: Vec<DQuat>,
    mean: DQuat,
    stepped: bool,
    /// What a parameter may vary by and still be a constant.
    tolerance: f64,
}

impl RotationTrack {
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
        Self { rest, relative, mean, stepped: series.stepped, tolerance: tolerance_radians / RADIANS_PER_PARAMETER }
    }

    /// The split into whole quaternions, if the joint rotates too far for any other.
    pub(super) fn as_quaternions(&self) -> Option<JointCurves> {
        self.relative.iter().any(|rotation| rotation.dot(self.mean) < MIN_CENTRED_W).then(|| {
            let component = |axis| self.relative.iter().map(move |&it| DVec4::from(self.rest * it)[axis]);
            let rotation = Rotation::Spinning { channels: Default::default(), stepped: self.stepped };
            JointCurves {
                tracks: JointTracks { rotation, ..JointTracks::default() },
                channels: (0..4)
                    .map(|axis| Channel::new(Effect::Quaternion(axis), component(axis), self.stepped))
                    .collect(),
            }
        })
    }

    fn parameters(&self, centre: DQuat, axes: DQuat) -> impl Iterator<Item = DVec3> {
        let (undo, into_axes) = (centre.conjugate(), DMat3::from_quat(axes.conjugate()));
        self.relative.iter().map(move |&rotation| into_axes * parameters_of(undo * rotation))
    }

    /// The principal axes of the joint's rotation from frame to frame. For a hinge they leave one channel.
    pub(super) fn axes_of_motion(&self) -> DQuat {
        let parameters: Vec<_> = self.parameters(self.mean, DQuat::IDENTITY).collect();
        let outer = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        axes_of(parameters.windows(2).map(|pair| outer(pair[1] - pair[0])).sum::<DMat3>().to_cols_array_2d())
    }

    /// The split into up to three channels along some axes.
    pub(super) fn along(&self, axes: DQuat) -> JointCurves {
        let (middle, radius) = centre_and_radius(self.parameters(self.mean, axes));
        let moving = radius.to_array().map(|radius| radius > self.tolerance);
        let (centre, axes) = if moving == [true; 3] {
            (
                Fixed::near(parameters_of(self.mean), COARSE_TOLERANCE),
                Fixed::near(parameters_of(axes), COARSE_TOLERANCE),
            )
        } else {
            let centre = self.mean * rotation_from(axes * DVec3::select(moving.into(), DVec3::ZERO, middle));
            // An error in the axes leaks motion into the channels that are left out.
            let leak = 2.0 * RADIANS_PER_PARAMETER * (middle.abs() + radius).max_element();
            let axes_tolerance = (self.tolerance / leak).min(COARSE_TOLERANCE);
            (Fixed::near(parameters_of(centre), self.tolerance / 2.0), Fixed::near(parameters_of(axes), axes_tolerance))
        };
        let parameters: Vec<_> = self.parameters(rotation_from(centre.value()), rotation_from(axes.value())).collect();
        let channel = |axis| Channel::new(Effect::Rotation(axis), parameters.iter().map(|it| it[axis]), self.stepped);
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
