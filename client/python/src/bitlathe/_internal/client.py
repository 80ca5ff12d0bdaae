"""A handle on an engine, and the default one that a bare `jit` uses."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bitlathe._internal import protocol, resident
from bitlathe._internal.arrays.layout import Layout
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines.link import Link
from bitlathe._internal.engines.server import ServerEngine
from bitlathe._internal.jitted import Jitted, Result
from bitlathe._internal.resident import Resident
from bitlathe._internal.settings import File, Settings

_Decorator = Callable[[Callable[..., Result]], Jitted[Result]]


class Client:
    """Made by `connect`. Any thread may use it, and it pickles as the arguments that made it."""

    _link: Link

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call bitlathe.connect(address) to make a Client")

    @classmethod
    def _make(cls, settings: Settings) -> "Client":
        self = cls.__new__(cls)
        self._link = Link(settings)
        return self

    @property
    def address(self) -> str:
        """Where the server is. If the engine is in this process, asking starts a private server beside it."""
        return self._link.server().connection.address

    @overload
    def jit(
        self, function: Callable[..., Result], *, engine: str | None = None, strict: bool = False
    ) -> Jitted[Result]: ...
    @overload
    def jit(self, *, engine: str | None = None, strict: bool = False) -> _Decorator[Result]: ...
    def jit(
        self, function: Callable[..., Any] | None = None, *, engine: str | None = None, strict: bool = False
    ) -> Any:
        """Compiles a NumPy function. `engine` is "auto", "jit" or "interpreter".

        NumPy takes any step that is not compiled, unless `strict` asks for a TraceError instead.
        """
        if function is None:
            return functools.partial(self.jit, engine=engine, strict=strict)
        return Jitted._make(function, self, engine, strict)

    def put(self, array: ArrayLike, *, lifetime: float | None = None) -> Resident:
        """Copies an array to the engine. It expires after `lifetime` seconds unused, by default an hour."""
        return resident.put(self, array, lifetime or 0)

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> np.ndarray:
        """An array that calls use, views included, with no copy. It is special only with a local server."""
        model = np.broadcast_to(np.empty((), protocol.supported(np.dtype(dtype))), shape)
        deadline, engine = self._link.new_deadline(), self._link.engine()
        if isinstance(engine, ServerEngine):
            return engine.empty(Layout.of(model), deadline)
        return np.empty(model.shape, model.dtype)

    def stats(self) -> dict[str, int]:
        """The engine's counters, such as `kernel_compiles`."""
        deadline = self._link.new_deadline()
        reply = self._link.engine().stats(deadline)
        return {field.name: getattr(reply, field.name) for field in reply.DESCRIPTOR.fields}

    def close(self) -> None:
        """Ends the connection, and stops the server if it is a private one. Results stay valid."""
        self._link.close(for_good=self is not _DEFAULT)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        return (default_client, ()) if self is _DEFAULT else (Client._unpickle, (vars(self._link.settings),))

    @staticmethod
    def _unpickle(fields: dict[str, Any]) -> "Client":
        """One client serves all that arrive for an address."""
        settings = Settings(**fields)
        if settings not in _unpickled or _unpickled[settings]._link.is_closed:
            _unpickled[settings] = Client._make(settings)
        return _unpickled[settings]

    def __repr__(self) -> str:
        return f"<bitlathe.Client of {self._link.settings.address or 'the default engine'}>"


_DEFAULT = Client._make(Settings())
_unpickled: dict[Settings, Client] = {}


def connect(
    address: str | None = None,
    *,
    timeout: float | None = None,
    connect_timeout: float = Settings.connect_timeout,
    shared_memory: bool = True,
    retries: int | None = None,
    tls: bool | None = None,
    tls_ca: File | None = None,
    tls_server_name: str | None = None,
    client_cert: File | None = None,
    client_key: File | None = None,
    token: str | None = None,
    token_file: File | None = None,
) -> Client:
    """Connects to `HOST:PORT` or `unix:PATH`; by default to BITLATHE_SERVER.

    With neither, the engine is in this process if bitlathe-engine is installed, or else in a private server.

    It waits up to `connect_timeout` seconds for the server, now and whenever it has gone away. Each later
    call is repeated up to `retries` times, and raises DeadlineError after `timeout` seconds in all; by
    default there is no such bound. `tls_ca`, `tls_server_name` and `client_cert` imply `tls`. Except for
    `token`, what is None is read from a variable, such as BITLATHE_TIMEOUT or BITLATHE_TLS_CA.
    """
    client = Client._make(
        Settings(
            address=address,
            timeout=timeout,
            connect_timeout=connect_timeout,
            shared_memory=shared_memory,
            retries=retries,
            tls=tls,
            tls_ca=tls_ca,
            tls_server_name=tls_server_name,
            client_cert=client_cert,
            client_key=client_key,
            token=token,
            token_file=token_file,
        )
    )
    try:
        if isinstance(engine := client._link.engine(), ServerEngine):
            engine.connection.wait_until_ready(Deadline(None))
    except BaseException:
        client.close()
        raise
    return client


def default_client() -> Client:
    """The client that `bitlathe.jit` uses. It chooses its engine on first use, as `connect()` does."""
    return _DEFAULT


@overload
def jit(
    function: Callable[..., Result], *, engine: str | None = None, strict: bool = False
) -> Jitted[Result]: ...
@overload
def jit(*, engine: str | None = None, strict: bool = False) -> _Decorator[Result]: ...
def jit(
    function: Callable[..., Any] | None = None, *, engine: str | None = None, strict: bool = False
) -> Any:
    """Compiles a NumPy function, as `default_client().jit` does."""
    decorator: _Decorator[Any] = _DEFAULT.jit(engine=engine, strict=strict)
    return decorator if function is None else decorator(function)
