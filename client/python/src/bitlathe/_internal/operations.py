"""The operations that NumPy lacks. On plain arrays they run in this process; under `jit` they are traced."""

import builtins
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from bitlathe._internal import protocol
from bitlathe._internal.tracing import stand_ins, views
from bitlathe._internal.tracing.array import Traced, computed, computed_like, is_traced, is_unknown
from bitlathe._internal.tracing.graph import active_graph, add, integers

# Integers, rank-0 integer arrays, or an integer vector.
IndexList = Sequence[Any] | np.ndarray


def _array(x: ArrayLike) -> Any:
    if isinstance(x, np.ndarray) or is_traced(x):
        return x
    lifted = views.lift(x)
    return lifted.shadow if lifted.is_known else lifted


def _entries(values: Any, name: str, count: int | None) -> list[Any]:
    is_one = values.ndim == 0 if hasattr(values, "ndim") else not np.iterable(values)
    entries = [values] if is_one else list(values)
    if count is not None and len(entries) != count:
        raise ValueError(f"`{name}` has {len(entries)} entries, but {count} are needed")
    return entries


def _integers(values: Any, name: str, count: int | None = None) -> list[int]:
    return list(map(operator.index, _entries(values, name, count)))


def _starts(x: Any, starts: IndexList) -> list[Any]:
    entries = _entries(starts, "starts", x.ndim)
    for start in filter(is_unknown, entries):
        operator.index(start.shadow)
    return [start if is_unknown(start) else operator.index(start) for start in entries]


def _clamped(x: Any, starts: list[Any], lengths: Sequence[int]) -> list[Any]:
    """Only the server can clamp a start that is traced."""
    limits = [extent - length for extent, length in zip(x.shape, lengths, strict=True)]
    return [s if is_traced(s) else min(max(s, 0), limit) for s, limit in zip(starts, limits, strict=True)]


def _start_list(starts: list[Any]) -> dict[str, Any]:
    return {"items": [{"node": s.read()} if is_traced(s) else {"integer": s} for s in starts]}


def _copy_of(x: Any, index: Sequence[Any]) -> np.ndarray:
    result: np.ndarray = x[(*index, ...) if ... not in index else tuple(index)].copy()
    return result


def dynamic_slice(
    x: ArrayLike, starts: IndexList, lengths: IndexList, strides: IndexList | None = None
) -> Any:
    """The window of Nx and XLA. Each start is clamped so that the window fits, and may come from the data."""
    a = _array(x)
    spans = _integers(lengths, "lengths", a.ndim)
    steps = [1] * a.ndim if strides is None else _integers(strides, "strides", a.ndim)
    if not all(1 <= span <= extent for span, extent in zip(spans, a.shape, strict=True)):
        raise ValueError(f"each of the lengths {spans} must be from 1 to its extent in {list(a.shape)}")
    if min(steps, default=1) < 1:
        raise ValueError(f"the strides {steps} must be at least 1")
    firsts = _clamped(a, _starts(a, starts), spans)
    if not any(map(is_traced, firsts)):
        return _copy_of(
            a, [builtins.slice(f, f + n, s) for f, n, s in zip(firsts, spans, steps, strict=True)]
        )
    lists = {"starts": _start_list(firsts), "lengths": integers(spans), "strides": integers(steps)}
    shape = [-(-span // step) for span, step in zip(spans, steps, strict=True)]
    return computed(add("dynamic_slice", x=views.lift(a).read(), **lists), stand_ins.dense(shape, a.dtype))


def dynamic_update_slice(x: ArrayLike, update: ArrayLike, starts: IndexList) -> Any:
    """A copy of `x` with `update` written at starts that are clamped as in `dynamic_slice`."""
    a, patch = _array(x), _array(update)
    if patch.ndim != a.ndim or any(map(operator.gt, patch.shape, a.shape)):
        raise ValueError(f"an update of shape {list(patch.shape)} does not fit in {list(a.shape)}")
    firsts = _clamped(a, _starts(a, starts), patch.shape)
    if not any(map(is_unknown, [a, patch, *firsts])):
        result = a.copy()
        result[tuple(builtins.slice(f, f + n) for f, n in zip(firsts, patch.shape, strict=True))] = patch
        return result
    operands = {"x": views.lift(a).read(), "update": views.cast(views.lift(patch), a.dtype)}
    node = add("dynamic_update_slice", starts=_start_list(firsts), **operands)
    return computed(node, stand_ins.dense(a.shape, a.dtype))


def onnx_slice(
    x: ArrayLike,
    starts: IndexList,
    ends: IndexList,
    axes: IndexList | None = None,
    steps: IndexList | None = None,
) -> Any:
    """ONNX's Slice."""
    a, firsts = _array(x), _integers(starts, "starts")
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

    return _copy_of(_array(x), [subscript(i) for i in range(len(firsts))])


def slice(x: ArrayLike, begin: IndexList, size: IndexList) -> Any:
    """TensorFlow's Slice. Size -1 means to the end, and nothing wraps or clamps."""
    a, index = _array(x), []
    firsts, counts = _integers(begin, "begin", np.ndim(x)), _integers(size, "size", np.ndim(x))
    for extent, first, count in zip(a.shape, firsts, counts, strict=True):
        index.append(builtins.slice(first, extent if count == -1 else first + count))
        if not 0 <= first <= index[-1].stop <= extent:
            raise ValueError(f"a slice of size {counts} at {firsts} does not fit in {list(a.shape)}")
    return _copy_of(a, index)


def split(x: ArrayLike, sizes: IndexList, axis: int = 0) -> list[Any]:
    """One view of `x` for each size. The sizes add up to the axis."""
    a, counts = _array(x), _integers(sizes, "sizes")
    axis = normalize_axis_index(axis, a.ndim)
    if not counts or min(counts) < 0 or sum(counts) != a.shape[axis]:
        raise ValueError(f"the sizes {counts} must be 0 or more, and add up to {a.shape[axis]}")
    bounds = itertools.pairwise(itertools.accumulate(counts, initial=0))
    return [a[(*[builtins.slice(None)] * axis, builtins.slice(*pair))] for pair in bounds]


def _on_bits(name: str, x: ArrayLike, compute: Callable[[np.ndarray], Any], keeps_type: bool = False) -> Any:
    """`compute` is given the raw bits, as unsigned integers of rank 1 or more."""
    a = _array(x)
    if a.dtype.kind not in "iu":
        raise TypeError(f"bl.{name} takes integers, not {a.dtype}")
    dtype = protocol.native(a.dtype) if keeps_type else np.dtype(np.uint32)
    if is_unknown(a):
        model = stand_ins.miniature(a.shadow).astype(dtype)[()]
        return computed_like(add("unary", op=f"UNARY_OP_{name.upper()}", x=a.read()), a.shape, model)
    bits = np.atleast_1d(a.shadow if is_traced(a) else a).astype(f"u{a.itemsize}")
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


def _traced_top_k(a: Traced, k: int, axis: int, largest: bool) -> tuple[Any, Any]:
    values, indices = active_graph().add_several(
        2, "top_k", x=a.read(), k={"integer": k}, axis=axis, smallest=not largest
    )
    shape = [*a.shape[:axis], k, *a.shape[axis + 1 :]]
    return (
        computed(values, stand_ins.dense(shape, a.dtype)),
        computed(indices, stand_ins.dense(shape, np.dtype(np.int64))),
    )


def top_k(x: ArrayLike, k: int, axis: int = -1, largest: bool = True) -> tuple[Any, Any]:
    """The `k` largest in order, and their int64 indices. Ties go to the lower index; NaN is largest."""
    a, k = _array(x), operator.index(k)
    axis = normalize_axis_index(axis, a.ndim)
    if not 0 <= k <= a.shape[axis]:
        raise ValueError(f"k is {k}, but must be from 0 to {a.shape[axis]}")
    if is_unknown(a):
        return _traced_top_k(a, k, axis, largest)
    keys = a.astype(np.float32) if a.dtype == protocol.BFLOAT16 else a
    if largest:  # A stable sort of the mirror image, read backwards, keeps ties in order.
        order = a.shape[axis] - 1 - np.flip(np.argsort(np.flip(keys, axis), axis, kind="stable"), axis)
    else:
        order = np.argsort(keys, axis, kind="stable")
    indices = order.take(np.arange(k), axis)
    return np.take_along_axis(a, indices, axis), indices
