"""`x[mask]` with a mask from the data: it can be worked on elementwise, and stored under the same mask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.tape import Role, View
from bitlathe._internal.tracing import kinds, pending, steps, views
from bitlathe._internal.tracing.pending import Selection
from bitlathe._internal.tracing.stand_ins import leaves, replace
from bitlathe._internal.tracing.trace import SHAPE_FROM_DATA, NotCompiled, Trace


def _identity(view: View, version: int) -> Any:
    if view.buffer.role is Role.CONSTANT and view.buffer.kept is not None:
        return view.layout, view.buffer.kept.tobytes()
    return view.buffer, version, view.way


def _mask_key(trace: Trace, mask: np.ndarray) -> Any:
    """Equal for the same mask unchanged, and for `x > 9` written twice."""
    view = trace.operand(mask)
    step = trace.tape.producers.get(view.buffer)
    if step is None or view.buffer.writes or step.kwargs or len(step.results) > 1:
        return _identity(view, view.buffer.writes)
    versions = iter(step.versions)
    operands = replace(step.args, lambda it: _identity(it, next(versions)) if type(it) is View else repr(it))
    return step.function, operands, view.way


def _selection(trace: Trace, whole: np.ndarray, mask: np.ndarray, key: Any, place: Any) -> Any:
    if not trace.view_of(whole).buffer.is_pending:
        return whole[mask]
    selection = Selection(whole)
    selection.mask, selection.mask_key, selection.place = mask, key, place
    return trace.placeholder(selection)


def _check_shapes(array: np.ndarray, mask: np.ndarray) -> None:
    if not mask.ndim or type(array) is not np.ndarray or not array.size:
        raise NotCompiled(SHAPE_FROM_DATA)
    if array.shape[: mask.ndim] != mask.shape:
        raise NotCompiled("the mask does not fit", is_an_error=True)


def select(trace: Trace, array: np.ndarray, mask: np.ndarray) -> Any:
    _check_shapes(array, mask)
    key = _mask_key(trace, mask)
    return _selection(trace, steps.copy(trace, array), steps.copy(trace, mask), key, trace.place())


def _is_uniform(value: Any, trailing: int) -> bool:
    """Whether it broadcasts along the chosen elements, however many they are."""
    return type(value) not in kinds.ARRAYS or value.ndim <= trailing


def apply(trace: Trace, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """An elementwise call, made on all the elements of its selections."""
    given = list(leaves((args, tuple(kwargs.values()))))
    first, *others = selections = [it for it in given if type(it) is Selection]
    if any(it.mask_key != first.mask_key or it.home.ndim != first.home.ndim for it in others):
        raise NotCompiled(SHAPE_FROM_DATA)
    if not all(_is_uniform(it, first.home.ndim - first.mask.ndim) for it in given):
        raise NotCompiled(SHAPE_FROM_DATA)

    def whole(value: Any) -> Any:
        return value.home if type(value) is Selection else value

    def chosen(result: np.ndarray) -> Any:
        same = next((it for it in selections if it.home is result), None)
        if same is None and any(np.may_share_memory(result, it.home) for it in selections):
            raise NotCompiled(SHAPE_FROM_DATA)
        return same or _selection(trace, result, first.mask, first.mask_key, first.place)

    return replace(
        call(replace(args, whole), {name: replace(it, whole) for name, it in kwargs.items()}), chosen
    )


def store(trace: Trace, array: np.ndarray, mask: np.ndarray, value: Any) -> None:
    _check_shapes(array, mask)
    trailing = array.ndim - mask.ndim
    value = pending.unwrap(value)
    if type(value) is Selection:
        if value.mask_key != _mask_key(trace, mask) or value.home.ndim != array.ndim:
            raise NotCompiled(SHAPE_FROM_DATA)
        value = value.home
    elif not _is_uniform(value, trailing):
        raise NotCompiled(SHAPE_FROM_DATA)
    mask = steps.copy(trace, mask)  # It may be the array itself.
    steps.store(trace, array, value, mask=views.index(trace, mask, (..., *[None] * trailing)))
