"""Turns a tape, whose arrays change and share memory, into a graph of values that do neither."""

import dataclasses
import itertools
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.arrays import elements
from bitlathe._internal.arrays.layout import Move, follow, inverse, memory_order
from bitlathe._internal.arrays.tape import Buffer, Call, Compute, Fixed, Place, Role, Store, Tape, View
from bitlathe._internal.engines.engine import OutputType

# A larger constant is sent as an input, which no compiler has to read.
_MOST_CONSTANT_BYTES = 64 << 10
# Finding that several stores fill a buffer compares each with each.
_MOST_JOINED_STORES = 32


@dataclasses.dataclass(slots=True, eq=False)
class _Node:
    operation: str  # A function of the library, or "input", "constant" or "fixed".
    args: Any
    kwargs: Any
    place: Place
    results: int = 1


class _Value(NamedTuple):
    """In native byte order, whatever the order of the array that it stands for."""

    node: _Node
    position: int = 0


class Delivery(NamedTuple):
    """An output that goes to elements of an array that the function did not make."""

    target: View
    is_masked: bool = False  # The next output is the mask.


@dataclasses.dataclass
class Graph:
    """Its outputs are the deliveries, the buffers with their axes in memory order, and unsized results."""

    structure: tuple[Any, ...]  # Hashable. It has the constants' types and places, and not their contents.
    constants: list[np.ndarray]
    inputs: list[Buffer]
    deliveries: list[Delivery]
    buffers: list[Buffer]
    output_types: list[OutputType]


def build(tape: Tape, live: list[Buffer]) -> Graph:
    builder = _Builder()
    for step in tape.steps:
        builder.place = step.place
        if isinstance(step, Store):
            builder.store(step)
        else:
            builder.compute(step)
    deliveries = [delivery for buffer in tape.written for delivery in builder.deliver(buffer)]
    for buffer in live:
        builder.output_whole(buffer)
    return builder.finish(deliveries, live)


def _bytes_of(array: np.ndarray) -> np.ndarray:
    return array.view(f"u{array.itemsize}")


class _Builder:
    def __init__(self) -> None:
        self.place = Place("", 0)
        self._nodes: list[_Node] = []
        self._contents: dict[Buffer, _Value] = {}
        self._reads: dict[View, tuple[_Value, _Value]] = {}  # The buffer's contents, and the view's then.
        self._tables: dict[Any, _Value] = {}
        self._stores: dict[Buffer, list[tuple[Store, _Value | None]]] = {}
        self._checked: list[_Node] = []
        self._outputs: list[tuple[_Value, np.dtype, tuple[int, ...] | None]] = []
        self._unsized: list[tuple[_Value, np.dtype]] = []

    def _add(self, operation: str, *args: Any, **kwargs: Any) -> _Value:
        self._nodes.append(_Node(operation, args, kwargs, self.place))
        return _Value(self._nodes[-1])

    def _swapped(self, value: _Value, dtype: np.dtype) -> _Value:
        """Converts between a value and the native reading of the bytes that `dtype` stores for it."""
        return value if protocol.native(dtype) == dtype else self._add(".byteswap", value)

    def _as_elements(self, given: _Value, dtype: np.dtype) -> _Value:
        """From the array in which the engine takes them."""
        if not elements.is_compound(dtype):
            return self._swapped(given, dtype)
        return self._add("operator.getitem", self._add(".view", given, dtype), (..., 0))

    # Reading.

    def _emit(self, argument: Any) -> Any:
        kind = type(argument)
        if kind is View:
            return self._read(argument)
        if kind is Call:
            kwargs = {name: self._emit(value) for name, value in argument.kwargs.items()}
            return self._add(argument.name, *map(self._emit, argument.args), **kwargs)
        if kind is Fixed:
            return self._add("fixed", argument.array)
        return kind(map(self._emit, argument)) if kind in (tuple, list) else argument

    def _constant(self, array: np.ndarray) -> _Value:
        if elements.is_compound(array.dtype):
            return self._as_elements(self._constant(elements.to_engine(array)), array.dtype)
        array = array.astype(protocol.native(array.dtype), copy=False)
        if array.size <= 1:
            return self._add("constant", array)
        first = array[(0,) * array.ndim + (...,)]
        if (_bytes_of(array) == _bytes_of(first)).all():
            return self._add("np.broadcast_to", self._add("constant", first), array.shape)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._tables:
            self._tables[key] = self._add("constant", array)
        return self._tables[key]

    def _whole(self, buffer: Buffer) -> _Value:
        if buffer not in self._contents:
            assert buffer.kept is not None
            if buffer.role is Role.CONSTANT and buffer.layout.nbytes <= _MOST_CONSTANT_BYTES:
                self._contents[buffer] = self._constant(buffer.kept)
            else:
                self._contents[buffer] = self._as_elements(self._add("input", buffer), buffer.layout.dtype)
        return self._contents[buffer]

    def _read(self, view: View) -> _Value:
        whole, unread = self._whole(view.buffer), []
        while view.parent and self._reads.get(view, (None,))[0] != whole:
            unread.append(view)
            view = view.parent
        value = self._reads[view][1] if view.parent else whole
        for child in reversed(unread):
            for move in child.recipe:
                value = self._moved(value, move, view.layout.dtype)
            self._reads[child], view = (whole, value), child
        return value

    def _moved(self, value: _Value, move: Move, dtype: np.dtype) -> _Value:
        if move.name == "reinterpret":
            bits = self._add(".view", self._swapped(value, dtype), protocol.native(move.argument))
            return self._swapped(bits, move.argument)
        names = {"index": "operator.getitem", "broadcast": "np.broadcast_to"}
        return self._add(names.get(move.name, f"np.{move.name}"), value, move.argument)

    # Writing.

    def compute(self, step: Compute) -> None:
        node = self._emit(step.call).node
        node.results = len(step.results or step.unsized)
        self._unsized += ((_Value(node, index), it.dtype) for index, it in enumerate(step.unsized))
        if step.may_fail:
            self._checked.append(node)
        for index, view in enumerate(step.results):
            self._contents[view.buffer] = _Value(node, index)

    def store(self, step: Store) -> None:
        target, value = step.target, self._read(step.value)
        if protocol.native(step.value.layout.dtype) != protocol.native(target.layout.dtype):
            value = self._add(".astype", value, protocol.native(target.layout.dtype))
        mask = None
        if step.mask:
            mask = self._read(step.mask)
            value = self._add("np.where", mask, value, self._read(target))
        elif step.value.layout.shape != target.layout.shape:
            shape, given = target.layout.shape, step.value.layout.shape
            if len(given) > len(shape):
                value = self._add("np.reshape", value, given[len(given) - len(shape) :])
            value = self._add("np.broadcast_to", value, shape)
        self._write(target, value)
        if target.buffer.is_outside:
            if mask and step.mask and step.mask.layout.shape != target.layout.shape:
                mask = self._add("np.broadcast_to", mask, target.layout.shape)
            self._stores.setdefault(target.buffer, []).append((step, mask))

    def _write(self, view: View, value: _Value) -> None:
        """Works back through each recipe to new contents for the whole buffer."""
        changed = []
        while parent := view.parent:
            changed.append((view, value))
            value = self._unmoved(parent, view, value)
            view = parent
        self._contents[view.buffer] = value
        for child, contents in changed:
            self._reads[child] = value, contents

    def _unmoved(self, parent: View, child: View, value: _Value) -> _Value:
        for position, (name, argument) in reversed(list(enumerate(child.recipe))):
            if name == "index":  # It comes first in a recipe.
                value = self._add("operator.setitem", self._read(parent), argument, value)
            elif name == "transpose":
                value = self._add("np.transpose", value, inverse(argument))
            elif name == "reshape":
                model = np.broadcast_to(False, parent.layout.shape)
                value = self._add("np.reshape", value, follow(child.recipe[:position], model).shape)
            else:
                value = self._moved(value, Move(name, parent.layout.dtype), argument)
        return value

    # Outputs.

    def _output(self, value: _Value, dtype: np.dtype, shape: tuple[int, ...]) -> None:
        self._outputs.append((self._swapped(value, dtype), *elements.in_engine(dtype, shape)))

    def output_whole(self, buffer: Buffer) -> None:
        value, order, shape = self._whole(buffer), memory_order(buffer.layout), buffer.layout.shape
        if order != tuple(range(len(order))):
            value = self._add("np.transpose", value, order)
        self._output(value, buffer.layout.dtype, tuple(shape[axis] for axis in order))

    def deliver(self, buffer: Buffer) -> Iterator[Delivery]:
        """Each has the final contents of elements that were written, so their order does not matter."""
        stores = self._stores[buffer]
        plain = list(dict.fromkeys(s.target for s, mask in stores if mask is None))
        if buffer.is_stored_whole or _fill(buffer, plain):
            plain, stores = [View(buffer, buffer.layout)], []
        for target in plain:
            self._output(self._read(target), target.layout.dtype, target.layout.shape)
            yield Delivery(target)
        for store, mask in stores:
            target, (_, dtype, shape, _) = store.target, store.target.layout
            if mask:
                self._output(self._read(target), dtype, shape)
                self._output(mask, np.dtype(bool), shape)
                yield Delivery(target, is_masked=True)

    def finish(self, deliveries: list[Delivery], buffers: list[Buffer]) -> Graph:
        for value, dtype in self._unsized:
            self._outputs.append((self._swapped(value, dtype), elements.in_engine(dtype, ())[0], None))
        if not self._outputs:  # There are only indices to check, but a graph needs an output.
            self._output(self._constant(np.array(False)), np.dtype(bool), ())
        needed = {*self._checked, *(value.node for value, _, _ in self._outputs)}
        for node in reversed(self._nodes):
            if node in needed:
                needed.update(_nodes_in((node.args, tuple(node.kwargs.values()))))
        graph = Graph((), [], [], deliveries, buffers, [output[1:] for output in self._outputs])
        numbers: dict[_Node, int] = {}
        rows = []
        for node in filter(needed.__contains__, self._nodes):
            numbers[node] = len(numbers)
            rows.append(_row(node, numbers, graph))
        graph.structure = tuple(rows), tuple(_encoded(output[0], numbers)[1] for output in self._outputs)
        return graph


def _fill(buffer: Buffer, targets: list[View]) -> bool:
    """Whether the views have every element of the buffer between them."""
    sizes = [target.layout.nbytes for target in targets]
    if buffer.layout.nbytes in sizes:
        return True
    if sum(sizes) != buffer.layout.nbytes or len(targets) > _MOST_JOINED_STORES:
        return False
    assert buffer.kept is not None
    arrays = [follow(target.way, buffer.kept) for target in targets]
    return not any(np.may_share_memory(a, b, max_work=1000) for a, b in itertools.combinations(arrays, 2))  # type: ignore[arg-type]


def _nodes_in(argument: Any) -> Iterator[_Node]:
    if type(argument) is _Value:
        yield argument.node
    elif type(argument) in (tuple, list):
        for item in argument:
            yield from _nodes_in(item)


def _row(node: _Node, numbers: dict[_Node, int], graph: Graph) -> tuple[Any, ...]:
    if node.operation == "input":
        graph.inputs.append(node.args[0])
        return "input", *elements.in_engine(*node.args[0].layout[1:3])
    if node.operation == "constant":
        graph.constants.append(node.args[0])
        return "constant", node.args[0].dtype, node.args[0].shape
    if node.operation == "fixed":
        array = node.args[0].astype(protocol.native(node.args[0].dtype))
        return "fixed", array.dtype, array.shape, array.tobytes()
    args = tuple(_encoded(argument, numbers) for argument in node.args)
    kwargs = tuple((name, _encoded(value, numbers)) for name, value in node.kwargs.items())
    return "call", node.operation, args, kwargs, node.results, node.place


def _encoded(argument: Any, numbers: dict[_Node, int]) -> tuple[str, Any]:
    """A field of the Argument message, and its value."""
    kind = type(argument)
    if kind is _Value:
        return "node", f"v{numbers[argument.node]}_{argument.position}"
    if kind is int:
        return ("integer", argument) if abs(argument) < 2**63 else ("large_integer", str(argument))
    if kind in (tuple, list):
        return kind.__name__, tuple(_encoded(item, numbers) for item in argument)
    if kind is slice:
        return "slice", _encoded((argument.start, argument.stop, argument.step), numbers)[1]
    if kind is float:  # As bytes, since 0.0 == -0.0.
        return "real", struct.pack("d", argument)
    if argument is None or argument is ...:
        return ("none" if argument is None else "ellipsis"), None
    if kind in (bool, str):
        return ("boolean" if kind is bool else "text"), argument
    if elements.is_compound(argument):
        return _encoded(elements.spelling(argument), numbers)
    return "dtype", protocol.type_number(argument)


def _argument(encoded: tuple[str, Any]) -> dict[str, Any]:
    field, value = encoded
    if field in ("tuple", "list", "slice"):
        return {field: {"items": list(map(_argument, value))}}
    if field == "real":
        return {field: struct.unpack("d", value)[0]}
    return {field: {} if value is None else value}


def message(graph: Graph, parameters: frozenset[int]) -> Any:
    """The Graph message. The constants at the given positions are inputs, after the graph's own."""
    rows, outputs = graph.structure
    inputs, varying, nodes = [], [], []
    constants = enumerate(graph.constants)
    for number, (kind, *fields) in enumerate(rows):
        name = f"v{number}_0"
        if kind == "call":
            function, args, kwargs, results, (file, line) = fields
            keywords = [{"name": keyword, "value": _argument(value)} for keyword, value in kwargs]
            nodes.append(
                {
                    "names": [f"v{number}_{index}" for index in range(results)],
                    "location": {"file": file.encode(errors="replace").decode(), "line": line},
                    "call": {"function": function, "arguments": map(_argument, args), "keywords": keywords},
                }
            )
            continue
        dtype, shape = protocol.type_number(fields[0]), fields[1]
        declaration = {"name": name, "dtype": dtype, "shape": {"extents": shape}}
        if kind == "input":
            inputs.append(declaration)
            continue
        position, array = next(constants) if kind == "constant" else (-1, None)
        if position in parameters:
            varying.append(declaration)
        else:
            data = fields[2] if array is None else array.tobytes()
            nodes.append({"names": [name], "constant": {"dtype": dtype, "shape": shape, "data": data}})
    named = [{"name": f"output{position}", "node": node} for position, node in enumerate(outputs)]
    return protocol.message("Graph")(inputs=inputs + varying, nodes=nodes, outputs=named)
