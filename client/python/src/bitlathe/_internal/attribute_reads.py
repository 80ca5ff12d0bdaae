"""Reports which of an object's attributes are read while a function is traced.

Its class has a `__getattribute__` for that long. Unlike the hooks in bytecode, that also sees the reads of
properties and of compiled code, and unlike a proxy it leaves the object's identity and type as they are.
"""

import abc
import collections
import functools
import os
import sys
import threading
import typing
from collections.abc import Callable
from types import BuiltinFunctionType
from typing import Any

from bitlathe._internal.tracing.location import is_users

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9

Listener = Callable[[Any, str], None]

LOCK = threading.RLock()  # Held while a listener runs, which may be on any thread.
_LISTENERS: dict[int, list[Listener]] = {}  # By the object's id.
_WATCHES: collections.Counter[type] = collections.Counter()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


def _reporting(self: Any, name: str) -> Any:
    if id(self) in _LISTENERS and name != "__class__":
        with LOCK:
            for listener in list(_LISTENERS.get(id(self), ())):
                listener(self, name)
    return object.__getattribute__(self, name)


def is_users_module(name: str) -> bool:
    if name == "bitlathe":
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return is_users(file) if file else name.partition(".")[0] not in sys.stdlib_module_names


def _is_plain(kind: type) -> bool:
    """Whether it is written in Python, and leaves the reading of attributes to `object`."""
    own = vars(kind)
    return (
        kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE
        and not isinstance(own.get("__new__"), BuiltinFunctionType)
        and own.get("__getattribute__", _reporting) is _reporting
        and "__getattr__" not in own
    )


@functools.lru_cache(1024)
def can_watch(kind: type) -> bool:
    bases = (base for base in kind.__mro__ if base not in (object, abc.ABC, typing.Generic))
    return is_users_module(kind.__module__) and all(map(_is_plain, bases))


def watch(value: Any, listener: Listener) -> None:
    with LOCK:
        _LISTENERS.setdefault(id(value), []).append(listener)
        _WATCHES[type(value)] += 1
        if _WATCHES[type(value)] == 1:
            type.__setattr__(type(value), "__getattribute__", _reporting)


def unwatch(value: Any, kind: type, listener: Listener) -> None:
    """`kind` is the class that it had when the watch began."""
    with LOCK:
        _LISTENERS[id(value)].remove(listener)
        if not _LISTENERS[id(value)]:
            del _LISTENERS[id(value)]
        _WATCHES[kind] -= 1
        if not _WATCHES[kind]:
            del _WATCHES[kind]
            type.__delattr__(kind, "__getattribute__")
