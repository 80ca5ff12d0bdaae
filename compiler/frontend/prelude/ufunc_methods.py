"""Methods of ufuncs"""

import core
import numpy as np

_MOST_SLICES = 32


def _combiner(ufunc, dtype):
    """The core operation that can take the ufunc's place, if there is one."""
    rows = [
        (np.add, "add", "or"),
        (np.multiply, "mul", "and"),
        (np.minimum, "min", "and"),
        (np.maximum, "max", "or"),
        (np.bitwise_and, "and", "and"),
        (np.bitwise_or, "or", "or"),
        (np.bitwise_xor, "xor", "xor"),
        (np.logical_and, None, "and"),
        (np.logical_or, None, "or"),
        (np.logical_xor, None, "xor"),
        (np.not_equal, None, "xor"),
    ]
    found = [
        on_bools if dtype == bool else on_numbers for name, on_numbers, on_bools in rows if name == ufunc
    ]
    return found[0] if found else None


def _result_type(ufunc, first, second):
    return ufunc(np.empty(0, first), np.empty(0, second)).dtype


def _terms(ufunc, array, axis, dtype, out):
    """The array in the type to work in, and the axis counted from the front."""
    if not -array.ndim <= axis < array.ndim:
        raise ValueError(f"axis {axis} is out of bounds for the array")
    if ufunc in (np.equal, np.not_equal) and (dtype or array.dtype) != bool:
        raise ValueError("only bools can be compared in turn")
    if dtype is None:
        widens = ufunc in (np.add, np.multiply)
        dtype = (
            np.sum(np.empty(0, array.dtype)).dtype
            if widens
            else _result_type(ufunc, array.dtype, array.dtype)
        )
    if _result_type(ufunc, dtype, dtype) != dtype:
        raise ValueError("the function cannot work in this dtype")
    if out is not None and out.dtype != dtype:
        raise ValueError("out= must have the result's type: give it as dtype= too")
    return array.astype(dtype), axis % array.ndim


def _delivered(result, like, out):
    if out is not None and out.shape != result.shape:
        raise ValueError("out= must have the result's shape")
    target = np.empty_like(like, shape=result.shape) if out is None else out
    target[...] = result
    return target


def _accumulated(ufunc, terms, axis):
    combine = _combiner(ufunc, terms.dtype)
    if combine is not None:
        return core.scan(terms, combine, axis)
    if terms.shape[axis] == 0:
        return terms
    if ufunc == np.subtract:
        first, rest = np.split(terms, [1], axis)
        return core.scan(np.concatenate([first, -rest], axis), "add", axis)
    totals = []
    for term in np.moveaxis(terms, axis, 0):
        totals.append(ufunc(totals[-1], term) if totals else term)
    return np.stack(totals, axis)


def accumulate(ufunc, array: array, axis: int = 0, dtype: dtype = None, out: out = None):
    """np.add.accumulate np.subtract.accumulate np.multiply.accumulate np.minimum.accumulate
    np.maximum.accumulate np.bitwise_and.accumulate np.bitwise_or.accumulate np.bitwise_xor.accumulate
    np.logical_and.accumulate np.logical_or.accumulate np.logical_xor.accumulate np.not_equal.accumulate

    In sequence along the axis. Sums and products have the types of `np.sum`.
    """
    if ufunc == np.add and array.ndim > 0:
        return np.cumsum(array, axis, dtype, out)
    terms, axis = _terms(ufunc, array, axis, dtype, out)
    return _delivered(_accumulated(ufunc, terms, axis), terms, out)


def accumulate_unrolled(ufunc, array: array, axis: int = 0, dtype: dtype = None, out: out = None):
    """np.divide.accumulate np.floor_divide.accumulate np.remainder.accumulate np.fmod.accumulate
    np.left_shift.accumulate np.right_shift.accumulate np.copysign.accumulate

    Likewise, but unrolled, so the axis must be short.
    """
    return accumulate(ufunc, array, axis, dtype, out)


def cumprod(a: array, axis: axis = None, dtype: dtype = None, out: out = None):
    """np.cumprod .cumprod

    `np.multiply.accumulate`, of the flattened array if there is no axis.
    """
    return np.multiply.accumulate(a.ravel() if axis is None else a, axis or 0, dtype, out)


def _reduced(ufunc, rows):
    """Along the last axis. A float sum adds the others, pairwise, to the first."""
    if rows.shape[-1] == 1:
        return rows[..., 0]
    if ufunc == np.add and rows.dtype.kind == "f" and rows.dtype.name != "bfloat16":
        wide = rows.astype(np.promote_types(rows.dtype, np.float32), order="C")
        return (wide[..., 0] + np.sum(wide[..., 1:].copy(), -1, initial=-0.0)).astype(rows.dtype)
    if rows.dtype.kind == "f" or ufunc == np.subtract:
        return _accumulated(ufunc, rows, rows.ndim - 1)[..., -1]
    return ufunc.reduce(rows, -1, rows.dtype)


def reduceat(ufunc, array: array, indices: any, axis: int = 0, dtype: dtype = None, out: out = None):
    """np.add.reduceat np.subtract.reduceat np.multiply.reduceat np.minimum.reduceat np.maximum.reduceat
    np.bitwise_and.reduceat np.bitwise_or.reduceat np.bitwise_xor.reduceat np.logical_and.reduceat
    np.logical_or.reduceat np.logical_xor.reduceat

    An index out of range fails the request. For a float sum, the indices must be known as shapes are.
    A `float16` product or difference is refused.
    """
    terms, axis = _terms(ufunc, array, axis, dtype, out)
    rows, extent = np.moveaxis(terms, axis, -1), terms.shape[axis]
    starts = indices if isinstance(indices, np.ndarray) else np.asarray(indices, np.int64)
    if starts.ndim != 1 or not np.can_cast(starts.dtype, np.int64):
        raise ValueError("the indices must be a vector of integers that int64 holds")
    if terms.dtype == np.float16 and ufunc in (np.multiply, np.subtract):
        raise ValueError("NumPy rounds float16 at points that vary: give dtype=np.float32")
    starts = core.require(starts.astype(np.int64), 0, extent - 1, "index {} is out of bounds in reduceat")
    lengths = np.maximum(np.diff(starts, append=extent), 1)
    is_few = core.is_constant(starts) and starts.size <= _MOST_SLICES
    if starts.size == 0:
        totals = rows[..., :0]
    elif is_few or (ufunc == np.add and terms.dtype.kind == "f"):
        runs = zip(starts.tolist(), lengths.tolist(), strict=True)
        totals = np.stack([_reduced(ufunc, rows[..., start : start + length]) for start, length in runs], -1)
    else:
        # Each element but a run's first is scattered to the run's total.
        runs = core.positions(lengths - 1)
        offsets = starts + lengths - np.cumsum(lengths - 1)
        others = np.take(rows, np.arange(runs.size) + offsets[runs], -1, mode="clip")
        others, ufunc = (-others, np.add) if ufunc == np.subtract else (others, ufunc)
        places = np.broadcast_to(runs, others.shape)
        totals = core.scatter(rows[..., starts], places, others, _combiner(ufunc, terms.dtype), -1)
    return _delivered(np.moveaxis(totals, -1, axis), terms, out)


def _may_convert_first(ufunc, values, dtype):
    """Whether working in a wider type, and storing the result as `dtype` each time, changes nothing."""
    kinds = dtype.kind, _result_type(ufunc, dtype, values.dtype).kind
    compares = ufunc in (np.minimum, np.maximum)
    if kinds == ("f", "f") and compares:
        return True  # Rounding keeps order.
    if kinds[0] in "iu" and kinds[1] in "iu" and not compares:
        return True  # The low bits of the result depend only on the low bits of the operands.
    # One operation in twice the precision, rounded again, is as good as rounded once.
    is_alike = kinds == ("f", "f") or "f" not in kinds
    return is_alike and dtype != bool and core.is_constant(values) and np.all(values.astype(dtype) == values)


def at(ufunc, a: out, indices: any, b: array):
    """np.add.at np.subtract.at np.multiply.at np.minimum.at np.maximum.at np.bitwise_and.at np.bitwise_or.at
    np.bitwise_xor.at np.logical_and.at np.logical_or.at np.logical_xor.at

    In place, one index after another. Values that would make NumPy round or wrap in another way than the
    array's own type does are refused.
    """
    dtype = np.result_type(a.dtype)
    is_exact = _result_type(ufunc, dtype, b.dtype) == dtype or _may_convert_first(ufunc, b, dtype)
    values = b.astype(dtype)
    values, ufunc = (-values, np.add) if ufunc == np.subtract else (values, ufunc)
    if not is_exact or _combiner(ufunc, dtype) is None:
        raise ValueError("NumPy would work in another type than the array's: convert with astype")
    core.combine_at(a, indices, values, _combiner(ufunc, dtype))
