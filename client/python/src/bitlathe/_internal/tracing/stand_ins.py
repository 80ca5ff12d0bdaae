"""Lets NumPy say what a step's results will be, by taking the step on stand-ins for its operands."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal.arrays.layout import Layout, dense_strides, memory_order
from bitlathe._internal.tracing import kinds
from bitlathe._internal.tracing.pending import Scalar
from bitlathe._internal.tracing.trace import NotCompiled

_MOST_REMEMBERED = 8192
_Shape = tuple[int, ...]


class Prediction(NamedTuple):
    layouts: tuple[Layout, ...]
    are_scalars: tuple[bool, ...]
    container: type | None  # Of the results, if there are several.


class Views(NamedTuple):
    """The step's real result, which shares memory with its first operand."""

    result: Any


class Index(NamedTuple):
    """An operand whose stand-in has to be in range."""

    array: Any


_predictions: dict[Any, Prediction] = {}


def leaves(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def replace(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)(replace(item, change) for item in value)
    return change(value)


def _key(value: Any) -> Any:
    kind = type(value)
    if kind in kinds.ARRAYS:
        return Layout.of(value)
    if kind is Scalar:
        return value.home.dtype.type
    if kind is Index:
        return kind, _key(value.array)
    if kind in (tuple, list):
        return kind, *map(_key, value)
    if kind is slice:
        return kind, value.start, value.stop, value.step
    return kind if kinds.is_scalar(value) else (kind, value)


@functools.lru_cache(1024)
def _miniature(layout: Layout) -> np.ndarray:
    """At most two elements along each axis, in the same order in memory."""
    shape = tuple(min(extent, 2) for extent in layout.shape)
    strides = dense_strides(shape, layout.dtype.itemsize, memory_order(layout))
    strides = tuple(new if old else 0 for new, old in zip(strides, layout.strides, strict=True))
    zeros = np.zeros(2 ** len(shape), layout.dtype)
    return np.ndarray(shape, layout.dtype, zeros, 0, strides).view(layout.kind)


def _small(value: Any) -> Any:
    if type(value) is Index:
        return type(value.array)(0) if kinds.is_scalar(value.array) else _small(value.array)
    if type(value) is Scalar:
        return value.home.dtype.type(0)
    return _miniature(Layout.of(value)) if type(value) in kinds.ARRAYS else value


def _full_size(value: Any) -> Any:
    if type(value) is Index and type(value.array) in kinds.ARRAYS:
        return np.zeros_like(value.array)
    return value if type(value) in kinds.ARRAYS else _small(value)


def predict(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    shape: Callable[[], _Shape] | None,
) -> Prediction | Views:
    """`shape` gives the results' shape, where that is simple; small stand-ins then give the rest.

    Otherwise NumPy takes the step once at full size, on whatever the operands hold for now.
    """
    key = function, _key(args), tuple(kwargs), _key(tuple(kwargs.values()))
    if prediction := _predictions.get(key):
        return prediction
    try:
        with np.errstate(all="ignore"):
            outcome = _attempt(function, args, kwargs, _small, shape) if shape else None
            if not isinstance(outcome, Prediction):
                outcome = _attempt(function, args, kwargs, _full_size, None)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None
    if outcome is None:
        raise NotCompiled("this form of the call is not compiled")
    if isinstance(outcome, Prediction):
        if len(_predictions) >= _MOST_REMEMBERED:
            _predictions.clear()
        _predictions[key] = outcome
    return outcome


def _attempt(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    stand_in: Callable[[Any], Any],
    find_shape: Callable[[], _Shape] | None,
) -> Prediction | Views | None:
    args, kwargs = replace(args, stand_in), {name: replace(value, stand_in) for name, value in kwargs.items()}
    outcome = function(*args, **kwargs)
    container = type(outcome) if type(outcome) in (tuple, list) else None
    results = outcome if container else [outcome]
    operands = [it for it in leaves((args, tuple(kwargs.values()))) if type(it) in kinds.ARRAYS]
    if not all(isinstance(it, np.ndarray) or kinds.is_scalar(it) for it in results):
        return None
    shared = [[np.may_share_memory(it, operand) for operand in operands] for it in results if it.size]
    if any(map(any, shared)):
        return Views(outcome) if all(row[0] for row in shared) else None
    models = [np.asanyarray(it) for it in results]
    shapes = [find_shape() if find_shape else model.shape for model in models]
    if any(
        type(it) not in kinds.ARRAYS or it.ndim != len(shape)
        for it, shape in zip(models, shapes, strict=True)
    ):
        return None
    layouts = tuple(map(Layout.dense, models, shapes))
    return Prediction(layouts, tuple(map(kinds.is_scalar, results)), container)
