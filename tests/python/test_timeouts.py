"""`timeout` ends a call that would otherwise wait for ever, and leaves the client sound."""

import asyncio
import contextlib
import gc
import math
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import bitlathe
from tests.python.checks import assert_same, random_bytes
from tests.server.harness import CHANNEL_OPTIONS, SERVICE, Server

SHORT = 0.3
# For a client some of whose calls have to succeed, even on a loaded machine.
AMPLE = 3


def increment(x):
    return x + 1


def increment_in_place(x):
    x += 1


@contextlib.contextmanager
def stopped(server):
    """Its connections stay open, and nothing answers on them."""
    server.process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, server.process.pid, os.WSTOPPED)
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@pytest.fixture(scope="module")
def server():
    with Server() as running:
        yield running


CALLS = {
    "inline": lambda client, kept: client.jit(increment)(random_bytes(9)),
    "large": lambda client, kept: client.jit(increment)(np.zeros(33 << 20, np.uint8)),
    "async": lambda client, kept: asyncio.run(client.jit(increment).call_async(random_bytes(9))),
    "in place": lambda client, kept: client.jit(increment_in_place)(kept),
    "tracing": lambda client, kept: client.jit(lambda x: np.arange(int(x[0])))(kept),
    "explain": lambda client, kept: client.jit(increment).explain(random_bytes(9)),
    "put": lambda client, kept: client.put(np.zeros(9 << 20, np.uint8)),
    "stats": lambda client, kept: client.stats(),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_to_a_stuck_server_ends(server, name):
    with (
        bitlathe.connect(server.tcp_address) as patient,
        bitlathe.connect(server.tcp_address, timeout=SHORT, shared_memory=False) as client,
        patient.put([1]) as kept,
        stopped(server),
        pytest.raises(bitlathe.DeadlineError, match=f"timeout of {SHORT} s"),
    ):
        CALLS[name](client, kept)


@pytest.mark.parametrize("kind", ["unix", "tcp"])
def test_asking_a_stuck_server_for_shared_memory_ends(server, kind):
    address = server.tcp_address if kind == "tcp" else f"unix:{server.path}"
    with (
        bitlathe.connect(address, timeout=SHORT) as client,
        stopped(server),
        ThreadPoolExecutor(3) as threads,
    ):
        calls = [threads.submit(client.empty, 1 << 20) for _ in range(3)]
        assert [type(call.exception()) for call in calls] == [bitlathe.DeadlineError] * 3


def test_a_client_works_after_a_timeout(server):
    x = random_bytes(300, 300)
    with bitlathe.connect(server.tcp_address, timeout=AMPLE) as client:
        jitted = client.jit(increment, engine="interpreter")
        assert_same(jitted(x), x + 1)
        with stopped(server), pytest.raises(bitlathe.DeadlineError):
            jitted(x)
        assert_same(jitted(~x), ~x + 1)


def test_waiting_for_a_server_that_has_gone_ends():
    with (
        Server() as server,
        bitlathe.connect(f"unix:{server.path}", timeout=SHORT, connect_timeout=math.inf) as client,
    ):
        server.process.kill()
        server.process.wait()
        with pytest.raises(bitlathe.DeadlineError):
            client.stats()


def test_connecting_to_a_stuck_server_ends(server):
    with stopped(server), pytest.raises(bitlathe.UnavailableError, match=f"within {SHORT} s"):
        bitlathe.connect(server.tcp_address, connect_timeout=SHORT)


def test_waiting_for_a_thread_ends(server):
    async def main(jitted):
        loop, release = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, release.wait)
        try:
            await jitted.call_async(random_bytes(9))
        finally:
            release.set()

    traces = []
    with bitlathe.connect(server.tcp_address, timeout=SHORT) as client, pytest.raises(bitlathe.DeadlineError):
        asyncio.run(main(client.jit(traces.append)))
    assert traces == []


class Front(grpc.GenericRpcHandler):
    """Passes calls on to a server, but for the methods in `instead`, whose handlers it calls."""

    def __init__(self, channel):
        self.channel, self.instead = channel, {}

    def service(self, details):
        forward = self.channel.stream_stream(details.method)
        handler = self.instead.get(
            details.method.rpartition("/")[2], lambda forward, requests, _: forward(requests)
        )
        return grpc.stream_stream_rpc_method_handler(lambda *call: handler(forward, *call))


@pytest.fixture
def front(server):
    with (
        grpc.insecure_channel(f"unix:{server.path}", CHANNEL_OPTIONS) as channel,
        ThreadPoolExecutor(4) as threads,
    ):
        handler = Front(channel)
        listener = grpc.server(threads, [handler])
        handler.address = f"127.0.0.1:{listener.add_insecure_port('127.0.0.1:0')}"
        listener.start()
        yield handler
        listener.stop(0).wait()


def wait_for_the_end(context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait()


def test_retries_share_one_deadline(front):
    attempts = []

    def busy(forward, requests, context):
        attempts.append(context)
        context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the server is busy")

    front.instead["GetStats"] = busy
    with (
        bitlathe.connect(front.address, timeout=AMPLE, retries=1 << 30) as client,
        pytest.raises(bitlathe.DeadlineError, match="last failure was: the server is busy"),
    ):
        client.stats()
    assert len(attempts) > 1


def test_a_transfer_that_stalls_half_way_ends(front):
    def stall(forward, requests, context):
        yield next(forward(requests))
        wait_for_the_end(context)

    front.instead.update(GetTensor=stall, DropTensor=lambda *call: wait_for_the_end(call[2]) or iter(()))
    with bitlathe.connect(front.address, timeout=AMPLE) as client, ThreadPoolExecutor(2) as threads:
        kept = client.put(np.zeros(3 << 20, np.uint8))
        calls = [threads.submit(kept.get), threads.submit(kept.drop)]
        assert [type(call.exception()) for call in calls] == [bitlathe.DeadlineError] * 2


@pytest.mark.parametrize("function", [increment, increment_in_place])
def test_a_late_run_touches_no_memory_that_is_in_use_again(front, server, function):
    held = []

    def hold(forward, requests, context):
        held.append(next(requests))
        context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "held up")

    size = 1 << 16
    front.instead["Execute"] = hold
    with bitlathe.connect(front.address) as client:
        argument = client.empty(size, np.uint8)
        with pytest.raises(bitlathe.DeadlineError, match="held up"):
            client.jit(function)(argument)
        del argument
        gc.collect()
        later = [client.empty(size, np.uint8) for _ in range(3)]
        for array in later:
            array[:] = 7
        request = server.message("ExecuteRequest").FromString(held[0])
        assert request.destinations[0].region_id
        # The server runs it if it still has the regions.
        with contextlib.suppress(grpc.RpcError):
            server.channel.unary_unary(f"/{SERVICE}/Execute")(held[0])
        assert_same(later, [np.full(size, 7, np.uint8)] * 3)


def test_the_variable_sets_the_timeout_and_an_argument_wins(server, monkeypatch):
    monkeypatch.setenv("BITLATHE_TIMEOUT", "1e-9")
    with bitlathe.connect(server.tcp_address) as client, pytest.raises(TimeoutError, match="1e-09 s"):
        client.stats()
    with bitlathe.connect(server.tcp_address, timeout=math.inf) as client:
        assert client.stats()
    monkeypatch.setenv("BITLATHE_TIMEOUT", "0")
    with bitlathe.connect(server.tcp_address) as client:
        assert client.stats()


def test_the_variable_applies_to_a_private_server(environment, monkeypatch):
    monkeypatch.delenv("BITLATHE_SERVER", raising=False)
    monkeypatch.setenv("PATH", environment["PATH"])
    monkeypatch.setenv("BITLATHE_TIMEOUT", "1e-9")
    monkeypatch.setitem(sys.modules, "bitlathe_engine", None)  # As if it were not installed.
    with bitlathe.connect() as client, pytest.raises(bitlathe.DeadlineError):
        client.stats()


def test_a_pickled_client_keeps_its_timeout(server):
    with bitlathe.connect(server.tcp_address, timeout=1e-9) as client:
        data = pickle.dumps(client)
    with pickle.loads(data) as copy, pytest.raises(bitlathe.DeadlineError):
        copy.stats()


@pytest.mark.parametrize("name", ["timeout", "connect_timeout"])
@pytest.mark.parametrize("seconds", [0, -1, math.nan])
def test_a_wrong_argument_is_refused(server, name, seconds):
    with pytest.raises(ValueError, match=f"^{name} must be above 0"):
        bitlathe.connect(server.tcp_address, **{name: seconds})


@pytest.mark.parametrize("text", ["soon", "-1", "nan"])
def test_a_wrong_variable_is_refused(server, monkeypatch, text):
    monkeypatch.setenv("BITLATHE_TIMEOUT", text)
    with pytest.raises(ValueError, match="BITLATHE_TIMEOUT: "):
        bitlathe.connect(server.tcp_address)
