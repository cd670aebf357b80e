"""Copies what is to be compared out of the open scene, as Blender holds one scene at a time."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import bpy
import numpy as np
from numpy.typing import NDArray

from clips import Clip
from materials import Material, read_materials

Points = NDArray[np.float64]
T = TypeVar("T")

# How many of each are posed. Every pose costs two nearest-point searches over all vertices.
CLIPS_POSED = 3
FRAMES_PER_CLIP = 4
SHAPE_KEYS_POSED = 3


@dataclass(frozen=True)
class Plan:
    """The poses to take: chosen on the source, then repeated on each export."""

    times: dict[str, list[float]]
    shape_keys: list[str]


@dataclass(frozen=True)
class Pose:
    """World positions, in metres."""

    nodes: dict[str, Points]
    vertices: Points
    # From a file that holds a clip for a model in another file.
    is_bones_only: bool = False


@dataclass(frozen=True)
class Snapshot:
    bones: set[str]
    # Of bones and objects, nearest first: importers differ in which nodes they make bones.
    ancestors: dict[str, list[str]]
    shape_keys: set[str]
    clip_seconds: dict[str, float]
    materials: dict[str, Material]
    rest: Pose
    shaped: dict[str, Pose]
    moving: dict[str, Pose]


def make_plan(clips: dict[str, Clip]) -> Plan:
    times = {name: _spread(clips[name].key_times(), FRAMES_PER_CLIP) for name in _spread(sorted(clips), CLIPS_POSED)}
    return Plan(times, _spread(sorted({key.name for key in _shape_keys()}), SHAPE_KEYS_POSED))


def take_snapshot(clips: dict[str, Clip], plan: Plan) -> Snapshot:
    objects = list(bpy.context.scene.objects)
    for item in objects:
        item.hide_viewport = False
    bones = [(item, bone) for item in objects if item.type == "ARMATURE" for bone in item.data.bones]
    ancestors = {item.name: _ancestors(item) for item in objects}
    ancestors |= {bone.name: [*_bone_chain(bone.parent), item.name, *_ancestors(item)] for item, bone in bones}
    rest = _pose()
    shaped = {name: _shaped_pose(name) for name in plan.shape_keys}
    moving = {}
    for name, times in plan.times.items():
        if clip := clips.get(name):
            with clip.playing():
                for seconds in times:
                    clip.seek(seconds)
                    moving[f"`{name}` at {seconds:.3f} s"] = _pose()
    return Snapshot(
        bones={bone.name for _, bone in bones},
        ancestors=ancestors,
        shape_keys={key.name for key in _shape_keys()},
        clip_seconds={name: clip.seconds for name, clip in clips.items()},
        materials=read_materials(),
        rest=rest,
        shaped=shaped,
        moving=moving,
    )


def add_clip_file(model: Snapshot, clip: Snapshot) -> Snapshot:
    moving = {name: replace(pose, is_bones_only=not len(pose.vertices)) for name, pose in clip.moving.items()}
    return replace(model, clip_seconds=model.clip_seconds | clip.clip_seconds, moving=model.moving | moving)


def _spread(items: list[T], count: int) -> list[T]:
    if len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]


def _shape_keys() -> list[Any]:
    return [key for keys in bpy.data.shape_keys for key in keys.key_blocks[1:]]


def _bone_chain(bone: Any) -> list[str]:
    return [bone.name, *(parent.name for parent in bone.parent_recursive)] if bone else []


def _ancestors(item: Any) -> list[str]:
    if not item.parent:
        return []
    bone = item.parent.data.bones.get(item.parent_bone) if item.parent_type == "BONE" else None
    return [*_bone_chain(bone), item.parent.name, *_ancestors(item.parent)]


def _shaped_pose(name: str) -> Pose:
    before = [(key, key.value) for key in _shape_keys() if key.name == name]
    for key, _ in before:
        key.value = 1
    pose = _pose()
    for key, value in before:
        key.value = value
    return pose


def _pose() -> Pose:
    graph = bpy.context.evaluated_depsgraph_get()
    objects = [item.evaluated_get(graph) for item in bpy.context.scene.objects]
    nodes = {item.name: np.array(item.matrix_world.translation) for item in objects}
    for item in objects:
        if item.type == "ARMATURE":
            nodes |= {bone.name: np.array(item.matrix_world @ bone.head) for bone in item.pose.bones}
    meshes = [_vertices(item) for item in objects if item.type == "MESH"]
    return Pose(nodes, np.concatenate([np.empty((0, 3)), *meshes]))


def _vertices(item: Any) -> Points:
    """Leaves out the vertices that no face uses."""
    mesh = item.data
    positions = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", positions)
    corners = np.empty(len(mesh.loops), np.int32)
    mesh.loops.foreach_get("vertex_index", corners)
    mesh_to_world = np.array(item.matrix_world, np.float64)
    world: Points = positions.reshape(-1, 3)[np.unique(corners)] @ mesh_to_world[:3, :3].T + mesh_to_world[:3, 3]
    return world
