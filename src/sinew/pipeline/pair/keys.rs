//! The keys of an interaction file, as they are written.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use serde::Deserialize;
use sinew_core::Length;
use sinew_formats::pair::{Criterion, Movement, Placement};
use sinew_rig::edit::TimeRange;
use toml::Spanned;

pub(super) type Name = Spanned<String>;
pub(super) type Table<T> = BTreeMap<Name, T>;

/// A table's entries in the order of the file.
pub(super) fn in_order<T>(table: Table<T>) -> Vec<(Name, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    entries
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct FileKeys {
    pub(super) primary: Option<Name>,
    pub(super) travel_scale: Option<Spanned<f64>>,
    pub(super) roles: Table<RoleKeys>,
    #[serde(default)]
    pub(super) warp_points: Table<PointKeys>,
    #[serde(default)]
    pub(super) sets: Table<SetKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct SetKeys {
    pub(super) weight: Option<Spanned<f64>>,
    pub(super) roles: Table<RoleKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct PointKeys {
    pub(super) role: Option<Name>,
    pub(super) bone: Option<Name>,
    pub(super) towards: Option<Name>,
    pub(super) ratio: Option<Spanned<f64>>,
}

/// A role's own table, or its table in a set. The keys up to `add_reference_bone` belong only in the first.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RoleKeys {
    pub(super) character: Option<Name>,
    pub(super) character_scale: Option<Spanned<f64>>,
    pub(super) character_armature: Option<Name>,
    pub(super) prop: Option<Spanned<bool>>,
    pub(super) mesh_to_actor: Option<Spanned<PlacementKeys>>,
    pub(super) start: Option<Spanned<PlacementKeys>>,
    pub(super) add_reference_bone: Option<Name>,

    pub(super) file: Option<Name>,
    pub(super) clip: Option<Name>,
    pub(super) scale: Option<Spanned<f64>>,
    pub(super) armature: Option<Name>,
    pub(super) map: Option<Name>,
    pub(super) mesh_to_scene: Option<Spanned<PlacementKeys>>,
    pub(super) reference_bone: Option<Name>,
    pub(super) reference_time: Option<Spanned<f64>>,
    pub(super) ignore_collisions: Option<bool>,
    pub(super) movement: Option<MovementKey>,
    pub(super) criteria: Option<Vec<Spanned<CriterionKeys>>>,
    pub(super) warps: Option<Vec<WarpKeys>>,
    pub(super) contacts: Option<Vec<ContactKeys>>,
}

impl RoleKeys {
    /// The first key that a set cannot change, and where it is.
    pub(super) fn role_only_key(&self) -> Option<(&'static str, std::ops::Range<usize>)> {
        let keys = [
            ("character", self.character.as_ref().map(Spanned::span)),
            ("character-scale", self.character_scale.as_ref().map(Spanned::span)),
            ("character-armature", self.character_armature.as_ref().map(Spanned::span)),
            ("prop", self.prop.as_ref().map(Spanned::span)),
            ("mesh-to-actor", self.mesh_to_actor.as_ref().map(Spanned::span)),
            ("start", self.start.as_ref().map(Spanned::span)),
            ("add-reference-bone", self.add_reference_bone.as_ref().map(Spanned::span)),
        ];
        keys.into_iter().find_map(|(key, span)| Some((key, span?)))
    }

    /// A set's keys for a role, with the role's own where it has none.
    pub(super) fn or(self, role: &Self) -> Self {
        let role = role.clone();
        // A set's `mesh-to-scene` or `reference-bone` replaces both of the role's.
        let is_placed = self.mesh_to_scene.is_some() || self.reference_bone.is_some();
        let reference_time = self.reference_time.or(role.reference_time.filter(|_| self.mesh_to_scene.is_none()));
        Self {
            file: self.file.or(role.file),
            clip: self.clip.or(role.clip),
            scale: self.scale.or(role.scale),
            armature: self.armature.or(role.armature),
            map: self.map.or(role.map),
            mesh_to_scene: if is_placed { self.mesh_to_scene } else { role.mesh_to_scene },
            reference_bone: if is_placed { self.reference_bone } else { role.reference_bone },
            reference_time,
            ignore_collisions: self.ignore_collisions.or(role.ignore_collisions),
            movement: self.movement.or(role.movement),
            criteria: self.criteria.or(role.criteria),
            warps: self.warps.or(role.warps),
            contacts: self.contacts.or(role.contacts),
            ..role
        }
    }
}

/// An angle, which is written in degrees.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Radians(f64);

impl TryFrom<f64> for Radians {
    type Error = String;

    fn try_from(degrees: f64) -> Result<Self, String> {
        let wrong = || format!("{degrees} is not an angle from -360 to 360 degrees");
        (degrees.abs() <= 360.0).then(|| Self(degrees.to_radians())).ok_or_else(wrong)
    }
}

/// A length of at most [`MAX_LENGTH`].
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "Length")]
pub(super) struct Metres(f64);

impl TryFrom<Length> for Metres {
    type Error = &'static str;

    fn try_from(length: Length) -> Result<Self, Self::Error> {
        (length.metres().abs() <= MAX_LENGTH).then_some(Self(length.metres())).ok_or("a length cannot be over 100000m")
    }
}

/// In metres. Single precision still resolves a centimetre at this distance.
const MAX_LENGTH: f64 = 1e5;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PlacementKeys {
    x: Metres,
    y: Metres,
    z: Metres,
    yaw: Radians,
}

pub(super) fn placement(keys: &Option<Spanned<PlacementKeys>>) -> Option<Placement> {
    let PlacementKeys { x, y, z, yaw } = *keys.as_ref()?.get_ref();
    Some(Placement { position: DVec3::new(x.0, y.0, z.0), yaw: yaw.0 })
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum MovementKey {
    Unchanged,
    Walking,
    Flying,
}

impl From<MovementKey> for Movement {
    fn from(key: MovementKey) -> Self {
        [Self::Unchanged, Self::Walking, Self::Flying][key as usize]
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub(super) enum CriterionKeys {
    Distance { min: Option<Metres>, max: Option<Metres> },
    ConeFromPrimary { half_angle: Radians, offset: Option<Radians> },
    ConeToPrimary { half_angle: Radians, offset: Option<Radians> },
    Facing { angle: Radians, tolerance: Radians },
    Area { corners: Vec<[Metres; 2]>, bottom: Option<Metres>, top: Option<Metres> },
    Custom(String),
}

impl CriterionKeys {
    /// Fails, with the cause, on one that nothing could pass.
    pub(super) fn criterion(&self) -> Result<Criterion, &'static str> {
        let span = |low: Option<Metres>, lowest: f64, high: Option<Metres>, otherwise| {
            let (low, high) = (low.map_or(lowest, |it| it.0), high.map_or(MAX_LENGTH, |it| it.0));
            (low <= high).then_some((low, high)).ok_or(otherwise)
        };
        let width = |angle: Radians| (angle.0 >= 0.0).then_some(angle.0).ok_or("this angle cannot be negative");
        Ok(match *self {
            Self::Distance { min, max } => {
                let (least, most) = span(min, 0.0, max, "`min` is more than `max`")?;
                Criterion::Distance { least, most }
            }
            Self::ConeFromPrimary { half_angle, offset } => {
                Criterion::ConeFromPrimary { offset: offset.unwrap_or_default().0, half_angle: width(half_angle)? }
            }
            Self::ConeToPrimary { half_angle, offset } => {
                Criterion::ConeToPrimary { offset: offset.unwrap_or_default().0, half_angle: width(half_angle)? }
            }
            Self::Facing { angle, tolerance } => Criterion::Facing { angle: angle.0, tolerance: width(tolerance)? },
            Self::Area { ref corners, .. } if corners.len() < 3 => return Err("an area needs at least three corners"),
            Self::Area { ref corners, bottom, top } => {
                let (bottom, top) = span(bottom, -MAX_LENGTH, top, "`bottom` is above `top`")?;
                Criterion::Area { corners: corners.iter().map(|[x, z]| DVec2::new(x.0, z.0)).collect(), bottom, top }
            }
            Self::Custom(ref name) => Criterion::Custom(name.clone()),
        })
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WarpKeys {
    pub(super) during: Spanned<TimeRange>,
    pub(super) point: Name,
    pub(super) ground: Option<bool>,
    pub(super) height: Option<bool>,
    pub(super) facing: Option<bool>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ContactKeys {
    pub(super) hand: HandKey,
    pub(super) role: Name,
    pub(super) bone: Name,
    pub(super) during: Spanned<TimeRange>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum HandKey {
    Left,
    Right,
}
