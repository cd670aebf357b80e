"""Imports, rebinds, retargets and packs game characters.

`read` gives a `Scene`, which never changes. `rebind`, `retarget` and `edit` each give a new one with a report, and
`export` and `pack` write it. Lengths are metres, Y is up, and the axes are right-handed.
"""

from . import _native, options, reports
from ._diagnostics import Diagnostic, Error, FailedError, SinewWarning
from ._operations import build, check, edit, export, export_bytes, pack, read, read_bytes, rebind, retarget
from ._parts import Clip, Cluster, Frames, Mesh, Morph, Skeleton, Skin
from ._scene import Scene

__all__ = [
    "Clip",
    "Cluster",
    "Diagnostic",
    "Error",
    "FailedError",
    "Frames",
    "Mesh",
    "Morph",
    "Scene",
    "SinewWarning",
    "Skeleton",
    "Skin",
    "build",
    "check",
    "edit",
    "export",
    "export_bytes",
    "options",
    "pack",
    "read",
    "read_bytes",
    "rebind",
    "reports",
    "retarget",
]
__version__: str = _native.VERSION

_native.set_own_file(_native.__file__)
