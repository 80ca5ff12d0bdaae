"""The gRPC channel to a server, and the way back to it after a failure."""

import contextlib
import functools
import random
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from bitlathe._internal import errors, protocol
from bitlathe._internal.deadline import Deadline
from bitlathe._internal.engines import failures
from bitlathe._internal.engines.private_server import PrivateServer
from bitlathe._internal.engines.shared_memory import Pool
from bitlathe._internal.settings import Settings

T = TypeVar("T")

_CHANNEL_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]
# A network may lose a server without a word. A call then fails within 20 s, and a connection within 5.
_NETWORK_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.min_reconnect_backoff_ms", 5_000),  # Despite its name, the time to connect.
]
_LOOPBACK = re.compile(r"(dns:(///)?|ipv[46]:)?(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_RETRIES = 8
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0
# How often an attempt is made again because the server lacked something.
MOST_MISSES = 2


def _open_channel(
    address: str, credentials: grpc.ChannelCredentials | None, server_name: str | None
) -> grpc.Channel:
    options = list(_CHANNEL_OPTIONS)
    if not address.startswith("unix:"):
        options += _NETWORK_OPTIONS
    if _LOOPBACK.fullmatch(address):  # A proxy's loopback is not ours, and it has no business with the data.
        options.append(("grpc.enable_http_proxy", 0))
    if address.startswith(("dns:", "ipv4:", "ipv6:")):
        options.append(("grpc.lb_policy_name", "round_robin"))
    if credentials is None:
        return grpc.insecure_channel(address, options)
    if server_name:
        options.append(("grpc.ssl_target_name_override", server_name))
    return grpc.secure_channel(address, credentials, options)


class Connection:
    """It belongs to one process: neither a channel nor shared memory can be used on both sides of a fork."""

    def __init__(self, settings: Settings, server: PrivateServer | None) -> None:
        assert settings.address
        self.address, self.settings, self._server = settings.address, settings, server
        self._retries = _RETRIES if settings.retries is None else settings.retries
        self._metadata: list[tuple[str, str]] = []
        # The inputs that one message carries. Any server with default limits takes this much.
        self.most_inline_input_bytes = 4 << 20
        self._load_token()
        credentials = settings.credentials()
        self._has_tls, self._has_answered, self._is_closed = credentials is not None, False, False
        self._channel = _open_channel(self.address, credentials, settings.tls_server_name)
        self._stubs = {method.name: self._stub(method) for method in protocol.SERVICE.methods}
        self.pool = Pool(self._shared_memory_socket if settings.shared_memory else lambda deadline: None)

    def _load_token(self) -> None:
        if token := self.settings.read_token():
            self._metadata[:] = [("authorization", f"Bearer {token}")]

    def _stub(self, method: Any) -> Any:
        kinds = (
            "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
        )
        request, response = (protocol.message(part.name) for part in (method.input_type, method.output_type))
        path = f"/{protocol.SERVICE.full_name}/{method.name}"
        return getattr(self._channel, "_".join(kinds))(path, request.SerializeToString, response.FromString)

    def send(self, method: str, request: Any, deadline: Deadline) -> Any:
        """One attempt. For a stream, the deadline covers every message in both directions."""
        stub, options = self._stubs[method], {"timeout": deadline.timeout(), "metadata": self._metadata}
        if not deadline.is_cancellable:
            return stub(request, **options)
        has_one_reply = hasattr(stub, "future")
        call = (stub.future if has_one_reply else stub)(request, **options)
        deadline.stop_with(call.cancel)
        try:
            return call.result() if has_one_reply else call
        except grpc.FutureCancelledError:
            raise deadline.error() from None

    def _shared_memory_socket(self, deadline: Deadline) -> str | None:
        if self.address.startswith("unix:"):
            return self.address.removeprefix("unix:").removeprefix("//") + ".shm"
        name = self.send(
            "GetServerInfo", protocol.message("GetServerInfoRequest")(), deadline
        ).shared_memory_socket
        return f"\0{name}" if name.startswith("bitlathe-") else None

    def wait_until_ready(self, deadline: Deadline) -> None:
        """Waits for `connect_timeout`, unless the deadline of the call that is waiting comes first."""
        seconds = self.settings.connect_timeout
        patience = Deadline(seconds)
        ping = functools.partial(
            self._stubs["Ping"], protocol.message("PingRequest")(), metadata=self._metadata
        )
        while True:
            if self._server:  # Checked each time round, as one that is dying may still look alive.
                self._server.ensure_running()
            try:
                self._translated(lambda: ping(timeout=deadline.timeout(seconds)))
                return
            except (errors.UnavailableError, errors.ServerError, errors.DeadlineError) as error:
                deadline.check()
                if patience.has_passed:
                    reason = f"no Bitlathe server answered at {self.address} within {seconds:g} s: {error}"
                    if not self._has_answered and not self.address.startswith("unix:"):
                        reason += failures.advice(str(error), self._has_tls)
                    raise errors.UnavailableError(reason) from None
            time.sleep(deadline.limit(_FIRST_PAUSE_SECONDS))
            with contextlib.suppress(grpc.RpcError):  # The channel reconnects only while a call waits for it.
                ping(timeout=deadline.limit(0.2), wait_for_ready=True)

    def recovering(
        self,
        attempt: Callable[[int], T],
        deadline: Deadline,
        is_repeatable: Callable[[], bool] = lambda: True,
    ) -> T:
        """Calls `attempt` until a server answers it, and tells it how many so far have said NOT_FOUND.

        Unless `is_repeatable()`, an attempt is made again only if the server is known not to have run it.
        """
        misses, retries, pause = 0, 0, _FIRST_PAUSE_SECONDS
        last_failure = ""
        try:
            while True:
                try:
                    return self._translated(functools.partial(attempt, misses))
                except errors.NotFoundError:
                    misses += 1
                    if misses > MOST_MISSES:
                        raise
                except (errors.UnavailableError, errors.BusyError) as error:
                    last_failure, went_away = str(error), isinstance(error, errors.UnavailableError)
                    deadline.check()  # A server or a balancer may cut a call off at its deadline.
                    retries += 1
                    if retries > self._retries or (went_away and not is_repeatable()):
                        raise
                    # Random, so that clients do not all come back together.
                    time.sleep(deadline.limit(pause * random.uniform(0.5, 1)))
                    pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                    if went_away:
                        self.wait_until_ready(deadline)
                self.pool.forget_lost_attachments(deadline)
        except errors.DeadlineError:
            if not deadline.is_near:  # It is a balancer's own.
                raise
            raise deadline.error(last_failure) from None
        except (errors.Error, ValueError):  # gRPC raises ValueError on a closed channel.
            if self._is_closed:
                raise errors.UnavailableError("the client was closed during the call") from None
            raise

    def _translated(self, attempt: Callable[[], T]) -> T:
        """Tries again if the token is refused and its file now has another."""
        while True:
            sent = self._metadata.copy()
            try:
                result = attempt()
            except grpc.RpcError as error:
                failure = failures.translate(error)
            else:
                self._has_answered = True
                return result
            if not isinstance(failure, errors.AccessError):
                raise failure
            if not sent:
                raise errors.AccessError(
                    f"{failure}; give `token` or `token_file`, or set BITLATHE_TOKEN_FILE"
                )
            with contextlib.suppress(errors.AccessError):
                self._load_token()
            if self._metadata == sent:
                raise failure

    def call(self, method: str, deadline: Deadline, **fields: Any) -> Any:
        """A call with one request and one response."""
        request = protocol.message(f"{method}Request")(**fields)
        return self.recovering(lambda misses: self.send(method, request, deadline), deadline)

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()
        self.pool.close()
