"""Functions whose results have sizes that come from the data. Python needs those, so they run at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.tape import Call
from bitlathe._internal.engines.engine import SMALL_INPUT
from bitlathe._internal.tracing import constants, kinds, steps, views
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_INDEX = np.dtype(np.intp)


def _array(trace: Trace, value: Any) -> np.ndarray:
    array: np.ndarray = steps.operands_in(trace, steps.as_operand(trace, value))
    if type(array) not in kinds.ARRAYS or not array.ndim or not array.size:
        raise NotCompiled("this is compiled for arrays that have elements along some axis")
    return array


def _counts(trace: Trace, value: Any) -> np.ndarray:
    counts = _array(trace, value)
    if not np.can_cast(counts.dtype, _INDEX):
        raise NotCompiled("these counts are not compiled; convert them to int64")
    return counts


def _now(trace: Trace, function: Any, name: str, dtypes: list[np.dtype], *args: Any) -> Any:
    arrays = steps.compute_now(trace, function, args, lambda given: Call(name, given), dtypes)
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def _rows_of_indices(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.argwhere(array))


def nonzero(trace: Trace, a: Any) -> tuple[np.ndarray, ...]:
    """As NumPy's, they are the columns of one array."""
    rows = _now(trace, _rows_of_indices, "np.argwhere", [_INDEX], _array(trace, a))
    return tuple(views.index(trace, rows, (slice(None), axis)) for axis in range(rows.shape[1]))


def _argwhere(trace: Trace, a: Any) -> np.ndarray:
    def describe(args: tuple[Any, ...]) -> Call:
        return Call("np.transpose", (Call("np.argwhere", args),))

    (columns,) = steps.compute_now(
        trace, lambda it: np.stack(np.nonzero(it)), (_array(trace, a),), describe, [_INDEX]
    )
    return views.add(trace, columns, columns.T, np.transpose)


def _flatnonzero(trace: Trace, a: Any) -> Any:
    return _now(trace, np.flatnonzero, "np.flatnonzero", [_INDEX], _array(trace, a))


def _plain_array(trace: Trace, value: Any) -> np.ndarray:
    """One whose class the result would have."""
    if type(array := _array(trace, value)) is not np.ndarray:
        raise NotCompiled("this is not compiled for a memory map; pass np.asarray of it")
    return array


def _compress(trace: Trace, condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    if out is not None:
        raise NotCompiled("this `out` is not compiled")
    a, axis = _plain_array(trace, a), constants.known(trace, axis)
    return _now(trace, np.compress, "np.compress", [a.dtype], _array(trace, condition), a, axis)


def _extract(trace: Trace, condition: Any, arr: Any) -> Any:
    arr = _plain_array(trace, arr)
    return _now(trace, np.extract, "np.extract", [arr.dtype], _array(trace, condition), arr)


def _repeat(trace: Trace, a: Any, repeats: Any, axis: Any = None) -> Any:
    a, axis = _plain_array(trace, a), constants.known(trace, axis)
    return _now(trace, np.repeat, "np.repeat", [a.dtype], a, _counts(trace, repeats), axis)


def _delete(trace: Trace, arr: Any, obj: Any, axis: Any = None) -> Any:
    arr, axis = _plain_array(trace, arr), constants.known(trace, axis)
    if arr.ndim > 1 and axis is not None and not arr.flags.c_contiguous:
        raise NotCompiled("this is compiled for row-major arrays")
    return _now(trace, np.delete, "np.delete", [arr.dtype], arr, _array(trace, obj), axis)


def _bincount(trace: Trace, x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    x, least = _counts(trace, x), constants.known(trace, minlength)
    if weights is not None and not np.can_cast((weights := _array(trace, weights)).dtype, np.float64):
        raise NotCompiled("the weights must be real", is_an_error=True)
    if type(least) is int and x.dtype.kind == "u" and 256**x.itemsize <= least:
        return steps.compute(
            trace, np.bincount, (x, weights, least), {}, lambda args, *_: Call("np.bincount", args)
        )
    dtype = _INDEX if weights is None else np.dtype(np.float64)
    return _now(trace, np.bincount, "np.bincount", [dtype], x, weights, least)


def _unique(trace: Trace, ar: Any, **options: Any) -> Any:
    array, options = _plain_array(trace, ar), constants.known(trace, options)
    if array.dtype.kind not in "biu":
        raise NotCompiled("NumPy chooses among equal floats in its own way; use their bits")
    wanted = [bool(options.get(f"return_{name}")) for name in ("index", "inverse", "counts")]
    return _now(trace, np.unique, "np.unique", [array.dtype, *[_INDEX] * sum(wanted)], array, *wanted)


def _array_equal(trace: Trace, a1: Any, a2: Any, equal_nan: Any = False) -> bool:
    """It gives Python's own bool, so it too cannot be put off."""
    args = _array(trace, a1), _array(trace, a2), bool(constants.known(trace, equal_nan))
    return bool(
        _now(trace, lambda *it: np.array(np.array_equal(*it)), "np.array_equal", [np.dtype(bool)], *args)
    )


_HANDLERS: dict[str, Callable[..., Any]] = {
    "array_equal": _array_equal,
    "nonzero": nonzero,
    "argwhere": _argwhere,
    "flatnonzero": _flatnonzero,
    "compress": _compress,
    "extract": _extract,
    "bincount": _bincount,
    "unique": _unique,
}


def handler(trace: Trace, name: str, arguments: dict[str, Any]) -> Callable[..., Any] | None:
    name = name.rpartition(".")[2]
    if name == "where" and len(arguments) == 1:
        return lambda trace, **given: nonzero(trace, given["condition"])
    if (
        name == "delete"
        and type(gone := arguments["obj"]) in kinds.ARRAYS
        and gone.size > 1
        and trace.is_data(gone)
    ):
        return _delete
    if name == "repeat" and trace.is_data(counts := arguments["repeats"]):
        is_small = type(counts) not in kinds.ARRAYS or counts.size <= SMALL_INPUT
        return None if is_small and trace.tape.find(counts) is None else _repeat
    return _HANDLERS.get(name)
