"""The engine in this process, from the bitlathe-engine package."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bitlathe._internal import protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.engine import OutputType, Request
from bitlathe._internal.engines.failures import error_for
from bitlathe._internal.errors import DeadlineError, Error, ServerError


class EmbeddedEngine:
    least_work = 256 << 10
    is_in_process = True

    def __init__(self, extension: Any) -> None:
        try:
            self._extension, self._engine = extension, extension.Engine()
        except extension.Failure as failure:
            raise error_for(*failure.args) from None

    def prepare(self, graph: Any, outputs: Sequence[OutputType]) -> "_Program":
        try:
            return _Program(self._extension, self._engine.prepare(graph.SerializeToString()), outputs)
        except self._extension.Failure as failure:
            raise error_for(*failure.args) from None

    def stats(self, deadline: Deadline) -> Any:
        reply = protocol.SERVICE.methods_by_name["GetStats"].output_type
        return protocol.message(reply.name).FromString(self._engine.stats())


class _Program:
    def __init__(self, extension: Any, program: Any, outputs: Sequence[OutputType]) -> None:
        self._extension, self._program = extension, program
        self._unchecked: list[OutputType] | None = list(outputs)

    def run(
        self,
        inputs: Sequence[np.ndarray],
        destinations: Sequence[np.ndarray | None] | None,
        kind: int,
        request: Request,
    ) -> list[np.ndarray] | None:
        deadline, timeout, cancellation = request.deadline, None, None
        if deadline.is_limited:
            timeout, cancellation = deadline.timeout(), self._extension.Cancellation()
            deadline.stop_with(cancellation.cancel)
        try:
            outputs: list[np.ndarray] | None = self._program.run(
                inputs, destinations, kind, timeout, cancellation
            )
        except self._extension.Failure as failure:
            raise _error(failure, deadline) from None
        if self._unchecked and outputs is not None:
            # NumPy and the engine work types out separately.
            pairs = zip(outputs, self._unchecked, strict=True)
            if any(it.dtype != dtype or shape not in (None, it.shape) for it, (dtype, shape) in pairs):
                raise ServerError("the engine disagrees with NumPy about the type of a result")
            self._unchecked = None
        return outputs

    def explain(self, inputs: Sequence[np.ndarray], stage: int, request: Request) -> str:
        try:
            return str(self._program.explain(inputs, stage))
        except self._extension.Failure as failure:
            raise _error(failure, request.deadline) from None


def _error(failure: Exception, deadline: Deadline) -> Error:
    error = error_for(*failure.args)
    return deadline.error() if type(error) is DeadlineError or deadline.has_passed else error
