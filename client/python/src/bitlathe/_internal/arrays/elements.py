"""The element types that a graph can hold, and the arrays in which an engine takes and gives them."""

import functools
from typing import Any

import numpy as np

from bitlathe._internal import protocol

_COMPLEX = frozenset(map(np.dtype, (np.complex64, np.complex128)))


def is_record(dtype: np.dtype) -> bool:
    return dtype.names is not None


def is_compound(dtype: np.dtype) -> bool:
    """Whether an engine takes each element as a last axis: of a record's bytes, or of a number's parts."""
    return dtype in _COMPLEX or (is_record(dtype) and dtype.itemsize > 0 and not dtype.hasobject)


def is_traceable(dtype: np.dtype) -> bool:
    return protocol.is_supported(dtype) or is_compound(dtype)


@functools.lru_cache(256)
def has_padding(dtype: np.dtype) -> bool:
    """Whether some byte is in no field, or in two. NumPy's assignment leaves the first kind alone."""
    if dtype.fields is None:
        return False
    end = 0
    for kind, offset, *_ in sorted((dtype.fields[name] for name in dtype.names or ()), key=lambda it: it[1]):
        if offset != end or has_padding(kind.base):
            return True
        end += kind.itemsize
    return end != dtype.itemsize


def spelling(dtype: np.dtype) -> Any:
    """Of a compound type, for a graph. Fields are views of a record's bytes, so it need not know of them."""
    return [("bytes", "u1", dtype.itemsize)] if is_record(dtype) else dtype.str


def in_engine(dtype: np.dtype, shape: tuple[int, ...]) -> tuple[np.dtype, tuple[int, ...]]:
    if not is_compound(dtype):
        return protocol.native(dtype), shape
    unit = np.dtype(np.uint8 if is_record(dtype) else f"f{dtype.itemsize // 2}")
    return unit, (*shape, dtype.itemsize // unit.itemsize)


def is_as_in_engine(dtype: np.dtype) -> bool:
    return dtype.isnative and not is_compound(dtype)


def to_engine(array: np.ndarray) -> np.ndarray:
    """The same bytes. A graph swaps those of a big-endian array itself."""
    if is_as_in_engine(array.dtype):
        return array
    return (array[..., None] if is_compound(array.dtype) else array).view(in_engine(array.dtype, ())[0])


def from_engine(output: np.ndarray, dtype: np.dtype, kind: type = np.ndarray) -> np.ndarray:
    array: np.ndarray = output.view(dtype, kind)
    return array[..., 0] if is_compound(dtype) else array
