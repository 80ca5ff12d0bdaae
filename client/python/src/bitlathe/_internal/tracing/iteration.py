"""Loops. Python's own iterators are used wherever a step of theirs can run no other code."""

import threading
from collections.abc import Iterator
from types import GeneratorType
from typing import Any

from bitlathe._internal.tracing import kinds, operators, pending, steps
from bitlathe._internal.tracing.frames import mark_of
from bitlathe._internal.tracing.trace import Reason, Trace, same

_HARMLESS = frozenset(
    type(iterator)
    for iterator in (*map(iter, ([], (), range(0), {}, {}.values(), {}.items(), "")), reversed([]))
)
# Made here, they hold only iterators that look after themselves.
_ADAPTERS = (zip, enumerate)


class _Active(threading.local):
    trace: Trace | None = None


ACTIVE = _Active()


def real(value: Any) -> Any:
    """For followed code that is running on its own, after its trace or on behalf of other code."""
    trace = ACTIVE.trace
    if trace is not None:
        return trace.escape(value)
    return pending.Resolver()(value) if pending.ALIVE else value


class _Foreign:
    """Each of its steps may run any code."""

    __slots__ = ("_iterator",)

    def __init__(self, iterator: Iterator[Any]) -> None:
        self._iterator = iterator

    def __iter__(self) -> "_Foreign":
        return self

    def __next__(self) -> Any:
        real(None)
        return next(self._iterator)


class _Items:
    """Of an array or a sequence. It gives real values once other code may be what asks for them."""

    __slots__ = ("__weakref__", "_iterator", "_rows")

    def __init__(self, source: Any) -> None:
        self._rows = source if type(source) in kinds.ARRAYS else None
        self._iterator = iter(source if self._rows is None else range(len(source)))

    def __iter__(self) -> "_Items":
        return self

    def __next__(self) -> Any:
        item, trace = next(self._iterator), ACTIVE.trace
        if trace is not None and trace.is_following and self in trace.iterators:
            return item if self._rows is None else operators.getitem(trace, self._rows, item)
        item = real(item)
        return item if self._rows is None else self._rows[item]


def is_understood(trace: Trace, value: Any) -> bool:
    """Whether looping over it runs no code but Python's own and followed code."""
    kind = type(value)
    if kind in (range, str, list, dict, _Items, *kinds.ARRAYS, *pending.PLACEHOLDERS) or kinds.is_tuple(
        value
    ):
        return True
    is_followed = kind is GeneratorType and mark_of(value.gi_code) is not None
    is_inert = (
        kind in _HARMLESS
        or kind in kinds.DICT_VIEWS
        or is_followed
        or (kind in _ADAPTERS and trace.owns(value))
    )
    return is_inert and trace.guards.variable(value) is None


def iterable(trace: Trace, value: Any, *, is_kept: bool = False) -> Any:
    """Something with the same items, whose iteration needs no hook. `is_kept` if the function holds it."""
    value = pending.unwrap(value)
    kind, is_outside = type(value), trace.guards.variable(value) is not None
    if kind in (range, str, _Foreign, _Items) or (kind is bytes and not is_outside):
        return value
    if kinds.only_carries_data(value) and not any(
        kinds.defines(value, it) for it in ("__iter__", "__getitem__")
    ):
        return iterable(trace, steps.read_carrier(trace, value))
    is_sequence = (
        kind in (list, dict) or kinds.is_tuple(value) or (kind in kinds.DICT_VIEWS and not is_outside)
    )
    if is_sequence:
        operators.opened(trace, value)
        if not (is_kept and (kind in (list, dict) or pending.ALIVE)):
            return value
    if is_sequence or (kind in kinds.ARRAYS and value.ndim):
        items = _Items(value)
        trace.iterators.add(items)
        return items
    if kind not in kinds.ARRAYS and kind not in pending.PLACEHOLDERS and is_understood(trace, value):
        return value
    if kind in pending.PLACEHOLDERS:
        value = trace.run_plain(Reason("Python loops over elements that come from the data"), same, value)
    value = trace.escape(value)
    if kind in _HARMLESS or kind in (set, frozenset, bytes):
        return value
    return (
        _Foreign(iter(value))
        if any(kinds.defines(value, it) for it in ("__iter__", "__getitem__"))
        else value
    )
