"""The rows on compile time: beside XLA's, and as programs grow."""

import statistics
from collections.abc import Iterator

import numpy as np

from bench import jobs
from bench.report import Figure, mean, milliseconds, print_table, worst
from bench.session import Session

# Five operations a round, none of which the simplifier can merge.
_CHAIN = """
def grown(x):
    for i in range({size} // 5):
        x = ((x ^ (x >> 7)) * (2 * i + 3) + i + 1) ^ 0x5BD1E995
    return x
"""

# Pieces of uneven length, out of order, and each with work of its own.
_CONCAT = """
import numpy as np

def grown(x):
    return np.concatenate([x[i * 37 % 4000 :][: 40 + i % 23] ^ (i + 1) for i in range({size})])
"""


def compile_time(session: Session) -> Iterator[Figure]:
    rows, ratios = [], {}
    for name in session.workloads:
        result = session.result(name, "cache")
        if xla := result.peers.get("jax"):
            ratios[name] = result.compile_s / xla.first_s
            rows.append([name, *map(milliseconds, (result.compile_s, xla.first_s)), f"{ratios[name]:.2f}"])
    header = ["job", "Bitlathe", "XLA's first call", "ratio"]
    print_table("Program text to machine code, in milliseconds", header, rows)
    for summary in (mean, worst):
        yield from summary("compile time over XLA's first call", ratios, "at most", 1 / 3)


def _compile_seconds(session: Session, source: str) -> float:
    program = session.folder / "grown.py"
    program.write_text(source)
    arrays = {"x": np.random.default_rng(0).integers(0, 1 << 32, 4096, np.uint32)}
    arguments = session.arguments(program, arrays)
    session.check(arguments, [jobs.load(program)(**arrays)])
    return float(statistics.median(session.time(arguments)["compile_s"] for _ in range(3)))


def scaling(session: Session) -> Iterator[Figure]:
    rows = []
    for title, source, size in [("chain of operations", _CHAIN, 1000), ("concat of pieces", _CONCAT, 100)]:
        small, large = (_compile_seconds(session, source.format(size=n)) for n in (size, 10 * size))
        rows.append([title, f"{size:,}", milliseconds(small), milliseconds(large)])
        yield Figure(f"compile time of a {title}, {10 * size:,} over {size:,}", large / small, "at most", 15)
    header = ["program", "size", "at that size", "at ten times"]
    print_table("Compile time as programs grow, in milliseconds", header, rows)
