"""Order"""

import core
import numpy as np

import bitlathe as bl

_LONGEST_NETWORK = 9
_LONGEST_LINEAR_SEARCH = 16


def _precedes(a, b):
    """`a < b`, with NaN above every number."""
    return (a < b) | (np.isnan(b) & ~np.isnan(a)) if a.dtype.kind == "f" else a < b


def _in_order(a, b):
    if a.dtype.kind != "f":
        return np.minimum(a, b), np.maximum(a, b)
    swaps = _precedes(b, a)
    return np.where(swaps, b, a), np.where(swaps, a, b)


def _sorted(a, axis):
    rows = np.moveaxis(a, axis, -1)
    length = rows.shape[-1]
    if not 0 < length <= _LONGEST_NETWORK:
        return bl.top_k(a, length, axis, largest=False)[0]
    # A network fuses and vectorises. This one exchanges only neighbours, so it is stable.
    columns = list(np.moveaxis(a, axis, 0))
    for turn in range(length):
        for i in range(turn % 2, length - 1, 2):
            columns[i], columns[i + 1] = _in_order(columns[i], columns[i + 1])
    return np.stack(columns, axis)


def _check_options(kind, order, stable=None):
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError(f"'{kind}' is not a kind of sort")
    if kind is not None and stable is not None:
        raise ValueError("give kind or stable, but not both")
    if order is not None:
        raise ValueError("order= is not supported: use np.argsort of the field")


def sort(a: array, axis: int | None = -1, kind: str = None, order: any = None, stable: bool = None):
    """np.sort

    Every kind is stable, and NaN comes last. If only the first few are used, it is a top-k.
    """
    _check_options(kind, order, stable)
    if axis is None:
        a, axis = a.ravel(), 0
    result = np.empty_like(a)
    result[...] = _sorted(a, axis)
    return result


def sort_in_place(a: out, axis: int = -1, kind: str = None, order: any = None, stable: bool = None):
    """.sort

    The same, in place.
    """
    a[...] = np.sort(a, axis, kind, order, stable)


def argsort(a: array, axis: int | None = -1, kind: str = None, order: any = None, stable: bool = None):
    """np.argsort .argsort

    Likewise, as `int64` positions.
    """
    _check_options(kind, order, stable)
    if axis is None or a.ndim == 0:
        a, axis = a.ravel(), axis or 0
    return bl.top_k(a, np.size(a, axis), axis, largest=False)[1]


def _check_partition(a, kth, axis, kind):
    if kind != "introselect":
        raise ValueError("the only kind is 'introselect'")
    length = np.size(a, axis)
    for k in kth:
        if a.size > 0 and not -length <= k < length:
            raise ValueError(f"kth {k} is out of bounds for an axis with size {length}")


def partition(a: array, kth: ints, axis: int | None = -1, kind: str = "introselect", order: any = None):
    """np.partition

    `np.sort`, which is one of the orders that NumPy allows.
    """
    _check_partition(a, kth, axis, kind)
    return np.sort(a, axis, order=order)


def partition_in_place(a: out, kth: ints, axis: int = -1, kind: str = "introselect", order: any = None):
    """.partition

    The same, in place.
    """
    a[...] = np.partition(a, kth, axis, kind, order)


def argpartition(a: array, kth: ints, axis: int | None = -1, kind: str = "introselect", order: any = None):
    """np.argpartition .argpartition

    Likewise, `np.argsort`.
    """
    _check_partition(np.atleast_1d(a), kth, axis, kind)
    return np.argsort(a, axis, order=order)


def median(
    a: array, axis: axes = None, out: out = None, overwrite_input: bool = False, keepdims: bool = False
):
    """np.median

    The mean of the middle one or two, or NaN if there is one. The input is never overwritten.
    """
    axes = tuple(range(a.ndim)) if axis is None else axis
    if len(axes) == 1:
        rows, along = a, axes[0]
    else:
        along = a.ndim - len(axes)
        rows = np.moveaxis(a, axes, range(along, a.ndim))
        rows = rows.reshape(*rows.shape[:along], int(np.prod(rows.shape[along:])))
    length = rows.shape[along]
    middle = (*[slice(None)] * along, slice(max(length - 1, 0) // 2, length // 2 + 1))
    result = np.mean(np.sort(rows, along)[middle], along)
    if a.dtype.kind == "f":
        result = +np.where(np.isnan(rows).any(along), np.nan, result)
    if keepdims:
        result = np.expand_dims(result, axes)
    if out is None:
        return result
    if out.shape != result.shape or out.dtype != result.dtype:
        raise ValueError("out= must have the result's type and shape")
    out[...] = result
    return out


def _by_table(function, x):
    """An elementwise function. Many narrow integers look its answers up."""
    if x.dtype.kind != "u" or x.size <= 4 * 256**x.itemsize:
        return function(x)
    return np.take(function(np.arange(256**x.itemsize).astype(x.dtype)), x)


def _count_before(table, values, side):
    """How many of a sorted vector's elements lie before each value."""
    common = np.result_type(table, values)
    table, values = table.astype(common), values.astype(common)

    def lies_before(entry):
        return _precedes(entry, values) if side == "left" else ~_precedes(values, entry)

    if table.size <= _LONGEST_LINEAR_SEARCH:
        return sum([lies_before(entry) for entry in table], np.zeros(values.shape, np.uint8))
    count = np.zeros(values.shape, np.int32 if table.size < 2**30 else np.int64)
    for bit in reversed(range(table.size.bit_length())):
        further = count + (1 << bit)
        holds = (further <= table.size) & lies_before(np.take(table, further - 1, mode="clip"))
        count = np.where(holds, further, count)
    return count


def searchsorted(a: array, v: array, side: str = "left", sorter: array = None):
    """np.searchsorted .searchsorted

    A table that is not sorted fails the request, since NumPy's answer would depend on how it searches.
    """
    if a.ndim != 1 or (sorter is not None and sorter.shape != a.shape):
        raise ValueError("the table must be a vector, with a sorter of its own length if any")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not '{side}'")
    if sorter is not None:
        a = np.take(a, core.require(sorter, 0, a.size - 1, "the sorter's index {} is out of range"))
    descents = np.count_nonzero(_precedes(a[1:], a[:-1]))
    core.require(descents, 0, 0, "the table is not sorted: it descends in {} places")
    return _by_table(lambda values: _count_before(a, values, side), v).astype(np.int64, order="C")[()]


def digitize(x: array, bins: array, right: bool = False):
    """np.digitize

    The bins increase or decrease. If they do neither, or have a NaN, the request fails.
    """
    if bins.ndim != 1:
        raise ValueError("the bins must be a vector")
    side = "left" if right else "right"
    core.require(np.count_nonzero(np.isnan(bins)), 0, 0, "{} of the bins are NaN")
    if bins.size < 2:
        return np.searchsorted(bins, x, side)
    decreases = bins[0].astype(np.float64) > bins[-1].astype(np.float64)
    found = np.searchsorted(np.where(decreases, bins[::-1], bins), x, side)
    return +np.where(decreases, bins.size - found, found)


def _is_among(values, candidates):
    if candidates.size <= _LONGEST_LINEAR_SEARCH:
        return sum([values == candidate for candidate in candidates], np.zeros(values.shape, bool))
    table = np.sort(candidates)
    return np.take(table, _count_before(table, values, "left"), mode="clip") == values


def isin(element: array, test_elements: array, assume_unique: bool = False, invert: bool = False):
    """np.isin

    NaN is in nothing. NumPy may compare `uint64` and signed integers as floats, so these mix only if
    the candidates are constants below 2**53.
    """
    kinds = element.dtype.kind + test_elements.dtype.kind
    may_round = kinds in ("iu", "ui") and np.result_type(element, test_elements).kind == "f"
    if may_round and not (core.is_constant(test_elements) and np.all(np.abs(test_elements * 1.0) < 2**53)):
        raise ValueError("convert uint64 and signed integers to one type")
    found = _by_table(lambda values: _is_among(values, test_elements.ravel()), element)
    return np.array(~found if invert else found, order="C")
