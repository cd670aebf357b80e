//! Decides which files are bodies, which only lend their skeleton to a set of parts, and which hold clips.

use std::collections::BTreeSet;

use sinew_dress::wardrobe::{Coverage, Region};

use super::asset::Asset;
use super::kinds::COVERED;
use super::vocabulary::{self as known, Purpose};
use super::words::{Sex, has_any};

/// A model with this many clips is a library of them. A body alone often has one or two takes in which it stands still.
const LIBRARY_CLIPS: usize = 3;
/// The least fraction of an assembled character's area that its parts' files have. The rest may be a weapon.
const MOSTLY_COPIED: f64 = 0.8;
/// The words in the path of a file that is there for its clips.
const CLIP_WORDS: &str = "anim animation clip motion poses mocap";

#[derive(Default)]
pub(super) struct Sorted<'a> {
    /// Each with whether it is a body, rather than a part whose skeleton the others go on.
    pub(super) skeletons: Vec<(&'a Asset, bool)>,
    pub(super) parts: Vec<&'a Asset>,
    pub(super) clips: Vec<&'a Asset>,
    /// Dummies that no character needs.
    pub(super) unused: Vec<&'a Asset>,
    /// Those with neither a skinned mesh nor clips.
    pub(super) unrigged: Vec<&'a Asset>,
}

pub(super) fn sort<'a>(assets: &'a [Asset]) -> Sorted<'a> {
    let mut sorted = Sorted::default();
    let is_worn = |asset: &Asset| {
        asset.triangles > 0
            || asset.coverage.cell_count() > 0 && (asset.clips.is_empty() || !asset.is_enclosed_by(&asset.coverage))
    };
    let (mut dummies, real): (Vec<_>, Vec<_>) =
        assets.iter().partition(|asset| is_dummy(asset, assets) || is_assembled(asset, assets));
    dummies.sort_by_key(|asset| std::cmp::Reverse(asset.clips.len()));
    let (mut models, others): (Vec<_>, Vec<_>) = real.into_iter().partition(|asset| is_worn(asset));
    (sorted.clips, sorted.unrigged) = others.into_iter().partition(|asset| !asset.clips.is_empty());
    let is_named_for_clips = |asset: &Asset| asset.stem().contains('@') || has_any(&asset.file, CLIP_WORDS);
    let is_for_clips = |asset: &Asset| {
        let is_player = |other: &&Asset| other.clips.len() < asset.clips.len() || !is_named_for_clips(other);
        // A folder such as `Animations` may hold a whole pack, whose parts each have a take.
        let is_part = asset.guess_by_path.is_place.is_some() && asset.triangles > 0 && !asset.reaches_all_ends();
        !asset.clips.is_empty() && is_named_for_clips(asset) && !is_part && models.iter().any(is_player)
    };
    let (clips, rest): (Vec<_>, Vec<_>) = models.iter().partition(|asset| is_for_clips(asset));
    models = rest;
    sorted.clips.extend(clips);

    let (mut bodies, mut parts): (Vec<&Asset>, Vec<&Asset>) = models.iter().partition(|asset| is_body(asset, &models));
    // Clips often come with the character in every file. The one with the fewest is then the body.
    bodies.sort_by_key(|asset| (asset.clips.len(), !has_any(asset.stem(), "pose tpose rest bind body base")));
    let mut seen = BTreeSet::new();
    sorted.clips.extend(bodies.extract_if(.., |it| !seen.insert((it.triangles, &it.bones)) && !it.clips.is_empty()));
    // A library of clips comes with a mannequin, and is for the bodies that have none.
    let still: Vec<_> = bodies.iter().copied().filter(|asset| asset.clips.len() < LIBRARY_CLIPS).collect();
    let is_library = |it: &Asset| it.clips.len() >= LIBRARY_CLIPS && still.iter().any(|body| it.shares_bones(body));
    sorted.clips.extend(bodies.extract_if(.., |asset| is_library(asset)));

    sorted.skeletons = bodies.iter().map(|&body| (body, true)).collect();
    // Where each of several dummies has its parts, as a man's and a woman's do, each is a character.
    let is_free = |asset: &Asset| !bodies.iter().any(|body| asset.shares_bones(body));
    for dummy in dummies {
        let is_twin =
            |(other, _): &(&Asset, bool)| dummy.has_joints_of(other) && Sex::of(&dummy.file) == Sex::of(&other.file);
        if is_free(dummy) && !sorted.skeletons.iter().any(is_twin) {
            sorted.skeletons.push((dummy, false));
        } else {
            let is_known = |clip: &String| sorted.skeletons.iter().any(|(other, _)| other.clips.contains(clip));
            if dummy.clips.iter().all(is_known) { &mut sorted.unused } else { &mut sorted.clips }.push(dummy);
        }
    }
    let is_loose = |part: &&Asset| !sorted.skeletons.iter().any(|(skeleton, _)| part.shares_bones(skeleton));
    for family in families(parts.iter().copied().filter(is_loose)) {
        let bare = sorted.clips.iter().chain(&sorted.unrigged).filter(|it| family[0].shares_bones(it));
        let lender = skeleton_lender(&family, bare.copied()).filter(|lender| {
            let all = Coverage::union(&mut family.iter().map(|part| &part.coverage));
            let is_complete = [Region::Head, Region::Chest].iter().all(|&region| all.covers(region) >= COVERED)
                && family.iter().any(|part| part.guess.kind == &known::HEAD);
            sorted.skeletons.is_empty() || lender.triangles > 0 && lender.clips.len() >= LIBRARY_CLIPS || is_complete
        });
        let Some(lender) = lender else { continue };
        // A model that is alone on its skeleton is a body, even if its skin is incomplete.
        let is_alone = family.len() == 1 && family[0].file == lender.file;
        [&mut sorted.clips, &mut sorted.unrigged].into_iter().for_each(|all| all.retain(|it| it.file != lender.file));
        parts.retain(|part| !is_alone || part.file != lender.file);
        sorted.skeletons.push((lender, is_alone));
    }
    sorted.skeletons.sort_by_key(|(asset, _)| &asset.file);
    sorted.clips.sort_by_key(|asset| &asset.file);
    Sorted { parts, ..sorted }
}

/// Whether a file is there for its skeleton: it is named so, and has next to no mesh, or parts replace all of it.
fn is_dummy(asset: &Asset, all: &[Asset]) -> bool {
    let has = |kind| {
        let is_part = |it: &Asset| it.guess.kind == kind && it.guess.is_place.is_some() && !it.reaches_all_ends();
        all.iter().any(|it| is_part(it) && it.shares_bones(asset))
    };
    asset.is_armature() && has(&known::TORSO) && (has(&known::HEAD) || asset.coverage.covers(Region::Chest) < COVERED)
}

/// Whether a file only shows some parts put together, which have files of their own.
fn is_assembled(asset: &Asset, all: &[Asset]) -> bool {
    if !asset.has_roles || !asset.reaches_all_ends() {
        return false;
    }
    let parts = all.iter().filter(|it| it.triangles > 0 && !it.reaches_all_ends() && it.shares_bones(asset));
    let pieces = parts.clone().flat_map(|part| &part.meshes);
    let copied =
        asset.meshes.iter().filter(|mesh| pieces.clone().any(|piece| piece.coverage.has_area_of(&mesh.coverage)));
    let copied = Coverage::union(&mut copied.map(|mesh| &mesh.coverage));
    // They may have been joined into one mesh.
    let named = Coverage::union(&mut parts.filter(|part| part.stem().starts_with(asset.stem())).map(|it| &it.coverage));
    let is_skin_left = asset.meshes.iter().any(|mesh| mesh.guess.kind == &known::BODY);
    asset.coverage.has_area_of(&named)
        || !is_skin_left
            && asset.is_enclosed_by(&copied)
            && copied.area(&Region::ALL) >= MOSTLY_COPIED * asset.coverage.area(&Region::ALL)
}

fn is_body(asset: &Asset, models: &[&Asset]) -> bool {
    let mut kin = models.iter().filter(|other| other.file != asset.file && asset.shares_bones(other));
    let is_enclosed = |it: &Asset| it.is_enclosed_by(&it.coverage);
    let is_garment =
        |Asset { guess_by_path: it, .. }: &Asset| it.is_place.is_some() && it.kind.purpose != Purpose::Anatomy;
    // Where the heads are parts, the body has none.
    let has_body = |it: &Asset| {
        let mut guesses = it.meshes.iter().map(|mesh| mesh.guess).chain([it.guess]);
        it.triangles > 0 && it.has_roles && guesses.any(|it| it.kind == &known::BODY && it.is_place.is_some())
    };
    if !asset.reaches_all_ends() {
        has_body(asset) && !is_garment(asset)
    } else if is_enclosed(asset) || !asset.has_roles || has_body(asset) {
        !(is_garment(asset) && kin.any(|other| !is_garment(other) && (other.reaches_all_ends() || has_body(other))))
    } else {
        // `Body` may name a torso, but not one that has skin from its head to its feet.
        let is_garment = is_garment(asset) && asset.guess_by_path.is_place == Some(false);
        !kin.any(|other| is_garment || is_enclosed(other) && asset.has_joints_of(other))
    }
}

/// Parts that have one skeleton's names, the largest family first.
fn families<'a>(parts: impl Iterator<Item = &'a Asset>) -> Vec<Vec<&'a Asset>> {
    let (mut parts, mut families) = (parts.collect::<Vec<_>>(), Vec::<Vec<&Asset>>::new());
    parts.sort_by_key(|part| std::cmp::Reverse(part.bones.len()));
    for part in parts {
        match families.iter_mut().find(|family| part.shares_bones(family[0])) {
            Some(family) => family.push(part),
            None => families.push(vec![part]),
        }
    }
    families.sort_by_key(|family| std::cmp::Reverse(family.iter().map(|part| part.triangles).sum::<usize>()));
    families
}

/// The file with most of a humanoid's joints, and then most of the body under it. `bare` have no skinned mesh.
fn skeleton_lender<'a>(family: &[&'a Asset], bare: impl Iterator<Item = &'a Asset>) -> Option<&'a Asset> {
    let mut all: Vec<_> = family.iter().copied().filter(|part| part.triangles > 0).collect();
    all.first()?;
    all.extend(bare);
    let rank = |it: &&Asset| {
        (it.joints.iter().flatten().count(), it.clips.is_empty() || it.triangles > 0, it.coverage.cell_count())
    };
    all.into_iter().rev().max_by_key(rank)
}
