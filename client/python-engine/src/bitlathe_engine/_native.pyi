from collections.abc import Sequence
from typing import Any, final

from numpy.typing import NDArray

class Failure(Exception):
    """The arguments are a gRPC status code's number and a message."""

    args: tuple[int, str]

@final
class Cancellation:
    def cancel(self) -> None:
        """Stops the runs that were given this, now or later. Any thread may call it."""

@final
class Program:
    def run(
        self,
        inputs: Sequence[NDArray[Any]],
        destinations: Sequence[NDArray[Any] | None] | None,
        engine: int,
        timeout: float | None,
        cancellation: Cancellation | None,
        /,
    ) -> list[NDArray[Any]] | None:
        """Gives the outputs. They and `inputs` are in the graph's order.

        An output is written to its destination, if it has one, and is otherwise a new array. The result is as
        if all inputs were read first, and the destinations then written in their order.

        `engine` is the number of a `bitlathe.v1.EngineKind`, or -1 for machine code only if it is in memory
        or on disk. If it is not, it compiles in the background, nothing is written, and the result is None.
        """

    def explain(
        self,
        inputs: Sequence[NDArray[Any]],
        stage: int,
        destinations: Sequence[NDArray[Any] | None] | None = None,
        /,
    ) -> str:
        """Shows what `run` would do, at the `bitlathe.v1.Stage` of this number."""

@final
class Engine:
    def __new__(
        cls, worker: bytes, cpu: str, threads: int, max_compile_seconds: float, kind: int, cache_dir: bytes, /
    ) -> Engine: ...
    def prepare(self, graph: bytes, /) -> Program: ...
    def stats(self) -> bytes: ...

def before_fork() -> None: ...
def after_fork_in_parent() -> None: ...
def after_fork_in_child() -> None: ...
