"""Arrays with a type, a shape and strides, but no data, on which NumPy applies its own rules."""

import functools
import mmap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bitlathe._internal import trees
from bitlathe._internal.protocol import BFLOAT16

_MAP_NORESERVE = 0x4000


@functools.cache
def _zeros(size: int) -> mmap.mmap:
    """Address space that is never written, and so takes no memory."""
    return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)


def strided(shape: Sequence[int], dtype: np.dtype, strides: Sequence[int]) -> np.ndarray:
    reaches = [stride * max(extent - 1, 0) for extent, stride in zip(shape, strides, strict=True)]
    span = sum(map(abs, reaches)) + dtype.itemsize
    offset = -sum(reach for reach in reaches if reach < 0)
    return np.ndarray(shape, dtype, _zeros(1 << span.bit_length()), offset, strides)


def memory_order(array: Any) -> list[int]:
    """The axes from the outermost in memory to the innermost."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def dense_strides(shape: Sequence[int], itemsize: int, order: Sequence[int]) -> list[int]:
    strides, stride = [0] * len(shape), itemsize
    for axis in reversed(order):
        strides[axis] = stride
        stride *= max(shape[axis], 1)
    return strides


def dense(shape: Sequence[int], dtype: np.dtype, order: Sequence[int] | None = None) -> np.ndarray:
    """Row-major, unless the order of the axes is given."""
    return strided(shape, dtype, dense_strides(shape, dtype.itemsize, order or range(len(shape))))


def miniature(array: np.ndarray) -> np.ndarray:
    """A corner that has the array's type and layout, and broadcasts as it does."""
    corner: Any = (*[slice(2)] * array.ndim, ...)
    return array[corner]


def predict(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Calls NumPy on miniatures, for its refusals and for its result's type and layout.

    bfloat16 promotes as float16 does, so float16 plays its part. If the two meet, float32 does.
    """

    def type_of(leaf: Any) -> np.dtype | None:
        return leaf if isinstance(leaf, np.dtype) else getattr(leaf, "dtype", None)

    def disguise(leaf: Any) -> Any:
        if type_of(leaf) is None or type_of(leaf) != BFLOAT16:
            return leaf
        return actor if isinstance(leaf, np.dtype) else leaf.astype(actor)

    def reveal(result: Any) -> Any:
        return result.astype(BFLOAT16) if result.dtype == np.float16 else result

    types = set(map(type_of, trees.leaves((args, kwargs))))
    with np.errstate(all="ignore"):
        if BFLOAT16 not in types:
            return function(*args, **kwargs)
        asked = kwargs.get("dtype")
        meets_half = np.dtype(np.float16) in types and not (asked is not None and asked == BFLOAT16)
        actor = np.dtype(np.float32 if meets_half else np.float16)
        args, kwargs = trees.map_leaves(disguise, (args, kwargs))
        results = function(*args, **kwargs)
        return results if meets_half else trees.map_leaves(reveal, results)
