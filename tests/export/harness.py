"""Exports programs, links many into one C program, and calls them there, natively or under QEMU."""

import collections
import platform
import re
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # noqa: F401 (teaches NumPy the name "bfloat16")
import numpy as np

from bench.programs import built

OK, BAD_EXTENT, BAD_INDEX, CRASHED = 0, 1, 2, -1


class Machine(NamedTuple):
    cpu: str  # As for --cpu.
    architecture: str
    emulated: str = ""  # QEMU's name for a processor that has the same extensions, and few others.

    @property
    def compiler(self):
        is_native = self.architecture == platform.machine()
        return ["cc"] if is_native else [f"{self.architecture}-linux-gnu-gcc", "-static"]

    @property
    def emulator(self):
        return [f"qemu-{self.architecture}", "-cpu", self.emulated] if self.emulated else []

    def __str__(self):
        return f"{self.architecture} {self.cpu or 'host'}"


HOST = Machine("", platform.machine())
ARM = Machine("cortex-a53", "aarch64", "cortex-a53")
ARM_DOTPROD = Machine("neoverse-n1", "aarch64", "neoverse-n1")
ARM_SVE2 = Machine("neoverse-v2", "aarch64", "max,sve128=on")
OLD_X86 = Machine("x86-64-v2", "x86_64", "Nehalem")


class ExportError(Exception):
    """Its arguments are "refused", "failed" or "crashed", and a message."""


class Header:
    """What a reader learns from an export's header."""

    def __init__(self, path):
        self.name, self.text = path.stem, path.read_text()
        arrays = re.findall(r'^ \*   ((?:in|out)\w*): "(.*)", (\w+)\[(.*)\]$', self.text, re.M)
        self.inputs = {name: extents.split(", ") for c_name, name, _, extents in arrays if c_name[0] == "i"}
        self.output_types = [np.dtype(dtype) for c_name, _, dtype, _ in arrays if c_name[0] == "o"]
        self.accepted = dict(re.findall(r"^ \*   (n_\w+): (.*)$", self.text, re.M))
        self.needs_libm = "link with -lm" in self.text
        self.size_fields, position = [], 0
        for name, rank in re.findall(r"^  int64_t (\w+)(?:\[(\d+)\])?;$", self.text, re.M):
            self.size_fields += [position] if name.endswith("_bytes") else []
            position += int(rank or 1)

    def extents_of(self, arrays):
        extents = {}
        for name, spellings in self.inputs.items():
            for spelling, size in zip(spellings, arrays[name].shape, strict=False):
                if found := re.fullmatch(r"(?:(\d+) \* )?(n_\w+)(?: \+ (\d+))?", spelling):
                    extents[found[2]] = (size - int(found[3] or 0)) // int(found[1] or 1)
        return [extents[name] for name in self.accepted]

    def promises(self, arrays):
        """Whether it says that it takes these extents, if NumPy does."""
        extents = dict(zip(self.accepted, self.extents_of(arrays), strict=True))

        def holds(size, rule):
            if rule.startswith("equal to "):
                return size == extents[rule.split()[-1]]
            least, greatest, *more = map(int, re.findall(r"\d+", rule))
            return least <= size <= greatest and (not more or size % more[0] in (more[1:] or [0]))

        return "some combinations" not in self.text and all(
            map(holds, extents.values(), self.accepted.values())
        )

    def table_row(self):
        """C definitions, and a `struct exported` made of them."""
        name, arrays = self.name, len(self.inputs) + len(self.output_types)
        extents = [f"e[{i}]" for i in range(len(self.accepted))]
        arguments = ", ".join([*(f"a[{i}]" for i in range(arrays)), *extents, f"a[{arrays}]"])
        definitions = f"""#include "{name}.h"
static int m_{name}(const int64_t *e, void *s) {{ return {name}_measure({", ".join([*extents, "s"])}); }}
static int r_{name}(void **a, const int64_t *e) {{ return {name}({arguments}); }}
static int p_{name}(void **a, const int64_t *e, int s, int p, int n) {{
  return {name}_part({arguments}, s, p, n);
}}
"""
        return definitions, f"{{m_{name}, r_{name}, p_{name}, {name.upper()}_STAGES}}"


class Call(NamedTuple):
    header: Header
    arrays: dict
    parts: int = 0  # Or 0 for the plain function.
    guards_front: bool = False


class Result(NamedTuple):
    status: int
    outputs: tuple = ()


def words(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


def read_result(stream, header):
    status = stream.read(8)
    if status != words(OK):
        return Result(struct.unpack("<q", status)[0] if status else CRASHED)
    sizes = np.frombuffer(stream.read(8 * (header.size_fields[-1] + 1)), np.int64)
    first, outputs = 0, []
    for dtype, field in zip(header.output_types, header.size_fields, strict=False):
        outputs.append(np.frombuffer(stream.read(sizes[field]), dtype).reshape(tuple(sizes[first:field])))
        first = field + 1
    return Result(OK, tuple(outputs))


class Batch:
    """Exports for one machine. The first call links them all, so add them before it."""

    def __init__(self, machine, folder):
        self.machine, self.folder = machine, Path(folder)
        self.headers = []
        self.exporter = self.runner = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in filter(None, (self.exporter, self.runner)):
            process.communicate()

    def add(self, name, source, layouts):
        """`layouts` has the text of each input's. Gives the header, or raises ExportError."""
        (self.folder / f"{name}.py").write_text(source)
        self.exporter = self.exporter or self.start([built("tests/export_driver")])
        request = [self.machine.cpu, str(self.folder), name, *map("=".join, layouts.items())]
        self.exporter.stdin.write("\t".join(request).encode() + b"\n")
        self.exporter.stdin.flush()
        status, _, message = self.exporter.stdout.readline().decode().strip().partition(" ")
        if not status:
            self.exporter.communicate()
            status, self.exporter = "crashed", None
        if status != "ok":
            raise ExportError(status, message)
        self.headers.append(Header(self.folder / f"{name}.h"))
        return self.headers[-1]

    def start(self, command):
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self.folder)

    def run_here(self, *command):
        subprocess.run(command, cwd=self.folder, check=True)

    def sources(self):
        """What a C compiler needs to make the runner."""
        definitions, rows = zip(*(header.table_row() for header in self.headers), strict=True)
        table = f"static const struct exported exports[] = {{{', '.join(rows)}}};\n"
        (self.folder / "exports.inc").write_text("".join([*definitions, table]))
        libraries = [f"lib{header.name}.a" for header in self.headers]
        libraries += ["-lm"] if any(header.needs_libm for header in self.headers) else []
        return ["-I.", Path(__file__).with_name("runner.c"), *libraries]

    def job(self, header, arrays, parts=0, guards_front=False, extents=None):
        extents = extents or header.extents_of(arrays)
        job = [words(self.headers.index(header), parts, guards_front, len(extents), *extents, len(arrays))]
        for name in header.inputs:
            job += [words(arrays[name].nbytes), arrays[name].tobytes()]
        return b"".join([*job, words(len(header.size_fields), *header.size_fields)])

    def call(self, header, *arguments, **options):
        if not (self.folder / "runner").exists():
            self.run_here(*self.machine.compiler, "-Wall", "-Werror", *self.sources(), "-orunner")
        self.runner = self.runner or self.start([*self.machine.emulator, "./runner"])
        self.runner.stdin.write(self.job(header, *arguments, **options))
        self.runner.stdin.flush()
        result = read_result(self.runner.stdout, header)
        if result.status == CRASHED:
            self.runner.communicate()
            self.runner = None
        return result

    def call_each(self, calls):
        return [self.call(*call) for call in calls]


def report(batches):
    """Prints the tallies and the faults of a long run as they come, and gives its exit status."""
    total, faults = collections.Counter(), 0
    for number, (tally, reports) in enumerate(batches, 1):
        total += tally
        faults += len(reports)
        for text in reports:
            print(text, flush=True)
        print(f"{number} batches, {faults} faults", file=sys.stderr)
    for trait, count in sorted(total.items()):
        print(f"{count:9,} {trait}")
    print(f"{faults:9,} faults")
    return 1 if faults else 0
