"""The rows on whole jobs: beside hand-tuned libraries, and as their inputs grow."""

import os
from collections.abc import Iterator

import numpy as np

from bench import jobs
from bench.kernels import mib_beyond_tensors
from bench.peers import warm_seconds
from bench.report import Figure, mean, milliseconds, print_table, worst
from bench.session import Session


def beside_libraries(session: Session) -> Iterator[Figure]:
    from bench.libraries import LIBRARIES  # They are slow to import.

    rows, speeds, gains = [], {}, {}
    for name in session.pipelines:
        arrays, (library, prepare) = jobs.inputs(name, "cache"), LIBRARIES[name]
        arguments, wanted = session.arguments(jobs.path(name), arrays), jobs.expected(name, arrays)
        session.check(arguments, wanted)
        two, one = (session.time([*arguments, "--threads", count])["warm_s"] for count in "21")
        gains[name], cells = one / two, ["-", "-"]
        if library != "ggml" or "GGML_LIBRARY" in os.environ:
            call = prepare(**arrays)
            is_exact = all(map(np.array_equal, jobs.as_list(call()), wanted))
            seconds = warm_seconds(call)
            speeds[name] = seconds / one
            cells = [milliseconds(seconds) + ("" if is_exact else "*"), f"{speeds[name]:.2f}"]
        rows.append([name, library, milliseconds(one), *cells, f"{gains[name]:.2f}"])
    header = ["job", "library", "Bitlathe", "the library", "library ÷ Bitlathe", "two threads over one"]
    print_table("Pipelines on one thread, `cache` size, in milliseconds", header, rows)
    yield from mean("pipelines: speed over the library", speeds, "at least", 1.5)
    yield from worst("pipelines: speed over the library", speeds, "at least", 0.7)
    yield from mean("pipelines: two threads over one", gains, "at least", 1.6)


def growth(session: Session) -> Iterator[Figure]:
    rows, ratios, extra = [], {}, {}
    for name in session.pipelines:
        times = []
        for traffic in (64 << 20, 640 << 20):
            arguments = session.arguments(jobs.path(name), jobs.scaled_inputs(name, traffic))
            times.append(session.time(arguments)["warm_s"])
        small, large = (mib_beyond_tensors(session, name, traffic) for traffic in (16 << 10, 40 << 20))
        ratios[name], extra[name] = times[1] / times[0], large - small
        rows.append([name, *map(milliseconds, times), f"{ratios[name]:.1f}", f"{extra[name]:.1f}"])
    header = ["job", "64 MiB", "640 MiB", "ratio", "MiB of temporaries at 40 MiB"]
    print_table("Pipelines as their inputs grow, in milliseconds", header, rows)
    yield from worst("pipelines: time for ten times the input", ratios, "at most", 12)
    yield from worst("pipelines: MiB of temporaries", extra, "under", 16)
