"""Statistics, choices, insertions, products of integers, windows and fields of any width."""

import numpy as np
import pytest

from tests.differential.composites import NUMPYS_TYPES, check, check_refusal, check_row
from tests.differential.data import TYPES, edge_values
from tests.differential.driver import INTERPRETED, compiled
from tests.differential.tables import rows, taking_turns

WINDOWS = "np.lib.stride_tricks.sliding_window_view"

STATISTICS = rows("""
    v.var(), m.var(0), np.var(m, -1, ddof=1), c.var((0, 2), keepdims=True), c.T.var(), s.var(), e.var(1)
    v.std(), m.std(0), np.std(m, 1, ddof=0.5), c.std(keepdims=True)
    m.std(0, ddof=9), m.std(1, out=np.zeros(6))
    m.var(dtype=np.float32), m.std(1, np.float64), v.std(dtype=np.int64)
    q = np.where(mask, m, m * np.float16(np.nan)); np.nansum(q), np.nansum(q, 0)
    q = np.where(mask, m, m * np.float16(np.nan)); np.nanmean(q), np.nanmean(q, 0)
    q = np.where(mask, m, m * np.float16(np.nan)); np.nanmax(q), np.nanmin(q, 0)
    q = np.where(mask, m, m * np.float16(np.nan)); np.nanmax(q[:2], 0, keepdims=True)
    np.nansum(c, 1), np.nanmean(c, (0, 2)), np.nanmax(c, 1), np.nanmin(s), np.nanmin(m, 0, n[0].copy())
""")

ROWS = rows(f"""
    np.array_equal(m, m), np.array_equal(m, n), np.array_equal(m, v), np.array_equal(m, m.copy(), True)
    np.select([m > n, mask, v[:40] != 0], [m, n[0], s], s)
    np.select([mask], [np.float32(2)]), np.select([s > 0], [s], s)
    np.select([mask, m < n], [m, n], 1)
    np.select([mask], [2], m)
    np.choose(codes, [m, n[0], s]), np.choose(mask, (m, 1))
    codes.choose(m[:3]), np.choose(three, v[:63]), np.choose(codes[0], [m, 2.5, n])
    np.choose(three * codes - 2, [m, n], mode="wrap")
    np.choose(three * codes - 2, [m, n, s], n.copy(), "clip")
    np.delete(m, np.s_[4::5], 1), np.delete(c, -2, 1), np.delete(c, three), np.delete(c, np.s_[9:2:-3], -1)
    np.delete(c, [0, 5, 5, -1], 2), np.delete(m, np.arange(6) % 2 == 0, 0)
    np.delete(m, [], 0), np.delete(m, [[1]], 1)
    np.insert(m, 3, s, 1), np.insert(c, -1, v[:3, None], 1)
    np.insert(m, three, n[0], 0), np.insert(m, 240, [1, 0])
    np.insert(m, [2], n[:, :3], 1), np.insert(m, [4, 0, -2, 6, 0], n[:5], 0)
    np.insert(c, np.s_[::2], 1, 2), np.insert(v, [], 1)
    np.insert(v, np.s_[60:100], 1), np.insert(v, np.s_[66:], m[0, :2]), np.insert(m, np.arange(40), n, 1)
    np.outer(v, m[0]), np.outer(c, s), np.outer([1, 2], v)
    np.nan_to_num(m), np.nan_to_num(c, nan=1, posinf=2, neginf=-2), np.nan_to_num(s)
    z = m.copy(); np.nan_to_num(z, copy=False); z
    np.frexp(c) + np.frexp(s) + (np.ldexp(m, codes), np.ldexp(c, -three), np.ldexp(s, 3))
    {WINDOWS}(v, 3), {WINDOWS}(m, (2, 40)), {WINDOWS}(c, (2, 3), (2, 2))
    {WINDOWS}(v, 34), {WINDOWS}(v, 0), {WINDOWS}(c, 2, 0)
""")

PRODUCTS = rows("""
    m @ n.T, m.T @ n, v @ v, m @ v[:40], v[:6] @ m, e[0].T @ e[1]
    m @ codes.T.astype(bool), np.matmul(m[:1], n.T)
    c @ m[:, :18].T, c @ v[:18], v[:4] @ c, m[:, :4] @ c
    c[:, None] @ c.mT, c[..., None, None] @ c[..., None, None]
    np.dot(m, n.T), c.dot(c.mT), np.dot(c, v[:18]), np.dot(v[:4], c), np.dot(s, m), np.dot(s, s)
    np.tensordot(m, n), np.tensordot(c, c, ([0, -1], [0, 2]))
    np.tensordot(m, n.T, 1), np.tensordot(v[:3], c, 0)
    [np.convolve(v, m[0, :size], mode) for size in (1, 4, 5, 40) for mode in ("full", "same", "valid")]
    np.convolve(m[0, :4], v, "same"), np.convolve(s, v)
    z = m[:, :6].copy(); row = z[0]; z @= n[:, :6]; z, row
""")


@pytest.mark.parametrize("row", STATISTICS)
def test_statistics(checker, row):
    check_row(checker, row, NUMPYS_TYPES if "np.nan)" in row else TYPES, ordinary=True)


@pytest.mark.parametrize("row", ROWS)
def test_every_type(checker, row):
    check_row(checker, row)


@pytest.mark.parametrize("row", PRODUCTS)
def test_product(checker, row):
    check_row(checker, row, [dtype for dtype in TYPES if "float" not in dtype])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_exponents_at_the_edges(checker, dtype):
    size = np.dtype(dtype).itemsize
    bits = np.random.default_rng(0).integers(0, 1 << 8 * size, 200, f"u{size}")
    x = np.concatenate([edge_values(dtype), bits.view(dtype), (bits >> 5 * size // 2).view(dtype)])
    n = np.int32([*range(-2200, 2200, 37), *range(-160, 160), -(2**31), 2**31 - 1])
    check(checker, "*np.frexp(x), np.ldexp(x[:, None], n)", {"x": x, "n": n}, INTERPRETED + compiled("host"))
    checker.assert_agreed()


def test_float_sums_of_windows_keep_numpys_order(checker):
    x = np.random.default_rng(0).standard_normal((30, 50), np.float32)
    body = f"w = {WINDOWS}(x, (3, 9)); w.sum((2, 3)), w.mean(-1), w.sum(), {WINDOWS}(x[0], 20).mean(1)"
    check(checker, body, {"x": x})
    checker.assert_agreed()


@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_fields_of_every_width(checker, bitorder):
    rng = np.random.default_rng(0)
    inputs = {"x": rng.integers(0, 256, (2, 211), np.uint8), "y": rng.integers(-(2**63), 2**63, (2, 37))}
    for width, runs in zip(range(1, 65), taking_turns(bitorder), strict=False):
        calls = [f"bl.unpack_bits({x}, {width}, '{bitorder}')" for x in ("x", "x[0, :1]", "x[:, :0]")]
        calls += [f"bl.unpack_bits(x, {width}, '{bitorder}', signed=True)"]
        calls += [f"bl.pack_bits({y}, {width}, '{bitorder}')" for y in ("y", "y.astype(np.int8)", "y[0] > 0")]
        check(checker, ", ".join(calls), inputs, runs if width in (1, 3, 12, 24, 61) else INTERPRETED)
    checker.assert_agreed()


def test_the_fields_of_known_bytes(driver):
    source = """import numpy as np, bitlathe as bl
def f(x): return bl.unpack_bits(x, 12), bl.unpack_bits(x, 12, "little"), bl.unpack_bits(x, 12, signed=True)"""
    answer = driver.answers(source, {"x": np.uint8([0xAB, 0xCD, 0xEF, 0x12])}, INTERPRETED)[0]
    assert [y.tolist() for y in answer.outputs] == [[0xABC, 0xDEF], [0xDAB, 0xEFC], [-0x544, -0x211]]


REFUSED_BY_NUMPY = {
    "m.var(2)": "argument 'axis' of .var",
    "np.nanmax(e, 1)": "is empty",
    "np.select([mask], [m, n])": "a condition for each choice",
    "np.select([m], [n])": "condition 0 must be of bools",
    "np.choose(codes, [m, n])": "index 2 is out of bounds",
    "np.choose(-three, v[:9])": "out of bounds",
    "np.choose(three, v[:64])": "from 1 to 63 choices",
    "np.choose(m * 0.5, [m, n])": "must be integers",
    "np.delete(v, 67)": "index 67 is out of bounds",
    "np.delete(v, [0, -68])": "index -68 is out of bounds",
    "np.delete(v, [1.0, 2.0])": "must be integers",
    "np.delete(v, [True, False])": "67 elements",
    "np.insert(v, 68, 0)": "index 68 is out of bounds",
    "np.insert(v, [[1, 2]], 0)": "one integer or a vector",
    "np.insert(v, [1, 2], [1, 2, 3])": "must broadcast",
    "m @ n": "axes of 40 and 6 elements",
    "c @ m[:1]": "axes of 18 and 1 elements",
    "m @ 2": "scalar",
    "np.tensordot(m, n, 3)": "out of bounds",
    "np.convolve(m, v)": "two vectors",
    "np.convolve(v, v, 'wide')": "mode must be",
    "np.ldexp(m, 0.5)": "must be integers",
    f"{WINDOWS}(v, 68)": "window",
    f"{WINDOWS}(m, 2)": "window",
    f"{WINDOWS}(v, 2)[0] = 1; v": "read-only",
    "bl.unpack_bits(v, 3)": "must be uint8",
    "bl.unpack_bits(codes, 65)": "from 1 to 64, not 65",
    "bl.pack_bits(v * 0.5, 3)": "integers or bools",
    "bl.pack_bits(v, 3, 'middle')": "bitorder",
}

REFUSED_BY_BITLATHE = {
    "np.ldexp(1, codes)": "give the first operand a type",
    f"w = {WINDOWS}(v, 2); v[0] = 1; w": "has since been assigned to",
}


@pytest.mark.parametrize(("body", "cause"), (REFUSED_BY_NUMPY | REFUSED_BY_BITLATHE).items())
def test_refusal(driver, body, cause):
    check_refusal(driver, body, cause, as_numpy_does=body in REFUSED_BY_NUMPY)
