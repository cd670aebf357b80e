"""Arrays to and from the native module's bytes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._diagnostics import Error, bad_argument


def view(data: bytes, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """Read-only, so that nobody takes a change to it for a change to the scene."""
    return np.frombuffer(data, dtype).reshape(shape or -1)


def transforms(data: bytes, *shape: int) -> dict[str, Any]:
    components = view(data, np.float32, *shape, 10)
    return {"translations": components[..., :3], "rotations": components[..., 3:7], "scales": components[..., 7:]}


def floats(argument: str, given: ArrayLike, *shape: int | str, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """In `shape`, a word stands for any length but zero."""
    with np.errstate(over="ignore"):
        array = _shaped(argument, given, "iuf", "numbers", shape).astype(dtype, copy=False)
    if not np.isfinite(array).all():
        where = [int(index) for index in np.argwhere(~np.isfinite(array))[0]]
        raise bad_array(argument, f"the number at {where} is not finite", "fill the gaps first")
    return array


def indices(argument: str, given: ArrayLike, allowed: range, *shape: int | str) -> NDArray[np.int32]:
    array = _shaped(argument, given, "iu", "integers", shape)
    for extreme in (int(array.min()), int(array.max())):
        if extreme not in allowed:
            raise bad_array(argument, f"{extreme} is out of range", f"use {allowed.start} to {allowed.stop - 1}")
    return array.astype(np.int32, copy=False)


def bad_array(argument: str, message: str, way_out: str) -> Error:
    return bad_argument("invalid-array", argument, message, way_out)


def _shaped(argument: str, given: ArrayLike, kinds: str, noun: str, shape: tuple[int | str, ...]) -> NDArray[Any]:
    way_out = f"give {noun} in the shape ({', '.join(map(str, shape))})"
    if isinstance(given, np.ma.MaskedArray) and np.any(given.mask):
        raise bad_array(argument, "some of its values are masked", "fill the gaps first")
    try:
        array = np.asarray(given)
    except ValueError:
        raise bad_array(argument, "its rows differ in length", way_out) from None
    fits = (isinstance(wanted, str) or wanted == found for wanted, found in zip(shape, array.shape, strict=False))
    if array.ndim != len(shape) or array.size == 0 or not all(fits):
        raise bad_array(argument, f"the array has the shape {array.shape}", way_out)
    if array.dtype.kind not in kinds:
        raise bad_array(argument, f"the array holds {array.dtype}", way_out)
    return array
