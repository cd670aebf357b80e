//! Finds the least and smoothest correction of a clip that meets some goals.
//!
//! A [`Linkage`] says what may move, and [`Goals`] say what is wanted at each knot of the timeline. The solver minimises
//! the sum over time of the corrections' size, their acceleration and the goals' errors, by Gauss-Newton iteration.
//! Each step solves one banded system for the whole clip, so the time is linear in its length and a correction starts
//! before the goal that needs it. Goals start soft and stiffen, which lets smoothness choose among the ways to meet
//! them.

mod banded;
mod curves;
mod goals;
pub(crate) mod joints;
mod linkage;
pub(crate) mod planting;

use banded::BandedSystem;
use curves::Curves;
use goals::Rows;
pub(crate) use goals::{FIRM, Goal, Goals, HARD, Point};
pub(crate) use linkage::{Axis, Linkage, Variable};

use crate::kinematics::frame::Frame;
use crate::kinematics::timeline::Knots;

/// The power to which weights are raised in the first iteration. It rises to 1 by half way.
const FIRST_STIFFENING: f64 = 0.3;
/// Levenberg's damping of the last step, as a factor on the priors' curvature. It grows from none at half way, so that
/// the last steps meet the goals rather than seek a smaller correction.
const LAST_DAMPING: f64 = 8.0;
/// More iterations than this are for curved surfaces, round which full steps would swing to and fro.
const SHORT_SOLVE: usize = 8;
/// The fraction of its last step that such a solve leaves out.
const LAST_RELAXATION: f64 = 0.5;
/// In radians or linkage sizes. A longer step would leave the range in which the goals are nearly linear.
const MAX_STEP: f64 = 0.5;
/// On the change of a variable that is held from one knot to the next. It outweighs any goal.
const HOLD_WEIGHT: f64 = 1e10;

/// Corrects the bodies' frames. `goals` has one entry per knot.
pub(crate) fn correct(
    linkage: &Linkage,
    bodies: &mut [&mut [Frame]],
    knots: &Knots,
    goals: &[Goals],
    iterations: usize,
) {
    let before: Vec<&[Frame]> = bodies.iter().map(|frames| &**frames).collect();
    if let Some(curves) = solve(linkage, &before, knots, goals, iterations) {
        linkage.apply(&curves, bodies);
    }
}

/// `bodies` are the frames before any correction, and `goals` has one entry per knot. `None` if they are met already.
fn solve(linkage: &Linkage, bodies: &[&[Frame]], knots: &Knots, goals: &[Goals], iterations: usize) -> Option<Curves> {
    let (count, width) = (knots.distinct(), linkage.variables.len());
    let (mut values, mut rows) = (vec![0.0; count * width], Rows::new(linkage));
    let is_unmet = |knot: usize| rows.linearise(&goals[knot], &values[..width], (bodies, knots.frames[knot]), 0.0);
    if width == 0 || !(0..count).any(is_unmet) {
        return None;
    }
    for (own, goals) in values.chunks_exact_mut(width).zip(goals) {
        goals.guess.into_iter().for_each(|(variable, value)| own[variable] = value);
    }
    let mut system = BandedSystem::new(count, width, knots.timeline.is_loop);
    for iteration in 0..iterations {
        let progress = 2.0 * iteration as f64 / (iterations - 1) as f64;
        let stiffening = FIRST_STIFFENING + (1.0 - FIRST_STIFFENING) * progress.min(1.0);

        system.clear();
        for (knot, own) in values.chunks_exact(width).enumerate() {
            if rows.linearise(&goals[knot], own, (bodies, knots.frames[knot]), stiffening) {
                system.add_block(knot, &rows.hessian, &rows.gradient);
            }
        }

        add_priors(&mut system, linkage, knots, goals, &values, 1.0 + LAST_DAMPING * (progress - 1.0).max(0.0).powi(2));
        system.solve();
        let relaxation = if iterations > SHORT_SOLVE { 1.0 - LAST_RELAXATION * (progress - 1.0).max(0.0) } else { 1.0 };
        for (knot, own) in values.chunks_exact_mut(width).enumerate() {
            for (value, step) in own.iter_mut().zip(system.step(knot)).filter(|(_, step)| step.is_finite()) {
                *value -= (step * relaxation).clamp(-MAX_STEP, MAX_STEP);
            }
        }
    }
    Some(Curves::through(values, width, knots))
}

/// Each variable is to stay near zero, accelerate little, and keep still where it is held.
fn add_priors(
    system: &mut BandedSystem,
    linkage: &Linkage,
    knots: &Knots,
    goals: &[Goals],
    values: &[f64],
    damping: f64,
) {
    let (count, width, is_loop) = (knots.distinct(), linkage.variables.len(), knots.timeline.is_loop);
    for (index, variable) in linkage.variables.iter().enumerate() {
        let smoothness = variable.stiffness * (variable.easing * knots.timeline.rate).powi(4);
        for (knot, goals) in goals[..count].iter().enumerate() {
            let mut add = |factors: &[f64], weight: f64| {
                if knot + factors.len() <= count || is_loop {
                    let at =
                        [0, 1, 2].map(|ahead| if knot + ahead < count { knot + ahead } else { (knot + ahead) % count });
                    let error: f64 =
                        at.iter().zip(factors).map(|(at, factor)| factor * values[at * width + index]).sum();
                    system.add_stencil(index, &at, factors, weight * damping, error / damping);
                }
            };
            add(&[1.0], variable.stiffness);
            add(&[1.0, -2.0, 1.0], smoothness);
            if goals.held == Some(index) {
                add(&[1.0, -1.0], HOLD_WEIGHT);
            }
        }
    }
}
