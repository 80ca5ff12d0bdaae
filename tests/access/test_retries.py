"""What the clients repeat, seen from a go-between that fails calls on cue."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc import StatusCode

import bitlathe as bl
from tests.access.harness import Process, environment

BUSY = StatusCode.RESOURCE_EXHAUSTED, "the server is busy: try later"
CUTS = [
    (code, "cut off")
    for code in (StatusCode.UNAVAILABLE, StatusCode.INTERNAL, StatusCode.UNKNOWN, StatusCode.CANCELLED)
]
SHEDS = [
    (StatusCode.RESOURCE_EXHAUSTED, "Received RST_STREAM with error code 11"),
    (StatusCode.UNAVAILABLE, "GOAWAY received; Error code: 11; Debug Text: Buffers full"),
]
CUTS += SHEDS
OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


class GoBetween(grpc.GenericRpcHandler):
    """Passes calls on to a server. Each of `faults` fails one call that carries tensors.

    As in life, a call that is cut off has run, and one that finds the server busy has not.
    """

    def __init__(self, channel):
        self.channel, self.faults, self.attempts = channel, [], 0

    def service(self, details):
        def forward(requests, context):
            fault = None
            if details.method.endswith(("Execute", "ExecuteStream", "PutTensor", "GetTensor")):
                self.attempts += 1
                fault = self.faults.pop(0) if self.faults else None
            if fault == BUSY:
                context.abort(*fault)
            try:
                for reply in self.channel.stream_stream(details.method)(requests):
                    if fault:
                        context.abort(*fault)
                    yield reply
            except grpc.RpcError as error:
                context.set_trailing_metadata(error.trailing_metadata())
                context.abort(error.code(), error.details())

        return grpc.stream_stream_rpc_method_handler(forward)


@pytest.fixture(scope="module")
def server():
    """On TCP, so that it tells clients of the go-between where to share memory."""
    with Process() as process:
        yield process.address


@pytest.fixture
def between(server):
    with grpc.insecure_channel(server, OPTIONS) as channel, ThreadPoolExecutor(4) as threads:
        handler = GoBetween(channel)
        front = grpc.server(threads, [handler], options=OPTIONS)
        handler.address = f"127.0.0.1:{front.add_insecure_port('127.0.0.1:0')}"
        front.start()
        yield handler
        front.stop(0).wait()


@pytest.fixture
def command(bitlathe, between, tmp_path):
    (tmp_path / "increment.py").write_text("def f(x): return x + 1")
    variables = environment(SERVER=between.address, OWNER="tests")
    return lambda line, **options: bitlathe(*line.split(), cwd=tmp_path, env=variables, **options)


@pytest.fixture
def client(between):
    with bl.connect(between.address, shared_memory=False, connect_timeout=300) as connected:
        yield connected


def increment_in_place(x):
    x += 1


@pytest.mark.parametrize("size", [3, 1 << 20, 33 << 20])
def test_calls_of_any_size_are_repeated(between, command, client, tmp_path, size):
    x = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    faults = [BUSY, *CUTS] if size == 3 else [BUSY, CUTS[1]]
    between.faults += faults
    assert np.array_equal(client.jit(lambda x: x + 1)(x), x + 1)
    between.faults += faults
    np.save(tmp_path / "x.npy", x)
    command("run increment.py x=x.npy -o y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), x + 1) and between.attempts == 2 * (len(faults) + 1)


def test_putting_and_getting_are_repeated(between, command, client):
    between.faults += [CUTS[0], None, CUTS[0], None] * 2
    assert client.put(np.arange(3)).get().tolist() == [0, 1, 2]
    assert "[0, 1, 2]" in command(f"get {command('put [0,1,2]').stdout}").stdout
    assert between.attempts == 8


def test_a_resident_tensor_is_not_updated_twice(between, command, client):
    counter = client.put(np.zeros(1, np.int64))
    between.faults += [BUSY, CUTS[0]]
    with pytest.raises(bl.UnavailableError):
        client.jit(increment_in_place)(counter)
    assert counter.get().tolist() == [1]
    between.faults += [BUSY, CUTS[0]]
    assert "cut off" in command(f"run increment.py x=@{counter.id} --into @{counter.id}", status=1).stderr
    assert counter.get().tolist() == [2]


def test_retries_are_bounded(between, command):
    between.faults += [BUSY] * 100
    with bl.connect(between.address, retries=2, connect_timeout=300) as client, pytest.raises(bl.BusyError):
        client.jit(lambda x: x + 1)(np.arange(2))
    assert "the server is busy" in command("run increment.py x=1 --retries 2", status=1).stderr
    assert between.attempts == 6
    command("run increment.py x=1 --retries 99 --timeout 0.5", status=1)
    assert between.attempts <= 6 + 5  # No more pauses than that fit.


@pytest.mark.parametrize("shed", SHEDS)
def test_a_call_that_grpc_had_no_room_for_names_the_flag(between, command, shed):
    between.faults += [shed] * 7
    error = command("run increment.py x=1 --retries 5", status=1).stderr
    assert "--max-receiving-bytes" in error and "TLS" not in error and between.attempts == 6
    with (
        bl.connect(between.address, retries=0, connect_timeout=300) as client,
        pytest.raises(bl.UnavailableError, match="--max-receiving-bytes"),
    ):
        client.jit(lambda x: x + 1)(np.arange(2))


def test_other_failures_are_not_repeated(between, command, client):
    between.faults += [(StatusCode.RESOURCE_EXHAUSTED, "past --max-output-bytes")] * 2
    with pytest.raises(bl.ServerError, match="past"):
        client.jit(lambda x: x + 1)(np.arange(2))
    command("run increment.py x=1", status=1)
    assert between.attempts == 2


def test_a_command_gives_up_on_a_server_that_was_never_there(bitlathe, tmp_path):
    done = bitlathe("stats", "--server", f"unix:{tmp_path}/none", "--retries", 1 << 30, status=1)
    assert "cannot reach a server" in done.stderr


def test_a_shared_array_is_not_updated_twice(between):
    with bl.connect(between.address, connect_timeout=300) as client:
        counter = client.empty(1, np.int64)
        counter[:] = 0
        between.faults += [BUSY, CUTS[0]]
        with pytest.raises(bl.UnavailableError):
            client.jit(increment_in_place)(counter)
        assert counter.tolist() == [1]
