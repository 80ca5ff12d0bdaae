"""Results that cannot be made now and filled in later, as an array can.

A placeholder exists only in followed code, where every use of it passes a hook. `resolve` puts the real value
in its place in whatever leaves that code.
"""

import contextlib
import functools
import gc
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from bitlathe._internal.arrays.tape import Unsized
from bitlathe._internal.tracing import kinds

# The ids of all that exist. While there are none, nothing has to be searched for them.
ALIVE: set[int] = set()
_LONG = 256


class Pending:
    __slots__ = ("__weakref__", "_value", "home", "is_ready")

    def __init__(self, home: np.ndarray) -> None:
        self.home, self.is_ready = home, False
        self._value: Any = None
        ALIVE.add(id(self))

    def __del__(self, forget: Callable[[int], None] = ALIVE.discard) -> None:
        forget(id(self))

    @property
    def value(self) -> Any:
        """The same object each time."""
        assert self.is_ready
        if self._value is None:
            self._value = self.made_from(self.home)
        return self._value

    def made_from(self, contents: np.ndarray) -> Any:
        raise NotImplementedError

    def model(self) -> Any:
        """A value of the same type."""
        raise NotImplementedError


class Scalar(Pending):
    __slots__ = ()

    def made_from(self, contents: np.ndarray) -> Any:
        return contents[()]

    def model(self) -> Any:
        return self.home.dtype.type(1)


class Bytes(Pending):
    """Of `tobytes`. Its home is a vector of uint8."""

    __slots__ = ()

    def made_from(self, contents: np.ndarray) -> Any:
        return contents.tobytes()

    def model(self) -> Any:
        return b""


class Selection(Pending):
    """`x[mask]`, whose length depends on the data. Until the tape is done, its home has every element."""

    __slots__ = ("chosen", "mask", "mask_key", "place")

    mask: np.ndarray
    mask_key: Any  # Equal for masks that are computed alike.
    place: Any
    chosen: Unsized

    def made_from(self, contents: np.ndarray) -> Any:
        return self.chosen.array

    def model(self) -> Any:
        return np.empty(0, self.home.dtype)


class Method:
    """A placeholder's bound method."""

    __slots__ = ("name", "owner")

    def __init__(self, owner: Pending, name: str) -> None:
        self.owner, self.name = owner, name


PLACEHOLDERS = frozenset({Scalar, Bytes, Selection})


def unwrap(value: Any) -> Any:
    """Its value, if it is a placeholder that has been computed."""
    return value.value if type(value) in PLACEHOLDERS and value.is_ready else value


class Resolver:
    """Replaces placeholders: in place in what can change, and by rebuilding what cannot."""

    def __init__(self, notice: Callable[[Any], None] = lambda value: None) -> None:
        self._notice = notice
        self._seen: dict[int, Any] = {}
        # Once a container is out, only real values are stored in it. A long one is not searched again.
        self._long: dict[int, Any] = {}

    def __call__(self, value: Any) -> Any:
        try:
            return self._resolved(value)
        finally:
            self._seen.clear()

    def _resolved(self, value: Any) -> Any:
        kind = type(value)
        if kind in kinds.SIMPLE or id(value) in self._seen or id(value) in self._long:
            return value
        self._notice(value)
        if kind in PLACEHOLDERS:
            return value.value
        if kind is Method:
            return getattr(value.owner.value, value.name)
        if kind in (MethodType, BuiltinMethodType):
            if (owner := self._resolved(value.__self__)) is value.__self__:
                return value
            return MethodType(value.__func__, owner) if kind is MethodType else getattr(owner, value.__name__)
        if kind is slice:
            parts = value.start, value.stop, value.step
            return value if (resolved := self._resolved(parts)) is parts else slice(*resolved)
        if kinds.is_tuple(value):
            items = list(map(self._resolved, value))
            is_same = all(new is old for new, old in zip(items, value, strict=True))
            return value if is_same else tuple.__new__(kind, items)
        (self._long if kind in (list, dict) and len(value) > _LONG else self._seen)[id(value)] = value
        self._resolve_inside(value)
        return value

    def _resolve_inside(self, value: Any) -> None:
        kind = type(value)
        if kind in (list, dict):
            for key, item in list(enumerate(value) if kind is list else value.items()):
                if (resolved := self._resolved(item)) is not item:
                    value[key] = resolved
        elif kind is FunctionType:
            if (defaults := self._resolved(value.__defaults__)) is not value.__defaults__:
                value.__defaults__ = defaults
            self._resolved(value.__kwdefaults__)
            for cell in value.__closure__ or ():
                with contextlib.suppress(ValueError):  # It is empty.
                    if (resolved := self._resolved(contents := cell.cell_contents)) is not contents:
                        cell.cell_contents = resolved
        elif kind is functools.partial:
            self._resolved((value.func, value.args, value.keywords))
        elif kind in kinds.DICT_VIEWS:
            self._resolved(gc.get_referents(value))
