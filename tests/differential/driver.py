"""Talks to the case_driver program, which driver/main.cc describes, and survives its crashes."""

import ctypes
import platform
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # noqa: F401 (teaches NumPy the name "bfloat16")
import numpy as np

from bench.programs import built

# The oldest CPU that is supported, with half the host's vector width.
BASELINE_CPU = "x86-64-v2" if platform.machine() == "x86_64" else "generic"

# The vector programs of AVX-512, split into the host's registers.
WIDE_CPU = "host-wide"

# Where the host has AVX-512, only this name gives AVX2's code.
AVX2_CPU = "x86-64-v3" if " avx512bw" in Path("/proc/cpuinfo").read_text() else "host"


class Run(NamedTuple):
    engine: str  # "interpreter", "host" or a CPU's name.
    optimize: bool
    guard: str  # "front" or "back"

    def __str__(self):
        return f"{self.engine}, {'' if self.optimize else 'not '}optimised, {self.guard} guard"


def compiled(cpu, optimize=True):
    return [Run(cpu, optimize, "front"), Run(cpu, optimize, "back")]


INTERPRETED = [Run("interpreter", False, "front"), Run("interpreter", True, "back")]
COMPILED = [compiled(cpu, optimize) for optimize in (True, False) for cpu in ("host", BASELINE_CPU)]
EVERY_RUN = INTERPRETED + [run for runs in COMPILED for run in runs]


class Answer(NamedTuple):
    status: str  # "ok", "refused", "failed" or "crashed"
    message: str = ""
    outputs: tuple = ()
    names: tuple = ()


def blob(data):
    return b" %d\n%b" % (len(data), data)


def encode_input(name, array):
    low, high = np.lib.array_utils.byte_bounds(array) if array.size else (array.ctypes.data,) * 2
    words = [name, array.dtype.name, array.ndim, *array.shape, *array.strides, array.ctypes.data - low]
    return " ".join(["", *map(str, words)]).encode() + blob(ctypes.string_at(low, high - low))


class Driver:
    def __init__(self):
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.communicate()

    def answers(self, source, inputs, runs):
        """One for each run, up to a crash."""
        if not self.process:
            command = [built("tests/case_driver")]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        request = [blob(source.encode()), b" %d" % len(inputs), *map(encode_input, inputs, inputs.values())]
        request.append(b" %d" % len(runs))
        request += [f" {run.engine} {run.optimize:d} {run.guard}".encode() for run in runs]
        self.process.stdin.write(b"".join([*request, b"\n"]))
        self.process.stdin.flush()
        answers = []
        try:
            while len(answers) < len(runs):
                answers.append(self.read_answer())
        except EOFError:
            self.process.communicate()
            status, self.process = self.process.returncode, None
            answers.append(
                Answer("crashed", signal.Signals(-status).name if status < 0 else f"exit {status}")
            )
        return answers

    def read_words(self):
        line = self.process.stdout.readline()
        if not line:
            raise EOFError
        return line.decode().split()

    def read_answer(self):
        status, count = self.read_words()
        if status != "ok":
            return Answer(status, self.process.stdout.read(int(count)).decode())
        outputs = {}
        for _ in range(int(count)):
            name, dtype, *shape, size = self.read_words()
            data = self.process.stdout.read(int(size))
            outputs[name] = np.frombuffer(data, dtype).reshape(tuple(map(int, shape)))
        return Answer(status, outputs=tuple(outputs.values()), names=tuple(outputs))
