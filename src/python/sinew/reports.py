"""What the operations did. The fields are the keys of the commands' `--json`, and `print` gives their text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._diagnostics import Diagnostic


@dataclass(frozen=True, kw_only=True)
class _Printable:
    _text: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True, kw_only=True)
class BoneMatch:
    """A bone of an outfit, and the body's bone that it follows."""

    outfit: str
    body: str
    rule: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Graft:
    """A bone of an outfit that was added to the body."""

    outfit: str
    name: str
    parent: str
    vertices: int
    weight_percent: float


@dataclass(frozen=True, kw_only=True)
class Fold:
    """A bone of an outfit whose weights went to one of the body's."""

    outfit: str
    into: str
    vertices: int
    weight_percent: float


@dataclass(frozen=True, kw_only=True)
class PartFit:
    """How one mesh was brought into the body's bind pose."""

    name: str
    scale: float
    turn_degrees: float
    mirrored: bool
    reposed: tuple[str, ...]
    worst_joint: str | None
    worst_gap_metres: float


@dataclass(frozen=True, kw_only=True)
class OutfitReport:
    """What became of one outfit. The figure of a step that was not asked for is `None`."""

    file: Path | None
    matched: tuple[BoneMatch, ...]
    grafted: tuple[Graft, ...]
    folded: tuple[Fold, ...]
    dropped: tuple[str, ...]
    parts: tuple[PartFit, ...]
    weights_matched_percent: float | None = None
    refitted_metres: float | None = None
    pushed_metres: float | None = None
    layer: int | None = None
    stacked_metres: float | None = None
    hidden_triangles: int | None = None
    sliders_added: tuple[str, ...] | None = None
    covered_triangles: int | None = None


@dataclass(frozen=True, kw_only=True)
class UnmatchedBone:
    """A weighted bone of an outfit that the body lacks."""

    file: Path | None
    name: str
    weight_percent: float
    folded_into: str | None


@dataclass(frozen=True, kw_only=True)
class WorstPoke:
    """Where the skin comes farthest through the cloth."""

    depth_metres: float
    bone: str
    seconds: float | None


@dataclass(frozen=True, kw_only=True)
class MotionFit:
    """The fit over one clip, or over the built-in poses."""

    clip: str | None
    poses: int
    poke_through_percent: float
    poke_through_square_metres: float
    worst: WorstPoke | None
    holes_percent: float
    most_holes_at: str | None
    cloth_through_percent: float
    cloth_through: tuple[str, ...] | None


@dataclass(frozen=True, kw_only=True)
class OutfitFit:
    """How one outfit sits."""

    name: str
    below_floor_metres: float
    gap_metres: float
    stretched_percent: float
    moved_metres: float


@dataclass(frozen=True, kw_only=True)
class MissedLimit:
    """A limit on the fit that was missed."""

    option: str
    limit: float
    found: float


@dataclass(frozen=True, kw_only=True)
class FitReport:
    """How well the outfits fit."""

    unmatched_bones: tuple[UnmatchedBone, ...]
    motions: tuple[MotionFit, ...]
    outfits: tuple[OutfitFit, ...]
    body_triangles: int
    hidden_triangles: int
    triangles: int
    draw_calls: int
    missed: tuple[MissedLimit, ...]


@dataclass(frozen=True, kw_only=True)
class RebindReport(_Printable):
    """What `rebind` did. `fit` needs `fit_report` or a limit."""

    outfits: tuple[OutfitReport, ...]
    removed_triangles: int | None = None
    fit: FitReport | None = None


@dataclass(frozen=True, kw_only=True)
class MatchedBone:
    """A bone of the source, and the target's bone that it drives."""

    source: str
    target: str
    rule: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class QualityFlag:
    """A figure of a clip that is over a limit. It `fails` if the caller set that limit."""

    option: str
    value: float
    limit: float
    fails: bool


@dataclass(frozen=True, kw_only=True)
class ClipQuality:
    """How well one clip came out."""

    name: str
    duration: float
    arm_error: float | None
    leg_error: float | None
    added_slide: float | None
    off_floor: float | None
    floor_penetration: float | None
    added_jerk: float | None
    self_penetration: float | None
    contacts_lost: float | None
    hovering: float | None
    unmapped: tuple[str, ...]
    flags: tuple[QualityFlag, ...]


@dataclass(frozen=True, kw_only=True)
class Fault:
    """Something that the verdict found."""

    code: str
    rig: str
    bone: str
    clip: str | None
    message: str
    broken: bool


@dataclass(frozen=True, kw_only=True)
class BoneMode:
    """The translation mode of one shared bone."""

    bone: str
    mode: str


@dataclass(frozen=True, kw_only=True)
class Travel:
    """The ground that one clip covers."""

    clip: str
    offset: tuple[float, ...]
    speed: float
    turn: float


@dataclass(frozen=True, kw_only=True)
class RetargetReport(_Printable):
    """What `retarget` did. With translation modes or with no target, no bones are matched."""

    humanoid: bool | None = None
    scale: float | None = None
    bones: tuple[MatchedBone, ...] = ()
    clips: tuple[ClipQuality, ...] = ()
    faults: tuple[Fault, ...] = ()
    translation_modes: tuple[BoneMode, ...] = ()
    travel: tuple[Travel, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InfluenceLoss:
    """What `max_influences` did to the vertices."""

    vertices: int
    largest_weight: float
    worst_error_metres: float
    worst_mesh: str | None


@dataclass(frozen=True, kw_only=True)
class KeyLoss:
    """The keys of all clips, before and after `reduce_keys`."""

    before: int
    after: int


@dataclass(frozen=True, kw_only=True)
class EditReport(_Printable):
    """What `edit` did."""

    influences: InfluenceLoss | None = None
    keys: KeyLoss | None = None
    removed_joints: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class PackedFile:
    """A file in the output folder."""

    file: str
    bytes: int


@dataclass(frozen=True, kw_only=True)
class PackedSkin:
    """A `.skin` file."""

    file: str
    bytes: int
    vertices: int
    triangles: int
    lod_triangles: tuple[int, ...]
    error: float


@dataclass(frozen=True, kw_only=True)
class PackedClip:
    """A `.clip` file."""

    file: str
    bytes: int
    name: str
    frames: int
    events: int
    raw_bytes: int
    error: float
    worst_joint: str
    worst_frame: int
    within_bound: bool


@dataclass(frozen=True, kw_only=True)
class PlotPoint:
    """The size of all clips at one error bound."""

    error_bound: float
    bytes: int
    within_bound: bool


@dataclass(frozen=True, kw_only=True)
class PackReport(_Printable):
    """What `pack` wrote. Errors are metres."""

    error_bound: float
    joints: int
    rig: PackedFile | None
    skins: tuple[PackedSkin, ...]
    textures: tuple[PackedFile, ...]
    clips: tuple[PackedClip, ...]
    plot: tuple[PlotPoint, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CheckReport(_Printable):
    """What `check` found. It is true if it `passed`."""

    passed: bool
    findings: tuple[Diagnostic, ...]
    allowed: tuple[Diagnostic, ...]

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True, kw_only=True)
class JobReport:
    """One job: `built`, `up-to-date` or `failed`. `details` is the JSON of its steps' reports."""

    name: str
    status: str
    passed: bool
    outputs: tuple[Path, ...]
    error: Diagnostic | None
    details: Any


@dataclass(frozen=True, kw_only=True)
class BuildReport(_Printable):
    """What `build` did."""

    jobs: tuple[JobReport, ...]
    removed: tuple[Path, ...]
