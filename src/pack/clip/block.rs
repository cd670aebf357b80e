//! Rounds one block's coefficients as coarsely as the bound allows.
//!
//! Errors are small, so they are modelled as linear: a joint's world matrix is off by its parent's
//! error, plus a slope times each channel's. Parents are rounded first, and each channel is aimed to
//! cancel the error that has reached it. In a layered clip nothing is cancelled, and errors add up by size.

use std::array::from_fn;
use std::ops::Range;

use glam::DAffine3;
use sinew_formats::clip::encoding::{BLOCK_FRAMES, Block, basis, gain_factor, step_size};
use sinew_rig::measure::links::Slack;

use super::curves::Channel;
use super::design::{Design, Stage};
use super::lanes::{Lanes, Matrix};
use super::subject::Subject;

/// A coefficient of fewer steps than this becomes 0, which often spares its whole group some bits.
const DEAD_ZONE: f64 = 0.58;
/// The code of a gain at which rounding is a small part of the bound, so that a finer one would not help.
pub(super) const FINE_GAIN: u8 = 96;

type Coefficients = [i32; BLOCK_FRAMES];

/// The basis of a block, both ways round.
struct Shapes {
    by_frame: [Lanes; BLOCK_FRAMES],
    by_coefficient: [Lanes; BLOCK_FRAMES],
}

/// A channel's true values over the block.
struct Signal {
    /// In double precision, because a root far from the origin makes them large beside their step.
    coefficients: [f64; BLOCK_FRAMES],
    step: f32,
}

impl Signal {
    fn new(channel: &Channel, frames: &Range<usize>, step: u8) -> Self {
        let mut coefficients = [0.0; BLOCK_FRAMES];
        for (&value, row) in channel.values[frames.clone()].iter().zip(basis(frames.len())) {
            coefficients = from_fn(|k| coefficients[k] + f64::from(value) * f64::from(row[k]));
        }
        Self { coefficients, step: step_size(step) }
    }

    /// Rounds the true coefficients plus `aim`, and returns how far the result is from the true ones.
    fn round(&self, aim: Lanes, gain: f32, rounded: &mut Coefficients) -> Lanes {
        // Adding this leaves no bits for a fraction, so it rounds, and puts the whole number in the low bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let step = f64::from(self.step * gain);
        let per_step = 1.0 / step;
        let mut miss = Lanes::default();
        for (k, rounded) in rounded.iter_mut().enumerate() {
            let steps = (self.coefficients[k] + f64::from(aim.0[k])) * per_step;
            let raised = if steps.abs() < DEAD_ZONE { 0.0 } else { steps } + ROUNDER;
            *rounded = raised.to_bits() as i32;
            miss.0[k] = ((raised - ROUNDER) * step - self.coefficients[k]) as f32;
        }
        miss
    }
}

struct ChannelModel {
    signal: Signal,
    slope: Matrix,
    /// Its dot product with the joint's error is the change in the channel that best cancels that.
    correction: Matrix,
}

struct JointModel {
    joint_to_parent: Matrix,
    /// The error that comes of the constants.
    bias: Matrix,
    channels: Vec<ChannelModel>,
}

/// How the error over one block depends on its coefficients.
pub(super) struct BlockModel<'a> {
    subject: &'a Subject<'a>,
    shapes: Shapes,
    /// 1 on the frames that the block has.
    present: Lanes,
    joints: Vec<JointModel>,
    /// Each with how far a unit of it moves a point.
    morphs: Vec<(Signal, f32)>,
    channel_count: usize,
}

impl<'a> BlockModel<'a> {
    pub(super) fn new(subject: &'a Subject, design: &Design, frames: Range<usize>) -> Self {
        let mut stage = Stage::new(subject, from_fn(|lane| (frames.start + lane).min(frames.end - 1)));
        for (joint, curves) in design.joints.iter().enumerate().rev() {
            stage.pass_up(joint, subject, curves);
        }
        let mut signals =
            design.channels().zip(&design.steps).map(|(channel, &step)| Signal::new(channel, &frames, step));
        let joints =
            (0..design.joints.len()).map(|joint| model_joint(subject, design, &stage, joint, &mut signals)).collect();
        let levers = design.morphs.iter().flat_map(|(_, channel)| channel).map(|channel| channel.lever);
        let rows = basis(frames.len());
        Self {
            subject,
            shapes: Shapes {
                by_frame: rows.map(Lanes),
                by_coefficient: from_fn(|k| Lanes(from_fn(|frame| rows[frame][k]))),
            },
            present: Lanes(from_fn(|lane| f32::from(lane < frames.len()))),
            joints,
            morphs: signals.zip(levers).collect(),
            channel_count: design.steps.len(),
        }
    }

    /// The coarsest rounding that was found within `bound`. If there is none, the finest that is worth having.
    pub(super) fn encode(&self, bound: f32) -> Block {
        let mut best = Block { gain: 0, coefficients: vec![[0; BLOCK_FRAMES]; self.channel_count] };
        let (mut trial, mut errors) = (best.clone(), vec![Matrix::default(); self.joints.len()]);
        let mut improves = |gain: u8, bound: f32, best: &mut Block| {
            trial.gain = gain;
            let passed = self.round(&mut trial, bound, &mut errors);
            if passed {
                std::mem::swap(best, &mut trial);
            }
            passed
        };
        for bit in (0..8).rev() {
            improves(best.gain | 1 << bit, bound, &mut best);
        }
        if best.gain == 0 {
            improves(FINE_GAIN, f32::INFINITY, &mut best);
            return best;
        }
        // The error does not rise steadily with the gain, so a coarser one often passes by luck.
        let found = best.gain;
        (found.saturating_add(2)..=found.saturating_add(16)).rev().any(|gain| improves(gain, bound, &mut best));
        best
    }

    /// Fills in a block's coefficients for its gain. Stops, and returns false, at the first point beyond `bound`.
    fn round(&self, block: &mut Block, bound: f32, errors: &mut [Matrix]) -> bool {
        let (gain, mut rounded) = (gain_factor(block.gain), block.coefficients.iter_mut());
        let exceeds =
            |squares: Lanes| (squares * self.present).0.iter().fold(false, |any, &it| any | (it > bound * bound));
        let (Subject { is_layered, strictness, .. }, mut slacks) = (self.subject, Vec::new());
        for (index, joint) in self.joints.iter().enumerate() {
            let mut error = joint.bias;
            if let Some(parent) = self.subject.parents[index].filter(|_| !is_layered) {
                error.add_scaled(&errors[parent].times(&joint.joint_to_parent), Lanes::splat(1.0));
            }
            for (channel, rounded) in joint.channels.iter().zip(&mut rounded) {
                let aim = channel.correction.dot(&error).weigh(&self.shapes.by_frame);
                let miss = channel.signal.round(aim, gain, rounded);
                error.add_scaled(&channel.slope, miss.weigh(&self.shapes.by_coefficient));
            }
            let counted = |squares: Lanes| exceeds(squares * strictness[index].powi(2));
            let is_beyond = if *is_layered {
                let link = &self.subject.links[index];
                slacks.push(link.carry(slack_of(&error), &slacks));
                let stray = slacks[index][0] + slacks[index][1] * link.radius;
                counted(stray * stray)
            } else {
                let mut strays = self.subject.points[index].iter().map(|&point| error.at_point(point));
                strays.any(|[x, y, z]| counted(x * x + y * y + z * z))
            };
            if is_beyond {
                return false;
            }
            errors[index] = error;
        }
        self.morphs.iter().zip(rounded).all(|((signal, lever), rounded)| {
            let moved = signal.round(Lanes::default(), gain, rounded).weigh(&self.shapes.by_coefficient) * *lever;
            !exceeds(moved * moved)
        })
    }
}

/// Exact for an error in translation and rotation, and near enough for one in scale.
fn slack_of(Matrix([linear @ .., shift]): &Matrix) -> Slack<Lanes> {
    let squares = |entries: &[Lanes]| entries.iter().fold(Lanes::default(), |sum, &entry| sum + entry * entry);
    [squares(shift), squares(linear.as_flattened()) * 0.5].map(|squares| squares.map(f32::sqrt))
}

fn model_joint(
    subject: &Subject,
    design: &Design,
    stage: &Stage,
    joint: usize,
    signals: impl Iterator<Item = Signal>,
) -> JointModel {
    let curves = &design.joints[joint];
    let unrounded = curves.unrounded(subject.rig.joints()[joint].rest);
    let bias = Matrix::from_frames(|lane| {
        let (found, wanted) = (unrounded(stage.frames[lane]), stage.transforms[joint][lane].to_daffine());
        DAffine3 { matrix3: found.matrix3 - wanted.matrix3, translation: found.translation - wanted.translation }
            .as_affine3a()
    });
    let model = |(channel, signal): (&Channel, Signal)| ChannelModel {
        signal,
        slope: stage.slope(joint, curves, channel.effect),
        correction: Matrix::default(),
    };
    let mut channels: Vec<_> = curves.channels.iter().zip(signals).map(model).collect();

    // A channel corrects only what those after it cannot, which makes their turns together a least-squares fit.
    // A stepped one corrects nothing, because it could not follow the error between frames.
    let mut later = Vec::<(Matrix, Matrix)>::new();
    let corrects = |channel: &Channel| !channel.stepped && !subject.is_layered;
    for (model, channel) in channels.iter_mut().zip(&curves.channels).rev().filter(|(_, channel)| corrects(channel)) {
        let mut own = model.slope;
        for (direction, correction) in &later {
            own.add_scaled(direction, correction.dot(&own));
        }
        let weighed = stage.clouds[joint].weighing(&own);
        let damping = 0.05 * channel.lever * channel.lever + 1e-20;
        model.correction.add_scaled(&weighed, weighed.dot(&own).map(|square| -1.0 / (square.abs() + damping)));
        later.push((own, model.correction));
    }
    JointModel {
        joint_to_parent: stage.joint_to_parent[joint],
        bias: stage.parent_to_world[joint].turning(&bias),
        channels,
    }
}
