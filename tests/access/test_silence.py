"""Peers that vanish without a word, and peers that ping to find that out."""

import contextlib
import itertools
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tritonclient.grpc as triton

import bitlathe as bl
from tests.access.harness import held_port
from tests.access.relay import Relay
from tests.inference.harness import adds, inputs
from tests.server.harness import Server, wait_until

X = np.random.default_rng(0).integers(0, 256, 8 << 20, np.uint8)


@pytest.mark.parametrize(
    "flags", [("--keepalive-seconds", 4), pytest.param((), marks=pytest.mark.long)], ids=["brief", "default"]
)
def test_clients_fail_over_and_the_server_frees_their_streams(bitlathe, tmp_path, flags):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "f.py").write_text("def f(x): return x + 1")

    def python(address, name):
        with bl.connect(address, shared_memory=False) as client:
            return client.jit(lambda x: x + 1)(X)

    def command(address, name):
        bitlathe("run", "f.py", "x=x.npy", "-o", f"{name}.npy", "--server", address, cwd=tmp_path)
        return np.load(tmp_path / f"{name}.npy")

    def seconds_to_answer(call, loses, drains):
        is_armed = threading.Event()
        is_armed.set()
        # Where a host is lost, there has to be another.
        count = 2 if loses == "host" else 1
        relays = [
            stack.enter_context(Relay(server.tcp_address, is_armed, loses, drains)) for _ in range(count)
        ]
        start = time.monotonic()
        answer = call("ipv4:" + ",".join(relay.address for relay in relays), f"{loses}-{drains}")
        assert np.array_equal(answer, X + 1) and not is_armed.is_set()
        return time.monotonic() - start

    cases = list(itertools.product([python, command], ["connection", "host"], [True, False]))
    with Server(*flags) as server, contextlib.ExitStack() as stack, ThreadPoolExecutor(len(cases)) as pool:
        start = time.monotonic()
        answers = [pool.submit(seconds_to_answer, *case) for case in cases]
        wait_until(lambda: server.GetStats().in_flight_bytes >= X.nbytes)
        slowest = max(answer.result() for answer in answers)
        wait_until(lambda: server.GetStats().in_flight_bytes == 0)
        freed = time.monotonic() - start
    print(f"the slowest client took {slowest:.1f} s, and the server {freed:.1f} s")
    assert slowest < 30 and freed < 120


def test_a_stream_that_idles_and_pings_is_left_open():
    """The client pings each second. By default, gRPC's server hangs up at the fourth."""
    pings = triton.KeepAliveOptions(1000, keepalive_permit_without_calls=True, http2_max_pings_without_data=0)
    answers = queue.Queue()
    with (
        Server("--keepalive-seconds", 3) as server,
        triton.InferenceServerClient(server.tcp_address, keepalive_options=pings) as client,
    ):
        client.load_model("m", files={"file:1/model.py": adds(1).encode()})
        client.start_stream(lambda result, error: answers.put(error or result.as_numpy("output").tolist()))
        time.sleep(6)
        client.async_stream_infer("m", inputs(x=np.uint8([1])))
        assert answers.get(timeout=300) == [2]


def test_loopback_does_not_go_through_a_proxy(monkeypatch):
    with Server() as server, held_port() as silent:
        for name in ["https_proxy", "http_proxy", "grpc_proxy"]:
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent}")
        for name in ["no_proxy", "no_grpc_proxy"]:
            monkeypatch.delenv(name, raising=False)
        for host in ["127.0.0.1", "localhost"]:
            with bl.connect(server.tcp_address.replace("127.0.0.1", host), retries=0) as client:
                assert client.jit(lambda x: x + 1)(np.arange(2)).tolist() == [1, 2]
