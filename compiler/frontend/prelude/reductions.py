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
