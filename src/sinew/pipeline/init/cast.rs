//! Decides which files are bodies, and which parts and clips go with each.

use std::collections::BTreeSet;

use sinew_core::numbering::Numbering;

use super::asset::Asset;

/// A body that is exported alone often has a take or two in which it stands still.
const LIBRARY_CLIPS: usize = 3;

pub(super) struct Member<'a> {
    pub(super) name: String,
    pub(super) body: &'a Asset,
    pub(super) parts: Vec<&'a Asset>,
    pub(super) clips: Vec<&'a Asset>,
}

/// `left_out` gets each file that has no place, with the reason.
pub(super) fn cast<'a>(assets: &'a [Asset], left_out: &mut Vec<(String, String)>) -> Vec<Member<'a>> {
    let (mut cast, mut names) = (Vec::<Member>::new(), Numbering::default());
    for body in bodies(assets) {
        let name = names.claim(&body.stem(), str::to_lowercase);
        cast.push(Member { name, body, parts: Vec::new(), clips: Vec::new() });
    }
    let bodies: Vec<_> = cast.iter().map(|member| member.body).collect();
    for asset in assets.iter().filter(|asset| bodies.iter().all(|body| body.file != asset.file)) {
        let is_part = asset.triangles > 0 && !asset.is_whole();
        let why_not = if !is_part && asset.clips.is_empty() {
            "it has no skinned mesh and no clip"
        } else {
            let takers = if is_part { wearers(asset, &bodies) } else { players(asset, &bodies) };
            for &member in &takers {
                if is_part { &mut cast[member].parts } else { &mut cast[member].clips }.push(asset);
            }
            if !takers.is_empty() {
                continue;
            }
            "no body has a skeleton like its own"
        };
        left_out.push((asset.file.clone(), why_not.to_owned()));
    }
    cast
}

fn bodies(assets: &[Asset]) -> Vec<&Asset> {
    let mut whole: Vec<_> = assets.iter().filter(|asset| asset.is_whole()).collect();
    // Clips often come with the character in every file. The one with the fewest is then the body.
    whole.sort_by_key(|asset| asset.clips.len());
    let mut seen = BTreeSet::new();
    whole.retain(|asset| seen.insert((asset.triangles, &asset.bones)) || asset.clips.is_empty());
    // A library of clips comes with a mannequin, and is for the bodies that have none.
    let still: Vec<_> = whole.iter().copied().filter(|asset| asset.clips.len() < LIBRARY_CLIPS).collect();
    whole.retain(|asset| asset.clips.len() < LIBRARY_CLIPS || !still.iter().any(|body| shares_bones(asset, body)));
    // Whatever it lacks, a model with a skeleton and a library of its own is nobody's outfit.
    let is_stranger = |asset: &Asset| !whole.is_empty() && !whole.iter().any(|body| shares_bones(asset, body));
    let others = assets.iter().filter(|asset| asset.triangles > 0 && asset.clips.len() >= LIBRARY_CLIPS);
    let strangers: Vec<_> = others.filter(|asset| !asset.is_whole() && is_stranger(asset)).collect();
    whole.extend(strangers);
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

/// The bodies with its bones, or else the humanoids; and of those, the ones whose names have most words of its own.
fn wearers(part: &Asset, bodies: &[&Asset]) -> Vec<usize> {
    let words = |asset: &Asset| -> BTreeSet<_> {
        asset.stem().split(|letter: char| !letter.is_alphabetic()).map(str::to_lowercase).collect()
    };
    let own = words(part);
    best(bodies, |body| {
        let is_kin = shares_bones(part, body);
        (is_kin || part.has_roles && body.is_humanoid).then(|| (is_kin, words(body).intersection(&own).count()))
    })
}

/// A humanoid's clips play on every humanoid, and a creature's on those with its bones.
fn players(clips: &Asset, bodies: &[&Asset]) -> Vec<usize> {
    best(bodies, |body| (clips.is_humanoid && body.is_humanoid || shares_bones(clips, body)).then_some(()))
}

fn best<T: Ord>(bodies: &[&Asset], score: impl Fn(&Asset) -> Option<T>) -> Vec<usize> {
    let scores: Vec<_> = bodies.iter().map(|body| score(body)).collect();
    let top = scores.iter().flatten().max();
    (0..bodies.len()).filter(|&body| top.is_some() && scores[body].as_ref() == top).collect()
}
