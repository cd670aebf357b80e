use serde::Deserialize;
use sinew_core::Length;

/// What to make of an interaction.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct PairOptions {
    /// Write only this set [default: every set]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub set: Option<String>,
    /// Write only the set that a game would choose with this seed, from where the roles start
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", conflicts_with = "set"))]
    pub seed: Option<u64>,
    /// Write only this role's character and clips, with the names of its bones unchanged
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub role: Option<String>,
    /// Leave the spacing and the arms as retargeting gives them
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_contacts: bool,
    /// Also keep the bodies out of each other, and each one's hands out of itself and on what they touch of it
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "no_contacts"))]
    pub keep_contacts: bool,
    /// Fail if a hand is further than this from its contact, on average
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub max_contact_error: Option<Length>,
    /// For packed files, the farthest that a point may land from where it belongs [default: 0.1mm]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LENGTH"))]
    pub error: Option<Length>,
}
