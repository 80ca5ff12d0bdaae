"""Reductions"""

import numpy as np


def ptp(a: array, axis: axes = None, out: out = None, keepdims: bool = False):
    """np.ptp

    The maximum less the minimum. Integers wrap.
    """
    return np.subtract(np.max(a, axis, out, keepdims), np.min(a, axis, None, keepdims), out)


def add_accumulate(array: array, axis: int = 0, dtype: dtype = None, out: out = None):
    """np.add.accumulate

    As `np.cumsum`.
    """
    if array.ndim == 0:
        raise ValueError("cannot accumulate a scalar")
    return np.cumsum(array, axis, dtype, out)


def diff(a: array, n: int = 1, axis: int = -1, prepend: array = None, append: array = None):
    """np.diff

    Integers wrap; on bools it is exclusive or.
    """
    if n == 0:
        return a
    if n < 0:
        raise ValueError("the order must not be negative")
    if a.ndim == 0:
        raise ValueError("the array needs rank 1 or more")
    edge = list(a.shape)
    edge[axis] = 1
    pieces = [piece for piece in (prepend, a, append) if piece is not None]
    if len(pieces) > 1:
        a = np.concatenate([np.broadcast_to(p, edge) if p.ndim == 0 else p for p in pieces], axis)
    before = [slice(None)] * (axis % a.ndim)
    difference = np.not_equal if a.dtype == bool else np.subtract
    for _ in range(max(1, min(n, a.shape[axis]))):
        a = difference(a[(*before, slice(1, None))], a[(*before, slice(-1))])
    return a


def _count(a, axis):
    """Typed, so that a quotient by it is taken in float64, as NumPy's is."""
    return np.prod([a.shape[i] for i in (range(a.ndim) if axis is None else axis)], dtype=np.int64)


def _divided(total, count):
    if isinstance(total, np.ndarray):
        return np.divide(total, count, total, casting="unsafe")
    return (total / count).astype(total.dtype)


def mean(a: array, axis: axes = None, dtype: dtype = None, out: out = None, keepdims: bool = False):
    """np.mean .mean

    `np.sum` over the count. Integers add in `float64`, and `float16` in `float32`.
    """
    is_half = dtype is None and a.dtype.name == "float16"
    if dtype is None and (is_half or a.dtype.kind != "f"):
        dtype = np.float32 if is_half else np.float64
    total = np.sum(a, axis, dtype, out, keepdims)
    if not is_half or out is not None:
        return _divided(total, _count(a, axis))
    # NumPy rounds an array's quotient to float32 on the way, but not a scalar's.
    return (_divided(total, _count(a, axis)) if total.ndim else total / _count(a, axis)).astype(np.float16)
