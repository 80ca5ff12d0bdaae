"""The extension from the build folder, and graphs for it in protobuf's text format."""

import functools
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np

from bench.jobs import ROOT
from bench.programs import build_folder

sys.path.insert(0, str(build_folder() / "python"))
from bitlathe_engine import Cancellation, Engine, Failure, _native  # noqa: F401

IF_READY, AUTO, JIT, INTERPRETER = -1, 1, 2, 3
CANCELLED, INVALID_ARGUMENT, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, INTERNAL = 1, 3, 4, 8, 13


@functools.cache
def _protoc(action, data):
    command = ["protoc", f"--proto_path={ROOT / 'proto'}", action, "bitlathe/v1/engine.proto"]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def graph(inputs, outputs, **nodes):
    """`inputs` and `outputs` are names with spaces between. Each keyword is a node and its operation."""
    lines = [f"inputs {{ name: '{name}' }}" for name in inputs.split()]
    lines += [f"nodes {{ names: '{name}' {operation} }}" for name, operation in nodes.items()]
    lines += [f"outputs {{ name: 'output{i}' node: '{name}' }}" for i, name in enumerate(outputs.split())]
    return _protoc("--encode=bitlathe.v1.Graph", "\n".join(lines).encode())


def binary(op, x, y):
    x, y = (f"node: '{value}'" if isinstance(value, str) else f"integer: {value}" for value in (x, y))
    return f"binary {{ op: BINARY_OP_{op} x {{ {x} }} y {{ {y} }} }}"


def adding(number):
    return graph("x", "y", y=binary("ADD", "x", number))


def endless():
    """With `endless_inputs`, days of work on a megabyte."""
    return graph("x y", "z", p=binary("MULTIPLY", "x", "y"), z="reduce { op: REDUCE_OP_SUM x: 'p' }")


def endless_inputs():
    x = np.arange(2**20, dtype=np.uint8)
    return [np.broadcast_to(x, (2**32, x.size)), x]


def run(program, *inputs, into=None, engine=JIT):
    return program.run(inputs, into, engine, None, None)


def stat(engine, name):
    found = re.search(
        rf"^{name}: (\d+)", _protoc("--decode=bitlathe.v1.Stats", engine.stats()).decode(), re.M
    )
    return int(found[1]) if found else 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return result


def workers():
    """The compile workers that are this process's children."""
    found = set()
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            text = status.read_text()
        except OSError:
            continue
        if text.startswith("Name:\tbitlathe-worker") and f"PPid:\t{os.getpid()}\n" in text:
            found.add(int(status.parent.name))
    return found


def in_new_process(script):
    """Runs `script`, with this module's names, and gives its output. It must end cleanly."""
    prelude = "from tests.embedded.harness import *\nimport signal, threading\n"
    command = [sys.executable, "-W", "ignore:This process", "-c", prelude + textwrap.dedent(script)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
