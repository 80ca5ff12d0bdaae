"""A tape as one program, with the arrays that it reads and fills."""

import itertools

import numpy as np

from bitlathe._internal.arrays import graph as graphs
from bitlathe._internal.arrays import programs
from bitlathe._internal.arrays.elements import from_engine, to_engine
from bitlathe._internal.arrays.layout import MACHINE_BYTES, MAPPED_TWICE, memory_order, sharing
from bitlathe._internal.arrays.tape import Buffer, Tape
from bitlathe._internal.engines.engine import Request


def kept(buffer: Buffer) -> np.ndarray:
    assert buffer.kept is not None
    return buffer.kept


def live_homes(tape: Tape) -> dict[Buffer, np.ndarray]:
    """The computed arrays that the function can still reach."""
    unfilled = (buffer for buffer in tape.computed if not buffer.is_still_blank)
    homes = {buffer: home for buffer in unfilled if (home := buffer.home()) is not None}
    for home in homes.values():
        if home.nbytes > MACHINE_BYTES:
            raise MemoryError(f"there is no room for an array of {home.dtype} with shape {home.shape}")
    return homes


class Segment:
    def __init__(self, tape: Tape, homes: dict[Buffer, np.ndarray], cache: programs.Programs) -> None:
        self.graph = graphs.build(tape, list(homes))
        self.program, self.parameters = cache.get(self.graph)
        self._homes, self._unsized = homes, tape.unsized
        # The engine sees overlap by address alone, and may find a bad index after it has begun to write.
        self.is_direct = not tape.may_fail and not any(
            sharing(kept(written), kept(other)) == MAPPED_TWICE
            for written, other in itertools.product(tape.written, tape.outside)
        )

    def inputs(self) -> list[np.ndarray]:
        return [to_engine(kept(buffer)) for buffer in self.graph.inputs] + self.parameters

    def run(self, kind: int, request: Request) -> bool:
        """False if its kernels are not ready, in which case nothing has been written."""
        deliveries = self.graph.deliveries
        written = [kept(delivery.target.buffer) for delivery in deliveries]
        places = programs.destinations(deliveries, written, self.is_direct)
        places += (to_engine(home.transpose(memory_order(home))) for home in self._homes.values())
        places += [None] * (len(self.graph.output_types) - len(places))
        outputs = self.program.run(self.inputs(), places, kind, request)
        if outputs is not None:
            programs.deliver(deliveries, written, places, outputs)
            for result, output in zip(reversed(self._unsized), reversed(outputs), strict=False):
                result.array = output if output.dtype == result.dtype else from_engine(output, result.dtype)
        return outputs is not None
