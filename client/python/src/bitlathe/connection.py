"""The gRPC channel to a server, and the way back to it after a restart."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from bitlathe import errors, protocol
from bitlathe.private_server import PrivateServer
from bitlathe.shared_memory import Pool

T = TypeVar("T")

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]
_ATTEMPTS = 3
_ERRORS = {
    grpc.StatusCode.INVALID_ARGUMENT.value[0]: errors.RefusedError,
    grpc.StatusCode.NOT_FOUND.value[0]: errors.NotFoundError,
    grpc.StatusCode.UNAVAILABLE.value[0]: errors.UnavailableError,
    grpc.StatusCode.CANCELLED.value[0]: errors.UnavailableError,  # By a server that is stopping.
}


def error_for(code: int, message: str) -> errors.Error:
    return _ERRORS.get(code, errors.ServerError)(message)


class Connection:
    """It belongs to one process: neither a channel nor shared memory can be used on both sides of a fork."""

    def __init__(
        self, address: str, timeout: float, shared_memory: bool, server: PrivateServer | None
    ) -> None:
        self.address, self._timeout, self._server = address, timeout, server
        self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self.methods = {method.name: self._stub(method) for method in protocol.SERVICE.methods}
        self.pool = Pool(self._shared_memory_socket if shared_memory else lambda: None)

    def _stub(self, method: Any) -> Any:
        kinds = (
            "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
        )
        request, response = (protocol.message(part.name) for part in (method.input_type, method.output_type))
        path = f"/{protocol.SERVICE.full_name}/{method.name}"
        return getattr(self._channel, "_".join(kinds))(path, request.SerializeToString, response.FromString)

    def _shared_memory_socket(self) -> str | None:
        if self.address.startswith("unix:"):
            return self.address.removeprefix("unix:").removeprefix("//") + ".shm"
        name = self.methods["GetServerInfo"](protocol.message("GetServerInfoRequest")()).shared_memory_socket
        return f"\0{name}" if name else None

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + self._timeout
        while True:
            if self._server:  # Checked each time round, as one that is dying may still look alive.
                self._server.ensure_running()
            try:
                self.methods["Ping"](protocol.message("PingRequest")(), timeout=self._timeout)
                return
            except grpc.RpcError as error:
                if time.monotonic() > deadline:
                    reason = f"no Bitlathe server answered at {self.address} within {self._timeout:g} s"
                    raise errors.UnavailableError(reason) from error
            with contextlib.suppress(grpc.RpcError):  # The channel reconnects only while a call waits for it.
                self.methods["Ping"](protocol.message("PingRequest")(), timeout=0.2, wait_for_ready=True)

    def recovering(self, attempt: Callable[[bool], T], repeatable: bool = True) -> T:
        """Calls `attempt(False)`, and `attempt(True)` if the server went away or forgot something.

        One that is not `repeatable` is made again only if the server is known not to have run it.
        """
        for number in range(1, _ATTEMPTS + 1):
            try:
                return self._translated(attempt, number > 1)
            except (errors.UnavailableError, errors.NotFoundError) as error:
                went_away = isinstance(error, errors.UnavailableError)
                if number == _ATTEMPTS or (went_away and not repeatable):
                    raise
            if went_away:
                self.wait_until_ready()
            self.pool.forget_lost_attachments()
        raise AssertionError("the last attempt returns or raises")

    def _translated(self, attempt: Callable[[bool], T], again: bool) -> T:
        try:
            return attempt(again)
        except grpc.RpcError as error:
            raise error_for(error.code().value[0], error.details() or error.code().name) from None

    def call(self, method: str, **fields: Any) -> Any:
        """A call with one request and one response."""
        request = protocol.message(f"{method}Request")(**fields)
        return self.recovering(lambda again: self.methods[method](request))

    def close(self) -> None:
        self._channel.close()
        self.pool.close()
