"""One run of the benchmark: its choices, its processes, and the measurements that its rows share."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench import jobs
from bench.peers import Peer, Timing
from bench.programs import build_folder, built

# The Numba loops exist for the workloads alone, and torch.compile refuses most other formats.
_FORMAT_PEERS = ("numpy", "jax")

# A child's peak starts at its parent's, so a small process has to stand between.
_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class WrongResultError(Exception):
    """Bitlathe's bits are not NumPy's, so its time means nothing."""


@dataclass
class Result:
    """One job at one size. Times are in seconds."""

    name: str
    size: str
    floor_s: float
    warm_s: float
    compile_s: float
    peers: dict[str, Timing] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)


def output_of(command: list[str]) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "BITLATHE_SERVER"}
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def peak_bytes(command: list[str]) -> int:
    """The command's peak resident memory."""
    return int(output_of([sys.executable, "-S", "-c", _PEAK_KIB, *command])) << 10


class Session(ExitStack):
    def __init__(self, names: list[str], sizes: list[str], peers: list[str], budget_s: float) -> None:
        super().__init__()
        self.sizes = sizes
        self.workloads = [name for name in names if name in jobs.WORKLOADS]
        self.formats = [name for name in names if name in jobs.FORMATS]
        self.pipelines = [name for name in names if name in jobs.PIPELINES]
        self.peer_names = peers
        self.cores = len(os.sched_getaffinity(0))
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bitlathe-bench-")))
        self.results: dict[tuple[str, str], Result] = {}
        self._budget_s = budget_s  # For each timing of Bitlathe or the floor.
        self._peers: dict[str, Peer] = {}

    def arguments(self, program: Path, arrays: jobs.Arrays) -> list[str]:
        """The arguments of `bitlathe run` and `bitlathe bench`. They hold until the next call."""
        return [str(program), *jobs.input_flags(arrays, self.folder), "--engine", "jit"]

    def check(self, arguments: list[str], wanted: list[np.ndarray]) -> None:
        archive = self.folder / "outputs.npz"
        output_of([built("bin/bitlathe"), "run", *arguments, "-o", str(archive)])
        if not jobs.identical(jobs.read_outputs(archive), wanted):
            raise WrongResultError(f"{arguments[0]} does not give NumPy's bits")

    def time(self, arguments: list[str], budget_s: float | None = None) -> dict[str, Any]:
        """What `bitlathe bench --json` says."""
        flags = ["--json", "--seconds", str(self._budget_s if budget_s is None else budget_s)]
        return dict(json.loads(output_of([built("bin/bitlathe"), "bench", *arguments, *flags])))

    def result(self, name: str, size: str) -> Result:
        """Times everyone on one job, back to back and on the same files, unless that is done."""
        if (name, size) not in self.results:
            if sys.stderr.isatty():
                print(f"\033[K{name}, {size}", end="\r", file=sys.stderr)
            self.results[name, size] = self._measure(name, size)
        return self.results[name, size]

    def _measure(self, name: str, size: str) -> Result:
        arrays = jobs.inputs(name, size)
        wanted = jobs.expected(name, arrays)
        arguments = self.arguments(jobs.path(name), arrays)
        self.check(arguments, wanted)
        ours = self.time(arguments)
        traffic = [sum(array.nbytes for array in side) for side in (arrays.values(), wanted)]
        floor = output_of([self._memory_floor, *map(str, [*traffic, self.cores, self._budget_s])])
        result = Result(name, size, float(floor), ours["warm_s"], ours["compile_s"])

        peers = [peer for peer in self.peer_names if name in jobs.WORKLOADS or peer in _FORMAT_PEERS]
        expected = self.folder / "expected.npz"
        if peers:
            np.savez(expected, *wanted)
        for peer in peers:
            answer = self._peer(peer).time(name, [self.folder / f"{key}.npy" for key in arrays], expected)
            if isinstance(answer, str):
                result.refusals[peer] = answer
            else:
                result.peers[peer] = answer
        return result

    def _peer(self, name: str) -> Peer:
        if name not in self._peers:
            self._peers[name] = Peer(name)
            self.callback(self._peers[name].close)
        return self._peers[name]

    @cached_property
    def _memory_floor(self) -> str:
        source, program = Path(__file__).with_name("memory_floor.cc"), build_folder() / "memory_floor"
        if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
            flags = ["-std=c++20", "-O2", "-march=native", "-fopenmp"]
            output_of(["g++", *flags, str(source), "-o", str(program)])
        return str(program)
