"""Fills dataclasses from the library's JSON, going by their annotations."""

import dataclasses
import functools
import math
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")

_hints_of = functools.cache(typing.get_type_hints)


def decode(kind: type[_T], table: dict[str, Any]) -> _T:
    """A key that the JSON leaves out keeps its field's default."""
    return kind(**{name: _value(hint, table[name]) for name, hint in _hints_of(kind).items() if name in table})  # type: ignore[arg-type]


def _value(hint: Any, value: Any) -> Any:
    if isinstance(hint, types.UnionType):
        return None if value is None else _value(typing.get_args(hint)[0], value)
    if typing.get_origin(hint) is tuple:
        return tuple(_value(typing.get_args(hint)[0], item) for item in value)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return decode(hint, value)
    if hint is float and value is None:
        # JSON has no numbers that are not finite.
        return math.nan
    return Path(value) if hint is Path else value
