"""The operations. Each releases the GIL while it works."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from . import _native
from . import options as tables
from ._decoding import decode
from ._diagnostics import Diagnostic, FailedError, bad_argument, call
from ._keywords import as_tables
from ._scene import Scene
from .options import _Path
from .reports import BuildReport, CheckReport, EditReport, PackReport, RebindReport, RetargetReport, _Printable

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Report = TypeVar("_Report", bound=_Printable)


def read(path: _Path, *, polygons: bool = False, **options: Unpack[tables.ImportOptions]) -> Scene:
    """Reads an FBX, glTF, VRM or BVH file. `polygons` keeps its quads, for an export with `like_source`."""
    if isinstance(path, bytes | bytearray | memoryview):
        raise TypeError("`read` takes a path: for a file's contents, use `read_bytes`")
    return Scene(call(_native.read, os.fspath(path), polygons, *as_tables(options, tables.ImportOptions)))


def read_bytes(
    data: bytes | bytearray | memoryview,
    name: _Path = "model",
    *,
    files: Mapping[str, bytes] | None = None,
    polygons: bool = False,
    **options: Unpack[tables.ImportOptions],
) -> Scene:
    """Reads a file that is in memory, and opens none.

    `name` is what messages call it. `files` has its buffers and textures, by paths that start where `name` does.
    """
    contents = data if isinstance(data, bytes) else memoryview(data).tobytes()
    (reading,) = as_tables(options, tables.ImportOptions)
    return Scene(call(_native.read_bytes, contents, os.fspath(name), dict(files or {}), polygons, reading))


def rebind(
    body: Scene, outfits: Iterable[Scene], **options: Unpack[tables.RebindOptions]
) -> tuple[Scene, RebindReport]:
    """The body in the outfits, which are put on its skeleton and fitted. Raises `FailedError` over a limit."""
    worn = [_handle("outfits", outfit) for outfit in outfits]
    if not worn:
        raise bad_argument("no-input", "outfits", "there is no outfit", "give at least one")
    fitting = as_tables(options, tables._Fit, tables._FitCheck, tables._Merge)
    handle, described = call(_native.rebind, _handle("body", body), worn, *fitting)
    scene, report = Scene(handle), _report(RebindReport, described)
    if report.fit and report.fit.missed:
        raise FailedError(_missed((it.option, it.found, it.limit) for it in report.fit.missed), report, scene)
    return scene, report


def retarget(
    source: Scene, target: Scene | None = None, **options: Unpack[tables.RetargetOptions]
) -> tuple[Scene, RetargetReport]:
    """The target with the source's clips, which come first and replace any of the same name.

    With no target, the `motion` options are applied to the source. Raises `FailedError` over a limit.
    """
    scenes = _handle("source", source), None if target is None else _handle("target", target)
    handle, described = call(_native.retarget, *scenes, *as_tables(options, tables._Retarget, tables._Motion))
    scene, report = Scene(handle), _report(RetargetReport, described)
    for clip in report.clips:
        if missed := [(flag.option, flag.value, flag.limit) for flag in clip.flags if flag.fails]:
            raise FailedError(replace(_missed(missed), place=f"clip `{clip.name}`"), report, scene)
    return scene, report


def edit(scene: Scene, **options: Unpack[tables.EditOptions]) -> tuple[Scene, EditReport]:
    """The scene with its clips chosen and cut, or its skeleton and skins slimmed."""
    handle, described = call(_native.edit, _handle("scene", scene), *as_tables(options, tables.EditOptions))
    return Scene(handle), _report(EditReport, described)


def export(scene: Scene, path: _Path, **options: Unpack[tables.ExportOptions]) -> list[Path]:
    """Writes the format that the extension names, and returns the files. It writes all or none, and over no input."""
    return call(_native.export, _handle("scene", scene), os.fspath(path), *as_tables(options, tables.ExportOptions))


def export_bytes(scene: Scene, name: _Path, **options: Unpack[tables.ExportOptions]) -> dict[str, bytes]:
    """The files that `export` would write, by their paths."""
    (writing,) = as_tables(options, tables.ExportOptions)
    files = call(_native.export_bytes, _handle("scene", scene), os.fspath(name), writing)
    return {path.as_posix(): data for path, data in files}


def pack(
    scene: Scene,
    folder: _Path,
    *,
    name: str | None = None,
    rig: _Path | None = None,
    **options: Unpack[tables.PackOptions],
) -> PackReport:
    """Writes the runtime's files into a folder.

    The rig is called `name`, or after the scene's file. With `rig`, the skins and clips are for that `.rig` file.
    """
    if name is not None and rig is not None:
        raise bad_argument("invalid-option", "name", "with `rig`, there is no new rig to name", "leave one out")
    paths = os.fspath(folder), name, None if rig is None else os.fspath(rig)
    (packing,) = as_tables(options, tables.PackOptions)
    return _report(PackReport, call(_native.pack, _handle("scene", scene), *paths, packing))


def check(model: Scene | _Path, **options: Unpack[tables.CheckOptions]) -> CheckReport:
    """Finds what breaks characters in engines. Given a path, it also finds the faults that reading repairs."""
    if isinstance(model, Scene):
        return _report(CheckReport, call(_native.check_scene, model._handle, *as_tables(options, tables._Check)))
    reading, limits = as_tables(options, tables.ImportOptions, tables._Check)
    return _report(CheckReport, call(_native.check_file, os.fspath(model), reading, limits))


def build(manifest: _Path = "sinew.toml", **options: Unpack[tables.BuildOptions]) -> BuildReport:
    """Brings a manifest's outputs up to date. Runs every job that it can, then raises `FailedError` if any failed."""
    report = _report(BuildReport, call(_native.build, os.fspath(manifest), *as_tables(options, tables.BuildOptions)))
    if failed := [job for job in report.jobs if not job.passed]:
        cause = failed[0].error or Diagnostic(code="missed-limit", message="it misses a limit", help=_SEE_REPORT)
        message = f"{len(failed)} of {len(report.jobs)} jobs failed; `{failed[0].name}`: {cause.message}"
        raise FailedError(replace(cause, message=message), report)
    return report


_SEE_REPORT = "print this exception's `report` for the figures"


def _missed(limits: Iterable[tuple[str, float, float]]) -> Diagnostic:
    parts = (f"{found:.4g} is over the {limit:.4g} of `{key.replace('-', '_')}`" for key, found, limit in limits)
    return Diagnostic(code="missed-limit", message="; ".join(parts), help=_SEE_REPORT)


def _handle(argument: str, scene: Scene) -> _native.Scene:
    if not isinstance(scene, Scene):
        raise TypeError(f"`{argument}` takes a `Scene`, not {type(scene).__name__}: get one from `sinew.read`")
    return scene._handle


def _report(kind: type[_Report], described: tuple[str, str]) -> _Report:
    return decode(kind, {**json.loads(described[0]), "_text": described[1].rstrip("\n")})
