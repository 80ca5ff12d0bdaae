"""The graph that a trace builds. Nodes are dicts in the form of the Node message."""

import contextvars
from typing import Any

import numpy as np

from bitlathe._internal import protocol, trees
from bitlathe._internal.tracing.location import refusal, users_line

# A constant with more elements is searched for a shorter description.
_SMALL_CONSTANT = 4096


class Name(str):
    """The name of an input or of a node's result."""


def type_number(dtype: np.dtype) -> int:
    if not protocol.is_supported(dtype):
        raise refusal(f"the type {dtype} is not supported; use bools, integers and floats of up to 64 bits")
    return protocol.type_number(dtype)


def integers(values: Any) -> dict[str, Any]:
    """An IndexList."""
    return {"values": [int(value) for value in values]}


class Graph:
    def __init__(self) -> None:
        self.inputs: list[dict[str, Any]] = []
        self._nodes: list[dict[str, Any]] = []
        self._constants: dict[tuple[Any, ...], Name] = {}

    def input(self, name: str, dtype: np.dtype, shape: tuple[int, ...]) -> Name:
        self.inputs.append({"name": name, "dtype": type_number(dtype), "shape": {"extents": shape}})
        return Name(name)

    def add_several(self, count: int, operation: str, /, **fields: Any) -> list[Name]:
        names = [Name(f"%{len(self._nodes)}.{i}") for i in range(count)]
        file, line = users_line()
        location = {"file": file.encode(errors="replace").decode(), "line": line}
        self._nodes.append({"names": names, "location": location, operation: fields})
        return names

    def add(self, operation: str, /, **fields: Any) -> Name:
        return self.add_several(1, operation, **fields)[0]

    def swap_if_big_endian(self, x: Name, dtype: np.dtype) -> Name:
        """Converts between a value and the little-endian reading of the bytes that `dtype` stores for it."""
        return x if dtype.isnative else self.add("unary", op="UNARY_OP_BYTESWAP", x=x)

    def constant(self, array: np.ndarray) -> Name:
        """A copy of the array as it is now."""
        dtype = type_number(array.dtype)
        array = array.astype(protocol.native(array.dtype), copy=False)
        if array.size > _SMALL_CONSTANT:
            core = _without_repeats(array)
            if core.shape != array.shape:
                return self.add("broadcast_to", x=self.constant(core), shape=integers(array.shape))
            if steps := _as_range(array):
                bounds = {name: {"integer": getattr(steps, name)} for name in ("start", "stop", "step")}
                flat = self.add("cast", x=self.add("arange", **bounds), dtype=dtype)
                return self.add("reshape", x=flat, shape=integers(array.shape))
        key = (dtype, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = self.add("constant", dtype=dtype, shape=array.shape, data=key[2])
        return self._constants[key]

    def inputs_behind(self, name: Name) -> set[str]:
        needed: set[str] = {name}
        for node in reversed(self._nodes):
            if not needed.isdisjoint(node["names"]):
                needed.update(leaf for leaf in trees.leaves(node) if isinstance(leaf, Name))
        return needed & {entry["name"] for entry in self.inputs}

    def are_alike(self, a: Name, b: Name) -> bool:
        """Whether two values are computed in the same way, as when `x > 9` is written twice."""
        if a == b:
            return True
        firsts: dict[str, Name] = {}  # For each way, the first name that was computed in it.
        first_of: dict[Name, Name] = {}

        def renamed(leaf: Any) -> Any:
            return first_of.get(leaf, leaf) if type(leaf) is Name else leaf

        for node in self._nodes:
            operation = {key: value for key, value in node.items() if key not in ("names", "location")}
            way = repr(trees.map_leaves(renamed, operation))
            for i, name in enumerate(node["names"]):
                first_of[name] = firsts.setdefault(f"{i} {way}", name)
        return bool(renamed(a) == renamed(b))

    def program(self, outputs: list[Name]) -> Any:
        named = [{"name": f"output{i}", "node": node} for i, node in enumerate(outputs)]
        return protocol.message("Program")(
            graph={"inputs": self.inputs, "nodes": self._nodes, "outputs": named}
        )


def _without_repeats(array: np.ndarray) -> np.ndarray:
    """Cuts each axis along which the bits never change to one element, so a blank buffer costs nothing."""
    bits = array.view(f"u{array.itemsize}")
    for axis in range(bits.ndim):
        first, second = (bits[(slice(None),) * axis + (slice(i, i + 1),)] for i in (0, 1))
        if bits.strides[axis] == 0 or (np.array_equal(first, second) and (bits == first).all()):
            bits = first
    return bits.view(array.dtype)


def _as_range(array: np.ndarray) -> range | None:
    if array.dtype.kind not in "iu":
        return None
    start, step = int(array.flat[0]), int(array.flat[1]) - int(array.flat[0])
    stop = start + step * array.size
    if step == 0 or int(array.flat[-1]) != stop - step or max(abs(start), abs(stop)) >= 2**52:
        return None
    return range(start, stop, step) if np.array_equal(array.ravel(), np.arange(start, stop, step)) else None


# The graph of the trace that this thread is running.
ACTIVE: contextvars.ContextVar[Graph | None] = contextvars.ContextVar("bitlathe graph", default=None)


def active_graph() -> Graph:
    graph = ACTIVE.get()
    if graph is None:
        raise refusal("a traced array was used after its trace, or on another thread; return it instead")
    return graph


def add(operation: str, /, **fields: Any) -> Name:
    """Adds a node to the active graph."""
    return active_graph().add(operation, **fields)
