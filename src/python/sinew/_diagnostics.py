"""Turns the library's diagnostics into exceptions and warnings."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from . import _native
from ._decoding import decode

if TYPE_CHECKING:
    from ._scene import Scene
    from .reports import BuildReport, RebindReport, RetargetReport

_Arguments = ParamSpec("_Arguments")
_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """Something that went wrong, or that was dropped or approximated. Act on its `code`, never on its text."""

    code: str
    message: str
    file: Path | None = None
    place: str | None = None
    help: str | None = None

    def __str__(self) -> str:
        location = ", ".join(str(part) for part in (self.file, self.place) if part)
        lines = [self.message, location and f"  --> {location}", self.help and f"  help: {self.help}"]
        # Names come from files, and must not steer a terminal.
        return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines if line)


class _Diagnosed(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic

    @property
    def code(self) -> str:
        """A stable name for the kind of problem, such as `missing-texture`."""
        return self.diagnostic.code


class Error(_Diagnosed):
    """A bad file or a bad argument."""


class SinewWarning(_Diagnosed, UserWarning):
    """Something was dropped, repaired or approximated."""


class FailedError(Error):
    """The work was done, but its result misses a limit or one of its jobs failed."""

    def __init__(
        self, diagnostic: Diagnostic, report: RebindReport | RetargetReport | BuildReport, scene: Scene | None = None
    ) -> None:
        super().__init__(diagnostic)
        self.report = report
        self.scene = scene

    def __reduce__(self) -> tuple[Any, ...]:
        # A process pool pickles it, and a scene cannot go along.
        return type(self), (self.diagnostic, self.report)


def bad_argument(code: str, argument: str, message: str, way_out: str) -> Error:
    return Error(Diagnostic(code=code, message=message, place=f"argument `{argument}`", help=way_out))


def call(function: Callable[_Arguments, tuple[_T, str]], *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _T:
    """Calls the native module, and raises its error or issues its warnings."""
    try:
        value, found = function(*args, **kwargs)
    except _native.Refusal as refusal:
        raise Error(decode(Diagnostic, json.loads(refusal.args[0]))) from None
    for warning in json.loads(found):
        warnings.warn(SinewWarning(decode(Diagnostic, warning)), stacklevel=_level_of_user())
    return value


def _level_of_user() -> int:
    """The stack level, counted from the caller, of the first frame outside this package."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level
