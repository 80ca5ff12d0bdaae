"""One caller cannot take everything, and a compile counts in the memory total."""

import contextlib
import os
import queue
import signal

from tests.access.harness import PING, Process, open_channel, outcome
from tests.reliability.harness import INCREMENT, JIT, MIB, check, random_bytes, workers
from tests.server.harness import SERVICE, Server, function, inline, layout, refused, wait_until

X = random_bytes(1000)


def test_calls(tmp_path):
    (tmp_path / "tokens").write_text("greedy\nmodest\n")
    with (
        Process("--max-calls", 4, "--token-file", tmp_path / "tokens") as server,
        contextlib.ExitStack() as held,
    ):

        def is_refused_after_one_more_stream():
            requests = queue.Queue()
            held.callback(requests.put, None)
            # Neither another connection nor another spelling makes it another caller.
            channel, header = held.enter_context(open_channel(server.address)), "bearer   greedy"
            stub = channel.stream_stream(f"/{SERVICE}/ExecuteStream")
            held.callback(stub(iter(requests.get, None), metadata=[("authorization", header)]).cancel)
            return outcome(server.address, PING, "greedy") == "RESOURCE_EXHAUSTED"

        wait_until(is_refused_after_one_more_stream)
        wait_until(lambda: outcome(server.address, PING, "modest") == "OK")
        with open_channel(server.address) as channel, refused("RESOURCE_EXHAUSTED", "--max-caller-percent"):
            channel.unary_unary(PING)(b"", metadata=[("authorization", "Bearer greedy")])


def test_resident_bytes():
    def put(owner):
        return server.PutTensor([{"tensor": layout("u1", MIB, data=bytes(MIB))}], owner=owner).id

    with Server("--max-resident-bytes", "4MiB") as server:
        kept = [put("greedy") for _ in range(3)]
        with refused("RESOURCE_EXHAUSTED", "one caller may hold 3145728"):
            put("greedy")
        with refused("RESOURCE_EXHAUSTED", "--max-caller-percent"):
            server.Execute(program=INCREMENT, inputs=inline(x=X), destinations=[{"keep": {}}], owner="greedy")
        put("modest")
        server.DropTensor(id=kept[0])
        wait_until(lambda: server.GetStats().resident_bytes == 3 * MIB)
        put("greedy")


def compiling(server, constant, **options):
    request = {"program": function(f"f(x): return x + {constant}"), "inputs": inline(x=X), "options": JIT}
    return server.ExecuteStream([{"request": request}], **options)


@contextlib.contextmanager
def first_worker_stopped(server):
    (worker,) = workers(server)
    os.kill(worker, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(worker, signal.SIGCONT)


def test_compilers():
    with Server("--max-compilers", 2) as server:
        with first_worker_stopped(server):
            greedy = [compiling(server, constant, owner="greedy") for constant in (1, 2, 3)]
            wait_until(lambda: server.GetStats().queued_requests == 2)
            assert next(compiling(server, 4, owner="modest")).response.report.kernels_compiled == 1
            assert server.GetStats().queued_requests == 2
        assert all(next(call).HasField("response") for call in greedy)


def test_a_compile_needs_room_in_the_total():
    """Of the 102 MiB, a compile takes 32."""
    roomy = "--max-resident-bytes", "100MiB", "--max-caller-percent", 100
    with Server("--memory-bytes", "256MiB", *roomy) as server:
        chunks = [{"chunk": bytes(MIB)}] * 80
        resident = server.PutTensor([{"tensor": layout("u1", 80 * MIB)}, *chunks])
        with refused("RESOURCE_EXHAUSTED", "busy: it has no free bytes for requests and what is kept"):
            check(server, "x + 1", X, options=JIT)
        server.DropTensor(id=resident.id)
        assert check(server, "x + 1", X, options=JIT).kernels_compiled == 1
        assert server.GetStats().compile_failures == 0
