"""The operations that NumPy lacks. The engine has them too, by the same names."""

import builtins
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from bitlathe._internal import protocol

# Integers, rank-0 integer arrays, or an integer vector.
IndexList = Sequence[Any] | np.ndarray


def _entries(values: Any, name: str, count: int | None) -> list[Any]:
    is_one = values.ndim == 0 if hasattr(values, "ndim") else not np.iterable(values)
    entries = [values] if is_one else list(values)
    if count is not None and len(entries) != count:
        raise ValueError(f"`{name}` has {len(entries)} entries, but {count} are needed")
    return entries


def _integers(values: Any, name: str, count: int | None = None) -> list[int]:
    return list(map(operator.index, _entries(values, name, count)))


def _clamped(x: np.ndarray, starts: IndexList, lengths: Sequence[int]) -> list[int]:
    limits = [extent - length for extent, length in zip(x.shape, lengths, strict=True)]
    return [
        min(max(s, 0), limit) for s, limit in zip(_integers(starts, "starts", x.ndim), limits, strict=True)
    ]


def _copy_of(x: Any, index: Sequence[Any]) -> np.ndarray:
    result: np.ndarray = x[(*index, ...) if ... not in index else tuple(index)].copy()
    return result


def dynamic_slice(
    x: ArrayLike, starts: IndexList, lengths: IndexList, strides: IndexList | None = None
) -> Any:
    """The window of Nx and XLA. Each start is clamped so that the window fits, and may come from the data."""
    a = np.asanyarray(x)
    spans = _integers(lengths, "lengths", a.ndim)
    steps = [1] * a.ndim if strides is None else _integers(strides, "strides", a.ndim)
    if not all(1 <= span <= extent for span, extent in zip(spans, a.shape, strict=True)):
        raise ValueError(f"each of the lengths {spans} must be from 1 to its extent in {list(a.shape)}")
    if min(steps, default=1) < 1:
        raise ValueError(f"the strides {steps} must be at least 1")
    firsts = _clamped(a, starts, spans)
    return _copy_of(a, [builtins.slice(f, f + n, s) for f, n, s in zip(firsts, spans, steps, strict=True)])


def dynamic_update_slice(x: ArrayLike, update: ArrayLike, starts: IndexList) -> Any:
    """A copy of `x` with `update` written at starts that are clamped as in `dynamic_slice`."""
    a, patch = np.asanyarray(x), np.asanyarray(update)
    if patch.ndim != a.ndim or any(map(operator.gt, patch.shape, a.shape)):
        raise ValueError(f"an update of shape {list(patch.shape)} does not fit in {list(a.shape)}")
    firsts = _clamped(a, starts, patch.shape)
    result = a.copy()
    result[tuple(builtins.slice(f, f + n) for f, n in zip(firsts, patch.shape, strict=True))] = patch
    return result


def onnx_slice(
    x: ArrayLike,
    starts: IndexList,
    ends: IndexList,
    axes: IndexList | None = None,
    steps: IndexList | None = None,
) -> Any:
    """ONNX's Slice."""
    a, firsts = np.asanyarray(x), _integers(starts, "starts")
    count = len(firsts)
    sliced = normalize_axis_tuple(range(count) if axes is None else _integers(axes, "axes", count), a.ndim)
    strides = [1] * count if steps is None else _integers(steps, "steps", count)
    index = [builtins.slice(None)] * a.ndim
    for axis, first, end, step in zip(sliced, firsts, _integers(ends, "ends", count), strides, strict=True):
        # It differs from Python in one case: going backwards, a start before the front means element 0.
        index[axis] = builtins.slice(max(first, -a.shape[axis]), end, step)
    return _copy_of(a, index)


def strided_slice(
    x: ArrayLike,
    begin: IndexList,
    end: IndexList,
    strides: IndexList | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Any:
    """TensorFlow's StridedSlice. Bit `i` of a mask belongs to entry `i` of the lists."""
    firsts = _integers(begin, "begin")
    lasts = _integers(end, "end", len(firsts))
    steps = [1] * len(firsts) if strides is None else _integers(strides, "strides", len(firsts))

    def subscript(i: int) -> Any:
        if ellipsis_mask >> i & 1:
            return ...
        if new_axis_mask >> i & 1:
            return None
        if not shrink_axis_mask >> i & 1:
            first, last = (
                None if mask >> i & 1 else at[i] for mask, at in ((begin_mask, firsts), (end_mask, lasts))
            )
            return builtins.slice(first, last, steps[i])
        if steps[i] < 1:
            raise ValueError(f"entry {i} shrinks its axis, so its stride must be positive, not {steps[i]}")
        return firsts[i]

    return _copy_of(np.asanyarray(x), [subscript(i) for i in range(len(firsts))])


def slice(x: ArrayLike, begin: IndexList, size: IndexList) -> Any:
    """TensorFlow's Slice. Size -1 means to the end, and nothing wraps or clamps."""
    a, index = np.asanyarray(x), []
    firsts, counts = _integers(begin, "begin", np.ndim(x)), _integers(size, "size", np.ndim(x))
    for extent, first, count in zip(a.shape, firsts, counts, strict=True):
        index.append(builtins.slice(first, extent if count == -1 else first + count))
        if not 0 <= first <= index[-1].stop <= extent:
            raise ValueError(f"a slice of size {counts} at {firsts} does not fit in {list(a.shape)}")
    return _copy_of(a, index)


def split(x: ArrayLike, sizes: IndexList, axis: int = 0) -> list[Any]:
    """One view of `x` for each size. The sizes add up to the axis."""
    a, counts = np.asanyarray(x), _integers(sizes, "sizes")
    axis = normalize_axis_index(axis, a.ndim)
    if not counts or min(counts) < 0 or sum(counts) != a.shape[axis]:
        raise ValueError(f"the sizes {counts} must be 0 or more, and add up to {a.shape[axis]}")
    bounds = itertools.pairwise(itertools.accumulate(counts, initial=0))
    return [a[(*[builtins.slice(None)] * axis, builtins.slice(*pair))] for pair in bounds]


def _on_bits(name: str, x: ArrayLike, compute: Callable[[np.ndarray], Any], keeps_type: bool = False) -> Any:
    """`compute` is given the raw bits, as unsigned integers of rank 1 or more."""
    a = np.asanyarray(x)
    if a.dtype.kind not in "iu":
        raise TypeError(f"bl.{name} takes integers, not {a.dtype}")
    dtype = protocol.native(a.dtype) if keeps_type else np.dtype(np.uint32)
    bits = np.atleast_1d(a).astype(f"u{a.itemsize}")
    return compute(bits).astype(dtype).reshape(a.shape)[()]


def _leading_zeros(bits: np.ndarray) -> Any:
    for shift in (1, 2, 4, 8, 16, 32):
        bits |= bits >> shift
    return np.bitwise_count(~bits)


def _trailing_zeros(bits: np.ndarray) -> Any:
    return np.bitwise_count(~bits & (bits - 1))


def _reversed(bits: np.ndarray) -> Any:
    ones = np.iinfo(bits.dtype).max
    for shift in (1, 2, 4):
        lower = ones // (2**shift + 1)  # The lower half of each group of 2 * shift bits.
        bits = ((bits & lower) << shift) | ((bits >> shift) & lower)
    return bits.byteswap()


def count_ones(x: ArrayLike) -> Any:
    """The set bits of each integer's raw bits, as uint32."""
    return _on_bits("count_ones", x, np.bitwise_count)


def leading_zeros(x: ArrayLike) -> Any:
    """The zeros above the highest set bit, as uint32. For 0 it is the width."""
    return _on_bits("leading_zeros", x, _leading_zeros)


def trailing_zeros(x: ArrayLike) -> Any:
    """The zeros below the lowest set bit, as uint32. For 0 it is the width."""
    return _on_bits("trailing_zeros", x, _trailing_zeros)


def find_first_set(x: ArrayLike) -> Any:
    """The position of the lowest set bit, from 1, as uint32. For 0 it is 0."""
    return _on_bits("find_first_set", x, lambda bits: np.where(bits == 0, 0, _trailing_zeros(bits) + 1))


def reverse_bits(x: ArrayLike) -> Any:
    """Each integer with its bits in the opposite order."""
    return _on_bits("reverse_bits", x, _reversed, keeps_type=True)


def top_k(x: ArrayLike, k: int, axis: int = -1, largest: bool = True) -> tuple[Any, Any]:
    """The `k` largest in order, and their int64 indices. Ties go to the lower index; NaN is largest."""
    a, k = np.asanyarray(x), operator.index(k)
    axis = normalize_axis_index(axis, a.ndim)
    if not 0 <= k <= a.shape[axis]:
        raise ValueError(f"k is {k}, but must be from 0 to {a.shape[axis]}")
    keys = a.astype(np.float32) if a.dtype == protocol.BFLOAT16 else a
    if largest:  # A stable sort of the mirror image, read backwards, keeps ties in order.
        order = a.shape[axis] - 1 - np.flip(np.argsort(np.flip(keys, axis), axis, kind="stable"), axis)
    else:
        order = np.argsort(keys, axis, kind="stable")
    indices = order.take(np.arange(k), axis)
    return np.take_along_axis(a, indices, axis), indices


def _places(width: int, bitorder: str) -> np.ndarray:
    """The place of each of a field's bits, in the order that they are packed."""
    if not 1 <= operator.index(width) <= 64:
        raise ValueError(f"the width is {width}, but must be from 1 to 64")
    return np.arange(width, dtype=np.uint64)[:: -1 if bitorder == "big" else 1]


def unpack_bits(data: ArrayLike, width: int, bitorder: str = "big", signed: bool = False) -> Any:
    """The last axis's bytes as fields of `width` bits, in the narrowest type that holds one."""
    a, places = np.asanyarray(data), _places(width, bitorder)
    if a.dtype != np.uint8 or not a.ndim:
        raise TypeError(f"bl.unpack_bits takes uint8 with at least one axis, not {a.dtype}{list(a.shape)}")
    count, size = 8 * a.shape[-1] // width, next(size for size in (1, 2, 4, 8) if 8 * size >= width)
    bits = np.unpackbits(a, -1, bitorder=bitorder)  # type: ignore[call-overload]
    fields = np.zeros((*a.shape[:-1], count), f"u{size}")
    for position, place in enumerate(places.tolist()):
        fields |= bits[..., position : count * width : width].astype(fields.dtype) << place
    spare = 8 * size - width
    return (fields << spare).view(f"i{size}") >> spare if signed else fields


def pack_bits(values: ArrayLike, width: int, bitorder: str = "big") -> Any:
    """The low `width` bits of each value along the last axis, as bytes. The last is padded with zeros."""
    a, places = np.asanyarray(values), _places(width, bitorder)
    if a.dtype.kind not in "biu" or not a.ndim:
        raise TypeError(f"bl.pack_bits takes integers with at least one axis, not {a.dtype}{list(a.shape)}")
    words, bits = a.astype(np.uint64), np.empty((*a.shape[:-1], a.shape[-1] * width), np.uint8)
    for position, place in enumerate(places):
        bits[..., position::width] = words >> place & 1
    return np.packbits(bits, -1, bitorder=bitorder)  # type: ignore[call-overload]
