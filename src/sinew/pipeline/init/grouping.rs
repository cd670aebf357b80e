//! Decides which files are bodies, and which parts and clips go with each.

use std::collections::BTreeSet;

use sinew_core::numbering::Numbering;

use super::asset::Asset;

/// A model with this many clips is a library of them. A body alone often has one or two takes in which it stands still.
const LIBRARY_CLIPS: usize = 3;

pub(super) struct CharacterFiles<'a> {
    pub(super) name: String,
    pub(super) body: &'a Asset,
    pub(super) parts: Vec<&'a Asset>,
    pub(super) clips: Vec<&'a Asset>,
}

/// `left_out` gets each file that belongs to no character, with the reason.
pub(super) fn group<'a>(assets: &'a [Asset], left_out: &mut Vec<(String, String)>) -> Vec<CharacterFiles<'a>> {
    let (mut characters, mut names) = (Vec::<CharacterFiles>::new(), Numbering::default());
    for body in bodies(assets) {
        let name = names.claim(&body.stem(), str::to_lowercase);
        characters.push(CharacterFiles { name, body, parts: Vec::new(), clips: Vec::new() });
    }
    let bodies: Vec<_> = characters.iter().map(|character| character.body).collect();
    for asset in assets.iter().filter(|asset| bodies.iter().all(|body| body.file != asset.file)) {
        let is_part = asset.triangles > 0 && !asset.is_whole_body();
        let why_not = if !is_part && asset.clips.is_empty() {
            "it has no skinned mesh and no clip"
        } else {
            let matches = if is_part { bodies_for_part(asset, &bodies) } else { bodies_for_clips(asset, &bodies) };
            for &character in &matches {
                if is_part { &mut characters[character].parts } else { &mut characters[character].clips }.push(asset);
            }
            if !matches.is_empty() {
                continue;
            }
            "no body has a skeleton like its own"
        };
        left_out.push((asset.file.clone(), why_not.to_owned()));
    }
    characters
}

fn bodies(assets: &[Asset]) -> Vec<&Asset> {
    let mut whole: Vec<_> = assets.iter().filter(|asset| asset.is_whole_body()).collect();
    // Clips often come with the character in every file. The one with the fewest is then the body.
    whole.sort_by_key(|asset| asset.clips.len());
    let mut seen = BTreeSet::new();
    whole.retain(|asset| seen.insert((asset.triangles, &asset.bones)) || asset.clips.is_empty());
    // A library of clips comes with a mannequin, and is for the bodies that have none.
    let still: Vec<_> = whole.iter().copied().filter(|asset| asset.clips.len() < LIBRARY_CLIPS).collect();
    whole.retain(|asset| asset.clips.len() < LIBRARY_CLIPS || !still.iter().any(|body| shares_bones(asset, body)));
    // A model with a skeleton of its own and a library of clips is a body, even if its skin is incomplete.
    let has_own_skeleton = |asset: &Asset| !whole.is_empty() && !whole.iter().any(|body| shares_bones(asset, body));
    let others = assets.iter().filter(|asset| asset.triangles > 0 && asset.clips.len() >= LIBRARY_CLIPS);
    let partial_bodies: Vec<_> = others.filter(|asset| !asset.is_whole_body() && has_own_skeleton(asset)).collect();
    whole.extend(partial_bodies);
    whole.sort_by_key(|asset| &asset.file);
    if whole.is_empty() {
        whole.extend(assets.iter().filter(|asset| asset.triangles > 0).max_by_key(|asset| asset.triangles));
    }
    whole
}

/// Whether a body has most of a file's bones under the same names.
fn shares_bones(asset: &Asset, body: &Asset) -> bool {
    2 * asset.bones.intersection(&body.bones).count() > asset.bones.len()
}

/// The bodies with its bones, or else the humanoids; and of those, the ones whose file names share most words with its own.
fn bodies_for_part(part: &Asset, bodies: &[&Asset]) -> Vec<usize> {
    let words = |asset: &Asset| -> BTreeSet<_> {
        asset.stem().split(|letter: char| !letter.is_alphabetic()).map(str::to_lowercase).collect()
    };
    let own = words(part);
    best(bodies, |body| {
        let is_same_rig = shares_bones(part, body);
        (is_same_rig || part.has_roles && body.is_humanoid)
            .then(|| (is_same_rig, words(body).intersection(&own).count()))
    })
}

/// A humanoid's clips play on every humanoid, and a creature's on those with its bones.
fn bodies_for_clips(clips: &Asset, bodies: &[&Asset]) -> Vec<usize> {
    best(bodies, |body| (clips.is_humanoid && body.is_humanoid || shares_bones(clips, body)).then_some(()))
}

fn best<T: Ord>(bodies: &[&Asset], score: impl Fn(&Asset) -> Option<T>) -> Vec<usize> {
    let scores: Vec<_> = bodies.iter().map(|body| score(body)).collect();
    let top = scores.iter().flatten().max();
    (0..bodies.len()).filter(|&body| top.is_some() && scores[body].as_ref() == top).collect()
}
