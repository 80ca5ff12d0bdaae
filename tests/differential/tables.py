"""What the table-driven tests share."""

import itertools
import re
import zlib

import numpy as np

from tests.differential import compare, data, oracle
from tests.differential.driver import COMPILED, INTERPRETED


def rows(text):
    """One row a line. A semicolon separates a row's statements, and a backslash continues a row."""
    return [re.sub(" {4,}", " ", line.strip()) for line in text.strip().splitlines() if line.strip()]


def seed_of(*words):
    return zlib.crc32(repr(words).encode())


def inputs_for(body, layouts, dtype=None):
    """Seeded arrays for the names that the body uses. In a layout, T stands for the type."""
    rng = np.random.default_rng(seed_of(body, dtype))
    used = set(re.findall(r"\w+", body))
    return {
        name: layout
        if isinstance(layout, np.ndarray)
        else data.from_layout(rng, layout.replace("T", str(dtype)))
        for name, layout in layouts.items()
        if name in used
    }


def all_pairs(first, second):
    """Two arrays in which each edge value of one type meets each of the other."""
    x, y = np.meshgrid(data.edge_values(first), data.edge_values(second))
    return np.resize(x, max(x.size, 67)), np.resize(y, max(y.size, 67))


def taking_turns(*words):
    """Endless lists of runs: the interpreter, and each compiled form in turn."""
    start = seed_of(*words) % len(COMPILED)
    return (INTERPRETED + runs for runs in itertools.islice(itertools.cycle(COMPILED), start, None))


class Checker:
    """Gathers a test's faults, so that one type's does not hide another's."""

    def __init__(self, driver):
        self.driver, self.faults, self.accepted = driver, [], 0

    def check(self, body, inputs, runs, any_nan=True):
        source = compare.program(body.replace("; ", "\n"), inputs)
        verdict = oracle.evaluate(source, inputs)
        self.accepted += verdict.outputs is not None
        if fault := compare.find_fault(self.driver, source, inputs, runs, verdict, any_nan):
            self.faults.append(f"{fault}\n{compare.describe(source, inputs)}")

    def assert_agreed(self):
        assert self.accepted, "NumPy refuses every case, so this row tests nothing"
        assert not self.faults, f"{len(self.faults)} faults:\n" + "\n".join(self.faults[:3])
