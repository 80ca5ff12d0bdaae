"""Checked requests, and a view of a server's process from outside."""

import contextlib
import os
import queue
from pathlib import Path

import numpy as np

from tests.server.harness import function, inline, layout

JIT = {"engine": "ENGINE_KIND_JIT"}
INTERPRETER = {"engine": "ENGINE_KIND_INTERPRETER"}
INCREMENT = function("f(x): return x + 1")
MIB = 1 << 20
MEMORY_CAP = 1024 * MIB


def random_bytes(size, seed=0):
    return np.frombuffer(np.random.default_rng(seed).bytes(size), np.uint8)


def check(server, expression, x, **fields):
    """Runs an expression of `x`, compares it with NumPy, and gives the report."""
    reply = server.Execute(program=function(f"f(x): return {expression}"), inputs=inline(x=x), **fields)
    assert reply.outputs[0].tensor.data == eval(expression, {"np": np, "x": x}).tobytes()
    return reply.report


def check_alive(server):
    check(server, "x >> 1", random_bytes(100), timeout=300)


def chunked(x, program=INCREMENT, **fields):
    """The messages that carry a byte vector on ExecuteStream."""
    inputs = [{"name": "x", "chunked_bytes": x.size, "layout": layout("u1", x.size)}]
    yield {"request": {"program": program, "inputs": inputs, "max_inline_bytes": MIB, **fields}}
    for start in range(0, x.size, MIB):
        yield {"chunk": x[start : start + MIB].tobytes()}


@contextlib.contextmanager
def stalled_upload(server, size):
    """A call that announces an input and sends none of it."""
    messages = queue.Queue()
    messages.put(next(chunked(np.empty(size, np.uint8))))
    call = server.ExecuteStream(iter(messages.get, None))
    try:
        yield call
    finally:
        call.cancel()
        messages.put(None)


def process_status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def memory_bytes(pid, field):
    return 1024 * int(process_status(pid)[field].split()[0])


def workers(server):
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            status = process_status(pid)
            if status["PPid"] == str(server.process.pid) and not status["State"].startswith("Z"):
                found.append(int(pid))
    return found
