"""Puts real arrays back where a traced function stored known ones, as a table that is built on first use is.

One that is missed still acts as an array, but is not a real one.
"""

import contextlib
import contextvars
from collections.abc import Iterator, Mapping
from types import CellType, FunctionType
from typing import Any

from bitlathe._internal.tracing.array import is_traced

_HOLDERS: contextvars.ContextVar[dict[int, Any] | None] = contextvars.ContextVar("holders", default=None)


def watch(holder: Any) -> None:
    """Notes an object, class, dict, list or cell that the function may store arrays in."""
    if (holders := _HOLDERS.get()) is not None:
        holders[id(holder)] = holder
        holders[id(type(holder))] = type(holder)


def watch_function(function: FunctionType) -> None:
    for holder in (function.__globals__, *(function.__closure__ or ())):
        watch(holder)


@contextlib.contextmanager
def mended() -> Iterator[None]:
    holders: dict[int, Any] = {}
    token = _HOLDERS.set(holders)
    try:
        yield
    finally:
        _HOLDERS.reset(token)
        for holder in holders.values():
            _mend(holder)


def own_attributes(value: Any) -> Mapping[str, Any]:
    """Its `__dict__`, if it has one, in a way that does not count as the function reading it."""
    try:
        attributes: Mapping[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return attributes


def _is_known_array(value: Any) -> bool:
    return is_traced(value) and value.is_known


def _mend(holder: Any) -> None:
    if type(holder) is CellType:
        with contextlib.suppress(ValueError):  # It is empty.
            if _is_known_array(holder.cell_contents):
                holder.cell_contents = holder.cell_contents.shadow
    elif isinstance(holder, dict | list):
        for key, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
            if _is_known_array(value):
                holder[key] = value.shadow
    else:
        attributes = vars(holder) if isinstance(holder, type) else own_attributes(holder)
        for name, value in list(attributes.items()):
            if _is_known_array(value):
                (type if isinstance(holder, type) else object).__setattr__(holder, name, value.shadow)
