"""Reads what feeds the Principled BSDF of each material in use."""

from typing import Any, Literal

import bpy

# A constant, or what replaces it: "computed" is a link with no image behind it, such as a vertex colour.
Input = tuple[float, ...] | Literal["textured", "computed"]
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
    return found


def _read(material: Any) -> Material:
    nodes = material.node_tree.nodes if material.node_tree else []
    shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    return {name: _input(shader, name) for name in SOCKETS} if shader else {}


def _input(shader: Any, name: str) -> Input:
    socket = shader.inputs[name]
    if _has_image(socket):
        return "textured"
    if name == "Normal":
        return ()
    if socket.is_linked:
        return "computed"
    if socket.type == "VALUE":
        return (socket.default_value,)
    strength = shader.inputs["Emission Strength"].default_value if name == "Emission Color" else 1
    return tuple(channel * strength for channel in socket.default_value[:3])


def _has_image(socket: Any) -> bool:
    nodes = (link.from_node for link in socket.links)
    return any(node.type == "TEX_IMAGE" or any(map(_has_image, node.inputs)) for node in nodes)
