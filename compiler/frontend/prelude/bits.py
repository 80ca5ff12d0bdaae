"""Bits and bytes"""

import numpy as np


def _unsigned_for(width):
    size = min(size for size in (1, 2, 4, 8) if 8 * size >= width)
    return np.dtype(f"u{size}")


def _period(array, width, bitorder):
    """The fewest fields that fill whole bytes, and those bytes."""
    if array.ndim == 0:
        raise ValueError("the array needs rank 1 or more")
    if not 1 <= width <= 64:
        raise ValueError(f"the width must be from 1 to 64, not {width}")
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not '{bitorder}'")
    fields = min(count for count in (1, 2, 4, 8) if count * width % 8 == 0)
    return fields, fields * width // 8


def _in_groups(array, size):
    """The last axis as [groups, size], padded with zeros."""
    groups = -(-array.shape[-1] // size)
    padding = [(0, 0)] * (array.ndim - 1) + [(0, groups * size - array.shape[-1])]
    return np.pad(array, padding).reshape(*array.shape[:-1], groups, size)


def _interleaved(columns, count):
    groups = np.stack(columns, -1)
    return groups.reshape(*groups.shape[:-2], groups.shape[-2] * len(columns))[..., :count].copy()


def _regrouped(groups, old_width, new_width, count, bitorder, dtype):
    """A column for each of `count` new pieces: the old pieces that overlap it, shifted into place."""
    columns = []
    for new in range(count):
        start, stop = new * new_width, (new + 1) * new_width
        column = 0
        for old in range(start // old_width, -(-stop // old_width)):
            up = stop - (old + 1) * old_width if bitorder == "big" else old * old_width - start
            piece = groups[..., old]
            column = column | (piece.astype(dtype) << up if up >= 0 else (piece >> -up).astype(dtype))
        columns.append(column)
    return columns


def unpack_bits(data: array, width: int, bitorder: str = "big", signed: bool = False):
    """bl.unpack_bits

    The `uint8` of the last axis as fields of 1 to 64 bits, in the narrowest type that holds one. Bits that do
    not fill a last field are dropped. With `'big'` a field's high bits come first, from a byte's high end.
    """
    fields, size = _period(data, width, bitorder)
    if data.dtype != np.uint8:
        raise ValueError("the data must be uint8: use .view(np.uint8)")
    dtype = _unsigned_for(width)
    columns = _regrouped(_in_groups(data, size), 8, width, fields, bitorder, dtype)
    if signed:
        spare, itemsize = 8 * dtype.itemsize - width, dtype.itemsize
        columns = [(column << spare).view(f"i{itemsize}") >> spare for column in columns]
    else:
        columns = [column & (1 << width) - 1 for column in columns]
    return _interleaved(columns, 8 * data.shape[-1] // width)


def pack_bits(values: array, width: int, bitorder: str = "big"):
    """bl.pack_bits

    The inverse, from the low `width` bits of integers or bools. The last byte is padded with zeros.
    """
    fields, size = _period(values, width, bitorder)
    if values.dtype.kind == "f":
        raise ValueError("the values must be integers or bools")
    groups = _in_groups(values.astype(_unsigned_for(width)) & (1 << width) - 1, fields)
    columns = _regrouped(groups, width, 8, size, bitorder, np.uint8)
    return _interleaved(columns, -(-values.shape[-1] * width // 8))
