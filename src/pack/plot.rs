//! Draws the clips' size against their error bound, on logarithmic axes.

use std::fmt::Write;

use sinew_core::Length;

use super::PlotPoint;

pub(super) const FILE_STEM: &str = "size-against-error";
/// The bounds that are tried, as multiples of the chosen one.
pub(super) const FACTORS: [f64; 7] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0];

// The plot's area and the x axis, in SVG units.
const LEFT: f64 = 110.0;
const RIGHT: f64 = 660.0;
const TOP: f64 = 70.0;
const BOTTOM: f64 = 340.0;
const AXIS: f64 = 365.0;

/// `chosen` is the bound that the files were packed with.
pub(super) fn svg(points: &[PlotPoint], chosen: f64) -> String {
    let to_x = scale(points.iter().map(|point| point.error_bound), LEFT, RIGHT);
    let to_y = scale(points.iter().map(|point| point.bytes as f64), BOTTOM, TOP);
    let (mut line, mut marks) = (String::new(), String::new());
    for &PlotPoint { error_bound, bytes, within_bound } in points {
        let (x, y, bound) = (to_x(error_bound), to_y(bytes as f64), Length::from_metres(error_bound));
        let fill = if error_bound == chosen { "#d9480f" } else { "#1c64b4" };
        let note = if within_bound { "" } else { " (missed)" };
        let _ = write!(line, "{x:.1},{y:.1} ");
        let _ = writeln!(
            marks,
            r##"<path d="M{x:.1} {y:.1}V{AXIS}" stroke="#ddd"/><circle cx="{x:.1}" cy="{y:.1}" r="5" fill="{fill}"/>
<text x="{x:.1}" y="{y:.1}" dx="6" dy="-10" text-anchor="start">{bytes}</text><text x="{x:.1}" y="{AXIS}" dy="20">{bound}{note}</text>"##
        );
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 430" font-family="sans-serif" font-size="13" text-anchor="middle">
<rect width="760" height="430" fill="#fff"/><text x="380" y="28" font-size="16">Size against error</text>
<path d="M70 45V{AXIS}H720" fill="none" stroke="#555"/>
<text transform="translate(50 205) rotate(-90)">bytes of all clips (logarithmic)</text>
<text x="380" y="413">error bound (logarithmic); the packed files are in orange</text>
<polyline points="{line}" fill="none" stroke="#1c64b4" stroke-width="2"/>
{marks}</svg>
"##
    )
}

fn scale(values: impl Iterator<Item = f64> + Clone, from: f64, to: f64) -> impl Fn(f64) -> f64 {
    let (min, max) = (values.clone().fold(f64::INFINITY, f64::min), values.fold(0.0, f64::max));
    move |value| from + (to - from) * if max > min { (value / min).log(max / min) } else { 0.5 }
}
