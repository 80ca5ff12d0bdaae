"""Runs a function on traced arrays, and collects its graph."""

import copy
import dataclasses
import enum
import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal import trees
from bitlathe._internal.tracing import buffers, dispatch, leaks, stand_ins, views
from bitlathe._internal.tracing.array import Traced, ValuesNeeded, computed, is_traced, known
from bitlathe._internal.tracing.graph import ACTIVE, Graph, Name
from bitlathe._internal.tracing.location import definition, refusal

_PLAIN_VALUES = (type(None), numbers.Number, str, bytes, range, slice, type, enum.Enum, np.dtype, np.generic)


class Parameter(NamedTuple):
    """All that a trace may depend on of an array argument. Strides decide which reshapes are views."""

    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    is_writeable: bool
    is_scalar: bool
    buffer_kind: type | None = None  # The argument's class, if it is a buffer and not an array.
    is_typed: bool = True  # False for a buffer whose elements have no supported type, and are sent as bytes.


@dataclass(frozen=True)
class Argument:
    """Stands for the array argument at this position."""

    position: int


@dataclass(frozen=True)
class Output:
    """Stands for the graph's output at this position."""

    position: int
    dtype: np.dtype
    shape: tuple[int, ...]
    is_scalar: bool


@dataclass
class Trace:
    program: Any
    input_names: dict[int, str]  # By the argument's position.
    outputs: list[Output]
    result: Any  # What the function returned, with an Output or an Argument for each array.
    written: dict[int, Output]  # The new contents of the arguments that the function changed.
    program_id: str = ""  # The server's name for the program, once it has given one.


def map_result(function: Callable[[Any], Any], result: Any) -> Any:
    """As trees.map_leaves, but it also goes into the fields of the user's dataclasses."""

    def visit(leaf: Any) -> Any:
        if not dataclasses.is_dataclass(type(leaf)) or type(leaf) in (Argument, Output):
            return function(leaf)
        record = copy.copy(leaf)
        for field in dataclasses.fields(leaf):
            object.__setattr__(record, field.name, map_result(function, getattr(leaf, field.name)))
        return record

    return trees.map_leaves(visit, result)


def _input_names(function: Callable[..., Any], arguments: Any, count: int) -> list[str]:
    """The parameters' own names where they have them, for explanations and messages."""
    names = [f"input {i}" for i in range(count)]
    try:
        bound = inspect.signature(function).bind(*arguments[0], **arguments[1]).arguments
    except (TypeError, ValueError):  # The call itself will say what is wrong, if anything is.
        return names
    for name, value in bound.items():
        if type(value) is Argument:
            names[value.position] = name
    return names


class _Tracer:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.graph = Graph()
        self.nodes: list[Name] = []
        self.outputs: list[Output] = []

    def input(self, name: str, parameter: Parameter) -> Traced:
        shadow = stand_ins.strided(parameter.shape, parameter.dtype, parameter.strides)
        shadow.flags.writeable = parameter.is_writeable
        stored = self.graph.input(name, parameter.dtype, parameter.shape)
        return computed(self.graph.swap_if_big_endian(stored, parameter.dtype), shadow, parameter.is_scalar)

    def output(self, array: Traced) -> Output:
        self.nodes.append(self.graph.swap_if_big_endian(array.read(), array.dtype))
        self.outputs.append(Output(len(self.outputs), array.dtype, array.shape, array.is_scalar))
        return self.outputs[-1]

    def result(self, value: Any, returned: dict[int, Any]) -> Any:
        if id(value) in returned:
            return returned[id(value)]
        if buffers.is_buffer(value):
            if isinstance(value.needs_contents(), ValuesNeeded):
                raise value.needs_contents()  # In a local, it would make a cycle that keeps an mmap open.
            raise refusal("cannot return a buffer; return np.frombuffer of it", definition(self.function))
        if isinstance(value, np.ndarray) or is_traced(value):
            returned[id(value)] = self.output(views.lift(value))
            return returned[id(value)]
        if isinstance(value, _PLAIN_VALUES):
            return value
        reason = (
            f"cannot return a {type(value).__name__}; return arrays, in tuples, lists, dicts or dataclasses"
        )
        raise refusal(reason, definition(self.function))


def _known_input(value: Any, parameter: Parameter) -> Any:
    if parameter.is_scalar or parameter.buffer_kind:
        return value
    contents = value.copy("K")
    contents.flags.writeable = parameter.is_writeable
    return known(contents)


def _as_seen(value: Any, name: str, parameter: Parameter) -> Any:
    if not (parameter.buffer_kind and is_traced(value)):
        return value
    source = name if value.nbytes <= buffers.SMALL_BUFFER else None
    return buffers.TracedBuffer(value, parameter.buffer_kind, source, parameter.is_typed)


def trace(
    function: Callable[..., Any], arguments: Any, parameters: Sequence[Parameter], values: Mapping[int, Any]
) -> Trace | set[int]:
    """Traces a call, or gives the positions of further arguments whose values the function needs.

    `arguments` is (args, kwargs) with an Argument for each array, and `values` has those that are known.
    """
    names = _input_names(function, arguments, len(parameters))
    tracer = _Tracer(function)
    token = ACTIVE.set(tracer.graph)
    try:
        with leaks.mended():
            return _run(tracer, arguments, names, parameters, values)
    except ValuesNeeded as signal:
        return {names.index(name) for name in signal.inputs}
    finally:
        ACTIVE.reset(token)


def _run(
    tracer: _Tracer,
    arguments: Any,
    names: list[str],
    parameters: Sequence[Parameter],
    values: Mapping[int, Any],
) -> Trace:
    inputs = [
        _known_input(values[i], parameter) if i in values else tracer.input(names[i], parameter)
        for i, parameter in enumerate(parameters)
    ]
    # The function may set an argument's shape, so keep other handles on them.
    handles = {i: Traced(x.shadow, x.storage) for i, x in enumerate(inputs) if is_traced(x)}
    before = {i: handle.read() for i, handle in handles.items()}
    seen = list(map(_as_seen, inputs, names, parameters))
    copies = trees.map_leaves(lambda v: seen[v.position] if type(v) is Argument else v, arguments)
    (args, kwargs), given = copies, trees.members(copies)
    try:
        value = dispatch.call(tracer.function, *args, **kwargs)
    except TypeError as error:  # An operator of a built-in type, as in `buffer in b"abc"`, has no hook.
        if buffers.TracedBuffer.__name__ not in str(error):
            raise
        signals = [buffer.needs_contents() for buffer in filter(buffers.is_buffer, seen)]
        if needed := {name for s in signals if isinstance(s, ValuesNeeded) for name in s.inputs}:
            raise ValuesNeeded(needed) from None
        raise refusal(buffers.UNREADABLE, definition(tracer.function)) from error
    if not trees.are_identical(given, trees.members(copies)):
        reason = "the function changes a list or a dict that it was given; change a copy, and return that"
        raise refusal(reason, definition(tracer.function))

    written = {i: tracer.output(handle) for i, handle in handles.items() if handle.read() != before[i]}
    returned = {id(seen[i]): Argument(i) for i in written if inputs[i].window is None}
    result = map_result(lambda leaf: tracer.result(leaf, returned), value)
    input_names = {i: name for i, name in enumerate(names) if i not in values}
    return Trace(tracer.graph.program(tracer.nodes), input_names, tracer.outputs, result, written)
