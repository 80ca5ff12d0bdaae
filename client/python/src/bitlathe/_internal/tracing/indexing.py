"""Subscripts of arrays: views, look-ups and assignments."""

import functools
import operator
from typing import Any

import numpy as np

from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.layout import Layout, sharing
from bitlathe._internal.arrays.tape import Call, Fixed
from bitlathe._internal.tracing import (
    constants,
    data_sizes,
    kinds,
    scatters,
    selections,
    steps,
    views,
)
from bitlathe._internal.tracing.pending import Scalar
from bitlathe._internal.tracing.stand_ins import Index
from bitlathe._internal.tracing.trace import NotCompiled, Trace

_Key = tuple[Any, ...]
_LONGEST_LIST = 64
_SLICE_FROM_DATA = "a slice's bounds come from the data; use bl.dynamic_slice for a window of fixed length"


def _is_array(item: Any) -> bool:
    return type(item) in kinds.ARRAYS


def _is_mask(item: Any) -> bool:
    return _is_array(item) and item.dtype.kind == "b"


def _is_one_integer(item: Any) -> bool:
    return type(item) is Scalar or (_is_array(item) and item.ndim == 0)


def _is_basic(key: _Key) -> bool:
    return not any(_is_array(item) or type(item) is Scalar for item in key)


def _known_item(trace: Trace, item: Any) -> Any:
    try:
        item = constants.known(trace, item)
    except NotCompiled as refusal:
        raise NotCompiled(
            _SLICE_FROM_DATA if type(item) in (slice, Scalar) else refusal.reason.cause
        ) from None
    try:
        if type(item) is slice:
            return slice(
                *(it if it is None else operator.index(it) for it in (item.start, item.stop, item.step))
            )
        if type(item) in (bool, np.bool_):
            raise NotCompiled("a bool as an index is not compiled; use None")
        return item if item is None or item is ... else operator.index(item)
    except TypeError as error:
        raise NotCompiled(str(error), is_an_error=True) from None


def _item(trace: Trace, item: Any) -> Any:
    if type(item) in (list, tuple, range):
        array = steps.as_operand(trace, item)
        return array if array.size else constants.call_now(trace, np.ndarray.astype, (array, np.intp), {})
    return item if _is_array(item) or type(item) is Scalar else _known_item(trace, item)


def _parse(trace: Trace, array: np.ndarray, key: Any, may_gather: bool) -> _Key:
    """Integers, slices, None, `...`, arrays, and scalars that are still to be computed."""
    if type(key) is tuple:
        trace.guards.open(key)
    items = [_item(trace, trace.sized(item)) for item in (key if type(key) is tuple else (key,))]
    # An integer gives a view, and which one has to be known now; unless the result is a copy anyway.
    is_element = len(items) == array.ndim and all(type(item) in (int, Scalar) for item in items)
    if not (may_gather and (is_element or any(map(_is_array, items)))):
        items = [_known_item(trace, item) if _is_one_integer(item) else item for item in items]
    if any(type(item) is Scalar and item.home.dtype.kind not in "iu" for item in items):
        raise NotCompiled(constants.NEEDS_A_VALUE)
    return tuple(items)


def _view(trace: Trace, array: np.ndarray, key: _Key) -> np.ndarray:
    """Even of one element."""
    try:
        return views.index(trace, array, key if any(item is ... for item in key) else (*key, ...))
    except (IndexError, ValueError, OverflowError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None


def _is_one_element(array: np.ndarray, key: _Key) -> bool:
    return len(key) == array.ndim and all(type(item) is int for item in key)


def _under_mask(trace: Trace, array: np.ndarray, key: _Key) -> np.ndarray | None:
    """The view that a mask chooses from, if it leads the key and is its only array."""
    if not (key and _is_mask(key[0]) and _is_basic(key[1:])):
        return None
    view = _view(trace, array, (*[slice(None)] * key[0].ndim, *key[1:])) if key[1:] else array
    return view if selections.suits(view, key[0]) else None


def _fixed(trace: Trace, item: Any) -> Any:
    return Fixed(np.array(constants.known(trace, item))) if _is_array(item) and trace.is_known(item) else item


def _shape_of(array: np.ndarray, key: _Key) -> tuple[int, ...]:
    """For a key that is all known. It also has NumPy check the key."""
    try:
        return np.broadcast_to(False, array.shape)[key].shape
    except (IndexError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None


def _field(trace: Trace, array: np.ndarray, name: str) -> np.ndarray:
    try:
        return views.part(trace, array, operator.itemgetter(name))
    except (IndexError, ValueError) as error:
        raise NotCompiled(str(error), is_an_error=True) from None


def getitem(trace: Trace, array: np.ndarray, given: Any) -> Any:
    if trace.is_known(array) and not trace.is_data(given):
        return constants.call_now(trace, operator.getitem, (array, given), {}, may_read_buffers=False)
    if type(given) is str:
        return _field(trace, array, given)
    key = _parse(trace, array, given, may_gather=True)
    if trace.is_known(array) and not trace.is_data(key):
        return constants.call_now(trace, operator.getitem, (array, key), {})
    if _is_basic(key):
        view = _view(trace, array, key)
        if array.dtype.names is not None and _is_one_element(array, key):
            raise NotCompiled("one record is not compiled; pick the field first")
        return steps.as_scalar(trace, steps.copy(trace, view)) if _is_one_element(array, key) else view
    if trace.is_data(key[0]) and (chosen_from := _under_mask(trace, array, key)) is not None:
        return selections.select(trace, chosen_from, key[0])
    return _gather(trace, array, key)


def _gather(trace: Trace, array: np.ndarray, key: _Key) -> Any:
    is_from_data = trace.is_data(key)
    key = _without_masks(trace, array, key)
    fixed = [_fixed(trace, item) for item in key]
    first = key[0]
    is_table = len(key) == 1 and _is_array(first)
    is_in_range = (
        is_table and first.dtype.kind == "u" and array.ndim > 0 and 2 ** (8 * first.itemsize) <= len(array)
    )

    def describe(args: tuple[Any, ...], kwargs: dict[str, Any], result: Layout) -> Call:
        items = (known if type(known) is Fixed else item for known, item in zip(fixed, args[1], strict=True))
        return Call("operator.getitem", (args[0], tuple(items)))

    shape = (lambda: first.shape + array.shape[1:]) if is_table else None
    may_fail = is_from_data and not is_in_range
    return steps.compute(
        trace, operator.getitem, (array, _marked(key)), {}, describe, shape=shape, may_fail=may_fail
    )


def _marked(key: _Key) -> _Key:
    return tuple(Index(item) if _is_array(item) or type(item) is Scalar else item for item in key)


def _without_masks(trace: Trace, array: np.ndarray, key: _Key) -> _Key:
    if not trace.is_data(key):
        _shape_of(array, constants.known(trace, key))
    elif any(map(_is_mask, key)):  # NumPy is to check that the masks fit.
        _shape_of(array, tuple(map(_choosing_nothing, key)))
    return tuple(part for item in key for part in _as_indices(trace, item))


def _choosing_nothing(item: Any) -> Any:
    if _is_mask(item):
        return np.broadcast_to(False, item.shape)
    return 0 if _is_array(item) or type(item) is Scalar else item


def _as_indices(trace: Trace, item: Any) -> Any:
    if not _is_mask(item):
        return (item,)
    if not item.ndim:
        raise NotCompiled("a bool as an index is not compiled; use None")
    if trace.is_data(item):
        return data_sizes.nonzero(trace, item)
    return [
        constants.call_now(trace, np.copy, (it,), {})
        for it in constants.call_now(trace, np.nonzero, (item,), {})
    ]


def setitem(trace: Trace, array: np.ndarray, given: Any, value: Any) -> None:
    if trace.is_known(array) and not trace.is_data((given, value)):
        constants.call_now(trace, operator.setitem, (array, given, value), {}, may_read_buffers=False)
        return
    if type(given) is str:
        array, given = _field(trace, array, given), ...
    key = _parse(trace, array, given, may_gather=False)
    is_nested = type(value) in (list, tuple)
    value = steps.as_element(trace, value, array.dtype)
    chosen_from = _under_mask(trace, array, key)
    if chosen_from is not None and selections.store(trace, chosen_from, key[0], value):
        return
    value = trace.sized(value)
    has_axes = _is_array(value) and value.ndim > 0
    if _is_basic(key):
        target = _view(trace, array, key)
        if has_axes and (_is_one_element(array, key) or (is_nested and value.ndim > target.ndim)):
            raise NotCompiled("a sequence is assigned to too few axes", is_an_error=True)
        steps.store(trace, target, value)
    elif has_axes and len(key) == 1 and _is_mask(key[0]) and key[0].ndim == array.ndim and value.ndim > 1:
        raise NotCompiled("a mask takes a vector of values", is_an_error=True)
    elif not trace.is_data(key) and _is_one_short_list(key):
        _store_by_list(trace, array, constants.known(trace, key), value)
    elif elements.has_padding(array.dtype):
        raise NotCompiled("a store to records with padding is not compiled; store to their fields")
    else:
        where = _marked(_without_masks(trace, array, key))
        scatters.write(trace, "operator.setitem", operator.setitem, array, where, value)


def combine_at(trace: Trace, name: str, function: Any, a: Any, indices: Any, b: Any) -> None:
    """`ufunc.at`."""
    if not _is_array(a):
        raise NotCompiled("there is no array to write to", is_an_error=True)
    key = _parse(trace, a, trace.sized(indices), may_gather=True)
    values = steps.operands_in(trace, steps.as_operand(trace, b))
    scatters.write(trace, name, function, a, _marked(_without_masks(trace, a, key)), values)


def _is_one_short_list(key: _Key) -> bool:
    first, *others = (item for item in key if _is_array(item) or type(item) is int)
    return (
        not others and first.ndim == 1 and first.size <= _LONGEST_LIST and all(it is not None for it in key)
    )


def _store_by_list(trace: Trace, array: np.ndarray, key: _Key, value: Any) -> None:
    """One store for each position in a short list, in order, so the last of equal positions wins."""
    shape = _shape_of(array, key)
    first = next(position for position, item in enumerate(key) if _is_array(item))
    if _is_array(value):
        if value.ndim > len(shape) or not steps.fits(value.shape, shape) or sharing(array, value):
            raise NotCompiled("this value is not compiled for a store by a list; use slices")
        value = views.add(
            trace, value, np.broadcast_to(value, shape), functools.partial(np.broadcast_to, shape=shape)
        )
    axis = array.ndim - (len(key) - first) if any(item is ... for item in key[:first]) else first
    positions = np.flatnonzero(key[first]) if _is_mask(key[first]) else key[first]
    for turn, position in enumerate(positions.tolist()):
        part = _view(trace, value, (*[slice(None)] * axis, turn)) if _is_array(value) else value
        steps.store(trace, _view(trace, array, (*key[:first], position, *key[first + 1 :])), part)
