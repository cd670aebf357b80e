"""Says how the snapshot of an export differs from that of its source."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from mathutils.kdtree import KDTree

from materials import SOCKETS, Input
from snapshot import Points, Pose, Snapshot

# As a share of the model's size: 0.2 mm on a person, and well above the rounding of 32-bit floats down a limb.
POSITION_TOLERANCE = 1e-4
# In a socket's own unit, mostly 0 to 1: a quarter of a step of an 8-bit channel.
MATERIAL_TOLERANCE = 1e-3
# A quarter of a frame at 240 a second, so that a lost frame shows at any usual rate.
DURATION_TOLERANCE_SECONDS = 1e-3


def _size(snapshot: Snapshot) -> float:
    """The diagonal of the box around the vertices and bones at rest, in metres; 1 for a single point."""
    points = np.vstack([snapshot.rest.vertices, *(snapshot.rest.nodes[name] for name in snapshot.bones)])
    return (float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) else 0) or 1


def _farthest(points: Points, others: Points) -> float:
    """How far a point can be from the nearest of the others."""
    if not len(points):
        return 0
    if not len(others) or not (np.isfinite(points).all() and np.isfinite(others).all()):
        return math.inf
    tree = KDTree(len(others))
    for index, other in enumerate(others.tolist()):
        tree.insert(other, index)
    tree.balance()
    return float(max(tree.find(point)[2] for point in points.tolist()))


def _surface_gap(one: Pose, other: Pose) -> float:
    """Takes no notice of the order of vertices, nor of how they are split."""
    return max(_farthest(one.vertices, other.vertices), _farthest(other.vertices, one.vertices))


def _worst(source: Snapshot, gaps: Iterable[tuple[float, str]]) -> Iterator[str]:
    metres, place = max(((math.inf if math.isnan(gap) else gap, place) for gap, place in gaps), default=(0, ""))
    share = metres / _size(source)
    if share > POSITION_TOLERANCE:
        yield f"{place} is off by {share:.1e} of the model's size"


def _poses(source: Snapshot, export: Snapshot) -> Iterator[tuple[str, Pose, Pose]]:
    yield "the rest pose", source.rest, export.rest
    yield from ((name, pose, export.moving[name]) for name, pose in source.moving.items() if name in export.moving)


def _bones(source: Snapshot, export: Snapshot) -> Iterator[str]:
    shared = source.bones & export.ancestors.keys()
    yield from (f"`{name}` is missing" for name in sorted(source.bones - shared))
    for name in sorted(shared):
        before, after = (next((up for up in side.ancestors[name] if up in shared), None) for side in (source, export))
        if before != after:
            yield f"`{name}` is under `{after}`, not `{before}`"
    gaps = (
        (math.dist(before.nodes[name], after.nodes[name]), f"`{name}` in {pose}")
        for pose, before, after in _poses(source, export)
        for name in shared
    )
    yield from _worst(source, gaps)


def _vertices(source: Snapshot, export: Snapshot) -> Iterator[str]:
    poses = _poses(source, export)
    yield from _worst(source, ((_surface_gap(old, new), pose) for pose, old, new in poses if not new.is_bones_only))


def _names(before: Iterable[str], after: Iterable[str]) -> Iterator[str]:
    yield from (f"`{name}` is missing" for name in sorted({*before} - {*after}))
    yield from (f"`{name}` is new" for name in sorted({*after} - {*before}))


def _shape_keys(source: Snapshot, export: Snapshot) -> Iterator[str]:
    yield from _names(source.shape_keys, export.shape_keys)
    gaps = ((_surface_gap(pose, export.shaped[name]), f"`{name}`") for name, pose in source.shaped.items())
    yield from _worst(source, gaps)


def _actions(source: Snapshot, export: Snapshot) -> Iterator[str]:
    yield from _names(source.clip_seconds, export.clip_seconds)
    for name, before in source.clip_seconds.items():
        after = export.clip_seconds.get(name, before)
        if abs(after - before) > DURATION_TOLERANCE_SECONDS:
            yield f"`{name}` lasts {after:.3f} s, not {before:.3f} s"


def _same_input(before: Input, after: Input) -> bool:
    if isinstance(before, str) or isinstance(after, str):
        return (before == "textured") == (after == "textured")
    return all(abs(one - other) <= MATERIAL_TOLERANCE for one, other in zip(before, after, strict=True))


def _show(value: Input) -> str:
    return value if isinstance(value, str) else " ".join(f"{number:.3f}" for number in value) or "unset"


def _materials(source: Snapshot, export: Snapshot) -> Iterator[str]:
    yield from (f"`{name}` is missing" for name in sorted(source.materials.keys() - export.materials.keys()))


def _socket(socket: str, source: Snapshot, export: Snapshot) -> Iterator[str]:
    for name, material in source.materials.items():
        # A source that has lost an image says nothing of what the socket should hold.
        if socket in material and material[socket] != "a lost image" and name in export.materials:
            before, after = material[socket], export.materials[name].get(socket)
            if after is None:
                yield f"`{name}` has no Principled BSDF"
            elif not _same_input(before, after):
                yield f"`{name}` is {_show(after)}, not {_show(before)}"


ASPECTS: dict[str, Callable[[Snapshot, Snapshot], Iterator[str]]] = {
    "bones": _bones,
    "vertices": _vertices,
    "shape keys": _shape_keys,
    "actions": _actions,
    "materials": _materials,
    **{socket: partial(_socket, socket) for socket in SOCKETS},
}


def differences(aspect: str, source: Snapshot, export: Snapshot) -> list[str]:
    return list(ASPECTS[aspect](source, export))
