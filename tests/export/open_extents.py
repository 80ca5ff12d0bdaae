"""Exports random programs with open extents, and compares each with NumPy at many sizes.

The programs cut, join and regroup their open axes, and compute with their extents, so they try the proof
that one plan serves all sizes. Run it as `python -m tests.export.open_extents` from the project's root.
"""

import argparse
import collections
import random
import sys
import tempfile

import numpy as np

from bench import jobs
from tests.differential.compare import layout, program
from tests.export import harness

BATCH = 50
SIZES_OF_EACH = 40
# While a program is drafted its open extents have these sizes, which most reshapes can divide.
DRAFT_SIZES = [48, 72, 24]

# `v` is the newest value and `u` any earlier one. `a` is an axis, `n` its extent, and `at` the indices that
# come before it. `s` and `t` are slices, `k` is a small count and `c` a larger one.
STATEMENTS = [
    "{v}[{at}{s}]",
    "{v}[{at}{s}]",
    "{v}[{at}{i}]",
    "{v}[{at}:-{k}] ^ {v}[{at}{k}:]",
    "{v}[{at}{c}:{c} + 2] - {v}[{at}-9:-7]",
    "np.cumsum({v}, -1)",
    "{v}[{at}0::2] + {v}[{at}1::2]",
    "{v}[{at}{n} // {k}:]",
    "{v}[{at}:{n} - {n} % {k}]",
    "{v}[{at}:min({n}, {c})]",
    "np.concatenate([{v}, {v}[{at}{k}:{c} - 2 * {n}]], {a})",
    "{v}[{at}{n} - {c}:]",
    "np.array_split({v}, {k}, {a})[1]",
    "np.split({v}, [{i}, {c}], {a})[1]",
    "np.delete({v}, {i}, {a})",
    "np.where({v} > {c}, {v}, {v}.min({a}, keepdims=True))",
    "{v}[{at}1:] if {n} > {c} else {v}[{at}::-1]",
    "{v} + 1 if {n} == {c} else {v}",
    "{v} + 1 if {n} % {k} else {v}",
    "{v} * 3 + {u}",
    "({v} >> {k}) | 1",
    "{v}.T",
    "np.flip({v}, {a})",
    "np.roll({v}, {i}, {a})",
    "np.repeat({v}, {k}, {a})",
    "np.tile({v}, {k})",
    "np.diff({v}, axis={a})",
    "np.pad({v}, {k}, mode='{mode}')",
    "np.concatenate([{v}[{at}{s}], {v}[{at}{t}] + 1], {a})",
    "np.concatenate([{v}, np.full_like({v}[{at}:{k}], 7), ~{v}], {a})",
    "np.concatenate([np.zeros_like({v}), np.ones_like({v}[{at}:1]), np.zeros_like({v})], {a})",
    "np.stack([{v}, {v} + 1, ~{v}][:{k}], -1).reshape(*{v}.shape[:-1], -1)",
    "np.stack([{v}, {u}], {a})",
    "{v}.reshape(*{v}.shape[:-1], -1, {k})",
    "{v}.reshape({k}, -1, *{v}.shape[1:])",
    "{v}.ravel()",
    "{v}.ravel().reshape({v}.shape[::-1])",
    "np.squeeze({v})",
    "{v}.copy().view(np.uint8)",
    "np.packbits({v} > 9, axis={a})",
    "np.unpackbits({v}.astype(np.uint8), axis={a})",
    "np.array([5, 1, 9, 2], np.uint8)[{v} & 3]",
    "{v}.sum({a}, keepdims=True)",
    "({v} | 1).sum({a}) > {c}",
    "{v}.max({a})",
    "np.cumsum({v}, {a}, dtype={v}.dtype)",
    "{v}.copy()\n{new}[{at}{s}] = 3",
    "{v}.copy()\n{new}[{at}{s}] += {v}[{at}{s}]",
]


def run(source, arrays):
    """NumPy's outputs, or None if it raises an error."""
    scope = {}
    exec(source.replace("import bitlathe as bl", ""), scope)
    try:
        with np.errstate(all="ignore"):
            return [np.asarray(output) for output in jobs.as_list(scope["f"](**arrays))]
    except (ValueError, IndexError, TypeError):
        return None


class OpenProgram(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.rng = np.random.default_rng(seed)
        self.dtype = self.choice(["uint8", "uint8", "uint16", "int32"])
        rank = self.choice([1, 1, 2, 2, 2, 3])
        self.shape = [self.choice([-1, -1, 2, 3, 8]) for _ in range(rank)]
        self.shape[self.randrange(rank)] = -1
        self.inputs = ["x", "y"][: self.choice([1, 1, 1, 2])]
        self.layouts = dict.fromkeys(self.inputs, f"{self.dtype}{self.shape}")
        self.lines, self.names = [], list(self.inputs)
        self.drafted = self.arrays(DRAFT_SIZES)
        length = self.randint(1, 4)
        while len(self.lines) < length:
            self.try_a_statement()

    @property
    def source(self):
        return program("\n".join([*self.lines, self.names[-1]]), self.inputs)

    def arrays(self, sizes):
        shape = [size if extent < 0 else extent for extent, size in zip(self.shape, sizes, strict=False)]
        return {name: self.rng.integers(0, 1 << 31, shape).astype(self.dtype) for name in self.inputs}

    def some_arrays(self):
        longest = [300, 140, 40][self.shape.count(-1) - 1]
        return self.arrays([self.randint(0, self.choice([6, 20, longest])) for _ in self.shape])

    def any_slice(self):
        bounds = [self.choice(["", "", self.randint(-9, 9), self.randint(-9, 9), 30, -30]) for _ in range(2)]
        return f"{bounds[0]}:{bounds[1]}:{self.choice([1, 1, 1, 2, 3, -1, -2])}"

    def try_a_statement(self):
        (newest,) = run(self.source, self.drafted)
        v, new, axis = self.names[-1], f"v{len(self.lines)}", self.randrange(max(1, newest.ndim))
        parts = {"v": v, "u": self.choice(self.names), "new": new, "a": axis, "at": ":, " * axis}
        parts |= {"n": f"{v}.shape[{axis}]", "s": self.any_slice(), "t": self.any_slice()}
        parts |= {"i": self.choice([0, 1, -1, -3, 5, 35]), "k": self.randint(2, 3), "c": self.randint(4, 40)}
        parts["mode"] = self.choice(["constant", "edge", "reflect", "wrap"])
        self.lines.append(f"{new} = " + self.choice(STATEMENTS).format(**parts))
        self.names.append(new)
        outputs = run(self.source, self.drafted)
        if outputs is None or not 0 < outputs[0].size < 1 << 20 or outputs[0].ndim > 4:
            del self.lines[-1], self.names[-1]


def fault_at(batch, header, case, arrays, turn):
    """What is wrong at one size, and whether the export took it."""
    wanted = run(case.source, arrays)
    status, outputs = batch.call(header, arrays, parts=turn % 4, guards_front=turn % 3 == 0)
    if status == harness.BAD_EXTENT:
        is_promised = wanted is not None and header.promises(arrays)
        return ("the header accepts this size, but the function does not" if is_promised else None), False
    if status != harness.OK or wanted is None:
        return f"status {status}, where NumPy {'raises' if wanted is None else 'answers'}", True
    return (None if jobs.identical(outputs, wanted) else "wrong bits or shape"), True


def fuzz(seeds, machine=harness.HOST):
    """A tally of what was compared, and a report of each fault."""
    tally, reports, exports = collections.Counter(), [], []
    with tempfile.TemporaryDirectory() as folder, harness.Batch(machine, folder) as batch:
        for seed in seeds:
            case = OpenProgram(seed)
            try:
                exports.append((seed, case, batch.add(f"case{seed}", case.source, case.layouts)))
                tally["programs exported"] += 1
            except harness.ExportError as error:
                tally["programs refused"] += 1
                if error.args[0] != "refused":
                    reports.append(f"seed {seed}: {error}\n# {case.layouts}\n{case.source}")
        for seed, case, header in exports:
            for turn in range(SIZES_OF_EACH):
                arrays = case.some_arrays()
                fault, is_taken = fault_at(batch, header, case, arrays, turn)
                tally["sizes compared" if is_taken else "sizes not accepted"] += 1
                if fault:
                    reports.append(
                        f"seed {seed}: {fault}\n# {layout(arrays['x'])} of {case.layouts}\n{case.source}"
                    )
                    break
    return tally, reports


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="the first seed; each gives one program")
    parser.add_argument("--count", type=int, default=200, help="how many programs")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    return harness.report(fuzz(seeds[first : first + BATCH]) for first in range(0, len(seeds), BATCH))


if __name__ == "__main__":
    sys.exit(main())
