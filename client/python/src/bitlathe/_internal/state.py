"""Keys that are equal only for constants that trace alike, whatever has been done to them in between.

A plain object is keyed by the attributes that a trace read, so the rest of it costs nothing.
"""

import contextlib
import copyreg
import enum
import functools
import hashlib
import mmap
import re
import struct
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from types import FunctionType, MappingProxyType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from bitlathe._internal import attribute_reads
from bitlathe._internal.resident import Resident
from bitlathe._internal.tracing.array import is_traced
from bitlathe._internal.tracing.leaks import own_attributes

# The attributes that a trace read, in order, each with its object's number in the order of meeting.
Reads = tuple[tuple[int, str], ...]

_EQUAL_WHEN_ALIKE = frozenset({type(None), type(...), bool, int, str})
_STATELESS = frozenset({object, re.Pattern, np.ufunc, type(threading.Lock()), type(threading.RLock())})
_READ_EVERYTHING = frozenset({"__dict__", "__getstate__", "__reduce__", "__reduce_ex__"})
_GENERATOR_MODULES = frozenset({"random", "numpy.random"})
_ABSENT = object()


class _Same:
    """Equal only for one object, which it keeps, so that no other can get its id."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _Same and other.value is self.value


def fixed_key(value: Any) -> Hashable | None:
    """The key of a constant that cannot change. 1, 1.0 and True differ, and so do 0.0 and -0.0."""
    kind: Any = type(value)
    if kind in _EQUAL_WHEN_ALIKE or issubclass(kind, np.dtype):
        return kind, value
    if kind is float or kind is complex:
        return kind, struct.pack("dd", value.real, value.imag)
    if kind is struct.Struct:
        return kind, value.format
    if kind in _STATELESS or (kind is type and value.__module__ in ("builtins", "numpy")):
        return _Same(value)
    return None


def _digest(data: Any) -> bytes:
    return hashlib.sha256(data).digest()


def _is_code(value: Any, module: str) -> bool:
    """Whether a member of a class or module of that name is taken to have no state of its own."""
    if isinstance(value, type):
        return value.__module__ != module
    kind: type = type(value)
    if attribute_reads.can_watch(kind) or kind in (MethodType, functools.partial):
        return False
    return hasattr(kind, "__get__") or callable(value) or kind is ModuleType


def _members(holder: Any) -> list[tuple[str, Any]]:
    return [item for item in list(vars(holder).items()) if not item[0].startswith(("__", "_abc_"))]


def _bindings(kind: type) -> Hashable:
    """Reads through `type(self)`, `cls` or `super()` are not seen, so any rebinding in the class counts."""
    members = (member for base in kind.__mro__[:-1] for member in _members(base))
    return tuple((name, fixed_key(item) or _Same(item)) for name, item in members)


def _identity(value: Any) -> Hashable:
    """An object that is equal only to itself may be told from its like, as by a dict."""
    kind: Any = type(value)
    return _Same(value if kind.__eq__ is object.__eq__ else kind)


class _Keys:
    def __init__(self) -> None:
        self.objects: list[Any] = []  # The plain ones that have been met.
        self.opaque: type | None = None  # The class of a value whose state is out of sight, as a file's is.
        self._numbers: dict[int, int] = {}
        self._path: list[int] = []  # The ids of the values that are being keyed.

    def of(self, value: Any) -> Hashable:
        if (key := fixed_key(value)) is not None:
            return key
        kind: type = type(value)
        if attribute_reads.can_watch(kind):
            if (number := self._numbers.setdefault(id(value), len(self.objects))) == len(self.objects):
                self.objects.append(value)
                return _identity(value), number, _bindings(kind)
            return _identity(value), number
        if id(value) in self._path:
            return "cycle", self._path.index(id(value))
        self._path.append(id(value))
        try:
            return self._contents(value)
        except Exception:  # Whatever a class raises when it cannot be pickled.
            self.opaque = kind
            return None
        finally:
            self._path.pop()

    def attribute(self, number: int, name: str) -> Hashable:
        """Runs none of the object's code: a property's own reads are reported too."""
        value = self.objects[number]
        if name in _READ_EVERYTHING:
            return self._attributes(value)
        shared = next((vars(base)[name] for base in type(value).__mro__ if name in vars(base)), _ABSENT)
        if type(shared) is MemberDescriptorType:
            return self._slot(value, shared)
        kind: type = type(shared)
        is_descriptor = hasattr(kind, "__get__")
        own = own_attributes(value).get(name, _ABSENT)
        if is_descriptor and not attribute_reads.can_watch(kind):
            return self.of(own), _Same(shared)
        return self.of(own), self.of(shared) if is_descriptor or own is _ABSENT else None

    def _each(self, values: Iterable[Any]) -> Hashable:
        return tuple(map(self.of, values))

    def _items(self, mapping: Mapping[Any, Any]) -> Hashable:
        return self._each(list(mapping)), self._each(list(mapping.values()))

    def _slot(self, value: Any, slot: MemberDescriptorType) -> Hashable:
        try:
            return self.of(slot.__get__(value))
        except AttributeError:
            return None

    def _attributes(self, value: Any) -> Hashable:
        bases = (base for base in type(value).__mro__ if "__slots__" in vars(base))
        slots = [item for base in bases for item in vars(base).values() if type(item) is MemberDescriptorType]
        return self._items(own_attributes(value)), tuple(self._slot(value, slot) for slot in slots)

    def _namespace(self, holder: Any, module: str) -> Hashable:
        """What is in a class or a module, if it is the user's."""
        if not attribute_reads.is_users_module(module):
            return None
        return tuple(
            (name, _Same(item) if _is_code(item, module) else self.of(item))
            for name, item in _members(holder)
        )

    def _contents(self, value: Any) -> Hashable:
        kind: Any = type(value)
        if kind in (tuple, list, set, frozenset):
            return kind, self._each(value)
        if kind is dict or kind is MappingProxyType:
            return kind, self._items(value)
        if is_traced(value):  # The function stored it. One that an earlier trace stored cannot be used.
            return self._contents(value.shadow) if value.is_known else "traced"
        if kind is np.ndarray or kind is np.memmap or isinstance(value, np.generic):
            flat = np.ascontiguousarray(value).reshape(-1)
            data = self._each(flat.tolist()) if flat.dtype.hasobject else _digest(flat.view(np.uint8))
            return kind, value.dtype, value.shape, value.strides, data
        if isinstance(value, enum.Enum):
            public = {name: item for name, item in vars(value).items() if not name.startswith("_")}
            return _Same(value), self.of(value._value_), self._items(public)
        if isinstance(value, type):
            return _Same(value), *(self._namespace(base, base.__module__) for base in value.__mro__)
        if isinstance(value, ModuleType):
            if value.__name__ in _GENERATOR_MODULES:
                raise TypeError("its state is elsewhere")
            return _Same(value), self._namespace(value, value.__name__)
        if kind is MethodType:
            return _Same(value.__func__), self.of(value.__self__)
        if kind is FunctionType:
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return _Same(value), self._each([cells, value.__defaults__, value.__kwdefaults__, vars(value)])
        if callable(value) and "__wrapped__" in own_attributes(value):  # A cached or a jitted function.
            return _Same(value), self.of(value.__wrapped__)
        if isinstance(value, Resident | Iterator):
            raise TypeError("its state is elsewhere")
        extra = self._attributes(value) if attribute_reads.is_users_module(kind.__module__) else None
        return _identity(value), self._buffer(value) or self._pickled(value), extra

    def _buffer(self, value: Any) -> Hashable:
        if isinstance(value, np.ndarray):  # A subclass, such as a masked array, may have more to it.
            return None
        try:
            view = memoryview(value)
        except TypeError:
            return None
        with view:
            if re.search(r"[&PzZO]", re.sub(r":[^:]*:", "", view.format)):
                raise TypeError("it holds pointers")
            position = value.tell() if isinstance(value, mmap.mmap) else 0
            return view.format, view.shape, position, _digest(view if view.c_contiguous else view.tobytes())

    def _pickled(self, value: Any) -> Hashable:
        """What pickle would store, keyed part by part."""
        reducer = copyreg.dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(parts, str):
            return _Same(value)
        return _Same(parts[0]), self._each([*parts[1:3], *(list(items or ()) for items in parts[3:5])])


def key(constants: list[Any], reads: Reads) -> Hashable | None:
    """Of the constants and of these attributes as they are now; or None if there is no telling."""
    keys = _Keys()
    parts = list(map(keys.of, constants))
    for number, name in reads:
        if number >= len(keys.objects):
            return None
        parts.append(keys.attribute(number, name))
    return None if keys.opaque else tuple(parts)


class Recording:
    """The constants as a trace found them, with each attribute as it was when the trace first read it."""

    def __init__(self, constants: list[Any]) -> None:
        self._constants, self._keys = constants, _Keys()
        self._parts = list(map(self._keys.of, constants))
        self._reads: dict[tuple[int, str], None] = {}
        self._numbers: dict[int, int] = {}  # Of the objects that are watched, by id.
        self._watches = contextlib.ExitStack()
        self._thread = threading.get_ident()

    def __enter__(self) -> "Recording":
        with attribute_reads.LOCK:
            self._watch_new_objects()
        return self

    def __exit__(self, *error: object) -> None:
        with attribute_reads.LOCK:
            self._watches.close()

    @property
    def reads(self) -> Reads:
        return tuple(self._reads)

    def lasting_key(self) -> Hashable | None:
        """None if the function changed what it read, or may have. Then it has to run at every call."""
        found = tuple(self._parts)
        return found if not self._keys.opaque and key(self._constants, self.reads) == found else None

    def obstacle(self) -> str:
        """Why there is no lasting key."""
        if self._keys.opaque:
            return f"it may have changed an argument's {self._keys.opaque.__name__}"
        return "it has changed an argument's state"

    def _watch_new_objects(self) -> None:
        for value in self._keys.objects[len(self._numbers) :]:
            self._numbers[id(value)] = len(self._numbers)
            attribute_reads.watch(value, self._note)
            self._watches.callback(attribute_reads.unwatch, value, type(value), self._note)

    def _note(self, value: Any, name: str) -> None:
        if threading.get_ident() != self._thread:  # Other callers may be using the same object.
            return
        if (read := (self._numbers[id(value)], name)) not in self._reads:
            self._reads[read] = None
            self._parts.append(self._keys.attribute(*read))
            self._watch_new_objects()
