"""Assignment under boolean masks, and the selections that may be stored under them."""

import pytest

import bitlathe as bl
from tests.differential.tables import rows
from tests.python.checks import assert_as_numpy, random_bytes
from tests.python.test_tracing import function_of

STORES = rows("""
    v = x.astype(np.int16) << 4; v[v >= 2048] -= 4096; v
    x[x > 99] >>= 1; x[x < 9] = ~x[x < 9]; x
    x[x[..., 0] > 99] = (255, 0, 7); x[x[:, 0, 0] > 99] = x[0]; x[x[..., 1] < 99] = [[1, 2, 3]]; x
    m = x[..., 0] > 99; x[m] += np.uint8([1, 2, 3]); x[m, 1] ^= 5; x[m, :2] *= x[0, 0, 0]; x
    m = x[0, :, 0] > 99; x[:, m] //= 3; x[:, m] = x[:, :1] + x[:, m]; x[..., x[0, 0] > 99] += 1; x
    m = x[0, 0] > 9; x[1, :, m] = x[0, :, 0]; x[2, :, m] += x[3, :, m] + x[0, :, 1]; x
    o = np.zeros(x.shape, np.float32); m = x > 99; o[m] = x[m] / 3 + np.float32(x[m]) ** 0.5; o
    o = np.ones(x.shape, ">i4"); m = x > 99; o[m] -= np.where(x[m] & 1, x[m].astype(int), -1).clip(0, 200); o
    m = x > 99; s = x[m]; t = s; x += 1; s += 2; x[m] = t; x
    e = x.astype(np.int8) >> 5; m = e >= 0; e[m] = 2 ** e[m]; e
    m = x > 99; m[m] = x[m] > 200; m
    m = np.arange(24).reshape(6, 4) % 5 == 1; x[m] -= 7; x[m] = x[m][::-1]; x[m & False] = x[m & False]; x
    x[:, np.array([True, False, True, True])] = x[:, :3] + 1; x[x[0, 0, 0] > 9] = x[1]; x
""")

REFUSED = rows("""
    x[x > 99].sum()
    len(x[x > 99])
    x[x > 99].shape
    x[x > 99][0]
    TABLE[x[x > 99]]
    x[x > 99] + x[x > 98]
    x[x > 99] + x[0, 0]
    np.concatenate([x[x > 99]])
    x[x > 99] = x[x < 99]; x
    x[x > 99] = x[0, 0]; x
    x[...] = x[x > 99]; x
    x[0, 0, :1] += x[x > 99]; x
    m = x > 99; s = x[m]; m[0] = True; x[m] = s; x
    s = x[x > 99]; x += 1; x[x > 99] = s; x
    m = x[..., 0] > 99; x[m] = x[m, 0]; x
""")


@pytest.mark.parametrize("row", STORES)
def test_as_numpy(client, row):
    assert_as_numpy(client, function_of(row), random_bytes(6, 4, 3))


@pytest.mark.parametrize("row", REFUSED)
def test_what_needs_the_count_is_refused(client, row):
    with pytest.raises(bl.TraceError, match=r"^row\.py:\d+: .*mask.*np\.where"):
        client.jit(function_of(row))(random_bytes(6, 4, 3))
