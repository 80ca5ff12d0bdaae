"""Sizes that come from the data"""

import core
import numpy as np

import bitlathe as bl


def flatnonzero(a: array):
    """np.flatnonzero

    The row-major positions, as `int64`. NaN is not zero, and -0 is.
    """
    return core.positions(a.astype(bool))


def nonzero(a: array):
    """np.nonzero .nonzero

    A vector for each axis.
    """
    if a.ndim == 0:
        raise ValueError("the array needs rank 1 or more")
    if a.ndim == 1:
        return (np.flatnonzero(a),)
    rest, indices = core.positions(a.astype(bool), narrow=True), []
    for extent in a.shape[:0:-1]:
        indices.insert(0, rest % extent)
        rest = rest // extent
    return tuple(index.astype(np.int64) for index in (rest, *indices))


def argwhere(a: array):
    """np.argwhere

    A row for each element that is not zero.
    """
    return np.stack(np.nonzero(a)).T if a.ndim else np.argwhere(a[None])[:, :0]


def compress(condition: array, a: array, axis: int = None, out: out = None):
    """np.compress

    The condition is a vector, and may be shorter than the axis.
    """
    if condition.ndim != 1:
        raise ValueError("the condition must be a vector")
    return np.take(a, core.positions(condition.astype(bool), narrow=True), axis, out)


def compress_method(a: array, condition: array, axis: int = None, out: out = None):
    """.compress

    The same.
    """
    return np.compress(condition, a, axis, out)


def extract(condition: array, arr: array):
    """np.extract

    `np.compress` of both, flattened.
    """
    return np.compress(condition.ravel(), arr)


def unique(ar: array, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False):
    """np.unique

    Of the flattened array, sorted. All NaNs count as one. Of -0 and +0, the first stays.
    """
    values, order = bl.top_k(ar.ravel(), ar.size, largest=False)
    is_first = np.ones(ar.size, bool)
    is_first[1:] = (values[1:] != values[:-1]) & ~np.isnan(values[:-1])
    starts = np.flatnonzero(is_first)
    results = [values[starts].astype(ar.dtype)]
    if return_index:
        results.append(order[starts])
    if return_inverse:
        results.append(core.scatter(order, order, np.cumsum(is_first) - 1).reshape(ar.shape))
    if return_counts:
        results.append(np.diff(starts, append=ar.size))
    return tuple(results) if len(results) > 1 else results[0]
