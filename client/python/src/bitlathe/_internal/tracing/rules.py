"""The rule for each NumPy function and method."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bitlathe._internal.tracing import buffers, indexing, movement, stand_ins, ufuncs, views
from bitlathe._internal.tracing.array import Traced
from bitlathe._internal.tracing.views import lift

Rule = Callable[..., Any]


def _one_or_all(values: tuple[Any, ...]) -> Any:
    """Methods take a shape, or axes, as one argument or as several."""
    return values[0] if len(values) == 1 else values or None


def _blank_like(fill: int) -> Rule:
    return lambda a, *args, **kwargs: views.full_like(a, fill, *args, **kwargs)


def _blank(fill: int) -> Rule:
    return lambda shape, dtype=float, order="C": _full(shape, fill, np.dtype(dtype), order)


def _full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Traced:
    dtype = lift(fill_value).dtype if dtype is None else dtype
    layout = stand_ins.dense(views.as_shape(shape), np.dtype(dtype))
    return views.full_like(layout, fill_value, order=order)


def _sum(
    a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False, initial: Any = None
) -> Traced:
    return ufuncs.reduce(np.add, a, axis, dtype, out, keepdims, initial)


def _untyped_reduction(ufunc: np.ufunc) -> Rule:
    return lambda a, axis=None, out=None, keepdims=False, initial=None: ufuncs.reduce(
        ufunc, a, axis, None, out, keepdims, initial
    )


def _on_sizes(function: Rule) -> Rule:
    """For a function whose every argument decides a shape."""

    def size(value: Any) -> Any:
        if type(value) is not Traced:
            return value
        return value.concrete(f"np.{function.__name__}", "pass Python numbers", small_inputs_will_do=True)

    return lambda *args, **kwargs: function(*map(size, args), **{k: size(v) for k, v in kwargs.items()})


def _on_shadows(function: Rule) -> Rule:
    """For a function that reads no elements."""
    return lambda *args, **kwargs: function(*(a.shadow if type(a) is Traced else a for a in args), **kwargs)


def _with_methods(rules: dict[str, Rule]) -> dict[Any, Rule]:
    return {getattr(owner, name): rule for name, rule in rules.items() for owner in (np, np.ndarray)}


# These answer for known arrays too, so that the views of a buffer are on record before it is written.
VIEWS: dict[Any, Rule] = {
    **_with_methods({"ravel": views.ravel, "squeeze": views.squeeze, "swapaxes": views.swapaxes}),
    operator.getitem: indexing.getitem,
    np.array: views.array,
    np.asarray: views.asarray,
    np.asanyarray: views.asarray,
    np.ascontiguousarray: lambda a, dtype=None: views.array(a, dtype, copy=None, order="C", ndmin=1),
    np.asfortranarray: lambda a, dtype=None: views.array(a, dtype, copy=None, order="F", ndmin=1),
    np.broadcast_to: views.broadcast_to,
    np.frombuffer: buffers.frombuffer,
    np.reshape: lambda a, shape=None, order="C", *, newshape=None, copy=None: views.reshape(
        a, newshape if shape is None else shape, order, copy=copy
    ),
    np.transpose: views.transpose,
    np.ndarray.reshape: lambda a, *shape, **kwargs: views.reshape(a, _one_or_all(shape), **kwargs),
    np.ndarray.transpose: lambda a, *axes: views.transpose(a, _one_or_all(axes)),
    np.ndarray.view: views.view,
}

# NumPy writes these in Python, in terms of the others, so their own code is traced. The first may give views.
_COMPOSITE_VIEWS = """
    array_split atleast_1d atleast_2d atleast_3d dsplit expand_dims flip fliplr flipud hsplit matrix_transpose
    moveaxis rollaxis rot90 split unstack vsplit"""
_COMPOSITE_COPIES = "append column_stack diff dstack hstack stack tile vstack"
COMPOSITE_VIEWS = {getattr(np, name) for name in _COMPOSITE_VIEWS.split()}
COMPOSITES = COMPOSITE_VIEWS | {getattr(np, name) for name in _COMPOSITE_COPIES.split()}

_DESCRIPTIONS = (np.shape, np.ndim, np.size, np.result_type, np.can_cast, np.iscomplexobj, np.isrealobj)

RULES: dict[Any, Rule] = {
    **VIEWS,
    **{ufunc: partial(ufuncs.elementwise, ufunc) for ufunc in ufuncs.ELEMENTWISE},
    **{ufunc.reduce: partial(ufuncs.reduce, ufunc) for ufunc in ufuncs.REDUCTIONS},
    **{function: _on_shadows(function) for function in _DESCRIPTIONS},
    **_with_methods(
        {
            "all": _untyped_reduction(np.logical_and),
            "any": _untyped_reduction(np.logical_or),
            "argmax": partial(ufuncs.extreme_position, np.argmax),
            "argmin": partial(ufuncs.extreme_position, np.argmin),
            "astype": views.astype,
            "clip": ufuncs.clip,
            "cumsum": ufuncs.cumsum,
            "max": _untyped_reduction(np.maximum),
            "min": _untyped_reduction(np.minimum),
            "repeat": movement.repeat,
            "round": ufuncs.round_,
            "sum": _sum,
            "take": movement.take,
        }
    ),
    operator.setitem: indexing.setitem,
    np.add.accumulate: lambda array, axis=0, dtype=None, out=None: ufuncs.cumsum(array, axis, dtype, out),
    np.amax: _untyped_reduction(np.maximum),
    np.amin: _untyped_reduction(np.minimum),
    np.arange: _on_sizes(np.arange),
    np.around: ufuncs.round_,
    np.concatenate: movement.concatenate,
    np.copy: lambda a, order="K", subok=False: views.array(a, order=order),
    np.copyto: ufuncs.copyto,
    np.count_nonzero: ufuncs.count_nonzero,
    np.empty: _blank(0),
    np.empty_like: _blank_like(0),
    np.full: _full,
    np.full_like: views.full_like,
    np.isscalar: lambda element: element.is_scalar,
    np.ones: _blank(1),
    np.ones_like: _blank_like(1),
    np.packbits: movement.packbits,
    np.pad: movement.pad,
    np.ptp: lambda a, axis=None, keepdims=False: np.subtract(
        *(f(a, axis, keepdims=keepdims) for f in (np.max, np.min))
    ),
    np.roll: movement.roll,
    np.take_along_axis: movement.take_along_axis,
    np.unpackbits: movement.unpackbits,
    np.where: ufuncs.where,
    np.zeros: _blank(0),
    np.zeros_like: _blank_like(0),
    np.ndarray.byteswap: views.byteswap,
    np.ndarray.copy: views.copy,
    np.ndarray.fill: lambda a, value: indexing.assign(lift(a), value),
    np.ndarray.flatten: lambda a, order="C": views.copy(views.ravel(a, order)),
    np.ndarray.item: lambda a, *args: a.concrete("`.item()`", "keep it as an array").item(*args),
    np.ndarray.setflags: _on_shadows(np.ndarray.setflags),
    np.ndarray.tobytes: buffers.tobytes,
    np.ndarray.tolist: lambda a: a.concrete("`.tolist()`", "keep it as an array").tolist(),
}
