"""Shared memory, with clients that misbehave."""

import contextlib
import fcntl
import subprocess
import threading

import grpc
import numpy as np
import pytest

from bench.jobs import path
from bench.programs import built
from tests.server.harness import Server, function, inline, layout, memfd, refused, wait_until

ENGINES = ["ENGINE_KIND_JIT", "ENGINE_KIND_INTERPRETER"]


@contextlib.contextmanager
def meanwhile(action):
    """Repeats an action on another thread."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_kernel_reads_and_writes_the_clients_pages(service, engine):
    memory, region, _ = service.region(1000)
    memory[:] = np.arange(1000)
    expected = memory.copy()
    expected[501:901] = (memory[1:401].view(np.uint32) >> 3).view(np.uint8)
    reply = service.Execute(
        program=function("f(x): return x >> 3"),
        options={"engine": engine},
        inputs=[{"name": "x", "region_id": region, "layout": layout("u4", 100, offset=1)}],
        destinations=[{"region_id": region, "layout": layout("u4", 100, offset=501)}],
    )
    assert np.array_equal(memory, expected) and not reply.outputs[0].tensor.data


def test_a_view_stays_inside_its_region(service):
    inputs = [{"name": "x", "region_id": service.region(1000)[1], "layout": layout("u1", 1001)}]
    with refused("INVALID_ARGUMENT", "reaches outside the 1000 bytes"):
        service.Execute(program=function("f(x): return x"), inputs=inputs)


def test_only_a_sealed_memfd_within_the_limit_is_taken(tmp_path):
    with Server("--max-shared-bytes", 8192) as server:
        for size, seals, cause in [
            (10, fcntl.F_SEAL_GROW, "sealed"),
            (0, fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK, "empty"),
            (8193, fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK, "--max-shared-bytes"),
            (10, fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_WRITE, "cannot map"),
        ]:
            with memfd(size, seals) as file:
                assert cause in server.attach(file)[1].error.message
        with (tmp_path / "plain").open("w") as plain:
            assert "sealed" in server.attach(plain.fileno())[1].error.message
        with memfd(10) as file:
            for count in [0, 2, 5]:
                assert "one file descriptor" in server.attach(*[file] * count)[1].error.message
        assert not server.shared_memory_held()


def test_a_region_that_is_dropped_during_calls_is_released_after_them():
    size = 32 << 20
    with Server() as server:
        memory, region, connection = server.region(size)
        memory[:] = 1
        inputs = [{"name": "x", "region_id": region, "layout": layout("u1", size)}]
        request = {"program": function("f(x): return x.sum()"), "inputs": inputs}
        assert server.shared_memory_held()
        answers = server.ExecuteStream([{"request": request}] * 200)
        assert next(answers).HasField("response")
        connection.close()
        for answer in answers:
            assert (
                answer.error.code == 5 or answer.response.outputs[0].tensor.data == np.uint64(size).tobytes()
            )
        wait_until(lambda: not server.shared_memory_held())
        with refused("NOT_FOUND", "attach it again"):
            server.Execute(**request)


@pytest.mark.parametrize("transport", ["inline", "shared"])
def test_a_killed_client_leaks_nothing(transport):
    with Server() as server:
        command = [
            built("bin/bitlathe"),
            "bench",
            path("raw10"),
            "-i",
            "packed=uint8[5000,5000]",
            "--seconds",
            "600",
        ]
        with subprocess.Popen(
            [*command, "--server", f"unix:{server.path}", "--transport", transport]
        ) as client:
            try:
                wait_until(lambda: client.poll() is not None or server.GetStats().plan_cache_hits > 3)
                assert client.poll() is None
                assert server.GetStats().shared_regions == (2 if transport == "shared" else 0)
            finally:
                client.kill()
        wait_until(lambda: server.GetStats().shared_bytes == 0)
        reply = server.Execute(program=function("f(x): return ~x"), inputs=inline(x=np.uint8(1)))
        assert reply.outputs[0].tensor.data == b"\xfe"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "body",
    [
        "np.arange(9)[x].max()",
        "x[x].min() * 0",
        "bl.top_k(x, 3000)[1].min()",
        "bl.dynamic_slice(x, [x[0]], [9]).any()",
    ],
)
def test_rewriting_a_region_during_calls_reads_nothing_outside(service, engine, body):
    memory, region, _ = service.region(80_000)
    values = memory.view(np.int64)
    wild = np.random.default_rng(0).integers(-(2**62), 2**62, values.size)
    inputs = [{"name": "x", "region_id": region, "layout": layout("i8", values.size)}]
    with meanwhile(lambda: (np.copyto(values, wild), values.fill(0), values.fill(1))):
        for _ in range(40):
            try:
                reply = service.Execute(
                    program=function(f"f(x): return {body}"), inputs=inputs, options={"engine": engine}
                )
                assert int.from_bytes(reply.outputs[0].tensor.data, "little") < values.size
            except grpc.RpcError as error:
                assert error.code().name == "INVALID_ARGUMENT", error.details()


def test_rewriting_a_value_that_decides_a_shape_poisons_no_plan(service):
    memory, region, _ = service.region(1)
    head = function("f(x, n): return x[:n]")
    with meanwhile(lambda: (memory.fill(1), memory.fill(2))):
        for size in range(3, 100):
            x = np.zeros(size, np.uint8)
            service.Execute(
                program=head,
                inputs=[*inline(x=x), {"name": "n", "region_id": region, "layout": layout("u1")}],
            )
            for n in [1, 2]:
                assert service.Execute(program=head, inputs=inline(x=x, n=np.uint8(n))).outputs[
                    0
                ].tensor.shape == [n]
