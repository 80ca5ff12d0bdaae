"""Reductions"""

import core
import numpy as np


def ptp(a: array, axis: axes = None, out: out = None, keepdims: bool = False):
    """np.ptp

    The maximum less the minimum. Integers wrap.
    """
    return np.subtract(np.max(a, axis, out, keepdims), np.min(a, axis, None, keepdims), out)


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


def mean(
    a: array,
    axis: axes = None,
    dtype: dtype = None,
    out: out = None,
    keepdims: bool = False,
    where: array = None,
):
    """np.mean .mean

    `np.sum` over the count. Integers add in `float64`, and `float16` in `float32`.
    """
    is_half = dtype is None and a.dtype.name == "float16"
    if dtype is None and (is_half or a.dtype.kind != "f"):
        dtype = np.float32 if is_half else np.float64
    total = np.sum(a, axis, dtype, out, keepdims, where=where)
    count = (
        _count(a, axis) if where is None else np.sum(np.broadcast_to(where, a.shape), axis, keepdims=keepdims)
    )
    if not is_half or out is not None:
        return _divided(total, count)
    # NumPy rounds an array's quotient to float32 on the way, but not a scalar's.
    return (_divided(total, count) if total.ndim else total / count).astype(np.float16)


def var(
    a: array,
    axis: axes = None,
    dtype: dtype = None,
    out: out = None,
    ddof: operand = 0,
    keepdims: bool = False,
):
    """np.var .var

    In two passes: the mean, and then the squares about it. Integers give `float64`.
    """
    if dtype is None and a.dtype.kind != "f":
        dtype = np.float64
    count = _count(a, axis)
    deviations = a - _divided(np.sum(a, axis, dtype, keepdims=True), count)
    return _divided(np.sum(deviations * deviations, axis, dtype, out, keepdims), np.maximum(count - ddof, 0))


def std(
    a: array,
    axis: axes = None,
    dtype: dtype = None,
    out: out = None,
    ddof: operand = 0,
    keepdims: bool = False,
):
    """np.std .std

    The square root of `np.var`.
    """
    return _root(np.var(a, axis, dtype, out, ddof, keepdims))


def _root(variance):
    if isinstance(variance, np.ndarray):
        return np.sqrt(variance, variance)
    return np.sqrt(variance).astype(variance.dtype)


def _skips_nan(a):
    """NumPy's sums do not look for NaN in bfloat16."""
    return a.dtype.kind == "f" and a.dtype.name != "bfloat16"


def _without_nan(a, value):
    if _skips_nan(a):
        a = np.array(a)
        a[np.isnan(a)] = value
    return a


def nansum(a: array, axis: axes = None, dtype: dtype = None, out: out = None, keepdims: bool = False):
    """np.nansum

    `np.sum` with 0 for NaN, except in `bfloat16`.
    """
    return np.sum(_without_nan(a, 0), axis, dtype, out, keepdims)


def nanprod(a: array, axis: axes = None, dtype: dtype = None, out: out = None, keepdims: bool = False):
    """np.nanprod

    Likewise, with 1 for NaN.
    """
    return np.prod(_without_nan(a, 1), axis, dtype, out, keepdims)


def nancumsum(a: array, axis: axis = None, dtype: dtype = None, out: out = None):
    """np.nancumsum

    Likewise, with 0.
    """
    return np.cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(a: array, axis: axis = None, dtype: dtype = None, out: out = None):
    """np.nancumprod

    Likewise, with 1.
    """
    return np.cumprod(_without_nan(a, 1), axis, dtype, out)


def nanmean(a: array, axis: axes = None, dtype: dtype = None, out: out = None, keepdims: bool = False):
    """np.nanmean

    The mean of what is not NaN, except in `bfloat16`.
    """
    if not _skips_nan(a):
        return np.mean(a, axis, dtype, out, keepdims)
    if (dtype is not None and dtype.kind != "f") or (out is not None and out.dtype.kind != "f"):
        raise ValueError("the mean of floats must be a float")
    total = np.nansum(a, axis, dtype, out, keepdims)
    return _divided(total, np.count_nonzero(~np.isnan(a), axis, keepdims=keepdims))


def nanvar(
    a: array,
    axis: axes = None,
    dtype: dtype = None,
    out: out = None,
    ddof: operand = 0,
    keepdims: bool = False,
):
    """np.nanvar

    Likewise. It is NaN where there are no more than `ddof` numbers.
    """
    if not _skips_nan(a):
        return np.var(a, axis, dtype, out, ddof, keepdims)
    deviations = np.array(a)
    np.subtract(a, np.nanmean(a, axis, dtype, keepdims=True), deviations, casting="unsafe")
    deviations[np.isnan(a)] = 0
    freedom = np.count_nonzero(~np.isnan(a), axis, keepdims=keepdims) - ddof
    total = np.sum(deviations * deviations, axis, dtype, out, keepdims)
    return _divided(total, np.where(freedom > 0, freedom, np.nan)[()])


def nanstd(
    a: array,
    axis: axes = None,
    dtype: dtype = None,
    out: out = None,
    ddof: operand = 0,
    keepdims: bool = False,
):
    """np.nanstd

    The square root of `np.nanvar`.
    """
    return _root(np.nanvar(a, axis, dtype, out, ddof, keepdims))


def _extreme_number(extreme, worst, a, axis, out, keepdims):
    if a.dtype.kind != "f":
        return extreme(a, axis, out, keepdims)
    is_nan = np.isnan(a)
    found = extreme(np.where(is_nan, worst, a), axis, keepdims=keepdims)
    if out is not None and (out.shape != found.shape or out.dtype != found.dtype):
        raise ValueError("out= must have the result's type and shape")
    return np.positive(np.where(is_nan.all(axis, keepdims=keepdims), np.nan, found), out)


def nanmin(a: array, axis: axes = None, out: out = None, keepdims: bool = False):
    """np.nanmin

    NaN only where all are NaN. -0 is below +0.
    """
    return _extreme_number(np.min, np.inf, a, axis, out, keepdims)


def nanmax(a: array, axis: axes = None, out: out = None, keepdims: bool = False):
    """np.nanmax

    NaN only where all are NaN. -0 is below +0.
    """
    return _extreme_number(np.max, -np.inf, a, axis, out, keepdims)


def _position_of_number(position, worst, a, axis, out, keepdims):
    if _skips_nan(a) and a.size > 0:
        core.require(np.count_nonzero(np.isnan(a).all(axis)), 0, 0, "{} of the slices hold only NaN")
    return position(_without_nan(a, worst), axis, out, keepdims)


def nanargmin(a: array, axis: axis = None, out: out = None, keepdims: bool = False):
    """np.nanargmin

    A slice that is all NaN fails the request.
    """
    return _position_of_number(np.argmin, np.inf, a, axis, out, keepdims)


def nanargmax(a: array, axis: axis = None, out: out = None, keepdims: bool = False):
    """np.nanargmax

    A slice that is all NaN fails the request.
    """
    return _position_of_number(np.argmax, -np.inf, a, axis, out, keepdims)


def array_equal(a1: array, a2: array, equal_nan: bool = False):
    """np.array_equal

    Whether the shapes and all the elements agree, as a NumPy bool.
    """
    if a1.shape != a2.shape:
        return np.False_
    return np.all((a1 == a2) | (np.isnan(a1) & np.isnan(a2)) if equal_nan else a1 == a2)
