"""Scatters"""

import core
import numpy as np


def _refuse_any(is_wrong, message):
    """Fails the request. The count of those that are wrong goes in the message's braces."""
    core.require(np.count_nonzero(is_wrong), 0, 0, message)


def put_along_axis(arr: out, indices: array, values: array, axis: int | None):
    """np.put_along_axis

    The other axes broadcast. Of several values for one place, the last stays.
    """
    if axis is None:
        if indices.ndim != 1:
            raise ValueError("without an axis, the indices must be a vector")
        flat = arr.flatten()
        flat[indices] = values
        arr[...] = flat.reshape(arr.shape)
        return
    if indices.ndim != arr.ndim or indices.dtype.kind not in "iu":
        raise ValueError("the indices must be integers, with as many axes as the array")
    rows = np.moveaxis(arr, axis, -1)
    places = np.moveaxis(indices, axis, -1)
    if places.shape[:-1] != rows.shape[:-1]:
        key = [np.arange(n).reshape(-1, *[1] * (arr.ndim - 1 - i)) for i, n in enumerate(arr.shape)]
        key[axis] = indices
        arr[tuple(key)] = values
        return
    updates = np.empty(indices.shape, arr.dtype)
    updates[...] = values
    axis = axis % arr.ndim
    arr[...] = core.scatter(arr, core.checked(indices, axis, arr.shape[axis]), updates, None, axis)


def _cycled(values, count):
    return np.tile(values.ravel(), -(-count // values.size))[:count]


def put(a: out, ind: any, v: any, mode: str = "raise"):
    """np.put .put

    At row-major positions, with the values repeated as needed. The modes are those of `np.take`.
    """
    positions = ind if isinstance(ind, np.ndarray) else np.asarray(ind, np.int64)
    values = np.asarray(v, a.dtype)
    if not np.can_cast(positions.dtype, np.int64):
        raise ValueError("the positions must be integers that int64 holds")
    if values.size == 0 and (a.size > 0 or positions.size == 0):
        return
    positions = np.take(np.arange(a.size), positions.ravel(), mode=mode)
    a[...] = core.scatter(a.ravel(), positions, _cycled(values, positions.size)).reshape(a.shape)


def _flat_mask(mask, array):
    if mask.size != array.size:
        raise ValueError("the mask must have as many elements as the array")
    return mask.astype(bool).ravel()


def _values_for(array, values):
    if isinstance(values, np.ndarray) and not np.can_cast(values.dtype, array.dtype):
        raise ValueError("the array's type must hold the values: convert them with astype")
    return np.asarray(values, array.dtype)


def putmask(a: out, mask: array, values: any):
    """np.putmask

    The values, repeated to the array's size, where the mask is true.
    """
    mask, values = _flat_mask(mask, a), _values_for(a, values)
    if values.size > 0:
        a[...] = np.where(mask, _cycled(values, a.size), a.ravel()).reshape(a.shape)


def place(arr: out, mask: array, vals: any):
    """np.place

    The values in turn, where the mask is true.
    """
    mask, values = _flat_mask(mask, arr), _values_for(arr, vals)
    if values.size == 0:
        _refuse_any(mask, "there are no values for {} places")
        return
    in_turn = np.take(values, np.cumsum(mask) - 1, mode="wrap")
    arr[...] = np.where(mask, in_turn, arr.ravel()).reshape(arr.shape)


def bincount(x: array, weights: array = None, minlength: int = 0):
    """np.bincount

    A negative value fails the request. Weights add in `float64`, in order. The length
    [comes from the data](#sizes-that-come-from-the-data) unless the values are sure to be below `minlength`.
    """
    if x.ndim != 1 or (x.size > 0 and x.dtype.kind == "f"):
        raise ValueError("it counts a vector of integers")
    if minlength < 0:
        raise ValueError("minlength must not be negative")
    if weights is not None and weights.shape != x.shape:
        raise ValueError("there must be one weight for each value")
    if x.size == 0:
        return np.zeros(minlength, np.int64)
    bins = x.astype(np.uint8) if x.dtype == bool else x
    if bins.dtype.kind == "i" or bins.itemsize == 8:
        bins = core.require(bins, 0, 2**56, "np.bincount cannot count the value {}")
    length = core.measure(np.maximum(bins.max().astype(np.int64) + 1, minlength))
    if weights is None:
        return core.scatter(np.zeros(length, np.int64), bins, 1, "add")
    return core.scatter(np.zeros(length), bins, weights, "add")


def _is_python_number(value):
    return isinstance(value, (int, float)) and not isinstance(value, np.generic)


def _widened_range(a, first, last):
    """The outer edges. If they are equal, they move half a unit apart."""
    if np.ndim(first) > 0 or np.ndim(last) > 0:
        raise ValueError("the range must be two numbers")
    is_sound = np.isfinite(first) & np.isfinite(last) & np.less_equal(first, last)
    _refuse_any(~is_sound, "the histogram has {} range that is not finite or runs backwards")
    if _is_python_number(first) and _is_python_number(last):
        return (first - 0.5, last + 0.5) if first == last else (first, last)
    dtype = np.result_type(first, last)
    if dtype.kind != "f" and a.dtype.kind == "f":
        raise ValueError("the range of floats must be Python numbers or floats")
    dtype = dtype if dtype.kind == "f" else np.float64
    if any(_is_python_number(edge) and float(np.asarray(edge, dtype)) != edge for edge in (first, last)):
        raise ValueError("give both ends of the range one type")
    first, last = np.asarray(first, dtype), np.asarray(last, dtype)
    return np.where(first == last, first - 0.5, first)[()], np.where(first == last, last + 0.5, last)[()]


def _even_bins(a, count, bounds):
    """The edges, and a function that gives each value's bin, or -1."""
    if not 1 <= count < 2**31:
        raise ValueError(f"the number of bins must be from 1 to 2**31 - 1, not {count}")
    low, high = bounds if bounds is not None else (a.min(), a.max()) if a.size else (0, 1)
    first, last = _widened_range(a, low, high)
    if np.result_type(low, high, a).kind == "f":
        low, high = first, last
    dtype = np.result_type(first, last, a)
    edges = np.linspace(first, last, count + 1, dtype=dtype if dtype.kind == "f" else np.float64)
    _refuse_any(edges[:-1] >= edges[1:], "the range is too narrow: {} bins would have no width")
    width = np.float64(last - first) if _is_python_number(first) else last - first

    def bins_of(values):
        # The estimate may be one out, next to an edge.
        x = values.astype(edges.dtype)
        estimate = np.clip(((x - first) / width * count).astype(np.int32), 0, count - 1)
        found = estimate - (x < np.take(edges, estimate, mode="clip"))
        found = found + ((x >= np.take(edges, found + 1, mode="clip")) & (found < count - 1))
        return np.where((values >= low) & (values <= high), found, -1)

    return edges, bins_of


def _given_bins(edges):
    if edges.ndim != 1 or edges.size == 0:
        raise ValueError("bins must be a number, or a vector of edges")
    _refuse_any(~(edges[:-1] <= edges[1:]), "{} of the edges do not increase")

    def bins_of(values):
        common = np.result_type(values, edges)
        is_last = values.astype(common) == edges[-1].astype(common)
        return np.searchsorted(edges, values, "right") - 1 - is_last

    return edges, bins_of


def _weights_in_bins(bins, weights, count):
    """NumPy adds blocks of 65,536 in float64, and their totals in the weights' type."""
    blocks = max(1, -(-bins.size // 65536))
    places = np.where(bins < 0, -1, bins + (np.arange(bins.size) >> 16) * count)
    totals = core.scatter(np.zeros(blocks * count), places, weights, "add").reshape(blocks, count)
    return np.zeros(count, weights.dtype) + np.cumsum(totals.astype(weights.dtype), 0, weights.dtype)[-1]


def histogram(a: array, bins: any = 10, range: any = None, density: bool = None, weights: array = None):
    """np.histogram

    The counts and the edges. `bins` is a number of equal bins, or else their edges, which take no weights.
    """
    if isinstance(bins, (str, float, np.floating)):
        raise ValueError("bins must be a whole number, or a vector of edges")
    if weights is not None and (weights.shape != a.shape or np.ndim(bins) > 0):
        raise ValueError("weights must have the array's shape, and need a number of equal bins")
    values = a.astype(np.uint8).ravel() if a.dtype == bool else a.ravel()
    edges, bins_of = _given_bins(np.asarray(bins)) if np.ndim(bins) else _even_bins(values, int(bins), range)
    empty = np.zeros(edges.size - 1, np.int64)
    if weights is not None:
        counts = _weights_in_bins(bins_of(values), weights.ravel(), empty.size)
    elif values.dtype.kind == "u" and values.size > 4 * 256**values.itemsize:
        levels = np.arange(256**values.itemsize).astype(values.dtype)
        counts = core.scatter(empty, bins_of(levels), np.bincount(values, minlength=levels.size), "add")
    else:
        counts = core.scatter(empty, bins_of(values), 1, "add")
    return counts / np.diff(edges).astype(np.float64) / counts.sum() if density else counts, edges
