"""Joining and repeating"""

import numpy as np

import bitlathe as bl


def append(arr: array, values: array, axis: int = None):
    """np.append

    `np.concatenate` of two.
    """
    return np.concatenate((arr, values), axis)


def _along(axis, index):
    return (*[slice(None)] * axis, index)


def _positions(obj):
    positions = np.asarray(obj)
    if positions.size > 0 and positions.dtype.kind not in "iu":
        raise ValueError("the positions must be integers")
    return positions.astype(np.int64)


def _with_extent(arr, axis, extent):
    return np.empty_like(arr, order="A", shape=(*arr.shape[:axis], extent, *arr.shape[axis + 1 :]))


def _splice(arr, axis, start, stop, values, count):
    """`arr` with `count` places of `values` in place of start:stop."""
    result = _with_extent(arr, axis, arr.shape[axis] - (stop - start) + count)
    result[_along(axis, slice(start))] = arr[_along(axis, slice(start))]
    result[_along(axis, slice(start, start + count))] = values
    result[_along(axis, slice(start + count, None))] = arr[_along(axis, slice(stop, None))]
    return result


def _from_front(position, extent, last):
    if not -extent <= position <= last:
        raise ValueError(f"index {position} is out of bounds for an axis with size {extent}")
    return position + extent if position < 0 else position


def delete(arr: array, obj: any, axis: axis = None):
    """np.delete

    `obj` is a slice, one position that is known as shapes are, positions, or a mask.
    """
    if axis is None:
        arr, axis = arr.ravel(), 0
    extent = arr.shape[axis]
    if not isinstance(obj, slice):
        obj = np.asarray(obj)
        if obj.dtype != bool:
            obj = _positions(obj)
        elif obj.shape != (extent,):
            raise ValueError(f"a mask must have the axis's {extent} elements")
        if obj.dtype != bool and obj.size == 1:
            position = _from_front(int(obj), extent, extent - 1)
            return _splice(arr, axis, position, position + 1, 0, 0)
    kept = np.ones(extent, bool)
    kept[obj] = False
    rest = arr[_along(axis, kept)]
    if not isinstance(obj, slice):
        return rest
    result = _with_extent(arr, axis, rest.shape[axis])
    result[...] = rest
    return result


def insert(arr: array, obj: any, values: any, axis: axis = None):
    """np.insert

    `obj` is a slice, one position that is known as shapes are, or constant positions.
    """
    if axis is None:
        arr, axis = arr.ravel(), 0
    extent = arr.shape[axis]
    positions = np.arange(extent)[obj] if isinstance(obj, slice) else _positions(obj)
    if positions.ndim > 1:
        raise ValueError("the positions must be one integer or a vector")
    if positions.size == 1:
        position = _from_front(int(positions), extent, extent)
        values = np.array(values, arr.dtype, ndmin=arr.ndim)
        if positions.ndim == 0:
            values = np.moveaxis(values, 0, axis)
        return _splice(arr, axis, position, position, values, values.shape[axis])

    # Each new element moves up by those that come before it, which is its rank in a stable sort.
    positions = np.array([_from_front(position, extent, extent) for position in positions.tolist()], np.int64)
    ranks = np.arange(positions.size)
    ranks[bl.top_k(positions, positions.size, largest=False)[1]] = ranks.copy()
    is_old = np.ones(extent + positions.size, bool)
    is_old[positions + ranks] = False
    result = _with_extent(arr, axis, is_old.size)
    result[_along(axis, positions + ranks)] = values
    result[_along(axis, is_old)] = arr
    return result
