"""Short runs of the random programs. scripts/qualify has the long ones."""

import pytest

from tests.differential import kernel_idioms
from tests.export import fuzz, open_extents


@pytest.mark.parametrize("machine", fuzz.MACHINES, ids=str)
def test_random_programs_as_arm_code(machine):
    first = 60 * fuzz.MACHINES.index(machine)
    tally, reports = fuzz.fuzz(range(first, first + 60), machine)
    assert not reports, reports[0]
    assert tally[f"compared as {machine} code"] > 40  # The rest use a routine, or are refusals.


@pytest.mark.parametrize("seeds", [range(64), pytest.param(range(64, 400), marks=pytest.mark.long)])
def test_kernel_idioms_as_arm_code(seeds):
    tally, reports = fuzz.fuzz(seeds, fuzz.MACHINES[0], kernel_idioms.generate)
    assert not reports, reports[0]
    assert tally[f"compared as {fuzz.MACHINES[0]} code"] == len(seeds)


def test_random_programs_with_open_extents():
    tally, reports = open_extents.fuzz(range(25))
    assert not reports, reports[0]
    assert tally["programs exported"] > 18 and tally["sizes compared"] > 600
