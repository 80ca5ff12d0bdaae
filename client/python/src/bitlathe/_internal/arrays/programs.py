"""From graphs to an engine's programs, and from their outputs to where the function wants them."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from bitlathe._internal.arrays import graph as graphs
from bitlathe._internal.arrays.elements import to_engine
from bitlathe._internal.arrays.graph import Delivery, Graph
from bitlathe._internal.arrays.layout import follow
from bitlathe._internal.engines.engine import Engine, Program

_MOST_PROGRAMS = 256


@dataclasses.dataclass
class _Family:
    """The graphs that differ only in their constants."""

    contents: list[bytes]
    parameters: frozenset[int]
    program: Program


class Programs:
    """One function's. A constant that is seen to change becomes an input, so it costs one more compile."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._families: collections.OrderedDict[Any, _Family] = collections.OrderedDict()

    def get(self, graph: Graph) -> tuple[Program, list[np.ndarray]]:
        """The program, and the inputs that it takes after the graph's own."""
        contents = [constant.tobytes() for constant in graph.constants]
        # Out of the table while it is looked at, so threads need no lock, which a fork could leave held.
        family = self._families.pop(graph.structure, None)
        parameters: frozenset[int] = frozenset()
        if family:
            pairs = enumerate(zip(contents, family.contents, strict=True))
            parameters = family.parameters.union(position for position, (new, old) in pairs if new != old)
        if family is None or parameters != family.parameters:
            program = self.engine.prepare(graphs.message(graph, parameters), graph.output_types)
            family = _Family(contents, parameters, program)
        self._families[graph.structure] = family
        if len(self._families) > _MOST_PROGRAMS:
            self._families.popitem(last=False)
        return family.program, [graph.constants[position] for position in sorted(parameters)]


def destinations(
    deliveries: Sequence[Delivery], buffers: Sequence[np.ndarray], is_direct: bool
) -> list[np.ndarray | None]:
    """Where the engine is to write the deliveries' outputs. `buffers` has each one's array."""
    places: list[np.ndarray | None] = []
    for delivery, array in zip(deliveries, buffers, strict=True):
        if delivery.is_masked:
            places += [None, None]
        elif is_direct or delivery.target.buffer.is_stored_whole:
            places.append(to_engine(follow(delivery.target.way, array)))
        else:
            places.append(None)
    return places


def deliver(
    deliveries: Sequence[Delivery],
    buffers: Sequence[np.ndarray],
    places: Sequence[np.ndarray | None],
    outputs: Sequence[np.ndarray],
) -> None:
    """Copies what the engine did not write in place, to the elements that were written and no others."""
    remaining = zip(places, outputs, strict=False)
    for delivery, array in zip(deliveries, buffers, strict=True):
        place, output = next(remaining)
        if place is not None:
            continue
        target = to_engine(follow(delivery.target.way, array))
        if delivery.is_masked:
            mask = next(remaining)[1]
            np.copyto(target, output, where=mask if mask.ndim == target.ndim else mask[..., None])
        else:
            target[...] = output
