"""A function that runs on a server."""

import functools
import sys
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import cloudpickle
import numpy as np

from bitlathe._internal import awaiting, execution, protocol
from bitlathe._internal.arguments import Call, Input
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.resident import Resident
from bitlathe._internal.trace_cache import TraceCache
from bitlathe._internal.tracing import dispatch
from bitlathe._internal.tracing.array import SMALL_INPUT
from bitlathe._internal.tracing.graph import ACTIVE
from bitlathe._internal.tracing.trace import Argument, Output, Trace, map_result, trace

if TYPE_CHECKING:
    from bitlathe._internal.client import Client

Result = TypeVar("Result")


class Jitted(Generic[Result]):
    """Made by `bitlathe.jit` or `Client.jit`.

    The function is traced once for each set of arrays' types and layouts and of constants' values.
    """

    _function: Callable[..., Result]
    _client: "Client"
    _engine_name: str | None
    _engine: int
    _traces: TraceCache
    _owners: list[Any]  # A method, partial or callable object, whose state is as good as an argument.

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call bitlathe.jit(function) or client.jit(function) to make a Jitted")

    @classmethod
    def _make(cls, function: Callable[..., Result], client: "Client", engine: str | None) -> "Jitted[Result]":
        if not callable(function):
            raise TypeError(f"jit takes a function, not {type(function).__name__}")
        self = cls.__new__(cls)
        functools.update_wrapper(self, function, updated=())
        self._function, self._client, self._engine_name = function, client, engine
        self._engine = 0 if engine is None else protocol.enumerator("EngineKind", "ENGINE_KIND", engine)
        self._traces = TraceCache(function)
        self._owners = [] if type(function) is FunctionType else [function]
        return self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Result:
        return self._run(args, kwargs, self._client._new_deadline())

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any], deadline: Deadline) -> Result:
        if ACTIVE.get() is not None:  # It is a helper of the function that is being traced.
            result: Result = dispatch.call(self._function, *args, **kwargs)
            return result
        call = self._call(args, kwargs)
        try:
            return self._execute(call, deadline)
        finally:
            call.inputs.clear()  # A traceback would keep these views, and so stop an mmap from closing.

    def _execute(self, call: Call, deadline: Deadline) -> Result:
        traced = self._trace(call, deadline)
        _check_writes(traced, call.inputs)
        outputs = execution.execute(self._client._connect(), traced, call.inputs, self._engine, deadline)
        for position, output in traced.written.items():
            if outputs[output.position] is not None:
                np.copyto(call.inputs[position], outputs[output.position])  # type: ignore[arg-type]

        def fill(leaf: Any) -> Any:
            if type(leaf) is Output:
                return outputs[leaf.position][()] if leaf.is_scalar else outputs[leaf.position]
            return call.originals[leaf.position] if type(leaf) is Argument else leaf

        result: Result = map_result(fill, traced.result)
        return result

    async def call_async(self, /, *args: Any, **kwargs: Any) -> Result:
        """The same call, on the event loop's executor. Leave the arguments unchanged until it returns."""
        deadline = self._client._new_deadline()
        return await awaiting.in_thread(lambda: self._run(args, kwargs, deadline), deadline)

    def explain(self, /, *args: Any, stage: str = "optimized", **kwargs: Any) -> str:
        """What a call with these arguments compiles to, at a stage such as "graph", "loops" or "asm"."""
        number = protocol.enumerator("Stage", "STAGE", stage)
        deadline = self._client._new_deadline()
        call = self._call(args, kwargs)
        traced, inputs = self._trace(call, deadline), []
        for position, name in traced.input_names.items():
            value, message = call.inputs[position], protocol.message("Input")(name=name)
            if value.size <= SMALL_INPUT:
                execution.describe(message.tensor, value)
                message.tensor.data = _contents(value, deadline).tobytes()
            else:
                execution.describe(message.layout, value)
            inputs.append(message)
        reply = self._client._call("Explain", deadline, program=traced.program, inputs=inputs, stage=number)
        return str(reply.text)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        call = Call(args, kwargs)
        for value in call.inputs:
            if isinstance(value, Resident) and value._client.address != self._client.address:
                raise ValueError(
                    f"a resident tensor is on {value._client.address}, not on {self._client.address}"
                )
        return call

    def _trace(self, call: Call, deadline: Deadline) -> Trace:
        values: dict[int, Any] = {}
        key: tuple[Any, ...] = (call.key,)
        constants = [*self._owners, *call.changeable]
        while True:
            entry = self._traces.get(
                key, constants, lambda: trace(self._function, call.pattern(), call.parameters, values)
            )
            if isinstance(entry, Trace):
                return entry
            for position in sorted(entry):
                if call.parameters[position].buffer_kind:  # The function gets the buffer itself.
                    values[position] = call.originals[position]
                    constants.append(values[position])
                    key = (*key, position)
                else:
                    values[position] = _contents(call.inputs[position], deadline)
                    key = (*key, (position, values[position].tobytes()))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        name = getattr(self, "__qualname__", "")
        found = functools.reduce(
            lambda at, part: getattr(at, part, None), name.split("."), sys.modules.get(self.__module__)
        )
        if found is self and self.__module__ != "__main__":
            return name
        return Jitted._unpickle, (cloudpickle.dumps(self._function), self._client, self._engine_name)

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def _unpickle(function: bytes, client: "Client", engine: str | None) -> "Jitted[Any]":
        """Cached, as a Dask worker may be sent the same function with every task, and should trace once."""
        return Jitted._make(cloudpickle.loads(function), client, engine)

    def __repr__(self) -> str:
        return f"<jitted {self._function!r}>"


def _contents(value: Input, deadline: Deadline) -> np.ndarray | np.generic:
    return value._get(deadline) if isinstance(value, Resident) else value


def _overlap(a: Input, b: Input) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.shares_memory(a, b)
    return isinstance(a, Resident) and isinstance(b, Resident) and a.id == b.id


def _check_writes(traced: Trace, inputs: list[Input]) -> None:
    for position in traced.written:
        if any(_overlap(inputs[position], other) for i, other in enumerate(inputs) if i != position):
            name = traced.input_names.get(position, f"input {position}")
            raise ValueError(
                f"the function writes to `{name}`, which shares memory with another argument; pass a copy"
            )
