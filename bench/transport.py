"""The rows on what a server adds to a kernel: the trip, the first answer, and compiles as sizes change."""

import json
import multiprocessing
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from bench import jobs
from bench.programs import built
from bench.report import Figure, mean, milliseconds, print_table, worst
from bench.session import Session, output_of

_REQUESTS = 1000
_WINDOW = (
    "import bitlathe as bl\n\ndef window(x, start):\n    return bl.dynamic_slice(x, [start], [4096]) >> 1\n"
)
_TAIL = "def tail(x, start):\n    return x[start:] >> 1\n"


@contextmanager
def new_server(*flags: str) -> Iterator[list[str]]:
    """A new server on TCP loopback, with no disk cache. Yields the flags that reach it."""
    command = [built("bin/bitlathe-server"), "--listen", "127.0.0.1:0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            for line in process.stderr:
                if found := re.search(r"listening on (\S+)", line):
                    yield ["--server", found[1]]
                    return
            raise subprocess.CalledProcessError(process.wait(), command)
        finally:
            process.terminate()


def _answer(listener: socket.socket, sent: int, received: int) -> None:
    request, reply = bytearray(sent), b"\1" * received
    with listener.accept()[0] as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while connection.recv_into(request, sent, socket.MSG_WAITALL):
            connection.sendall(reply)


def _bare_tcp_seconds(sent: int, received: int) -> float:
    """The median exchange with another process, in one system call each way and with reused buffers."""
    request, reply, times = b"\1" * sent, bytearray(received), []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        peer = multiprocessing.Process(target=_answer, args=(listener, sent, received))
        peer.start()
        with socket.create_connection(listener.getsockname()) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for _ in range(200):
                start = time.perf_counter()
                connection.sendall(request)
                connection.recv_into(reply, received, socket.MSG_WAITALL)
                times.append(time.perf_counter() - start)
        peer.join()
    return statistics.median(times)


def _checked(session: Session, name: str, size: str, *flag_lists: list[str]) -> list[str]:
    """The arguments that run a job, once they have given NumPy's bits with each list of flags."""
    arrays = jobs.inputs(name, size)
    arguments = session.arguments(jobs.path(name), arrays)
    expected = jobs.expected(name, arrays)
    for flags in flag_lists:
        session.check([*arguments, *flags], expected)
    return arguments


def small_calls(session: Session) -> Iterator[Figure]:
    rows, ratios = [], {}
    with new_server() as server:
        for name in session.workloads:
            ours = session.time([*_checked(session, name, "tiny", server), *server, "--stream"])
            ratios[name] = ours["warm_s"] / ours["empty_call_s"]
            times = (ours[key] for key in ("warm_s", "empty_call_s", "streamed_s"))
            rows.append([name, *map(milliseconds, times), f"{ratios[name]:.2f}"])
    header = ["job", "request", "empty call", "on a stream", "request over empty"]
    print_table("Warm `tiny` requests, in milliseconds", header, rows)
    yield from mean("tiny request over an empty call", ratios, "at most", 1.3)


def inline(session: Session) -> Iterator[Figure]:
    rows, ratios = [], {}
    with new_server() as server:
        for name in session.workloads:
            ours = session.time([*_checked(session, name, "cache", server), *server])
            bare_s = _bare_tcp_seconds(ours["input_bytes"], ours["output_bytes"])
            ratios[name] = ours["warm_s"] / bare_s
            times = (ours["warm_s"], ours["run_s"], bare_s)
            rows.append([name, *map(milliseconds, times), f"{ratios[name]:.2f}"])
    header = ["job", "request", "of which the kernel", "bare TCP", "request over TCP"]
    print_table("Inline requests at `cache` size, in milliseconds", header, rows)
    yield from mean("inline request over bare TCP", ratios, "at most", 1.5)


def no_copy(session: Session) -> Iterator[Figure]:
    for size in session.sizes:
        rows = []
        ratios: dict[str, dict[str, float]] = {"shared": {}, "resident": {}}
        with new_server() as server:
            for name in session.workloads:
                times = []
                flag_lists = [[*server, "--transport", transport] for transport in ratios]
                arguments = _checked(session, name, size, *flag_lists)
                for flags, by_job in zip(flag_lists, ratios.values(), strict=True):
                    kernel_s, ours = session.time(arguments)["warm_s"], session.time([*arguments, *flags])
                    by_job[name] = ours["warm_s"] / (1.2 * kernel_s + 2 * ours["empty_call_s"])
                    times.append(ours["warm_s"])
                rows.append([name, *map(milliseconds, [kernel_s, ours["empty_call_s"], *times])])
        header = ["job", "kernel in process", "empty call", *ratios]
        print_table(f"Requests that carry no tensor at `{size}` size, in milliseconds", header, rows)
        for transport, by_job in ratios.items():
            yield from mean(f"{transport}, {size}: over 1.2 kernels and 2 empty calls", by_job, "at most", 1)


def first_answer(session: Session) -> Iterator[Figure]:
    rows, ratios = [], {}
    with new_server() as server:
        # As for XLA, starting up is not part of the first job.
        (session.folder / "tail.py").write_text(_TAIL)
        session.time([str(session.folder / "tail.py"), "-i", "x=uint8[99]", "start=1", *server])
        for name in session.workloads:
            if xla := session.result(name, "tiny").peers.get("jax"):
                arrays = jobs.inputs(name, "tiny")
                arguments = [str(jobs.path(name)), *jobs.input_flags(arrays, session.folder)]
                session.check(arguments, jobs.expected(name, arrays))
                first_s = session.time([*arguments, *server], budget_s=0)["first_s"]
                ratios[name] = first_s / xla.first_s
                rows.append([name, *map(milliseconds, (first_s, xla.first_s)), f"{ratios[name]:.3f}"])
    header = ["job", "Bitlathe, by gRPC", "XLA", "ratio"]
    print_table("The first answer to a new `tiny` program, in milliseconds", header, rows)
    for summary in (mean, worst):
        yield from summary("first answer over XLA's first call", ratios, "at most", 1 / 20)


def _kernel_counts(program: Path, inputs: Callable[[int], list[str]], folder: Path) -> tuple[int, int]:
    """The kernels that the first request compiled, and those that all of them did."""
    with new_server() as server:

        def run(i: int) -> None:
            flags = ["--engine", "jit", "-o", str(folder / "discarded.npy"), *server]
            output_of([built("bin/bitlathe"), "run", str(program), "-i", *inputs(i), *flags])

        def compiles() -> int:
            return int(
                json.loads(output_of([built("bin/bitlathe"), "stats", "--json", *server]))["kernel_compiles"]
            )

        run(0)
        loops = compiles()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, range(1, _REQUESTS)))
        return loops, compiles()


def reuse(session: Session) -> Iterator[Figure]:
    window, tail = session.folder / "window.py", session.folder / "tail.py"
    window.write_text(_WINDOW)
    tail.write_text(_TAIL)
    cases: dict[str, tuple[Path, Callable[[int], list[str]]]] = {
        "raw10, frame sizes": (jobs.path("raw10"), lambda i: [f"packed=uint8[{64 + i % 97},{5 * (64 + i)}]"]),
        "hamming, corpus sizes": (
            jobs.path("hamming"),
            lambda i: [f"codes=uint8[{64 + i},128]", "query=uint8[128]"],
        ),
        "slice offsets": (tail, lambda i: ["x=uint16[1064]", f"start={i}"]),
        "dynamic starts": (window, lambda i: ["x=uint16[9000]", f"start={3 * i}"]),
    }
    counts = {title: _kernel_counts(*case, session.folder) for title, case in cases.items()}
    rows = [[title, *map(str, pair)] for title, pair in counts.items()]
    print_table(f"{_REQUESTS:,} requests, all different", ["what varies", "loops", "kernels compiled"], rows)
    ratios = {title: total / max(loops, 1) for title, (loops, total) in counts.items()}
    yield from worst("kernels compiled for each loop", ratios, "at most", 4)
