from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, final

__all__ = [
    "VERSION",
    "Refusal",
    "Scene",
    "build",
    "check_file",
    "check_scene",
    "command",
    "edit",
    "export",
    "export_bytes",
    "new_skeleton",
    "pack",
    "page",
    "read",
    "read_bytes",
    "rebind",
    "retarget",
    "set_own_file",
    "with_clip",
    "with_mesh",
]

_T = TypeVar("_T")
# A value, and its warnings as JSON.
_Answer: TypeAlias = tuple[_T, str]
# JSON, and text for people.
_Report: TypeAlias = tuple[str, str]

VERSION: str

class Refusal(Exception): ...

@final
class Scene:
    def skeleton(self) -> _Answer[dict[str, Any]]: ...
    def meshes(self) -> _Answer[list[dict[str, Any]]]: ...
    def clips(self) -> list[tuple[str, float, float, float]]: ...
    def sample(self, clip: int, times: bytes | None) -> _Answer[dict[str, Any]]: ...

def set_own_file(file: str) -> None: ...
def command(arguments: list[str], launcher: Path) -> bool: ...
def new_skeleton(
    names: Sequence[str], parents: bytes, translations: bytes, rotations: bytes, scales: bytes
) -> _Answer[Scene]: ...
def with_clip(
    scene: Scene, name: str, frame_rate: float, frames: int, nodes: bytes, keys: list[bytes | None]
) -> _Answer[Scene]: ...
def with_mesh(
    scene: Scene,
    name: str,
    positions: bytes,
    triangles: bytes,
    shading: tuple[bytes | None, bytes | None],
    skin: tuple[bytes, bytes] | None,
) -> _Answer[Scene]: ...
def read(path: str, polygons: bool, options: str) -> _Answer[Scene]: ...
def read_bytes(bytes: bytes, name: str, files: dict[str, bytes], polygons: bool, options: str) -> _Answer[Scene]: ...
def rebind(
    body: Scene, outfits: list[Scene], fit: str, fit_check: str, merge: str
) -> _Answer[tuple[Scene, _Report]]: ...
def retarget(source: Scene, target: Scene | None, retarget: str, motion: str) -> _Answer[tuple[Scene, _Report]]: ...
def edit(scene: Scene, options: str) -> _Answer[tuple[Scene, _Report]]: ...
def pack(scene: Scene, folder: str, name: str | None, rig: str | None, options: str) -> _Answer[_Report]: ...
def check_scene(scene: Scene, options: str) -> _Answer[_Report]: ...
def check_file(path: str, reading: str, options: str) -> _Answer[_Report]: ...
def export(scene: Scene, path: str, options: str) -> _Answer[list[Path]]: ...
def export_bytes(scene: Scene, name: str, options: str) -> _Answer[list[tuple[Path, bytes]]]: ...
def build(manifest: str, options: str) -> _Answer[_Report]: ...
def page(scene: Scene) -> _Answer[str]: ...
