"""`x[mask]` with a mask from the data: it can be worked on elementwise, and stored under the same mask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bitlathe._internal.arrays.layout import memory_order
from bitlathe._internal.arrays.tape import Role, View
from bitlathe._internal.tracing import kinds, steps, views
from bitlathe._internal.tracing.pending import Selection
from bitlathe._internal.tracing.stand_ins import leaves, replace
from bitlathe._internal.tracing.trace import NotCompiled, Trace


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


def suits(array: np.ndarray, mask: np.ndarray) -> bool:
    """Whether NumPy's result would be a plain row-major array."""
    if array.shape[: mask.ndim] != mask.shape:
        raise NotCompiled("the mask does not fit", is_an_error=True)
    rest = [axis for axis in memory_order(array) if axis >= mask.ndim]
    return bool(mask.ndim and array.size) and type(array) is np.ndarray and rest == sorted(rest)


def select(trace: Trace, array: np.ndarray, mask: np.ndarray) -> Any:
    key = _mask_key(trace, mask)
    return _selection(trace, steps.copy(trace, array), steps.copy(trace, mask), key, trace.place())


def _is_uniform(value: Any, trailing: int) -> bool:
    """Whether it broadcasts along the chosen elements, however many they are."""
    return type(value) not in kinds.ARRAYS or value.ndim <= trailing


def on_arrays(trace: Trace, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The call, once its selections have been computed."""
    return call(replace(args, trace.sized), {name: replace(it, trace.sized) for name, it in kwargs.items()})


def apply(trace: Trace, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """An elementwise call, made on all the elements of its selections."""
    given = list(leaves((args, tuple(kwargs.values()))))
    first, *others = selections = [it for it in given if type(it) is Selection]
    are_alike = all(it.mask_key == first.mask_key and it.home.ndim == first.home.ndim for it in others)
    if not (are_alike and all(_is_uniform(it, first.home.ndim - first.mask.ndim) for it in given)):
        return on_arrays(trace, call, args, kwargs)

    def whole(value: Any) -> Any:
        return value.home if type(value) is Selection else value

    def chosen(result: np.ndarray) -> Any:
        same = next((it for it in selections if it.home is result), None)
        if same is None and any(np.may_share_memory(result, it.home) for it in selections):
            raise NotCompiled("a view of these elements is not compiled; make a copy")
        return same or _selection(trace, result, first.mask, first.mask_key, first.place)

    return replace(
        call(replace(args, whole), {name: replace(it, whole) for name, it in kwargs.items()}), chosen
    )


def store(trace: Trace, array: np.ndarray, mask: np.ndarray, value: Any) -> bool:
    """False, with nothing done, if the value's elements must be matched with the chosen ones by counting."""
    trailing = array.ndim - mask.ndim
    if type(value) is Selection:
        if value.mask_key != _mask_key(trace, mask) or value.home.ndim != array.ndim:
            return False
        value = value.home
    elif not _is_uniform(value, trailing):
        return False
    mask = steps.copy(trace, mask)  # It may be the array itself.
    steps.store(trace, array, value, mask=views.index(trace, mask, (..., *[None] * trailing)))
    return True
