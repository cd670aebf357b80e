//! Makes characters of the bodies, and gives each the parts and clips that go with it.

use std::collections::BTreeSet;

use sinew_core::numbering::Numbering;
use sinew_dress::wardrobe::{Coverage, Region};

use super::EXPORT_WORDS;
use super::asset::{Asset, MeshInfo};
use super::bodies::{self, Sorted};
use super::kinds::COVERED;
use super::parts::{Part, has_alternatives};
use super::vocabulary::{self as known, Purpose, mentions};
use super::words::{Sex, is_among, shared_folders, split_path, words};

/// The name of a character that is made of parts, where no folder gives it one.
const NAMELESS: &str = "character";
const COMMON_FOLDERS: &str = "asset art model mesh character part public src content resource 3 d";

pub(super) struct CharacterFiles<'a> {
    pub(super) name: String,
    /// The file of its skeleton.
    pub(super) body: &'a Asset,
    /// Those of that file's meshes that it always has.
    pub(super) meshes: Vec<&'a MeshInfo>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) clips: Vec<&'a Asset>,
    /// What would be parts, if any bone moved them.
    pub(super) loose: Vec<Part<'a>>,
    /// The pieces of that file which are not yet known to be the body's or parts.
    pieces: Vec<Part<'a>>,
    pub(super) sex: Option<Sex>,
}

/// `left_out` gets each file that belongs to no character, with the reason.
pub(super) fn group<'a>(assets: &'a [Asset], left_out: &mut Vec<(String, String)>) -> Vec<CharacterFiles<'a>> {
    let Sorted { skeletons, parts, mut clips, unused, unrigged } = bodies::sort(assets);
    let mut characters: Vec<_> =
        skeletons.into_iter().flat_map(|(file, is_body)| characters_of(file, is_body)).collect();
    pool(&mut characters, &mut clips);
    let mut leave_out = |asset: &Asset, why: &str| left_out.push((asset.file.clone(), why.to_owned()));
    let no_body = "no body has a skeleton like its own";
    unused.into_iter().for_each(|asset| leave_out(asset, "other files seem to have its skeleton and its meshes"));
    for asset in parts {
        let mut is_worn = false;
        for part in &Part::all_in(asset) {
            for wearer in wearers(part, &characters) {
                characters[wearer].parts.push(part.clone());
                is_worn = true;
            }
        }
        if !is_worn {
            leave_out(asset, no_body);
        }
    }
    characters.iter_mut().for_each(CharacterFiles::settle_pieces);
    for character in &mut characters {
        let (body, has_skin) = (character.body, character.covers(Region::Chest));
        for part in character.parts.iter_mut().filter(|part| part.is_loose()) {
            part.mount = part.mount_on(body, has_skin).unwrap_or(part.mount);
        }
        character.loose = character.parts.extract_if(.., |part| part.is_loose()).collect();
    }
    for empty in characters.extract_if(.., |it| it.meshes.is_empty() && it.parts.is_empty()) {
        leave_out(empty.body, "it seems to be there for its skeleton, and no part goes with it");
    }
    for asset in unrigged {
        let mounted = |it: &CharacterFiles<'a>| {
            let part = Part::unrigged(asset).filter(|part| Sex::agree(part.sex(), it.sex))?;
            Some(Part { mount: part.mount_on(it.body, it.covers(Region::Chest))?, ..part })
        };
        let wearers = best(&characters, |it| mounted(it).map(|_| shared_folders(&asset.file, &it.body.file)));
        for &wearer in &wearers {
            let part = mounted(&characters[wearer]);
            characters[wearer].parts.extend(part);
        }
        if wearers.is_empty() {
            leave_out(asset, "it has no skinned mesh and no clip");
        }
    }
    for asset in clips {
        let players = players(asset, &characters);
        players.iter().for_each(|&player| characters[player].clips.push(asset));
        if players.is_empty() {
            leave_out(asset, no_body);
        }
    }
    let mut names = Numbering::default();
    characters.iter_mut().for_each(|character| character.name = names.claim(&character.name, str::to_lowercase));
    characters
}

/// One, or one for each of several bodies in the file.
fn characters_of(body: &Asset, is_body: bool) -> Vec<CharacterFiles<'_>> {
    let character = |name: &str, sex, pieces| {
        let (meshes, parts, clips, loose) = Default::default();
        CharacterFiles { name: name.to_owned(), body, meshes, parts, clips, loose, pieces, sex }
    };
    if !is_body {
        return vec![character(
            NAMELESS,
            Sex::of(&body.file).filter(|_| body.is_armature() || body.reaches_all_ends()),
            Vec::new(),
        )];
    }
    let (pieces, sex) = (Part::pieces_of(body), Sex::of(&body.file));
    let (bodies, others): (Vec<_>, Vec<_>) =
        pieces.iter().cloned().partition(|piece| piece.is_body() && piece.has_rival_among(&pieces));
    if bodies.len() < 2 {
        return vec![character(body.stem(), sex, pieces)];
    }
    let each = bodies.iter().map(|own| {
        let pieces = others.iter().filter(|other| Sex::agree(other.sex(), own.sex())).chain([own]);
        character(&own.name, own.sex(), pieces.cloned().collect())
    });
    each.collect()
}

/// Files on one skeleton are one character, with a look for each, if they are cut into the same pieces, or if they have
/// the same body in other clothes.
fn pool<'a>(characters: &mut Vec<CharacterFiles<'a>>, clips: &mut Vec<&'a Asset>) {
    characters.sort_by_key(|it| (std::cmp::Reverse(it.body.clips.len()), it.pieces.len()));
    let mut pooled = Vec::<CharacterFiles>::new();
    for mut character in characters.drain(..) {
        let is_alike = |other: &&mut CharacterFiles| {
            character.body.has_joints_of(other.body)
                && Sex::agree(character.sex, other.sex)
                && (character.is_cut_up() && other.is_cut_up() || character.has_body_of(other))
        };
        let Some(first) = pooled.iter_mut().find(is_alike) else {
            pooled.push(character);
            continue;
        };
        clips.extend(character.body.clips.iter().any(|it| !first.body.clips.contains(it)).then_some(character.body));
        if first.is_cut_up() {
            first.name = NAMELESS.to_owned();
        } else {
            let is_among = |piece: &Part, others: &[Part]| others.iter().any(|other| other.is_copy_of(piece));
            first.parts.extend(first.pieces.extract_if(.., |piece| !is_among(piece, &character.pieces)));
            character.pieces.retain(|piece| !is_among(piece, &first.pieces) && !is_among(piece, &first.parts));
        }
        first.parts.append(&mut character.pieces);
    }
    pooled.sort_by_key(|it| &it.body.file);
    *characters = pooled;
}

impl CharacterFiles<'_> {
    /// Whether its head, its torso and its legs are meshes of their own.
    fn is_cut_up(&self) -> bool {
        let has = |kind| self.pieces.iter().any(|piece| piece.guess.kind == kind && piece.guess.is_place.is_some());
        [&known::HEAD, &known::TORSO, &known::LEGS].into_iter().all(has) && !self.pieces.iter().any(Part::is_body)
    }

    /// Whether it has another's body, and something that the other lacks. A copy with other textures has nothing.
    fn has_body_of(&self, other: &Self) -> bool {
        let is_shared = |piece: &Part| other.pieces.iter().any(|theirs| theirs.is_copy_of(piece));
        self.pieces.iter().any(|piece| piece.is_body() && is_shared(piece)) && !self.pieces.iter().all(is_shared)
    }

    /// A piece of the body's file becomes a part if something can replace it, or if that file is a wardrobe.
    fn settle_pieces(&mut self) {
        let pieces = std::mem::take(&mut self.pieces);
        let (is_wardrobe, is_pooled) = (has_alternatives(&pieces), self.name == NAMELESS);
        let is_one_mesh = pieces.iter().any(Part::is_body);
        // With heads to choose from, a body in pieces is just one choice of each.
        let has_heads = self.parts.iter().any(|it| it.guess.kind == &known::HEAD && it.guess.is_place.is_some());
        let is_part = |piece: &Part| {
            let (kind, is_place) = (piece.guess.kind, piece.guess.is_place);
            let of_kind = |other: &&Part| other.guess.kind == kind && !std::ptr::eq(other.meshes[0], piece.meshes[0]);
            let (mut own, mut foreign) = (pieces.iter().filter(of_kind), self.parts.iter().filter(of_kind));
            // `Legs` beside `Trousers` is skin, and `Legs_1` beside `Legs_2` is a choice.
            let may_be_skin = is_place != Some(false) && !is_one_mesh && kind.purpose != Purpose::Prop;
            match () {
                () if piece.is_body() => false,
                () if is_pooled || piece.has_rival_among(&pieces) => true,
                () if kind == &known::UNDERWEAR && own.clone().next().is_none() => false,
                () if may_be_skin => {
                    is_wardrobe && own.any(|it| it.guess.is_place == is_place)
                        || has_heads && is_place.is_some() && foreign.any(|it| it.guess.is_place == is_place)
                }
                () if is_wardrobe && (kind.purpose != Purpose::Anatomy || own.next().is_some()) => true,
                () => is_place.is_some() && foreign.next().is_some(),
            }
        };
        let (mut parts, kept): (Vec<_>, Vec<_>) = pieces.iter().cloned().partition(is_part);
        let is_intact = parts.is_empty()
            && pieces.iter().map(|it| it.meshes.len()).sum::<usize>()
                == self.body.meshes.iter().filter(|mesh| !mesh.is_stand_in).count();
        self.meshes = if is_intact {
            self.body.meshes.iter().collect()
        } else {
            kept.into_iter().flat_map(|it| it.meshes).collect()
        };
        parts.append(&mut self.parts);
        self.parts = parts;

        if self.name == NAMELESS {
            let depth = self.parts.iter().map(|part| shared_folders(&part.asset.file, &self.body.file)).min();
            let folders = split_path(&self.body.file).0.split_terminator('/').take(depth.unwrap_or(0));
            let is_telling = |folder: &&str| {
                !words(folder).iter().all(|it| is_among(it, COMMON_FOLDERS) || is_among(it, EXPORT_WORDS))
            };
            folders.filter(is_telling).take(1).for_each(|folder| self.name = folder.to_lowercase());
        }
    }

    /// Whether it has skin on a region whatever it wears.
    pub(super) fn covers(&self, region: Region) -> bool {
        Coverage::union(&mut self.meshes.iter().map(|mesh| &mesh.coverage)).covers(region) >= COVERED
    }
}

/// The bodies with its bones, or else the humanoids. Of those, the nearest by folder, by proportions, and by name.
fn wearers(part: &Part, characters: &[CharacterFiles]) -> Vec<usize> {
    let telling = |name: &str| -> BTreeSet<_> {
        let is_telling =
            |word: &String| word.starts_with(char::is_alphabetic) && mentions(std::slice::from_ref(word)).is_empty();
        words(name).into_iter().filter(is_telling).collect()
    };
    let (asset, own, sex) = (part.asset, telling(part.asset.stem()), part.sex());
    best(characters, |CharacterFiles { body, name, sex: theirs, .. }| {
        let is_same_rig = asset.shares_bones(body);
        let nearness = (shared_folders(&asset.file, &body.file), asset.has_joints_of(body));
        (is_same_rig || asset.has_roles && body.is_humanoid)
            .then(|| (is_same_rig, Sex::agree(sex, *theirs), nearness, telling(name).intersection(&own).count()))
    })
}

/// A humanoid's clips play on every humanoid, and a creature's on those with its bones. `Body@clip` is that body's.
fn players(clips: &Asset, characters: &[CharacterFiles]) -> Vec<usize> {
    let owner = clips.stem().split_once('@').map(|(owner, _)| owner);
    best(characters, |CharacterFiles { body, sex, .. }| {
        (clips.is_humanoid && body.is_humanoid || clips.shares_bones(body))
            .then(|| (owner == Some(body.stem()), Sex::agree(*sex, Sex::of(&clips.file))))
    })
}

fn best<'a, T: Ord>(characters: &[CharacterFiles<'a>], score: impl Fn(&CharacterFiles<'a>) -> Option<T>) -> Vec<usize> {
    let scores: Vec<_> = characters.iter().map(score).collect();
    let top = scores.iter().flatten().max();
    (0..characters.len()).filter(|&at| top.is_some() && scores[at].as_ref() == top).collect()
}
