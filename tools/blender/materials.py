"""Reads what feeds the Principled BSDF of each material in use."""

import re
from pathlib import Path
from typing import Any, Literal

import bpy

# A constant, or what replaces it: "computed" is a link with no image behind it, such as a vertex colour.
Input = tuple[float, ...] | Literal["textured", "a lost image", "computed"]
Material = dict[str, Input]

SOCKETS = ("Base Color", "Metallic", "Roughness", "Emission Color", "Alpha", "Normal")


def read_materials() -> dict[str, Material]:
    found = {}
    for item in bpy.context.scene.objects:
        if item.type != "MESH":
            continue
        used = {face.material_index for face in item.data.polygons}
        for index, slot in enumerate(item.material_slots):
            if index in used and slot.material:
                found[slot.material.name] = _read(slot.material)
    return {name: material for name, material in found.items() if not _is_copy(name, found)}


def _is_copy(name: str, materials: dict[str, Material]) -> bool:
    """The glTF importer makes `NAME.001` when only some of a material's meshes have vertex colours."""
    original = re.sub(r"\.\d{3}$", "", name)
    return original != name and materials.get(original) == materials[name]


def _read(material: Any) -> Material:
    nodes = material.node_tree.nodes if material.node_tree else []
    shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    return {name: _input(shader, name) for name in SOCKETS} if shader else {}


def _input(shader: Any, name: str) -> Input:
    socket = shader.inputs[name]
    if _is_times_zero(socket):
        return (0,)
    if name == "Alpha" and _is_opaque_image(socket):
        return (1,)
    if images := _images(socket):
        return "textured" if all(map(_is_found, images)) else "a lost image"
    if name == "Normal":
        return ()
    if socket.is_linked:
        return "computed"
    if socket.type == "VALUE":
        return (socket.default_value,)
    strength = shader.inputs["Emission Strength"].default_value if name == "Emission Color" else 1
    return tuple(channel * strength for channel in socket.default_value[:3])


def _images(socket: Any) -> list[Any]:
    nodes = [link.from_node for link in socket.links]
    own = [node.image for node in nodes if node.type == "TEX_IMAGE"]
    return own + [image for node in nodes for inner in node.inputs for image in _images(inner)]


def _is_opaque_image(socket: Any) -> bool:
    """The Python FBX importer links the alpha of any colour map that has one."""
    return any(
        link.from_socket.name == "Alpha" and _is_found(image) and min(image.pixels[:][3::4], default=0) == 1
        for link in socket.links
        if link.from_node.type == "TEX_IMAGE"
        for image in [link.from_node.image]
    )


def _is_found(image: Any) -> bool:
    return bool(image and (image.packed_file or Path(bpy.path.abspath(image.filepath)).is_file()))


def _is_times_zero(socket: Any) -> bool:
    """The glTF importer keeps a texture whose factor is 0."""
    return any(
        not factor.is_linked and factor.default_value == 0
        for link in socket.links
        if link.from_node.type == "MATH" and link.from_node.operation == "MULTIPLY"
        for factor in link.from_node.inputs[:2]
    )
