import pytest

from tests.reliability.soak import soak

pytestmark = pytest.mark.measures_memory


def test_a_short_soak_levels_off():
    assert soak(630, "--max-kernels", 32, "--max-programs", 32, "--max-idle-bytes", "1MiB") == []


def test_the_soak_notices_a_cache_that_is_still_filling():
    assert "mappings" in soak(420)
