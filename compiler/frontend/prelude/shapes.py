"""Shapes"""

import numpy as np


def _with_new_axes(arrays, new_axes_by_rank):
    raised = []
    for array in [np.asarray(item) for item in arrays]:
        lacks_axes = array.ndim < len(new_axes_by_rank)
        raised.append(np.expand_dims(array, new_axes_by_rank[array.ndim]) if lacks_axes else array)
    return raised[0] if len(raised) == 1 else tuple(raised)


def atleast_1d(*arys: any):
    """np.atleast_1d

    Several arrays give a tuple.
    """
    return _with_new_axes(arys, [0])


def atleast_2d(*arys: any):
    """np.atleast_2d

    A vector becomes a row.
    """
    return _with_new_axes(arys, [(0, 1), 0])


def atleast_3d(*arys: any):
    """np.atleast_3d

    A vector becomes `[1, n, 1]`, and a matrix `[m, n, 1]`.
    """
    return _with_new_axes(arys, [(0, 1, 2), (0, 2), 2])


def matrix_transpose(x: array):
    """np.matrix_transpose

    Swaps the last two axes, as `.mT` does.
    """
    return np.swapaxes(x, -1, -2)


def rollaxis(a: array, axis: axis, start: int = 0):
    """np.rollaxis

    A view with `axis` just before the axis `start`.
    """
    rank = a.ndim
    if not -rank <= start <= rank:
        raise ValueError(f"start {start} is out of bounds for rank {rank}")
    before = start + rank if start < 0 else start
    return np.moveaxis(a, axis, before - 1 if axis < before else before)


def rot90(m: array, k: int = 1, axes: axes = None):
    """np.rot90

    A view, turned from the first of two axes towards the second. They are 0 and 1 unless given.
    """
    plane = (0, 1) if axes is None else axes
    if m.ndim < 2 or len(plane) != 2:
        raise ValueError("a turn needs two axes")
    first, second = plane
    flipped = np.flip(m, [(), second, plane, first][k % 4])
    return np.swapaxes(flipped, first, second) if k % 2 else flipped
