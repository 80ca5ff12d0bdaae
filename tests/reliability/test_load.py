"""Queues, deadlines and clients that stall."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.reliability.harness import (
    INCREMENT,
    INTERPRETER,
    JIT,
    MIB,
    check,
    check_alive,
    chunked,
    random_bytes,
    stalled_upload,
)
from tests.server.harness import Server, function, inline, layout, refused, wait_until

ANY_WORK = ("--max-work", 2**56)
# Of this, one request may have 14 MiB for its inputs.
SMALL_BUDGET = ("--max-in-flight-bytes", "32MiB")


def is_idle(server):
    stats = server.GetStats()
    return stats.in_flight_bytes == stats.queued_requests == 0


def endless(options):
    """It takes days, and its second output shows in the bytes in flight meanwhile."""
    program = function("f(x): return np.broadcast_to(x, (2**42, 8192)).max(), np.tile(x, 128)")
    inputs = inline(x=random_bytes(8192))
    return {"program": program, "inputs": inputs, "options": {**options, "no_optimize": True}}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("options", [JIT, INTERPRETER], ids=["jit", "interpreter"])
def test_cancelling_stops_the_work_and_others_are_served_meanwhile(options, threads):
    with Server(*ANY_WORK, "--threads", threads) as server:
        calls = [server.ExecuteStream([{"request": endless(options)}]) for _ in range(3)]
        wait_until(lambda: server.GetStats().in_flight_bytes >= 3 * MIB)
        check_alive(server)
        check(server, "x >> 3", random_bytes(8 * MIB), options=JIT, timeout=300)
        assert not any(call.done() for call in calls)
        for call in calls:
            call.cancel()
        wait_until(lambda: is_idle(server))


def test_a_deadline_stops_the_work():
    with Server(*ANY_WORK) as server:
        server.RegisterProgram(**endless(JIT), compile=True)
        with refused("DEADLINE_EXCEEDED", ""):
            server.Execute(**endless(JIT), timeout=1)
        wait_until(lambda: is_idle(server))


def test_a_reduction_with_many_results_can_be_stopped():
    program = function("f(x): return np.broadcast_to(x, (2**42, 8192)).max(axis=0), np.tile(x, 128)")
    with Server(*ANY_WORK) as server:
        call = server.ExecuteStream([{"request": endless(JIT) | {"program": program}}])
        wait_until(lambda: not is_idle(server))
        call.cancel()
        wait_until(lambda: is_idle(server))


def test_a_writer_that_waits_for_a_stalled_reader_can_give_up():
    with Server() as server:
        zeros = function("f(): return np.zeros(2**26, np.uint8)")
        resident_id = server.Execute(program=zeros, destinations=[{"keep": {}}]).outputs[0].resident_id
        reader = server.GetTensor(id=resident_id)
        next(reader)
        with refused("DEADLINE_EXCEEDED", ""):
            server.Execute(program=zeros, destinations=[{"resident_id": resident_id}], timeout=1)
        inputs = [{"name": "x", "resident_id": resident_id}]
        assert server.Execute(program=function("f(x): return x[0]"), inputs=inputs, timeout=300).outputs
        reader.cancel()


def test_health_watches_take_no_room_from_other_calls():
    with Server("--max-calls", 4) as server:
        health = health_pb2_grpc.HealthStub(server.channel)
        watches = [health.Watch(health_pb2.HealthCheckRequest()) for _ in range(4)]
        assert all(next(watch).status == health_pb2.HealthCheckResponse.SERVING for watch in watches)
        check_alive(server)
        with refused("RESOURCE_EXHAUSTED", "--max-calls"):
            next(health.Watch(health_pb2.HealthCheckRequest()))
        with refused("INVALID_ARGUMENT", "too long"):
            health.Check(health_pb2.HealthCheckRequest(service="x" * 2000))


def test_sigterm_ends_work_that_outlasts_the_drain():
    with Server(*ANY_WORK, "--drain-seconds", 0.2) as server:
        call = server.ExecuteStream([{"request": endless(JIT)}])
        wait_until(lambda: not is_idle(server))
        server.process.terminate()
        assert server.process.wait(300) == 0
        assert call.code() != grpc.StatusCode.OK


def test_the_time_limit_spares_a_stream_between_requests(start_capped):
    small = {"request": {"program": INCREMENT, "inputs": inline(x=random_bytes(9))}}
    others_have_expired = threading.Event()

    def requests():
        yield small
        others_have_expired.wait()
        yield small

    with start_capped(*ANY_WORK, "--max-request-seconds", 2) as server:
        patient = server.ExecuteStream(requests())
        assert next(patient).HasField("response")
        with stalled_upload(server, 8 * MIB) as sender:
            wide = function("f(x): return np.tile(x, 2**23)")
            deaf = server.ExecuteStream(
                [{"request": {**small["request"], "program": wide, "max_inline_bytes": 1}}]
            )
            with refused("RESOURCE_EXHAUSTED", "--max-request-seconds"):
                server.Execute(**endless(JIT))
            assert sender.code() == grpc.StatusCode.CANCELLED
            wait_until(lambda: is_idle(server))
            deaf.cancel()
        others_have_expired.set()
        assert next(patient).HasField("response")


def test_large_requests_queue_and_small_ones_pass_them(start_capped):
    x = random_bytes(8 * MIB)
    with start_capped(*SMALL_BUDGET, "--max-queued-requests", 2) as server, ThreadPoolExecutor() as pool:
        with stalled_upload(server, 12 * MIB):
            wait_until(lambda: not is_idle(server))
            queued = [pool.submit(check, server, "x + 1", x) for _ in range(2)]
            wait_until(lambda: server.GetStats().queued_requests == 2)
            check(server, "x + 2", x[:300_000])
            with refused("RESOURCE_EXHAUSTED", "2 requests are waiting (--max-queued-requests)"):
                check(server, "x + 3", x)
        assert all(request.result().queue_seconds > 0 for request in queued)
        assert server.GetStats().refused_requests == 1
        wait_until(lambda: is_idle(server))


def test_a_wait_ends_with_its_time_or_its_caller(start_capped):
    x = random_bytes(8 * MIB)
    with start_capped(*SMALL_BUDGET, "--max-queue-seconds", 0.2) as server, stalled_upload(server, 12 * MIB):
        wait_until(lambda: not is_idle(server))
        with refused("RESOURCE_EXHAUSTED", "--max-queue-seconds"):
            check(server, "x + 1", x)
    with start_capped(*SMALL_BUDGET, "--max-queue-seconds", 3600) as server, stalled_upload(server, 12 * MIB):
        wait_until(lambda: not is_idle(server))
        call = server.ExecuteStream(chunked(x))
        wait_until(lambda: server.GetStats().queued_requests == 1)
        call.cancel()
        wait_until(lambda: server.GetStats().queued_requests == 0)


def test_probes_are_answered_when_calls_are_not(start_capped):
    def is_full():
        try:
            server.Ping()
        except grpc.RpcError as error:
            return error.details() == "the server is busy: 4 calls are open (--max-calls)"
        return False

    with start_capped("--max-calls", 4, "--max-caller-percent", 100) as server:
        server.Ping()
        with contextlib.ExitStack() as calls:
            # A call that has just been answered may still count, and so take the place of one of these.
            wait_until(lambda: calls.enter_context(stalled_upload(server, 1)) and is_full())
            answer = health_pb2_grpc.HealthStub(server.channel).Check(health_pb2.HealthCheckRequest())
            assert answer.status == answer.SERVING
        wait_until(lambda: not is_full())


@pytest.mark.parametrize("options", [JIT, INTERPRETER], ids=["jit", "interpreter"])
def test_no_reply_shows_what_another_call_left_in_memory(options):
    secret = np.full(MIB, 0xA5, np.uint8)
    x = np.ones(MIB, np.uint8)
    expressions = [
        "np.empty_like(x)",
        "np.pad(x[5:-6], (5, 6))",
        "bl.dynamic_update_slice(np.empty_like(x), x[:100], [x[0]])",
        "x.reshape(-1, 1)[:, :0].sum(axis=1, dtype=np.uint8)",
        "np.cumsum(np.empty_like(x) & x, dtype=np.uint8)[::-1]",
        "np.packbits(np.tile(x, 8)[:-3])",
    ]
    with Server() as server:
        for expression in expressions:
            check(server, "np.cumsum(x * 0, dtype=np.uint8)[::-1] | x", secret, options=options)
            assert server.GetStats().idle_buffer_bytes >= MIB
            program = function(f"f(x): return {expression}")
            data = server.Execute(program=program, inputs=inline(x=x), options=options).outputs[0].tensor.data
            assert len(data) == MIB and 0xA5 not in data, expression
        with refused("INVALID_ARGUMENT", "the data stopped"):
            server.PutTensor([{"tensor": layout("u1", MIB, data=b"\1")}], owner="me")
        assert not server.ListTensors(owner="me").tensors
