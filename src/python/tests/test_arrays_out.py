import json
import os
import subprocess

import numpy as np
import pytest
from conftest import SAMPLES, refusal

import sinew

TOLERANCE_METRES = 1e-5


def skinned_by_clusters(mesh, node_to_world, morph_weights):
    points = np.column_stack([mesh.positions, np.ones(len(mesh.positions))])
    for morph, weight in zip(mesh.morphs, morph_weights, strict=True):
        points[morph.vertices, :3] += weight * morph.deltas
    skinned = np.zeros_like(points)
    for cluster in mesh.skin.clusters():
        mesh_to_world = node_to_world[cluster.node] @ cluster.mesh_to_joint
        skinned[cluster.vertices] += cluster.weights[:, None] * (points[cluster.vertices] @ mesh_to_world.T)
    return skinned[:, :3]


def skinned_by_ufbx(path, *seconds):
    """By node name. The file must have Y up. `tools/python/check` builds the oracle."""
    printed = subprocess.check_output([os.environ["UFBX_VERTICES"], path, *map(str, seconds)])
    return {name: np.array(points) for name, points in json.loads(printed).items()}


def gap(ours, theirs):
    """The Hausdorff distance, since the two readers split and order vertices differently."""
    squares = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
    return np.sqrt(max(squares.min(0).max(), squares.min(1).max(), 0))


@pytest.mark.parametrize("name", ["body.fbx", "trousers.fbx"])
def test_clusters_skin_the_rest_pose_as_ufbx_does(name):
    scene, expected = sinew.read(SAMPLES / name), skinned_by_ufbx(SAMPLES / name)
    assert {mesh.name for mesh in scene.meshes} == set(expected) != set()
    for mesh in scene.meshes:
        ours = skinned_by_clusters(mesh, scene.skeleton.rest_to_world, [morph.weight for morph in mesh.morphs])
        assert gap(ours, expected[mesh.name]) < TOLERANCE_METRES


@pytest.mark.filterwarnings("ignore:FBX cannot mark")
def test_clusters_skin_a_clip_as_ufbx_does(walking):
    (path,) = sinew.export(walking, "walking.fbx")
    scene, at_rest = sinew.read(path), skinned_by_ufbx(path)
    frames, largest_move = scene.sample("walk"), 0
    for frame in (0, 7, 19):
        expected = skinned_by_ufbx(path, frames.times[frame])
        for mesh in scene.meshes:
            weights = frames.morph_weights[mesh.node][frame] if mesh.morphs else []
            ours = skinned_by_clusters(mesh, frames.node_to_world[frame], weights)
            assert gap(ours, expected[mesh.name]) < TOLERANCE_METRES
            largest_move = max(largest_move, gap(ours, at_rest[mesh.name]))
    assert largest_move > 0.1


def test_the_bind_pose_undoes_the_inverse_bind_matrices(body):
    skin = max(body.meshes, key=lambda mesh: len(mesh.positions)).skin
    mesh_to_world = body.skeleton.bind_to_world[skin.nodes] @ skin.mesh_to_joint
    assert np.abs(mesh_to_world - mesh_to_world[0]).max() < 1e-5
    assert body.skeleton.is_bone[skin.nodes].all()
    assert np.allclose(skin.weights.sum(axis=1), 1)


def test_triangles_face_the_way_of_their_normals_in_every_primitive(body):
    for mesh in body.meshes:
        a, b, c = mesh.positions[mesh.triangles].swapaxes(0, 1)
        agreement = (np.cross(b - a, c - a) * mesh.normals[mesh.triangles].sum(axis=1)).sum(axis=1)
        assert (agreement > 0).mean() > 0.99
        assert len(np.unique(mesh.triangles)) == len(mesh.positions)


def test_frames_follow_the_frame_rate_and_given_times_agree(walk, walking):
    (clip,), frames = walk.clips, walk.sample("walk")
    assert np.allclose(np.diff(frames.times), 1 / clip.frame_rate)
    assert frames.times[-1] == pytest.approx(clip.start + clip.duration)
    assert np.array_equal(walk.sample(-1, frames.times[[9, 2]]).node_to_world, frames.node_to_world[[9, 2]])
    assert refusal(walk.sample, "wakl").help == "did you mean `walk`?"
    assert np.array_equal(walk.sample(clip).rotations, frames.rotations)
    assert refusal(walking.sample, clip).code == "unknown-clip"
    assert refusal(walk.sample, 1).code == "unknown-clip"


def test_arrays_cannot_be_changed(body):
    with pytest.raises(ValueError, match="read-only"):
        body.meshes[0].positions[0] = 0
