//! An interaction file, checked as far as that can be done without opening the files that it names.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Help, Result, did_you_mean};
use sinew_core::files::{self, TomlText};
use sinew_formats::pair::WarpPoint;
use toml::Spanned;

use super::keys::{CriterionKeys, FileKeys, Name, PointKeys, RoleKeys, SetKeys, in_order};

/// The factors that lengths may be scaled by. They span every unit in use, and keep single precision finite.
pub(super) const SCALES: RangeInclusive<f64> = 1e-6..=1e6;
/// A set's weight in the random choice. The bound keeps the sum of the weights finite.
const WEIGHTS: RangeInclusive<f64> = 0.0..=1e9;

pub(super) struct InteractionFile {
    pub(super) text: TomlText,
    pub(super) roles: Vec<(Name, RoleKeys)>,
    pub(super) primary: usize,
    pub(super) travel_scale: Option<f64>,
    /// Each with the bone that it is at, if any.
    pub(super) points: Vec<(WarpPoint, Option<Name>)>,
    pub(super) sets: Vec<SetEntry>,
}

pub(super) struct SetEntry {
    pub(super) name: String,
    pub(super) weight: f64,
    /// For each role, its keys in this set. Each has a `file`.
    pub(super) tracks: Vec<RoleKeys>,
}

impl InteractionFile {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = TomlText::read(path)?;
        let FileKeys { primary, travel_scale, roles, warp_points, sets } = text.parse()?;
        let mut spec =
            Self { text, roles: in_order(roles), primary: 0, travel_scale: None, points: Vec::new(), sets: Vec::new() };
        if spec.roles.is_empty() {
            return Err(Error::new("no-roles", "the interaction has no roles")
                .help("add a `[roles.NAME]` table")
                .in_file(path));
        }
        spec.primary = primary.map_or(Ok(0), |name| spec.role_named(&name))?;
        spec.travel_scale = spec.number(&travel_scale, "travel-scale", SCALES)?;

        let mut points = in_order(warp_points);
        if points.iter().all(|(name, _)| name.get_ref() != "primary") {
            points.insert(0, (Spanned::new(0..0, "primary".to_owned()), PointKeys::default()));
        }
        spec.points = points.into_iter().map(|(name, keys)| spec.point(name, keys)).collect::<Result<_>>()?;
        let mut sets = in_order(sets);
        if sets.is_empty() {
            sets.push((Spanned::new(0..0, files::stem_of(path)), SetKeys::default()));
        }
        spec.sets = sets.into_iter().map(|(name, keys)| spec.set(name, keys)).collect::<Result<_>>()?;
        Ok(spec)
    }

    /// The models, clips and bone maps that it names, each once.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let tracks = self.sets.iter().flat_map(|set| &set.tracks);
        let names = tracks.flat_map(|keys| [&keys.character, &keys.file, &keys.map]).flatten();
        let mut files: Vec<_> = names.map(|name| self.text.resolve(name.get_ref())).collect();
        files.sort();
        files.dedup();
        files
    }

    pub(super) fn error(
        &self,
        span: Range<usize>,
        code: &'static str,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Error {
        self.text.point_at(span, Error::new(code, message).help(help))
    }

    pub(super) fn role_names(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().map(|(name, _)| name.get_ref().as_str())
    }

    pub(super) fn role_named(&self, name: &Name) -> Result<usize> {
        index_of("role", name.get_ref(), self.role_names()).map_err(|error| self.text.point_at(name.span(), error))
    }

    pub(super) fn point_named(&self, name: &Name) -> Result<usize> {
        let names = self.points.iter().map(|(point, _)| point.name.as_str());
        index_of("warp point", name.get_ref(), names).map_err(|error| self.text.point_at(name.span(), error))
    }

    pub(super) fn number(
        &self,
        number: &Option<Spanned<f64>>,
        key: &str,
        range: RangeInclusive<f64>,
    ) -> Result<Option<f64>> {
        let Some(number) = number else { return Ok(None) };
        let help = format!("give a number from {} to {}", range.start(), range.end());
        let wrong = || self.error(number.span(), "bad-number", format!("`{key}` cannot be {}", number.get_ref()), help);
        range.contains(number.get_ref()).then_some(Some(*number.get_ref())).ok_or_else(wrong)
    }

    fn point(&self, name: Name, keys: PointKeys) -> Result<(WarpPoint, Option<Name>)> {
        let mut point = WarpPoint::default();
        (point.name, point.role) =
            (name.into_inner(), keys.role.map_or(Ok(self.primary), |role| self.role_named(&role))?);
        let ratio = self.number(&keys.ratio, "ratio", 0.0..=1.0)?;
        match (&keys.towards, &keys.ratio) {
            (Some(other), _) if self.role_named(other)? == point.role => {
                return Err(self.error(
                    other.span(),
                    "bad-warp-point",
                    "the point starts at this role",
                    "name another role",
                ));
            }
            (Some(other), _) => point.towards = Some((self.role_named(other)?, ratio.unwrap_or(0.5))),
            (None, Some(ratio)) => {
                let help = "name the other role with `towards`";
                return Err(self.error(ratio.span(), "bad-warp-point", "a ratio needs two roles to lie between", help));
            }
            (None, None) => {}
        }
        Ok((point, keys.bone))
    }

    fn set(&self, name: Name, keys: SetKeys) -> Result<SetEntry> {
        let mut tracks: Vec<_> = self.roles.iter().map(|(_, keys)| keys.clone()).collect();
        for (role, own) in in_order(keys.roles) {
            if let Some((key, span)) = own.role_only_key() {
                let help = format!("move it to `[roles.{}]`", role.get_ref());
                return Err(self.error(span, "misplaced-key", format!("`{key}` is the same in every set"), help));
            }
            let role = self.role_named(&role)?;
            tracks[role] = own.or(&tracks[role]);
        }
        for (index, (keys, (role, _))) in tracks.iter_mut().zip(&self.roles).enumerate() {
            if keys.file.is_none() && (keys.clip.is_some() || keys.prop.as_ref().is_some_and(|prop| *prop.get_ref())) {
                if let Some(scale) = &keys.scale {
                    let help = "`character-scale` is the key for the character and its own clips";
                    return Err(self.error(scale.span(), "misplaced-key", "there is no `file` to scale", help));
                }
                (keys.file, keys.scale) = (keys.character.clone(), keys.character_scale.clone());
            }
            if keys.file.is_none() {
                let message = format!("the role `{}` has no clip in the set `{}`", role.get_ref(), name.get_ref());
                let span = if name.span().is_empty() { role.span() } else { name.span() };
                return Err(self.error(
                    span,
                    "missing-role",
                    message,
                    "give it a `file`, or a `character` and `prop = true`",
                ));
            }
            self.check_track(index, keys)?;
        }
        Ok(SetEntry {
            weight: self.number(&keys.weight, "weight", WEIGHTS)?.unwrap_or(1.0),
            name: name.into_inner(),
            tracks,
        })
    }

    fn check_track(&self, role: usize, keys: &RoleKeys) -> Result<()> {
        let misplaced = |span, message: &str, help: &str| Err(self.error(span, "misplaced-key", message, help));
        let relative = keys.criteria.iter().flatten().filter(|it| !matches!(it.get_ref(), CriterionKeys::Custom(_)));
        let bones = keys.reference_bone.iter().chain(&keys.add_reference_bone).map(Spanned::span);
        if let Some(span) = relative.map(Spanned::span).chain(bones).next().filter(|_| role == self.primary) {
            return misplaced(
                span,
                "this positions a role relative to the primary, and this role is the primary",
                "move it to the other role",
            );
        }
        match keys {
            RoleKeys { reference_bone: Some(bone), mesh_to_scene: Some(_), .. } => misplaced(
                bone.span(),
                "`reference-bone` and `mesh-to-scene` both say where the role stands",
                "keep one of them",
            ),
            RoleKeys { character: None, character_scale: Some(scale), .. } => {
                misplaced(scale.span(), "there is no `character` to scale", "`scale` is the key for the clip's file")
            }
            RoleKeys { reference_bone: None, reference_time: Some(time), .. } => misplaced(
                time.span(),
                "there is no `reference-bone` to read at this time",
                "name one, or leave this out",
            ),
            _ => Ok(()),
        }
    }
}

/// The index of a name, or an error that suggests one.
pub(super) fn index_of<'a>(kind: &'static str, name: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
    let names: Vec<_> = names.collect();
    let code = match kind {
        "role" => "unknown-role",
        "set" => "unknown-set",
        _ => "unknown-warp-point",
    };
    let missing =
        || Error::new(code, format!("there is no {kind} `{name}`")).help(did_you_mean(name, names.iter().copied()));
    names.iter().position(|other| *other == name).ok_or_else(missing)
}
