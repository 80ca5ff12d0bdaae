"""A short run of the random programs. scripts/qualify has the long one."""

import numpy as np
import pytest

from tests.differential.draft import Case
from tests.differential.fuzz import SHORT_RUN, fuzz
from tests.differential.generator import generate
from tests.differential.mutate import MUTATIONS
from tests.differential.shrink import shrink


def test_random_programs():
    tally, reports = fuzz(range(SHORT_RUN))
    assert not reports, reports[0]
    assert tally["compared with NumPy's bits"] > 0.9 * SHORT_RUN


def test_random_programs_with_64_byte_vectors():
    tally, reports = fuzz(range(SHORT_RUN, SHORT_RUN + 300), "wide")
    assert not reports, reports[0]
    assert tally["run on host-wide, optimised"] > 200


def test_a_seed_decides_its_case():
    for seed in range(50):
        first, second = generate(seed), generate(seed)
        assert str(first) == str(second)
        assert [x.tobytes() for x in first.inputs.values()] == [x.tobytes() for x in second.inputs.values()]


def test_shrinking_keeps_only_the_cause():
    statements = {"v0": "v0 = x0 + x1", "v1": "v1 = (v0 ^ 3) >> 2", "v2": "v2 = v1[::-1] * x0"}
    case = Case({"x0": np.ones(99, np.int8)[::-1], "x1": np.ones(99, np.int8)}, statements, ["v0", "v2"])

    def shifts_ten_or_more(candidate):
        return ">>" in candidate.source and all(x.size >= 10 for x in candidate.inputs.values())

    small = shrink(case, shifts_ten_or_more)
    assert list(small.statements.values()) == [statements["v1"]]
    assert [x.shape for x in small.inputs.values()] == [(10,)]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=[mutation.title for mutation in MUTATIONS])
def test_a_mutation_still_fits_the_source(mutation):
    assert mutation.planted in mutation.applied()
