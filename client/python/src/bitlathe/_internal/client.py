"""A handle on a server, and the default one that a bare `jit` uses."""

import atexit
import dataclasses
import functools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bitlathe._internal import arguments, protocol, resident
from bitlathe._internal.connection import Connection
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.errors import UnavailableError
from bitlathe._internal.jitted import Jitted, Result
from bitlathe._internal.private_server import PrivateServer
from bitlathe._internal.resident import Resident
from bitlathe._internal.settings import File, Settings
from bitlathe._internal.tracing.views import as_shape


class Client:
    """Made by `connect`. Any thread may use it, and it pickles as the arguments that made it."""

    _settings: Settings
    _server: PrivateServer | None
    _connection: Connection | None
    _is_closed: bool
    _lock: threading.Lock

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("call bitlathe.connect(address) to make a Client")

    @classmethod
    def _make(cls, settings: Settings) -> "Client":
        self = cls.__new__(cls)
        self._settings, self._server, self._connection = settings, None, None
        self._is_closed, self._lock = False, threading.Lock()
        _CLIENTS.add(self)
        return self

    @property
    def address(self) -> str:
        """Where the server is."""
        return self._connect().address

    def _connect(self) -> Connection:
        """The connection, which is made on first use."""
        with self._lock:
            if self._is_closed:
                raise UnavailableError("the client is closed")
            if self._connection is None:
                settings = self._settings.with_call_variables()
                if address := settings.address or os.environ.get("BITLATHE_SERVER", "").strip():
                    settings = dataclasses.replace(settings.with_access_variables(), address=address)
                else:  # Those variables are for reaching some other server.
                    self._server = self._server or PrivateServer()
                    self._server.ensure_running()
                    settings = dataclasses.replace(settings, address=self._server.address)
                self._connection = Connection(settings, self._server)
            return self._connection

    def _new_deadline(self) -> Deadline:
        """For a call that begins now. It does not connect, so an event loop may ask for one."""
        connection = self._connection
        return Deadline((connection.settings if connection else self._settings.with_call_variables()).timeout)

    def _call(self, method: str, deadline: Deadline, **fields: Any) -> Any:
        return self._connect().call(method, deadline, **fields)

    @overload
    def jit(self, function: Callable[..., Result], *, engine: str | None = None) -> Jitted[Result]: ...
    @overload
    def jit(self, *, engine: str | None = None) -> Callable[[Callable[..., Result]], Jitted[Result]]: ...
    def jit(self, function: Callable[..., Any] | None = None, *, engine: str | None = None) -> Any:
        """Makes a NumPy function run on the server. `engine` is "auto", "jit" or "interpreter"."""
        if function is None:
            return functools.partial(self.jit, engine=engine)
        return Jitted._make(function, self, engine)

    def put(self, array: ArrayLike, *, lifetime: float | None = None) -> Resident:
        """Copies an array to the server. It expires after `lifetime` seconds unused, by default an hour."""
        deadline, value = self._new_deadline(), arguments.as_input(array)
        if isinstance(value, Resident):
            value = value._get(deadline)
        contents = np.asarray(arguments.as_input(np.asarray(array)) if value is None else value)
        contents = contents.astype(protocol.native(contents.dtype), copy=False)
        return resident.put(self, contents, lifetime or 0, deadline)

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> np.ndarray:
        """An array that calls use, views included, with no copy. With a remote server it is ordinary."""
        model = np.broadcast_to(arguments.as_input(np.empty((), dtype)), as_shape(shape))  # type: ignore[arg-type]
        deadline, connection = self._new_deadline(), self._connect()
        lease = connection.recovering(lambda misses: connection.pool.lease(model.nbytes, deadline), deadline)
        return lease.array(model.shape, model.dtype) if lease else np.empty(model.shape, model.dtype)

    def stats(self) -> dict[str, int]:
        """The server's counters, such as `kernel_compiles`."""
        reply = self._call("GetStats", self._new_deadline())
        return {field.name: getattr(reply, field.name) for field in reply.DESCRIPTOR.fields}

    def close(self) -> None:
        """Ends the connection, and stops the server if it is a private one. Results stay valid."""
        with self._lock:
            if self._connection:
                self._connection.close()
            if self._server:
                self._server.stop()
            self._connection = self._server = None
            self._is_closed = self is not _DEFAULT

    def _after_fork(self) -> None:
        if self._server:
            self._server.disown()
        _INHERITED.append(self._connection)
        self._connection, self._server, self._lock = None, None, threading.Lock()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        return (default_client, ()) if self is _DEFAULT else (Client._unpickle, (vars(self._settings),))

    @staticmethod
    def _unpickle(fields: dict[str, Any]) -> "Client":
        """One client serves all that arrive for an address."""
        settings = Settings(**fields)
        if settings not in _unpickled or _unpickled[settings]._is_closed:
            _unpickled[settings] = Client._make(settings)
        return _unpickled[settings]

    def __repr__(self) -> str:
        return f"<bitlathe.Client of {self._settings.address or 'the default server'}>"


_CLIENTS: "weakref.WeakSet[Client]" = weakref.WeakSet()
# A forked child must not close its parent's channels, even by collecting them.
_INHERITED: list[Connection | None] = []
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
    """Connects to `HOST:PORT` or `unix:PATH`; by default to BITLATHE_SERVER, or else to a new private server.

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
        client._connect().wait_until_ready(Deadline(None))
    except BaseException:
        client.close()
        raise
    return client


def default_client() -> Client:
    """The client that `bitlathe.jit` uses. On first use it reads BITLATHE_SERVER, or starts a server."""
    return _DEFAULT


@overload
def jit(function: Callable[..., Result], *, engine: str | None = None) -> Jitted[Result]: ...
@overload
def jit(*, engine: str | None = None) -> Callable[[Callable[..., Result]], Jitted[Result]]: ...
def jit(function: Callable[..., Any] | None = None, *, engine: str | None = None) -> Any:
    """Makes a NumPy function run on the default client's server, as `default_client().jit` does."""
    return _DEFAULT.jit(engine=engine) if function is None else _DEFAULT.jit(function, engine=engine)


@atexit.register
def _stop_private_servers() -> None:
    for client in list(_CLIENTS):
        if client._server:
            client._server.stop()


def _after_fork() -> None:
    for client in list(_CLIENTS):
        client._after_fork()


os.register_at_fork(after_in_child=_after_fork)
