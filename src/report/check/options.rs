use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::help;

/// The limits to check against.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct CheckOptions {
    /// Accept findings with this code, such as bind-pose-mismatch (may be repeated)
    #[cfg_attr(feature = "cli", arg(long, value_name = "CODE", value_delimiter = ',', value_parser = super::CODES, hide_possible_values = true))]
    pub allow: Vec<String>,
    /// The most joints that may move one vertex [default: 4, and others with a tenth of its weight between them]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_influences: Option<usize>,
    /// The most joints that may move one mesh
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().max_joints))]
    pub max_joints: usize,
    /// The farthest that a vertex may rest from where it was bound
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", default_value_t = Self::default().max_bind_gap))]
    pub max_bind_gap: Length,
    /// The fraction by which a bone's scale may differ between its axes
    #[cfg_attr(feature = "cli", arg(long, value_name = "FRACTION", default_value_t = Self::default().max_stretch))]
    pub max_stretch: f32,
    /// The least that the longest side of a character may be
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", default_value_t = Self::default().min_size))]
    pub min_size: Length,
    /// The most that the longest side of a character may be
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH", default_value_t = Self::default().max_size))]
    pub max_size: Length,
    /// This clip must loop; * stands for any text (may be repeated) [default: those named like a loop]
    #[cfg_attr(feature = "cli", arg(long = "loop", value_name = "CLIP"))]
    pub loops: Vec<String>,
    /// The most that a joint may jump as a loop restarts
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES", default_value_t = Self::default().max_seam))]
    pub max_seam: f64,
    /// The most that a joint may rotate in one frame between calm ones
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES", default_value_t = Self::default().max_jump))]
    pub max_jump: f64,
}

impl Default for CheckOptions {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            max_influences: None,
            max_joints: 256,
            max_bind_gap: Length::from_metres(0.01),
            max_stretch: 0.05,
            min_size: Length::from_metres(0.03),
            max_size: Length::from_metres(50.0),
            loops: Vec::new(),
            max_seam: 1.0,
            max_jump: 120.0,
        }
    }
}

impl CheckOptions {
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let limits = [
            (Setting::MAX_BIND_GAP, self.max_bind_gap.metres()),
            (Setting::MAX_STRETCH, self.max_stretch.into()),
            (Setting::MIN_SIZE, self.min_size.metres()),
            (Setting::MAX_SIZE, self.max_size.metres()),
            (Setting::MAX_SEAM, self.max_seam),
            (Setting::MAX_JUMP, self.max_jump),
        ];
        limits.into_iter().find(|(_, limit)| *limit < 0.0 || limit.is_nan()).map_or(Ok(()), |(setting, limit)| {
            let error = Error::new("bad-limit", format!("`{}` cannot be {limit}", setting.flag()));
            Err(error.about(setting.flag()).help(help!["set ", setting, " to zero or more"]))
        })
    }
}
