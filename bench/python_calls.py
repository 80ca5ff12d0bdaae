"""The rows on the Python package: whole calls on ordinary arrays, beside the same function in NumPy."""

import contextlib
import os
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

from bench import decoders, jobs
from bench.peers import warm_seconds
from bench.programs import build_folder
from bench.report import Figure, mean, milliseconds, print_table, worst
from bench.session import Session, WrongResultError

_TARGETS = {"tiny": 2, "cache": 20}
_MOST_WARM_UP_SECONDS = 3
_FIRST_CALL_ALLOWANCE_SECONDS = 0.1

Call = Callable[[], Any]


@contextlib.contextmanager
def _client() -> Iterator[Any]:
    """With the engine in this process, and an empty kernel cache."""
    import bitlathe  # The other rows do without the package.

    with tempfile.TemporaryDirectory() as cache, warnings.catch_warnings(action="ignore"):
        path = f"{build_folder() / 'bin'}{os.pathsep}{os.environ['PATH']}"
        variables = {"PATH": path, "BITLATHE_SERVER": "", "BITLATHE_CACHE_DIR": cache}
        with (
            mock.patch.dict(os.environ, variables),
            mock.patch.object(sys, "path", [str(build_folder() / "python"), *sys.path]),
            bitlathe.connect() as client,
        ):
            yield client


def _seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _check(name: str, ours: Call, plain: Call) -> None:
    got, wanted = ([np.asarray(it) for it in jobs.as_list(call())] for call in (ours, plain))
    if not jobs.identical(got, wanted):
        raise WrongResultError(f"{name} does not give NumPy's bits through bitlathe.jit")


def _compare(client: Any, name: str, ours: Call, plain: Call) -> tuple[float, float, float]:
    """The seconds of NumPy, of our first call, and of one after the kernels have compiled."""
    numpy_s, runs = warm_seconds(plain), client.stats()["jit_runs"]
    first_s, end = _seconds(ours), time.perf_counter() + _MOST_WARM_UP_SECONDS
    while client.stats()["jit_runs"] < runs + 8 and time.perf_counter() < end:
        ours()
    _check(name, ours, plain)
    return numpy_s, first_s, warm_seconds(ours)


def _first_calls(title: str, times: dict[str, tuple[float, float, float]]) -> Iterator[Figure]:
    shares = {
        name: first / (2 * numpy + _FIRST_CALL_ALLOWANCE_SECONDS) for name, (numpy, first, _) in times.items()
    }
    yield from worst(f"{title}: first call over twice NumPy's time plus 0.1 s", shares, "at most", 1)


def _report(title: str, times: dict[str, tuple[float, float, float]]) -> dict[str, float]:
    ratios = {name: numpy / warm for name, (numpy, _, warm) in times.items()}
    rows = [[name, *map(milliseconds, times[name]), f"{ratios[name]:.2f}"] for name in times]
    print_table(
        f"{title}, in milliseconds", ["job", "NumPy", "first call", "bitlathe.jit", "NumPy over it"], rows
    )
    return ratios


def _allocated_beyond_result(call: Call) -> int:
    tracemalloc.start()
    result = call()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return peak - held


def whole_calls(session: Session) -> Iterator[Figure]:
    for size in session.sizes:
        times, over_kernel, copied = {}, {}, {}
        for name in session.workloads:
            function, arrays = jobs.load(jobs.path(name)), jobs.inputs(name, size)
            with _client() as client:
                ours = partial(client.jit(function), *arrays.values())
                times[name] = _compare(client, name, ours, partial(function, *arrays.values()))
                if size == "memory":
                    copied[name] = _allocated_beyond_result(ours) / sum(it.nbytes for it in arrays.values())
            if size == "memory":
                over_kernel[name] = (
                    times[name][2] / session.time(session.arguments(jobs.path(name), arrays))["warm_s"]
                )
        title = f"Python call, {size}"
        ratios = _report(title, times)
        if size in _TARGETS:
            yield from mean(f"{title}: times faster than NumPy", ratios, "at least", _TARGETS[size])
        if size == "cache":
            yield from worst(f"{title}: times faster than NumPy", ratios, "at least", 1.2)
        if size != "tiny":
            yield from _first_calls(title, times)
        yield from mean(f"{title}: time over the kernel's alone", over_kernel, "at most", 1.5)
        yield from worst(f"{title}: temporary arrays over the input's size", copied, "at most", 0.01)


def through_a_server(session: Session) -> Iterator[Figure]:
    import bitlathe

    for size in session.sizes:
        times = {}
        with _client() as local, bitlathe.connect(local.address) as client:
            for name in session.workloads:
                function, arrays = jobs.load(jobs.path(name)), jobs.inputs(name, size)
                ours = partial(client.jit(function, engine="jit"), **arrays)
                times[name] = _compare(client, name, ours, partial(function, **arrays))
        title = f"Python call to a local server, {size}"
        ratios = _report(title, times)
        if target := {"cache": 2, "memory": 5}.get(size):
            yield from mean(f"{title}: times faster than NumPy", ratios, "at least", target)


def published(session: Session) -> Iterator[Figure]:
    times = {}
    for name, function, args in decoders.jobs():
        with _client() as client:
            times[name] = _compare(
                client, name, partial(client.jit(function), *args), partial(function, *args)
            )
    ratios = _report("Published decoders", times)
    yield from mean("Published decoders: times faster than NumPy", ratios, "at least", 6)
    yield from worst("Published decoders: times faster than NumPy", ratios, "at least", 0.8)
    yield from _first_calls("Published decoders", times)


def _scaled(codes: np.ndarray, gain: float, shift: int) -> np.ndarray:
    return ((codes >> shift) & 15).astype(np.float32) * gain


def traps(session: Session) -> Iterator[Figure]:
    """Calls for which a compiler could easily be worse than none."""
    import gguf

    rng, raw10 = np.random.default_rng(0), jobs.load(jobs.path("raw10"))
    packets = [
        rng.integers(0, 256, (1, 5 * n), np.uint8) for n in rng.choice(range(205, 3277), 1000, replace=False)
    ]
    with _client() as client:
        jitted = client.jit(raw10)
        numpy_s, ours_s = (_seconds(lambda f=f: [f(it).size for it in packets]) for f in (raw10, jitted))  # type: ignore[misc]
        _check("raw10", partial(jitted, packets[0]), partial(raw10, packets[0]))
    yield Figure("1,000 packets of different lengths: speed over NumPy", numpy_s / ours_s, "at least", 0.7)

    codes = rng.integers(0, 256, jobs.SIZES["cache"], np.uint8)
    with _client() as client:
        jitted = client.jit(_scaled)
        for i in range(100):
            _check(
                "a changing number",
                partial(jitted, codes, i / 7, i % 5),
                partial(_scaled, codes, i / 7, i % 5),
            )
        yield Figure(
            "Numbers that change at 100 calls: compiles", client.stats()["kernel_compiles"], "at most", 2
        )

    rows, kind = rng.integers(0, 64, (32_000, 4096 // 32 * 18), np.uint8), gguf.GGMLQuantizationType.Q4_0
    with _client() as client:
        numpy_s, first_s = (
            _seconds(partial(f, rows, kind)) for f in (gguf.dequantize, client.jit(gguf.dequantize))
        )
    yield from _first_calls("gguf.dequantize of 32000 x 4096", {"Q4_0": (numpy_s, first_s, first_s)})
