//! The parts that a file holds: itself, or the alternatives among its meshes.

use glam::DAffine3;
use sinew_core::model::{Role, Side};
use sinew_core::sort::sort_by_number;
use sinew_dress::wardrobe::{Coverage, Region};
use sinew_formats::names::without_namespace;

use super::asset::{Asset, MeshInfo};
use super::kinds::Guess;
use super::vocabulary::{self as known, Purpose};
use super::words::{Sex, has_any, is_among, is_number, without_numbers, words};

/// The [similarity](Coverage::similarity) from which two meshes are in one place, and cannot be one part.
const SAME_PLACE: f64 = 0.5;
/// With no names to go by, it takes this many meshes of this similarity to show that they are alternatives. Two may be
/// a garment and its lining.
const CROWD: (usize, f64) = (3, 0.75);
/// Words that tell the pieces of one part apart.
const PIECE_WORDS: &str = "left right l r upper lower front back";
/// Words for the shells and fittings of a part, which lie where it does.
const TRIM_WORDS: &str = "visor plume strap buckle trim lining lens frame scalp cap base card outline front back";
/// In rig sizes. A mesh with no skeleton whose middle is this near its joint was exported in position.
const MAX_DISTANCE_IN_POSITION: f64 = 0.25;

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub(super) asset: &'a Asset,
    pub(super) meshes: Vec<&'a MeshInfo>,
    pub(super) name: String,
    pub(super) guess: Guess,
    pub(super) coverage: Coverage,
    pub(super) mount: Mount<'a>,
}

/// How a part goes on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mount<'a> {
    /// By its own skeleton.
    Skeleton,
    /// It has none, and takes the weights of the skin under it.
    InPosition,
    /// It has none, and is fixed where it stands to this bone, with the matrix from the world to that.
    OnHead(&'a str, &'a DAffine3),
    /// Its origin goes on this bone, which hangs on that role.
    Socket(Role, &'a str),
}

impl<'a> Part<'a> {
    pub(super) fn whole(asset: &'a Asset) -> Self {
        let (meshes, name) = (asset.meshes.iter().filter(|mesh| !mesh.is_stand_in).collect(), asset.stem().to_owned());
        Self { asset, meshes, name, guess: asset.guess, coverage: asset.coverage.clone(), mount: Mount::Skeleton }
    }

    /// A file with no skeleton, if its name says what it is.
    pub(super) fn unrigged(asset: &'a Asset) -> Option<Self> {
        let Guess { kind, is_place } = asset.guess_by_path;
        let is_vague = [&known::BODY, &known::EXTRA].contains(&kind) || has_any(asset.stem(), "body");
        Some(Self { guess: asset.guess_by_path, ..Self::whole(asset) })
            .filter(|it| is_place.is_some() && !is_vague && it.is_loose())
    }

    /// How a loose part can go on a body: where it stands, if that is where it belongs, or else on a socket.
    pub(super) fn mount_on(&self, body: &'a Asset, has_skin: bool) -> Option<Mount<'a>> {
        let (kind, centre) = (self.guess.kind, self.meshes.first()?.loose_centre?);
        let distance = |region: &Region| body.joints[*region as usize].map_or(f64::INFINITY, |it| it.distance(centre));
        let nearest = kind.regions.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        if kind == &known::HELD || distance(nearest) > centre.length().min(MAX_DISTANCE_IN_POSITION * body.size) {
            let hand = Role::Hand(if has_any(&self.name, "shield bow") { Side::Left } else { Side::Right });
            let role = [(&known::HELD, hand), (&known::HAT, Role::Head)].into_iter().find(|it| it.0 == kind)?.1;
            body.sockets.get(&role).filter(|_| self.asset.bones.is_empty()).map(|bone| Mount::Socket(role, bone))
        } else if *nearest == Region::Head {
            body.head.as_ref().map(|(bone, world_to_bone)| Mount::OnHead(bone, world_to_bone))
        } else {
            (has_skin && self.asset.bones.is_empty()).then_some(Mount::InPosition)
        }
    }

    /// A file's meshes, with those together that are pieces of one thing, such as a left and a right boot.
    pub(super) fn pieces_of(asset: &'a Asset) -> Vec<Self> {
        let mut meshes: Vec<_> = asset.meshes.iter().filter(|mesh| !mesh.is_stand_in).collect();
        sort_by_number(&mut meshes, |mesh| -mesh.coverage.area(&Region::ALL));
        let mut parts = Vec::<(Vec<String>, Self)>::new();
        for mesh in meshes {
            let name = without_namespace(&mesh.name);
            let style: Vec<_> = words(name).into_iter().filter(|word| !is_among(word, PIECE_WORDS)).collect();
            if let Some((_, part)) = parts.iter_mut().find(|(own, part)| part.takes(own, mesh, &style)) {
                part.coverage = Coverage::union(&mut [&part.coverage, &mesh.coverage].iter().copied());
                part.meshes.push(mesh);
                continue;
            }
            let (coverage, meshes) = (mesh.coverage.clone(), vec![mesh]);
            parts.push((
                style,
                Self { meshes, name: name.to_owned(), guess: mesh.guess, coverage, ..Self::whole(asset) },
            ));
        }
        for (style, part) in parts.iter_mut().filter(|(style, _)| !style.is_empty()) {
            if part.meshes.len() > 1 && *style != words(&part.name) {
                part.name = style.join("_");
            }
        }
        parts.into_iter().map(|(_, part)| part).collect()
    }

    /// Whether a smaller mesh is more of this part: its other half, or a trim that is named after it.
    fn takes(&self, own_style: &[String], mesh: &MeshInfo, style: &[String]) -> bool {
        // A manifest cannot tell two meshes of one name apart.
        if self.meshes.iter().any(|own| own.name == mesh.name) {
            return true;
        }
        let Some(ending) = style.strip_prefix(own_style) else { return false };
        let is_alike = mesh.guess.kind == self.guess.kind;
        let is_trim = || {
            let is_small = 2.0 * mesh.coverage.area(&Region::ALL) < self.coverage.area(&Region::ALL);
            let is_accessory = matches!(mesh.guess.kind.purpose, Purpose::Accessory | Purpose::Prop);
            is_small && self.guess.kind != &known::BODY && (is_alike || is_accessory)
        };
        self.guess.kind != &known::HELD
            && (ending.first().is_some_and(|word| is_among(word, TRIM_WORDS))
                || ending.first().map_or(is_alike, |word| !is_number(word) && is_trim())
                    && self.coverage.similarity(&mesh.coverage) < SAME_PLACE)
    }

    /// What a file that is no body has to wear: its pieces if they are alternatives or unrelated, or else itself.
    pub(super) fn all_in(asset: &'a Asset) -> Vec<Self> {
        let (mut pieces, named) = (Self::pieces_of(asset), asset.guess_by_path);
        let is_collection = (named.is_place.is_none() || named.kind == &known::EXTRA)
            && pieces.iter().all(|piece| piece.guess.is_place.is_some())
            && pieces.iter().any(|piece| piece.guess.kind != pieces[0].guess.kind);
        if !is_collection && !has_alternatives(&pieces) {
            return Vec::from_iter((!pieces.is_empty()).then(|| Self::whole(asset)));
        }
        // The file's name may say what its meshes' do not.
        pieces.iter_mut().for_each(|piece| piece.guess = piece.guess.or(Some(named), &piece.coverage));
        pieces
    }

    /// Whether another file has this same piece.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        self.name == other.name && self.coverage.has_area_of(&other.coverage)
    }

    /// Whether no bone moves it, so that it cannot go on a body by itself.
    pub(super) fn is_loose(&self) -> bool {
        self.mount == Mount::Skeleton && self.meshes.iter().all(|mesh| mesh.loose_centre.is_some())
    }

    /// Whether it needs a `meshes` key.
    pub(super) fn is_whole_file(&self) -> bool {
        self.meshes.len() == self.asset.meshes.len()
    }

    pub(super) fn sex(&self) -> Option<Sex> {
        Sex::of(&self.name).or(Sex::of(&self.asset.file))
    }

    /// Whether it is a body by itself.
    pub(super) fn is_body(&self) -> bool {
        self.guess.kind == &known::BODY || self.guess.is_place.is_none() && self.asset.is_enclosed_by(&self.coverage)
    }

    /// Whether two pieces of one file are in one place, and named as if one were to replace the other. `sex` is
    /// the one in this piece's name.
    fn is_rival_of(&self, other: &Self, sex: Option<Sex>) -> bool {
        let (Guess { kind, is_place }, theirs) = (self.guess, other.guess);
        let is_named_alike = is_place.is_some() && is_place == theirs.is_place;
        // Eyes and hair are often built of several shells.
        let is_single = kind.regions != [Region::Head]
            || [&known::HAT, &known::HEAD].contains(&kind)
            || kind == &known::HAIR && [self, other].iter().all(|part| !has_any(&part.name, TRIM_WORDS));
        kind == theirs.kind
            && self.coverage.similarity(&other.coverage) >= SAME_PLACE
            && (is_named_alike
                && (is_single && kind != &known::EXTRA || without_numbers(&self.name) == without_numbers(&other.name))
                || sex.is_some() && !Sex::agree(sex, Sex::of(&other.name)))
    }

    /// Whether others of its file's pieces are alternatives to it.
    pub(super) fn has_rival_among(&self, pieces: &[Self]) -> bool {
        let mut others = pieces.iter().filter(|other| other.meshes[0].name != self.meshes[0].name);
        let is_twin =
            |other: &&Self| self.guess.kind == other.guess.kind && self.coverage.similarity(&other.coverage) >= CROWD.1;
        let is_feature = self.guess.kind.purpose == Purpose::Anatomy && self.coverage.covers(Region::Head) < SAME_PLACE;
        let sex = Sex::of(&self.name);
        others.clone().any(|other| self.is_rival_of(other, sex))
            || (!is_feature || self.is_body()) && others.by_ref().filter(is_twin).nth(CROWD.0 - 2).is_some()
    }
}

/// Whether a file's pieces are not meant to be worn all at once.
pub(super) fn has_alternatives(pieces: &[Part]) -> bool {
    pieces.iter().any(|piece| piece.has_rival_among(pieces))
}
