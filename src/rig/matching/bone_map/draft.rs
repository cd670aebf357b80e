//! Writes the automatic matches as a file to edit.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{listed, printable};
use sinew_core::files::TomlText;
use sinew_core::model::{NodeId, Scene};

use super::WhichRig;
use crate::matching::skeleton::Skeleton;
use crate::matching::{Correspondence, MatchRule, Purpose, Rig};

/// A bone map for a pair of rigs. Left as it is, it changes nothing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MapDraft {
    /// How many bones have a counterpart.
    pub matched: usize,
    /// The source's bones that were matched by shape or hierarchy alone, or whose names are ambiguous.
    pub doubtful: Vec<String>,
    /// The source's bones with no counterpart.
    pub unmatched_source: Vec<String>,
    /// The target's bones with no counterpart.
    pub unmatched_target: Vec<String>,
    /// The text of the file.
    pub toml: String,
}

impl fmt::Display for MapDraft {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "matched {} bones", self.matched)?;
        writeln!(out, "doubtful: {}", printable(&listed(&self.doubtful)))?;
        writeln!(out, "unmatched in the source: {}", printable(&listed(&self.unmatched_source)))?;
        writeln!(out, "unmatched in the target: {}", printable(&listed(&self.unmatched_target)))
    }
}

/// In characters. The reasons line up after the longest entry, but one very long name must not push them all away.
const MAX_ENTRY_WIDTH: usize = 72;

const HEADER: &str = "\
# A bone map for `sinew retarget`, `rebind` and `build`. A bone that is not listed is matched automatically.

# \"source bone\" = \"target bone\", or \"\" for none.
[bones]";

const CHAIN_HELP: &str = "
# Chains run from a first to a last bone, and may differ in length. Add your own, or give these settings:
#   rotation = \"interpolated\", \"one-to-one\", \"one-to-one-reversed\" or \"none\"
#   translation = \"none\", \"scaled\" or \"absolute\"
#   ik = true or false";

const REST_HELP: &str = "
# To correct a rest pose (the same goes for the target):
# [source.rest]
# clip = \"T-Pose\"
# frame = 0
# [source.rest.bones]
# \"bone\" = [0, 0, 15]  # degrees about its own X, Y and Z";

/// Matches two rigs, and writes down the result with its reasons.
pub fn draft_map(from: &Scene, to: &Scene, purpose: Purpose) -> MapDraft {
    let found = Correspondence::find(from, to, purpose);
    let (source, target, map) = (&found.source.skeleton, &found.target.skeleton, &found.map);
    let (mut lines, mut doubtful) = (vec![HEADER.to_owned()], Vec::new());

    let entries = map.matches.iter().map(|pair| format!("{} = {}", key(source, pair.from), key(target, pair.to)));
    let entries: Vec<_> = entries.collect();
    let width = entries.iter().map(|entry| entry.chars().count()).max().unwrap_or(0).min(MAX_ENTRY_WIDTH);
    for (entry, pair) in entries.iter().zip(&map.matches) {
        let is_guess = matches!(pair.rule, MatchRule::RoleFromShape | MatchRule::Hierarchy);
        doubtful.extend(is_guess.then(|| source.label(pair.from)));
        let mark = if is_guess { "DOUBTFUL, " } else { "" };
        lines.push(format!("{entry:width$}  # {mark}{}: {}", pair.rule, printable(&pair.reason)));
    }

    let mut is_taken = vec![false; to.nodes.len()];
    map.matches.iter().for_each(|pair| is_taken[pair.to] = true);
    let unmatched: Vec<_> = source.bones().filter(|&bone| map.target_of(bone).is_none()).collect();
    let unmatched_targets: Vec<_> = target.bones().filter(|&bone| !is_taken[bone]).collect();
    lines.extend((!unmatched.is_empty()).then(|| "\n# Unmatched in the source:".to_owned()));
    for &bone in &unmatched {
        let note = map.ambiguous.iter().find(|ambiguity| ambiguity.from == bone).map(|ambiguity| {
            doubtful.push(source.label(bone));
            let candidates: Vec<_> = ambiguity.candidates.iter().map(|&other| key(target, other)).collect();
            format!("  # DOUBTFUL, could be {}", candidates.join(" or "))
        });
        lines.push(format!("# {} = \"\"{}", key(source, bone), note.unwrap_or_default()));
    }
    lines.extend((!unmatched_targets.is_empty()).then(|| "\n# Unmatched in the target:".to_owned()));
    lines.extend(unmatched_targets.iter().map(|&bone| format!("#   {}", key(target, bone))));

    if purpose == Purpose::Retarget {
        lines.extend(missing_roles(&found.source, &found.target, WhichRig::Source));
        lines.extend(missing_roles(&found.target, &found.source, WhichRig::Target));
        lines.push(CHAIN_HELP.to_owned());
        for chain in &found.chains {
            lines.push(format!("\n[chains.{}]", TomlText::quoted(&chain.name)));
            for (which, skeleton) in [(WhichRig::Source, source), (WhichRig::Target, target)] {
                let joints = &chain.joints[which as usize];
                let [first, last] = [0, joints.len() - 1].map(|index| key(skeleton, joints[index]));
                lines.push(format!("# {which} = [{first}, {last}]"));
            }
        }
        lines.push(REST_HELP.to_owned());
    }
    MapDraft {
        matched: map.matches.len(),
        doubtful,
        unmatched_source: unmatched.iter().map(|&bone| source.label(bone)).collect(),
        unmatched_target: unmatched_targets.iter().map(|&bone| target.label(bone)).collect(),
        toml: lines.join("\n") + "\n",
    }
}

fn missing_roles(rig: &Rig, other: &Rig, which: WhichRig) -> Vec<String> {
    let missing = rig.humanoid.missing();
    if missing.is_empty() || rig.humanoid.is_animal() && other.humanoid.is_animal() {
        return Vec::new();
    }
    let title = format!("\n# If the {which} is a humanoid, name the bones that were not recognised.\n[{which}.roles]");
    [title].into_iter().chain(missing.iter().map(|role| format!("{role} = \"\""))).collect()
}

/// A joint's name in quotes, or its number where the name would not single it out.
fn key(skeleton: &Skeleton, joint: NodeId) -> String {
    let name = skeleton.name(joint);
    if !name.is_empty() && skeleton.find_by_label(name) == [joint] {
        TomlText::quoted(name)
    } else {
        format!("\"node {joint}\"")
    }
}
