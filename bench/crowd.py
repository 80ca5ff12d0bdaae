"""The row on a short call's latency while other clients run long kernels."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack

from bench.programs import built
from bench.report import Figure, milliseconds, print_table
from bench.session import Session
from bench.transport import new_server

_SHORT_SECONDS = 0.002
_SHORT = "def short(x):\n    return ((x * x) ^ (x >> 3)).max()\n"
# Each takes far longer than the benchmark. One has many results, and the other one total.
_LONG = [
    "def long(x):\n    return (x[:, None, None] * x[:, None] ^ x[:8192]).max(axis=(1, 2))\n",
    "def long(x):\n    return (x[:, None, None] * x[:, None] ^ x[:8192]).max()\n",
]


def _short_call(session: Session, server: list[str]) -> list[str]:
    """The arguments of a call on a resident tensor, of the size that takes an idle server 2 ms."""
    (session.folder / "short.py").write_text(_SHORT)
    size = 1 << 22
    for _ in range(3):
        arguments = [str(session.folder / "short.py"), f"x=uint32[{size}]", *server, "--engine=jit"]
        arguments.append("--transport=resident")
        size = int(size * _SHORT_SECONDS / session.time(arguments, 0.2)["warm_s"])
    return arguments


def beside_long_kernels(session: Session) -> Iterator[Figure]:
    with new_server("--max-work", str(2**56)) as server, ExitStack() as others:
        short = _short_call(session, server)
        medians = {0: session.time(short, 1)["warm_s"]}
        running: list[subprocess.Popen[bytes]] = []
        for count in (1, 8):
            while len(running) < count:
                program = session.folder / f"long{len(running)}.py"
                program.write_text(_LONG[len(running) % len(_LONG)])
                command = [built("bin/bitlathe"), "run", str(program), "x=uint32[65536]", *server]
                running.append(others.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL)))
                others.callback(running[-1].kill)
            time.sleep(1)  # For them to compile and begin.
            medians[count] = session.time(short, 1)["warm_s"]
            if ended := [process for process in running if process.poll() is not None]:
                raise subprocess.CalledProcessError(ended[0].returncode, ended[0].args)
    rows = [[str(count), milliseconds(it), f"{it / medians[0]:.2f}"] for count, it in medians.items()]
    print_table("A short call's median, in milliseconds", ["long kernels", "call", "over idle"], rows)
    yield Figure("short call beside eight long kernels, over idle", medians[8] / medians[0], "at most", 4)
