"""Test data that is rich in edge values, and the ways it can lie in memory."""

import functools
import math
import re

import ml_dtypes
import numpy as np

from tests.differential import oracle
from tests.differential.edge_table import cast, is_float

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
TYPES = ["bool", *INTEGERS, *FLOATS]

# Longer data repeats, to save time. No vector or strip lines up with a prime.
LONGEST_PERIOD = 1_000_003


def spelled(dtype):
    """The type's name in program text."""
    name = np.dtype(dtype).name
    return {"bool": "bool", "bfloat16": "bl.bfloat16"}.get(name, f"np.{name}")


@functools.cache
@oracle.quietly
def edge_values(name):
    dtype = np.dtype(name)
    if name == "bool":
        return np.array([False, True])
    if is_float(dtype):
        limits = ml_dtypes.finfo(dtype)
        sizes = [0, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, 7, 127.5, 255, 2049, 65504, 65520, math.inf, math.nan]
        sizes += [2.0**bits for bits in (7, 8, 15, 16, 23, 31, 32, 52, 63, 64)]
        sizes += [float(limits.max), float(limits.tiny), float(limits.smallest_subnormal)]
        sizes += [0.5 - float(limits.eps) / 4, 1 + float(limits.eps), 1 + 2.0**-11 + 2.0**-30]
        return cast([sign * float(size) for size in sizes for sign in (1, -1)], dtype)
    limits = np.iinfo(dtype)
    sizes = [0, 1, 2, 3, 5, 10, limits.bits - 1, limits.bits, limits.bits + 1, limits.max // 3]
    sizes += [(1 << bits) + near for bits in (7, 8, 15, 16, 24, 31, 32, 53, 63, 64) for near in (-1, 0, 1)]
    values = {sign * size for size in sizes for sign in (1, -1)}
    return np.array(sorted(value for value in values if limits.min <= value <= limits.max), dtype)


def random_array(rng, name, shape):
    """A mix of random bits, small numbers and edge values."""
    dtype, count = np.dtype(name), math.prod(shape)
    if count > LONGEST_PERIOD:
        return np.resize(random_array(rng, name, (LONGEST_PERIOD,)), shape)
    if name == "bool":
        return (rng.random(count) < rng.choice([0.5, 0.5, 0.02, 0.98])).reshape(shape)
    values = np.frombuffer(bytearray(rng.bytes(count * dtype.itemsize)), dtype)
    if is_float(dtype):
        small = cast(rng.standard_normal(count) * 40, dtype)
    else:
        small = rng.integers(-3 if dtype.kind == "i" else 0, 8 * dtype.itemsize, count, dtype)
    # Some arrays have no edge values, since one NaN or extreme hides the rest from a reduction.
    edges, smalls = [(0.3, 0.3), (0.05, 0.1), (0, 1 if is_float(dtype) else 0)][rng.integers(3)]
    pick, table = rng.random(count), edge_values(name)
    values = np.where(pick < edges, table[rng.integers(len(table), size=count)], values)
    return np.where(pick >= 1 - smalls, small, values).reshape(shape)


def from_layout(rng, text):
    """An array such as "uint8[3, 5]"."""
    name, extents = re.fullmatch(r"(\w+)\[(.*)\]", text).groups()
    return random_array(rng, name, tuple(map(int, re.findall(r"\d+", extents))))


def scattered(rng, array):
    """The same values with axes in any order, reversed, stepped, or padded by any number of bytes."""
    strides, span, offset = [0] * array.ndim, array.itemsize, 0
    order = rng.permutation(array.ndim) if rng.random() < 0.4 else reversed(range(array.ndim))
    for axis in order:
        stride = span * int(rng.choice([1, 1, 1, 2, 3])) + int(rng.choice([0, 0, 0, 0, 1, 8, 40]))
        span = stride * max(array.shape[axis], 1)
        backwards = rng.random() < 0.25
        strides[axis] = -stride if backwards else stride
        offset += span - stride if backwards else 0
    result = np.ndarray(array.shape, array.dtype, bytearray(rng.bytes(span)), offset, strides)
    result[...] = array
    return result


def in_any_layout(rng, array):
    """Often the array itself. Otherwise scattered, constant along an axis, or with bools above 1."""
    if array.dtype == bool and rng.random() < 0.3:
        array = np.asarray(array * rng.integers(1, 256, array.shape, np.uint8)).view(bool)
    pick = rng.random()
    if pick < 0.65 or array.size == 0 or array.ndim == 0:
        return array
    if pick < 0.72:
        return np.broadcast_to(array.take([0], rng.integers(array.ndim)), array.shape)
    return scattered(rng, array)
