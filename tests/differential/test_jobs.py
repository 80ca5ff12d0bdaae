"""Filters, scatters, sorts, products, records and complex numbers, against plain NumPy."""

import pytest

from tests.differential.composites import NUMPYS_TYPES, check_refusal, check_row
from tests.differential.tables import rows

INTEGERS = [dtype for dtype in NUMPYS_TYPES if "int" in dtype]
NUMBERS = [dtype for dtype in NUMPYS_TYPES if dtype != "bool"]

EVERY_TYPE = rows("""
    m[mask], m[mask[:, 0]], m[:, mask[0]], c[c > 1], e[e > 0], v[v != v]
    r = m[mask]; r[::2], r[1:] != r[:-1], np.concatenate([r, v]), r[r > 1], np.array(len(r))
    np.nonzero(m) + np.where(c > 1) + (np.flatnonzero(c), np.argwhere(m), np.argwhere(e))
    np.compress(mask[0], m, 1), np.compress(mask[0, :3], m, 0), np.extract(mask, m), m.compress(mask[1])
    np.repeat(v[:40], codes[0]), np.repeat(m, codes[:, 0], 0), m.repeat(codes[1], 1)
    z = m.copy(); z[mask] = n[mask]; z[~mask] = z[~mask][::-1]; z
    z = v.copy(); z[codes[0]] = m[0]; z[codes[:, :2] + 9] = s; z
    z = m.copy(); z[codes[0], codes[1] * 7] = n[2]; z[:, codes[0, :5]] = n[:, :5]; z
    z = m.copy(); np.put_along_axis(z, codes[:, :7], n[:, :7], 1); np.put_along_axis(z, codes[:2], s, 0); z
    z = m.copy(); np.put(z, codes[0], v[:3]); np.putmask(z, mask, v); np.place(z, ~mask, v[:5]); z
    np.sort(m, kind="stable"), np.sort(c, 1, kind="stable"), np.sort(m, None, kind="stable")
    np.argsort(m, kind="stable"), np.argsort(c, 0, stable=True), np.argsort(v, kind="stable")[:5]
    z = m.copy(); z.sort(0, kind="stable"); z, np.sort(e, kind="stable")
    t = np.sort(v[v == v], kind="stable"); np.searchsorted(t, m), np.searchsorted(t, m, "right")
    np.isin(m, n[0]), np.isin(m, v, invert=True), np.array_equal(m, n), np.array_equal(m, m, True)
    np.delete(m, 3, 1), np.delete(v, slice(2, 30, 3)), np.delete(m, [0, -1], 0), np.delete(v[:40], mask[0])
    np.insert(v, 3, s), np.insert(m, [1, 1, 5], v[:3], 1), np.insert(m, 2, n[0], 0)
    np.select([mask, codes > 1], [m, n], s), np.choose(codes, [m, n, s])
    w = np.lib.stride_tricks.sliding_window_view; w(v, 5).copy(), w(m, (2, 3))[::2, ::5].copy()
    np.lib.stride_tricks.as_strided(v, (9, 4), (7 * v.itemsize, 2 * v.itemsize)).copy()
    np.logical_or.accumulate(m, 1), np.logical_xor.accumulate(m), np.logical_and.reduceat(m, [0, 3, 3, 9], 1)
""")

OF_INTEGERS = rows("""
    z = v.copy(); np.add.at(z, codes, m); np.maximum.at(z, codes[0] + 5, s); \
        np.bitwise_xor.at(z, [9, 9, 1], v[:3]); z
    z = m.copy(); np.subtract.at(z, (codes[0], codes[1]), n[0]); np.minimum.at(z, codes[0, :6], n); z
    np.bincount(codes[0]), np.bincount(codes.ravel(), m.ravel(), 9), \
        np.bincount(m.astype(np.uint8)[0], minlength=256)
    np.histogram(m % 100, 7, (3, 90)) + np.histogram(m % 100) + np.histogram(m % 100, [0, 5, 50, 99])
    np.unique(m % 7, True, True, True) + (np.unique(e),)
    np.partition(m, 7, 1)[:, 7], np.median(m, 1), np.median(v), np.median(c, (0, 2), keepdims=True)
    np.digitize(m, np.sort(v)), np.digitize(m, np.sort(v)[::-1], True)
    m @ n.T, m @ v[:40], v[:6] @ m, v @ v, c @ m[:, :18].T, np.dot(c, m[:, :18].T), np.inner(m, n), \
        np.outer(v, m[0])
    np.tensordot(m, n, 2), np.tensordot(m, n, (0, 0)), np.vdot(m, n), np.vecdot(m, n)
    np.einsum("ij,kj->ik", m, n), np.einsum("ij,ij", m, n), np.einsum("...j,j", c, v[:18]), \
        np.einsum("ii", m[:, :6])
    np.einsum("ii->i", m[:, 3:9]), np.einsum("iji->ji", c[:, ::-1, :3]).copy()
    [np.convolve(v, m[0, :k], mode) for k in (1, 4, 5) for mode in ("full", "same", "valid")] \
        + [np.correlate(v, v[:3])]
    [f.accumulate(m, a) for f in (np.maximum, np.minimum, np.multiply, np.bitwise_xor, np.subtract) \
        for a in (0, 1)]
    [f.reduceat(m, [0, 7, 7, 30, 2], 1) for f in (np.add, np.maximum, np.bitwise_or)]
    m.sum(where=mask), m.max(1, where=mask, initial=3), m.any(0, where=mask), np.cumprod(v)
    [bl.pack_bits(m, width, order) for width in (1, 5, 11, 24, 63) for order in ("big", "little")]
    x = m.astype(np.uint8); [bl.unpack_bits(x, w, o, w % 2 == 1) for w in (1, 3, 10, 17, 64) \
        for o in ("big", "little")]
""")

# With floats that are finite and not zeros.
OF_NUMBERS = rows("""
    m.var(), m.std(1), c.var((0, 2), ddof=1, keepdims=True), np.nanmean(m, 0), np.nanstd(m), np.nanmax(m, 1)
    z = v.copy(); np.add.at(z, codes, m); np.multiply.at(z, codes[0, :5], s); z
    np.median(m, 0), np.median(v), np.nancumsum(v), np.nanargmax(m, 1), np.add.accumulate(m, 1)
    np.frexp(m) + (np.ldexp(m, codes), 4.0 ** codes.astype(np.int32))
""")

COMPOUND = rows("""
    r = c.astype(np.uint8).copy().view([("a", ">u2"), ("b", "u1", (3,)), ("c", "<f4")]); \
        r["a"], r["b"], r["c"].view("u4")
    t = np.dtype([("p", [("x", "i1"), ("y", ">i4")]), ("q", "u2")], align=True); r = np.zeros(67, t); \
        r["p"]["y"] = v; r["q"] = 7; r.view("u1")
    t = np.dtype({"names": ["a", "b"], "formats": ["u1", ">i2"], "offsets": [4, 1], "itemsize": 5}); \
        r = m.astype("u1").copy().view(t)[::2, ::-1]; r["a"], r["b"]
    r = np.zeros(40, [("k", "i2"), ("f", "?")]); r["k"] = m[0]; r["f"] = mask[0]; \
        r[r["f"]]["k"], r[codes[0]]["k"], r.reshape(5, 8).T["k"]
    z = m.astype(np.float32).copy().view(np.complex64); w = z[1:] * z[:-1].conj() + 2j; \
        w.real, w.imag, (-z).imag
    z = m.astype(np.float64) + 1j * n; y = z.sum(1) - z[:, 0]; y.real, y.imag, z.sum().real, z == z[0]
""")


@pytest.mark.parametrize("row", EVERY_TYPE)
def test_every_type(checker, row):
    check_row(checker, row)


@pytest.mark.parametrize("row", OF_INTEGERS + COMPOUND)
def test_integers(checker, row):
    check_row(checker, row, INTEGERS)


@pytest.mark.parametrize("row", OF_NUMBERS)
def test_numbers(checker, row):
    check_row(checker, row, NUMBERS, ordinary=True)


REFUSED_BY_NUMPY = {
    "v[mask[0]]": "the mask has 40 elements",
    "m @ n": "cannot sum over axes of 40 and 6",
    "np.einsum('ij,j', m)": "one term for each operand",
    "np.bincount(m)": "np.bincount: ",
    "np.sort(m, 2)": "np.sort",
    "np.partition(v, 67)": "np.partition: ",
    "np.convolve(m, v)": "two vectors",
    "v.view([('a', 'u1'), ('a', 'u1')])": "'a'",
    "v.view([('a', 'u1'), ('b', 'u1')])['c']": "'c'",
    "np.lib.stride_tricks.sliding_window_view(v, 68)": "window",
    "bl.unpack_bits(codes, 65)": "width",
}


@pytest.mark.parametrize(("body", "cause"), REFUSED_BY_NUMPY.items())
def test_refusal(driver, body, cause):
    check_refusal(driver, body, cause)


def test_a_strided_view_stays_inside_its_array(driver):
    body = "np.lib.stride_tricks.as_strided(v, (68,), (2,)).shape[0] + v"
    check_refusal(driver, body, "to byte 136 of a buffer that has 134", as_numpy_does=False)
