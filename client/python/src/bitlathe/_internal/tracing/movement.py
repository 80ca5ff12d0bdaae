"""The rules that copy elements into a new arrangement: joining, repeating, padding, packing, looking up."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from bitlathe._internal.tracing import stand_ins
from bitlathe._internal.tracing.array import Traced, computed, computed_like, is_traced
from bitlathe._internal.tracing.graph import Name, add, integers
from bitlathe._internal.tracing.location import refusal
from bitlathe._internal.tracing.stand_ins import miniature
from bitlathe._internal.tracing.ufuncs import deliver, operand
from bitlathe._internal.tracing.views import cast, lift, ravel

_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def _along(a: Any, axis: Any) -> tuple[Traced, int]:
    """The array and its axis, counted from the front. No axis means the flattened array's."""
    x = lift(a)
    x = ravel(x) if axis is None or not x.ndim else x
    return x, normalize_axis_index(operator.index(0 if axis is None else axis), x.ndim)


def _replaced(shape: Sequence[int], axis: int, *extents: int) -> tuple[int, ...]:
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def _sizes(values: Any, use: str) -> np.ndarray:
    """Integers that decide a shape."""
    sizes = np.asarray(lift(values).concrete(use, "pass Python integers", small_inputs_will_do=True))
    return sizes.astype(np.int64, casting="same_kind" if sizes.size else "unsafe")


def _laid_out_as_input(node: Name, shape: Sequence[int], x: Traced, dtype: Any) -> Traced:
    """Column-major if `x` is, and otherwise row-major."""
    return computed(node, stand_ins.dense(shape, np.dtype(dtype), range(x.ndim)[:: -1 if x.flags.fnc else 1]))


def concatenate(
    arrays: Any, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Traced:
    pieces = [lift(piece) if axis is not None else ravel(lift(piece)) for piece in arrays]
    dtype = out.dtype if out is not None else dtype if dtype is None else np.dtype(dtype)
    smalls = [miniature(piece.shadow) for piece in pieces]
    model = stand_ins.predict(np.concatenate, smalls, axis or 0, dtype=dtype, casting=casting)
    axis = normalize_axis_index(axis or 0, model.ndim)
    if len({_replaced(piece.shape, axis) for piece in pieces}) > 1:
        shapes = ", ".join(str(piece.shape) for piece in pieces)
        raise ValueError(f"all the input array dimensions except for axis {axis} must match: {shapes}")
    shape = _replaced(pieces[0].shape, axis, sum(piece.shape[axis] for piece in pieces))
    if out is not None and out.shape != shape:
        raise ValueError("Output array is the wrong shape")
    node = add("join", op="JOIN_OP_CONCATENATE", pieces=[cast(p, model.dtype) for p in pieces], axis=axis)
    return deliver(computed_like(node, shape, model), out)


def repeat(a: Any, repeats: Any, axis: Any = None) -> Traced:
    x, axis = _along(a, axis)
    counts = _sizes(repeats, "a count of repeats").reshape(-1)
    if (counts < 0).any():
        raise ValueError("repeats may not contain negative values.")
    shape = _replaced(x.shape, axis, int(np.broadcast_to(counts, x.shape[axis]).sum()))
    return computed(
        add("repeat", x=x.read(), repeats=integers(counts), axis=axis), stand_ins.dense(shape, x.dtype)
    )


def roll(a: Any, shift: Any, axis: Any = None) -> Traced:
    x, shifts = lift(a), _sizes(shift, "a shift")
    model = np.roll(miniature(x.shadow), shifts, axis)
    axes = None if axis is None else integers(np.ravel(axis))
    return computed_like(add("roll", x=x.read(), shifts=integers(shifts.flat), axes=axes), x.shape, model)


def pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Traced:
    x = lift(array)
    if mode not in _PAD_MODES:
        raise refusal(f"np.pad's mode {mode!r} is not supported; the modes are {', '.join(_PAD_MODES)}")
    widths = np.broadcast_to(_sizes(pad_width, "a pad's width"), (x.ndim, 2))
    if (widths < 0).any():
        raise ValueError("index can't contain negative values")

    def padded(node: Name, sides: np.ndarray, **fields: Any) -> Name:
        before, after = map(integers, sides.T)
        return add("pad", x=node, before=before, after=after, mode=f"PAD_MODE_{mode.upper()}", **fields)

    node, fills = x.read(), lift(constant_values)
    if mode != "constant":
        node = padded(node, widths)
    elif fills.size == 1:
        node = padded(node, widths, value={"node": cast(fills.reshape(()), x.dtype)})
    else:
        for side in np.ndindex(widths.shape):
            only, fill = np.zeros_like(widths), np.broadcast_to(fills, widths.shape)[side]
            only[side] = widths[side]
            node = padded(node, only, value={"node": cast(lift(fill), x.dtype)})
    return _laid_out_as_input(node, (widths.sum(axis=1) + x.shape).tolist(), x, x.dtype)


def _bit_order(bitorder: str) -> str:
    return "BIT_ORDER_LITTLE" if bitorder.startswith("l") else "BIT_ORDER_BIG"


def packbits(a: Any, axis: Any = None, bitorder: Any = "big") -> Traced:
    x, axis = _along(a, axis)
    np.packbits(miniature(x.shadow), axis, bitorder)
    node = add("pack_bits", x=x.read(), axis=axis, bit_order=_bit_order(bitorder))
    return _laid_out_as_input(node, _replaced(x.shape, axis, -(-x.shape[axis] // 8)), x, np.uint8)


def unpackbits(a: Any, axis: Any = None, count: Any = None, bitorder: Any = "big") -> Traced:
    x, axis = _along(a, axis)
    np.unpackbits(miniature(x.shadow), axis, bitorder=bitorder)
    bits = 8 * x.shape[axis]
    kept = bits if count is None else operator.index(count)
    if kept < -bits:
        raise ValueError("-count larger than number of elements")
    limit = None if count is None else operand(kept)
    node = add("unpack_bits", x=x.read(), axis=axis, bit_order=_bit_order(bitorder), count=limit)
    return _laid_out_as_input(node, _replaced(x.shape, axis, kept + bits if kept < 0 else kept), x, np.uint8)


def take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Traced:
    x, axis = _along(a, axis)
    positions = lift(indices, None if is_traced(indices) or hasattr(indices, "dtype") else np.intp)
    model = np.take(miniature(x.shadow), np.zeros_like(miniature(positions.shadow)), axis, mode=mode)
    node = add("take", x=x.read(), indices=operand(positions), axis=axis, mode=f"INDEX_MODE_{mode.upper()}")
    return deliver(computed_like(node, _replaced(x.shape, axis, *positions.shape), model), out, "safe")


def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Traced:
    (x, axis), positions = _along(arr, axis), lift(indices)
    model = np.take_along_axis(miniature(x.shadow), np.zeros_like(miniature(positions.shadow)), axis)
    shape = np.broadcast_shapes(_replaced(x.shape, axis, 1), positions.shape)
    return computed_like(
        add("take_along_axis", x=x.read(), indices=positions.read(), axis=axis), shape, model
    )
