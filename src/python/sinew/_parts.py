"""The parts of a scene, as read-only arrays.

A rotation is a quaternion's x, y, z and w. A matrix is named for both its spaces, and acts on columns:
`node_to_world @ mesh_to_joint @ [x, y, z, 1]`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Skeleton:
    """Every node of a scene, parents first: bones, and also groups and the holders of meshes."""

    names: tuple[str, ...]
    parents: NDArray[np.int32]
    """(nodes,): -1 at the top."""
    is_bone: NDArray[np.bool_]
    """(nodes,)"""
    translations: NDArray[np.float32]
    """(nodes, 3): at rest, in the parent's space."""
    rotations: NDArray[np.float32]
    """(nodes, 4)"""
    scales: NDArray[np.float32]
    """(nodes, 3)"""
    rest_to_world: NDArray[np.float64]
    """(nodes, 4, 4): each node's world matrix in the file's default pose."""
    bind_to_world: NDArray[np.float64]
    """(nodes, 4, 4): the same in the bind pose. Where skins disagree, the largest decides."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Cluster:
    """The vertices that one joint moves."""

    node: int
    mesh_to_joint: NDArray[np.float64]
    """(4, 4): the inverse bind matrix."""
    vertices: NDArray[np.intp]
    """(count,): in increasing order."""
    weights: NDArray[np.float32]
    """(count,)"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Skin:
    """A mesh's joints and weights."""

    nodes: NDArray[np.int32]
    """(joints,): the node of each joint."""
    mesh_to_joint: NDArray[np.float64]
    """(joints, 4, 4): the inverse bind matrices."""
    joints: NDArray[np.uint32]
    """(vertices, influences): indices into `nodes`."""
    weights: NDArray[np.float32]
    """(vertices, influences): strongest first, summing to 1, and 0 where unused."""

    def clusters(self) -> tuple[Cluster, ...]:
        """The same weights joint by joint, as FBX keeps them."""
        clusters = []
        for joint, (node, mesh_to_joint) in enumerate(zip(self.nodes, self.mesh_to_joint, strict=True)):
            vertices, slots = np.nonzero((self.joints == joint) & (self.weights > 0))
            weights = self.weights[vertices, slots]
            clusters.append(Cluster(node=int(node), mesh_to_joint=mesh_to_joint, vertices=vertices, weights=weights))
        return tuple(clusters)


@dataclass(frozen=True, kw_only=True, eq=False)
class Morph:
    """A morph target (a blend shape)."""

    name: str
    weight: float
    """When no clip drives it; 1 is fully on."""
    vertices: NDArray[np.uint32]
    """(count,): those that move."""
    deltas: NDArray[np.float32]
    """(count, 3)"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Mesh:
    """The geometry of one node. With a skin it follows its joints, and without one its node."""

    name: str
    node: int
    positions: NDArray[np.float32]
    """(vertices, 3): in the mesh's space."""
    triangles: NDArray[np.uint32]
    """(triangles, 3): counter-clockwise from the front."""
    normals: NDArray[np.float32] | None
    """(vertices, 3), if every vertex has one."""
    uvs: NDArray[np.float32] | None
    """(vertices, 2): the first set, from the image's top left, if every vertex has one."""
    skin: Skin | None
    morphs: tuple[Morph, ...]


@dataclass(frozen=True, kw_only=True)
class Clip:
    """One animation. Its clock runs from `start`, in seconds."""

    name: str
    frame_rate: float
    start: float
    duration: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Frames:
    """Every node's transform at some times in a clip."""

    times: NDArray[np.float64]
    """(frames,): seconds."""
    translations: NDArray[np.float32]
    """(frames, nodes, 3): in the parent's space."""
    rotations: NDArray[np.float32]
    """(frames, nodes, 4)"""
    scales: NDArray[np.float32]
    """(frames, nodes, 3)"""
    node_to_world: NDArray[np.float64]
    """(frames, nodes, 4, 4)"""
    morph_weights: dict[int, NDArray[np.float32]]
    """(frames, morphs) for each node whose mesh has morph targets."""
