"""The rules that may give a view: reshaping, transposing, reinterpreting and converting."""

import operator
from typing import Any

import numpy as np

from bitlathe._internal import protocol, trees
from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.array import Traced, computed, foreign, is_traced, is_unknown, known
from bitlathe._internal.tracing.graph import Name, active_graph, add, integers, type_number
from bitlathe._internal.tracing.location import refusal


def lift(value: Any, dtype: Any = None) -> Traced:
    """Anything that NumPy takes for an array. `dtype` applies to the Python numbers in it."""
    if is_traced(value):
        return value
    if isinstance(value, np.ma.MaskedArray):
        raise refusal("masked arrays are not supported; use .filled() and the mask as two arrays")
    if isinstance(value, np.ndarray):
        return foreign(np.asarray(value))
    if not trees.is_sequence(value) or not any(map(is_unknown, trees.leaves(value))):
        return known(np.array(value, dtype))
    return np.stack([lift(item, dtype) for item in value])  # type: ignore[return-value]


def cast(x: Traced, dtype: np.dtype) -> Name:
    same = protocol.native(x.dtype) == protocol.native(dtype)
    return x.read() if same else add("cast", x=x.read(), dtype=type_number(dtype))


def _layout(x: Traced, order: str | None) -> list[int]:
    """The order of the axes in a copy."""
    axes, order = list(range(x.ndim)), (order or "K").upper()
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K' (got {order!r})")
    if order == "K":
        return axes if x.flags.c_contiguous else stand_ins.memory_order(x)
    return axes[::-1] if order == "F" or (order == "A" and x.flags.fnc) else axes


def astype(
    x: Traced, dtype: Any, order: str = "K", casting: Any = "unsafe", subok: bool = True, copy: Any = True
) -> Traced:
    dtype, order = np.dtype(dtype), (order or "K").upper()
    model = stand_ins.miniature(x.shadow).astype(dtype, casting=casting)
    is_laid_out = order == "K" or (x.flags.forc if order == "A" else x.flags[order])
    if not copy and dtype == x.dtype and is_laid_out:
        return x
    if x.is_known:
        result: Any = x.shadow.astype(dtype, order)  # type: ignore[call-overload]
        return known(result) if protocol.is_supported(model.dtype) else result
    return computed(cast(x, dtype), stand_ins.dense(x.shape, dtype, _layout(x, order)), x.is_scalar)


def copy(a: Traced, order: str = "C") -> Traced:
    return astype(a, a.dtype, order)


def array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: str = "K", subok: bool = False, ndmin: int = 0
) -> Traced:
    x = lift(object, dtype)
    if x.is_scalar:
        x = computed(x.read(), x.shadow)
    result = astype(x, x.dtype if dtype is None else dtype, order, copy=copy)
    if copy is False and result is not object:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    return result[(None,) * (ndmin - x.ndim)] if ndmin > x.ndim else result


def asarray(a: Any, dtype: Any = None, order: str = "K", *, device: Any = None, copy: Any = None) -> Traced:
    return array(a, dtype, copy=copy, order=order)


def typed_scalar(kind: type, value: Any) -> Traced:
    """np.uint16(value), which converts arrays too."""
    result = asarray(value, kind)
    return result if result.ndim else result[()]


def transpose(a: Traced, axes: Any = None) -> Traced:
    shadow = a.shadow.transpose(axes)
    order = range(a.ndim)[::-1] if axes is None else np.lib.array_utils.normalize_axis_tuple(axes, a.ndim)
    return a.viewed(
        shadow,
        lambda whole: add("transpose", x=whole, axes=integers(order)),
        lambda _, part: add("transpose", x=part, axes=integers(np.argsort(order))),
    )


def swapaxes(a: Traced, axis1: int, axis2: int) -> Traced:
    a.shadow.swapaxes(axis1, axis2)
    axes = list(range(a.ndim))
    axes[axis1], axes[axis2] = axes[axis2], axes[axis1]
    return transpose(a, axes)


def _reshaped(a: Traced, shadow: np.ndarray) -> Traced:
    before, after = integers(a.shape), integers(shadow.shape)
    return a.viewed(
        shadow,
        lambda whole: add("reshape", x=whole, shape=after),
        lambda _, part: add("reshape", x=part, shape=before),
    )


def as_shape(shape: Any) -> tuple[int, ...]:
    is_one = shape.ndim == 0 if hasattr(shape, "ndim") else not np.iterable(shape)
    return tuple(map(operator.index, [shape] if is_one else shape))


def reshape(a: Traced, shape: Any, order: str | None = "C", *, copy: bool | None = None) -> Traced:
    shape = np.broadcast_to(False, a.shape).reshape(as_shape(shape), order=order).shape  # type: ignore
    if order in ("F", "f") or (order in ("A", "a") and a.flags.fnc):
        return reshape(a.T, shape[::-1], copy=copy).T
    if not copy and not a.is_scalar:
        try:
            return _reshaped(a, a.shadow.reshape(shape, copy=False))
        except ValueError:
            if copy is False:
                raise
    a = array(a, order="C")
    return _reshaped(a, a.shadow.reshape(shape))


def ravel(a: Traced, order: str | None = "C") -> Traced:
    return reshape(asarray(transpose(a, _layout(a, order or "C")), order="C"), -1)


def squeeze(a: Traced, axis: Any = None) -> Traced:
    return _reshaped(a, a.shadow.squeeze(axis))


def broadcast_to(array: Any, shape: Any, subok: bool = False) -> Traced:
    def write(whole: Name, part: Name) -> Name:
        raise refusal("cannot write to a broadcast array; .copy() it first")

    x = lift(array)
    shadow = np.broadcast_to(x.shadow, as_shape(shape))
    return x.viewed(shadow, lambda whole: add("broadcast_to", x=whole, shape=integers(shadow.shape)), write)


def _reinterpret(value: Name, source: np.dtype, target: np.dtype) -> Name:
    graph = active_graph()
    stored = graph.swap_if_big_endian(value, source)
    return graph.swap_if_big_endian(add("view", x=stored, dtype=type_number(target)), target)


def view(a: Traced, dtype: Any = None, type: Any = None) -> Any:
    source = a.dtype
    target = source if dtype is None or dtype is np.ndarray else np.dtype(dtype)
    if a.is_known and (type is not None or not protocol.is_supported(target)):
        return np.asarray(a).view(target, type or np.ndarray)
    type_number(target)
    if type not in (None, np.ndarray):
        raise refusal("a traced array cannot become a subclass of ndarray; convert the result instead")
    if a.is_scalar:
        return view(array(a), target)[()]
    if target.itemsize != a.itemsize and a.ndim and a.shape[-1] > 1 and a.strides[-1] != a.itemsize:
        # NumPy refuses this, so there is no sharing to reproduce.
        a = copy(a)
        a.flags.writeable = False
    return a.viewed(
        a.shadow.view(target),
        lambda whole: _reinterpret(whole, source, target),
        lambda _, part: _reinterpret(part, target, source),
    )


def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "K", subok: bool = True, shape: Any = None
) -> Traced:
    """Known, unless the fill is not: it reads only the type and layout of `a`."""
    x = lift(a)
    shape = x.shape if shape is None else as_shape(shape)
    axes = _layout(x, order) if len(shape) == x.ndim else list(range(len(shape)))
    blank = np.zeros([shape[axis] for axis in axes], x.dtype if dtype is None else dtype)
    result: Any = known(blank.transpose(np.argsort(axes)))
    if not (type(fill_value) is int and fill_value == 0):  # Writing zeros would commit the pages.
        np.copyto(result, fill_value, casting="unsafe")
    return result


def byteswap(a: Traced, inplace: bool = False) -> Traced:
    swapped = add("unary", op="UNARY_OP_BYTESWAP", x=a.read())
    if not inplace:
        return computed(swapped, stand_ins.dense(a.shape, a.dtype, _layout(a, "A")), a.is_scalar)
    a.write(swapped)
    return a
