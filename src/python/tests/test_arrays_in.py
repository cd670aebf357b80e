import numpy as np
import pytest
from conftest import refusal

import sinew

QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]
IDENTITY = [0, 0, 0, 1]
TRIANGLE = [[0, 1, 0], [1, 1, 0], [0, 2, 0]], [[0, 1, 2]]


@pytest.fixture
def arm():
    return sinew.Scene.from_arrays(["shoulder", "elbow", "wrist"], [-1, 0, 1], [[0, 1, 0], [1, 0, 0], [1, 0, 0]])


def test_a_clip_and_a_skin_from_arrays_survive_an_export(arm):
    scene = arm.with_mesh("sleeve", *TRIANGLE, nodes=[[0, 1], [1, 2], [2, 2]], weights=[[1, 3], [1, 0], [2, 2]])
    scene = scene.with_clip("bend", 10, rotations=[[IDENTITY], [QUARTER_TURN_ABOUT_Z]], nodes=[1])
    again = sinew.read_bytes(sinew.export_bytes(scene, "arm.glb")["arm.glb"])

    frames, (sleeve,) = again.sample("bend", [0, 0.1]), again.meshes
    wrist = again.skeleton.names.index("wrist")
    assert np.allclose(frames.node_to_world[:, wrist, :3, 3], [[2, 1, 0], [1, 2, 0]], atol=1e-6)
    weights = {again.skeleton.names[it.node]: it.weights.tolist() for it in sleeve.skin.clusters()}
    assert weights == {"shoulder": [0.25], "elbow": [0.75, 1], "wrist": [1]}
    assert np.allclose(frames.node_to_world[0, sleeve.skin.nodes] @ sleeve.skin.mesh_to_joint, np.eye(4), atol=1e-6)
    assert (arm.clips, arm.meshes) == ((), ())


def test_motion_from_arrays_retargets_as_its_file_does(walk, body, walking):
    bones, frames = walk.skeleton, walk.sample(0)
    rig = sinew.Scene.from_arrays(bones.names, bones.parents, bones.translations, bones.rotations, bones.scales)
    # Another type and another order in memory must not matter.
    rotations = np.asfortranarray(frames.rotations, ">f8")
    capture = rig.with_clip("walk", walk.clips[0].frame_rate, translations=frames.translations, rotations=rotations)
    ours, theirs = sinew.retarget(capture, body)[0].sample(0), walking.sample(0)
    assert np.abs(ours.node_to_world - theirs.node_to_world).max() < 1e-3


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rotations": np.zeros((2, 3, 3))}, "shape (2, 3, 3)"),
        ({"rotations": np.zeros((0, 3, 4))}, "shape (0, 3, 4)"),
        ({"rotations": np.zeros((2, 3, 4))}, "length of 0"),
        ({"rotations": [[IDENTITY] * 3], "scales": np.ones((2, 3, 3))}, "shape (2, 3, 3)"),
        ({"translations": np.full((1, 3, 3), np.nan)}, "not finite"),
        ({"translations": np.full((1, 3, 3), 1e300)}, "not finite"),
        ({"translations": np.ma.masked_all((1, 3, 3))}, "masked"),
        ({"translations": np.full((1, 3, 3), "1")}, "holds <U1"),
        ({"rotations": [[IDENTITY]], "nodes": [3]}, "3 is out of range"),
        ({"rotations": [[IDENTITY]], "nodes": [0.5]}, "holds float64"),
        ({"rotations": [[IDENTITY] * 2], "nodes": [1, 1]}, "same property"),
        ({}, "no keys"),
    ],
)
def test_bad_keys_are_refused(arm, keys, cause):
    assert cause in refusal(arm.with_clip, "take", 30, **keys).message


def test_bad_skeletons_and_skins_are_refused(arm):
    late_parent = refusal(sinew.Scene.from_arrays, ["hand", "arm"], [1, -1], np.zeros((2, 3)))
    assert (late_parent.place, late_parent.message) == ("node `hand`", "the node comes before its parent")
    assert "3 is out of range" in refusal(arm.with_mesh, "m", TRIANGLE[0], [[0, 1, 3]]).message
    assert "or none" in refusal(arm.with_mesh, "m", *TRIANGLE, nodes=[[0]] * 3, weights=[[1], [0], [1]]).message
    assert "both" in refusal(arm.with_mesh, "m", *TRIANGLE, nodes=[[0]] * 3).message
    assert refusal(arm.with_clip, "take", 0, rotations=[[IDENTITY] * 3]).place == "argument `frame_rate`"
