"""A function whose array work is compiled."""

import functools
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, Generic, TypeVar

import cloudpickle

from bitlathe._internal import awaiting, protocol
from bitlathe._internal.dispatch import UNLIMITED, Dispatcher
from bitlathe._internal.resident import Owner
from bitlathe._internal.tracing.attributes import Wrapper
from bitlathe._internal.tracing.replay import MISS, NOT_READY

Result = TypeVar("Result")


class Jitted(Wrapper, Generic[Result]):
    """Made by `bitlathe.jit` or `Client.jit`. It does what its function does, sooner."""

    _client: Owner
    _engine_name: str | None
    _dispatcher: Dispatcher

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call bitlathe.jit(function) or client.jit(function) to make a Jitted")

    @classmethod
    def _make(
        cls, function: Callable[..., Result], client: Owner, engine: str | None, strict: bool
    ) -> "Jitted[Result]":
        if not callable(function):
            raise TypeError(f"jit takes a function, not {type(function).__name__}")
        self = cls.__new__(cls)
        functools.update_wrapper(self, function, updated=())
        self._function, self._client, self._engine_name, self._is_strict = function, client, engine, strict
        kind = None if engine is None else protocol.enumerator("EngineKind", "ENGINE_KIND", engine)
        self._dispatcher = Dispatcher(function, client._link, kind, strict)
        return self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Result:
        replay = self._dispatcher.latest
        result: Result = replay(args, kwargs, UNLIMITED)
        if result is MISS:
            result = self._dispatcher.call(args, kwargs, tried=replay)
        elif result is NOT_READY:
            result = self._function(*args, **kwargs)
        return result

    async def call_async(self, /, *args: Any, **kwargs: Any) -> Result:
        """The same call, on the event loop's executor. Leave the arguments unchanged until it returns."""
        deadline = self._client._link.new_deadline(is_cancellable=True)
        result: Result = await awaiting.in_thread(
            lambda: self._dispatcher.call(args, kwargs, deadline), deadline
        )
        return result

    def explain(self, /, *args: Any, stage: str = "optimized", **kwargs: Any) -> str:
        """What a call with these arguments compiles to, at a stage such as "graph", "loops" or "asm"."""
        return self._dispatcher.explain(args, kwargs, protocol.enumerator("Stage", "STAGE", stage))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        name = getattr(self, "__qualname__", "")
        found = functools.reduce(
            lambda at, part: getattr(at, part, None), name.split("."), sys.modules.get(self.__module__)
        )
        if found is self and self.__module__ != "__main__":
            return name
        return Jitted._unpickle, (
            cloudpickle.dumps(self._function),
            self._client,
            self._engine_name,
            self._is_strict,
        )

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def _unpickle(function: bytes, client: Owner, engine: str | None, strict: bool) -> "Jitted[Any]":
        """Cached, as a Dask worker may be sent the same function with every task, and should trace once."""
        return Jitted._make(cloudpickle.loads(function), client, engine, strict)

    def __repr__(self) -> str:
        return f"<jitted {self._function!r}>"
