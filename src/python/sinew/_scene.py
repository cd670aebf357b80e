"""The scene: what it holds, and how to make one from arrays."""

from __future__ import annotations

import html
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import bad_array, floats, indices, transforms, view
from ._diagnostics import Error, bad_argument, call
from ._keywords import did_you_mean
from ._parts import Clip, Frames, Mesh, Morph, Skeleton, Skin


class Scene:
    """A hierarchy with its meshes and clips. It never changes, so threads may share it.

    Get one from `sinew.read` or `Scene.from_arrays`.
    """

    def __init__(self, handle: _native.Scene, /) -> None:
        if not isinstance(handle, _native.Scene):
            raise TypeError("get a scene from `sinew.read` or `Scene.from_arrays`")
        self._handle = handle
        self._clips = tuple(
            Clip(name=name, frame_rate=rate, start=start, duration=span) for name, rate, start, span in handle.clips()
        )

    @property
    def skeleton(self) -> Skeleton:
        """The hierarchy, with its rest pose and its bind pose."""
        return self._skeleton

    @property
    def meshes(self) -> tuple[Mesh, ...]:
        """One for each node that has a mesh."""
        return self._meshes

    @property
    def clips(self) -> tuple[Clip, ...]:
        """The animations, for `sample`."""
        return self._clips

    def sample(self, clip: Clip | str | int, times: ArrayLike | None = None) -> Frames:
        """Evaluates a clip, or the one with a name or an index, on each of its frames or at `times`."""
        seconds = None if times is None else floats("times", times, "frames", dtype=np.float64).tobytes()
        arrays = call(self._handle.sample, self._index_of(clip), seconds)
        sampled_at = view(arrays["times"], np.float64)
        shape = len(sampled_at), len(self.skeleton.names)
        return Frames(
            times=sampled_at,
            **transforms(arrays["local"], *shape),
            node_to_world=view(arrays["node_to_world"], np.float64, *shape, 4, 4),
            morph_weights={node: view(data, np.float32, -1, count) for node, count, data in arrays["morph_weights"]},
        )

    @staticmethod
    def from_arrays(
        names: Sequence[str],
        parents: ArrayLike,
        translations: ArrayLike,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
    ) -> Scene:
        """A skeleton of bones, from arrays like those of a `Skeleton`."""
        if isinstance(names, str):
            raise bad_array("names", "this is one string", "give a name for each bone")
        count = len(names)
        parents = indices("parents", parents, range(-1, count), count)
        rest = (
            floats("translations", translations, count, 3),
            floats("rotations", [[0, 0, 0, 1]] * count if rotations is None else rotations, count, 4),
            floats("scales", [[1, 1, 1]] * count if scales is None else scales, count, 3),
        )
        return Scene(call(_native.new_skeleton, list(names), parents.tobytes(), *(part.tobytes() for part in rest)))

    def with_clip(
        self,
        name: str,
        frame_rate: float,
        *,
        translations: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        nodes: ArrayLike | None = None,
    ) -> Scene:
        """A copy with one more clip, from arrays like those of `Frames`. They replace the rest pose's values.

        The arrays are for all nodes, or for those whose indices are in `nodes`. Whatever is not given stays at rest.
        """
        if not 0 < frame_rate < np.inf:
            raise bad_argument("invalid-option", "frame_rate", f"it cannot be {frame_rate}", "give frames a second")
        every = range(len(self.skeleton.names))
        moved = indices("nodes", every if nodes is None else nodes, every, "nodes")
        frames: int | str = "frames"
        keys: list[bytes | None] = []
        channels = ("translations", translations, 3), ("rotations", rotations, 4), ("scales", scales, 3)
        for argument, given, width in channels:
            array = None if given is None else floats(argument, given, frames, len(moved), width)
            frames = frames if array is None else len(array)
            keys.append(None if array is None else array.swapaxes(0, 1).tobytes())
        if isinstance(frames, str):
            raise bad_array("rotations", "the clip has no keys", "give translations, rotations or scales")
        return Scene(call(_native.with_clip, self._handle, name, frame_rate, frames, moved.tobytes(), keys))

    def with_mesh(
        self,
        name: str,
        positions: ArrayLike,
        triangles: ArrayLike,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        nodes: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Scene:
        """A copy with one more mesh on a new node, whose `positions` are in world space in the rest pose.

        To skin it, give `nodes` and `weights`, both (vertices, influences). Each vertex's weights are normalised.
        """
        positions = floats("positions", positions, "vertices", 3)
        count = len(positions)
        triangles = indices("triangles", triangles, range(count), "triangles", 3)
        shading = (
            None if normals is None else floats("normals", normals, count, 3).tobytes(),
            None if uvs is None else floats("uvs", uvs, count, 2).tobytes(),
        )
        skin = None
        if nodes is not None and weights is not None:
            nodes = indices("nodes", nodes, range(len(self.skeleton.names)), count, "influences")
            weights = floats("weights", weights, *nodes.shape)
            if weights.min() < 0 or not weights.any(axis=1).all():
                raise bad_array("weights", "a vertex has a negative weight, or none", "give each a positive one")
            skin = nodes.tobytes(), weights.tobytes()
        elif nodes is not None or weights is not None:
            raise bad_array("weights", "a skin needs both `nodes` and `weights`", "give both, or neither")
        geometry = positions.tobytes(), triangles.tobytes()
        return Scene(call(_native.with_mesh, self._handle, name, *geometry, shading, skin))

    def __repr__(self) -> str:
        return f"<sinew.Scene nodes={len(self.skeleton.names)} meshes={len(self.meshes)} clips={len(self.clips)}>"

    def _repr_html_(self) -> str:
        """The page of `sinew preview`, for a notebook."""
        try:
            page = call(_native.page, self._handle)
        except Error as error:
            return f"<pre>{html.escape(repr(self))}\n{html.escape(str(error))}</pre>"
        style = "width: 100%; height: 540px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'

    @cached_property
    def _skeleton(self) -> Skeleton:
        arrays = call(self._handle.skeleton)
        return Skeleton(
            names=tuple(arrays["names"]),
            parents=view(arrays["parents"], np.int32),
            is_bone=view(arrays["is_bone"], np.bool_),
            **transforms(arrays["rest"], -1),
            rest_to_world=view(arrays["rest_to_world"], np.float64, -1, 4, 4),
            bind_to_world=view(arrays["bind_to_world"], np.float64, -1, 4, 4),
        )

    @cached_property
    def _meshes(self) -> tuple[Mesh, ...]:
        return tuple(map(_mesh, call(self._handle.meshes)))

    def _index_of(self, clip: Clip | str | int) -> int:
        names = [known.name for known in self.clips]
        if isinstance(clip, Clip):
            # Two clips of a file may agree in all their fields.
            own = [index for index, known in enumerate(self.clips) if known is clip]
            if not own:
                raise bad_argument("unknown-clip", "clip", f"`{clip.name}` is another scene's", "give its name")
            return own[0]
        if not isinstance(clip, str):
            if -len(names) <= clip < len(names):
                return clip % len(names)
            raise bad_argument("unknown-clip", "clip", f"there is no clip {clip}", f"the scene has {len(names)}")
        if clip not in names:
            raise bad_argument("unknown-clip", "clip", f"there is no clip `{clip}`", did_you_mean(clip, names))
        if names.count(clip) > 1:
            raise bad_argument("name-collision", "clip", f"several clips are called `{clip}`", "give its index")
        return names.index(clip)


def _mesh(arrays: dict[str, Any]) -> Mesh:
    return Mesh(
        name=arrays["name"],
        node=arrays["node"],
        positions=view(arrays["positions"], np.float32, -1, 3),
        triangles=view(arrays["triangles"], np.uint32, -1, 3),
        normals=arrays["normals"] and view(arrays["normals"], np.float32, -1, 3),
        uvs=arrays["uvs"] and view(arrays["uvs"], np.float32, -1, 2),
        skin=arrays["skin"] and _skin(arrays["skin"]),
        morphs=tuple(map(_morph, arrays["morphs"])),
    )


def _skin(arrays: dict[str, Any]) -> Skin:
    return Skin(
        nodes=view(arrays["nodes"], np.int32),
        mesh_to_joint=view(arrays["mesh_to_joint"], np.float64, -1, 4, 4),
        joints=view(arrays["joints"], np.uint32, -1, arrays["per_vertex"]),
        weights=view(arrays["weights"], np.float32, -1, arrays["per_vertex"]),
    )


def _morph(arrays: dict[str, Any]) -> Morph:
    vertices, deltas = view(arrays["vertices"], np.uint32), view(arrays["deltas"], np.float32, -1, 3)
    return Morph(name=arrays["name"], weight=arrays["weight"], vertices=vertices, deltas=deltas)
