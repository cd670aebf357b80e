"""The keyword arguments of each operation: the keys of the manifest's tables, with `_` for `-`.

A length is a string with its unit, such as `"3mm"`.
"""

import os
from typing import Literal, TypeAlias, TypedDict

__all__ = [
    "BuildOptions",
    "CheckOptions",
    "EditOptions",
    "ExportOptions",
    "ImportOptions",
    "PackOptions",
    "RebindOptions",
    "RetargetOptions",
]

_Path: TypeAlias = str | os.PathLike[str]
# Not `Sequence[str]`, which would let a bare string pass.
_Strings: TypeAlias = list[str] | tuple[str, ...]


class ImportOptions(TypedDict, total=False):
    """The `import` table."""

    scale: float
    up: Literal["x", "y", "z", "-x", "-y", "-z"]
    armatures: _Strings
    keep_root_scale: bool
    encoding: str
    texture_dirs: list[_Path] | tuple[_Path, ...]
    limits: _Strings


class _Fit(TypedDict, total=False):
    map: _Path
    fold_bones: bool
    transfer_weights: bool
    refit: bool
    refit_from: _Path
    push_out: str
    stack: bool
    follow_sliders: bool
    hide_body: bool


class _FitCheck(TypedDict, total=False):
    fit_report: bool
    fit_clips: _Strings
    max_poke_through: float
    max_holes: float
    max_cloth_through: float
    max_below_floor: str
    max_gap: str
    max_stretched: float
    max_move: str
    max_unmatched_weight: float
    max_draw_calls: int


class _Merge(TypedDict, total=False):
    merge: bool
    atlas: bool
    atlas_size: int


class RebindOptions(_Fit, _FitCheck, _Merge, total=False):
    """The `fit` and `fit-check` tables, and a character's keys for merging. The outfits are one set."""


class _Retarget(TypedDict, total=False):
    map: _Path
    no_root: bool
    no_rotation: bool
    no_ik: bool
    lock_feet: bool
    stride: float
    stance: float
    keep_distance: bool
    hand_goals: bool
    keep_contacts: bool
    allow_broken: bool
    max_arm_error: float
    max_leg_error: float
    max_slide: float
    max_off_floor: float
    max_penetration: float
    max_jerk: float
    max_self_penetration: float
    max_contacts_lost: float
    max_hovering: float
    max_unmapped: int


class _Motion(TypedDict, total=False):
    root_motion: Literal["keep", "extract", "bake", "in-place"]
    denoise: bool
    make_loop: bool
    mirror: bool
    virtual_bones: _Strings
    translation_modes: _Strings


class RetargetOptions(_Retarget, _Motion, total=False):
    """The `retarget` and `motion` tables."""


class EditOptions(TypedDict, total=False):
    """The `edit` table."""

    drop_clips: bool
    clips: _Strings
    rename: _Strings
    trim: str
    resample: float
    max_influences: int
    remove_unused_joints: bool
    reduce_keys: str
    drop_meshes: bool
    strip_namespaces: bool


class ExportOptions(TypedDict, total=False):
    """The `export` table."""

    engine: Literal["unreal", "unity", "godot", "blender"]
    like_source: bool
    face: Literal["z", "x", "-z", "-x"]
    compress: bool
    error: str
    max_texture_size: int
    texture_format: Literal["jpeg", "webp"]
    vrm_meta: _Strings
    bake_springs: bool


class PackOptions(TypedDict, total=False):
    """The `pack` table."""

    clips: _Strings
    error: str
    shell: str
    joint_errors: _Strings
    joint_shells: _Strings
    layered: _Strings
    loops: _Strings
    events: _Strings
    footsteps: _Strings
    sockets: _Strings
    subframes: bool
    influences: int
    lods: int
    compress_skins: bool
    plot: bool


class _Check(TypedDict, total=False):
    allow: _Strings
    max_influences: int
    max_joints: int
    max_bind_gap: str
    max_stretch: float
    min_size: str
    max_size: str
    loops: _Strings
    max_seam: float
    max_jump: float


class CheckOptions(_Check, ImportOptions, total=False):
    """The flags of `sinew check`. Those of the `import` table are for a path only."""


class BuildOptions(TypedDict, total=False):
    """The flags of `sinew build`."""

    output: _Path
    threads: int
    force: bool
    take_over: bool
