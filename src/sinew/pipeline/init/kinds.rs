//! Decides what kind of part something is. Names propose, and the part of the body that it covers has to agree.

use sinew_dress::wardrobe::{Coverage, Region};

use super::vocabulary::{self as known, Kind, Mention, mentions};
use super::words::{split_path, words};

/// The least fraction of a part's area that lies where its kind does. Long hair and boots have much elsewhere.
const MIN_AREA_IN_PLACE: f64 = 0.2;
/// The fraction of a region's cells from which a mesh counts as covering it.
pub(super) const COVERED: f64 = 0.5;
/// The fraction of the head's cells beyond which a mesh is more than a feature of the face.
const MAX_FEATURE_COVER: f64 = 0.6;

#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub(super) kind: &'static Kind,
    /// `None` if no name says so.
    pub(super) is_place: Option<bool>,
}

impl Guess {
    fn of(named: Option<Mention>, coverage: &Coverage) -> Self {
        let kind = named.map_or_else(|| by_coverage(coverage), |it| it.kind);
        Self { kind, is_place: named.map(|it| it.is_place) }
    }

    /// For a mesh among others.
    pub(super) fn for_mesh(name: &str, materials: &[String], is_rigid: bool, coverage: &Coverage) -> Self {
        let by_material = || if let [only] = materials { in_name(only, coverage) } else { None };
        let is_held = is_rigid && coverage.fraction_in(&[Region::Hand]) >= COVERED;
        let held = is_held.then_some(Mention { kind: &known::HELD, is_place: false });
        Self::of(in_name(name, coverage).or(held).or_else(by_material), coverage)
    }

    /// For a file that is one part, by its path.
    pub(super) fn for_file(file: &str, coverage: &Coverage) -> Self {
        let (folders, stem, _) = split_path(file);
        let (own, folder) = (in_name(stem, coverage), folders.rsplit('/').find_map(|name| in_name(name, coverage)));
        // A pack's folders are its slots, unless one holds all that goes on the head, or all the odds and ends.
        let is_vague = |it: &Mention| [&known::HEAD, &known::FACE, &known::EXTRA].contains(&it.kind);
        let is_apart =
            |it: &Mention| [&known::BEARD, &known::BROWS, &known::UNDERWEAR, &known::BODY].contains(&it.kind);
        let named = own.filter(is_apart).or(folder.filter(|it| !is_vague(it))).or(own).or(folder);
        // A part with odd weights still belongs with those beside it.
        let beside = folders.rsplit('/').nth(1).and_then(|name| mentions(&words(name)).first().copied());
        let beside = beside.filter(|it| ![&known::BODY, &known::OUTFIT].contains(&it.kind));
        let beside = beside.map(|it| if it.kind == &known::HEAD { Mention { kind: &known::HAT, ..it } } else { it });
        Self::of(named.or(beside), coverage)
    }

    /// With no name of its own to go by, that of its largest mesh.
    pub(super) fn or(self, main: Option<Self>, coverage: &Coverage) -> Self {
        let named = main.filter(|it| it.is_place.is_some() && is_plausible(it.kind, coverage));
        named.filter(|_| self.is_place.is_none()).unwrap_or(self)
    }
}

fn in_name(name: &str, coverage: &Coverage) -> Option<Mention> {
    let plausible = |text: &str| -> Vec<_> {
        mentions(&words(text)).into_iter().filter(|it| is_plausible(it.kind, coverage)).collect()
    };
    let all = plausible(name);
    // `Hair_Beard` is a beard, and `Head_Hood` a hood. Otherwise a name that starts with a slot is in that slot.
    let feature = all.iter().find(|it| [&known::BEARD, &known::BROWS].contains(&it.kind));
    let start = name.split_once('_').map(|(start, _)| start).filter(|start| words(start).len() == 1);
    let leading = start
        .and_then(|start| plausible(start).into_iter().next())
        .filter(|it| ![&known::HEAD, &known::FACE].contains(&it.kind));
    let thing = all.iter().find(|it| !it.is_place && it.kind != &known::EXTRA);
    let extra = all.iter().find(|it| it.kind == &known::EXTRA);
    feature.or(leading.as_ref()).or(thing).or(extra).or(all.first()).copied()
}

fn is_plausible(kind: &Kind, coverage: &Coverage) -> bool {
    let covers = |region| coverage.covers(region) >= COVERED;
    let is_feature = kind.regions == [Region::Head] && ![&known::HEAD, &known::HAIR, &known::HAT].contains(&kind);
    if coverage.cell_count() == 0 {
        true
    } else if kind == &known::BODY {
        covers(Region::Chest) && covers(Region::Shin) && (covers(Region::Foot) || covers(Region::Hand))
    } else if kind == &known::OUTFIT {
        covers(Region::Chest) && covers(Region::Thigh)
    } else if kind == &known::HEAD && coverage.covers(Region::Head) < COVERED / 2.0
        || is_feature && coverage.covers(Region::Head) > MAX_FEATURE_COVER
    {
        false
    } else {
        coverage.fraction_in(kind.regions) >= MIN_AREA_IN_PLACE
    }
}

/// With no word to go by, a part is clothing only if it goes around the body.
fn by_coverage(coverage: &Coverage) -> &'static Kind {
    use Region::*;
    // One glove covers half of the hands.
    let needed = if coverage.side().is_some() { COVERED / 2.0 } else { COVERED };
    let covers = |regions: &[Region]| regions.iter().any(|&region| coverage.covers(region) >= needed);
    if covers(&[Chest]) && covers(&[Shin]) {
        return if covers(&[Head]) { &known::BODY } else { &known::OUTFIT };
    }
    // Shins go with trousers if there is more cloth above them than below, and otherwise with boots.
    let is_above = coverage.area(&[Hips, Thigh]) > coverage.area(&[Foot]);
    let [legs, feet]: [&[Region]; 2] =
        if is_above { [&[Hips, Thigh, Shin], &[Foot]] } else { [&[Thigh], &[Shin, Foot]] };
    let candidates: [(_, &[Region]); 6] = [
        (&known::HEAD, &[Head]),
        (&known::TORSO, &[Chest]),
        (&known::LEGS, legs),
        (&known::FEET, feet),
        (&known::ARMS, &[UpperArm, Forearm]),
        (&known::HANDS, &[Hand]),
    ];
    // A tunic may have more cloth below the waist than above.
    let covered = candidates
        .into_iter()
        .filter(|(kind, regions)| covers(regions) && !(*kind == &known::LEGS && covers(&[Chest])));
    // Sleeves may have more cloth than the rest of a shirt.
    let area = |(kind, regions): &(&Kind, &[Region])| {
        coverage.area(if *kind == &known::TORSO { &[Chest, UpperArm, Forearm] } else { regions })
    };
    covered.max_by(|a, b| area(a).total_cmp(&area(b))).map_or(&known::EXTRA, |(kind, _)| kind)
}
