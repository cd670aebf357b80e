//! The file's units of length and time, and its axes.

use glam::{DMat3, DQuat, DVec3};
use sinew_core::model::SourceSpace;

use super::document::Document;
use super::properties::Properties;
use super::records::Value;

/// By `TimeMode`. Mode 14 is a custom rate.
const FRAME_RATES: [f64; 19] = [
    30.0, 120.0, 100.0, 60.0, 50.0, 48.0, 30.0, 30.0, 29.97, 29.97, 25.0, 24.0, 1000.0, 23.976, 0.0, 96.0, 72.0, 59.94,
    119.88,
];
/// In frames a second, for a file that states none.
const DEFAULT_FRAME_RATE: f64 = 24.0;
/// In frames a second, with a wide margin around any real animation. A stated rate outside it is ignored.
const PLAUSIBLE_FRAME_RATES: std::ops::RangeInclusive<f64> = 0.01..=1e4;

/// A point in the file's world is multiplied by `mirror` and `metres_per_unit`, then rotated by `to_y_up`.
pub(super) struct Settings {
    pub metres_per_unit: f64,
    /// Negates x if the file is left-handed.
    pub mirror: DVec3,
    pub to_y_up: DQuat,
    /// `mirror` and `to_y_up` together.
    file_to_world_axes: DMat3,
    pub frame_rate: f64,
    pub ticks_per_second: f64,
}

impl Settings {
    pub fn read(document: &Document) -> Self {
        let global = Properties::new(document.top.child("GlobalSettings").unwrap_or(document.top), None);
        let axes = axes(&global).unwrap_or(DMat3::IDENTITY);
        let mirror = DVec3::new(axes.determinant(), 1.0, 1.0);
        Self {
            metres_per_unit: global.number("UnitScaleFactor").filter(|&factor| factor > 0.0).unwrap_or(1.0) / 100.0,
            mirror,
            to_y_up: DQuat::from_mat3(&(axes * DMat3::from_diagonal(mirror))).normalize(),
            file_to_world_axes: axes,
            frame_rate: frame_rate(&global, document)
                .filter(|rate| PLAUSIBLE_FRAME_RATES.contains(rate))
                .unwrap_or(DEFAULT_FRAME_RATE),
            ticks_per_second: ticks_per_second(document),
        }
    }

    pub fn source_space(&self) -> SourceSpace {
        let mut space = SourceSpace::default();
        (space.metres_per_unit, space.source_to_scene_axes) = (self.metres_per_unit, self.file_to_world_axes);
        space
    }
}

/// `None` if an axis is missing or named twice.
fn axes(global: &Properties) -> Option<DMat3> {
    let row = |name: &str| {
        let axis = DVec3::AXES.get(usize::try_from(global.integer(name)?).ok()?)?;
        Some(if global.integer(&format!("{name}Sign")).is_some_and(|sign| sign < 0) { -axis } else { *axis })
    };
    let axes = DMat3::from_cols(row("CoordAxis")?, row("UpAxis")?, row("FrontAxis")?).transpose();
    (axes.determinant() != 0.0).then_some(axes)
}

fn frame_rate(global: &Properties, document: &Document) -> Option<f64> {
    match global.integer("TimeMode") {
        Some(14) => global.number("CustomFrameRate"),
        Some(mode) => FRAME_RATES.get(usize::try_from(mode).ok()?).copied(),
        None => {
            let rate = document.top.child("Version5")?.child("Settings")?.field("FrameRate")?;
            rate.number().or_else(|| rate.text().trim().parse().ok())
        }
    }
}

fn ticks_per_second(document: &Document) -> f64 {
    const OLD_TICK_DEFINITION: i64 = 127;
    let header = document.top.child("FBXHeaderExtension");
    let header = header.filter(|header| header.field("FBXHeaderVersion").and_then(Value::number::<i64>) >= Some(1004));
    let definition = header.and_then(|header| header.child("OtherFlags")?.field("TCDefinition")?.number::<i64>());
    let is_new = definition.map_or(document.version >= 8000, |definition| definition != OLD_TICK_DEFINITION);
    if is_new { 141_120_000.0 } else { 46_186_158_000.0 }
}
