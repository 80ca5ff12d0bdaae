"""The edge table's rows, as literal values. They hold the oracle to account as well as Bitlathe."""

import math

import numpy as np
import pytest

from tests.differential import compare, oracle
from tests.differential.driver import EVERY_RUN

NAN, INF = math.nan, math.inf

# The expression, the type and values of x, and the type and values of the result.
EDGES = [
    ("x + 100", "int8", [100, -128], "int8", [-56, -28]),
    ("abs(x)", "int8", [-128, -1], "int8", [-128, 1]),
    ("1 << x", "int16", [-1, 15, 16, 256], "int16", [0, -32768, 0, 0]),
    ("-5 >> x", "int32", [-1, 1, 32, 64], "int32", [-1, -3, -1, -1]),
    ("200 >> x", "uint8", [7, 8, 255], "uint8", [1, 0, 0]),
    ("-7 // x", "int64", [2, -2, 0], "int64", [-4, 3, 0]),
    ("-7 % x", "int64", [2, -2, 0], "int64", [1, -1, 0]),
    ("-2147483648 // x", "int32", [-1], "int32", [-2147483648]),
    ("-2147483648 % x", "int32", [-1], "int32", [0]),
    ("x.astype(np.uint8)", "float32", [-3, 255.9, 300, NAN, INF], "uint8", [253, 255, 44, 0, 0]),
    ("x.astype(np.int16)", "float64", [70000, 2.0**31 + 5, -INF], "int16", [4464, 0, 0]),
    ("x.astype(np.int32)", "float64", [2.0**31, NAN, -1.9], "int32", [-(2**31), -(2**31), -1]),
    ("x.astype(np.uint32)", "float64", [-1.9, 2.0**33 - 0.5, NAN], "uint32", [2**32 - 1, 2**32 - 1, 0]),
    ("x.astype(np.uint32)", "float64", [2.0**62 + 1024, 2.0**63 + 2048, 2.0**31], "uint32", [1024, 0, 2**31]),
    ("x.astype(np.int64)", "float64", [2.0**63, -INF, NAN, -1.9], "int64", [-(2**63)] * 3 + [-1]),
    ("x.astype(np.uint64)", "float32", [2.0**63, 2.0**64, -1, NAN], "uint64", [2**63, 0, 2**64 - 1, 2**63]),
    ("x.astype(bl.bfloat16)", "float64", [1 + 2**-8 + 2**-40, 1 + 2**-8], "bfloat16", [1 + 2**-7, 1]),
    ("x.astype(bl.bfloat16)", "int32", [2**30 + 2**22 + 1], "bfloat16", [2**30 + 2**23]),
    ("x.astype(bl.bfloat16)", "int64", [-(2**62 + 2**54 + 1)], "bfloat16", [-(2.0**62 + 2**55)]),
    ("x.astype(bl.bfloat16)", "uint64", [2**63 + 3 * 2**55 - 1], "bfloat16", [2.0**63 + 2**56]),
    ("np.clip(x, 0, 1)", "float32", [-0.0, 0.0, -1], "float32", [-0.0, 0.0, 0.0]),
    ("x * x - np.float32(1 + 2 ** -11)", "float32", [1 + 2**-12], "float32", [0]),
    ("x / 2", "float32", [2.0**-126], "float32", [2.0**-127]),
    ("x + 1e30 - 1e30", "float64", [1], "float64", [0]),
    ("x + 0.0", "float32", [-0.0], "float32", [0.0]),
    ("np.minimum(x, 0.0)", "float32", [-0.0, 0.0, NAN], "float32", [-0.0, 0.0, NAN]),
    ("np.maximum(-0.0, x)", "float16", [-0.0, 0.0, NAN], "float16", [-0.0, 0.0, NAN]),
    ("x.reshape(-1, 2).min(axis=1)", "float64", [0.0, -0.0, 1, NAN], "float64", [-0.0, NAN]),
    ("x.reshape(-1, 2).max(axis=1)", "bfloat16", [-0.0, 0.0, NAN, 1], "bfloat16", [0.0, NAN]),
    ("x.reshape(-1, 3).sum(axis=1)", "float16", [2048, 1, 1], "float16", [2050]),
    ("x.reshape(-1, 3).sum(axis=1)", "bfloat16", [256, 1, 1], "bfloat16", [256]),
    ("x + 0.5", "bfloat16", [1], "bfloat16", [1.5]),
    ("x + np.int8(1)", "bfloat16", [1], "bfloat16", [2]),
    ("x + np.int16(1)", "bfloat16", [1], "float32", [2]),
    ("x + np.float16(1)", "bfloat16", [1], "float32", [2]),
    ("np.arange(6)[x]", "uint64", [2**64 - 1, 2], "int64", [5, 2]),
    ("np.arange(6).take(x, mode='wrap')", "uint64", [2**64 - 1], "int64", [5]),
    ("np.arange(6).take(x, mode='clip')", "uint64", [2**64 - 1], "int64", [0]),
    ("x[::2].view(np.uint16)", "uint8", [1, 9, 2, 9], "uint16", [0x201]),
    ("x.view(bool).astype(np.int8)", "uint8", [0, 1, 2, 128], "int8", [0, 1, 1, 1]),
    ("~x.view(bool)", "uint8", [0, 2], "bool", [True, False]),
    ("np.bitwise_count(x)", "int8", [-1, -128], "uint8", [1, 1]),
    ("bl.count_ones(x)", "int8", [-1, -128], "uint32", [8, 1]),
    ("bl.find_first_set(x)", "uint16", [0, 1, 0x8000], "uint32", [0, 1, 16]),
]


@pytest.mark.parametrize(("body", "dtype", "values", "result_type", "results"), EDGES)
def test_edge(driver, body, dtype, values, result_type, results):
    repeats = 67  # Enough for whole vectors and a tail.
    inputs, expected = {"x": np.array(values * repeats, dtype)}, [np.array(results * repeats, result_type)]
    source = compare.program(body, inputs)
    assert compare.difference(oracle.evaluate(source, inputs).outputs, expected, True) is None
    assert compare.find_fault(driver, source, inputs, EVERY_RUN, oracle.Verdict(expected)) is None


def test_empty_is_zeros(driver):
    inputs = {"x": np.ones(70, np.int16)}
    source = compare.program("np.empty((3, 33)), np.empty_like(x)", inputs)
    verdict = oracle.Verdict([np.zeros((3, 33)), np.zeros(70, np.int16)])
    assert compare.find_fault(driver, source, inputs, EVERY_RUN, verdict) is None


@pytest.mark.parametrize(
    "body",
    [
        "z = x.copy(); w = z[1:]; w[0] = 9; z",
        "z = x.copy(); w = z[::2]; z[0] = 9; w",
        "z = x.copy(); w = z; w += 1; z",
        "z = x.copy(); w = z.reshape(2, -1).T; w[1] = 9; z",
        "z = x.copy(); w = z.view(np.uint8); w[1] = 9; z",
        "z = x.copy(); parts = np.split(z, 2); z[-1] = 9; parts[1]",
        "z = x.copy(); z[2:][1] = 9; z",
        "z = x.copy(); w = np.asarray(z); w[0] = 9; z",
        "z = x.copy(); w = np.ascontiguousarray(z); w[0] = 9; z",
        "z = x.copy(); w = z.astype(z.dtype, copy=False); w[0] = 9; z",
        "z = x.copy(); w = z.ravel(); w[0] = 9; z",
        "z = x.reshape(2, 3).copy(); w = z.T.ravel(); w[0] = 9; z",
        "z = x.reshape(2, 3).copy(); w = z.T.reshape(-1); w[0] = 9; z",
        "z = x.reshape(2, 3).T + 1; w = z.reshape(-1); w[0] = 9; z",
        "z = x.reshape(2, 3).T + 1; w = z.T.ravel(); z[0] = 9; w",
        "z = x.copy(); w = np.flip(z); np.add(w, x, out=w); z",
        "z = x.copy(); w = np.broadcast_to(z, (2, 6)); z[0] = 9; w",
        "z = x.copy(); first = z[0]; z[0] = 9; first",
        "z = x.copy(); z[:3], z[3:] = z[3:], z[:3]; z",
        "z = x.copy(); held = [z]; z += 1; held[0]",
        "z = x.reshape(2, 3).copy(); for row in z:;     row += 1; z",
    ],
)
def test_writes_seen_through_a_view_give_numpys_result(driver, body):
    inputs = {"x": np.arange(6, dtype=np.int16)}
    source = compare.program(body.replace("; ", "\n"), inputs)
    scope = {}
    exec(source.replace("import bitlathe as bl", ""), scope)  # Plain NumPy, whose views are the real ones.
    verdict = oracle.Verdict([np.asarray(scope["f"](inputs["x"].copy()))])
    assert compare.find_fault(driver, source, inputs, EVERY_RUN[:4], verdict) is None
