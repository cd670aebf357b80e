//! The solved variables on every frame.

use crate::kinematics::timeline::Knots;

pub(super) struct Curves {
    width: usize,
    values: Vec<f64>,
}

impl Curves {
    /// Monotone cubic interpolation, under which a variable that is held between two knots stays exactly still.
    pub(super) fn through(at_knots: Vec<f64>, width: usize, knots: &Knots) -> Self {
        let row = |knot: isize| &at_knots[knots.timeline.wrapped(knot) * width..][..width];
        let slope =
            |before: f64, after: f64| if before * after > 0.0 { 2.0 * before * after / (before + after) } else { 0.0 };
        let mut values = Vec::with_capacity((knots.frames[knots.frames.len() - 1] + 1) * width);
        for (ends, knot) in knots.frames.windows(2).zip(0..) {
            let [a, b, c, d] = [-1, 0, 1, 2].map(|offset| row(knot + offset));
            values.extend(b);
            for frame in ends[0] + 1..ends[1] {
                let t = (frame - ends[0]) as f64 / (ends[1] - ends[0]) as f64;
                values.extend((0..width).map(|at| {
                    let rise = c[at] - b[at];
                    let [leaving, arriving] = [slope(b[at] - a[at], rise), slope(rise, d[at] - c[at])];
                    b[at] + t * (rise + (1.0 - t) * ((1.0 - t) * (leaving - rise) - t * (arriving - rise)))
                }));
            }
        }
        values.extend(row(knots.frames.len() as isize - 1));
        Self { width, values }
    }

    pub(super) fn at(&self, frame: usize) -> &[f64] {
        &self.values[frame * self.width..][..self.width]
    }
}
