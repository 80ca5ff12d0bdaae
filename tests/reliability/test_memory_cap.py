"""Each limit is crossed, alone and by a crowd, on one server with 1 GiB."""

import contextlib
import hashlib
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from bench.programs import built
from tests.inference import harness as inference
from tests.reliability.harness import (
    INCREMENT,
    INTERPRETER,
    JIT,
    MIB,
    check,
    check_alive,
    chunked,
    memory_bytes,
    random_bytes,
    stalled_upload,
)
from tests.server.harness import function, inline, layout, memfd, refused, wait_until

pytestmark = pytest.mark.measures_memory

X = random_bytes(1024)
CROWD = 64


def body(*lines):
    return function("f(x):\n" + "".join(f" {line}\n" for line in lines))


MANY_NODES = body("for i in range(20000): x = (x ^ x[::-1]) + x", "return x")
HUGE = "np.broadcast_to(x, (2**19, 1024))"
PAST_A_LIMIT = {
    "--max-program-bytes": {"program": body("#" * (12 * MIB), "return x")},
    "--max-nodes": {"program": MANY_NODES},
    "--max-steps": {"program": body("for i in range(999):", " for j in range(999): pass", "return x")},
    "--max-folded-bytes": {"program": body("return x[: np.arange(2**24).cumsum().max()]")},
    "--max-output-bytes": {"program": body(f"return {HUGE}")},
    "--max-temporary-bytes": {"program": body(f"return {HUGE}.ravel().cumsum().max()"), "options": JIT},
    "interpreter would hold": {
        "program": body(f"return ({HUGE} + {HUGE}[::-1].cumsum(0)).max()"),
        "options": INTERPRETER,
    },
    "--max-work": {"program": body("return (np.broadcast_to(x, (2**32, 1024)) * x).sum()")},
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_request_past_a_limit(capped, cause):
    with refused("RESOURCE_EXHAUSTED", cause):
        capped.Execute(inputs=inline(x=X), **PAST_A_LIMIT[cause])


def test_the_limits_follow_the_cap(capped):
    assert "and 1024 MiB" in capped.log.read_text()


def test_a_limit_that_the_total_would_undercut_is_pointed_out(start_capped):
    with start_capped("--max-resident-bytes", "900MiB", "--max-in-flight-bytes", "700MiB") as server:
        log = server.log.read_text()
    assert "--max-resident-bytes is past the 716 MiB" in log and "--max-in-flight-bytes" not in log


def test_nesting_and_rank(capped):
    with refused("INVALID_ARGUMENT", "100"):
        capped.Execute(program=body(f"return {'(' * 9999}x{')' * 9999}"), inputs=inline(x=X))
    with refused("INVALID_ARGUMENT", "16"):
        capped.Execute(program=body("return x.reshape((1,) * 17 + (-1,))"), inputs=inline(x=X))


def test_inputs_and_messages(capped):
    with stalled_upload(capped, 200 * MIB) as call:
        assert "--max-input-bytes" in next(call).error.message
    with refused("RESOURCE_EXHAUSTED", "--max-receiving-bytes"):
        check(capped, "x + 1", np.zeros(50 * MIB, np.uint8))
    with refused("RESOURCE_EXHAUSTED", "--max-receiving-bytes"):
        capped.Execute(program=INCREMENT, inputs=[{}] * 500_000)
    with refused("RESOURCE_EXHAUSTED", "65536 tensors"):
        capped.Execute(program=INCREMENT, inputs=[{"tensor": {"data": b"1"}}] * 70_000)


def test_a_message_past_all_the_memory_for_messages(capped):
    with grpc.insecure_channel(capped.tcp_address) as channel, refused("RESOURCE_EXHAUSTED", ""):
        channel.unary_unary("/bitlathe.v1.Bitlathe/Execute")(bytes(1200 * MIB), timeout=300)


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_compressed_requests(capped, compression):
    check(capped, "x + 1", np.tile(X, 3000), compression=compression)
    program = body("#" * (4 * MIB), "return x")
    assert capped.Execute(
        program=program, inputs=inline(x=np.tile(X, 36_000)), compression=compression
    ).outputs
    with refused("RESOURCE_EXHAUSTED", "inflates to more than"):
        check(capped, "x + 1", np.zeros(100 * MIB, np.uint8), compression=compression)


def test_resident_and_shared_bytes(capped):
    request = {
        "program": body("return np.tile(x, 2**16)"),
        "inputs": inline(x=X),
        "destinations": [{"keep": {}}],
    }
    kept = []
    with refused("RESOURCE_EXHAUSTED", "--max-resident-bytes"):
        while len(kept) < 20:
            kept.append(capped.Execute(**request).outputs[0].resident_id)
    assert len(kept) == 2
    for resident_id in kept:
        capped.DropTensor(id=resident_id)
    with memfd(300 * MIB) as file:
        assert "--max-shared-bytes" in capped.attach(file)[1].error.message


def test_uploaded_models(capped):
    small = {f"{version}/model.py": b"def f(x): return x" for version in range(1025)}
    large = {f"{version}/model.py": b"def f(x): return x".ljust(5 * MIB) for version in range(4)}
    with inference.Client(capped) as client:
        for files, flag in [(small, "--max-uploaded-files"), (large, "--max-uploaded-bytes")]:
            with inference.refused("RESOURCE_EXHAUSTED", flag):
                client.load_model("m", files={f"file:{name}": data for name, data in files.items()})
        assert client.index() == []


def test_what_is_within_each_limit_but_not_within_all_together(capped):
    def tiled(size):
        return {"program": body(f"return np.tile(x, {size // X.size})"), "inputs": inline(x=X)}

    with contextlib.ExitStack() as held:
        for owner in "ab":
            kept = capped.Execute(**tiled(80 * MIB), destinations=[{"keep": {}}], owner=owner)
            held.callback(capped.DropTensor, id=kept.outputs[0].resident_id)
            held.enter_context(stalled_upload(capped, 72 * MIB))
        held.enter_context(capped.region(220 * MIB)[2])
        unread = capped.ExecuteStream([{"request": {**tiled(120 * MIB), "max_inline_bytes": MIB}}])
        held.callback(unread.cancel)
        wait_until(lambda: capped.GetStats().in_flight_bytes == (2 * 72 + 120) * MIB)

        refusals = capped.GetStats().refused_requests
        with refused("RESOURCE_EXHAUSTED", "busy: it has no free bytes for requests and what is kept"):
            capped.Execute(program=MANY_NODES, inputs=inline(x=X))
        assert capped.GetStats().refused_requests == refusals + 1
        check_alive(capped)
    wait_until(lambda: capped.GetStats().in_flight_bytes == 0)
    with refused("RESOURCE_EXHAUSTED", "--max-nodes"):
        capped.Execute(program=MANY_NODES, inputs=inline(x=X))


def test_a_small_input_whose_elements_lie_far_apart(capped):
    _, region_id, connection = capped.region(200 * MIB)
    inputs = [{"name": "x", "region_id": region_id, "layout": layout("u1", 2, strides=[199 * MIB])}]
    before = memory_bytes(capped.process.pid, "VmRSS")
    with connection:
        reply = capped.Execute(program=body("return np.ones(x[0] + x[1] + 1, np.uint8)"), inputs=inputs)
        assert reply.outputs[0].tensor.data == b"\1"
        assert memory_bytes(capped.process.pid, "VmRSS") < before + 100 * MIB


def test_idle_streams_that_hold_large_programs(capped):
    is_over = threading.Event()

    def requests(i):
        program = body(f"return x + {i}, {list(range(40_000))}")
        yield {"request": {"program": program, "inputs": inline(x=X)}}
        is_over.wait()

    streams, error = [], ""
    try:
        while not error and len(streams) < 20:
            streams.append(capped.ExecuteStream(requests(len(streams))))
            error = next(streams[-1]).error.message
    finally:
        is_over.set()
    assert len(streams) > 1 and "--max-held-program-bytes" in error
    assert not any(list(stream) for stream in streams)


def test_programs_are_forgotten(capped):
    constants = np.arange(40_000).tolist()
    ids = [capped.RegisterProgram(program=body(f"return x + {i}, {constants}")).program_id for i in range(40)]
    with refused("NOT_FOUND", "send the program"):
        capped.Execute(program_id=ids[0], inputs=inline(x=X))


def in_a_crowd(work):
    with ThreadPoolExecutor(CROWD) as pool:
        return list(pool.map(work, range(CROWD)))


def test_a_crowd_of_large_programs(capped):
    def send(_):
        with refused("RESOURCE_EXHAUSTED", "--max-"):
            capped.Execute(program=MANY_NODES, inputs=inline(x=X))

    in_a_crowd(send)


def test_a_crowd_that_needs_three_times_the_memory(capped):
    x = random_bytes(16 * MIB)
    program = function("f(x): return np.stack([x & 15, x >> 4], axis=-1)")
    expected = hashlib.sha256(np.stack([x & 15, x >> 4], axis=-1)).digest()

    def send(_):
        digest = hashlib.sha256()
        for part in capped.ExecuteStream(chunked(x, program)):
            assert not part.HasField("error"), part.error.message
            digest.update(part.chunk)
        return digest.digest()

    assert in_a_crowd(send) == [expected] * CROWD
    wait_until(lambda: capped.GetStats().in_flight_bytes == 0)


def test_a_crowd_of_commands(capped, tmp_path):
    """Each is a process with a connection of its own, and sends 4 MiB in one message."""
    x = random_bytes(4 * MIB)
    np.save(tmp_path / "x.npy", x)

    def run(i):
        (tmp_path / f"{i}.py").write_text(f"def f(x): return x ^ {i}")
        command = [built("bin/bitlathe"), "run", f"{i}.py", "-i", "x=x.npy", "-o", f"{i}.npy"]
        subprocess.run([*command, "--server", capped.tcp_address], cwd=tmp_path, check=True)
        return np.array_equal(np.load(tmp_path / f"{i}.npy"), x ^ i)

    assert all(in_a_crowd(run))
