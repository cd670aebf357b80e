"""Builds a small character in Blender, and writes it with Blender's exporters."""

import math
from pathlib import Path
from typing import Any

import bpy

import clips
from importers import empty_scene, quiet

# Name, parent, head and tail, in the armature's units.
BONES = (
    ("hips", None, (0, 0, 0.1), (0, 0.05, 0.6)),
    ("chest", "hips", (0, 0.05, 0.6), (0, 0, 1.2)),
    ("head", "chest", (0, 0, 1.25), (0, -0.1, 1.8)),
    ("arm.L", "chest", (0.15, 0, 1.1), (0.7, 0.1, 0.9)),
)
# The body is a tube of this many rings, each of this many vertices.
RINGS = 9
SIDES = 6
FRAMES = range(1, 14)


def build(folder: Path) -> dict[str, clips.Clip]:
    """Replaces the scene, and returns its clips. Textures go into `folder`."""
    with quiet():
        empty_scene()
        bpy.context.scene.render.fps = 30
        rig = _rig()
        body = _body(rig)
        _paint(body.data, folder)
        _animate(rig, body.data.shape_keys, "bow", axis=0)
        _animate(rig, body.data.shape_keys, "sway", axis=2)
    clips.stop()
    return clips.from_tracks()


def write(folder: Path) -> list[Path]:
    """Writes the scene that `build` made."""
    fbx, glb = folder / "generated.fbx", folder / "generated.glb"
    rig, keys = bpy.data.objects["Rig"], bpy.data.shape_keys[0]
    with quiet():
        bpy.ops.export_scene.gltf(filepath=str(glb), export_anim_slide_to_zero=True)
        rig.animation_data.use_nla = keys.animation_data.use_nla = True
        # The exporter writes the current pose as the rest pose, so stand before the clips start.
        bpy.context.scene.frame_set(FRAMES[0] - 1)
        bpy.ops.export_scene.fbx(
            filepath=str(fbx),
            add_leaf_bones=False,
            bake_anim_use_all_actions=False,
            bake_anim_simplify_factor=0,
            path_mode="COPY",
            embed_textures=True,
        )
    return [fbx, glb]


def _add_object(name: str, data: Any) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    return item


def _rig() -> Any:
    rig = _add_object("Rig", bpy.data.armatures.new("Rig"))
    rig.location, rig.rotation_euler, rig.scale = (0.3, -0.2, 0.1), (0.2, -0.1, 0.7), (1.5, 1.5, 1.5)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for index, (name, parent, head, tail) in enumerate(BONES):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.roll = head, tail, 0.4 * index
        bone.parent = rig.data.edit_bones[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def _body(rig: Any) -> Any:
    angles = [math.tau * side / SIDES for side in range(SIDES)]
    points = [(0.25 * math.cos(a), 0.15 * math.sin(a), 0.22 * ring) for ring in range(RINGS) for a in angles]
    edges = [(ring * SIDES + s, ring * SIDES + (s + 1) % SIDES) for ring in range(RINGS - 1) for s in range(SIDES)]
    mesh = bpy.data.meshes.new("Body")
    mesh.from_pydata(points, [], [(a, b, b + SIDES, a + SIDES) for a, b in edges])
    mesh.uv_layers.new()
    body = _add_object("Body", mesh)
    body.parent = rig
    body.modifiers.new("Skin", "ARMATURE").object = rig

    groups = [body.vertex_groups.new(name=name) for name, *_ in BONES]
    for index, point in enumerate(points):
        pulls = [1 / (0.1 + math.dist(point, tail)) ** 2 for *_, tail in BONES]
        for group, pull in zip(groups, pulls, strict=True):
            group.add([index], pull / sum(pulls), "REPLACE")

    body.shape_key_add(name="Basis")
    for vertex in body.shape_key_add(name="belly").data[2 * SIDES : 5 * SIDES]:
        vertex.co.y *= 1.8
    return body


def _paint(mesh: Any, folder: Path) -> None:
    looks: dict[str, dict[str, object]] = {
        "Brass": {"Base Color": (0.8, 0.5, 0.1, 1), "Metallic": 0.9, "Roughness": 0.3},
        "Lamp": {"Emission Color": (1, 0.4, 0.2, 1), "Emission Strength": 3, "Roughness": 0.8},
        "Glass": {"Base Color": (0.2, 0.4, 0.9, 1), "Alpha": 0.35, "Roughness": 0.1},
        "Cloth": {"Emission Strength": 1},
    }
    for name, inputs in looks.items():
        material = bpy.data.materials.new(name)
        material.use_nodes = True
        for socket, value in inputs.items():
            material.node_tree.nodes["Principled BSDF"].inputs[socket].default_value = value
        mesh.materials.append(material)
    for face in mesh.polygons:
        face.material_index = face.index % len(looks)

    tree = bpy.data.materials["Cloth"].node_tree
    shader, bumps = tree.nodes["Principled BSDF"], tree.nodes.new("ShaderNodeNormalMap")
    tree.links.new(bumps.outputs["Normal"], shader.inputs["Normal"])
    _texture(tree, shader.inputs["Base Color"], folder / "weave.png", (0.7, 0.2, 0.2, 1))
    _texture(tree, shader.inputs["Emission Color"], folder / "glow.png", (0.1, 0.3, 0.1, 1))
    _texture(tree, bumps.inputs["Color"], folder / "bumps.png", (0.5, 0.5, 1, 1))


def _texture(tree: Any, socket: Any, path: Path, colour: tuple[float, ...]) -> None:
    image = bpy.data.images.new(path.name, 2, 2)
    image.pixels = colour * 4
    image.filepath_raw = str(path)
    image.save()
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    tree.links.new(node.outputs["Color"], socket)


def _animate(rig: Any, keys: Any, name: str, axis: int) -> None:
    """The shape key moves alike in each clip, as the FBX exporter switches only the armature's tracks."""
    action = bpy.data.actions.new(name)
    for owner in (rig, keys):
        animation = owner.animation_data_create()
        animation.action = action
        animation.action_slot = action.slots.new(owner.id_type, owner.name)
    belly = keys.key_blocks["belly"]
    for frame in FRAMES:
        phase = (frame - FRAMES[0]) / len(FRAMES)
        for index, bone in enumerate(rig.pose.bones):
            bone.rotation_mode = "XYZ"
            bone.rotation_euler[axis] = 0.6 * math.sin(4 * phase + index)
            bone.location[axis] = 0.1 * phase
            bone.keyframe_insert("rotation_euler", frame=frame)
            bone.keyframe_insert("location", frame=frame)
            bone.rotation_euler = bone.location = (0, 0, 0)
        belly.value = phase
        belly.keyframe_insert("value", frame=frame)
        belly.value = 0
    for animation in (rig.animation_data, keys.animation_data):
        track = animation.nla_tracks.new()
        track.name = name
        strip = track.strips.new(name, FRAMES[0], action)
        strip.action_slot, strip.extrapolation = animation.action_slot, "NOTHING"
        animation.action = None
