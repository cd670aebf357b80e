//! Quantises one block's coefficients as coarsely as the bound allows.
//!
//! Errors are small, so they are linearised: a joint's world matrix is off by its parent's error, plus each
//! channel's error times its Jacobian. Quantisation is closed-loop: parents go first, and each channel is offset to
//! cancel the error that has reached it. A layered clip is open-loop, so its errors add up by magnitude.

use std::array::from_fn;
use std::ops::Range;

use glam::DAffine3;
use sinew_formats::clip::encoding::{BLOCK_FRAMES, Block, basis, gain_factor, step_size};
use sinew_rig::measure::worst_case::ErrorBound;

use super::curves::Channel;
use super::lanes::{AffineLanes, Lanes};
use super::plan::{ChannelPlan, PoseSamples};
use super::source::SourceClip;

/// In steps. A smaller coefficient becomes 0, which often spares its whole group some bits.
const DEAD_ZONE: f64 = 0.58;
/// The code of a gain at which quantisation error is a small fraction of the bound, so that a finer one would not help.
pub(super) const FINE_GAIN: u8 = 96;
/// In gain codes, of which 32 double the step. After the binary search, this many coarser gains are tried too.
const COARSER_GAINS_TRIED: u8 = 16;
/// As a fraction of a channel's squared sensitivity. It damps the least squares where a channel has little effect.
const CORRECTION_DAMPING: f32 = 0.05;
/// Keeps the damping above zero for a channel with no effect at all.
const MIN_DAMPING: f32 = 1e-20;

type Coefficients = [i32; BLOCK_FRAMES];

/// The basis of a block, and its transpose.
struct BlockBasis {
    by_frame: [Lanes; BLOCK_FRAMES],
    by_coefficient: [Lanes; BLOCK_FRAMES],
}

/// A channel's unquantised coefficients over the block.
struct ExactCoefficients {
    /// In double precision, because a root far from the origin makes them large beside their step.
    coefficients: [f64; BLOCK_FRAMES],
    step: f32,
}

impl ExactCoefficients {
    fn new(channel: &Channel, frames: &Range<usize>, step: u8) -> Self {
        let mut coefficients = [0.0; BLOCK_FRAMES];
        for (&value, row) in channel.values[frames.clone()].iter().zip(basis(frames.len())) {
            coefficients = from_fn(|k| coefficients[k] + f64::from(value) * f64::from(row[k]));
        }
        Self { coefficients, step: step_size(step) }
    }

    /// Quantises the coefficients plus `feedback`, and returns the result's difference from the exact ones.
    fn quantise(&self, feedback: Lanes, gain: f32, quantised: &mut Coefficients) -> Lanes {
        // Adding this leaves no bits for a fraction, so it rounds, and puts the whole number in the low bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let step = f64::from(self.step * gain);
        let per_step = 1.0 / step;
        let mut residual = Lanes::default();
        for (k, quantised) in quantised.iter_mut().enumerate() {
            let steps = (self.coefficients[k] + f64::from(feedback.0[k])) * per_step;
            let raised = if steps.abs() < DEAD_ZONE { 0.0 } else { steps } + ROUNDER;
            *quantised = raised.to_bits() as i32;
            residual.0[k] = ((raised - ROUNDER) * step - self.coefficients[k]) as f32;
        }
        residual
    }
}

struct ChannelModel {
    exact: ExactCoefficients,
    jacobian: AffineLanes,
    /// Its dot product with the joint's error is the change in the channel that best cancels that.
    correction: AffineLanes,
}

struct JointModel {
    joint_to_parent: AffineLanes,
    /// The error from quantising the joint's constants.
    bias: AffineLanes,
    channels: Vec<ChannelModel>,
}

/// How the error over one block depends on its coefficients.
pub(super) struct BlockModel<'a> {
    source: &'a SourceClip<'a>,
    basis: BlockBasis,
    /// 1 on the frames that the block has.
    frame_mask: Lanes,
    joints: Vec<JointModel>,
    /// Each with its sensitivity.
    morphs: Vec<(ExactCoefficients, f32)>,
    channel_count: usize,
}

impl<'a> BlockModel<'a> {
    pub(super) fn new(source: &'a SourceClip, plan: &ChannelPlan, frames: Range<usize>) -> Self {
        let mut samples = PoseSamples::new(source, from_fn(|lane| (frames.start + lane).min(frames.end - 1)));
        for (joint, curves) in plan.joints.iter().enumerate().rev() {
            samples.propagate_to_parent(joint, source, curves);
        }
        let mut exact =
            plan.channels().zip(&plan.steps).map(|(channel, &step)| ExactCoefficients::new(channel, &frames, step));
        let joints =
            (0..plan.joints.len()).map(|joint| linearise_joint(source, plan, &samples, joint, &mut exact)).collect();
        let sensitivities = plan.morphs.iter().flat_map(|(_, channel)| channel).map(|channel| channel.sensitivity);
        let rows = basis(frames.len());
        Self {
            source,
            basis: BlockBasis {
                by_frame: rows.map(Lanes),
                by_coefficient: from_fn(|k| Lanes(from_fn(|frame| rows[frame][k]))),
            },
            frame_mask: Lanes(from_fn(|lane| f32::from(lane < frames.len()))),
            joints,
            morphs: exact.zip(sensitivities).collect(),
            channel_count: plan.steps.len(),
        }
    }

    /// The coarsest quantisation that was found within `bound`. If there is none, the finest that is worth having.
    pub(super) fn encode(&self, bound: f32) -> Block {
        let mut best = Block { gain: 0, coefficients: vec![[0; BLOCK_FRAMES]; self.channel_count] };
        let (mut trial, mut errors) = (best.clone(), vec![AffineLanes::default(); self.joints.len()]);
        let mut improves = |gain: u8, bound: f32, best: &mut Block| {
            trial.gain = gain;
            let passed = self.quantise(&mut trial, bound, &mut errors);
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
        // The error is not monotonic in the gain, so a coarser one often passes by luck.
        let found = best.gain;
        (found.saturating_add(2)..=found.saturating_add(COARSER_GAINS_TRIED))
            .rev()
            .any(|gain| improves(gain, bound, &mut best));
        best
    }

    /// Fills in a block's coefficients for its gain. Stops, and returns false, at the first point beyond `bound`.
    fn quantise(&self, block: &mut Block, bound: f32, errors: &mut [AffineLanes]) -> bool {
        let (gain, mut quantised) = (gain_factor(block.gain), block.coefficients.iter_mut());
        let exceeds =
            |squares: Lanes| (squares * self.frame_mask).0.iter().fold(false, |any, &it| any | (it > bound * bound));
        let (SourceClip { is_layered, strictness, .. }, mut bounds) = (self.source, Vec::new());
        for (index, joint) in self.joints.iter().enumerate() {
            let mut error = joint.bias;
            if let Some(parent) = self.source.parents[index].filter(|_| !is_layered) {
                error.add_scaled(&errors[parent].mul_affine(&joint.joint_to_parent), Lanes::splat(1.0));
            }
            for (channel, quantised) in joint.channels.iter().zip(&mut quantised) {
                let feedback = channel.correction.dot(&error).linear_combination(&self.basis.by_frame);
                let residual = channel.exact.quantise(feedback, gain, quantised);
                error.add_scaled(&channel.jacobian, residual.linear_combination(&self.basis.by_coefficient));
            }
            let counted = |squares: Lanes| exceeds(squares * strictness[index].powi(2));
            let is_beyond = if *is_layered {
                let extent = &self.source.extents[index];
                bounds.push(extent.accumulate(error_bound_of(&error), &bounds));
                let displacement = bounds[index][0] + bounds[index][1] * extent.radius;
                counted(displacement * displacement)
            } else {
                let mut displacements = self.source.points[index].iter().map(|&point| error.transform_point(point));
                displacements.any(|[x, y, z]| counted(x * x + y * y + z * z))
            };
            if is_beyond {
                return false;
            }
            errors[index] = error;
        }
        self.morphs.iter().zip(quantised).all(|((exact, sensitivity), quantised)| {
            let moved =
                exact.quantise(Lanes::default(), gain, quantised).linear_combination(&self.basis.by_coefficient)
                    * *sensitivity;
            !exceeds(moved * moved)
        })
    }
}

/// Exact for an error in translation and rotation, and near enough for one in scale.
fn error_bound_of(AffineLanes([linear @ .., translation]): &AffineLanes) -> ErrorBound<Lanes> {
    let squares = |entries: &[Lanes]| entries.iter().fold(Lanes::default(), |sum, &entry| sum + entry * entry);
    // A small rotation's matrix holds its angle twice, hence the half.
    [squares(translation), squares(linear.as_flattened()) * 0.5].map(|squares| squares.map(f32::sqrt))
}

fn linearise_joint(
    source: &SourceClip,
    plan: &ChannelPlan,
    samples: &PoseSamples,
    joint: usize,
    exact: impl Iterator<Item = ExactCoefficients>,
) -> JointModel {
    let curves = &plan.joints[joint];
    let unquantised = curves.unquantised(source.rig.joints()[joint].rest);
    let bias = AffineLanes::from_frames(|lane| {
        let (found, wanted) = (unquantised(samples.frames[lane]), samples.transforms[joint][lane].to_daffine());
        DAffine3 { matrix3: found.matrix3 - wanted.matrix3, translation: found.translation - wanted.translation }
            .as_affine3a()
    });
    let model = |(channel, exact): (&Channel, ExactCoefficients)| ChannelModel {
        exact,
        jacobian: samples.jacobian(joint, curves, channel.effect),
        correction: AffineLanes::default(),
    };
    let mut channels: Vec<_> = curves.channels.iter().zip(exact).map(model).collect();

    // A channel corrects only what those after it cannot, as in Gram–Schmidt, so together they solve least squares.
    // A stepped one corrects nothing, because it could not follow the error between frames.
    let mut later = Vec::<(AffineLanes, AffineLanes)>::new();
    let corrects = |channel: &Channel| !channel.stepped && !source.is_layered;
    for (model, channel) in channels.iter_mut().zip(&curves.channels).rev().filter(|(_, channel)| corrects(channel)) {
        let mut own = model.jacobian;
        for (direction, correction) in &later {
            own.add_scaled(direction, correction.dot(&own));
        }
        let weighted = samples.moments[joint].weighted(&own);
        let damping = CORRECTION_DAMPING * channel.sensitivity * channel.sensitivity + MIN_DAMPING;
        model.correction.add_scaled(&weighted, weighted.dot(&own).map(|square| -1.0 / (square.abs() + damping)));
        later.push((own, model.correction));
    }
    JointModel {
        joint_to_parent: samples.joint_to_parent[joint],
        bias: samples.parent_to_world[joint].mul_linear(&bias),
        channels,
    }
}
