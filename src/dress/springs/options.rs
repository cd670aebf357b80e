use serde::Deserialize;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_formats::springs::Settings;

/// In metres: the person whom the defaults are for. They grow and shrink with the body.
const USUAL_HEIGHT: f32 = 1.7;
/// In metres a second. A bone of 15 cm then swings back in about a third of a second, like wool and not like wire.
const STIFFNESS: f32 = 0.7;
/// That swing then overshoots a little, once.
const DRAG: f32 = 0.3;
/// In metres a second: less than the Earth's, since cloth is modelled as it hangs and would otherwise sag twice.
const GRAVITY: f32 = 0.1;
/// In metres: enough for skinned cloth to sag between the bones, and for the flesh that a capsule misses.
const RADIUS: f32 = 0.04;
/// No tail moves a hundred metres in a second, so a larger force is a slip.
const MAX_FORCE: f32 = 100.0;

/// Springs for some of a part's own bones.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SpringOptions {
    /// The bones that swing, with all below them. `*` stands for any text. By default, all the part's own chains.
    pub bones: Option<Vec<String>>,
    /// How hard a bone returns to its pose, in VRM's units; 0.7 by default.
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 100)))]
    pub stiffness: Option<f32>,
    /// The fraction of its speed that a bone loses in a sixtieth of a second; 0.3 by default.
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub drag: Option<f32>,
    /// The downward pull, in VRM's units, where the Earth's is 0.16; 0.1 by default.
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 100)))]
    pub gravity: Option<f32>,
    /// How far the bones stay from the body, unless they are modelled nearer; 4cm by default.
    pub radius: Option<Length>,
}

impl SpringOptions {
    /// Fails on a number that is out of range.
    pub fn check(&self) -> Result<()> {
        let radius = self.radius.map(|radius| radius.metres() as f32);
        let ranges = [
            ("stiffness", self.stiffness, MAX_FORCE, "from 0 to 100", "0.7"),
            ("drag", self.drag, 1.0, "from 0 to 1", "0.3"),
            ("gravity", self.gravity, MAX_FORCE, "from 0 to 100", "0.1"),
            ("radius", radius, f32::MAX, "0 or more", "\"4cm\""),
        ];
        let wrong = ranges.into_iter().find(|&(_, value, max, ..)| value.is_some_and(|it| !(0.0..=max).contains(&it)));
        wrong.map_or(Ok(()), |(key, _, _, range, usual)| {
            let error = Error::new("invalid-option", format!("a spring's `{key}` must be {range}"));
            Err(error.about(key).help(format!("{usual} suits most cloth and hair")))
        })
    }

    pub(super) fn settings(&self, body_height: f32) -> Settings {
        let scale = body_height / USUAL_HEIGHT;
        Settings {
            stiffness: self.stiffness.unwrap_or(STIFFNESS * scale),
            drag: self.drag.unwrap_or(DRAG),
            gravity: self.gravity.unwrap_or(GRAVITY * scale),
            radius: self.radius.map_or(RADIUS * scale, |radius| radius.metres() as f32),
            ..Settings::default()
        }
    }
}
