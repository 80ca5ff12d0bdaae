"""The proof that a call would go as the traced one did: a check for everything that was read from outside.

Each outside value gets a variable, from the expression that reached it, in a function that is written here:

    v1 = args[0]
    if not (type(v1) is c2 and v1.shape == c3 and ...): return MISS
    v4 = c5['SHIFT']
    if not (type(v4) is c6 and v4 == c7): return MISS

While it is recording, then, a list or an object with no variable is one that the function made itself.
"""

import functools
import operator
import struct
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from bitlathe._internal.tracing import kinds

# An array of this size that is not an argument is a table: a constant, which is compared at each call.
MOST_TABLE_BYTES = 4 << 10
_MOST_TEXT_BYTES = 64 << 10
_MOST_LINES = 2000
# The numbers in a longer list are checked all at once.
_SHORT = 8

_BY_IDENTITY = (
    FunctionType,
    ModuleType,
    type,
    np.ufunc,
    type(np.sum),
    classmethod,
    staticmethod,
    property,
    frozenset,
)
_pack = struct.Struct("d").pack


class Guards:
    def __init__(self) -> None:
        self.is_recording = True
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        # Arrays and bytes whose contents do not come from the call's data. It outlasts the recording.
        self.tables: dict[int, Any] = {}
        self._constant_names: dict[int, str] = {}
        self._variables: dict[int, tuple[str, Any, bool]] = {}  # A name, the value, whether an argument.
        self._adopted: dict[str, Any] = {}
        self._said: set[str] = set()

    def stop(self) -> None:
        """Something has happened that no check can vouch for."""
        self.is_recording = False
        self._variables.clear()
        self._adopted.clear()

    def constant(self, value: Any) -> str:
        if not self.is_recording:
            return "None"
        if id(value) not in self._constant_names:
            self._constant_names[id(value)] = name = f"c{len(self.constants)}"
            self.constants[name] = value
        return self._constant_names[id(value)]

    def variable(self, value: Any) -> str | None:
        entry = self._variables.get(id(value))
        return entry[0] if entry else None

    def is_argument(self, value: Any) -> bool:
        return id(value) in self._variables and self._variables[id(value)][2]

    def require(self, condition: str) -> None:
        if self.is_recording and self._is_new(condition):
            self.lines.append(f"if not ({condition}): return MISS")

    def require_writeable(self) -> None:
        """For a store that changes nothing, and so leaves no step: NumPy still refuses a read-only target."""
        for name, value, _ in list(self._variables.values()):
            if type(value) in kinds.ARRAYS and value.flags.writeable:
                self.require(f"{name}.flags.writeable")

    def _is_new(self, text: str) -> bool:
        if len(self.lines) > _MOST_LINES:
            self.stop()
        count = len(self._said)
        self._said.add(text)
        return self.is_recording and len(self._said) > count

    def adopt_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.require(f"len(args) == {len(args)}")
        self.require(f"tuple(kwargs) == {tuple(kwargs)!r}" if kwargs else "not kwargs")
        for position, value in enumerate(args):
            self.adopt(value, f"args[{position}]", is_argument=True)
        for name, value in kwargs.items():
            self.adopt(value, f"kwargs[{name!r}]", is_argument=True)

    def adopt(self, value: Any, expression: str, *, is_argument: bool = False) -> Any:
        """Notes a value that the function has reached, and checks what can be seen of it without a hook."""
        kind = type(value)
        if not is_argument and _is_table(value) and id(value) not in self._variables:
            self.tables[id(value)] = value
        # An expression that makes a new object each time needs a variable for each.
        if not self.is_recording or self._adopted.get(expression, self) is value:
            return value
        self._adopted[expression] = value
        if known := self.variable(value):
            self.require(f"{expression} is {known}")
            return value
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {expression}")
        if kind in kinds.SIMPLE or (kind is bytes and (len(value) <= 1 or id(value) in self.tables)):
            self._require_equal(name, value)
        elif issubclass(kind, np.dtype):
            same = self.constant(value)
            self.require(f"{name} is {same} or {self.constant(_is_same_dtype)}({name}, {same})")
        elif issubclass(kind, _BY_IDENTITY) or kinds.is_description(value) or kind is np.bool_:
            self.require(f"{name} is {self.constant(value)}")
        else:
            self._variables[id(value)] = name, value, is_argument
            self.require(f"type({name}) is {self.constant(kind)}")
            self._adopt_parts(name, value, is_argument)
        return value

    def _require_equal(self, name: str, value: Any) -> None:
        same, kind = self.constant(value), type(value)
        if kind is float:
            equal = f"{self.constant(_pack)}({name}) == {self.constant(_pack(value))}"
        elif kind in (complex, range):  # Equal ones can be told apart.
            equal = f"repr({name}) == {repr(value)!r}"
        else:
            equal = f"{name} == {same}"
        self.require(f"{name} is {same} or (type({name}) is {self.constant(kind)} and {equal})")

    def _adopt_parts(self, name: str, value: Any, is_argument: bool) -> None:
        kind = type(value)
        parts: tuple[str, ...] = ()
        if kind in kinds.ARRAYS:
            dtype = self.constant(value.dtype)
            self.require(
                f"{name}.shape == {value.shape} and {name}.strides == {value.strides}"
                f" and ({name}.dtype is {dtype} or {self.constant(_is_same_dtype)}({name}.dtype, {dtype}))"
            )
        elif kinds.is_tuple(value):
            # At once, since the function may have the very same tuple among its own constants.
            self.open(value)
        elif kinds.is_scalar(value) and not is_argument:
            self.pin(value)
        elif kind is BuiltinMethodType and type(value.__self__) in (ModuleType, type(None)):
            self.require(f"{name} is {self.constant(value)}")
        elif kind is BuiltinMethodType:
            parts = ("__self__", "__name__")
        elif kind is MethodType:
            parts = ("__self__", "__func__")
        elif kind is functools.partial:
            parts = ("func", "args", "keywords")
        elif kind is slice:
            parts = ("start", "stop", "step")
        for part in parts:
            self.adopt(getattr(value, part), f"{name}.{part}", is_argument=is_argument)

    def adopt_function(self, function: FunctionType) -> None:
        """One that is about to be followed, with all that it can read but its globals."""
        name = self.constant(function)
        self.require(f"{name}.__code__ is {self.constant(function.__code__)}")
        if function.__defaults__:
            self.require(f"len({name}.__defaults__) == {len(function.__defaults__)}")
        for position, value in enumerate(function.__defaults__ or ()):
            self.adopt(value, f"{name}.__defaults__[{position}]")
        for keyword, value in (function.__kwdefaults__ or {}).items():
            self.adopt(value, f"{name}.__kwdefaults__[{keyword!r}]")
        for cell in function.__closure__ or ():
            try:
                self.adopt(cell.cell_contents, f"{self.constant(cell)}.cell_contents")
            except ValueError:  # It is empty.
                self.stop()

    def open(self, container: Any) -> None:
        """Adopts all that a list, a tuple or a dict holds."""
        name = self.variable(container)
        if name is None or not self._is_new(f"open {name}"):
            return
        is_argument = self.is_argument(container)
        if type(container) is dict:
            if not all(type(key) in kinds.SIMPLE or kinds.is_description(key) for key in container):
                self.stop()
                return
            self.adopt(tuple(container), f"tuple({name})")
            for key, item in container.items():
                self.adopt(item, f"{name}[{self.constant(key)}]", is_argument=is_argument)
            return
        self.require(f"len({name}) == {len(container)}")
        if len(container) > _SHORT and all(type(item) in kinds.SIMPLE for item in container):
            self.require(
                f"all(map({self.constant(operator.is_)}, {name}, {self.constant(tuple(container))}))"
            )
            return
        for position, item in enumerate(container):
            if not self.is_recording:
                break
            self.adopt(item, f"{name}[{position}]", is_argument=is_argument)

    def pin(self, value: np.ndarray | np.generic | bytes) -> None:
        """The function has seen its contents."""
        name = self.variable(value)
        if name is None or not self._is_new(f"pin {name}"):
            return
        if isinstance(value, bytes):
            self.require(f"{name} == {self.constant(value)}")
        else:
            self.require(f"{name}.tobytes() == {self.constant(value.tobytes())}")

    def call_expression(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> str:
        """Each argument is an outside value, or one that cannot change."""
        given = [self.variable(value) or self.constant(value) for value in args]
        given += [
            f"**{{{key!r}: {self.variable(value) or self.constant(value)}}}" for key, value in kwargs.items()
        ]
        return f"{self.constant(function)}({', '.join(given)})"


def _is_same_dtype(a: Any, b: np.dtype) -> bool:
    """Equal ones can differ in their scalars' class, and in what they say of themselves."""
    return type(a) is type(b) and (a, a.byteorder, a.metadata) == (b, b.byteorder, b.metadata)


def _is_table(value: Any) -> bool:
    if type(value) is bytes:
        return len(value) <= _MOST_TEXT_BYTES
    return type(value) is np.ndarray and value.nbytes <= MOST_TABLE_BYTES and not value.dtype.hasobject
