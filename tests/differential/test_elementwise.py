"""Every elementwise operation on every type, at the edge values. What NumPy refuses must be refused."""

import functools
import itertools

import numpy as np
import pytest

from tests.differential.data import FLOATS, INTEGERS, TYPES, edge_values, random_array, spelled
from tests.differential.driver import BASELINE_CPU, INTERPRETED, compiled
from tests.differential.tables import all_pairs, rows, taking_turns

BOTH_CPUS = INTERPRETED + compiled("host") + compiled(BASELINE_CPU, optimize=False)

OPERATORS = ["&", "|", "^", "<<", ">>", "+", "-", "*", "/", "//", "%", "==", "!=", "<", "<=", ">", ">="]
BINARY = [f"x {operator} y" for operator in OPERATORS]
BINARY += [f"np.{name}(x, y)" for name in ("minimum", "maximum", "logical_and", "logical_or", "logical_xor")]
BINARY += ["np.fmod(x, y)"]

UNARY = ["~x", "-x", "+x", "abs(x)", "x.byteswap()", "x ** 0", "x ** 1", "x ** 2"]
UNARY += [f"np.{name}(x)" for name in ("floor", "ceil", "trunc", "rint", "round", "sqrt", "isnan")]
UNARY += ["np.logical_not(x)", "np.bitwise_count(x)", "bl.count_ones(x)", "bl.reverse_bits(x)"]
UNARY += ["bl.leading_zeros(x)", "bl.trailing_zeros(x)", "bl.find_first_set(x)"]

# Other spellings and keywords of the same kernels.
SPELLINGS = rows("""
    np.bitwise_and(x, y), np.bitwise_or(x, y), np.bitwise_xor(x, y), np.invert(x), np.bitwise_not(x)
    np.left_shift(x, y), np.right_shift(x, y), np.bitwise_left_shift(x, y), np.bitwise_right_shift(x, y)
    np.bitwise_invert(x)
    np.add(x, y), np.multiply(x, y), np.divide(x, y), np.true_divide(x, y), np.floor_divide(x, y)
    np.subtract(x, y), np.negative(x), np.abs(x), np.absolute(x), np.mod(x, y), np.remainder(x, y)
    np.equal(x, y), np.not_equal(x, y), np.less(x, y), np.less_equal(x, y)
    np.greater(x, y), np.greater_equal(x, y)
    divmod(x, y)
    np.divmod(x, y)
    np.power(x, 2), x.round(), np.around(x), np.astype(x, np.float32)
    np.clip(x, y, x[::-1]), x.clip(1, 5), np.clip(x, None, y), np.clip(x, y, None), x.clip(min=y)
    np.clip(x, 5, 1), np.clip(x, a_min=0.5, a_max=2.5), np.clip(x, max=1)
    np.clip(x, -1000, 1000)
    np.where(x, y, x[::-1]), np.where(x > y, 1, 0), np.where(x > y, 1.5, x), np.where(True, x, y)
    np.add(x, y, dtype=np.float64), np.multiply(x, y, dtype=np.float32)
    np.add(x, y, dtype=np.int64), np.subtract(x, y, dtype=np.int16)
    np.left_shift(x, 9, dtype=np.uint32), np.bitwise_or(x, y, dtype=np.uint16)
    np.sqrt(x, dtype=np.float64), np.minimum(x, y, dtype=np.float64), np.negative(x, dtype=np.float32)
    z = np.empty_like(x); np.add(x, y, out=z); z
    z = np.zeros(x.shape, np.float64); np.maximum(x, y, out=z); z
    z = np.zeros(x.shape, np.uint8); np.bitwise_and(x, y, out=z); z
    z = x.copy(); np.multiply(z[1::2], y[1::2], out=z[1::2]); z
    z = x.copy(); np.clip(z, y, y[::-1], out=z); z
    z = x.copy(); z += y; z *= y; z
    z = x.copy(); z -= y; z //= y; z %= x; z
    z = x.copy(); z /= y; z **= 2; z
    z = x.copy(); z |= y; z ^= x; z &= y[::-1]; z
    z = x.copy(); z <<= 1; z >>= y; z
    z = x.copy(); z += 1.5; z
    z = x.copy(); z += y.astype(np.int64); z
""")

LITERALS = [
    0,
    1,
    -1,
    7,
    127,
    128,
    255,
    256,
    -129,
    65536,
    1 << 31,
    1 << 63,
    (1 << 64) - 1,
    True,
    2.5,
    -0.0,
    1e40,
]


@functools.cache
def samples(dtype):
    return np.concatenate([edge_values(dtype), random_array(np.random.default_rng(0), dtype, (131,))])


@pytest.mark.parametrize("expression", UNARY)
def test_unary(checker, expression):
    for dtype in INTEGERS if expression.startswith("bl.") else TYPES:
        checker.check(expression, {"x": samples(dtype)}, BOTH_CPUS)
    checker.assert_agreed()


@pytest.mark.parametrize("expression", BINARY)
def test_binary(checker, expression):
    for first, second in itertools.product(TYPES, repeat=2):
        # Mixed types only add casts, whose compiled forms test_cast covers.
        mixed_signs = {first, second} == {"int64", "uint64"}
        runs = BOTH_CPUS if first == second or mixed_signs else INTERPRETED
        checker.check(expression, dict(zip("xy", all_pairs(first, second), strict=True)), runs)
    checker.assert_agreed()


@pytest.mark.parametrize("expression", BINARY)
def test_python_scalars_are_weak(checker, expression):
    for dtype, literal, (side, other) in itertools.product(TYPES, LITERALS, ["xy", "yx"]):
        checker.check(f"{side} = {literal}; {expression}", {other: samples(dtype)}, INTERPRETED)
    checker.assert_agreed()


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("operator", ["<<", ">>", "*", "//", "%"])
def test_constant_right_operands(checker, operator, dtype):
    """These have instructions of their own."""
    limits = np.iinfo(dtype)
    constants = [0, 1, 2, 3, 7, limits.bits - 1, limits.bits, 100, limits.max]
    constants += [-1, -2, -7, limits.min] if limits.min else [limits.max // 2 + 1]
    body = f"[x {operator} c for c in {constants}]"
    checker.check(body, {"x": samples(dtype)}, BOTH_CPUS)
    checker.assert_agreed()


@pytest.mark.parametrize("source", TYPES)
def test_cast(checker, source):
    for target in TYPES:
        checker.check(f"x.astype({spelled(target)})", {"x": samples(source)}, BOTH_CPUS)
    checker.assert_agreed()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_float(checker, dtype):
    x = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    halfway = f"((x.astype(np.float64) + np.roll(x, 1).astype(np.float64)) / 2).astype({spelled(dtype)})"
    for body in [
        "x.astype(np.float32)",
        "x.astype(np.int32)",
        "np.sqrt(x)",
        "np.rint(x)",
        "x * x[::-1]",
        halfway,
    ]:
        checker.check(body, {"x": x}, BOTH_CPUS)
    checker.assert_agreed()


@pytest.mark.parametrize("body", SPELLINGS)
def test_spelling(checker, body):
    for dtype, runs in zip(TYPES, taking_turns(body), strict=False):
        inputs = dict(zip("xy", all_pairs(dtype, dtype), strict=True))
        checker.check(body, inputs, runs if dtype in ("uint8", "int32", "float32") else INTERPRETED)
    checker.assert_agreed()


def test_integer_powers(checker):
    for dtype, runs in zip(INTEGERS, taking_turns(), strict=False):
        checker.check("x ** 3, x ** 13, x ** 64, 2 ** (x & 127)", {"x": samples(dtype)}, runs)
        checker.check("x ** -1", {"x": samples(dtype)}, runs)
        checker.check("2 ** x", {"x": samples(dtype)}, runs)
    checker.assert_agreed()


def test_float_powers(checker):
    """Where the result is exact, so that all C libraries agree on it."""
    x = np.array([0, -0.0, 1, -1, 2, -2, 0.5, 4, np.inf, -np.inf, np.nan] * 5)
    for dtype, runs in zip(FLOATS, taking_turns(), strict=False):
        body = "x ** 3, x ** -1, x ** -2, x ** 4.0, 2 ** np.floor(x), 2.0 ** n"
        checker.check(body, {"x": x.astype(dtype), "n": np.arange(-100, 100, dtype=np.int8)}, runs)
    checker.assert_agreed()


def test_round_to_decimals(checker):
    for dtype, runs in zip(["float32", "float64", "int32"], taking_turns(), strict=False):
        x = np.random.default_rng(0).uniform(-999, 999, 200).astype(dtype)
        checker.check("np.round(x, 2), x.round(-1), np.round(x, decimals=0)", {"x": x}, runs)
    checker.assert_agreed()
