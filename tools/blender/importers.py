"""Opens a file with one of Blender's importers, and leaves it in its rest pose."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

import bpy

import clips


class Importer(Enum):
    GLTF = "import_scene.gltf"
    NATIVE_FBX = "wm.fbx_import"
    PYTHON_FBX = "import_scene.fbx"


# The native importer reads these from a Phong material only if the file names Blender as its creator: change that name
# in one of Blender's own exports, and they are lost there too. The Python importer judges them.
UNREAD_SOCKETS = {Importer.NATIVE_FBX: ("Metallic", "Alpha")}


def importers_of(path: Path) -> list[Importer]:
    return [Importer.NATIVE_FBX, Importer.PYTHON_FBX] if path.suffix.lower() == ".fbx" else [Importer.GLTF]


@contextmanager
def quiet() -> Iterator[None]:
    """Hides Blender's progress messages, some of which come from C."""
    sys.stdout.flush()
    saved = {stream: os.dup(stream) for stream in (sys.stdout.fileno(), sys.stderr.fileno())}
    with Path(os.devnull).open("w") as sink:
        for stream in saved:
            os.dup2(sink.fileno(), stream)
    try:
        yield
    finally:
        sys.stdout.flush()
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def empty_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def open_file(path: Path, importer: Importer, takes: list[str]) -> dict[str, clips.Clip]:
    """Replaces the scene, and returns its clips. `takes` are the names to expect. Raises RuntimeError on a refusal."""
    with quiet():
        empty_scene()
        # Importers start the first clip, and evaluating it would overwrite the rest pose.
        bpy.app.handlers.depsgraph_update_pre.append(clips.stop)
        try:
            _import(path, importer)
        finally:
            bpy.app.handlers.depsgraph_update_pre.remove(clips.stop)
        clips.stop()
        _disconnect_bones()
    match importer:
        case Importer.GLTF:
            return clips.from_tracks()
        case Importer.NATIVE_FBX:
            return clips.from_slots()
        case Importer.PYTHON_FBX:
            return clips.from_action_names(takes)


def _import(path: Path, importer: Importer) -> None:
    match importer:
        case Importer.GLTF:
            result = bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        case Importer.NATIVE_FBX:
            result = bpy.ops.wm.fbx_import(filepath=str(path))
        case Importer.PYTHON_FBX:
            result = bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
    if result != {"FINISHED"} or not bpy.data.objects:
        raise RuntimeError("nothing was imported")


def _disconnect_bones() -> None:
    """The FBX importers connect a bone that starts at its parent's tail, and Blender then ignores its translation."""
    for item in bpy.context.view_layer.objects:
        if item.type == "ARMATURE" and any(bone.use_connect for bone in item.data.bones):
            item.hide_viewport = False
            bpy.context.view_layer.objects.active = item
            bpy.ops.object.mode_set(mode="EDIT")
            for bone in item.data.edit_bones:
                bone.use_connect = False
            bpy.ops.object.mode_set(mode="OBJECT")
