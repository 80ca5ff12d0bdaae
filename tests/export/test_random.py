"""Short runs of the random programs. scripts/qualify has the long ones."""

import pytest

from tests.export import fuzz, open_extents


@pytest.mark.parametrize("machine", fuzz.MACHINES, ids=str)
def test_random_programs_as_arm_code(machine):
    first = 60 * fuzz.MACHINES.index(machine)
    tally, reports = fuzz.fuzz(range(first, first + 60), machine)
    assert not reports, reports[0]
    assert tally[f"compared as {machine} code"] > 50


def test_random_programs_with_open_extents():
    tally, reports = open_extents.fuzz(range(25))
    assert not reports, reports[0]
    assert tally["programs exported"] > 18 and tally["sizes compared"] > 600
