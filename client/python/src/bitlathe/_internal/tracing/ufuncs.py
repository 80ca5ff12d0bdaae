"""The rules for elementwise functions and reductions."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from bitlathe._internal.tracing import indexing, stand_ins
from bitlathe._internal.tracing.array import Traced, computed_like, foreign_write, is_traced
from bitlathe._internal.tracing.graph import active_graph, add, integers, type_number
from bitlathe._internal.tracing.location import refusal
from bitlathe._internal.tracing.views import astype, lift, ravel

_COMPARISONS = "equal not_equal less less_equal greater greater_equal"
_NAMES = f"""
    negative positive absolute invert logical_not floor ceil trunc rint sqrt square sign signbit isnan isinf
    isfinite bitwise_count add subtract multiply divide floor_divide remainder divmod power minimum maximum
    bitwise_and bitwise_or bitwise_xor left_shift right_shift logical_and logical_or logical_xor copysign
    {_COMPARISONS}"""
ELEMENTWISE = [getattr(np, name) for name in _NAMES.split()]

# The ufuncs that reduce, and the protocol's names for their reductions.
REDUCTIONS: dict[np.ufunc, str] = {
    np.add: "SUM",
    np.minimum: "MIN",
    np.maximum: "MAX",
    np.logical_or: "ANY",
    np.logical_and: "ALL",
    np.bitwise_and: "BITWISE_AND",
    np.bitwise_or: "BITWISE_OR",
    np.bitwise_xor: "BITWISE_XOR",
}


def _weak_or_array(value: Any) -> Any:
    return value if type(value) in (bool, int, float) else lift(value)


def _small(value: Any) -> Any:
    return stand_ins.miniature(value.shadow) if is_traced(value) else value


def _broadcast_shape(values: list[Any]) -> tuple[int, ...]:
    return np.broadcast_shapes(*(value.shape for value in values if is_traced(value)))


def operand(value: Any) -> dict[str, Any]:
    """An Operand."""
    if is_traced(value):
        return {"node": value.read()}
    if type(value) is bool:
        return {"boolean": value}
    if type(value) is int and -(2**63) <= value < 2**64:
        return {"integer" if value < 2**63 else "large_integer": value}
    return {"real": float(value)}


def _optional_type(dtype: Any) -> int | None:
    return None if dtype is None else type_number(np.dtype(dtype))


def deliver(result: Traced, out: Any, casting: Any = "same_kind", where: Any = True) -> Traced:
    """Handles `out=`."""
    if out is None:
        return result
    if not is_traced(out):
        raise foreign_write()
    if not stand_ins.predict(_can_cast, result.dtype, out.dtype, casting):
        raise TypeError(f"cannot cast {result.dtype} to {out.dtype} with the casting rule {casting!r}")
    indexing.assign(out, result, where)
    return out


def _can_cast(source: np.dtype, target: np.dtype, casting: Any) -> np.bool_:
    return np.bool_(np.can_cast(source, target, casting))


def elementwise(
    ufunc: np.ufunc,
    *args: Any,
    out: Any = None,
    dtype: Any = None,
    casting: Any = "same_kind",
    where: Any = True,
    order: str = "K",
) -> Any:
    values = [_weak_or_array(value) for value in args[: ufunc.nin]]
    outs = args[ufunc.nin :] or (out if isinstance(out, tuple) else (out,) * ufunc.nout)
    if where is not True and any(target is None for target in outs):
        raise refusal("`where=` without `out=` leaves elements undefined; use np.where")
    shape, dtype = _broadcast_shape(values), None if dtype is None else np.dtype(dtype)
    models = stand_ins.predict(ufunc, *map(_small, values), dtype=dtype, casting=casting, order=order)
    if ufunc.__name__ in _COMPARISONS.split():
        dtype, values = None, [_comparable(value, other) for value, other in (values, values[::-1])]
    elif dtype is not None and casting == "unsafe":
        values = [astype(lift(value), dtype, copy=False) for value in values]

    name, fields = ufunc.__name__.upper(), {"dtype": _optional_type(dtype)}
    if ufunc.nin == 1:
        nodes = [add("unary", op=f"UNARY_OP_{name}", x=lift(values[0]).read(), **fields)]
    else:
        x, y = map(operand, values)
        nodes = active_graph().add_several(ufunc.nout, "binary", op=f"BINARY_OP_{name}", x=x, y=y, **fields)
    results = []
    for node, model, target in zip(nodes, models if ufunc.nout > 1 else [models], outs, strict=True):
        if target is not None and _broadcast_shape([*values, lift(target)]) != target.shape:
            raise ValueError(
                f"non-broadcastable output operand with shape {target.shape} for the shape {shape}"
            )
        results.append(deliver(computed_like(node, shape, model), target, casting, where))
    return tuple(results) if ufunc.nout > 1 else results[0]


def _comparable(value: Any, other: Any) -> Any:
    """An integer past 64 bits is beyond every element of an integer array."""
    is_huge = type(value) is int and not -(2**63) <= value < 2**64
    return (math.inf if value > 0 else -math.inf) if is_huge and other.dtype.kind in "iu" else value


def where(condition: Any, *choices: Any) -> Traced:
    if not choices:
        raise refusal("np.where(mask) gives a shape that depends on the data; use np.where(mask, a, b)")
    values = [lift(condition), *map(_weak_or_array, choices)]
    shape, model = _broadcast_shape(values), stand_ins.predict(np.where, *map(_small, values))
    node = add("where", condition=values[0].read(), x=operand(values[1]), y=operand(values[2]))
    return computed_like(node, shape, model)


def clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Traced:
    x = lift(a)
    given = {"min": min if a_min is None else a_min, "max": max if a_max is None else a_max}
    bounds = {name: _weak_or_array(bound) for name, bound in given.items() if bound is not None}
    if dtype is not None:
        x = astype(x, dtype, casting=casting, copy=False)
        bounds = {k: astype(b, dtype, casting=casting) if is_traced(b) else b for k, b in bounds.items()}
    shape = _broadcast_shape([x, *bounds.values()])
    model = stand_ins.predict(np.clip, _small(x), *(_small(bounds.get(name)) for name in given))
    node = add("clip", x=x.read(), **{name: operand(bound) for name, bound in bounds.items()})
    return deliver(computed_like(node, shape, model), out, casting)


def round_(a: Any, decimals: int = 0, out: Any = None) -> Traced:
    x = lift(a)
    model = stand_ins.predict(np.round, _small(x), int(decimals))
    return deliver(computed_like(add("round", x=x.read(), decimals=int(decimals)), x.shape, model), out)


def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    source = _weak_or_array(src)
    if is_traced(source):
        deliver(source, dst, casting, where)
    else:
        converted = np.empty((), dst.dtype)
        np.copyto(converted, source, casting)
        deliver(lift(converted), dst, casting, where)


def _reduced(name: str, x: Traced, axis: Any, keepdims: bool, model: Any, dtype: Any = None) -> Traced:
    axes = range(x.ndim) if axis is None or not x.ndim else normalize_axis_tuple(axis, x.ndim)
    shape = [1 if i in axes else extent for i, extent in enumerate(x.shape) if keepdims or i not in axes]
    listed = None if axis is None or not x.ndim else integers(axes)
    fields = {"axes": listed, "keep_dims": bool(keepdims), "dtype": _optional_type(dtype)}
    return computed_like(add("reduce", op=f"REDUCE_OP_{name}", x=x.read(), **fields), shape, model)


def _accumulator(ufunc: np.ufunc, x: Traced, dtype: Any, out: Any) -> np.dtype | None:
    """With `out=`, NumPy chooses the type to combine in from the output's too."""
    if dtype is not None or out is None:
        return None if dtype is None else np.dtype(dtype)
    return ufunc.resolve_dtypes((out.dtype, x.dtype, None), reduction=True, casting="unsafe")[0]


def reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
) -> Traced:
    x, name = lift(array), REDUCTIONS[ufunc]
    out = out[0] if isinstance(out, tuple) else out
    dtype = _accumulator(ufunc, x, dtype, out)
    start = {} if initial is None else {"initial": 0}
    model = stand_ins.predict(ufunc.reduce, _small(x), axis, dtype=dtype, keepdims=keepdims, **start)
    if dtype is not None and name in ("MIN", "MAX", "ANY", "ALL"):
        x, dtype = astype(x, dtype, copy=False), None
    result = _reduced(name, x, axis, keepdims, model, dtype)
    if initial is not None:
        first = astype(lift(initial, result.dtype), result.dtype)
        result = ufunc(first, result) if x.size else np.full_like(result, first)  # type: ignore[assignment]
    return deliver(result, out, "unsafe")


def extreme_position(
    function: Any, a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False
) -> Traced:
    """np.argmin and np.argmax."""
    x = lift(a)
    model = stand_ins.predict(function, _small(x), axis, keepdims=keepdims)
    return deliver(_reduced(function.__name__.upper(), x, axis, keepdims, model), out)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Traced:
    x = lift(a)
    model = np.asarray(np.count_nonzero(_small(x), axis, keepdims=keepdims), np.int64)[()]
    return _reduced("COUNT_NONZERO", x, axis, keepdims, model)


def cumsum(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Traced:
    x = lift(a)
    if axis is None or not x.ndim:
        x, axis = ravel(x), axis or 0
    dtype = _accumulator(np.add, x, dtype, out)
    model = stand_ins.predict(np.cumsum, _small(x), axis, dtype=dtype)
    node = add("cumulative_sum", x=x.read(), axis=int(axis), dtype=_optional_type(dtype))
    return deliver(computed_like(node, x.shape, model), out, "unsafe")
