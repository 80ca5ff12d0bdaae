"""np.mean, whose types and roundings differ from those of a sum over a count."""

import numpy as np
import pytest

from tests.differential.composites import check, check_refusal, check_row
from tests.differential.data import TYPES
from tests.differential.driver import EVERY_RUN
from tests.differential.tables import rows

ROWS = rows("""
    v.mean(), m.mean(), m.mean(0), np.mean(m, -1), c.mean((0, 2), keepdims=True), c.T.mean(), m.mean(())
    s.mean(), e.mean(1), e.mean(), np.mean([1, 2.5]), np.mean(m, keepdims=True)
    m.mean(dtype=np.float32), m.mean(1, np.float64), v.mean(dtype=np.float16), m.mean(0, np.int32)
    m.mean(1, out=np.zeros(6)), np.mean(m, None, None, np.zeros(()))
""")


@pytest.mark.parametrize("row", ROWS)
def test_every_type(checker, row):
    check_row(checker, row, TYPES, ordinary=True)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32"])
def test_long_axes(checker, dtype):
    """Past NumPy's buffer, and with a count that float16 does not hold."""
    x = (np.random.default_rng(0).uniform(0, 200, (3, 20_011)) * (2**50 if dtype == "int64" else 1)).astype(
        dtype
    )
    check(checker, "x.mean(), x.mean(1), x.mean(0)", {"x": x}, EVERY_RUN[:4])
    checker.assert_agreed()


def test_float16_is_rounded_twice_in_an_array_and_once_as_a_scalar(checker):
    """The quotient is just above halfway between two float16, and is halfway as a float32."""
    x = np.zeros(8195, np.float16)
    x[:3] = 8192, 7, 2**-9
    assert x.mean() != x.mean(keepdims=True)[0]
    check(checker, "x.mean(), x.mean(keepdims=True)", {"x": x})
    checker.assert_agreed()


def test_refusal(driver):
    check_refusal(driver, "m.mean(2)", "argument 'axis' of .mean")
