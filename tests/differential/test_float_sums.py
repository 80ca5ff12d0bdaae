"""Float sums and casts beside plain NumPy, with no oracle in between."""

import math
import random

import numpy as np
import pytest

from tests.differential import compare, data, oracle
from tests.differential.driver import EVERY_RUN, INTERPRETED
from tests.differential.tables import rows, seed_of, taking_turns


@oracle.quietly
def check(driver, body, inputs, runs):
    source = compare.program(body.replace("; ", "\n"), inputs)
    scope = {}
    exec(source.replace("import bitlathe as bl", ""), scope)
    expected = oracle.Verdict([oracle.as_output(scope["f"](**inputs))])
    fault = compare.find_fault(driver, source, inputs, runs, expected)
    assert fault is None, f"{fault}\n{compare.describe(source, inputs)}"


def terms(dtype, *shape):
    return np.random.default_rng(seed_of(shape)).standard_normal(shape).astype(dtype)


def test_every_short_length(driver):
    for length in range(600):
        check(driver, "x.sum(axis=1)", {"x": terms("float32", 5, length)}, INTERPRETED)


@pytest.mark.parametrize("dtype", data.FLOATS)
def test_long_rows_and_columns(driver, dtype):
    runs = taking_turns(dtype)
    for shape in [
        (70, 7),
        (70, 16),
        (33, 100),
        (37, 129),
        (37, 1003),
        (3, 2080),
        (2, 40_004),
        (1, 1_000_003),
    ]:
        check(driver, "x.sum(axis=1)", {"x": terms(dtype, *shape)}, next(runs))
    for shape in [(1003, 37), (11, 24)]:
        check(driver, "x.sum(axis=0)", {"x": terms(dtype, *shape)}, next(runs))
        check(driver, "x.sum(axis=0)", {"x": np.asfortranarray(terms(dtype, *shape))}, next(runs))


def random_view(rng, dtype):
    """Its extents lie on each side of the buffer's size, and of half that."""
    shape = [math.inf]
    while math.prod(shape) > 100_000:
        shape = rng.choices([1, 2, 3, 9, 40, 130, 1000, 4096, 4097, 8192, 9000], k=rng.randint(1, 4))
    cuts = [slice(None)] * 4 + [slice(None, None, -1), slice(None, None, 2), slice(1, None)]
    x = terms(dtype, *shape)[tuple(rng.choices(cuts, k=len(shape)))]
    if rng.random() < 0.1 and x.size:
        x = np.broadcast_to(x.take([0], rng.randrange(x.ndim)), x.shape)
    return x.transpose(rng.sample(range(x.ndim), x.ndim)) if rng.random() < 0.4 else x


@pytest.mark.parametrize("seed", range(4))
def test_any_axes_of_any_view(driver, seed):
    rng, runs = random.Random(seed), taking_turns(seed)
    for case in range(100):
        x = random_view(rng, rng.choice(["float32", "float32", "float64", "float16"]))
        axes = tuple(rng.sample(range(x.ndim), rng.randint(0, x.ndim)))
        options = rng.choice(["", "", ", dtype=np.float32", ", dtype=np.float64", ", initial=0.3"])
        check(driver, f"x.sum({axes}{options})", {"x": x}, INTERPRETED if case % 10 else next(runs))


BUFFERED = rows("""
    x.astype('>f4').sum()
    x.view(np.uint8)[1:-3].view(np.float32).clip(-9, 9).sum()
    np.concatenate([np.zeros(1, np.uint8), x.view(np.uint8)])[1:].view(np.float32).sum()
    (x * 999).astype(np.int16).sum(dtype=np.float32)
    x.reshape(2, -1).sum(axis=1, out=np.zeros(2, np.float64))
    x.reshape(2, -1).sum(axis=1, out=np.zeros(2, '>f4'))
    x.reshape(-1, 100).astype(np.float64).sum(axis=1, out=np.zeros(300, np.float32))
    (-abs(x) * 0).sum(initial=-0.0)
    (x * 0).sum(initial=-0.0)
    x[:0].sum(initial=-0.0)
""")


@pytest.mark.parametrize("body", BUFFERED)
def test_buffers_and_starts(driver, body):
    check(driver, body, {"x": terms("float32", 30_000)}, next(taking_turns(body)))


# x and y have one shape, and each any layout. i is a matrix of indices, and u is like x but of uint8.
NEW_ARRAYS = rows("""
    x + y
    x * y[0]
    np.where(u > 99, x, y)
    np.clip(x, y, 1)
    x.astype(np.float64)
    np.array(x, order='A')
    x.copy(order='F')
    np.full_like(x, 0.1)
    x.round(2)
    x.byteswap().byteswap()
    np.packbits(u, axis=1) / 7
    np.unpackbits(u, axis=0) / 7
    np.concatenate([x, y], axis=1)
    np.stack([x, y], axis=2)
    np.dstack([x[0], y[0]])
    np.tile(x, 1)
    np.tile(x, 2)
    np.roll(x, 1, axis=1)
    np.pad(x, 1, 'edge')
    np.diff(x, axis=1)
    x.cumsum(axis=1)
    x.max(axis=1)
    x.argmax(axis=1) / 7
    np.count_nonzero(u > 99, axis=0) / 7
    x[i]
    x[:, i]
    x[i, :, i]
    x[:, i, i]
    x[0, 0][i]
    x[:, u[0, 0, 0] % 9]
    np.take_along_axis(x, u % 9, axis=1)
""")


@pytest.mark.parametrize("expression", NEW_ARRAYS)
def test_a_new_array_has_numpys_layout(driver, expression):
    rng = np.random.default_rng(seed_of(expression))
    for _ in range(8):
        inputs = {name: rng.standard_normal((9, 10, 11), np.float32) for name in "xy"}
        inputs |= {
            "u": rng.integers(256, size=(9, 10, 11), dtype=np.uint8),
            "i": rng.integers(9, size=(9, 12)),
        }
        for name, array in inputs.items():
            order = rng.permutation(array.ndim)
            inputs[name] = array.transpose(order).copy().transpose(np.argsort(order))
        sums = "[v.sum(axis).ravel() for axis in [None, *range(v.ndim)]]"
        check(driver, f"v = {expression}; np.concatenate({sums})", inputs, INTERPRETED[:1])


@pytest.mark.parametrize("source", ["float16", "float32", "float64"])
@pytest.mark.parametrize("target", data.INTEGERS)
def test_float_to_integer_is_numpys_for_one_element(driver, source, target):
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        wide = np.ldexp(rng.uniform(-1, 1, 400), rng.integers(67, size=400))
        x = np.concatenate([data.edge_values(source), wide.astype(source)])
        expected = np.concatenate([x[i : i + 1].astype(target) for i in range(len(x))])
    program = compare.program(f"x.astype(np.{target})", ["x"])
    assert compare.find_fault(driver, program, {"x": x}, EVERY_RUN[:6], oracle.Verdict([expected])) is None
