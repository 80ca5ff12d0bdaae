"""The record of the array work that a function has asked for and not yet needed.

The function holds real NumPy arrays all along. One that is still to be computed is untouched memory, with
the type and strides that NumPy would give it. So views, `isinstance` and errors are NumPy's own, and
filling that memory is all that it takes to hand the array to other code.
"""

import dataclasses
import enum
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal.arrays.layout import Layout, Recipe


class Role(enum.Enum):
    KNOWN = enum.auto()  # Its contents are there, and do not come from the call's data.
    CONSTANT = enum.auto()  # A private copy of known contents.
    INPUT = enum.auto()
    COMPUTED = enum.auto()


class Buffer:
    """A block of memory. The tape keeps none that the function made alive, so dead ones are never stored."""

    __slots__ = ("home", "is_blank", "is_outside", "is_stored_whole", "kept", "layout", "role", "writes")

    def __init__(self, array: np.ndarray, role: Role, *, is_outside: bool = False) -> None:
        self.layout, self.role, self.is_outside = Layout.of(array), role, is_outside
        self.home = weakref.ref(array)
        self.kept = array if is_outside or role in (Role.CONSTANT, Role.INPUT) else None
        self.is_blank = False  # It is from np.zeros or np.empty, and its memory is as they leave it.
        self.is_stored_whole = False  # A server replaces a resident tensor, and cannot change a part.
        self.writes = 0  # The stores into it that are on the tape.

    @property
    def is_still_blank(self) -> bool:
        return self.is_blank and not self.writes

    @property
    def is_pending(self) -> bool:
        return self.role is Role.COMPUTED or self.writes > 0


class View:
    """An array, as a way from its buffer."""

    __slots__ = ("buffer", "layout", "parent", "recipe")

    def __init__(
        self, buffer: Buffer, layout: Layout, parent: "View | None" = None, recipe: Recipe = ()
    ) -> None:
        self.buffer, self.layout, self.parent, self.recipe = buffer, layout, parent, recipe

    @property
    def way(self) -> Recipe:
        """The recipe from the whole buffer."""
        recipes, view = [], self
        while view.parent:
            recipes.append(view.recipe)
            view = view.parent
        return tuple(move for recipe in reversed(recipes) for move in recipe)


def constant(value: np.ndarray | np.generic) -> View:
    buffer = Buffer(np.array(value, order="K"), Role.CONSTANT)
    return View(buffer, buffer.layout)


class Fixed(NamedTuple):
    """Contents that decide what a graph does, such as a list of indices, and so are never a parameter."""

    array: np.ndarray


@dataclasses.dataclass(slots=True)
class Call:
    """Of a function of the engine's library. An argument may be a View, a Fixed or another Call."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)


class Place(NamedTuple):
    file: str
    line: int


@dataclasses.dataclass(slots=True, eq=False)
class Unsized:
    """A row-major result whose shape comes from the data, and which so has no memory until it is computed."""

    dtype: np.dtype
    array: np.ndarray | None = None


class Settled(NamedTuple):
    """The positions along an axis at which a result is sure to be NumPy's, as `kth` of a partition is."""

    axis: int
    positions: frozenset[int]

    def covers(self, view: View) -> bool:
        if not view.parent:
            return False
        name, key = view.way[0]
        return name == "index" and type(key[self.axis]) is int and key[self.axis] in self.positions


@dataclasses.dataclass(slots=True, eq=False)
class Compute:
    """`function(*args, **kwargs)`, as NumPy would do it; and `call`, which is the same for the engine."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    call: Call
    results: list[View]
    place: Place
    may_fail: bool = False  # For some contents of its operands.
    versions: tuple[int, ...] = ()  # How many stores each operand had had.
    unsized: tuple[Unsized, ...] = ()  # In place of `results`.
    settled: Settled | None = None

    def operands(self) -> Iterator[View]:
        return views_in((self.args, tuple(self.kwargs.values())))


@dataclasses.dataclass(slots=True, eq=False)
class Store:
    """`np.copyto(target, value, casting="unsafe", where=mask)`."""

    target: View
    value: View
    place: Place
    mask: View | None = None
    may_fail = False

    def operands(self) -> Iterator[View]:
        return views_in((self.target, self.value, self.mask))


Step = Compute | Store


def views_in(value: Any) -> Iterator[View]:
    if type(value) is View:
        yield value
    elif type(value) in (tuple, list):
        for item in value:
            yield from views_in(item)


class Tape:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.computed: list[Buffer] = []
        self.outside: list[Buffer] = []  # Those that the function did not make.
        self.written: list[Buffer] = []  # Those of them that have stores waiting.
        self.producers: dict[Buffer, Compute] = {}
        self.unsized: list[Unsized] = []
        self.may_fail = False
        self.work = 0  # The bytes that NumPy would write.
        self._views: dict[int, tuple[weakref.ref[np.ndarray], View]] = {}

    def find(self, array: np.ndarray) -> View | None:
        entry = self._views.get(id(array))
        return entry[1] if entry and entry[0]() is array else None

    def add_view(self, array: np.ndarray, view: View) -> View:
        self._views[id(array)] = weakref.ref(array), view
        return view

    def add_buffer(self, array: np.ndarray, role: Role, *, is_outside: bool = False) -> View:
        buffer = Buffer(array, role, is_outside=is_outside)
        if is_outside:
            self.outside.append(buffer)
        return self.add_view(array, View(buffer, buffer.layout))

    def compute(self, step: Compute) -> None:
        self.steps.append(step)
        step.versions = tuple(view.buffer.writes for view in step.operands())
        self.may_fail |= step.may_fail
        self.unsized += step.unsized
        self.work += max(view.layout.nbytes for view in (*step.results, *step.operands()))
        for view in step.results:
            view.buffer.role = Role.COMPUTED
            self.computed.append(view.buffer)
            self.producers[view.buffer] = step

    def unsettled_step(self, homes: dict[Buffer, np.ndarray]) -> Compute | None:
        """One of whose result more is used than is sure to be NumPy's. `homes` has the live buffers."""
        for buffer, producer in self.producers.items():
            if settled := producer.settled:
                reads = [view for step in self.steps for view in step.operands() if view.buffer is buffer]
                held = [
                    view
                    for array, view in self._views.values()
                    if view.buffer is buffer and view.parent and array() is not None
                ]
                # Each view refers to its base, and so do `homes` and the argument.
                is_held_whole = buffer in homes and sys.getrefcount(homes[buffer]) > len(held) + 2
                if is_held_whole or not all(map(settled.covers, reads + held)):
                    return producer
        return None

    def store(self, step: Store) -> None:
        self.steps.append(step)
        self.work += step.target.layout.nbytes
        buffer = step.target.buffer
        if buffer.is_outside and not buffer.writes:
            self.written.append(buffer)
        buffer.writes += 1
