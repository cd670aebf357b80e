"""Finds and plays the clips of the open scene. Each importer records in its own way what a clip moves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy

# Key times this close are one key: Blender stores them as 32-bit frame numbers.
FRAME_DECIMALS = 3


@dataclass(frozen=True)
class Part:
    """The curves of one object, or of one mesh's shape keys."""

    owner: Any
    action: Any
    slot: Any

    def curves(self) -> list[Any]:
        bags = (strip.channelbag(self.slot) for layer in self.action.layers for strip in layer.strips)
        return [curve for bag in bags if bag for curve in bag.fcurves if curve.keyframe_points]


class Clip:
    """Times are in seconds from the first key, as importers differ in frame rate and first frame."""

    def __init__(self, parts: list[Part]) -> None:
        render = bpy.context.scene.render
        self._parts = parts
        self._rate: float = render.fps / render.fps_base
        self._curves = [curve for part in parts for curve in part.curves()]
        ranges = [curve.range() for curve in self._curves]
        self._first: float = min((first for first, _ in ranges), default=0)
        self.seconds: float = (max((last for _, last in ranges), default=0) - self._first) / self._rate

    def key_times(self) -> list[float]:
        """The times at which most curves have a key. Between keys, Blender interpolates as neither format does."""
        counts = Counter(
            round(key.co.x, FRAME_DECIMALS)
            for curve in self._curves
            if len(curve.keyframe_points) > 2
            for key in curve.keyframe_points
        )
        most = max(counts.values(), default=0)
        frames = sorted(frame for frame, count in counts.items() if count == most)
        return [(frame - self._first) / self._rate for frame in frames] or [0, self.seconds]

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Assigns the clip, then puts back every value that it changed."""
        rest = []
        for part in self._parts:
            for path in {curve.data_path for curve in part.curves()}:
                inner, _, name = path.rpartition(".")
                try:
                    holder = part.owner.path_resolve(inner) if inner else part.owner
                except ValueError:
                    continue  # Blender plays no curve whose target is missing.
                if hasattr(holder, name):
                    held = getattr(holder, name)
                    rest.append((holder, name, held[:] if hasattr(held, "__len__") else held))
            animation = part.owner.animation_data_create()
            animation.action = part.action
            animation.action_slot = part.slot
        yield
        stop()
        for holder, name, held in rest:
            setattr(holder, name, held)

    def seek(self, seconds: float) -> None:
        fraction, frame = math.modf(self._first + seconds * self._rate)
        if fraction < 0:
            fraction, frame = fraction + 1, frame - 1
        bpy.context.scene.frame_set(int(frame), subframe=fraction)


def _owners() -> list[Any]:
    return [*bpy.data.objects, *bpy.data.shape_keys]


def stop(*_: object) -> None:
    """Takes every clip off the scene. Also serves as a handler."""
    for owner in _owners():
        if animation := owner.animation_data:
            if animation.action:
                animation.action = None
            if animation.use_nla:
                animation.use_nla = False


def _gather(parts: list[tuple[str, Part]]) -> dict[str, Clip]:
    named = defaultdict(list)
    for name, part in parts:
        if part.curves():
            named[name].append(part)
    return {name: Clip(found) for name, found in named.items()}


def from_tracks() -> dict[str, Clip]:
    """The glTF importer gives each owner a track for each clip."""
    return _gather(
        [
            (track.name, Part(owner, strip.action, strip.action_slot))
            for owner in _owners()
            if owner.animation_data
            for track in owner.animation_data.nla_tracks
            for strip in track.strips
        ]
    )


def from_slots() -> dict[str, Clip]:
    """The native FBX importer makes an action for each take, with a slot named after each owner."""
    owners = {(owner.id_type, owner.name): owner for owner in _owners()}
    return _gather(
        [
            (action.name, Part(owner, action, slot))
            for action in bpy.data.actions
            for slot in action.slots
            if (owner := owners.get((slot.target_id_type, slot.name_display)))
        ]
    )


def from_action_names(takes: list[str]) -> dict[str, Clip]:
    """The Python FBX importer makes an action `owner|take|layer` for each owner, and cuts a long name short."""
    parts = []
    for owner in _owners():
        for action in bpy.data.actions:
            slot = action.slots[0]
            if slot.target_id_type == owner.id_type and action.name.startswith(f"{owner.name}|"):
                rest = action.name.removeprefix(f"{owner.name}|")
                whole = [take for take in takes if f"{rest}|".startswith(f"{take}|")]
                cut = [take for take in takes if take.startswith(rest)]
                parts.append((max(whole or cut, key=len, default=rest), Part(owner, action, slot)))
    return _gather(parts)
