"""Sorts keyword arguments into the manifest's tables, as JSON."""

import difflib
import json
import os
from collections.abc import Iterable, Mapping

import numpy as np

from ._diagnostics import bad_argument


def as_tables(given: Mapping[str, object], *tables: type) -> list[str]:
    """One JSON object for each of the `TypedDict`s. A value of `None` counts as not given."""
    known = [key for table in tables for key in table.__annotations__]
    for key in given:
        if key not in known:
            raise bad_argument("invalid-option", key, f"there is no option `{key}` here", did_you_mean(key, known))
    members = {key: _member(key, value) for key, value in given.items() if value is not None}
    return ["{" + ",".join(members[key] for key in table.__annotations__ if key in members) + "}" for table in tables]


def did_you_mean(wrong: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if close := difflib.get_close_matches(wrong, choices, n=1):
        return f"did you mean `{close[0]}`?"
    return "use one of " + ", ".join(f"`{choice}`" for choice in choices) if choices else "there are none"


def _member(key: str, value: object) -> str:
    try:
        return f'"{key.replace("_", "-")}":{json.dumps(value, allow_nan=False, default=_plain)}'
    except (TypeError, ValueError):
        way_out = "give a string, a path, a finite number, a boolean or a list, as in the manifest"
        raise bad_argument("invalid-option", key, f"`{key}` cannot be {value!r}", way_out) from None


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError
