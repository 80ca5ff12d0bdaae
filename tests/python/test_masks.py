"""Assignment under boolean masks, and the selections that may be stored under them."""

import pytest

from tests.differential.tables import rows
from tests.python.checks import assert_as_numpy, random_bytes
from tests.python.test_tracing import function_of

COMPILED = rows("""
    v = x.astype(np.int16) << 4; v[v >= 2048] -= 4096; v
    x[x > 99] >>= 1; x[x < 9] = ~x[x < 9]; x
    x[x[..., 0] > 99] = (255, 0, 7); x[x[:, 0, 0] > 99] = x[0]; x
    m = x[..., 0] > 99; x[m] += np.uint8([1, 2, 3]); x[m, 1] ^= 5; x[m, :2] *= x[0, 0, 0]; x
    o = np.zeros(x.shape, np.float32); m = x > 99; o[m] = x[m] / 3 + np.float32(x[m]) ** 0.5; o
    o = np.ones(x.shape, ">i4"); m = x > 99; o[m] -= np.where(x[m] & 1, x[m].astype(int), -1).clip(0, 200); o
    m = x > 99; s = x[m]; t = s; x += 1; s += 2; x[m] = t; x
    m = x > 99; m[m] = x[m] > 200; m
    x[:, np.array([True, False, True, True])] = x[:, :3] + 1; x
""")

LEFT_TO_NUMPY = rows("""
    x[x[..., 1] < 99] = [[1, 2, 3]]; x[x[0, 0, 0] > 9] = x[1]; x
    m = x[0, :, 0] > 99; x[:, m] //= 3; x[:, m] = x[:, :1] + x[:, m]; x[..., x[0, 0] > 99] += 1; x
    m = x[0, 0] > 9; x[1, :, m] = x[0, :, 0]; x[2, :, m] += x[3, :, m] + x[0, :, 1]; x
    e = x.astype(np.int8) >> 5; m = e >= 0; e[m] = 2 ** e[m]; e
    m = np.arange(24).reshape(6, 4) % 5 == 1; x[m] -= 7; x[m] = x[m][::-1]; x[m & False] = x[m & False]; x
    x[x > 99].sum(), len(x[x > 99]), x[x > 99].shape, x[x > 99][0], TABLE[x[x > 99]], np.hstack([x[x > 99]])
    m = x > 99; s = x[m]; m[...] = m[::-1]; x[m] = s; x
    s = x[x > 99]; x[...] = x[::-1]; x[x > 99] = s; x
""")

MISFITS = rows("""
    x[x > 99] + x[x > 9]
    x[x > 99] + x[0, 0]
    x[x > 99] = x[x < 99]; x
    x[x > 99] = x[0, 0]; x
    x[...] = x[x > 99]; x
    x[0, 0, :1] += x[x > 99]; x
    m = x[..., 0] > 99; x[m] = x[m, 0]; x
""")


@pytest.mark.parametrize("row", COMPILED + LEFT_TO_NUMPY)
def test_as_numpy(client, row):
    assert_as_numpy(client, function_of(row), random_bytes(6, 4, 3), strict=row in COMPILED)


@pytest.mark.parametrize("row", MISFITS)
def test_counts_that_differ_are_numpys_error(client, row):
    with pytest.raises(ValueError, match=r"broadcast|cannot assign"):
        client.jit(function_of(row), engine="interpreter")(random_bytes(6, 4, 3))
