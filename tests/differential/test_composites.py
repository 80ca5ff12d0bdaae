"""Composites that rearrange and reduce, products along axes, and assignment by constant indices."""

import numpy as np
import pytest

from tests.differential.composites import NUMPYS_TYPES, check, check_refusal, check_row
from tests.differential.driver import EVERY_RUN
from tests.differential.tables import rows

ROWS = rows("""
    [np.rot90(m, k) for k in range(-1, 5)] + [np.rot90(c, k, (2, -3)) for k in range(4)]
    np.rot90(c, three), np.rot90(e)
    z = m.copy(); np.rot90(z)[0] = n[:, 0]; np.unstack(z)[1][::2] = v[:20]; np.atleast_2d(z)[2] = 1; z
    np.unstack(m) + np.unstack(c, axis=-2) + np.unstack(v[:3]) + np.unstack(e, axis=2)
    [np.rollaxis(c, axis, start) for axis in (0, 1, -1) for start in range(-3, 4)]
    np.matrix_transpose(c), c.mT, np.flipud(c), np.fliplr(c), np.real(m), m.real, np.asfortranarray(c)
    np.atleast_1d(s, v, (1, 2)) + np.atleast_2d(s, v, m, c) + np.atleast_3d(s, v, m, c)
    np.atleast_1d((1, 2)), np.atleast_2d(2.5), np.asfortranarray(s), np.append(m, v), np.append(m, n, -1)
    np.hsplit(v, [7]) + np.vsplit(m, three) + np.dsplit(c, 2)
    np.diff(m), np.diff(c, 2, 1), np.diff(v, 0), np.diff(c, 9, 0), np.diff(e, axis=1)
    np.diff(v, prepend=0), np.diff(m, axis=0, prepend=s, append=n[:2]), np.diff(v, 2, append=[1.5])
    np.add.accumulate(m), np.add.accumulate(c, -1, np.float32)
    np.logical_and.reduce(m, 1, bool), np.logical_or.reduce(e, 1, initial=True), np.logical_xor.reduce(c)
    np.divmod(m, n) + np.divmod(c, 3, order="F") + np.divmod(s, s) + np.divmod(m, 7, dtype=np.float64)
    q, r = m.copy(), n.copy(); np.divmod(q, r, q, r); np.divmod(m, 5, out=(q, r), where=mask); q, r
    [np.add(c, c, order=order) for order in ("C", "F", "A", "K")] + [np.square(m, order="F")]
    z = m.copy(); np.copyto(z, n[0], where=mask); np.copyto(z[0], s, where=v[:40] > 1); z
    np.copy(c, subok=True), np.array(c, subok=True, ndmin=4), np.broadcast_to(v, (2, 67), subok=True).copy()
    np.unpackbits(np.packbits(mask, bitorder="little"), bitorder="l"), m
    [np.zeros(1, np.result_type(m, *others)) for others in [(), (1,), (1.5, True), ("i1", np.uint8, s)]]
    np.can_cast(m.dtype, np.int16), np.can_cast(m, "u1", "same_kind"), np.can_cast(">i2", m.dtype, "no")
    np.isscalar(s), np.isscalar(v), np.isscalar(2), np.isscalar([2]), np.isrealobj(v), np.iscomplexobj(v)
""")

INDEXING = rows("""
    k = np.arange(72).reshape(4, 18) % 5 == 1; c[:, k], c[1, k], c[k[:3, :4]], c[k[:3, :4], 2], c[[2], k]
    z = m.copy(); z[:, mask[0]] = n[:, :1]; z[mask[:, 0], 3:] = s; z[mask] = v[:1]; z[s != 0] = n[0]; z
    z = c.copy(); z[:, mask[:4, :18]] = v[:3, None]; z[1, :, mask[0, :18]] = v[:4]; z
    z = c.copy(); z[..., None, mask[1, :18]] = 1; z
    z = m.copy(); z[:, np.arange(40) % 5 != 4] = n[:, :32]; z
    z = m.copy(); z[np.arange(240).reshape(6, 40) % 7 == 0] = v[:35]; z
    z = v.copy(); z[[3, -1, 3]] = m[0, :3]; z[np.arange(40) * 7 % 31] = m[1]; z[[]] = 1; z[[[0], [9]]] = s; z
    z = c.copy(); z[[0, 2], :, [5, 7]] = m[:2, :4]; z[1, [[0], [3]], np.arange(18)[::-1]] = m[2:4, :18]; z
    z = np.tile(v, 400); z[np.arange(20) * 999] = m[0, :20]; z
    z = m.copy(); z[[1, 1, 4]] += n[:3]; z[:, np.arange(40) % 2 == 0] *= s; z
""")

# With floats that are not zeros, since NumPy's choice between +0 and -0 varies.
REDUCTIONS = rows("""
    np.ptp(v), np.ptp(m, 1), np.ptp(c, (0, 2), keepdims=True), np.ptp(s), np.ptp(m, 0, n[0].copy())
    np.prod(m, dtype=np.uint8), np.prod(v, dtype=bool)
    np.prod(m.shape), np.prod(()), np.prod(m, dtype=np.float64)
""")
PRODUCTS = rows("""
    v.prod(), m.prod(1), m.prod(0), np.prod(c, (0, 2), keepdims=True)
    c.prod(), s.prod(), e.prod(1), m.prod(())
    np.multiply.reduce(m), c.T.prod(), c[::-1, :, ::-2].prod((1, 2))
""")


@pytest.mark.parametrize("row", ROWS + INDEXING)
def test_every_type(checker, row):
    check_row(checker, row)


@pytest.mark.parametrize("row", REDUCTIONS)
def test_reduction(checker, row):
    check_row(checker, row, ordinary=True)


@pytest.mark.parametrize("row", PRODUCTS)
def test_product(checker, row):
    check_row(
        checker, row, [dtype for dtype in NUMPYS_TYPES if dtype != "float16"] + ["bfloat16"], ordinary=True
    )


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint64", "float32"])
def test_a_long_product_counts_each_factor_once(checker, dtype):
    rng = np.random.default_rng(0)
    odd = rng.integers(0, 100, (3, 400_003)) * 2 + 1
    x = (1 + (odd - 100) / 1e5 if dtype == "float32" else odd).astype(dtype)
    check(checker, "x.prod(), x.prod(1, x.dtype), x[:, :77].prod(1), x.prod(0)", {"x": x}, EVERY_RUN)
    checker.assert_agreed()


def test_a_square_root_as_a_power(checker):
    x = np.float32([2, 0, -0.0, -1, np.inf, -np.inf, 1e-40])
    check(checker, "x ** 0.5, x.astype(np.float16) ** 0.5", {"x": x}, EVERY_RUN)
    checker.assert_agreed()


REFUSED_BY_NUMPY = {
    "np.rot90(v)": "np.rot90: a turn needs two axes",
    "np.rot90(m, 1, (1, -1))": "argument 'axes' of np.rot90",
    "np.rollaxis(m, 0, 3)": "np.rollaxis: start 3 is out of bounds for rank 2",
    "np.unstack(s)": "np.unstack: ",
    "np.flipud(s)": "np.flipud: ",
    "np.ptp(e, 1)": "np.ptp: axis 1 of int16[3, 0, 5] is empty",
    "np.ptp(mask)": "not defined for bool",
    "np.diff(v, -1)": "must not be negative",
    "np.diff(m, axis=2)": "np.diff: ",
    "np.add.accumulate(s)": "axis 0 is out of bounds",
    "np.divmod(m, n, out=m)": "pair",
    "np.result_type()": "at least one",
    "np.can_cast(m, m.dtype, 'some')": "casting must be",
    "np.add(m, n, order='Z')": "order must be",
    "np.copyto(v, 1, where=mask); v": "does not fit",
    "m[[6]] = 0; m": "index 6 is out of bounds",
    "m[:, [0, 1]] = v[:3]; m": "must broadcast",
    "m[:, mask[:, 0]] = 0; m": "the mask has 6 elements, but axis 1 has 40",
}


@pytest.mark.parametrize(("body", "cause"), REFUSED_BY_NUMPY.items())
def test_refusal(driver, body, cause):
    check_refusal(driver, body, cause)


@pytest.mark.parametrize(
    ("body", "dtype", "cause"),
    [
        ("v.prod()", "float16", "give dtype=np.float32"),
        ("v.prod(initial=2)", "float32", "no initial="),
    ],
)
def test_what_numpy_takes_and_bitlathe_refuses(driver, body, dtype, cause):
    check_refusal(driver, body, cause, dtype, as_numpy_does=False)
