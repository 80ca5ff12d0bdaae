"""The row on the Python package: whole calls on ordinary arrays, beside the same function in this process."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

from bench import jobs
from bench.peers import warm_seconds
from bench.programs import built
from bench.report import Figure, mean, milliseconds, print_table
from bench.session import Session, WrongResultError

_TARGETS = {"cache": 2, "memory": 5}


def _times(client: Any, name: str, size: str) -> list[float]:
    """Of NumPy; of a jitted call; and of one whose inputs are in shared memory already."""
    function, arrays = jobs.load(jobs.path(name)), jobs.inputs(name, size)
    jitted = client.jit(function, engine="jit")
    if not jobs.identical(jobs.as_list(jitted(**arrays)), jobs.expected(name, arrays)):
        raise WrongResultError(f"{name} does not give NumPy's bits through bitlathe.jit")
    times = [warm_seconds(partial(call, **arrays)) for call in (function, jitted)]
    shared = {key: client.empty(array.shape, array.dtype) for key, array in arrays.items()}
    for key, array in arrays.items():
        np.copyto(shared[key], array)
    return [*times, warm_seconds(partial(jitted, **shared))]


def whole_calls(session: Session) -> Iterator[Figure]:
    import bitlathe  # The other rows do without the package.

    environment = {"PATH": os.path.dirname(built("bin/bitlathe-server")), "BITLATHE_SERVER": ""}
    environment["PATH"] += os.pathsep + os.environ["PATH"]
    for size in session.sizes:
        with mock.patch.dict(os.environ, environment), bitlathe.connect() as client:
            times = {name: _times(client, name, size) for name in session.workloads}
        ratios = {name: numpy_s / ours_s for name, (numpy_s, ours_s, _) in times.items()}
        rows = [[name, *map(milliseconds, times[name]), f"{ratios[name]:.2f}"] for name in times]
        header = ["job", "NumPy", "bitlathe.jit", "inputs from client.empty", "NumPy over bitlathe.jit"]
        print_table(f"Whole calls from Python at `{size}` size, in milliseconds", header, rows)
        if size in _TARGETS:
            yield from mean(
                f"Python call, {size}: times faster than NumPy", ratios, "at least", _TARGETS[size]
            )
