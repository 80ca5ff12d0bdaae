"""Times Bitlathe beside its peers and the memory floor, and checks every result against NumPy."""

import argparse
import json
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from bench import (
    compiles,
    crowd,
    everyday,
    exports,
    jobs,
    kernels,
    large_file,
    pipelines,
    python_calls,
    transport,
)
from bench.peers import TITLES
from bench.programs import build_folder
from bench.report import Figure, print_figures
from bench.session import Session, WrongResultError

# Each prints its tables and yields its figures.
ROWS: dict[str, Callable[[Session], Iterator[Figure]]] = {
    "speed": kernels.speed,
    "formats": kernels.formats,
    "threads": kernels.threads,
    "footprint": kernels.footprint,
    "pipelines": pipelines.beside_libraries,
    "growth": pipelines.growth,
    "everyday": everyday.beside_numpy,
    "large-file": large_file.under_a_cap,
    "export": exports.beside_the_jit,
    "compile": compiles.compile_time,
    "scaling": compiles.scaling,
    "small-calls": transport.small_calls,
    "inline": transport.inline,
    "no-copy": transport.no_copy,
    "first-answer": transport.first_answer,
    "reuse": transport.reuse,
    "crowd": crowd.beside_long_kernels,
    "python": python_calls.whole_calls,
    "python-server": python_calls.through_a_server,
    "python-decoders": python_calls.published,
    "python-traps": python_calls.traps,
}


def _some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [] if text == "none" else text.split(",")
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"unknown: {', '.join(unknown)}; known: {', '.join(choices)}")
        return names

    return parse


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    every_job = jobs.WORKLOADS + jobs.FORMATS + jobs.PIPELINES
    lists: list[tuple[str, Collection[str], list[str]]] = [
        ("--rows", ROWS, [row for row in ROWS if row != "large-file"]),
        ("--sizes", jobs.SIZES, ["cache", "memory"]),
        ("--peers", TITLES, list(TITLES)),
        ("--jobs", every_job, every_job),
    ]
    for flag, choices, default in lists:
        about = f"some of {', '.join(choices)}; or none"
        parser.add_argument(flag, type=_some_of(choices), default=default, metavar="A,B", help=about)
    about = "default to --rows speed,formats --sizes cache --peers none, and time each job briefly"
    parser.add_argument("--quick", action="store_true", help=about)
    about = "where to draw the chart; the default is bench.svg in the build folder"
    parser.add_argument("--chart", type=Path, metavar="FILE", help=about)
    parser.add_argument("--json", type=Path, metavar="FILE", help="where to save the figures and timings")
    if parser.parse_args().quick:
        parser.set_defaults(rows=["speed", "formats"], sizes=["cache"], peers=[])
    return parser.parse_args()


def _machine(session: Session) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    used = {peer for result in session.results.values() for peer in result.peers}
    versions = [f"{peer} {metadata.version(peer)}" for peer in TITLES if peer in used]
    return "; ".join([f"{session.cores} cores of {model[1] if model else platform.machine()}", *versions])


def main() -> None:
    options = _parse_arguments()
    budget_s = 0.12 if options.quick else 0.5
    with Session(options.jobs, options.sizes, options.peers, budget_s) as session:
        figures = [figure for row in options.rows for figure in ROWS[row](session)]
    print_figures(figures)
    print(f"\n{_machine(session)}")
    if options.json:
        results = [asdict(result) for result in session.results.values()]
        record = {"machine": _machine(session), "figures": list(map(asdict, figures)), "results": results}
        options.json.write_text(json.dumps(record, indent=1))
    if options.chart or not options.quick:
        from bench import chart  # Matplotlib is slow to import.

        chart.draw(session.results.values(), options.chart or build_folder() / "bench.svg")


if __name__ == "__main__":
    try:
        main()
    except (WrongResultError, FileNotFoundError, subprocess.CalledProcessError) as error:
        sys.exit(f"scripts/bench: {error}")
