use std::fmt;
use std::str::FromStr;

/// The character's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    /// Left, then right.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The other side.
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// One of the five digits of a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    /// From the thumb to the little finger.
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
}

/// A bone's part in a humanoid. As text, roles have their VRM 1.0 names, such as `leftUpperArm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Role {
    /// A bone on the ground, above the hips in the hierarchy.
    Root,
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Jaw,
    Eye(Side),
    /// The clavicle.
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
    /// Segment 0, 1 or 2 of a finger, counted from the hand.
    Finger(Side, Finger, u8),
}

impl Role {
    /// Every role, with each one's ancestors before it.
    pub fn all() -> impl Iterator<Item = Self> {
        use Role::*;
        let sided = Side::BOTH.into_iter().flat_map(|side| {
            let limbs =
                [Eye, Shoulder, UpperArm, LowerArm, Hand, UpperLeg, LowerLeg, Foot, Toes].map(|role| role(side));
            let fingers = self::Finger::ALL.into_iter().flat_map(move |f| (0..3).map(move |n| Finger(side, f, n)));
            limbs.into_iter().chain(fingers)
        });
        [Root, Hips, Spine, Chest, UpperChest, Neck, Head, Jaw].into_iter().chain(sided)
    }

    /// `None` on the centre line.
    pub fn side(self) -> Option<Side> {
        self.side_and_part().0
    }

    fn side_and_part(self) -> (Option<Side>, &'static str) {
        match self {
            Self::Root => (None, "root"),
            Self::Hips => (None, "hips"),
            Self::Spine => (None, "spine"),
            Self::Chest => (None, "chest"),
            Self::UpperChest => (None, "upperChest"),
            Self::Neck => (None, "neck"),
            Self::Head => (None, "head"),
            Self::Jaw => (None, "jaw"),
            Self::Eye(side) => (Some(side), "Eye"),
            Self::Shoulder(side) => (Some(side), "Shoulder"),
            Self::UpperArm(side) => (Some(side), "UpperArm"),
            Self::LowerArm(side) => (Some(side), "LowerArm"),
            Self::Hand(side) => (Some(side), "Hand"),
            Self::UpperLeg(side) => (Some(side), "UpperLeg"),
            Self::LowerLeg(side) => (Some(side), "LowerLeg"),
            Self::Foot(side) => (Some(side), "Foot"),
            Self::Toes(side) => (Some(side), "Toes"),
            Self::Finger(side, finger, _) => {
                (Some(side), ["Thumb", "Index", "Middle", "Ring", "Little"][finger as usize])
            }
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, part) = self.side_and_part();
        let side = side.map_or("", |side| ["left", "right"][side as usize]);
        let segment = match *self {
            Self::Finger(_, Finger::Thumb, segment) => {
                ["Metacarpal", "Proximal", "Distal"][usize::from(segment.min(2))]
            }
            Self::Finger(_, _, segment) => ["Proximal", "Intermediate", "Distal"][usize::from(segment.min(2))],
            _ => "",
        };
        write!(out, "{side}{part}{segment}")
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::all()
            .find(|role| role.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not a humanoid role"))
    }
}
