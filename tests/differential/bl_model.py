"""The `bl.` operations in plain NumPy, written from their definitions. A refusal is an exception."""

import builtins
import operator

import numpy as np

from tests.differential.edge_table import BFLOAT16, comparable

bfloat16 = BFLOAT16.type


def _require(condition):
    if not condition:
        raise ValueError("refused")


def _integers(values):
    return [operator.index(value) for value in values]


def _window(x, starts, lengths, strides):
    window = []
    for size, start, length, stride in zip(x.shape, _integers(starts), lengths, strides, strict=True):
        _require(length <= size and stride >= 1)
        first = min(max(start, 0), size - length)
        window.append(builtins.slice(first, first + length, stride))
    return tuple(window)


def dynamic_slice(x, starts, lengths, strides=None):
    _require(all(length >= 1 for length in _integers(lengths)))
    steps = [1] * x.ndim if strides is None else _integers(strides)
    return x[_window(x, starts, _integers(lengths), steps)].copy()


def dynamic_update_slice(x, update, starts):
    _require(update.dtype == x.dtype)
    result = x.copy()
    result[_window(x, starts, update.shape, [1] * x.ndim)] = update
    return result


def onnx_slice(x, starts, ends, axes=None, steps=None):
    axes = np.lib.array_utils.normalize_axis_tuple(
        _integers(range(len(starts)) if axes is None else axes), x.ndim
    )
    steps = [1] * len(starts) if steps is None else _integers(steps)
    for axis, start, end, step in zip(axes, _integers(starts), _integers(ends), steps, strict=True):
        size = x.shape[axis]
        first, stop = (bound + size if bound < 0 else bound for bound in (start, end))
        if step > 0:
            first, stop = (min(max(bound, 0), size) for bound in (first, stop))
        else:
            first, stop = min(max(first, 0), size - 1), min(max(stop, -1), size - 1)
        x = np.take(x, np.array(range(first, stop, step), np.int64), axis)
    return x.copy()


def strided_slice(
    x,
    begin,
    end,
    strides=None,
    begin_mask=0,
    end_mask=0,
    ellipsis_mask=0,
    new_axis_mask=0,
    shrink_axis_mask=0,
):
    strides = [1] * len(begin) if strides is None else _integers(strides)
    index = []
    for i, (first, stop, step) in enumerate(zip(_integers(begin), _integers(end), strides, strict=True)):
        if ellipsis_mask >> i & 1:
            index.append(...)
        elif new_axis_mask >> i & 1:
            index.append(None)
        elif shrink_axis_mask >> i & 1:
            _require(step > 0)
            index.append(first)
        else:
            bounds = None if begin_mask >> i & 1 else first, None if end_mask >> i & 1 else stop
            index.append(builtins.slice(*bounds, step))
    return x[tuple(index)].copy()


def slice(x, begin, size):
    window = []
    for extent, first, count in zip(x.shape, _integers(begin), _integers(size), strict=True):
        stop = extent if count == -1 else first + count
        _require(0 <= first <= stop <= extent)
        window.append(builtins.slice(first, stop))
    return x[tuple(window)].copy()


def split(x, sizes, axis=0):
    sizes = _integers(sizes)
    _require(min(sizes) >= 0 and sum(sizes) == x.shape[axis])
    return np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)


def _bits(x):
    """With a further axis of the raw bits, lowest first."""
    _require(x.dtype.kind in "iu")
    return np.unpackbits(np.array(x, order="C")[..., None].view(np.uint8), axis=-1, bitorder="little")


def _zeros_before_a_one(bits):
    return (bits.cumsum(axis=-1) == 0).sum(axis=-1).astype(np.uint32)


def count_ones(x):
    return _bits(x).sum(axis=-1).astype(np.uint32)


def leading_zeros(x):
    return _zeros_before_a_one(_bits(x)[..., ::-1])


def trailing_zeros(x):
    return _zeros_before_a_one(_bits(x))


def find_first_set(x):
    return np.where(x == 0, 0, trailing_zeros(x) + 1).astype(np.uint32)


def reverse_bits(x):
    return np.packbits(_bits(x)[..., ::-1], axis=-1, bitorder="little").view(x.dtype)[..., 0]


def top_k(x, k, axis=-1, largest=True):
    """NaN is above every number, as it is in np.sort."""
    _require(0 <= k <= x.shape[axis])
    ranks = np.unique(comparable(x), return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if largest else ranks, axis, kind="stable")
    positions = np.take(order, np.arange(k), axis)
    return np.take_along_axis(np.asarray(x), positions, axis), positions


def unpack_bits(data, width, bitorder="big", signed=False):
    _require(data.dtype == np.uint8 and data.ndim and 1 <= width <= 64)
    count = 8 * data.shape[-1] // width
    bits = np.unpackbits(data, -1, bitorder=bitorder)[..., : count * width].reshape(
        *data.shape[:-1], count, width
    )
    weights = [1 << place for place in range(width)]
    weights[-1] *= -1 if signed else 1
    fields = bits.astype(object) @ np.array(weights[::-1] if bitorder == "big" else weights, object)
    return fields.astype(f"{'i' if signed else 'u'}{min(size for size in (1, 2, 4, 8) if 8 * size >= width)}")


def pack_bits(values, width, bitorder="big"):
    _require(values.dtype.kind in "biu" and values.ndim and 1 <= width <= 64)
    places = np.arange(width, dtype=np.uint64)[:: -1 if bitorder == "big" else 1]
    bits = values.astype(np.uint64)[..., None] >> places & 1
    return np.packbits(bits.reshape(*values.shape[:-1], values.shape[-1] * width), -1, bitorder)
