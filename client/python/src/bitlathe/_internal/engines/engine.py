"""What the tracer asks of whatever runs its graphs."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from bitlathe._internal.deadline import Deadline
from bitlathe._internal.errors import RefusedError, ServerError

# In place of an EngineKind: compiled code if it is ready. If not, it is compiled in the background.
WHEN_READY = -1
# A shape may depend on the contents of an input with no more elements than this.
SMALL_INPUT = 64

_LIMITS_ON_PROGRAMS = {
    f"--max-{name}"
    for name in ("program-bytes", "nodes", "steps", "folded-bytes", "compile-seconds", "compile-bytes")
}

# The shape is None if it comes from the data.
OutputType = tuple[np.dtype, tuple[int, ...] | None]


def is_about_the_program(error: BaseException) -> bool:
    """Whether NumPy should do what the engine would not. A server's limit on a call's size stands."""
    flags = set(re.findall(r"--[a-z-]+", str(error)))
    return type(error) is RefusedError or (type(error) is ServerError and flags <= _LIMITS_ON_PROGRAMS)


class Request(NamedTuple):
    """What holds for all the graphs of one call."""

    deadline: Deadline
    # The server's tensor that an array stands for, by the array's `id`. Such an array holds nothing.
    resident_ids: dict[int, str]


class Program(Protocol):
    def run(
        self,
        inputs: Sequence[np.ndarray],
        destinations: Sequence[np.ndarray | None] | None,
        kind: int,
        request: Request,
    ) -> list[np.ndarray] | None:
        """The outputs, as if all inputs were read first; or None if `kind` is WHEN_READY and it is not.

        Arrays are in native byte order. An output with no destination is a new row-major array.
        """

    def explain(self, inputs: Sequence[np.ndarray], stage: int, request: Request) -> str: ...


class Engine(Protocol):
    # NumPy does less work than this, in bytes, sooner than it can be handed over.
    least_work: int
    is_in_process: bool

    def prepare(self, graph: Any, outputs: Sequence[OutputType]) -> Program: ...

    def stats(self, deadline: Deadline) -> Any: ...
