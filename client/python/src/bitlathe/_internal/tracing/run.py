"""One traced call, from its arguments to its result and, if its Python can be skipped next time, a replay."""

import inspect
import sys
from types import FunctionType, MethodType
from typing import Any

from bitlathe._internal.engines.engine import WHEN_READY
from bitlathe._internal.tracing import calls, pending
from bitlathe._internal.tracing.iteration import ACTIVE
from bitlathe._internal.tracing.replay import Replay, Writer
from bitlathe._internal.tracing.trace import Place, Trace


def run(
    trace: Trace, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Replay | None]:
    outer, ACTIVE.trace, trace.root = ACTIVE.trace, trace, sys._getframe()
    try:
        try:
            result = _call(trace, function, args, kwargs)
        except BaseException as error:
            if trace.failure is None:
                trace.is_following = False
                trace.finish()  # The stores before the error still happen.
            if trace.failure is None or trace.failure is error:
                raise
        if trace.failure is not None:
            raise trace.failure
        return _conclude(trace, result)
    finally:
        ACTIVE.trace = outer
        trace.close()


def _call(trace: Trace, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    trace.function = function.__func__ if type(function) is MethodType else function
    if type(trace.function) is FunctionType:
        code = trace.function.__code__
        if code.co_flags & inspect.CO_GENERATOR or trace.plan.instrument(trace.function) is None:
            cause = "a generator, a coroutine, or a function that uses its own frame is not compiled"
            trace.hand_over(cause, Place(code.co_filename, code.co_firstlineno))
            trace.give_up(None)
    trace.guards.adopt_arguments(args, kwargs)
    if type(function) is not FunctionType:
        trace.guards.adopt(function, trace.guards.constant(function))
    return calls.invoke(trace, function, *args, **kwargs)


def _conclude(trace: Trace, result: Any) -> tuple[Any, Replay | None]:
    writer = Writer(trace, result) if trace.guards.is_recording and not trace.on_segment else None
    kind = WHEN_READY if trace.may_use_numpy() else trace.plan.kind
    segment = trace.finish()
    replay = writer.finish(segment, kind) if writer else None
    return trace.resolve_result(result) if pending.ALIVE or trace.request.resident_ids else result, replay
